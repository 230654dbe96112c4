//! Checks that the sources hold the words that a claim puts in quotation marks.

use std::ops::Range;

use super::{ClaimInProgress, ClaimRecorder, MAX_QUOTED_CHARS};
use crate::base::text::truncate_chars;
use crate::evidence::report::{ClaimFinding, ClaimValue};
use crate::evidence::sources::SoughtValue;
use crate::evidence::values::{NormalizedText, quote};

impl ClaimRecorder<'_> {
    /// Checks the claim's quotations, and returns the bytes of its text that have a failed one.
    pub(super) fn check_quotations(&mut self, claim: &mut ClaimInProgress) -> Vec<Range<usize>> {
        let text = &claim.prepared.line.text;
        let rests_on_citations = claim.statement.is_on_page() || !claim.passages.is_empty();
        let mut failed = Vec::new();
        for quotation in quote::scan_quotes(text) {
            let is_held = if rests_on_citations {
                self.match_in_passages(claim, &quotation.parts)
            } else if quotation.is_speech {
                match_in_scope(claim, &quotation.parts)
            } else {
                // A deliverable may quote its own phrases, so only reported speech needs a source.
                continue;
            };
            if is_held {
                claim.values.push(ClaimValue::new(quotation.range, true));
                continue;
            }
            if rests_on_citations && self.searcher.is_budget_exhausted() {
                claim.add_finding(ClaimFinding::TooMany);
                break;
            }

            let words = truncate_chars(
                &text[quotation.range.clone()].replace(['*', '`'], ""),
                MAX_QUOTED_CHARS,
            );
            if quotation.is_name {
                claim.add_finding(ClaimFinding::NameNotFound { name: words });
                continue;
            }
            claim
                .values
                .push(ClaimValue::new(quotation.range.clone(), false));
            let finding = ClaimFinding::Unsourced {
                value: format!("“{words}”"),
            };
            let longest_part = quotation
                .parts
                .into_iter()
                .max_by_key(String::len)
                .unwrap_or_default();
            self.report_missing(claim, finding, SoughtValue::Letters(longest_part));
            failed.push(quotation.range);
        }
        failed
    }

    /// Looks for a quotation's `parts` in the claim's passages. If one has them, this notes where
    /// and returns true.
    fn match_in_passages(&mut self, claim: &mut ClaimInProgress, parts: &[String]) -> bool {
        let Some(place) = self.searcher.find(parts, &claim.passages) else {
            return false;
        };
        claim.quotation_matches.push(place);
        true
    }
}

/// Looks for a quotation's `parts` in the lines that Sophie found for the claim. If one has them,
/// this has it shown and returns true.
fn match_in_scope(claim: &mut ClaimInProgress, parts: &[String]) -> bool {
    for line in claim.prepared.scope.source_and_request_lines() {
        let letters = NormalizedText::alphanumeric_only(&line.text);
        if parts.iter().all(|part| letters.text.contains(part)) {
            claim.show_line(line);
            return true;
        }
    }
    false
}
