//! Tells a space from the spacing of letters, and from the gap between two cells or columns.

use super::pieces::Piece;
use super::words::{is_cjk, is_figure, is_hangul, only_letter};

const MIN_SPACE_EMS: f64 = 0.14;
pub const MAX_SPACE_EMS: f64 = 0.75;
/// Two figures are in different cells at this distance already, unless a space is drawn between.
const MAX_FIGURE_SPACE_EMS: f64 = 0.42;
/// Word processors leave some room between Hangul and digits or Latin letters. It is no space.
const MAX_SCRIPT_PADDING_EMS: f64 = 0.4;
const MAX_JUSTIFIED_SPACE_EMS: f64 = 4.0;
const MAX_LETTER_SPACING_EMS: f64 = 0.6;

/// Returns how each piece of a line is joined to the next.
pub fn joints(pieces: &[&Piece]) -> Vec<Joint> {
    let pairs = pieces.windows(2).zip(letter_spacings(pieces));
    let mut joints: Vec<Joint> = pairs
        .map(|(pair, spacing)| joint_between(pair[0], pair[1], spacing))
        .collect();
    if joints.contains(&Joint::Gap) {
        narrow_justified_spaces(pieces, &mut joints);
    }
    joints
}

/// The spaces of a justified line may be as wide as the gaps of a table, but are all alike.
fn narrow_justified_spaces(pieces: &[&Piece], joints: &mut [Joint]) {
    let gap_at = |index: usize| gap_in_ems(pieces[index], pieces[index + 1]);
    let openings: Vec<usize> = (0..joints.len())
        .filter(|index| joints[*index] != Joint::Touching)
        .collect();
    for run in openings.chunk_by(|one, next| (gap_at(*one) - gap_at(*next)).abs() < 0.02) {
        let all_have = |spaces: usize| {
            run.iter().all(|&index| {
                let (piece, next) = (pieces[index], pieces[index + 1]);
                piece.spaces_after == spaces && next.order == piece.order + 1
            })
        };
        let gap = gap_at(run[0]);
        let is_even = (all_have(1) && run.len() >= 2 && gap < MAX_JUSTIFIED_SPACE_EMS)
            || (all_have(0) && run.len() >= 3 && gap < MAX_JUSTIFIED_SPACE_EMS / 3.0);
        let figures = run
            .iter()
            .filter(|index| is_figure(&pieces[**index + 1].text));
        if is_even && figures.count() * 2 < run.len() {
            run.iter().for_each(|index| joints[*index] = Joint::Space);
        }
    }
}

pub fn gap_in_ems(one: &Piece, next: &Piece) -> f64 {
    (next.left - one.right) / one.size.max(next.size)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    Touching,
    Space,
    Gap,
}

fn joint_between(one: &Piece, next: &Piece, letter_spacing: f64) -> Joint {
    let gap = gap_in_ems(one, next) - letter_spacing;
    let has_digits = one.text.ends_with(|letter: char| letter.is_ascii_digit())
        && next
            .text
            .starts_with(|letter: char| letter.is_ascii_digit());
    let is_padding = one.draws_korean_spaces
        && gap < MAX_SCRIPT_PADDING_EMS
        && one.text.ends_with(is_hangul) != next.text.starts_with(is_hangul);
    let is_other_text = gap < -0.4 || (has_digits && (one.size / next.size - 1.0).abs() > 0.15);
    if gap > MAX_SPACE_EMS + letter_spacing
        || (gap > MAX_FIGURE_SPACE_EMS
            && !one.has_space_after()
            && is_figure(&one.text)
            && is_figure(&next.text))
    {
        Joint::Gap
    } else if (gap > MIN_SPACE_EMS && !is_padding)
        || is_other_text
        || (one.has_space_after() && (has_digits || gap.abs() > 0.02))
    {
        Joint::Space
    } else {
        Joint::Touching
    }
}

/// Returns for each piece how much of the gap after it is the spacing of letters, in ems.
fn letter_spacings(pieces: &[&Piece]) -> Vec<f64> {
    let draws_spaces = pieces.iter().any(|piece| piece.has_space_after());
    let is_single = |piece: &Piece| only_letter(&piece.text).is_some();
    let mut spacings = Vec::with_capacity(pieces.len());
    for run in pieces.chunk_by(|one, next| {
        is_single(one) && is_single(next) && gap_in_ems(one, next) < MAX_JUSTIFIED_SPACE_EMS / 2.0
    }) {
        let pairs = run.windows(2).filter(|pair| !pair[0].has_space_after());
        let mut gaps: Vec<f64> = pairs.map(|pair| gap_in_ems(pair[0], pair[1])).collect();
        gaps.sort_by(f64::total_cmp);
        let spacing = gaps.get(gaps.len() / 3).copied().unwrap_or_default();
        // Single digits may be the cells of a table, so it takes more to join them.
        let is_digit = |piece: &&Piece| {
            piece
                .text
                .starts_with(|letter: char| letter.is_ascii_digit())
        };
        let has_words = draws_spaces
            && run
                .iter()
                .any(|piece| piece.text.starts_with(char::is_alphabetic));
        let is_figures = !has_words && run.windows(2).any(|pair| pair.iter().all(is_digit));
        let is_spaced_out = if is_figures {
            spacing < 0.22 || (draws_spaces && spacing < MAX_FIGURE_SPACE_EMS)
        } else {
            let is_cjk_pair =
                draws_spaces && run.iter().all(|piece| piece.text.starts_with(is_cjk));
            spacing < MAX_LETTER_SPACING_EMS && (gaps.len() >= 2 || is_cjk_pair)
        };
        let spacing = if is_spaced_out { spacing.max(0.0) } else { 0.0 };
        spacings.extend(std::iter::repeat_n(spacing, run.len() - 1));
        spacings.push(0.0);
    }
    spacings
}
