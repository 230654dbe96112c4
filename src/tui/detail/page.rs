//! [`TextPage`]: lines of a fixed width, written from the top down. The methods that take text
//! escape it, so that an agent's words cannot reach the terminal as a control sequence.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::spans::{Spans, clip_line, pad_line, spans_width, wrap_spans};
use crate::base::phrase::Phrase;
use crate::tui::theme::{Appearance, Tone};

pub const COLUMN_DIVIDER: &str = " │ ";
const LABEL_WIDTH: usize = 13;

pub struct TextPage<'a> {
    pub appearance: &'a Appearance,
    pub width: usize,
    pub lines: Vec<Line<'static>>,
}

impl<'a> TextPage<'a> {
    pub fn new(appearance: &'a Appearance, width: usize) -> Self {
        Self {
            appearance,
            width,
            lines: Vec::new(),
        }
    }

    /// Returns an empty page of the same width, to be added with [`TextPage::append`]. A section
    /// can be truncated alone, and never starts with a blank line.
    pub fn new_section(&self) -> Self {
        Self::new(self.appearance, self.width)
    }

    pub fn append(&mut self, section: TextPage) {
        self.lines.extend(section.lines);
    }

    /// Returns two empty pages, to be joined with [`TextPage::push_columns`].
    pub fn split_columns(&self, left_percent: usize) -> [Self; 2] {
        let room = self.width.saturating_sub(COLUMN_DIVIDER.width());
        let left_width = room * left_percent / 100;
        [
            Self::new(self.appearance, left_width),
            Self::new(self.appearance, room - left_width),
        ]
    }

    pub fn push_columns(&mut self, [left, right]: [TextPage; 2]) {
        let row_count = left.lines.len().max(right.lines.len());
        let mut left_lines = left.lines.into_iter();
        let mut right_lines = right.lines.into_iter();
        for _ in 0..row_count {
            let mut line = pad_line(left_lines.next().unwrap_or_default(), left.width);
            line.push_span(self.appearance.span(COLUMN_DIVIDER, Tone::Muted));
            line.extend(right_lines.next().unwrap_or_default());
            self.lines.push(line);
        }
    }

    pub fn push_wrapped(&mut self, spans: Spans) {
        self.push_hanging(Vec::new(), spans);
    }

    /// Wraps text after a prefix, such as a bullet, and indents the later lines to match.
    pub fn push_hanging(&mut self, prefix: Spans, spans: Spans) {
        let indent = Span::raw(" ".repeat(spans_width(&prefix)));
        self.push_prefixed(prefix, &[indent], spans);
    }

    /// Wraps text with one prefix on its first line and another on the later ones. The prefixes
    /// must be equally wide, and are not escaped.
    pub fn push_prefixed(
        &mut self,
        first_prefix: Spans,
        later_prefix: &[Span<'static>],
        spans: Spans,
    ) {
        let room = self.width.saturating_sub(spans_width(later_prefix));
        let mut first_prefix = Some(first_prefix);
        for row in wrap_spans(spans, room) {
            let mut line = first_prefix.take().unwrap_or_else(|| later_prefix.to_vec());
            line.extend(row);
            self.lines.push(line.into());
        }
    }

    /// Adds exactly one line, and cuts off the text that does not fit.
    pub fn push_clipped(&mut self, spans: Spans) {
        self.lines.push(clip_line(spans, self.width));
    }

    pub fn push_title(&mut self, text: &str) {
        self.push_wrapped(vec![Span::styled(text.to_owned(), Style::new().bold())]);
    }

    pub fn push_text(&mut self, text: impl Into<String>, tone: Tone) {
        self.push_wrapped(vec![self.appearance.span(text, tone)]);
    }

    pub fn push_phrase(&mut self, phrase: &Phrase, tone: Tone) {
        self.push_text(self.appearance.translate(phrase), tone);
    }

    /// Adds the phrase, and below it its hint if it has one.
    pub fn push_phrase_with_hint(&mut self, phrase: &Phrase, tone: Tone) {
        self.push_phrase(phrase, tone);
        if let Some(hint) = phrase.hint(self.appearance.lang) {
            self.push_blank_line();
            self.push_text(hint, Tone::Muted);
        }
    }

    /// Adds a phrase after a symbol. Only the symbol takes the tone.
    pub fn push_bullet(&mut self, symbol: &str, tone: Tone, phrase: &Phrase) {
        self.push_hanging(
            vec![self.appearance.span(format!("{symbol} "), tone)],
            vec![self.appearance.phrase_span(phrase, Tone::Plain)],
        );
    }

    /// Adds a label and its value, in two columns.
    pub fn push_labelled(&mut self, label: &Phrase, value: impl Into<String>) {
        let label = self.appearance.phrase_span(label, Tone::Muted);
        let prefix = pad_line(label.into(), LABEL_WIDTH);
        self.push_hanging(prefix.spans, vec![Span::raw(value.into())]);
    }

    /// Adds a blank line, unless the page is empty or already ends with one.
    pub fn push_blank_line(&mut self) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    /// Adds a horizontal line across the page.
    pub fn push_rule(&mut self) {
        self.lines.push(self.rule(self.width).into());
    }

    /// Adds a blank line, and then a title with a horizontal line after it.
    pub fn push_section_title(&mut self, title: &Phrase) {
        self.push_blank_line();
        let text = self.appearance.translate(title) + " ";
        let style = self.appearance.style(Tone::Accent).bold();
        let mut line = clip_line(vec![Span::styled(text, style)], self.width);
        line.push_span(self.rule(self.width.saturating_sub(line.width())));
        self.lines.push(line);
    }

    /// Keeps the first lines, and ends the last with an ellipsis if there were more.
    pub fn truncate(&mut self, max_lines: usize) {
        if self.lines.len() <= max_lines {
            return;
        }
        self.lines.truncate(max_lines);
        if let Some(mut last) = self.lines.pop() {
            last.push_span(self.appearance.span(" …", Tone::Muted));
            self.push_clipped(last.spans);
        }
    }

    fn rule(&self, width: usize) -> Span<'static> {
        self.appearance.span("─".repeat(width), Tone::Muted)
    }
}
