//! The audit trail: a file of JSON lines, each of which has the hash of the one before.
//!
//! A line is written before the file that it records, and the head, which names the last line, after it. So no
//! record is ever without its line, and a last line that is beyond the head and has no file is what a crash leaves.

mod actions;
mod tip;
mod verify;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub use actions::action_entries;
pub use verify::{Integrity, verify};

use super::layout::Slot;
use super::{Workspace, commit, read};
use crate::model::attempt::Attempt;
use crate::model::audit::{Entry, Line, Link};
use crate::model::decision::Record;
use crate::model::digest::Digest;
use crate::model::error::{At, Result};
use crate::model::{FORMAT, json};
use tip::Tip;

/// A note of the greatest length fits, with every character escaped.
const LONGEST_LINE: u64 = 1 << 20;

/// The trail, locked for one writer.
pub struct Trail<'a> {
    workspace: &'a Workspace,
    file: File,
}

fn line_after(last: &Link, entry: Entry, file: &Path, text: &[u8]) -> (String, Link) {
    let (seq, prev) = (last.seq.saturating_add(1), last.hash.clone());
    let line = Line { sophie_format: FORMAT, seq, prev, entry, file: file.to_owned(), sha256: Digest::of(text) };
    let text = json::inert(&line).unwrap_or_default();
    let link = Link { seq, hash: Some(Digest::of(&text)) };
    (text + "\n", link)
}

/// Every decision record, by its path.
fn records(workspace: &Workspace) -> Vec<(PathBuf, u32)> {
    let names = fs::read_dir(workspace.abs(workspace.decisions_dir())).into_iter().flatten().flatten();
    let paths = names.map(|name| workspace.decisions_dir().join(name.file_name()));
    let numbered = |path: PathBuf| match workspace.slot(&path)? {
        Slot::Record { number, .. } => Some((path, number)),
        _ => None,
    };
    paths.filter_map(numbered).collect()
}

/// The lines of a new trail: the decisions that were made before it.
fn imported(workspace: &Workspace) -> String {
    let read = |(path, number): (PathBuf, u32)| {
        let bytes = read::bytes(&workspace.abs(&path)).ok()??;
        Some((Record::read(std::str::from_utf8(&bytes).ok()?).ok()?, number, path, bytes))
    };
    let mut found: Vec<_> = records(workspace).into_iter().filter_map(read).collect();
    found.sort_by_key(|(record, number, ..)| (record.at, *number));
    let (mut text, mut last) = (String::new(), Link::default());
    for (record, _, path, bytes) in found {
        let mut entry = Entry::of_record(&Attempt::new(record.request_id.clone()), &record);
        entry.about.imported = Some(true);
        let line;
        (line, last) = line_after(&last, entry, &path, &bytes);
        text += &line;
    }
    text
}

impl<'a> Trail<'a> {
    pub fn open(workspace: &'a Workspace) -> Result<Self> {
        let path = workspace.abs(workspace.audit_trail());
        if path.symlink_metadata().is_err() {
            // The head comes first, so that a trail without one has been tampered with.
            commit::create(&workspace.abs(workspace.audit_head()), Tip::default().to_string())?;
            let is_first = Tip::stated(workspace) == Some(Tip::default());
            commit::create(&path, if is_first { imported(workspace) } else { String::new() })?;
        }
        let file = read::open_to_write(&path).at(&path)?;
        file.lock().at(&path)?;
        Ok(Self { workspace, file })
    }

    /// The last line.
    pub fn last(self) -> Result<Link> {
        Ok(Tip::of(self.workspace, &self.file).at(&self.workspace.audit_trail())?.link)
    }

    /// Adds the line for the file at `path`, which `write` then gives this text. It returns what `write` does.
    pub fn record(
        self,
        entry: Entry,
        path: &Path,
        text: &str,
        write: impl FnOnce(&Path) -> Result<bool>,
    ) -> Result<bool> {
        let Self { workspace, file } = self;
        let append = || {
            let Tip { link, length } = Tip::of(workspace, &file)?;
            let (mut line, link) = line_after(&link, entry, path, text.as_bytes());
            let mut end = [b'\n'];
            length.checked_sub(1).map_or(Ok(()), |at| file.read_exact_at(&mut end, at))?;
            if end != [b'\n'] {
                line.insert(0, '\n');
            }
            commit::append(&file, length, line.as_bytes())?;
            io::Result::Ok(Tip { link, length: length + line.len() as u64 })
        };
        let tip = append().at(&workspace.audit_trail())?;
        let written = write(&workspace.abs(path))?;
        if written {
            // It needs no fsync: a head that is behind is brought forward by the next writer.
            let head = read::open_to_write(&workspace.abs(workspace.audit_head()));
            let _ = head.and_then(|head| head.write_all_at(tip.to_string().as_bytes(), 0));
        }
        Ok(written)
    }
}

/// The trail as it stood at one instant. Writers only add to it, so it is read with no lock.
pub struct Reader {
    file: Option<File>,
    tip: Tip,
}

impl Reader {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        Ok(Self::open_with(workspace, || ())?.0)
    }

    /// `meanwhile` is done at that same instant.
    fn open_with<T>(workspace: &Workspace, meanwhile: impl FnOnce() -> T) -> Result<(Self, T)> {
        let name = workspace.audit_trail();
        let file = match read::open_unlinked(&workspace.abs(&name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let tip = Tip { length: 0, ..Tip::stated(workspace).unwrap_or_default() };
                return Ok((Self { file: None, tip }, meanwhile()));
            }
            opened => opened.at(&name)?,
        };
        file.lock_shared().at(&name)?;
        let (tip, seen) = (Tip::of(workspace, &file).at(&name)?, meanwhile());
        file.unlock().at(&name)?;
        Ok((Self { file: Some(file), tip }, seen))
    }

    pub fn last(&self) -> &Link {
        &self.tip.link
    }

    /// Each line as it is written, without its line end. What is left of a longer one is a line of its own.
    pub fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        let file = self.file.as_ref().filter(|file| (&mut &**file).seek(SeekFrom::Start(0)).is_ok());
        let mut source = file.map(|file| BufReader::new(file.take(self.tip.length)));
        std::iter::from_fn(move || {
            let mut line = Vec::new();
            source.as_mut()?.take(LONGEST_LINE).read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
            line.truncate(line.trim_ascii_end().len());
            Some(line)
        })
    }
}
