//! The queue as it stands on disk, kept up to date one file at a time.
//!
//! [`Snapshot::refresh`] and [`Snapshot::rescan`] read files; [`Snapshot::settle`] then works out
//! again only the attempts that those files bear on. Nothing here writes.

mod entry;
mod join;
mod scan;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::Config;
use super::layout::Slot;
use super::{Workspace, parallel};
use crate::hub::{self, Item};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Problem, Result};
use crate::model::goal::Goal;
use crate::model::id::{GoalId, LaneName, RequestId};
use crate::model::phrase::say;
use entry::{Content, Entry, Look, look};

type GoalKey = (Option<LaneName>, GoalId);

/// An attempt that is new or different, or that is gone.
pub type Changed = (RequestId, Option<Arc<Item>>);

pub struct Snapshot {
    pub workspace: Workspace,
    pub config: Arc<Config>,
    files: HashMap<Arc<Path>, Entry>,
    /// The files that can bear on each attempt.
    index: HashMap<RequestId, Vec<Arc<Path>>>,
    items: HashMap<RequestId, Arc<Item>>,
    goals: HashMap<GoalKey, Vec<RequestId>>,
    goal_files: HashMap<GoalKey, Goal>,
    flawed: HashSet<Arc<Path>>,
    of_attempts: HashMap<RequestId, Vec<Problem>>,
    unlisted: Vec<Problem>,
    stale: HashSet<RequestId>,
}

impl Snapshot {
    pub fn empty(workspace: Workspace, config: Arc<Config>) -> Self {
        Self {
            workspace,
            config,
            files: HashMap::new(),
            index: HashMap::new(),
            items: HashMap::new(),
            goals: HashMap::new(),
            goal_files: HashMap::new(),
            flawed: HashSet::new(),
            of_attempts: HashMap::new(),
            unlisted: Vec::new(),
            stale: HashSet::new(),
        }
    }

    pub fn load(workspace: Workspace, config: Arc<Config>) -> Self {
        let mut snapshot = Self::empty(workspace, config);
        snapshot.rescan();
        snapshot.settle();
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
        self.goal_files.get(&goal_key(attempt))
    }

