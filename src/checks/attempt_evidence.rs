//! What the gate found in an attempt, beside its sources as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::attempt_detail::{AttemptDetail, load_detail};
use super::gate_record::{self, GateRecord};
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::base::read::FileStamp;
use crate::base::text::truncate_chars;
use crate::document::decision::EvidencePackage;
use crate::evidence::{
    self, CitationContext, Claim, ClaimFinding, ClaimTally, MarkedRange, OpenRisk,
};
use crate::queue::bundle::BundleFile;
use crate::queue::context::Context;
use crate::queue::hold::HoldReason;

/// Lines shown on each side of a citation.
const CONTEXT_LINES: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct AttemptEvidence {
    pub gate_record: GateRecord,
    /// It was found just now, and raised no hold: the lane is another dispatcher's, or the route's gate only advises.
    pub is_advisory: bool,
    /// For each citation of each claim.
    pub citation_contexts: Vec<Vec<Option<CitationContext>>>,
    source_stamps: BTreeMap<String, Option<FileStamp>>,
}

pub fn load_evidence(ctx: &Context, detail: &AttemptDetail) -> Option<AttemptEvidence> {
    let (workspace, attempt) = (&ctx.workspace, &detail.item.attempt);
    if let Some(ticket) = attempt.ticket().filter(|ticket| ticket.is_hub_record()) {
        // A record's claims are those of the work that it puts up.
        let task = ctx.queue().require_task(attempt.task()?).ok()?;
        let mut all = ticket
            .subjects()
            .iter()
            .filter_map(|id| load_evidence(ctx, &load_detail(ctx, task.attempt(id)?).ok()?));
        let first = all.next()?;
        return Some(all.fold(first, AttemptEvidence::merge));
    }
    let mut sources =
        gate_record::sources_for_attempt(workspace, attempt, &detail.bundle.listed_files())
            .with_config(&ctx.config);
    let recorded = gate_record::load_current_gate_record(workspace, attempt, &detail.digest);
    let mut checked = recorded
        .or_else(|| gate_record::run_gate(workspace, attempt, &detail.bundle, &mut sources))?;
    checked.report.override_terms_from_request(
        detail
            .bundle
            .text(ManifestRole::Request)
            .unwrap_or_default(),
    );
    let stamps = cited_source_paths(&checked)
        .into_iter()
        .map(|path| (path.clone(), source_stamp(ctx, path)))
        .collect();
    let contexts = |claim: &Claim| {
        claim
            .citations
            .iter()
            .map(|citation| citation.load_context(&mut sources, CONTEXT_LINES))
            .collect()
    };
    let advice = attempt
        .parsed_state()
        .is_none_or(|file| file.gate.is_none())
        || !attempt.is_gate_strict();
    Some(AttemptEvidence {
        citation_contexts: checked.report.claims.iter().map(contexts).collect(),
        gate_record: checked,
        is_advisory: advice,
        source_stamps: stamps,
    })
}

pub fn have_sources_changed(ctx: &Context, evidence: &AttemptEvidence) -> bool {
    evidence
        .source_stamps
        .iter()
        .any(|(path, stamp)| source_stamp(ctx, path) != *stamp)
}

fn source_stamp(ctx: &Context, path: &str) -> Option<FileStamp> {
    fs::metadata(ctx.workspace.abs(path))
        .ok()
        .as_ref()
        .map(FileStamp::from_metadata)
}

/// What the owner is given with an escalation.
pub fn build_evidence_package(
    ctx: &Context,
    detail: &AttemptDetail,
    note: &str,
) -> EvidencePackage {
    let attempt = &detail.item.attempt;
    let evidence = load_evidence(ctx, detail);
    let words = |phrases: Vec<Phrase>| phrases.iter().map(|phrase| phrase.text(ctx.lang)).collect();
    let facts = [
        attempt
            .state()
            .map(|state| say!("fact.state", value = state.label())),
        attempt
            .status()
            .map(|status| say!("fact.status", value = status.label())),
        attempt.exit().phrase(),
        evidence.as_ref().and_then(AttemptEvidence::tally_phrase),
        Some(say!("fact.digest", value = &detail.digest)),
    ];
    let reasons = detail
        .item
        .hold
        .iter()
        .flat_map(|hold| &hold.reasons)
        .map(HoldReason::phrase);
    let found = evidence.iter().flat_map(|evidence| {
        evidence
            .required_fixes()
            .into_iter()
            .chain(evidence.risks())
    });
    let inputs = attempt
        .parsed_request()
        .into_iter()
        .flat_map(|request| &request.inputs);
    let sources: BTreeSet<&String> = inputs
        .chain(
            evidence
                .iter()
                .flat_map(|evidence| cited_source_paths(&evidence.gate_record)),
        )
        .collect();
    EvidencePackage {
        source: sources.into_iter().cloned().collect(),
        work_done: [attempt.title().to_owned()]
            .into_iter()
            .chain(
                detail
                    .bundle
                    .artifacts()
                    .map(|piece| piece.listed.name.clone()),
            )
            .collect(),
        verification: words(facts.into_iter().flatten().collect()),
        risk: words(reasons.chain(detail.risks()).chain(found).collect()),
        path: detail
            .bundle
            .files
            .iter()
            .filter_map(|piece| Some(piece.listed.real_path()?.display().to_string()))
            .collect(),
        next_action: note.trim().to_owned(),
    }
}

