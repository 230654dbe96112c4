//! Packs an attempt's prompt and input files into the order that a remote worker gets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::order_dir::is_allowed_in_order;
use super::protocol::WorkOrder;
use super::tar_object::TransferArchive;
use crate::base::error::{Error, Result};
use crate::base::format_version::FORMAT_VERSION;
use crate::base::phrase::say;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::sandbox;
use crate::workspace::Workspace;
use crate::workspace::runner_choice::ResolvedRunner;

/// The error is a refusal if the attempt cannot be done on another machine.
pub fn pack_order(
    locked: &LockedAttempt,
    runner: &ResolvedRunner,
    prompt: String,
) -> Result<TransferArchive> {
    if locked.is_archive_step() {
        let cause = say!("refusal.remote_archive", runner = &runner.name);
        return Err(Error::refused(cause));
    }
    let workspace = locked.workspace;
    let attempt = &locked.attempt;
    let inputs = locked.input_paths();
    let files = list_files_to_send(locked, &inputs)?;

    let registry_entry = runner.registry_entry;
    let order = WorkOrder {
        sophie_format: FORMAT_VERSION,
        request_id: attempt.id.clone(),
        task_id: attempt.task().cloned(),
        agent: runner.agent.clone(),
        role: registry_entry.and_then(|agent| agent.description.clone()),
        prompt,
        request: locked.request_path(),
        outbox: locked.outbox_file().unwrap_or_default(),
        artifacts: workspace.artifacts_dir(&attempt.id),
        inputs,
        timeout: runner.timeout,
    };
    let attempt_dir = workspace.abs(workspace.attempt_dir(&attempt.id));
    TransferArchive::pack(&order, workspace.root(), &files, &attempt_dir)
}

/// Returns the request and each file of its inputs, relative to the workspace. An input that must
/// not be sent is refused, and such a file below an input is left out.
fn list_files_to_send(locked: &LockedAttempt, inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let workspace = locked.workspace;
    let key_paths = sandbox::hidden_paths(locked.config);
    let may_send = |path: &Path| is_allowed_in_order(path) && !is_key(workspace, &key_paths, path);

    let mut files = BTreeSet::from([locked.request_path()]);
    for input in inputs {
        let is_whole_workspace = input.file_name().is_none();
        if !is_whole_workspace && !may_send(input) {
            let cause = say!("refusal.not_sent", path = input.display());
            return Err(Error::refused(cause));
        }
        // A link below an input is not followed, since it may lead out of the workspace.
        let walk = WalkDir::new(workspace.abs(input))
            .into_iter()
            .filter_entry(|entry| {
                entry.depth() == 0 || may_send(relative(workspace, entry.path()))
            });
        for entry in walk.flatten() {
            if entry.file_type().is_file() {
                files.insert(relative(workspace, entry.path()).to_owned());
            }
        }
    }

    // An input that the request names through a link is sent under that name too.
    if let Some(request) = locked.attempt.parsed_request() {
        for name in &request.inputs {
            let path = PathBuf::from(name);
            if may_send(&path) && workspace.abs(&path).is_file() {
                files.insert(path);
            }
        }
    }
    Ok(files.into_iter().collect())
}

fn is_key(workspace: &Workspace, key_paths: &[PathBuf], path: &Path) -> bool {
    let real_path = workspace.abs(path).canonicalize();
    real_path.is_ok_and(|real_path| key_paths.iter().any(|key| real_path.starts_with(key)))
}

fn relative<'a>(workspace: &Workspace, path: &'a Path) -> &'a Path {
    path.strip_prefix(workspace.root()).unwrap_or(Path::new(""))
}
