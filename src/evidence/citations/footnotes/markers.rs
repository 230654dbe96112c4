//! Finds what has the shape of a footnote marker: `[1]`, `[1, 3-4]`, `[^name]`, `【1】`, `¹`,
//! `(Source 1)` or `1)`.
//!
//! The shape alone does not make a marker, since `arr[1]` and `m²` have it too. `Footnotes` decides
//! that, from the notes that the document defines and from `marker_context`.

use std::ops::Range;

use crate::evidence::citations::locator::{DASHES, skip_spaces};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// A marker stands for at most this many notes.
const MAX_LABELS: u32 = 32;
/// The text inside a marker has at most this many bytes.
const MAX_BODY_BYTES: usize = 80;
const SUPERSCRIPT_DIGITS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

#[derive(Clone, Debug)]
pub struct FootnoteMarker {
    pub range: Range<usize>,
    pub labels: Vec<FootnoteLabel>,
    pub style: MarkerStyle,
}

/// The name that a marker shares with its note. `E1` has the word "e" and the number 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FootnoteLabel {
    /// The word in lower case, which is empty for a bare number.
    pub word: String,
    pub number: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerStyle {
    /// `[^1]`, Markdown's own syntax for a footnote.
    Caret,
    /// `[1]`, `[[1]]` or `【1】`.
    Square,
    /// `¹`, `<sup>1</sup>` or `^1^`.
    Superscript,
    /// `(1)`.
    Round,
    /// `1)`, `①` or `†`.
    Sign,
}

impl FootnoteMarker {
    fn new(
        start: TextCursor,
        end: TextCursor,
        labels: Vec<FootnoteLabel>,
        style: MarkerStyle,
    ) -> Self {
        Self {
            range: start.offset..end.offset,
            labels,
            style,
        }
    }

    /// Whether no label is a bare number.
    pub fn all_labels_have_words(&self) -> bool {
        self.labels.iter().all(|label| !label.word.is_empty())
    }
}

impl FootnoteLabel {
    fn from_number(number: u32) -> Self {
        Self {
            word: String::new(),
            number: Some(number),
        }
    }

    /// Whether the label is a number, alone or after a word such as "source".
    pub fn is_numbered_source(&self) -> bool {
        self.number.is_some()
            && (self.word.is_empty() || CITATION_WORDS.label_words.contains(&self.word))
    }

    /// Returns the label that follows this one in a list.
    pub fn successor(&self) -> Self {
        Self {
            word: self.word.clone(),
            number: self.number.map(|number| number + 1),
        }
    }
}

/// Returns the markers of `text`, in order. Code in backticks has none.
pub fn find_markers(text: &str) -> Vec<FootnoteMarker> {
    let mut markers = Vec::new();
    let mut open_brackets = 0usize;
    let mut cursor = TextCursor::new(text, 0);
    while let Some(next) = cursor.peek() {
        // The `1)` of "(table 1)" only closes a bracket.
        let may_close_bracket = open_brackets > 0 && next.is_ascii_digit();
        if !may_close_bracket && let Some(marker) = parse_marker(cursor) {
            cursor = TextCursor::new(text, marker.range.end);
            markers.push(marker);
            continue;
        }
        cursor = cursor.skip(next.len_utf8());
        match next {
            '(' => open_brackets += 1,
            ')' => open_brackets = open_brackets.saturating_sub(1),
            '`' => cursor = cursor.skip_while(|c| c != '`').eat("`").unwrap_or(cursor),
            _ => {}
        }
    }
    markers
}

/// Parses the marker that begins at `start`.
pub fn parse_marker(start: TextCursor) -> Option<FootnoteMarker> {
    match start.peek()? {
        '[' | '\\' | '【' | '［' | '〔' => parse_square_marker(start),
        '(' | '（' => parse_round_marker(start),
        '<' => parse_sup_tag(start),
        '^' => parse_caret_superscript(start),
        '1'..='9' | '①'..='⑳' | '†' | '‡' | '※' => parse_sign(start),
        c if !c.is_ascii() && (c == '⁽' || SUPERSCRIPT_DIGITS.contains(c)) => {
            parse_superscript_digits(start)
        }
        _ => None,
    }
}

