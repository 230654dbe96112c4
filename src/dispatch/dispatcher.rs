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

use super::runner::Served;
use super::settle::{hold_for_budget, tidy};
use super::{project, runner, tree};
use crate::hub::limits::{Breaker, Ledger};
use crate::hub::spending::{Overrun, Spending};
use crate::model::attempt::{Attempt, Tray};
use crate::model::error::{At, Problem, Result};
use crate::model::id::{AgentName, GoalId, RequestId};
use crate::model::phrase::{Lang, say};
use crate::model::settings::Budget;
use crate::model::state::Scope;
use crate::model::text::shorten;
use crate::model::words::State;
use crate::store::config::Config;
use crate::store::follow::Follower;
use crate::store::lock::{self, Lock};
use crate::store::snapshot::{Changed, Snapshot};

/// Nothing signals that another dispatcher's slot is free, or that a file has stayed quiet.
const LOOK_AGAIN: Duration = Duration::from_millis(50);
/// After this many failures in a row to get an attempt going, it is listed and tried rarely.
const MOST_FAILURES: u32 = 3;
const BACK_OFF: Duration = Duration::from_secs(30);

/// A supervisor has exited, with what it said if it failed.
pub struct Ended(RequestId, Option<String>);

/// A request's place in the queue. A step is as old as its task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    submitted: Timestamp,
    created: Timestamp,
}

struct Child {
    goal: GoalId,
    /// Whether it has one of the slots that all runners on this machine share.
    is_local: bool,
    agent: Option<AgentName>,
}

impl Child {
    fn of(attempt: &Attempt, is_local: bool) -> Self {
        Self { goal: attempt.goal.clone(), is_local, agent: attempt.agent().cloned() }
    }
}

struct Setback {
    failures: u32,
    until: Instant,
    error: Option<String>,
}

/// Why a request does not start, though a slot may be free.
enum Wait {
    /// For a person, or for a time to come.
    Long,
    /// For its hold, which is still to be raised.
    Budget(Overrun),
}

pub struct Dispatcher {
    lang: Lang,
    wake: Arc<dyn Fn(Ended) + Send + Sync>,
    /// Requests to run, oldest first, and the place of each.
    queue: BTreeSet<(Place, RequestId)>,
    places: HashMap<RequestId, Place>,
    /// Attempts to settle without a worker.
    chores: HashSet<RequestId>,
    running: HashMap<RequestId, GoalId>,
    /// Those of them that run on another machine, and need a new supervisor here.
    adrift: HashSet<RequestId>,
    children: HashMap<RequestId, Child>,
    setbacks: HashMap<RequestId, Setback>,
    pub ledger: Ledger,
    pub spending: Spending,
}

impl Dispatcher {
    pub fn new(lang: Lang, wake: impl Fn(Ended) + Send + Sync + 'static) -> Self {
        let (queue, places, chores, running, adrift, children, setbacks, ledger) = Default::default();
        let spending = Spending::new(TimeZone::system());
        Self {
            lang,
            wake: Arc::new(wake),
            queue,
            places,
            chores,
            running,
            adrift,
            children,
            setbacks,
            ledger,
            spending,
        }
    }

    pub fn note(&mut self, (id, item): &Changed, snapshot: &Snapshot) {
        if let Some(place) = self.places.remove(id) {
            self.queue.remove(&(place, id.clone()));
        }
        self.ledger.note(id, item.as_ref().map(|item| &item.attempt));
        self.spending.note(id, item.as_ref());
        self.chores.remove(id);
        self.running.remove(id);
        self.adrift.remove(id);
        self.adrift.extend(item.as_ref().is_some_and(|item| item.attempt.adrift).then(|| id.clone()));
        match item.as_ref().map(|item| &item.attempt).filter(|attempt| attempt.run_here) {
            Some(attempt) if attempt.is_live() => drop(self.running.insert(id.clone(), attempt.goal.clone())),
            Some(attempt) if attempt.is_runnable() && attempt.superseded_by.is_none() => {
                let place = Place { submitted: snapshot.submitted(attempt), created: attempt.created() };
                self.places.insert(id.clone(), place);
                self.queue.insert((place, id.clone()));
            }
            Some(attempt) if attempt.lost || attempt.is_runnable() || is_unfiled(attempt) => {
                self.chores.insert(id.clone());
            }
            _ => drop(self.setbacks.remove(id)),
        }
    }

