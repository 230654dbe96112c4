//! The lines that one claim is checked against, and how near each of their values is to the claim's words.

use std::rc::Rc;

use crate::evidence::reading::{Fact, ParsedLine, Term, WeightedTerms};
use crate::evidence::values::key::MatchKey;

/// However many lines have a word, it keeps this much of its weight.
const COMMONEST: f32 = 0.45;
/// What a value loses for each word of its row's or column's name that the claim does not have.
const UNNAMED: f32 = 0.15;

#[derive(Default)]
pub struct EvidenceScope {
    /// Whether the claim chose `lines` by citing them.
    pub is_cited: bool,
    /// Whether `lines` are all that the page cites, for a row of its summary.
    pub is_whole_page: bool,
    /// Whether `lines` are a few out of very many, so that any number may be among them by chance.
    pub is_sampled: bool,
    /// The lines that may hold its values.
    pub lines: Vec<Rc<ParsedLine>>,
    /// The operator's request, whose values count as given.
    pub request_lines: Vec<Rc<ParsedLine>>,
    /// Titles, headings and table headers, which may hold its periods and names.
    pub heading_lines: Vec<Rc<ParsedLine>>,
    /// The rest of the cited files. It holds nothing for the claim, but gives operands and a table's other rows.
    pub nearby_lines: Vec<Rc<ParsedLine>>,
}

impl EvidenceScope {
    pub fn source_and_request_lines(&self) -> impl Iterator<Item = &Rc<ParsedLine>> {
        self.lines.iter().chain(&self.request_lines)
    }

    /// Whether its lines are mostly finished sentences, as against tables and notes.
    pub fn is_prose(&self) -> bool {
        let bytes = |is_sentence: bool| {
            self.lines
                .iter()
                .filter(|line| line.is_sentence() == is_sentence)
                .map(|line| line.text.len())
                .sum::<usize>()
        };
        bytes(true) > bytes(false)
    }

    pub fn has_key(&self, key: &MatchKey) -> bool {
        self.source_and_request_lines()
            .chain(&self.heading_lines)
            .flat_map(|line| &line.facts)
            .any(|fact| fact.match_keys.contains(key))
    }

    /// `terms`, each weighing less the more of the lines have it.
    pub fn weight_by_rarity(&self, terms: &WeightedTerms) -> WeightedTerms {
        let rarity = |term: Term| {
            let having = self
                .lines
                .iter()
                .filter(|line| line.terms.contains(term))
                .count()
                .max(1);
            (having as f32).powf(-0.3).max(COMMONEST)
        };
        terms
            .iter()
            .map(|(term, weight)| (term, weight * rarity(term)))
            .collect()
    }
}

/// How well the words `asked` of a value in a claim fit `fact`. One shared word in both clauses gives about 1.
pub fn term_fit(asked: &WeightedTerms, fact: &Fact) -> f32 {
    let shared = asked.overlap(&fact.terms);
    let Some(cell) = &fact.cell else {
        return shared;
    };
    // "Swiss" fits the row "Swiss" better than the row "Non-Swiss".
    let unnamed = |name: &WeightedTerms| {
        (name.total_weight() * (1.0 - name.fraction_found_in(asked))).min(3.0)
    };
    (shared - UNNAMED * (unnamed(&cell.row_terms) + unnamed(&cell.column_terms))).max(shared / 2.0)
}
