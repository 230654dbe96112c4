//! Checking a job folder. It needs no workspace.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::job_check::{self, JobStageResults};
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::say;
use crate::base::read;
use crate::workspace::Workspace;

const MOST_ARTIFACTS: usize = 1000;

pub struct JobFolderReport {
    pub stages: JobStageResults,
    /// The files under `artifacts/`, by name.
    pub artifacts: Vec<PathBuf>,
}

/// The folder `name` under `base`, or else the job of the task with that id.
pub fn find_job_folder(
    base: &Path,
    name: &Path,
    workspace: impl FnOnce() -> Result<Workspace>,
) -> Result<PathBuf> {
    let of_task = || {
        let (task, workspace) = (TaskId::new(name.to_str()?).ok(), workspace().ok()?);
        Some(workspace.abs(task.map_or_else(|| name.to_owned(), |task| workspace.job_dir(&task))))
    };
    let found = Some(base.join(name))
        .filter(|dir| dir.is_dir())
        .or_else(of_task)
        .filter(|dir| dir.is_dir());
    found.ok_or_else(|| Error::invalid(say!("error.no_job", name = name.display())))
}

pub fn check_job_folder(dir: &Path) -> JobFolderReport {
    let folder = dir.join("artifacts");
    let entries = WalkDir::new(&folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    let artifacts =
        files.filter_map(|file| Some(file.path().strip_prefix(&folder).ok()?.to_owned()));
    JobFolderReport {
        stages: job_check::check_job_stages(|stage| read::read_text(&dir.join(stage.file_name()))),
        artifacts: artifacts.take(MOST_ARTIFACTS).collect(),
    }
}
