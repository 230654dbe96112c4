//! The one way for a command to read the queue.
//!
//! [`Queue::get`], [`Queue::task`] and [`Queue::history`] read only the files of what is asked for,
//! at the moment of the call. The other questions need every attempt, so the first of them loads a
//! snapshot and the rest share it. Callers do not know how an answer is found, which leaves room
//! for an index.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::hold::rules::urgency_key;
use super::item::QueueItem;
use super::resolve;
use super::snapshot::QueueSnapshot;
use super::task::Task;
use super::task::load::read_task_from_disk;
use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::{RequestId, TaskId};
use crate::base::phrase::say;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

/// Requests that name each other as the one replaced would give a history with no end.
const MAX_HISTORY: usize = 1000;

pub struct Queue<'a> {
    workspace: &'a Workspace,
    config: &'a Arc<Config>,
    snapshot: OnceCell<QueueSnapshot>,
}

impl<'a> Queue<'a> {
    pub fn new(workspace: &'a Workspace, config: &'a Arc<Config>) -> Self {
        Self {
            workspace,
            config,
            snapshot: OnceCell::new(),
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
        resolve::resolve_item(self.snapshot(), typed)
    }

    /// Returns the holds that nobody has decided, the most urgent first.
    pub fn open_holds(&self) -> Vec<&Arc<QueueItem>> {
        let now = Timestamp::now();
        let mut items: Vec<_> = self
            .all()
            .filter(|item| item.open_hold().is_some())
            .collect();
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
        resolve::resolve_task_id(self.snapshot(), typed)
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

    /// Returns every attempt, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.snapshot().items()
    }

    /// Returns the files of the queue that cannot be read.
    pub fn problems(&self) -> Vec<FileProblem> {
        self.snapshot().problems()
    }

    fn snapshot(&self) -> &QueueSnapshot {
        self.snapshot
            .get_or_init(|| QueueSnapshot::load(self.workspace.clone(), self.config.clone()))
    }
}
