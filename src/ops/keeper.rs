//! Keeps the tasks moving for the live loop. It notes which tasks have changed and reconciles them on a pool of
//! threads, oldest first. The same pool archives changes to the routes and the souls.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Ops;
use super::pool::Pool;
use crate::hub::task::Task;
use crate::model::error::{Problem, Result};
use crate::model::id::TaskId;
use crate::model::words::State;
use crate::store::follow::Follower;
use crate::store::snapshot::{Changed, Snapshot};
use crate::store::wiki;

const AFTER_FAILURE: Duration = Duration::from_secs(2);
/// How many tasks are reconciled at once, not counting the slow ones.
const AT_ONCE: usize = 2;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Chore {
    Task(TaskId),
    Changes,
}

pub struct Reconciled(Chore, Result<Option<Task>>);

/// A task that is not marked as ended.
struct OpenTask {
    submitted: Timestamp,
    /// The task that has to end before this one starts.
    waits_for: Option<TaskId>,
    /// What its next reconciling is likely to queue.
    coming: Option<Coming>,
}

#[derive(Clone, Copy)]
enum Coming {
    FirstSteps,
    NextStep,
}

impl Coming {
    /// For how long younger work waits for it. A later step is written from an answer, which may be very large.
    fn head_start(self) -> Duration {
        match self {
            Self::FirstSteps => Duration::from_secs(3),
            Self::NextStep => Duration::from_millis(300),
        }
    }
}

pub struct Keeper {
    wake: Arc<dyn Fn(Reconciled) + Send + Sync>,
    pool: Pool<Chore>,
    open: HashMap<TaskId, OpenTask>,
    changed: HashSet<Chore>,
    failed: HashMap<Chore, (Instant, Problem)>,
    started: bool,
}

impl Keeper {
    pub fn new(wake: impl Fn(Reconciled) + Send + Sync + 'static) -> Self {
        let (open, changed, failed) = Default::default();
        Self { wake: Arc::new(wake), pool: Pool::new(AT_ONCE), open, changed, failed, started: false }
    }

    /// The first changes are the whole queue, and of those only the open tasks need a look.
    pub fn note(&mut self, changes: &[Changed], snapshot: &Snapshot) {
        let (mut steps, mut ended) = (Vec::new(), HashSet::new());
        for attempt in changes.iter().filter_map(|(_, item)| Some(&item.as_ref()?.attempt)) {
            let Some(task) = attempt.own_task() else { continue };
            match attempt.intake() {
                None => steps.push((task, attempt)),
                Some(_) if attempt.superseded_by.is_some() => {}
                Some(_) if attempt.recorded().is_some() => {
                    self.open.remove(task);
                    ended.insert(task);
                }
                Some(intake) => {
                    let (submitted, waits_for) = (snapshot.submitted(attempt), intake.waits_for.clone());
                    self.open.insert(task.clone(), OpenTask { submitted, waits_for, coming: Some(Coming::FirstSteps) });
                }
            }
            self.changed.insert(Chore::Task(task.clone()));
        }
        for (task, step) in steps {
            let Some(open) = self.open.get_mut(task) else { continue };
            if self.started && step.is(State::Succeeded) {
                open.coming = Some(Coming::NextStep);
            } else if matches!(open.coming, Some(Coming::FirstSteps)) {
                open.coming = None;
            }
        }
        if !ended.is_empty() {
            self.wake_followers(&ended);
        }
        if !std::mem::replace(&mut self.started, true) {
            self.changed.clear();
            self.look_again();
        }
    }

    fn wake_followers(&mut self, ended: &HashSet<&TaskId>) {
        for (id, open) in &mut self.open {
            if open.waits_for.as_ref().is_some_and(|earlier| ended.contains(earlier)) {
                open.coming = Some(Coming::FirstSteps);
                self.changed.insert(Chore::Task(id.clone()));
            }
        }
    }

    /// The settings have changed, which may change an action or mend a failure.
    pub fn look_again(&mut self) {
        self.changed.extend(self.open.keys().cloned().map(Chore::Task).chain([Chore::Changes]));
    }

    pub fn ended(&mut self, Reconciled(id, result): Reconciled, follower: &mut Follower) {
        self.pool.ended(&id);
        self.failed.remove(&id);
        if let Chore::Task(task) = &id
            && !self.changed.contains(&id)
            && let Some(open) = self.open.get_mut(task)
        {
            open.coming = None;
        }
        match result {
            Ok(task) => task.iter().flat_map(Task::attempts).for_each(|attempt| follower.touch(attempt)),
            Err(error) => {
                let path = match &id {
                    Chore::Task(id) => follower.snapshot.workspace.job_dir(id),
                    Chore::Changes => wiki::ROOT.into(),
                };
                let problem = Problem { path, line: None, cause: error.cause };
                self.failed.insert(id, (Instant::now() + AFTER_FAILURE, problem));
            }
        }
    }

    fn open_task(&self, chore: &Chore) -> Option<&OpenTask> {
        match chore {
            Chore::Task(id) => self.open.get(id),
            Chore::Changes => None,
        }
    }

    /// When the oldest task was submitted that is about to have a step queued. Younger work must not take its slot
    /// meanwhile.
    pub fn oldest_starting(&self) -> Option<Timestamp> {
        if self.pool.is_full() {
            return None;
        }
        let starting = |chore: &Chore| {
            let open = self.open_task(chore)?;
            let waited = self.pool.age(chore).unwrap_or_default();
            if waited < open.coming?.head_start() { Some(open.submitted) } else { None }
        };
        self.changed.iter().chain(self.pool.keys()).filter_map(starting).min()
    }

    /// Tasks that may have a step to queue come first, and of those the oldest.
    fn rank(&self, chore: &Chore) -> (bool, Option<Timestamp>) {
        let open = self.open_task(chore);
        (open.is_none_or(|open| open.coming.is_none()), open.map(|open| open.submitted))
    }

    /// Says when to look again.
    pub fn tick(&mut self, ops: &Ops) -> Option<Instant> {
        let now = Instant::now();
        for (chore, (at, _)) in &self.failed {
            if *at <= now && !self.pool.is_running(chore) {
                self.changed.insert(chore.clone());
            }
        }
        while self.pool.has_room() {
            let Some(chore) = self.due().min_by_key(|chore| self.rank(chore)) else {
                break;
            };
            if !self.start(ops, chore.clone()) {
                break;
            }
        }
        if self.due().next().is_some() {
            return Some(self.pool.next_room());
        }
        self.failed.iter().filter(|(chore, _)| !self.pool.is_running(chore)).map(|(_, (at, _))| *at).min()
    }

    fn due(&self) -> impl Iterator<Item = &Chore> {
        self.changed.iter().filter(|chore| !self.pool.is_running(chore))
    }

    fn start(&mut self, ops: &Ops, chore: Chore) -> bool {
        let (ops, wake, own) = (ops.clone(), self.wake.clone(), chore.clone());
        let job = move || {
            let result = match &own {
                Chore::Task(id) => ops.reconcile(id),
                Chore::Changes => ops.archive_changes().map(|()| None),
            };
            wake(Reconciled(own, result));
        };
        let is_started = self.pool.start(chore.clone(), job);
        if is_started {
            self.changed.remove(&chore);
        }
        is_started
    }

    /// `may_work` is false while nothing is to be started.
    pub fn is_idle(&self, may_work: bool) -> bool {
        self.pool.is_idle() && (self.changed.is_empty() || !may_work)
    }

    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<Problem> = self.failed.values().map(|(_, problem)| problem.clone()).collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }
}
