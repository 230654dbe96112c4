//! Looks up a task's actions in the trail, which outlasts the actions' own files when people clear
//! those away.

use jiff::Timestamp;
use memchr::memmem;

use super::AuditReader;
use super::entry::{AuditEntry, AuditLine};
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::workspace::Workspace;

/// Returns each start and end of the task's action, oldest first.
///
/// `since` is when the task was submitted. Entries from before that belong to an earlier task with
/// the same id, which has been deleted whole.
pub fn load_action_entries(
    workspace: &Workspace,
    task: &TaskId,
    since: Timestamp,
) -> Result<Vec<AuditEntry>> {
    // Few lines are about an action, and searching a line is much faster than parsing it.
    let action_key = memmem::Finder::new(br#""action":"#);
    let trail = AuditReader::open(workspace)?;

    let mut entries = Vec::new();
    for text in trail.lines() {
        if action_key.find(&text).is_some()
            && let Ok(AuditLine { entry, .. }) = serde_json::from_slice(&text)
            && entry.about.action.is_some()
            && entry.about.task_id.as_ref() == Some(task)
            && entry.at >= since
        {
            entries.push(entry);
        }
    }
    Ok(entries)
}
