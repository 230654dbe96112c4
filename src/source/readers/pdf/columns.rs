//! Finds columns of prose, and tells them from the columns of a table.
//!
//! Both have a gutter that no text crosses. Prose fills its column and runs on from line to line.
//! Programs also draw prose column by column, and a table row by row.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lines::{self, Line, Phrase};
use super::words::{is_cjk, is_figure, starts_in_lowercase};

/// Only this many of the most common left edges are tried as the edge of a column.
const MAX_EDGES: usize = 8;
const MIN_GUTTER_EMS: f64 = 0.7;
const MIN_COLUMN_EMS: f64 = 9.0;
const MIN_PROSE_LINES: usize = 3;
/// Prose that is side by side for fewer lines than this may be one row of a table.
const MAX_ROW_LINES: usize = 8;
/// Baselines that are this far apart have an empty band between them.
const MIN_BAND_PITCH_EMS: f64 = 2.3;
const MAX_FOOTER_LINES: usize = 2;

pub enum Region<'a> {
    Column(Vec<Line<'a>>),
    /// In reading order. Each may have columns in turn.
    Parts(Vec<Vec<Line<'a>>>),
}

pub fn split(lines: Vec<Line>) -> Region {
    let found = gutters(&lines)
        .into_iter()
        .map(|gutter| (gutter, ranges_in_columns(&lines, gutter)));
    let longest = found.max_by_key(|(_, ranges)| ranges.iter().map(Range::len).sum::<usize>());
    let (gutter, ranges) = longest.unwrap_or_default();
    if ranges.is_empty() {
        return Region::Column(lines);
    }
    let part = |range: Range<usize>, sides: Range<f64>| {
        let pieces = lines[range].iter().flat_map(|line| &line.pieces).copied();
        lines::from_pieces(pieces.filter(|piece| sides.contains(&piece.left)))
    };
    let mut parts = Vec::new();
    let mut start = 0;
    for range in ranges {
        parts.push(part(start..range.start, f64::MIN..f64::MAX));
        parts.push(part(range.clone(), f64::MIN..gutter));
        parts.push(part(range.clone(), gutter..f64::MAX));
        start = range.end;
    }
    parts.push(part(start..lines.len(), f64::MIN..f64::MAX));
    Region::Parts(parts)
}

/// Returns the places just before those at which many phrases start.
fn gutters(lines: &[Line]) -> Vec<f64> {
    let margin = lines.iter().map(Line::left).fold(f64::MAX, f64::min);
    let mut counts: BTreeMap<i64, usize> = BTreeMap::new();
    for line in lines {
        for phrase in &line.phrases {
            if phrase.left - margin > line.size * MIN_COLUMN_EMS / 2.0 {
                let gutter = phrase.left - line.size * MIN_GUTTER_EMS / 2.0;
                *counts.entry(gutter.round() as i64).or_default() += phrase.text.len().max(1);
            }
        }
    }
    let mut common: Vec<(i64, usize)> = counts.into_iter().collect();
    common.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    common.truncate(MAX_EDGES);

    common
        .into_iter()
        .map(|(gutter, _)| gutter as f64)
        .collect()
}

fn ranges_in_columns(lines: &[Line], gutter: f64) -> Vec<Range<usize>> {
    let is_open = |line: &Line| {
        let crosses = |phrase: &Phrase| phrase.left < gutter && phrase.right > gutter;
        !line.phrases.iter().any(crosses)
    };
    let mut found = Vec::new();
    for run in cut(0..lines.len(), |index| {
        !is_open(&lines[index - 1]) || !is_open(&lines[index])
    }) {
        if run.len() < MIN_PROSE_LINES {
            continue;
        }
        let parts = parts_drawn_in_turn(lines, without_header_and_footer(lines, run.clone()));
        let count_before = found.len();
        let has_both_sides = |index: Option<usize>| {
            let part = index.and_then(|index| parts.get(index));
            part.is_some_and(|part| {
                part.len() > 1 && Sides::of(&lines[part.clone()], gutter).has_both()
            })
        };
        for (index, part) in parts.iter().enumerate() {
            let may_be_row = part.len() < MAX_ROW_LINES
                && (has_both_sides(index.checked_sub(1)) || has_both_sides(Some(index + 1)));
            let start = found
                .last()
                .map_or(0, |last: &Range<usize>| last.end)
                .max(run.start);
            if part.start >= start && !may_be_row && are_columns(&lines[part.clone()], gutter) {
                found.push(with_overhangs(lines, part.clone(), start..run.end, gutter));
            }
        }

        // Some programs draw even prose line by line across the page.
        let single_lines = parts.iter().filter(|part| part.len() == 1).count();
        if found.len() == count_before && single_lines * 2 > run.len() {
            let bands = cut(run, |index| is_after_band(lines, index)).into_iter();
            found.extend(bands.filter(|band| {
                let sides = Sides::of(&lines[band.clone()], gutter);
                is_prose(&sides.left) && is_prose(&sides.right)
            }));
        }
    }
    found
}

/// Adds the lines by which the left column starts higher, and the right one ends lower.
fn with_overhangs(
    lines: &[Line],
    mut part: Range<usize>,
    limits: Range<usize>,
    gutter: f64,
) -> Range<usize> {
    while part.start > limits.start
        && lines[part.start - 1].right() < gutter
        && !is_after_band(lines, part.start)
    {
        part.start -= 1;
    }
    while part.end < limits.end
        && lines[part.end].left() > gutter
        && !is_after_band(lines, part.end)
    {
        part.end += 1;
    }
    part
}

/// Cuts `range` before each index for which `is_start` holds.
fn cut(range: Range<usize>, is_start: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut parts: Vec<Range<usize>> = Vec::new();
    for index in range {
        match parts.last_mut() {
            Some(part) if !is_start(index) => part.end += 1,
            _ => parts.push(index..index + 1),
        }
    }
    parts
}

fn is_after_band(lines: &[Line], index: usize) -> bool {
    let (above, line) = (&lines[index - 1], &lines[index]);
    line.baseline - above.baseline > line.size.min(above.size) * MIN_BAND_PITCH_EMS
}

/// A page's header and footer may be drawn at any time, and belong to no column.
fn without_header_and_footer(lines: &[Line], mut run: Range<usize>) -> Range<usize> {
    let is_margin = |band: &Range<usize>| {
        let has_table = lines[band.clone()]
            .iter()
            .any(|line| line.tables().next().is_some());
        band.len() <= MAX_FOOTER_LINES && !has_table
    };
    if let [first, .., last] = &cut(run.clone(), |index| is_after_band(lines, index))[..] {
        if first.start == 0 && is_margin(first) {
            run.start = first.end;
        }
        if last.end == lines.len() && is_margin(last) {
            run.end = last.start;
        }
    }
    run
}

/// Cuts the run wherever all that is above is drawn before all that is below.
fn parts_drawn_in_turn(lines: &[Line], run: Range<usize>) -> Vec<Range<usize>> {
    let mut parts: Vec<(Range<usize>, usize)> = Vec::new();
    for index in run {
        let orders = lines[index].pieces.iter().map(|piece| piece.order);
        let first = orders.clone().min().unwrap_or_default();
        let mut last = orders.max().unwrap_or_default();
        let mut start = index;
        while let Some((part, part_last)) = parts.pop_if(|(_, part_last)| *part_last > first) {
            start = part.start;
            last = last.max(part_last);
        }
        parts.push((start..index + 1, last));
    }
    parts.into_iter().map(|(part, _)| part).collect()
}

fn are_columns(lines: &[Line], gutter: f64) -> bool {
    let sides = Sides::of(lines, gutter);
    let other = match (is_prose(&sides.left), is_prose(&sides.right)) {
        (true, true) => return true,
        (false, false) => return false,
        (true, false) => &sides.right,
        (false, true) => &sides.left,
    };
    // Figures that stand beside text belong to it, unless they have labels of their own.
    let mut phrases = lines.iter().flat_map(|line| &line.phrases);
    let Some((sample, _)) = other.first() else {
        return false;
    };
    let is_on_side = |phrase: &Phrase| (phrase.left < gutter) == (sample.left < gutter);
    let figures = other
        .iter()
        .filter(|(phrase, _)| is_figure(&phrase.text))
        .count();
    let has_figures = sample.left > gutter && figures * 2 >= other.len();
    !has_figures
        && phrases.any(|phrase| is_on_side(phrase) && !is_figure(&phrase.text))
        && is_drawn_by_side(lines, gutter)
}

/// Whether the file draws all of one side, or nearly all, before it turns to the other.
fn is_drawn_by_side(lines: &[Line], gutter: f64) -> bool {
    let pieces = lines.iter().flat_map(|line| &line.pieces);
    let mut sides: Vec<(usize, bool)> = pieces
        .map(|piece| (piece.order, piece.left < gutter))
        .collect();
    sides.sort_unstable();
    sides
        .windows(2)
        .filter(|pair| pair[0].1 != pair[1].1)
        .count()
        <= 2
}

/// The phrases next to a gutter, each with the size of its text.
struct Sides<'a> {
    left: Vec<(&'a Phrase, f64)>,
    right: Vec<(&'a Phrase, f64)>,
}

impl<'a> Sides<'a> {
    fn of(lines: &'a [Line], gutter: f64) -> Self {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for line in lines {
            let index = line.phrases.partition_point(|phrase| phrase.left < gutter);
            let (before, after) = line.phrases.split_at(index);
            left.extend(before.last().map(|phrase| (phrase, line.size)));
            right.extend(after.first().map(|phrase| (phrase, line.size)));
        }
        Self { left, right }
    }

    fn has_both(&self) -> bool {
        !self.left.is_empty() && !self.right.is_empty()
    }
}

fn is_prose(phrases: &[(&Phrase, f64)]) -> bool {
    let width = phrases
        .iter()
        .map(|(phrase, _)| phrase.width())
        .fold(0.0, f64::max);
    let is_full = |(phrase, size): &(&Phrase, f64)| {
        phrase.width() >= (width * 0.72).max(size * MIN_COLUMN_EMS)
            && (phrase.words.len() >= 3 || phrase.text.contains(is_cjk))
    };
    let runs_on = |pair: &&[(&Phrase, f64)]| {
        let ((line, size), (next, _)) = (pair[0], pair[1]);
        let is_filled_with_cjk = line.text.contains(is_cjk) && line.width() > width - size * 3.0;
        is_full(&pair[0]) && (starts_in_lowercase(&next.text) || is_filled_with_cjk)
    };
    let full = phrases.iter().filter(|phrase| is_full(phrase)).count();
    let running_on = phrases.windows(2).filter(runs_on).count();
    phrases.len() >= MIN_PROSE_LINES
        && full * 5 >= phrases.len() * 2
        && full >= 2
        && running_on * 3 >= full
}
