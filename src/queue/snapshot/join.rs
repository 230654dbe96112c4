//! Puts the files of one attempt together.

use jiff::{SignedDuration, Timestamp};

use super::QueueSnapshot;
use super::entry::{QueueFile, QueueFileContent};
use crate::base::error::FileProblem;
use crate::base::id::{HoldId, RequestId};
use crate::base::lock;
use crate::base::phrase::say;
use crate::base::vocabulary::{State, Vocabulary};
use crate::document::decision::{HoldHistory, LaneNotification};
use crate::queue::artifacts::DeclaredArtifact;
use crate::queue::attempt::{AbsentArtifact, Attempt, Liveness, ShortenedArtifact};
use crate::queue::hold::rules;
use crate::queue::state::StateFile;
use crate::workspace::layout::{QueuePathKind, RequestFolder};
use crate::workspace::{PathLookup, Workspace};

impl QueueSnapshot {
    fn files_affecting(&self, id: &RequestId) -> impl Iterator<Item = &QueueFile> {
        self.index.get(id).into_iter().flatten()
    }

    /// A response belongs to the request that it is named after, even if it says otherwise: that
    /// is a mismatch. Only when its name leads nowhere does its own word count.
    fn owning_attempt<'a>(&'a self, entry: &'a QueueFile) -> Option<&'a RequestId> {
        let stem = entry.id_from_path()?;
        if entry.id_from_content() == Some(stem)
            || matches!(entry.kind, QueuePathKind::Request { .. })
        {
            return entry.id_from_content().or(Some(stem));
        }
        let namesakes = || {
            self.files_affecting(stem)
                .filter(|other| other.id_from_path() == Some(stem))
        };
        let request = namesakes().find(|other| matches!(other.kind, QueuePathKind::Request { .. }));
        let state = namesakes().find(|other| matches!(other.kind, QueuePathKind::State { .. }));
        request
            .or(state)
            .unwrap_or(entry)
            .id_from_content()
            .or(Some(stem))
    }

    /// The attempt as its own files show it, and the problems that no single file shows.
    pub(super) fn assemble_attempt(&self, id: &RequestId) -> Option<(Attempt, Vec<FileProblem>)> {
        let aliases = self
            .files_affecting(id)
            .filter_map(|entry| entry.id_from_path())
            .filter(|stem| *stem != id);
        let near = self
            .files_affecting(id)
            .chain(aliases.flat_map(|stem| self.files_affecting(stem)));
        let mut own: Vec<_> = near
            .filter(|entry| self.owning_attempt(entry) == Some(id))
            .collect();
        // Of two copies, the one that has been dealt with, or else the one named after the id, counts.
        let rank = |entry: &QueueFile| {
            (
                tray(entry),
                entry.id_from_path() != Some(id),
                matches!(entry.kind, QueuePathKind::State { .. }),
            )
        };
        let path = |entry: &QueueFile| entry.location().path().into_os_string();
        own.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| path(a).cmp(&path(b))));
        own.dedup_by_key(|entry| entry.location());

        let mut attempt = Attempt::new(id.clone());
        let mut problems = Vec::new();
        for entry in own {
            let place = entry.location();
            let first = match (&entry.content, &entry.kind) {
                (QueueFileContent::Request(filed), QueuePathKind::Request { lane, tray, .. }) => {
                    if attempt.request_file.is_none() {
                        (attempt.request_folder, attempt.goal) =
                            (Some(*tray), filed.doc.goal.clone());
                        attempt.lane = lane.clone().or_else(|| filed.doc.lane.clone());
                    }
                    &attempt
                        .request_file
                        .get_or_insert_with(|| filed.clone())
                        .location
                }
                (QueueFileContent::Response(filed), QueuePathKind::Response { lane, .. }) => {
                    attempt.lane = attempt.lane.take().or_else(|| lane.clone());
                    &attempt
                        .response_file
                        .get_or_insert_with(|| filed.clone())
                        .location
                }
                (QueueFileContent::State(filed), _) => {
                    &attempt
                        .state_file
                        .get_or_insert_with(|| filed.clone())
                        .location
                }
                _ => {
                    attempt.has_unreadable_file = true;
                    continue;
                }
            };
            // A request that is on its way to `done` may be seen at both ends.
            if first != place
                && [first, place]
                    .iter()
                    .all(|copy| self.workspace.abs(copy.path()).exists())
            {
                let cause = say!("problem.duplicate", id = id, other = first.path().display());
                problems.push(FileProblem {
                    path: place.path(),
                    line: None,
                    cause,
                });
            }
        }
        if attempt.request_file.is_none()
            && attempt.response_file.is_none()
            && attempt.state_file.is_none()
        {
            return None;
        }
        attempt.has_unreadable_file |= !problems.is_empty();
        attempt.in_own_lane = attempt
            .lane
            .as_ref()
            .is_some_and(|lane| self.config.settings.runs_lane(lane));
        let is_decided = self
            .files_affecting(id)
            .any(|entry| matches!(entry.kind, QueuePathKind::DecisionRecord { .. }));
        if is_decided {
            attempt.result_history = self.history(&attempt, &HoldId::for_result(id));
            attempt.stop_history = self.history(&attempt, &HoldId::for_stop(id));
        }
        for (hold, history) in is_decided
            .then(|| attempt.hold_histories())
            .into_iter()
            .flatten()
        {
            // Once a person has decided, it stays in the history and needs nothing more.
            for (number, record, why) in history
                .forged_decisions()
                .filter(|_| history.applied_decision().is_none())
            {
                let cause = say!("problem.forged", by = &record.by, why = why.label());
                problems.push(FileProblem {
                    path: self.workspace.decision_record_file(&hold, number),
                    line: None,
                    cause,
                });
            }
            if let Some((made, LaneNotification::Failed(error))) = &history.lane_notification {
                let cause = say!("problem.undelivered", id = &hold, error = error);
                problems.push(FileProblem {
                    path: self.workspace.decision_record_file(&hold, made.number),
                    line: None,
                    cause,
                });
            }
        }
        attempt.superseded_by = self.successor(&attempt);
        if attempt.in_own_lane && attempt.is_in_progress() {
            attempt.liveness = if !is_unsupervised(&self.workspace, &attempt) {
                Liveness::Supervised
            } else if attempt.is_running_remotely() {
                Liveness::RemoteUnsupervised
            } else {
                Liveness::Lost
            };
        }
        note_artifacts(&self.workspace, &mut attempt);
        problems.extend(warning(&attempt));
        Some((attempt, problems))
    }

    fn history(&self, attempt: &Attempt, wanted: &HoldId) -> HoldHistory {
        let (mut records, mut others) = (Vec::new(), Vec::new());
        for entry in self.files_affecting(&attempt.id) {
            let QueuePathKind::DecisionRecord { hold, number } = &entry.kind else {
                continue;
            };
            if hold != wanted {
                continue;
            }
            // A record copied from another hold says nothing about this one.
            let record = entry.record().filter(|record| record.hold == *wanted);
            let is_of = |id: RequestId| {
                id != attempt.id && record.is_some_and(|record| record.request_id == id)
            };
            if wanted.possible_request_ids().any(is_of) {
                others.push(*number);
            } else {
                records.push((*number, record.cloned()));
            }
        }
        others.into_iter().fold(
            HoldHistory::from_records(records, attempt.is_escalated_by_verdict()),
            HoldHistory::with_number_reserved,
        )
    }

    /// The request that says it supersedes this one. Two that name each other cancel out.
    fn successor(&self, attempt: &Attempt) -> Option<RequestId> {
        let own_claim = attempt
            .parsed_request()
            .and_then(|request| request.supersedes.as_ref());
        let requests = self
            .files_affecting(&attempt.id)
            .filter_map(|entry| entry.request())
            .map(|filed| &filed.doc);
        let later = requests.filter(|other| {
            other.supersedes.as_ref() == Some(&attempt.id) && Some(&other.id) != own_claim
        });
        later.map(|other| &other.id).max().cloned()
    }
}

