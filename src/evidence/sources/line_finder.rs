//! Finds the source lines that a claim is most likely about.
//!
//! Short sources are read whole. Longer ones are skimmed once for the words and numbers of all the claims,
//! and only the lines that share the most with a claim are read closely, so time grows with size and no faster.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::evidence::reading::{LineChunk, ParsedLine, ParsedText, Term};
use crate::evidence::report::LineSpan;
use crate::evidence::values;

/// Sources with no more than this many lines and bytes in all are read whole for each claim.
const WHOLE_LINES: usize = 200;
const WHOLE_BYTES: usize = 24 << 10;
/// Up to this size, a value is also found where it is spelt in words or in another unit.
const RESPELT_BYTES: usize = 1 << 20;
/// For one claim, this many lines are scored, and this many of them are read.
const SCORED_LINES: usize = 1500;
const BEST_LINES: usize = 16;
/// For each value of the claim, this many of the lines that have it are read, whatever their score.
const LINES_OF_A_VALUE: usize = 3;
/// The very best lines bring this many of their neighbours on each side.
const LEADING_LINES: usize = 2;
const NEIGHBOURS: usize = 4;

/// The terms that a set of claims may ask for, under each of their spellings.
#[derive(Default)]
pub struct WantedTerms(HashMap<Term, Term>);

pub struct LineFinder {
    texts: Vec<Rc<ParsedText>>,
    /// Each piece, with the index of its text.
    pieces: Vec<(u32, LineChunk)>,
    /// For each wanted term, the pieces that have it. None if the sources are read whole.
    postings: Option<HashMap<Term, Vec<u32>>>,
}

/// The terms by which each value of `claim` may be found.
fn value_terms(claim: &ParsedLine) -> impl Iterator<Item = Vec<Term>> {
    claim
        .facts
        .iter()
        .filter(|fact| fact.needs_source())
        .map(|fact| {
            let ways = fact
                .values
                .iter()
                .flat_map(values::ScannedValue::match_rules)
                .take(4);
            let mut terms: Vec<Term> = ways.map(|way| Term::from_hashable(way.key)).collect();
            Term::for_each_in_text(&fact.literal, |term| terms.push(term));
            terms.extend(fact.as_terms().into_iter().map(|(term, _)| term));
            terms
        })
}

fn word_terms(claim: &ParsedLine) -> impl Iterator<Item = Term> {
    claim
        .terms
        .iter()
        .chain(claim.context_terms.iter())
        .map(|(term, _)| term)
}

impl WantedTerms {
    pub fn from_claims<'a>(claims: impl Iterator<Item = &'a ParsedLine>) -> Self {
        let terms: HashSet<Term> = claims
            .flat_map(|claim| word_terms(claim).chain(value_terms(claim).flatten()))
            .collect();
        let mut wanted: HashMap<Term, Term> = terms.iter().map(|term| (*term, *term)).collect();
        wanted.extend(Term::synonym_pairs().filter(|(_, usual)| terms.contains(usual)));
        Self(wanted)
    }
}

