//! Finishes a claim: chooses the source lines to show beside it, and adds it to the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;
use std::rc::Rc;

use super::cells::name_cells;
use super::{ClaimInProgress, ClaimRecorder, status};
use crate::evidence::citations::ResolvedCitation;
use crate::evidence::claims::resolved::StatementRole;
use crate::evidence::judge::{OpenClaim, QuestionKind};
use crate::evidence::reading::{ParsedLine, ParsedText, TextId, TextSpan};
use crate::evidence::report::{Citation, Claim, ClaimFinding, ClaimStatus, ClaimValue, LineSpan};
use crate::evidence::sources::CitedPassage;
use crate::evidence::verify::PreparedClaim;

/// A summary row takes over at most this many citations from placeholders.
const MAX_ADOPTED_CITATIONS: usize = 8;
/// Sophie shows about this many of the lines that it found in one file, counting table headers.
const MAX_FOUND_LINES: usize = 16;
/// A line that Sophie found is not shown if it is longer than this.
const MAX_FOUND_LINE_BYTES: usize = 64 << 10;
/// Sophie shows a line beside a claim with no value if the line has this share of its words.
const MIN_RELATED_WORDS: f32 = 0.3;

/// A citation that came with no claim. It is reported as a claim with no text, unless a row of the
/// summary turns out to rest on it.
pub struct Placeholder {
    claim_index: usize,
    citation: Citation,
    passage: Rc<CitedPassage>,
}

impl<'a> ClaimRecorder<'a> {
    /// Adds the claim to the report, unless there is nothing to say about it.
    pub(super) fn finish_claim(&mut self, mut claim: ClaimInProgress<'a>) {
        let line = &claim.prepared.line;
        let is_summary = claim.statement.is_uncited_summary();
        let mut citations = if is_summary {
            self.adopt_placeholders(&claim)
        } else {
            mem::take(&mut claim.statement.citations)
        };
        if citations.is_empty() && !is_worth_reporting_uncited(&claim) {
            if self.open_claims.is_none() {
                return;
            }
            self.minor_claims.insert(self.claims.len());
        }
        if line.text.is_empty() && !is_summary {
            self.add_placeholders(&citations);
        }

        let cites_original = original_passages(&citations).next().is_some();
        if claim.source_spans.is_empty()
            && !cites_original
            && !is_summary
            && let Some(related) = most_related_line(claim.prepared)
        {
            claim.show_line(related);
        }
        self.add_found_citations(&mut claim, &mut citations);

        let originals: Vec<Rc<CitedPassage>> = original_passages(&citations).cloned().collect();
        let status =
            status::decide_status(&mut claim, &originals, cites_original, &mut self.searcher);
        let citations = citations
            .into_iter()
            .map(|resolved| self.with_kept_lines(resolved, &claim))
            .collect();
        self.note_if_open(&claim, status);
        self.claims.push(Claim {
            text: line.text.clone(),
            file: claim.statement.file,
            line: line.number,
            status,
            findings: claim.statement.findings,
            values: without_overlaps(claim.values),
            citations,
            is_confirmed_by_judge: false,
        });
    }

    /// Keeps the next claim for the judge, if there is one and the rules have left the claim open.
    /// A claim that admits to having no source, or whose source was not read, has no lines to be
    /// judged by.
    fn note_if_open(&mut self, claim: &ClaimInProgress<'a>, status: ClaimStatus) {
        let Some(open_claims) = &mut self.open_claims else {
            return;
        };
        let statement = &claim.statement;
        let kind = match statement.role {
            StatementRole::Evidence | StatementRole::Body => QuestionKind::Statement,
            StatementRole::Summary => QuestionKind::Summary,
            StatementRole::Aside => QuestionKind::Aside,
            StatementRole::Code => return,
        };
        let is_decided = matches!(status, ClaimStatus::Literal | ClaimStatus::Unsupported);
        let has_no_source = statement.admits_unverified
            || statement.cites_unread
            || (claim.prepared.scope.lines.is_empty() && !claim.prepared.scope.is_sampled);
        if is_decided || has_no_source || claim.prepared.line.text.is_empty() {
            return;
        }

        let has_value_from_table = claim.source_spans.iter().any(|span| {
            let text = self.texts.get(span.text_id);
            !span.range.is_empty() && text.is_some_and(|text| text.table_at(span.line).is_some())
        });
        open_claims.push(OpenClaim {
            index: self.claims.len(),
            kind,
            prepared: claim.prepared,
            has_value_from_table,
        });
    }

