//! An attempt's log: written under a cap, and read from its end.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::base::id::RequestId;
use crate::base::read;
use crate::workspace::Workspace;

const CURRENT: &str = "output.log";
const EARLIER: &str = "output.log.1";

/// Keeps the end of the output, in two files of half the cap each.
pub struct AttemptLogWriter {
    dir: PathBuf,
    file: File,
    written: u64,
    half: u64,
}

impl AttemptLogWriter {
    pub fn create(workspace: &Workspace, id: &RequestId, cap: u64) -> io::Result<Self> {
        let dir = workspace.abs(workspace.attempt_dir(id));
        // Whatever is there may be a link or a pipe.
        let _ = fs::remove_file(dir.join(CURRENT));
        Ok(Self {
            file: File::create_new(dir.join(CURRENT))?,
            dir,
            written: 0,
            half: cap / 2,
        })
    }

    /// Goes on with the log that another has begun.
    pub fn reopen(workspace: &Workspace, id: &RequestId, cap: u64) -> io::Result<Self> {
        let dir = workspace.abs(workspace.attempt_dir(id));
        let mut file = read::open_writable_no_follow(&dir.join(CURRENT))?;
        Ok(Self {
            written: file.seek(SeekFrom::End(0))?,
            file,
            dir,
            half: cap / 2,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.written + bytes.len() as u64 > self.half {
            fs::rename(self.dir.join(CURRENT), self.dir.join(EARLIER))?;
            (self.file, self.written) = (File::create_new(self.dir.join(CURRENT))?, 0);
        }
        self.written += bytes.len() as u64;
        self.file.write_all(bytes)
    }
}

/// The logs of an attempt, oldest first. Another dispatcher's have names of its own.
pub fn list_log_files(workspace: &Workspace, id: &RequestId) -> Vec<PathBuf> {
    let dir = workspace.attempt_dir(id);
    let entries = fs::read_dir(workspace.abs(&dir))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.retain(|name| {
        name == EARLIER
            || name.ends_with(".log")
            || name.starts_with("stdout")
            || name.starts_with("stderr")
    });
    names.sort_by_key(|name| (name != EARLIER, name.starts_with("stderr"), name.clone()));
    names
        .iter()
        .filter_map(|name| workspace.resolve_in(&dir, name).into_inside_path())
        .map(|path| workspace.abs(path))
        .collect()
}

/// At most the last `most` bytes of the logs, and whether more came before.
pub fn read_log_tail(files: &[PathBuf], most: u64) -> (Vec<u8>, bool) {
    let (mut bytes, mut cut) = (Vec::new(), false);
    for (mut file, metadata) in files
        .iter()
        .rev()
        .filter_map(|path| read::open_regular_file(path).ok())
    {
        let room = most - bytes.len() as u64;
        let mut earlier = Vec::new();
        if file
            .seek(SeekFrom::Start(metadata.len().saturating_sub(room)))
            .and_then(|_| file.take(room).read_to_end(&mut earlier))
            .is_ok()
        {
            bytes.splice(..0, earlier);
        }
        cut |= metadata.len() > room;
    }
    (bytes, cut)
}

/// Reads each byte of the logs once, though the files grow and are renamed.
#[derive(Default)]
pub struct AttemptLogCursor {
    /// An open file keeps its inode from being used again.
    open: Vec<(u64, File)>,
}

impl AttemptLogCursor {
    pub fn copy_new_bytes(&mut self, files: &[PathBuf], sink: &mut dyn Write) -> io::Result<()> {
        let present: Vec<_> = files
            .iter()
            .filter_map(|path| read::open_regular_file(path).ok())
            .map(|(file, metadata)| (metadata.ino(), file))
            .collect();
        let inodes: Vec<u64> = present.iter().map(|(inode, _)| *inode).collect();
        for (inode, file) in present {
            if self.open.iter().all(|(known, _)| *known != inode) {
                self.open.push((inode, file));
            }
        }
        for (_, file) in &mut self.open {
            io::copy(file, sink)?;
        }
        self.open.retain(|(inode, _)| inodes.contains(inode));
        Ok(())
    }
}
