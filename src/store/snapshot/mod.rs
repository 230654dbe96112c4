//! The queue as it stands on disk, kept up to date one file at a time.
//!
//! [`Snapshot::refresh`] and [`Snapshot::rescan`] read files; [`Snapshot::settle`] then works out
//! again only the attempts that those files bear on. Nothing here writes.

mod entry;
mod join;
mod responses;
mod scan;
mod tasks;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use thin_vec::ThinVec;

use super::config::Config;
use super::layout::Slot;
use super::{Workspace, parallel};
use crate::hub::{self, Item};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Problem, Result};
use crate::model::goal::Goal;
use crate::model::id::{GoalId, LaneName, RequestId, TaskId};
use crate::model::phrase::say;
use entry::{Content, Entry, Look, look};
pub use scan::{Listing, Part};

type GoalKey = (Option<LaneName>, GoalId);

/// An attempt that is new or different, or that is gone.
pub type Changed = (RequestId, Option<Arc<Item>>);

pub struct Snapshot {
    pub workspace: Workspace,
    pub config: Arc<Config>,
    /// The files that can bear on each attempt.
    index: HashMap<RequestId, ThinVec<Entry>>,
    items: HashMap<RequestId, Arc<Item>>,
    goals: HashMap<GoalKey, Lineage>,
    flawed: HashMap<PathBuf, Entry>,
    of_attempts: HashMap<RequestId, Vec<Problem>>,
    unlisted: Vec<Problem>,
    stale: HashSet<RequestId>,
    /// For each task, the attempts whose holds close when it stops.
    held: HashMap<TaskId, HashSet<RequestId>>,
    /// Other signers count than when the records were read.
    is_trust_stale: bool,
}

/// A goal's attempts, and its own file.
#[derive(Default)]
struct Lineage {
    attempts: Box<[RequestId]>,
    file: Option<Box<Entry>>,
}

impl Snapshot {
    pub fn empty(workspace: Workspace, config: Arc<Config>) -> Self {
        let (index, items, goals, flawed, of_attempts, unlisted, stale, held, is_trust_stale) = Default::default();
        Self { workspace, config, index, items, goals, flawed, of_attempts, unlisted, stale, held, is_trust_stale }
    }

    pub fn load(workspace: Workspace, config: Arc<Config>) -> Self {
        let mut snapshot = Self::empty(workspace, config);
        let (listing, share) = (snapshot.list(), Self::empty(snapshot.workspace.clone(), snapshot.config.clone()));
        // The threads read the next part while this one puts the last together.
        parallel::stream(
            &listing.parts(),
            |part| share.look_at(part),
            |looks| {
                looks.into_iter().for_each(|(path, found)| drop(snapshot.take(&path, found)));
                snapshot.settle();
            },
        );
        snapshot
    }

    /// The attempt of the request at `path`, as that file alone shows it.
    pub fn of_request(workspace: &Workspace, config: &Arc<Config>, path: &Path) -> Option<Attempt> {
        let mut snapshot = Self::empty(workspace.clone(), config.clone());
        snapshot.refresh(path);
        snapshot.settle().into_iter().find_map(|(_, item)| Some(item?.attempt.clone()))
    }

    /// One attempt as it stands this instant, at a cost that does not grow with the queue.
    pub fn reread(workspace: &Workspace, config: &Arc<Config>, attempt: &Attempt) -> Result<Item> {
        let mut snapshot = Self::empty(workspace.clone(), config.clone());
        for path in snapshot.near(attempt) {
            snapshot.refresh(&path);
        }
        snapshot.settle();
        let item = snapshot.get(&attempt.id).ok_or_else(|| Error::refused(say!("error.gone", path = &attempt.id)))?;
        let mut fresh = item.attempt.clone();
        // Only a look at the whole queue finds a successor under a name of its own.
        fresh.superseded_by = attempt.superseded_by.clone().or(fresh.superseded_by);
        Ok(Item::new(fresh))
    }

    /// The revision that `attempt` replaces, as it stands this instant.
    pub fn predecessor(workspace: &Workspace, config: &Arc<Config>, attempt: &Attempt) -> Option<Attempt> {
        let known = Attempt {
            lane: attempt.lane.clone(),
            goal: attempt.goal.clone(),
            superseded_by: Some(attempt.id.clone()),
            ..Attempt::new(attempt.asked()?.supersedes.clone()?)
        };
        // A request may name any other as the one that it replaces.
        Some(Self::reread(workspace, config, &known).ok()?.attempt).filter(|earlier| earlier.goal == attempt.goal)
    }

