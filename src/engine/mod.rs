//! The loop that keeps a workspace going: it follows the files, dispatches, and applies decisions
//! when they fall due. `sophie run` and the console both turn it.

mod background;
mod dispatcher;
mod journal_writer;
mod pool;
mod reconciler;
pub mod remote_workers;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::base::error::{Error, FileProblem};
use crate::base::id::{LaneName, RequestId};
use crate::base::phrase::Phrase;
use crate::decision::apply::{apply_due_decisions, is_safe_to_apply_untrusted};
use crate::memory::journal::steps::journal_finished_steps;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::snapshot::AttemptChange;
use crate::queue::watch::{QueueFollower, WatchHint};
use crate::run::remote::protocol::WorkerPool;
use crate::schedule::LoadedSchedule;
use crate::setup::warnings::find_config_warnings;
use crate::workspace::config::Config;
use background::{ScheduleAndNotifyThreads, ScheduleOrNotifyResult};
use dispatcher::{Dispatcher, SupervisorExit};
use journal_writer::{JournalBatchResult, JournalWriter};
use pool::KeyedThreadPool;
use reconciler::{ReconcileResult, TaskReconciler};
use remote_workers::WorkerMonitor;

const RETRY_DELAY: Duration = Duration::from_secs(10);

/// What the loop may do by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EngineMode {
    ReadOnly,
    /// Apply decisions, but run a lane's commands only for those that this user has just made.
    ApplyOwnDecisions,
    ApplyDecisions,
    Dispatch,
}

pub enum EngineEvent {
    FileHint(WatchHint),
    SupervisorEnded(SupervisorExit),
    Reconciled(Box<ReconcileResult>),
    DecisionsApplied(RequestId, Option<Error>),
    ScheduleOrNotifyFinished(Box<ScheduleOrNotifyResult>),
    JournalWritten(JournalBatchResult),
    WorkerPools(Vec<WorkerPool>),
    /// This process has written files of the attempt.
    AttemptWritten(Box<Attempt>),
    Rescan,
    SetMode(EngineMode),
    Stop,
}

/// What holds for the workspace as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkspaceStatus {
    pub config: Arc<Config>,
    pub problems: Vec<FileProblem>,
    pub paused: bool,
    pub polling_reason: Option<String>,
    /// How much of the queue has been read, in percent, until all of it has.
    pub load_percent: Option<u8>,
    /// Paused runners, a spent budget, open breakers, queues that nobody serves, and work that piles up.
    pub warnings: Vec<Phrase>,
    pub schedules: Vec<LoadedSchedule>,
    pub worker_pools: Vec<WorkerPool>,
}

pub struct EngineUpdate {
    pub changed: Vec<AttemptChange>,
    /// Only when they differ from the last ones.
    pub status: Option<WorkspaceStatus>,
    pub failures: Vec<Error>,
}

pub struct Engine {
    ctx: Context,
    mode: EngineMode,
    follower: QueueFollower,
    dispatcher: Dispatcher,
    reconciler: TaskReconciler,
    schedule_and_notify: ScheduleAndNotifyThreads,
    journal_writer: JournalWriter,
    worker_monitor: WorkerMonitor,
    sender: Sender<EngineEvent>,
    events: Receiver<EngineEvent>,
    /// Applies decisions in turn. Hashing and a lane's commands take time, which the loop must not.
    applier: KeyedThreadPool<RequestId>,
    /// Attempts with a decision to apply, and when.
    due_decisions: HashMap<RequestId, Timestamp>,
    /// Whether one of them is due, and the applier has had no room for it.
    has_decisions_waiting: bool,
    written_here: HashSet<RequestId>,
    /// What in the settings has no effect.
    config_warnings: Vec<FileProblem>,
    last_status: Option<WorkspaceStatus>,
    next_wake: Instant,
}

