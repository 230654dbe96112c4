//! The queue as it stands on disk, kept up to date one file at a time.
//!
//! [`QueueSnapshot::refresh_file`] and [`QueueSnapshot::rescan`] read files; [`QueueSnapshot::rebuild_stale`] then works out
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

use super::attempt::Attempt;
use super::goal::GoalFile;
use super::item::QueueItem;
use super::lineage;
use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::{GoalId, LaneName, RequestId, TaskId};
use crate::base::parallel;
use crate::base::phrase::say;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::QueuePathKind;
use entry::{QueueFile, QueueFileContent, QueueFileRead, read_queue_file};

pub use scan::{ListingBatch, QueueListing};

type GoalKey = (Option<LaneName>, GoalId);

/// An attempt that is new or different, or that is gone.
pub type AttemptChange = (RequestId, Option<Arc<QueueItem>>);

pub struct QueueSnapshot {
    pub workspace: Workspace,
    pub config: Arc<Config>,
    /// The files that can bear on each attempt.
    index: HashMap<RequestId, ThinVec<QueueFile>>,
    items: HashMap<RequestId, Arc<QueueItem>>,
    goals: HashMap<GoalKey, GoalRevisions>,
    invalid_files: HashMap<PathBuf, QueueFile>,
    attempt_problems: HashMap<RequestId, Vec<FileProblem>>,
    listing_problems: Vec<FileProblem>,
    stale: HashSet<RequestId>,
    /// For each task, the attempts whose holds close when it stops.
    held_by_task: HashMap<TaskId, HashSet<RequestId>>,
    /// Other signers count than when the records were read.
    is_trust_stale: bool,
}

/// A goal's attempts, and its own file.
#[derive(Default)]
struct GoalRevisions {
    attempts: Box<[RequestId]>,
    file: Option<Box<QueueFile>>,
}

impl QueueSnapshot {
    pub fn empty(workspace: Workspace, config: Arc<Config>) -> Self {
        let (index, items, goals, flawed, of_attempts, unlisted, stale, held, is_trust_stale) =
            Default::default();
        Self {
            workspace,
            config,
            index,
            items,
            goals,
            invalid_files: flawed,
            attempt_problems: of_attempts,
            listing_problems: unlisted,
            stale,
            held_by_task: held,
            is_trust_stale,
        }
    }

    pub fn load(workspace: Workspace, config: Arc<Config>) -> Self {
        let mut snapshot = Self::empty(workspace, config);
        let (listing, share) = (
            snapshot.list_files(),
            Self::empty(snapshot.workspace.clone(), snapshot.config.clone()),
        );
        // The threads read the next part while this one puts the last together.
        parallel::parallel_for_each(
            &listing.batches(),
            |part| share.read_batch(part),
            |looks| {
                looks
                    .into_iter()
                    .for_each(|(path, found)| drop(snapshot.apply_read(&path, found)));
                snapshot.rebuild_stale();
            },
        );
        snapshot
    }

    /// The attempt of the request at `path`, as that file alone shows it.
    pub fn load_from_request_file(
        workspace: &Workspace,
        config: &Arc<Config>,
        path: &Path,
    ) -> Option<Attempt> {
        let mut snapshot = Self::empty(workspace.clone(), config.clone());
        snapshot.refresh_file(path);
        snapshot
            .rebuild_stale()
            .into_iter()
            .find_map(|(_, item)| Some(item?.attempt.clone()))
    }

    /// One attempt as it stands this instant, at a cost that does not grow with the queue.
    pub fn reload_attempt(
        workspace: &Workspace,
        config: &Arc<Config>,
        attempt: &Attempt,
    ) -> Result<QueueItem> {
        let mut snapshot = Self::empty(workspace.clone(), config.clone());
        for path in snapshot.related_paths(attempt) {
            snapshot.refresh_file(&path);
        }
        snapshot.rebuild_stale();
        let item = snapshot
            .get(&attempt.id)
            .ok_or_else(|| Error::refused(say!("error.gone", path = &attempt.id)))?;
        let mut fresh = item.attempt.clone();
        // Only a look at the whole queue finds a successor under a name of its own.
        fresh.superseded_by = attempt.superseded_by.clone().or(fresh.superseded_by);
        Ok(QueueItem::new(fresh))
    }

