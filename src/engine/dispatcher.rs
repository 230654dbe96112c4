//! Chooses which requests start next, and starts a supervisor for each.
//!
//! A dispatcher owns nothing. The slots that it takes are locks, which it hands to the supervisor,
//! so any number of dispatchers may share a queue and any of them may be killed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::num::NonZeroU16;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::error::{FileProblem, IoResultExt, Result};
use crate::base::id::{AgentName, GoalId, RequestId};
use crate::base::lock::{self, FileLock};
use crate::base::phrase::{Lang, say};
use crate::base::process_tree;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::State;
use crate::config::settings::BudgetSettings;
use crate::queue::attempt::{Attempt, Liveness};
use crate::queue::limits::{BreakerState, DelegationLedger};
use crate::queue::snapshot::{AttemptChange, QueueSnapshot};
use crate::queue::spending::{BudgetOverrun, Spending};
use crate::queue::state::BlockScope;
use crate::queue::watch::QueueFollower;
use crate::run::locked_attempt::{finish_without_worker, hold_for_budget};
use crate::run::{runners, workdir};
use crate::workspace::config::Config;
use crate::workspace::layout::RequestFolder;
use crate::workspace::runner_choice::{self, ResolvedRunner};

/// Nothing signals that another dispatcher's slot is free, or that a file has stayed quiet.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// After this many failures in a row to get an attempt going, it is listed and tried rarely.
const MOST_FAILURES: u32 = 3;
const BACK_OFF: Duration = Duration::from_secs(30);

/// A supervisor has exited, with what it said if it failed.
pub struct SupervisorExit(RequestId, Option<String>);

/// A request's place in the queue. A step is as old as its task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueuePosition {
    submitted: Timestamp,
    created: Timestamp,
}

struct SupervisorChild {
    goal: GoalId,
    /// Whether it has one of the slots that all runners on this machine share.
    is_local: bool,
    agent: Option<AgentName>,
}

impl SupervisorChild {
    fn new(attempt: &Attempt, is_local: bool) -> Self {
        Self {
            goal: attempt.goal.clone(),
            is_local,
            agent: attempt.agent().cloned(),
        }
    }
}

struct StartBackoff {
    failures: u32,
    until: Instant,
    error: Option<String>,
}

/// Why a request does not start, though a slot may be free.
enum WaitReason {
    /// For a person, or for a time to come.
    PersonOrTime,
    /// For its hold, which is still to be raised.
    OverBudget(BudgetOverrun),
}

pub struct Dispatcher {
    lang: Lang,
    on_supervisor_exit: Arc<dyn Fn(SupervisorExit) + Send + Sync>,
    /// Requests to run, oldest first, and the place of each.
    queue: BTreeSet<(QueuePosition, RequestId)>,
    positions: HashMap<RequestId, QueuePosition>,
    /// Attempts to settle without a worker.
    needs_cleanup: HashSet<RequestId>,
    running: HashMap<RequestId, GoalId>,
    /// Those of them that run on another machine, and need a new supervisor here.
    remote_unsupervised: HashSet<RequestId>,
    children: HashMap<RequestId, SupervisorChild>,
    backoffs: HashMap<RequestId, StartBackoff>,
    pub ledger: DelegationLedger,
    pub spending: Spending,
}

impl Dispatcher {
    pub fn new(lang: Lang, wake: impl Fn(SupervisorExit) + Send + Sync + 'static) -> Self {
        let (queue, places, chores, running, adrift, children, setbacks, ledger) =
            Default::default();
        let spending = Spending::new(TimeZone::system());
        Self {
            lang,
            on_supervisor_exit: Arc::new(wake),
            queue,
            positions: places,
            needs_cleanup: chores,
            running,
            remote_unsupervised: adrift,
            children,
            backoffs: setbacks,
            ledger,
            spending,
        }
    }

