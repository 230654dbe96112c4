//! The journal's verbs.

use jiff::Timestamp;
use jiff::civil::{Date, Time};

use super::{
    JournalArchiveSummary, JournalEntry, JournalEntryKind, JournalFilter, LocatedJournalEntry,
};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::memory::access::{
    MemoryResults, local_datetime, local_today, normalize_memory_text, open_journal,
};
use crate::memory::scope::{
    Caller, attempt_agent, caller_memory_scope, identify_caller, resolve_project_name,
};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};

/// What a person or a worker wants written down.
#[derive(Default)]
pub struct JournalNote {
    pub text: String,
    pub kind: Option<JournalEntryKind>,
    /// A worker writes under its own name and for its own project, whatever these two say.
    pub agent: Option<AgentName>,
    pub project: Option<String>,
    pub date: Option<Date>,
    pub artifacts: Vec<String>,
}

pub struct JournalWriteOutcome {
    pub entry: JournalEntry,
    /// False if it was there already.
    pub created: bool,
    /// Why old entries could not be archived afterwards.
    pub archive_error: Option<Error>,
}

/// An entry of this minute. The same `identity` gives the same id, which the journal takes only once.
pub fn new_dated_entry(at: Timestamp, identity: &str) -> JournalEntry {
    let at = local_datetime(at);
    JournalEntry {
        id: Some(Digest::from_content(identity).short().to_owned()),
        date: Some(at.date()),
        time: Time::new(at.hour(), at.minute(), 0, 0).ok(),
        ..JournalEntry::default()
    }
}

pub fn add_journal_entry(ctx: &Context, note: JournalNote) -> Result<JournalWriteOutcome> {
    let (now, text) = (Timestamp::now(), normalize_memory_text(&note.text)?);
    let mut entry = new_dated_entry(now, &format!("{now} {} {text}", std::process::id()));
    (entry.text, entry.kind, entry.artifacts) = (text, note.kind, note.artifacts);
    if let Some(date) = note.date.filter(|date| Some(*date) != entry.date) {
        (entry.date, entry.time) = (Some(date), None);
    }
    match identify_caller(ctx)? {
        Caller::Person => {
            (entry.by, entry.agent) = (
                Some(ctx.user.clone()),
                note.agent.map(|name| name.to_string()),
            );
            entry.project = resolve_project_name(ctx, note.project.as_deref())?;
        }
        Caller::Worker { item, project } => {
            let attempt = item.as_ref().map(|item| &item.attempt);
            (entry.agent, entry.project) = (Some(worker_author_name(ctx, attempt)), project);
            entry.request_id = attempt.map(|attempt| attempt.id.to_string());
        }
    }
    write_journal_entry(ctx, entry)
}

pub fn worker_author_name(ctx: &Context, attempt: Option<&Attempt>) -> String {
    attempt
        .and_then(|attempt| attempt_agent(ctx, attempt))
        .map_or_else(|| "agent".into(), |name| name.to_string())
}

pub fn write_journal_entry(ctx: &Context, entry: JournalEntry) -> Result<JournalWriteOutcome> {
    let added = open_journal(ctx).add_entries(std::slice::from_ref(&entry), local_today())?;
    Ok(JournalWriteOutcome {
        entry,
        created: added.created,
        archive_error: added.archive_error,
    })
}

/// The newest first, across the archives.
pub fn query_journal(
    ctx: &Context,
    filter: &JournalFilter,
) -> Result<MemoryResults<Vec<LocatedJournalEntry>>> {
    let mut problems = Vec::new();
    Ok(MemoryResults {
        found: open_journal(ctx).query(filter, &caller_memory_scope(ctx)?, &mut problems),
        problems,
    })
}

pub fn archive_journal(ctx: &Context) -> Result<JournalArchiveSummary> {
    open_journal(ctx).archive(local_today())
}

/// Puts pruned entries in their archives, where they stay.
pub fn restore_journal_entries(
    ctx: &Context,
    filter: JournalFilter,
) -> Result<MemoryResults<Vec<LocatedJournalEntry>>> {
    require_person()?;
    let mut problems = Vec::new();
    Ok(MemoryResults {
        found: open_journal(ctx).prune_or_restore(
            &JournalFilter {
                pruned: true,
                ..filter
            },
            &mut problems,
        )?,
        problems,
    })
}
