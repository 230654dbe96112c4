//! Gives each fact of a segment the terms, period and cues of the text around it.
//!
//! A term's weight is multiplied by its closeness to the fact, which depends on the clause that it
//! stands in.

use super::segment::LineSegment;
use crate::evidence::reading::cues::{Cue, CueSet};
use crate::evidence::reading::fact::{ChangeEnd, Fact, FactKind, Period};
use crate::evidence::reading::terms::{Term, WordTerm};
use crate::evidence::reading::weighted_terms::WeightedTerms;

/// The closeness of the fact's own clause.
const IN_OWN_CLAUSE: f32 = 1.0;
/// The closeness of a lead-in such as "Lease:". Terms that are at least this close label the fact.
const IN_LEAD_IN: f32 = 0.8;
/// The closeness of another clause of the fact's sentence.
const IN_SAME_SENTENCE: f32 = 0.6;
/// The closeness of such a clause if it has a value of the same kind, which its words belong to.
const BESIDE_RIVAL: f32 = 0.3;
const IN_OTHER_SENTENCE: f32 = 0.3;
/// A value that is not a label is at least this close, and at most [`IN_SAME_SENTENCE`].
const MIN_VALUE_CLOSENESS: f32 = 0.45;
/// The weight of the term for being the old or the new end of a change.
const CHANGE_END_WEIGHT: f32 = 0.7;
/// A fact takes terms from this many words and this many facts on each side of it.
const MAX_NEARBY_WORDS: usize = 60;
const MAX_NEARBY_FACTS: usize = 15;

/// What all the facts of a segment need to know of one of them.
struct PlacedFact {
    clause_index: usize,
    value_terms: Vec<(Term, f32)>,
}

/// A term near a fact.
struct NearbyTerm {
    term: Term,
    weight: f32,
    closeness: f32,
}

impl LineSegment<'_> {
    /// Fills in the terms, period and cues of each fact. `outside_terms` come from outside the
    /// segment, and are already weighted.
    pub fn describe_facts(&mut self, outside_terms: &WeightedTerms) {
        let placed_facts: Vec<PlacedFact> = self
            .facts
            .iter()
            .map(|fact| PlacedFact {
                clause_index: self.clause_index_at(fact.span.range.start),
                value_terms: fact.as_terms(),
            })
            .collect();

        for index in 0..self.facts.len() {
            let clause_index = placed_facts[index].clause_index;
            let surroundings = Surroundings {
                segment: self,
                placed_facts: &placed_facts,
                index,
                clause_index,
            };
            let nearby_terms = surroundings.nearby_terms();
            let period = surroundings.period();
            let near_cues = surroundings.near_cues();
            let sentence_cues = surroundings.sentence_cues();

            let fact = &mut self.facts[index];
            fact.label_terms = nearby_terms
                .iter()
                .filter(|nearby| nearby.closeness >= IN_LEAD_IN)
                .map(|nearby| (nearby.term, nearby.weight))
                .collect();
            fact.terms = nearby_terms
                .iter()
                .map(|nearby| (nearby.term, nearby.weight * nearby.closeness))
                .chain(outside_terms.iter())
                .chain(change_end_term(fact, near_cues))
                .collect();
            fact.period = period;
            fact.near_cues = fact.near_cues.union(near_cues);
            fact.sentence_cues = sentence_cues.union(near_cues);
            fact.sentence_index = self.clauses[clause_index].sentence_index;
        }
    }

    fn clause_index_at(&self, offset: usize) -> usize {
        let index = self
            .clauses
            .partition_point(|clause| clause.range.end <= offset);
        index.min(self.clauses.len() - 1)
    }
}

/// Returns the term for the end of a change that the fact is. "Now" makes it the new end.
fn change_end_term(fact: &Fact, near_cues: CueSet) -> Option<(Term, f32)> {
    let change_end = match fact.change_end {
        Some(change_end) => change_end,
        None if near_cues.has(Cue::Now) => ChangeEnd::New,
        None => return None,
    };
    Some((Term::from_hashable(change_end), CHANGE_END_WEIGHT))
}

/// A segment as seen from one of its facts.
struct Surroundings<'a> {
    segment: &'a LineSegment<'a>,
    placed_facts: &'a [PlacedFact],
    /// The index of the fact, and that of its clause.
    index: usize,
    clause_index: usize,
}