    /// The revisions before `attempt`, the latest first.
    pub fn predecessors<'a>(
        workspace: &'a Workspace,
        config: &'a Arc<Config>,
        attempt: &Attempt,
    ) -> impl Iterator<Item = Attempt> + use<'a> {
        // Requests that name each other as the one replaced would never end.
        const FURTHEST: usize = 1000;
        let before = |attempt: &Attempt| Self::predecessor(workspace, config, attempt);
        let mut later = Some(attempt.clone());
        std::iter::from_fn(move || {
            later = before(later.as_ref()?);
            later.clone()
        })
        .take(FURTHEST)
    }

    pub fn near(&self, attempt: &Attempt) -> Vec<PathBuf> {
        scan::near(&self.workspace, attempt)
    }

    pub fn get(&self, id: &str) -> Option<&Arc<Item>> {
        self.items.get(id)
    }

    pub fn items(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.items.values()
    }

    pub fn goal_file(&self, attempt: &Attempt) -> Option<&Goal> {
        self.goals.get(&goal_key(attempt))?.file.as_ref()?.goal()
    }

    pub fn problems(&self) -> Vec<Problem> {
        let flawed = self.flawed.iter().filter_map(|(path, entry)| match &entry.slot {
            // What else lies in another dispatcher's inbox is its own affair.
            Slot::Stray { lane } if !self.config.settings.runs(lane) => None,
            _ => Some(entry.flaw()?.clone().in_file(path)),
        });
        let others = self.config.problems.iter().chain(&self.unlisted).chain(self.of_attempts.values().flatten());
        let by_path: BTreeMap<_, _> =
            flawed.chain(others.cloned()).map(|problem| (problem.path.clone(), problem)).collect();
        by_path.into_values().collect()
    }

    pub fn set_config(&mut self, config: Config) {
        if config.settings.dispatch.lanes != self.config.settings.dispatch.lanes {
            self.stale.extend(self.items.keys().cloned());
        }
        self.is_trust_stale |= config.signing != self.config.signing;
        if config != *self.config {
            self.config = config.into();
        }
    }

    /// Reads one file again, if it is one of the queue's.
    pub fn refresh(&mut self, path: &Path) {
        // Two writes within one tick of the file system's clock leave the same stamp.
        if let Some(slot) = self.workspace.slot(path) {
            self.take(path, look(&self.workspace, &self.config, path, slot, None));
        }
    }

    /// Has an attempt worked out again, for what no file event tells: locks and artifacts.
    pub fn recheck(&mut self, id: &RequestId) {
        self.stale.insert(id.clone());
    }

    /// Every path that may be a document.
    pub fn list(&mut self) -> Listing {
        let listing;
        (listing, self.unlisted) = scan::everything(&self.workspace);
        listing
    }

    /// Whether an inbox or an outbox has more than so many files.
    pub fn has_more_than(&self, files: usize) -> bool {
        scan::is_large(&self.workspace, files)
    }

    /// Reads the requests that are in the inboxes, and some that have been answered, up to `most` of each.
    pub fn glance(&mut self, most: usize) {
        for attempt in scan::some(&self.workspace, most) {
            self.near(&attempt).iter().for_each(|path| self.refresh(path));
        }
    }

    /// What was last read from `path`.
    fn known(&self, slot: &Slot, path: &Path) -> Option<&Entry> {
        let is_it = |entry: &&Entry| entry.place().is(path);
        match slot {
            Slot::Goal { lane, stem } => {
                let file = self.goals.get(&(Some(lane.clone()), stem.clone())).and_then(|goal| goal.file.as_deref());
                file.filter(is_it).or_else(|| self.flawed.get(path))
            }
            Slot::Stray { .. } => self.flawed.get(path),
            _ => self.index.get(slot.name())?.iter().find(is_it),
        }
    }

    fn look_at(&self, part: &Part) -> Vec<(PathBuf, Look)> {
        let look_once = |path: PathBuf| {
            let slot = self.workspace.slot(&path)?;
            let is_current = !(self.is_trust_stale && matches!(slot, Slot::Record { .. }));
            let known = self.known(&slot, &path).filter(|_| is_current).and_then(|entry| entry.stamp);
            let found = look(&self.workspace, &self.config, &path, slot, known);
            (!matches!(found, Look::Same)).then_some((path, found))
        };
        let mut looks: Vec<_> = part.paths().filter_map(look_once).collect();
        // A request may have been settled since it was listed.
        let gone = looks.iter().filter(|(_, found)| matches!(found, Look::Gone));
        let moved: Vec<_> = gone.flat_map(|(path, _)| self.workspace.settled_places(path)).collect();
        looks.extend(moved.into_iter().filter_map(look_once));
        looks
    }

    /// Reads those of the files that have changed, on every core, and returns their paths.
    pub fn read(&mut self, parts: &[Part]) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, found) in parallel::map(parts, |part| self.look_at(part)).into_iter().flatten() {
            let is_there = matches!(found, Look::New(_));
            // One with no stamp is read each time, changed or not.
            let is_news = self.take(&path, found).map_or(is_there, |old| old.stamp.is_some() && !self.is_trust_stale);
            changed.extend(is_news.then_some(path));
        }
        changed
    }

    /// Reads every file that has changed or is gone, and returns their paths.
    pub fn rescan(&mut self) -> Vec<PathBuf> {
        let listing = self.list();
        let mut changed = self.read(&listing.parts());
        let listed = listing.index();
        let of_goals = self.goals.values().filter_map(|goal| goal.file.as_deref());
        let entries = self.index.values().flatten().chain(of_goals).chain(self.flawed.values());
        for path in entries.map(|entry| entry.place().path()).filter(|path| !listed(path)).collect::<HashSet<_>>() {
            self.refresh(&path);
            changed.push(path);
        }
        self.is_trust_stale = false;
        let has_artifacts =
            |item: &&Arc<Item>| item.attempt.answered().is_some_and(|response| !response.artifacts.is_empty());
        let current = self.items.values().filter(|item| item.attempt.superseded_by.is_none());
        self.stale.extend(current.filter(has_artifacts).map(|item| item.attempt.id.clone()));
        changed
    }

    /// Returns what it replaces.
    fn take(&mut self, path: &Path, found: Look) -> Option<Entry> {
        let (entry, old) = match found {
            Look::Same => return None,
            Look::Gone => {
                // Leaving the inbox and arriving in `done` are two events, and nothing may be
                // concluded between them.
                let old = self.known(&self.workspace.slot(path)?, path)?.clone();
                self.workspace.settled_places(path).iter().for_each(|place| self.refresh(place));
                (None, Some(old))
            }
            Look::New(entry) => {
                let old = self.known(&entry.slot, path).cloned();
                (Some(entry), old)
            }
        };
        if let Some(old) = &old {
            self.flawed.remove(path);
            self.note_goal(&old.slot, None);
            for id in old.concerns() {
                self.disturb(&id);
                self.index.entry(id).or_default().retain(|other| !other.place().is(path));
            }
        }
        let Some(entry) = entry else { return old };
        match &entry.content {
            Content::Goal(_) => self.note_goal(&entry.slot, Some(entry.clone().into())),
            Content::Flawed(_) => drop(self.flawed.insert(path.into(), entry.clone())),
            _ => {}
        }
        for id in entry.concerns() {
            self.disturb(&id);
            self.index.entry(id).or_insert_with(|| ThinVec::with_capacity(3)).push(entry.clone());
        }
        old
    }

    /// A file can change whom its namesakes belong to, so their attempts go stale as well.
    fn disturb(&mut self, id: &RequestId) {
        let declared = self.index.get(id).into_iter().flatten().filter_map(|entry| entry.declared());
        self.stale.extend(declared.filter(|other| *other != id).chain([id]).cloned());
    }

    fn note_goal(&mut self, slot: &Slot, file: Option<Box<Entry>>) {
        let Slot::Goal { lane, stem } = slot else { return };
        let lineage = self.goals.entry((Some(lane.clone()), stem.clone())).or_default();
        self.stale.extend(lineage.attempts.iter().cloned());
        lineage.file = file;
    }

    /// Works out the attempts whose files have changed, and returns those that differ.
    pub fn settle(&mut self) -> Vec<Changed> {
        self.recheck_holds_of_changed_tasks();
        let mut changed = Vec::new();
        let mut goals: HashMap<GoalKey, Vec<Attempt>> = HashMap::with_capacity(self.stale.len());
        let stale = std::mem::take(&mut self.stale);
        for id in &stale {
            if let Some(old) = self.items.get(id) {
                goals.entry(goal_key(&old.attempt)).or_default();
            }
            self.of_attempts.remove(id);
            match self.join(id) {
                Some((attempt, problems)) => {
                    self.of_attempts.extend((!problems.is_empty()).then(|| (id.clone(), problems)));
                    goals.entry(goal_key(&attempt)).or_insert_with(|| Vec::with_capacity(1)).push(attempt);
                }
                None => changed.extend(self.items.remove(id).map(|_| (id.clone(), None))),
            }
        }
        for (key, mut attempts) in goals {
            let siblings = self.goals.get(&key).into_iter().flat_map(|lineage| &lineage.attempts);
            attempts.extend(siblings.filter(|id| !stale.contains(*id)).filter_map(|id| Some(self.join(id)?.0)));
            let lineage = self.goals.entry(key).or_default();
            lineage.attempts = attempts.iter().map(|attempt| attempt.id.clone()).collect();
            let Some(latest) = hub::latest(&attempts, lineage.file.as_ref().and_then(|file| file.goal())) else {
                continue;
            };
            for mut attempt in attempts {
                attempt.superseded_by =
                    attempt.superseded_by.or_else(|| (attempt.id != latest).then(|| latest.clone()));
                attempt.hold_closed = self.is_hold_closed(&attempt);
                if self.items.get(&attempt.id).is_none_or(|old| old.attempt != attempt) {
                    let (id, item) = (attempt.id.clone(), Arc::new(Item::new(attempt)));
                    self.items.insert(id.clone(), item.clone());
                    changed.push((id, Some(item)));
                }
            }
        }
        changed
    }
}

