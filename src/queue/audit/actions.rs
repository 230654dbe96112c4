//! What the trail remembers of actions. It outlasts their own files, which people clear away.

use memchr::memmem;

use super::AuditReader;
use super::entry::{AuditEntry, AuditLine};
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::workspace::Workspace;

/// Each start and end of a task's action since the task was submitted at `since`, oldest first.
pub fn load_action_entries(
    workspace: &Workspace,
    task: &TaskId,
    since: jiff::Timestamp,
) -> Result<Vec<AuditEntry>> {
    let finder = memmem::Finder::new(br#""action":"#);
    let trail = AuditReader::open(workspace)?;
    let lines = trail.lines().filter(|line| finder.find(line).is_some());
    let entries = lines
        .filter_map(|line| serde_json::from_slice::<AuditLine>(&line).ok())
        .map(|line| line.entry);
    // An earlier task that has been deleted whole may have had the same id.
    let is_own =
        |entry: &AuditEntry| entry.about.task_id.as_ref() == Some(task) && entry.at >= since;
    Ok(entries
        .filter(|entry| entry.about.action.is_some() && is_own(entry))
        .collect())
}