/// Parses `[1]`, `[[1]]`, `\[1\]`, `【1】`, `[name]` or `[^name]`.
fn parse_square_marker(start: TextCursor) -> Option<FootnoteMarker> {
    let inside = start.eat_optional("\\").eat("[【［〔")?;
    let inside_double = inside.eat("[");
    let (body, mut end) = read_until_closer(inside_double.unwrap_or(inside), "]】］〕")?;
    if body.contains('[') {
        return None;
    }
    if inside_double.is_some() {
        end = end.eat("]")?;
    }
    let style = if body.starts_with('^') {
        MarkerStyle::Caret
    } else {
        MarkerStyle::Square
    };

    // A link to an anchor on the page leads to the note. Any other link is no marker.
    if let Some(address) = end.eat("(") {
        let is_link = address
            .skip_while(|c| c != ')' && c != ' ')
            .eat(")")
            .is_some();
        if address.eat("#").is_some() {
            (_, end) = read_until_closer(address, ")")?;
        } else if is_link && style != MarkerStyle::Caret {
            return None;
        }
    } else if end.rest().starts_with("[]") {
        end = end.skip("[]".len());
    }

    let body = body.trim_end_matches('\\').replace('^', "");
    let labels = match parse_numbered_labels(&body) {
        Some(labels) => labels,
        None => vec![FootnoteLabel {
            word: body.trim().to_lowercase(),
            number: None,
        }],
    };
    Some(FootnoteMarker::new(start, end, labels, style))
}

/// Parses `(1)` or `(Source 1)`.
fn parse_round_marker(start: TextCursor) -> Option<FootnoteMarker> {
    let (body, end) = read_until_closer(start.eat("(（")?, ")）")?;
    let labels = parse_numbered_labels(body)?;
    Some(FootnoteMarker::new(start, end, labels, MarkerStyle::Round))
}

/// Parses `<sup>1</sup>` or `<sup>[1][2]</sup>`.
fn parse_sup_tag(start: TextCursor) -> Option<FootnoteMarker> {
    if !start.rest().starts_with("<sup>") {
        return None;
    }
    let (body, closing_tag) = read_until_closer(start.skip("<sup>".len()), "<")?;
    if !closing_tag.rest().starts_with("/sup>") {
        return None;
    }
    let end = closing_tag.skip("/sup>".len());
    let labels = parse_numbered_labels(&body.replace("][", ",").replace(['[', ']', '(', ')'], ""))?;
    Some(FootnoteMarker::new(
        start,
        end,
        labels,
        MarkerStyle::Superscript,
    ))
}

/// Parses `^1^`, `^[1]` or `^[1]^`.
fn parse_caret_superscript(start: TextCursor) -> Option<FootnoteMarker> {
    let after_caret = start.eat("^")?;
    let (body, end) = match after_caret.eat("[") {
        Some(inside) => {
            let (body, end) = read_until_closer(inside, "]")?;
            (body, end.eat_optional("^"))
        }
        None => read_until_closer(after_caret, "^")?,
    };
    let labels = parse_numbered_labels(body)?;
    Some(FootnoteMarker::new(
        start,
        end,
        labels,
        MarkerStyle::Superscript,
    ))
}

/// Parses `¹`, `¹˒²` or `⁽¹⁻³⁾`.
fn parse_superscript_digits(start: TextCursor) -> Option<FootnoteMarker> {
    if start.previous_is(|c| SUPERSCRIPT_DIGITS.contains(c)) {
        return None;
    }
    let end = start
        .skip_while(|c| SUPERSCRIPT_DIGITS.contains(c) || "⁽⁾⁻˒,·–-".contains(c))
        .skip_back_while(|c| "⁽⁻˒,·–-".contains(c));
    let written = start.text.get(start.offset..end.offset)?;
    let body: String = written.chars().map(superscript_to_ascii).collect();
    let labels = parse_numbered_labels(&body)?;
    Some(FootnoteMarker::new(
        start,
        end,
        labels,
        MarkerStyle::Superscript,
    ))
}

/// Maps a raised digit to its digit, a dash to a hyphen, and any other sign to a comma.
fn superscript_to_ascii(c: char) -> char {
    match SUPERSCRIPT_DIGITS.chars().position(|digit| digit == c) {
        Some(digit) => char::from(b'0' + digit as u8),
        None if "⁻–-".contains(c) => '-',
        None => ',',
    }
}

