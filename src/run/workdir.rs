//! A project that an agent works on in place, and the diff that an attempt leaves.
//!
//! The folder is compared through a git directory of Sophie's own. So the project's index, history
//! and hooks are never touched, earlier uncommitted changes are not charged to the attempt, and a
//! worker cannot hide its changes by committing them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use super::runners;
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
use crate::workspace::runner_choice::ResolvedRunner;

const MAX_DIFF_BYTES: u64 = 256 << 20;
const GIT_TIMEOUT: Duration = Duration::from_secs(300);

/// Returns the folder that the agent works in, if the agent is a project that is changed in place.
pub fn in_place_folder(
    workspace: &Workspace,
    runner: &ResolvedRunner,
) -> Result<Option<PathBuf>, Phrase> {
    let Some(project) = runner.project else {
        return Ok(None);
    };
    if !project.works_in_place || !runners::for_kind(runner.kind).has_tools() {
        return Ok(None);
    }
    if runner.is_remote() {
        return Err(say!(
            "refusal.remote_project",
            project = &project.id,
            runner = &runner.name
        ));
    }

    let name = project.folder.as_deref().unwrap_or(&project.id);
    let path = agent_homes::expand_path(name, workspace.root());
    let folder = match path.canonicalize() {
        Ok(folder) if folder.is_dir() => folder,
        // A command starts in the workspace, and may reach the project in a way of its own.
        _ if !runner.is_metered() => return Ok(None),
        _ => {
            return Err(say!(
                "refusal.no_folder",
                project = &project.id,
                path = path.display()
            ));
        }
    };

    // An agent that can write to the queue could write its own approval.
    let queue_dir = workspace.abs(workspace.queue_dir());
    if workspace.root().starts_with(&folder) || folder.starts_with(queue_dir) {
        return Err(say!(
            "refusal.folder_holds_queue",
            project = &project.id,
            path = folder.display()
        ));
    }
    Ok(Some(folder))
}

/// Returns the name of the folder's git directory, which also names the folder's pool of one slot.
pub fn folder_key(folder: &Path) -> String {
    let digest = Digest::from_content(&*folder.to_string_lossy());
    format!("project-{}", digest.short())
}

/// Records what the folder holds before the work. `history` has the earlier revisions, latest
/// first.
///
/// The changes of a revision that was sent back are still in the folder, so their diffs are handed
/// in again with this attempt.
pub fn record_baseline(
    workspace: &Workspace,
    config: &Config,
    id: &RequestId,
    folder: &Path,
    history: impl Iterator<Item = Attempt>,
) -> Result<()> {
    let git = ShadowGit::new(workspace, config, folder);
    commit::ensure_dir(&git.git_dir)?;
    git.run(&["init", "--quiet"])?;
    let tree = git.write_tree()?;

    for earlier in history.take_while(|earlier| !is_released(earlier)) {
        // A revision that never began, as when a budget held it, has carried no diffs forward.
        let baseline = workspace.abs(baseline_path(workspace, &earlier.id));
        if baseline.exists() {
            copy_diffs(workspace, &earlier, id)?;
            break;
        }
    }
    commit::replace_file(&workspace.abs(baseline_path(workspace, id)), tree)
}

/// Adds a diff of what has changed since [`record_baseline`] to the attempt's artifacts.
pub fn write_diff(
    workspace: &Workspace,
    config: &Config,
    id: &RequestId,
    folder: &Path,
) -> Result<()> {
    let baseline = baseline_path(workspace, id);
    let Some(tree_before) = workspace.read_parsed(&baseline, |text| Ok(text.to_owned()))? else {
        return Ok(());
    };
    let git = ShadowGit::new(workspace, config, folder);
    let tree_after = git.write_tree()?;
    let target = workspace.abs(workspace.artifacts_dir(id).join(CHANGES_DIFF_FILE));
    if tree_after == tree_before {
        // A file that the worker gave this name is not a diff of its work.
        commit::remove_if_present(&target)?;
        return Ok(());
    }

    let output = git.git_dir.join(CHANGES_DIFF_FILE);
    git.run(&[
        "diff",
        "--binary",
        "--no-ext-diff",
        "--no-textconv",
        &format!("--output={}", output.display()),
        "--end-of-options",
        &tree_before,
        &tree_after,
    ])?;
    commit::replace_file(&target, read::read_existing_bytes(&output, MAX_DIFF_BYTES)?)
}

