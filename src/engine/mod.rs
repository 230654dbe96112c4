//! The loop that keeps a workspace going. `sophie run` and the console both create an [`Engine`]
//! and call [`Engine::run_once`] until it stops.
//!
//! The engine owns the in-memory snapshot of the queue. In each turn it takes the waiting
//! [`EngineEvent`]s, reads the files that have changed, lets each of its parts act, and returns an
//! [`EngineUpdate`] for the caller to show. [`EngineMode`] says which parts may act. Slow work runs
//! on other threads, which report back with an event.
//!
//! | File | Job |
//! |---|---|
//! | `scheduler/` | Decides, without any I/O, which request starts next and why the others wait |
//! | `dispatcher.rs` | Starts, holds and finishes attempts as the scheduler says |
//! | `launcher.rs` | Locks slots, and keeps the supervisors that attempts are given to |
//! | `reconciler.rs` | Queues the next steps of the tasks that have changed |
//! | `applier.rs` | Applies each decision when its undo window ends |
//! | `pool.rs` | Runs the reconciler's and the applier's jobs on threads |
//! | `schedule_thread.rs` | Starts the schedules in `cron/` |
//! | `notifier.rs` | Calls the notify command |
//! | `journal_writer.rs` | Writes the journal entries of finished steps |
//! | `remote_workers.rs` | Follows the workers on other machines, and runs `sophie worker` |

mod applier;
mod dispatcher;
mod journal_writer;
mod launcher;
mod notifier;
mod pool;
mod reconciler;
pub mod remote_workers;
mod schedule_thread;
mod scheduler;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use tracing::{info, warn};

use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::LaneName;
use crate::base::phrase::Phrase;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::snapshot::AttemptChange;
use crate::queue::watch::{OlderWork, QueueFollower, WatchHint};
use crate::run::remote::protocol::WorkerPool;
use crate::schedule::LoadedSchedule;
use crate::setup::warnings::find_config_warnings;
use crate::workspace::config::Config;
use applier::{ApplyResult, DecisionApplier};
use dispatcher::Dispatcher;
use journal_writer::{JournalBatchResult, JournalWriter};
use launcher::SupervisionEnd;
use notifier::{Notifier, NotifyResult};
use reconciler::{ReconcileResult, TaskReconciler};
use remote_workers::WorkerMonitor;
use schedule_thread::{ScheduleCheckResult, ScheduleThread};
use scheduler::workspace_wait_reason;

/// A steady stream of events must not keep a turn from ending.
const MAX_EVENTS_PER_TURN: usize = 20_000;

/// What the engine may do by itself. Each mode allows all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EngineMode {
    ReadOnly,
    /// Apply decisions, but run a lane's commands only for those that this user has just made.
    ApplyOwnDecisions,
    /// Apply all decisions, send notifications and follow remote workers.
    ApplyDecisions,
    /// Also move tasks on, and start requests and schedules.
    Dispatch,
}

/// A report from one of the engine's threads, or a message from its caller.
pub enum EngineEvent {
    FileHint(WatchHint),
    SupervisionEnded(SupervisionEnd),
    Reconciled(Box<ReconcileResult>),
    DecisionsApplied(ApplyResult),
    SchedulesChecked(Box<ScheduleCheckResult>),
    Notified(Box<NotifyResult>),
    JournalWritten(JournalBatchResult),
    WorkersPolled(Vec<WorkerPool>),
    /// This process has written files of the attempt.
    AttemptWritten(Box<Attempt>),
    /// Read the queue and the schedules again soon.
    Rescan,
    LoadOlder(OlderWork),
    SetMode(EngineMode),
    Stop,
}

/// The state of the workspace as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkspaceStatus {
    pub config: Arc<Config>,
    pub problems: Vec<FileProblem>,
    pub paused: bool,
    /// Why the queue is polled, if file events are not to be had.
    pub polling_reason: Option<String>,
    /// How much of the queue has been read, in percent. None once all of it has.
    pub load_percent: Option<u8>,
    /// How many settled attempts have not been read.
    pub unloaded_attempts: usize,
    /// Paused runners, a spent budget, open breakers, work that piles up, and remote runners that
    /// have no worker.
    pub warnings: Vec<Phrase>,
    /// Those of the warnings that are about a runner's rest, in a few words each.
    pub resting_runners: Vec<Phrase>,
    pub schedules: Vec<LoadedSchedule>,
    pub worker_pools: Vec<WorkerPool>,
}

