//! The one way for a command to read the queue.
//!
//! [`Queue::get`], [`Queue::task`] and [`Queue::history`] read only the files of what is asked for,
//! at the moment of the call. The other questions share a snapshot of all that is not settled, which
//! the first of them loads, and to which each adds the settled work that it needs. Only
//! [`Queue::all`] takes longer as the queue grows older.

use std::cell::{OnceCell, RefCell, RefMut};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::hold::rules::urgency_key;
use super::index::{ListRow, Listing};
use super::item::QueueItem;
use super::resolve;
use super::snapshot::QueueSnapshot;
use super::task::Task;
use super::task::load::{TaskTerms, read_task_from_disk, read_terms};
use super::task::row::TaskRow;
use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::{GoalId, RequestId, TaskId};
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// Requests that name each other as the one replaced would give a history with no end.
const MAX_HISTORY: usize = 1000;

pub struct Queue<'a> {
    workspace: &'a Workspace,
    config: &'a Arc<Config>,
    snapshot: OnceCell<RefCell<QueueSnapshot>>,
    all: OnceCell<Vec<Arc<QueueItem>>>,
}

impl<'a> Queue<'a> {
    pub fn new(workspace: &'a Workspace, config: &'a Arc<Config>) -> Self {
        Self {
            workspace,
            config,
            snapshot: OnceCell::new(),
            all: OnceCell::new(),
        }
    }

    /// Reads every file at once, whatever the index says.
    pub fn without_index(workspace: &'a Workspace, config: &'a Arc<Config>) -> Self {
        let snapshot = QueueSnapshot::load_without_index(workspace.clone(), config.clone());
        Self {
            snapshot: RefCell::new(snapshot).into(),
            ..Self::new(workspace, config)
        }
    }

