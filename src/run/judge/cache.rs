//! Keeps a judge's answers under the hash of all that they depend on, so that a rework pays only
//! for the claims that have changed.
//!
//! The cache only saves work. An entry that is missing, damaged or cannot be written means that
//! the judge is asked again.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::read::read_existing_bytes;
use crate::workspace::Workspace;
use crate::workspace::layout::SCRATCH_DIR;

pub const CACHE_FOLDER: &str = "judge";
const MAX_ENTRY_BYTES: u64 = 1 << 20;
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct AnswerCache {
    pub dir: PathBuf,
}

impl AnswerCache {
    pub fn in_workspace(workspace: &Workspace) -> Self {
        Self {
            dir: workspace.abs(SCRATCH_DIR).join(CACHE_FOLDER),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        let bytes = read_existing_bytes(&self.dir.join(key.to_string()), MAX_ENTRY_BYTES).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    /// Adds the entries, and removes those that are older than a month.
    pub fn store<T: Serialize>(&self, entries: &[(Digest, T)]) {
        if let Err(error) = self.write(entries).and_then(|()| self.remove_old()) {
            tracing::debug!(%error, "the judge's answers were not cached");
        }
    }

    fn write<T: Serialize>(&self, entries: &[(Digest, T)]) -> io::Result<()> {
        commit::ensure_scratch_dir(&self.dir)?;
        for (key, value) in entries {
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            serde_json::to_writer(&mut file, value)?;
            file.persist(self.dir.join(key.to_string()))?;
        }
        Ok(())
    }

    fn remove_old(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.dir)?.flatten() {
            let age = entry.metadata()?.modified()?.elapsed().unwrap_or_default();
            if age > MAX_AGE {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}
