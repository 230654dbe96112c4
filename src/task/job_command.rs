//! Finding a job folder and reading it for [`check_job_stages`]. Neither needs a workspace.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::job_check::{JobStageResults, check_job_stages};
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::base::read;
use crate::workspace::Workspace;

const MAX_LISTED_ARTIFACTS: usize = 1000;

pub struct JobFolderReport {
    pub stages: JobStageResults,
    /// The files under `artifacts/`, relative to that folder and sorted by name.
    pub artifacts: Vec<PathBuf>,
}

pub fn check_job_folder(dir: &Path) -> JobFolderReport {
    JobFolderReport {
        stages: check_job_stages(|stage| read::read_text(&dir.join(stage.file_name()))),
        artifacts: list_artifacts(&dir.join("artifacts")),
    }
}

fn list_artifacts(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    entries
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_owned()))
        .take(MAX_LISTED_ARTIFACTS)
        .collect()
}

/// Returns the folder `name` under `base`. If there is none, opens the workspace and takes `name`
/// as a task's id, or else as a path within the workspace.
pub fn find_job_folder(
    base: &Path,
    name: &Path,
    open_workspace: impl FnOnce() -> Result<Workspace>,
) -> Result<PathBuf> {
    let dir = base.join(name);
    if dir.is_dir() {
        return Ok(dir);
    }

    if let Some(name_text) = name.to_str()
        && let Ok(workspace) = open_workspace()
    {
        let dir = match TaskId::new(name_text) {
            Ok(task) => workspace.abs(workspace.job_dir(&task)),
            Err(_) => workspace.abs(name),
        };
        if dir.is_dir() {
            return Ok(dir);
        }
    }
    Err(Error::invalid(say!("error.no_job", name = name.display())))
}
