//! What a row shows in the Triage screen's lists of holds, attempts and verdicts.

use std::sync::Arc;

use jiff::Timestamp;
use ratatui::text::Span;

use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_to_width;
use crate::base::time::format_elapsed;
use crate::base::vocabulary::{ParsedWord, Risk, State, Vocabulary};
use crate::document::decision::HoldKind;
use crate::document::ticket::Proposal;
use crate::evidence::ClaimRating;
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::tui::row::{
    MIN_WIDE_ROW_WIDTH, RowCells, age_span, agent_span, performer_name, title_span,
};
use crate::tui::state::{App, SPINNER_FRAME, WorkSummary};
use crate::tui::theme::{Appearance, Tone};

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];
/// A running attempt's title gets this part of the row, and what it is doing gets the rest.
const BUSY_TITLE_DIVISOR: usize = 4;
const MAX_OWNER_WIDTH: usize = 14;
const MAX_NARROW_AGENT_WIDTH: usize = 8;

/// A row of the queue shows what the checks found, the deliverable's title, whose it is, and what it
/// asks for or sets off. Once decided, it shows the decision and a countdown.
pub fn entry_cells(app: &App, entry: &Arc<QueueItem>, width: usize) -> RowCells {
    let appearance = &app.appearance;
    let attempt = &app.board.work_of_entry(entry).attempt;
    let is_wide = width >= MIN_WIDE_ROW_WIDTH;
    let pending_decision = entry
        .hold_history()
        .and_then(|history| history.unapplied_decision())
        .map(|recorded| &recorded.decision);

    let mut end = Vec::new();
    let comment_count = app.draft_comment_count(&attempt.id);
    if comment_count > 0 {
        end.push(appearance.span(format!(" ✎{comment_count}"), Tone::Owner));
    }
    if let Some(owner) = owner_name(app, entry, is_wide) {
        end.push(appearance.span(
            format!(" {}", truncate_to_width(&owner, MAX_OWNER_WIDTH)),
            Tone::Muted,
        ));
    }
    if let Some(revision) = attempt.revision()
        && revision > 1
    {
        end.push(revision_span(app, revision));
    }
    if entry.hold.as_ref().is_some_and(|hold| hold.is_escalated) {
        end.push(appearance.span(" ↑", Tone::Owner));
    }
    if attempt.risk() == Some(Risk::High) {
        end.push(appearance.span(" !", Tone::Bad));
    }
    if let Some(pending) = pending_decision {
        let verb = appearance.translate(&pending.decision.label());
        end.push(appearance.span(format!(" {verb}"), Tone::Good));
        end.push(countdown_span(app, pending.effective_at));
    } else {
        if let Some((phrase, tone)) = consequence(app, entry) {
            let text = truncate_to_width(&appearance.translate(&phrase), MAX_OWNER_WIDTH);
            end.push(appearance.span(format!(" {text}"), tone));
        }
        if is_wide {
            end.push(age_span(app, attempt.updated_at()));
        }
    }

    let tone = if pending_decision.is_some() {
        Tone::Muted
    } else {
        Tone::Plain
    };
    RowCells {
        columns: vec![findings_span(app, app.board.summary(entry))],
        title: appearance.span(app.board.title_of(attempt), tone),
        end,
    }
}

/// Returns `✗1 ?2`, or the sign of the claims' rating if none is wrong or in doubt.
fn findings_span(app: &App, summary: Option<&WorkSummary>) -> Span<'static> {
    let Some(summary) = summary else {
        return app.appearance.span("◌", Tone::Muted);
    };
    let (text, tone) = match (summary.wrong_count, summary.doubt_count) {
        (0, 0) if summary.has_changes => ("±".to_owned(), Tone::Accent),
        (0, 0) => {
            let (symbol, tone) =
                Appearance::claim_symbol(summary.rating.unwrap_or(ClaimRating::NotChecked));
            (symbol.to_owned(), tone)
        }
        (0, doubts) => (format!("?{doubts}"), Tone::Warn),
        (wrong, 0) => (format!("✗{wrong}"), Tone::Bad),
        (wrong, doubts) => (format!("✗{wrong}?{doubts}"), Tone::Bad),
    };
    app.appearance.span(text, tone)
}

