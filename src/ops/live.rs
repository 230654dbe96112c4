//! The loop that keeps a workspace going: it follows the files, dispatches, and applies decisions
//! when they fall due. `sophie run` and the console both turn it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Ops;
use super::errands::{Errand, Errands};
use super::keeper::{Keeper, Reconciled};
use super::pool::Pool;
use super::remote::Muster;
use super::schedule::Planned;
use super::scribe::{Journaled, Scribe};
use crate::dispatch::{Dispatcher, Ended};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Problem};
use crate::model::id::{LaneName, RequestId};
use crate::model::phrase::Phrase;
use crate::model::remote::Crew;
use crate::store::config::Config;
use crate::store::follow::{Follower, Hint};
use crate::store::snapshot::Changed;

const AFTER_FAILURE: Duration = Duration::from_secs(10);

/// What the loop may do by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    Look,
    /// Apply decisions, but run a lane's commands only for those that this user has just made.
    ApplyOwn,
    Apply,
    Dispatch,
}

pub enum Signal {
    Hint(Hint),
    Ended(Ended),
    Reconciled(Box<Reconciled>),
    Advanced(RequestId, Option<Error>),
    Errand(Box<Errand>),
    Journaled(Journaled),
    Crews(Vec<Crew>),
    /// This process has written files of the attempt.
    Wrote(Box<Attempt>),
    Rescan,
    Grant(Power),
    Stop,
}

/// What holds for the workspace as a whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    pub config: Arc<Config>,
    pub problems: Vec<Problem>,
    pub paused: bool,
    pub polling: Option<String>,
    /// How much of the queue has been read, in percent, until all of it has.
    pub progress: Option<u8>,
    /// Paused runners, a spent budget, open breakers, queues that nobody serves, and work that piles up.
    pub warnings: Vec<Phrase>,
    pub schedules: Vec<Planned>,
    pub crews: Vec<Crew>,
}

pub struct Update {
    pub changed: Vec<Changed>,
    /// Only when they differ from the last ones.
    pub facts: Option<Facts>,
    pub failures: Vec<Error>,
}

pub struct Live {
    ops: Ops,
    power: Power,
    follower: Follower,
    dispatcher: Dispatcher,
    keeper: Keeper,
    errands: Errands,
    scribe: Scribe,
    muster: Muster,
    sender: Sender<Signal>,
    signals: Receiver<Signal>,
    /// Applies decisions in turn. Hashing and a lane's commands take time, which the loop must not.
    applier: Pool<RequestId>,
    /// Attempts with a decision to apply, and when.
    due: HashMap<RequestId, Timestamp>,
    /// Whether one of them is due, and the applier has had no room for it.
    has_decisions_waiting: bool,
    own: HashSet<RequestId>,
    /// What in the settings has no effect.
    config_warnings: Vec<Problem>,
    facts: Option<Facts>,
    next: Instant,
}

fn waker<T>(sender: &Sender<Signal>, signal: fn(T) -> Signal) -> impl Fn(T) + Clone + use<T> {
    let sender = sender.clone();
    move |news| drop(sender.send(signal(news)))
}

impl Live {
    pub fn new(ops: Ops, power: Power) -> Self {
        let (sender, signals) = mpsc::channel();
        let (due, own) = Default::default();
        Self {
            follower: Follower::new(ops.workspace.clone(), ops.config.clone(), waker(&sender, Signal::Hint)),
            dispatcher: Dispatcher::new(ops.lang, waker(&sender, Signal::Ended)),
            keeper: Keeper::new(waker(&sender, |done: Reconciled| Signal::Reconciled(done.into()))),
            errands: Errands::new(&ops, waker(&sender, |done: Errand| Signal::Errand(done.into()))),
            scribe: Scribe::new(waker(&sender, Signal::Journaled)),
            muster: Muster::new(waker(&sender, Signal::Crews)),
            applier: Pool::new(1),
            config_warnings: ops.config_warnings(),
            has_decisions_waiting: false,
            facts: None,
            next: Instant::now(),
            ops,
            power,
            sender,
            signals,
            due,
            own,
        }
    }

