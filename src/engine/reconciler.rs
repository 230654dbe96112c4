//! Keeps the tasks moving. It notes which tasks have changed, and reconciles them on a pool of
//! threads, oldest first. To reconcile a task is to write whatever its files call for next, such as
//! the request of its next step.
//!
//! The same pool records changes to the routes and the souls in the wiki.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::warn;

use super::pool::KeyedThreadPool;
use crate::base::error::{FileProblem, ParseError, Result};
use crate::base::id::TaskId;
use crate::base::vocabulary::State;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::snapshot::{AttemptChange, QueueSnapshot};
use crate::queue::task::Task;
use crate::queue::watch::QueueFollower;
use crate::task::reconcile::reconcile_with_model;
use crate::wiki::change_pages::archive_route_and_soul_changes;
use crate::wiki::files::WIKI_DIR;

const RETRY_DELAY: Duration = Duration::from_secs(2);
/// How many tasks are reconciled at once, not counting the slow ones.
const CONCURRENT_JOBS: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum ReconcileJob {
    Task(TaskId),
    ArchiveChanges,
}

impl ReconcileJob {
    /// Returns the job's task as it is afterwards, if the job has one.
    fn run(&self, ctx: &Context) -> Result<Option<Task>> {
        match self {
            Self::Task(id) => reconcile_with_model(ctx, id),
            Self::ArchiveChanges => {
                archive_route_and_soul_changes(ctx)?;
                Ok(None)
            }
        }
    }
}

pub struct ReconcileResult {
    job: ReconcileJob,
    result: Result<Option<Task>>,
}

struct FailedJob {
    retry_at: Instant,
    problem: FileProblem,
}

/// A task that is not marked as ended.
struct OpenTask {
    submitted_at: Timestamp,
    /// The task that has to end before this one starts.
    waits_for: Option<TaskId>,
    /// What the task's next job is likely to queue.
    expected: Option<ExpectedSteps>,
}

#[derive(Clone, Copy, PartialEq)]
enum ExpectedSteps {
    FirstSteps,
    NextStep,
}

impl ExpectedSteps {
    /// How long younger work waits for the steps to be queued. The wait for a later step is short,
    /// because that step is written from an answer, which may be very large and so very slow.
    fn head_start(self) -> Duration {
        match self {
            Self::FirstSteps => Duration::from_secs(3),
            Self::NextStep => Duration::from_millis(300),
        }
    }
}

pub struct TaskReconciler {
    on_finished: Arc<dyn Fn(ReconcileResult) + Send + Sync>,
    pool: KeyedThreadPool<ReconcileJob>,
    open_tasks: HashMap<TaskId, OpenTask>,
    /// The jobs that need to run. A running job is here too if it needs to run again.
    dirty: HashSet<ReconcileJob>,
    failed: HashMap<ReconcileJob, FailedJob>,
    has_seen_queue: bool,
}

impl TaskReconciler {
    pub fn new(on_finished: impl Fn(ReconcileResult) + Send + Sync + 'static) -> Self {
        Self {
            on_finished: Arc::new(on_finished),
            pool: KeyedThreadPool::new(CONCURRENT_JOBS),
            open_tasks: HashMap::new(),
            dirty: HashSet::new(),
            failed: HashMap::new(),
            has_seen_queue: false,
        }
    }

    /// Starts as many jobs as the pool has room for, and returns when to tick again.
    pub fn tick(&mut self, ctx: &Context) -> Option<Instant> {
        let now = Instant::now();
        for (job, failure) in &self.failed {
            if failure.retry_at <= now && !self.pool.is_running(job) {
                self.dirty.insert(job.clone());
            }
        }

        while self.pool.has_room() {
            let Some(job) = self.due_jobs().min_by_key(|job| self.start_order(job)) else {
                break;
            };
            if !self.try_start_job(ctx, job.clone()) {
                break;
            }
        }

        if self.due_jobs().next().is_some() {
            return Some(self.pool.next_room_at());
        }
        self.failed
            .iter()
            .filter(|(job, _)| !self.pool.is_running(job))
            .map(|(_, failure)| failure.retry_at)
            .min()
    }

    /// Marks the task of each changed attempt as dirty.
    pub fn on_queue_changed(&mut self, changes: &[AttemptChange], snapshot: &QueueSnapshot) {
        let mut steps = Vec::new();
        let mut ended_tasks = HashSet::new();
        for item in changes.iter().filter_map(|(_, item)| item.as_ref()) {
            let attempt = &item.attempt;
            let Some(task) = attempt.hub_task() else {
                continue;
            };
            match attempt.intake() {
                None => steps.push((task, attempt)),
                Some(_) if attempt.superseded_by.is_some() => {}
                // An intake gets its state file when the task ends.
                Some(_) if attempt.parsed_state().is_some() => {
                    self.open_tasks.remove(task);
                    ended_tasks.insert(task);
                }
                Some(intake) => {
                    let open_task = OpenTask {
                        submitted_at: snapshot.submitted_at(attempt),
                        waits_for: intake.waits_for.clone(),
                        expected: Some(ExpectedSteps::FirstSteps),
                    };
                    self.open_tasks.insert(task.clone(), open_task);
                }
            }
            self.dirty.insert(ReconcileJob::Task(task.clone()));
        }

        // A step may come before its intake among the changes, so the steps go second.
        for (task, step) in steps {
            self.on_step_changed(task, step);
        }
        if !ended_tasks.is_empty() {
            self.wake_follow_ups(&ended_tasks);
        }

        // The first changes are the whole queue, of which only the open tasks need a job.
        if !self.has_seen_queue {
            self.has_seen_queue = true;
            self.dirty.clear();
            self.mark_all_dirty();
        }
    }