fn waker<T>(
    sender: &Sender<EngineEvent>,
    signal: fn(T) -> EngineEvent,
) -> impl Fn(T) + Clone + use<T> {
    let sender = sender.clone();
    move |news| drop(sender.send(signal(news)))
}

impl Engine {
    pub fn new(ctx: Context, power: EngineMode) -> Self {
        let (sender, signals) = mpsc::channel();
        let (due, own) = Default::default();
        Self {
            follower: QueueFollower::new(
                ctx.workspace.clone(),
                ctx.config.clone(),
                waker(&sender, EngineEvent::FileHint),
            ),
            dispatcher: Dispatcher::new(ctx.lang, waker(&sender, EngineEvent::SupervisorEnded)),
            reconciler: TaskReconciler::new(waker(&sender, |done: ReconcileResult| {
                EngineEvent::Reconciled(done.into())
            })),
            schedule_and_notify: ScheduleAndNotifyThreads::new(
                &ctx,
                waker(&sender, |done: ScheduleOrNotifyResult| {
                    EngineEvent::ScheduleOrNotifyFinished(done.into())
                }),
            ),
            journal_writer: JournalWriter::new(waker(&sender, EngineEvent::JournalWritten)),
            worker_monitor: WorkerMonitor::new(waker(&sender, EngineEvent::WorkerPools)),
            applier: KeyedThreadPool::new(1),
            config_warnings: find_config_warnings(&ctx),
            has_decisions_waiting: false,
            last_status: None,
            next_wake: Instant::now(),
            ctx,
            mode: power,
            sender,
            events: signals,
            due_decisions: due,
            written_here: own,
        }
    }

    pub fn sender(&self) -> Sender<EngineEvent> {
        self.sender.clone()
    }

    /// Waits until there is something to do, and does it. None means that it was told to stop.
    pub fn run_once(&mut self) -> Option<EngineUpdate> {
        let first = self
            .events
            .recv_timeout(self.next_wake.saturating_duration_since(Instant::now()))
            .ok();
        let (mut failures, power) = (Vec::new(), self.mode);
        for signal in first
            .into_iter()
            .chain(self.events.try_iter().take(20_000))
            .collect::<Vec<_>>()
        {
            match signal {
                EngineEvent::FileHint(hint) => self.follower.handle_hint(hint),
                EngineEvent::SupervisorEnded(ended) => self
                    .dispatcher
                    .handle_supervisor_exit(ended, &mut self.follower),
                EngineEvent::Reconciled(done) => {
                    self.reconciler.on_job_finished(*done, &mut self.follower)
                }
                EngineEvent::DecisionsApplied(id, failure) => {
                    failures.extend(self.on_decisions_applied(&id, failure))
                }
                EngineEvent::AttemptWritten(attempt) => {
                    self.follower.schedule_reread(&attempt);
                    self.written_here.insert(attempt.id);
                }
                EngineEvent::ScheduleOrNotifyFinished(done) => {
                    if self.schedule_and_notify.on_finished(*done) {
                        self.follower.scan_soon();
                    }
                }
                EngineEvent::JournalWritten(done) => {
                    failures.extend(self.journal_writer.on_batch_finished(done))
                }
                EngineEvent::WorkerPools(crews) => self.worker_monitor.worker_pools = crews,
                EngineEvent::Rescan => {
                    self.follower.scan_soon();
                    self.schedule_and_notify.check_schedules_soon();
                }
                EngineEvent::SetMode(power) => self.mode = power,
                EngineEvent::Stop => return None,
            }
        }
        let was_reading = self.follower.load_percent().is_some();
        let changed = self.follower.poll();
        if self.follower.load_percent().is_some() {
            self.next_wake = Instant::now();
        } else if was_reading {
            // Nothing is started or applied on a part of the queue.
            let all = self
                .follower
                .queue
                .items()
                .map(|item| (item.attempt.id.clone(), Some(item.clone())));
            self.handle_changes(&all.collect::<Vec<_>>(), EngineMode::ReadOnly);
        } else {
            self.handle_changes(&changed, power);
        }
        Some(EngineUpdate {
            changed,
            status: self.status_if_changed(),
            failures,
        })
    }

