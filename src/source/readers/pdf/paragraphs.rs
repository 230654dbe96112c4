//! Joins wrapped lines into paragraphs and list items.
//!
//! A line is wrapped if the first word of the next would not have fitted on it. Other lines, such
//! as those of an address, stay apart.

use super::layout::{Extent, Item};
use super::lines::{Line, Phrase};
use super::words::{
    is_bullet, is_cjk, is_cut_number, is_figure, is_hangul, is_item_number, only_letter,
    starts_in_lowercase,
};
use crate::source::readers::block::Block;

/// Lines that are further apart than this are in different paragraphs even in double spacing.
const MAX_LINE_PITCH_EMS: f64 = 2.45;
const MAX_SINGLE_PITCH_EMS: f64 = 1.85;
/// A distance that is this many times the one beside it parts two paragraphs.
const PARAGRAPH_PITCH_FACTOR: f64 = 1.22;
/// A line that is narrower than this is wrapped only if its sentence plainly goes on.
const MIN_WRAPPED_EMS: f64 = 18.0;
const MIN_WRAPPED_CJK_EMS: f64 = 11.0;
const MAX_LABEL_BYTES: usize = 30;
/// Korean words that end in one of these syllables are most likely complete.
const KOREAN_ENDINGS: &str = "은는을를의에와과로며고및된할한여게록터등";
/// Korean words of one syllable. Any other syllable that stands alone was cut from its word.
const KOREAN_SHORT_WORDS: &str =
    "및등수그각총약더또될할때중후내외간시것본위월년원억개명두세첫새큰잘안못";
/// No Korean word starts with one of these.
const KOREAN_SUFFIXES: [&str; 14] = [
    "다.", "에서", "으로", "니다", "하여", "하고", "하는", "하였", "했", "되었", "되어", "되는",
    "었", "였",
];
/// A hyphen after one of these at the end of a line is a part of the word.
const COMPOUND_STARTS: [&str; 14] = [
    "self", "non", "well", "long", "short", "high", "low", "full", "year", "third", "cross", "one",
    "two", "three",
];

/// A line as one phrase.
struct Text {
    phrase: Phrase,
    baseline: f64,
    size: f64,
}

impl Text {
    fn of(line: &Line) -> Self {
        Self {
            phrase: line.joined(),
            baseline: line.baseline,
            size: line.size,
        }
    }

    fn pitch_to(&self, next: &Self) -> f64 {
        (next.baseline - self.baseline) / self.size
    }

    /// Whether the start of `next` would not have fitted between this line and the margin.
    fn is_full(&self, next: &Self, margin: f64) -> bool {
        let word = next
            .phrase
            .words
            .first()
            .map_or(0.0, |word| word.right - word.left);
        self.phrase.right + word + self.size > margin
    }

    /// Returns the marker of a list item and its text.
    fn as_item(&self) -> Option<(&str, &str)> {
        let (marker, text) = self.phrase.text.split_once(' ')?;
        let is_sign = matches!(marker, "-" | "–") && is_figure(text);
        if (is_bullet(marker) && !is_sign) || is_item_number(marker) {
            Some((marker, text))
        } else {
            None
        }
    }

    fn has_label(&self) -> bool {
        let text = &self.phrase.text;
        text.find(": ").is_some_and(|end| end <= MAX_LABEL_BYTES) && !starts_in_lowercase(text)
    }

    fn ends_sentence(&self) -> bool {
        self.phrase.text.ends_with(['.', '!', '?', ':', '。'])
    }
}

/// `margin` is the right edge of the column in which the lines stand.
pub fn read(lines: &[Line], margin: f64, items: &mut Vec<Item>) {
    let texts: Vec<Text> = lines.iter().map(Text::of).collect();
    let mut indents = Vec::new();
    let mut start = 0;
    for end in 1..=texts.len() {
        if end == texts.len() || starts_block(&texts, end) {
            read_block(&texts[start..end], margin, &mut indents, items);
            start = end;
        }
    }
}

