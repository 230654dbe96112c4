//! A copy of the queue in memory, which can be brought up to date one file at a time. If the workspace
//! has an [index](super::index), settled work is in it only once something has asked for that work.
//!
//! A [`QueueSnapshot`] has two users. The engine reads the one that its
//! [`QueueFollower`](super::watch::QueueFollower) keeps current, and [`Queue`](super::Queue) loads
//! one to answer a command. Other code asks `Queue`, and only `queue` itself can make or
//! change a snapshot.
//!
//! An update has two steps, and neither writes anything. Reading a file puts it in a map and
//! marks the attempts that it bears on as *stale*. [`QueueSnapshot::rebuild_stale`] then works out
//! only those attempts again.
//!
//! | File | Job |
//! |---|---|
//! | `scan.rs` | Lists all the queue's files, in batches |
//! | `related_paths.rs` | Names one attempt's files without listing any folder |
//! | `entry.rs`, `responses.rs` | Read and parse one file |
//! | `refresh.rs` | The first step: keeps the map of files current |
//! | `rebuild.rs` | The second step: turns stale attempts into items, goal by goal |
//! | `join.rs` | Puts one attempt together from its files |
//! | `past.rs` | Reads settled groups through the index |
//! | `settle.rs` | Adds the groups that have settled to the index |
//! | `tasks.rs` | Adds what an attempt takes from its task |

mod entry;
mod join;
mod past;
mod rebuild;
mod refresh;
mod related_paths;
mod responses;
mod scan;
mod settle;
mod tasks;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::SignedDuration;
use thin_vec::ThinVec;

use super::attempt::Attempt;
use super::goal::GoalFile;
use super::item::QueueItem;
use super::progress::LoadProgress;
use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::{GoalId, LaneName, RequestId, TaskId};
use crate::base::parallel;
use crate::base::phrase::say;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::QueuePathKind;
use entry::QueueFile;
use past::Past;

pub(super) use related_paths::related_paths;
pub(super) use scan::{QueueListing, has_more_files_than};

/// A command compares the settled files with their stamps if nobody has for this long.
const MAX_UNCHECKED_TIME: SignedDuration = SignedDuration::from_hours(24);

/// The id of an attempt that has changed, with its new item, or with None if it is gone.
pub type AttemptChange = (RequestId, Option<Arc<QueueItem>>);

/// Two lanes may each have a goal of the same name.
type GoalKey = (Option<LaneName>, GoalId);

pub struct QueueSnapshot {
    pub workspace: Workspace,
    pub config: Arc<Config>,
    /// The files that can bear on each attempt. One file may be listed under several.
    files_by_attempt: HashMap<RequestId, ThinVec<QueueFile>>,
    items: HashMap<RequestId, Arc<QueueItem>>,
    goals: HashMap<GoalKey, GoalRevisions>,
    invalid_files: HashMap<PathBuf, QueueFile>,
    /// Problems that show only when an attempt's files are put together, such as a duplicate.
    attempt_problems: HashMap<RequestId, Vec<FileProblem>>,
    /// The folders that could not be listed.
    listing_problems: Vec<FileProblem>,
    /// The attempts whose items must be worked out again.
    stale: HashSet<RequestId>,
    /// For each task, the attempts whose holds close when it stops.
    held_by_task: HashMap<TaskId, HashSet<RequestId>>,
    /// Whether the signers have changed since the decision records were read.
    is_trust_stale: bool,
    past: Option<Past>,
    /// Whether the index on disk is damaged, and has not been replaced since.
    has_met_damage: bool,
}

/// A goal's attempts, and its own file.
#[derive(Default)]
struct GoalRevisions {
    attempts: Box<[RequestId]>,
    file: Option<Box<QueueFile>>,
}

impl GoalRevisions {
    fn goal_file(&self) -> Option<&GoalFile> {
        self.file.as_ref()?.goal()
    }
}

