//! Puts one attempt together from its files, its lock and its artifacts.
//!
//! A file's name and its text can give different ids, and two files can claim the same place, so
//! this first decides which files belong to the attempt.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::QueueSnapshot;
use super::entry::{QueueFile, QueueFileContent};
use crate::base::error::FileProblem;
use crate::base::id::{HoldId, RequestId};
use crate::base::lock;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::document::decision::{HoldHistory, LaneNotification};
use crate::queue::attempt::{AbsentArtifact, Attempt, Liveness, ShortenedArtifact};
use crate::queue::hold::rules;
use crate::queue::state::StateFile;
use crate::workspace::layout::QueuePathKind;
use crate::workspace::{PathLookup, Workspace};

/// A request's warning stays listed for this long after the attempt last changed.
const WARNING_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

impl QueueSnapshot {
    /// Returns the attempt as its own files show it, and the problems that no single file shows.
    /// Returns None if it has no readable request, response or state.
    pub(super) fn assemble_attempt(&self, id: &RequestId) -> Option<(Attempt, Vec<FileProblem>)> {
        let mut attempt = Attempt::new(id.clone());
        let mut problems = self.attach_own_files(&mut attempt);
        if attempt.request_file.is_none()
            && attempt.response_file.is_none()
            && attempt.state_file.is_none()
        {
            return None;
        }

        let settings = &self.config.settings;
        attempt.in_own_lane = attempt
            .lane
            .as_ref()
            .is_some_and(|lane| settings.runs_lane(lane));
        if self.has_decision_records(id) {
            attempt.result_history = self.hold_history(&attempt, &HoldId::for_result(id));
            attempt.stop_history = self.hold_history(&attempt, &HoldId::for_stop(id));
            problems.extend(decision_problems(&self.workspace, &attempt));
        }
        attempt.superseded_by = self.successor(&attempt);
        attempt.liveness = check_liveness(&self.workspace, &attempt);
        check_artifacts(&self.workspace, &mut attempt);

        if let Some(warning) = request_warning(&attempt) {
            problems.push(warning);
        }
        Some((attempt, problems))
    }

    /// Gives the attempt its request, response and state. Returns a problem for each second copy.
    fn attach_own_files(&self, attempt: &mut Attempt) -> Vec<FileProblem> {
        let id = attempt.id.clone();
        let exists = |location: &Path| self.workspace.abs(location).exists();

        let mut problems = Vec::new();
        for file in self.own_files(&id) {
            let location = file.location();
            let Some(kept) = attach_file(attempt, file) else {
                attempt.has_unreadable_file = true;
                continue;
            };
            // A request that is on its way to `done` may have been seen at both ends, so it is a
            // duplicate only if both copies still exist.
            if kept != location && exists(kept) && exists(location) {
                let cause = say!("problem.duplicate", id = &id, other = kept.display());
                problems.push(file_problem(location.to_owned(), cause));
                attempt.has_unreadable_file = true;
            }
        }
        problems
    }

