//! Keeps the tasks moving for the live loop. It notes which tasks have changed and reconciles them on a pool of
//! threads, oldest first. The same pool archives changes to the routes and the souls.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::pool::KeyedThreadPool;
use crate::base::error::{FileProblem, Result};
use crate::base::id::TaskId;
use crate::base::vocabulary::State;
use crate::queue::context::Context;
use crate::queue::snapshot::{AttemptChange, QueueSnapshot};
use crate::queue::task::Task;
use crate::queue::watch::QueueFollower;
use crate::task::reconcile::reconcile_task;
use crate::wiki::change_pages::archive_route_and_soul_changes;
use crate::wiki::files;

const RETRY_DELAY: Duration = Duration::from_secs(2);
/// How many tasks are reconciled at once, not counting the slow ones.
const CONCURRENT_JOBS: usize = 2;

#[derive(Clone, PartialEq, Eq, Hash)]
enum ReconcileJob {
    Task(TaskId),
    ArchiveChanges,
}

pub struct ReconcileResult(ReconcileJob, Result<Option<Task>>);

/// A task that is not marked as ended.
struct OpenTask {
    submitted_at: Timestamp,
    /// The task that has to end before this one starts.
    waits_for: Option<TaskId>,
    /// What its next reconciling is likely to queue.
    expected: Option<ExpectedSteps>,
}

#[derive(Clone, Copy)]
enum ExpectedSteps {
    FirstSteps,
    NextStep,
}

impl ExpectedSteps {
    /// For how long younger work waits for it. A later step is written from an answer, which may be very large.
    fn head_start(self) -> Duration {
        match self {
            Self::FirstSteps => Duration::from_secs(3),
            Self::NextStep => Duration::from_millis(300),
        }
    }
}

pub struct TaskReconciler {
    wake: Arc<dyn Fn(ReconcileResult) + Send + Sync>,
    pool: KeyedThreadPool<ReconcileJob>,
    open_tasks: HashMap<TaskId, OpenTask>,
    dirty: HashSet<ReconcileJob>,
    failed: HashMap<ReconcileJob, (Instant, FileProblem)>,
    started: bool,
}

impl TaskReconciler {
    pub fn new(wake: impl Fn(ReconcileResult) + Send + Sync + 'static) -> Self {
        let (open, changed, failed) = Default::default();
        Self {
            wake: Arc::new(wake),
            pool: KeyedThreadPool::new(CONCURRENT_JOBS),
            open_tasks: open,
            dirty: changed,
            failed,
            started: false,
        }
    }

    /// The first changes are the whole queue, and of those only the open tasks need a look.
    pub fn on_queue_changed(&mut self, changes: &[AttemptChange], snapshot: &QueueSnapshot) {
        let (mut steps, mut ended) = (Vec::new(), HashSet::new());
        for attempt in changes
            .iter()
            .filter_map(|(_, item)| Some(&item.as_ref()?.attempt))
        {
            let Some(task) = attempt.hub_task() else {
                continue;
            };
            match attempt.intake() {
                None => steps.push((task, attempt)),
                Some(_) if attempt.superseded_by.is_some() => {}
                Some(_) if attempt.parsed_state().is_some() => {
                    self.open_tasks.remove(task);
                    ended.insert(task);
                }
                Some(intake) => {
                    let (submitted, waits_for) =
                        (snapshot.submitted_at(attempt), intake.waits_for.clone());
                    self.open_tasks.insert(
                        task.clone(),
                        OpenTask {
                            submitted_at: submitted,
                            waits_for,
                            expected: Some(ExpectedSteps::FirstSteps),
                        },
                    );
                }
            }
            self.dirty.insert(ReconcileJob::Task(task.clone()));
        }
        for (task, step) in steps {
            let Some(open) = self.open_tasks.get_mut(task) else {
                continue;
            };
            if self.started && step.has_state(State::Succeeded) {
                open.expected = Some(ExpectedSteps::NextStep);
            } else if matches!(open.expected, Some(ExpectedSteps::FirstSteps)) {
                open.expected = None;
            }
        }
        if !ended.is_empty() {
            self.wake_followers(&ended);
        }
        if !std::mem::replace(&mut self.started, true) {
            self.dirty.clear();
            self.mark_all_dirty();
        }
    }

    fn wake_followers(&mut self, ended: &HashSet<&TaskId>) {
        for (id, open) in &mut self.open_tasks {
            if open
                .waits_for
                .as_ref()
                .is_some_and(|earlier| ended.contains(earlier))
            {
                open.expected = Some(ExpectedSteps::FirstSteps);
                self.dirty.insert(ReconcileJob::Task(id.clone()));
            }
        }
    }