    pub fn apply_change(&mut self, (id, item): &AttemptChange, snapshot: &QueueSnapshot) {
        if let Some(place) = self.positions.remove(id) {
            self.queue.remove(&(place, id.clone()));
        }
        self.ledger
            .update(id, item.as_ref().map(|item| &item.attempt));
        self.spending.update(id, item.as_ref());
        self.needs_cleanup.remove(id);
        self.running.remove(id);
        self.remote_unsupervised.remove(id);
        self.remote_unsupervised.extend(
            item.as_ref()
                .is_some_and(|item| item.attempt.liveness == Liveness::RemoteUnsupervised)
                .then(|| id.clone()),
        );
        match item
            .as_ref()
            .map(|item| &item.attempt)
            .filter(|attempt| attempt.in_own_lane)
        {
            Some(attempt) if attempt.is_in_progress() => {
                drop(self.running.insert(id.clone(), attempt.goal.clone()))
            }
            Some(attempt) if attempt.is_runnable() && attempt.superseded_by.is_none() => {
                let place = QueuePosition {
                    submitted: snapshot.submitted_at(attempt),
                    created: attempt.created_at(),
                };
                self.positions.insert(id.clone(), place);
                self.queue.insert((place, id.clone()));
            }
            Some(attempt)
                if attempt.liveness == Liveness::Lost
                    || attempt.is_runnable()
                    || is_left_in_inbox(attempt) =>
            {
                self.needs_cleanup.insert(id.clone());
            }
            _ => drop(self.backoffs.remove(id)),
        }
    }

    pub fn handle_supervisor_exit(
        &mut self,
        SupervisorExit(id, error): SupervisorExit,
        follower: &mut QueueFollower,
    ) {
        self.children.remove(&id);
        if let Some(item) = follower.queue.get(&id).cloned() {
            follower.schedule_reread(&item.attempt);
        }
        self.record_backoff(&id, error);
    }

    fn record_backoff(&mut self, id: &RequestId, error: Option<String>) {
        let failures = error.as_ref().map_or(0, |_| {
            self.backoffs.get(id).map_or(0, |setback| setback.failures) + 1
        });
        let until = Instant::now()
            + if failures >= MOST_FAILURES {
                BACK_OFF
            } else {
                POLL_INTERVAL
            };
        self.backoffs.insert(
            id.clone(),
            StartBackoff {
                failures,
                until,
                error,
            },
        );
    }

    fn is_held_back(&self, id: &RequestId) -> bool {
        self.children.contains_key(id)
            || self
                .backoffs
                .get(id)
                .is_some_and(|setback| setback.until > Instant::now())
    }

    /// It holds back a task's steps. A bare request is a person's own doing, and runs.
    fn breaker(&self, config: &Config, attempt: &Attempt) -> BreakerState {
        let delegated = attempt.agent().filter(|_| attempt.is_delegated());
        delegated.map_or(BreakerState::Closed, |agent| {
            self.ledger
                .breaker_state(agent, &config.settings.hub, Timestamp::now())
        })
    }

    /// Whether its agent's breaker lets one attempt through, and the end of that one has not been heard of yet.
    /// The probe's slot is free a moment before then.
    fn awaits_probe(&self, config: &Config, attempt: &Attempt) -> bool {
        self.breaker(config, attempt) == BreakerState::HalfOpen
            && self
                .children
                .values()
                .any(|child| child.agent.as_ref() == attempt.agent())
    }

    fn wait_reason(
        &self,
        snapshot: &QueueSnapshot,
        attempt: &Attempt,
        served: Option<&ResolvedRunner>,
    ) -> Option<WaitReason> {
        let now = Timestamp::now();
        let earlier = attempt
            .parsed_request()
            .and_then(|request| snapshot.get(request.supersedes.as_ref()?));
        // A failure from the future is the mark of a clock that has been set back.
        let backs_off = earlier.is_some_and(|item| {
            item.attempt.updated_at() <= now && item.attempt.retry_at() > Some(now)
        });
        let is_broken = matches!(
            self.breaker(&snapshot.config, attempt),
            BreakerState::Open { .. }
        );
        if backs_off
            || is_broken
            || served.is_some_and(|served| self.spending.is_runner_paused(&served.name))
        {
            return Some(WaitReason::PersonOrTime);
        }
        let scopes = served.filter(|served| served.may_spend()).map(|_| {
            [
                BlockScope::Day(self.spending.local_date(now)),
                attempt.budget_scope(),
            ]
        });
        let over = scopes?.iter().find_map(|scope| {
            self.spending
                .budget_overrun(&snapshot.config.settings.budget, scope)
        })?;
        Some(if over.already_asked {
            WaitReason::PersonOrTime
        } else {
            WaitReason::OverBudget(over)
        })
    }

