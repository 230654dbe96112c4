//! The Triage screen's three lists of attempts: those that are held, all of them, and the reviews.

use std::ops::Range;

use ratatui::text::Span;

use super::render_empty_queue_or;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_to_width;
use crate::base::time::format_elapsed;
use crate::base::vocabulary::{ParsedWord, Risk, State, Status, Vocabulary};
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::tui::detail::{Spans, TextPage};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::row::{
    MIN_WIDE_ROW_WIDTH, RowCells, age_span, agent_span, align_columns, performer_name, title_span,
};
use crate::tui::screen::Pane;
use crate::tui::screens::RowId;
use crate::tui::state::{App, ItemList, SPINNER_FRAME};
use crate::tui::theme::Tone;

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];

pub struct HoldsPane;

impl Pane for HoldsPane {
    fn name(&self) -> Phrase {
        say!("pane.needs")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.holds.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        row_id_in(&app.board.holds, index)
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.holds.get(index))
            .map(|item| hold_cells(app, item, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        app.no_match_text_or(say!("vacant.needs"))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        position_in(app, &app.board.holds, row)
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        let key = app.keymap.key_label(ConsoleCommand::NextPane);
        let text = app.no_match_text_or(say!("sheet.all_done", key = key));
        render_empty_queue_or(page, app, text);
    }

    /// A decided hold stays listed during its undo window, but no longer needs the operator.
    fn title_count(&self, app: &App) -> usize {
        if app.board.filter().is_empty() {
            app.board.open_hold_count()
        } else {
            self.row_count(app)
        }
    }
}

pub struct AttemptsPane;

impl Pane for AttemptsPane {
    fn name(&self) -> Phrase {
        say!("pane.attempts")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.attempts.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        row_id_in(&app.board.attempts, index)
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.attempts.get(index))
            .map(|item| attempt_cells(app, &item.attempt, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        let key = app.keymap.key_label(ConsoleCommand::NewTask);
        app.no_match_text_or(say!("vacant.attempts", key = key))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        position_in(app, &app.board.attempts, row)
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }
}

pub struct VerdictsPane;

impl Pane for VerdictsPane {
    fn name(&self) -> Phrase {
        say!("pane.verdicts")
    }

