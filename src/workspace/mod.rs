//! The workspace: the folder that holds Sophie's settings, queue, memory and wiki.
//!
//! A [`Workspace`] is the folder's location, and holds no data. Paths are passed around relative to
//! it, and [`Workspace::abs`] makes one absolute just before it is used. [`config::Config`] is what
//! the workspace's configuration files say at one moment.
//!
//! | File | What it is for |
//! |---|---|
//! | `mod.rs` | Finding and opening a workspace, and reading its documents |
//! | `layout.rs` | The path of each file and folder |
//! | `path_kind.rs` | The reverse: which queue file a path stands for |
//! | `lookup.rs` | Following a path that a document names, without leaving the workspace |
//! | `config.rs` | Loading the settings, the registry, the roster and the policy |
//! | `runner_choice.rs` | Choosing the runner for an agent |
//! | `identity.rs` | The workspace's id, which ties a signature to one workspace |
//! | `signing.rs` | The signing settings, and whether a decision's signature counts |
//! | `personal.rs` | The user's own settings, which lie outside every workspace |

pub mod config;
pub mod identity;
pub mod layout;
mod lookup;
mod path_kind;
pub mod personal;
pub mod runner_choice;
pub mod signing;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::error::{Error, FileProblem, IoResultExt, ParseError, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::{anchor, commit, read};
use crate::config::settings::CommandLine;
use crate::source::SourceReader;
use layout::{INBOX_DIR, JOBS_DIR, OUTBOX_DIR, QUEUE_DIR, SCRATCH_DIR, SETTINGS_FILE};

pub use lookup::PathLookup;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    root: PathBuf,
    /// Whether the inbox and the outbox lie in the root itself, which is then the only lane.
    pub(super) is_single_lane: bool,
}

impl Workspace {
    /// Opens the workspace at `dir`. The queue's folder or a lane's opens the workspace around it.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().at(dir)?;
        // A folder that cannot be listed would otherwise look like an empty workspace.
        fs::read_dir(&dir).at(&dir)?;

        let root = enclosing_root(&dir).unwrap_or(&dir).to_owned();
        Ok(Self {
            is_single_lane: is_lane(&root) && !root.join(QUEUE_DIR).is_dir(),
            root,
        })
    }

    /// Opens the nearest workspace at or above `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
        let nearest = dir
            .ancestors()
            .find(|folder| is_workspace(folder) || is_lane(folder))
            .ok_or_else(|| Error::invalid(say!("error.no_workspace", dir = dir.display())))?;
        Self::open(nearest)
    }

    /// Makes this the workspace of the process, unless the process has one.
    pub fn anchor_to_process(self) -> Result<Self> {
        anchor::anchor_workspace(&self.root).at(&self.root)?;
        Ok(self)
    }

    pub fn require_not_moved(&self) -> Result<()> {
        anchor::check_workspace_not_moved(&self.root)
            .map_err(|_| Error::invalid(say!("error.workspace_moved", dir = self.root.display())))
    }

    /// Locks one of the `count` slots of a pool that every dispatcher of the workspace shares.
    /// Returns None if all are taken.
    pub fn try_lock_slot(&self, pool: &str, count: u16) -> Result<Option<FileLock>> {
        FileLock::try_acquire_slot(&self.abs(SCRATCH_DIR).join("locks"), pool, count)
    }

    /// Returns the reader of people's files, with this workspace's cache of renditions.
    pub fn source_reader(&self) -> SourceReader {
        SourceReader::with_cache(self.abs(SCRATCH_DIR).join("renditions"))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes a path that is relative to the workspace absolute.
    pub fn abs(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Makes a folder of an attempt or a job, and returns its absolute path.
    ///
    /// Such a folder is named after an id, so it fails if any part of the path from that id on is a
    /// link, which could lead the write elsewhere.
    pub fn ensure_own_dir(&self, relative: &Path) -> Result<PathBuf> {
        let bases = [self.attempts_dir(), JOBS_DIR.into()];
        let is_below_base = |dir: &&Path| {
            bases
                .iter()
                .any(|base| dir.starts_with(base) && dir != base)
        };
        let link = relative
            .ancestors()
            .take_while(is_below_base)
            .find(|dir| self.abs(dir).is_symlink());
        if let Some(link) = link {
            return Err(Error::invalid(say!(
                "error.linked_folder",
                path = link.display()
            )));
        }

        let dir = self.abs(relative);
        commit::ensure_dir(&dir)?;
        Ok(dir)
    }

    /// Makes a file's folder with [`Self::ensure_own_dir`], and returns the file's absolute path.
    pub fn prepare_own_file(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        let relative = relative.as_ref();
        self.ensure_own_dir(relative.parent().unwrap_or(relative))?;
        Ok(self.abs(relative))
    }

    /// Returns the names in a folder, in no particular order, or none if it cannot be listed.
    pub fn names_in_dir(&self, dir: &Path) -> Vec<OsString> {
        match fs::read_dir(self.abs(dir)) {
            Ok(entries) => entries.flatten().map(|entry| entry.file_name()).collect(),
            Err(_) => Vec::new(),
        }
    }

    /// Reads a document with `parse`. Returns None if there is no such file, and names the file in
    /// any error.
    pub fn read_parsed<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&str) -> Result<T, ParseError>,
    ) -> Result<Option<T>> {
        Ok(self.read_parsed_or_problem(path, parse)?)
    }

    /// Works like [`Self::read_parsed`], but returns None also for a file that is faulty.
    pub fn read_parsed_if_valid<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&str) -> Result<T, ParseError>,
    ) -> Option<T> {
        self.read_parsed_or_problem(path, parse).ok()?
    }

    /// Works like [`Self::read_parsed`], for a caller that lists a faulty file and goes on.
    pub fn read_parsed_or_problem<T>(
        &self,
        path: impl AsRef<Path>,
        parse: impl FnOnce(&str) -> Result<T, ParseError>,
    ) -> Result<Option<T>, FileProblem> {
        read::read_parsed(&self.abs(&path), parse).map_err(|error| error.in_file(path.as_ref()))
    }

    /// Reads a document that was there a moment ago. A request is followed from the inbox to
    /// `done`.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        let read = |path: &Path| self.read_parsed(path, |text| Ok(text.to_owned()));
        if let Some(text) = read(path)? {
            return Ok(text);
        }
        read(&self.current_path(path))?
            .ok_or_else(|| Error::refused(say!("error.gone", path = path.display())))
    }
}

/// Builds a configured command. It starts in the workspace, and its program may be named by a path
/// relative to the workspace.
pub fn workspace_command(workspace: &Workspace, line: &CommandLine) -> Command {
    let program = if line.program.contains('/') {
        workspace.abs(&line.program)
    } else {
        line.program.clone().into()
    };
    let mut command = Command::new(program);
    command
        .args(&line.args)
        .current_dir(workspace.root())
        .env("SOPHIE_WORKSPACE", workspace.root());
    command
}

/// Returns the workspace's root if `dir` is the queue's folder or a lane in it.
fn enclosing_root(dir: &Path) -> Option<&Path> {
    let queue_dir = dir
        .ancestors()
        .take(2)
        .find(|folder| folder.ends_with(QUEUE_DIR))?;
    if is_workspace(dir) {
        return None;
    }
    queue_dir.parent()
}

fn is_workspace(dir: &Path) -> bool {
    dir.join(SETTINGS_FILE).is_file() || dir.join(QUEUE_DIR).is_dir()
}

fn is_lane(dir: &Path) -> bool {
    dir.join(INBOX_DIR).is_dir() && dir.join(OUTBOX_DIR).is_dir()
}
