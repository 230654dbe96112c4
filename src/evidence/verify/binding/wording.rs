//! Puts the words around a claimed value as the sources would put them.

use super::abbreviations::Abbreviation;
use crate::base::text::is_hangul;
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::reading::{Cue, Fact, ParsedLine, WeightedTerms, extract_terms};

/// The word that says which column a value is of stands within this many words of it.
const MAX_WORDS_FROM_VALUE: usize = 6;
/// "Remaining" qualifies a word that is this near after it, as in "remaining venue budget".
const MAX_WORDS_FROM_QUALIFIER: usize = 2;

/// The words that speak of one value.
pub struct Wording {
    /// These two stand in for those of the value's [`Fact`].
    pub terms: WeightedTerms,
    pub label_terms: WeightedTerms,
    /// The terms that are in the claim itself, and not only in its file's name or its headings.
    pub own_terms: WeightedTerms,
}

impl Wording {
    pub fn new(
        claimed: &Fact,
        claim: &ParsedLine,
        scope: &EvidenceScope,
        abbreviations: &[Abbreviation],
    ) -> Self {
        let wholes = wholes_of_remainder(claimed, claim, scope).unwrap_or_default();
        let reword = |terms: &WeightedTerms| {
            let mut terms = without(terms, &wholes);
            for abbreviation in abbreviations {
                terms = abbreviation.spell_out(&terms);
            }
            terms
        };
        let context_only = without(&claim.context_terms, &claim.terms);
        Self {
            terms: reword(&claimed.terms),
            label_terms: reword(&without(&claimed.label_terms, &unit_ending(claimed, claim))),
            own_terms: reword(&without(&claimed.terms, &context_only)),
        }
    }
}

/// Returns the terms of the Korean word that the value's unit starts. The 원이다 of "1,800만 원이다"
/// reads like a word, and names nothing.
fn unit_ending(claimed: &Fact, claim: &ParsedLine) -> WeightedTerms {
    let end = claimed.span.range.end.saturating_sub(claim.offset);
    let Some((head, tail)) = claim.text.split_at_checked(end) else {
        return WeightedTerms::default();
    };
    if !head.ends_with(is_hangul) || !tail.starts_with(is_hangul) {
        return WeightedTerms::default();
    }
    let word_start = head.trim_end_matches(is_hangul).len();
    let word_end = claim.text.len() - tail.trim_start_matches(is_hangul).len();
    extract_terms(&claim.text[word_start..word_end])
}

/// Returns the words of the other columns, if `claimed` is given as what a table has left. "The
/// venue budget has $5,200 left" names two columns, and is only about the second.
fn wholes_of_remainder(
    claimed: &Fact,
    claim: &ParsedLine,
    scope: &EvidenceScope,
) -> Option<WeightedTerms> {
    if !claimed.near_cues.has(Cue::Rest) || claimed.cell.is_some() {
        return None;
    }
    // Each of the two stands for its synonyms.
    let remainder = shared(&extract_terms("remaining balance"), &claimed.label_terms);
    let (row, column) = scope.lines.iter().find_map(|line| {
        let column = column_names(line).find(|name| name.overlap(&remainder) > 0.0)?;
        Some((line, column))
    })?;
    let all_columns: WeightedTerms = column_names(row).flat_map(WeightedTerms::iter).collect();
    let wholes = without(&all_columns, column);

    if is_given_as_remainder(claimed, claim, &remainder, &wholes) {
        Some(wholes)
    } else {
        None
    }
}

/// Whether a word of `remainder` is nearer to the value than any of `wholes`. It is not in "most of
/// the $6,000 budget is left".
fn is_given_as_remainder(
    claimed: &Fact,
    claim: &ParsedLine,
    remainder: &WeightedTerms,
    wholes: &WeightedTerms,
) -> bool {
    let range = &claimed.span.range;
    let (Some(head), Some(tail)) = (
        claim.text.get(..range.start.saturating_sub(claim.offset)),
        claim.text.get(range.end.saturating_sub(claim.offset)..),
    ) else {
        return false;
    };
    let read = |words: &mut dyn Iterator<Item = &str>| -> Vec<WeightedTerms> {
        words
            .take(MAX_WORDS_FROM_VALUE)
            .map(extract_terms)
            .collect()
    };
    let before = read(&mut head.split_whitespace().rev());
    let after = read(&mut tail.split_whitespace());
    let is_among = |words: &[WeightedTerms], index: usize, names: &WeightedTerms| {
        words
            .get(index)
            .is_some_and(|word| word.overlap(names) > 0.0)
    };

    for index in 0..MAX_WORDS_FROM_VALUE {
        if is_among(&after, index, remainder) || is_among(&before, index, remainder) {
            return true;
        }
        if is_among(&after, index, wholes) {
            return false;
        }
        if is_among(&before, index, wholes) {
            let mut qualifiers = index + 1..=index + MAX_WORDS_FROM_QUALIFIER;
            return qualifiers.any(|qualifier| is_among(&before, qualifier, remainder));
        }
    }
    false
}

fn column_names(row: &ParsedLine) -> impl Iterator<Item = &WeightedTerms> {
    let cells = row.facts.iter().filter_map(|fact| fact.cell.as_ref());
    cells.map(|cell| &cell.column_terms)
}

pub(super) fn shared(terms: &WeightedTerms, others: &WeightedTerms) -> WeightedTerms {
    terms
        .iter()
        .filter(|(term, _)| others.contains(*term))
        .collect()
}

pub(super) fn without(terms: &WeightedTerms, others: &WeightedTerms) -> WeightedTerms {
    terms
        .iter()
        .filter(|(term, _)| !others.contains(*term))
        .collect()
}
