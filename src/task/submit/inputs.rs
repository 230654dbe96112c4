//! A submission's input files. A worker reaches each input by a path within the workspace, so a
//! file from outside is copied into the job folder, and so is the page at a URL.

use std::fs;
use std::path::{Path, PathBuf};

use super::urls::FetchedPages;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::TaskId;
use crate::base::phrase::{Phrase, say};
use crate::base::{commit, path_mentions, process_tree, read};
use crate::document::contract::Contract;
use crate::queue::bundle::hash_file;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::queue::task::load::CONTRACT_FILE;
use crate::source::web::{FetchedPage, SnapshotFolder, is_url};
use crate::task::intake::input_scan::{can_steps_open, scan_inputs};
use crate::task::request::remove_repeats;
use crate::workspace::{PathLookup, Workspace};

/// A larger file from outside the workspace is refused.
pub const MAX_COPY_BYTES: u64 = 128 << 20;

/// An input that has to be put into the workspace.
pub enum InputCopy {
    File {
        original: PathBuf,
        /// The copy's path, relative to the workspace.
        destination: String,
    },
    Page {
        page: FetchedPage,
        folder: PathBuf,
    },
}

impl InputCopy {
    pub fn write(&self, workspace: &Workspace) -> Result<()> {
        match self {
            Self::File {
                original,
                destination,
            } => {
                let destination = workspace.prepare_own_file(destination)?;
                let bytes = read::read_existing_bytes(original, MAX_COPY_BYTES)?;
                commit::create_if_absent(&destination, bytes)?;
            }
            Self::Page { page, folder } => {
                let dir = workspace.ensure_own_dir(folder)?;
                SnapshotFolder { dir }.save(page)?;
            }
        }
        Ok(())
    }

    /// Whether the copy exists and has the same bytes as the original. Any snapshot of a URL will
    /// do, because a page differs a little each time that it is fetched.
    pub fn is_up_to_date(&self, workspace: &Workspace) -> Result<bool> {
        match self {
            Self::File {
                original,
                destination,
            } => {
                let bytes = read::read_existing_bytes(original, MAX_COPY_BYTES)?;
                Ok(read::has_contents(&workspace.abs(destination), &bytes))
            }
            Self::Page { page, folder } => {
                let dir = workspace.abs(folder);
                Ok(SnapshotFolder { dir }.find(page.url.as_str()).is_some())
            }
        }
    }
}

/// Turns inputs as they were typed into paths within the workspace, and lists the copies that those
/// paths need.
pub struct InputResolver<'a> {
    workspace: &'a Workspace,
    /// A task that has no id yet has no job folder to copy into.
    task: Option<&'a TaskId>,
    /// What [`fetch_urls`](super::urls::fetch_urls) gave for the inputs that are URLs.
    pages: &'a FetchedPages,
    pub copies: Vec<InputCopy>,
}

/// Adds the `typed` paths to the contract's inputs, and makes every input relative to the
/// workspace. Returns the files that have to be copied for those paths to exist.
pub fn resolve_inputs(
    workspace: &Workspace,
    contract: &mut Contract,
    typed: &[PathBuf],
    pages: &FetchedPages,
) -> Result<Vec<InputCopy>> {
    let mut resolver = InputResolver::new(workspace, contract.task_id.as_ref(), pages);
    let mut names = Vec::new();
    for name in &contract.input_paths {
        names.push(resolver.resolve_name(name)?);
    }
    for path in typed {
        names.push(resolver.resolve_typed(path)?);
    }
    let copies = resolver.copies;
    remove_repeats(&mut names);
    contract.input_paths = names;
    Ok(copies)
}

impl<'a> InputResolver<'a> {
    pub fn new(
        workspace: &'a Workspace,
        task: Option<&'a TaskId>,
        pages: &'a FetchedPages,
    ) -> Self {
        Self {
            workspace,
            task,
            pages,
            copies: Vec::new(),
        }
    }

    /// Resolves a URL, or a path that is relative to the current folder or else to the workspace.
    pub fn resolve_typed(&mut self, path: &Path) -> Result<String> {
        match path.canonicalize() {
            Ok(real) => self.resolve_path(&real),
            Err(_) => self.resolve_name(&path.to_string_lossy()),
        }
    }

