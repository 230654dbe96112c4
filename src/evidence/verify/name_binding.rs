//! Finds a claim that gives one person what the sources give to another: "Robin will send the
//! quote", where the notes say "Dana to send the quote" and give Robin another task.
//!
//! The check finds the source line that fits the claim best, names aside. If no line with the
//! claim's name fits nearly as well, and the best line has another name, the names are mixed up.

use std::rc::Rc;

use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::{MEANING_LEXICON, ParsedLine, WeightedTerms, extract_terms};

/// The best line must share this much with the claim, which is about two words.
const MIN_FIT: f32 = 1.7;
/// The best line must fit this much better, about one word, than any with the claim's name.
const MIN_LEAD: f32 = 0.9;
/// A line has a name if their terms overlap by more than this.
const MIN_NAME_OVERLAP: f32 = 0.3;
/// A line of more words is prose, which names many people and says different things of each.
const MAX_NOTE_WORDS: usize = 20;

/// This many names of a claim are checked, and this many words are tried as the right name.
const MAX_CLAIM_NAMES: usize = 8;
const MAX_OTHER_NAMES: usize = 16;

/// A Korean name has a surname of one syllable and a given name of two, at three bytes a syllable.
const SURNAME_BYTES: usize = 3;
const GIVEN_NAME_BYTES: usize = 6;
const FULL_NAME_BYTES: usize = SURNAME_BYTES + GIVEN_NAME_BYTES;

/// The claim has `claimed_name` where `line` has `source_name`.
pub struct NameMixup<'a> {
    pub claimed_name: &'a str,
    pub source_name: &'a str,
    pub line: &'a Rc<ParsedLine>,
}

pub fn find_name_mixup<'a>(
    claim: &'a ParsedLine,
    lines: &'a [Rc<ParsedLine>],
) -> Option<NameMixup<'a>> {
    let claim_names: Vec<&str> = possible_names(&claim.text)
        .filter(|word| is_used_as_name(word, lines))
        .take(MAX_CLAIM_NAMES)
        .collect();
    if claim_names.is_empty() {
        return None;
    }

    let topic = terms_without_names(claim, &claim_names);
    let fit = |line: &ParsedLine| topic.overlap(&line.terms);
    let line = lines.iter().max_by(|a, b| fit(a).total_cmp(&fit(b)))?;
    let best_fit = fit(line);
    let is_title = line.number == 1;
    let is_note = line.text.split_whitespace().count() <= MAX_NOTE_WORDS;
    if best_fit < MIN_FIT || is_title || !is_note {
        return None;
    }
    // One right name clears a sentence. In a table's row, each name is checked by itself.
    if claim.cells.is_empty() && claim_names.iter().any(|name| has_name(line, name)) {
        return None;
    }

    let claimed_name = claim_names.into_iter().find(|name| {
        let lines_with_name = lines.iter().filter(|other| has_name(other, name));
        let fit_with_name = lines_with_name.map(|other| fit(other)).fold(0.0, f32::max);
        fit_with_name + MIN_LEAD <= best_fit
    })?;
    let source_name = find_other_name(line, claim, claimed_name, lines)?;
    Some(NameMixup {
        claimed_name,
        source_name,
        line,
    })
}

fn terms_without_names(claim: &ParsedLine, names: &[&str]) -> WeightedTerms {
    let terms_of_names: Vec<WeightedTerms> = names.iter().map(|name| extract_terms(name)).collect();
    claim
        .terms
        .iter()
        .filter(|(term, _)| !terms_of_names.iter().any(|name| name.contains(*term)))
        .collect()
}

/// Returns a name that `line` has and `claim` lacks, in the script of `claimed_name`. The line may
/// write it short or in lower case, so the name is looked for in all of `lines`.
fn find_other_name<'a>(
    line: &ParsedLine,
    claim: &ParsedLine,
    claimed_name: &str,
    lines: &'a [Rc<ParsedLine>],
) -> Option<&'a str> {
    lines
        .iter()
        .flat_map(|other| possible_names(&other.text))
        .filter(|name| name.is_ascii() == claimed_name.is_ascii())
        .filter(|name| {
            let terms = name_terms(name);
            terms.overlap(&line.terms) > MIN_NAME_OVERLAP && terms.overlap(&claim.terms) == 0.0
        })
        .take(MAX_OTHER_NAMES)
        .find(|name| is_used_as_name(name, lines))
}

/// Whether `name` stands on `line`, or in a heading above it.
fn has_name(line: &ParsedLine, name: &str) -> bool {
    let terms = name_terms(name);
    terms.overlap(&line.terms) + terms.overlap(&line.context_terms) > MIN_NAME_OVERLAP
}

/// Returns the terms by which a name is found. 김민서 is also written 민서, so its surname is left
/// out.
fn name_terms(name: &str) -> WeightedTerms {
    if name.is_ascii() {
        extract_terms(name)
    } else {
        extract_terms(&name[name.len() - GIVEN_NAME_BYTES..])
    }
}

/// Returns the words of `text` that have the form of a name.
fn possible_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter_map(|word| {
        if is_capitalised(word) {
            Some(word)
        } else {
            korean_name_in(word)
        }
    })
}

