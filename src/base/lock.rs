//! Advisory locks. The system drops one when its holder dies, so "alive" means "lock held".

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use super::error::{IoResultExt, Result};
use super::{commit, read};

/// Held until dropped, and for as long as a child that was given it lives.
pub struct FileLock(File);

impl FileLock {
    /// Locks a file or folder that exists, waiting for its holder if there is one.
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = open_for_exclusive(path).at(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        Self::try_on(open_for_exclusive(path).at(path)?, path)
    }

    /// Locks the first free one of a pool's `count` files in `dir`.
    pub fn try_acquire_slot(dir: &Path, pool: &str, count: u16) -> Result<Option<Self>> {
        commit::ensure_scratch_dir(dir).at(dir)?;
        let try_slot = |number| {
            let path = dir.join(format!("{pool}.{number}"));
            Self::try_on(read::open_writable_no_follow(&path).at(&path)?, &path)
        };
        (1..=count)
            .find_map(|number| try_slot(number).transpose())
            .transpose()
    }

    fn try_on(file: File, path: &Path) -> Result<Option<Self>> {
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }
}

impl From<FileLock> for std::process::Stdio {
    fn from(lock: FileLock) -> Self {
        lock.0.into()
    }
}

/// A file or a folder. It does not wait for a pipe that stands in its place.
fn open(path: &Path, access: OFlags) -> io::Result<File> {
    Ok(rustix::fs::open(
        path,
        access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY,
        Mode::empty(),
    )?
    .into())
}

/// NFS gives an exclusive lock only on a file that is open for writing. A folder, or a file that this user may not
/// write, is opened for reading.
fn open_for_exclusive(path: &Path) -> io::Result<File> {
    open(path, OFlags::RDWR).or_else(|_| open(path, OFlags::RDONLY))
}

/// Only a lock that is known to be free counts as free.
pub fn is_unlocked(path: &Path) -> bool {
    open(path, OFlags::RDONLY).is_ok_and(|file| file.try_lock_shared().is_ok())
}