impl LineFinder {
    /// `wanted` is only asked for if the sources are too long to be read whole.
    pub fn new<'a>(
        parts: &[(Rc<ParsedText>, Vec<LineSpan>)],
        wanted: impl FnOnce() -> &'a WantedTerms,
    ) -> Self {
        let (mut pieces, mut texts) = (Vec::new(), Vec::new());
        for (index, (text, spans)) in (0..).zip(parts) {
            for (piece, words) in spans
                .iter()
                .flat_map(|span| span.lines())
                .flat_map(|line| text.line_chunks(line))
            {
                pieces.push((index, piece));
                texts.push(words);
            }
        }
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        let mut finder = Self {
            texts: parts.iter().map(|(text, _)| text.clone()).collect(),
            pieces,
            postings: None,
        };
        if texts.len() > WHOLE_LINES || bytes > WHOLE_BYTES {
            finder.postings = Some(postings(&texts, wanted(), bytes <= RESPELT_BYTES));
        }
        finder
    }

    pub fn whole_text(text: &Rc<ParsedText>) -> (Rc<ParsedText>, Vec<LineSpan>) {
        (
            text.clone(),
            vec![LineSpan {
                first: 1,
                last: text.source.line_count(),
            }],
        )
    }

    pub fn is_short(text: &ParsedText) -> bool {
        text.source.line_count() <= WHOLE_LINES && text.source.text().len() <= WHOLE_BYTES
    }

    /// Whether [`LineFinder::lines_for_claim`] gives every line, and not a choice of them.
    pub fn returns_all_lines(&self) -> bool {
        self.postings.is_none()
    }

    /// The lines to read for `claim`, in the order of the sources.
    pub fn lines_for_claim(&self, claim: &ParsedLine) -> Vec<Rc<ParsedLine>> {
        let read = |index: usize| {
            let (text, piece) = self.pieces[index];
            self.texts[text as usize].parse_chunk(piece)
        };
        match &self.postings {
            Some(postings) => self.best(claim, postings).into_iter().map(read).collect(),
            None => (0..self.pieces.len()).map(read).collect(),
        }
    }

    fn best(&self, claim: &ParsedLine, postings: &HashMap<Term, Vec<u32>>) -> Vec<usize> {
        let list = |term: &Term| postings.get(term).map(Vec::as_slice);
        let values: Vec<Vec<Term>> = value_terms(claim).collect();
        let mut terms: Vec<Term> = word_terms(claim)
            .chain(values.iter().flatten().copied())
            .collect();
        terms.sort_unstable();
        terms.dedup();
        let mut lists: Vec<&[u32]> = terms.iter().filter_map(list).collect();
        lists.sort_by_key(|list| list.len());
        // The rarest terms say which lines are worth a score, and all the terms give it.
        let mut scored: Vec<(u32, f32)> = lists
            .iter()
            .copied()
            .flatten()
            .take(SCORED_LINES)
            .map(|piece| (*piece, 0.0))
            .collect();
        scored.sort_unstable_by_key(|(piece, _)| *piece);
        scored.dedup_by_key(|(piece, _)| *piece);
        for list in lists {
            let rarity = (1.0 + self.pieces.len() as f32 / list.len() as f32).ln();
            let mut rest = list;
            for (piece, score) in &mut scored {
                rest = from(rest, *piece);
                if rest.first() == Some(piece) {
                    *score += rarity;
                }
            }
        }
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let ranked = || scored.iter().map(|(piece, _)| *piece);
        let mut chosen: Vec<usize> = ranked()
            .take(BEST_LINES)
            .map(|piece| piece as usize)
            .collect();
        for terms in &values {
            let Some(rarest) = terms.iter().filter_map(list).min_by_key(|list| list.len()) else {
                continue;
            };
            let having = ranked()
                .filter(|piece| rarest.binary_search(piece).is_ok())
                .chain(rarest.iter().copied());
            chosen.extend(having.take(LINES_OF_A_VALUE).map(|piece| piece as usize));
        }
        for piece in ranked().take(LEADING_LINES).map(|piece| piece as usize) {
            chosen.extend(
                piece.saturating_sub(NEIGHBOURS)..self.pieces.len().min(piece + NEIGHBOURS + 1),
            );
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }
}

/// The part of `list` from `piece` on. It doubles its stride, because the next piece is usually near.
fn from(list: &[u32], piece: u32) -> &[u32] {
    let mut end = 1;
    while end < list.len() && list[end - 1] < piece {
        end *= 2;
    }
    &list[list[..end.min(list.len())].partition_point(|other| *other < piece)..]
}

fn postings(pieces: &[&str], wanted: &WantedTerms, read_values: bool) -> HashMap<Term, Vec<u32>> {
    let mut postings: HashMap<Term, Vec<u32>> = HashMap::default();
    for (index, piece) in (0..).zip(pieces) {
        let mut add = |term: Term| {
            if let Some(usual) = wanted.0.get(&term) {
                let list = postings.entry(*usual).or_default();
                if list.last() != Some(&index) {
                    list.push(index);
                }
            }
        };
        Term::for_each_in_text(piece, &mut add);
        if read_values {
            for value in values::scan_values(piece) {
                value.for_each_match_key(|key| add(Term::from_hashable(key)));
            }
        }
    }
    postings
}
