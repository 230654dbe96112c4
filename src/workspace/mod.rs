//! Finding the workspace, and keeping paths inside it.

pub mod config;
pub mod identity;
pub mod layout;
pub mod personal;
pub mod runner_choice;
pub mod signing;

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use unicode_normalization::UnicodeNormalization;

use crate::base::error::{Error, FileProblem, IoResultExt, ParseError, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::base::{anchor, commit, read};
use crate::config::settings::CommandLine;
use crate::document::header::DiskEntryKind;
use layout::{INBOX_DIR, JOBS_DIR, OUTBOX_DIR, QUEUE_DIR, SCRATCH_DIR, SETTINGS_FILE};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    root: PathBuf,
    /// The root itself is the one lane.
    pub(super) is_single_lane: bool,
}

/// Where a path that a document names leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathLookup {
    /// Relative to the workspace, with every link followed.
    Inside(PathBuf),
    Missing,
    Outside,
}

impl PathLookup {
    pub fn into_inside_path(self) -> Option<PathBuf> {
        match self {
            Self::Inside(path) => Some(path),
            Self::Missing | Self::Outside => None,
        }
    }
}

fn is_workspace(dir: &Path) -> bool {
    dir.join(SETTINGS_FILE).is_file() || dir.join(QUEUE_DIR).is_dir()
}

fn is_lane(dir: &Path) -> bool {
    dir.join(INBOX_DIR).is_dir() && dir.join(OUTBOX_DIR).is_dir()
}

impl Workspace {
    /// The workspace that `dir` is. A lane's folder opens the workspace around it.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().at(dir)?;
        fs::read_dir(&dir).at(&dir)?;
        let queue = dir
            .ancestors()
            .take(2)
            .find(|folder| folder.ends_with(QUEUE_DIR))
            .filter(|_| !is_workspace(&dir));
        let root = queue.and_then(Path::parent).unwrap_or(&dir).to_owned();
        Ok(Self {
            is_single_lane: is_lane(&root) && !root.join(QUEUE_DIR).is_dir(),
            root,
        })
    }

    /// The nearest workspace at or above `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
        let nearest = dir
            .ancestors()
            .find(|folder| is_workspace(folder) || is_lane(folder));
        Self::open(
            nearest
                .ok_or_else(|| Error::invalid(say!("error.no_workspace", dir = dir.display())))?,
        )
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

    /// One of `count` slots of a pool that every dispatcher of the workspace shares.
    pub fn try_lock_slot(&self, pool: &str, count: u16) -> Result<Option<FileLock>> {
        FileLock::try_acquire_slot(&self.abs(SCRATCH_DIR).join("locks"), pool, count)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn abs(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Makes a folder of an attempt or a job, and gives its whole path. An id names it, so it must be no link.
    pub fn ensure_own_dir(&self, relative: &Path) -> Result<PathBuf> {
        let bases = [self.attempts_dir(), JOBS_DIR.into()];
        let mut named = relative.ancestors().take_while(|dir| {
            bases
                .iter()
                .any(|base| dir.starts_with(base) && dir != base)
        });
        if let Some(link) = named.find(|dir| self.abs(dir).is_symlink()) {
            return Err(Error::invalid(say!(
                "error.linked_folder",
                path = link.display()
            )));
        }
        commit::ensure_dir(&self.abs(relative)).map(|()| self.abs(relative))
    }

    /// [`Self::ensure_own_dir`], for a file in such a folder.
    pub fn prepare_own_file(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        let relative = relative.as_ref();
        self.ensure_own_dir(relative.parent().unwrap_or(relative))
            .map(|_| self.abs(relative))
    }

    /// Follows a path that a document names, relative to `base`. What lies outside is never opened.
    pub fn resolve_in(&self, base: &Path, name: &str) -> PathLookup {
        // Hangul in a file's name is stored composed or decomposed, depending on what saved it.
        let spellings = [
            name.to_owned(),
            to_nfc(name).into_owned(),
            name.nfd().collect(),
        ];
        match spellings
            .iter()
            .find_map(|name| self.abs(base).join(name).canonicalize().ok())
        {
            Some(real) => real
                .strip_prefix(&self.root)
                .map_or(PathLookup::Outside, |inside| {
                    PathLookup::Inside(inside.to_owned())
                }),
            None if name.starts_with('~') || !self.would_contain(&self.abs(base).join(name)) => {
                PathLookup::Outside
            }
            None => PathLookup::Missing,
        }
    }

    pub fn resolve(&self, name: &str) -> PathLookup {
        self.resolve_in(Path::new(""), name)
    }

    /// The name by which [`Self::resolve`] gives `path` back: the composed one, unless that leads elsewhere.
    pub fn resolvable_name(&self, path: &Path) -> String {
        let name = path.to_string_lossy();
        let composed = to_nfc(&name);
        if composed == name || self.resolve(&composed) == self.resolve(&name) {
            composed.into()
        } else {
            name.to_string()
        }
    }

    /// The place of the link that `name` is, if it is one and lies in the workspace.
    pub fn symlink_path(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(name);
        if !self.abs(path).is_symlink() {
            return None;
        }
        Some(
            self.resolve(path.parent()?.to_str()?)
                .into_inside_path()?
                .join(path.file_name()?),
        )
    }

    pub fn kind_on_disk(&self, found: &PathLookup) -> DiskEntryKind {
        match found {
            PathLookup::Inside(path) if self.abs(path).is_dir() => DiskEntryKind::Folder,
            PathLookup::Inside(_) => DiskEntryKind::File,
            PathLookup::Missing | PathLookup::Outside => DiskEntryKind::Missing,
        }
    }

    /// Whether a path that does not exist would be inside.
    fn would_contain(&self, path: &Path) -> bool {
        let mut plain = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(part);
            }
        }
        plain.starts_with(&self.root)
    }
}

impl Workspace {
    /// Reads a document with `parse`, naming the file in any failure.
    pub fn read_parsed<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&str) -> Result<T, ParseError>,
    ) -> Result<Option<T>> {
        Ok(self.read_parsed_or_problem(path, parse)?)
    }

    /// [`Self::read_parsed`], for a file whose fault is listed while the rest goes on.
    pub fn read_parsed_or_problem<T>(
        &self,
        path: impl AsRef<Path>,
        parse: impl FnOnce(&str) -> Result<T, ParseError>,
    ) -> Result<Option<T>, FileProblem> {
        read::read_parsed(&self.abs(&path), parse).map_err(|flaw| flaw.in_file(path.as_ref()))
    }

    /// The text of a document that was there a moment ago.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        let read = |path: &Path| {
            self.read_parsed(path, |text| Ok(text.to_owned()))
                .transpose()
        };
        read(path)
            .or_else(|| read(&self.current_path(path)))
            .unwrap_or_else(|| Err(Error::refused(say!("error.gone", path = path.display()))))
    }
}

/// A configured command, which starts in the workspace and may be named relative to it.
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
