//! The detail on the right: its tabs, and the part of the view that is in view.

use ratatui::layout::Rect;
use ratatui::style::Stylize;

use super::{Canvas, nth_row, skip_columns, spans_width};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::tui::message::HitTarget;
use crate::tui::state::DetailTab;
use crate::tui::theme::Tone;

impl Canvas<'_> {
    pub(super) fn draw_detail(&mut self) {
        let (app, area, page) = (
            self.app,
            self.app.layout.detail,
            self.app.layout.detail_text_area(),
        );
        let (detail, view) = (&app.detail, &app.detail.view);
        if page.is_empty() {
            return;
        }
        let tone = if app.detail_focused {
            Tone::Accent
        } else {
            Tone::Muted
        };
        let top = self.draw_border(area, tone);
        self.add_hit_target(area, HitTarget::Detail);
        if app.selected_item().is_some() {
            self.draw_tabs(top);
        }
        let places = (0..view.head.len()).chain(view.head.len() + detail.scroll..);
        let lines = view.head.iter().chain(view.body.iter().skip(detail.scroll));
        for ((line, place), area) in lines.zip(places).zip(page.rows()) {
            self.draw_line(area, line);
            if let Some((_, part)) = view
                .part_click_ranges
                .iter()
                .find(|(lines, _)| lines.contains(&place))
            {
                self.add_hit_target(area, HitTarget::Part(*part));
            }
        }
        self.draw_scrollbar(
            area,
            detail.scroll,
            detail.visible_rows,
            view.body.len(),
            tone,
        );
        let live = app
            .selected_item()
            .is_some_and(|item| item.attempt.is_in_progress());
        let note = match detail.tab() {
            DetailTab::Log if live && detail.is_following_log() => {
                Some(app.appearance.translate(&say!("sheet.following")))
            }
            _ => (view.part_count > 1)
                .then(|| format!("{}/{}", detail.selected_part + 1, view.part_count)),
        };
        if let Some(note) = note {
            let bottom = nth_row(
                Rect {
                    width: area.width - 2,
                    ..area
                },
                usize::from(area.height) - 1,
            );
            self.draw_spans_right(bottom, vec![app.appearance.span(format!(" {note} "), tone)]);
        }
    }

    /// Where not all of them fit, those around the open one.
    fn draw_tabs(&mut self, mut room: Rect) {
        let (appearance, open) = (&self.app.appearance, self.app.detail.tab());
        let label = |tab: &DetailTab| match appearance.translate(&tab.label()) {
            name if *tab == open => appearance.span(format!("[{name}]"), Tone::Accent).bold(),
            name => appearance.span(name, Tone::Muted),
        };
        let needs = |tabs: &[DetailTab]| {
            spans_width(&tabs.iter().map(label).collect::<Vec<_>>()) + tabs.len() + 1
        };
        let all = self.app.detail.tabs();
        let (mut tabs, at) = (all.as_slice(), |wanted: &DetailTab| {
            all.iter().position(|tab| tab == wanted).unwrap_or(0)
        });
        while let Some([first, .., last]) =
            Some(tabs).filter(|tabs| needs(tabs) > room.width.into())
        {
            let from_first = at(&open).abs_diff(at(first)) > at(&open).abs_diff(at(last));
            tabs = if from_first {
                &tabs[1..]
            } else {
                &tabs[..tabs.len() - 1]
            };
        }
        for tab in tabs {
            let lead = if tabs.first() == Some(tab) && at(tab) > 0 {
                "‹"
            } else {
                " "
            };
            let covered =
                self.draw_spans(room, vec![appearance.span(lead, Tone::Muted), label(tab)]);
            self.add_hit_target(covered, HitTarget::Tab(*tab));
            room = skip_columns(room, covered.width.into());
        }
        self.draw_spans(
            room,
            vec![appearance.span(
                if tabs.last() == all.last() {
                    " "
                } else {
                    "›"
                },
                Tone::Muted,
            )],
        );
    }
}