    fn has_failed(&self, id: &RequestId) -> bool {
        self.backoffs
            .get(id)
            .is_some_and(|setback| setback.failures >= MOST_FAILURES)
    }

    /// Does what can be done now, and says when to look again. Work that was submitted after `oldest_starting`
    /// waits, because the steps of an older task are about to be queued.
    pub fn tick(
        &mut self,
        follower: &mut QueueFollower,
        oldest_starting: Option<Timestamp>,
    ) -> Option<Instant> {
        let budget = &follower.queue.config.settings.budget;
        if budget.task_usd.is_some() || budget.task_tokens.is_some() {
            self.spending.enable_task_totals();
        }
        self.backoffs
            .retain(|_, setback| setback.failures > 0 || setback.until > Instant::now());
        // A few at a time, so that a long list of them does not freeze the screen.
        for id in self
            .needs_cleanup
            .iter()
            .filter(|id| !self.is_held_back(id))
            .take(16)
            .cloned()
            .collect::<Vec<_>>()
        {
            let Some(item) = follower.queue.get(&id).cloned() else {
                continue;
            };
            let tidied = finish_without_worker(
                &follower.queue.workspace,
                &follower.queue.config,
                &item.attempt,
            );
            self.record_backoff(&id, tidied.err().map(|error| error.cause.text(self.lang)));
            follower.schedule_reread(&item.attempt);
        }
        self.resume_remote_attempts(&follower.queue);
        let open = is_dispatch_enabled(&follower.queue);
        let is_due = open
            && (self.start_queued_requests(follower, oldest_starting)
                || !self.needs_cleanup.is_empty());
        let pause = if is_due {
            POLL_INTERVAL
        } else {
            POLL_INTERVAL * 10
        };
        (!self.queue.is_empty()
            || !self.needs_cleanup.is_empty()
            || !self.remote_unsupervised.is_empty())
        .then(|| Instant::now() + pause)
    }

    /// No pause and no limit holds back what is running already.
    fn resume_remote_attempts(&mut self, snapshot: &QueueSnapshot) {
        let due = self
            .remote_unsupervised
            .iter()
            .filter(|id| !self.is_held_back(id) && snapshot.config.problems.is_empty());
        for item in due.filter_map(|id| snapshot.get(id)).collect::<Vec<_>>() {
            let attempt = &item.attempt;
            let served =
                runners::resolve_for_attempt(&snapshot.config, attempt).and_then(Result::ok);
            let pool = served
                .filter(ResolvedRunner::is_remote)
                .map(|served| remote_pool(&served));
            let slot = pool.and_then(|(name, limit)| {
                snapshot.workspace.try_lock_slot(&name, limit.get()).ok()?
            });
            match self.spawn_supervisor(snapshot, attempt, slot, None) {
                Ok(()) => drop(
                    self.children
                        .insert(attempt.id.clone(), SupervisorChild::new(attempt, false)),
                ),
                Err(error) => self.record_backoff(&attempt.id, Some(error.cause.text(self.lang))),
            }
        }
    }

