//! Reads the tasks and attempts that show whether a person has released an agent's work.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::iter;
use std::rc::Rc;
use std::sync::Arc;

use crate::base::digest::{Digest, ManifestRole};
use crate::base::id::{LaneName, RequestId, TaskId};
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::queue::task::Task;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::EDIT_REQUEST_FILE;

/// A chain of follow-ups, of revisions or of an operator's edits is followed this far.
const MAX_CHAIN_LENGTH: usize = 20;

/// Reads the settings and each task when they are first needed, and only once. Whatever cannot be
/// read counts as not there.
pub struct ReleaseReader {
    pub workspace: Workspace,
    config: OnceCell<Option<Arc<Config>>>,
    tasks: RefCell<HashMap<TaskId, Option<Rc<Task>>>>,
}

impl ReleaseReader {
    pub fn new(workspace: Workspace) -> Self {
        Self {
            workspace,
            config: OnceCell::new(),
            tasks: RefCell::default(),
        }
    }

    /// Whether a person has released the attempt's work, by itself or as its task's result.
    pub fn is_released(&self, id: &RequestId) -> bool {
        let Some(attempt) = self.read_attempt(id.clone(), None) else {
            return false;
        };
        if !released_hashes(&attempt).is_empty() {
            return true;
        }
        if let Some(task) = self.task_of(&attempt)
            && let Some(result) = task.released_result()
            && let Some(ticket) = result.ticket()
        {
            return ticket.subjects().contains(id);
        }
        false
    }

    /// The attempts whose release could cover what `author` wrote: that attempt itself, the
    /// operator's edits of it, and the attempts of its task.
    pub fn releasing_attempts(&self, author: Attempt) -> Vec<Attempt> {
        let task = self.task_of(&author);
        let next_edit = |earlier: &Attempt| self.read_edit(&earlier.id.next_edit_id().ok()?);
        let mut attempts: Vec<Attempt> = iter::successors(Some(author), next_edit)
            .take(MAX_CHAIN_LENGTH)
            .collect();
        if let Some(task) = task {
            attempts.extend(task.attempts().cloned());
        }
        attempts
    }

    /// The attempts behind a job folder that another program made. Such a program names the folder
    /// after the request or after its goal.
    pub fn attempts_of_foreign_job(&self, job: &str) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        if let Some(attempt) = self.attempt_named(job) {
            attempts.push(attempt);
        }
        for revision in 1..=MAX_CHAIN_LENGTH {
            let Some(attempt) = self.attempt_named(&format!("{job}.r{revision}")) else {
                break;
            };
            attempts.push(attempt);
        }
        attempts
    }

    /// The attempt's task, then the task that it follows up, and so on.
    pub fn task_chain(&self, attempt: &Attempt) -> Vec<Rc<Task>> {
        let own_task = attempt.hub_task().and_then(|id| self.task(id));
        iter::successors(own_task, |task| self.task(task.contract.follows.as_ref()?))
            .take(MAX_CHAIN_LENGTH)
            .collect()
    }

    pub fn task_named(&self, name: &str) -> Option<Rc<Task>> {
        self.task(&TaskId::new(name).ok()?)
    }

    /// Reads an operator's edit, or else the attempt in `lane`, which defaults to the main lane.
    pub fn read_attempt(&self, id: RequestId, lane: Option<LaneName>) -> Option<Attempt> {
        if let Some(edit) = self.read_edit(&id) {
            return Some(edit);
        }
        let wanted = Attempt {
            lane: Some(lane.unwrap_or_else(LaneName::main)),
            ..Attempt::new(id)
        };
        let item = self.queue()?.get(&wanted).ok()?;
        Some(item.attempt)
    }

    /// None if the settings cannot be read. No decision can be trusted without them, so nothing
    /// then counts as released.
    pub fn queue(&self) -> Option<Queue<'_>> {
        Some(Queue::new(&self.workspace, self.config()?))
    }

    pub fn config(&self) -> Option<&Arc<Config>> {
        self.config
            .get_or_init(|| Config::load(&self.workspace).ok().map(Arc::new))
            .as_ref()
    }

    /// Spares reading the settings again.
    pub fn with_config(mut self, config: &Arc<Config>) -> Self {
        self.config = OnceCell::from(Some(config.clone()));
        self
    }

    /// Spares reading the task again.
    pub fn with_task(mut self, task: &Task) -> Self {
        let known = Some(Rc::new(task.clone()));
        self.tasks.get_mut().insert(task.id.clone(), known);
        self
    }

    fn task_of(&self, attempt: &Attempt) -> Option<Rc<Task>> {
        self.task(attempt.task()?)
    }

    fn task(&self, id: &TaskId) -> Option<Rc<Task>> {
        let mut tasks = self.tasks.borrow_mut();
        let task = tasks
            .entry(id.clone())
            .or_insert_with(|| self.read_task(id));
        task.clone()
    }

    fn read_task(&self, id: &TaskId) -> Option<Rc<Task>> {
        let task = self.queue()?.task(id).ok()??;
        Some(Rc::new(task))
    }

    fn attempt_named(&self, name: &str) -> Option<Attempt> {
        self.read_attempt(RequestId::new(name).ok()?, None)
    }

    fn read_edit(&self, id: &RequestId) -> Option<Attempt> {
        let edit_dir = self.workspace.edits_dir().join(&**id);
        let request_file = edit_dir.join(EDIT_REQUEST_FILE);
        if !self.workspace.abs(&request_file).exists() {
            return None;
        }
        let queue = self.queue()?;
        let edit = queue.get_by_request_file(&request_file)?;
        Some(queue.get(&edit).ok()?.attempt)
    }
}

/// The hashes of the attempt's response and artifacts, as a person has released them.
pub fn released_hashes(attempt: &Attempt) -> Vec<&Digest> {
    let Some(recorded) = attempt.result_history.applied_decision() else {
        return Vec::new();
    };
    if !recorded.decision.release {
        return Vec::new();
    }
    let files = recorded.decision.manifest.files.iter();
    files
        .filter(|file| file.role != ManifestRole::Request)
        .filter_map(|file| file.sha256.as_ref())
        .collect()
}
