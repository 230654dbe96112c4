//! One journal entry for each finished step.
//!
//! The dispatcher writes it, or else a supervisor that has outlived its dispatcher. The entry's id keeps a
//! race or a crash from writing it twice, and a mark beside the attempt keeps one that a person has
//! deleted from coming back.

use std::path::{Path, PathBuf};

use super::commands::new_dated_entry;
use super::{JournalEntry, JournalEntryKind};
use crate::base::digest::ManifestRole;
use crate::base::error::{IoResultExt, Result};
use crate::base::read;
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::base::vocabulary::{GateResult, State};
use crate::document::handoff::{Handoff, HandoffField};
use crate::document::header::{DocumentHeader, line};
use crate::document::plan::StepKind;
use crate::memory::access::{local_today, open_journal};
use crate::memory::scope::{attempt_project, attempt_route, route_led_by};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};

const JOURNALED_MARKER: &str = "journaled";
/// In characters.
const LONGEST_SUMMARY: usize = 400;
const MOST_ARTIFACTS: usize = 20;

/// Whether its work was taken, by the gate and the hub or by a person over their heads.
pub fn is_work_accepted(attempt: &Attempt) -> bool {
    let own_check = attempt
        .parsed_response()
        .and_then(|response| response.self_check_result(attempt.agent()));
    let gave_up = matches!(own_check, Some(GateResult::AskBack | GateResult::Exit));
    match attempt.ticket() {
        Some(_) => {
            attempt.assignment().is_some() && attempt_disposition(attempt) == Disposition::Accepted
        }
        None => {
            (attempt.has_state(State::Succeeded) && !gave_up)
                || attempt
                    .result_history
                    .applied_decision()
                    .is_some_and(|made| made.decision.release)
        }
    }
}

/// Whether the gate found nothing against its claims. If it did, they must not become a later step's source.
pub fn has_no_gate_failure(attempt: &Attempt) -> bool {
    attempt
        .parsed_state()
        .and_then(|state| state.gate)
        .is_none_or(|gate| gate == GateResult::Pass)
}

fn journaled_marker_path(ctx: &Context, attempt: &Attempt) -> PathBuf {
    ctx.workspace
        .abs(ctx.workspace.attempt_dir(&attempt.id))
        .join(JOURNALED_MARKER)
}

/// An entry's id comes from the request, so there is none without it.
pub fn needs_journal_entry(ctx: &Context, attempt: &Attempt) -> bool {
    attempt.request_file.is_some()
        && attempt.was_run_by_sophie()
        && is_work_accepted(attempt)
        && !journaled_marker_path(ctx, attempt).exists()
}

/// Writes the entry of the request at `path`, if it is owed. Anything may call it, at any time.
pub fn journal_request(ctx: &Context, path: &Path) -> Result<()> {
    match ctx
        .queue()
        .get_by_request_file(&ctx.workspace.current_path(path))
    {
        Some(attempt) => journal_finished_steps(ctx, &[ctx.queue().get(&attempt)?.attempt]),
        None => Ok(()),
    }
}

/// Writes those that are owed, in one change of the journal. One that fails holds up no other.
pub fn journal_finished_steps(ctx: &Context, attempts: &[Attempt]) -> Result<()> {
    // Without the roster, it is not known whose the entry would be.
    let owed = attempts
        .iter()
        .filter(|attempt| needs_journal_entry(ctx, attempt) && ctx.config.problems.is_empty());
    let mut result = Ok(());
    let made = |attempt| {
        Some((
            step_journal_entry(ctx, attempt)
                .map_err(|error| result = Err(error))
                .ok()?,
            journaled_marker_path(ctx, attempt),
        ))
    };
    let (entries, marks): (Vec<_>, Vec<_>) = owed.filter_map(made).unzip();
    if !entries.is_empty() {
        open_journal(ctx).add_entries(&entries, local_today())?;
    }
    // If a power cut takes the mark, the entry's id still keeps it from being written twice.
    marks
        .iter()
        .map(|mark| read::open_writable_no_follow(mark).map(drop).at(mark))
        .fold(result, Result::and)
}

fn step_journal_entry(ctx: &Context, attempt: &Attempt) -> Result<JournalEntry> {
    let bundle = Bundle::load(&ctx.workspace, attempt)?;
    let made = bundle
        .artifacts()
        .take(MOST_ARTIFACTS)
        .chain(bundle.file_with_role(ManifestRole::Response));
    let summary = response_summary(bundle.text(ManifestRole::Response).unwrap_or_default())
        .filter(|_| has_no_gate_failure(attempt));
    let lines = [
        Some(attempt.title().to_owned()),
        attempt.verdict().map(|word| word.name().to_owned()),
        summary,
    ];
    Ok(JournalEntry {
        agent: attempt.agent().map(ToString::to_string),
        kind: journal_entry_kind(ctx, attempt),
        text: lines
            .iter()
            .flatten()
            .map(|line| escape_for_terminal_line(line))
            .collect::<Vec<_>>()
            .join("\n"),
        route: attempt_route(ctx, attempt),
        project: attempt_project(ctx, attempt)?,
        request_id: Some(attempt.id.to_string()),
        artifacts: made
            .filter_map(|piece| Some(piece.listed.real_path()?.display().to_string()))
            .collect(),
        ..new_dated_entry(
            attempt.updated_at(),
            &format!("{} {}", attempt.id, attempt.created_at()),
        )
    })
}

fn journal_entry_kind(ctx: &Context, attempt: &Attempt) -> Option<JournalEntryKind> {
    let agent = attempt.agent();
    match attempt.assignment().map(|assignment| assignment.kind) {
        Some(StepKind::Review) => Some(JournalEntryKind::REVIEW),
        Some(StepKind::Archive) => Some(JournalEntryKind::FILING),
        Some(StepKind::Ask) => Some(JournalEntryKind::PLANNING),
        Some(StepKind::Build) | None => {
            let own = attempt_route(ctx, attempt).and_then(|id| ctx.config.registry.route(&id));
            let route = own
                .filter(|route| Some(&route.primary) == agent)
                .or_else(|| route_led_by(ctx, agent?));
            JournalEntryKind::for_route_work(route.or(own)?.work_kinds.first()?)
        }
    }
}

/// The summary of a handoff page, or else the first line of prose.
fn response_summary(response: &str) -> Option<String> {
    let rows: Vec<String> = Handoff::parse(response)
        .field_rows(HandoffField::Summary)
        .map(|row| row.text.clone())
        .collect();
    let body = DocumentHeader::parse(response).answer_text();
    let is_prose = |text: &&str| {
        line::heading_text(text).is_none()
            && !text.starts_with("```")
            && text.contains(char::is_alphabetic)
    };
    let text = if rows.is_empty() {
        line::strip_markdown(body.lines().find(is_prose)?)
    } else {
        rows.join(" ")
    };
    Some(truncate_chars(&text, LONGEST_SUMMARY))
}
