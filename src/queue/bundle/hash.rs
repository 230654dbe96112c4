//! Hashes a file while reading it once, so that what is shown or copied is exactly what was hashed.

use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest as _, Sha256};

use super::MAX_TOTAL_BYTES;
use crate::base::digest::Digest;
use crate::base::read;
use crate::base::text::decode_text;

const CHUNK_BYTES: usize = 64 << 10;

pub fn hash_file(path: &Path) -> io::Result<Digest> {
    hash_file_streaming(path, |_| Ok(()))
}

/// Hands each chunk of the file to `sink` as it is hashed. Fails for a file that is larger than a
/// whole bundle may be.
pub fn hash_file_streaming(
    path: &Path,
    mut sink: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Digest> {
    let (file, _) = read::open_regular_file(path)?;
    let mut file = file.take(MAX_TOTAL_BYTES + 1);
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let length = file.read(&mut buffer)?;
        if length == 0 {
            break;
        }
        hasher.update(&buffer[..length]);
        sink(&buffer[..length])?;
    }

    if file.limit() == 0 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(hasher.into())
}

/// The hash of a whole file, and its first bytes.
pub struct FilePreview {
    pub sha256: Digest,
    pub head: Vec<u8>,
    pub is_truncated: bool,
}

impl FilePreview {
    pub fn read(path: &Path, max_bytes: usize) -> io::Result<Self> {
        let mut head = Vec::new();
        let mut is_truncated = false;
        let sha256 = hash_file_streaming(path, |chunk| {
            let room = max_bytes - head.len();
            head.extend(&chunk[..chunk.len().min(room)]);
            is_truncated |= chunk.len() > room;
            Ok(())
        })?;
        Ok(Self {
            sha256,
            head,
            is_truncated,
        })
    }

    /// Returns None for a file that is not text.
    pub fn text(&self) -> Option<String> {
        if !self.is_truncated {
            return decode_text(&self.head).ok();
        }
        // The head may end within a character, which has at most four bytes.
        (0..4).find_map(|cut| decode_text(self.head.get(..self.head.len().checked_sub(cut)?)?).ok())
    }
}
