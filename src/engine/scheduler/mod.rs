//! Decides which request starts next, and why the others wait.
//!
//! The scheduler is pure. It touches no file, lock, process or clock: the time is passed in, and
//! whatever else it must know comes through [`QueueView`]. The dispatcher acts on its decisions.
//!
//! [`Scheduler`] holds what lasts between ticks: the order of the queue, the running supervisors,
//! the back-offs, and the totals behind budgets and breakers. A [`Round`] is one pass over the
//! queue, and `round.rs` has the rules by which each request starts or waits. `runner_choice.rs` chooses between
//! a runner and its fallbacks, `slots.rs` names the pools of slots, and `wait_reason.rs` lists every reason to wait.

mod round;
mod runner_choice;
mod slots;
#[cfg(test)]
mod tests;
mod wait_reason;
mod work_class;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::id::{AgentName, GoalId, RequestId, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::State;
use crate::queue::attempt::{Attempt, Liveness};
use crate::queue::limits::{BreakerState, DelegationLedger};
use crate::queue::runner_limits::RunnerLimits;
use crate::queue::snapshot::AttemptChange;
use crate::queue::spending::{BudgetOverrun, Spending};
use crate::queue::state::BlockScope;
use crate::run::runners;
use crate::workspace::config::Config;
use crate::workspace::layout::RequestFolder;
use crate::workspace::runner_choice::ResolvedRunner;

pub use round::{Decision, Round, RoundResult, StartOutcome};
pub use slots::{PoolId, RequiredSlots, SlotPool};
pub use wait_reason::WaitReason;
use work_class::WorkClass;

/// The scheduler polls, because nothing signals that another dispatcher has freed a slot or that a
/// request's file has stopped changing.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The interval while every request waits for a person or for a later time.
const SLOW_POLL_INTERVAL: Duration = Duration::from_millis(500);
/// After this many failures in a row to start or finish an attempt, the attempt is stuck: it is
/// listed as a problem, and tried only once in each [`STUCK_RETRY_DELAY`].
const MAX_FAILURES: u32 = 3;
const STUCK_RETRY_DELAY: Duration = Duration::from_secs(30);
/// Cleanups run on the engine's own thread, so a long list of them would freeze the screen.
const MAX_CLEANUPS_PER_TICK: usize = 16;

/// What the scheduler asks about the world. Some answers cost a system call, so the scheduler asks
/// only when a decision depends on the answer.
pub trait QueueView {
    fn config(&self) -> &Config;

    fn attempt(&self, id: &RequestId) -> Option<&Attempt>;

    /// When the attempt's task was submitted, or the attempt itself if it has no task.
    fn submitted_at(&self, attempt: &Attempt) -> Timestamp;

    fn is_paused(&self) -> bool;

    /// Whether the program that writes the request's file has finished writing it.
    fn is_request_complete(&self, attempt: &Attempt) -> bool;

    /// Whether a supervisor holds the attempt's lock, whichever dispatcher started it.
    fn is_attempt_locked(&self, id: &RequestId) -> bool;

    /// The runners that may take the attempt while its own cannot.
    fn fallbacks<'a>(
        &'a self,
        attempt: &Attempt,
        own: &ResolvedRunner<'a>,
    ) -> Vec<ResolvedRunner<'a>>;

    /// The key of the project folder that the runner works in, if it works in place.
    fn project_key(&self, runner: &ResolvedRunner) -> Option<String>;
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
pub struct Moment {
    /// For back-offs, which only this process knows of.
    pub monotonic: Instant,
    /// For times that are recorded in files.
    pub wall: Timestamp,
}

/// What the breakers and the budgets say about one request.
enum LimitCheck {
    Clear,
    Wait(WaitReason),
    /// A budget has run out, and nobody has been asked about it yet.
    NewOverrun(BudgetOverrun),
}

/// A request's place in the queue. The fields sort in order, so a step is as old as its task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuePosition {
    submitted_at: Timestamp,
    created_at: Timestamp,
}

/// A supervisor that this dispatcher has started, and whose exit it has not yet heard of.
struct Supervisor {
    goal: GoalId,
    agent: Option<AgentName>,
    has_local_slot: bool,
    /// The runner that it is the first to try again.
    probed_runner: Option<RunnerName>,
}

impl Supervisor {
    fn new(attempt: &Attempt, has_local_slot: bool) -> Self {
        Self {
            goal: attempt.goal.clone(),
            agent: attempt.agent().cloned(),
            has_local_slot,
            probed_runner: None,
        }
    }
}

