//! The files that a decision covers: an attempt's request, its response and its artifacts.
//!
//! A [`Bundle`] is made in two steps. [`list_attempt_files`] finds the files without reading them,
//! which is cheap enough to repeat just to see whether any has changed. [`Bundle::from_listed`]
//! then reads each file once, so the bytes that are shown are the bytes that are hashed.
//!
//! | File | Job |
//! |---|---|
//! | `listed_file.rs` | [`ListedFile`], a file that has been found |
//! | `listing.rs` | Finds the files, and leaves out Sophie's own |
//! | `undeclared.rs` | Guesses the artifacts of other programs' workers, which seldom list them |
//! | `hash.rs` | Hashes a file, and keeps its beginning for showing |
//! | `documents.rs` | Gives the artifacts that are documents their text |
//! | `copy.rs`, `copy_names.rs` | Copy exactly the hashed bytes into a folder, under short names |
//! | `proof.rs` | Writes and checks a signed release beside such copies |

pub mod copy;
mod copy_names;
mod documents;
mod hash;
mod listed_file;
mod listing;
pub mod proof;
mod undeclared;

use std::collections::BTreeSet;
use std::path::Path;

use super::attempt::Attempt;
use crate::base::digest::{Digest, Manifest, ManifestEntry, ManifestRole};
use crate::base::error::{IoResultExt, Result};
use crate::base::phrase::Phrase;
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::workspace::Workspace;
use hash::FilePreview;

pub use documents::DocumentReading;
pub use hash::hash_file;
pub use listed_file::{FileOrigin, ListedFile};
pub use listing::{can_be_in_manifest, list_attempt_files};

/// At most this much of one artifact, and of all together, is kept for showing. All of it is
/// hashed.
const MAX_PREVIEW_BYTES: usize = 1 << 20;
const MAX_TOTAL_PREVIEW_BYTES: usize = 16 << 20;
/// An attempt whose files are together larger than this cannot be released.
const MAX_TOTAL_BYTES: u64 = 8 << 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub files: Vec<BundleFile>,
    /// The name and hash of each file, from which a decision's digest is made.
    pub manifest: Manifest,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BundleFile {
    pub listed: ListedFile,
    /// None for a file that is not there.
    pub sha256: Option<Digest>,
    /// None for a file that is not text. A document has its rendition here, once
    /// [`Bundle::read_documents`] has run.
    pub text: Option<String>,
    /// This is set for a document that has been read, or could not be.
    pub document: Option<DocumentReading>,
    /// Whether `text` is only the beginning of the file.
    pub is_truncated: bool,
}

impl Bundle {
    pub fn load(workspace: &Workspace, attempt: &Attempt) -> Result<Self> {
        Self::from_listed(workspace, list_attempt_files(workspace, attempt))
    }

    /// Reads and hashes the files.
    pub fn from_listed(workspace: &Workspace, listed_files: Vec<ListedFile>) -> Result<Self> {
        let mut preview_bytes_left = MAX_TOTAL_PREVIEW_BYTES;
        let mut files = Vec::new();
        for listed in listed_files {
            let Some(path) = listed.real_path() else {
                files.push(BundleFile {
                    listed,
                    sha256: None,
                    text: None,
                    document: None,
                    is_truncated: false,
                });
                continue;
            };
            let max_bytes = if listed.role == ManifestRole::Artifact {
                MAX_PREVIEW_BYTES.min(preview_bytes_left)
            } else {
                MAX_DOCUMENT_BYTES as usize
            };
            let preview = read_preview(workspace, path, max_bytes)?;
            preview_bytes_left = preview_bytes_left.saturating_sub(preview.head.len());
            files.push(BundleFile {
                listed,
                text: preview.text(),
                document: None,
                is_truncated: preview.is_truncated,
                sha256: Some(preview.sha256),
            });
        }

        let manifest = Manifest::new(files.iter().map(BundleFile::manifest_entry).collect());
        Ok(Self { files, manifest })
    }

    /// Returns a message if the artifacts are over a limit. The digest then covers none of them, so
    /// nothing may be released.
    pub fn over_limit_message(&self) -> Option<Phrase> {
        let marker = self
            .files
            .iter()
            .find(|file| file.listed.is_over_limit_marker())?;
        Some(marker.listed.origin_label())
    }

    /// Returns the first artifact or folder that cannot be read. The digest does not cover it, so
    /// nothing may be released.
    pub fn first_unreadable(&self) -> Option<&ListedFile> {
        self.files
            .iter()
            .map(|file| &file.listed)
            .find(|listed| listed.is_unreadable)
    }

    /// Returns the folders that the response lists and that have any of the files, in order.
    pub fn listed_folders(&self) -> Vec<String> {
        let folders: BTreeSet<_> = self
            .files
            .iter()
            .filter_map(|file| file.listed.listed_folder.as_ref())
            .collect();
        folders
            .into_iter()
            .map(|folder| folder.to_string_lossy().into_owned())
            .collect()
    }

    pub fn listed_files(&self) -> Vec<ListedFile> {
        self.files.iter().map(|file| file.listed.clone()).collect()
    }

    pub fn file_with_role(&self, role: ManifestRole) -> Option<&BundleFile> {
        self.files.iter().find(|file| file.listed.role == role)
    }

    pub fn text(&self, role: ManifestRole) -> Option<&str> {
        self.file_with_role(role)?.text.as_deref()
    }

    pub fn artifacts(&self) -> impl Iterator<Item = &BundleFile> {
        self.files
            .iter()
            .filter(|file| file.listed.role == ManifestRole::Artifact)
    }

    /// Returns what the work was for: the first artifact that is a document with text, or else the
    /// first that is text, or else the response. A document comes first because the script that
    /// made it often lies beside it.
    pub fn deliverable(&self) -> Option<&BundleFile> {
        self.possible_deliverables()
            .find(|file| file.is_binary_document())
            .or_else(|| self.plain_deliverable())
    }

    /// Like [`Self::deliverable`], but never a file that only its own program opens.
    pub fn plain_deliverable(&self) -> Option<&BundleFile> {
        self.possible_deliverables()
            .find(|file| !file.is_binary_document())
            .or_else(|| self.file_with_role(ManifestRole::Response))
    }

    /// Of a job folder's files, only those in its `artifacts/` count.
    fn possible_deliverables(&self) -> impl Iterator<Item = &BundleFile> {
        self.artifacts()
            .filter(|file| file.listed.origin != FileOrigin::Job || file.listed.is_in_artifacts())
            .filter(|file| file.text.is_some())
    }
}

impl BundleFile {
    fn manifest_entry(&self) -> ManifestEntry {
        ManifestEntry {
            role: self.listed.role,
            name: self.listed.name.clone(),
            sha256: self.sha256.clone(),
        }
    }
}

/// A request may have moved to `done` since it was listed, so a failed read is tried there too.
fn read_preview(workspace: &Workspace, path: &Path, max_bytes: usize) -> Result<FilePreview> {
    let read = |path: &Path| FilePreview::read(&workspace.abs(path), max_bytes).at(path);
    read(path).or_else(|_| read(&workspace.current_path(path)))
}