    /// Says whether any request waits for no more than its turn.
    fn start_queued_requests(
        &mut self,
        follower: &mut QueueFollower,
        oldest_starting: Option<Timestamp>,
    ) -> bool {
        let snapshot @ QueueSnapshot {
            workspace, config, ..
        } = &follower.queue;
        let (local, mut full) = (
            ("slot".to_owned(), config.settings.dispatch.slots),
            HashSet::new(),
        );
        let remote = config
            .settings
            .runners
            .keys()
            .filter_map(|name| runner_choice::resolve_by_name(config, name, None).ok());
        let mut open: HashSet<_> = remote
            .filter(ResolvedRunner::is_remote)
            .map(|served| remote_pool(&served).0)
            .collect();
        open.insert(local.0.clone());
        let (mut failed, mut over_budget, mut is_due) = (Vec::new(), None, false);
        // A budget is looked at before an offer, so a row of offers would all outlast it. They are then made one by one.
        let is_budgeted = config.settings.budget != BudgetSettings::default();
        for (place, id) in &self.queue {
            // A slot is free a moment before its attempt's cost, or its runner's failure, is heard of.
            if self
                .children
                .values()
                .filter(|child| child.is_local)
                .count()
                >= local.1.get().into()
            {
                open.remove(&local.0);
            }
            if open.is_empty() || oldest_starting.is_some_and(|oldest| oldest < place.submitted) {
                is_due = true;
                break;
            }
            let Some(attempt) = snapshot.get(id).map(|item| &item.attempt) else {
                continue;
            };
            let served = runners::resolve_for_attempt(config, attempt).and_then(Result::ok);
            let is_local = !served.as_ref().is_some_and(ResolvedRunner::is_remote);
            let (shared, slots) = served
                .as_ref()
                .filter(|_| !is_local)
                .map_or_else(|| local.clone(), remote_pool);
            if !open.contains(&shared) {
                is_due = true;
                continue;
            }
            if !is_local && self.is_on_offer(snapshot, id) {
                if is_budgeted {
                    open.remove(&shared);
                }
                is_due = true;
                continue;
            }
            let wait = self.wait_reason(snapshot, attempt, served.as_ref());
            is_due |= !matches!(wait, Some(WaitReason::PersonOrTime));
            // Two revisions of one goal would write the same files.
            let overlaps = self
                .running
                .values()
                .chain(self.children.values().map(|child| &child.goal))
                .any(|goal| *goal == attempt.goal);
            if self.is_held_back(id)
                || overlaps
                || self.awaits_probe(config, attempt)
                || !follower.is_request_complete(attempt)
            {
                continue;
            }
            let pool = match wait {
                Some(WaitReason::PersonOrTime) => continue,
                Some(WaitReason::OverBudget(over)) => {
                    over_budget.get_or_insert((attempt.clone(), over));
                    continue;
                }
                None => self.extra_slot_pool(snapshot, attempt, served.as_ref()),
            };
            if pool.as_ref().is_some_and(|(name, _)| full.contains(name)) {
                continue;
            }
            let started = match workspace.try_lock_slot(&shared, slots.get()) {
                Ok(None) => {
                    open.remove(&shared);
                    continue;
                }
                Ok(Some(slot)) => match pool
                    .as_ref()
                    .map(|(name, limit)| workspace.try_lock_slot(name, limit.get()))
                {
                    Some(Ok(None)) => {
                        full.extend(pool.map(|(name, _)| name));
                        continue;
                    }
                    own => own.transpose().and_then(|own| {
                        self.spawn_supervisor(snapshot, attempt, Some(slot), own.flatten())
                    }),
                },
                Err(error) => Err(error),
            };
            if !is_local && is_budgeted {
                open.remove(&shared);
            }
            match started {
                Ok(()) => drop(
                    self.children
                        .insert(id.clone(), SupervisorChild::new(attempt, is_local)),
                ),
                Err(error) => failed.push((id.clone(), Some(error.cause.text(self.lang)))),
            }
        }
        if let Some((attempt, over)) = over_budget {
            let held = hold_for_budget(workspace, config, &attempt, &over, self.lang);
            failed.push((
                attempt.id.clone(),
                held.err().map(|error| error.cause.text(self.lang)),
            ));
            follower.schedule_reread(&attempt);
        }
        failed
            .into_iter()
            .for_each(|(id, error)| self.record_backoff(&id, error));
        is_due
    }

    /// An offer's supervisor outlives the dispatcher that has started it.
    fn is_on_offer(&self, snapshot: &QueueSnapshot, id: &RequestId) -> bool {
        let dir = snapshot.workspace.abs(snapshot.workspace.attempt_dir(id));
        self.children.contains_key(id) || (dir.is_dir() && !lock::is_unlocked(&dir))
    }

    /// The slots that it needs one of besides the shared ones: its project's folder's, or its agent's.
    fn extra_slot_pool(
        &self,
        snapshot: &QueueSnapshot,
        attempt: &Attempt,
        served: Option<&ResolvedRunner>,
    ) -> Option<(String, NonZeroU16)> {
        let QueueSnapshot {
            workspace, config, ..
        } = snapshot;
        if let Some(folder) =
            served.and_then(|served| workdir::in_place_folder(workspace, served).ok()?)
        {
            return Some((workdir::folder_key(&folder), NonZeroU16::MIN));
        }
        let agent = runner_choice::resolve_agent_name(config, attempt.agent())?;
        let probe =
            (self.breaker(config, attempt) == BreakerState::HalfOpen).then_some(NonZeroU16::MIN);
        let own = config.registry.agent(&agent).and_then(|agent| agent.slots);
        Some((
            format!("agent-{agent}"),
            probe.or(own).or(config.settings.dispatch.slots_per_agent)?,
        ))
    }

