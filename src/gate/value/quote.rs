//! Quotations, and whether one is something said or only a title or a name.

use std::ops::Range;

use super::Plain;
use crate::gate::cursor::Cursor;
use crate::gate::lexicon::WORDS;
use crate::model::text::is_hangul;

/// An opening mark with no closing one within this many bytes is not a quotation.
const LONGEST: usize = 2000;

pub struct Quote {
    /// Without the marks.
    pub range: Range<usize>,
    /// The letters and digits of each part between ellipses.
    pub parts: Vec<String>,
    pub is_name: bool,
    /// Whether the words beside it say that someone said it.
    pub is_speech: bool,
}

pub fn scan(text: &str) -> Vec<Quote> {
    let mut quotes = Vec::new();
    let mut unclosed = Vec::new();
    let mut at = Cursor::new(text, 0);
    while let Some(open) = at.peek() {
        let inside = at.skip(open.len_utf8());
        let marks = closing_marks(open).filter(|_| opens(at, open) && !unclosed.contains(&open));
        let close = marks.and_then(|marks| close(inside, marks));
        if marks.is_some() && close.is_none() {
            // Looking again from each later mark of this kind would be quadratic.
            unclosed.push(open);
        }
        let Some((close, after)) = close.filter(|(close, _)| close.at - inside.at <= LONGEST) else {
            at = close.map_or(inside, |(_, after)| after);
            continue;
        };
        let words = inside.up_to(close);
        if words.contains(char::is_alphabetic) {
            // Words in square brackets are the quoter's own, and leave a gap as an ellipsis does.
            let own = words.split('[').map(|part| part.split_once(']').map_or(part, |(_, after)| after));
            let parts = own.flat_map(|part| part.split('…')).flat_map(|part| part.split("..."));
            let parts = parts.map(|part| Plain::letters(part).text.into_owned());
            let mut parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
            if parts.is_empty() {
                parts.push(Plain::letters(words).text.into_owned());
            }
            quotes.push(Quote {
                range: inside.at..close.at,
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
fn opens(at: Cursor, open: char) -> bool {
    let inside = at.skip(open.len_utf8());
    let year = matches!(open, '\'' | '‘') && inside.digits(2, 2).is_some();
    !at.follows(|c| c.is_ascii_alphanumeric()) && !year
}

fn close<'a>(inside: Cursor<'a>, marks: &str) -> Option<(Cursor<'a>, Cursor<'a>)> {
    let candidates = inside.rest().match_indices(|c| marks.contains(c));
    let mut ends = candidates.map(|(at, mark)| (inside.skip(at), inside.skip(at + mark.len())));
    ends.find(|(_, after)| !marks.contains('’') || !after.sees(|c| c.is_ascii_alphabetic()))
}

fn is_speech(open: Cursor, after: Cursor) -> bool {
    let (cues, previous) = (&WORDS.quotations, open.run_back(|c| " ,:".contains(c)).previous_word());
    cues.speech_before.has(previous) || after.past(&cues.speech_after).is_some()
}

fn is_name(open: Cursor, words: &str, after: Cursor) -> bool {
    let cues = &WORDS.quotations;
    let previous = open.run_back(|c| " ,:".contains(c)).previous_word();
    if open.eat("『《〈").is_some() || cues.name_before.has(previous) || after.past(&cues.name_after).is_some() {
        return true;
    }
    if is_speech(open, after) {
        return false;
    }
    let words = words.trim_end_matches(|c: char| !c.is_alphanumeric());
    let count = words.split_whitespace().count();
    if words.contains(is_hangul) {
        return count < 5 && !cues.endings.iter().any(|ending| count > 1 && words.ends_with(ending));
    }
    let content = || {
        words.split_whitespace().filter(|word| word.contains(char::is_alphabetic) && !WORDS.function_words.has(word))
    };
    let capitals = content().filter(|word| word.contains(char::is_uppercase)).count();
    count == 1 || words.contains(char::is_uppercase) && capitals * 4 >= content().count() * 3
}
