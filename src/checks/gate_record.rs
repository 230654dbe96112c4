//! The evidence gate on an attempt: which files it may cite, and the record of what was found.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cited_files::SourceLoader;
use super::originals;
use crate::base::commit;
use crate::base::digest::{Digest, ManifestRole};
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::document::guard::GateStrictness;
use crate::document::plan::StepKind;
use crate::document::ticket::{StepAssignment, TicketKind};
use crate::evidence::{self, CheckInput, Deliverable, GateMode, GateReport, UnsourcedValue};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{Bundle, BundleFile, FileOrigin, ListedFile};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// This many values are listed for one artifact.
const MOST_VALUES: usize = 500;

/// A longer answer gets a record even if nothing was found, so that it is not checked again each time it is read.
const LONGEST_UNRECORDED: usize = 16 << 10;

/// `gate.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateRecord {
    /// Of the files that were checked, as a decision on them would have it.
    pub digest: Digest,
    #[serde(flatten)]
    pub report: GateReport,
    pub artifacts: Vec<CheckedArtifact>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedArtifact {
    pub name: String,
    pub unsourced: Vec<UnsourcedValue>,
}

fn inputs(workspace: &Workspace, attempt: &Attempt) -> Vec<PathBuf> {
    attempt
        .parsed_request()
        .iter()
        .flat_map(|request| &request.inputs)
        .filter_map(|name| workspace.resolve(name).into_inside_path())
        .collect()
}

pub fn sources_for_attempt(
    workspace: &Workspace,
    attempt: &Attempt,
    files: &[ListedFile],
) -> SourceLoader {
    // A job's folder holds what the worker was given as well as what it made.
    let is_output = |file: &&ListedFile| {
        file.role != ManifestRole::Request
            && (file.origin != FileOrigin::Job || file.is_in_artifacts())
    };
    let mut own: Vec<PathBuf> = files
        .iter()
        .filter(is_output)
        .filter_map(ListedFile::real_path)
        .map(Path::to_owned)
        .collect();
    own.push(workspace.attempt_dir(&attempt.id));
    let state = attempt
        .parsed_state()
        .filter(|_| attempt.was_run_by_sophie());
    let ran = state.and_then(|state| Some(state.started_at?..=state.updated_at?));
    let project = attempt
        .supervisor_info()
        .and_then(|service| service.folder.clone());
    let declared: Vec<PathBuf> = inputs(workspace, attempt)
        .into_iter()
        .chain(project)
        .collect();
    SourceLoader::new(
        workspace.root(),
        &workspace.artifacts_dir(&attempt.id),
        &declared,
        &own,
    )
    .with_run_period(ran)
    .for_attempt(workspace, attempt)
}

/// None where there is no response to check.
pub fn run_gate(
    workspace: &Workspace,
    attempt: &Attempt,
    bundle: &Bundle,
    sources: &mut SourceLoader,
) -> Option<GateRecord> {
    let (mode, is_work) = match attempt.ticket().map(|ticket| &ticket.part) {
        Some(
            TicketKind::Step(StepAssignment {
                evidence: GateStrictness::Off,
                ..
            })
            | TicketKind::Action(_),
        ) => {
            return None;
        }
        Some(TicketKind::Step(StepAssignment {
            evidence: GateStrictness::Strict,
            kind: StepKind::Build,
            ..
        })) => (GateMode::Full, true),
        // A reviewer who quotes a wrong figure has not claimed it.
        Some(TicketKind::Step(StepAssignment {
            kind: StepKind::Review,
            ..
        })) => (GateMode::Bare, false),
        _ => (GateMode::Bare, true),
    };
    let page = bundle.text(ManifestRole::Response)?;
    let originals = originals::collect_originals(workspace, attempt, sources);
    // Code that was given nothing to read has nothing to be held against.
    let is_checked = |piece: &&BundleFile| {
        is_work
            && !piece.listed.is_diff()
            && (evidence::is_prose_file(&piece.listed.name) || !originals.files.is_empty())
    };
    let deliverables = || {
        let texts = bundle
            .artifacts()
            .filter(is_checked)
            .filter_map(|piece| Some((piece, piece.text.as_deref()?)));
        texts.map(|(piece, text)| Deliverable {
            name: piece.listed.name.clone(),
            text,
            is_truncated: piece.is_truncated,
        })
    };
    let work = CheckInput {
        page,
        page_name: bundle
            .file_with_role(ManifestRole::Response)
            .map(|piece| piece.listed.name.clone()),
        mode,
        is_step: attempt.assignment().is_some(),
        deliverables: deliverables().collect(),
        originals: &originals.files,
        request: &originals.request,
    };
    let report = evidence::check(&work, sources);
    let artifacts = deliverables().filter_map(|Deliverable { name, text, .. }| {
        let mut unsourced = evidence::unsourced_values(
            text,
            &evidence::find_marked_ranges(text, report.claims_in(&name)),
        );
        unsourced.truncate(MOST_VALUES);
        if unsourced.is_empty() {
            None
        } else {
            Some(CheckedArtifact { name, unsourced })
        }
    });
    Some(GateRecord {
        digest: bundle.manifest.digest(),
        artifacts: artifacts.collect(),
        report,
    })
}

/// Runs the gate and keeps the record. A short answer, with nothing to check, needs none.
pub fn run_gate_and_save(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
    bundle: &Bundle,
) -> Result<Option<GateRecord>> {
    let checked = run_gate(
        workspace,
        attempt,
        bundle,
        &mut sources_for_attempt(workspace, attempt, &bundle.listed_files()).with_config(config),
    );
    let texts = bundle
        .files
        .iter()
        .filter(|piece| piece.listed.role != ManifestRole::Request)
        .flat_map(|piece| &piece.text);
    let is_long = texts.map(String::len).sum::<usize>() > LONGEST_UNRECORDED;
    let found = |checked: &&GateRecord| {
        is_long
            || !(checked.report.claims.is_empty()
                && checked.report.format.is_empty()
                && checked.artifacts.is_empty())
    };
    if let Some(checked) = checked.as_ref().filter(found) {
        commit::replace_file(
            &workspace.abs(workspace.gate_record_file(&attempt.id)),
            JsonObject::default().render_with_fields(checked),
        )?;
    }
    Ok(checked)
}

/// The record, if it is of the files as they are now.
pub fn load_current_gate_record(
    workspace: &Workspace,
    attempt: &Attempt,
    digest: &Digest,
) -> Option<GateRecord> {
    read_record(workspace, attempt)
        .filter(|checked| attempt.was_run_by_sophie() && checked.digest == *digest)
}

/// The files that the attempt cited when it was checked.
pub fn load_cited_paths(workspace: &Workspace, attempt: &Attempt) -> Vec<String> {
    let claims = read_record(workspace, attempt)
        .into_iter()
        .flat_map(|checked| checked.report.claims);
    claims
        .flat_map(|claim| claim.citations)
        .filter(|citation| !citation.found)
        .filter_map(|citation| citation.path)
        .collect()
}

fn read_record(workspace: &Workspace, attempt: &Attempt) -> Option<GateRecord> {
    let read = |text: &str| {
        Ok(serde_json::from_value::<GateRecord>(
            JsonObject::parse(text)?.into_value(),
        )?)
    };
    workspace
        .read_parsed(&workspace.gate_record_file(&attempt.id), read)
        .ok()?
}