fn cited_source_paths(checked: &GateRecord) -> BTreeSet<&String> {
    checked
        .report
        .claims
        .iter()
        .flat_map(|claim| &claim.citations)
        .filter_map(|citation| citation.path.as_ref())
        .collect()
}

impl AttemptEvidence {
    fn merge(mut self, other: Self) -> Self {
        self.gate_record
            .report
            .claims
            .extend(other.gate_record.report.claims);
        self.gate_record
            .report
            .risks
            .extend(other.gate_record.report.risks);
        self.gate_record
            .artifacts
            .extend(other.gate_record.artifacts);
        self.citation_contexts.extend(other.citation_contexts);
        self.source_stamps.extend(other.source_stamps);
        self
    }

    pub fn claims(&self) -> &[Claim] {
        &self.gate_record.report.claims
    }

    pub fn tally_phrase(&self) -> Option<Phrase> {
        ClaimTally::from_claims(self.claims()).phrase()
    }

    /// The wrong and the doubtful parts of an artifact.
    pub fn marked_spans(&self, piece: &BundleFile) -> Vec<MarkedRange> {
        let name = &piece.listed.name;
        let marks = evidence::find_marked_ranges(
            piece.text.as_deref().unwrap_or_default(),
            self.gate_record.report.claims_in(name),
        );
        // A record from before deliverables had claims only lists their values.
        let listed = self
            .gate_record
            .artifacts
            .iter()
            .find(|artifact| artifact.name == *name);
        match listed {
            Some(artifact) if marks.is_empty() => {
                artifact.unsourced.iter().map(MarkedRange::from).collect()
            }
            _ => marks,
        }
    }

    /// The claims, without the citations that are merely listed.
    pub fn stated_claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims()
            .iter()
            .filter(|claim| !claim.is_citation_only())
    }

    /// What a pass leaves open.
    pub fn risks(&self) -> Vec<Phrase> {
        let unsourced = self.gate_record.artifacts.iter().filter_map(|artifact| {
            let claims: Vec<&Claim> = self.gate_record.report.claims_in(&artifact.name).collect();
            let findings = claims.iter().flat_map(|claim| &claim.findings);
            let mut values: Vec<&str> = findings
                .filter(|finding| is_listed_by_file(finding))
                .filter_map(ClaimFinding::missing_value)
                .collect();
            if claims.is_empty() {
                values.extend(artifact.unsourced.iter().map(|value| &*value.text));
            }
            values.dedup();
            let name = artifact.name.rsplit('/').next().unwrap_or_default();
            let phrase = say!(
                "evidence.unsourced",
                name = name,
                values = truncate_chars(&values.join(", "), 200)
            );
            if values.is_empty() {
                None
            } else {
                Some(phrase)
            }
        });
        let edited = self
            .citation_contexts
            .iter()
            .flatten()
            .flatten()
            .any(|context| context.is_edited)
            .then(|| say!("evidence.edited"));
        let mut open: Vec<Phrase> = Vec::new();
        for risk in &self.gate_record.report.risks {
            let is_listed =
                matches!(risk, OpenRisk::Claim { finding, .. } if is_listed_by_file(finding));
            if !is_listed && open.len() < MAX_FIXES && !open.contains(&risk.phrase()) {
                open.push(risk.phrase());
            }
        }
        edited.into_iter().chain(unsourced).chain(open).collect()
    }
}

/// The values with no source are one risk for each file, however many there are.
fn is_listed_by_file(finding: &ClaimFinding) -> bool {
    matches!(finding, ClaimFinding::Unsourced { .. })
}

/// A rework that lists more than this of one kind is no longer a narrow one.
pub const MAX_FIXES: usize = 20;
