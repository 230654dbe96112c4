//! The last stage of a check: derives the result, the next action and the risks from the findings.

use std::cmp::Reverse;

use super::claims::CheckedClaims;
use super::page_format;
use super::report::{
    Claim, FindingSeverity, FormatFinding, GateMode, GateReport, NextAction, OpenRisk,
};
use crate::base::format_version::FORMAT_VERSION;
use crate::base::vocabulary::GateResult;
use crate::document::handoff::{Handoff, HandoffField};

/// Builds the report. The first failure among `claims` becomes the next action, so the cited
/// claims should come first: their fixes are the most specific.
pub fn build_report(
    handoff: &Handoff,
    mode: GateMode,
    format_findings: Vec<FormatFinding>,
    CheckedClaims { mut claims, judge }: CheckedClaims,
) -> GateReport {
    let verdict = page_format::worker_verdict(handoff);
    let open_questions = page_format::field_rows(handoff, HandoffField::OpenQuestions);
    let next_action = choose_next_action(verdict, &open_questions, &format_findings, &claims);
    let mut risks = collect_risks(verdict, &claims);
    if let Some(judge) = &judge
        && judge.unanswered > 0
    {
        risks.insert(0, OpenRisk::MeaningNotChecked(judge.clone()));
    }

    // The report lists the claims of each file in the order of their lines.
    for claims_of_file in claims.chunk_by_mut(|a, b| a.file == b.file) {
        claims_of_file.sort_by_key(|claim| claim.line);
    }
    GateReport {
        sophie_format: FORMAT_VERSION,
        mode,
        result: result_for(&next_action),
        next_action,
        format: format_findings,
        risks,
        done_when: page_format::field_rows(handoff, HandoffField::DoneWhen),
        forbidden: page_format::field_rows(handoff, HandoffField::Forbidden),
        verdict,
        open_questions,
        claims,
        judge,
    }
}

/// A worker's own `ask-back` or `exit` takes priority, then the format, then the claims.
fn choose_next_action(
    verdict: Option<GateResult>,
    open_questions: &[String],
    format_findings: &[FormatFinding],
    claims: &[Claim],
) -> NextAction {
    if verdict == Some(GateResult::AskBack) {
        return NextAction::Answer {
            question: open_questions.first().cloned(),
        };
    }
    if verdict == Some(GateResult::Exit) {
        return NextAction::Decide {
            reason: open_questions.first().cloned(),
        };
    }
    if let Some(finding) = format_findings.first() {
        return NextAction::MendFormat {
            finding: finding.clone(),
        };
    }
    for claim in claims {
        if let Some(finding) = claim.findings.iter().find(|finding| finding.is_failure()) {
            return NextAction::MendClaim {
                line: claim.line,
                finding: finding.clone(),
            };
        }
    }
    NextAction::Review
}

fn result_for(next_action: &NextAction) -> GateResult {
    match next_action {
        NextAction::Review => GateResult::Pass,
        NextAction::MendFormat { .. } | NextAction::MendClaim { .. } => GateResult::Rework,
        NextAction::Answer { .. } => GateResult::AskBack,
        NextAction::Decide { .. } => GateResult::Exit,
    }
}

/// The judge's doubts come first, the strongest at the top.
fn collect_risks(verdict: Option<GateResult>, claims: &[Claim]) -> Vec<OpenRisk> {
    let mut risks = Vec::new();
    if verdict == Some(GateResult::Rework) {
        risks.push(OpenRisk::OwnRework);
    }
    for claim in claims {
        for finding in &claim.findings {
            if finding.severity() == FindingSeverity::Risk {
                risks.push(OpenRisk::Claim {
                    file: claim.file.clone(),
                    line: claim.line,
                    finding: finding.clone(),
                });
            }
        }
    }
    risks.sort_by_key(|risk| match risk {
        OpenRisk::Claim { finding, .. } => Reverse(finding.judge_rank()),
        _ => Reverse(None),
    });
    risks
}
