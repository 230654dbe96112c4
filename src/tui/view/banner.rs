//! The banner: the console's one message. It lies over the bottom border of the panes, so that
//! nothing moves when it comes and goes.

use ratatui::layout::Margin;
use ratatui::text::Span;

use super::canvas::{Canvas, nth_row};
use crate::tui::detail::{TextPage, pad_line};
use crate::tui::message::HitTarget;
use crate::tui::theme::Tone;

const MAX_BANNER_LINES: usize = 5;

impl Canvas<'_> {
    pub(super) fn draw_banner(&mut self) {
        let Some((phrase, tone, command)) = self.app.banner() else {
            return;
        };
        // An overlay takes every key, so the command that the banner offers could not be run.
        if self.app.overlay.is_some() && command.is_some() {
            return;
        }

        let appearance = &self.app.appearance;
        let area = self.app.layout.body.inner(Margin::new(1, 0));
        let mut page = TextPage::new(appearance, area.width.saturating_sub(2).into());
        page.push_phrase(&phrase, Tone::Plain);
        if tone == Tone::Bad
            && let Some(hint) = phrase.hint(appearance.lang)
        {
            page.push_text(hint, Tone::Plain);
        }
        page.truncate(MAX_BANNER_LINES);

        // It takes the whole width, so that no rest of a pane's title reads as part of it.
        let text_width = page.width;
        let top = usize::from(area.height).saturating_sub(page.lines.len());
        for (index, line) in page.lines.into_iter().enumerate() {
            let mut spans = vec![Span::raw(" ")];
            spans.extend(pad_line(line, text_width + 1));
            let covered = self.draw_spans(nth_row(area, top + index), spans);
            self.frame
                .buffer
                .set_style(covered, appearance.badge_style(tone));
            if let Some(command) = command {
                self.add_hit_target(covered, HitTarget::Command(command));
            }
        }
    }
}
