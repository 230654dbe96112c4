//! A project that is worked on in place, and the diff that an attempt leaves.
//!
//! The folder is compared through a git directory of Sophie's own. The project's index, history and
//! hooks are never touched, what was uncommitted before is not charged to the attempt, and a worker
//! that commits its changes hides none.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::sandbox::{self, Sandbox};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::{commit, program, read};
use crate::config::agent_homes;
use crate::queue::attempt::Attempt;
use crate::queue::hold::rules::is_reported_done;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::{CHANGES_DIFF_FILE, SCRATCH_DIR};
use crate::workspace::runner_choice::{ResolvedRunner, RunnerKind};

const LARGEST_DIFF: u64 = 256 << 20;
const GIT_LIMIT: Duration = Duration::from_secs(300);

/// Where the agent works, if it is a project that is worked on in place.
pub fn in_place_folder(
    workspace: &Workspace,
    served: &ResolvedRunner,
) -> Result<Option<PathBuf>, Phrase> {
    let has_tools = served.may_spend() && !matches!(served.kind, RunnerKind::Chat(_));
    let Some(project) = served
        .project
        .filter(|project| project.works_in_place && has_tools)
    else {
        return Ok(None);
    };
    if served.is_remote() {
        return Err(say!(
            "refusal.remote_project",
            project = &project.id,
            runner = &served.name
        ));
    }
    let name = project.folder.as_deref().unwrap_or(&project.id);
    let path = agent_homes::expand_path(name, workspace.root());
    match path.canonicalize().ok().filter(|path| path.is_dir()) {
        // It could write its own approval.
        Some(path)
            if workspace.root().starts_with(&path)
                || path.starts_with(workspace.abs(workspace.queue_dir())) =>
        {
            Err(say!(
                "refusal.folder_holds_queue",
                project = &project.id,
                path = path.display()
            ))
        }
        // A command starts in the workspace, and may reach the project in a way of its own.
        None if served.is_metered() => Err(say!(
            "refusal.no_folder",
            project = &project.id,
            path = path.display()
        )),
        found => Ok(found),
    }
}

/// Names the folder's pool of one slot, and its git directory.
pub fn folder_key(folder: &Path) -> String {
    format!(
        "project-{}",
        Digest::from_content(&*folder.to_string_lossy()).short()
    )
}

struct ShadowGit<'a> {
    dir: PathBuf,
    folder: &'a Path,
    /// A repository inside the project can name programs for git to run.
    sandbox: Option<Sandbox>,
}

impl<'a> ShadowGit<'a> {
    fn new(workspace: &Workspace, config: &Config, folder: &'a Path) -> Self {
        let dir = workspace.abs(SCRATCH_DIR).join(folder_key(folder));
        Self {
            sandbox: sandbox::unavailable_reason()
                .is_none()
                .then(|| Sandbox::for_tool(config, vec![dir.clone()])),
            dir,
            folder,
        }
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let mut command = Command::new("git");
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_"))
        {
            command.env_remove(name);
        }
        command
            .env("GIT_DIR", &self.dir)
            .env("GIT_WORK_TREE", self.folder)
            .current_dir(self.folder);
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(["-c", "core.quotepath=false"]).args(args);
        let failed = |why: Phrase| {
            Error::invalid(say!(
                "refusal.no_diff",
                path = self.folder.display(),
                why = why
            ))
        };
        let confined = self
            .sandbox
            .as_ref()
            .map(|sandbox| sandbox.wrap_command(&command))
            .transpose();
        let unstarted = |cause: std::io::Error| {
            failed(say!("tool.not_started", program = "git", cause = cause))
        };
        let command = confined.map_err(unstarted)?.unwrap_or(command);
        program::run_tool_as("git", command, "", GIT_LIMIT)
            .map(|printed| printed.trim().to_owned())
            .map_err(|error| failed(error.phrase()))
    }

    /// The folder as it is now, without what `.gitignore` leaves out.
    fn write_tree(&self) -> Result<String> {
        // Only one attempt has the folder, so a lock here was left by one that was killed.
        let _ = fs::remove_file(self.dir.join("index.lock"));
        self.run(&["add", "--all"])?;
        self.run(&["write-tree"])
    }
}

fn baseline_path(workspace: &Workspace, id: &RequestId) -> PathBuf {
    workspace.attempt_dir(id).join("tree")
}

/// Notes how the folder stands. The changes of a revision that was sent back are still in it, so
/// their diff is handed in again.
pub fn record_baseline(
    workspace: &Workspace,
    config: &Config,
    id: &RequestId,
    folder: &Path,
    earlier: impl Iterator<Item = Attempt>,
) -> Result<()> {
    let git = ShadowGit::new(workspace, config, folder);
    commit::ensure_dir(&git.dir)?;
    git.run(&["init", "--quiet"])?;
    let tree = git.write_tree()?;
    let is_released = |earlier: &Attempt| {
        is_reported_done(earlier)
            && earlier
                .result_history
                .applied_decision()
                .is_some_and(|made| made.decision.release)
    };
    // One that never began, as for a budget, has carried nothing forward.
    let has_begun = |earlier: &Attempt| {
        workspace
            .abs(baseline_path(workspace, &earlier.id))
            .exists()
    };
    if let Some(earlier) = earlier
        .take_while(|earlier| !is_released(earlier))
        .find(has_begun)
    {
        let diffs = fs::read_dir(workspace.abs(workspace.artifacts_dir(&earlier.id)))
            .into_iter()
            .flatten()
            .flatten();
        for entry in diffs.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())) {
            let name = match entry.file_name().to_string_lossy().into_owned() {
                name if name == CHANGES_DIFF_FILE => {
                    format!("r{}-{CHANGES_DIFF_FILE}", earlier.revision().unwrap_or(1))
                }
                name if name.ends_with(CHANGES_DIFF_FILE) => name,
                _ => continue,
            };
            commit::replace_file(
                &workspace.abs(workspace.artifacts_dir(id).join(name)),
                read::read_existing_bytes(&entry.path(), LARGEST_DIFF)?,
            )?;
        }
    }
    commit::replace_file(&workspace.abs(baseline_path(workspace, id)), tree)
}

/// Puts what has changed since [`record_baseline`] among the attempt's artifacts.
pub fn write_diff(
    workspace: &Workspace,
    config: &Config,
    id: &RequestId,
    folder: &Path,
) -> Result<()> {
    let Some(before) =
        workspace.read_parsed(&baseline_path(workspace, id), |text| Ok(text.to_owned()))?
    else {
        return Ok(());
    };
    let (git, target) = (
        ShadowGit::new(workspace, config, folder),
        workspace.abs(workspace.artifacts_dir(id).join(CHANGES_DIFF_FILE)),
    );
    let after = git.write_tree()?;
    if after == before {
        // Whatever has that name is not a diff of this work.
        return commit::remove_if_present(&target).map(drop);
    }
    let output = git.dir.join(CHANGES_DIFF_FILE);
    let flag = format!("--output={}", output.display());
    git.run(&[
        "diff",
        "--binary",
        "--no-ext-diff",
        "--no-textconv",
        &flag,
        "--end-of-options",
        &before,
        &after,
    ])?;
    commit::replace_file(&target, read::read_existing_bytes(&output, LARGEST_DIFF)?)
}
