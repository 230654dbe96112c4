//! Reading files that anything may have written.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind, Read};
use std::num::NonZeroU64;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use rustix::fs::{Mode, OFlags};

use super::Workspace;
use crate::model::error::{Error, Flaw, Problem, Result};
use crate::model::phrase::say;
use crate::model::text::decode;

/// The most that a request, a response or any other document may hold.
pub const MOST_BYTES: u64 = 8 << 20;

/// Changes whenever a file does. The change time is in it because, unlike the modification time,
/// no program can set it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    inode: u64,
    pub size: u64,
    changed: (i64, i64),
    pub modified: Timestamp,
}

impl Stamp {
    /// Tells two stamps apart, in a sixth of the room.
    pub fn short(self) -> NonZeroU64 {
        NonZeroU64::MIN | BuildHasherDefault::<DefaultHasher>::new().hash_one(self)
    }

    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
            modified: metadata.modified().ok().and_then(|time| time.try_into().ok()).unwrap_or_default(),
        }
    }
}

/// Opens a regular file. Opening a named pipe in the usual way would wait for ever.
pub fn open(path: &Path) -> io::Result<(File, Metadata)> {
    open_as(path, OFlags::RDONLY)
}

/// A document that is no link, with its stamp, in as few calls as there can be. It fails for anything else.
pub fn plain(path: &Path) -> io::Result<(Stamp, Vec<u8>)> {
    let (mut file, metadata) = open_as(path, OFlags::RDONLY | OFlags::NOFOLLOW)?;
    let size = Some(metadata.len()).filter(|size| *size <= MOST_BYTES).ok_or(ErrorKind::FileTooLarge)?;
    let mut bytes = vec![0; size as usize + 1];
    // To get less than was asked for, and just as much as there should be, is to have reached the end.
    let length = file.read(&mut bytes)?;
    if length as u64 != size {
        return Err(ErrorKind::InvalidData.into());
    }
    bytes.truncate(length);
    Ok((Stamp::of(&metadata), bytes))
}

/// [`open`], for a file of Sophie's own, which is never a link.
pub fn open_unlinked(path: &Path) -> io::Result<File> {
    Ok(open_as(path, OFlags::RDONLY | OFlags::NOFOLLOW)?.0)
}

/// [`open_unlinked`], for a file that is written in place. It is made if it is not there.
pub fn open_to_write(path: &Path) -> io::Result<File> {
    Ok(open_as(path, OFlags::RDWR | OFlags::CREATE | OFlags::NOFOLLOW)?.0)
}

fn open_as(path: &Path, access: OFlags) -> io::Result<(File, Metadata)> {
    let flags = access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let file = File::from(rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?);
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("not a regular file")) }
}

/// The bytes of a document, or `None` if there is no such file.
pub fn bytes(path: &Path) -> Result<Option<Vec<u8>>, Flaw> {
    bytes_up_to(path, MOST_BYTES)
}

pub fn bytes_up_to(path: &Path, most: u64) -> Result<Option<Vec<u8>>, Flaw> {
    match open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(&error)),
        Ok((_, metadata)) if metadata.len() > most => Err(too_large(most)),
        Ok((file, metadata)) => take(file, metadata.len(), most).map(Some),
    }
}

/// Whether the file at `path` has just these bytes.
pub fn holds(path: &Path, expected: &[u8]) -> bool {
    bytes_up_to(path, expected.len() as u64).is_ok_and(|there| there.as_deref() == Some(expected))
}

/// All of a file that was there a moment ago, and is known to be no larger than `most`.
pub fn whole(path: &Path, most: u64) -> Result<Vec<u8>> {
    let bytes = bytes_up_to(path, most).map_err(|flaw| flaw.in_file(path))?;
    bytes.ok_or_else(|| Error::refused(say!("error.gone", path = path.display())))
}

/// The text of a document, or `None` if there is no such file.
pub fn text(path: &Path) -> Result<Option<String>, Flaw> {
    bytes(path)?.map(|bytes| decode(&bytes)).transpose()
}

/// None if there is no such file. One that cannot be read is never taken for one that is not there.
pub fn parsed<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Flaw>) -> Result<Option<T>, Flaw> {
    text(path)?.as_deref().map(parse).transpose()
}

/// The text that `source` gives, which is expected to be about `size` bytes.
pub fn stream(source: impl Read, size: u64) -> Result<String, Flaw> {
    decode(&take(source, size, MOST_BYTES)?)
}

fn take(source: impl Read, size: u64, most: u64) -> Result<Vec<u8>, Flaw> {
    let mut bytes = Vec::with_capacity(usize::try_from(size).unwrap_or_default() + 1);
    let length = source.take(most + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    if length as u64 > most { Err(too_large(most)) } else { Ok(bytes) }
}

pub fn unreadable(error: &io::Error) -> Flaw {
    say!("problem.unreadable", cause = error).into()
}

pub fn too_large(most: u64) -> Flaw {
    say!("problem.too_large", most = most >> 20).into()
}

impl Workspace {
    /// Reads a document with `parse`, naming the file in any failure.
    pub fn read<T>(&self, path: &Path, parse: impl FnOnce(&str) -> Result<T, Flaw>) -> Result<Option<T>> {
        Ok(self.load(path, parse)?)
    }

    /// [`Self::read`], for a file whose fault is listed while the rest goes on.
    pub fn load<T>(
        &self,
        path: impl AsRef<Path>,
        parse: impl FnOnce(&str) -> Result<T, Flaw>,
    ) -> Result<Option<T>, Problem> {
        parsed(&self.abs(&path), parse).map_err(|flaw| flaw.in_file(path.as_ref()))
    }

    /// The text of a document that was there a moment ago.
    pub fn text(&self, path: &Path) -> Result<String> {
        let read = |path: &Path| self.read(path, |text| Ok(text.to_owned())).transpose();
        read(path)
            .or_else(|| read(&self.whereabouts(path)))
            .unwrap_or_else(|| Err(Error::refused(say!("error.gone", path = path.display()))))
    }
}