    /// For a change of the settings, which may alter a task's action or mend a failure.
    pub fn mark_all_dirty(&mut self) {
        let tasks = self.open_tasks.keys().cloned();
        self.dirty.extend(tasks.map(ReconcileJob::Task));
        self.dirty.insert(ReconcileJob::ArchiveChanges);
    }

    pub fn on_job_finished(
        &mut self,
        ReconcileResult { job, result }: ReconcileResult,
        follower: &mut QueueFollower,
    ) {
        self.pool.on_job_finished(&job);
        self.failed.remove(&job);
        if let ReconcileJob::Task(task) = &job
            && !self.dirty.contains(&job)
            && let Some(open_task) = self.open_tasks.get_mut(task)
        {
            open_task.expected = None;
        }

        match result {
            Ok(None) => {}
            Ok(Some(task)) => {
                for attempt in task.attempts() {
                    let known = follower.snapshot.get(&attempt.id);
                    if known.is_none_or(|item| item.attempt != *attempt) {
                        follower.schedule_reread(attempt);
                    }
                }
            }
            Err(error) => {
                warn!(?job, %error, "could not reconcile");
                let path = match &job {
                    ReconcileJob::Task(id) => follower.snapshot.workspace.job_dir(id),
                    ReconcileJob::ArchiveChanges => WIKI_DIR.into(),
                };
                let failure = FailedJob {
                    retry_at: Instant::now() + RETRY_DELAY,
                    problem: ParseError::from(error.cause).in_file(path),
                };
                self.failed.insert(job, failure);
            }
        }
    }

    /// When the oldest task was submitted that is about to have a step queued. Younger work must
    /// not take that step's slot meanwhile.
    pub fn oldest_starting_task_time(&self) -> Option<Timestamp> {
        if self.pool.is_full() {
            return None;
        }
        self.dirty
            .iter()
            .chain(self.pool.running_keys())
            .filter_map(|job| self.starting_task(job))
            .map(|task| task.submitted_at)
            .min()
    }

    /// While `may_start` is false, jobs that have not started do not count.
    pub fn is_idle(&self, may_start: bool) -> bool {
        self.pool.is_idle() && (self.dirty.is_empty() || !may_start)
    }

    pub fn problems(&self) -> Vec<FileProblem> {
        let mut problems: Vec<FileProblem> = self
            .failed
            .values()
            .map(|failure| failure.problem.clone())
            .collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }

    fn on_step_changed(&mut self, task: &TaskId, step: &Attempt) {
        let Some(open_task) = self.open_tasks.get_mut(task) else {
            return;
        };
        if self.has_seen_queue && step.has_state(State::Succeeded) {
            open_task.expected = Some(ExpectedSteps::NextStep);
        } else if open_task.expected == Some(ExpectedSteps::FirstSteps) {
            open_task.expected = None;
        }
    }

    /// Marks the tasks as dirty that were waiting for one of `ended_tasks`.
    fn wake_follow_ups(&mut self, ended_tasks: &HashSet<&TaskId>) {
        for (id, open_task) in &mut self.open_tasks {
            if let Some(earlier) = &open_task.waits_for
                && ended_tasks.contains(earlier)
            {
                open_task.expected = Some(ExpectedSteps::FirstSteps);
                self.dirty.insert(ReconcileJob::Task(id.clone()));
            }
        }
    }

    fn open_task(&self, job: &ReconcileJob) -> Option<&OpenTask> {
        match job {
            ReconcileJob::Task(id) => self.open_tasks.get(id),
            ReconcileJob::ArchiveChanges => None,
        }
    }

    /// The job's task, if the job is likely to queue a step and has not used up its head start.
    fn starting_task(&self, job: &ReconcileJob) -> Option<&OpenTask> {
        let task = self.open_task(job)?;
        let running_time = self.pool.running_time(job).unwrap_or_default();
        if running_time < task.expected?.head_start() {
            Some(task)
        } else {
            None
        }
    }

    /// A key that sorts first the tasks that may have a step to queue, and of those the oldest.
    fn start_order(&self, job: &ReconcileJob) -> (bool, Option<Timestamp>) {
        let task = self.open_task(job);
        let expects_no_step = task.is_none_or(|task| task.expected.is_none());
        (expects_no_step, task.map(|task| task.submitted_at))
    }

    fn due_jobs(&self) -> impl Iterator<Item = &ReconcileJob> {
        self.dirty.iter().filter(|job| !self.pool.is_running(job))
    }

    fn try_start_job(&mut self, ctx: &Context, job: ReconcileJob) -> bool {
        let key = job.clone();
        let ctx = ctx.clone();
        let on_finished = self.on_finished.clone();
        let has_started = self.pool.try_start(key.clone(), move || {
            let result = job.run(&ctx);
            on_finished(ReconcileResult { job, result });
        });
        if has_started {
            self.dirty.remove(&key);
        }
        has_started
    }
}
