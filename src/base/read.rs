//! Reading files that anything may have written.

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

/// The most that a request, a response or any other document may hold.
pub const MAX_DOCUMENT_BYTES: u64 = 8 << 20;

/// Changes whenever a file does. The change time is in it because, unlike the modification time,
/// no program can set it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileStamp {
    inode: u64,
    pub size: u64,
    changed: (i64, i64),
    pub modified: Timestamp,
}

impl FileStamp {
    /// Tells two stamps apart, in a sixth of the room.
    pub fn fingerprint(self) -> NonZeroU64 {
        NonZeroU64::MIN | BuildHasherDefault::<DefaultHasher>::new().hash_one(self)
    }

    pub fn from_metadata(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
            modified: metadata
                .modified()
                .ok()
                .and_then(|time| time.try_into().ok())
                .unwrap_or_default(),
        }
    }
}

/// Opens a regular file. Opening a named pipe in the usual way would wait for ever.
pub fn open_regular_file(path: &Path) -> io::Result<(File, Metadata)> {
    open_as(path, OFlags::RDONLY)
}

/// A document that is no link, with its stamp, in as few calls as there can be. It fails for anything else.
pub fn read_with_stamp(path: &Path) -> io::Result<(FileStamp, Vec<u8>)> {
    let (mut file, metadata) = open_as(path, OFlags::RDONLY | OFlags::NOFOLLOW)?;
    let size = Some(metadata.len())
        .filter(|size| *size <= MAX_DOCUMENT_BYTES)
        .ok_or(ErrorKind::FileTooLarge)?;
    let mut bytes = vec![0; size as usize + 1];
    // To get less than was asked for, and just as much as there should be, is to have reached the end.
    let length = file.read(&mut bytes)?;
    if length as u64 != size {
        return Err(ErrorKind::InvalidData.into());
    }
    bytes.truncate(length);
    Ok((FileStamp::from_metadata(&metadata), bytes))
}

/// [`open_regular_file`], for a file of Sophie's own, which is never a link.
pub fn open_no_follow(path: &Path) -> io::Result<File> {
    Ok(open_as(path, OFlags::RDONLY | OFlags::NOFOLLOW)?.0)
}

/// [`open_no_follow`], for a file that is written in place. It is made if it is not there.
pub fn open_writable_no_follow(path: &Path) -> io::Result<File> {
    Ok(open_as(path, OFlags::RDWR | OFlags::CREATE | OFlags::NOFOLLOW)?.0)
}

fn open_as(path: &Path, access: OFlags) -> io::Result<(File, Metadata)> {
    let flags = access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?);
    let metadata = file.metadata()?;
    if metadata.is_file() {
        Ok((file, metadata))
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

/// The bytes of a document, or `None` if there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>, ParseError> {
    read_bytes_up_to(path, MAX_DOCUMENT_BYTES)
}

pub fn read_bytes_up_to(path: &Path, most: u64) -> Result<Option<Vec<u8>>, ParseError> {
    match open_regular_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable_error(&error)),
        Ok((_, metadata)) if metadata.len() > most => Err(too_large_error(most)),
        Ok((file, metadata)) => take(file, metadata.len(), most).map(Some),
    }
}

/// Whether the file at `path` has just these bytes.
pub fn has_contents(path: &Path, expected: &[u8]) -> bool {
    read_bytes_up_to(path, expected.len() as u64)
        .is_ok_and(|there| there.as_deref() == Some(expected))
}

/// All of a file that was there a moment ago, and is known to be no larger than `most`.
pub fn read_existing_bytes(path: &Path, most: u64) -> Result<Vec<u8>> {
    let bytes = read_bytes_up_to(path, most).map_err(|flaw| flaw.in_file(path))?;
    bytes.ok_or_else(|| Error::refused(say!("error.gone", path = path.display())))
}

/// The text of a document, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>, ParseError> {
    read_bytes(path)?
        .map(|bytes| decode_text(&bytes))
        .transpose()
}

/// None if there is no such file. One that cannot be read is never taken for one that is not there.
pub fn read_parsed<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<Option<T>, ParseError> {
    read_text(path)?.as_deref().map(parse).transpose()
}

/// The text that `source` gives, which is expected to be about `size` bytes.
pub fn read_text_from(source: impl Read, size: u64) -> Result<String, ParseError> {
    decode_text(&take(source, size, MAX_DOCUMENT_BYTES)?)
}

fn take(source: impl Read, size: u64, most: u64) -> Result<Vec<u8>, ParseError> {
    let mut bytes = Vec::with_capacity(usize::try_from(size).unwrap_or_default() + 1);
    let length = source
        .take(most + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable_error(&error))?;
    if length as u64 > most {
        Err(too_large_error(most))
    } else {
        Ok(bytes)
    }
}

pub fn unreadable_error(error: &io::Error) -> ParseError {
    say!("problem.unreadable", cause = error).into()
}

pub fn too_large_error(most: u64) -> ParseError {
    say!("problem.too_large", most = most >> 20).into()
}