    /// The slots travel as the supervisor's standard input and output, which its worker never gets.
    fn spawn_supervisor(
        &self,
        snapshot: &QueueSnapshot,
        attempt: &Attempt,
        slot: Option<FileLock>,
        agent_slot: Option<FileLock>,
    ) -> Result<()> {
        let root = snapshot.workspace.root();
        let mut command = runners::self_command_in_workspace(
            &snapshot.workspace,
            process_tree::SUPERVISE_SUBCOMMAND,
        )
        .at(root)?;
        command
            .args(["--lang", self.lang.code(), "--"])
            .args(attempt.request_file.iter().map(|filed| filed.path()));
        let [slot, agent_slot] =
            [slot, agent_slot].map(|slot| slot.map_or_else(Stdio::null, Stdio::from));
        command
            .stdin(slot)
            .stdout(agent_slot)
            .stderr(Stdio::piped());
        let child = command.spawn().at(root)?;
        let (id, wake) = (attempt.id.clone(), self.on_supervisor_exit.clone());
        let reap = move || {
            let error = match child.wait_with_output() {
                Ok(output) if output.status.success() => None,
                Ok(output) if output.stderr.is_empty() => Some(output.status.to_string()),
                Ok(output) => Some(truncate_chars(
                    String::from_utf8_lossy(&output.stderr).trim(),
                    400,
                )),
                Err(error) => Some(error.to_string()),
            };
            wake(SupervisorExit(id, error));
        };
        std::thread::Builder::new().spawn(reap).at(root).map(drop)
    }

    /// Whether nothing runs and nothing can be started.
    pub fn is_idle(&self, snapshot: &QueueSnapshot) -> bool {
        let stands_still = |id: &RequestId| {
            snapshot.get(id).is_some_and(|item| {
                let served = runners::resolve_for_attempt(&snapshot.config, &item.attempt)
                    .and_then(Result::ok);
                matches!(
                    self.wait_reason(snapshot, &item.attempt, served.as_ref()),
                    Some(WaitReason::PersonOrTime)
                )
            })
        };
        let waiting = is_dispatch_enabled(snapshot)
            && self
                .positions
                .keys()
                .any(|id| !self.has_failed(id) && !stands_still(id));
        self.children.is_empty()
            && self.running.keys().all(|id| {
                self.remote_unsupervised.contains(id)
                    && (self.has_failed(id) || !snapshot.config.problems.is_empty())
            })
            && !waiting
            && self.needs_cleanup.iter().all(|id| self.has_failed(id))
    }

    /// The attempts that Sophie itself cannot get going, as on a disk that is full.
    pub fn problems(&self, snapshot: &QueueSnapshot) -> Vec<FileProblem> {
        let failed = self
            .backoffs
            .iter()
            .filter(|(_, setback)| setback.failures >= MOST_FAILURES);
        let problem = |(id, setback): (&RequestId, &StartBackoff)| {
            let cause = say!("problem.stuck", id = id, error = setback.error.as_ref()?);
            Some(FileProblem {
                path: snapshot.workspace.attempt_dir(id),
                line: None,
                cause,
            })
        };
        let mut problems: Vec<FileProblem> = failed.filter_map(problem).collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }
}

/// A runner on other machines takes none of this one's slots.
fn remote_pool(served: &ResolvedRunner) -> (String, NonZeroU16) {
    (
        format!("remote-{}", served.name),
        served.settings.remote_slots(),
    )
}

pub fn is_dispatch_enabled(snapshot: &QueueSnapshot) -> bool {
    snapshot.config.problems.is_empty() && !snapshot.workspace.is_paused()
}

/// Settled by a supervisor that died before it moved the request out of the inbox.
fn is_left_in_inbox(attempt: &Attempt) -> bool {
    attempt.request_folder == Some(RequestFolder::Inbox)
        && attempt.was_run_by_sophie()
        && !attempt.has_unreadable_file
        && !attempt.has_state(State::Queued)
}