/// The time for which an attempt is left alone after a try to start or finish it.
struct Backoff {
    until: Instant,
    failures_in_a_row: u32,
    last_error: Option<String>,
}

impl Backoff {
    fn is_stuck(&self) -> bool {
        self.failures_in_a_row >= MAX_FAILURES
    }
}

pub struct Scheduler {
    /// The requests that wait to run, oldest first.
    queue: BTreeSet<(QueuePosition, RequestId)>,
    /// Where each request is in `queue`.
    positions: HashMap<RequestId, (QueuePosition, WorkClass)>,
    /// The same queue, in its classes.
    queues_by_class: HashMap<WorkClass, BTreeSet<(QueuePosition, RequestId)>>,
    /// The attempts that must be finished without a worker, such as lost ones.
    needs_cleanup: HashSet<RequestId>,
    /// The goal of each attempt that is in progress, whichever dispatcher started it.
    running: HashMap<RequestId, GoalId>,
    /// The attempts that run on another machine and need a new supervisor here.
    remote_unsupervised: HashSet<RequestId>,
    supervisors: HashMap<RequestId, Supervisor>,
    backoffs: HashMap<RequestId, Backoff>,
    ledger: DelegationLedger,
    spending: Spending,
    runner_limits: RunnerLimits,
}

impl Scheduler {
    /// `zone` says when the day of a daily budget begins.
    pub fn new(zone: TimeZone) -> Self {
        Self {
            queue: BTreeSet::new(),
            positions: HashMap::new(),
            queues_by_class: HashMap::new(),
            needs_cleanup: HashSet::new(),
            running: HashMap::new(),
            remote_unsupervised: HashSet::new(),
            supervisors: HashMap::new(),
            backoffs: HashMap::new(),
            ledger: DelegationLedger::default(),
            spending: Spending::new(zone),
            runner_limits: RunnerLimits::default(),
        }
    }

    /// Takes note of an attempt that is new, has changed or is gone.
    pub fn apply_change(&mut self, (id, item): &AttemptChange, view: &impl QueueView) {
        let attempt = item.as_ref().map(|item| &item.attempt);
        self.ledger.update(id, attempt);
        self.runner_limits.update(id, attempt);
        self.spending.update(id, item.as_ref());

        if let Some((position, class)) = self.positions.remove(id) {
            self.queues_by_class
                .entry(class)
                .or_default()
                .remove(&(position, id.clone()));
            self.queue.remove(&(position, id.clone()));
        }
        self.needs_cleanup.remove(id);
        self.running.remove(id);
        self.remote_unsupervised.remove(id);

        if attempt.is_some_and(|attempt| attempt.liveness == Liveness::RemoteUnsupervised) {
            self.remote_unsupervised.insert(id.clone());
        }
        let Some(attempt) = attempt.filter(|attempt| attempt.in_own_lane) else {
            self.backoffs.remove(id);
            return;
        };
        if may_await_judge(attempt, view.config())
            && let Some(supervisor) = self.supervisors.get_mut(id)
        {
            supervisor.has_local_slot = false;
        }
        if attempt.is_in_progress() {
            self.running.insert(id.clone(), attempt.goal.clone());
        } else if attempt.is_runnable() && attempt.superseded_by.is_none() {
            let position = QueuePosition {
                submitted_at: view.submitted_at(attempt),
                created_at: attempt.created_at(),
            };
            let class = WorkClass::of(attempt);
            self.positions.insert(id.clone(), (position, class.clone()));
            self.queues_by_class
                .entry(class)
                .or_default()
                .insert((position, id.clone()));
            self.queue.insert((position, id.clone()));
        } else if needs_cleanup(attempt) {
            self.needs_cleanup.insert(id.clone());
        } else {
            self.backoffs.remove(id);
        }
    }

    /// Catches up with the settings and the time. A tick calls this first.
    pub fn begin_tick(&mut self, config: &Config, now: Instant) {
        let budget = &config.settings.budget;
        if budget.task_usd.is_some() || budget.task_tokens.is_some() {
            self.spending.enable_task_totals();
        }
        self.backoffs
            .retain(|_, backoff| backoff.failures_in_a_row > 0 || backoff.until > now);
    }

    /// The attempts to finish without a worker in this tick.
    pub fn due_cleanups(&self, now: Instant) -> Vec<RequestId> {
        self.needs_cleanup
            .iter()
            .filter(|id| self.may_try(id, now))
            .take(MAX_CLEANUPS_PER_TICK)
            .cloned()
            .collect()
    }