    /// Remembers the citations of the next claim, which has no text.
    fn add_placeholders(&mut self, citations: &[ResolvedCitation]) {
        for ResolvedCitation { citation, passage } in citations {
            if let Some(passage) = passage {
                self.placeholders.push(Placeholder {
                    claim_index: self.claims.len(),
                    citation: citation.clone(),
                    passage: passage.clone(),
                });
            }
        }
    }

    /// Returns the citations of the placeholders that hold a summary row's values, and marks those
    /// placeholders as replaced. A row with a missing value adopts none.
    fn adopt_placeholders(&mut self, summary: &ClaimInProgress) -> Vec<ResolvedCitation> {
        let mut adopted = Vec::new();
        if summary.values.iter().any(|value| !value.held) {
            return adopted;
        }
        for placeholder in &self.placeholders {
            if adopted.len() == MAX_ADOPTED_CITATIONS {
                break;
            }
            if !self.marks_in(&placeholder.passage, summary).is_empty() {
                self.replaced_placeholders.insert(placeholder.claim_index);
                adopted.push(ResolvedCitation {
                    citation: placeholder.citation.clone(),
                    passage: Some(placeholder.passage.clone()),
                });
            }
        }
        adopted
    }

    /// Adds a citation for each file in which Sophie found lines that `citations` do not cover.
    fn add_found_citations(
        &mut self,
        claim: &mut ClaimInProgress,
        citations: &mut Vec<ResolvedCitation>,
    ) {
        for (text_id, lines) in self.uncited_lines(&claim.source_spans, citations) {
            let Some(passage) = self.found_passage(text_id, lines) else {
                continue;
            };
            let citation = Citation::from_found_passage(&passage);
            if let Some(url) = &citation.supplied_from {
                claim.add_finding(ClaimFinding::Supplied {
                    path: passage.source.path.clone(),
                    url: url.clone(),
                });
            }
            citations.push(ResolvedCitation {
                citation,
                passage: Some(passage),
            });
        }
    }

    /// Returns, by file, the lines of `spans` that `citations` do not cover. A table's row comes
    /// with its header.
    fn uncited_lines(
        &self,
        spans: &[TextSpan],
        citations: &[ResolvedCitation],
    ) -> BTreeMap<TextId, Vec<usize>> {
        let mut by_file: BTreeMap<TextId, Vec<usize>> = BTreeMap::new();
        for span in spans {
            let Some(text) = self.texts.get(span.text_id) else {
                continue;
            };
            let is_evidence = self.evidence_sources.contains(&Rc::as_ptr(&text.source));
            let is_short = text
                .source
                .line(span.line)
                .is_some_and(|line| line.len() <= MAX_FOUND_LINE_BYTES);
            if !is_evidence || !is_short || is_cited(span, text, citations) {
                continue;
            }

            let lines = by_file.entry(span.text_id).or_default();
            if lines.len() < MAX_FOUND_LINES {
                lines.push(span.line);
                if let Some(header) = table_header_line(text, span.line) {
                    lines.push(header);
                }
            }
        }
        by_file
    }

    fn found_passage(&mut self, text_id: TextId, lines: Vec<usize>) -> Option<Rc<CitedPassage>> {
        let source = &self.texts.get(text_id)?.source;
        let spans = LineSpan::runs_of(lines);
        self.found_passages
            .entry((text_id, spans.clone()))
            .or_insert_with(|| CitedPassage::new(source.clone(), spans).map(Rc::new))
            .clone()
    }

    /// Returns the citation with the lines that the report keeps of it, marked for `claim`.
    fn with_kept_lines(&self, resolved: ResolvedCitation, claim: &ClaimInProgress) -> Citation {
        let mut citation = resolved.citation;
        let Some(passage) = resolved.passage else {
            return citation;
        };
        let marks = self.marks_in(&passage, claim);
        let Some(text) = self.texts.get_by_source(&passage.source) else {
            citation.kept = passage.lines_to_keep(marks);
            return citation;
        };
        if citation.is_broad() {
            citation.kept = passage.chosen_lines(&lines_to_show(claim, text.id), marks.clone());
        }
        if citation.kept.is_empty() {
            citation.kept = passage.lines_to_keep(marks);
        }
        if passage.source.document.is_some() {
            for line in &mut citation.kept {
                line.cells = name_cells(text, line, citation.cell.as_ref());
            }
        }
        citation
    }