/// Returns the text of a cell that lies in `extent` as one line.
pub fn cell_text(lines: &[Line], extent: Extent) -> String {
    let texts: Vec<Text> = lines.iter().map(Text::of).collect();
    let padding = texts
        .iter()
        .map(|text| text.phrase.left - extent.left)
        .fold(f64::MAX, f64::min);
    let is_prose =
        |text: &Text| text.phrase.words.len() > 1 || text.phrase.width() > text.size * 6.0;
    let margin = extent.right - padding.min(texts.first().map_or(0.0, |text| text.size / 2.0));
    if let [first, second] = &texts[..]
        && first.phrase.right + first.size > margin
        && is_cut_number(&first.phrase.text, &second.phrase.text)
    {
        return format!("{}{}", first.phrase.text, second.phrase.text);
    }
    let paragraphs = texts.chunk_by(|text, next| {
        let is_hyphenated = text.phrase.text.ends_with('-');
        (is_prose(text) || is_hyphenated) && text.is_full(next, margin) && next.as_item().is_none()
    });
    let paragraphs: Vec<String> = paragraphs.map(|lines| join(lines, margin)).collect();
    paragraphs.join(" ")
}

/// Whether space or a change of size parts the line at `index` from the one above.
fn starts_block(texts: &[Text], index: usize) -> bool {
    let (above, text) = (&texts[index - 1], &texts[index]);
    let pitch = above.pitch_to(text);
    let pitch_above = index
        .checked_sub(2)
        .map(|before| texts[before].pitch_to(above));
    let pitch_below = texts.get(index + 1).map(|below| text.pitch_to(below));
    let mut neighbours = pitch_above.into_iter().chain(pitch_below);
    let runs_on = !above.ends_sentence() && starts_in_lowercase(&text.phrase.text);
    (above.size / text.size - 1.0).abs() > 0.08
        || pitch > MAX_LINE_PITCH_EMS
        || (pitch > MAX_SINGLE_PITCH_EMS && above.ends_sentence())
        || (!runs_on
            && neighbours.any(|other| other > 0.9 && pitch > other * PARAGRAPH_PITCH_FACTOR))
}

/// `indents` has the left edge of each open level of a list.
fn read_block(texts: &[Text], margin: f64, indents: &mut Vec<f64>, items: &mut Vec<Item>) {
    let own_margin = texts
        .iter()
        .map(|text| text.phrase.right)
        .fold(f64::MIN, f64::max);
    // Lines that each start with a capital, and have no full stop, are a list with no markers.
    let has_sentences = texts.iter().any(|text| {
        let words = &text.phrase.text;
        text.ends_sentence()
            || starts_in_lowercase(words)
            || words.contains(". ")
            || words.contains(is_cjk)
    });
    let is_prose = has_sentences
        && texts.windows(2).any(|pair| {
            let (text, next) = (&pair[0], &pair[1]);
            !text.ends_sentence()
                && may_be_wrapped(text, next, own_margin, margin)
                && is_running_text(text, next, margin)
        });
    let mut follows_line = false;
    let is_wrapped = |text: &Text, next: &Text| {
        let is_like_prose = text.phrase.words.len() >= 4 || is_running_text(text, next, margin);
        is_prose && is_like_prose && may_be_wrapped(text, next, own_margin, margin)
    };
    for lines in texts.chunk_by(is_wrapped) {
        let (first, size) = (&lines[0], lines[0].size);
        let text = join(lines, own_margin);
        if let Some((marker, _)) = first.as_item() {
            indents.retain(|left| *left < first.phrase.left - size / 2.0);
            let block = Block::ListItem {
                depth: indents.len(),
                marker: if is_bullet(marker) { "-" } else { marker }.to_owned(),
                text: text.get(marker.len() + 1..).unwrap_or_default().to_owned(),
            };
            indents.push(first.phrase.left);
            items.push(Item::Text { block, size });
            follows_line = false;
            continue;
        }
        indents.clear();
        match items.last_mut() {
            Some(Item::Text {
                block: Block::Paragraph(above),
                ..
            }) if follows_line && lines.len() == 1 => {
                above.push('\n');
                above.push_str(&text);
            }
            _ => items.push(Item::Text {
                block: Block::Paragraph(text),
                size,
            }),
        }
        follows_line = lines.len() == 1;
    }
}

/// `own_margin` is the right edge of the lines' block, and `margin` that of their column.
fn may_be_wrapped(text: &Text, next: &Text, own_margin: f64, margin: f64) -> bool {
    let (phrase, size) = (&text.phrase, text.size);
    let starts_note = next.phrase.text.starts_with("[^") || next.phrase.text.starts_with('※');
    // A Korean sentence that is wrapped before its last syllable seems to start the item `다.`.
    let ends_korean_sentence = next.phrase.text.starts_with("다.")
        && phrase.text.ends_with(is_hangul)
        && phrase.right + size * 2.0 > margin;
    let starts_item = next.as_item().is_some() && !ends_korean_sentence;
    let is_form = text.has_label() && next.has_label();
    let is_indented = next.phrase.left > phrase.left + size * 0.8 && text.as_item().is_none();
    let starts_anew =
        starts_note || starts_item || is_form || (is_indented && text.ends_sentence());
    !starts_anew && text.is_full(next, own_margin - (own_margin - phrase.left) * 0.04)
}

