//! Finding the workspace, and keeping paths inside it.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::commit;
use super::layout::{INBOX, JOBS, OUTBOX, QUEUE, SETTINGS};
use crate::model::attempt::Attempt;
use crate::model::error::{At, Error, Result};
use crate::model::header::OnDisk;
use crate::model::phrase::say;
use crate::model::text::nfc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    root: PathBuf,
    /// The root itself is the one lane.
    pub(super) flat: bool,
}

/// Where a path that a document names leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    /// Relative to the workspace, with every link followed.
    At(PathBuf),
    Missing,
    Outside,
}

/// An artifact that a response lists.
pub struct Declared {
    pub name: String,
    /// The entry as it is written, if a remark has been dropped from it.
    pub written: Option<String>,
    pub found: Found,
}

impl Found {
    pub fn inside(self) -> Option<PathBuf> {
        match self {
            Self::At(path) => Some(path),
            Self::Missing | Self::Outside => None,
        }
    }
}

fn is_workspace(dir: &Path) -> bool {
    dir.join(SETTINGS).is_file() || dir.join(QUEUE).is_dir()
}

fn is_lane(dir: &Path) -> bool {
    dir.join(INBOX).is_dir() && dir.join(OUTBOX).is_dir()
}

impl Workspace {
    /// The workspace that `dir` is. A lane's folder opens the workspace around it.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().at(dir)?;
        fs::read_dir(&dir).at(&dir)?;
        let queue = dir.ancestors().take(2).find(|folder| folder.ends_with(QUEUE)).filter(|_| !is_workspace(&dir));
        let root = queue.and_then(Path::parent).unwrap_or(&dir).to_owned();
        Ok(Self { flat: is_lane(&root) && !root.join(QUEUE).is_dir(), root })
    }

    /// The nearest workspace at or above `dir`.
    pub fn around(dir: &Path) -> Result<Self> {
        let nearest = dir.ancestors().find(|folder| is_workspace(folder) || is_lane(folder));
        Self::open(nearest.ok_or_else(|| Error::invalid(say!("error.no_workspace", dir = dir.display())))?)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn abs(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Makes a folder of an attempt or a job, and gives its whole path. An id names it, so it must be no link.
    pub fn own_dir(&self, relative: &Path) -> Result<PathBuf> {
        let bases = [self.attempts_dir(), JOBS.into()];
        let mut named =
            relative.ancestors().take_while(|dir| bases.iter().any(|base| dir.starts_with(base) && dir != base));
        if let Some(link) = named.find(|dir| self.abs(dir).is_symlink()) {
            return Err(Error::invalid(say!("error.linked_folder", path = link.display())));
        }
        commit::make_dir(&self.abs(relative)).map(|()| self.abs(relative))
    }

    /// [`Self::own_dir`], for a file in such a folder.
    pub fn own_file(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        let relative = relative.as_ref();
        self.own_dir(relative.parent().unwrap_or(relative)).map(|_| self.abs(relative))
    }

    /// Follows a path that a document names, relative to `base`. What lies outside is never opened.
    pub fn find_in(&self, base: &Path, name: &str) -> Found {
        // Hangul in a file's name is stored composed or decomposed, depending on what saved it.
        let spellings = [name.to_owned(), nfc(name).into_owned(), name.nfd().collect()];
        match spellings.iter().find_map(|name| self.abs(base).join(name).canonicalize().ok()) {
            Some(real) => real.strip_prefix(&self.root).map_or(Found::Outside, |inside| Found::At(inside.to_owned())),
            None if name.starts_with('~') || !self.holds(&self.abs(base).join(name)) => Found::Outside,
            None => Found::Missing,
        }
    }

    pub fn find(&self, name: &str) -> Found {
        self.find_in(Path::new(""), name)
    }

    /// The name by which [`Self::find`] gives `path` back: the composed one, unless that leads elsewhere.
    pub fn name_of(&self, path: &Path) -> String {
        let name = path.to_string_lossy();
        let composed = nfc(&name);
        if composed == name || self.find(&composed) == self.find(&name) { composed.into() } else { name.to_string() }
    }

    /// The artifacts that an attempt's response lists.
    pub fn declared_artifacts(&self, attempt: &Attempt) -> Vec<Declared> {
        let on_disk = |name: &str| self.on_disk(&self.find_artifact(attempt, name));
        let mut declared = Vec::new();
        for entry in attempt.answered().iter().flat_map(|response| &response.artifacts) {
            match entry.exact() {
                Some(name) if attempt.is_answered_by_sophie() => {
                    declared.push(Declared { name: name.to_owned(), written: None, found: self.find_exact(name) })
                }
                _ => {
                    for listed in entry.names(&on_disk) {
                        let found = self.find_artifact(attempt, &listed.name);
                        declared.push(Declared { name: listed.name, written: listed.written, found });
                    }
                }
            }
        }
        let mut seen = HashSet::new();
        declared.retain(|artifact| seen.insert(artifact.name.clone()));
        declared
    }

    /// The place of the link that `name` is, if it is one and lies in the workspace.
    pub fn link_at(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(name);
        if !self.abs(path).is_symlink() {
            return None;
        }
        Some(self.find(path.parent()?.to_str()?).inside()?.join(path.file_name()?))
    }

    /// Follows a path that Sophie has listed. Sophie lists a folder by its real name, so a link never stands for one.
    fn find_exact(&self, name: &str) -> Found {
        let found = self.find(name);
        if self.on_disk(&found) == OnDisk::Folder && self.abs(name).is_symlink() { Found::Missing } else { found }
    }

    pub fn on_disk(&self, found: &Found) -> OnDisk {
        match found {
            Found::At(path) if self.abs(path).is_dir() => OnDisk::Folder,
            Found::At(_) => OnDisk::File,
            Found::Missing | Found::Outside => OnDisk::Nothing,
        }
    }

    /// Workers also name an artifact by its place in their own folder or their job's.
    pub fn find_artifact(&self, attempt: &Attempt, name: &str) -> Found {
        let own = self.artifacts(&attempt.id);
        let others =
            [Some(own.clone()), Some(self.attempt_dir(&attempt.id)), attempt.task().map(|id| self.job_dir(id))];
        let mut found =
            [PathBuf::new()].into_iter().chain(others.into_iter().flatten()).map(|base| self.find_in(&base, name));
        // A worker on another machine has made nothing here but what it has delivered.
        let is_made = |found: &Found| match found {
            Found::At(path) => attempt.grant().is_none() || path.starts_with(&own),
            Found::Outside => true,
            Found::Missing => false,
        };
        found.find(is_made).unwrap_or(Found::Missing)
    }

    /// Whether a path that does not exist would be inside.
    fn holds(&self, path: &Path) -> bool {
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
