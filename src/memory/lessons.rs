//! Lessons: journal entries that a person writes for a route, an agent, a project or everyone.
//!
//! Other entries reach a prompt only if they match its keywords. A lesson goes into every later
//! prompt that it applies to, whatever the prompt is about.

use jiff::Timestamp;

use super::MemoryResults;
use super::access::MemoryAccess;
use super::attempts::{attempt_agent, attempt_route};
use super::input::normalize_text;
use super::journal::commands::{JournalWriteOutcome, query_journal, write_journal_entry};
use super::journal::{Journal, JournalEntry, JournalEntryKind, JournalFilter, LocatedJournalEntry};
use super::project::attempt_project;
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::document::decision::DecisionVerb;
use crate::document::decision::without_comment_quotes;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::risk::Masking;

/// Keeps a lesson for the attempt's route, or for its agent if it has no route. With no `text`, the
/// lesson is the reason for the last rework.
pub fn save_lesson_from_attempt(
    ctx: &Context,
    attempt: &Attempt,
    text: Option<&str>,
) -> Result<JournalWriteOutcome> {
    let text = match text {
        Some(text) => text.to_owned(),
        None => last_rework_reason(ctx, attempt)?,
    };
    // The hub's records have no agent of their own, so they stand for the task's agent.
    let agent = match attempt.hub_task() {
        Some(id) if attempt.is_hub_record() => {
            ctx.queue().require_task(id)?.contract.assigned_profile
        }
        _ => attempt_agent(ctx, attempt),
    };

    let mut lesson = JournalEntry {
        text,
        route: attempt_route(ctx, attempt),
        project: attempt_project(ctx, attempt)?,
        request_id: Some(attempt.id.to_string()),
        ..JournalEntry::default()
    };
    if lesson.route.is_none() {
        lesson.agent = agent.map(|name| name.to_string());
    }
    write_lesson(ctx, lesson)
}

/// Keeps a lesson that no rework led to. `audience` names a route, a project or an agent. Without
/// it, the lesson is for everyone.
pub fn add_lesson(
    ctx: &Context,
    text: &str,
    audience: Option<&str>,
) -> Result<JournalWriteOutcome> {
    let mut lesson = JournalEntry {
        text: text.into(),
        ..JournalEntry::default()
    };
    if let Some(name) = audience {
        let registry = &ctx.config.registry;
        if let Some(route) = registry.route(name) {
            lesson.route = Some(route.id.to_string());
        } else if let Some(project) = ctx.config.roster.project(name) {
            lesson.project = Some(project.id.to_string());
        } else if registry.agent(name).is_some() || registry.agents.is_empty() {
            let agent = AgentName::new(name).map_err(Error::invalid)?;
            lesson.agent = Some(agent.to_string());
        } else {
            return Err(unknown_audience(ctx, name));
        }
    }
    write_lesson(ctx, lesson)
}

/// Returns the lessons that the caller may see, the newest first.
pub fn list_lessons(ctx: &Context) -> Result<MemoryResults<Vec<LocatedJournalEntry>>> {
    let mut lessons = query_journal(ctx, &JournalFilter::lessons())?;
    lessons.found.retain(|located| is_lesson(&located.entry));
    Ok(lessons)
}

/// Moves a lesson to the pruned entries, from where it can be restored, and returns it.
pub fn drop_lesson(ctx: &Context, id: &str) -> Result<LocatedJournalEntry> {
    require_person()?;
    let filter = JournalFilter {
        id: Some(id.trim().into()),
        ..JournalFilter::lessons()
    };
    let dropped = Journal::new(ctx).prune_or_restore(&filter, &mut Vec::new())?;
    match dropped.into_iter().next() {
        Some(lesson) => Ok(lesson),
        None => Err(Error::refused(say!("error.no_lesson", id = id))),
    }
}

/// Returns whether `kind` is one of the spellings of the type `lesson`.
pub fn is_lesson_kind(kind: &str) -> bool {
    JournalEntryKind::new(kind) == JournalEntryKind::LESSON
}

