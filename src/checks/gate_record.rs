//! Runs the evidence gate on an attempt, and keeps what it found in the attempt's `gate.json`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cited_files::SourceLoader;
use super::drafts::ReleaseReader;
use super::input_paths;
use super::originals::{Originals, collect_originals};
use crate::base::digest::{Digest, ManifestRole};
use crate::base::error::Result;
use crate::base::json::{parse_as, write_json};
use crate::document::guard::GateStrictness;
use crate::document::plan::StepKind;
use crate::evidence::{self, CheckInput, Deliverable, GateMode, GateReport, Judge, UnsourcedValue};
use crate::evidence::{ProjectChange, TestEvidence};
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::bundle::{Bundle, FileOrigin, ListedFile};
use crate::queue::messages::Mailbox;
use crate::queue::project_files::load_check_output;
use crate::source::DocumentKind;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::CHANGES_DIFF_FILE;

/// How many unsourced values are listed for one artifact.
const MAX_UNSOURCED_VALUES: usize = 500;

/// A longer answer gets a record even if the gate found nothing, so that the answer is not checked
/// again each time it is read.
const MAX_UNRECORDED_BYTES: usize = 16 << 10;

/// `gate.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GateRecord {
    /// The digest of the files that were checked, which a decision on them would have too.
    pub digest: Digest,
    #[serde(flatten)]
    pub report: GateReport,
    pub artifacts: Vec<CheckedArtifact>,
}

impl GateRecord {
    fn is_empty(&self) -> bool {
        self.report.claims.is_empty() && self.report.format.is_empty() && self.artifacts.is_empty()
    }
}

/// An artifact that has values with no source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedArtifact {
    pub name: String,
    pub unsourced: Vec<UnsourcedValue>,
}

/// Runs the gate, and saves the record unless the answer is short and had nothing to check. Only
/// this run of the gate fetches URLs or asks a judge: showing an attempt never does.
pub fn run_gate_and_save(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
    bundle: &Bundle,
    judge: Option<&mut (dyn Judge + '_)>,
) -> Result<Option<GateRecord>> {
    let releases = ReleaseReader::new(workspace.clone()).with_config(config);
    let mut sources = sources_for_attempt(releases, attempt, &bundle.listed_files());
    if config.settings.evidence.fetch {
        sources.urls.allow_fetching();
    }
    let Some(record) = run_gate(workspace, attempt, bundle, &mut sources, judge) else {
        return Ok(None);
    };
    if !record.is_empty() || answer_size(bundle) > MAX_UNRECORDED_BYTES {
        let path = workspace.abs(workspace.gate_record_file(&attempt.id));
        write_json(&path, &record)?;
    }
    Ok(Some(record))
}

/// The bytes of text in the response and the artifacts.
fn answer_size(bundle: &Bundle) -> usize {
    bundle
        .files
        .iter()
        .filter(|file| file.listed.role != ManifestRole::Request)
        .filter_map(|file| file.text.as_ref())
        .map(String::len)
        .sum()
}

/// Returns None if the gate is off for the attempt, or there is no response to check.
pub(super) fn run_gate(
    workspace: &Workspace,
    attempt: &Attempt,
    bundle: &Bundle,
    sources: &mut SourceLoader,
    judge: Option<&mut (dyn Judge + '_)>,
) -> Option<GateRecord> {
    let mode = gate_mode(attempt)?;
    let page = bundle.text(ManifestRole::Response)?;
    let response = bundle.file_with_role(ManifestRole::Response)?;
    let originals = collect_originals(workspace, attempt, sources);

    // What the operator has said to the running agent counts as given, as the request does.
    let mut request = originals.request.clone();
    for message in Mailbox::of(workspace, &attempt.id).messages() {
        request = format!("{request}\n{}", message.text);
    }

    let input = CheckInput {
        page,
        page_name: Some(response.listed.name.clone()),
        mode,
        is_step: attempt.assignment().is_some(),
        deliverables: deliverables_to_check(attempt, bundle, &originals),
        originals: &originals.files,
        request: &request,
        tests: test_evidence(workspace, attempt),
        change: project_change(attempt, bundle),
    };
    let report = evidence::check(&input, sources, judge);
    let artifacts = input
        .deliverables
        .iter()
        .filter_map(|deliverable| list_unsourced_values(deliverable, &report))
        .collect();
    Some(GateRecord {
        digest: bundle.manifest.digest(),
        report,
        artifacts,
    })
}

fn test_evidence(workspace: &Workspace, attempt: &Attempt) -> Option<TestEvidence> {
    let work = attempt.project_work()?;
    Some(match &work.check {
        None => TestEvidence::NotRun,
        Some(check) if check.has_passed() => {
            TestEvidence::Passed(load_check_output(workspace, work))
        }
        Some(check) => TestEvidence::Failed(check.command.clone()),
    })
}

fn project_change(attempt: &Attempt, bundle: &Bundle) -> Option<ProjectChange> {
    attempt.project_work()?;
    let mut change = ProjectChange::default();
    for file in &bundle.files {
        if !file.listed.name.ends_with(CHANGES_DIFF_FILE) {
            change.add_artifact(&file.listed.name);
        } else if file.is_truncated {
            return None;
        } else {
            change.add_diff(file.text.as_ref()?);
        }
    }
    Some(change)
}

/// How much the gate asks of the attempt's response, or None if the gate is off.
fn gate_mode(attempt: &Attempt) -> Option<GateMode> {
    match attempt.kind() {
        AttemptKind::Action(_) => None,
        AttemptKind::Step(step) => match (step.evidence, step.kind) {
            (GateStrictness::Off, _) => None,
            // A coder hands in a diff, and is asked for no handoff page.
            _ if attempt.project_folder().is_some() => Some(GateMode::Bare),
            (GateStrictness::Strict, StepKind::Build) => Some(GateMode::Full),
            _ => Some(GateMode::Bare),
        },
        _ => Some(GateMode::Bare),
    }
}

fn deliverables_to_check<'a>(
    attempt: &Attempt,
    bundle: &'a Bundle,
    originals: &Originals,
) -> Vec<Deliverable<'a>> {
    // A reviewer who quotes a wrong figure has not claimed it.
    if attempt.is_review() {
        return Vec::new();
    }
    let mut deliverables = Vec::new();
    for file in bundle.artifacts() {
        // Code that was written without any source has nothing to be compared with.
        let is_checkable =
            evidence::is_prose_file(&file.listed.name) || !originals.files.is_empty();
        // The markup of a page that has no rendition would read as nonsense.
        let is_markup = DocumentKind::of_name(&file.listed.name).is_some() && !file.has_rendition();
        if is_checkable
            && !is_markup
            && !file.listed.is_diff()
            && let Some(text) = &file.text
        {
            deliverables.push(Deliverable {
                name: file.listed.name.clone(),
                text,
                is_truncated: file.is_truncated,
            });
        }
    }
    deliverables
}

