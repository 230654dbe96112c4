//! Makes every durable write: a temporary file, fsync, a rename into place, and fsync of the
//! folder. A reader sees the old file or the whole new one, even after a crash.
//!
//! [`create_if_absent`] is for files that are written once, and [`replace_file`] for the others. A
//! function that returns a `bool` gives `true` if this call made the change, and `false` if there
//! was nothing to do, as when another writer came first.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

use super::anchor::check_workspace_not_moved;
use super::error::{IoResultExt, Result};
use super::fault_injection::failpoint;

/// The leading dot makes every reader skip a file that is still being written.
pub const TEMP_FILE_PREFIX: &str = ".sophie-";

/// Whether the name is one that a write in progress has: the prefix, and six random characters.
pub fn is_temp_file_name(name: &str) -> bool {
    name.strip_prefix(TEMP_FILE_PREFIX).is_some_and(|rest| {
        rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Writes a file that must not exist yet. Of several writers, exactly one gets `true`.
pub fn create_if_absent(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    create_if_absent_with(path, |file| file.write_all(bytes.as_ref()))
}

/// Like [`create_if_absent`], for contents too large to hold in memory. If `write_contents` fails,
/// no file is left.
pub fn create_if_absent_with(
    path: &Path,
    write_contents: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<bool> {
    let outcome = write_and_rename_if_absent(path, write_contents);
    finish_change(path, outcome)
}

/// Writes a file, replacing any that is there.
pub fn replace_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace_with_permissions(path, bytes, None)
}

/// Like [`replace_file`], with these permissions in place of the usual ones.
pub fn replace_with_permissions(
    path: &Path,
    bytes: impl AsRef<[u8]>,
    permissions: Option<Permissions>,
) -> Result<()> {
    write_and_rename(path, bytes.as_ref(), permissions).at(path)?;
    sync_parent_dir(path).at(path)?;
    failpoint().at(path)
}

/// Like [`replace_file`], without the fsync of the folder.
///
/// After a power cut the file is either whole or as it was before. So use this only for a file that
/// merely saves work, or whose folder a later write syncs before anything depends on the file.
pub fn replace_without_dir_sync(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_and_rename(path, bytes.as_ref(), None).at(path)?;
    failpoint().at(path)
}

/// Creates a folder whose files all appear at once, unless a folder with files is there already.
pub fn create_dir_with_files(path: &Path, files: &[(PathBuf, &[u8])]) -> Result<bool> {
    ensure_dir(parent_dir(path))?;
    let temp_dir = Builder::new()
        .prefix(TEMP_FILE_PREFIX)
        .permissions(Permissions::from_mode(0o777))
        .tempdir_in(parent_dir(path))
        .at(path)?;
    for (name, bytes) in files {
        replace_file(&temp_dir.path().join(name), bytes)?;
    }
    finish_change(path, fs::rename(temp_dir.path(), path))
}

/// Moves a file, unless one is at `to` already. The move is not synced: if a power cut takes it
/// back, the caller makes it again.
pub fn rename_no_clobber(from: &Path, to: &Path) -> Result<bool> {
    ensure_dir(parent_dir(to))?;
    // `TempPath` is used only for its rename that never replaces, so it must not delete the file.
    let mut source = TempPath::try_from_path(from).at(from)?;
    source.disable_cleanup(true);
    match source.persist_noclobber(to) {
        Ok(()) => {
            failpoint().at(to)?;
            Ok(true)
        }
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error).at(to),
    }
}

/// Appends `bytes` to a file that only grows and whose valid part is `length` bytes long. Whatever
/// an interrupted writer left after that part is dropped.
pub fn append_at(file: &File, length: u64, bytes: &[u8]) -> io::Result<()> {
    if file.metadata()?.len() > length {
        file.set_len(length)?;
    }
    file.write_all_at(bytes, length)?;
    file.sync_data()?;
    failpoint()
}

pub fn remove_if_present(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        outcome => finish_change(path, outcome),
    }
}

/// Creates a folder, and those above it, so that they outlast a crash.
pub fn ensure_dir(path: &Path) -> Result<()> {
    create_dirs_durably(path).at(path)
}

/// Like [`ensure_dir`] without the syncs, for locks, sockets and caches.
pub fn ensure_scratch_dir(path: &Path) -> io::Result<()> {
    check_workspace_not_moved(path)?;
    fs::create_dir_all(path)
}

fn create_dirs_durably(path: &Path) -> io::Result<()> {
    check_workspace_not_moved(path)?;
    if path.is_dir() {
        return Ok(());
    }
    create_dirs_durably(parent_dir(path))?;
    match fs::create_dir(path) {
        Ok(()) => sync_parent_dir(path),
        // Another process created the folder in the meantime.
        Err(_) if path.is_dir() => Ok(()),
        // A file is in the way. Callers would take `AlreadyExists` for a race that they had lost.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(ErrorKind::NotADirectory.into())
        }
        Err(error) => Err(error),
    }
}

fn write_and_rename(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let temp_file = write_temp_file(path, |file| file.write_all(bytes), permissions)?;
    temp_file.persist(path)?;
    Ok(())
}

fn write_and_rename_if_absent(
    path: &Path,
    write_contents: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let temp_file = write_temp_file(path, write_contents, None)?;
    temp_file.persist_noclobber(path)?;
    Ok(())
}

/// Writes and syncs a temporary file in the folder of `path`.
fn write_temp_file(
    path: &Path,
    write_contents: impl FnOnce(&mut File) -> io::Result<()>,
    permissions: Option<Permissions>,
) -> io::Result<NamedTempFile> {
    create_dirs_durably(parent_dir(path))?;
    let mut temp_file = Builder::new()
        .prefix(TEMP_FILE_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(parent_dir(path))?;
    if let Some(permissions) = permissions {
        temp_file.as_file().set_permissions(permissions)?;
    }

    write_contents(temp_file.as_file_mut())?;
    temp_file.as_file().sync_all()?;
    failpoint()?;
    Ok(temp_file)
}

/// Takes the `outcome` of creating or removing `path`, and makes a success durable. Returns `false`
/// if the change failed because something is at `path` already.
fn finish_change(path: &Path, outcome: io::Result<()>) -> Result<bool> {
    if let Err(error) = outcome {
        return match error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty => Ok(false),
            _ => Err(error).at(path),
        };
    }
    sync_parent_dir(path).at(path)?;
    failpoint().at(path)?;
    Ok(true)
}

/// Makes it outlast a crash that `path` was created, renamed or removed.
pub fn sync_parent_dir(path: &Path) -> io::Result<()> {
    File::open(parent_dir(path))?.sync_all()
}

/// Returns the folder that holds `path`, which is `.` for a bare file name.
fn parent_dir(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}