    pub fn workspace(&self) -> &'a Workspace {
        self.workspace
    }

    pub fn config(&self) -> &'a Config {
        self.config
    }

    /// Reads the attempt again from disk. A command acts on this, never on what it read earlier.
    pub fn get(&self, attempt: &Attempt) -> Result<QueueItem> {
        QueueSnapshot::reload_attempt(self.workspace, self.config, attempt)
    }

    /// Finds the attempt with exactly this id, in one of the lanes that Sophie runs.
    pub fn get_by_id(&self, id: &RequestId) -> Option<QueueItem> {
        for lane in &self.config.settings.dispatch.lanes {
            let wanted = Attempt {
                lane: Some(lane.clone()),
                ..Attempt::new(id.clone())
            };
            if let Ok(item) = self.get(&wanted)
                && item.attempt.request_file.is_some()
            {
                return Some(item);
            }
        }
        None
    }

    /// Returns the attempt of the request at `path`, as that file alone shows it.
    pub fn get_by_request_file(&self, path: &Path) -> Option<Attempt> {
        QueueSnapshot::load_from_request_file(self.workspace, self.config, path)
    }

    /// Finds the attempt that a person means by the id of a request, a hold, a task or a goal, or
    /// by the start of one.
    pub fn resolve(&self, typed: &str) -> Result<Arc<QueueItem>> {
        let mut snapshot = self.snapshot_for_name(typed);
        let Some(item) = resolve::find_item(&snapshot, typed)? else {
            return Err(resolve::not_found_error(&snapshot, typed));
        };
        snapshot.note_if_edited(&item.attempt.id);
        Ok(item)
    }

    /// Returns the holds that nobody has decided, the most urgent first.
    pub fn open_holds(&self) -> Vec<Arc<QueueItem>> {
        let now = Timestamp::now();
        let mut items = self.loaded_items(|item| item.open_hold().is_some());
        // With no dispatcher running, nothing has closed a question whose time is up.
        items.retain(|item| item.attempt.expires_at().is_none_or(|at| at > now));
        items.sort_by_cached_key(|item| urgency_key(item));
        items
    }

    /// Reads the task with exactly this id. Returns None if there is none.
    pub fn task(&self, id: &TaskId) -> Result<Option<Task>> {
        read_task_from_disk(self.workspace, self.config, id)
    }

    pub fn require_task(&self, id: &TaskId) -> Result<Task> {
        self.task(id)?
            .ok_or_else(|| Error::invalid(say!("error.no_task", id = id)))
    }

    pub fn task_terms(&self, id: &TaskId) -> Result<Option<TaskTerms>> {
        read_terms(
            &mut QueueSnapshot::empty(self.workspace.clone(), self.config.clone()),
            id,
        )
    }

    pub fn require_task_terms(&self, id: &TaskId) -> Result<TaskTerms> {
        self.task_terms(id)?
            .ok_or_else(|| Error::invalid(say!("error.no_task", id = id)))
    }

    /// Finds the task that a person means by its id or by the id of any part of it.
    pub fn resolve_task(&self, typed: &str) -> Result<Task> {
        if let Ok(id) = TaskId::new(typed)
            && let Some(task) = self.task(&id)?
        {
            return Ok(task);
        }
        match self.resolve(typed)?.attempt.hub_task() {
            Some(id) => self.require_task(id),
            None => Err(Error::invalid(say!("error.no_task", id = typed))),
        }
    }

    /// Finds the one task whose own id is `typed` or starts with it. A step's id names no task.
    pub fn resolve_task_id(&self, typed: &str) -> Option<TaskId> {
        resolve::resolve_task_id(&self.snapshot_for_name(typed), typed)
    }

    /// Reads the revision that `attempt` replaces.
    pub fn previous_revision(&self, attempt: &Attempt) -> Option<Attempt> {
        let replaced = attempt.parsed_request()?.supersedes.clone()?;
        let wanted = Attempt {
            lane: attempt.lane.clone(),
            goal: attempt.goal.clone(),
            superseded_by: Some(attempt.id.clone()),
            ..Attempt::new(replaced)
        };
        let earlier = self.get(&wanted).ok()?.attempt;
        // A request may name any other as the one that it replaces, even one of another goal.
        if earlier.goal == attempt.goal {
            Some(earlier)
        } else {
            None
        }
    }

    /// Returns the revisions before `attempt`, the latest first. Each is read only when it is
    /// reached.
    pub fn history(&self, attempt: &Attempt) -> impl Iterator<Item = Attempt> + use<'a> {
        let queue = Self::new(self.workspace, self.config);
        let mut later = Some(attempt.clone());
        std::iter::from_fn(move || {
            later = queue.previous_revision(later.as_ref()?);
            later.clone()
        })
        .take(MAX_HISTORY)
    }

    /// Returns the attempts of this goal, in any lane.
    pub fn of_goal(&self, goal: &GoalId) -> Vec<Arc<QueueItem>> {
        self.snapshot().load_named([&**goal]);
        self.loaded_items(|item| item.attempt.goal == *goal)
    }

    /// Returns the attempts of the same goal or the same task as `attempt`.
    pub fn related_to(&self, attempt: &Attempt) -> Vec<Arc<QueueItem>> {
        let task = attempt.hub_task();
        self.snapshot()
            .load_named([&*attempt.goal].into_iter().chain(task.map(|id| &**id)));
        self.loaded_items(|item| item.attempt.is_same_task_or_goal(attempt))
    }

    pub fn updated_since(&self, since: Timestamp) -> Vec<Arc<QueueItem>> {
        self.snapshot()
            .load_latest(usize::MAX, |facts| facts.updated_at >= since.as_second());
        self.loaded_items(|item| item.attempt.updated_at() >= since)
    }

    /// Returns at least the attempts that are not settled, their tasks' other attempts, and all that
    /// today's budget, the breakers and the rests of runners follow from.
    pub fn current(&self) -> Vec<Arc<QueueItem>> {
        self.snapshot().load_for_limits();
        self.loaded_items(|_| true)
    }

    /// Reads every attempt, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        let read_all = || {
            if self.snapshot().has_index() {
                *self.snapshot() =
                    QueueSnapshot::load_without_index(self.workspace.clone(), self.config.clone());
            }
            self.loaded_items(|_| true)
        };
        self.all.get_or_init(read_all).iter()
    }

    /// Writes the index from what has been read. After [`Self::without_index`], that makes it anew.
    pub fn update_index(&self) {
        self.snapshot().update_index();
    }

    /// Passes the rows of `sophie list --json` to `print`, the oldest first.
    pub fn with_list_rows<T>(&self, print: impl FnOnce(&[ListRow]) -> T) -> T {
        let mut snapshot = self.snapshot();
        let printed = snapshot.with_list_rows(Listing::Attempts, print);
        snapshot.replace_damaged_index();
        printed
    }

    /// Returns every task, the oldest first.
    pub fn task_rows(&self) -> Vec<TaskRow> {
        let mut snapshot = self.snapshot();
        let tasks = snapshot.with_list_rows(Listing::Tasks, |rows| {
            let parse = |row: &ListRow| serde_json::from_str(&row.json).ok();
            rows.iter().filter_map(parse).collect()
        });
        snapshot.replace_damaged_index();
        tasks
    }

    /// Returns the files of the queue that cannot be read.
    pub fn problems(&self) -> Vec<FileProblem> {
        self.snapshot().problems()
    }

    /// Returns a snapshot that has every attempt that `typed` could name.
    fn snapshot_for_name(&self, typed: &str) -> RefMut<'_, QueueSnapshot> {
        let typed = to_nfc(typed.trim());
        let mut snapshot = self.snapshot();
        snapshot.load_named([&*typed]);
        snapshot.rebuild_stale();
        if snapshot.has_index() && !typed.is_empty() && !resolve::is_whole_name(&snapshot, &typed) {
            snapshot.load_with_name_part(&typed);
            snapshot.rebuild_stale();
        }
        snapshot.replace_damaged_index();
        snapshot
    }

    fn loaded_items(&self, is_wanted: impl Fn(&QueueItem) -> bool) -> Vec<Arc<QueueItem>> {
        let mut snapshot = self.snapshot();
        snapshot.rebuild_stale();
        snapshot.replace_damaged_index();
        snapshot
            .items()
            .filter(|item| is_wanted(item))
            .cloned()
            .collect()
    }

    fn snapshot(&self) -> RefMut<'_, QueueSnapshot> {
        let load = || QueueSnapshot::load(self.workspace.clone(), self.config.clone()).into();
        self.snapshot.get_or_init(load).borrow_mut()
    }
}
