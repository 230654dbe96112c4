//! The one way that anything durable is written: a temporary file, fsync, a rename into place,
//! and fsync of the folder. A reader sees the old file or the whole new one, even after a crash.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

use super::{anchor, fault};
use crate::model::error::{At, Result};

/// The dot keeps a file that is being written out of every reader's sight.
pub const STAGING: &str = ".sophie-";

/// Writes a file that must not exist yet. Of several writers, exactly one gets `true`.
pub fn create(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    create_with(path, |file| file.write_all(bytes.as_ref()))
}

/// [`create`], for what is too large to hold. If `fill` fails, nothing is left.
pub fn create_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<bool> {
    let placed = stage(path, fill, None).and_then(|staged| Ok(staged.persist_noclobber(path)?));
    settle(path, placed.map(drop))
}

pub fn replace(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace_as(path, bytes, None)
}

/// [`replace`], with these permissions in place of the usual ones.
pub fn replace_as(path: &Path, bytes: impl AsRef<[u8]>, permissions: Option<Permissions>) -> Result<()> {
    let placed =
        stage(path, |file| file.write_all(bytes.as_ref()), permissions).and_then(|staged| Ok(staged.persist(path)?));
    placed.at(path).and_then(|_| settle(path, Ok(()))).map(drop)
}

/// [`replace`] without the fsync of the folder. After a power cut it is whole or as it was, so it is for a file
/// that only saves work, or whose folder is synced by a later write before anything depends on it.
pub fn lay(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let placed = stage(path, |file| file.write_all(bytes.as_ref()), None).and_then(|staged| Ok(staged.persist(path)?));
    placed.and_then(|_| fault::point()).at(path)
}

/// Writes a folder of files that appear all at once, unless it exists.
pub fn create_dir(path: &Path, files: &[(PathBuf, &[u8])]) -> Result<bool> {
    make_dir(parent(path))?;
    let staged =
        Builder::new().prefix(STAGING).permissions(Permissions::from_mode(0o777)).tempdir_in(parent(path)).at(path)?;
    for (name, bytes) in files {
        replace(&staged.path().join(name), bytes)?;
    }
    settle(path, fs::rename(staged.path(), path))
}

/// Moves a file, unless one is there already. A power cut may take the move back, and it is then made again.
pub fn shift(from: &Path, to: &Path) -> Result<bool> {
    make_dir(parent(to))?;
    let mut source = TempPath::try_from_path(from).at(from)?;
    source.disable_cleanup(true);
    match source.persist_noclobber(to).map_err(|failure| failure.error) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        moved => moved.and_then(|()| fault::point()).map(|()| true).at(to),
    }
}

/// Makes `bytes` the end of a file that only grows, in place of whatever an earlier writer left after `length`.
pub fn append(file: &File, length: u64, bytes: &[u8]) -> io::Result<()> {
    if file.metadata()?.len() > length {
        file.set_len(length)?;
    }
    file.write_all_at(bytes, length)?;
    file.sync_data()?;
    fault::point()
}

pub fn remove(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => settle(path, removed),
    }
}

/// Makes a folder, and those above it, so that they outlast a crash.
pub fn make_dir(path: &Path) -> Result<()> {
    durable_dir(path).at(path)
}

/// [`make_dir`] without the syncs, for locks, sockets and caches.
pub fn make_scratch_dir(path: &Path) -> io::Result<()> {
    anchor::check(path)?;
    fs::create_dir_all(path)
}

fn durable_dir(path: &Path) -> io::Result<()> {
    anchor::check(path)?;
    if path.is_dir() {
        return Ok(());
    }
    durable_dir(parent(path))?;
    match fs::create_dir(path) {
        Err(_) if path.is_dir() => Ok(()),
        // Not `AlreadyExists`, which would pass for a race that another writer won.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(ErrorKind::NotADirectory.into()),
        made => made.and_then(|()| File::open(parent(path))?.sync_all()),
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn stage(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
    permissions: Option<Permissions>,
) -> io::Result<NamedTempFile> {
    durable_dir(parent(path))?;
    let mut staged =
        Builder::new().prefix(STAGING).permissions(Permissions::from_mode(0o666)).tempfile_in(parent(path))?;
    permissions.map_or(Ok(()), |permissions| staged.as_file().set_permissions(permissions))?;
    fill(staged.as_file_mut())?;
    staged.as_file().sync_all()?;
    fault::point()?;
    Ok(staged)
}

fn settle(path: &Path, placed: io::Result<()>) -> Result<bool> {
    match placed {
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty) => Ok(false),
        placed => {
            placed.and_then(|()| File::open(parent(path))?.sync_all()).at(path)?;
            fault::point().at(path)?;
            Ok(true)
        }
    }
}
