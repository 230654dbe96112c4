//! What the gate found in an attempt, beside the attempt's sources as they are at present. This is
//! what a person or a reviewer is shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::attempt_detail::{AttemptDetail, load_detail};
use super::cited_files::SourceLoader;
use super::drafts::ReleaseReader;
use super::gate_record::{self, CheckedArtifact, GateRecord};
use super::input_names;
use crate::base::digest::ManifestRole;
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read::FileStamp;
use crate::base::text::truncate_chars;
use crate::document::decision::{EvidencePackage, Passage};
use crate::evidence::{CitationContext, Claim, ClaimFinding, ClaimMark, ClaimTally, OpenRisk};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::workspace::Workspace;

/// The limit on fixes, or risks, of one kind. A rework that lists more is no longer a narrow one.
pub const MAX_FIXES: usize = 20;
/// How many lines are shown on each side of a citation.
const CONTEXT_LINES: usize = 3;
/// How much is shown of one artifact's list of unsourced values.
const MAX_VALUE_LIST_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct AttemptEvidence {
    pub gate_record: GateRecord,
    /// The findings have raised no hold, because another dispatcher runs the lane or because the
    /// route's gate only advises.
    pub is_advisory: bool,
    /// For each claim, the present lines around each of its citations.
    pub citation_contexts: Vec<Vec<Option<CitationContext>>>,
    /// The stamp of each cited file when this was loaded, by path. None for a missing file.
    source_stamps: BTreeMap<String, Option<FileStamp>>,
}

/// Loads the attempt's saved gate record, or runs the gate if there is no current one. Returns None
/// if the gate does not apply.
pub fn load_evidence(ctx: &Context, detail: &AttemptDetail) -> Option<AttemptEvidence> {
    load_with_reader(ctx, detail, ReleaseReader::new(ctx.workspace.clone()))
}

/// Like [`load_evidence`], for a caller that has just read the attempt's task.
pub fn load_evidence_in_task(
    ctx: &Context,
    task: &Task,
    detail: &AttemptDetail,
) -> Option<AttemptEvidence> {
    let releases = ReleaseReader::new(ctx.workspace.clone()).with_task(task);
    load_with_reader(ctx, detail, releases)
}

fn load_with_reader(
    ctx: &Context,
    detail: &AttemptDetail,
    releases: ReleaseReader,
) -> Option<AttemptEvidence> {
    let workspace = &ctx.workspace;
    let attempt = &detail.item.attempt;
    let bundle = &detail.bundle;
    if let Some(ticket) = attempt.ticket()
        && ticket.is_hub_record()
    {
        return load_merged_evidence(ctx, attempt, ticket.subjects());
    }

    let releases = releases.with_config(&ctx.config);
    let mut sources = gate_record::sources_for_attempt(releases, attempt, &bundle.listed_files());
    let mut record = match gate_record::load_current_gate_record(workspace, attempt, &detail.digest)
    {
        Some(record) => record,
        None => gate_record::run_gate(workspace, attempt, bundle, &mut sources, None)?,
    };
    let request = bundle.text(ManifestRole::Request).unwrap_or_default();
    record.report.override_terms_from_request(request);

    let source_stamps = cited_source_paths(&record)
        .into_iter()
        .map(|path| (path.clone(), source_stamp(workspace, path)))
        .collect();
    let claims = record.report.claims.iter();
    let citation_contexts = claims
        .map(|claim| load_citation_contexts(workspace, claim, &mut sources))
        .collect();
    let has_gate_result = attempt
        .parsed_state()
        .is_some_and(|state| state.gate.is_some());
    Some(AttemptEvidence {
        gate_record: record,
        is_advisory: !has_gate_result || !attempt.is_gate_strict(),
        citation_contexts,
        source_stamps,
    })
}

/// A record of the hub's has no claims of its own. Its evidence is that of its `subjects`, the
/// attempts whose work it puts before the operator.
fn load_merged_evidence(
    ctx: &Context,
    record: &Attempt,
    subjects: &[RequestId],
) -> Option<AttemptEvidence> {
    let task = ctx.queue().require_task(record.task()?).ok()?;
    subjects
        .iter()
        .filter_map(|id| task.attempt(id))
        .filter_map(|subject| load_detail(ctx, subject).ok())
        .filter_map(|detail| load_evidence_in_task(ctx, &task, &detail))
        .reduce(AttemptEvidence::merge)
}

