//! Keeps each reader's answer, a refusal too, under the hash of the file that was read.
//!
//! The cache only saves time. An entry that is missing, damaged or cannot be written means that the
//! document is read again.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::child::is_whole_answer;
use super::kind::DocumentKind;
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::read::read_existing_bytes;

/// `build.rs` derives this from the readers' code, so other readers never use these entries.
const READERS_VERSION: &str = env!("SOPHIE_READERS_VERSION");
/// Past this size, the oldest entries are removed.
const MAX_CACHE_BYTES: u64 = 1 << 30;

#[derive(Clone)]
pub struct RenditionCache {
    dir: PathBuf,
}

impl RenditionCache {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub fn get_or_read(
        &self,
        sha256: &Digest,
        kind: DocumentKind,
        read: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<Vec<u8>> {
        let name = format!("{sha256}.{}.{READERS_VERSION}", kind.argument());
        let path = self.dir.join(name);
        if let Ok(answer) = read_existing_bytes(&path, MAX_CACHE_BYTES)
            && is_whole_answer(&answer)
        {
            return Ok(answer);
        }
        let answer = read()?;
        if let Err(error) = self.store(&path, &answer) {
            tracing::debug!(?error, "a rendition was not cached");
        }
        Ok(answer)
    }

    fn store(&self, path: &Path, answer: &[u8]) -> Result<()> {
        commit::ensure_scratch_dir(&self.dir).at(&self.dir)?;
        commit::replace_without_dir_sync(path, answer)?;
        self.remove_oldest().at(&self.dir)
    }

    fn remove_oldest(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.dir)?.flatten() {
            let metadata = entry.metadata()?;
            entries.push((Reverse(metadata.modified()?), metadata.len(), entry.path()));
        }
        entries.sort();

        let mut total_bytes = 0;
        for (_, size, path) in entries {
            total_bytes += size;
            if total_bytes > MAX_CACHE_BYTES {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