    /// Resolves a URL, or a path that is relative to the workspace.
    pub fn resolve_name(&mut self, name: &str) -> Result<String> {
        if is_url(name) {
            return Ok(self.resolve_url(name));
        }
        self.resolve_path(&self.workspace.abs(name))
    }

    /// A URL stays as it is in a preview, for which nothing is fetched.
    fn resolve_url(&mut self, url: &str) -> String {
        let (Some(task), Some(page)) = (self.task, self.pages.get(url)) else {
            return url.to_owned();
        };
        let folder = self.workspace.task_snapshots_dir(task);
        let dir = self.workspace.abs(&folder);
        let file_name = match (SnapshotFolder { dir }).find(url) {
            Some((snapshot, _)) => snapshot.file,
            None => page.file_name(),
        };
        let name = folder.join(file_name).display().to_string();
        let page = page.clone();
        self.copies.push(InputCopy::Page { page, folder });
        name
    }

    fn resolve_path(&mut self, path: &Path) -> Result<String> {
        let workspace = self.workspace;
        let path_text = path.to_string_lossy();
        match workspace.resolve(&path_text) {
            PathLookup::Inside(inside) => Ok(workspace.resolvable_name(&inside)),
            PathLookup::Missing => {
                let relative = path.strip_prefix(workspace.root()).unwrap_or(path);
                Ok(relative.to_string_lossy().into_owned())
            }
            PathLookup::Outside => {
                check_may_copy(path)?;
                let Some(task) = self.task else {
                    return Ok(path_text.into_owned());
                };
                let destination = self.copy_destination(task, path);
                self.copies.push(InputCopy::File {
                    original: path.to_owned(),
                    destination: destination.clone(),
                });
                Ok(destination)
            }
        }
    }

    /// Returns `inputs/NAME` in the job folder, or `inputs/HASH/NAME` if another file's copy
    /// already has that name.
    fn copy_destination(&self, task: &TaskId, path: &Path) -> String {
        let folder = self.workspace.job_dir(task).join("inputs");
        let name = path.file_name().unwrap_or_default();
        let plain = folder.join(name).display().to_string();
        let is_taken = self.copies.iter().any(|copy| {
            matches!(copy, InputCopy::File { original, destination } if *destination == plain && original != path)
        });
        // An answer may bring a newer version of a file that the task has a copy of.
        let earlier_copy = self.workspace.abs(&plain);
        let digest = if is_taken {
            Digest::from_content(&*path.to_string_lossy())
        } else if let Ok(earlier) = hash_file(&earlier_copy)
            && let Ok(current) = hash_file(path)
            && earlier != current
        {
            current
        } else {
            return plain;
        };
        folder.join(digest.short()).join(name).display().to_string()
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

/// Warns of inputs that do not exist or cannot be read in full, and of files that the goal names but that are not inputs.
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
    warnings.extend(unread_input_warnings(ctx, task));
    let mut named = path_mentions::mentioned_paths(&task.contract.goal);
    named.extend(path_mentions::marked_paths(&task.contract.goal));
    remove_repeats(&mut named);
    for name in named {
        let Some(path) = workspace.resolve(&name).into_inside_path() else {
            continue;
        };
        if workspace.abs(&path).is_file() && !inputs.iter().any(|input| path.starts_with(input)) {
            warnings.push(say!("hub.not_an_input", path = path.display()));
        }
    }
    warnings
}

/// Names each file that gives no text and does not hold the task, and each part of a document that
/// could not be read. A file that holds the task is named in its hold.
fn unread_input_warnings(ctx: &Context, task: &Task) -> Vec<Phrase> {
    let steps = &task.intake.steps;
    let scan = scan_inputs(&ctx.workspace, &task.contract, steps);
    let mut warnings = Vec::new();
    for (path, why) in &scan.unreadable {
        if can_steps_open(ctx, steps, why) {
            warnings.push(say!("unreadable.goes_on", path = path, why = why.phrase()));
        }
    }
    warnings.extend(scan.gaps);
    warnings
}
