//! One pass over the queue, oldest request first, with a decision for each request.
//!
//! Other dispatchers take slots too, so only a try at the lock shows whether a slot is free. A
//! round therefore gives one decision at a time, and the caller reports how each start went before
//! it asks for the next. The round ends as soon as no slot is left, however long the queue is.

use std::collections::{HashSet, btree_set};
use std::iter::Peekable;
use std::num::NonZeroU16;

use jiff::Timestamp;

use super::work_class::WorkClass;
use super::{
    LimitCheck, Moment, PoolId, QueuePosition, QueueView, RequiredSlots, Scheduler, SlotPool,
    Supervisor, WaitReason, runner_of, workspace_wait_reason,
};
use crate::base::id::{RequestId, RunnerName};
use crate::config::settings::BudgetSettings;
use crate::queue::attempt::Attempt;
use crate::queue::limits::BreakerState;
use crate::queue::spending::BudgetOverrun;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{self, ResolvedRunner};

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// Lock these slots and start a supervisor, then call [`Round::record_start`].
    Start(RequiredSlots),
    /// Turn the request into the hold that asks a person about the budget.
    HoldForBudget(BudgetOverrun),
    Wait(WaitReason),
    /// This request and all those behind it wait, so the round is over.
    RestOfQueueWaits(WaitReason),
}

/// What came of a [`Decision::Start`].
pub enum StartOutcome {
    Started,
    /// Every slot of this pool was locked already.
    PoolFull(PoolId),
    Failed(String),
}

/// What a round has done. [`Scheduler::finish_round`] takes it in.
#[derive(Default)]
pub struct RoundResult {
    pub(super) started: Vec<(RequestId, Supervisor)>,
    pub(super) failed: Vec<(RequestId, String)>,
    /// Whether some work waits for no more than its turn.
    pub poll_soon: bool,
}

/// The requests of one class that a round has yet to look at.
type ClassQueue<'a> = Peekable<btree_set::Iter<'a, (QueuePosition, RequestId)>>;

pub struct Round<'a, V> {
    scheduler: &'a Scheduler,
    view: &'a V,
    now: Moment,
    oldest_starting_task: Option<Timestamp>,
    /// The requests that have no decision yet.
    remaining: Vec<(&'a WorkClass, ClassQueue<'a>)>,
    workspace_wait_reason: Option<WaitReason>,
    /// The local pool and the remote ones, as long as each may have a slot to give.
    open_shared_pools: HashSet<PoolId>,
    /// The pools of agents and projects that have turned out to be full.
    full_extra_pools: HashSet<PoolId>,
    /// The request that goes first on each runner that may be back.
    probes: Vec<(RunnerName, Option<RequestId>)>,
    has_raised_budget_hold: bool,
    result: RoundResult,
}

impl<'a, V: QueueView> Round<'a, V> {
    /// `oldest_starting_task` is when the oldest task was submitted that is about to queue a step.
    /// Work that was submitted later waits for that step.
    pub fn new(
        scheduler: &'a Scheduler,
        view: &'a V,
        now: Moment,
        oldest_starting_task: Option<Timestamp>,
    ) -> Self {
        let workspace_wait_reason = workspace_wait_reason(view);
        let result = RoundResult {
            poll_soon: workspace_wait_reason.is_none() && !scheduler.needs_cleanup.is_empty(),
            ..RoundResult::default()
        };
        let mut round = Self {
            scheduler,
            view,
            now,
            oldest_starting_task,
            remaining: scheduler
                .queues_by_class
                .iter()
                .map(|(class, queue)| (class, queue.iter().peekable()))
                .collect(),
            workspace_wait_reason,
            open_shared_pools: shared_pools(view.config()),
            full_extra_pools: HashSet::new(),
            probes: Vec::new(),
            has_raised_budget_hold: false,
            result,
        };
        round.close_local_pool_if_used_up();
        round
    }

    /// The next request and what to do with it, or None when the round is over.
    pub fn next_decision(&mut self) -> Option<(&'a Attempt, Decision)> {
        let (class_index, position, attempt) = self.take_next_request()?;
        let decision = match self.reason_to_stop(position) {
            Some(reason) => {
                self.remaining.clear();
                Decision::RestOfQueueWaits(reason)
            }
            None => self.decide(attempt),
        };
        if let Decision::Wait(reason) = &decision
            && self.remaining[class_index].0.shares(reason)
        {
            drop(self.remaining.swap_remove(class_index));
        }
        self.result.poll_soon |= match &decision {
            Decision::Start(_) | Decision::HoldForBudget(_) => true,
            Decision::Wait(reason) | Decision::RestOfQueueWaits(reason) => !reason.is_long(),
        };
        Some((attempt, decision))
    }

