//! Lines of a fixed width, written from the top down. All text of a view passes through [`wrap_spans`].

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::phrase::Phrase;
use crate::base::text::{escape_for_terminal_line, truncate_to_width};
use crate::tui::theme::{Appearance, Tone};

pub type Spans = Vec<Span<'static>>;

const DIVIDER: &str = " │ ";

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

    /// Two empty pages that [`TextPage::push_columns`] can join. The left one takes `percent` of the width.
    pub fn split_columns(&self, percent: usize) -> [Self; 2] {
        let room = self.width.saturating_sub(DIVIDER.width());
        let left = room * percent / 100;
        [
            Self::new(self.appearance, left),
            Self::new(self.appearance, room - left),
        ]
    }

    pub fn push_columns(&mut self, [left, right]: [TextPage; 2]) {
        let rows = left.lines.len().max(right.lines.len());
        let (mut lefts, mut rights) = (left.lines.into_iter(), right.lines.into_iter());
        for _ in 0..rows {
            let mut line = pad_line(lefts.next().unwrap_or_default(), left.width);
            line.push_span(self.appearance.span(DIVIDER, Tone::Muted));
            line.extend(rights.next().unwrap_or_default());
            self.lines.push(line);
        }
    }

    pub fn push_wrapped(&mut self, spans: Spans) {
        self.push_hanging(Vec::new(), spans);
    }

    /// Text that stays clear of what leads its first line.
    pub fn push_hanging(&mut self, lead: Spans, spans: Spans) {
        let indent = Span::raw(" ".repeat(lead.iter().map(Span::width).sum()));
        self.push_prefixed(lead, &[indent], spans);
    }

    /// `first` and `rest` must be equally wide.
    pub fn push_prefixed(&mut self, first: Spans, rest: &[Span<'static>], spans: Spans) {
        let room = self
            .width
            .saturating_sub(rest.iter().map(Span::width).sum());
        let mut first = Some(first);
        for row in wrap_spans(spans, room) {
            self.lines.push(
                first
                    .take()
                    .unwrap_or_else(|| rest.to_vec())
                    .into_iter()
                    .chain(row)
                    .collect(),
            );
        }
    }

    /// One line, however long the text.
    pub fn push_clipped(&mut self, spans: Spans) {
        self.lines.push(clip_line(spans, self.width));
    }

    pub fn push_title(&mut self, text: &str) {
        self.push_wrapped(vec![Span::styled(text.to_owned(), Style::new().bold())]);
    }

    pub fn push_phrase(&mut self, phrase: &Phrase, tone: Tone) {
        self.push_wrapped(vec![self.appearance.phrase_span(phrase, tone)]);
    }

    /// The phrase, and below it its hint.
    pub fn push_phrase_with_hint(&mut self, phrase: &Phrase, tone: Tone) {
        self.push_phrase(phrase, tone);
        if let Some(hint) = phrase.hint(self.appearance.lang) {
            self.push_blank_line();
            self.push_wrapped(vec![self.appearance.span(hint, Tone::Muted)]);
        }
    }

    pub fn push_bullet(&mut self, sign: &str, tone: Tone, phrase: &Phrase) {
        self.push_hanging(
            vec![self.appearance.span(format!("{sign} "), tone)],
            vec![self.appearance.phrase_span(phrase, Tone::Plain)],
        );
    }

    /// A label with its value, in two columns.
    pub fn push_labelled(&mut self, label: &Phrase, value: impl Into<String>) {
        let label = pad_line(self.appearance.phrase_span(label, Tone::Muted).into(), 11);
        self.push_hanging(label.spans, vec![Span::raw(value.into())]);
    }

    /// A blank line, unless there is one already.
    pub fn push_blank_line(&mut self) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.lines.push(Line::default());
        }
    }

    pub fn push_rule(&mut self) {
        self.lines.push(
            self.appearance
                .span("─".repeat(self.width), Tone::Muted)
                .into(),
        );
    }

    pub fn push_section_title(&mut self, title: &Phrase) {
        self.push_blank_line();
        let title = self.appearance.translate(title) + " ";
        let mut line = clip_line(
            vec![Span::styled(
                title,
                self.appearance.style(Tone::Accent).bold(),
            )],
            self.width,
        );
        line.push_span(self.appearance.span(
            "─".repeat(self.width.saturating_sub(line.width())),
            Tone::Muted,
        ));
        self.lines.push(line);
    }

    /// Keeps the first lines, and shows that there were more.
    pub fn truncate(&mut self, most: usize) {
        if self.lines.len() > most {
            self.lines.truncate(most);
            if let Some(last) = self.lines.pop() {
                self.push_clipped(
                    last.spans
                        .into_iter()
                        .chain([self.appearance.span(" …", Tone::Muted)])
                        .collect(),
                );
            }
        }
    }
}