    /// The attempts on other machines that get a new supervisor in this tick. They are running
    /// already, so no pause and no limit holds them back.
    pub fn due_resumptions(&self, config: &Config, now: Instant) -> Vec<RequestId> {
        if !config.problems.is_empty() {
            return Vec::new();
        }
        self.remote_unsupervised
            .iter()
            .filter(|id| self.may_try(id, now))
            .cloned()
            .collect()
    }

    /// Takes note of the supervisors that a round has started, and of the starts that failed.
    pub fn finish_round(&mut self, result: RoundResult, now: Instant) {
        self.supervisors.extend(result.started);
        for (id, error) in result.failed {
            self.back_off(&id, Some(error), now);
        }
    }

    pub fn on_attempt_resumed(&mut self, attempt: &Attempt) {
        self.supervisors
            .insert(attempt.id.clone(), Supervisor::new(attempt, false));
    }

    pub fn on_supervision_end(&mut self, id: &RequestId, error: Option<String>, now: Instant) {
        self.supervisors.remove(id);
        self.back_off(id, error, now);
    }

    /// Leaves an attempt alone for a while after a try, whether or not the try failed. Even a try
    /// that worked needs the delay, because the files that it changed have not been read again.
    pub fn back_off(&mut self, id: &RequestId, error: Option<String>, now: Instant) {
        let failures_in_a_row = match (&error, self.backoffs.get(id)) {
            (None, _) => 0,
            (Some(_), None) => 1,
            (Some(_), Some(earlier)) => earlier.failures_in_a_row + 1,
        };
        let delay = if failures_in_a_row >= MAX_FAILURES {
            STUCK_RETRY_DELAY
        } else {
            POLL_INTERVAL
        };
        let backoff = Backoff {
            until: now + delay,
            failures_in_a_row,
            last_error: error,
        };
        self.backoffs.insert(id.clone(), backoff);
    }

    /// How long to wait before the next tick, or None if only a changed file can bring new work.
    pub fn next_tick_delay(&self, poll_soon: bool) -> Option<Duration> {
        if self.queue.is_empty()
            && self.needs_cleanup.is_empty()
            && self.remote_unsupervised.is_empty()
        {
            None
        } else if poll_soon {
            Some(POLL_INTERVAL)
        } else {
            Some(SLOW_POLL_INTERVAL)
        }
    }

    /// Whether nothing runs and nothing can be started.
    pub fn is_idle(&self, view: &impl QueueView, now: Timestamp) -> bool {
        let has_config_problems = !view.config().problems.is_empty();
        let cannot_be_resumed = |id: &RequestId| {
            self.remote_unsupervised.contains(id) && (self.is_stuck(id) || has_config_problems)
        };
        self.supervisors.is_empty()
            && self.running.keys().all(cannot_be_resumed)
            && self.needs_cleanup.iter().all(|id| self.is_stuck(id))
            && !self.has_startable_request(view, now)
    }

    pub fn is_queued(&self, id: &RequestId) -> bool {
        self.positions.contains_key(id)
    }

    /// Each attempt that has failed to start or finish several times in a row, with its last error.
    pub fn stuck_attempts(&self) -> impl Iterator<Item = (&RequestId, &str)> {
        self.backoffs
            .iter()
            .filter(|(_, backoff)| backoff.is_stuck())
            .filter_map(|(id, backoff)| Some((id, backoff.last_error.as_deref()?)))
    }

    /// Says in a few words when each runner that rests is tried again.
    pub fn resting_runners(&self, now: Timestamp) -> Vec<Phrase> {
        let resting = self
            .runner_limits
            .resting(self.spending.zone(), now)
            .into_iter();
        resting
            .map(|(runner, time)| say!("live.back_at", runner = runner, time = time))
            .collect()
    }

    /// Warnings of paused runners, a spent budget, open breakers and work that piles up.
    pub fn warnings(&self, config: &Config, now: Timestamp) -> Vec<Phrase> {
        let mut warnings = self
            .runner_limits
            .warnings(&self.spending, &config.settings, now);
        warnings.extend(self.spending.budget_warning(&config.settings.budget, now));
        warnings.extend(self.ledger.warnings(&config.settings.hub, now));
        warnings
    }

