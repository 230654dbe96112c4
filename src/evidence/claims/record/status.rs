//! Decides a claim's [`ClaimStatus`], which says how far its lines bear it out.

use std::rc::Rc;

use super::ClaimInProgress;
use super::word_search::WordSearcher;
use crate::evidence::report::{ClaimFinding, ClaimStatus};
use crate::evidence::sources::CitedPassage;
use crate::evidence::verify::PreparedClaim;

/// A cited claim with no value is weak if its lines have less than this share of its words.
const MIN_SHARED_WORDS: f32 = 0.2;
/// An uncited claim with no value needs this many words for a match of them to confirm it.
const MIN_LITERAL_WORDS: usize = 3;

/// Returns the claim's status, and adds [`ClaimFinding::Weak`] if only its wording makes it weak.
///
/// `originals` are the passages shown beside the claim, other than drafts. `cites_original` says
/// that the writer cited one of them.
pub(super) fn decide_status(
    claim: &mut ClaimInProgress,
    originals: &[Rc<CitedPassage>],
    cites_original: bool,
    searcher: &mut WordSearcher,
) -> ClaimStatus {
    let findings = &claim.statement.findings;
    if claim.statement.has_failed() {
        return ClaimStatus::Unsupported;
    }
    if findings.iter().any(ClaimFinding::is_about_meaning) {
        return ClaimStatus::Weak;
    }

    let text = &claim.prepared.line.text;
    let has_values = !claim.values.is_empty();
    let has_doubtful_value = claim.values.iter().any(|value| !value.held);
    if text.is_empty() || has_doubtful_value || (originals.is_empty() && !has_values) {
        return ClaimStatus::NotChecked;
    }

    let has_warning = findings.iter().any(ClaimFinding::is_warning);
    let says_enough =
        cites_original || has_values || text.split_whitespace().count() >= MIN_LITERAL_WORDS;
    if !has_warning && says_enough && searcher.is_word_for_word(text, originals) {
        return ClaimStatus::Literal;
    }
    if has_values || !cites_original || shares_enough_words(claim.prepared) {
        return ClaimStatus::WordingOnly;
    }
    // Texts in two languages share no words, however well they agree.
    if is_in_another_language(claim.prepared) {
        return ClaimStatus::NotChecked;
    }
    claim.add_finding(ClaimFinding::Weak);
    ClaimStatus::Weak
}

fn shares_enough_words(claim: &PreparedClaim) -> bool {
    let source_terms = claim
        .scope
        .lines
        .iter()
        .flat_map(|line| line.terms.iter().chain(line.context_terms.iter()))
        .collect();
    claim.line.terms.fraction_found_in(&source_terms) >= MIN_SHARED_WORDS
}

fn is_in_another_language(claim: &PreparedClaim) -> bool {
    claim
        .scope
        .lines
        .iter()
        .all(|line| line.is_korean() != claim.line.is_korean())
}