    pub fn problems(&self) -> Vec<Problem> {
        let flawed = self.flawed.iter().filter_map(|path| {
            let entry = self.files.get(path)?;
            // What else lies in another dispatcher's inbox is its own affair.
            let theirs = matches!(&entry.slot, Slot::Stray { lane } if !self.config.settings.runs(lane));
            Some(entry.content.as_ref().err().filter(|_| !theirs)?.clone().in_file(&**path))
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
        if config.signing != self.config.signing {
            // With no stamp, the next scan reads them again.
            let records = self.files.values_mut().filter(|entry| matches!(entry.slot, Slot::Record { .. }));
            records.for_each(|entry| entry.stamp = None);
        }
        self.config = config.into();
    }

    /// Reads one file again, if it is one of the queue's.
    pub fn refresh(&mut self, path: &Path) {
        let path = Arc::from(path);
        // Two writes within one tick of the file system's clock leave the same stamp.
        let found = look(&self.workspace, &self.config, &path, None);
        self.take(path, found);
    }

    /// Has an attempt worked out again, for what no file event tells: locks and artifacts.
    pub fn recheck(&mut self, id: &RequestId) {
        self.stale.insert(id.clone());
    }

    /// Reads every file that has changed, on every core, and returns the paths of those.
    pub fn rescan(&mut self) -> Vec<Arc<Path>> {
        let (mut paths, unlisted) = scan::everything(&self.workspace);
        self.unlisted = unlisted;
        let listed: HashSet<&Path> = paths.iter().map(|path| &**path).collect();
        let vanished: Vec<_> = self.files.keys().filter(|path| !listed.contains(&***path)).cloned().collect();
        paths.extend(vanished);

        let look_at = |paths: &[Arc<Path>]| -> Vec<(Arc<Path>, Look)> {
            let known = |path| self.files.get(path).and_then(|entry: &Entry| entry.stamp);
            let looks = paths.iter().map(|path| (path.clone(), look(&self.workspace, &self.config, path, known(path))));
            looks.filter(|(_, look)| !matches!(look, Look::Same)).collect()
        };
        let shares: Vec<_> = paths.chunks(256).collect();
        let mut changed = Vec::new();
        for (path, found) in parallel::map(&shares, |share| look_at(share)).into_iter().flatten() {
            // One with no stamp is read each time, changed or not.
            let is_news = self.files.get(&path).map_or(matches!(found, Look::New(_)), |old| old.stamp.is_some());
            changed.extend(is_news.then(|| path.clone()));
            self.take(path, found);
        }
        let has_artifacts =
            |item: &&Arc<Item>| item.attempt.answered().is_some_and(|response| !response.artifacts.is_empty());
        let current = self.items.values().filter(|item| item.attempt.superseded_by.is_none());
        self.stale.extend(current.filter(has_artifacts).map(|item| item.attempt.id.clone()));
        changed
    }

    fn take(&mut self, path: Arc<Path>, found: Look) {
        let entry = match found {
            Look::Same => return,
            Look::Gone => {
                // Leaving the inbox and arriving in `done` are two events, and nothing may be
                // concluded between them.
                self.workspace.settled_places(&path).iter().for_each(|place| self.refresh(place));
                None
            }
            Look::New(entry) => Some(*entry),
        };
        if let Some(old) = self.files.remove(&path) {
            self.flawed.remove(&path);
            self.note_goal(&old.slot, None);
            for id in old.concerns() {
                self.disturb(&id);
                self.index.entry(id).or_default().retain(|other| *other != path);
            }
        }
        let Some(entry) = entry else { return };
        match &entry.content {
            Ok(Content::Goal(goal)) => self.note_goal(&entry.slot, Some(goal)),
            Ok(_) => {}
            Err(_) => drop(self.flawed.insert(path.clone())),
        }
        for id in entry.concerns() {
            self.disturb(&id);
            self.index.entry(id).or_default().push(path.clone());
        }
        self.files.insert(path, entry);
    }

    /// A file can change whom its namesakes belong to, so their attempts go stale as well.
    fn disturb(&mut self, id: &RequestId) {
        let namesakes = self.index.get(id).into_iter().flatten().filter_map(|path| self.files.get(path));
        self.stale.extend(namesakes.filter_map(Entry::declared).chain([id]).cloned());
    }

    fn note_goal(&mut self, slot: &Slot, goal: Option<&Goal>) {
        let Slot::Goal { lane, stem } = slot else { return };
        let key = (Some(lane.clone()), stem.clone());
        self.stale.extend(self.goals.get(&key).into_iter().flatten().cloned());
        match goal {
            Some(goal) => self.goal_files.insert(key, goal.clone()),
            None => self.goal_files.remove(&key),
        };
    }

    /// Works out the attempts whose files have changed, and returns those that differ.
    pub fn settle(&mut self) -> Vec<Changed> {
        let mut changed = Vec::new();
        let mut goals: HashMap<GoalKey, Vec<Attempt>> = HashMap::new();
        let stale = std::mem::take(&mut self.stale);
        for id in &stale {
            if let Some(old) = self.items.get(id) {
                goals.entry(goal_key(&old.attempt)).or_default();
            }
            self.of_attempts.remove(id);
            match self.join(id) {
                Some((attempt, problems)) => {
                    self.of_attempts.extend((!problems.is_empty()).then(|| (id.clone(), problems)));
                    goals.entry(goal_key(&attempt)).or_default().push(attempt);
                }
                None => changed.extend(self.items.remove(id).map(|_| (id.clone(), None))),
            }
        }
        for (key, mut attempts) in goals {
            let siblings = self.goals.remove(&key).into_iter().flatten().filter(|id| !stale.contains(id));
            attempts.extend(siblings.filter_map(|id| Some(self.join(&id)?.0)));
            let Some(latest) = hub::latest(&attempts, self.goal_files.get(&key)) else { continue };
            self.goals.insert(key, attempts.iter().map(|attempt| attempt.id.clone()).collect());
            for mut attempt in attempts {
                attempt.superseded_by =
                    attempt.superseded_by.or_else(|| (attempt.id != latest).then(|| latest.clone()));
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
