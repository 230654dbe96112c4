//! Binding for names: a claim that gives one person or item what its line gives to another.

use std::rc::Rc;

use crate::base::text::is_hangul;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::{MEANING_LEXICON, ParsedLine, WeightedTerms, extract_terms};

/// A line must share this much with a clause, its names aside, for the clause to be about it.
const ABOUT: f32 = 1.7;
/// It must fit this much better than any line that has the claim's name.
const MARGIN: f32 = 0.9;

/// A longer line is prose, which names many and says different things of each.
const LONGEST_NOTE: usize = 20;

/// The bytes of a Korean name with and without its surname.
const FULL_NAME: usize = 9;
const GIVEN_NAME: usize = 6;

/// The claim has `name` where `line` has `other`.
pub struct NameMixup<'a> {
    pub claimed_name: &'a str,
    pub source_name: &'a str,
    pub line: &'a Rc<ParsedLine>,
}

/// The words of `text` that may be names: capitalised ones, three syllables that start with a Korean surname, and
/// the two of a given name.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter_map(|word| {
        let mut letters = word.chars();
        if letters.next()?.is_ascii_uppercase() {
            return if word.len() > 2 && letters.all(|c| c.is_ascii_lowercase()) {
                Some(word)
            } else {
                None
            };
        }
        let whole = |bytes: usize| {
            let (name, rest) = word
                .split_at_checked(bytes)
                .filter(|(name, _)| name.chars().all(is_hangul))?;
            let is_titled = MEANING_LEXICON
                .titles
                .iter()
                .any(|title| rest.starts_with(title));
            if rest.is_empty()
                || is_titled
                || MEANING_LEXICON.endings.iter().any(|ending| ending == rest)
            {
                Some(name)
            } else {
                None
            }
        };
        let given = whole(GIVEN_NAME);
        let full = whole(FULL_NAME).filter(|name| {
            MEANING_LEXICON
                .surnames
                .contains(&name[..FULL_NAME - GIVEN_NAME])
        });
        // In 민서쌤 and 민서가 the third syllable is no part of the name.
        given.or(full)
    })
}

/// Whether the sources use `word` as a name: within a sentence and never in lower case, or for a Korean one, as a
/// speaker, in brackets, or before a title.
fn is_name(word: &str, lines: &[Rc<ParsedLine>]) -> bool {
    let places = || {
        lines
            .iter()
            .flat_map(|line| line.text.match_indices(word).map(move |(at, _)| (line, at)))
    };
    if word.is_ascii() {
        let lower = word.to_ascii_lowercase();
        // A chat gives its speakers in lower case, after the time.
        let speaker = format!("] {lower}:");
        if lines.iter().any(|line| line.text.contains(&speaker)) {
            return true;
        }
        let is_word = lines.iter().any(|line| {
            line.text
                .split(|c: char| !c.is_alphabetic())
                .any(|other| other == lower)
        });
        let is_inside = |(line, at): (&Rc<ParsedLine>, usize)| {
            let before = line.text[..at].trim_end();
            let is_speaker = line.text[at + word.len()..].starts_with(':');
            !line.is_header
                && (before.ends_with(|c: char| c.is_alphanumeric() || ",(/".contains(c))
                    || is_speaker)
        };
        let is_day = VALUE_WORDS.weekdays.contains(word.trim_end_matches('s'))
            || VALUE_WORDS.months.contains(word);
        return !is_word
            && !is_day
            && places().any(is_inside)
            && !places()
                .any(|(line, at)| line.facts.iter().any(|fact| fact.span.range.contains(&at)));
    }
    places().any(|(line, at)| {
        let (before, after) = (&line.text[..at], &line.text[at + word.len()..]);
        let is_titled = MEANING_LEXICON
            .titles
            .iter()
            .any(|title| after.trim_start_matches([' ', '(']).starts_with(title));
        is_titled
            || before.ends_with('[') && after.starts_with(']')
            || after.starts_with(['(', ')']) && line.number <= 3 && word.len() == FULL_NAME
    })
}

/// The terms of a name. A Korean name is also written without its surname.
fn terms(name: &str) -> WeightedTerms {
    extract_terms(if name.is_ascii() {
        name
    } else {
        &name[name.len() - GIVEN_NAME..]
    })
}

pub fn find_name_mixup<'a>(
    claim: &'a ParsedLine,
    lines: &'a [Rc<ParsedLine>],
) -> Option<NameMixup<'a>> {
    let own: Vec<&str> = names(&claim.text)
        .filter(|name| is_name(name, lines))
        .take(8)
        .collect();
    let has = |line: &ParsedLine, name: &str| {
        terms(name).overlap(&line.terms) + terms(name).overlap(&line.context_terms) > 0.3
    };
    let is_named = |term| own.iter().any(|name| extract_terms(name).contains(term));
    let asked: WeightedTerms = claim
        .terms
        .iter()
        .filter(|(term, _)| !is_named(*term))
        .collect();
    let fit = |line: &ParsedLine| asked.overlap(&line.terms);
    let line = lines
        .iter()
        .filter(|_| !own.is_empty())
        .max_by(|a, b| fit(a).total_cmp(&fit(b)))?;
    let is_note = line.text.split_whitespace().count() <= LONGEST_NOTE;
    if fit(line) < ABOUT
        || !is_note
        || line.number == 1
        || own.iter().any(|name| has(line, name)) && claim.cells.is_empty()
    {
        return None;
    }
    let name = own.iter().find(|name| {
        let with_name = lines
            .iter()
            .filter(|other| has(other, name))
            .map(|other| fit(other));
        with_name.fold(0.0, f32::max) + MARGIN <= fit(line)
    })?;
    let everyone = lines
        .iter()
        .flat_map(|other| names(&other.text))
        .filter(|other| other.is_ascii() == name.is_ascii());
    let mut others = everyone.filter(|other| {
        terms(other).overlap(&line.terms) > 0.3 && terms(other).overlap(&claim.terms) == 0.0
    });
    let other = others
        .by_ref()
        .take(16)
        .find(|other| is_name(other, lines))?;
    Some(NameMixup {
        claimed_name: name,
        source_name: other,
        line,
    })
}
