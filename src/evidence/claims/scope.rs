//! The lines that one claim is checked against, and how well their values fit the claim's words.

use std::rc::Rc;

use crate::evidence::reading::{Fact, ParsedLine, Term, WeightedTerms};
use crate::evidence::values::key::MatchKey;

/// A word's weight is scaled by the number of lines that have it, raised to this power.
const RARITY_EXPONENT: f32 = -0.3;
/// However many lines have a word, it keeps this much of its weight.
const MIN_RARITY: f32 = 0.45;
/// A cell loses this much fit for each word of its row's or column's name that the claim lacks.
const UNMATCHED_WORD_PENALTY: f32 = 0.15;
/// That penalty applies to at most this many words of one name.
const MAX_UNMATCHED_WORDS: f32 = 3.0;

#[derive(Default)]
pub struct EvidenceScope {
    /// Whether the writer chose `lines` by citing them.
    pub is_cited: bool,
    /// Whether `lines` are all that the page cites, for a row of its summary.
    pub is_whole_page: bool,
    /// Whether `lines` are a few out of very many, so that any number may be among them by chance.
    pub is_sampled: bool,
    /// The lines that may hold the claim's values.
    pub lines: Vec<Rc<ParsedLine>>,
    /// The operator's request, whose values count as given.
    pub request_lines: Vec<Rc<ParsedLine>>,
    /// Titles, headings and table headers, which may hold the claim's periods and names.
    pub heading_lines: Vec<Rc<ParsedLine>>,
    /// The rest of the cited files. These lines do not vouch for a value, but they give operands
    /// and a table's other rows.
    pub nearby_lines: Vec<Rc<ParsedLine>>,
}

impl EvidenceScope {
    pub fn source_and_request_lines(&self) -> impl Iterator<Item = &Rc<ParsedLine>> {
        self.lines.iter().chain(&self.request_lines)
    }

    /// Whether the lines are mostly finished sentences, as against tables and notes.
    pub fn is_prose(&self) -> bool {
        let mut sentence_bytes = 0;
        let mut other_bytes = 0;
        for line in &self.lines {
            if line.is_sentence() {
                sentence_bytes += line.text.len();
            } else {
                other_bytes += line.text.len();
            }
        }
        sentence_bytes > other_bytes
    }

    /// Whether a value of the lines, the request or the headings has `key`.
    pub fn has_key(&self, key: &MatchKey) -> bool {
        self.source_and_request_lines()
            .chain(&self.heading_lines)
            .flat_map(|line| &line.facts)
            .any(|fact| fact.match_keys.contains(key))
    }

    /// Returns `terms` with new weights. The more of the lines have a term, the less it weighs.
    pub fn weight_by_rarity(&self, terms: &WeightedTerms) -> WeightedTerms {
        terms
            .iter()
            .map(|(term, weight)| (term, weight * self.rarity(term)))
            .collect()
    }

    fn rarity(&self, term: Term) -> f32 {
        let line_count = self
            .lines
            .iter()
            .filter(|line| line.terms.contains(term))
            .count();
        (line_count.max(1) as f32)
            .powf(RARITY_EXPONENT)
            .max(MIN_RARITY)
    }
}

/// Scores how well the words around a claimed value fit a source's `fact`. One word that both
/// clauses share gives about 1.
pub fn term_fit(claim_terms: &WeightedTerms, fact: &Fact) -> f32 {
    let overlap = claim_terms.overlap(&fact.terms);
    let Some(cell) = &fact.cell else {
        return overlap;
    };
    // "Swiss" fits the row "Swiss" better than the row "Non-Swiss".
    let unmatched = unmatched_weight(&cell.row_terms, claim_terms)
        + unmatched_weight(&cell.column_terms, claim_terms);
    (overlap - UNMATCHED_WORD_PENALTY * unmatched).max(overlap / 2.0)
}

/// Returns the weight of the words of `name` that the claim lacks.
fn unmatched_weight(name: &WeightedTerms, claim_terms: &WeightedTerms) -> f32 {
    (name.total_weight() * (1.0 - name.fraction_found_in(claim_terms))).min(MAX_UNMATCHED_WORDS)
}