    pub fn sender(&self) -> Sender<Signal> {
        self.sender.clone()
    }

    /// Waits until there is something to do, and does it. None means that it was told to stop.
    pub fn turn(&mut self) -> Option<Update> {
        let first = self.signals.recv_timeout(self.next.saturating_duration_since(Instant::now())).ok();
        let (mut failures, power) = (Vec::new(), self.power);
        for signal in first.into_iter().chain(self.signals.try_iter().take(20_000)).collect::<Vec<_>>() {
            match signal {
                Signal::Hint(hint) => self.follower.hint(hint),
                Signal::Ended(ended) => self.dispatcher.ended(ended, &mut self.follower),
                Signal::Reconciled(done) => self.keeper.ended(*done, &mut self.follower),
                Signal::Advanced(id, failure) => failures.extend(self.advanced(&id, failure)),
                Signal::Wrote(attempt) => {
                    self.follower.touch(&attempt);
                    self.own.insert(attempt.id);
                }
                Signal::Errand(done) => {
                    if self.errands.ended(*done) {
                        self.follower.scan_soon();
                    }
                }
                Signal::Journaled(done) => failures.extend(self.scribe.ended(done)),
                Signal::Crews(crews) => self.muster.crews = crews,
                Signal::Rescan => {
                    self.follower.scan_soon();
                    self.errands.look_soon();
                }
                Signal::Grant(power) => self.power = power,
                Signal::Stop => return None,
            }
        }
        let was_reading = self.follower.progress().is_some();
        let changed = self.follower.poll();
        if self.follower.progress().is_some() {
            self.next = Instant::now();
        } else if was_reading {
            // Nothing is started or applied on a part of the queue.
            let all = self.follower.snapshot.items().map(|item| (item.attempt.id.clone(), Some(item.clone())));
            self.act(&all.collect::<Vec<_>>(), Power::Look);
        } else {
            self.act(&changed, power);
        }
        Some(Update { changed, facts: self.new_facts(), failures })
    }

    /// `power` is what it had on the turn before.
    fn act(&mut self, changed: &[Changed], power: Power) {
        self.keeper.note(changed, &self.follower.snapshot);
        let is_reset = self.ops.config != self.follower.snapshot.config;
        if is_reset {
            self.ops.config = self.follower.snapshot.config.clone();
            self.config_warnings = self.ops.config_warnings();
            self.keeper.look_again();
        }
        match self.power {
            // Settings that are not trusted name no command to run and no server to call.
            Power::Look | Power::ApplyOwn => {}
            _ if is_reset || self.power != power => {
                self.errands.notify(&self.ops, self.follower.snapshot.items());
                self.muster.follow(&self.ops);
            }
            _ => self.errands.notify(&self.ops, changed.iter().filter_map(|(_, item)| item.as_ref())),
        }
        for change @ (id, item) in changed {
            self.dispatcher.note(change, &self.follower.snapshot);
            if let Some(item) = item.as_ref().filter(|_| self.power == Power::Dispatch) {
                self.scribe.note(&self.ops, &item.attempt);
            }
            let histories = item.iter().flat_map(|item| [&item.attempt.on_stop, &item.attempt.on_result]);
            let expires = item.as_ref().and_then(|item| item.attempt.expires_at());
            match histories.filter_map(|history| Some(history.unfinished()?.due(Timestamp::now()))).chain(expires).min()
            {
                Some(at) => self.due.insert(id.clone(), at),
                None => self.due.remove(id),
            };
        }
        let may_start = self.keeps_tasks();
        let (mut dispatch, mut tasks, mut oldest_starting) = (None, None, None);
        if may_start {
            tasks = self.keeper.tick(&self.ops);
            oldest_starting = self.keeper.oldest_starting();
        }
        if self.power == Power::Dispatch {
            dispatch = self.dispatcher.tick(&mut self.follower, oldest_starting);
        }
        self.next = [dispatch, tasks, self.errands.tick(&self.ops, may_start), self.apply_due()]
            .into_iter()
            .flatten()
            .fold(self.follower.deadline(), Instant::min);
    }