/// Returns the client or project that the work is for, or in a wide row its agent. A question always says who
/// asks it, and in a project that is the project's runner.
fn owner_name(app: &App, entry: &QueueItem, is_wide: bool) -> Option<String> {
    if let Some(summary) = app.board.summary(entry)
        && summary.client.is_some()
    {
        return summary.client.clone();
    }
    let attempt = &entry.attempt;
    let agent = attempt.agent()?;
    let is_project = app
        .board
        .engine_status
        .config
        .roster
        .project(agent)
        .is_some();
    let asker = attempt.asker().and_then(|id| app.board.get(id));
    let runner = asker.and_then(|item| item.attempt.supervisor_info()?.runner.as_ref());
    match runner {
        Some(runner) if is_project => Some(format!("{runner}@{agent}")),
        _ if is_project || is_wide || asker.is_some() => Some(agent.to_string()),
        _ => None,
    }
}

/// Names what approving sets off, or the kind of a hold that asks for more than a yes. A plain
/// approval has neither.
fn consequence(app: &App, entry: &QueueItem) -> Option<(Phrase, Tone)> {
    let Some(hold) = &entry.hold else {
        return Some((say!("header.unread_one"), Tone::Good));
    };
    if hold.kind != HoldKind::Approval {
        return Some((hold.kind.label(), hold.kind.into()));
    }
    let lanes = &app.board.engine_status.config.settings.lanes;
    let lane = entry.attempt.lane.as_ref().filter(|name| {
        lanes
            .get(*name)
            .is_some_and(|lane| lane.on_decision.is_some())
    });
    let what = match (hold.action(), entry.attempt.proposal(), lane) {
        (Some(action), ..) => Phrase::verbatim(&action.name),
        (_, Some(Proposal::Ask { .. }), _) => say!("row.allow"),
        (_, Some(Proposal::Soul(_)), _) => say!("row.deploy"),
        (.., Some(lane)) => Phrase::verbatim(lane),
        _ => return None,
    };
    Some((say!("row.sets_off", what = what), Tone::Accent))
}

pub fn attempt_cells(app: &App, attempt: &Attempt, width: usize) -> RowCells {
    let mut end = Vec::new();
    if let Some(code) = attempt.exit().nonzero_status()
        && !attempt.is_set_aside()
    {
        end.push(app.appearance.span(format!(" !{code}"), Tone::Warn));
    }
    if let Some(revision) = attempt.revision()
        && revision > 1
    {
        end.push(revision_span(app, revision));
    }
    end.push(elapsed_or_age_span(app, attempt));

    let mut title = title_span(app, attempt, attempt.superseded_by.is_some());
    if attempt.has_state(State::Running)
        && let Some(doing) = app.screen_data.triage.activities.current(&attempt.id)
    {
        let task = truncate_to_width(attempt.title(), width / BUSY_TITLE_DIVISOR);
        title = app
            .appearance
            .span(format!("{task} → {doing}"), Tone::Plain);
    }

    RowCells {
        columns: vec![
            state_span(app, attempt, width),
            status_span(app, attempt),
            agent_span(app, attempt, width),
        ],
        title,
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
    if app.board.is_waiting_for_answer(attempt) {
        let text = app.appearance.translate(&say!("outcome.asking"));
        return app.appearance.span(format!("‖ {text}"), Tone::Warn);
    }
    if attempt.is_set_aside()
        && let Some(label) = attempt.state_label()
    {
        let text = app.appearance.translate(&label);
        return app.appearance.span(format!("– {text}"), Tone::Muted);
    }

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
    } else if let Some(label) = attempt.state_label() {
        app.appearance.translate(&label)
    } else {
        "–".into()
    };
    app.appearance.span(format!("{symbol} {text}"), tone)
}

fn spinner_symbol(now: Timestamp) -> &'static str {
    let frame = now.as_duration().unsigned_abs().as_millis() / SPINNER_FRAME.as_millis();
    SPINNER[(frame % SPINNER.len() as u128) as usize]
}

fn status_span(app: &App, attempt: &Attempt) -> Span<'static> {
    match attempt.telling_status() {
        Some(status) => app.appearance.phrase_span(&status.label(), status.into()),
        None => Span::default(),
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