    pub fn related_paths(&self, attempt: &Attempt) -> Vec<PathBuf> {
        scan::related_paths(&self.workspace, attempt)
    }

    pub fn get(&self, id: &str) -> Option<&Arc<QueueItem>> {
        self.items.get(id)
    }

    pub fn items(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.items.values()
    }

    pub fn goal_file(&self, attempt: &Attempt) -> Option<&GoalFile> {
        self.goals.get(&goal_key(attempt))?.file.as_ref()?.goal()
    }

    pub fn problems(&self) -> Vec<FileProblem> {
        let flawed = self
            .invalid_files
            .iter()
            .filter_map(|(path, entry)| match &entry.kind {
                // What else lies in another dispatcher's inbox is its own affair.
                QueuePathKind::MisnamedRequest { lane }
                    if !self.config.settings.runs_lane(lane) =>
                {
                    None
                }
                _ => Some(entry.parse_error()?.clone().in_file(path)),
            });
        let others = self
            .config
            .problems
            .iter()
            .chain(&self.listing_problems)
            .chain(self.attempt_problems.values().flatten());
        let by_path: BTreeMap<_, _> = flawed
            .chain(others.cloned())
            .map(|problem| (problem.path.clone(), problem))
            .collect();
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
    pub fn refresh_file(&mut self, path: &Path) {
        // Two writes within one tick of the file system's clock leave the same stamp.
        if let Some(slot) = self.workspace.classify_path(path) {
            self.apply_read(
                path,
                read_queue_file(&self.workspace, &self.config, path, slot, None),
            );
        }
    }

    /// Has an attempt worked out again, for what no file event tells: locks and artifacts.
    pub fn mark_stale(&mut self, id: &RequestId) {
        self.stale.insert(id.clone());
    }

    /// Every path that may be a document.
    pub fn list_files(&mut self) -> QueueListing {
        let listing;
        (listing, self.listing_problems) = scan::list_queue_files(&self.workspace);
        listing
    }

    /// Whether an inbox or an outbox has more than so many files.
    pub fn has_more_files_than(&self, files: usize) -> bool {
        scan::has_more_files_than(&self.workspace, files)
    }

    /// Reads the requests that are in the inboxes, and some that have been answered, up to `most` of each.
    pub fn load_preview(&mut self, most: usize) {
        for attempt in scan::sample_attempts(&self.workspace, most) {
            self.related_paths(&attempt)
                .iter()
                .for_each(|path| self.refresh_file(path));
        }
    }

    /// What was last read from `path`.
    fn cached_file(&self, slot: &QueuePathKind, path: &Path) -> Option<&QueueFile> {
        let is_it = |entry: &&QueueFile| entry.location().equals_path(path);
        match slot {
            QueuePathKind::Goal { lane, stem } => {
                let file = self
                    .goals
                    .get(&(Some(lane.clone()), stem.clone()))
                    .and_then(|goal| goal.file.as_deref());
                file.filter(is_it).or_else(|| self.invalid_files.get(path))
            }
            QueuePathKind::MisnamedRequest { .. } => self.invalid_files.get(path),
            _ => self.index.get(slot.id_in_path())?.iter().find(is_it),
        }
    }

    fn read_batch(&self, part: &ListingBatch) -> Vec<(PathBuf, QueueFileRead)> {
        let look_once = |path: PathBuf| {
            let slot = self.workspace.classify_path(&path)?;
            let is_current =
                !(self.is_trust_stale && matches!(slot, QueuePathKind::DecisionRecord { .. }));
            let known = self
                .cached_file(&slot, &path)
                .filter(|_| is_current)
                .and_then(|entry| entry.stamp);
            let found = read_queue_file(&self.workspace, &self.config, &path, slot, known);
            (!matches!(found, QueueFileRead::Unchanged)).then_some((path, found))
        };
        let mut looks: Vec<_> = part.paths().filter_map(look_once).collect();
        // A request may have been settled since it was listed.
        let gone = looks
            .iter()
            .filter(|(_, found)| matches!(found, QueueFileRead::Gone));
        let moved: Vec<_> = gone
            .flat_map(|(path, _)| self.workspace.possible_done_paths(path))
            .collect();
        looks.extend(moved.into_iter().filter_map(look_once));
        looks
    }

    /// Reads those of the files that have changed, on every core, and returns their paths.
    pub fn read_batches(&mut self, parts: &[ListingBatch]) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, found) in parallel::parallel_map(parts, |part| self.read_batch(part))
            .into_iter()
            .flatten()
        {
            let is_there = matches!(found, QueueFileRead::Changed(_));
            // One with no stamp is read each time, changed or not.
            let is_news = self
                .apply_read(&path, found)
                .map_or(is_there, |old| old.stamp.is_some() && !self.is_trust_stale);
            changed.extend(is_news.then_some(path));
        }
        changed
    }

    /// Reads every file that has changed or is gone, and returns their paths.
    pub fn rescan(&mut self) -> Vec<PathBuf> {
        let listing = self.list_files();
        let mut changed = self.read_batches(&listing.batches());
        let listed = listing.membership_test();
        let of_goals = self.goals.values().filter_map(|goal| goal.file.as_deref());
        let entries = self
            .index
            .values()
            .flatten()
            .chain(of_goals)
            .chain(self.invalid_files.values());
        for path in entries
            .map(|entry| entry.location().path())
            .filter(|path| !listed(path))
            .collect::<HashSet<_>>()
        {
            self.refresh_file(&path);
            changed.push(path);
        }
        self.is_trust_stale = false;
        let has_artifacts = |item: &&Arc<QueueItem>| {
            item.attempt
                .parsed_response()
                .is_some_and(|response| !response.artifacts.is_empty())
        };
        let current = self
            .items
            .values()
            .filter(|item| item.attempt.superseded_by.is_none());
        self.stale.extend(
            current
                .filter(has_artifacts)
                .map(|item| item.attempt.id.clone()),
        );
        changed
    }

    /// Returns what it replaces.
    fn apply_read(&mut self, path: &Path, found: QueueFileRead) -> Option<QueueFile> {
        let (entry, old) = match found {
            QueueFileRead::Unchanged => return None,
            QueueFileRead::Gone => {
                // Leaving the inbox and arriving in `done` are two events, and nothing may be
                // concluded between them.
                let old = self
                    .cached_file(&self.workspace.classify_path(path)?, path)?
                    .clone();
                self.workspace
                    .possible_done_paths(path)
                    .iter()
                    .for_each(|place| self.refresh_file(place));
                (None, Some(old))
            }
            QueueFileRead::Changed(entry) => {
                let old = self.cached_file(&entry.kind, path).cloned();
                (Some(entry), old)
            }
        };
        if let Some(old) = &old {
            self.invalid_files.remove(path);
            self.set_goal_file(&old.kind, None);
            for id in old.affected_attempts() {
                self.mark_related_stale(&id);
                self.index
                    .entry(id)
                    .or_default()
                    .retain(|other| !other.location().equals_path(path));
            }
        }
        let Some(entry) = entry else { return old };
        match &entry.content {
            QueueFileContent::Goal(_) => {
                self.set_goal_file(&entry.kind, Some(entry.clone().into()))
            }
            QueueFileContent::Invalid(_) => {
                drop(self.invalid_files.insert(path.into(), entry.clone()))
            }
            _ => {}
        }
        for id in entry.affected_attempts() {
            self.mark_related_stale(&id);
            self.index
                .entry(id)
                .or_insert_with(|| ThinVec::with_capacity(3))
                .push(entry.clone());
        }
        old
    }

    /// A file can change whom its namesakes belong to, so their attempts go stale as well.
    fn mark_related_stale(&mut self, id: &RequestId) {
        let declared = self
            .index
            .get(id)
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.id_from_content());
        self.stale
            .extend(declared.filter(|other| *other != id).chain([id]).cloned());
    }

    fn set_goal_file(&mut self, slot: &QueuePathKind, file: Option<Box<QueueFile>>) {
        let QueuePathKind::Goal { lane, stem } = slot else {
            return;
        };
        let lineage = self
            .goals
            .entry((Some(lane.clone()), stem.clone()))
            .or_default();
        self.stale.extend(lineage.attempts.iter().cloned());
        lineage.file = file;
    }

    /// Works out the attempts whose files have changed, and returns those that differ.
    pub fn rebuild_stale(&mut self) -> Vec<AttemptChange> {
        self.recheck_holds_of_changed_tasks();
        let mut changed = Vec::new();
        let mut goals: HashMap<GoalKey, Vec<Attempt>> = HashMap::with_capacity(self.stale.len());
        let stale = std::mem::take(&mut self.stale);
        for id in &stale {
            if let Some(old) = self.items.get(id) {
                goals.entry(goal_key(&old.attempt)).or_default();
            }
            self.attempt_problems.remove(id);
            match self.assemble_attempt(id) {
                Some((attempt, problems)) => {
                    self.attempt_problems
                        .extend((!problems.is_empty()).then(|| (id.clone(), problems)));
                    goals
                        .entry(goal_key(&attempt))
                        .or_insert_with(|| Vec::with_capacity(1))
                        .push(attempt);
                }
                None => changed.extend(self.items.remove(id).map(|_| (id.clone(), None))),
            }
        }
        for (key, mut attempts) in goals {
            let siblings = self
                .goals
                .get(&key)
                .into_iter()
                .flat_map(|lineage| &lineage.attempts);
            attempts.extend(
                siblings
                    .filter(|id| !stale.contains(*id))
                    .filter_map(|id| Some(self.assemble_attempt(id)?.0)),
            );
            let lineage = self.goals.entry(key).or_default();
            lineage.attempts = attempts.iter().map(|attempt| attempt.id.clone()).collect();
            let Some(latest) = lineage::latest_request_id(
                &attempts,
                lineage.file.as_ref().and_then(|file| file.goal()),
            ) else {
                continue;
            };
            for mut attempt in attempts {
                attempt.superseded_by = attempt
                    .superseded_by
                    .or_else(|| (attempt.id != latest).then(|| latest.clone()));
                attempt.hold_closed = self.is_hold_closed(&attempt);
                if self
                    .items
                    .get(&attempt.id)
                    .is_none_or(|old| old.attempt != attempt)
                {
                    let (id, item) = (attempt.id.clone(), Arc::new(QueueItem::new(attempt)));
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
    use crate::base::commit;
    use crate::queue::bundle::Bundle;

    #[test]
    fn a_request_that_moves_between_the_listing_and_the_reading_is_found() {
        let dir = tempfile::tempdir().unwrap();
        let [inbox, done] = ["inbox", "done"].map(|tray| {
            dir.path()
                .join(format!("orchestration/glm/{tray}/a-request.md"))
        });
        commit::replace_file(&inbox, "approval_required: true\n\n# Work\n").unwrap();
        commit::replace_file(
            &dir.path().join("orchestration/glm/outbox/a-response.md"),
            "status: done\n",
        )
        .unwrap();
        let workspace = Workspace::open(dir.path()).unwrap();
        let mut snapshot =
            QueueSnapshot::empty(workspace.clone(), Config::load(&workspace).unwrap().into());
        let listing = snapshot.list_files();

        commit::rename_no_clobber(&inbox, &done).unwrap();
        snapshot.read_batches(&listing.batches());
        snapshot.rebuild_stale();
        let item = snapshot.get("a").unwrap();
        assert_eq!((item.attempt.title(), item.hold.is_some()), ("Work", true));
    }

    #[test]
    fn a_request_that_has_moved_is_found_before_its_arrival_is_heard_of() {
        let dir = tempfile::tempdir().unwrap();
        let inbox = Path::new("orchestration/glm/inbox/a-request.md");
        commit::replace_file(
            &dir.path().join(inbox),
            "approval_required: true\n\n# Work\n",
        )
        .unwrap();
        commit::replace_file(
            &dir.path().join("orchestration/glm/outbox/a-response.md"),
            "status: done\n",
        )
        .unwrap();
        let workspace = Workspace::open(dir.path()).unwrap();
        let mut snapshot =
            QueueSnapshot::load(workspace.clone(), Config::load(&workspace).unwrap().into());
        let before = snapshot.get("a").unwrap().clone();
        let manifest = Bundle::load(&workspace, &before.attempt).unwrap().manifest;

        commit::rename_no_clobber(
            &workspace.abs(inbox),
            &workspace.abs("orchestration/glm/done/a-request.md"),
        )
        .unwrap();
        snapshot.refresh_file(inbox);
        snapshot.rebuild_stale();
        assert!(before.hold.is_some());
        assert_eq!(snapshot.get("a").unwrap().hold, before.hold);
        assert_eq!(
            Bundle::load(&workspace, &before.attempt).unwrap().manifest,
            manifest
        );
    }
}