    /// `power` is what it had on the turn before.
    fn handle_changes(&mut self, changed: &[AttemptChange], power: EngineMode) {
        self.reconciler
            .on_queue_changed(changed, &self.follower.queue);
        let is_reset = self.ctx.config != self.follower.queue.config;
        if is_reset {
            self.ctx.config = self.follower.queue.config.clone();
            self.config_warnings = find_config_warnings(&self.ctx);
            self.reconciler.mark_all_dirty();
        }
        match self.mode {
            // Settings that are not trusted name no command to run and no server to call.
            EngineMode::ReadOnly | EngineMode::ApplyOwnDecisions => {}
            _ if is_reset || self.mode != power => {
                self.schedule_and_notify
                    .queue_notifications(&self.ctx, self.follower.queue.items());
                self.worker_monitor.update_settings(&self.ctx);
            }
            _ => self.schedule_and_notify.queue_notifications(
                &self.ctx,
                changed.iter().filter_map(|(_, item)| item.as_ref()),
            ),
        }
        for change @ (id, item) in changed {
            self.dispatcher.apply_change(change, &self.follower.queue);
            if let Some(item) = item.as_ref().filter(|_| self.mode == EngineMode::Dispatch) {
                self.journal_writer
                    .queue_if_needed(&self.ctx, &item.attempt);
            }
            let histories = item
                .iter()
                .flat_map(|item| [&item.attempt.stop_history, &item.attempt.result_history]);
            let expires = item.as_ref().and_then(|item| item.attempt.expires_at());
            match histories
                .filter_map(|history| {
                    Some(
                        history
                            .unfinished_decision()?
                            .takes_effect_at(Timestamp::now()),
                    )
                })
                .chain(expires)
                .min()
            {
                Some(at) => self.due_decisions.insert(id.clone(), at),
                None => self.due_decisions.remove(id),
            };
        }
        let may_start = self.may_start_tasks();
        let (mut dispatch, mut tasks, mut oldest_starting) = (None, None, None);
        if may_start {
            tasks = self.reconciler.tick(&self.ctx);
            oldest_starting = self.reconciler.oldest_starting_task_time();
        }
        if self.mode == EngineMode::Dispatch {
            dispatch = self.dispatcher.tick(&mut self.follower, oldest_starting);
        }
        self.next_wake = [
            dispatch,
            tasks,
            self.schedule_and_notify.tick(&self.ctx, may_start),
            self.start_due_decisions(),
        ]
        .into_iter()
        .flatten()
        .fold(self.follower.next_deadline(), Instant::min);
    }

    fn status_if_changed(&mut self) -> Option<WorkspaceStatus> {
        let snapshot = &self.follower.queue;
        let (
            Dispatcher {
                ledger, spending, ..
            },
            settings,
            now,
        ) = (
            &self.dispatcher,
            &snapshot.config.settings,
            Timestamp::now(),
        );
        let unserved = self
            .worker_monitor
            .worker_pools
            .iter()
            .filter_map(WorkerPool::warning);
        let facts = WorkspaceStatus {
            config: snapshot.config.clone(),
            problems: [
                snapshot.problems(),
                self.dispatcher.problems(snapshot),
                self.reconciler.problems(),
                self.schedule_and_notify.problems(),
                self.config_warnings.clone(),
            ]
            .concat(),
            schedules: self.schedule_and_notify.schedules.clone(),
            warnings: [
                spending.warnings(&settings.budget, now),
                ledger.warnings(&settings.hub, now),
                unserved.collect(),
            ]
            .concat(),
            worker_pools: self.worker_monitor.worker_pools.clone(),
            paused: snapshot.workspace.is_paused(),
            polling_reason: self.follower.polling_reason().cloned(),
            load_percent: self.follower.load_percent(),
        };
        (self.last_status.as_ref() != Some(&facts)).then(|| self.last_status.insert(facts).clone())
    }

