//! Follows a path that a document names, and tells whether it stays inside the workspace.
//!
//! Agents write these paths, so nothing that lies outside the workspace is ever opened.

use std::io;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::Workspace;
use crate::base::text::to_nfc;
use crate::document::header::DiskEntryKind;

/// Where a path that a document names leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathLookup {
    /// The path is relative to the workspace, with every link followed.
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

impl Workspace {
    /// Follows `name` from the workspace's root.
    pub fn resolve(&self, name: &str) -> PathLookup {
        self.resolve_in(Path::new(""), name)
    }

    /// Follows `name` from the folder `base`.
    pub fn resolve_in(&self, base: &Path, name: &str) -> PathLookup {
        let base = self.abs(base);
        // Hangul in a file's name is stored composed or decomposed, depending on what saved it.
        let mut spellings = vec![
            name.to_owned(),
            to_nfc(name).into_owned(),
            name.nfd().collect(),
        ];
        spellings.dedup();
        for spelling in &spellings {
            if let Ok(real) = real_path(base.join(spelling)) {
                return match real.strip_prefix(&self.root) {
                    Ok(inside) => PathLookup::Inside(inside.to_owned()),
                    Err(_) => PathLookup::Outside,
                };
            }
        }

        if name.starts_with('~') || !self.would_contain(&base.join(name)) {
            PathLookup::Outside
        } else {
            PathLookup::Missing
        }
    }

    /// Returns a name that [`Self::resolve`] turns back into `path`. The composed (NFC) spelling is
    /// preferred, unless it leads to another file.
    pub fn resolvable_name(&self, path: &Path) -> String {
        let name = path.to_string_lossy();
        let composed = to_nfc(&name);
        if composed == name || self.resolve(&composed) == self.resolve(&name) {
            composed.into()
        } else {
            name.to_string()
        }
    }

    /// Returns the path of the link itself, if `name` is a link that lies in the workspace.
    pub fn symlink_path(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(name);
        if !self.abs(path).is_symlink() {
            return None;
        }
        let folder = self.resolve(path.parent()?.to_str()?).into_inside_path()?;
        Some(folder.join(path.file_name()?))
    }

    /// Tells a file from a folder. Whatever lies outside the workspace counts as missing.
    pub fn kind_on_disk(&self, lookup: &PathLookup) -> DiskEntryKind {
        match lookup {
            PathLookup::Inside(path) if self.abs(path).is_dir() => DiskEntryKind::Folder,
            PathLookup::Inside(_) => DiskEntryKind::File,
            PathLookup::Missing | PathLookup::Outside => DiskEntryKind::Missing,
        }
    }

    /// Whether an absolute path that does not exist would be inside the workspace.
    fn would_contain(&self, path: &Path) -> bool {
        let mut normalized = PathBuf::new();
        for component in path.components() {
            if component == Component::ParentDir {
                normalized.pop();
            } else {
                normalized.push(component);
            }
        }
        normalized.starts_with(&self.root)
    }
}

/// Canonicalising takes a call for each part of a path. Most paths have no link in them, and Linux can
/// confirm that in one.
fn real_path(path: PathBuf) -> io::Result<PathBuf> {
    #[cfg(target_os = "linux")]
    if !path.components().any(|part| part == Component::ParentDir) {
        use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
        match openat2(
            CWD,
            &path,
            OFlags::PATH | OFlags::CLOEXEC,
            Mode::empty(),
            ResolveFlags::NO_SYMLINKS,
        ) {
            Ok(_) => return Ok(path.components().collect()),
            Err(error @ rustix::io::Errno::NOENT) => return Err(error.into()),
            Err(_) => {}
        }
    }
    path.canonicalize()
}