/// Whether `word` is like "Dana", and not like "ERP" or "It".
fn is_capitalised(word: &str) -> bool {
    const MIN_LETTERS: usize = 3;

    let mut letters = word.chars();
    word.len() >= MIN_LETTERS
        && letters.next().is_some_and(|c| c.is_ascii_uppercase())
        && letters.all(|c| c.is_ascii_lowercase())
}

/// Returns the given name or the full name that `word` starts with. The given name is tried first,
/// because in 민서쌤 and 민서가 the third syllable is no part of the name.
fn korean_name_in(word: &str) -> Option<&str> {
    if let Some(given_name) = leading_syllables(word, GIVEN_NAME_BYTES) {
        return Some(given_name);
    }
    let full_name = leading_syllables(word, FULL_NAME_BYTES)?;
    if MEANING_LEXICON
        .surnames
        .contains(&full_name[..SURNAME_BYTES])
    {
        Some(full_name)
    } else {
        None
    }
}

/// Returns the first `bytes` of `word`, if they are Hangul and only a title or an ending follows.
fn leading_syllables(word: &str, bytes: usize) -> Option<&str> {
    let (name, rest) = word.split_at_checked(bytes)?;
    if !name.chars().all(is_hangul) {
        return None;
    }
    let mut endings = MEANING_LEXICON.endings.iter();
    if rest.is_empty() || starts_with_title(rest) || endings.any(|ending| ending == rest) {
        Some(name)
    } else {
        None
    }
}

/// Whether `text` starts with a Korean title, such as 님 or 팀장.
fn starts_with_title(text: &str) -> bool {
    let mut titles = MEANING_LEXICON.titles.iter();
    titles.any(|title| text.starts_with(title))
}

/// Whether the sources use `word` as a name.
fn is_used_as_name(word: &str, lines: &[Rc<ParsedLine>]) -> bool {
    if word.is_ascii() {
        is_used_as_latin_name(word, lines)
    } else {
        occurrences(word, lines).any(|occurrence| occurrence.reads_as_korean_name())
    }
}

/// A Latin name is a speaker, or is capitalised within a sentence and is no ordinary word or value.
fn is_used_as_latin_name(word: &str, lines: &[Rc<ParsedLine>]) -> bool {
    // A chat gives its speakers in lower case, after the time: "[09:14] dana: done".
    let lower_case = word.to_ascii_lowercase();
    let as_chat_speaker = format!("] {lower_case}:");
    if lines
        .iter()
        .any(|line| line.text.contains(&as_chat_speaker))
    {
        return true;
    }

    let is_ordinary_word = lines.iter().any(|line| {
        let mut words = line.text.split(|c: char| !c.is_alphabetic());
        words.any(|other| other == lower_case)
    });
    let is_day_or_month = VALUE_WORDS.weekdays.contains(word.trim_end_matches('s'))
        || VALUE_WORDS.months.contains(word);
    !is_ordinary_word
        && !is_day_or_month
        && occurrences(word, lines).any(|occurrence| occurrence.reads_as_latin_name())
        && !occurrences(word, lines).any(|occurrence| occurrence.is_inside_value())
}

/// One place where a word stands in the sources.
struct Occurrence<'a> {
    line: &'a ParsedLine,
    before: &'a str,
    word: &'a str,
    after: &'a str,
}

fn occurrences<'a>(
    word: &'a str,
    lines: &'a [Rc<ParsedLine>],
) -> impl Iterator<Item = Occurrence<'a>> {
    lines.iter().flat_map(move |line| {
        let matches = line.text.match_indices(word);
        matches.map(move |(start, word)| Occurrence {
            line,
            before: &line.text[..start],
            word,
            after: &line.text[start + word.len()..],
        })
    })
}

impl Occurrence<'_> {
    /// Whether the word stands within a sentence, as in "ask Dana", or is a speaker: "Dana: done".
    fn reads_as_latin_name(&self) -> bool {
        let is_within_sentence = self
            .before
            .trim_end()
            .ends_with(|c: char| c.is_alphanumeric() || ",(/".contains(c));
        !self.line.is_header && (is_within_sentence || self.after.starts_with(':'))
    }

    /// Whether the word has a title, as in "민서 팀장", is a speaker, as in "[민서]", or is among
    /// the attendees at the top of a file, as in "김민서(영업)".
    fn reads_as_korean_name(&self) -> bool {
        const LAST_ATTENDEE_LINE: usize = 3;

        let has_title = starts_with_title(self.after.trim_start_matches([' ', '(']));
        let is_speaker = self.before.ends_with('[') && self.after.starts_with(']');
        let is_attendee = self.after.starts_with(['(', ')'])
            && self.line.number <= LAST_ATTENDEE_LINE
            && self.word.len() == FULL_NAME_BYTES;
        has_title || is_speaker || is_attendee
    }

    fn is_inside_value(&self) -> bool {
        let start = self.before.len();
        let mut facts = self.line.facts.iter();
        facts.any(|fact| fact.span.range.contains(&start))
    }
}
