//! Reads the lines of the audit trail.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, Take};

use super::MAX_AUDIT_LINE_BYTES;
use super::tip::AuditTip;
use crate::base::error::{IoResultExt, Result};
use crate::base::read;
use crate::document::signed_statement::AuditLink;
use crate::workspace::Workspace;

/// The trail as it stood at one instant. Writers only add to it, so once its end is known it is
/// read with no lock.
pub struct AuditReader {
    /// None if there is no trail.
    file: Option<File>,
    tip: AuditTip,
}

impl AuditReader {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        let (reader, ()) = Self::open_with(workspace, || ())?;
        Ok(reader)
    }

    /// Opens the trail, and calls `while_locked` before any writer can go on. What that function
    /// reads is therefore of the same instant as the trail.
    pub(super) fn open_with<T>(
        workspace: &Workspace,
        while_locked: impl FnOnce() -> T,
    ) -> Result<(Self, T)> {
        let path = workspace.audit_trail_file();
        let file = match read::open_no_follow(&workspace.abs(&path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let head = AuditTip::read_head_file(workspace).unwrap_or_default();
                let tip = AuditTip { length: 0, ..head };
                return Ok((Self { file: None, tip }, while_locked()));
            }
            opened => opened.at(&path)?,
        };

        file.lock_shared().at(&path)?;
        let tip = AuditTip::recover(workspace, &file).at(&path)?;
        let value = while_locked();
        file.unlock().at(&path)?;

        let reader = Self {
            file: Some(file),
            tip,
        };
        Ok((reader, value))
    }

    /// Returns the number and the hash of the last line.
    pub fn last_link(&self) -> &AuditLink {
        &self.tip.link
    }

    /// Returns each line as it is written, without its line end. A line that is too long comes in
    /// several parts.
    pub fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        let mut source = self.source_from_start();
        std::iter::from_fn(move || read_line(source.as_mut()?))
    }

    fn source_from_start(&self) -> Option<BufReader<Take<&File>>> {
        let mut file = self.file.as_ref()?;
        file.rewind().ok()?;
        Some(BufReader::new(file.take(self.tip.length)))
    }
}

/// Returns None at the end, and on an error.
fn read_line(source: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let length = source
        .take(MAX_AUDIT_LINE_BYTES)
        .read_until(b'\n', &mut line)
        .ok()?;
    if length == 0 {
        return None;
    }
    line.truncate(line.trim_ascii_end().len());
    Some(line)
}