    pub fn ended(&mut self, Ended(id, error): Ended, follower: &mut Follower) {
        self.children.remove(&id);
        if let Some(item) = follower.snapshot.get(&id).cloned() {
            follower.touch(&item.attempt);
        }
        self.set_back(&id, error);
    }

    fn set_back(&mut self, id: &RequestId, error: Option<String>) {
        let failures = error.as_ref().map_or(0, |_| self.setbacks.get(id).map_or(0, |setback| setback.failures) + 1);
        let until = Instant::now() + if failures >= MOST_FAILURES { BACK_OFF } else { LOOK_AGAIN };
        self.setbacks.insert(id.clone(), Setback { failures, until, error });
    }

    fn is_held_back(&self, id: &RequestId) -> bool {
        self.children.contains_key(id) || self.setbacks.get(id).is_some_and(|setback| setback.until > Instant::now())
    }

    /// It holds back a task's steps. A bare request is a person's own doing, and runs.
    fn breaker(&self, config: &Config, attempt: &Attempt) -> Breaker {
        let delegated = attempt.agent().filter(|_| attempt.is_delegated());
        delegated.map_or(Breaker::Closed, |agent| self.ledger.breaker(agent, &config.settings.hub, Timestamp::now()))
    }

    /// Whether its agent's breaker lets one attempt through, and the end of that one has not been heard of yet.
    /// The probe's slot is free a moment before then.
    fn awaits_probe(&self, config: &Config, attempt: &Attempt) -> bool {
        self.breaker(config, attempt) == Breaker::Probe
            && self.children.values().any(|child| child.agent.as_ref() == attempt.agent())
    }

    fn wait(&self, snapshot: &Snapshot, attempt: &Attempt, served: Option<&Served>) -> Option<Wait> {
        let now = Timestamp::now();
        let earlier = attempt.asked().and_then(|request| snapshot.get(request.supersedes.as_ref()?));
        // A failure from the future is the mark of a clock that has been set back.
        let backs_off =
            earlier.is_some_and(|item| item.attempt.updated() <= now && item.attempt.retry_at() > Some(now));
        let is_broken = matches!(self.breaker(&snapshot.config, attempt), Breaker::Open { .. });
        if backs_off || is_broken || served.is_some_and(|served| self.spending.is_paused(&served.name)) {
            return Some(Wait::Long);
        }
        let scopes =
            served.filter(|served| served.may_spend()).map(|_| [Scope::Day(self.spending.day(now)), attempt.account()]);
        let over = scopes?.iter().find_map(|scope| self.spending.overrun(&snapshot.config.settings.budget, scope))?;
        Some(if over.asked { Wait::Long } else { Wait::Budget(over) })
    }

    fn has_failed(&self, id: &RequestId) -> bool {
        self.setbacks.get(id).is_some_and(|setback| setback.failures >= MOST_FAILURES)
    }

    /// Does what can be done now, and says when to look again. Work that was submitted after `oldest_starting`
    /// waits, because the steps of an older task are about to be queued.
    pub fn tick(&mut self, follower: &mut Follower, oldest_starting: Option<Timestamp>) -> Option<Instant> {
        let budget = &follower.snapshot.config.settings.budget;
        if budget.task_usd.is_some() || budget.task_tokens.is_some() {
            self.spending.sum_by_task();
        }
        self.setbacks.retain(|_, setback| setback.failures > 0 || setback.until > Instant::now());
        // A few at a time, so that a long list of them does not freeze the screen.
        for id in self.chores.iter().filter(|id| !self.is_held_back(id)).take(16).cloned().collect::<Vec<_>>() {
            let Some(item) = follower.snapshot.get(&id).cloned() else { continue };
            let tidied = tidy(&follower.snapshot.workspace, &follower.snapshot.config, &item.attempt);
            self.set_back(&id, tidied.err().map(|error| error.cause.text(self.lang)));
            follower.touch(&item.attempt);
        }
        self.take_up(&follower.snapshot);
        let open = is_open(&follower.snapshot);
        let is_due = open && (self.start_all(follower, oldest_starting) || !self.chores.is_empty());
        let pause = if is_due { LOOK_AGAIN } else { LOOK_AGAIN * 10 };
        (!self.queue.is_empty() || !self.chores.is_empty() || !self.adrift.is_empty()).then(|| Instant::now() + pause)
    }

