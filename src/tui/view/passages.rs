//! What is drawn over the detail's text: the selected passage, the matches of a search, and the labels
//! by which a passage is picked.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, nth_row, saturating_u16, skip_columns};
use crate::tui::message::HitTarget;
use crate::tui::search_index::fold_case;
use crate::tui::state::{App, DetailTab, PASSAGE_LABELS};
use crate::tui::theme::Tone;

impl Canvas<'_> {
    pub(super) fn draw_passage_marks(&mut self, text_area: Rect) {
        let app = self.app;
        self.draw_search_matches(text_area);
        // The Evidence tab draws its own selection, and a click there selects a part.
        if app.detail.tab() == DetailTab::Evidence {
            return;
        }
        self.add_passage_hit_targets(text_area);

        let Some(spot) = app.detail.selected_spot() else {
            return;
        };
        let style = match app.detail.view.window {
            Some(_) => Style::new().bold(),
            None => Style::new().bold().underlined(),
        };
        for cells in &spot.cells {
            if let Some(area) = cells_area(app, text_area, cells.line, &cells.columns) {
                self.frame.buffer.set_style(area, style);
                let gutter = Rect::new(text_area.x - 1, area.y, 1, 1);
                self.draw_span(gutter, app.appearance.span("▌", Tone::Accent));
            }
        }
    }

    /// Draws a label before each passage in view.
    pub(super) fn draw_passage_labels(&mut self) {
        let app = self.app;
        let text_area = app.layout.detail_text_area();
        self.add_passage_hit_targets(text_area);
        for (spot, label) in app.detail.visible_passages().zip(PASSAGE_LABELS.chars()) {
            let mut cells = spot.cells.iter();
            let Some(mut area) =
                cells.find_map(|cells| cells_area(app, text_area, cells.line, &cells.columns))
            else {
                continue;
            };
            // The column before a passage is a space, or the margin, so no letter is hidden.
            area.x -= 1;
            area.width = 1;
            self.draw_span(
                area,
                Span::styled(label.to_string(), app.appearance.badge_style(Tone::Owner)),
            );
        }
    }

    fn add_passage_hit_targets(&mut self, text_area: Rect) {
        let app = self.app;
        for spot in app.detail.visible_passages() {
            for cells in &spot.cells {
                if let Some(area) = cells_area(app, text_area, cells.line, &cells.columns) {
                    self.add_hit_target(area, HitTarget::Passage(spot.index));
                }
            }
        }
    }

    fn draw_search_matches(&mut self, text_area: Rect) {
        let app = self.app;
        let Some(search) = app
            .detail
            .search
            .as_ref()
            .filter(|search| !search.query.is_empty())
        else {
            return;
        };
        let lines = app.detail.view.body.iter().enumerate();
        for (index, line) in lines.skip(app.detail.scroll).take(app.detail.visible_rows) {
            let text = fold_case(&line.to_string());
            for (offset, found) in text.match_indices(&search.query) {
                let start = text[..offset].width();
                if let Some(area) =
                    cells_area(app, text_area, index, &(start..start + found.width()))
                {
                    self.frame
                        .buffer
                        .set_style(area, app.appearance.selection_style());
                }
            }
        }
    }
}

/// Returns where some columns of a line of the body are on the screen, if they are.
fn cells_area(app: &App, text_area: Rect, line: usize, columns: &Range<usize>) -> Option<Rect> {
    let row = line.checked_sub(app.detail.scroll)? + app.detail.view.head.len();
    let mut area = skip_columns(nth_row(text_area, row), columns.start);
    area.width = area.width.min(saturating_u16(columns.len()));
    if area.is_empty() { None } else { Some(area) }
}