impl QueueSnapshot {
    pub(super) fn empty(workspace: Workspace, config: Arc<Config>) -> Self {
        Self {
            workspace,
            config,
            files_by_attempt: HashMap::new(),
            items: HashMap::new(),
            goals: HashMap::new(),
            invalid_files: HashMap::new(),
            attempt_problems: HashMap::new(),
            listing_problems: Vec::new(),
            stale: HashSet::new(),
            held_by_task: HashMap::new(),
            is_trust_stale: false,
            past: None,
            has_met_damage: false,
        }
    }

    /// Reads all that is not settled, and brings the index up to date.
    pub(super) fn load(workspace: Workspace, config: Arc<Config>) -> Self {
        let mut snapshot = Self::empty(workspace, config);
        snapshot.open_index();
        snapshot.check_old_files_if_due(MAX_UNCHECKED_TIME);
        snapshot.read_unsettled();
        snapshot.update_index();
        snapshot
    }

    /// Reads every file, whatever the index says.
    pub(super) fn load_without_index(workspace: Workspace, config: Arc<Config>) -> Self {
        let mut snapshot = Self::empty(workspace, config);
        snapshot.read_unsettled();
        snapshot
    }

    fn read_unsettled(&mut self) {
        // Other threads read the next batches while this one puts the last together. They cannot
        // borrow the snapshot that is being filled, so they read through an empty one.
        let reader = Self::empty(self.workspace.clone(), self.config.clone());
        let listing = self.list_files();
        let batches = listing.batches();
        let mut progress = LoadProgress::new(batches.len());
        parallel::parallel_for_each(
            &batches,
            |batch| reader.read_batch(batch.paths()),
            |reads| {
                for (path, read) in reads {
                    self.apply_read(&path, read);
                }
                self.rebuild_stale();
                progress.advance();
            },
        );
        self.rebuild_stale();
    }

    /// Returns the attempt of the request at `path`, as that file alone shows it.
    pub(super) fn load_from_request_file(
        workspace: &Workspace,
        config: &Arc<Config>,
        path: &Path,
    ) -> Option<Attempt> {
        let mut snapshot = Self::empty(workspace.clone(), config.clone());
        snapshot.refresh_file(path);
        let item = snapshot
            .rebuild_stale()
            .into_iter()
            .find_map(|(_, item)| item)?;
        Some(item.attempt.clone())
    }

    /// Reads one attempt as it stands this instant, at a cost that does not grow with the queue.
    pub(super) fn reload_attempt(
        workspace: &Workspace,
        config: &Arc<Config>,
        attempt: &Attempt,
    ) -> Result<QueueItem> {
        let mut snapshot = Self::empty(workspace.clone(), config.clone());
        snapshot.refresh_attempt_files(attempt);
        snapshot.rebuild_stale();
        let item = snapshot
            .get(&attempt.id)
            .ok_or_else(|| Error::refused(say!("error.gone", path = &attempt.id)))?;

        let mut reloaded = item.attempt.clone();
        // Only a reading of the whole queue finds a successor whose name does not follow from this
        // attempt's, so one that the caller knows of is kept.
        if let Some(successor) = &attempt.superseded_by {
            reloaded.superseded_by = Some(successor.clone());
        }
        Ok(QueueItem::new(reloaded))
    }

    pub fn get(&self, id: &str) -> Option<&Arc<QueueItem>> {
        self.items.get(id)
    }

    /// Returns every item, in no particular order.
    pub fn items(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.items.values()
    }

    pub(super) fn goal_file(&self, attempt: &Attempt) -> Option<&GoalFile> {
        self.goals.get(&goal_key(attempt))?.goal_file()
    }

    /// Returns one problem for each faulty file of the queue or the configuration, ordered by path.
    pub fn problems(&self) -> Vec<FileProblem> {
        let mut by_path = BTreeMap::new();
        for (path, file) in &self.invalid_files {
            // What else lies in another dispatcher's inbox is that dispatcher's affair.
            if let QueuePathKind::MisnamedRequest { lane } = &file.kind
                && !self.config.settings.runs_lane(lane)
            {
                continue;
            }
            if let Some(error) = file.parse_error() {
                by_path.insert(path.clone(), error.clone().in_file(path));
            }
        }

        let mut add_all = |problems: &[FileProblem]| {
            for problem in problems {
                by_path.insert(problem.path.clone(), problem.clone());
            }
        };
        add_all(&self.config.problems);
        add_all(&self.listing_problems);
        for problems in self.attempt_problems.values() {
            add_all(problems);
        }
        by_path.into_values().collect()
    }

