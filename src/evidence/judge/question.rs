//! One claim as a judge is asked about it, with the source lines that are most like it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::JudgeSources;
use crate::base::phrase::Lang;
use crate::evidence::reading::{ParsedLine, TextCache, TextId, WeightedTerms};
use crate::evidence::report::{Claim, ClaimFinding};
use crate::evidence::sources::Source;
use crate::evidence::verify::PreparedClaim;

/// A judge that reads a short passage gets this many of the closest lines.
const PASSAGE_LINES: usize = 3;
/// It gets all the lines that a claim cites, if they are no longer than this.
const MAX_WHOLE_CITATION_BYTES: usize = 1200;
/// A sentence that was wrapped is followed for this many lines in each direction.
const MAX_WRAPPED_LINES: usize = 2;
/// A claim is about a table if its closest line is a row with this share of its words.
const MIN_ROW_SHARE: f32 = 0.3;
const LANGUAGE_SAMPLE_BYTES: usize = 4 << 10;

/// A claim that the rules neither confirmed nor refuted.
pub struct OpenClaim<'a> {
    /// Its position among the claims of the check.
    pub index: usize,
    pub kind: QuestionKind,
    pub prepared: &'a PreparedClaim,
    /// Whether the rules found one of its values in a table's row.
    pub has_value_from_table: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuestionKind {
    /// A sentence or a table's row that states something.
    Statement,
    /// A row of a page's summary, which may also describe the work itself.
    Summary,
    /// A heading, advice or a greeting, which seldom states a fact.
    Aside,
}

#[cfg_attr(
    not(feature = "local-judge"),
    expect(dead_code, reason = "only the local judge reads a passage")
)]
pub struct Question {
    pub claim: String,
    /// The headings and the table header that the claim stands under, and the sentence before it.
    pub context: Vec<String>,
    pub kind: QuestionKind,
    /// Whether the writer chose the lines by citing them.
    pub is_cited: bool,
    /// Whether the claim's words could not have led to its lines, as the sources are in another
    /// language.
    pub is_in_another_language: bool,
    /// Whether the claim is a row, rests on a table or gives a computed value.
    pub is_about_figures: bool,
    /// The closest lines of prose, in the order of the sources.
    pub passage: Vec<String>,
    /// The line of `passage` that is most like the claim.
    pub closest_line: Option<String>,
    /// The lines that the rules read for the claim, the closest first.
    pub(super) lines: Vec<Rc<ParsedLine>>,
    pub(super) terms: WeightedTerms,
    pub(super) is_korean: bool,
}

impl Question {
    pub(super) fn new(open: &OpenClaim, claims: &[Claim], sources: &JudgeSources) -> Self {
        let texts = sources.texts;
        let PreparedClaim { line, scope, .. } = open.prepared;
        let claim = &claims[open.index];
        let ranked = rank_lines(open.prepared);

        let is_closest_to_row = ranked
            .first()
            .is_some_and(|(line, share)| !line.cells.is_empty() && *share >= MIN_ROW_SHARE);
        let is_about_figures = !line.cells.is_empty()
            || open.has_value_from_table
            || is_closest_to_row
            || has_computed_value(claim);

        let lines: Vec<Rc<ParsedLine>> = ranked.into_iter().map(|(line, _)| line).collect();
        let mut prose: Vec<&Rc<ParsedLine>> = lines.iter().collect();
        prose.retain(|line| line.cells.is_empty() && !line.is_header);
        let prose_bytes: usize = prose.iter().map(|line| line.text.len()).sum();
        if !scope.is_cited || prose_bytes > MAX_WHOLE_CITATION_BYTES {
            prose.truncate(PASSAGE_LINES);
        }

        Self {
            claim: claim.text.clone(),
            context: context_of(open, claims, texts),
            kind: open.kind,
            is_cited: scope.is_cited,
            is_in_another_language: !has_source_in_same_language(open.prepared, &sources.files),
            is_about_figures,
            passage: with_wrapped_lines(&prose, texts),
            closest_line: prose.first().map(|line| line.text.clone()),
            terms: line.terms.clone(),
            is_korean: line.is_korean(),
            lines,
        }
    }
}

/// Goes by the lines that were found for the claim, or if there are none by the files' first lines.
fn has_source_in_same_language(claim: &PreparedClaim, files: &[Rc<Source>]) -> bool {
    let is_korean = claim.line.is_korean();
    if !claim.scope.lines.is_empty() {
        let mut lines = claim.scope.lines.iter();
        return lines.any(|line| line.is_korean() == is_korean);
    }
    files.iter().any(|file| {
        let text = file.text();
        let start = &text[..text.floor_char_boundary(LANGUAGE_SAMPLE_BYTES)];
        (Lang::detect(start) == Lang::Ko) == is_korean
    })
}

fn has_computed_value(claim: &Claim) -> bool {
    let mut findings = claim.findings.iter();
    claim.formula().is_some()
        || findings.any(|finding| matches!(finding, ClaimFinding::NotRecomputed { .. }))
}

/// Returns the claim's lines, each with the share of the claim's words that it has, the highest
/// first. The request counts only for a claim that cites nothing.
fn rank_lines(claim: &PreparedClaim) -> Vec<(Rc<ParsedLine>, f32)> {
    let scope = &claim.scope;
    let terms = scope.weight_by_rarity(&claim.line.terms);
    let mut lines: Vec<&Rc<ParsedLine>> = scope.lines.iter().collect();
    if !scope.is_cited {
        lines.extend(&scope.request_lines);
    }

    let mut ranked = Vec::new();
    for line in lines {
        let share = terms.fraction_found_in(&line.terms)
            + terms.fraction_found_in(&line.context_terms) / 2.0;
        ranked.push((line.clone(), share));
    }
    ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    ranked
}

/// Returns the texts of `lines` in the order of the sources, with the rest of each sentence that
/// runs over several lines.
fn with_wrapped_lines(lines: &[&Rc<ParsedLine>], texts: &TextCache) -> Vec<String> {
    let mut by_position: BTreeMap<(TextId, usize, usize), String> = BTreeMap::new();
    let mut add = |line: &ParsedLine| {
        let position = (line.text_id, line.number, line.offset);
        by_position.insert(position, line.text.trim().to_owned());
    };
    for line in lines {
        add(line);
        let Some(text) = texts.get(line.text_id) else {
            continue;
        };
        for number in (2..=line.number).rev().take(MAX_WRAPPED_LINES) {
            if !text.is_continuation_line(number) {
                break;
            }
            add(&text.line(number - 1));
        }
        for number in (line.number + 1..=text.source.line_count()).take(MAX_WRAPPED_LINES) {
            if !text.is_continuation_line(number) {
                break;
            }
            add(&text.line(number));
        }
    }
    by_position.into_values().collect()
}

fn context_of(open: &OpenClaim, claims: &[Claim], texts: &TextCache) -> Vec<String> {
    let claim = &claims[open.index];
    let mut context = Vec::new();
    if let Some(text) = texts.get(open.prepared.line.text_id) {
        let mut numbers = text.context_lines(claim.line);
        numbers.retain(|number| *number < claim.line);
        numbers.sort_unstable();
        numbers.dedup();
        for line in numbers.into_iter().map(|number| text.line(number)) {
            // A file's first line is among these even if it is no title.
            if !line.is_sentence() {
                context.push(line.text.clone());
            }
        }
    }
    if let Some(previous) = claims[..open.index].last()
        && previous.file == claim.file
        && previous.line == claim.line
    {
        context.push(previous.text.clone());
    }
    context.retain(|line| !line.trim().is_empty());
    context
}
