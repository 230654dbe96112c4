//! Refuses writes to a workspace that was moved or deleted while this process ran.
//!
//! A write creates the folders above its file. If the workspace is moved while a supervisor or a
//! dispatcher runs, their next write would therefore create a second workspace at the old path. So
//! the process holds the folder open, and checks before a write that the path still leads to it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::io::Errno;

/// The workspace's path, and the folder that the path led to when the process opened it.
struct Anchor {
    root: PathBuf,
    folder: File,
}

static ANCHOR: OnceLock<Anchor> = OnceLock::new();

/// Records `root` as the workspace of this process. Only the first call has an effect.
pub fn anchor_workspace(root: &Path) -> io::Result<()> {
    let folder = File::open(root)?;
    ANCHOR.get_or_init(|| Anchor {
        root: root.to_owned(),
        folder,
    });
    Ok(())
}

/// Fails if `path` lies where the workspace was, and the workspace is no longer there.
pub fn check_workspace_not_moved(path: &Path) -> io::Result<()> {
    let Some(anchor) = ANCHOR.get() else {
        return Ok(());
    };
    if !path.starts_with(&anchor.root) {
        return Ok(());
    }

    let original = anchor.folder.metadata()?;
    let current = fs::metadata(&anchor.root)?;
    if original.dev() != current.dev() || original.ino() != current.ino() {
        return Err(Errno::STALE.into());
    }
    Ok(())
}