/// None if every value in the deliverable has a source.
fn list_unsourced_values(
    deliverable: &Deliverable,
    report: &GateReport,
) -> Option<CheckedArtifact> {
    let marks = evidence::find_marked_ranges(deliverable.text, report.claims_in(&deliverable.name));
    let mut unsourced = evidence::unsourced_values(deliverable.text, &marks);
    if unsourced.is_empty() {
        return None;
    }
    unsourced.truncate(MAX_UNSOURCED_VALUES);
    Some(CheckedArtifact {
        name: deliverable.name.clone(),
        unsourced,
    })
}

/// Returns a loader that opens what the attempt may cite, and knows which files are its own output.
pub fn sources_for_attempt(
    releases: ReleaseReader,
    attempt: &Attempt,
    files: &[ListedFile],
) -> SourceLoader {
    let workspace = &releases.workspace;
    let mut own_output: Vec<PathBuf> = files
        .iter()
        .filter(|file| is_worker_output(file))
        .filter_map(ListedFile::real_path)
        .map(Path::to_owned)
        .collect();
    own_output.push(workspace.attempt_dir(&attempt.id));

    let mut inputs = input_paths(workspace, attempt);
    inputs.extend(attempt.project_folder().map(Path::to_owned));

    let page_dir = workspace.artifacts_dir(&attempt.id);
    SourceLoader::new(workspace.root(), &page_dir, &inputs, &own_output)
        .for_attempt(releases, attempt)
}

fn is_worker_output(file: &ListedFile) -> bool {
    // A job's folder holds what the worker was given as well as what it made.
    let was_given = file.origin == FileOrigin::Job && !file.is_in_artifacts();
    file.role != ManifestRole::Request && !was_given
}

/// Returns the saved record, if Sophie ran the attempt and its files still have this digest.
pub(super) fn load_current_gate_record(
    workspace: &Workspace,
    attempt: &Attempt,
    digest: &Digest,
) -> Option<GateRecord> {
    read_record(workspace, attempt)
        .filter(|record| attempt.was_run_by_sophie() && record.digest == *digest)
}

/// The files that the attempt cited when it was checked, without those that the gate found itself.
pub(super) fn load_cited_paths(workspace: &Workspace, attempt: &Attempt) -> Vec<String> {
    let Some(record) = read_record(workspace, attempt) else {
        return Vec::new();
    };
    let claims = record.report.claims.into_iter();
    claims
        .flat_map(|claim| claim.citations)
        .filter(|citation| !citation.found)
        .filter_map(|citation| citation.path)
        .collect()
}

/// None if there is no record, or it cannot be read.
fn read_record(workspace: &Workspace, attempt: &Attempt) -> Option<GateRecord> {
    let path = workspace.gate_record_file(&attempt.id);
    workspace.read_parsed(&path, parse_as).ok()?
}
