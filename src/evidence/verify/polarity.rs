//! Finds a claim that differs from its source in little but a negation or an opposite.
//!
//! [`find_opposite_clause`] finds "ERP is included" where the source has "ERP is excluded".
//! [`find_backwards_change`] finds a claim that contradicts itself: "rose from 120 to 50".
//!
//! A *contrast* is a pair of opposites from `meaning.toml`, such as included and excluded. A
//! clause's *topic* is its words without those that negate or take a side, here "ERP".

use std::rc::Rc;

use crate::evidence::reading::{
    ChangeEnd, Cue, CueSet, Fact, LineClause, ParsedLine, Term, WeightedTerms,
};

/// Two clauses are compared only if their topics overlap by more than this, about half a word.
const MIN_TOPIC_OVERLAP: f32 = 0.5;
/// To be about the same thing, one clause must have this share of its topic in the other's
/// sentence, and the other at least the second share.
const MIN_BETTER_COVERAGE: f32 = 0.6;
const MIN_WORSE_COVERAGE: f32 = 0.4;
/// A bare "not" needs more agreement, since it may negate the very word that differs.
const MIN_CLAIM_COVERAGE_FOR_BARE_NOT: f32 = 0.75;
const MIN_SOURCE_COVERAGE_FOR_BARE_NOT: f32 = 0.5;

/// What each word that two topics share adds to their closeness, beside the two coverages.
const SHARED_WORD_BONUS: f32 = 0.1;
/// An opposite clause must be this much closer to the claim than any clause that agrees.
const MIN_OPPOSITE_LEAD: f32 = 0.15;

/// The clause of a source that says the opposite of a clause of the claim.
pub struct OppositeClause<'a> {
    pub line: &'a Rc<ParsedLine>,
    pub clause: &'a LineClause,
}

/// Returns the opposite in `lines` of the first clause of `claim` that has one.
pub fn find_opposite_clause<'a>(
    claim: &'a ParsedLine,
    lines: &'a [Rc<ParsedLine>],
) -> Option<OppositeClause<'a>> {
    claim
        .clauses
        .iter()
        .filter(|clause| !denies_of_other_things(claim, clause))
        .find_map(|clause| ClaimClause::new(claim, clause).find_opposite(lines))
}

/// "The other orders did not fail" is about other things than "these orders failed".
fn denies_of_other_things(claim: &ParsedLine, clause: &LineClause) -> bool {
    clause.is_negated && CueSet::from_text(&claim.text[clause.range.clone()]).has(Cue::Others)
}

/// A clause of the claim, ready to be compared with those of the sources.
struct ClaimClause<'a> {
    line: &'a ParsedLine,
    clause: &'a LineClause,
    topic: &'a WeightedTerms,
    sentence_terms: WeightedTerms,
}

/// How a clause of a source stands to a clause of the claim.
struct Comparison {
    closeness: f32,
    disagrees: bool,
}

/// How much two clauses have in common.
struct Agreement {
    /// How many words their topics share.
    overlap: f32,
    /// The share of the claim's topic that the source's sentence has.
    claim_coverage: f32,
    /// The share of the source's topic that the claim's sentence has.
    source_coverage: f32,
}

impl<'a> ClaimClause<'a> {
    fn new(line: &'a ParsedLine, clause: &'a LineClause) -> Self {
        Self {
            line,
            clause,
            topic: topic_of(line, clause),
            sentence_terms: sentence_terms(line, clause),
        }
    }

