//! Reads a `SOUL.md`, or the page that it is deployed from.

use std::io::{ErrorKind, Read};
use std::path::Path;

use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::read;
use crate::base::text::decode_text;

// Within these limits, the console can still show the whole diff of two souls.
const MAX_BYTES: usize = 100 << 10;
const MAX_LINES: usize = 4000;

pub struct SoulFile {
    /// The exact contents, which the digest covers.
    pub bytes: Vec<u8>,
    pub text: String,
}

impl SoulFile {
    /// Returns `None` if there is no such file. A file that is too long is an error.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let (file, _) = match read::open_regular_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            result => result.at(path)?,
        };
        let mut bytes = Vec::new();
        let mut limited = file.take(MAX_BYTES as u64 + 1);
        limited.read_to_end(&mut bytes).at(path)?;
        if bytes.len() > MAX_BYTES {
            return Err(too_long_error(path));
        }

        let text = decode_text(&bytes).map_err(|error| error.in_file(path))?;
        if text.lines().count() > MAX_LINES {
            return Err(too_long_error(path));
        }
        Ok(Some(Self { bytes, text }))
    }

    pub fn digest(&self) -> Digest {
        Digest::from_content(&self.bytes)
    }
}

fn too_long_error(path: &Path) -> Error {
    Error::invalid(say!(
        "error.long_soul",
        path = path.display(),
        most = MAX_BYTES >> 10,
        lines = MAX_LINES
    ))
}
