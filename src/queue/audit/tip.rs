//! Finds where the trail ends, going by its head and by what a crash may have left after that.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::{fmt, io};

use super::MAX_AUDIT_LINE_BYTES;
use super::entry::{AuditEvent, AuditLine};
use crate::base::digest::Digest;
use crate::base::read;
use crate::document::signed_statement::AuditLink;
use crate::workspace::Workspace;

/// The head file is padded to this width, so that one write always replaces all of it.
const HEAD_WIDTH: usize = 110;

/// The end of the trail.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AuditTip {
    /// The number and the hash of the line that the next one follows.
    pub link: AuditLink,
    /// How many bytes of the file count. The next line overwrites any that follow.
    pub length: u64,
}

/// Writes the text of the head file.
impl fmt::Display for AuditTip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{} {}", self.link, self.length);
        writeln!(f, "{text:<HEAD_WIDTH$}")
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

    /// Finds the end of the trail in `file`, whose lock the caller holds.
    pub fn recover(workspace: &Workspace, file: &File) -> io::Result<Self> {
        let head = Self::read_head_file(workspace);
        let size = file.metadata()?.len();
        if let Some(head) = &head
            && head.length == size
        {
            return Ok(head.clone());
        }

        let last = LastLine::read(file, size)?;
        if let Some(line) = last.parsed
            && head.as_ref().is_none_or(|head| line.seq > head.link.seq)
        {
            // A writer has stopped after adding this line. The line counts only if the writer got
            // as far as the file that it records.
            if head.is_some() && !is_recorded_file_written(workspace, &line) {
                let link = AuditLink {
                    seq: line.seq - 1,
                    hash: line.prev,
                };
                return Ok(Self {
                    link,
                    length: last.start,
                });
            }
            let link = AuditLink {
                seq: line.seq,
                hash: last.hash,
            };
            return Ok(Self {
                link,
                length: last.end,
            });
        }

        match head {
            // A writer has stopped in the middle of the line after the head's.
            Some(head) if head.link.hash == last.hash && last.end >= head.length => Ok(Self {
                length: last.end,
                ..head
            }),
            // The trail has been tampered with. It goes on from its head and loses nothing, so that
            // the break stays to be seen.
            head => Ok(Self {
                length: size,
                ..head.unwrap_or_default()
            }),
        }
    }
}

/// The last line of the trail that has a line end.
struct LastLine {
    /// The offsets of the line's first byte, and of the byte after its line end.
    start: u64,
    end: u64,
    /// None if the line is empty, or there is no such line.
    hash: Option<Digest>,
    parsed: Option<AuditLine>,
}

impl LastLine {
    fn read(file: &File, size: u64) -> io::Result<Self> {
        // The tail is long enough for a whole line and an unfinished one after it.
        let tail_offset = size.saturating_sub(MAX_AUDIT_LINE_BYTES * 2);
        let mut tail = vec![0; usize::try_from(size - tail_offset).unwrap_or_default()];
        file.read_exact_at(&mut tail, tail_offset)?;

        let end = after_last_line_end(&tail);
        let start = after_last_line_end(&tail[..end.saturating_sub(1)]);
        let text = tail[start..end].trim_ascii_end();
        let hash = if text.is_empty() {
            None
        } else {
            Some(Digest::from_content(text))
        };
        Ok(Self {
            start: tail_offset + start as u64,
            end: tail_offset + end as u64,
            hash,
            parsed: serde_json::from_slice(text).ok(),
        })
    }
}

fn after_last_line_end(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1)
}

fn is_recorded_file_written(workspace: &Workspace, line: &AuditLine) -> bool {
    // A path in the trail is opened only if it is one of the queue's.
    if workspace.classify_path(&line.file).is_none() {
        return false;
    }
    let Ok(Some(bytes)) = read::read_bytes(&workspace.abs(&line.file)) else {
        return false;
    };
    // The state of a run that has started is soon replaced, and an imported record was there before
    // its line. For those, any bytes will do.
    line.entry.event == AuditEvent::Started
        || line.entry.about.imported.is_some()
        || Digest::from_content(bytes) == line.sha256
}
