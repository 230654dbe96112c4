//! Where the trail ends, going by its head and by what a crash may have left after that.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::{fmt, io};

use super::MAX_AUDIT_LINE_BYTES;
use super::entry::{AuditEvent, AuditLine};
use crate::base::digest::Digest;
use crate::base::read;
use crate::document::signed_statement::AuditLink;
use crate::workspace::Workspace;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuditTip {
    /// What the next line follows.
    pub link: AuditLink,
    /// Of the part of the file that counts, in bytes.
    pub length: u64,
}

/// As the head has it. It is always of one length, so it is replaced by one write.
impl fmt::Display for AuditTip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<110}", format!("{} {}", self.link, self.length))
    }
}

impl AuditTip {
    pub fn read_head_file(workspace: &Workspace) -> Option<Self> {
        let text = read::read_text(&workspace.abs(workspace.audit_head_file())).ok()??;
        let (link, length) = text.trim().split_once(' ')?;
        Some(Self {
            link: AuditLink::parse(link)?,
            length: length.parse().ok()?,
        })
    }

    /// A trail that has been tampered with goes on from its head, so the break stays to be seen.
    pub fn recover(workspace: &Workspace, file: &File) -> io::Result<Self> {
        let (head, size) = (Self::read_head_file(workspace), file.metadata()?.len());
        if let Some(head) = head.clone().filter(|head| head.length == size) {
            return Ok(head);
        }
        let from = size.saturating_sub(MAX_AUDIT_LINE_BYTES * 2);
        let mut tail = vec![0; usize::try_from(size - from).unwrap_or_default()];
        file.read_exact_at(&mut tail, from)?;
        let after_break = |bytes: &[u8]| memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1);
        let end = after_break(&tail);
        let start = after_break(&tail[..end.saturating_sub(1)]);
        let last = tail[start..end].trim_ascii_end();
        let (hash, at) = (
            (!last.is_empty()).then(|| Digest::from_content(last)),
            |offset: usize| from + offset as u64,
        );
        Ok(match (serde_json::from_slice::<AuditLine>(last), head) {
            (Ok(line), Some(head))
                if line.seq > head.link.seq && !has_happened(workspace, &line) =>
            {
                Self {
                    link: AuditLink {
                        seq: line.seq - 1,
                        hash: line.prev,
                    },
                    length: at(start),
                }
            }
            (Ok(line), head) if head.as_ref().is_none_or(|head| line.seq > head.link.seq) => Self {
                link: AuditLink {
                    seq: line.seq,
                    hash,
                },
                length: at(end),
            },
            // All that follows the head's line is a part of one.
            (_, Some(head)) if head.link.hash == hash && at(end) >= head.length => Self {
                length: at(end),
                ..head
            },
            (_, head) => Self {
                length: size,
                ..head.unwrap_or_default()
            },
        })
    }
}

fn has_happened(workspace: &Workspace, line: &AuditLine) -> bool {
    let there = workspace
        .classify_path(&line.file)
        .and_then(|_| read::read_bytes(&workspace.abs(&line.file)).ok()?);
    // The state of what has started is soon replaced.
    there.is_some_and(|bytes| {
        line.entry.event == AuditEvent::Started
            || line.entry.about.imported.is_some()
            || Digest::from_content(bytes) == line.sha256
    })
}
