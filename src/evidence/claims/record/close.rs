//! Finishes a claim: the source lines that are shown beside it, and its status.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::{ClaimInProgress, ClaimRecorder, MOST_SPANS};
use crate::evidence::claims::{ResolvedStatement, StatementRole};
use crate::evidence::reading::{ParsedLine, TextId, TextSpan};
use crate::evidence::report::{
    Citation, Claim, ClaimFinding, ClaimStatus, ClaimValue, FindingSeverity, LineSpan,
};
use crate::evidence::sources::passage::CitedPassage;
use crate::evidence::verify::PreparedClaim;

/// A line that Sophie found is not kept if it is longer than this.
const LONGEST_FOUND: usize = 64 << 10;
/// A claim with no value is weak if its lines have less than this share of its words.
const WEAK: f32 = 0.2;
/// Sophie shows a line beside a claim with no value if the line has this share of its words.
const RELATED: f32 = 0.3;

impl ClaimRecorder<'_> {
    /// Adds the claim, unless it is a row that only needs showing when something is found in it.
    pub(super) fn finish_claim(&mut self, mut open: ClaimInProgress) {
        let line = &open.subject.line;
        let is_summary = open.is_summary();
        let mut citations = if is_summary {
            self.borrow(&open)
        } else {
            Vec::new()
        };
        let has_formula = open.values.iter().any(|value| value.formula.is_some());
        let is_minor = is_summary && citations.is_empty() && !has_formula
            || matches!(open.entry.role, StatementRole::Aside | StatementRole::Code)
                && open.entry.citations.is_empty();
        if is_minor
            && open
                .entry
                .findings
                .iter()
                .all(|finding| finding.severity() == FindingSeverity::Warning)
        {
            return;
        }
        for (citation, passage) in std::mem::take(&mut open.entry.citations) {
            if line.text.is_empty()
                && let Some(passage) = &passage
            {
                self.claimless_citations.push((
                    self.claims.len(),
                    citation.clone(),
                    passage.clone(),
                ));
            }
            citations.push((citation, passage));
        }
        let is_cited = citations.iter().any(|(_, passage)| {
            passage
                .as_ref()
                .is_some_and(|passage| !passage.source.is_draft)
        });
        if open.spots.is_empty() && !is_cited && !is_summary {
            open.spots.extend(nearest(line, &open.subject.scope.lines));
        }
        let found = self.found(&open.spots, &citations);
        for (citation, _) in &found {
            let supplied = citation.path.clone().zip(citation.supplied_from.clone());
            open.entry
                .findings
                .extend(supplied.map(|(path, url)| ClaimFinding::Supplied { path, url }));
        }
        citations.extend(found);
        let status = self.status(&mut open, &citations, is_cited);
        let citations = citations
            .into_iter()
            .map(|(citation, passage)| match passage {
                Some(passage) => Citation {
                    kept: passage.lines_to_keep(self.marks(&open, &passage)),
                    ..citation
                },
                None => citation,
            });
        let citations = citations.collect();
        let ClaimInProgress {
            entry: ResolvedStatement { file, findings, .. },
            values,
            ..
        } = open;
        let values = disjoint(values);
        self.claims.push(Claim {
            text: line.text.clone(),
            file,
            line: line.number,
            status,
            findings,
            values,
            citations,
        });
    }

    /// For a row of the summary, the citations that came with no claim and hold its values.
    fn borrow(&mut self, open: &ClaimInProgress) -> Vec<(Citation, Option<Rc<CitedPassage>>)> {
        let lent = self
            .claimless_citations
            .iter()
            .filter(|(_, _, passage)| !self.marks(open, passage).is_empty());
        let lent: Vec<_> = lent
            .take(if open.values.iter().all(|value| value.held) {
                MOST_SPANS
            } else {
                0
            })
            .cloned()
            .collect();
        self.replaced_placeholders
            .extend(lent.iter().map(|(stand_in, ..)| *stand_in));
        lent.into_iter()
            .map(|(_, citation, passage)| (citation, Some(passage)))
            .collect()
    }

    /// The bytes of `passage` that hold the claim's values and quotations.
    fn marks(&self, open: &ClaimInProgress, passage: &Rc<CitedPassage>) -> Vec<Range<usize>> {
        let id = self
            .library
            .get_by_source(&passage.source)
            .map(|text| text.id);
        let values = open
            .spots
            .iter()
            .filter(|spot| Some(spot.text_id) == id)
            .filter_map(|spot| passage.byte_range_of(spot));
        let quoted = open
            .quotation_ranges
            .iter()
            .filter(|(index, _)| Rc::ptr_eq(&open.passages[*index], passage));
        values
            .chain(quoted.map(|(_, range)| range.clone()))
            .collect()
    }

    /// Citations for the lines that Sophie found itself, one for each file. A table's rows come with its header.
    fn found(
        &mut self,
        spots: &[TextSpan],
        cited: &[(Citation, Option<Rc<CitedPassage>>)],
    ) -> Vec<(Citation, Option<Rc<CitedPassage>>)> {
        let mut by_file: BTreeMap<TextId, Vec<usize>> = BTreeMap::new();
        for spot in spots {
            let Some(text) = self
                .library
                .get(spot.text_id)
                .filter(|text| self.sources.contains(&Rc::as_ptr(&text.source)))
            else {
                continue;
            };
            let mut passages = cited.iter().filter_map(|(_, passage)| passage.as_ref());
            let is_cited = passages.any(|passage| {
                passage.source.path == text.source.path && passage.byte_range_of(spot).is_some()
            });
            let lines = by_file.entry(spot.text_id).or_default();
            let is_short = text
                .source
                .line(spot.line)
                .is_some_and(|line| line.len() <= LONGEST_FOUND);
            if !is_cited && is_short && lines.len() < 2 * MOST_SPANS {
                lines.push(spot.line);
                let table = text
                    .table_at(spot.line)
                    .filter(|table| table.header.row_count > 0);
                lines.extend(table.map(|table| table.rows[table.header.row_count - 1].line));
            }
        }
        let mut found = Vec::new();
        for (id, mut lines) in by_file.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            let Some(text) = self.library.get(id) else {
                continue;
            };
            lines.sort_unstable();
            lines.dedup();
            let runs = lines.chunk_by(|a, b| a + 1 == *b);
            let spans: Vec<LineSpan> = runs
                .map(|run| LineSpan {
                    first: run[0],
                    last: run[run.len() - 1],
                })
                .collect();
            let read = || CitedPassage::new(text.source.clone(), spans.clone()).map(Rc::new);
            let Some(passage) = self
                .found_passages
                .entry((id, spans.clone()))
                .or_insert_with(read)
                .clone()
            else {
                continue;
            };
            found.push((Citation::from_found_passage(&passage), Some(passage)));
        }
        found
    }

    fn status(
        &mut self,
        open: &mut ClaimInProgress,
        citations: &[(Citation, Option<Rc<CitedPassage>>)],
        is_cited: bool,
    ) -> ClaimStatus {
        let PreparedClaim { line, scope, .. } = open.subject;
        let originals = citations
            .iter()
            .filter_map(|(_, passage)| passage.clone())
            .filter(|passage| !passage.source.is_draft);
        let originals: Vec<Rc<CitedPassage>> = originals.collect();
        let findings = &mut open.entry.findings;
        if findings
            .iter()
            .any(|finding| finding.severity() == FindingSeverity::Failure)
        {
            return ClaimStatus::Unsupported;
        }
        if findings.iter().any(ClaimFinding::is_about_meaning) {
            return ClaimStatus::Weak;
        }
        let has_values = !open.values.is_empty();
        if line.text.is_empty()
            || open.values.iter().any(|value| !value.held)
            || originals.is_empty() && !has_values
        {
            return ClaimStatus::NotChecked;
        }
        let has_warning = findings
            .iter()
            .any(|finding| finding.severity() == FindingSeverity::Warning);
        let says_enough = is_cited || has_values || line.text.split_whitespace().count() > 2;
        if !has_warning && says_enough && self.searcher.is_word_for_word(&line.text, &originals) {
            return ClaimStatus::Literal;
        }
        if has_values || !is_cited {
            return ClaimStatus::WordingOnly;
        }
        let words = scope
            .lines
            .iter()
            .flat_map(|source| source.terms.iter().chain(source.context_terms.iter()))
            .collect();
        if line.terms.fraction_found_in(&words) >= WEAK {
            ClaimStatus::WordingOnly
        } else if scope
            .lines
            .iter()
            .all(|source| source.is_korean() != line.is_korean())
        {
            // Two languages share no words, however well they agree.
            ClaimStatus::NotChecked
        } else {
            findings.push(ClaimFinding::Weak);
            ClaimStatus::Weak
        }
    }
}

/// The line that shares the most words with `claim`, if it shares enough to be worth showing.
fn nearest(claim: &ParsedLine, lines: &[Rc<ParsedLine>]) -> Option<TextSpan> {
    let share = |line: &ParsedLine| {
        claim.terms.fraction_found_in(&line.terms)
            + claim.terms.fraction_found_in(&line.context_terms) / 2.0
    };
    let (line, _) = lines
        .iter()
        .rev()
        .map(|line| (line, share(line)))
        .filter(|(_, share)| *share >= RELATED)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(TextSpan {
        text_id: line.text_id,
        line: line.number,
        range: 0..0,
    })
}

/// Where a value lies within a quotation, the quotation stands for both, unless only the value is missing.
fn disjoint(mut values: Vec<ClaimValue>) -> Vec<ClaimValue> {
    values.sort_by_key(|value| (value.range.start, std::cmp::Reverse(value.range.end)));
    values.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps && kept.held && !next.held {
            *kept = next.clone();
        }
        overlaps
    });
    values
}
