//! Quotations, and whether one is something said or only a title or a name.

use std::ops::Range;

use super::NormalizedText;
use super::cursor::TextCursor;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;

/// An opening mark with no closing one within this many bytes is not a quotation.
const LONGEST: usize = 2000;

pub struct ScannedQuote {
    /// Without the marks.
    pub range: Range<usize>,
    /// The letters and digits of each part between ellipses.
    pub parts: Vec<String>,
    pub is_name: bool,
    /// Whether the words beside it say that someone said it.
    pub is_speech: bool,
}

pub fn scan_quotes(text: &str) -> Vec<ScannedQuote> {
    let mut quotes = Vec::new();
    let mut unclosed = Vec::new();
    let mut at = TextCursor::new(text, 0);
    while let Some(open) = at.peek() {
        let inside = at.skip(open.len_utf8());
        let marks = closing_marks(open).filter(|_| opens(at, open) && !unclosed.contains(&open));
        let close = marks.and_then(|marks| close(inside, marks));
        if marks.is_some() && close.is_none() {
            // Looking again from each later mark of this kind would be quadratic.
            unclosed.push(open);
        }
        let Some((close, after)) =
            close.filter(|(close, _)| close.offset - inside.offset <= LONGEST)
        else {
            at = close.map_or(inside, |(_, after)| after);
            continue;
        };
        let words = inside.text_until(close);
        if words.contains(char::is_alphabetic) {
            // Words in square brackets are the quoter's own, and leave a gap as an ellipsis does.
            let own = words
                .split('[')
                .map(|part| part.split_once(']').map_or(part, |(_, after)| after));
            let parts = own
                .flat_map(|part| part.split('…'))
                .flat_map(|part| part.split("..."));
            let parts = parts.map(|part| NormalizedText::alphanumeric_only(part).text.into_owned());
            let mut parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
            if parts.is_empty() {
                parts.push(NormalizedText::alphanumeric_only(words).text.into_owned());
            }
            quotes.push(ScannedQuote {
                range: inside.offset..close.offset,
                parts,
                is_name: is_name(at, words, after),
                is_speech: is_speech(at, after),
            });
        }
        at = after;
    }
    quotes
}

fn closing_marks(open: char) -> Option<&'static str> {
    Some(match open {
        '"' | '“' | '＂' => "\"”＂",
        '\'' | '‘' => "'’",
        '「' => "」",
        '『' => "』",
        '《' => "》",
        '〈' => "〉",
        _ => return None,
    })
}

/// An apostrophe, an inch mark and the mark of '90s open nothing.
fn opens(at: TextCursor, open: char) -> bool {
    let inside = at.skip(open.len_utf8());
    let year = matches!(open, '\'' | '‘') && inside.eat_digits(2, 2).is_some();
    !at.previous_is(|c| c.is_ascii_alphanumeric()) && !year
}

fn close<'a>(inside: TextCursor<'a>, marks: &str) -> Option<(TextCursor<'a>, TextCursor<'a>)> {
    let candidates = inside.rest().match_indices(|c| marks.contains(c));
    let mut ends = candidates.map(|(at, mark)| (inside.skip(at), inside.skip(at + mark.len())));
    ends.find(|(_, after)| !marks.contains('’') || !after.next_is(|c| c.is_ascii_alphabetic()))
}

fn is_speech(open: TextCursor, after: TextCursor) -> bool {
    let (cues, previous) = (
        &VALUE_WORDS.quotations,
        open.skip_back_while(|c| " ,:".contains(c)).previous_word(),
    );
    cues.speech_before.contains(previous) || after.eat_word(&cues.speech_after).is_some()
}

fn is_name(open: TextCursor, words: &str, after: TextCursor) -> bool {
    let cues = &VALUE_WORDS.quotations;
    let previous = open.skip_back_while(|c| " ,:".contains(c)).previous_word();
    if open.eat("『《〈").is_some()
        || cues.name_before.contains(previous)
        || after.eat_word(&cues.name_after).is_some()
    {
        return true;
    }
    if is_speech(open, after) {
        return false;
    }
    let words = words.trim_end_matches(|c: char| !c.is_alphanumeric());
    let count = words.split_whitespace().count();
    if words.contains(is_hangul) {
        return count < 5
            && !cues
                .endings
                .iter()
                .any(|ending| count > 1 && words.ends_with(ending));
    }
    let content = || {
        words.split_whitespace().filter(|word| {
            word.contains(char::is_alphabetic) && !VALUE_WORDS.function_words.contains(word)
        })
    };
    let capitals = content()
        .filter(|word| word.contains(char::is_uppercase))
        .count();
    count == 1 || words.contains(char::is_uppercase) && capitals * 4 >= content().count() * 3
}
