//! Groups pieces into lines, and each line into phrases: words with no wide gap between them.
//!
//! A line of prose is one phrase. A row of a table has a phrase for each cell.

use super::layout::Table;
use super::pieces::{MAX_TOUCHING_GAP_EMS, Piece};
use super::spacing::{self, Joint, MAX_SPACE_EMS, gap_in_ems};
use super::words::{UNKNOWN, is_bullet, is_currency_sign, is_figure, is_item_number, is_syllable};

const MAX_MARKER_GAP_EMS: f64 = 4.0;
/// A statement sets `%` and `)` apart from their figures, so that the digits line up.
const MAX_SUFFIX_GAP_EMS: f64 = 2.0;
/// A superscript is smaller than this share of the text beside it.
const MAX_SUPERSCRIPT_SHARE: f64 = 0.88;
const MIN_SUPERSCRIPT_RISE_EMS: f64 = 0.15;

pub struct Line<'a> {
    /// From left to right. There is at least one.
    pub pieces: Vec<&'a Piece>,
    /// From left to right. There is at least one.
    pub phrases: Vec<Phrase>,
    pub baseline: f64,
    /// The size of most of the text.
    pub size: f64,
}

#[derive(Clone)]
pub struct Phrase {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub words: Vec<Word>,
    /// Whether the file draws a space after the last word.
    pub has_space_after: bool,
}

#[derive(Clone, Copy)]
pub struct Word {
    /// The index of the word's first byte in the text of its phrase.
    pub start: usize,
    pub left: f64,
    pub right: f64,
}

impl<'a> Line<'a> {
    pub fn left(&self) -> f64 {
        self.phrases.first().map_or(0.0, |phrase| phrase.left)
    }

    pub fn right(&self) -> f64 {
        self.phrases.last().map_or(0.0, |phrase| phrase.right)
    }

    pub fn tables(&self) -> impl Iterator<Item = &'a Table> {
        self.pieces
            .iter()
            .filter_map(|piece| piece.table.as_deref())
    }

    /// Returns the whole line as one phrase.
    pub fn joined(&self) -> Phrase {
        let mut whole = self.phrases[0].clone();
        for phrase in &self.phrases[1..] {
            whole.append(" ", phrase.clone());
        }
        whole
    }
}

impl Phrase {
    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    fn append(&mut self, separator: &str, other: Phrase) {
        self.text.push_str(separator);
        let offset = self.text.len();
        let words = other.words.into_iter();
        self.words.extend(words.map(|word| Word {
            start: word.start + offset,
            ..word
        }));
        self.text.push_str(&other.text);
        self.right = self.right.max(other.right);
        self.has_space_after = other.has_space_after;
    }

    pub fn last_word(&self) -> &str {
        &self.text[self.words.last().map_or(0, |word| word.start)..]
    }
}

/// Returns the lines from the top down. A ruled table is a line of its own.
pub fn from_pieces<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Vec<Line<'a>> {
    let lines = group(pieces.into_iter().collect())
        .into_iter()
        .map(|pieces| {
            let main = main_piece(&pieces);
            Line {
                phrases: phrases_of(&pieces, main),
                baseline: main.baseline,
                size: main.size,
                pieces,
            }
        });
    lines.collect()
}

pub fn any_overlap(pieces: &[Piece]) -> bool {
    group(pieces.iter().collect()).iter().any(|line| {
        line.windows(2)
            .any(|pair| pair[1].left < pair[0].right - pair[0].size * MAX_TOUCHING_GAP_EMS)
    })
}

fn group(mut pieces: Vec<&Piece>) -> Vec<Vec<&Piece>> {
    pieces.sort_by(|one, other| one.baseline.total_cmp(&other.baseline));
    let mut lines: Vec<Vec<&Piece>> = Vec::new();
    let mut largest: Option<&Piece> = None;
    for piece in pieces {
        match (lines.last_mut(), largest) {
            (Some(line), Some(anchor)) if is_level_with(piece, anchor, line[0]) => {
                line.push(piece);
                if piece.size > anchor.size * 1.05 {
                    largest = Some(piece);
                }
            }
            _ => {
                lines.push(vec![piece]);
                largest = Some(piece);
            }
        }
    }
    for line in &mut lines {
        line.sort_by(|one, other| one.left.total_cmp(&other.left));
    }
    lines
}

