//! Tells a footnote marker from text of the same shape, such as `arr[1]`, `m²` and
//! `the range [1, 5]`, by what stands around it.

use super::markers::{FootnoteLabel, FootnoteMarker, MarkerStyle};
use crate::evidence::citations::locator::{can_end_citation, skip_spaces};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// A larger number in a group of undefined labels makes the group a list of values.
const MAX_LABEL_IN_GROUP: u32 = 99;

/// The positions on both sides of a marker, or of a run of markers such as `[1][2]`.
#[derive(Clone, Copy)]
pub struct MarkerContext<'a> {
    pub before: TextCursor<'a>,
    pub after: TextCursor<'a>,
}

impl<'a> MarkerContext<'a> {
    /// Whether only punctuation and spaces come before the marker.
    pub fn is_at_text_start(&self) -> bool {
        self.before.skip_back_while(|c| !c.is_alphanumeric()).offset == 0
    }

    /// Whether the marker starts the text and a word follows, so that it may only number the line.
    pub fn opens_line(&self) -> bool {
        self.is_at_text_start() && skip_spaces(self.after).next_is(char::is_alphanumeric)
    }

    /// Whether a sign such as `1)` or `①` here refers to a note. In "① first, ② second" the signs
    /// only count the parts of a sentence, and in "3.5)" the sign is part of a number.
    pub fn suits_footnote_sign(&self) -> bool {
        let touches_word = self.before.previous_is(|c| !c.is_whitespace() && c != '-');
        let is_decimal = self.before.previous_is(|c| ".,:".contains(c))
            && self
                .before
                .skip_back_while(|c| ".,:".contains(c))
                .previous_is(|c| c.is_ascii_digit());
        !is_decimal && (touches_word || can_end_citation(self.after))
    }

    /// Returns the Latin word or number that touches the marker: `arr` in `arr[1]`.
    fn attached_word(&self) -> &'a str {
        self.before
            .skip_back_while(|c| c.is_ascii_alphanumeric() || "_µμ".contains(c))
            .text_until(self.before)
    }
}

/// Whether `marker` is an index, as in `arr[1]`, or an exponent, as in `m²`. It is then no citation
/// even if a note has its label.
pub fn is_index_or_exponent(marker: &FootnoteMarker, context: MarkerContext) -> bool {
    match marker.style {
        MarkerStyle::Square => is_index(marker, context),
        MarkerStyle::Superscript => is_exponent(marker, context),
        _ => false,
    }
}

fn is_index(marker: &FootnoteMarker, context: MarkerContext) -> bool {
    let text = context.before.text;
    let name = context.attached_word();
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
    if !is_name || text[marker.range.start..].starts_with('【') {
        return false;
    }

    let is_member = text[..context.before.offset - name.len()].ends_with(['.', '$']);
    let is_camel_case = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
    let is_assigned = skip_spaces(context.after).eat("=").is_some();
    let has_member = context
        .after
        .eat(".")
        .is_some_and(|member| member.next_is(|c| c.is_ascii_lowercase()));
    is_single_letter(name)
        || is_member
        || is_camel_case
        || is_assigned
        || has_member
        || name.contains('_')
        || CITATION_WORDS.variables.contains(name)
}

fn is_exponent(marker: &FootnoteMarker, context: MarkerContext) -> bool {
    let MarkerContext { before, after } = context;
    let base = context.attached_word();
    // The number of an isotope comes before its element, as in "¹⁴C".
    let is_isotope = base.is_empty()
        && after.next_is(|c| c.is_ascii_uppercase())
        && !before.previous_is(|c| c == '.');
    let is_negative = before.previous_is(|c| c == '⁻');
    if is_single_letter(base) || matches!(base, "2" | "10") || is_isotope || is_negative {
        return true;
    }

    let is_square_or_cube = matches!(
        marker.labels.as_slice(),
        [FootnoteLabel {
            number: Some(2 | 3),
            ..
        }]
    );
    let unit = base.trim_start_matches(|c: char| c.is_ascii_digit());
    let bracketed = before.skip_back_while(|c| c != '(').text_until(before);
    let follows_formula = bracketed.ends_with(')') && bracketed.contains(['+', '−', '×', '=', '*']);
    is_square_or_cube && (follows_formula || CITATION_WORDS.powered.contains(unit))
}

