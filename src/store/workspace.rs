//! Finding the workspace, and keeping paths inside it.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::commit;
use super::layout::{INBOX_DIR, JOBS_DIR, OUTBOX_DIR, QUEUE_DIR, SETTINGS_FILE};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, IoResultExt, Result};
use crate::model::header::DiskEntryKind;
use crate::model::phrase::say;
use crate::model::text::to_nfc;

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

/// An artifact that a response lists.
pub struct DeclaredArtifact {
    pub name: String,
    /// The entry as it is written, if a remark has been dropped from it.
    pub original_entry: Option<String>,
    pub lookup: PathLookup,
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
        let queue = dir.ancestors().take(2).find(|folder| folder.ends_with(QUEUE_DIR)).filter(|_| !is_workspace(&dir));
        let root = queue.and_then(Path::parent).unwrap_or(&dir).to_owned();
        Ok(Self { is_single_lane: is_lane(&root) && !root.join(QUEUE_DIR).is_dir(), root })
    }

    /// The nearest workspace at or above `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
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
    pub fn ensure_own_dir(&self, relative: &Path) -> Result<PathBuf> {
        let bases = [self.attempts_dir(), JOBS_DIR.into()];
        let mut named =
            relative.ancestors().take_while(|dir| bases.iter().any(|base| dir.starts_with(base) && dir != base));
        if let Some(link) = named.find(|dir| self.abs(dir).is_symlink()) {
            return Err(Error::invalid(say!("error.linked_folder", path = link.display())));
        }
        commit::ensure_dir(&self.abs(relative)).map(|()| self.abs(relative))
    }

    /// [`Self::ensure_own_dir`], for a file in such a folder.
    pub fn prepare_own_file(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        let relative = relative.as_ref();
        self.ensure_own_dir(relative.parent().unwrap_or(relative)).map(|_| self.abs(relative))
    }

    /// Follows a path that a document names, relative to `base`. What lies outside is never opened.
    pub fn resolve_in(&self, base: &Path, name: &str) -> PathLookup {
        // Hangul in a file's name is stored composed or decomposed, depending on what saved it.
        let spellings = [name.to_owned(), to_nfc(name).into_owned(), name.nfd().collect()];
        match spellings.iter().find_map(|name| self.abs(base).join(name).canonicalize().ok()) {
            Some(real) => real
                .strip_prefix(&self.root)
                .map_or(PathLookup::Outside, |inside| PathLookup::Inside(inside.to_owned())),
            None if name.starts_with('~') || !self.would_contain(&self.abs(base).join(name)) => PathLookup::Outside,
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

    /// The artifacts that an attempt's response lists.
    pub fn declared_artifacts(&self, attempt: &Attempt) -> Vec<DeclaredArtifact> {
        let on_disk = |name: &str| self.kind_on_disk(&self.resolve_artifact(attempt, name));
        let mut declared = Vec::new();
        for entry in attempt.parsed_response().iter().flat_map(|response| &response.artifacts) {
            match entry.exact_name() {
                Some(name) if attempt.is_answered_by_sophie() => declared.push(DeclaredArtifact {
                    name: name.to_owned(),
                    original_entry: None,
                    lookup: self.resolve_exact(name),
                }),
                _ => {
                    for listed in entry.resolve_names(&on_disk) {
                        let found = self.resolve_artifact(attempt, &listed.name);
                        declared.push(DeclaredArtifact {
                            name: listed.name,
                            original_entry: listed.with_remark,
                            lookup: found,
                        });
                    }
                }
            }
        }
        let mut seen = HashSet::new();
        declared.retain(|artifact| seen.insert(artifact.name.clone()));
        declared
    }

    /// The place of the link that `name` is, if it is one and lies in the workspace.
    pub fn symlink_path(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(name);
        if !self.abs(path).is_symlink() {
            return None;
        }
        Some(self.resolve(path.parent()?.to_str()?).into_inside_path()?.join(path.file_name()?))
    }

    /// Follows a path that Sophie has listed. Sophie lists a folder by its real name, so a link never stands for one.
    fn resolve_exact(&self, name: &str) -> PathLookup {
        let found = self.resolve(name);
        if self.kind_on_disk(&found) == DiskEntryKind::Folder && self.abs(name).is_symlink() {
            PathLookup::Missing
        } else {
            found
        }
    }

    pub fn kind_on_disk(&self, found: &PathLookup) -> DiskEntryKind {
        match found {
            PathLookup::Inside(path) if self.abs(path).is_dir() => DiskEntryKind::Folder,
            PathLookup::Inside(_) => DiskEntryKind::File,
            PathLookup::Missing | PathLookup::Outside => DiskEntryKind::Missing,
        }
    }

    /// Workers also name an artifact by its place in their own folder or their job's.
    pub fn resolve_artifact(&self, attempt: &Attempt, name: &str) -> PathLookup {
        let own = self.artifacts_dir(&attempt.id);
        let others =
            [Some(own.clone()), Some(self.attempt_dir(&attempt.id)), attempt.task().map(|id| self.job_dir(id))];
        let mut found =
            [PathBuf::new()].into_iter().chain(others.into_iter().flatten()).map(|base| self.resolve_in(&base, name));
        // A worker on another machine has made nothing here but what it has delivered.
        let is_made = |found: &PathLookup| match found {
            PathLookup::Inside(path) => attempt.remote_grant().is_none() || path.starts_with(&own),
            PathLookup::Outside => true,
            PathLookup::Missing => false,
        };
        found.find(is_made).unwrap_or(PathLookup::Missing)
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
