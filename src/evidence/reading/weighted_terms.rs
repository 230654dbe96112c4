//! A set of terms with weights, and measures of how much two such sets have in common.

use super::terms::Term;

/// Terms with their weights, sorted by term so that two sets can be compared in one pass.
#[derive(Clone, Debug, Default)]
pub struct WeightedTerms(Vec<(Term, f32)>);

/// A term that comes twice keeps its greater weight.
impl FromIterator<(Term, f32)> for WeightedTerms {
    fn from_iter<I: IntoIterator<Item = (Term, f32)>>(terms: I) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_unstable_by(|(term, weight), (other_term, other_weight)| {
            term.cmp(other_term)
                .then_with(|| other_weight.total_cmp(weight))
        });
        terms.dedup_by_key(|(term, _)| *term);
        Self(terms)
    }
}

impl WeightedTerms {
    pub fn iter(&self) -> impl Iterator<Item = (Term, f32)> {
        self.0.iter().copied()
    }

    /// Returns the terms with each weight multiplied by `factor`.
    pub fn scaled(&self, factor: f32) -> impl Iterator<Item = (Term, f32)> {
        self.iter()
            .map(move |(term, weight)| (term, weight * factor))
    }

    pub fn contains(&self, term: Term) -> bool {
        self.0
            .binary_search_by_key(&term, |(term, _)| *term)
            .is_ok()
    }

    pub fn total_weight(&self) -> f32 {
        self.iter().map(|(_, weight)| weight).sum()
    }

    /// Returns the sum, over the terms that both sets have, of the product of their weights.
    pub fn overlap(&self, other: &Self) -> f32 {
        self.shared_weights(other)
            .map(|(weight, other_weight)| weight * other_weight)
            .sum()
    }

    /// Returns the share of this set's weight that is in terms which `other` has too, from 0 to 1.
    pub fn fraction_found_in(&self, other: &Self) -> f32 {
        let shared_weight: f32 = self.shared_weights(other).map(|(weight, _)| weight).sum();
        shared_weight / self.total_weight().max(f32::MIN_POSITIVE)
    }

    /// Returns this set's weight and the other's for each term that both have.
    fn shared_weights(&self, other: &Self) -> impl Iterator<Item = (f32, f32)> {
        let mut others = other.iter().peekable();
        self.iter().filter_map(move |(term, weight)| {
            while others
                .next_if(|(other_term, _)| *other_term < term)
                .is_some()
            {}
            let (_, other_weight) = others.next_if(|(other_term, _)| *other_term == term)?;
            Some((weight, other_weight))
        })
    }
}