    /// Takes a new configuration, and marks as stale whatever rested on the old one.
    pub(super) fn set_config(&mut self, config: Config) {
        let has_other_lanes = config.settings.dispatch.lanes != self.config.settings.dispatch.lanes;
        let has_other_trust = config.signing != self.config.signing;
        if has_other_lanes {
            self.stale.extend(self.items.keys().cloned());
        }
        self.is_trust_stale |= has_other_trust;
        if config != *self.config {
            self.config = config.into();
        }
        if (has_other_lanes || has_other_trust) && self.past.take().is_some() {
            self.rescan();
        }
    }

    /// Has an attempt worked out again, for a change that raises no file event, such as a freed
    /// lock.
    pub(super) fn mark_stale(&mut self, id: &RequestId) {
        self.stale.insert(id.clone());
    }

    /// Returns every file that has been read, some more than once.
    fn known_files(&self) -> impl Iterator<Item = &QueueFile> {
        let goal_files = self.goals.values().filter_map(|goal| goal.file.as_deref());
        let attempt_files = self.files_by_attempt.values().flatten();
        attempt_files
            .chain(goal_files)
            .chain(self.invalid_files.values())
    }

    fn files_affecting(&self, id: &RequestId) -> &[QueueFile] {
        match self.files_by_attempt.get(id) {
            Some(files) => files,
            None => &[],
        }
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

    const INBOX_FILE: &str = "orchestration/glm/inbox/a-request.md";
    const DONE_FILE: &str = "orchestration/glm/done/a-request.md";

    /// Writes an answered request that is still in the inbox, and needs approval.
    fn workspace_with_hold(dir: &Path) -> Workspace {
        let response = dir.join("orchestration/glm/outbox/a-response.md");
        commit::replace_file(&dir.join(INBOX_FILE), "approval_required: true\n\n# Work\n").unwrap();
        commit::replace_file(&response, "status: done\n").unwrap();
        Workspace::open(dir).unwrap()
    }

    fn move_to_done(workspace: &Workspace) {
        commit::rename_no_clobber(&workspace.abs(INBOX_FILE), &workspace.abs(DONE_FILE)).unwrap();
    }

    #[test]
    fn a_request_that_moves_between_the_listing_and_the_reading_is_found() {
        let dir = tempfile::tempdir().unwrap();
        let workspace = workspace_with_hold(dir.path());
        let mut snapshot =
            QueueSnapshot::empty(workspace.clone(), Config::load(&workspace).unwrap().into());
        let listing = snapshot.list_files();

        move_to_done(&workspace);
        snapshot.read_batches(&listing.batches());
        snapshot.rebuild_stale();
        let item = snapshot.get("a").unwrap();
        assert_eq!((item.attempt.title(), item.hold.is_some()), ("Work", true));
    }

    #[test]
    fn a_request_that_has_moved_is_found_before_its_arrival_is_heard_of() {
        let dir = tempfile::tempdir().unwrap();
        let workspace = workspace_with_hold(dir.path());
        let mut snapshot =
            QueueSnapshot::load(workspace.clone(), Config::load(&workspace).unwrap().into());
        let before = snapshot.get("a").unwrap().clone();
        let manifest = Bundle::load(&workspace, &before.attempt).unwrap().manifest;

        move_to_done(&workspace);
        snapshot.refresh_file(Path::new(INBOX_FILE));
        snapshot.rebuild_stale();
        assert!(before.hold.is_some());
        assert_eq!(snapshot.get("a").unwrap().hold, before.hold);
        assert_eq!(
            Bundle::load(&workspace, &before.attempt).unwrap().manifest,
            manifest
        );
    }
}
