//! Finds what has the shape of a footnote marker: `[1]`, `[1, 3-4]`, `[^name]`, `【1】`, `¹`, `(Source 1)`, `1)`.
//!
//! The shape alone does not make a marker, since `arr[1]` and `m²` have it too. `footnotes` decides, from the notes
//! that the document defines and the tests here.

use std::ops::Range;

use super::locator::{DASHES, can_end_citation, skip_spaces};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// A marker stands for at most this many notes.
const MOST_LABELS: u32 = 32;
/// A label is no longer than this, in bytes.
const LONGEST_LABEL: usize = 80;
/// A larger number in a group of undefined labels makes it a list of values.
const LARGEST_IN_GROUP: u32 = 99;
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/// What joins a marker to its note: `E1` is the word "e" and the number 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FootnoteLabel {
    pub word: String,
    pub number: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkerStyle {
    /// `[^1]`, which is nothing but a footnote.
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

#[derive(Clone, Debug)]
pub struct FootnoteMarker {
    pub range: Range<usize>,
    pub labels: Vec<FootnoteLabel>,
    pub style: MarkerStyle,
}

/// The markers of `text`, in order. Code in backticks has none.
pub fn find_markers(text: &str) -> Vec<FootnoteMarker> {
    let mut markers = Vec::new();
    let mut open_brackets = 0usize;
    let mut cursor = TextCursor::new(text, 0);
    while let Some(next) = cursor.peek() {
        // The `1)` of "(table 1)" only closes a bracket.
        let closes_bracket = open_brackets > 0 && next.is_ascii_digit();
        if !closes_bracket && let Some(marker) = parse_marker(cursor) {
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

/// The marker that starts here.
pub fn parse_marker(start: TextCursor) -> Option<FootnoteMarker> {
    let (labels, end, style) = match start.peek()? {
        '[' | '\\' | '【' | '［' | '〔' => square(start)?,
        '(' | '（' => {
            let (body, end) = enclosed(start.eat("(（")?, ")）")?;
            (parse_numbered_labels(body)?, end, MarkerStyle::Round)
        }
        '<' if start.rest().starts_with("<sup>") => {
            let (body, end) = enclosed(start.skip("<sup>".len()), "<")?;
            if !end.rest().starts_with("/sup>") {
                return None;
            }
            let labels =
                parse_numbered_labels(&body.replace("][", ",").replace(['[', ']', '(', ')'], ""))?;
            (labels, end.skip("/sup>".len()), MarkerStyle::Superscript)
        }
        '^' => {
            let (body, end) = match start.skip(1).eat("[") {
                Some(inside) => {
                    enclosed(inside, "]").map(|(body, end)| (body, end.eat_optional("^")))?
                }
                None => enclosed(start.skip(1), "^")?,
            };
            (parse_numbered_labels(body)?, end, MarkerStyle::Superscript)
        }
        '1'..='9' if !start.previous_is(|c| c.is_ascii_digit()) => {
            let (number, end) = start.eat_digits(1, 2)?;
            let end = end.eat(")")?;
            (
                vec![FootnoteLabel::from_number(number)],
                end,
                MarkerStyle::Sign,
            )
        }
        sign @ '①'..='⑳' => (
            vec![FootnoteLabel::from_number(sign as u32 - '①' as u32 + 1)],
            start.skip(sign.len_utf8()),
            MarkerStyle::Sign,
        ),
        sign @ ('†' | '‡' | '※') => match start.skip(sign.len_utf8()).eat_digits(1, 2) {
            Some((number, end)) => (
                vec![FootnoteLabel {
                    word: sign.into(),
                    number: Some(number),
                }],
                end,
                MarkerStyle::Sign,
            ),
            None => (
                vec![FootnoteLabel {
                    word: sign.into(),
                    number: None,
                }],
                start.skip(sign.len_utf8()),
                MarkerStyle::Sign,
            ),
        },
        sign if !sign.is_ascii() && (sign == '⁽' || SUPERSCRIPTS.contains(sign)) => {
            superscript(start)?
        }
        _ => return None,
    };
    Some(FootnoteMarker {
        range: start.offset..end.offset,
        labels,
        style,
    })
}

/// The text up to one of `closers`, and the position after that.
fn enclosed<'a>(inside: TextCursor<'a>, closers: &str) -> Option<(&'a str, TextCursor<'a>)> {
    let close = inside.skip_while(|c| !closers.contains(c));
    let body = inside.text_until(close);
    if body.trim().is_empty() || body.len() > LONGEST_LABEL {
        return None;
    }
    Some((body, close.eat(closers)?))
}

fn square(start: TextCursor) -> Option<(Vec<FootnoteLabel>, TextCursor, MarkerStyle)> {
    let inside = start.eat_optional("\\").eat("[【［〔")?;
    let second = inside.eat("[");
    let (body, mut end) = enclosed(second.unwrap_or(inside), "]】］〕")?;
    if body.contains('[') {
        return None;
    }
    if second.is_some() {
        end = end.eat("]")?;
    }
    if let Some(address) = end.eat("(") {
        // A link to an anchor on the page leads to the note. Any other link is no marker.
        if address.eat("#").is_some() {
            end = enclosed(address, ")")?.1;
        } else if address
            .skip_while(|c| c != ')' && c != ' ')
            .eat(")")
            .is_some()
            && !body.starts_with('^')
        {
            return None;
        }
    } else if end.rest().starts_with("[]") {
        end = end.skip(2);
    }
    let style = if body.starts_with('^') {
        MarkerStyle::Caret
    } else {
        MarkerStyle::Square
    };
    let body = body.trim_end_matches('\\').replace('^', "");
    let named = || {
        vec![FootnoteLabel {
            word: body.trim().to_lowercase(),
            number: None,
        }]
    };
    Some((
        parse_numbered_labels(&body).unwrap_or_else(named),
        end,
        style,
    ))
}

fn superscript(start: TextCursor) -> Option<(Vec<FootnoteLabel>, TextCursor, MarkerStyle)> {
    if start.previous_is(|c| SUPERSCRIPTS.contains(c)) {
        return None;
    }
    let run = start.skip_while(|c| SUPERSCRIPTS.contains(c) || "⁽⁾⁻˒,·–-".contains(c));
    let end = run.skip_back_while(|c| "⁽⁻˒,·–-".contains(c));
    let plain = |c: char| match SUPERSCRIPTS.chars().position(|digit| digit == c) {
        Some(digit) => char::from(b'0' + digit as u8),
        None if "⁻–-".contains(c) => '-',
        None => ',',
    };
    let body: String = start
        .text
        .get(start.offset..end.offset)?
        .chars()
        .map(plain)
        .collect();
    Some((parse_numbered_labels(&body)?, end, MarkerStyle::Superscript))
}

/// The labels of `1`, `1, 3-4`, `E1-E2` or `Sources 1 and 2`. None if any part has no number.
pub fn parse_numbered_labels(body: &str) -> Option<Vec<FootnoteLabel>> {
    let mut labels: Vec<FootnoteLabel> = Vec::new();
    let mut at = skip_spaces(TextCursor::new(body, 0));
    while at.peek().is_some() {
        if let Some(after) = at.eat(",;，、·").or(at.eat_word(&CITATION_WORDS.joiners)) {
            at = skip_spaces(after);
            continue;
        }
        let is_page = !labels.is_empty() && at.eat_word(&CITATION_WORDS.part_before).is_some();
        let (mut word, first, mut end) = word_and_number(at)?;
        let mut last = first;
        if let Some(dash) = skip_spaces(end).eat(DASHES) {
            (_, last, end) = word_and_number(skip_spaces(dash))?;
        }
        at = skip_spaces(end);
        if is_page {
            continue;
        }
        if last < first || labels.len() as u32 + last - first >= MOST_LABELS {
            return None;
        }
        if word.is_empty()
            && let Some(previous) = labels.last()
        {
            word.clone_from(&previous.word);
        }
        labels.extend((first..=last).map(|number| FootnoteLabel {
            word: word.clone(),
            number: Some(number),
        }));
    }
    if labels.is_empty() {
        None
    } else {
        Some(labels)
    }
}

fn word_and_number(start: TextCursor) -> Option<(String, u32, TextCursor)> {
    let word_end = start.skip_while(|c| c.is_alphabetic() || c == '_');
    let digits = if word_end.offset > start.offset {
        word_end.skip_while(|c| " :#.-".contains(c))
    } else {
        start.eat_optional("#")
    };
    let (number, end) = digits.eat_digits(1, 3)?;
    Some((
        start
            .text_until(word_end)
            .trim_end_matches('_')
            .to_lowercase(),
        number,
        end,
    ))
}

impl FootnoteLabel {
    pub fn from_number(number: u32) -> Self {
        Self {
            word: String::new(),
            number: Some(number),
        }
    }

    /// Whether it is a number, alone or after a word such as "source".
    pub fn is_numbered_source(&self) -> bool {
        self.number.is_some()
            && (self.word.is_empty() || CITATION_WORDS.label_words.contains(&self.word))
    }
}

/// The text on both sides of a marker, or of several that touch, as in `[1][2]`.
#[derive(Clone, Copy)]
pub struct MarkerSurroundings<'a> {
    pub before: TextCursor<'a>,
    pub after: TextCursor<'a>,
}

impl<'a> MarkerSurroundings<'a> {
    /// The Latin word or number that touches the marker.
    fn base(&self) -> &'a str {
        self.before
            .skip_back_while(|c| c.is_ascii_alphanumeric() || "_µμ".contains(c))
            .text_until(self.before)
    }

    pub fn is_at_text_start(&self) -> bool {
        self.before.skip_back_while(|c| !c.is_alphanumeric()).offset == 0
    }
}

impl FootnoteMarker {
    /// Whether it is an index, as in `arr[1]`, or an exponent, as in `m²`, whatever notes there are.
    pub fn is_index_or_exponent(&self, around: MarkerSurroundings) -> bool {
        let base = around.base();
        let is_letter = base.chars().count() == 1 && base.starts_with(char::is_alphabetic);
        match self.style {
            MarkerStyle::Square if base.starts_with(|c: char| !c.is_ascii_digit()) => {
                if around.before.text[self.range.start..].starts_with('【') {
                    return false;
                }
                let is_member =
                    TextCursor::new(around.before.text, around.before.offset - base.len())
                        .previous_is(|c| ".$".contains(c));
                let is_camel_case =
                    base.starts_with(char::is_lowercase) && base.contains(char::is_uppercase);
                let is_used = skip_spaces(around.after).eat("=").is_some()
                    || around
                        .after
                        .eat(".")
                        .is_some_and(|member| member.next_is(|c| c.is_ascii_lowercase()));
                is_letter
                    || is_member
                    || is_camel_case
                    || is_used
                    || base.contains('_')
                    || CITATION_WORDS.variables.contains(base)
            }
            MarkerStyle::Superscript => {
                let unit = base.trim_start_matches(|c: char| c.is_ascii_digit());
                let is_power = matches!(
                    self.labels.as_slice(),
                    [FootnoteLabel {
                        number: Some(2 | 3),
                        ..
                    }]
                );
                let is_isotope = base.is_empty()
                    && around.after.next_is(|c| c.is_ascii_uppercase())
                    && !around.before.previous_is(|c| c == '.');
                let group = around
                    .before
                    .skip_back_while(|c| c != '(')
                    .text_until(around.before);
                let is_formula =
                    is_power && group.ends_with(')') && group.contains(['+', '−', '×', '=', '*']);
                let is_negative = around.before.previous_is(|c| c == '⁻');
                is_letter
                    || is_isotope
                    || is_formula
                    || is_negative
                    || matches!(base, "2" | "10")
                    || is_power && CITATION_WORDS.powered.contains(unit)
            }
            _ => false,
        }
    }

    /// Whether a reader would take it for a citation although no note has its label.
    pub fn looks_like_citation(&self, around: MarkerSurroundings) -> bool {
        let numbers: Vec<u32> = self
            .labels
            .iter()
            .filter_map(|label| label.number)
            .collect();
        let has_word = self.labels.iter().all(|label| !label.word.is_empty());
        let is_numbered = self.labels.iter().all(FootnoteLabel::is_numbered_source);
        let base = around.base();
        match self.style {
            // `[^a-z]` is a class of characters.
            MarkerStyle::Caret => {
                let is_class = self.labels.iter().any(|label| label.word.contains("a-z"))
                    || numbers.starts_with(&[0, 1]);
                !is_class
                    && around
                        .after
                        .eat("+*{")
                        .is_none_or(|after| after.eat("*").is_some())
            }
            MarkerStyle::Square if has_word => is_numbered,
            MarkerStyle::Square => {
                let is_group = numbers.len() > 1;
                let is_plausible =
                    is_numbered && !numbers.contains(&0) && numbers.is_sorted_by(|a, b| a < b);
                let is_value = is_group && numbers.iter().any(|number| *number > LARGEST_IN_GROUP)
                    || around
                        .before
                        .skip_back_while(|c| c == ' ')
                        .previous_is(|c| "=∈×".contains(c))
                    || around.before.previous_is(|c| c == ' ')
                        && CITATION_WORDS
                            .list_words
                            .contains(around.before.previous_word());
                let ends_clause =
                    can_end_citation(around.after) || around.after.eat("!?:").is_some();
                let may_be_index = base.starts_with(|c: char| c.is_ascii_lowercase());
                is_plausible
                    && !is_value
                    && !CITATION_WORDS.variable_words.contains(base)
                    && (ends_clause || !is_group && !may_be_index)
            }
            MarkerStyle::Superscript => {
                let is_exponent = base.ends_with(|c: char| c.is_ascii_digit())
                    || around
                        .before
                        .previous_is(|c| c == ')' || matches!(c, 'α'..='ω'));
                !is_exponent && !numbers.contains(&0)
            }
            MarkerStyle::Round => {
                is_numbered
                    && self.labels.iter().all(|label| {
                        label.word.len() > 1 && CITATION_WORDS.lead_ins.contains(&label.word)
                    })
            }
            MarkerStyle::Sign => false,
        }
    }
}
