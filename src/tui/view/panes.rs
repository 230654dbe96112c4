//! The lists on the left. Only the rows in view are made.

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};

use super::{Canvas, nth_row, skip_columns};
use crate::base::phrase::say;
use crate::tui::detail::TextPage;
use crate::tui::message::HitTarget;
use crate::tui::screen::PaneRef;
use crate::tui::screens::RowId;
use crate::tui::theme::Tone;

impl Canvas<'_> {
    pub(super) fn draw_pane(&mut self, pane: PaneRef, area: Rect) {
        let app = self.app;
        let (appearance, cursor, len) = (&app.appearance, app.cursor(pane), pane.row_count(app));
        let has_keys = app.pane == pane && !app.detail_focused;
        let tone = if has_keys { Tone::Accent } else { Tone::Muted };
        let top = self.draw_border(area, tone);
        self.add_hit_target(area, HitTarget::Pane(pane));
        let title_tone = if pane.is_alert() && len > 0 {
            Tone::Bad
        } else if has_keys {
            Tone::Accent
        } else {
            Tone::Plain
        };
        let name = appearance.translate(&pane.name());
        let mut title = vec![appearance.span(format!(" {name} "), title_tone).bold()];
        let count = pane.title_count(app);
        if count > 0 {
            title.push(appearance.span(format!("{count} "), title_tone));
        }
        self.draw_spans(top, title);

        let mut inner = area.inner(Margin::new(1, 1));
        if len == 0 {
            let mut page = TextPage::new(appearance, inner.width.saturating_sub(2).into());
            let text = if app.queue_loaded {
                pane.empty_text(app)
            } else {
                say!("sheet.reading")
            };
            page.push_phrase(&text, Tone::Muted);
            page.truncate(inner.height.into());
            return self.draw_lines(skip_columns(inner, 1), &page.lines);
        }
        let (shown, width) = (
            cursor.first_visible..len.min(cursor.first_visible + app.layout.visible_rows(pane)),
            usize::from(inner.width.saturating_sub(2)),
        );
        let entries: Vec<RowId> = shown
            .clone()
            .filter_map(|index| pane.row_id_at(app, index))
            .collect();
        let mut lines = pane.render_rows(app, shown, width).into_iter();
        for heading in lines.by_ref().take(pane.heading_rows().into()) {
            self.draw_spans(skip_columns(inner, 1), heading);
            inner.y += 1;
            inner.height = inner.height.saturating_sub(1);
        }
        for (index, (entry, spans)) in entries.into_iter().zip(lines).enumerate() {
            let line = nth_row(inner, index);
            let selected = app.pane == pane && cursor.selected.as_ref() == Some(&entry);
            let marked = matches!(&entry, RowId::Attempt(id) if app.marks.contains_key(id));
            let sign = if marked {
                "■"
            } else if selected {
                "▸"
            } else {
                " "
            };
            self.draw_spans(
                line,
                [vec![appearance.span(sign, Tone::Accent)], spans].concat(),
            );
            if selected {
                self.frame.buffer.set_style(
                    line,
                    if has_keys {
                        appearance.selection_style()
                    } else {
                        Style::new().bold()
                    },
                );
            }
            self.add_hit_target(line, HitTarget::Row(pane, entry));
        }
        self.draw_scrollbar(
            area,
            cursor.first_visible,
            app.layout.visible_rows(pane),
            len,
            tone,
        );
    }
}
