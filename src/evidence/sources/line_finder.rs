//! Finds the source lines that a claim is most likely about.
//!
//! Short sources are read whole. Longer ones are indexed once by the words and numbers of all the
//! claims, and only the lines that share the most with a claim are parsed. The time therefore grows
//! no faster than the size. The unit is a chunk: a line, or a part of a very long one.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::evidence::reading::{Fact, LineChunk, ParsedLine, ParsedText, Term};
use crate::evidence::report::LineSpan;
use crate::evidence::values::{self, ScannedValue};

/// Sources with no more than this many lines and bytes in all are read whole for each claim.
const MAX_WHOLE_LINES: usize = 200;
const MAX_WHOLE_BYTES: usize = 24 << 10;
/// Up to this size, a value is also found where it is spelt in words or in another unit.
const MAX_VALUE_INDEXED_BYTES: usize = 1 << 20;
/// A value is looked up by this many of the ways in which it can match.
const MAX_RULES_PER_VALUE: usize = 4;
/// For one claim, this many chunks are scored.
const MAX_SCORED_CHUNKS: usize = 1500;
/// This many of the best scored chunks are read.
const BEST_CHUNKS: usize = 16;
/// For each value, this many of the chunks that have it are read, whatever their score.
const CHUNKS_PER_VALUE: usize = 3;
/// This many of the very best chunks are read with their neighbours.
const CHUNKS_WITH_NEIGHBOURS: usize = 2;
const NEIGHBOURS_PER_SIDE: usize = 4;

pub struct LineFinder {
    texts: Vec<Rc<ParsedText>>,
    /// Every chunk that is searched, with the index of its text in `texts`.
    chunks: Vec<(u32, LineChunk)>,
    /// This is `None` if the sources are short enough to be read whole.
    index: Option<TermIndex>,
}

/// For each wanted term, the positions in [`LineFinder::chunks`] that have it, in order.
type TermIndex = HashMap<Term, Vec<u32>>;

/// The lines of one text that a [`LineFinder`] searches.
pub struct SearchRegion {
    pub text: Rc<ParsedText>,
    pub spans: Vec<LineSpan>,
}

impl SearchRegion {
    pub fn whole_text(text: Rc<ParsedText>) -> Self {
        let spans = vec![LineSpan {
            first: 1,
            last: text.source.line_count(),
        }];
        Self { text, spans }
    }
}

/// The terms that some claims may look up. It maps each term and its synonyms to that term.
pub struct WantedTerms(HashMap<Term, Term>);

impl WantedTerms {
    pub fn from_claims<'a>(claims: impl Iterator<Item = &'a ParsedLine>) -> Self {
        let mut terms: HashSet<Term> = HashSet::default();
        for claim in claims {
            terms.extend(word_terms(claim));
            terms.extend(terms_by_value(claim).flatten());
        }
        let mut wanted: HashMap<Term, Term> = terms.iter().map(|term| (*term, *term)).collect();
        wanted.extend(Term::synonym_pairs().filter(|(_, usual)| terms.contains(usual)));
        Self(wanted)
    }
}

impl LineFinder {
    /// Prepares to search `regions`. It calls `wanted` only if they are too long to be read whole.
    pub fn new<'a>(regions: &[SearchRegion], wanted: impl FnOnce() -> &'a WantedTerms) -> Self {
        let mut chunks = Vec::new();
        let mut chunk_texts = Vec::new();
        for (text_index, region) in (0..).zip(regions) {
            for line in region.spans.iter().flat_map(|span| span.lines()) {
                for (chunk, chunk_text) in region.text.line_chunks(line) {
                    chunks.push((text_index, chunk));
                    chunk_texts.push(chunk_text);
                }
            }
        }

        let total_bytes: usize = chunk_texts.iter().map(|text| text.len()).sum();
        let index = if chunks.len() > MAX_WHOLE_LINES || total_bytes > MAX_WHOLE_BYTES {
            Some(build_index(&chunk_texts, total_bytes, wanted()))
        } else {
            None
        };
        Self {
            texts: regions.iter().map(|region| region.text.clone()).collect(),
            chunks,
            index,
        }
    }

    /// Returns the lines to read for `claim`, in the order of the sources.
    pub fn lines_for_claim(&self, claim: &ParsedLine) -> Vec<Rc<ParsedLine>> {
        let parse = |position: usize| {
            let (text_index, chunk) = self.chunks[position];
            self.texts[text_index as usize].parse_chunk(chunk)
        };
        match &self.index {
            Some(index) => choose_chunks(claim, index, self.chunks.len())
                .into_iter()
                .map(parse)
                .collect(),
            None => (0..self.chunks.len()).map(parse).collect(),
        }
    }

    /// Whether [`LineFinder::lines_for_claim`] returns every line, and not a choice of them.
    pub fn returns_all_lines(&self) -> bool {
        self.index.is_none()
    }

    /// Whether `text` is short enough to be read whole for each claim.
    pub fn is_short(text: &ParsedText) -> bool {
        text.source.line_count() <= MAX_WHOLE_LINES && text.source.text().len() <= MAX_WHOLE_BYTES
    }
}