/// Returns whether the entry is a lesson that a person wrote. What a worker calls a lesson is an
/// entry like any other.
pub(super) fn is_lesson(entry: &JournalEntry) -> bool {
    let is_by_worker = entry.by.is_none() && entry.request_id.is_some();
    entry.kind == Some(JournalEntryKind::LESSON) && !is_by_worker
}

/// Returns whether the lesson is meant for work of this route and agent. A lesson is for the route
/// that it names, or else for the agent that it names, or else for everyone.
pub(super) fn lesson_applies_to(
    lesson: &JournalEntry,
    route: Option<&str>,
    agent: Option<&str>,
) -> bool {
    match (&lesson.route, &lesson.agent) {
        (Some(name), _) => route.is_some_and(|route| route.eq_ignore_ascii_case(name)),
        (None, Some(name)) => agent.is_some_and(|agent| agent.eq_ignore_ascii_case(name)),
        (None, None) => true,
    }
}

/// Dates the lesson and adds it to the journal, unless the same lesson is there already.
fn write_lesson(ctx: &Context, mut lesson: JournalEntry) -> Result<JournalWriteOutcome> {
    require_person()?;
    let text = normalize_text(&lesson.text)?;
    lesson.text = ctx.config.redactor().redact(&text, Masking::Secrets);
    let identity = lesson_identity(&lesson);

    let filter = JournalFilter::lessons();
    let existing = Journal::new(ctx).query(&filter, &MemoryAccess::Everything, &mut Vec::new());
    for LocatedJournalEntry { entry, .. } in existing {
        if is_lesson(&entry) && lesson_identity(&entry) == identity {
            return Ok(JournalWriteOutcome {
                entry,
                created: false,
                archive_error: None,
            });
        }
    }

    lesson.stamp(Timestamp::now(), &identity);
    lesson.kind = Some(JournalEntryKind::LESSON);
    lesson.by = Some(ctx.user.clone());
    write_journal_entry(ctx, lesson)
}

/// Returns a text that is equal for two lessons if they say the same to the same audience.
fn lesson_identity(lesson: &JournalEntry) -> String {
    // An agent that is the project itself adds nothing to the audience.
    let agent = if lesson.agent == lesson.project {
        None
    } else {
        lesson.agent.as_ref()
    };
    serde_json::json!([lesson.text, lesson.route, agent, lesson.project]).to_string()
}

/// Returns the note of the attempt's last rework, or else of the last one in its task or goal.
fn last_rework_reason(ctx: &Context, attempt: &Attempt) -> Result<String> {
    let related = ctx.queue().related_to(attempt);
    let mut reworks = Vec::new();
    for other in related.iter().map(|item| &item.attempt) {
        for history in [&other.stop_history, &other.result_history] {
            if let Some(recorded) = history.unapplied_decision().or(history.applied_decision())
                && recorded.decision.decision == DecisionVerb::Rework
            {
                let is_own = other.id == attempt.id;
                reworks.push((is_own, recorded));
            }
        }
    }

    let last = reworks
        .into_iter()
        .max_by_key(|(is_own, recorded)| (*is_own, recorded.at));
    match last {
        Some((_, recorded)) => Ok(without_comment_quotes(&recorded.decision.note)),
        None => Err(Error::refused(say!("error.no_rework", id = &attempt.id))),
    }
}

fn unknown_audience(ctx: &Context, name: &str) -> Error {
    let registry = &ctx.config.registry;
    let roster = &ctx.config.roster;
    let mut known: Vec<&str> = Vec::new();
    known.extend(registry.routes.iter().map(|route| &*route.id));
    known.extend(registry.agents.iter().map(|agent| &*agent.name));
    known.extend(roster.projects.iter().map(|project| &*project.id));
    Error::invalid(say!(
        "error.no_such_pupil",
        name = name,
        known = known.join(", ")
    ))
}
