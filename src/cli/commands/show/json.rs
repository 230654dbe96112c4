//! The output of `sophie show --json`.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::LiveDetail;
use super::risk_lines;
use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::id::HoldId;
use crate::base::phrase::Lang;
use crate::base::vocabulary::GateResult;
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::AttemptEvidence;
use crate::checks::gate_record::{CheckedArtifact, GateRecord};
use crate::cli::commands::check::json::{ClaimJson, FindingJson, GateReportJson};
use crate::cli::json::HoldJson;
use crate::document::decision::{ForgeryKind, HoldRecord};
use crate::document::project_work::ProjectWork;
use crate::evidence::{FormatFinding, GateMode};
use crate::queue::attempt::Attempt;
use crate::queue::attempt::AttemptJson;
use crate::queue::bundle::{BundleFile, FileOrigin};
use crate::queue::project_files::LandingRecord;
use crate::wiki::gate::record::ArchiveCheckRecord;

#[derive(Serialize)]
pub struct ShowJson<'a> {
    #[serde(flatten)]
    attempt: AttemptJson<'a>,
    hold: Option<HoldJson<'a>>,
    digest: &'a Digest,
    released: bool,
    /// The files that have changed since the last decision.
    changes: Vec<ManifestChange>,
    risks: Vec<String>,
    error: Option<&'a str>,
    files: Vec<FileJson<'a>>,
    evidence: Option<EvidenceJson<'a>>,
    archive: Option<&'a ArchiveCheckRecord>,
    project: Option<ProjectJson<'a>>,
    #[serde(flatten)]
    live: &'a LiveDetail,
    records: Vec<&'a Arc<HoldRecord>>,
    forged: Vec<ForgedDecisionJson>,
    request: Option<&'a str>,
    response: Option<&'a str>,
}

impl<'a> ShowJson<'a> {
    pub(super) fn new(
        detail: &'a AttemptDetail,
        evidence: Option<&'a AttemptEvidence>,
        live: &'a LiveDetail,
        lang: Lang,
    ) -> Self {
        let attempt = &detail.item.attempt;
        let hold = detail.item.hold.as_deref();
        Self {
            attempt: AttemptJson::new(attempt),
            hold: hold.map(|hold| HoldJson::new(attempt, hold, Some(detail.digest.clone()), lang)),
            digest: &detail.digest,
            released: detail.verify_release().is_ok(),
            changes: detail.changes_since_decision(),
            risks: risk_lines(detail, evidence, lang),
            error: attempt
                .parsed_state()
                .and_then(|file| file.error.as_deref()),
            files: detail.bundle.files.iter().map(FileJson::new).collect(),
            evidence: evidence.map(|evidence| EvidenceJson::new(&evidence.gate_record, lang)),
            archive: detail.archive_record.as_ref(),
            project: attempt.project_work().map(|work| ProjectJson {
                work,
                check_output: &detail.check_output,
                landing: detail.landing.as_ref(),
            }),
            live,
            records: attempt.hold_records(),
            forged: forged_decisions(attempt),
            request: detail.bundle.text(ManifestRole::Request),
            response: detail.bundle.text(ManifestRole::Response),
        }
    }
}

#[derive(Serialize)]
struct ProjectJson<'a> {
    #[serde(flatten)]
    work: &'a ProjectWork,
    check_output: &'a str,
    landing: Option<&'a LandingRecord>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    role: ManifestRole,
    name: &'a str,
    origin: FileOrigin,
    path: Option<Cow<'a, str>>,
    size: Option<u64>,
    sha256: Option<&'a Digest>,
}

impl<'a> FileJson<'a> {
    fn new(file: &'a BundleFile) -> Self {
        let listed = &file.listed;
        Self {
            role: listed.role,
            name: &listed.name,
            origin: listed.origin,
            path: listed.real_path().map(Path::to_string_lossy),
            size: listed.stamp.map(|stamp| stamp.size),
            sha256: file.sha256.as_ref(),
        }
    }
}

/// The keys of the stored [`GateRecord`]. Those that `sophie check` also prints have the values
/// that it gives them, with the findings put into words.
#[derive(Serialize)]
struct EvidenceJson<'a> {
    digest: &'a Digest,
    sophie_format: u32,
    mode: GateMode,
    result: GateResult,
    next_action: String,
    format: Vec<FindingJson<'a, FormatFinding>>,
    risks: Vec<String>,
    done_when: &'a [String],
    forbidden: &'a [String],
    verdict: Option<GateResult>,
    open_questions: &'a [String],
    claims: Vec<ClaimJson<'a>>,
    artifacts: &'a [CheckedArtifact],
}

impl<'a> EvidenceJson<'a> {
    fn new(record: &'a GateRecord, lang: Lang) -> Self {
        let report = &record.report;
        let check_json = GateReportJson::new(report, lang);
        Self {
            digest: &record.digest,
            sophie_format: report.sophie_format,
            mode: report.mode,
            result: check_json.result,
            next_action: check_json.next_action,
            format: check_json.format,
            risks: check_json.risks,
            done_when: &report.done_when,
            forbidden: &report.forbidden,
            verdict: check_json.verdict,
            open_questions: &report.open_questions,
            claims: check_json.claims,
            artifacts: &record.artifacts,
        }
    }
}

/// A decision record that does not count, and why.
#[derive(Serialize)]
struct ForgedDecisionJson {
    id: HoldId,
    number: u32,
    why: ForgeryKind,
}

fn forged_decisions(attempt: &Attempt) -> Vec<ForgedDecisionJson> {
    let mut forged = Vec::new();
    for (hold, history) in attempt.hold_histories() {
        for (number, _, kind) in history.forged_decisions() {
            forged.push(ForgedDecisionJson {
                id: hold.clone(),
                number,
                why: kind,
            });
        }
    }
    forged
}