/// What has happened in one turn.
pub struct EngineUpdate {
    pub changed: Vec<AttemptChange>,
    /// None if the status is the same as in the last update.
    pub status: Option<WorkspaceStatus>,
    pub failures: Vec<Error>,
}

pub struct Engine {
    ctx: Context,
    mode: EngineMode,
    sender: Sender<EngineEvent>,
    events: Receiver<EngineEvent>,
    /// When the next turn begins, unless an event comes first.
    next_wake: Instant,

    follower: QueueFollower,
    dispatcher: Dispatcher,
    reconciler: TaskReconciler,
    applier: DecisionApplier,
    schedule_thread: ScheduleThread,
    notifier: Notifier,
    journal_writer: JournalWriter,
    worker_monitor: WorkerMonitor,

    /// The settings that have no effect.
    config_warnings: Vec<FileProblem>,
    last_status: Option<WorkspaceStatus>,
    /// Only the last of a turn's requests for older work is served, since each key of a filter sends one.
    wanted_older: Option<OlderWork>,
}

impl Engine {
    pub fn new(ctx: Context, mode: EngineMode) -> Self {
        info!(workspace = %ctx.workspace.root().display(), ?mode, "engine started");
        log_config_problems(&ctx.config);

        let (sender, events) = mpsc::channel();
        let on_hint = send_as(&sender, EngineEvent::FileHint);
        Self {
            follower: QueueFollower::new(ctx.workspace.clone(), ctx.config.clone(), on_hint),
            dispatcher: Dispatcher::new(ctx.lang, send_as(&sender, EngineEvent::SupervisionEnded)),
            reconciler: TaskReconciler::new(send_boxed_as(&sender, EngineEvent::Reconciled)),
            applier: DecisionApplier::new(send_as(&sender, EngineEvent::DecisionsApplied)),
            schedule_thread: ScheduleThread::new(send_boxed_as(
                &sender,
                EngineEvent::SchedulesChecked,
            )),
            notifier: Notifier::new(&ctx, send_boxed_as(&sender, EngineEvent::Notified)),
            journal_writer: JournalWriter::new(send_as(&sender, EngineEvent::JournalWritten)),
            worker_monitor: WorkerMonitor::new(send_as(&sender, EngineEvent::WorkersPolled)),
            config_warnings: find_config_warnings(&ctx),
            last_status: None,
            wanted_older: None,
            next_wake: Instant::now(),
            ctx,
            mode,
            sender,
            events,
        }
    }

    pub fn sender(&self) -> Sender<EngineEvent> {
        self.sender.clone()
    }

    /// Waits until there is something to do, and does it. Returns None after [`EngineEvent::Stop`].
    pub fn run_once(&mut self) -> Option<EngineUpdate> {
        let previous_mode = self.mode;
        let mut failures = Vec::new();
        for event in self.wait_for_events() {
            if matches!(event, EngineEvent::Stop) {
                info!("engine stopped");
                return None;
            }
            if let Err(error) = self.handle_event(event) {
                failures.push(error);
            }
        }

        let was_loading = self.is_loading();
        let mut older = self.load_wanted_older();
        self.follower.keeps_index = self.mode > EngineMode::ReadOnly;
        let changed = self.follower.poll();
        if self.is_loading() {
            // Nothing is started or applied while only a part of the queue is known.
            self.next_wake = Instant::now();
        } else {
            if was_loading {
                self.apply_changes(&self.whole_queue_as_changes(), EngineMode::ReadOnly);
            } else {
                self.apply_changes(&changed, previous_mode);
            }
            self.next_wake = self.start_due_work();
        }

        older.retain(|(id, _)| changed.iter().all(|(other, _)| other != id));
        older.extend(changed);
        Some(EngineUpdate {
            changed: older,
            status: self.status_if_changed(),
            failures,
        })
    }

    /// Whether nothing runs, and nothing more will until a file changes or a person decides.
    pub fn is_idle(&self) -> bool {
        self.applier.is_idle()
            && self.schedule_thread.is_idle()
            && self.notifier.is_idle()
            && self.journal_writer.is_idle()
            && self.reconciler.is_idle(self.may_start_tasks())
            && !self.follower.has_unread_changes()
            && self.dispatcher.is_idle(&self.follower)
    }

