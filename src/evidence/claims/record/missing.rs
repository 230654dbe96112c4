//! Chooses the finding for a value or a quotation that a claim's lines lack.
//!
//! The finding depends on what the claim rests on. A cited claim fails. A claim that cites a draft,
//! admits that it has no source, or is an uncited part of a deliverable is only in doubt.

use std::collections::HashSet;

use super::locate::{self, MissingValue};
use super::{ClaimInProgress, ClaimRecorder, MAX_QUOTED_CHARS};
use crate::base::text::truncate_chars;
use crate::evidence::claims::resolved::StatementRole;
use crate::evidence::reading::ParsedLine;
use crate::evidence::report::{Citation, ClaimFinding};
use crate::evidence::sources::SoughtValue;
use crate::evidence::values::key::MatchKey;
use crate::evidence::values::quote;

/// A finding lists this many of the cited spans.
const MAX_LISTED_SPANS: usize = 8;

impl ClaimRecorder<'_> {
    /// Adds the finding for a missing value, unless another finding already covers it. `proposed`
    /// is the finding that the value's outcome gives on its own.
    pub(super) fn report_missing(
        &mut self,
        claim: &mut ClaimInProgress,
        proposed: ClaimFinding,
        sought: SoughtValue,
    ) {
        if self.is_already_covered(claim, &proposed, &sought) {
            return;
        }
        let value = proposed.missing_value().unwrap_or_default().to_owned();
        let is_summary = claim.statement.is_uncited_summary();
        let rests_on_citations = is_summary || !claim.passages.is_empty();
        let is_about_arithmetic = matches!(
            proposed,
            ClaimFinding::NotRecomputed { .. } | ClaimFinding::Miscalculated { .. }
        );

        let finding = if claim.statement.admits_unverified
            || (is_summary && self.unchecked_values.contains(&sought))
        {
            ClaimFinding::Unverified { value }
        } else if !proposed.is_failure()
            && let Some(path) = cited_draft_with(&sought, claim)
        {
            ClaimFinding::OnlyInDraft { value, path }
        } else if claim.statement.role == StatementRole::Code {
            ClaimFinding::Unsourced { value }
        } else if !rests_on_citations || is_about_arithmetic {
            proposed
        } else {
            self.search_files_later(claim, sought);
            not_on_cited_lines(claim, value)
        };
        claim.add_finding(finding);
    }

    fn is_already_covered(
        &self,
        claim: &ClaimInProgress,
        proposed: &ClaimFinding,
        sought: &SoughtValue,
    ) -> bool {
        let statement = &claim.statement;
        let value = proposed.missing_value().unwrap_or_default();
        let has_covering_finding = statement
            .findings
            .iter()
            .any(|finding| is_broken_citation(finding) || finding.missing_value() == Some(value));
        let may_be_unread = statement.cites_unread && !proposed.is_failure();
        let repeats_failed_claim =
            statement.is_uncited_summary() && self.failed_values.contains(sought);
        has_covering_finding || may_be_unread || repeats_failed_claim
    }

    /// Has `locate` look for `sought` in the cited files, on behalf of the claim's next finding.
    fn search_files_later(&mut self, claim: &ClaimInProgress, sought: SoughtValue) {
        let files = if claim.statement.is_uncited_summary() {
            self.cited_files.clone()
        } else {
            locate::files_to_search(&claim.passages, self.texts)
        };
        self.missing_values.push(MissingValue {
            claim_index: self.claims.len(),
            finding_index: claim.statement.findings.len(),
            sought,
            files,
        });
    }
}

/// Whether `finding` is a failure that is not about a value, such as a cited file that is missing.
fn is_broken_citation(finding: &ClaimFinding) -> bool {
    finding.is_failure() && finding.missing_value().is_none() && finding.correct_value().is_none()
}

/// Returns the path of the first draft whose cited lines hold `sought`.
fn cited_draft_with(sought: &SoughtValue, claim: &ClaimInProgress) -> Option<String> {
    claim
        .passages
        .iter()
        .find(|passage| passage.source.is_draft && passage.contains_value(sought))
        .map(|passage| passage.source.path.clone())
}

fn not_on_cited_lines(claim: &ClaimInProgress, value: String) -> ClaimFinding {
    if claim.statement.is_uncited_summary() {
        return ClaimFinding::Uncited {
            value,
            elsewhere: None,
        };
    }
    let cited_spans = claim.passages.iter().flat_map(|passage| &passage.spans);
    let citations = claim
        .statement
        .citations
        .iter()
        .map(|resolved| &resolved.citation);
    let mut cited = None;
    if citations.clone().any(Citation::is_of_document) {
        let written: Vec<&str> = citations
            .map(|citation| citation.written.as_str())
            .collect();
        cited = Some(truncate_chars(&written.join(", "), MAX_QUOTED_CHARS));
    }
    ClaimFinding::Missing {
        value,
        cited,
        spans: cited_spans.take(MAX_LISTED_SPANS).copied().collect(),
        elsewhere: None,
    }
}

/// The values and quotations of some claims.
#[derive(Default)]
pub struct ValueSet(HashSet<MatchKey>);

impl ValueSet {
    pub fn add_values_of(&mut self, claim: &ParsedLine) {
        for fact in &claim.facts {
            self.0.extend(fact.match_keys.iter().cloned());
        }
        for quotation in quote::scan_quotes(&claim.text) {
            self.0
                .extend(quotation.parts.into_iter().map(MatchKey::Identifier));
        }
    }

    fn contains(&self, sought: &SoughtValue) -> bool {
        match sought {
            SoughtValue::Keys(keys) => keys.iter().any(|key| self.0.contains(key)),
            SoughtValue::Letters(letters) => {
                self.0.contains(&MatchKey::Identifier(letters.clone()))
            }
        }
    }
}
