//! Adds lines to the audit trail, and starts the trail of a workspace that has none.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::entry::{AuditEntry, AuditLine};
use super::tip::AuditTip;
use super::{RecordFile, list_decision_records};
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::format_version::FORMAT_VERSION;
use crate::base::{commit, json, read};
use crate::document::decision::HoldRecord;
use crate::document::signed_statement::AuditLink;
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;

/// The trail, locked for one writer until this is dropped.
pub struct AuditWriter<'a> {
    workspace: &'a Workspace,
    file: File,
}

impl<'a> AuditWriter<'a> {
    /// Opens the trail, which is made if there is none, and waits for its lock.
    pub fn open(workspace: &'a Workspace) -> Result<Self> {
        let path = workspace.abs(workspace.audit_trail_file());
        if path.symlink_metadata().is_err() {
            create_trail(workspace, &path)?;
        }
        let file = read::open_writable_no_follow(&path).at(&path)?;
        file.lock().at(&path)?;
        Ok(Self { workspace, file })
    }

    /// Returns the number and the hash of the last line.
    pub fn last_link(self) -> Result<AuditLink> {
        let tip =
            AuditTip::recover(self.workspace, &self.file).at(&self.workspace.audit_trail_file())?;
        Ok(tip.link)
    }

    /// Adds the line that says that the file at `path` gets `text`, and then calls `write` with the
    /// absolute path. `write` returns whether it has written the file, and so does this.
    pub(in crate::queue) fn append_then_write(
        self,
        entry: AuditEntry,
        path: &Path,
        text: &str,
        write: impl FnOnce(&Path) -> Result<bool>,
    ) -> Result<bool> {
        let tip = self
            .append_line(entry, path, text)
            .at(&self.workspace.audit_trail_file())?;
        let is_written = write(&self.workspace.abs(path))?;
        // The head needs no fsync and may even fail, because the next writer brings it forward.
        if is_written && let Err(error) = self.write_head(&tip) {
            tracing::warn!(%error, "could not update the audit trail's head");
        }
        Ok(is_written)
    }

    /// Writes the line over whatever a crash has left at the end, and returns the new tip.
    fn append_line(&self, entry: AuditEntry, path: &Path, text: &str) -> io::Result<AuditTip> {
        let tip = AuditTip::recover(self.workspace, &self.file)?;
        let (mut line, link) = line_after(&tip.link, entry, path, text.as_bytes());
        if !self.is_line_start(tip.length)? {
            line.insert(0, '\n');
        }
        commit::append_at(&self.file, tip.length, line.as_bytes())?;
        Ok(AuditTip {
            link,
            length: tip.length + line.len() as u64,
        })
    }

    /// A trail that has been tampered with may end in the middle of a line.
    fn is_line_start(&self, offset: u64) -> io::Result<bool> {
        if offset == 0 {
            return Ok(true);
        }
        let mut previous = [0];
        self.file.read_exact_at(&mut previous, offset - 1)?;
        Ok(previous[0] == b'\n')
    }

    fn write_head(&self, tip: &AuditTip) -> io::Result<()> {
        let path = self.workspace.abs(self.workspace.audit_head_file());
        read::open_writable_no_follow(&path)?.write_all_at(tip.to_string().as_bytes(), 0)
    }
}

/// Returns the text of the line after `last`, with its line end, and the link to that new line.
fn line_after(
    last: &AuditLink,
    entry: AuditEntry,
    path: &Path,
    contents: &[u8],
) -> (String, AuditLink) {
    let seq = last.seq.saturating_add(1);
    let line = AuditLine {
        sophie_format: FORMAT_VERSION,
        seq,
        prev: last.hash.clone(),
        entry,
        file: path.to_owned(),
        sha256: Digest::from_content(contents),
    };
    let text = json::to_terminal_safe_json(&line).unwrap_or_default();
    let link = AuditLink {
        seq,
        hash: Some(Digest::from_content(&text)),
    };
    (text + "\n", link)
}

fn create_trail(workspace: &Workspace, path: &Path) -> Result<()> {
    // The head comes first, so that a trail without one is known to have been tampered with.
    let head_path = workspace.abs(workspace.audit_head_file());
    commit::create_if_absent(&head_path, AuditTip::default().to_string())?;

    // A head that names a line shows that a trail has been deleted, and importing would hide that.
    let is_first_trail = AuditTip::read_head_file(workspace) == Some(AuditTip::default());
    let text = if is_first_trail {
        lines_for_earlier_records(workspace)
    } else {
        String::new()
    };
    commit::create_if_absent(path, text)?;
    Ok(())
}

/// A decision record from before the trail began.
struct EarlierRecord {
    file: RecordFile,
    bytes: Vec<u8>,
    record: HoldRecord,
}

/// Returns the first lines of a new trail, which record the decisions that were made before it.
fn lines_for_earlier_records(workspace: &Workspace) -> String {
    let mut earlier_records: Vec<_> = list_decision_records(workspace)
        .into_iter()
        .filter_map(|file| read_earlier_record(workspace, file))
        .collect();
    earlier_records.sort_by_key(|earlier| (earlier.record.at, earlier.file.number));

    let mut text = String::new();
    let mut last = AuditLink::default();
    for EarlierRecord {
        file,
        bytes,
        record,
    } in earlier_records
    {
        let attempt = Attempt::new(record.request_id.clone());
        let mut entry = AuditEntry::from_hold_record(&attempt, &record);
        entry.about.imported = Some(true);
        let (line, link) = line_after(&last, entry, &file.path, &bytes);
        text += &line;
        last = link;
    }
    text
}

fn read_earlier_record(workspace: &Workspace, file: RecordFile) -> Option<EarlierRecord> {
    let bytes = read::read_bytes(&workspace.abs(&file.path))
        .ok()
        .flatten()?;
    let record = HoldRecord::parse(std::str::from_utf8(&bytes).ok()?).ok()?;
    Some(EarlierRecord {
        file,
        bytes,
        record,
    })
}
