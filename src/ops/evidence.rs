//! What the gate found in an attempt, beside its sources as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::Ops;
use super::detail::Detail;
use super::fixes::MOST_FIXES;
use crate::gate::{self, Claim, Context, Finding, Marked, Risk, Tally};
use crate::model::decision::EvidencePackage;
use crate::model::digest::Role;
use crate::model::hold::Reason;
use crate::model::phrase::{Phrase, say};
use crate::model::text::shorten;
use crate::store::bundle::Piece;
use crate::store::evidence::{self, Checked};
use crate::store::read::Stamp;

/// Lines shown on each side of a citation.
const AROUND: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub checked: Checked,
    /// It was found just now, and raised no hold: the lane is another dispatcher's, or the route's gate only advises.
    pub advice: bool,
    /// For each citation of each claim.
    pub contexts: Vec<Vec<Option<Context>>>,
    stamps: BTreeMap<String, Option<Stamp>>,
}

impl Ops {
    pub fn evidence(&self, detail: &Detail) -> Option<Evidence> {
        let (workspace, attempt) = (&self.workspace, &detail.item.attempt);
        if let Some(ticket) = attempt.ticket().filter(|ticket| ticket.is_record()) {
            // A record's claims are those of the work that it puts up.
            let task = self.task(attempt.task()?).ok()?;
            let mut all = ticket.subjects().iter().filter_map(|id| self.evidence(&self.detail(task.get(id)?).ok()?));
            let first = all.next()?;
            return Some(all.fold(first, Evidence::and));
        }
        let mut sources = evidence::sources(workspace, attempt, &detail.bundle.listed()).with_config(&self.config);
        let recorded = evidence::recorded(workspace, attempt, &detail.digest);
        let mut checked = recorded.or_else(|| evidence::check(workspace, attempt, &detail.bundle, &mut sources))?;
        checked.report.prefer_terms_of(detail.bundle.text(Role::Request).unwrap_or_default());
        let stamps = cited(&checked).into_iter().map(|path| (path.clone(), self.stamp(path))).collect();
        let contexts =
            |claim: &Claim| claim.citations.iter().map(|citation| citation.context(&mut sources, AROUND)).collect();
        let advice = attempt.recorded().is_none_or(|file| file.gate.is_none()) || !attempt.gate_binds();
        Some(Evidence { contexts: checked.report.claims.iter().map(contexts).collect(), checked, advice, stamps })
    }

    pub fn sources_changed(&self, evidence: &Evidence) -> bool {
        evidence.stamps.iter().any(|(path, stamp)| self.stamp(path) != *stamp)
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        fs::metadata(self.workspace.abs(path)).ok().as_ref().map(Stamp::of)
    }

    /// What the owner is given with an escalation.
    pub(super) fn evidence_package(&self, detail: &Detail, note: &str) -> EvidencePackage {
        let attempt = &detail.item.attempt;
        let evidence = self.evidence(detail);
        let words = |phrases: Vec<Phrase>| phrases.iter().map(|phrase| phrase.text(self.lang)).collect();
        let facts = [
            attempt.state().map(|state| say!("fact.state", value = state.label())),
            attempt.status().map(|status| say!("fact.status", value = status.label())),
            attempt.exit().phrase(),
            evidence.as_ref().and_then(Evidence::tally),
            Some(say!("fact.digest", value = &detail.digest)),
        ];
        let reasons = detail.item.hold.iter().flat_map(|hold| &hold.reasons).map(Reason::phrase);
        let found = evidence.iter().flat_map(|evidence| evidence.fixes().into_iter().chain(evidence.risks()));
        let inputs = attempt.asked().into_iter().flat_map(|request| &request.inputs);
        let sources: BTreeSet<&String> =
            inputs.chain(evidence.iter().flat_map(|evidence| cited(&evidence.checked))).collect();
        EvidencePackage {
            source: sources.into_iter().cloned().collect(),
            work_done: [attempt.title().to_owned()]
                .into_iter()
                .chain(detail.bundle.artifacts().map(|piece| piece.file.name.clone()))
                .collect(),
            verification: words(facts.into_iter().flatten().collect()),
            risk: words(reasons.chain(detail.risks()).chain(found).collect()),
            path: detail
                .bundle
                .pieces
                .iter()
                .filter_map(|piece| Some(piece.file.path()?.display().to_string()))
                .collect(),
            next_action: note.trim().to_owned(),
        }
    }
}

fn cited(checked: &Checked) -> BTreeSet<&String> {
    checked
        .report
        .claims
        .iter()
        .flat_map(|claim| &claim.citations)
        .filter_map(|citation| citation.path.as_ref())
        .collect()
}

impl Evidence {
    fn and(mut self, other: Self) -> Self {
        self.checked.report.claims.extend(other.checked.report.claims);
        self.checked.report.risks.extend(other.checked.report.risks);
        self.checked.artifacts.extend(other.checked.artifacts);
        self.contexts.extend(other.contexts);
        self.stamps.extend(other.stamps);
        self
    }

    pub fn claims(&self) -> &[Claim] {
        &self.checked.report.claims
    }

    pub fn tally(&self) -> Option<Phrase> {
        Tally::of(self.claims()).phrase()
    }

    /// The wrong and the doubtful parts of an artifact.
    pub fn marks(&self, piece: &Piece) -> Vec<Marked> {
        let name = &piece.file.name;
        let marks = gate::marks(piece.text.as_deref().unwrap_or_default(), self.checked.report.claims_in(name));
        // A record from before deliverables had claims only lists their values.
        let listed = self.checked.artifacts.iter().find(|artifact| artifact.name == *name);
        match listed {
            Some(artifact) if marks.is_empty() => artifact.unsourced.iter().map(Marked::from).collect(),
            _ => marks,
        }
    }

    /// The claims, without the citations that are merely listed.
    pub fn stated(&self) -> impl Iterator<Item = &Claim> {
        self.claims().iter().filter(|claim| !claim.is_only_listed())
    }

    /// What a pass leaves open.
    pub fn risks(&self) -> Vec<Phrase> {
        let unsourced = self.checked.artifacts.iter().filter_map(|artifact| {
            let claims: Vec<&Claim> = self.checked.report.claims_in(&artifact.name).collect();
            let findings = claims.iter().flat_map(|claim| &claim.findings);
            let mut values: Vec<&str> =
                findings.filter(|finding| is_listed_by_file(finding)).filter_map(Finding::missing).collect();
            if claims.is_empty() {
                values.extend(artifact.unsourced.iter().map(|value| &*value.text));
            }
            values.dedup();
            let name = artifact.name.rsplit('/').next().unwrap_or_default();
            let phrase = say!("evidence.unsourced", name = name, values = shorten(&values.join(", "), 200));
            if values.is_empty() { None } else { Some(phrase) }
        });
        let edited =
            self.contexts.iter().flatten().flatten().any(|context| context.edited).then(|| say!("evidence.edited"));
        let mut open: Vec<Phrase> = Vec::new();
        for risk in &self.checked.report.risks {
            let is_listed = matches!(risk, Risk::Claim { finding, .. } if is_listed_by_file(finding));
            if !is_listed && open.len() < MOST_FIXES && !open.contains(&risk.phrase()) {
                open.push(risk.phrase());
            }
        }
        edited.into_iter().chain(unsourced).chain(open).collect()
    }
}

/// The values with no source are one risk for each file, however many there are.
fn is_listed_by_file(finding: &Finding) -> bool {
    matches!(finding, Finding::Unsourced { .. })
}