fn is_single_letter(word: &str) -> bool {
    word.chars().count() == 1 && word.starts_with(char::is_alphabetic)
}

/// Whether a reader would take `marker` for a citation although no note has its label.
pub fn is_undefined_citation(marker: &FootnoteMarker, context: MarkerContext) -> bool {
    // A marker at the start of a line numbers it, unless the line goes on as "[1]에 따르면" does.
    let numbers_line =
        context.opens_line() && context.after.eat_word(&CITATION_WORDS.tails).is_none();
    (!numbers_line && looks_like_citation(marker, context)) || is_broken_link(marker, context)
}

fn looks_like_citation(marker: &FootnoteMarker, context: MarkerContext) -> bool {
    let numbers: Vec<u32> = marker
        .labels
        .iter()
        .filter_map(|label| label.number)
        .collect();
    let is_numbered = marker.labels.iter().all(FootnoteLabel::is_numbered_source);
    match marker.style {
        // `[^a-z]`, `[^0-9]` and `[^x]+` are regular expressions.
        MarkerStyle::Caret => {
            let is_character_class = marker.labels.iter().any(|label| label.word.contains("a-z"))
                || numbers.starts_with(&[0, 1]);
            // Two asterisks close bold text, and are no quantifier.
            let has_quantifier = context
                .after
                .eat("+*{")
                .is_some_and(|next| next.eat("*").is_none());
            !is_character_class && !has_quantifier
        }
        MarkerStyle::Square if marker.all_labels_have_words() => is_numbered,
        MarkerStyle::Square => is_numbered && are_note_numbers(&numbers, context),
        MarkerStyle::Superscript => {
            let follows_operand = context
                .attached_word()
                .ends_with(|c: char| c.is_ascii_digit())
                || context.before.previous_is(|c| matches!(c, ')' | 'α'..='ω'));
            !follows_operand && !numbers.contains(&0)
        }
        // `(source 1)` is a citation, and `(1)` is not.
        MarkerStyle::Round => {
            let is_lead_in = |label: &FootnoteLabel| {
                label.word.len() > 1 && CITATION_WORDS.lead_ins.contains(&label.word)
            };
            is_numbered && marker.labels.iter().all(is_lead_in)
        }
        MarkerStyle::Sign => false,
    }
}

/// Whether `numbers` in square brackets refer to notes, as against being values or an index.
fn are_note_numbers(numbers: &[u32], context: MarkerContext) -> bool {
    let MarkerContext { before, after } = context;
    let is_group = numbers.len() > 1;
    if numbers.contains(&0) || !numbers.is_sorted_by(|a, b| a < b) {
        return false;
    }

    let has_large_number = is_group && numbers.iter().any(|number| *number > MAX_LABEL_IN_GROUP);
    let follows_operator = before
        .skip_back_while(|c| c == ' ')
        .previous_is(|c| "=∈×".contains(c));
    let follows_list_word = before.previous_is(|c| c == ' ')
        && CITATION_WORDS.list_words.contains(before.previous_word());
    let word = context.attached_word();
    if has_large_number
        || follows_operator
        || follows_list_word
        || CITATION_WORDS.variable_words.contains(word)
    {
        return false;
    }

    let ends_clause = can_end_citation(after) || after.eat("!?:").is_some();
    let may_be_index = word.starts_with(|c: char| c.is_ascii_lowercase());
    ends_clause || (!is_group && !may_be_index)
}

/// Whether an undefined label ends a reference link, as in `[the report][r]`. Tags such as
/// `[PM][urgent]` are no link.
fn is_broken_link(marker: &FootnoteMarker, context: MarkerContext) -> bool {
    let Some(before) = context.before.text[..marker.range.start].strip_suffix(']') else {
        return false;
    };
    let words_end = TextCursor::new(before, before.len());
    let words_start = words_end.skip_back_while(|c| c != '[');
    let words = words_start.text_until(words_end);
    let is_inside_sentence = words_start.before().ends_with(" [") && !context.is_at_text_start();
    marker.style == MarkerStyle::Square
        && is_inside_sentence
        && words.len() > 2
        && words.contains(|c: char| c.is_ascii_lowercase())
}
