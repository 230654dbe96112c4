//! A submission's input files. A worker reaches each input by a path within the workspace, so a
//! file from outside is copied into the job folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::{Phrase, say};
use crate::base::{commit, path_mentions, process_tree, read};
use crate::document::contract::Contract;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::queue::task::load::CONTRACT_FILE;
use crate::workspace::{PathLookup, Workspace};

/// A larger file from outside the workspace is refused.
pub const MAX_COPY_BYTES: u64 = 128 << 20;

/// A file outside the workspace, and the place of its copy.
pub struct InputCopy {
    original: PathBuf,
    /// The copy's path, relative to the workspace.
    destination: String,
}

impl InputCopy {
    pub fn write(&self, workspace: &Workspace) -> Result<()> {
        let destination = workspace.prepare_own_file(&self.destination)?;
        let bytes = read::read_existing_bytes(&self.original, MAX_COPY_BYTES)?;
        commit::create_if_absent(&destination, bytes)?;
        Ok(())
    }

    /// Whether the copy exists and has the same bytes as the original.
    pub fn is_up_to_date(&self, workspace: &Workspace) -> Result<bool> {
        let bytes = read::read_existing_bytes(&self.original, MAX_COPY_BYTES)?;
        Ok(read::has_contents(
            &workspace.abs(&self.destination),
            &bytes,
        ))
    }
}

/// Adds the `typed` paths to the contract's inputs, and makes every input relative to the
/// workspace. Returns the files that have to be copied for those paths to exist.
pub fn resolve_inputs(
    workspace: &Workspace,
    contract: &mut Contract,
    typed: &[PathBuf],
) -> Result<Vec<InputCopy>> {
    let mut paths = Vec::new();
    for name in contract.input_paths.drain(..) {
        paths.push(workspace.abs(name));
    }
    for path in typed {
        paths.push(path.canonicalize().unwrap_or_else(|_| workspace.abs(path)));
    }

    let mut copies = Vec::new();
    for path in paths {
        let name = resolve_input(workspace, &path, contract.task_id.as_ref(), &mut copies)?;
        if !contract.input_paths.contains(&name) {
            contract.input_paths.push(name);
        }
    }
    Ok(copies)
}

/// Returns the name by which a worker reaches `path`, and adds to `copies` if that takes a copy.
fn resolve_input(
    workspace: &Workspace,
    path: &Path,
    task: Option<&TaskId>,
    copies: &mut Vec<InputCopy>,
) -> Result<String> {
    let path_text = path.to_string_lossy();
    match workspace.resolve(&path_text) {
        PathLookup::Inside(inside) => Ok(workspace.resolvable_name(&inside)),
        PathLookup::Missing => {
            let relative = path.strip_prefix(workspace.root()).unwrap_or(path);
            Ok(relative.to_string_lossy().into_owned())
        }
        PathLookup::Outside => {
            check_may_copy(path)?;
            // A task that has no id yet has no job folder to copy into.
            let Some(task) = task else {
                return Ok(path_text.into_owned());
            };
            let folder = workspace.job_dir(task).join("inputs");
            let destination = copy_destination(&folder, path, copies);
            copies.push(InputCopy {
                original: path.to_owned(),
                destination: destination.clone(),
            });
            Ok(destination)
        }
    }
}

/// Refuses to copy a folder or a large file into the workspace, or anything for a worker.
pub fn check_may_copy(path: &Path) -> Result<()> {
    let is_small_file =
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= MAX_COPY_BYTES);
    // A worker must not gain access to a file by naming it.
    if !is_small_file || process_tree::is_inside_worker() {
        return Err(Error::invalid(say!(
            "error.outside_input",
            path = path.display(),
            most = MAX_COPY_BYTES >> 20
        )));
    }
    Ok(())
}

/// Returns `folder/NAME`, or `folder/HASH/NAME` if another file's copy already has that name.
fn copy_destination(folder: &Path, original: &Path, copies: &[InputCopy]) -> String {
    let name = original.file_name().unwrap_or_default();
    let plain = folder.join(name).display().to_string();
    let is_taken = copies
        .iter()
        .any(|copy| copy.destination == plain && copy.original != original);
    if !is_taken {
        return plain;
    }
    let path_digest = Digest::from_content(&*original.to_string_lossy());
    folder
        .join(path_digest.short())
        .join(name)
        .display()
        .to_string()
}

/// Warns of inputs that do not exist, and of files that the goal names but that are not inputs.
pub fn submission_warnings(ctx: &Context, task: &Task) -> Vec<Phrase> {
    let workspace = &ctx.workspace;
    let inputs = &task.contract.input_paths;
    let contract_file = workspace.job_dir(&task.id).join(CONTRACT_FILE);

    let mut warnings = Vec::new();
    for name in inputs {
        if workspace.resolve(name) == PathLookup::Missing {
            warnings.push(say!(
                "hub.input_missing",
                path = name,
                contract = contract_file.display()
            ));
        }
    }
    for name in path_mentions::mentioned_paths(&task.contract.goal) {
        let Some(path) = workspace.resolve(&name).into_inside_path() else {
            continue;
        };
        if workspace.abs(&path).is_file() && !inputs.iter().any(|input| path.starts_with(input)) {
            warnings.push(say!("hub.not_an_input", path = path.display()));
        }
    }
    warnings
}