    /// No pause and no limit holds back what is running already.
    fn take_up(&mut self, snapshot: &Snapshot) {
        let due = self.adrift.iter().filter(|id| !self.is_held_back(id) && snapshot.config.problems.is_empty());
        for item in due.filter_map(|id| snapshot.get(id)).collect::<Vec<_>>() {
            let attempt = &item.attempt;
            let served = runner::serving(&snapshot.config, attempt).and_then(Result::ok);
            let pool = served.filter(Served::is_remote).map(|served| remote_pool(&served));
            let slot = pool.and_then(|(name, limit)| Lock::slot(&snapshot.workspace, &name, limit.get()).ok()?);
            match self.start(snapshot, attempt, slot, None) {
                Ok(()) => drop(self.children.insert(attempt.id.clone(), Child::of(attempt, false))),
                Err(error) => self.set_back(&attempt.id, Some(error.cause.text(self.lang))),
            }
        }
    }

    /// Says whether any request waits for no more than its turn.
    fn start_all(&mut self, follower: &mut Follower, oldest_starting: Option<Timestamp>) -> bool {
        let snapshot @ Snapshot { workspace, config, .. } = &follower.snapshot;
        let (local, mut full) = (("slot".to_owned(), config.settings.dispatch.slots), HashSet::new());
        let remote = config.settings.runners.keys().filter_map(|name| runner::by(config, name, None).ok());
        let mut open: HashSet<_> = remote.filter(Served::is_remote).map(|served| remote_pool(&served).0).collect();
        open.insert(local.0.clone());
        let (mut failed, mut over_budget, mut is_due) = (Vec::new(), None, false);
        // A budget is looked at before an offer, so a row of offers would all outlast it. They are then made one by one.
        let is_budgeted = config.settings.budget != Budget::default();
        for (place, id) in &self.queue {
            // A slot is free a moment before its attempt's cost, or its runner's failure, is heard of.
            if self.children.values().filter(|child| child.is_local).count() >= local.1.get().into() {
                open.remove(&local.0);
            }
            if open.is_empty() || oldest_starting.is_some_and(|oldest| oldest < place.submitted) {
                is_due = true;
                break;
            }
            let Some(attempt) = snapshot.get(id).map(|item| &item.attempt) else { continue };
            let served = runner::serving(config, attempt).and_then(Result::ok);
            let is_local = !served.as_ref().is_some_and(Served::is_remote);
            let (shared, slots) = served.as_ref().filter(|_| !is_local).map_or_else(|| local.clone(), remote_pool);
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
            let wait = self.wait(snapshot, attempt, served.as_ref());
            is_due |= !matches!(wait, Some(Wait::Long));
            // Two revisions of one goal would write the same files.
            let overlaps = self
                .running
                .values()
                .chain(self.children.values().map(|child| &child.goal))
                .any(|goal| *goal == attempt.goal);
            if self.is_held_back(id) || overlaps || self.awaits_probe(config, attempt) || !follower.is_whole(attempt) {
                continue;
            }
            let pool = match wait {
                Some(Wait::Long) => continue,
                Some(Wait::Budget(over)) => {
                    over_budget.get_or_insert((attempt.clone(), over));
                    continue;
                }
                None => self.pool(snapshot, attempt, served.as_ref()),
            };
            if pool.as_ref().is_some_and(|(name, _)| full.contains(name)) {
                continue;
            }
            let started = match Lock::slot(workspace, &shared, slots.get()) {
                Ok(None) => {
                    open.remove(&shared);
                    continue;
                }
                Ok(Some(slot)) => match pool.as_ref().map(|(name, limit)| Lock::slot(workspace, name, limit.get())) {
                    Some(Ok(None)) => {
                        full.extend(pool.map(|(name, _)| name));
                        continue;
                    }
                    own => own.transpose().and_then(|own| self.start(snapshot, attempt, Some(slot), own.flatten())),
                },
                Err(error) => Err(error),
            };
            if !is_local && is_budgeted {
                open.remove(&shared);
            }
            match started {
                Ok(()) => drop(self.children.insert(id.clone(), Child::of(attempt, is_local))),
                Err(error) => failed.push((id.clone(), Some(error.cause.text(self.lang)))),
            }
        }
        if let Some((attempt, over)) = over_budget {
            let held = hold_for_budget(workspace, config, &attempt, &over, self.lang);
            failed.push((attempt.id.clone(), held.err().map(|error| error.cause.text(self.lang))));
            follower.touch(&attempt);
        }
        failed.into_iter().for_each(|(id, error)| self.set_back(&id, error));
        is_due
    }