fn is_level_with(piece: &Piece, largest: &Piece, highest: &Piece) -> bool {
    let (small, large) = (piece.size.min(largest.size), piece.size.max(largest.size));
    piece.baseline - largest.baseline <= (large * 0.48).min(small * 0.9)
        && piece.baseline - highest.baseline < piece.size.max(highest.size) * 0.95
        && piece.table.is_none()
        && largest.table.is_none()
}

/// Returns a piece in the size of the line's middle letter, if the letters are sorted by size.
fn main_piece<'a>(pieces: &[&'a Piece]) -> &'a Piece {
    let mut by_size = pieces.to_vec();
    by_size.sort_by(|one, other| other.size.total_cmp(&one.size));
    let mut remaining = pieces.iter().map(|piece| piece.text.len()).sum::<usize>() / 2;
    for piece in by_size {
        if piece.text.len() >= remaining {
            return piece;
        }
        remaining -= piece.text.len();
    }
    pieces[0]
}

fn phrases_of(pieces: &[&Piece], main: &Piece) -> Vec<Phrase> {
    let joints = spacing::joints(pieces);
    let mut phrases: Vec<Phrase> = Vec::new();
    let mut index = 0;
    while let Some(piece) = pieces.get(index) {
        let mark_length = mark_length(pieces, index);
        let end = index + mark_length.max(1);
        let last = pieces[end - 1];
        let joint = match index.checked_sub(1) {
            Some(before) => joints[before],
            None => Joint::Gap,
        };
        let word = Word {
            start: 0,
            left: piece.left,
            right: last.right,
        };
        let phrase = match phrases.last_mut() {
            Some(phrase) if joint != Joint::Gap => phrase,
            _ => phrases.push_mut(Phrase {
                text: String::new(),
                left: piece.left,
                right: last.right,
                words: vec![word],
                has_space_after: false,
            }),
        };
        if joint == Joint::Space && mark_length == 0 {
            phrase.text.push(' ');
            phrase.words.push(Word {
                start: phrase.text.len(),
                ..word
            });
        }
        if mark_length > 0 {
            push_mark(phrase, &pieces[index..end], index == 0);
        } else {
            phrase.text.push_str(&piece.text);
        }
        phrase.right = phrase.right.max(last.right);
        phrase.has_space_after = last.has_space_after();
        if let Some(word) = phrase.words.last_mut() {
            word.right = last.right;
        }
        index = end;
    }
    join_related(phrases, main.size)
}

/// Returns how many pieces from `index` on are a raised number, such as the mark of a footnote.
fn mark_length(pieces: &[&Piece], index: usize) -> usize {
    const MAX_PIECES: usize = 8;
    let first = pieces[index];
    let same_size = pieces[index..].iter().take(MAX_PIECES).take_while(|piece| {
        piece.size == first.size
            && piece.rise == first.rise
            && piece.left - first.right < first.size * 4.0
    });
    let end = index + same_size.count();
    let base = match index.checked_sub(1) {
        Some(before) if gap_in_ems(pieces[before], first) < MAX_SPACE_EMS => pieces[before],
        _ => match pieces.get(end) {
            Some(next) if end > index && gap_in_ems(pieces[end - 1], next) < 1.5 => next,
            _ => return 0,
        },
    };
    let is_raised = |piece: &&&Piece| {
        piece.size < base.size * MAX_SUPERSCRIPT_SHARE
            && base.baseline - piece.baseline + piece.rise > base.size * MIN_SUPERSCRIPT_RISE_EMS
            && piece.text.len() <= MAX_PIECES
            && piece
                .text
                .chars()
                .all(|letter| "0123456789,()-−".contains(letter))
    };
    let length = pieces[index..end].iter().take_while(is_raised).count();
    let has_digit = |piece: &&Piece| piece.text.contains(|letter: char| letter.is_ascii_digit());
    if pieces[index..index + length].iter().any(has_digit) {
        length
    } else {
        0
    }
}

