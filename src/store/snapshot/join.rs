//! Puts the files of one attempt together.

use jiff::{SignedDuration, Timestamp};

use super::Snapshot;
use super::entry::{Content, Entry};
use crate::hub;
use crate::model::attempt::{Absence, Attempt, Shortened, Tray};
use crate::model::decision::{Delivery, History};
use crate::model::error::Problem;
use crate::model::id::{HoldId, RequestId};
use crate::model::phrase::say;
use crate::model::state::StateFile;
use crate::model::words::{State, Vocabulary};
use crate::store::layout::Slot;
use crate::store::{Declared, Found, Workspace, lock};

impl Snapshot {
    fn about(&self, id: &RequestId) -> impl Iterator<Item = &Entry> {
        self.index.get(id).into_iter().flatten()
    }

    /// A response belongs to the request that it is named after, even if it says otherwise: that
    /// is a mismatch. Only when its name leads nowhere does its own word count.
    fn owner<'a>(&'a self, entry: &'a Entry) -> Option<&'a RequestId> {
        let stem = entry.stem()?;
        if entry.declared() == Some(stem) || matches!(entry.slot, Slot::Request { .. }) {
            return entry.declared().or(Some(stem));
        }
        let namesakes = || self.about(stem).filter(|other| other.stem() == Some(stem));
        let request = namesakes().find(|other| matches!(other.slot, Slot::Request { .. }));
        let state = namesakes().find(|other| matches!(other.slot, Slot::State { .. }));
        request.or(state).unwrap_or(entry).declared().or(Some(stem))
    }

    /// The attempt as its own files show it, and the problems that no single file shows.
    pub(super) fn join(&self, id: &RequestId) -> Option<(Attempt, Vec<Problem>)> {
        let aliases = self.about(id).filter_map(|entry| entry.stem()).filter(|stem| *stem != id);
        let near = self.about(id).chain(aliases.flat_map(|stem| self.about(stem)));
        let mut own: Vec<_> = near.filter(|entry| self.owner(entry) == Some(id)).collect();
        // Of two copies, the one that has been dealt with, or else the one named after the id, counts.
        let rank = |entry: &Entry| (tray(entry), entry.stem() != Some(id), matches!(entry.slot, Slot::State { .. }));
        let path = |entry: &Entry| entry.place().path().into_os_string();
        own.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| path(a).cmp(&path(b))));
        own.dedup_by_key(|entry| entry.place());

        let mut attempt = Attempt::new(id.clone());
        let mut problems = Vec::new();
        for entry in own {
            let place = entry.place();
            let first = match (&entry.content, &entry.slot) {
                (Content::Request(filed), Slot::Request { lane, tray, .. }) => {
                    if attempt.request.is_none() {
                        (attempt.tray, attempt.goal) = (Some(*tray), filed.doc.goal.clone());
                        attempt.lane = lane.clone().or_else(|| filed.doc.lane.clone());
                    }
                    &attempt.request.get_or_insert_with(|| filed.clone()).place
                }
                (Content::Response(filed), Slot::Response { lane, .. }) => {
                    attempt.lane = attempt.lane.take().or_else(|| lane.clone());
                    &attempt.response.get_or_insert_with(|| filed.clone()).place
                }
                (Content::State(filed), _) => &attempt.state_file.get_or_insert_with(|| filed.clone()).place,
                _ => {
                    attempt.troubled = true;
                    continue;
                }
            };
            // A request that is on its way to `done` may be seen at both ends.
            if first != place && [first, place].iter().all(|copy| self.workspace.abs(copy.path()).exists()) {
                let cause = say!("problem.duplicate", id = id, other = first.path().display());
                problems.push(Problem { path: place.path(), line: None, cause });
            }
        }
        if attempt.request.is_none() && attempt.response.is_none() && attempt.state_file.is_none() {
            return None;
        }
        attempt.troubled |= !problems.is_empty();
        attempt.run_here = attempt.lane.as_ref().is_some_and(|lane| self.config.settings.runs(lane));
        let is_decided = self.about(id).any(|entry| matches!(entry.slot, Slot::Record { .. }));
        if is_decided {
            attempt.on_result = self.history(&attempt, &HoldId::on_result(id));
            attempt.on_stop = self.history(&attempt, &HoldId::on_stop(id));
        }
        for (hold, history) in is_decided.then(|| attempt.histories()).into_iter().flatten() {
            // Once a person has decided, it stays in the history and needs nothing more.
            for (number, record, why) in history.forged().filter(|_| history.applied().is_none()) {
                let cause = say!("problem.forged", by = &record.by, why = why.label());
                problems.push(Problem { path: self.workspace.record(&hold, number), line: None, cause });
            }
            if let Some((made, Delivery::Failed(error))) = &history.delivery {
                let cause = say!("problem.undelivered", id = &hold, error = error);
                problems.push(Problem { path: self.workspace.record(&hold, made.number), line: None, cause });
            }
        }
        attempt.superseded_by = self.successor(&attempt);
        if attempt.run_here && attempt.is_live() && is_unsupervised(&self.workspace, &attempt) {
            (attempt.adrift, attempt.lost) = (attempt.is_away(), !attempt.is_away());
        }
        note_artifacts(&self.workspace, &mut attempt);
        problems.extend(warning(&attempt));
        Some((attempt, problems))
    }

    fn history(&self, attempt: &Attempt, wanted: &HoldId) -> History {
        let (mut records, mut others) = (Vec::new(), Vec::new());
        for entry in self.about(&attempt.id) {
            let Slot::Record { hold, number } = &entry.slot else { continue };
            if hold != wanted {
                continue;
            }
            // A record copied from another hold says nothing about this one.
            let record = entry.record().filter(|record| record.hold == *wanted);
            let is_of = |id: RequestId| id != attempt.id && record.is_some_and(|record| record.request_id == id);
            if wanted.requests().any(is_of) {
                others.push(*number);
            } else {
                records.push((*number, record.cloned()));
            }
        }
        others.into_iter().fold(History::of(records, attempt.starts_escalated()), History::sharing)
    }

    /// The request that says it supersedes this one. Two that name each other cancel out.
    fn successor(&self, attempt: &Attempt) -> Option<RequestId> {
        let own_claim = attempt.asked().and_then(|request| request.supersedes.as_ref());
        let requests = self.about(&attempt.id).filter_map(|entry| entry.request()).map(|filed| &filed.doc);
        let later =
            requests.filter(|other| other.supersedes.as_ref() == Some(&attempt.id) && Some(&other.id) != own_claim);
        later.map(|other| &other.id).max().cloned()
    }
}