    /// Takes the request that is first among all classes, and returns it with its class's index.
    fn take_next_request(&mut self) -> Option<(usize, &'a QueuePosition, &'a Attempt)> {
        loop {
            let heads = self
                .remaining
                .iter_mut()
                .enumerate()
                .filter_map(|(index, (_, queue))| Some((*queue.peek()?, index)));
            let ((position, id), index) = heads.min()?;
            self.remaining[index].1.next();
            if let Some(attempt) = self.view.attempt(id) {
                return Some((index, position, attempt));
            }
        }
    }

    pub fn record_start(
        &mut self,
        attempt: &Attempt,
        slots: &RequiredSlots,
        outcome: StartOutcome,
    ) {
        match outcome {
            StartOutcome::PoolFull(pool) if pool == slots.shared.id => {
                self.open_shared_pools.remove(&pool);
            }
            StartOutcome::PoolFull(pool) => {
                self.full_extra_pools.insert(pool);
            }
            StartOutcome::Started => {
                let mut supervisor = Supervisor::new(attempt, !slots.shared.is_remote());
                supervisor.probed_runner.clone_from(&slots.probed_runner);
                self.result.started.push((attempt.id.clone(), supervisor));
                self.close_local_pool_if_used_up();
                self.close_remote_pool_if_budgeted(&slots.shared);
            }
            StartOutcome::Failed(error) => {
                self.result.failed.push((attempt.id.clone(), error));
                self.close_remote_pool_if_budgeted(&slots.shared);
            }
        }
    }

    pub fn finish(self) -> RoundResult {
        self.result
    }

    /// Why no request from `position` on can start, if that is so.
    fn reason_to_stop(&self, position: &QueuePosition) -> Option<WaitReason> {
        if let Some(reason) = &self.workspace_wait_reason {
            return Some(reason.clone());
        }
        if self.open_shared_pools.is_empty() {
            return Some(WaitReason::AllSlotsTaken);
        }
        match self.oldest_starting_task {
            Some(oldest) if oldest < position.submitted_at => Some(WaitReason::OlderTaskStarting),
            _ => None,
        }
    }

    fn decide(&mut self, attempt: &Attempt) -> Decision {
        let view = self.view;
        let now = self.now.wall;
        let chosen = runner_of(view.config(), attempt).map(|own| {
            self.scheduler
                .choose_runner(view, attempt, own, &mut self.probes, now)
        });
        let chosen = match chosen.transpose() {
            Ok(chosen) => chosen,
            Err(reason) => return Decision::Wait(reason),
        };
        let runner = chosen.as_ref().map(|chosen| &chosen.runner);
        let mut fallback = None;
        let mut probed_runner = None;
        if let Some(chosen) = &chosen {
            let name = &chosen.runner.name;
            if chosen.is_fallback {
                fallback = Some(name.clone());
            }
            if chosen.is_probe {
                if self
                    .supervisors()
                    .any(|other| other.probed_runner.as_ref() == Some(name))
                {
                    return Decision::Wait(WaitReason::AwaitingProbe);
                }
                probed_runner = Some(name.clone());
            }
        }

        let shared = SlotPool::for_runner(view.config(), runner);
        if !self.open_shared_pools.contains(&shared.id) {
            return Decision::Wait(WaitReason::NoFreeSlot(shared.id));
        }
        if shared.is_remote() && self.is_on_offer(&attempt.id) {
            self.close_remote_pool_if_budgeted(&shared);
            return Decision::Wait(WaitReason::OnOffer);
        }

        let limits = self
            .scheduler
            .check_limits(view, attempt, runner, self.now.wall);
        if let LimitCheck::Wait(reason) = limits {
            return Decision::Wait(reason);
        }
        if let Some(reason) = self.reason_not_ready(attempt) {
            return Decision::Wait(reason);
        }
        if let LimitCheck::NewOverrun(overrun) = limits {
            return self.raise_one_budget_hold(overrun);
        }

        let probe_pool = probed_runner.clone().map(|runner| SlotPool {
            id: PoolId::Probe(runner),
            size: NonZeroU16::MIN,
        });
        match self.extra_pool(attempt, runner).or(probe_pool) {
            Some(pool) if self.full_extra_pools.contains(&pool.id) => {
                Decision::Wait(WaitReason::NoFreeSlot(pool.id))
            }
            extra => Decision::Start(RequiredSlots {
                shared,
                extra,
                fallback,
                probed_runner,
            }),
        }
    }

