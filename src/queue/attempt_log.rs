//! The log of a worker's output: writing it under a size cap, reading its end, and following it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::base::id::RequestId;
use crate::base::read;
use crate::workspace::Workspace;

const CURRENT_LOG: &str = "output.log";
const EARLIER_LOG: &str = "output.log.1";

/// Keeps the end of the output, in two files of half the cap each.
pub struct AttemptLogWriter {
    dir: PathBuf,
    file: File,
    file_bytes: u64,
    max_file_bytes: u64,
}

impl AttemptLogWriter {
    pub fn create(workspace: &Workspace, id: &RequestId, cap: u64) -> io::Result<Self> {
        let dir = workspace.abs(workspace.attempt_dir(id));
        // An existing file is removed and not truncated, because it may be a link or a pipe.
        let _ = fs::remove_file(dir.join(CURRENT_LOG));
        Ok(Self {
            file: File::create_new(dir.join(CURRENT_LOG))?,
            dir,
            file_bytes: 0,
            max_file_bytes: cap / 2,
        })
    }

    /// Appends to the log that another process has begun.
    pub fn reopen(workspace: &Workspace, id: &RequestId, cap: u64) -> io::Result<Self> {
        let dir = workspace.abs(workspace.attempt_dir(id));
        let mut file = read::open_writable_no_follow(&dir.join(CURRENT_LOG))?;
        let file_bytes = file.seek(SeekFrom::End(0))?;
        Ok(Self {
            dir,
            file,
            file_bytes,
            max_file_bytes: cap / 2,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.file_bytes + bytes.len() as u64 > self.max_file_bytes {
            self.rotate()?;
        }
        self.file_bytes += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    fn rotate(&mut self) -> io::Result<()> {
        let current = self.dir.join(CURRENT_LOG);
        fs::rename(&current, self.dir.join(EARLIER_LOG))?;
        self.file = File::create_new(&current)?;
        self.file_bytes = 0;
        Ok(())
    }
}

/// Returns the absolute paths of an attempt's logs, oldest first, and standard error last.
pub fn list_log_files(workspace: &Workspace, id: &RequestId) -> Vec<PathBuf> {
    let dir = workspace.attempt_dir(id);
    let mut names: Vec<String> = workspace
        .names_in_dir(&dir)
        .into_iter()
        .filter_map(|name| name.into_string().ok())
        .filter(|name| is_log_name(name))
        .collect();
    names.sort_by_key(|name| {
        (
            name != EARLIER_LOG,
            name.starts_with("stderr"),
            name.clone(),
        )
    });
    names
        .iter()
        .filter_map(|name| workspace.resolve_in(&dir, name).into_inside_path())
        .map(|path| workspace.abs(path))
        .collect()
}

/// Other dispatchers give their logs names of their own.
fn is_log_name(name: &str) -> bool {
    name == EARLIER_LOG
        || name.ends_with(".log")
        || name.starts_with("stdout")
        || name.starts_with("stderr")
}

/// Returns at most the last `max_bytes` of the logs, and whether more came before them.
pub fn read_log_tail(files: &[PathBuf], max_bytes: u64) -> (Vec<u8>, bool) {
    let mut tail = Vec::new();
    let mut is_truncated = false;
    for path in files.iter().rev() {
        let Ok((mut file, metadata)) = read::open_regular_file(path) else {
            continue;
        };
        let room = max_bytes - tail.len() as u64;
        let start = SeekFrom::Start(metadata.len().saturating_sub(room));
        let mut earlier = Vec::new();
        if file.seek(start).is_ok() && file.take(room).read_to_end(&mut earlier).is_ok() {
            tail.splice(..0, earlier);
        }
        is_truncated |= metadata.len() > room;
    }
    (tail, is_truncated)
}

/// Reads each byte of the logs once, though the files grow and are renamed.
#[derive(Default)]
pub struct AttemptLogCursor {
    open_logs: Vec<OpenLog>,
}

/// The inode identifies a log across a rename. Keeping the file open stops the system from giving
/// that inode to another file.
struct OpenLog {
    inode: u64,
    file: File,
}

impl AttemptLogCursor {
    /// Copies to `sink` what has been added to the logs since the last call.
    pub fn copy_new_bytes(&mut self, files: &[PathBuf], sink: &mut dyn Write) -> io::Result<()> {
        let mut listed_inodes = Vec::new();
        for path in files {
            let Ok((file, metadata)) = read::open_regular_file(path) else {
                continue;
            };
            let inode = metadata.ino();
            listed_inodes.push(inode);
            if self.open_logs.iter().all(|log| log.inode != inode) {
                self.open_logs.push(OpenLog { inode, file });
            }
        }

        // A log that has been rotated away is read to its end before it is closed.
        for log in &mut self.open_logs {
            io::copy(&mut log.file, sink)?;
        }
        self.open_logs
            .retain(|log| listed_inodes.contains(&log.inode));
        Ok(())
    }
}
