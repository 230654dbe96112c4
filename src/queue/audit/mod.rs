//! The audit trail: a file of JSON lines, each of which has the hash of the one before.
//!
//! A line is written before the file that it records, and the head, which names the last line, after it. So no
//! record is ever without its line, and a last line that is beyond the head and has no file is what a crash leaves.

mod actions;
pub mod entry;
mod tip;
mod verify;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::attempt::Attempt;
use crate::base::assets::FORMAT_VERSION;
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::{commit, json, read};
use crate::document::decision::HoldRecord;
use crate::document::signed_statement::AuditLink;
use crate::workspace::Workspace;
use crate::workspace::layout::QueuePathKind;
use entry::{AuditEntry, AuditLine};
use tip::AuditTip;

pub use actions::load_action_entries;
pub use verify::{AuditIntegrity, check_trail_integrity};

/// A note of the greatest length fits, with every character escaped.
const MAX_AUDIT_LINE_BYTES: u64 = 1 << 20;

/// The trail, locked for one writer.
pub struct AuditWriter<'a> {
    workspace: &'a Workspace,
    file: File,
}

fn line_after(
    last: &AuditLink,
    entry: AuditEntry,
    file: &Path,
    text: &[u8],
) -> (String, AuditLink) {
    let (seq, prev) = (last.seq.saturating_add(1), last.hash.clone());
    let line = AuditLine {
        sophie_format: FORMAT_VERSION,
        seq,
        prev,
        entry,
        file: file.to_owned(),
        sha256: Digest::from_content(text),
    };
    let text = json::to_terminal_safe_json(&line).unwrap_or_default();
    let link = AuditLink {
        seq,
        hash: Some(Digest::from_content(&text)),
    };
    (text + "\n", link)
}

/// Every decision record, by its path.
fn list_decision_records(workspace: &Workspace) -> Vec<(PathBuf, u32)> {
    let names = fs::read_dir(workspace.abs(workspace.decisions_dir()))
        .into_iter()
        .flatten()
        .flatten();
    let paths = names.map(|name| workspace.decisions_dir().join(name.file_name()));
    let numbered = |path: PathBuf| match workspace.classify_path(&path)? {
        QueuePathKind::DecisionRecord { number, .. } => Some((path, number)),
        _ => None,
    };
    paths.filter_map(numbered).collect()
}

/// The lines of a new trail: the decisions that were made before it.
fn imported(workspace: &Workspace) -> String {
    let read = |(path, number): (PathBuf, u32)| {
        let bytes = read::read_bytes(&workspace.abs(&path)).ok()??;
        Some((
            HoldRecord::parse(std::str::from_utf8(&bytes).ok()?).ok()?,
            number,
            path,
            bytes,
        ))
    };
    let mut found: Vec<_> = list_decision_records(workspace)
        .into_iter()
        .filter_map(read)
        .collect();
    found.sort_by_key(|(record, number, ..)| (record.at, *number));
    let (mut text, mut last) = (String::new(), AuditLink::default());
    for (record, _, path, bytes) in found {
        let mut entry =
            AuditEntry::from_hold_record(&Attempt::new(record.request_id.clone()), &record);
        entry.about.imported = Some(true);
        let line;
        (line, last) = line_after(&last, entry, &path, &bytes);
        text += &line;
    }
    text
}

impl<'a> AuditWriter<'a> {
    pub fn open(workspace: &'a Workspace) -> Result<Self> {
        let path = workspace.abs(workspace.audit_trail_file());
        if path.symlink_metadata().is_err() {
            // The head comes first, so that a trail without one has been tampered with.
            commit::create_if_absent(
                &workspace.abs(workspace.audit_head_file()),
                AuditTip::default().to_string(),
            )?;
            let is_first = AuditTip::read_head_file(workspace) == Some(AuditTip::default());
            commit::create_if_absent(
                &path,
                if is_first {
                    imported(workspace)
                } else {
                    String::new()
                },
            )?;
        }
        let file = read::open_writable_no_follow(&path).at(&path)?;
        file.lock().at(&path)?;
        Ok(Self { workspace, file })
    }

    /// The last line.
    pub fn last_link(self) -> Result<AuditLink> {
        Ok(AuditTip::recover(self.workspace, &self.file)
            .at(&self.workspace.audit_trail_file())?
            .link)
    }

    /// Adds the line for the file at `path`, which `write` then gives this text. It returns what `write` does.
    pub fn append_then_write(
        self,
        entry: AuditEntry,
        path: &Path,
        text: &str,
        write: impl FnOnce(&Path) -> Result<bool>,
    ) -> Result<bool> {
        let Self { workspace, file } = self;
        let append = || {
            let AuditTip { link, length } = AuditTip::recover(workspace, &file)?;
            let (mut line, link) = line_after(&link, entry, path, text.as_bytes());
            let mut end = [b'\n'];
            length
                .checked_sub(1)
                .map_or(Ok(()), |at| file.read_exact_at(&mut end, at))?;
            if end != [b'\n'] {
                line.insert(0, '\n');
            }
            commit::append_at(&file, length, line.as_bytes())?;
            io::Result::Ok(AuditTip {
                link,
                length: length + line.len() as u64,
            })
        };
        let tip = append().at(&workspace.audit_trail_file())?;
        let written = write(&workspace.abs(path))?;
        if written {
            // It needs no fsync: a head that is behind is brought forward by the next writer.
            let head = read::open_writable_no_follow(&workspace.abs(workspace.audit_head_file()));
            let _ = head.and_then(|head| head.write_all_at(tip.to_string().as_bytes(), 0));
        }
        Ok(written)
    }
}

/// The trail as it stood at one instant. Writers only add to it, so it is read with no lock.
pub struct AuditReader {
    file: Option<File>,
    tip: AuditTip,
}

impl AuditReader {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        Ok(Self::open_with(workspace, || ())?.0)
    }

    /// `meanwhile` is done at that same instant.
    fn open_with<T>(workspace: &Workspace, meanwhile: impl FnOnce() -> T) -> Result<(Self, T)> {
        let name = workspace.audit_trail_file();
        let file = match read::open_no_follow(&workspace.abs(&name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let tip = AuditTip {
                    length: 0,
                    ..AuditTip::read_head_file(workspace).unwrap_or_default()
                };
                return Ok((Self { file: None, tip }, meanwhile()));
            }
            opened => opened.at(&name)?,
        };
        file.lock_shared().at(&name)?;
        let (tip, seen) = (AuditTip::recover(workspace, &file).at(&name)?, meanwhile());
        file.unlock().at(&name)?;
        Ok((
            Self {
                file: Some(file),
                tip,
            },
            seen,
        ))
    }

    pub fn last_link(&self) -> &AuditLink {
        &self.tip.link
    }

    /// Each line as it is written, without its line end. What is left of a longer one is a line of its own.
    pub fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        let file = self
            .file
            .as_ref()
            .filter(|file| (&mut &**file).seek(SeekFrom::Start(0)).is_ok());
        let mut source = file.map(|file| BufReader::new(file.take(self.tip.length)));
        std::iter::from_fn(move || {
            let mut line = Vec::new();
            source
                .as_mut()?
                .take(MAX_AUDIT_LINE_BYTES)
                .read_until(b'\n', &mut line)
                .ok()
                .filter(|length| *length > 0)?;
            line.truncate(line.trim_ascii_end().len());
            Some(line)
        })
    }
}