    fn new_facts(&mut self) -> Option<Facts> {
        let snapshot = &self.follower.snapshot;
        let (Dispatcher { ledger, spending, .. }, settings, now) =
            (&self.dispatcher, &snapshot.config.settings, Timestamp::now());
        let unserved = self.muster.crews.iter().filter_map(Crew::warning);
        let facts = Facts {
            config: snapshot.config.clone(),
            problems: [
                snapshot.problems(),
                self.dispatcher.problems(snapshot),
                self.keeper.problems(),
                self.errands.problems(),
                self.config_warnings.clone(),
            ]
            .concat(),
            schedules: self.errands.planned.clone(),
            warnings: [
                spending.warnings(&settings.budget, now),
                ledger.warnings(&settings.hub, now),
                unserved.collect(),
            ]
            .concat(),
            crews: self.muster.crews.clone(),
            paused: snapshot.workspace.is_paused(),
            polling: self.follower.polling().cloned(),
            progress: self.follower.progress(),
        };
        (self.facts.as_ref() != Some(&facts)).then(|| self.facts.insert(facts).clone())
    }

    fn keeps_tasks(&self) -> bool {
        let runs = self.ops.config.settings.runs(&LaneName::main());
        self.power == Power::Dispatch && runs && crate::dispatch::is_open(&self.follower.snapshot)
    }

    fn advanced(&mut self, id: &RequestId, failure: Option<Error>) -> Option<Error> {
        self.applier.ended(id);
        if let Some(item) = self.follower.snapshot.get(id).cloned() {
            self.follower.touch(&item.attempt);
        }
        if let Some(at) = self.due.get_mut(id).filter(|_| failure.is_some()) {
            *at = Timestamp::now().checked_add(AFTER_FAILURE).unwrap_or(*at);
        }
        failure
    }

    /// Hands over the decisions that are due, and says when the next one is.
    fn apply_due(&mut self) -> Option<Instant> {
        let now = Timestamp::now();
        let mut soonest: Option<Duration> = None;
        let mut ready = Vec::new();
        for (id, at) in &self.due {
            let Some(attempt) = self.follower.snapshot.get(id).map(|item| &item.attempt) else { continue };
            let harmless = || self.own.contains(id) || self.ops.applies_harmlessly(attempt);
            if self.power == Power::Look
                || (self.power == Power::ApplyOwn && !harmless())
                || self.applier.is_running(id)
            {
                continue;
            }
            let mut decided =
                [&attempt.on_stop, &attempt.on_result].into_iter().filter_map(|history| history.unapplied());
            let is_set_back =
                decided.any(|made| made.due(now) < made.what.effective_at && made.what.effective_at == *at);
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
            let (id, ops, attempt, results) =
                (attempt.id.clone(), self.ops.clone(), attempt.clone(), self.sender.clone());
            let apply = move || {
                let failure = ops.advance(&attempt, Timestamp::now()).and_then(|now| ops.journal_steps(&[now])).err();
                let _ = results.send(Signal::Advanced(attempt.id, failure));
            };
            if !self.applier.start(id, apply) {
                self.has_decisions_waiting = true;
                return Some(self.applier.next_room());
            }
        }
        Instant::now().checked_add(soonest?)
    }

    /// Whether nothing runs, and nothing more will until a file changes or a person decides.
    pub fn is_idle(&self) -> bool {
        self.applier.is_idle()
            && !self.has_decisions_waiting
            && self.errands.is_idle()
            && self.scribe.is_idle()
            && self.keeper.is_idle(self.keeps_tasks())
            && !self.follower.is_behind()
            && self.dispatcher.is_idle(&self.follower.snapshot)
    }

    /// The attempts that Sophie itself could not get going.
    pub fn stuck(&self) -> Vec<Problem> {
        let snapshot = &self.follower.snapshot;
        [snapshot.config.problems.clone(), self.dispatcher.problems(snapshot), self.keeper.problems()].concat()
    }
}
