//! Finds the quotations of a text, and tells something that was said from a title or a name.

use std::ops::Range;

use super::NormalizedText;
use super::cursor::TextCursor;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;

/// Longer text between two marks is not a quotation.
const MAX_QUOTE_BYTES: usize = 2000;
/// A Korean quotation of more words than this is not a name.
const MAX_KOREAN_NAME_WORDS: usize = 4;

pub struct ScannedQuote {
    /// The bytes between the quotation marks.
    pub range: Range<usize>,
    /// The letters and digits of each part between ellipses.
    pub parts: Vec<String>,
    /// Whether the quotation is a title or a name.
    pub is_name: bool,
    /// Whether the words beside the quotation say that someone said it.
    pub is_speech: bool,
}

/// Returns the quotations of `text`, such as `"we ship in May"`, `‘배송 지연’` and `『토지』`.
pub fn scan_quotes(text: &str) -> Vec<ScannedQuote> {
    let mut quotes = Vec::new();
    // These marks are never closed. Looking again from each later one would take quadratic time.
    let mut unclosed_marks = Vec::new();
    let mut at = TextCursor::new(text, 0);

    while let Some(mark) = at.peek() {
        let open = at;
        let inside = open.skip(mark.len_utf8());
        at = inside;
        let Some(closing_marks) = closing_marks_for(mark) else {
            continue;
        };
        if !opens_quotation(open, mark) || unclosed_marks.contains(&mark) {
            continue;
        }
        let Some((close, end)) = find_closing_mark(inside, closing_marks) else {
            unclosed_marks.push(mark);
            continue;
        };
        at = end;

        let words = inside.text_until(close);
        if words.len() <= MAX_QUOTE_BYTES && words.contains(char::is_alphabetic) {
            let is_speech = is_called_speech(open, end);
            quotes.push(ScannedQuote {
                range: inside.offset..close.offset,
                parts: split_at_gaps(words),
                is_name: is_called_name(open, end) || (!is_speech && looks_like_name(words)),
                is_speech,
            });
        }
    }
    quotes
}

fn closing_marks_for(opening_mark: char) -> Option<&'static str> {
    match opening_mark {
        '"' | '“' | '＂' => Some("\"”＂"),
        '\'' | '‘' => Some("'’"),
        '「' => Some("」"),
        '『' => Some("』"),
        '《' => Some("》"),
        '〈' => Some("〉"),
        _ => None,
    }
}

/// Whether `mark`, the character at the cursor, opens a quotation. Those of `don't`, `15"` and
/// `'90s` do not.
fn opens_quotation(at: TextCursor, mark: char) -> bool {
    let inside = at.skip(mark.len_utf8());
    let starts_short_year = matches!(mark, '\'' | '‘') && inside.eat_digits(2, 2).is_some();
    !at.previous_is(|c| c.is_ascii_alphanumeric()) && !starts_short_year
}

/// Returns the positions before and after the first of `marks` that is not an apostrophe.
fn find_closing_mark<'a>(
    inside: TextCursor<'a>,
    marks: &str,
) -> Option<(TextCursor<'a>, TextCursor<'a>)> {
    let may_be_apostrophe = marks.contains('’');
    for (offset, mark) in inside.rest().match_indices(|c| marks.contains(c)) {
        let close = inside.skip(offset);
        let end = close.skip(mark.len());
        if !may_be_apostrophe || !end.next_is(|c| c.is_ascii_alphabetic()) {
            return Some((close, end));
        }
    }
    None
}

/// Returns the letters and digits of each part between ellipses. Words in square brackets are the
/// quoter's own and leave a gap too, so "we [the team] ship … May" has three parts.
fn split_at_gaps(words: &str) -> Vec<String> {
    let parts: Vec<String> = words
        .split('[')
        .map(|part| part.split_once(']').map_or(part, |(_, after)| after))
        .flat_map(|part| part.split('…'))
        .flat_map(|part| part.split("..."))
        .map(letters_and_digits)
        .filter(|part| !part.is_empty())
        .collect();
    if parts.is_empty() {
        return vec![letters_and_digits(words)];
    }
    parts
}

fn letters_and_digits(text: &str) -> String {
    NormalizedText::alphanumeric_only(text).text.into_owned()
}

/// Whether a word such as "said" or 라고 말했다 stands beside the quotation from `open` to `end`.
fn is_called_speech(open: TextCursor, end: TextCursor) -> bool {
    let words = &VALUE_WORDS.quotations;
    words.speech_before.contains(word_before(open)) || end.next_is_word(&words.speech_after)
}

/// Whether the quotation has the marks of a title, or a word such as "titled" beside it.
fn is_called_name(open: TextCursor, end: TextCursor) -> bool {
    let words = &VALUE_WORDS.quotations;
    open.next_is_one_of("『《〈")
        || words.name_before.contains(word_before(open))
        || end.next_is_word(&words.name_after)
}

fn word_before(open: TextCursor<'_>) -> &str {
    open.skip_back_while(|c| " ,:".contains(c)).previous_word()
}

/// Whether quoted text is a few Korean words that are not a sentence, one English word, or English
/// words of which at least three in four have a capital.
fn looks_like_name(text: &str) -> bool {
    let text = text.trim_end_matches(|c: char| !c.is_alphanumeric());
    let word_count = text.split_whitespace().count();
    if text.contains(is_hangul) {
        let endings = &VALUE_WORDS.quotations.endings;
        let is_sentence = word_count > 1 && endings.iter().any(|ending| text.ends_with(ending));
        return word_count <= MAX_KOREAN_NAME_WORDS && !is_sentence;
    }
    if word_count == 1 {
        return true;
    }

    let content_words = text.split_whitespace().filter(|word| {
        word.contains(char::is_alphabetic) && !VALUE_WORDS.function_words.contains(word)
    });
    let content_count = content_words.clone().count();
    let capitalised_count = content_words
        .filter(|word| word.contains(char::is_uppercase))
        .count();
    text.contains(char::is_uppercase) && capitalised_count * 4 >= content_count * 3
}