fn baseline_path(workspace: &Workspace, id: &RequestId) -> PathBuf {
    workspace.attempt_dir(id).join("tree")
}

fn is_released(attempt: &Attempt) -> bool {
    let applied = attempt.result_history.applied_decision();
    is_reported_done(attempt) && applied.is_some_and(|applied| applied.decision.release)
}

/// Copies the diffs among an earlier revision's artifacts to those of attempt `id`. The earlier
/// revision's own diff gets a prefix with its number, such as `r1-`.
fn copy_diffs(workspace: &Workspace, earlier: &Attempt, id: &RequestId) -> Result<()> {
    let Ok(entries) = fs::read_dir(workspace.abs(workspace.artifacts_dir(&earlier.id))) else {
        return Ok(());
    };
    for entry in entries.flatten() {
        let mut name = entry.file_name().to_string_lossy().into_owned();
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if !is_file || !name.ends_with(CHANGES_DIFF_FILE) {
            continue;
        }
        if name == CHANGES_DIFF_FILE {
            name = format!("r{}-{name}", earlier.revision().unwrap_or(1));
        }
        let diff = read::read_existing_bytes(&entry.path(), MAX_DIFF_BYTES)?;
        commit::replace_file(&workspace.abs(workspace.artifacts_dir(id).join(name)), diff)?;
    }
    Ok(())
}

/// Runs git on a project's folder, with a git directory in the workspace.
struct ShadowGit<'a> {
    git_dir: PathBuf,
    work_tree: &'a Path,
    /// Git is confined where possible, since a repository in the project can name programs to run.
    sandbox: Option<Sandbox>,
}

impl<'a> ShadowGit<'a> {
    fn new(workspace: &Workspace, config: &Config, work_tree: &'a Path) -> Self {
        let git_dir = workspace.abs(SCRATCH_DIR).join(folder_key(work_tree));
        let sandbox = match sandbox::unavailable_reason() {
            None => Some(Sandbox::for_tool(config, vec![git_dir.clone()])),
            Some(_) => None,
        };
        Self {
            git_dir,
            work_tree,
            sandbox,
        }
    }

    /// Stores the folder as it is, without what `.gitignore` leaves out, and returns the tree's id.
    fn write_tree(&self) -> Result<String> {
        // Only one attempt has the folder at a time, so a lock was left by one that was killed.
        let _ = fs::remove_file(self.git_dir.join("index.lock"));
        self.run(&["add", "--all"])?;
        self.run(&["write-tree"])
    }

    /// Returns what git printed.
    fn run(&self, args: &[&str]) -> Result<String> {
        let mut command = self.command(args);
        if let Some(sandbox) = &self.sandbox {
            command = sandbox.wrap_command(&command).map_err(|error| {
                let reason = say!("tool.not_started", program = "git", cause = &error);
                self.diff_error(reason).with_source(error)
            })?;
        }
        let output = program::run_tool_as("git", command, "", GIT_TIMEOUT)
            .map_err(|error| self.diff_error(error.phrase()))?;
        Ok(output.trim().to_owned())
    }

    /// Returns a git command that none of the user's git settings or variables affect.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("GIT_") {
                command.env_remove(name);
            }
        }
        command
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", self.work_tree)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(self.work_tree)
            .args(["-c", "core.quotepath=false"])
            .args(args);
        command
    }

    fn diff_error(&self, reason: Phrase) -> Error {
        let path = self.work_tree.display();
        Error::invalid(say!("refusal.no_diff", path = path, why = reason))
    }
}
