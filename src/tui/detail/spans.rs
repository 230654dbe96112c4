//! Fits styled text to a width by wrapping, clipping or padding it. Wrapping and clipping also
//! escape control and invisible characters.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::text::{escape_for_terminal_line, truncate_to_width};

pub type Spans = Vec<Span<'static>>;

/// A line must have room for one wide character.
pub const MIN_WRAP_WIDTH: usize = 2;

/// The correction that follows a marked value may start a line of its own.
const CORRECTION_START: &str = "⟦";

/// The smallest piece of text that wrapping moves. It is usually a grapheme.
struct TextUnit<'a> {
    text: &'a str,
    style: Style,
}

/// Breaks text at spaces, and inside a word only if the word is wider than a line. Returns at least
/// one line.
pub fn wrap_spans(spans: Spans, width: usize) -> Vec<Spans> {
    let spans = escape_spans(spans);
    let width = width.max(MIN_WRAP_WIDTH);
    if spans_width(&spans) <= width {
        return vec![spans];
    }

    let units = split_into_units(&spans, width);
    let mut rows = Vec::new();
    let mut rest = units.as_slice();
    while !rest.is_empty() {
        let (row, after_row) = split_first_row(rest, width);
        rows.push(join_units(row));
        rest = after_row;
    }
    rows
}

/// Splits text into graphemes, and a grapheme that is wider than a line into its characters.
fn split_into_units<'a>(spans: &'a [Span], width: usize) -> Vec<TextUnit<'a>> {
    let mut units = Vec::new();
    for span in spans {
        let style = span.style;
        for grapheme in span.content.graphemes(true) {
            if grapheme.width() <= width {
                units.push(TextUnit {
                    text: grapheme,
                    style,
                });
                continue;
            }
            for (start, character) in grapheme.char_indices() {
                let text = &grapheme[start..start + character.len_utf8()];
                units.push(TextUnit { text, style });
            }
        }
    }
    units
}

/// Returns the first row and the rest. The space at which the row breaks is in neither.
fn split_first_row<'u, 'a>(
    units: &'u [TextUnit<'a>],
    width: usize,
) -> (&'u [TextUnit<'a>], &'u [TextUnit<'a>]) {
    let Some(overflow) = first_overflowing_unit(units, width) else {
        return (units, &[]);
    };
    // A break inside the indentation would leave a row with no text.
    let indent = units[..overflow]
        .iter()
        .take_while(|unit| unit.text == " ")
        .count();
    match units[..=overflow]
        .iter()
        .rposition(|unit| unit.text == " " || unit.text == CORRECTION_START)
    {
        Some(space) if space > indent && units[space].text == " " => {
            (&units[..space], &units[space + 1..])
        }
        Some(correction) if correction > indent => units.split_at(correction),
        _ => units.split_at(overflow.max(1)),
    }
}

fn first_overflowing_unit(units: &[TextUnit], width: usize) -> Option<usize> {
    let mut used_width = 0;
    for (index, unit) in units.iter().enumerate() {
        used_width += unit.text.width();
        if used_width > width {
            return Some(index);
        }
    }
    None
}

/// Joins each run of units that have the same style into one span.
fn join_units(units: &[TextUnit]) -> Spans {
    let mut spans = Vec::new();
    for run in units.chunk_by(|a, b| a.style == b.style) {
        let text: String = run.iter().map(|unit| unit.text).collect();
        spans.push(Span::styled(text, run[0].style));
    }
    spans
}

/// Returns the spans as one escaped line of at most `width` columns.
pub fn clip_line(spans: Spans, width: usize) -> Line<'static> {
    let spans = escape_spans(spans);
    if spans_width(&spans) <= width {
        return spans.into();
    }

    let mut line = Line::default();
    let mut room = width;
    for span in spans {
        if span.width() >= room {
            // The added spaces force an ellipsis even where this span alone would just fit.
            let text = truncate_to_width(&format!("{}  ", span.content), room);
            line.push_span(Span::styled(text, span.style));
            break;
        }
        room -= span.width();
        line.push_span(span);
    }
    line
}

/// Adds spaces to the end of a line until it is `width` columns wide.
pub fn pad_line(mut line: Line<'static>, width: usize) -> Line<'static> {
    line.push_span(" ".repeat(width.saturating_sub(line.width())));
    line
}

/// Returns the width of the widest stretch that wrapping would rather not break.
pub fn widest_word(spans: &[Span]) -> usize {
    let text: String = spans.iter().map(|span| &*span.content).collect();
    let text = text.replace(CORRECTION_START, &format!(" {CORRECTION_START}"));
    text.split(' ')
        .map(UnicodeWidthStr::width)
        .max()
        .unwrap_or(0)
}

pub fn spans_width(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// Returns `text` in `base_style`, except for the byte ranges of `highlights`, which must be in
/// order. A range that does not fit the text is ignored.
pub fn highlight_ranges(
    text: &str,
    base_style: Style,
    highlights: impl IntoIterator<Item = (Range<usize>, Style)>,
) -> Spans {
    let mut spans = Vec::new();
    let mut offset = 0;
    for (range, style) in highlights {
        if let Some(before) = text.get(offset..range.start)
            && let Some(highlighted) = text.get(range.clone())
        {
            spans.push(Span::styled(before.to_owned(), base_style));
            spans.push(Span::styled(highlighted.to_owned(), style));
            offset = range.end;
        }
    }
    spans.push(Span::styled(text[offset..].to_owned(), base_style));
    spans
}

fn escape_spans(spans: Spans) -> Spans {
    spans
        .into_iter()
        .map(|span| Span::styled(escape_for_terminal_line(&span.content), span.style))
        .collect()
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
