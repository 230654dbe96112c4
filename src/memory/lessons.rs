//! Lessons: journal entries that every later prompt of a route carries, whatever it is about.

use jiff::Timestamp;

use super::MemoryAccess;
use super::access::{MemoryResults, normalize_memory_text, open_journal};
use super::journal::commands::{
    JournalWriteOutcome, new_dated_entry, query_journal, write_journal_entry,
};
use super::journal::{JournalEntry, JournalEntryKind, JournalFilter, LocatedJournalEntry};
use super::scope::{attempt_agent, attempt_project, attempt_route};
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::document::decision::DecisionVerb;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};

/// Only a person teaches. What a worker calls a lesson is an entry like any other.
pub(super) fn is_lesson(entry: &JournalEntry) -> bool {
    entry.kind == Some(JournalEntryKind::LESSON)
        && (entry.by.is_some() || entry.request_id.is_none())
}

/// A lesson is for its route, or else for its agent, or else for everyone.
pub(super) fn lesson_applies_to(
    lesson: &JournalEntry,
    route: Option<&str>,
    agent: Option<&str>,
) -> bool {
    let is =
        |own: Option<&str>, name: &String| own.is_some_and(|own| own.eq_ignore_ascii_case(name));
    match &lesson.route {
        Some(name) => is(route, name),
        None => lesson.agent.as_ref().is_none_or(|name| is(agent, name)),
    }
}

fn lesson_filter() -> JournalFilter {
    JournalFilter {
        kind: Some(JournalEntryKind::LESSON),
        ..JournalFilter::default()
    }
}

/// Keeps a lesson for the attempt's route. With no `text`, it is the reason for which the attempt, or
/// else its goal or its task, was last sent back.
pub fn save_lesson_from_attempt(
    ctx: &Context,
    attempt: &Attempt,
    text: Option<&str>,
) -> Result<JournalWriteOutcome> {
    let text = text.map_or_else(
        || last_rework_reason(ctx, attempt),
        |text| Ok(text.to_owned()),
    )?;
    let route = attempt_route(ctx, attempt);
    let task = attempt
        .hub_task()
        .filter(|_| attempt.is_hub_record())
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    let agent = task.map_or_else(
        || attempt_agent(ctx, attempt),
        |task| task.contract.assigned_profile,
    );
    write_lesson(
        ctx,
        JournalEntry {
            text,
            agent: agent
                .filter(|_| route.is_none())
                .map(|name| name.to_string()),
            route,
            project: attempt_project(ctx, attempt)?,
            request_id: Some(attempt.id.to_string()),
            ..JournalEntry::default()
        },
    )
}

/// A lesson that no rework led to. `to` is a route, an agent or a project.
pub fn add_lesson(ctx: &Context, text: &str, to: Option<&str>) -> Result<JournalWriteOutcome> {
    let (registry, mut entry) = (
        &ctx.config.registry,
        JournalEntry {
            text: text.into(),
            ..JournalEntry::default()
        },
    );
    match to {
        None => {}
        Some(name) if let Some(route) = registry.route(name) => {
            entry.route = Some(route.id.to_string())
        }
        Some(name) if let Some(project) = ctx.config.roster.project(name) => {
            entry.project = Some(project.id.to_string());
        }
        Some(name) if registry.agent(name).is_some() || registry.agents.is_empty() => {
            entry.agent = Some(AgentName::new(name).map_err(Error::invalid)?.to_string());
        }
        Some(name) => {
            let routes = registry.routes.iter().map(|route| &*route.id);
            let projects = ctx
                .config
                .roster
                .projects
                .iter()
                .map(|project| &*project.id);
            let known: Vec<&str> = routes
                .chain(registry.agents.iter().map(|agent| &*agent.name))
                .chain(projects)
                .collect();
            return Err(Error::invalid(say!(
                "error.no_such_pupil",
                name = name,
                known = known.join(", ")
            )));
        }
    }
    write_lesson(ctx, entry)
}

fn write_lesson(ctx: &Context, lesson: JournalEntry) -> Result<JournalWriteOutcome> {
    require_person()?;
    let lesson = JournalEntry {
        text: normalize_memory_text(&lesson.text)?,
        ..lesson
    };
    let identity = |entry: &JournalEntry| {
        let agent = entry
            .agent
            .as_ref()
            .filter(|agent| entry.project.as_ref() != Some(*agent));
        serde_json::json!([entry.text, entry.route, agent, entry.project]).to_string()
    };
    let known =
        open_journal(ctx).query(&lesson_filter(), &MemoryAccess::Everything, &mut Vec::new());
    let same = |known: &JournalEntry| is_lesson(known) && identity(known) == identity(&lesson);
    if let Some(entry) = known.into_iter().map(|placed| placed.entry).find(same) {
        return Ok(JournalWriteOutcome {
            entry,
            created: false,
            archive_error: None,
        });
    }
    let JournalEntry { id, date, time, .. } = new_dated_entry(Timestamp::now(), &identity(&lesson));
    write_journal_entry(
        ctx,
        JournalEntry {
            id,
            date,
            time,
            kind: Some(JournalEntryKind::LESSON),
            by: Some(ctx.user.clone()),
            ..lesson
        },
    )
}

fn last_rework_reason(ctx: &Context, attempt: &Attempt) -> Result<String> {
    let queue = ctx.queue();
    let kin = queue
        .all()
        .map(|item| &item.attempt)
        .filter(|other| super::corpus::is_same_task_or_goal(attempt, other));
    let histories = kin.flat_map(|other| {
        [&other.stop_history, &other.result_history].map(|history| (other, history))
    });
    let made = histories.filter_map(|(other, history)| {
        Some((
            other,
            history
                .unapplied_decision()
                .or(history.applied_decision())?,
        ))
    });
    let reworks = made.filter(|(_, made)| made.decision.decision == DecisionVerb::Rework);
    let last = reworks.max_by_key(|(other, made)| (other.id == attempt.id, made.at));
    Ok(last
        .ok_or_else(|| Error::refused(say!("error.no_rework", id = &attempt.id)))?
        .1
        .decision
        .note
        .clone())
}

/// The newest first.
pub fn list_lessons(ctx: &Context) -> Result<MemoryResults<Vec<LocatedJournalEntry>>> {
    let mut all = query_journal(ctx, &lesson_filter())?;
    all.found.retain(|placed| is_lesson(&placed.entry));
    Ok(all)
}

/// Puts a lesson among the pruned entries, from where it can be restored.
pub fn drop_lesson(ctx: &Context, id: &str) -> Result<LocatedJournalEntry> {
    require_person()?;
    let dropped = open_journal(ctx).prune_or_restore(
        &JournalFilter {
            id: Some(id.trim().into()),
            ..lesson_filter()
        },
        &mut Vec::new(),
    )?;
    dropped
        .into_iter()
        .next()
        .ok_or_else(|| Error::refused(say!("error.no_lesson", id = id)))
}
