//! The top row: the screens' tabs, the filter and the workspace on the left, and the status on the
//! right.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::canvas::{Canvas, skip_columns};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::engine::EngineMode;
use crate::tui::detail::{Spans, spans_width};
use crate::tui::message::HitTarget;
use crate::tui::screen::ScreenRef;
use crate::tui::screens::SCREENS;
use crate::tui::state::App;
use crate::tui::theme::Tone;

const MIN_WORKSPACE_LABEL_WIDTH: u16 = 7;

impl Canvas<'_> {
    /// The status is drawn first, and the rest takes the room that it leaves.
    pub(super) fn draw_header(&mut self) {
        let app = self.app;
        let status_area = self.draw_spans_right(app.layout.header, status_spans(app));
        let mut room = Rect {
            width: status_area.x.saturating_sub(1),
            ..app.layout.header
        };

        let logo = Span::styled(" sophie ", app.appearance.badge_style(Tone::Accent));
        let logo_area = self.draw_span(room, logo);
        room = skip_columns(room, logo_area.width.into());
        if let Some(row) = app.layout.screen_tabs {
            self.draw_screen_tabs(row);
        } else {
            room = self.draw_screen_tabs(room);
        }

        let mut spans = Vec::new();
        if !app.board.filter().is_empty() {
            let filter = format!(" /{} ", app.board.filter());
            spans.push(app.appearance.span(filter, Tone::Accent).bold());
        }
        if room.width >= MIN_WORKSPACE_LABEL_WIDTH {
            let label = format!(" {}", app.workspace_label);
            spans.push(app.appearance.span(label, Tone::Muted));
        }
        self.draw_spans(room, spans);
    }

    /// Returns the room that is left. If the names do not all fit, only the open screen is named.
    fn draw_screen_tabs(&mut self, mut room: Rect) -> Rect {
        let app = self.app;
        let full_width: usize = SCREENS
            .iter()
            .map(|screen| spans_width(&screen_tab(app, *screen, true)))
            .sum();
        let all_names_fit = full_width <= room.width.into();

        for &screen in SCREENS {
            let show_name = all_names_fit || screen == app.screen;
            let covered = self.draw_spans(room, screen_tab(app, screen, show_name));
            self.add_hit_target(covered, HitTarget::Command(screen.open_command()));
            room = skip_columns(room, covered.width.into());
        }
        room
    }
}

fn screen_tab(app: &App, screen: ScreenRef, show_name: bool) -> Spans {
    let command = screen.open_command();
    let mut text = app.keymap.key_label(command);
    if show_name {
        text.push(' ');
        text.push_str(&app.appearance.translate(&command.label()));
    }
    let style = if screen == app.screen {
        app.appearance.style(Tone::Accent).bold().underlined()
    } else {
        app.appearance.style(Tone::Muted)
    };
    vec![" ".into(), Span::styled(text, style), " ".into()]
}

/// Joins the parts of the status with dots. There is no status until the queue has been read.
fn status_spans(app: &App) -> Spans {
    let mut spans = Vec::new();
    if !app.queue_loaded {
        return spans;
    }
    for (phrase, tone) in status_parts(app) {
        if !spans.is_empty() {
            spans.push(app.appearance.span(" · ", Tone::Muted));
        }
        spans.push(app.appearance.phrase_span(&phrase, tone));
    }
    spans.push(" ".into());
    spans
}

fn status_parts(app: &App) -> Vec<(Phrase, Tone)> {
    let mut parts = engine_status_parts(app);
    let unread = app.board.unread_count();
    if unread > 0 {
        parts.push((say!("header.unread", n = unread), Tone::Good));
    }
    if !app.marks.is_empty() {
        parts.push((say!("header.marked", n = app.marks.len()), Tone::Accent));
    }
    match app.board.open_hold_count() {
        0 => parts.push((say!("header.none"), Tone::Muted)),
        holds => parts.push((say!("header.holds", n = holds), Tone::Warn)),
    }
    parts.push(running_count_part(app));
    if let Some(cost) = app.board.spending.total_today(app.now).short_phrase() {
        parts.push((cost, Tone::Plain));
    }
    parts
}

/// Lists the ways in which the engine is not running as usual.
fn engine_status_parts(app: &App) -> Vec<(Phrase, Tone)> {
    let status = &app.board.engine_status;
    let mut parts = Vec::new();
    if app.requested_mode == EngineMode::ReadOnly {
        parts.push((say!("header.read_only"), Tone::Warn));
    }
    if app.needs_trust() {
        parts.push((say!("header.untrusted"), Tone::Warn));
    }
    if let Some(percent) = status.load_percent {
        parts.push((say!("header.reading", n = percent), Tone::Accent));
    }
    if status.paused {
        parts.push((say!("header.paused"), Tone::Warn));
    }
    if status.polling_reason.is_some() {
        parts.push((say!("header.polling"), Tone::Warn));
    }
    let mut warning_count = status.warnings.len();
    if let Some(resting) = status.resting_runners.first() {
        parts.push((resting.clone(), Tone::Warn));
        warning_count = warning_count.saturating_sub(1);
    }
    if warning_count > 0 {
        parts.push((say!("header.warnings", n = warning_count), Tone::Bad));
    }
    parts
}

/// Counts the running attempts. The slots are shown too, unless another program runs some of them.
fn running_count_part(app: &App) -> (Phrase, Tone) {
    let running = app.board.live_attempts().count();
    let all_in_own_lanes = app
        .board
        .live_attempts()
        .all(|item| item.attempt.in_own_lane);
    let phrase = if all_in_own_lanes && app.has_workers() {
        let slots = app.board.engine_status.config.settings.dispatch.slots;
        say!("header.slots", n = running, slots = slots)
    } else {
        say!("header.running", n = running)
    };
    let tone = if running == 0 {
        Tone::Muted
    } else {
        Tone::Plain
    };
    (phrase, tone)
}
