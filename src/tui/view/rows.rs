//! The row of an attempt in each pane: a few words in columns, the title, and a note at the end.

use std::ops::Range;

use ratatui::style::Stylize;
use ratatui::text::Span;

use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal_line, fit_to_width, truncate_to_width};
use crate::base::time::{age_phrase, format_elapsed};
use crate::base::vocabulary::{ParsedWord, Risk, State, Status, Vocabulary};
use crate::document::decision::DecisionVerb;
use crate::memory::rank::MemorySource;
use crate::queue::attempt::Attempt;
use crate::queue::audit::entry::AuditLine;
use crate::queue::item::QueueItem;
use crate::queue::task::{TaskProgress, task_progress};
use crate::tui::detail::{Spans, clip_line, pad_line};
use crate::tui::state::{App, Pane, SPINNER_FRAME};
use crate::tui::theme::Tone;

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];
/// From this width a row also names the agent.
const MIN_WIDE_ROW_WIDTH: usize = 52;
const WIDEST_COLUMN: usize = 16;

struct RowCells {
    columns: Spans,
    title: Span<'static>,
    end: Spans,
}

/// The rows in view, with each column as wide as its widest word.
pub fn item_rows(app: &App, pane: Pane, items: &[&QueueItem], width: usize) -> Vec<Spans> {
    let cells = |item: &&QueueItem| match pane {
        Pane::Needs => hold_cells(app, item, width),
        Pane::Tasks => task_cells(app, &item.attempt, width),
        Pane::Verdicts => verdict_cells(app, &item.attempt, width),
        _ => attempt_cells(app, &item.attempt, width),
    };
    align_columns(items.iter().map(cells).collect(), width)
}

/// The rows of the memory, or of the schedules.
pub fn memory_or_schedule_rows(
    app: &App,
    pane: Pane,
    shown: Range<usize>,
    width: usize,
) -> Vec<Spans> {
    let (look, board) = (&app.appearance, &app.board);
    let cells = |index: usize| {
        if pane == Pane::Memory {
            let card = board.memory_cards.as_ref()?.get(index)?;
            let tone = if card.source == MemorySource::Lesson {
                Tone::Accent
            } else {
                Tone::Muted
            };
            return Some(RowCells {
                columns: vec![look.phrase_span(&card.source.label(), tone)],
                title: look.span(&card.title, Tone::Plain),
                end: Vec::new(),
            });
        }
        let one = board.engine_status.schedules.get(index)?;
        let next = one.next_due.map_or_else(
            || look.translate(&say!("schedule.off")),
            |at| {
                one.schedule
                    .zone
                    .to_datetime(at)
                    .strftime("%m-%d %H:%M")
                    .to_string()
            },
        );
        let failed = one
            .history
            .runs
            .first()
            .is_some_and(|run| run.error.is_some())
            .then(|| look.span(" !", Tone::Warn));
        let end = failed
            .into_iter()
            .chain([look.span(format!(" {next}"), Tone::Muted)])
            .collect();
        Some(RowCells {
            columns: Vec::new(),
            title: look.span(
                &*one.name,
                if one.schedule.enabled {
                    Tone::Plain
                } else {
                    Tone::Muted
                },
            ),
            end,
        })
    };
    align_columns(shown.filter_map(cells).collect(), width)
}

pub fn audit_rows(app: &App, shown: Range<usize>, width: usize) -> Vec<Spans> {
    let look = &app.appearance;
    let cells = |line: &AuditLine| {
        let (entry, about) = (&line.entry, &line.entry.about);
        let tone = match (about.decision, about.state) {
            (Some(DecisionVerb::Approve), _) => Tone::Good,
            (Some(DecisionVerb::Escalate), _) => Tone::Owner,
            (Some(_), _) => Tone::Warn,
            (_, Some(State::Failed)) => Tone::Bad,
            _ => Tone::Muted,
        };
        let by = (width >= MIN_WIDE_ROW_WIDTH)
            .then(|| look.span(escape_for_terminal_line(&entry.by), Tone::Muted));
        RowCells {
            columns: [look.phrase_span(&entry.summary_label(), tone)]
                .into_iter()
                .chain(by)
                .collect(),
            title: look.span(escape_for_terminal_line(&entry.title), Tone::Plain),
            end: vec![look.span(
                format!(" {}", look.translate(&age_phrase(entry.at, app.now))),
                Tone::Muted,
            )],
        }
    };
    align_columns(
        app.board
            .audit_lines()
            .get(shown)
            .unwrap_or_default()
            .iter()
            .map(cells)
            .collect(),
        width,
    )
}

