//! The section of a brief about an earlier step: its answer, and what Sophie found in it.

use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{to_blockquote, truncate_chars};
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::attempt_evidence::{AttemptEvidence, MAX_FIXES, load_evidence_in_task};
use crate::document::handoff::response_for_next_step;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::evidence::FindingSeverity;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::task::output::{attempt_output_paths, response_text, stop_phrases};

/// A longer answer is cut here, and the brief gives the path of the whole.
const MAX_ANSWER_CHARS: usize = 12_000;

pub fn render_handover(ctx: &Context, task: &Task, earlier: &Attempt) -> Result<String> {
    let lang = task.contract.lang();
    let detail = load_detail(ctx, earlier)?;
    let answer = response_for_next_step(response_text(&detail));

    let mut notes = Vec::new();
    if let Some(response) = &earlier.response_file
        && answer.chars().count() > MAX_ANSWER_CHARS
    {
        notes.push(say!("brief.rest", path = response.path().display()));
    }
    if !earlier.is_review() && detail.bundle.artifacts().next().is_some() {
        let drafts = attempt_output_paths(&ctx.workspace, earlier);
        notes.push(say!("brief.drafts", files = drafts.join(", ")));
    }
    notes.extend(frontmatter_only_notes(earlier, &answer));
    for finding in check_findings(ctx, task, earlier, &detail) {
        let note = say!("brief.checked", what = finding);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    let bullets: Vec<String> = notes
        .iter()
        .map(|note| format!("- {}", note.text(lang)))
        .collect();
    let mut parts = vec![
        format!("## {}", say!("brief.handed", id = &earlier.id).text(lang)),
        to_blockquote(&truncate_chars(&answer, MAX_ANSWER_CHARS)),
        bullets.join("\n"),
    ];
    parts.retain(|part| !part.is_empty());
    Ok(parts.join("\n\n"))
}

/// Returns the verdict and the items to approve, where the quoted `answer` lacks them because only
/// the response's frontmatter has them.
fn frontmatter_only_notes(earlier: &Attempt, answer: &str) -> Vec<Phrase> {
    let mut notes = Vec::new();
    if let Some(verdict) = earlier.verdict_label()
        && DocumentHeader::parse(answer)
            .line_number(HeaderKey::Verdict)
            .is_none()
    {
        notes.push(say!("fact.verdict", value = verdict));
    }
    if let Some(response) = earlier.parsed_response() {
        for item in &response.approval_items {
            if !answer.contains(item) {
                notes.push(say!("brief.to_approve", what = item));
            }
        }
    }
    notes
}

/// Returns what the evidence gate, the risk rules and the stop conditions found in the work.
fn check_findings(
    ctx: &Context,
    task: &Task,
    earlier: &Attempt,
    detail: &AttemptDetail,
) -> Vec<Phrase> {
    let mut findings = match load_evidence_in_task(ctx, task, detail) {
        Some(evidence) => gate_findings(&evidence),
        None => Vec::new(),
    };
    findings.extend(earlier.risk_warnings());
    findings.extend(stop_phrases(earlier));
    findings
}

/// Returns the count of the claims, what failed, and what was left open. The claims themselves are
/// in the answer.
fn gate_findings(evidence: &AttemptEvidence) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    if let Some(tally) = evidence.tally_phrase() {
        phrases.push(tally);
    }
    let failures = evidence
        .claims()
        .iter()
        .flat_map(|claim| &claim.findings)
        .filter(|finding| finding.severity() == FindingSeverity::Failure);
    phrases.extend(failures.take(MAX_FIXES).map(|finding| finding.phrase()));
    phrases.extend(evidence.risks());
    phrases
}