    /// An offer's supervisor outlives the dispatcher that has started it.
    fn is_on_offer(&self, snapshot: &Snapshot, id: &RequestId) -> bool {
        let dir = snapshot.workspace.abs(snapshot.workspace.attempt_dir(id));
        self.children.contains_key(id) || (dir.is_dir() && !lock::is_free(&dir))
    }

    /// The slots that it needs one of besides the shared ones: its project's folder's, or its agent's.
    fn pool(&self, snapshot: &Snapshot, attempt: &Attempt, served: Option<&Served>) -> Option<(String, NonZeroU16)> {
        let Snapshot { workspace, config, .. } = snapshot;
        if let Some(folder) = served.and_then(|served| project::folder(workspace, served).ok()?) {
            return Some((project::key(&folder), NonZeroU16::MIN));
        }
        let agent = runner::agent(config, attempt.agent())?;
        let probe = (self.breaker(config, attempt) == Breaker::Probe).then_some(NonZeroU16::MIN);
        let own = config.registry.agent(&agent).and_then(|agent| agent.slots);
        Some((format!("agent-{agent}"), probe.or(own).or(config.settings.dispatch.slots_per_agent)?))
    }

    /// The slots travel as the supervisor's standard input and output, which its worker never gets.
    fn start(
        &self,
        snapshot: &Snapshot,
        attempt: &Attempt,
        slot: Option<Lock>,
        agent_slot: Option<Lock>,
    ) -> Result<()> {
        let root = snapshot.workspace.root();
        let mut command = runner::sophie(&snapshot.workspace, tree::SUPERVISE).at(root)?;
        command.args(["--lang", self.lang.code(), "--"]).args(attempt.request.iter().map(|filed| filed.path()));
        let [slot, agent_slot] = [slot, agent_slot].map(|slot| slot.map_or_else(Stdio::null, Stdio::from));
        command.stdin(slot).stdout(agent_slot).stderr(Stdio::piped());
        let child = command.spawn().at(root)?;
        let (id, wake) = (attempt.id.clone(), self.wake.clone());
        let reap = move || {
            let error = match child.wait_with_output() {
                Ok(output) if output.status.success() => None,
                Ok(output) if output.stderr.is_empty() => Some(output.status.to_string()),
                Ok(output) => Some(shorten(String::from_utf8_lossy(&output.stderr).trim(), 400)),
                Err(error) => Some(error.to_string()),
            };
            wake(Ended(id, error));
        };
        std::thread::Builder::new().spawn(reap).at(root).map(drop)
    }

    /// Whether nothing runs and nothing can be started.
    pub fn is_idle(&self, snapshot: &Snapshot) -> bool {
        let stands_still = |id: &RequestId| {
            snapshot.get(id).is_some_and(|item| {
                let served = runner::serving(&snapshot.config, &item.attempt).and_then(Result::ok);
                matches!(self.wait(snapshot, &item.attempt, served.as_ref()), Some(Wait::Long))
            })
        };
        let waiting = is_open(snapshot) && self.places.keys().any(|id| !self.has_failed(id) && !stands_still(id));
        self.children.is_empty()
            && self
                .running
                .keys()
                .all(|id| self.adrift.contains(id) && (self.has_failed(id) || !snapshot.config.problems.is_empty()))
            && !waiting
            && self.chores.iter().all(|id| self.has_failed(id))
    }

    /// The attempts that Sophie itself cannot get going, as on a disk that is full.
    pub fn problems(&self, snapshot: &Snapshot) -> Vec<Problem> {
        let failed = self.setbacks.iter().filter(|(_, setback)| setback.failures >= MOST_FAILURES);
        let problem = |(id, setback): (&RequestId, &Setback)| {
            let cause = say!("problem.stuck", id = id, error = setback.error.as_ref()?);
            Some(Problem { path: snapshot.workspace.attempt_dir(id), line: None, cause })
        };
        let mut problems: Vec<Problem> = failed.filter_map(problem).collect();
        problems.sort_by(|a, b| a.path.cmp(&b.path));
        problems
    }
}

/// A runner on other machines takes none of this one's slots.
fn remote_pool(served: &Served) -> (String, NonZeroU16) {
    (format!("remote-{}", served.name), served.settings.remote_slots())
}

pub fn is_open(snapshot: &Snapshot) -> bool {
    snapshot.config.problems.is_empty() && !snapshot.workspace.is_paused()
}

/// Settled by a supervisor that died before it moved the request out of the inbox.
fn is_unfiled(attempt: &Attempt) -> bool {
    attempt.tray == Some(Tray::Inbox) && attempt.ran_here() && !attempt.troubled && !attempt.is(State::Queued)
}
