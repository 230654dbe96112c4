//! Writes one journal entry for each finished step.
//!
//! The dispatcher writes the entry, or else a supervisor that has outlived its dispatcher. The
//! entry's id keeps a race or a crash from writing it twice. A marker file in the attempt's folder
//! keeps an entry that a person has deleted from coming back.

use std::path::{Path, PathBuf};

use super::{Journal, JournalEntry, JournalEntryKind, local_today};
use crate::base::digest::ManifestRole;
use crate::base::error::{IoResultExt, Result};
use crate::base::phrase::{Lang, say};
use crate::base::read;
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::document::handoff::{Handoff, HandoffField};
use crate::document::header::{DocumentHeader, line};
use crate::document::plan::StepKind;
use crate::memory::attempts::{attempt_route, has_no_gate_failure, is_work_accepted, route_led_by};
use crate::memory::audience::is_attempt_confidential;
use crate::memory::project::attempt_project;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::risk::{Masking, Redactor};

const MARKER_FILE: &str = "journaled";
const MAX_SUMMARY_CHARS: usize = 400;
const MAX_ARTIFACTS: usize = 20;

/// Writes the entries that these attempts still need, in one change of the journal. If one entry
/// cannot be built, the others are written before its error is returned.
pub fn journal_finished_steps(ctx: &Context, attempts: &[Attempt]) -> Result<()> {
    // While the roster cannot be read, it is not known which project an entry belongs to.
    if !ctx.config.problems.is_empty() {
        return Ok(());
    }

    let mut result = Ok(());
    let mut entries = Vec::new();
    let mut markers = Vec::new();
    for attempt in attempts {
        if !needs_journal_entry(ctx, attempt) {
            continue;
        }
        match step_entry(ctx, attempt) {
            Ok(entry) => {
                entries.push(entry);
                markers.push(marker_path(ctx, attempt));
            }
            Err(error) => result = Err(error),
        }
    }
    if !entries.is_empty() {
        Journal::new(ctx).add_entries(&entries, local_today())?;
    }

    // The markers are not synced. If a power cut loses one, the entry's id still prevents a repeat.
    for marker in &markers {
        if let Err(error) = read::open_writable_no_follow(marker).at(marker)
            && result.is_ok()
        {
            result = Err(error);
        }
    }
    result
}

/// Writes the entry for the request at `path`, if it needs one. It is safe to call at any time.
pub fn journal_finished_request(ctx: &Context, path: &Path) -> Result<()> {
    let path = ctx.workspace.current_path(path);
    let Some(attempt) = ctx.queue().get_by_request_file(&path) else {
        return Ok(());
    };
    let item = ctx.queue().get(&attempt)?;
    journal_finished_steps(ctx, &[item.attempt])
}

pub fn needs_journal_entry(ctx: &Context, attempt: &Attempt) -> bool {
    // The entry's id is derived from the request, so there can be no entry without one.
    attempt.request_file.is_some()
        && attempt.was_run_by_sophie()
        && is_work_accepted(attempt)
        && !marker_path(ctx, attempt).exists()
}

fn marker_path(ctx: &Context, attempt: &Attempt) -> PathBuf {
    let folder = ctx.workspace.attempt_dir(&attempt.id);
    ctx.workspace.abs(folder).join(MARKER_FILE)
}

fn step_entry(ctx: &Context, attempt: &Attempt) -> Result<JournalEntry> {
    let bundle = Bundle::load(&ctx.workspace, attempt)?;
    let mut entry = JournalEntry {
        agent: attempt.agent().map(ToString::to_string),
        kind: entry_kind(ctx, attempt),
        text: entry_text(attempt, &bundle, &ctx.config.redactor()),
        confidential: is_attempt_confidential(ctx, attempt),
        route: attempt_route(ctx, attempt),
        project: attempt_project(ctx, attempt)?,
        request_id: Some(attempt.id.to_string()),
        artifacts: output_paths(&bundle),
        ..JournalEntry::default()
    };
    let identity = format!("{} {}", attempt.id, attempt.created_at());
    entry.stamp(attempt.updated_at(), &identity);
    Ok(entry)
}

/// Returns the title, any verdict and the response's summary, each on a line. Claims that the gate
/// faulted must not spread, so such a response has no summary.
fn entry_text(attempt: &Attempt, bundle: &Bundle, redactor: &Redactor) -> String {
    let title = redactor.redact(attempt.title(), Masking::Secrets);
    let mut lines = vec![escape_for_terminal_line(&title)];
    if attempt.is_pass_by_rules() {
        lines.push(say!("fact.pass_by_rules").text(Lang::En));
    } else if let Some(verdict) = attempt.verdict() {
        lines.push(escape_for_terminal_line(verdict.name()));
    }
    let response = bundle.text(ManifestRole::Response).unwrap_or_default();
    if has_no_gate_failure(attempt)
        && let Some(summary) = response_summary(&redactor.redact(response, Masking::PrivateData))
    {
        let summary = truncate_chars(&summary, MAX_SUMMARY_CHARS);
        lines.push(escape_for_terminal_line(&summary));
    }
    lines.join("\n")
}

/// Returns the paths of the first artifacts, and last that of the response.
fn output_paths(bundle: &Bundle) -> Vec<String> {
    let mut files: Vec<_> = bundle.artifacts().take(MAX_ARTIFACTS).collect();
    if let Some(response) = bundle.file_with_role(ManifestRole::Response) {
        files.push(response);
    }
    files
        .iter()
        .filter_map(|file| file.listed.real_path())
        .map(|path| path.display().to_string())
        .collect()
}

fn entry_kind(ctx: &Context, attempt: &Attempt) -> Option<JournalEntryKind> {
    match attempt.assignment().map(|assignment| assignment.kind) {
        Some(StepKind::Review) => Some(JournalEntryKind::REVIEW),
        Some(StepKind::Archive) => Some(JournalEntryKind::FILING),
        Some(StepKind::Ask) => Some(JournalEntryKind::PLANNING),
        Some(StepKind::Build) | None => build_entry_kind(ctx, attempt),
    }
}

/// Returns the type for the first kind of work of a route. That is the attempt's own route, unless
/// its agent only helps there and leads another.
fn build_entry_kind(ctx: &Context, attempt: &Attempt) -> Option<JournalEntryKind> {
    let own_route = attempt_route(ctx, attempt).and_then(|id| ctx.config.registry.route(&id));
    let route = match (own_route, attempt.agent()) {
        (Some(route), Some(agent)) if route.primary == *agent => route,
        (_, Some(agent)) => route_led_by(ctx, agent).or(own_route)?,
        (_, None) => own_route?,
    };
    JournalEntryKind::for_route_work(route.work_kinds.first()?)
}

/// Returns the summary of a handoff page, or else the response's first line of prose.
fn response_summary(response: &str) -> Option<String> {
    let rows: Vec<String> = Handoff::parse(response)
        .field_rows(HandoffField::Summary)
        .map(|row| row.text.clone())
        .collect();
    if !rows.is_empty() {
        return Some(rows.join(" "));
    }
    let answer = DocumentHeader::parse(response).answer_text();
    let first_line = answer.lines().find(|text| is_prose(text))?;
    Some(line::strip_markdown(first_line))
}

fn is_prose(text: &str) -> bool {
    line::heading_text(text).is_none()
        && !text.starts_with("```")
        && text.contains(char::is_alphabetic)
}