/// Parses `1)`, `①`, `†` or `※1`.
fn parse_sign(start: TextCursor) -> Option<FootnoteMarker> {
    let sign = start.peek()?;
    let after_sign = start.skip(sign.len_utf8());
    let (label, end) = match sign {
        '1'..='9' if start.previous_is(|c| c.is_ascii_digit()) => return None,
        '1'..='9' => {
            let (number, after_number) = start.eat_digits(1, 2)?;
            (FootnoteLabel::from_number(number), after_number.eat(")")?)
        }
        '①'..='⑳' => {
            let number = sign as u32 - '①' as u32 + 1;
            (FootnoteLabel::from_number(number), after_sign)
        }
        _ => {
            let (number, end) = match after_sign.eat_digits(1, 2) {
                Some((number, end)) => (Some(number), end),
                None => (None, after_sign),
            };
            let word = sign.to_string();
            (FootnoteLabel { word, number }, end)
        }
    };
    Some(FootnoteMarker::new(
        start,
        end,
        vec![label],
        MarkerStyle::Sign,
    ))
}

/// Returns the text up to one of `closers`, and the position after that closer.
fn read_until_closer<'a>(
    inside: TextCursor<'a>,
    closers: &str,
) -> Option<(&'a str, TextCursor<'a>)> {
    let closer = inside.skip_while(|c| !closers.contains(c));
    let body = inside.text_until(closer);
    if body.trim().is_empty() || body.len() > MAX_BODY_BYTES {
        return None;
    }
    Some((body, closer.eat(closers)?))
}

/// Parses the labels of `1`, `1, 3-4`, `E1-E2` or `Sources 1 and 2`. Returns `None` if any part has
/// no number.
pub fn parse_numbered_labels(body: &str) -> Option<Vec<FootnoteLabel>> {
    let mut labels: Vec<FootnoteLabel> = Vec::new();
    let mut cursor = skip_spaces(TextCursor::new(body, 0));
    while cursor.peek().is_some() {
        if let Some(after_separator) = cursor
            .eat(",;，、·")
            .or(cursor.eat_word(&CITATION_WORDS.joiners))
        {
            cursor = skip_spaces(after_separator);
            continue;
        }
        // The "p. 3" of "[1, p. 3]" is no label.
        let is_page = !labels.is_empty() && cursor.eat_word(&CITATION_WORDS.part_before).is_some();
        let first = parse_word_and_number(cursor)?;
        let mut last_number = first.number;
        cursor = skip_spaces(first.end);
        if let Some(after_dash) = cursor.eat(DASHES) {
            let last = parse_word_and_number(skip_spaces(after_dash))?;
            last_number = last.number;
            cursor = skip_spaces(last.end);
        }
        if is_page {
            continue;
        }
        if last_number < first.number
            || labels.len() as u32 + last_number - first.number >= MAX_LABELS
        {
            return None;
        }

        // In "Sources 1 and 2" the word applies to both numbers.
        let word = match labels.last() {
            Some(previous) if first.word.is_empty() => previous.word.clone(),
            _ => first.word,
        };
        for number in first.number..=last_number {
            labels.push(FootnoteLabel {
                word: word.clone(),
                number: Some(number),
            });
        }
    }
    if labels.is_empty() {
        None
    } else {
        Some(labels)
    }
}

struct WordAndNumber<'a> {
    word: String,
    number: u32,
    end: TextCursor<'a>,
}

/// Parses `1`, `#1`, `E1` or `source: 1`.
fn parse_word_and_number(start: TextCursor) -> Option<WordAndNumber> {
    let word_end = start.skip_while(|c| c.is_alphabetic() || c == '_');
    let digits = if word_end.offset > start.offset {
        word_end.skip_while(|c| " :#.-".contains(c))
    } else {
        start.eat_optional("#")
    };
    let (number, end) = digits.eat_digits(1, 3)?;
    let word = start
        .text_until(word_end)
        .trim_end_matches('_')
        .to_lowercase();
    Some(WordAndNumber { word, number, end })
}