fn build_index(chunk_texts: &[&str], total_bytes: usize, wanted: &WantedTerms) -> TermIndex {
    let mut index = TermIndex::default();
    for (position, text) in (0..).zip(chunk_texts) {
        Term::for_each_in_text(text, |term| {
            add_to_index(&mut index, term, position, wanted)
        });
        if total_bytes <= MAX_VALUE_INDEXED_BYTES {
            for value in values::scan_values(text) {
                value.for_each_match_key(|key| {
                    add_to_index(&mut index, Term::from_hashable(key), position, wanted)
                });
            }
        }
    }
    index
}

#[inline]
fn add_to_index(index: &mut TermIndex, term: Term, position: u32, wanted: &WantedTerms) {
    if let Some(usual_term) = wanted.0.get(&term) {
        let positions = index.entry(*usual_term).or_default();
        if positions.last() != Some(&position) {
            positions.push(position);
        }
    }
}

/// Returns the positions of the chunks to read for `claim`, in order.
fn choose_chunks(claim: &ParsedLine, index: &TermIndex, chunk_count: usize) -> Vec<usize> {
    let terms_by_value: Vec<Vec<Term>> = terms_by_value(claim).collect();
    let mut terms: Vec<Term> = word_terms(claim).collect();
    terms.extend(terms_by_value.iter().flatten());
    terms.sort_unstable();
    terms.dedup();
    let ranking = rank_chunks(&terms, index, chunk_count);
    let best_first = ranking.iter().map(|chunk| chunk.position);

    let mut chosen: Vec<usize> = best_first
        .clone()
        .take(BEST_CHUNKS)
        .map(|position| position as usize)
        .collect();
    for value_terms in &terms_by_value {
        let lists = value_terms.iter().filter_map(|term| index.get(term));
        let Some(rarest) = lists.min_by_key(|positions| positions.len()) else {
            continue;
        };
        let scored = best_first
            .clone()
            .filter(|position| rarest.binary_search(position).is_ok());
        for position in scored.chain(rarest.iter().copied()).take(CHUNKS_PER_VALUE) {
            chosen.push(position as usize);
        }
    }
    for position in best_first.take(CHUNKS_WITH_NEIGHBOURS) {
        let start = (position as usize).saturating_sub(NEIGHBOURS_PER_SIDE);
        let end = chunk_count.min(position as usize + NEIGHBOURS_PER_SIDE + 1);
        chosen.extend(start..end);
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

struct ScoredChunk {
    position: u32,
    score: f32,
}

/// Returns the chunks that have any of `terms`, the best first. A rarer term scores higher.
fn rank_chunks(terms: &[Term], index: &TermIndex, chunk_count: usize) -> Vec<ScoredChunk> {
    let mut lists: Vec<&[u32]> = terms
        .iter()
        .filter_map(|term| index.get(term))
        .map(Vec::as_slice)
        .collect();
    lists.sort_by_key(|positions| positions.len());

    // The rarest terms decide which chunks are scored, and all the terms add to the scores.
    let mut chunks: Vec<ScoredChunk> = lists
        .iter()
        .copied()
        .flatten()
        .take(MAX_SCORED_CHUNKS)
        .map(|&position| ScoredChunk {
            position,
            score: 0.0,
        })
        .collect();
    chunks.sort_unstable_by_key(|chunk| chunk.position);
    chunks.dedup_by_key(|chunk| chunk.position);

    for mut positions in lists {
        let rarity = (1.0 + chunk_count as f32 / positions.len() as f32).ln();
        for chunk in &mut chunks {
            positions = skip_to(positions, chunk.position);
            if positions.first() == Some(&chunk.position) {
                chunk.score += rarity;
            }
        }
    }
    chunks.sort_by(|a, b| b.score.total_cmp(&a.score));
    chunks
}

/// Returns the part of the sorted `positions` from `target` on. The search doubles its stride from
/// the front, because the target is usually near.
fn skip_to(positions: &[u32], target: u32) -> &[u32] {
    let mut end = 1;
    while end < positions.len() && positions[end - 1] < target {
        end *= 2;
    }
    let front = &positions[..end.min(positions.len())];
    &positions[front.partition_point(|position| *position < target)..]
}

/// Returns the terms of the claim's words and of the headings above it.
fn word_terms(claim: &ParsedLine) -> impl Iterator<Item = Term> {
    claim
        .terms
        .iter()
        .chain(claim.context_terms.iter())
        .map(|(term, _)| term)
}

/// Returns, for each value of `claim` that needs a source, the terms by which it may be found.
fn terms_by_value(claim: &ParsedLine) -> impl Iterator<Item = Vec<Term>> {
    claim
        .facts
        .iter()
        .filter(|fact| fact.needs_source())
        .map(|fact| value_terms(fact))
}

fn value_terms(fact: &Fact) -> Vec<Term> {
    let mut terms: Vec<Term> = fact
        .values
        .iter()
        .flat_map(ScannedValue::match_rules)
        .take(MAX_RULES_PER_VALUE)
        .map(|rule| Term::from_hashable(rule.key))
        .collect();
    Term::for_each_in_text(&fact.literal, |term| terms.push(term));
    terms.extend(fact.as_terms().into_iter().map(|(term, _)| term));
    terms
}
