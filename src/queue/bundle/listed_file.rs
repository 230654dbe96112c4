//! A file of an attempt that has been found, but not yet read.

use std::path::{Path, PathBuf};

use super::MAX_TOTAL_BYTES;
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::base::read::FileStamp;
use crate::base::text::to_nfc;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::document::response::MAX_ARTIFACTS;
use crate::workspace::layout::CHANGES_DIFF_FILE;
use crate::workspace::{PathLookup, Workspace};

/// The name of the entry that stands for artifacts that are over a limit. No path in a workspace
/// has this name.
const OVER_LIMIT_NAME: &str = "/…";
const GIB: u64 = 1 << 30;

vocabulary! {
    /// How a file comes to be among an attempt's.
    FileOrigin in "origin" {
        /// It is the request or the response.
        Queue = "queue",
        /// The response lists it.
        Declared = "declared",
        /// It lies in the attempt's `artifacts/`.
        Folder = "folder",
        /// The response's text mentions it.
        Prose = "prose",
        /// It lies in the job folder.
        Job = "job",
    }
}

/// Two lists of these differ whenever their digests could.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedFile {
    pub role: ManifestRole,
    pub origin: FileOrigin,
    pub name: String,
    pub lookup: PathLookup,
    pub stamp: Option<FileStamp>,
    /// Whether it is an artifact or a folder that exists but cannot be read. It counts as missing.
    pub is_unreadable: bool,
    /// The path of the link, if it is one. Its target is then delivered under the link's name.
    pub link_path: Option<PathBuf>,
    /// The outermost folder that the response lists and that the file lies in.
    pub listed_folder: Option<PathBuf>,
}

impl ListedFile {
    /// Makes an entry with no stamp, which is neither a link nor in a listed folder.
    pub(super) fn new(
        role: ManifestRole,
        origin: FileOrigin,
        name: &str,
        lookup: PathLookup,
    ) -> Self {
        Self {
            role,
            origin,
            name: to_nfc(name).into_owned(),
            lookup,
            stamp: None,
            is_unreadable: false,
            link_path: None,
            listed_folder: None,
        }
    }

    /// Makes the one entry that replaces all the artifacts when they are too many or too large.
    pub(super) fn over_limit_marker() -> Self {
        Self::new(
            ManifestRole::Artifact,
            FileOrigin::Folder,
            OVER_LIMIT_NAME,
            PathLookup::Missing,
        )
    }

    pub(super) fn is_over_limit_marker(&self) -> bool {
        self.origin == FileOrigin::Folder && self.name == OVER_LIMIT_NAME
    }

    /// Returns the name without its folders.
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// Says how the file comes to be listed, or why it is not there.
    pub fn origin_label(&self) -> Phrase {
        if self.is_over_limit_marker() {
            return say!(
                "origin.excess",
                files = MAX_ARTIFACTS,
                most = MAX_TOTAL_BYTES / GIB
            );
        }
        if self.is_unreadable {
            return say!("origin.unreadable");
        }
        match self.lookup {
            PathLookup::Missing if self.link_path.is_some() => say!("origin.link_left_out"),
            PathLookup::Missing => say!("origin.missing"),
            PathLookup::Outside => say!("origin.outside"),
            PathLookup::Inside(_) if self.origin == FileOrigin::Queue => self.role.label(),
            PathLookup::Inside(_) => self.origin.label(),
        }
    }

    /// Whether it holds what the attempt has changed in a project.
    pub fn is_diff(&self) -> bool {
        self.name.ends_with(CHANGES_DIFF_FILE)
    }

    pub fn is_in_artifacts(&self) -> bool {
        self.name.contains("/artifacts/")
    }

    /// Returns the path of its bytes, with every link followed.
    pub fn real_path(&self) -> Option<&Path> {
        match &self.lookup {
            PathLookup::Inside(path) => Some(path),
            PathLookup::Missing | PathLookup::Outside => None,
        }
    }

    /// Returns its path with no link followed, or None if it has no bytes to deliver.
    pub(super) fn unresolved_path(&self) -> Option<&Path> {
        let real_path = self.real_path()?;
        Some(self.link_path.as_deref().unwrap_or(real_path))
    }

    /// Returns the name by which one of Sophie's own responses lists it.
    pub fn name_in_response(&self, workspace: &Workspace) -> String {
        match self.link_path.as_deref().or(self.real_path()) {
            Some(path) => workspace.resolvable_name(path),
            None => self.name.clone(),
        }
    }
}