/// What its request says to no effect. It stops nothing. Most requests have run before anyone looks, so it stays
/// listed for a day, and for as long as the request waits.
fn warning(attempt: &Attempt) -> Option<FileProblem> {
    let request = attempt.request_file.as_ref()?;
    let flaw = request.doc.warnings.first()?;
    let is_recent =
        Timestamp::now().duration_since(attempt.updated_at()) < SignedDuration::from_hours(24);
    let is_current =
        is_recent || attempt.has_state(State::Queued) || rules::derive_hold(attempt).is_some();
    if !is_current
        || attempt.superseded_by.is_some()
        || attempt.result_history.applied_decision().is_some()
    {
        return None;
    }
    Some(flaw.clone().in_file(request.path()))
}

fn tray(entry: &QueueFile) -> Option<RequestFolder> {
    match entry.kind {
        QueuePathKind::Request { tray, .. } => Some(tray),
        _ => None,
    }
}

fn is_unsupervised(workspace: &Workspace, attempt: &Attempt) -> bool {
    let Some(file) = &attempt.state_file else {
        return false;
    };
    // A supervisor settles the state before it lets go, so the state is read again after the lock.
    let still_live = || {
        let state = workspace
            .read_parsed(&file.path(), StateFile::parse)
            .ok()
            .flatten()
            .and_then(|file| file.state.known());
        matches!(state, Some(State::Running | State::Verifying))
    };
    file.path()
        .parent()
        .is_some_and(|dir| lock::is_unlocked(&workspace.abs(dir)))
        && still_live()
}

/// Notes which of the listed artifacts are not there, and which were found only without their remarks.
fn note_artifacts(workspace: &Workspace, attempt: &mut Attempt) {
    for DeclaredArtifact {
        name,
        original_entry: written,
        lookup: found,
    } in workspace.declared_artifacts(attempt)
    {
        match found {
            PathLookup::Inside(_) => {
                attempt
                    .shortened_artifacts
                    .extend(written.map(|written| ShortenedArtifact {
                        declared_as: written,
                        name,
                    }))
            }
            PathLookup::Missing if workspace.symlink_path(&name).is_some() => {
                attempt.absent_artifacts.push(AbsentArtifact::Link(name))
            }
            PathLookup::Missing => attempt.absent_artifacts.push(AbsentArtifact::Missing(name)),
            PathLookup::Outside => attempt.absent_artifacts.push(AbsentArtifact::Outside(name)),
        }
    }
}