    /// Returns the closest clause that disagrees. If one that agrees is about as close, the claim
    /// rests on that one, and has no opposite.
    fn find_opposite(&self, lines: &'a [Rc<ParsedLine>]) -> Option<OppositeClause<'a>> {
        let mut opposite = None;
        let mut opposite_closeness: f32 = 0.0;
        let mut agreeing_closeness: f32 = 0.0;
        for line in lines {
            let shares_topic = !line.is_header && self.topic.overlap(&line.terms) > 0.0;
            if !shares_topic {
                continue;
            }
            for clause in &line.clauses {
                let Some(comparison) = self.compare(line, clause) else {
                    continue;
                };
                if !comparison.disagrees {
                    agreeing_closeness = agreeing_closeness.max(comparison.closeness);
                } else if comparison.closeness >= opposite_closeness {
                    opposite_closeness = comparison.closeness;
                    opposite = Some(OppositeClause { line, clause });
                }
            }
        }

        if opposite_closeness > agreeing_closeness + MIN_OPPOSITE_LEAD {
            opposite
        } else {
            None
        }
    }

    /// Compares this clause with `clause` of a source's `line`. Returns None if that one is about
    /// something else.
    fn compare(&self, line: &ParsedLine, clause: &LineClause) -> Option<Comparison> {
        if is_label_of_denial(line, clause) {
            return None;
        }
        let source_topic = topic_of(line, clause);
        let overlap = self.topic.overlap(source_topic);
        if overlap <= MIN_TOPIC_OVERLAP {
            return None;
        }
        let agreement = Agreement {
            overlap,
            claim_coverage: self.topic.fraction_found_in(&sentence_terms(line, clause)),
            source_coverage: source_topic.fraction_found_in(&self.sentence_terms),
        };
        if agreement.claim_coverage.max(agreement.source_coverage) < MIN_BETTER_COVERAGE {
            return None;
        }

        let disagrees = if share_contrast(self.clause, clause) {
            agreement.claim_coverage.min(agreement.source_coverage) >= MIN_WORSE_COVERAGE
                && take_opposite_sides(self.clause, clause)
        } else {
            self.is_close_enough_for_bare_not(&agreement, source_topic)
                && differ_by_bare_not(self.clause, clause)
        };
        Some(Comparison {
            closeness: agreement.claim_coverage
                + agreement.source_coverage
                + overlap * SHARED_WORD_BONUS,
            disagrees: disagrees && !self.restates_fix(line, clause),
        })
    }

    fn is_close_enough_for_bare_not(
        &self,
        agreement: &Agreement,
        source_topic: &WeightedTerms,
    ) -> bool {
        const ONE_WORD: f32 = 1.0;

        // A cell's few words are too little to tell what a bare "not" is about.
        let is_table_row = !self.line.cells.is_empty();
        // One shared word is too little, if only the headings above the claim have the rest.
        let shares_enough = agreement.overlap > ONE_WORD
            || source_topic.fraction_found_in(&self.line.terms) >= MIN_SOURCE_COVERAGE_FOR_BARE_NOT;
        !is_table_row
            && shares_enough
            && agreement.claim_coverage >= MIN_CLAIM_COVERAGE_FOR_BARE_NOT
            && agreement.source_coverage >= MIN_SOURCE_COVERAGE_FOR_BARE_NOT
    }

    /// Whether the claim words a fix as a denial: "it no longer crashes on start" agrees with
    /// "Fix: crash on start".
    fn restates_fix(&self, line: &ParsedLine, clause: &LineClause) -> bool {
        let names_fix =
            line.cues.has(Cue::Fixed) || line.context_terms.contains(Term::for_word_fix());
        names_fix && !self.line.cues.has(Cue::Fixed) && self.clause.is_negated != clause.is_negated
    }
}

/// Whether `clause` only names what the rest of its line denies, as in "bike shed - not this year".
fn is_label_of_denial(line: &ParsedLine, clause: &LineClause) -> bool {
    let next = line
        .clauses
        .iter()
        .find(|other| other.range.start >= clause.range.end);
    clause.is_lead_in
        && !clause.is_negated
        && clause.contrast_sides.is_empty()
        && next.is_some_and(|next| next.is_negated)
}

/// Returns a clause's topic. If it has none, that is the label before it, as in "SSO: included".
fn topic_of<'a>(line: &'a ParsedLine, clause: &'a LineClause) -> &'a WeightedTerms {
    let previous = line
        .clauses
        .iter()
        .take_while(|other| other.range.start < clause.range.start)
        .last();
    match previous {
        Some(label) if label.is_lead_in && clause.topic_terms.total_weight() == 0.0 => {
            &label.topic_terms
        }
        _ => &clause.topic_terms,
    }
}

/// Returns the words of a clause's sentence, of its line's label and of the headings above it.
fn sentence_terms(line: &ParsedLine, clause: &LineClause) -> WeightedTerms {
    line.clauses
        .iter()
        .filter(|other| other.sentence_index == clause.sentence_index || other.is_lead_in)
        .flat_map(|other| other.topic_terms.iter())
        .chain(line.context_terms.iter())
        .collect()
}

/// Whether both clauses take a side of one contrast, be it the same side or not.
fn share_contrast(claim: &LineClause, source: &LineClause) -> bool {
    let mut sides = claim.contrast_sides.iter();
    sides.any(|side| sides_taken(source, side.contrast_index).next().is_some())
}

/// Returns, for each word that `clause` has of the contrast, whether it is the positive side.
fn sides_taken(clause: &LineClause, contrast_index: usize) -> impl Iterator<Item = bool> {
    clause
        .contrast_sides
        .iter()
        .filter(move |side| side.contrast_index == contrast_index)
        .map(|side| side.is_positive)
}

/// Whether the two clauses are on opposite sides of some contrast. A "not" turns a side round, so
/// "not included" agrees with "excluded". A clause that takes both sides is opposite to nothing.
fn take_opposite_sides(claim: &LineClause, source: &LineClause) -> bool {
    let one_is_negated = claim.is_negated != source.is_negated;
    claim.contrast_sides.iter().any(|side| {
        let contrast = side.contrast_index;
        let opposite_side = if one_is_negated {
            side.is_positive
        } else {
            !side.is_positive
        };
        sides_taken(source, contrast).next().is_some()
            && sides_taken(source, contrast).all(|taken| taken == opposite_side)
            && sides_taken(claim, contrast).all(|taken| taken == side.is_positive)
    })
}

/// Whether just one of the clauses is negated. A word such as "unavailable" may be the other
/// clause's "not there", so neither clause may have one.
fn differ_by_bare_not(claim: &LineClause, source: &LineClause) -> bool {
    let has_negative_word =
        |clause: &LineClause| clause.contrast_sides.iter().any(|side| !side.is_positive);
    claim.is_negated != source.is_negated && !has_negative_word(claim) && !has_negative_word(source)
}

/// Returns the old and the new end of a change that goes the other way than the claim's own words
/// say, as in "rose from 120 to 50".
pub fn find_backwards_change(claim: &ParsedLine) -> Option<(&Fact, &Fact)> {
    claim
        .facts
        .windows(2)
        .map(|pair| (&*pair[0], &*pair[1]))
        .find(|(old, new)| is_backwards_change(old, new))
}

fn is_backwards_change(old: &Fact, new: &Fact) -> bool {
    let is_change = old.change_end == Some(ChangeEnd::Old)
        && new.change_end == Some(ChangeEnd::New)
        && old.is_same_kind_as(new);
    if !is_change || old.cell.is_some() {
        return false;
    }
    let (Some(from), Some(to)) = (old.quantity, new.quantity) else {
        return false;
    };

    let sentence_cues = old.sentence_cues;
    let has_one_direction = !sentence_cues.has(Cue::Not)
        && sentence_cues.has(Cue::Rise) != sentence_cues.has(Cue::Fall);
    // In "from 5 to 1.2 million", and below zero, the figures alone do not tell the direction.
    let are_comparable = from.scale == to.scale && from.number > 0.0 && to.number > 0.0;
    let wrong_direction = if to.in_unit_of(&from) > from.number {
        Cue::Fall
    } else {
        Cue::Rise
    };
    has_one_direction && are_comparable && old.near_cues.union(new.near_cues).has(wrong_direction)
}