    /// The settings have changed, which may change an action or mend a failure.
    pub fn mark_all_dirty(&mut self) {
        self.dirty.extend(
            self.open_tasks
                .keys()
                .cloned()
                .map(ReconcileJob::Task)
                .chain([ReconcileJob::ArchiveChanges]),
        );
    }

    pub fn on_job_finished(
        &mut self,
        ReconcileResult(id, result): ReconcileResult,
        follower: &mut QueueFollower,
    ) {
        self.pool.on_job_finished(&id);
        self.failed.remove(&id);
        if let ReconcileJob::Task(task) = &id
            && !self.dirty.contains(&id)
            && let Some(open) = self.open_tasks.get_mut(task)
        {
            open.expected = None;
        }
        match result {
            Ok(task) => task
                .iter()
                .flat_map(Task::attempts)
                .for_each(|attempt| follower.schedule_reread(attempt)),
            Err(error) => {
                let path = match &id {
                    ReconcileJob::Task(id) => follower.queue.workspace.job_dir(id),
                    ReconcileJob::ArchiveChanges => files::WIKI_DIR.into(),
                };
                let problem = FileProblem {
                    path,
                    line: None,
                    cause: error.cause,
                };
                self.failed
                    .insert(id, (Instant::now() + RETRY_DELAY, problem));
            }
        }
    }

    fn open_task(&self, chore: &ReconcileJob) -> Option<&OpenTask> {
        match chore {
            ReconcileJob::Task(id) => self.open_tasks.get(id),
            ReconcileJob::ArchiveChanges => None,
        }
    }

    /// When the oldest task was submitted that is about to have a step queued. Younger work must not take its slot
    /// meanwhile.
    pub fn oldest_starting_task_time(&self) -> Option<Timestamp> {
        if self.pool.is_full() {
            return None;
        }
        let starting = |chore: &ReconcileJob| {
            let open = self.open_task(chore)?;
            let waited = self.pool.running_time(chore).unwrap_or_default();
            if waited < open.expected?.head_start() {
                Some(open.submitted_at)
            } else {
                None
            }
        };
        self.dirty
            .iter()
            .chain(self.pool.running_keys())
            .filter_map(starting)
            .min()
    }

    /// Tasks that may have a step to queue come first, and of those the oldest.
    fn priority(&self, chore: &ReconcileJob) -> (bool, Option<Timestamp>) {
        let open = self.open_task(chore);
        (
            open.is_none_or(|open| open.expected.is_none()),
            open.map(|open| open.submitted_at),
        )
    }

    /// Says when to look again.
    pub fn tick(&mut self, ctx: &Context) -> Option<Instant> {
        let now = Instant::now();
        for (chore, (at, _)) in &self.failed {
            if *at <= now && !self.pool.is_running(chore) {
                self.dirty.insert(chore.clone());
            }
        }
        while self.pool.has_room() {
            let Some(chore) = self.due_jobs().min_by_key(|chore| self.priority(chore)) else {
                break;
            };
            if !self.start_job(ctx, chore.clone()) {
                break;
            }
        }
        if self.due_jobs().next().is_some() {
            return Some(self.pool.next_room_at());
        }
        self.failed
            .iter()
            .filter(|(chore, _)| !self.pool.is_running(chore))
            .map(|(_, (at, _))| *at)
            .min()
    }

    fn due_jobs(&self) -> impl Iterator<Item = &ReconcileJob> {
        self.dirty
            .iter()
            .filter(|chore| !self.pool.is_running(chore))
    }

    fn start_job(&mut self, ctx: &Context, chore: ReconcileJob) -> bool {
        let (ctx, wake, own) = (ctx.clone(), self.wake.clone(), chore.clone());
        let job = move || {
            let result = match &own {
                ReconcileJob::Task(id) => reconcile_task(&ctx, id),
                ReconcileJob::ArchiveChanges => archive_route_and_soul_changes(&ctx).map(|()| None),
            };
            wake(ReconcileResult(own, result));
        };
        let is_started = self.pool.try_start(chore.clone(), job);
        if is_started {
            self.dirty.remove(&chore);
        }
        is_started
    }

    /// `may_work` is false while nothing is to be started.
    pub fn is_idle(&self, may_work: bool) -> bool {
        self.pool.is_idle() && (self.dirty.is_empty() || !may_work)
    }

    pub fn problems(&self) -> Vec<FileProblem> {
        let mut problems: Vec<FileProblem> = self
            .failed
            .values()
            .map(|(_, problem)| problem.clone())
            .collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }
}