/// What its request says to no effect. It stops nothing. Most requests have run before anyone looks, so it stays
/// listed for a day, and for as long as the request waits.
fn warning(attempt: &Attempt) -> Option<Problem> {
    let request = attempt.request.as_ref()?;
    let flaw = request.doc.warnings.first()?;
    let is_recent = Timestamp::now().duration_since(attempt.updated()) < SignedDuration::from_hours(24);
    let is_current = is_recent || attempt.is(State::Queued) || hub::hold(attempt).is_some();
    if !is_current || attempt.superseded_by.is_some() || attempt.on_result.applied().is_some() {
        return None;
    }
    Some(flaw.clone().in_file(request.path()))
}

fn tray(entry: &Entry) -> Option<Tray> {
    match entry.slot {
        Slot::Request { tray, .. } => Some(tray),
        _ => None,
    }
}

fn is_unsupervised(workspace: &Workspace, attempt: &Attempt) -> bool {
    let Some(file) = &attempt.state_file else { return false };
    // A supervisor settles the state before it lets go, so the state is read again after the lock.
    let still_live = || {
        let state = workspace.read(&file.path(), StateFile::read).ok().flatten().and_then(|file| file.state.known());
        matches!(state, Some(State::Running | State::Verifying))
    };
    file.path().parent().is_some_and(|dir| lock::is_free(&workspace.abs(dir))) && still_live()
}

/// Notes which of the listed artifacts are not there, and which were found only without their remarks.
fn note_artifacts(workspace: &Workspace, attempt: &mut Attempt) {
    for Declared { name, written, found } in workspace.declared_artifacts(attempt) {
        match found {
            Found::At(_) => attempt.shortened.extend(written.map(|written| Shortened { written, name })),
            Found::Missing if workspace.link_at(&name).is_some() => attempt.absent.push(Absence::Link(name)),
            Found::Missing => attempt.absent.push(Absence::Missing(name)),
            Found::Outside => attempt.absent.push(Absence::Outside(name)),
        }
    }
}
