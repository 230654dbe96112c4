//! The row of an attempt in each pane: a few words in columns, the title, and a note at the end.

use std::ops::Range;

use ratatui::text::Span;

use crate::hub::Item;
use crate::hub::task::{Progress, progress};
use crate::memory::rank::Source;
use crate::model::attempt::Attempt;
use crate::model::audit::Line;
use crate::model::decision::Verb;
use crate::model::phrase::say;
use crate::model::text::{clip, fit, visible_line};
use crate::model::time::{age, elapsed};
use crate::model::words::{Risk, State, Status, Vocabulary, Word};
use crate::tui::look::Tone;
use crate::tui::sheet::{Spans, clipped, padded};
use crate::tui::state::{App, BEAT, Pane};
use ratatui::style::Stylize;

const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];
/// From this width a row also names the agent.
const WIDE: usize = 52;
const WIDEST_COLUMN: usize = 16;

struct Cells {
    columns: Spans,
    title: Span<'static>,
    end: Spans,
}

/// The rows in view, with each column as wide as its widest word.
pub fn rows(app: &App, pane: Pane, items: &[&Item], width: usize) -> Vec<Spans> {
    let cells = |item: &&Item| match pane {
        Pane::Needs => hold(app, item, width),
        Pane::Tasks => task(app, &item.attempt, width),
        Pane::Verdicts => verdict(app, &item.attempt, width),
        _ => attempt(app, &item.attempt, width),
    };
    aligned(items.iter().map(cells).collect(), width)
}

/// The rows of the memory, or of the schedules.
pub fn others(app: &App, pane: Pane, shown: Range<usize>, width: usize) -> Vec<Spans> {
    let (look, board) = (&app.look, &app.board);
    let cells = |index: usize| {
        if pane == Pane::Memory {
            let card = board.cards.as_ref()?.get(index)?;
            let tone = if card.source == Source::Lesson { Tone::Accent } else { Tone::Quiet };
            return Some(Cells {
                columns: vec![look.say(&card.source.label(), tone)],
                title: look.span(&card.title, Tone::Plain),
                end: Vec::new(),
            });
        }
        let one = board.facts.schedules.get(index)?;
        let next = one.next.map_or_else(
            || look.words(&say!("schedule.off")),
            |at| one.schedule.zone.to_datetime(at).strftime("%m-%d %H:%M").to_string(),
        );
        let failed =
            one.history.runs.first().is_some_and(|run| run.error.is_some()).then(|| look.span(" !", Tone::Warn));
        let end = failed.into_iter().chain([look.span(format!(" {next}"), Tone::Quiet)]).collect();
        Some(Cells {
            columns: Vec::new(),
            title: look.span(&*one.name, if one.schedule.enabled { Tone::Plain } else { Tone::Quiet }),
            end,
        })
    };
    aligned(shown.filter_map(cells).collect(), width)
}

pub fn audited(app: &App, shown: Range<usize>, width: usize) -> Vec<Spans> {
    let look = &app.look;
    let cells = |line: &Line| {
        let (entry, about) = (&line.entry, &line.entry.about);
        let tone = match (about.decision, about.state) {
            (Some(Verb::Approve), _) => Tone::Good,
            (Some(Verb::Escalate), _) => Tone::Owner,
            (Some(_), _) => Tone::Warn,
            (_, Some(State::Failed)) => Tone::Bad,
            _ => Tone::Quiet,
        };
        let by = (width >= WIDE).then(|| look.span(visible_line(&entry.by), Tone::Quiet));
        Cells {
            columns: [look.say(&entry.what(), tone)].into_iter().chain(by).collect(),
            title: look.span(visible_line(&entry.title), Tone::Plain),
            end: vec![look.span(format!(" {}", look.words(&age(entry.at, app.now))), Tone::Quiet)],
        }
    };
    aligned(app.board.lines().get(shown).unwrap_or_default().iter().map(cells).collect(), width)
}

fn aligned(all: Vec<Cells>, width: usize) -> Vec<Spans> {
    let widest = |index: usize| {
        all.iter().filter_map(|cells| cells.columns.get(index)).map(Span::width).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let widths: Vec<usize> = (0..all.first().map_or(0, |cells| cells.columns.len())).map(widest).collect();
    let row = |Cells { columns, title, end }: Cells| {
        let columns = columns.into_iter().zip(&widths).filter(|(_, width)| **width > 0);
        let columns =
            columns.map(|(span, width)| Span::styled(fit(&visible_line(&span.content), *width) + " ", span.style));
        let room = width.saturating_sub(super::width(&end));
        padded(clipped(columns.chain([title]).collect(), room), room).into_iter().chain(end).collect()
    };
    all.into_iter().map(row).collect()
}

fn agent(app: &App, attempt: &Attempt, width: usize) -> Span<'static> {
    app.look.span(if width >= WIDE { clip(doer(attempt), 10) } else { String::new() }, Tone::Quiet)
}

fn doer(attempt: &Attempt) -> &str {
    let named = attempt.action().map(|action| action.name.as_str()).or(attempt.agent().map(|name| &**name));
    named.or(attempt.lane.as_deref().filter(|_| !attempt.is_record())).unwrap_or("–")
}