    /// The problems that keep Sophie itself from starting work.
    pub fn blocking_problems(&self) -> Vec<FileProblem> {
        let snapshot = &self.follower.snapshot;
        let mut problems = snapshot.config.problems.clone();
        problems.extend(self.dispatcher.problems(&snapshot.workspace));
        problems.extend(self.reconciler.problems());
        problems
    }

    /// Waits for an event or for `next_wake`, and returns the events that have come by then.
    fn wait_for_events(&self) -> Vec<EngineEvent> {
        let timeout = self.next_wake.saturating_duration_since(Instant::now());
        let mut events = Vec::new();
        if let Ok(first) = self.events.recv_timeout(timeout) {
            events.push(first);
        }
        events.extend(self.events.try_iter().take(MAX_EVENTS_PER_TURN));
        events
    }

    /// Passes an event to the part that it concerns. An error is a failure that the event reports.
    fn handle_event(&mut self, event: EngineEvent) -> Result<()> {
        let follower = &mut self.follower;
        match event {
            EngineEvent::FileHint(hint) => follower.handle_hint(hint),
            EngineEvent::SupervisionEnded(end) => self.dispatcher.on_supervision_end(end, follower),
            EngineEvent::Reconciled(result) => self.reconciler.on_job_finished(*result, follower),
            EngineEvent::DecisionsApplied(result) => {
                self.applier.on_job_finished(result, follower)?
            }
            EngineEvent::SchedulesChecked(result) => {
                if result.may_have_queued_work {
                    follower.scan_soon();
                }
                self.schedule_thread.on_check_finished(*result);
            }
            EngineEvent::Notified(result) => self.notifier.on_batch_finished(*result),
            EngineEvent::JournalWritten(result) => self.journal_writer.on_batch_finished(result)?,
            EngineEvent::WorkersPolled(pools) => self.worker_monitor.worker_pools = pools,
            EngineEvent::AttemptWritten(attempt) => {
                follower.schedule_reread(&attempt);
                self.applier.mark_written_here(attempt.id);
            }
            EngineEvent::Rescan => {
                follower.scan_soon();
                self.schedule_thread.check_soon();
            }
            EngineEvent::LoadOlder(wanted) => self.wanted_older = Some(wanted),
            EngineEvent::SetMode(mode) => {
                info!(?mode, "engine mode set");
                self.mode = mode;
            }
            EngineEvent::Stop => {}
        }
        Ok(())
    }

    /// Nothing has happened to this work, so only the dispatcher is told, for its tasks' budgets.
    fn load_wanted_older(&mut self) -> Vec<AttemptChange> {
        let Some(wanted) = self.wanted_older.take() else {
            return Vec::new();
        };
        let older = self.follower.load_older(&wanted);
        for change in &older {
            self.dispatcher.apply_change(change, &self.follower);
        }
        older
    }

    fn is_loading(&self) -> bool {
        self.follower.load_percent().is_some()
    }

    fn whole_queue_as_changes(&self) -> Vec<AttemptChange> {
        let items = self.follower.snapshot.items();
        items
            .map(|item| (item.attempt.id.clone(), Some(item.clone())))
            .collect()
    }

    /// Tells each part of the engine which attempts have changed since the last turn.
    fn apply_changes(&mut self, changed: &[AttemptChange], previous_mode: EngineMode) {
        self.reconciler
            .on_queue_changed(changed, &self.follower.snapshot);
        let has_new_config = self.ctx.config != self.follower.snapshot.config;
        if has_new_config {
            self.take_new_config();
        }

        // In the lower modes the settings may be untrusted, so no command or server that they name
        // is called.
        if self.mode >= EngineMode::ApplyDecisions {
            if has_new_config || self.mode != previous_mode {
                self.notifier
                    .queue(&self.ctx, self.follower.snapshot.items());
                self.worker_monitor.update_settings(&self.ctx);
            } else {
                let items = changed.iter().filter_map(|(_, item)| item.as_ref());
                self.notifier.queue(&self.ctx, items);
            }
        }

        for change in changed {
            self.dispatcher.apply_change(change, &self.follower);
            if self.mode == EngineMode::Dispatch
                && let (_, Some(item)) = change
            {
                self.journal_writer
                    .queue_if_needed(&self.ctx, &item.attempt);
            }
            self.applier.apply_change(change);
        }
    }

