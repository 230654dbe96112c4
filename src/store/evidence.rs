//! The evidence gate on an attempt: which files it may cite, and the record of what was found.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bundle::{Bundle, Listed, Origin, Piece};
use super::config::Config;
use super::sources::Files;
use super::{Workspace, commit, originals};
use crate::gate::{self, CheckInput, Deliverable, Mode, Report, Unsourced};
use crate::model::attempt::Attempt;
use crate::model::digest::{Digest, Role};
use crate::model::error::Result;
use crate::model::guard::Strictness;
use crate::model::json::Object;
use crate::model::plan::StepKind;
use crate::model::ticket::{Assignment, Part};

/// This many values are listed for one artifact.
const MOST_VALUES: usize = 500;

/// A longer answer gets a record even if nothing was found, so that it is not checked again each time it is read.
const LONGEST_UNRECORDED: usize = 16 << 10;

/// `gate.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// Of the files that were checked, as a decision on them would have it.
    pub digest: Digest,
    #[serde(flatten)]
    pub report: Report,
    pub artifacts: Vec<CheckedArtifact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedArtifact {
    pub name: String,
    pub unsourced: Vec<Unsourced>,
}

fn inputs(workspace: &Workspace, attempt: &Attempt) -> Vec<PathBuf> {
    attempt
        .asked()
        .iter()
        .flat_map(|request| &request.inputs)
        .filter_map(|name| workspace.find(name).inside())
        .collect()
}

pub fn sources(workspace: &Workspace, attempt: &Attempt, files: &[Listed]) -> Files {
    // A job's folder holds what the worker was given as well as what it made.
    let is_output =
        |file: &&Listed| file.role != Role::Request && (file.origin != Origin::Job || file.is_in_artifacts());
    let mut own: Vec<PathBuf> = files.iter().filter(is_output).filter_map(Listed::path).map(Path::to_owned).collect();
    own.push(workspace.attempt_dir(&attempt.id));
    let state = attempt.recorded().filter(|_| attempt.ran_here());
    let ran = state.and_then(|state| Some(state.started_at?..=state.updated_at?));
    let project = attempt.service().and_then(|service| service.folder.clone());
    let declared: Vec<PathBuf> = inputs(workspace, attempt).into_iter().chain(project).collect();
    Files::new(workspace.root(), &workspace.artifacts(&attempt.id), &declared, &own)
        .made_during(ran)
        .for_attempt(workspace, attempt)
}

/// None where there is no response to check.
pub fn check(workspace: &Workspace, attempt: &Attempt, bundle: &Bundle, sources: &mut Files) -> Option<Checked> {
    let (mode, is_work) = match attempt.ticket().map(|ticket| &ticket.part) {
        Some(Part::Step(Assignment { evidence: Strictness::Off, .. }) | Part::Action(_)) => return None,
        Some(Part::Step(Assignment { evidence: Strictness::Strict, kind: StepKind::Build, .. })) => (Mode::Full, true),
        // A reviewer who quotes a wrong figure has not claimed it.
        Some(Part::Step(Assignment { kind: StepKind::Review, .. })) => (Mode::Bare, false),
        _ => (Mode::Bare, true),
    };
    let page = bundle.text(Role::Response)?;
    let originals = originals::of(workspace, attempt, sources);
    // Code that was given nothing to read has nothing to be held against.
    let is_checked = |piece: &&Piece| {
        is_work && !piece.file.is_diff() && (gate::is_prose(&piece.file.name) || !originals.files.is_empty())
    };
    let deliverables = || {
        let texts = bundle.artifacts().filter(is_checked).filter_map(|piece| Some((piece, piece.text.as_deref()?)));
        texts.map(|(piece, text)| Deliverable { name: piece.file.name.clone(), text, is_cut: piece.cut })
    };
    let work = CheckInput {
        page,
        page_name: bundle.piece(Role::Response).map(|piece| piece.file.name.clone()),
        mode,
        is_step: attempt.assignment().is_some(),
        deliverables: deliverables().collect(),
        originals: &originals.files,
        request: &originals.request,
    };
    let report = gate::check(&work, sources);
    let artifacts = deliverables().filter_map(|Deliverable { name, text, .. }| {
        let mut unsourced = gate::unsourced(text, &gate::marks(text, report.claims_in(&name)));
        unsourced.truncate(MOST_VALUES);
        if unsourced.is_empty() { None } else { Some(CheckedArtifact { name, unsourced }) }
    });
    Some(Checked { digest: bundle.manifest.digest(), artifacts: artifacts.collect(), report })
}

/// Runs the gate and keeps the record. A short answer, with nothing to check, needs none.
pub fn record(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
    bundle: &Bundle,
) -> Result<Option<Checked>> {
    let checked =
        check(workspace, attempt, bundle, &mut sources(workspace, attempt, &bundle.listed()).with_config(config));
    let texts = bundle.pieces.iter().filter(|piece| piece.file.role != Role::Request).flat_map(|piece| &piece.text);
    let is_long = texts.map(String::len).sum::<usize>() > LONGEST_UNRECORDED;
    let found = |checked: &&Checked| {
        is_long
            || !(checked.report.claims.is_empty() && checked.report.format.is_empty() && checked.artifacts.is_empty())
    };
    if let Some(checked) = checked.as_ref().filter(found) {
        commit::replace(&workspace.abs(workspace.gate_record(&attempt.id)), Object::default().with(checked))?;
    }
    Ok(checked)
}

/// The record, if it is of the files as they are now.
pub fn recorded(workspace: &Workspace, attempt: &Attempt, digest: &Digest) -> Option<Checked> {
    read_record(workspace, attempt).filter(|checked| attempt.ran_here() && checked.digest == *digest)
}

/// The files that the attempt cited when it was checked.
pub(super) fn cited_by(workspace: &Workspace, attempt: &Attempt) -> Vec<String> {
    let claims = read_record(workspace, attempt).into_iter().flat_map(|checked| checked.report.claims);
    claims
        .flat_map(|claim| claim.citations)
        .filter(|citation| !citation.found)
        .filter_map(|citation| citation.path)
        .collect()
}

fn read_record(workspace: &Workspace, attempt: &Attempt) -> Option<Checked> {
    let read = |text: &str| Ok(serde_json::from_value::<Checked>(Object::read(text)?.into_value())?);
    workspace.read(&workspace.gate_record(&attempt.id), read).ok()?
}
