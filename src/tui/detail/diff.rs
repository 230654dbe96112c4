//! Compares two texts line by line, and marks the words that differ.

use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::Span;
use similar::{DiffOp, DiffTag, TextDiff};
use unicode_segmentation::UnicodeSegmentation;

use super::{MAX_RENDERED_BYTES, MIN_SIDE_BY_SIDE_WIDTH, Spans, TextPage};
use crate::base::phrase::say;
use crate::tui::theme::{Appearance, Tone};

/// This many unchanged lines are shown on each side of a change.
const CONTEXT_LINES: usize = 2;
const MAX_ROWS: usize = 3000;
/// After this long the comparison settles for a coarser answer, which is still a true one.
const DIFF_TIMEOUT: Duration = Duration::from_millis(50);

/// A line of the old text beside its counterpart. An added or a removed line has no counterpart.
struct DiffRow<'a> {
    old: Option<NumberedLine<'a>>,
    new: Option<NumberedLine<'a>>,
    is_unchanged: bool,
}

#[derive(Clone, Copy)]
struct NumberedLine<'a> {
    number: usize,
    text: &'a str,
}

pub fn render_diff(page: &mut TextPage, old: &str, new: &str) {
    let old_lines: Vec<&str> = old.lines().collect();
    let new_lines: Vec<&str> = new.lines().collect();
    let hunks = similar::group_diff_ops(diff_ops(&old_lines, &new_lines), CONTEXT_LINES);

    let max_page_lines = page.lines.len() + MAX_ROWS;
    let mut rendered_bytes = 0;
    for (index, hunk) in hunks.iter().enumerate() {
        if index > 0 {
            page.push_text("⋯", Tone::Muted);
        }
        for (tag, mut old_range, mut new_range) in hunk.iter().map(DiffOp::as_tag_tuple) {
            while !old_range.is_empty() || !new_range.is_empty() {
                let row = DiffRow {
                    old: old_range
                        .next()
                        .map(|index| numbered_line(&old_lines, index)),
                    new: new_range
                        .next()
                        .map(|index| numbered_line(&new_lines, index)),
                    is_unchanged: tag == DiffTag::Equal,
                };
                rendered_bytes += text_or_empty(row.old).len() + text_or_empty(row.new).len();
                if page.lines.len() > max_page_lines || rendered_bytes > MAX_RENDERED_BYTES {
                    page.push_phrase(&say!("sheet.cut"), Tone::Warn);
                    return;
                }
                render_row(page, &row);
            }
        }
    }
}

fn diff_ops(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_slices(old, new)
        .ops()
        .to_vec()
}

fn numbered_line<'a>(lines: &[&'a str], index: usize) -> NumberedLine<'a> {
    NumberedLine {
        number: index + 1,
        text: lines[index],
    }
}

fn text_or_empty(line: Option<NumberedLine<'_>>) -> &str {
    line.map_or("", |line| line.text)
}

/// Writes the two lines side by side. On a narrow page the new line follows the old one, and an
/// unchanged line is written once.
fn render_row(page: &mut TextPage, row: &DiffRow) {
    let appearance = page.appearance;
    let [old_spans, new_spans] = style_row(appearance, row);
    let minus = appearance.span(if row.is_unchanged { "  " } else { "- " }, Tone::Bad);
    let plus = appearance.span(if row.is_unchanged { "  " } else { "+ " }, Tone::Good);

    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let [mut left, mut right] = page.split_columns(50);
        render_line(&mut left, row.old, minus, old_spans);
        render_line(&mut right, row.new, plus, new_spans);
        page.push_columns([left, right]);
    } else {
        if !row.is_unchanged {
            render_line(page, row.old, minus, old_spans);
        }
        render_line(page, row.new, plus, new_spans);
    }
}

fn render_line(page: &mut TextPage, line: Option<NumberedLine>, sign: Span<'static>, spans: Spans) {
    if let Some(line) = line {
        let number = page
            .appearance
            .span(format!("{:>3}", line.number), Tone::Muted);
        page.push_hanging(vec![number, sign], spans);
    }
}

/// Returns the styled text of the old line and of the new one.
fn style_row(appearance: &Appearance, row: &DiffRow) -> [Spans; 2] {
    let old = text_or_empty(row.old);
    let new = text_or_empty(row.new);
    let whole_line = |text: &str, tone| vec![appearance.span(text, tone)];
    if row.is_unchanged {
        [whole_line(old, Tone::Muted), whole_line(new, Tone::Muted)]
    } else if row.old.is_some() && row.new.is_some() {
        highlight_changed_words(appearance, old, new)
    } else {
        [whole_line(old, Tone::Bad), whole_line(new, Tone::Good)]
    }
}

fn highlight_changed_words(appearance: &Appearance, old: &str, new: &str) -> [Spans; 2] {
    let old_words: Vec<&str> = old.split_word_bounds().collect();
    let new_words: Vec<&str> = new.split_word_bounds().collect();
    let mut old_spans = Vec::new();
    let mut new_spans = Vec::new();
    for op in diff_ops(&old_words, &new_words) {
        let (tag, old_range, new_range) = op.as_tag_tuple();
        let mut old_style = Style::new();
        let mut new_style = Style::new();
        if tag != DiffTag::Equal {
            old_style = appearance.style(Tone::Bad).bold().underlined();
            new_style = appearance.style(Tone::Good).bold().underlined();
        }
        old_spans.push(Span::styled(old_words[old_range].concat(), old_style));
        new_spans.push(Span::styled(new_words[new_range].concat(), new_style));
    }
    [old_spans, new_spans]
}
