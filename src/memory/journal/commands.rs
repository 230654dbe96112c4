//! What the `sophie journal` commands do. Each acts as the caller, who may be a person or a worker.

use jiff::Timestamp;
use jiff::civil::Date;

use super::{
    Journal, JournalArchiveSummary, JournalEntry, JournalEntryKind, JournalFilter,
    LocatedJournalEntry, local_today,
};
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::memory::MemoryResults;
use crate::memory::access::{Caller, MemoryAccess};
use crate::memory::audience::is_attempt_confidential;
use crate::memory::input::normalize_text;
use crate::memory::project::resolve_project_name;
use crate::memory::reader::MemoryReader;
use crate::queue::context::{Context, require_person};

/// What a person or a worker wants to add to the journal.
#[derive(Default)]
pub struct JournalNote {
    pub text: String,
    pub kind: Option<JournalEntryKind>,
    /// Only a person may choose this. A worker writes under its own name.
    pub agent: Option<AgentName>,
    /// Only a person may choose this. A worker writes for its own project.
    pub project: Option<String>,
    /// The default is today.
    pub date: Option<Date>,
    pub artifacts: Vec<String>,
}

pub struct JournalWriteOutcome {
    pub entry: JournalEntry,
    /// False if the entry was there already.
    pub created: bool,
    /// Why old entries could not be archived afterwards.
    pub archive_error: Option<Error>,
}

pub fn add_journal_entry(ctx: &Context, note: JournalNote) -> Result<JournalWriteOutcome> {
    let now = Timestamp::now();
    let caller = Caller::identify(ctx)?;
    let redactor = ctx.config.redactor();
    let redact = |text: &str| redactor.redact(text, caller.masking());
    let mut entry = JournalEntry {
        text: redact(&normalize_text(&note.text)?),
        kind: note.kind,
        artifacts: note.artifacts.iter().map(|path| redact(path)).collect(),
        ..JournalEntry::default()
    };
    // With the time and the process in its id, the same note can be added again.
    let identity = format!("{now} {} {}", std::process::id(), entry.text);
    entry.stamp(now, &identity);
    if note.date.is_some() && note.date != entry.date {
        entry.date = note.date;
        entry.time = None;
    }

    match caller {
        Caller::Person => {
            entry.by = Some(ctx.user.clone());
            entry.agent = note.agent.map(|name| name.to_string());
            entry.project = resolve_project_name(ctx, note.project.as_deref())?;
        }
        Caller::Worker(worker) => {
            entry.agent = Some(worker.author_name(ctx));
            entry.project = worker.project;
            if let Some(item) = worker.item {
                entry.request_id = Some(item.attempt.id.to_string());
                entry.confidential = is_attempt_confidential(ctx, &item.attempt);
            }
        }
    }
    write_journal_entry(ctx, entry)
}

/// Returns the entries that meet the filter and that the caller may see, the newest first.
pub fn query_journal(
    ctx: &Context,
    filter: &JournalFilter,
) -> Result<MemoryResults<Vec<LocatedJournalEntry>>> {
    let access = MemoryAccess::of_caller(ctx)?;
    let mut problems = Vec::new();
    let mut found = Journal::new(ctx).query(filter, &access, &mut problems);
    let reader = MemoryReader::for_caller(ctx)?;
    found.retain(|located| reader.why_entry_is_withheld(&located.entry).is_none());
    Ok(MemoryResults { found, problems })
}

pub fn archive_journal(ctx: &Context) -> Result<JournalArchiveSummary> {
    Journal::new(ctx).archive(local_today())
}

/// Moves the pruned entries that meet the filter to their archives, where they are not pruned
/// again.
pub fn restore_journal_entries(
    ctx: &Context,
    mut filter: JournalFilter,
) -> Result<MemoryResults<Vec<LocatedJournalEntry>>> {
    require_person()?;
    filter.pruned = true;
    let mut problems = Vec::new();
    let found = Journal::new(ctx).prune_or_restore(&filter, &mut problems)?;
    Ok(MemoryResults { found, problems })
}

/// Adds an entry that is complete, with its id, date and author.
pub(in crate::memory) fn write_journal_entry(
    ctx: &Context,
    entry: JournalEntry,
) -> Result<JournalWriteOutcome> {
    let outcome = Journal::new(ctx).add_entries(std::slice::from_ref(&entry), local_today())?;
    Ok(JournalWriteOutcome {
        entry,
        created: outcome.created,
        archive_error: outcome.archive_error,
    })
}