fn title(app: &App, attempt: &Attempt, past: bool) -> Span<'static> {
    app.look.span(attempt.title(), if past { Tone::Quiet } else { Tone::Plain })
}

fn since(app: &App, attempt: &Attempt) -> Span<'static> {
    app.look.span(format!(" {}", app.look.words(&age(attempt.updated(), app.now))), Tone::Quiet)
}

fn revision(app: &App, attempt: &Attempt, from: u32) -> Option<Span<'static>> {
    attempt.revision().filter(|number| *number >= from).map(|number| app.look.span(format!(" r{number}"), Tone::Quiet))
}

fn hold(app: &App, item: &Item, width: usize) -> Cells {
    let (look, attempt) = (&app.look, &item.attempt);
    let decided = item.hold_history().and_then(|history| history.unapplied());
    let word = match (decided, &item.hold) {
        (Some(made), _) => look.say(&made.what.decision.label(), Tone::Good),
        (_, Some(hold)) => look.say(&hold.kind.label(), hold.kind.into()),
        _ => Span::default(),
    };
    let escalated = item.hold.as_ref().is_some_and(|hold| hold.escalated).then(|| look.span(" ↑", Tone::Owner));
    let risky = (attempt.risk() == Some(Risk::High)).then(|| look.span(" !", Tone::Bad));
    let when = match decided.map(|made| app.seconds_until(made.what.effective_at)) {
        Some(seconds) => look.span(format!(" ✓ {}", look.words(&say!("header.seconds", n = seconds))), Tone::Good),
        None => since(app, attempt),
    };
    let end = [escalated, risky, revision(app, attempt, 2), Some(when)].into_iter().flatten().collect();
    Cells { columns: vec![word, agent(app, attempt, width)], title: title(app, attempt, decided.is_some()), end }
}

fn attempt(app: &App, attempt: &Attempt, width: usize) -> Cells {
    let (look, state) = (&app.look, attempt.state());
    // Only what Sophie runs is known to be alive. Nothing else moves, so an idle console stays still.
    let moves = attempt.is_live() && attempt.run_here;
    let beat = app.now.as_duration().unsigned_abs().as_millis() / BEAT.as_millis() % SPINNER.len() as u128;
    let sign = match state {
        _ if moves => SPINNER[beat as usize],
        Some(Word::Known(State::Running | State::Verifying)) => "●",
        Some(Word::Known(State::Succeeded)) => "✓",
        Some(Word::Known(State::Failed)) => "✗",
        Some(Word::Known(State::Waiting)) => "‖",
        Some(Word::Unknown(_)) => "?",
        Some(Word::Known(State::Queued)) | None => "·",
    };
    let tone = state.as_ref().map_or(Tone::Quiet, Tone::from);
    // Where there is little room, the sign says that all is well, and the word's place goes to who did it.
    let word = match state {
        _ if width < WIDE && !matches!(tone, Tone::Warn | Tone::Bad) => clip(doer(attempt), 8),
        state => state.map_or("–".into(), |state| look.words(&state.label())),
    };
    let state = look.span(format!("{sign} {word}"), tone);
    let status =
        attempt.status().map_or_else(|| look.span("–", Tone::Quiet), |status| look.say(&status.label(), status.into()));
    let telling = attempt.status().is_some_and(|status| *status != Word::Known(Status::Done));
    let status = if width >= WIDE || telling { status } else { Span::default() };
    let exit = attempt.exit().abnormal().map(|code| look.span(format!(" !{code}"), Tone::Warn));
    let started = attempt.recorded().and_then(|file| file.started_at).filter(|_| moves);
    let when =
        started.map_or_else(|| since(app, attempt), |at| look.span(format!(" {}", elapsed(at, app.now)), Tone::Accent));
    Cells {
        columns: vec![state, status, agent(app, attempt, width)],
        title: title(app, attempt, attempt.superseded_by.is_some()),
        end: [exit, revision(app, attempt, 2), Some(when)].into_iter().flatten().collect(),
    }
}

fn verdict(app: &App, attempt: &Attempt, width: usize) -> Cells {
    let word = attempt.verdict().map(|verdict| app.look.say(&verdict.label(), verdict.into())).unwrap_or_default();
    Cells {
        columns: vec![word, agent(app, attempt, width)],
        title: title(app, attempt, attempt.superseded_by.is_some()),
        end: revision(app, attempt, 1).into_iter().collect(),
    }
}

fn task(app: &App, intake: &Attempt, width: usize) -> Cells {
    let parts = intake.task().into_iter().flat_map(|task| app.board.parts(task));
    let progress = progress(parts.map(|item| &**item));
    let (sign, tone) = match progress {
        Progress::Waiting => ("!", Tone::Warn),
        Progress::Running => ("●", Tone::Accent),
        Progress::Queued => ("·", Tone::Quiet),
        Progress::Done | Progress::Released => ("✓", Tone::Good),
        Progress::Stopped => ("✗", Tone::Quiet),
    };
    let word = if intake.is_unread() { say!("header.unread_one") } else { progress.label() };
    let title = title(app, intake, progress == Progress::Stopped);
    Cells {
        columns: vec![app.look.span(format!("{sign} {}", app.look.words(&word)), tone), agent(app, intake, width)],
        title: if intake.is_unread() { title.bold() } else { title },
        end: vec![since(app, intake)],
    }
}
