//! Two texts line by line, with the words that differ marked.

use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::Span;
use similar::{DiffOp, DiffTag, TextDiff};
use unicode_segmentation::UnicodeSegmentation;

use super::{MIN_SIDE_BY_SIDE_WIDTH, Spans, TextPage, markdown};
use crate::base::phrase::say;
use crate::tui::theme::{Appearance, Tone};

/// Unchanged lines on each side of a change.
const CONTEXT_LINES: usize = 2;
const MAX_ROWS: usize = 3000;
/// After this long the comparison settles for a coarser answer, which is still a true one.
const DIFF_TIMEOUT: Duration = Duration::from_millis(50);

pub fn render_diff(page: &mut TextPage, old: &str, new: &str) {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let groups = similar::group_diff_ops(diff_ops(&old, &new), CONTEXT_LINES);
    let (limit, mut bytes) = (page.lines.len() + MAX_ROWS, 0);
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            page.push_wrapped(vec![page.appearance.span("⋯", Tone::Muted)]);
        }
        for (tag, olds, news) in group.iter().map(DiffOp::as_tag_tuple) {
            for at in 0..olds.len().max(news.len()) {
                let pair = [(&old, olds.clone().nth(at)), (&new, news.clone().nth(at))]
                    .map(|(lines, index)| Some((index? + 1, lines[index?])));
                bytes += pair
                    .iter()
                    .flatten()
                    .map(|(_, text)| text.len())
                    .sum::<usize>();
                if page.lines.len() > limit || bytes > markdown::MAX_RENDERED_BYTES {
                    return page.push_phrase(&say!("sheet.cut"), Tone::Warn);
                }
                render_diff_row(page, tag == DiffTag::Equal, pair);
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

fn render_diff_row(page: &mut TextPage, same: bool, pair: [Option<(usize, &str)>; 2]) {
    let appearance = page.appearance;
    let [old, new] = match pair {
        [Some((_, old)), Some((_, new))] if !same => diff_words(appearance, old, new),
        _ => [(0, Tone::Bad), (1, Tone::Good)].map(|(side, tone)| {
            vec![appearance.span(
                pair[side].unwrap_or_default().1,
                if same { Tone::Muted } else { tone },
            )]
        }),
    };
    let write =
        |page: &mut TextPage, line: Option<(usize, &str)>, sign: &str, tone: Tone, spans: Spans| {
            if let Some((number, _)) = line {
                page.push_hanging(
                    vec![
                        appearance.span(format!("{number:>3}"), Tone::Muted),
                        appearance.span(if same { "  " } else { sign }, tone),
                    ],
                    spans,
                );
            }
        };
    if page.width >= MIN_SIDE_BY_SIDE_WIDTH {
        let [mut left, mut right] = page.split_columns(50);
        write(&mut left, pair[0], "- ", Tone::Bad, old);
        write(&mut right, pair[1], "+ ", Tone::Good, new);
        page.push_columns([left, right]);
    } else {
        write(page, pair[0].filter(|_| !same), "- ", Tone::Bad, old);
        write(page, pair[1], "+ ", Tone::Good, new);
    }
}

fn diff_words(appearance: &Appearance, old: &str, new: &str) -> [Spans; 2] {
    let (old, new): (Vec<&str>, Vec<&str>) = (
        old.split_word_bounds().collect(),
        new.split_word_bounds().collect(),
    );
    let mut sides = [Vec::new(), Vec::new()];
    for (tag, olds, news) in diff_ops(&old, &new).iter().map(DiffOp::as_tag_tuple) {
        let style = |tone| {
            if tag == DiffTag::Equal {
                Style::new()
            } else {
                appearance.style(tone).bold().underlined()
            }
        };
        sides[0].push(Span::styled(old[olds].concat(), style(Tone::Bad)));
        sides[1].push(Span::styled(new[news].concat(), style(Tone::Good)));
    }
    sides
}
