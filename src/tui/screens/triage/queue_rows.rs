//! What a row shows in the Triage screen's lists of holds, attempts and verdicts.

use jiff::Timestamp;
use ratatui::text::Span;

use crate::base::phrase::say;
use crate::base::text::truncate_to_width;
use crate::base::time::format_elapsed;
use crate::base::vocabulary::{ParsedWord, Risk, State, Status, Vocabulary};
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::tui::row::{
    MIN_WIDE_ROW_WIDTH, RowCells, age_span, agent_span, performer_name, title_span,
};
use crate::tui::state::{App, SPINNER_FRAME};
use crate::tui::theme::Tone;

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];
const MAX_NARROW_AGENT_WIDTH: usize = 8;

/// A hold's row shows its kind and age. Once decided, it shows the decision and a countdown.
pub fn hold_cells(app: &App, item: &QueueItem, width: usize) -> RowCells {
    let appearance = &app.appearance;
    let attempt = &item.attempt;
    let pending_decision = item
        .hold_history()
        .and_then(|history| history.unapplied_decision())
        .map(|recorded| &recorded.decision);
    let label = match (pending_decision, &item.hold) {
        (Some(pending), _) => appearance.phrase_span(&pending.decision.label(), Tone::Good),
        (None, Some(hold)) => appearance.phrase_span(&hold.kind.label(), hold.kind.into()),
        (None, None) => Span::default(),
    };

    let mut end = Vec::new();
    if item.hold.as_ref().is_some_and(|hold| hold.is_escalated) {
        end.push(appearance.span(" ↑", Tone::Owner));
    }
    if attempt.risk() == Some(Risk::High) {
        end.push(appearance.span(" !", Tone::Bad));
    }
    if let Some(revision) = attempt.revision()
        && revision > 1
    {
        end.push(revision_span(app, revision));
    }
    match pending_decision {
        Some(pending) => end.push(countdown_span(app, pending.effective_at)),
        None => end.push(age_span(app, attempt.updated_at())),
    }

    RowCells {
        columns: vec![label, agent_span(app, attempt, width)],
        title: title_span(app, attempt, pending_decision.is_some()),
        end,
    }
}

pub fn attempt_cells(app: &App, attempt: &Attempt, width: usize) -> RowCells {
    let mut end = Vec::new();
    if let Some(code) = attempt.exit().nonzero_status() {
        end.push(app.appearance.span(format!(" !{code}"), Tone::Warn));
    }
    if let Some(revision) = attempt.revision()
        && revision > 1
    {
        end.push(revision_span(app, revision));
    }
    end.push(elapsed_or_age_span(app, attempt));

    RowCells {
        columns: vec![
            state_span(app, attempt, width),
            status_span(app, attempt, width),
            agent_span(app, attempt, width),
        ],
        title: title_span(app, attempt, attempt.superseded_by.is_some()),
        end,
    }
}

pub fn verdict_cells(app: &App, attempt: &Attempt, width: usize) -> RowCells {
    let label = match attempt.verdict().zip(attempt.verdict_label()) {
        Some((verdict, label)) => app.appearance.phrase_span(&label, verdict.into()),
        None => Span::default(),
    };
    let end = match attempt.revision() {
        Some(revision) if revision > 0 => vec![revision_span(app, revision)],
        _ => Vec::new(),
    };
    RowCells {
        columns: vec![label, agent_span(app, attempt, width)],
        title: title_span(app, attempt, attempt.superseded_by.is_some()),
        end,
    }
}

/// Only an attempt that Sophie runs is known to be alive. No other row is animated, so that an idle
/// console stays still.
fn is_animated(attempt: &Attempt) -> bool {
    attempt.is_in_progress() && attempt.in_own_lane
}

/// Returns the state's symbol and name. In a narrow row the agent's name replaces the state's,
/// unless the state means trouble.
fn state_span(app: &App, attempt: &Attempt, width: usize) -> Span<'static> {
    let state = attempt.state();
    let symbol = match state {
        _ if is_animated(attempt) => spinner_symbol(app.now),
        Some(ParsedWord::Known(State::Running | State::Verifying)) => "●",
        Some(ParsedWord::Known(State::Succeeded)) => "✓",
        Some(ParsedWord::Known(State::Failed)) => "✗",
        Some(ParsedWord::Known(State::Waiting)) => "‖",
        Some(ParsedWord::Unknown(_)) => "?",
        Some(ParsedWord::Known(State::Queued)) | None => "·",
    };
    let tone = state.as_ref().map_or(Tone::Muted, Tone::from);

    let is_trouble = matches!(tone, Tone::Warn | Tone::Bad);
    let text = if width < MIN_WIDE_ROW_WIDTH && !is_trouble {
        truncate_to_width(performer_name(attempt), MAX_NARROW_AGENT_WIDTH)
    } else if let Some(state) = state {
        app.appearance.translate(&state.label())
    } else {
        "–".into()
    };
    app.appearance.span(format!("{symbol} {text}"), tone)
}

fn spinner_symbol(now: Timestamp) -> &'static str {
    let frame = now.as_duration().unsigned_abs().as_millis() / SPINNER_FRAME.as_millis();
    SPINNER[(frame % SPINNER.len() as u128) as usize]
}

/// Returns the worker's status. A narrow row shows only a status other than `done`.
fn status_span(app: &App, attempt: &Attempt, width: usize) -> Span<'static> {
    match attempt.status() {
        None | Some(ParsedWord::Known(Status::Done)) if width < MIN_WIDE_ROW_WIDTH => {
            Span::default()
        }
        None => app.appearance.span("–", Tone::Muted),
        Some(status) => app.appearance.phrase_span(&status.label(), status.into()),
    }
}

/// Returns how long a live attempt has been running, or how long ago any other last changed.
fn elapsed_or_age_span(app: &App, attempt: &Attempt) -> Span<'static> {
    let started_at = attempt.parsed_state().and_then(|state| state.started_at);
    match started_at {
        Some(started_at) if is_animated(attempt) => {
            let elapsed = format_elapsed(started_at, app.now);
            app.appearance.span(format!(" {elapsed}"), Tone::Accent)
        }
        _ => age_span(app, attempt.updated_at()),
    }
}

fn countdown_span(app: &App, effective_at: Timestamp) -> Span<'static> {
    let seconds = app.seconds_until(effective_at);
    let text = app
        .appearance
        .translate(&say!("header.seconds", n = seconds));
    app.appearance.span(format!(" ✓ {text}"), Tone::Good)
}

fn revision_span(app: &App, revision: u32) -> Span<'static> {
    app.appearance.span(format!(" r{revision}"), Tone::Muted)
}
