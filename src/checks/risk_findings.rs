//! Runs the risk rules on a step's work, and gathers what the hub needs to know about that work.

use std::collections::BTreeMap;

use super::gate_record::GateRecord;
use crate::base::digest::{Digest, ManifestRole};
use crate::config::policy::Policy;
use crate::document::done_when::DoneWhenAnswers;
use crate::document::guard::ReviewTrigger;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::plan::StepKind;
use crate::document::ticket::{ReworkFault, ReworkFaultKind, StepFindings};
use crate::evidence::{GateReport, NextAction};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::hold::rules::is_reported_done;
use crate::risk::{self, NamedText, WorkerSubmission};

/// The hashes of this many artifacts are kept, to show whether one changes after the review.
const MAX_HASHED_FILES: usize = 200;

/// Returns None for an attempt that is not a step of a task.
pub fn compute_findings(
    policy: &Policy,
    attempt: &Attempt,
    bundle: &Bundle,
    gate_record: Option<&GateRecord>,
) -> Option<StepFindings> {
    let assignment = attempt.assignment()?;
    let kind = assignment.kind;
    let report = gate_record.map(|record| &record.report);

    let mut stops = Vec::new();
    let mut triggers = Vec::new();
    with_risk_input(attempt, bundle, report, |work| {
        // A finished review or archive only quotes the work, and to quote a commitment is not to
        // make one.
        if matches!(kind, StepKind::Build | StepKind::Ask) || !is_reported_done(attempt) {
            stops = risk::find_stops_in_work(policy, work);
        }
        if kind == StepKind::Build {
            triggers = risk::find_triggers_in_work(policy, work);
        }
    });
    if bundle.artifacts().any(|file| file.listed.is_diff()) {
        triggers.push(ReviewTrigger::Changes);
    }

    let mut done_when = DoneWhenAnswers::default();
    let fault = if kind == StepKind::Review {
        let review = bundle.text(ManifestRole::Response).unwrap_or_default();
        done_when = DoneWhenAnswers::parse(review, assignment.done_when.len());
        Some(rework_fault(ReworkFaultKind::Review, &objection(bundle)))
    } else {
        report.and_then(gate_fault)
    };
    Some(StepFindings {
        stops,
        triggers,
        fault,
        files: artifact_hashes(bundle),
        contradictions: report.map_or(0, GateReport::contradiction_count),
        done_when,
    })
}

/// Calls `check` with the attempt's work, in the form that the risk rules take.
pub fn with_risk_input<T>(
    attempt: &Attempt,
    bundle: &Bundle,
    evidence: Option<&GateReport>,
    check: impl FnOnce(WorkerSubmission) -> T,
) -> T {
    let mut artifacts = Vec::new();
    for file in bundle.artifacts() {
        if let Some(text) = &file.text {
            let name = file.listed.file_name();
            artifacts.push(NamedText { name, text });
        }
    }
    // A secret may hide in a page's script or comment, which its rendition leaves out.
    let mut markup = Vec::new();
    for file in bundle.artifacts() {
        if let Some(text) = file.markup() {
            let name = file.listed.file_name();
            markup.push(NamedText { name, text });
        }
    }
    let assignment = attempt.assignment();
    check(WorkerSubmission {
        response: bundle.text(ManifestRole::Response).unwrap_or_default(),
        status: attempt.status().and_then(|status| status.known()),
        artifacts: &artifacts,
        markup: &markup,
        evidence,
        is_outward: assignment.is_some_and(|assignment| assignment.outward),
        changes_project: bundle.artifacts().any(|file| file.listed.is_diff()),
        granted_acts: assignment.map_or(&[], |assignment| &assignment.granted),
        required_sections: &[],
    })
}

/// What the gate sends the work back for, if it does.
fn gate_fault(report: &GateReport) -> Option<ReworkFault> {
    match &report.next_action {
        NextAction::MendFormat { .. } => Some(rework_fault(ReworkFaultKind::Format, "")),
        NextAction::MendClaim { finding, .. } => {
            let reason = finding.missing_value().unwrap_or(finding.phrase().code());
            Some(rework_fault(ReworkFaultKind::Evidence, reason))
        }
        _ => None,
    }
}

/// A hash of the reason is enough to tell when a step fails in the same way again.
fn rework_fault(kind: ReworkFaultKind, reason: &str) -> ReworkFault {
    let key = Digest::from_content(reason).short().to_owned();
    ReworkFault { kind, key }
}

/// What a review has against the work: its `reason` field, or else the letters of its body. Digits
/// are dropped so that reviews of two revisions, which differ in their numbers, compare as equal.
fn objection(bundle: &Bundle) -> String {
    let header = DocumentHeader::parse(bundle.text(ManifestRole::Response).unwrap_or_default());
    match header.text(HeaderKey::Reason) {
        Some(reason) => reason,
        None => header.body().replace(|c: char| !c.is_alphabetic(), ""),
    }
}

fn artifact_hashes(bundle: &Bundle) -> BTreeMap<String, Digest> {
    let mut hashes = BTreeMap::new();
    for file in bundle.artifacts().take(MAX_HASHED_FILES) {
        if let Some(hash) = &file.sha256 {
            hashes.insert(file.listed.name.clone(), hash.clone());
        }
    }
    hashes
}