    fn row_count(&self, app: &App) -> usize {
        app.board.verdicts.len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        row_id_in(&app.board.verdicts, index)
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| app.board.verdicts.get(index))
            .map(|item| verdict_cells(app, &item.attempt, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        app.no_match_text_or(say!("vacant.verdicts"))
    }

    fn position(&self, app: &App, row: &RowId) -> Option<usize> {
        position_in(app, &app.board.verdicts, row)
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        render_empty_queue_or(page, app, self.empty_text(app));
    }
}

fn row_id_in(list: &ItemList, index: usize) -> Option<RowId> {
    Some(RowId::Attempt(list.get(index)?.attempt.id.clone()))
}

fn position_in(app: &App, list: &ItemList, row: &RowId) -> Option<usize> {
    let RowId::Attempt(id) = row else {
        return None;
    };
    list.position(app.board.get(id)?)
}

fn hold_cells(app: &App, item: &QueueItem, width: usize) -> RowCells {
    let (appearance, attempt) = (&app.appearance, &item.attempt);
    let decided = item
        .hold_history()
        .and_then(|history| history.unapplied_decision());
    let word = match (decided, &item.hold) {
        (Some(made), _) => appearance.phrase_span(&made.decision.decision.label(), Tone::Good),
        (_, Some(hold)) => appearance.phrase_span(&hold.kind.label(), hold.kind.into()),
        _ => Span::default(),
    };
    let escalated = item
        .hold
        .as_ref()
        .is_some_and(|hold| hold.is_escalated)
        .then(|| appearance.span(" ↑", Tone::Owner));
    let risky = (attempt.risk() == Some(Risk::High)).then(|| appearance.span(" !", Tone::Bad));
    let when = match decided.map(|made| app.seconds_until(made.decision.effective_at)) {
        Some(seconds) => appearance.span(
            format!(
                " ✓ {}",
                appearance.translate(&say!("header.seconds", n = seconds))
            ),
            Tone::Good,
        ),
        None => age_span(app, attempt),
    };
    let end = [escalated, risky, revision_span(app, attempt, 2), Some(when)]
        .into_iter()
        .flatten()
        .collect();
    RowCells {
        columns: vec![word, agent_span(app, attempt, width)],
        title: title_span(app, attempt, decided.is_some()),
        end,
    }
}

fn attempt_cells(app: &App, attempt: &Attempt, width: usize) -> RowCells {
    let (appearance, state) = (&app.appearance, attempt.state());
    // Only what Sophie runs is known to be alive. Nothing else moves, so an idle console stays still.
    let moves = attempt.is_in_progress() && attempt.in_own_lane;
    let beat = app.now.as_duration().unsigned_abs().as_millis() / SPINNER_FRAME.as_millis()
        % SPINNER.len() as u128;
    let sign = match state {
        _ if moves => SPINNER[beat as usize],
        Some(ParsedWord::Known(State::Running | State::Verifying)) => "●",
        Some(ParsedWord::Known(State::Succeeded)) => "✓",
        Some(ParsedWord::Known(State::Failed)) => "✗",
        Some(ParsedWord::Known(State::Waiting)) => "‖",
        Some(ParsedWord::Unknown(_)) => "?",
        Some(ParsedWord::Known(State::Queued)) | None => "·",
    };
    let tone = state.as_ref().map_or(Tone::Muted, Tone::from);
    // Where there is little room, the sign says that all is well, and the word's place goes to who did it.
    let word = match state {
        _ if width < MIN_WIDE_ROW_WIDTH && !matches!(tone, Tone::Warn | Tone::Bad) => {
            truncate_to_width(performer_name(attempt), 8)
        }
        state => state.map_or("–".into(), |state| appearance.translate(&state.label())),
    };
    let state = appearance.span(format!("{sign} {word}"), tone);
    let status = attempt.status().map_or_else(
        || appearance.span("–", Tone::Muted),
        |status| appearance.phrase_span(&status.label(), status.into()),
    );
    let telling = attempt
        .status()
        .is_some_and(|status| *status != ParsedWord::Known(Status::Done));
    let status = if width >= MIN_WIDE_ROW_WIDTH || telling {
        status
    } else {
        Span::default()
    };
    let exit = attempt
        .exit()
        .nonzero_status()
        .map(|code| appearance.span(format!(" !{code}"), Tone::Warn));
    let started = attempt
        .parsed_state()
        .and_then(|file| file.started_at)
        .filter(|_| moves);
    let when = started.map_or_else(
        || age_span(app, attempt),
        |at| appearance.span(format!(" {}", format_elapsed(at, app.now)), Tone::Accent),
    );
    RowCells {
        columns: vec![state, status, agent_span(app, attempt, width)],
        title: title_span(app, attempt, attempt.superseded_by.is_some()),
        end: [exit, revision_span(app, attempt, 2), Some(when)]
            .into_iter()
            .flatten()
            .collect(),
    }
}

fn verdict_cells(app: &App, attempt: &Attempt, width: usize) -> RowCells {
    let word = attempt
        .verdict()
        .map(|verdict| app.appearance.phrase_span(&verdict.label(), verdict.into()))
        .unwrap_or_default();
    RowCells {
        columns: vec![word, agent_span(app, attempt, width)],
        title: title_span(app, attempt, attempt.superseded_by.is_some()),
        end: revision_span(app, attempt, 1).into_iter().collect(),
    }
}

fn revision_span(app: &App, attempt: &Attempt, from: u32) -> Option<Span<'static>> {
    attempt
        .revision()
        .filter(|number| *number >= from)
        .map(|number| app.appearance.span(format!(" r{number}"), Tone::Muted))
}