    fn may_start_tasks(&self) -> bool {
        let runs = self.ctx.config.settings.runs_lane(&LaneName::main());
        self.mode == EngineMode::Dispatch
            && runs
            && crate::engine::dispatcher::is_dispatch_enabled(&self.follower.queue)
    }

    fn on_decisions_applied(&mut self, id: &RequestId, failure: Option<Error>) -> Option<Error> {
        self.applier.on_job_finished(id);
        if let Some(item) = self.follower.queue.get(id).cloned() {
            self.follower.schedule_reread(&item.attempt);
        }
        if let Some(at) = self.due_decisions.get_mut(id).filter(|_| failure.is_some()) {
            *at = Timestamp::now().checked_add(RETRY_DELAY).unwrap_or(*at);
        }
        failure
    }

    /// Hands over the decisions that are due, and says when the next one is.
    fn start_due_decisions(&mut self) -> Option<Instant> {
        let now = Timestamp::now();
        let mut soonest: Option<Duration> = None;
        let mut ready = Vec::new();
        for (id, at) in &self.due_decisions {
            let Some(attempt) = self.follower.queue.get(id).map(|item| &item.attempt) else {
                continue;
            };
            let harmless =
                || self.written_here.contains(id) || is_safe_to_apply_untrusted(&self.ctx, attempt);
            if self.mode == EngineMode::ReadOnly
                || (self.mode == EngineMode::ApplyOwnDecisions && !harmless())
                || self.applier.is_running(id)
            {
                continue;
            }
            let mut decided = [&attempt.stop_history, &attempt.result_history]
                .into_iter()
                .filter_map(|history| history.unapplied_decision());
            let is_set_back = decided.any(|made| {
                made.takes_effect_at(now) < made.decision.effective_at
                    && made.decision.effective_at == *at
            });
            if *at > now && !is_set_back {
                let wait = at.duration_since(now).unsigned_abs();
                soonest = Some(soonest.map_or(wait, |other| other.min(wait)));
            } else {
                ready.push((*at, attempt));
            }
        }
        ready.sort_by_key(|(at, _)| *at);
        self.has_decisions_waiting = false;
        for (_, attempt) in ready {
            let (id, ctx, attempt, results) = (
                attempt.id.clone(),
                self.ctx.clone(),
                attempt.clone(),
                self.sender.clone(),
            );
            let apply = move || {
                let failure = apply_due_decisions(&ctx, &attempt, Timestamp::now())
                    .and_then(|now| journal_finished_steps(&ctx, &[now]))
                    .err();
                let _ = results.send(EngineEvent::DecisionsApplied(attempt.id, failure));
            };
            if !self.applier.try_start(id, apply) {
                self.has_decisions_waiting = true;
                return Some(self.applier.next_room_at());
            }
        }
        Instant::now().checked_add(soonest?)
    }

    /// Whether nothing runs, and nothing more will until a file changes or a person decides.
    pub fn is_idle(&self) -> bool {
        self.applier.is_idle()
            && !self.has_decisions_waiting
            && self.schedule_and_notify.is_idle()
            && self.journal_writer.is_idle()
            && self.reconciler.is_idle(self.may_start_tasks())
            && !self.follower.has_unread_changes()
            && self.dispatcher.is_idle(&self.follower.queue)
    }

    /// The attempts that Sophie itself could not get going.
    pub fn blocking_problems(&self) -> Vec<FileProblem> {
        let snapshot = &self.follower.queue;
        [
            snapshot.config.problems.clone(),
            self.dispatcher.problems(snapshot),
            self.reconciler.problems(),
        ]
        .concat()
    }
}
