//! The folder that this process has opened as its workspace.
//!
//! A write makes the folders above its file. If the workspace is moved while a supervisor or a dispatcher runs, their
//! next write would make a second workspace at the old path. So the folder is held open, and a write below that path
//! is refused once the path leads elsewhere.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static ANCHOR: OnceLock<(PathBuf, File)> = OnceLock::new();

/// Fails if `path` lies where the workspace was, and the workspace is no longer there.
pub fn check_workspace_not_moved(path: &Path) -> io::Result<()> {
    let Some((root, folder)) = ANCHOR.get().filter(|(root, _)| path.starts_with(root)) else {
        return Ok(());
    };
    let (opened, there) = (folder.metadata()?, fs::metadata(root)?);
    if (opened.dev(), opened.ino()) == (there.dev(), there.ino()) {
        Ok(())
    } else {
        Err(rustix::io::Errno::STALE.into())
    }
}

/// Makes `root` the workspace of the process, unless the process has one.
pub fn anchor_workspace(root: &Path) -> io::Result<()> {
    let folder = File::open(root)?;
    ANCHOR.get_or_init(|| (root.to_owned(), folder));
    Ok(())
}