    /// Returns the files that belong to the attempt. Of two copies, the one that counts comes
    /// first: the one that has left the inbox, or else the one that is named after the id.
    fn own_files(&self, id: &RequestId) -> Vec<&QueueFile> {
        let direct = self.files_affecting(id);
        let mut files: Vec<&QueueFile> = direct.iter().collect();
        // A request may be named otherwise than its id, and its other files then share that name.
        for stem in direct.iter().filter_map(QueueFile::id_from_path) {
            if stem != id {
                files.extend(self.files_affecting(stem));
            }
        }
        files.retain(|file| self.owning_attempt(file) == Some(id));

        let rank = |file: &QueueFile| {
            let is_named_otherwise = file.id_from_path() != Some(id);
            (
                file.kind.request_folder(),
                is_named_otherwise,
                file.has_state_path(),
            )
        };
        let path = |file: &QueueFile| file.location().as_os_str().to_owned();
        files.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| path(a).cmp(&path(b))));
        files.dedup_by_key(|file| file.location());
        files
    }

    /// A response belongs to the request that it is named after, even if its text says otherwise,
    /// which is then a mismatch. Its text counts only where no request or state shares its name.
    fn owning_attempt<'a>(&'a self, file: &'a QueueFile) -> Option<&'a RequestId> {
        let stem = file.id_from_path()?;
        if file.id_from_content() == Some(stem) || file.has_request_path() {
            return Some(file.id_from_content().unwrap_or(stem));
        }
        let namesakes = || {
            self.files_affecting(stem)
                .iter()
                .filter(|other| other.id_from_path() == Some(stem))
        };
        let deciding_file = namesakes()
            .find(|other| other.has_request_path())
            .or_else(|| namesakes().find(|other| other.has_state_path()))
            .unwrap_or(file);
        Some(deciding_file.id_from_content().unwrap_or(stem))
    }

    fn has_decision_records(&self, id: &RequestId) -> bool {
        self.files_affecting(id)
            .iter()
            .any(|file| matches!(file.kind, QueuePathKind::DecisionRecord { .. }))
    }

    fn hold_history(&self, attempt: &Attempt, wanted: &HoldId) -> HoldHistory {
        let mut records = Vec::new();
        let mut numbers_of_other_attempt = Vec::new();
        for file in self.files_affecting(&attempt.id) {
            let QueuePathKind::DecisionRecord { hold, number } = &file.kind else {
                continue;
            };
            if hold != wanted {
                continue;
            }
            // A record copied from another hold says nothing about this one.
            let record = file.record().filter(|record| record.hold == *wanted);
            // The stop of `bot` and the result of `bot.stop` share one hold id.
            let is_of_other_attempt = record.is_some_and(|record| {
                record.request_id != attempt.id
                    && wanted
                        .possible_request_ids()
                        .any(|id| id == record.request_id)
            });
            if is_of_other_attempt {
                numbers_of_other_attempt.push(*number);
            } else {
                records.push((*number, record.cloned()));
            }
        }

        let mut history = HoldHistory::from_records(records, attempt.is_escalated_by_verdict());
        for number in numbers_of_other_attempt {
            history = history.with_number_reserved(number);
        }
        history
    }

    /// Returns the request that says it supersedes this attempt. Two that name each other cancel
    /// out.
    fn successor(&self, attempt: &Attempt) -> Option<RequestId> {
        let predecessor = attempt
            .parsed_request()
            .and_then(|request| request.supersedes.as_ref());
        self.files_affecting(&attempt.id)
            .iter()
            .filter_map(QueueFile::request)
            .filter(|other| other.supersedes.as_ref() == Some(&attempt.id))
            .map(|other| &other.id)
            .filter(|id| Some(*id) != predecessor)
            .max()
            .cloned()
    }
}

/// Makes `file` the attempt's request, response or state, unless it has one. Returns the location
/// of the one that it has afterwards, or None if `file` is unreadable.
fn attach_file<'a>(attempt: &'a mut Attempt, file: &QueueFile) -> Option<&'a Path> {
    match (&file.content, &file.kind) {
        (QueueFileContent::Request(request), QueuePathKind::Request { lane, folder, .. }) => {
            if attempt.request_file.is_none() {
                attempt.request_folder = Some(*folder);
                attempt.goal = request.document.goal.clone();
                attempt.lane = lane.clone().or_else(|| request.document.lane.clone());
            }
            let kept = attempt.request_file.get_or_insert_with(|| request.clone());
            Some(&kept.location)
        }
        (QueueFileContent::Response(response), QueuePathKind::Response { lane, .. }) => {
            if attempt.lane.is_none() {
                attempt.lane = lane.clone();
            }
            let kept = attempt
                .response_file
                .get_or_insert_with(|| response.clone());
            Some(&kept.location)
        }
        (QueueFileContent::State(state), _) => {
            let kept = attempt.state_file.get_or_insert_with(|| state.clone());
            Some(&kept.location)
        }
        _ => None,
    }
}