fn goal_key(attempt: &Attempt) -> GoalKey {
    (attempt.lane.clone(), attempt.goal.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::bundle::Bundle;
    use crate::store::commit;

    #[test]
    fn a_request_that_moves_between_the_listing_and_the_reading_is_found() {
        let dir = tempfile::tempdir().unwrap();
        let [inbox, done] =
            ["inbox", "done"].map(|tray| dir.path().join(format!("orchestration/glm/{tray}/a-request.md")));
        commit::replace(&inbox, "approval_required: true\n\n# Work\n").unwrap();
        commit::replace(&dir.path().join("orchestration/glm/outbox/a-response.md"), "status: done\n").unwrap();
        let workspace = Workspace::open(dir.path()).unwrap();
        let mut snapshot = Snapshot::empty(workspace.clone(), Config::load(&workspace).unwrap().into());
        let listing = snapshot.list();

        commit::shift(&inbox, &done).unwrap();
        snapshot.read(&listing.parts());
        snapshot.settle();
        let item = snapshot.get("a").unwrap();
        assert_eq!((item.attempt.title(), item.hold.is_some()), ("Work", true));
    }

    #[test]
    fn a_request_that_has_moved_is_found_before_its_arrival_is_heard_of() {
        let dir = tempfile::tempdir().unwrap();
        let inbox = Path::new("orchestration/glm/inbox/a-request.md");
        commit::replace(&dir.path().join(inbox), "approval_required: true\n\n# Work\n").unwrap();
        commit::replace(&dir.path().join("orchestration/glm/outbox/a-response.md"), "status: done\n").unwrap();
        let workspace = Workspace::open(dir.path()).unwrap();
        let mut snapshot = Snapshot::load(workspace.clone(), Config::load(&workspace).unwrap().into());
        let before = snapshot.get("a").unwrap().clone();
        let manifest = Bundle::gather(&workspace, &before.attempt).unwrap().manifest;

        commit::shift(&workspace.abs(inbox), &workspace.abs("orchestration/glm/done/a-request.md")).unwrap();
        snapshot.refresh(inbox);
        snapshot.settle();
        assert!(before.hold.is_some());
        assert_eq!(snapshot.get("a").unwrap().hold, before.hold);
        assert_eq!(Bundle::gather(&workspace, &before.attempt).unwrap().manifest, manifest);
    }
}
