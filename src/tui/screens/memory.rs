//! The Memory screen: the cards of the workspace's memory. The filter is its search box.

use std::ops::Range;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::RowId;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::document::header::DocumentHeader;
use crate::memory::MemoryResults;
use crate::memory::browse::{MemoryCard, browse_memory};
use crate::memory::proposed_lessons::accept_proposed_lesson;
use crate::memory::rank::MemorySource;
use crate::tui::detail::{Spans, TextPage, render_markdown};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::row::{RowCells, align_columns};
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenCommand, ScreenEvent, ScreenJob};
use crate::tui::state::App;
use crate::tui::theme::Tone;

/// The memory's files are not watched, so they are read again this often while they are shown.
const RELOAD_INTERVAL: SignedDuration = SignedDuration::from_secs(3);
/// The detail cuts a longer card. The editor shows all of it.
const MAX_CARD_CHARS: usize = 64 << 10;

const CARDS: PaneRef = &CardsPane;

#[derive(Default)]
pub struct MemoryData {
    /// None until the memory has been read.
    cards: Option<Vec<MemoryCard>>,
    /// Why parts of the memory could not be read.
    problems: Vec<Phrase>,
    last_search: Option<Search>,
}

struct Search {
    query: String,
    /// None while the search runs.
    finished_at: Option<Timestamp>,
}

pub struct MemoryScreen;

impl Screen for MemoryScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Memory
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[CARDS]
    }

    fn key_hints(&self, _app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{Filter, Lesson, Right, Source};
        &[Lesson, Filter, Source, Right]
    }

    /// On a proposed lesson, the Lesson key accepts it.
    fn own_command(&self, app: &App, command: ConsoleCommand) -> Option<ScreenCommand> {
        if command != ConsoleCommand::Lesson || selected_proposal(app).is_none() {
            return None;
        }
        Some(ScreenCommand {
            label: command.label(),
            availability: Ok(()),
            run: accept_proposal,
        })
    }

    fn load_if_stale(&self, app: &mut App) {
        if !needs_search(app) {
            return;
        }
        let query = app.board.filter().to_owned();
        app.screen_data.memory.last_search = Some(Search {
            query: query.clone(),
            finished_at: None,
        });
        app.start_screen_job(ScreenJob::new(
            "search memory",
            move |ctx| browse_memory(ctx, &query),
            on_search_finished,
        ));
    }

    fn needs_ticks(&self, _app: &App) -> bool {
        true
    }

    fn on_event(&self, app: &mut App, event: ScreenEvent) {
        // As a filter on another screen, the search would hide most of the queue.
        if let ScreenEvent::Closing = event {
            app.set_filter("");
        }
    }
}

fn selected_proposal(app: &App) -> Option<&String> {
    if app.pane != CARDS {
        return None;
    }
    let card = cards(app).get(app.cursor(CARDS).index)?;
    card.proposal.as_ref()
}

fn accept_proposal(app: &mut App) {
    let Some(id) = selected_proposal(app).cloned() else {
        return;
    };
    app.start_screen_job(ScreenJob::new(
        "accept lesson",
        move |ctx| accept_proposed_lesson(ctx, &id),
        |app, outcome| match outcome {
            Ok(lesson) => {
                app.screen_data.memory.last_search = None;
                app.show_notice(
                    say!("notice.lesson_kept", text = lesson.entry.text),
                    Tone::Good,
                );
            }
            Err(error) => app.show_error(error.cause),
        },
    ));
}

fn needs_search(app: &App) -> bool {
    let Some(search) = &app.screen_data.memory.last_search else {
        return true;
    };
    // One search runs at a time, so that a late answer cannot replace a newer one.
    let Some(finished_at) = search.finished_at else {
        return false;
    };
    search.query != app.board.filter() || app.now.duration_since(finished_at) >= RELOAD_INTERVAL
}

fn on_search_finished(app: &mut App, result: Result<MemoryResults<Vec<MemoryCard>>>) {
    let memory = &mut app.screen_data.memory;
    if let Some(search) = &mut memory.last_search {
        search.finished_at = Some(app.now);
    }
    match result {
        Ok(MemoryResults { found, problems }) => {
            memory.cards = Some(found);
            memory.problems = problems.iter().map(|problem| problem.phrase()).collect();
        }
        Err(error) => {
            memory.cards = Some(Vec::new());
            memory.problems = vec![error.cause];
        }
    }
    app.detail.needs_layout = true;

    // If the selected card has gone, a search selects its best match, and browsing stays in place.
    let fallback_index = if app.board.filter().is_empty() {
        app.cursor(CARDS).index
    } else {
        0
    };
    app.sync_cursor_or_move_to(CARDS, fallback_index);
}

struct CardsPane;

impl Pane for CardsPane {
    fn name(&self) -> Phrase {
        say!("pane.memory")
    }

    fn row_count(&self, app: &App) -> usize {
        cards(app).len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        let card = cards(app).get(index)?;
        Some(RowId::MemoryCard(
            card.path.clone(),
            card.line,
            card.title.clone(),
        ))
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| cards(app).get(index))
            .map(|card| card_cells(app, card));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        if app.screen_data.memory.cards.is_none() {
            return say!("sheet.reading");
        }
        app.no_match_text_or(say!("vacant.memory"))
    }

    fn render_detail(&self, page: &mut TextPage, app: &App, row: &RowId) {
        let index = self.position(app, row);
        match index.and_then(|index| cards(app).get(index)) {
            Some(card) => render_card(page, app, card),
            None => page.push_phrase(&say!("sheet.gone"), Tone::Warn),
        }
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        page.push_phrase_with_hint(&self.empty_text(app), Tone::Plain);
        render_problems(page, app);
    }

    fn source_location(&self, _app: &App, row: &RowId) -> Option<(PathBuf, usize)> {
        match row {
            RowId::MemoryCard(path, line, _) => Some((path.clone(), *line)),
            _ => None,
        }
    }
}

fn cards(app: &App) -> &[MemoryCard] {
    app.screen_data.memory.cards.as_deref().unwrap_or_default()
}

fn card_cells(app: &App, card: &MemoryCard) -> RowCells {
    let tone = if card.source == MemorySource::Lesson {
        Tone::Accent
    } else {
        Tone::Muted
    };
    let (label, tone) = match card.proposal {
        Some(_) => (say!("learned.proposal"), Tone::Warn),
        None => (card.source.label(), tone),
    };
    RowCells {
        columns: vec![app.appearance.phrase_span(&label, tone)],
        title: app.appearance.span(&card.title, Tone::Plain),
        end: Vec::new(),
    }
}

fn render_card(page: &mut TextPage, app: &App, card: &MemoryCard) {
    let mut labels = vec![app.appearance.translate(&card.source.label())];
    labels.extend_from_slice(&card.labels);
    page.push_title(&labels.join(" · "));
    let location = format!("{}:{}", card.path.display(), card.line);
    page.push_wrapped(vec![app.appearance.span(location, Tone::Muted)]);
    render_problems(page, app);
    page.push_blank_line();

    let text = truncate_chars(&card.text, MAX_CARD_CHARS);
    render_markdown(page, &DocumentHeader::parse(&text).body());
}

fn render_problems(page: &mut TextPage, app: &App) {
    for problem in &app.screen_data.memory.problems {
        page.push_bullet("!", Tone::Warn, problem);
    }
}