/// Lists the forged decisions, and those that could not be passed on to a watched lane.
fn decision_problems(workspace: &Workspace, attempt: &Attempt) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    for (hold, history) in attempt.hold_histories() {
        // Once a person has decided, a forgery stays in the history and needs no more attention.
        if history.applied_decision().is_none() {
            for (number, record, forgery) in history.forged_decisions() {
                let cause = say!("problem.forged", by = &record.by, why = forgery.label());
                problems.push(file_problem(
                    workspace.decision_record_file(&hold, number),
                    cause,
                ));
            }
        }
        if let Some((decision, LaneNotification::Failed(error))) = &history.lane_notification {
            let cause = say!("problem.undelivered", id = &hold, error = error);
            problems.push(file_problem(
                workspace.decision_record_file(&hold, decision.number),
                cause,
            ));
        }
    }
    problems
}

fn check_liveness(workspace: &Workspace, attempt: &Attempt) -> Liveness {
    if !attempt.in_own_lane || !attempt.is_in_progress() {
        Liveness::AsRecorded
    } else if !is_unsupervised(workspace, attempt) {
        Liveness::Supervised
    } else if attempt.is_running_remotely() {
        Liveness::RemoteUnsupervised
    } else {
        Liveness::Lost
    }
}

/// Whether nobody holds the attempt's lock, though its state says that it is in progress.
fn is_unsupervised(workspace: &Workspace, attempt: &Attempt) -> bool {
    let Some(state_file) = &attempt.state_file else {
        return false;
    };
    let path = state_file.path();
    if !path
        .parent()
        .is_some_and(|dir| lock::is_unlocked(&workspace.abs(dir)))
    {
        return false;
    }
    // A supervisor writes the final state before it lets go of the lock, so the state is read
    // again.
    let state = workspace
        .read_parsed_if_valid(&path, StateFile::parse)
        .and_then(|file| file.state.known());
    matches!(state, Some(State::Running | State::Verifying))
}

/// Notes which of the listed artifacts are not there, and which were found only without their
/// remarks.
fn check_artifacts(workspace: &Workspace, attempt: &mut Attempt) {
    for artifact in workspace.declared_artifacts(attempt) {
        let name = artifact.name;
        match artifact.lookup {
            PathLookup::Inside(_) => {
                if let Some(declared_as) = artifact.original_entry {
                    attempt
                        .shortened_artifacts
                        .push(ShortenedArtifact { declared_as, name });
                }
            }
            PathLookup::Missing if workspace.symlink_path(&name).is_some() => {
                attempt.absent_artifacts.push(AbsentArtifact::Link(name))
            }
            PathLookup::Missing => attempt.absent_artifacts.push(AbsentArtifact::Missing(name)),
            PathLookup::Outside => attempt.absent_artifacts.push(AbsentArtifact::Outside(name)),
        }
    }
}

/// Reports the first thing in the request that has had no effect. Such a warning stops nothing, and
/// most requests have run before anyone looks. So it stays listed for a day, and for as long as the
/// attempt is queued or held.
fn request_warning(attempt: &Attempt) -> Option<FileProblem> {
    let request = attempt.request_file.as_ref()?;
    let warning = request.document.warnings.first()?;
    if attempt.superseded_by.is_some() || attempt.result_history.applied_decision().is_some() {
        return None;
    }
    let is_recent = Timestamp::now().duration_since(attempt.updated_at()) < WARNING_LIFETIME;
    if is_recent || attempt.has_state(State::Queued) || rules::derive_hold(attempt).is_some() {
        Some(warning.clone().in_file(request.path()))
    } else {
        None
    }
}

fn file_problem(path: PathBuf, cause: Phrase) -> FileProblem {
    FileProblem {
        path,
        line: None,
        cause,
    }
}