    /// Whether any request can start without a person's help and without waiting for a set time.
    fn has_startable_request(&self, view: &impl QueueView, now: Timestamp) -> bool {
        if workspace_wait_reason(view).is_some() {
            return false;
        }
        let mut probes = Vec::new();
        self.positions
            .keys()
            .any(|id| !self.is_stuck(id) && !self.waits_for_limit(view, id, &mut probes, now))
    }

    fn waits_for_limit(
        &self,
        view: &impl QueueView,
        id: &RequestId,
        probes: &mut Vec<(RunnerName, Option<RequestId>)>,
        now: Timestamp,
    ) -> bool {
        let Some(attempt) = view.attempt(id) else {
            return false;
        };
        let own = runner_of(view.config(), attempt);
        let chosen = own.map(|own| self.choose_runner(view, attempt, own, probes, now));
        let Ok(chosen) = chosen.transpose() else {
            return true;
        };
        let runner = chosen.map(|chosen| chosen.runner);
        let check = self.check_limits(view, attempt, runner.as_ref(), now);
        matches!(check, LimitCheck::Wait(_))
    }

    fn check_limits(
        &self,
        view: &impl QueueView,
        attempt: &Attempt,
        runner: Option<&ResolvedRunner>,
        now: Timestamp,
    ) -> LimitCheck {
        if let BreakerState::Open { until } = self.breaker(view.config(), attempt, now) {
            return LimitCheck::Wait(WaitReason::BreakerOpen { until });
        }
        let Some(runner) = runner else {
            return LimitCheck::Clear;
        };
        if !runner.may_spend() {
            return LimitCheck::Clear;
        }

        let budget = &view.config().settings.budget;
        let today = BlockScope::Day(self.spending.local_date(now));
        let overrun = [today, attempt.budget_scope()]
            .iter()
            .find_map(|scope| self.spending.budget_overrun(budget, scope));
        match overrun {
            None => LimitCheck::Clear,
            Some(overrun) if overrun.already_asked => {
                LimitCheck::Wait(WaitReason::OverBudget(overrun.scope))
            }
            Some(overrun) => LimitCheck::NewOverrun(overrun),
        }
    }

    /// A breaker holds back only the steps of tasks. A bare request comes from a person, and runs.
    fn breaker(&self, config: &Config, attempt: &Attempt, now: Timestamp) -> BreakerState {
        match attempt.agent() {
            Some(agent) if attempt.is_delegated() => {
                self.ledger.breaker_state(agent, &config.settings.hub, now)
            }
            _ => BreakerState::Closed,
        }
    }

    fn may_try(&self, id: &RequestId, now: Instant) -> bool {
        !self.supervisors.contains_key(id) && !self.is_backing_off(id, now)
    }

    fn is_backing_off(&self, id: &RequestId, now: Instant) -> bool {
        self.backoffs
            .get(id)
            .is_some_and(|backoff| backoff.until > now)
    }

    fn is_stuck(&self, id: &RequestId) -> bool {
        self.backoffs.get(id).is_some_and(Backoff::is_stuck)
    }
}

/// The reason why nothing at all may start, if there is one.
pub fn workspace_wait_reason(view: &impl QueueView) -> Option<WaitReason> {
    if !view.config().problems.is_empty() {
        Some(WaitReason::InvalidConfig)
    } else if view.is_paused() {
        Some(WaitReason::Paused)
    } else {
        None
    }
}

/// None for an action, and for a request that no runner takes. Both still get a supervisor, which
/// runs the action or records the refusal.
pub fn runner_of<'a>(config: &'a Config, attempt: &Attempt) -> Option<ResolvedRunner<'a>> {
    runners::resolve_for_attempt(config, attempt)?.ok()
}

/// Whether the attempt's supervisor may have given up its slot to wait for the judge. The worker's
/// cost is known by then, so only the slot's lock need count.
fn may_await_judge(attempt: &Attempt, config: &Config) -> bool {
    config.settings.evidence.judge.is_some()
        && attempt.has_state(State::Verifying)
        && attempt.cause().is_none()
}

fn needs_cleanup(attempt: &Attempt) -> bool {
    let was_replaced_before_start = attempt.is_runnable() && attempt.superseded_by.is_some();
    attempt.liveness == Liveness::Lost || was_replaced_before_start || is_left_in_inbox(attempt)
}

/// Whether a supervisor recorded the attempt's end, and died before it moved the request.
fn is_left_in_inbox(attempt: &Attempt) -> bool {
    attempt.request_folder == Some(RequestFolder::Inbox)
        && attempt.was_run_by_sophie()
        && !attempt.has_unreadable_file
        && !attempt.has_state(State::Queued)
}
