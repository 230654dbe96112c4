//! What a step's brief says of an earlier step: its answer, once, and what Sophie found in it.

use super::reconcile::attempt_output_paths;
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{to_blockquote, truncate_chars};
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::{AttemptEvidence, MAX_FIXES, load_evidence};
use crate::document::handoff::response_for_next_step;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::evidence::FindingSeverity;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;

/// The rest of a longer answer is passed on by its path, in characters.
const LONGEST_ANSWER: usize = 12_000;

/// The section of a brief about the work of `from`.
pub(super) fn render_handover(ctx: &Context, task: &Task, from: &Attempt) -> Result<String> {
    let (lang, detail) = (task.contract.lang(), load_detail(ctx, from)?);
    let response = detail
        .bundle
        .text(ManifestRole::Response)
        .unwrap_or_default();
    let answer = response_for_next_step(response);
    let mut notes = Vec::new();
    if let Some(filed) = &from.response_file
        && answer.chars().count() > LONGEST_ANSWER
    {
        notes.push(say!("brief.rest", path = filed.path().display()));
    }
    if !from.is_review() && detail.bundle.artifacts().next().is_some() {
        notes.push(say!(
            "brief.drafts",
            files = attempt_output_paths(ctx, from).join(", ")
        ));
    }
    notes.extend(frontmatter_only_notes(from, &answer));
    let stops = from
        .findings()
        .into_iter()
        .flat_map(|found| &found.stops)
        .map(|stop| stop.phrase());
    let found = load_evidence(ctx, &detail)
        .map(|evidence| evidence_notes(&evidence))
        .unwrap_or_default();
    for what in found.into_iter().chain(from.risk_warnings()).chain(stops) {
        let note = say!("brief.checked", what = what);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    let notes: Vec<String> = notes
        .iter()
        .map(|note| format!("- {}", note.text(lang)))
        .collect();
    let heading = format!("## {}", say!("brief.handed", id = &from.id).text(lang));
    let mut parts = vec![
        heading,
        to_blockquote(&truncate_chars(&answer, LONGEST_ANSWER)),
        notes.join("\n"),
    ];
    parts.retain(|part| !part.is_empty());
    Ok(parts.join("\n\n"))
}

/// The verdict and the items to approve, where only the response's frontmatter has them.
fn frontmatter_only_notes(from: &Attempt, answer: &str) -> Vec<Phrase> {
    let mut notes = Vec::new();
    if DocumentHeader::parse(answer)
        .line_number(HeaderKey::Verdict)
        .is_none()
    {
        notes.extend(
            from.verdict()
                .map(|verdict| say!("fact.verdict", value = verdict.label())),
        );
    }
    let items = from
        .parsed_response()
        .into_iter()
        .flat_map(|response| &response.approval_items);
    notes.extend(
        items
            .filter(|item| !answer.contains(*item))
            .map(|item| say!("brief.to_approve", what = item)),
    );
    notes
}

/// The count of the claims, what failed, and what was left open. The claims themselves are in the answer.
fn evidence_notes(evidence: &AttemptEvidence) -> Vec<Phrase> {
    let all = evidence.claims().iter().flat_map(|claim| &claim.findings);
    let misses = all
        .filter(|finding| finding.severity() == FindingSeverity::Failure)
        .take(MAX_FIXES);
    evidence
        .tally_phrase()
        .into_iter()
        .chain(misses.map(|finding| finding.phrase()))
        .chain(evidence.risks())
        .collect()
}
