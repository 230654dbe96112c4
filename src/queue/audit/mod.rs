//! The audit trail: a file of JSON lines, each of which has the hash of the one before.
//!
//! Each line records the writing of one decision record or state. A second file, the *head*, names
//! the last line. A line is written before the file that it records, and the head after it. So no
//! record is ever without its line, and a last line that is beyond the head and has no file is what
//! a crash leaves.
//!
//! | File | Job |
//! |---|---|
//! | `entry.rs` | The format of a line |
//! | `writer.rs` | [`AuditWriter`] adds a line, and starts a new trail |
//! | `reader.rs` | [`AuditReader`] reads the lines |
//! | `tip.rs` | Finds where the trail ends, also after a crash |
//! | `verify.rs` | [`check_trail_integrity`] looks for tampering |
//! | `actions.rs` | [`load_action_entries`] tells whether a task's action has already run |

mod actions;
pub mod entry;
mod reader;
mod tip;
mod verify;
mod writer;

use std::path::PathBuf;

use crate::workspace::Workspace;
use crate::workspace::layout::QueuePathKind;

pub use actions::load_action_entries;
pub use reader::AuditReader;
pub use verify::{AuditIntegrity, check_trail_integrity};
pub use writer::AuditWriter;

/// A note of the greatest length fits in this, with every character escaped.
const MAX_AUDIT_LINE_BYTES: u64 = 1 << 20;

/// The file of a decision record, and the record's number in its hold's history.
struct RecordFile {
    path: PathBuf,
    number: u32,
}

fn list_decision_records(workspace: &Workspace) -> Vec<RecordFile> {
    let dir = workspace.decisions_dir();
    let mut records = Vec::new();
    for name in workspace.names_in_dir(&dir) {
        let path = dir.join(name);
        if let Some(QueuePathKind::DecisionRecord { number, .. }) = workspace.classify_path(&path) {
            records.push(RecordFile { path, number });
        }
    }
    records
}