/// Tells two lines of prose from two lines of an address that happen to be equally long.
fn is_running_text(text: &Text, next: &Text, margin: f64) -> bool {
    let (phrase, size) = (&text.phrase, text.size);
    let first_word = next.phrase.text.split(' ').next().unwrap_or_default();
    let is_address = first_word.contains(['@', '/']) || first_word.starts_with("www.");
    if (starts_in_lowercase(first_word) && !is_address) || starts_with_suffix(first_word) {
        return phrase.words.len() >= 3 || phrase.text.ends_with('-');
    }
    let is_wide = phrase.width() > size * MIN_WRAPPED_EMS * 1.5;
    let min_ems = if phrase.text.contains(is_cjk) {
        MIN_WRAPPED_CJK_EMS
    } else {
        MIN_WRAPPED_EMS
    };
    let is_mid_sentence = starts_in_lowercase(&phrase.text) && phrase.words.len() >= 3;
    is_wide || is_mid_sentence || (phrase.width() > size * min_ems && text.is_full(next, margin))
}

fn join(lines: &[Text], margin: f64) -> String {
    // A program that wraps only between words leaves room at the end of some lines, or a space.
    let wrapped = &lines[..lines.len() - 1];
    let is_ragged = wrapped
        .iter()
        .any(|line| margin - line.phrase.right > line.size * 1.6);
    let cuts_words = wrapped.iter().any(|line| line.phrase.has_space_after)
        || lines
            .windows(2)
            .any(|pair| is_plainly_cut(pair[0].phrase.last_word(), &pair[1].phrase.text));
    let mut text = lines[0].phrase.text.clone();
    for pair in lines.windows(2) {
        let (above, next) = (&pair[0].phrase, pair[1].phrase.text.as_str());
        let word = above.last_word();
        if let Some(stem) = word.strip_suffix('-')
            && stem.ends_with(char::is_alphanumeric)
        {
            if is_hyphenation(stem, next) {
                text.pop();
            }
        } else if above.has_space_after || !is_cut_in_word(word, next, is_ragged, cuts_words) {
            text.push(' ');
        }
        text.push_str(next);
    }
    text
}

fn is_hyphenation(stem: &str, next: &str) -> bool {
    let rest = next.split(' ').next().unwrap_or_default();
    stem.ends_with(char::is_lowercase)
        && starts_in_lowercase(rest)
        && !stem.contains(['-', '/'])
        && !rest.trim_end_matches('-').contains('-')
        && !COMPOUND_STARTS.contains(&stem.to_lowercase().as_str())
}

/// Whether a line that ends in `word` with no space was cut inside that word.
fn is_cut_in_word(word: &str, next: &str, is_ragged: bool, cuts_words: bool) -> bool {
    if !next.starts_with(is_hangul) {
        let is_unspaced_script = word.ends_with(is_cjk) && !word.ends_with(is_hangul);
        return (is_unspaced_script && next.starts_with(is_cjk))
            || (word.ends_with('—') && word != "—");
    }
    let seems_complete = !word.ends_with(char::is_alphanumeric)
        || word.ends_with(|last| KOREAN_ENDINGS.contains(last));
    starts_with_suffix(next)
        || (!is_ragged && (is_plainly_cut(word, next) || (cuts_words && !seems_complete)))
}

fn starts_with_suffix(text: &str) -> bool {
    KOREAN_SUFFIXES
        .iter()
        .any(|suffix| text.starts_with(suffix))
}

/// Whether one side of a break between two Korean syllables is no word.
fn is_plainly_cut(word: &str, next: &str) -> bool {
    let is_fragment = |word: &str| {
        let syllable = only_letter(word.trim_end_matches([',', '.']));
        syllable
            .is_some_and(|syllable| is_hangul(syllable) && !KOREAN_SHORT_WORDS.contains(syllable))
    };
    let next_word = next.split(' ').next().unwrap_or_default();
    word.ends_with(char::is_alphanumeric)
        && next.starts_with(is_hangul)
        && (is_fragment(word) || is_fragment(next_word) || starts_with_suffix(next))
}
