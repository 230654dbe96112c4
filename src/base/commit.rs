//! The one way that anything durable is written: a temporary file, fsync, a rename into place,
//! and fsync of the folder. A reader sees the old file or the whole new one, even after a crash.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

use super::error::{IoResultExt, Result};
use super::{anchor, fault_injection};

/// The dot keeps a file that is being written out of every reader's sight.
pub const TEMP_FILE_PREFIX: &str = ".sophie-";

/// Writes a file that must not exist yet. Of several writers, exactly one gets `true`.
pub fn create_if_absent(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    create_if_absent_with(path, |file| file.write_all(bytes.as_ref()))
}

/// [`create_if_absent`], for what is too large to hold. If `fill` fails, nothing is left.
pub fn create_if_absent_with(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<bool> {
    let placed =
        write_temp_file(path, fill, None).and_then(|staged| Ok(staged.persist_noclobber(path)?));
    sync_parent_dir(path, placed.map(drop))
}

pub fn replace_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace_with_permissions(path, bytes, None)
}

/// [`replace_file`], with these permissions in place of the usual ones.
pub fn replace_with_permissions(
    path: &Path,
    bytes: impl AsRef<[u8]>,
    permissions: Option<Permissions>,
) -> Result<()> {
    let placed = write_temp_file(path, |file| file.write_all(bytes.as_ref()), permissions)
        .and_then(|staged| Ok(staged.persist(path)?));
    placed
        .at(path)
        .and_then(|_| sync_parent_dir(path, Ok(())))
        .map(drop)
}

/// [`replace_file`] without the fsync of the folder. After a power cut it is whole or as it was, so it is for a file
/// that only saves work, or whose folder is synced by a later write before anything depends on it.
pub fn replace_without_dir_sync(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let placed = write_temp_file(path, |file| file.write_all(bytes.as_ref()), None)
        .and_then(|staged| Ok(staged.persist(path)?));
    placed.and_then(|_| fault_injection::failpoint()).at(path)
}

/// Writes a folder of files that appear all at once, unless it exists.
pub fn create_dir_with_files(path: &Path, files: &[(PathBuf, &[u8])]) -> Result<bool> {
    ensure_dir(parent(path))?;
    let staged = Builder::new()
        .prefix(TEMP_FILE_PREFIX)
        .permissions(Permissions::from_mode(0o777))
        .tempdir_in(parent(path))
        .at(path)?;
    for (name, bytes) in files {
        replace_file(&staged.path().join(name), bytes)?;
    }
    sync_parent_dir(path, fs::rename(staged.path(), path))
}

/// Moves a file, unless one is there already. A power cut may take the move back, and it is then made again.
pub fn rename_no_clobber(from: &Path, to: &Path) -> Result<bool> {
    ensure_dir(parent(to))?;
    let mut source = TempPath::try_from_path(from).at(from)?;
    source.disable_cleanup(true);
    match source
        .persist_noclobber(to)
        .map_err(|failure| failure.error)
    {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        moved => moved
            .and_then(|()| fault_injection::failpoint())
            .map(|()| true)
            .at(to),
    }
}

/// Makes `bytes` the end of a file that only grows, in place of whatever an earlier writer left after `length`.
pub fn append_at(file: &File, length: u64, bytes: &[u8]) -> io::Result<()> {
    if file.metadata()?.len() > length {
        file.set_len(length)?;
    }
    file.write_all_at(bytes, length)?;
    file.sync_data()?;
    fault_injection::failpoint()
}

pub fn remove_if_present(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => sync_parent_dir(path, removed),
    }
}

/// Makes a folder, and those above it, so that they outlast a crash.
pub fn ensure_dir(path: &Path) -> Result<()> {
    durable_dir(path).at(path)
}

/// [`ensure_dir`] without the syncs, for locks, sockets and caches.
pub fn ensure_scratch_dir(path: &Path) -> io::Result<()> {
    anchor::check_workspace_not_moved(path)?;
    fs::create_dir_all(path)
}

fn durable_dir(path: &Path) -> io::Result<()> {
    anchor::check_workspace_not_moved(path)?;
    if path.is_dir() {
        return Ok(());
    }
    durable_dir(parent(path))?;
    match fs::create_dir(path) {
        Err(_) if path.is_dir() => Ok(()),
        // Not `AlreadyExists`, which would pass for a race that another writer won.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(ErrorKind::NotADirectory.into())
        }
        made => made.and_then(|()| File::open(parent(path))?.sync_all()),
    }
}

fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn write_temp_file(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
    permissions: Option<Permissions>,
) -> io::Result<NamedTempFile> {
    durable_dir(parent(path))?;
    let mut staged = Builder::new()
        .prefix(TEMP_FILE_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(parent(path))?;
    permissions.map_or(Ok(()), |permissions| {
        staged.as_file().set_permissions(permissions)
    })?;
    fill(staged.as_file_mut())?;
    staged.as_file().sync_all()?;
    fault_injection::failpoint()?;
    Ok(staged)
}

fn sync_parent_dir(path: &Path, placed: io::Result<()>) -> Result<bool> {
    match placed {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty
            ) =>
        {
            Ok(false)
        }
        placed => {
            placed
                .and_then(|()| File::open(parent(path))?.sync_all())
                .at(path)?;
            fault_injection::failpoint().at(path)?;
            Ok(true)
        }
    }
}
