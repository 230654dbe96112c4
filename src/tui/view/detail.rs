//! The detail on the right of the screen: its border, its tabs, and the lines that are in view.
//! The lines themselves are laid out by [`crate::tui::detail`].

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::canvas::{Canvas, ScrollPosition, nth_row, skip_columns};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::tui::message::HitTarget;
use crate::tui::search_index::MAX_COUNTED_MATCHES;
use crate::tui::state::{App, DetailTab};
use crate::tui::theme::Tone;

impl Canvas<'_> {
    pub(super) fn draw_detail(&mut self) {
        let app = self.app;
        let area = app.layout.detail;
        let text_area = app.layout.detail_text_area();
        if text_area.is_empty() {
            return;
        }

        let tone = if app.detail_focused {
            Tone::Accent
        } else {
            Tone::Muted
        };
        let title_area = self.draw_border(area, tone);
        self.add_hit_target(area, HitTarget::Detail);
        if app.selected_item().is_some() {
            self.draw_detail_tabs(title_area);
        }
        self.draw_detail_text(text_area);

        self.draw_passage_marks(text_area);

        let scroll = match &app.detail.view.window {
            Some(window) => ScrollPosition {
                first_visible: window.top.row,
                visible_rows: window.visible_rows.len(),
                total_rows: window.total_rows,
            },
            None => ScrollPosition {
                first_visible: app.detail.scroll,
                visible_rows: app.detail.visible_rows,
                total_rows: app.detail.view.body.len(),
            },
        };
        self.draw_scrollbar(area, scroll, tone);

        let mut bottom = skip_columns(nth_row(area, usize::from(area.height) - 1), 1);
        bottom.width = bottom.width.saturating_sub(2);
        if let Some(note) = bottom_border_note(app) {
            let note = app.appearance.span(format!(" {note} "), tone);
            bottom.width -= self.draw_spans_right(bottom, vec![note]).width;
        }
        // The head of a hold has no room for what was asked.
        if let Some(item) = app.selected_item()
            && item.hold.is_some()
        {
            let title = format!(" {} ", item.attempt.title());
            self.draw_span(bottom, app.appearance.span(title, Tone::Muted));
        }
    }

    /// Draws the whole head, and under it the body from where it is scrolled to.
    fn draw_detail_text(&mut self, area: Rect) {
        let view = &self.app.detail.view;
        let scroll = self.app.detail.scroll;
        let head = view.head.iter().zip(0..);
        let body = view
            .body
            .iter()
            .skip(scroll)
            .zip(view.head.len() + scroll..);
        for ((line, line_index), row) in head.chain(body).zip(area.rows()) {
            self.draw_line(row, line);
            if let Some(part) = view.part_at_line(line_index) {
                self.add_hit_target(row, HitTarget::Part(part));
            }
        }
    }

    /// Draws the tabs that fit. An arrow at either end shows that there are more.
    fn draw_detail_tabs(&mut self, mut room: Rect) {
        let app = self.app;
        let tabs = app.detail.tabs();
        let visible = visible_tab_range(app, &tabs, room.width.into());

        for index in visible.clone() {
            let tab = tabs[index];
            let prefix = if index == visible.start && index > 0 {
                "‹"
            } else {
                " "
            };
            let spans = vec![
                app.appearance.span(prefix, Tone::Muted),
                tab_label(app, tab),
            ];
            let covered = self.draw_spans(room, spans);
            self.add_hit_target(covered, HitTarget::Tab(tab));
            room = skip_columns(room, covered.width.into());
        }
        let suffix = if visible.end < tabs.len() { "›" } else { " " };
        self.draw_span(room, app.appearance.span(suffix, Tone::Muted));
    }
}

/// Leaves out the tab that is farthest from the open one, until the rest fit in `width`.
fn visible_tab_range(app: &App, tabs: &[DetailTab], width: usize) -> Range<usize> {
    let open_tab = app.detail.tab();
    let open_index = tabs.iter().position(|tab| *tab == open_tab).unwrap_or(0);
    let mut visible = 0..tabs.len();
    while visible.len() > 1 && tabs_width(app, &tabs[visible.clone()]) > width {
        if open_index.abs_diff(visible.start) > open_index.abs_diff(visible.end - 1) {
            visible.start += 1;
        } else {
            visible.end -= 1;
        }
    }
    visible
}

/// The width includes one column before each tab and one after the last.
fn tabs_width(app: &App, tabs: &[DetailTab]) -> usize {
    let labels_width: usize = tabs.iter().map(|tab| tab_label(app, *tab).width()).sum();
    labels_width + tabs.len() + 1
}

fn tab_label(app: &App, tab: DetailTab) -> Span<'static> {
    let name = app.appearance.translate(&tab.label());
    if tab == app.detail.tab() {
        app.appearance
            .span(format!("[{name}]"), Tone::Accent)
            .bold()
    } else {
        app.appearance.span(name, Tone::Muted)
    }
}

/// Says that a running attempt's log is being followed, how often the search matches, or which doubt or
/// part is selected, as in "2/5".
fn bottom_border_note(app: &App) -> Option<String> {
    let detail = &app.detail;
    let is_running = app
        .selected_item()
        .is_some_and(|item| item.attempt.is_in_progress());
    if detail.tab() == DetailTab::Log && is_running && detail.is_following_log() {
        Some(app.appearance.translate(&say!("sheet.following")))
    } else if let Some(search) = &detail.search
        && !search.query.is_empty()
    {
        let phrase = match search.match_count {
            MAX_COUNTED_MATCHES => say!("sheet.many_matches", n = MAX_COUNTED_MATCHES),
            count => say!("sheet.matches", n = count),
        };
        Some(app.appearance.translate(&phrase))
    } else if detail.tab() == DetailTab::Report
        && let Some(stop) = detail
            .view
            .stops
            .iter()
            .position(|stop| Some(*stop) == detail.selected_passage)
    {
        let phrase = say!(
            "sheet.nth_doubt",
            number = stop + 1,
            total = detail.view.stops.len()
        );
        Some(app.appearance.translate(&phrase))
    } else if detail.view.part_count > 1 {
        Some(format!(
            "{}/{}",
            detail.selected_part + 1,
            detail.view.part_count
        ))
    } else {
        None
    }
}
