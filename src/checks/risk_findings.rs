//! The risk checks on an attempt's files.

use super::gate_record::GateRecord;
use crate::base::digest::{Digest, ManifestRole};
use crate::config::policy::Policy;
use crate::document::guard::ReviewTrigger;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::plan::StepKind;
use crate::document::ticket::{ReworkFault, ReworkFaultKind, StepFindings};
use crate::evidence::{GateReport, NextAction};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::hold::rules::is_reported_done;
use crate::risk::{self, NamedText, WorkerSubmission};

/// Of so many artifacts the hash is kept, by which a change after the review shows.
const MOST_FILES: usize = 200;

/// Hands `check` the attempt's work as the risk rules take it.
pub fn with_risk_input<T>(
    attempt: &Attempt,
    bundle: &Bundle,
    evidence: Option<&GateReport>,
    check: impl FnOnce(WorkerSubmission) -> T,
) -> T {
    let texts = bundle.artifacts().filter_map(|piece| {
        Some(NamedText {
            name: piece.listed.file_name(),
            text: piece.text.as_ref()?,
        })
    });
    check(WorkerSubmission {
        response: bundle.text(ManifestRole::Response).unwrap_or_default(),
        status: attempt.status().and_then(|status| status.known()),
        artifacts: &texts.collect::<Vec<_>>(),
        evidence,
        is_outward: attempt
            .assignment()
            .is_some_and(|assignment| assignment.outward),
        granted_acts: attempt
            .assignment()
            .map_or(&[], |assignment| &assignment.granted),
    })
}

/// None for an attempt that is no step of a task.
pub fn compute_findings(
    policy: &Policy,
    attempt: &Attempt,
    bundle: &Bundle,
    checked: Option<&GateRecord>,
) -> Option<StepFindings> {
    let (kind, report) = (
        attempt.assignment()?.kind,
        checked.map(|checked| &checked.report),
    );
    // A reviewer who quotes a commitment has made none.
    let judged = matches!(kind, StepKind::Build | StepKind::Ask) || !is_reported_done(attempt);
    let (stops, mut triggers) = with_risk_input(attempt, bundle, report, |work| {
        let triggers = (kind == StepKind::Build).then(|| risk::find_triggers_in_work(policy, work));
        (
            if judged {
                risk::find_stops_in_work(policy, work)
            } else {
                Vec::new()
            },
            triggers.unwrap_or_default(),
        )
    });
    triggers.extend(
        bundle
            .artifacts()
            .any(|piece| piece.listed.is_diff())
            .then_some(ReviewTrigger::Changes),
    );
    let fault = |kind, reason: &str| {
        Some(ReworkFault {
            kind,
            key: Digest::from_content(reason).short().to_owned(),
        })
    };
    let fault = match report.map(|report| &report.next_action) {
        _ if kind == StepKind::Review => fault(ReworkFaultKind::Review, &objection(bundle)),
        Some(NextAction::MendFormat { .. }) => fault(ReworkFaultKind::Format, ""),
        Some(NextAction::MendClaim { finding, .. }) => fault(
            ReworkFaultKind::Evidence,
            finding.missing_value().unwrap_or(finding.phrase().code()),
        ),
        _ => None,
    };
    let files = bundle
        .artifacts()
        .take(MOST_FILES)
        .filter_map(|piece| Some((piece.listed.name.clone(), piece.sha256.clone()?)));
    Some(StepFindings {
        stops,
        triggers,
        fault,
        files: files.collect(),
    })
}

/// What a review has against the work: its `reason`, or else its words. Revisions differ in their numbers.
fn objection(bundle: &Bundle) -> String {
    let header = DocumentHeader::parse(bundle.text(ManifestRole::Response).unwrap_or_default());
    header
        .text(HeaderKey::Reason)
        .unwrap_or_else(|| header.body().replace(|c: char| !c.is_alphabetic(), ""))
}