pub fn pad_line(mut line: Line<'static>, width: usize) -> Line<'static> {
    line.push_span(" ".repeat(width.saturating_sub(line.width())));
    line
}

/// The spans as one safe line of at most `width` columns.
pub fn clip_line(spans: Spans, width: usize) -> Line<'static> {
    let spans = sanitize_spans(spans);
    let mut room = width;
    let whole = spans.iter().map(Span::width).sum::<usize>() <= width;
    let mut line = Line::default();
    for span in spans {
        if !whole && span.width() >= room {
            line.push_span(Span::styled(
                truncate_to_width(&format!("{}  ", span.content), room),
                span.style,
            ));
            break;
        }
        room -= span.width();
        line.push_span(span);
    }
    line
}

/// `text` in the `base` style, but for the given byte ranges, which are in order.
pub fn highlight_ranges(
    text: &str,
    base: Style,
    marks: impl IntoIterator<Item = (Range<usize>, Style)>,
) -> Spans {
    let (mut spans, mut at) = (Vec::new(), 0);
    for (range, style) in marks {
        if let (Some(before), Some(within)) = (text.get(at..range.start), text.get(range.clone())) {
            spans.extend([
                Span::styled(before.to_owned(), base),
                Span::styled(within.to_owned(), style),
            ]);
            at = range.end;
        }
    }
    spans.push(Span::styled(text[at..].to_owned(), base));
    spans
}

fn sanitize_spans(spans: Spans) -> Spans {
    spans
        .into_iter()
        .map(|span| Span::styled(escape_for_terminal_line(&span.content), span.style))
        .collect()
}

/// What a line may be broken between: graphemes, and the characters of one that is wider than a line.
fn cells(text: &str, width: usize) -> impl Iterator<Item = &str> {
    text.graphemes(true).flat_map(move |cell| {
        let wide = cell.width() > width;
        cell.split_inclusive(move |_| wide)
    })
}

/// Breaks at spaces, and inside a word only if it is wider than the line. There is always a line.
pub fn wrap_spans(spans: Spans, width: usize) -> Vec<Spans> {
    let (spans, width) = (sanitize_spans(spans), width.max(2));
    if spans.iter().map(Span::width).sum::<usize>() <= width {
        return vec![spans];
    }
    let cells: Vec<(&str, Style)> = spans
        .iter()
        .flat_map(|span| cells(&span.content, width).map(|cell| (cell, span.style)))
        .collect();
    let (mut rows, mut rest) = (Vec::new(), cells.as_slice());
    while !rest.is_empty() {
        let mut used = 0;
        let over = rest.iter().position(|(cell, _)| {
            used += cell.width();
            used > width
        });
        let (end, next) = over.map_or((rest.len(), rest.len()), |over| {
            let indent = rest
                .iter()
                .take(over)
                .take_while(|(cell, _)| *cell == " ")
                .count();
            match rest[..=over]
                .iter()
                .rposition(|(cell, _)| *cell == " ")
                .filter(|space| *space > indent)
            {
                Some(space) => (space, space + 1),
                None => (over.max(1), over.max(1)),
            }
        });
        let runs = rest[..end].chunk_by(|a, b| a.1 == b.1);
        rows.push(
            runs.map(|run| {
                Span::styled(
                    run.iter().map(|(cell, _)| *cell).collect::<String>(),
                    run[0].1,
                )
            })
            .collect(),
        );
        rest = &rest[next..];
    }
    rows
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::text::is_hidden_char;

    fn texts(rows: Vec<Spans>) -> Vec<String> {
        rows.into_iter()
            .map(|row| Line::from(row).to_string())
            .collect()
    }

    #[test]
    fn korean_breaks_between_words() {
        assert_eq!(
            texts(wrap_spans(vec!["환불 문의가 많습니다".into()], 12)),
            ["환불 문의가", "많습니다"]
        );
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn wrapping_fits_hides_nothing_and_obeys_nothing(text in "[a-c 가-갛\u{1112}\u{1161}👍\x1b\u{202e}\t]{0,80}", width in 2..30_usize) {
            let rows = texts(wrap_spans(vec![text.clone().into()], width));
            prop_assert!(rows.iter().all(|row| row.width() <= width && !row.contains(is_hidden_char)), "{rows:?}");
            prop_assert_eq!(rows.concat().replace(' ', ""), escape_for_terminal_line(&text).replace(' ', ""));
            prop_assert!(clip_line(vec![text.clone().into(), text.into()], width).width() <= width);
        }
    }
}
