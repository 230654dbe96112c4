//! Advisory file locks.
//!
//! The system frees a lock when its holder dies. Sophie therefore tells whether a process is alive
//! by whether its lock is held.

use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::error::{IoResultExt, Result};
use super::{commit, read};

/// An exclusive lock. It lasts until this value is dropped and any process that it was sent to has closed it.
pub struct FileLock(File);

impl FileLock {
    /// Locks a file or folder that exists, waiting for its holder if there is one.
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = open_for_exclusive_lock(path).at(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    /// Like [`Self::acquire`], but returns `None` at once if the lock is held.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open_for_exclusive_lock(path).at(path)?;
        Self::try_lock(file).at(path)
    }

    /// Locks the first free file of `<pool>.1` to `<pool>.<count>` in `dir`, creating it if needed.
    /// Returns `None` if all are held.
    pub fn try_acquire_slot(dir: &Path, pool: &str, count: u16) -> Result<Option<Self>> {
        commit::ensure_scratch_dir(dir).at(dir)?;
        for number in 1..=count {
            let path = dir.join(format!("{pool}.{number}"));
            let file = read::open_writable_no_follow(&path).at(&path)?;
            if let Some(lock) = Self::try_lock(file).at(&path)? {
                return Ok(Some(lock));
            }
        }
        Ok(None)
    }

    fn try_lock(file: File) -> io::Result<Option<Self>> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// Another process shares the lock once it has been sent this descriptor.
impl From<FileLock> for OwnedFd {
    fn from(lock: FileLock) -> Self {
        lock.0.into()
    }
}

/// Whether the lock on `path` is known to be free. Any error counts as "held".
pub fn is_unlocked(path: &Path) -> bool {
    open_without_blocking(path, OFlags::RDONLY).is_ok_and(|file| file.try_lock_shared().is_ok())
}

/// Opens for writing where possible, because NFS gives an exclusive lock only on such a file. A
/// folder, or a file that this user may not write, is opened for reading.
fn open_for_exclusive_lock(path: &Path) -> io::Result<File> {
    open_without_blocking(path, OFlags::RDWR)
        .or_else(|_| open_without_blocking(path, OFlags::RDONLY))
}

/// Opens a file or a folder, and does not hang if a named pipe has taken its place.
fn open_without_blocking(path: &Path, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let descriptor = rustix::fs::open(path, flags, Mode::empty())?;
    Ok(File::from(descriptor))
}
