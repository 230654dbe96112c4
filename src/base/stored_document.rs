//! A parsed document together with the path that it is stored at.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

/// A document, with where it is and when it was last written.
#[derive(Debug, PartialEq)]
pub struct StoredDocument<T> {
    pub location: PathBuf,
    pub modified_at: Timestamp,
    pub document: T,
}

impl<T> StoredDocument<T> {
    /// Wraps a document that the caller already has. The file at `path` is not read.
    pub fn new(path: &Path, modified_at: Timestamp, document: T) -> Arc<Self> {
        Arc::new(Self {
            location: path.to_owned(),
            modified_at,
            document,
        })
    }

    /// Returns the path relative to the workspace.
    pub fn path(&self) -> PathBuf {
        self.location.clone()
    }
}