fn push_mark(phrase: &mut Phrase, pieces: &[&Piece], starts_line: bool) {
    let raised: String = pieces.iter().map(|piece| piece.text.as_str()).collect();
    let unit = phrase
        .last_word()
        .rsplit(|letter: char| !letter.is_alphabetic())
        .next();
    let is_length = matches!(unit, Some("m" | "km" | "cm" | "mm" | "ft"));
    let is_power = ["×10", "× 10", "x10", "x 10"]
        .iter()
        .any(|ten| phrase.text.ends_with(ten));
    match raised.as_str() {
        "2" if is_length => phrase.text.push('²'),
        "3" if is_length => phrase.text.push('³'),
        _ if is_power || raised.starts_with(['-', '−']) => phrase.text += &format!("^{raised}"),
        _ => {
            for number in raised
                .split([',', '(', ')'])
                .filter(|number| !number.is_empty())
            {
                phrase.text += &format!("[^{number}]");
            }
            if starts_line {
                phrase.text.push_str(": ");
            }
        }
    }
}

/// Joins the phrases that belong together despite a gap.
fn join_related(phrases: Vec<Phrase>, size: f64) -> Vec<Phrase> {
    let count = phrases.len();
    let ends_in_figure = phrases.last().is_some_and(|phrase| is_figure(&phrase.text));
    let mut joined: Vec<Phrase> = Vec::with_capacity(count);
    for mut phrase in phrases {
        let is_second = joined.len() == 1;
        let Some(last) = joined.last_mut() else {
            joined.push(phrase);
            continue;
        };
        let gap = (phrase.left - last.right) / size;
        let has_figure = is_figure(&phrase.text);
        let is_suffix =
            matches!(phrase.text.as_str(), "%" | ")" | ")%") && gap < MAX_SUFFIX_GAP_EMS;
        // Further along the line, a dash or a tick is more likely to be a cell.
        let max_marker_gap = if is_second {
            MAX_MARKER_GAP_EMS
        } else {
            MAX_MARKER_GAP_EMS / 2.0
        };
        let is_marker = is_bullet(&last.text) || (count == 2 && is_item_number(&last.text));
        // Korean statements spread the syllables of a label over the width of its cell.
        let is_spread_label = is_second
            && ends_in_figure
            && is_syllable(last.last_word())
            && is_syllable(&phrase.text);
        if is_suffix || (has_figure && is_currency_sign(&last.text)) {
            last.append("", phrase);
        } else if is_spread_label || (is_marker && !has_figure && gap < max_marker_gap) {
            last.append(" ", phrase);
        } else {
            if has_figure && let Some(mut sign) = split_off_sign(last) {
                sign.append("", phrase);
                phrase = sign;
            }
            joined.push(phrase);
        }
    }
    for phrase in &mut joined {
        if phrase.text.starts_with(UNKNOWN) && phrase.text.split(' ').next().is_some_and(is_bullet)
        {
            phrase.text.replace_range(..UNKNOWN.len_utf8(), "•");
        }
    }
    joined
}

/// A currency sign at the left of its cell may stand nearer to the figure in the cell before.
fn split_off_sign(phrase: &mut Phrase) -> Option<Phrase> {
    let [.., before, sign] = phrase.words[..] else {
        return None;
    };
    let is_after_amount = phrase.text[..sign.start].contains(phrase.last_word());
    if !is_currency_sign(phrase.last_word()) || !is_after_amount {
        return None;
    }
    let text = phrase.text.split_off(sign.start);
    phrase.text.pop();
    phrase.words.pop();
    phrase.right = before.right;
    Some(Phrase {
        text,
        left: sign.left,
        right: sign.right,
        words: vec![Word { start: 0, ..sign }],
        has_space_after: false,
    })
}