fn align_columns(all: Vec<RowCells>, width: usize) -> Vec<Spans> {
    let widest = |index: usize| {
        all.iter()
            .filter_map(|cells| cells.columns.get(index))
            .map(Span::width)
            .max()
            .unwrap_or(0)
            .min(WIDEST_COLUMN)
    };
    let widths: Vec<usize> = (0..all.first().map_or(0, |cells| cells.columns.len()))
        .map(widest)
        .collect();
    let row = |RowCells {
                   columns,
                   title,
                   end,
               }: RowCells| {
        let columns = columns
            .into_iter()
            .zip(&widths)
            .filter(|(_, width)| **width > 0);
        let columns = columns.map(|(span, width)| {
            Span::styled(
                fit_to_width(&escape_for_terminal_line(&span.content), *width) + " ",
                span.style,
            )
        });
        let room = width.saturating_sub(super::spans_width(&end));
        pad_line(clip_line(columns.chain([title]).collect(), room), room)
            .into_iter()
            .chain(end)
            .collect()
    };
    all.into_iter().map(row).collect()
}

fn agent_span(app: &App, attempt: &Attempt, width: usize) -> Span<'static> {
    app.appearance.span(
        if width >= MIN_WIDE_ROW_WIDTH {
            truncate_to_width(performer_name(attempt), 10)
        } else {
            String::new()
        },
        Tone::Muted,
    )
}

fn performer_name(attempt: &Attempt) -> &str {
    let named = attempt
        .action()
        .map(|action| action.name.as_str())
        .or(attempt.agent().map(|name| &**name));
    named
        .or(attempt.lane.as_deref().filter(|_| !attempt.is_hub_record()))
        .unwrap_or("–")
}

fn title_span(app: &App, attempt: &Attempt, past: bool) -> Span<'static> {
    app.appearance.span(
        attempt.title(),
        if past { Tone::Muted } else { Tone::Plain },
    )
}

fn age_span(app: &App, attempt: &Attempt) -> Span<'static> {
    app.appearance.span(
        format!(
            " {}",
            app.appearance
                .translate(&age_phrase(attempt.updated_at(), app.now))
        ),
        Tone::Muted,
    )
}

fn revision_span(app: &App, attempt: &Attempt, from: u32) -> Option<Span<'static>> {
    attempt
        .revision()
        .filter(|number| *number >= from)
        .map(|number| app.appearance.span(format!(" r{number}"), Tone::Muted))
}

fn hold_cells(app: &App, item: &QueueItem, width: usize) -> RowCells {
    let (look, attempt) = (&app.appearance, &item.attempt);
    let decided = item
        .hold_history()
        .and_then(|history| history.unapplied_decision());
    let word = match (decided, &item.hold) {
        (Some(made), _) => look.phrase_span(&made.decision.decision.label(), Tone::Good),
        (_, Some(hold)) => look.phrase_span(&hold.kind.label(), hold.kind.into()),
        _ => Span::default(),
    };
    let escalated = item
        .hold
        .as_ref()
        .is_some_and(|hold| hold.escalated)
        .then(|| look.span(" ↑", Tone::Owner));
    let risky = (attempt.risk() == Some(Risk::High)).then(|| look.span(" !", Tone::Bad));
    let when = match decided.map(|made| app.seconds_until(made.decision.effective_at)) {
        Some(seconds) => look.span(
            format!(
                " ✓ {}",
                look.translate(&say!("header.seconds", n = seconds))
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
    let (look, state) = (&app.appearance, attempt.state());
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
        state => state.map_or("–".into(), |state| look.translate(&state.label())),
    };
    let state = look.span(format!("{sign} {word}"), tone);
    let status = attempt.status().map_or_else(
        || look.span("–", Tone::Muted),
        |status| look.phrase_span(&status.label(), status.into()),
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
        .map(|code| look.span(format!(" !{code}"), Tone::Warn));
    let started = attempt
        .parsed_state()
        .and_then(|file| file.started_at)
        .filter(|_| moves);
    let when = started.map_or_else(
        || age_span(app, attempt),
        |at| look.span(format!(" {}", format_elapsed(at, app.now)), Tone::Accent),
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

fn task_cells(app: &App, intake: &Attempt, width: usize) -> RowCells {
    let parts = intake
        .task()
        .into_iter()
        .flat_map(|task| app.board.task_items(task));
    let progress = task_progress(parts.map(|item| &**item));
    let (sign, tone) = match progress {
        TaskProgress::Waiting => ("!", Tone::Warn),
        TaskProgress::Running => ("●", Tone::Accent),
        TaskProgress::Queued => ("·", Tone::Muted),
        TaskProgress::Done | TaskProgress::Released => ("✓", Tone::Good),
        TaskProgress::Stopped => ("✗", Tone::Muted),
    };
    let word = if intake.is_unread() {
        say!("header.unread_one")
    } else {
        progress.label()
    };
    let title = title_span(app, intake, progress == TaskProgress::Stopped);
    RowCells {
        columns: vec![
            app.appearance
                .span(format!("{sign} {}", app.appearance.translate(&word)), tone),
            agent_span(app, intake, width),
        ],
        title: if intake.is_unread() {
            title.bold()
        } else {
            title
        },
        end: vec![age_span(app, intake)],
    }
}