    fn take_new_config(&mut self) {
        self.ctx.config = self.follower.snapshot.config.clone();
        info!("configuration reloaded");
        log_config_problems(&self.ctx.config);
        self.config_warnings = find_config_warnings(&self.ctx);
        self.reconciler.mark_all_dirty();
    }

    /// Ticks each part that may act, and returns the earliest time at which one needs a turn.
    fn start_due_work(&mut self) -> Instant {
        let may_start_tasks = self.may_start_tasks();
        let mut next_wake = None;

        let mut oldest_starting_task = None;
        if may_start_tasks {
            next_wake = self.reconciler.tick(&self.ctx);
            oldest_starting_task = self.reconciler.oldest_starting_task_time();
        }
        if self.mode == EngineMode::Dispatch {
            let next_tick = self
                .dispatcher
                .tick(&mut self.follower, oldest_starting_task);
            next_wake = earlier_of(next_wake, next_tick);
        }
        let next_tick = self.schedule_thread.tick(&self.ctx, may_start_tasks);
        next_wake = earlier_of(next_wake, next_tick);
        let next_tick = self
            .applier
            .tick(&self.ctx, &self.follower.snapshot, self.mode);
        next_wake = earlier_of(next_wake, next_tick);

        // The follower is asked last, because the dispatcher may have given it files to read again.
        let next_read = self.follower.next_deadline();
        next_wake.map_or(next_read, |next_wake| next_wake.min(next_read))
    }

    fn may_start_tasks(&self) -> bool {
        self.mode == EngineMode::Dispatch
            && self.ctx.config.settings.runs_lane(&LaneName::main())
            && workspace_wait_reason(&self.follower).is_none()
    }

    fn status_if_changed(&mut self) -> Option<WorkspaceStatus> {
        let status = self.status();
        if self.last_status.as_ref() == Some(&status) {
            return None;
        }
        let was_paused = self.last_status.as_ref().is_some_and(|last| last.paused);
        if status.paused != was_paused {
            if status.paused {
                info!(
                    "the workspace is paused, so no task or request starts until `sophie resume`"
                );
            } else {
                info!("the workspace is no longer paused");
            }
        }
        self.last_status = Some(status.clone());
        Some(status)
    }

    fn status(&self) -> WorkspaceStatus {
        let snapshot = &self.follower.snapshot;
        let worker_pools = &self.worker_monitor.worker_pools;

        let mut problems = snapshot.problems();
        problems.extend(self.dispatcher.problems(&snapshot.workspace));
        problems.extend(self.reconciler.problems());
        problems.extend_from_slice(&self.schedule_thread.problems);
        if let Some(problem) = &self.notifier.problem {
            problems.push(problem.clone());
        }
        problems.extend_from_slice(&self.config_warnings);

        let mut warnings = self.dispatcher.warnings(&snapshot.config);
        warnings.extend(worker_pools.iter().filter_map(WorkerPool::warning));

        WorkspaceStatus {
            config: snapshot.config.clone(),
            problems,
            paused: snapshot.workspace.is_paused(),
            polling_reason: self.follower.polling_reason().cloned(),
            load_percent: self.follower.load_percent(),
            unloaded_attempts: snapshot.unloaded_attempts(),
            warnings,
            resting_runners: self.dispatcher.resting_runners(),
            schedules: self.schedule_thread.schedules.clone(),
            worker_pools: worker_pools.clone(),
        }
    }
}

/// Logs only where each problem is, because its message may quote the file.
fn log_config_problems(config: &Config) {
    for problem in &config.problems {
        warn!(
            file = problem.location(),
            "a configuration problem stops all new work"
        );
    }
}

fn earlier_of(a: Option<Instant>, b: Option<Instant>) -> Option<Instant> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}

/// Returns a callback with which another thread sends the engine a value as an event.
fn send_as<T>(
    sender: &Sender<EngineEvent>,
    event: fn(T) -> EngineEvent,
) -> impl Fn(T) + Clone + use<T> {
    let sender = sender.clone();
    move |value| {
        // Sending fails only after the engine has been dropped.
        let _ = sender.send(event(value));
    }
}

/// [`send_as`] for a large value, which is boxed so that the many file events stay small.
fn send_boxed_as<T>(
    sender: &Sender<EngineEvent>,
    event: fn(Box<T>) -> EngineEvent,
) -> impl Fn(T) + use<T> {
    let send = send_as(sender, event);
    move |value| send(Box::new(value))
}
