//! The panes: the lists on the left of the screen. Only the rows in view are rendered.

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};

use super::canvas::{Canvas, ScrollPosition, nth_row, skip_columns, skip_first_row};
use crate::base::phrase::say;
use crate::tui::detail::{Spans, TextPage};
use crate::tui::message::HitTarget;
use crate::tui::screen::PaneRef;
use crate::tui::screens::RowId;
use crate::tui::state::App;
use crate::tui::theme::Tone;

impl Canvas<'_> {
    pub(super) fn draw_pane(&mut self, pane: PaneRef, area: Rect) {
        let app = self.app;
        let row_count = pane.row_count(app);
        let tone = if has_focus(app, pane) {
            Tone::Accent
        } else {
            Tone::Muted
        };
        self.add_hit_target(area, HitTarget::Pane(pane));
        if area.height == 1 {
            // A pane that has no room for a row is only its title.
            let rule = format!("╶{}╴", "─".repeat(area.width.saturating_sub(2).into()));
            self.draw_span(area, app.appearance.span(rule, tone));
            self.draw_spans(skip_columns(area, 1), pane_title(app, pane, row_count));
            return;
        }
        let title_area = self.draw_border(area, tone);
        self.draw_spans(title_area, pane_title(app, pane, row_count));

        let inner = area.inner(Margin::new(1, 1));
        if row_count == 0 {
            self.draw_empty_pane(pane, inner);
            return;
        }
        let scroll = ScrollPosition {
            first_visible: app.cursor(pane).first_visible,
            visible_rows: app.layout.visible_rows(pane),
            total_rows: row_count,
        };
        self.draw_pane_rows(pane, inner, &scroll);
        self.draw_scrollbar(area, scroll, tone);
    }

    fn draw_empty_pane(&mut self, pane: PaneRef, area: Rect) {
        let app = self.app;
        let text = if app.queue_loaded {
            pane.empty_text(app)
        } else {
            say!("sheet.reading")
        };
        let mut page = TextPage::new(&app.appearance, text_width(area));
        page.push_phrase(&text, Tone::Muted);
        page.truncate(area.height.into());
        self.draw_lines(skip_columns(area, 1), &page.lines);
    }

    fn draw_pane_rows(&mut self, pane: PaneRef, mut area: Rect, scroll: &ScrollPosition) {
        let app = self.app;
        let end = scroll
            .total_rows
            .min(scroll.first_visible + scroll.visible_rows);
        let visible = scroll.first_visible..end;
        let mut lines = pane
            .render_rows(app, visible.clone(), text_width(area))
            .into_iter();

        for heading in lines.by_ref().take(pane.heading_rows().into()) {
            self.draw_spans(skip_columns(area, 1), heading);
            area = skip_first_row(area);
        }
        let row_ids = visible.filter_map(|index| pane.row_id_at(app, index));
        for (index, (row_id, text)) in row_ids.zip(lines).enumerate() {
            self.draw_pane_row(pane, nth_row(area, index), row_id, text);
        }
    }

    fn draw_pane_row(&mut self, pane: PaneRef, area: Rect, row_id: RowId, text: Spans) {
        let app = self.app;
        let is_selected = app.pane == pane && app.cursor(pane).selected.as_ref() == Some(&row_id);
        let is_marked = matches!(&row_id, RowId::Attempt(id) if app.marks.contains_key(id));
        let symbol = if is_marked {
            "■"
        } else if is_selected {
            "▸"
        } else {
            " "
        };
        let mut spans = vec![app.appearance.span(symbol, Tone::Accent)];
        spans.extend(text);
        self.draw_spans(area, spans);

        if is_selected {
            let style = if has_focus(app, pane) {
                app.appearance.selection_style()
            } else {
                Style::new().bold()
            };
            self.frame.buffer.set_style(area, style);
        }
        self.add_hit_target(area, HitTarget::Row(pane, row_id));
    }
}

fn has_focus(app: &App, pane: PaneRef) -> bool {
    app.pane == pane && !app.detail_focused
}

/// Returns the width of a pane's text, which leaves one column free on each side.
fn text_width(inner: Rect) -> usize {
    inner.width.saturating_sub(2).into()
}

fn pane_title(app: &App, pane: PaneRef, row_count: usize) -> Spans {
    let tone = if pane.is_alert() && row_count > 0 {
        Tone::Bad
    } else if has_focus(app, pane) {
        Tone::Accent
    } else {
        Tone::Plain
    };
    let name = app.appearance.translate(&pane.name());
    let mut title = vec![app.appearance.span(format!(" {name} "), tone).bold()];
    let count = pane.title_count(app);
    if count > 0 {
        title.push(app.appearance.span(format!("{count} "), tone));
    }
    if let Some(note) = pane.title_note(app) {
        let note = app.appearance.translate(&note);
        title.push(app.appearance.span(format!("· {note} "), Tone::Muted));
    }
    title
}
