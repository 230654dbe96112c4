//! Reads files that any program may have written.
//!
//! Such a file may be huge, not text, or a named pipe, so every read here has a size limit and
//! none waits. A missing file gives `None`. An unreadable one gives an error, and is never taken
//! for a missing one.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read};
use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use rustix::fs::{Mode, OFlags};

use super::error::{Error, ParseError, Result};
use super::phrase::say;
use super::text::decode_text;

const MEBIBYTE: u64 = 1 << 20;

/// The size limit of a request, a response or any other document.
pub const MAX_DOCUMENT_BYTES: u64 = 8 * MEBIBYTE;

/// Reads a document and parses its text. Returns `None` if there is no such file.
pub fn read_parsed<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<Option<T>, ParseError> {
    match read_text(path)? {
        Some(text) => Ok(Some(parse(&text)?)),
        None => Ok(None),
    }
}

/// Returns the text of a document, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>, ParseError> {
    match read_bytes(path)? {
        Some(bytes) => Ok(Some(decode_text(&bytes)?)),
        None => Ok(None),
    }
}

/// Reads a document's text from `source`. `expected_size` only sizes the buffer.
pub fn read_text_from(source: impl Read, expected_size: u64) -> Result<String, ParseError> {
    let bytes = read_to_limit(source, expected_size, MAX_DOCUMENT_BYTES)?;
    decode_text(&bytes)
}

/// Returns the bytes of a document, or `None` if there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>, ParseError> {
    read_bytes_up_to(path, MAX_DOCUMENT_BYTES)
}

/// Returns the bytes of a file that the caller has just seen, and fails if it has gone since.
pub fn read_existing_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let bytes = read_bytes_up_to(path, max_bytes).map_err(|error| error.in_file(path))?;
    bytes.ok_or_else(|| Error::refused(say!("error.gone", path = path.display())))
}

/// Whether the file at `path` holds exactly these bytes.
pub fn has_contents(path: &Path, expected: &[u8]) -> bool {
    match read_bytes_up_to(path, expected.len() as u64) {
        Ok(Some(bytes)) => bytes == expected,
        Ok(None) | Err(_) => false,
    }
}

/// Reads a document and its stamp in as few system calls as possible.
///
/// This handles only the usual case. It fails for a link, a file that is too large, and a file
/// whose size changes during the read.
pub fn read_with_stamp(path: &Path) -> io::Result<(FileStamp, Vec<u8>)> {
    let (mut file, metadata) = open_with_flags(path, OFlags::RDONLY | OFlags::NOFOLLOW)?;
    let size = metadata.len();
    if size > MAX_DOCUMENT_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }

    // Asking for one byte too many shows that the end was reached, without a second read.
    let mut bytes = vec![0; size as usize + 1];
    let length = file.read(&mut bytes)?;
    if length as u64 != size {
        return Err(ErrorKind::InvalidData.into());
    }
    bytes.truncate(length);
    Ok((FileStamp::from_metadata(&metadata), bytes))
}

/// The parts of a file's metadata that change whenever the file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileStamp {
    inode: u64,
    pub size: u64,
    /// The change time in seconds and nanoseconds. No program can set it back, unlike `modified`.
    change_time: (i64, i64),
    pub modified: Timestamp,
}

impl FileStamp {
    pub fn from_metadata(metadata: &Metadata) -> Self {
        let modified = match metadata.modified() {
            Ok(time) => Timestamp::try_from(time).unwrap_or_default(),
            Err(_) => Timestamp::default(),
        };
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            change_time: (metadata.ctime(), metadata.ctime_nsec()),
            modified,
        }
    }

    /// Returns a hash that tells two stamps apart in a sixth of the memory.
    pub fn fingerprint(self) -> NonZeroU64 {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(self);
        // Setting the lowest bit rules out zero.
        NonZeroU64::MIN | hash
    }
}

/// Opens a regular file for reading, and fails for anything else. `File::open` would wait for ever
/// on a named pipe.
pub fn open_regular_file(path: &Path) -> io::Result<(File, Metadata)> {
    open_with_flags(path, OFlags::RDONLY)
}

/// Like [`open_regular_file`], but refuses a link. Sophie's own files are never links.
pub fn open_no_follow(path: &Path) -> io::Result<File> {
    let (file, _) = open_with_flags(path, OFlags::RDONLY | OFlags::NOFOLLOW)?;
    Ok(file)
}

/// Like [`open_no_follow`], for a file that is written in place. A missing file is created.
pub fn open_writable_no_follow(path: &Path) -> io::Result<File> {
    let (file, _) = open_with_flags(path, OFlags::RDWR | OFlags::CREATE | OFlags::NOFOLLOW)?;
    Ok(file)
}

fn open_with_flags(path: &Path, access: OFlags) -> io::Result<(File, Metadata)> {
    let flags = access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata))
}

fn read_bytes_up_to(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>, ParseError> {
    let (file, metadata) = match open_regular_file(path) {
        Ok(opened) => opened,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unreadable_error(&error)),
    };
    if metadata.len() > max_bytes {
        return Err(too_large_error(max_bytes));
    }
    Ok(Some(read_to_limit(file, metadata.len(), max_bytes)?))
}

/// Reads all of `source`, and fails if it holds more than `max_bytes`.
fn read_to_limit(
    source: impl Read,
    expected_size: u64,
    max_bytes: u64,
) -> Result<Vec<u8>, ParseError> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected_size).unwrap_or_default() + 1);
    let length = source
        .take(max_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable_error(&error))?;
    if length as u64 > max_bytes {
        return Err(too_large_error(max_bytes));
    }
    Ok(bytes)
}

pub fn unreadable_error(error: &io::Error) -> ParseError {
    say!("problem.unreadable", cause = error).into()
}

pub fn too_large_error(max_bytes: u64) -> ParseError {
    say!("problem.too_large", most = max_bytes / MEBIBYTE).into()
}