    /// Returns the bytes of `passage` that hold the claim's values and quotations.
    fn marks_in(&self, passage: &Rc<CitedPassage>, claim: &ClaimInProgress) -> Vec<Range<usize>> {
        let text_id = self
            .texts
            .get_by_source(&passage.source)
            .map(|text| text.id);
        let values = claim
            .source_spans
            .iter()
            .filter(|span| Some(span.text_id) == text_id)
            .filter_map(|span| passage.byte_range_of(span));
        let quotations = claim
            .quotation_matches
            .iter()
            .filter(|place| Rc::ptr_eq(&claim.passages[place.passage_index], passage))
            .map(|place| place.range.clone());
        values.chain(quotations).collect()
    }
}

/// Whether a claim with no citations belongs in the report. An aside, a line of code and a summary
/// row with no formula are left out unless they have more than a warning.
fn is_worth_reporting_uncited(claim: &ClaimInProgress) -> bool {
    let statement = &claim.statement;
    let has_formula = claim.values.iter().any(|value| value.formula.is_some());
    let is_minor = statement.is_aside_or_code() || (statement.is_uncited_summary() && !has_formula);
    !is_minor || !statement.findings.iter().all(ClaimFinding::is_warning)
}

fn original_passages(citations: &[ResolvedCitation]) -> impl Iterator<Item = &Rc<CitedPassage>> {
    citations
        .iter()
        .filter_map(|resolved| resolved.passage.as_ref())
        .filter(|passage| !passage.source.is_draft)
}

/// Whether one of `citations` has the line of `text` that `span` is on.
fn is_cited(span: &TextSpan, text: &ParsedText, citations: &[ResolvedCitation]) -> bool {
    citations
        .iter()
        .filter_map(|resolved| resolved.passage.as_ref())
        .any(|passage| {
            passage.source.path == text.source.path && passage.byte_range_of(span).is_some()
        })
}

/// If `line` is in a table with a header, returns the header's last line.
fn table_header_line(text: &ParsedText, line: usize) -> Option<usize> {
    let table = text.table_at(line)?;
    let last_header_row = table.header.row_count.checked_sub(1)?;
    Some(table.rows[last_header_row].line)
}

/// Returns the first of the lines that share the most words with the claim, if it shares enough to
/// be worth showing. The words of a line's headings count half.
fn most_related_line(claim: &PreparedClaim) -> Option<&ParsedLine> {
    let terms = &claim.line.terms;
    let mut best: Option<(&ParsedLine, f32)> = None;
    for line in &claim.scope.lines {
        let share = terms.fraction_found_in(&line.terms)
            + terms.fraction_found_in(&line.context_terms) / 2.0;
        if share >= MIN_RELATED_WORDS && best.is_none_or(|(_, best_share)| share > best_share) {
            best = Some((line, share));
        }
    }
    best.map(|(line, _)| line)
}

/// Sorts `values` and keeps one of any that overlap. A quotation stands for a value within it,
/// unless only the value is missing.
fn without_overlaps(mut values: Vec<ClaimValue>) -> Vec<ClaimValue> {
    values.sort_by_key(|value| (value.range.start, Reverse(value.range.end)));
    let mut kept: Vec<ClaimValue> = Vec::with_capacity(values.len());
    for value in values {
        match kept.last_mut() {
            Some(previous) if value.range.start < previous.range.end => {
                if previous.held && !value.held {
                    *previous = value;
                }
            }
            _ => kept.push(value),
        }
    }
    kept
}

/// Returns the lines of one text that bear on the claim, or else the one that is most like it.
fn lines_to_show(claim: &ClaimInProgress, text_id: TextId) -> Vec<usize> {
    let spans = claim.source_spans.iter();
    let mut lines: Vec<usize> = spans
        .filter(|span| span.text_id == text_id)
        .map(|span| span.line)
        .collect();
    let lacks_value = claim.values.iter().any(|value| !value.held);
    if (lines.is_empty() || lacks_value)
        && let Some(related) = most_related_line(claim.prepared)
        && related.text_id == text_id
    {
        lines.push(related.number);
    }
    lines
}
