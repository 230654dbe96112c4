//! The version of the file formats, by which Sophie tells a file that a later version wrote.

use super::phrase::{Phrase, say};

/// The version of the files that Sophie writes.
pub const FORMAT_VERSION: u32 = 1;

/// The key under which a JSON file states its format version.
pub const FORMAT_KEY: &str = "sophie_format";

/// Refuses a file that a later version of Sophie wrote, because this version may misread it.
pub fn check_format_version(version: u64) -> Result<(), Phrase> {
    if version > u64::from(FORMAT_VERSION) {
        return Err(say!("problem.newer_format", known = FORMAT_VERSION));
    }
    Ok(())
}