fn load_citation_contexts(
    workspace: &Workspace,
    claim: &Claim,
    sources: &mut SourceLoader,
) -> Vec<Option<CitationContext>> {
    claim
        .citations
        .iter()
        .map(|citation| {
            // A worktree is removed when its task ends. That is no edit of the source.
            if let Some(path) = citation.path.as_deref().map(Path::new)
                && workspace.is_in_worktree(path)
                && !workspace.abs(path).exists()
            {
                return Some(CitationContext {
                    is_edited: false,
                    lines: citation.kept.clone(),
                });
            }
            citation.load_context(sources, CONTEXT_LINES)
        })
        .collect()
}

/// Whether a cited file has changed since `evidence` was loaded.
pub fn have_sources_changed(ctx: &Context, evidence: &AttemptEvidence) -> bool {
    evidence
        .source_stamps
        .iter()
        .any(|(path, stamp)| source_stamp(&ctx.workspace, path) != *stamp)
}

fn source_stamp(workspace: &Workspace, path: &str) -> Option<FileStamp> {
    let metadata = fs::metadata(workspace.abs(path)).ok()?;
    Some(FileStamp::from_metadata(&metadata))
}

fn cited_source_paths(record: &GateRecord) -> BTreeSet<&String> {
    let claims = record.report.claims.iter();
    claims
        .flat_map(|claim| &claim.citations)
        .filter_map(|citation| citation.path.as_ref())
        .collect()
}

impl AttemptEvidence {
    pub fn claims(&self) -> &[Claim] {
        &self.gate_record.report.claims
    }

    /// The claims, without the citations that are merely listed.
    pub fn stated_claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims()
            .iter()
            .filter(|claim| !claim.is_citation_only())
    }

    pub fn tally_phrase(&self) -> Option<Phrase> {
        ClaimTally::from_claims(self.claims()).phrase()
    }

    /// Returns the wrong claims that are not among `accepted`.
    pub fn wrong_claims_besides(&self, accepted: &[Passage]) -> Vec<Passage> {
        self.claims()
            .iter()
            .filter(|claim| claim.mark() == ClaimMark::Wrong)
            .map(Claim::passage)
            .filter(|passage| !accepted.contains(passage))
            .collect()
    }

    /// The risks that belong to no claim, and so have no mark in the text.
    pub fn unmarked_risks(&self) -> Vec<Phrase> {
        let report = &self.gate_record.report;
        let mut risks: Vec<Phrase> = report.format.iter().map(|fault| fault.phrase()).collect();
        if self.has_edited_source() {
            risks.push(say!("evidence.edited"));
        }
        for risk in &report.risks {
            if !matches!(risk, OpenRisk::Claim { .. }) {
                risks.push(risk.phrase());
            }
        }
        for artifact in &self.gate_record.artifacts {
            if report.claims_in(&artifact.name).next().is_none() {
                risks.extend(self.unsourced_values_risk(artifact));
            }
        }
        risks
    }

    fn has_edited_source(&self) -> bool {
        let mut contexts = self.citation_contexts.iter().flatten().flatten();
        contexts.any(|context| context.is_edited)
    }

    /// The doubts that remain even if the gate has passed the work.
    pub fn risks(&self) -> Vec<Phrase> {
        let mut risks = Vec::new();
        if self.has_edited_source() {
            risks.push(say!("evidence.edited"));
        }
        risks.extend(self.other_open_risks());
        let artifacts = self.gate_record.artifacts.iter();
        risks.extend(artifacts.filter_map(|artifact| self.unsourced_values_risk(artifact)));
        risks
    }

    /// An artifact's unsourced values are one risk, however many there are.
    fn unsourced_values_risk(&self, artifact: &CheckedArtifact) -> Option<Phrase> {
        let claims: Vec<&Claim> = self.gate_record.report.claims_in(&artifact.name).collect();
        let mut values: Vec<&str> = if claims.is_empty() {
            artifact
                .unsourced
                .iter()
                .map(|value| &*value.text)
                .collect()
        } else {
            claims
                .iter()
                .flat_map(|claim| &claim.findings)
                .filter(|finding| is_unsourced(finding))
                .filter_map(ClaimFinding::missing_value)
                .collect()
        };
        if values.is_empty() {
            return None;
        }
        values.dedup();

        let file_name = artifact.name.rsplit('/').next().unwrap_or_default();
        let values = truncate_chars(&values.join(", "), MAX_VALUE_LIST_CHARS);
        Some(say!(
            "evidence.unsourced",
            name = file_name,
            values = values
        ))
    }

    /// The report's risks other than unsourced values, each once.
    fn other_open_risks(&self) -> Vec<Phrase> {
        let mut phrases = Vec::new();
        for risk in &self.gate_record.report.risks {
            if phrases.len() == MAX_FIXES {
                break;
            }
            if matches!(risk, OpenRisk::Claim { finding, .. } if is_unsourced(finding)) {
                continue;
            }
            let phrase = risk.phrase();
            if !phrases.contains(&phrase) {
                phrases.push(phrase);
            }
        }
        phrases
    }

    fn merge(mut self, other: Self) -> Self {
        let record = &mut self.gate_record;
        record.report.claims.extend(other.gate_record.report.claims);
        record.report.risks.extend(other.gate_record.report.risks);
        record.artifacts.extend(other.gate_record.artifacts);
        self.citation_contexts.extend(other.citation_contexts);
        self.source_stamps.extend(other.source_stamps);
        self
    }
}