    /// Why the request must wait a moment although no limit holds it back, if it must.
    fn reason_not_ready(&self, attempt: &Attempt) -> Option<WaitReason> {
        let scheduler = self.scheduler;
        if scheduler.supervisors.contains_key(&attempt.id) {
            Some(WaitReason::Starting)
        } else if scheduler.is_backing_off(&attempt.id, self.now.monotonic) {
            Some(WaitReason::BackingOff)
        } else if self.is_goal_busy(attempt) {
            Some(WaitReason::GoalBusy)
        } else if self.awaits_probe(attempt) {
            Some(WaitReason::AwaitingProbe)
        } else if !self.view.is_request_complete(attempt) {
            Some(WaitReason::FileIncomplete)
        } else {
            None
        }
    }

    /// A round raises only one hold, because that hold stands for all the work behind the budget.
    fn raise_one_budget_hold(&mut self, overrun: BudgetOverrun) -> Decision {
        if self.has_raised_budget_hold {
            return Decision::Wait(WaitReason::BudgetHoldPending);
        }
        self.has_raised_budget_hold = true;
        Decision::HoldForBudget(overrun)
    }

    /// The pool that the request needs a slot of besides the shared one: its project's, or else its
    /// agent's.
    fn extra_pool(&self, attempt: &Attempt, runner: Option<&ResolvedRunner>) -> Option<SlotPool> {
        if let Some(runner) = runner
            && let Some(key) = self.view.project_key(runner)
        {
            return Some(SlotPool {
                id: PoolId::Project(key),
                size: NonZeroU16::MIN,
            });
        }

        let config = self.view.config();
        let agent = runner_choice::resolve_agent_name(config, attempt.agent())?;
        let size = if self.is_breaker_half_open(attempt) {
            NonZeroU16::MIN
        } else {
            let own_limit = config.registry.agent(&agent).and_then(|agent| agent.slots);
            own_limit.or(config.settings.dispatch.slots_per_agent)?
        };
        Some(SlotPool {
            id: PoolId::Agent(agent),
            size,
        })
    }

    /// The lock is checked too, because an offer's supervisor outlives the dispatcher that started
    /// it.
    fn is_on_offer(&self, id: &RequestId) -> bool {
        self.scheduler.supervisors.contains_key(id) || self.view.is_attempt_locked(id)
    }

    fn is_goal_busy(&self, attempt: &Attempt) -> bool {
        let goal = &attempt.goal;
        self.scheduler.running.values().any(|other| other == goal)
            || self.supervisors().any(|other| other.goal == *goal)
    }

    /// Whether the one attempt that a half-open breaker lets through is still running. The agent's
    /// pool cannot tell, because the slot is free a moment before the outcome is known here.
    fn awaits_probe(&self, attempt: &Attempt) -> bool {
        self.is_breaker_half_open(attempt)
            && self
                .supervisors()
                .any(|supervisor| supervisor.agent.as_ref() == attempt.agent())
    }

    fn is_breaker_half_open(&self, attempt: &Attempt) -> bool {
        let config = self.view.config();
        self.scheduler.breaker(config, attempt, self.now.wall) == BreakerState::HalfOpen
    }

    /// Counts supervisors instead of trusting the locks, because a slot is free a moment before its
    /// attempt's cost, or its runner's failure, is known here.
    fn close_local_pool_if_used_up(&mut self) {
        let slots = self.view.config().settings.dispatch.slots;
        let used = self
            .supervisors()
            .filter(|supervisor| supervisor.has_local_slot)
            .count();
        if used >= usize::from(slots.get()) {
            self.open_shared_pools.remove(&PoolId::Local);
        }
    }

    /// With a budget, a remote runner gets one offer at a time. The budget is checked before an
    /// offer is made, so a row of waiting offers would all run after it had been spent.
    fn close_remote_pool_if_budgeted(&mut self, pool: &SlotPool) {
        if pool.is_remote() && self.view.config().settings.budget != BudgetSettings::default() {
            self.open_shared_pools.remove(&pool.id);
        }
    }

    /// The dispatcher's supervisors, including those that this round has started.
    fn supervisors(&self) -> impl Iterator<Item = &Supervisor> {
        let just_started = self.result.started.iter().map(|(_, supervisor)| supervisor);
        self.scheduler.supervisors.values().chain(just_started)
    }
}

/// The local pool, and the pool of each runner on other machines.
fn shared_pools(config: &Config) -> HashSet<PoolId> {
    let mut pools = HashSet::from([PoolId::Local]);
    for name in config.settings.runners.keys() {
        if let Ok(runner) = runner_choice::resolve_by_name(config, name, None)
            && runner.is_remote()
        {
            pools.insert(PoolId::Remote(runner.name));
        }
    }
    pools
}