impl Surroundings<'_> {
    fn fact(&self) -> &Fact {
        &self.segment.facts[self.index]
    }

    /// Returns the terms of the words and the other values near the fact.
    fn nearby_terms(&self) -> Vec<NearbyTerm> {
        let mut terms = Vec::new();

        // A clause with no words of its own, as in "from 20 to 50", shares those of the one before.
        let has_no_words = self.segment.clauses[self.clause_index]
            .topic_terms
            .total_weight()
            == 0.0;
        for word in self.nearby_words() {
            let clause_index = self.segment.clause_index_at(word.range.start);
            let mut closeness = self.closeness_of(clause_index);
            if has_no_words && clause_index + 1 == self.clause_index {
                closeness = closeness.max(IN_LEAD_IN);
            }
            terms.push(NearbyTerm {
                term: word.term,
                weight: word.weight,
                closeness,
            });
        }

        for (other, placed) in self.nearby_facts() {
            let mut closeness = self.closeness_of(placed.clause_index);
            if !other.kind.is_label() && !other.is_in_name {
                closeness = closeness.clamp(MIN_VALUE_CLOSENESS, IN_SAME_SENTENCE);
            }
            for &(term, weight) in &placed.value_terms {
                terms.push(NearbyTerm {
                    term,
                    weight,
                    closeness,
                });
            }
        }
        terms
    }

    fn nearby_words(&self) -> &[WordTerm] {
        let words = &self.segment.words;
        let fact_start = self.fact().span.range.start;
        let next = words.partition_point(|word| word.range.start < fact_start);
        &words[next.saturating_sub(MAX_NEARBY_WORDS)..words.len().min(next + MAX_NEARBY_WORDS)]
    }

    fn nearby_facts(&self) -> impl Iterator<Item = (&Fact, &PlacedFact)> {
        let start = self.index.saturating_sub(MAX_NEARBY_FACTS);
        let end = self.placed_facts.len().min(self.index + MAX_NEARBY_FACTS);
        (start..end)
            .filter(|index| *index != self.index)
            .map(|index| (&self.segment.facts[index], &self.placed_facts[index]))
    }

    fn nearby_facts_in(&self, clause_index: usize) -> impl Iterator<Item = &Fact> {
        self.nearby_facts()
            .filter(move |(_, placed)| placed.clause_index == clause_index)
            .map(|(fact, _)| fact)
    }

    /// Returns how close a clause is to the fact, from 0 to 1.
    fn closeness_of(&self, clause_index: usize) -> f32 {
        let clauses = &self.segment.clauses;
        let clause = &clauses[clause_index];
        if clause_index == self.clause_index {
            IN_OWN_CLAUSE
        } else if clause.is_lead_in {
            IN_LEAD_IN
        } else if clause.sentence_index != clauses[self.clause_index].sentence_index {
            IN_OTHER_SENTENCE
        } else if self
            .nearby_facts_in(clause_index)
            .any(|other| other.is_same_kind_as(self.fact()))
        {
            BESIDE_RIVAL
        } else {
            IN_SAME_SENTENCE
        }
    }

    /// Returns the period that the other values of the fact's clause name.
    fn period(&self) -> Period {
        self.nearby_facts_in(self.clause_index)
            .map(Fact::as_period)
            .fold(Period::default(), Period::or)
    }

    /// Returns the cues of the fact's clause that stand between the amounts on each side of it.
    fn near_cues(&self) -> CueSet {
        let clauses = &self.segment.clauses;
        let clause = &clauses[self.clause_index];
        // A lead-in such as "Total:" speaks of the first amount after it.
        let clause_start = match clauses[..self.clause_index].last() {
            Some(previous) if previous.is_lead_in => previous.range.start,
            _ => clause.range.start,
        };
        let later_facts = &self.segment.facts[self.index + 1..];
        let next_amount_start = match later_facts.iter().find(|fact| is_firm_amount(fact)) {
            Some(next) => next.span.range.start,
            None => self.segment.text.len(),
        };

        let start = clause_start.max(self.end_of_previous_amount());
        let end = clause.range.end.min(next_amount_start);
        CueSet::from_occurrences_in(&self.segment.cues, start..end)
    }

    /// Returns where the text that belongs to the previous amount ends, or 0 if there is none. In
    /// "costs £50 more and has 80 seats", the "more" stays with the £50.
    fn end_of_previous_amount(&self) -> usize {
        let earlier_facts = &self.segment.facts[..self.index];
        let Some(previous) = earlier_facts.iter().rfind(|fact| is_firm_amount(fact)) else {
            return 0;
        };
        let end = previous.span.range.end;
        let between = self
            .segment
            .text
            .get(end..self.fact().span.range.start)
            .unwrap_or_default();
        end + between.rfind(" and ").unwrap_or(0)
    }

    fn sentence_cues(&self) -> CueSet {
        let clauses = &self.segment.clauses;
        let sentence_index = clauses[self.clause_index].sentence_index;
        clauses
            .iter()
            .filter(|clause| clause.sentence_index == sentence_index)
            .map(|clause| CueSet::from_occurrences_in(&self.segment.cues, clause.range.clone()))
            .fold(CueSet::default(), CueSet::union)
    }
}

fn is_firm_amount(fact: &Fact) -> bool {
    fact.kind == FactKind::Amount && fact.is_firm()
}