fn is_unsourced(finding: &ClaimFinding) -> bool {
    matches!(finding, ClaimFinding::Unsourced { .. })
}

/// Builds the summary that the owner is given with an escalation.
pub fn build_evidence_package(
    ctx: &Context,
    detail: &AttemptDetail,
    note: &str,
) -> EvidencePackage {
    let attempt = &detail.item.attempt;
    let evidence = load_evidence(ctx, detail);

    let mut sources: BTreeSet<&String> = input_names(attempt).iter().collect();
    let mut risks = Vec::new();
    if let Some(hold) = &detail.item.hold {
        risks.extend(hold.reasons.iter().map(|reason| hold.reason_phrase(reason)));
    }
    risks.extend(detail.risks());
    if let Some(evidence) = &evidence {
        sources.extend(cited_source_paths(&evidence.gate_record));
        risks.extend(evidence.required_fixes());
        risks.extend(evidence.risks());
    }

    let mut work_done = vec![attempt.title().to_owned()];
    work_done.extend(
        detail
            .bundle
            .artifacts()
            .map(|file| file.listed.name.clone()),
    );
    let files = detail.bundle.files.iter();
    let paths = files.filter_map(|file| file.listed.real_path());

    EvidencePackage {
        source: sources.into_iter().cloned().collect(),
        work_done,
        verification: to_texts(&verification_facts(detail, evidence.as_ref()), ctx.lang),
        risk: to_texts(&risks, ctx.lang),
        path: paths.map(|path| path.display().to_string()).collect(),
        next_action: note.trim().to_owned(),
    }
}

fn verification_facts(detail: &AttemptDetail, evidence: Option<&AttemptEvidence>) -> Vec<Phrase> {
    let attempt = &detail.item.attempt;
    let mut facts = Vec::new();
    if let Some(state) = attempt.state() {
        facts.push(say!("fact.state", value = state.label()));
    }
    if let Some(status) = attempt.status() {
        facts.push(say!("fact.status", value = status.label()));
    }
    if let Some(exit) = attempt.exit().phrase() {
        facts.push(exit);
    }
    if let Some(work) = attempt.project_work() {
        facts.push(work.check_phrase());
    }
    if let Some(tally) = evidence.and_then(AttemptEvidence::tally_phrase) {
        facts.push(tally);
    }
    facts.push(say!("fact.digest", value = &detail.digest));
    facts
}

fn to_texts(phrases: &[Phrase], lang: Lang) -> Vec<String> {
    phrases.iter().map(|phrase| phrase.text(lang)).collect()
}
