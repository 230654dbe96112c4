//! How the hub keeps itself from running away: a breaker for each agent, and a warning when work
//! piles up. Both follow from the attempts' own files, so a restart forgets neither.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};

use crate::model::attempt::Attempt;
use crate::model::id::{AgentName, RequestId};
use crate::model::phrase::{Phrase, say};
use crate::model::settings::Hub;
use crate::model::state::Cause;
use crate::model::words::{State, Status};

/// Delegations and completions are counted over this long.
const WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// Fewer delegations than this are no pile.
const FEWEST: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breaker {
    Closed,
    Open {
        until: Timestamp,
    },
    /// One attempt may run. If it works the breaker closes, and if not it opens again.
    Probe,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unsettled,
    /// The agent answered, whatever the answer was worth.
    Answered,
    Broke,
    /// It says nothing about the agent.
    Void,
}

/// The steps that the hub has delegated, by agent and in order of their last change.
#[derive(Default)]
pub struct Ledger {
    agents: HashMap<AgentName, BTreeMap<(Timestamp, RequestId), Mark>>,
    places: HashMap<RequestId, (AgentName, Timestamp)>,
}

impl Ledger {
    pub fn note(&mut self, id: &RequestId, attempt: Option<&Attempt>) {
        if let Some((agent, at)) = self.places.remove(id) {
            self.agents.entry(agent).or_default().remove(&(at, id.clone()));
        }
        let delegated = attempt.filter(|attempt| attempt.is_delegated());
        let Some((attempt, agent)) = delegated.and_then(|attempt| Some((attempt, attempt.agent()?))) else { return };
        let mark = match attempt.cause() {
            _ if attempt.is_live() || attempt.is(State::Queued) => Mark::Unsettled,
            Some(Cause::Cancelled | Cause::Superseded | Cause::Refused | Cause::Budget | Cause::Manual) => Mark::Void,
            // These pause the whole runner instead.
            Some(Cause::Login | Cause::Quota) => Mark::Void,
            Some(Cause::Unavailable | Cause::ApiError) => Mark::Broke,
            Some(Cause::NotStarted | Cause::Timeout | Cause::Lost | Cause::NoAnswer | Cause::BadAnswer) => Mark::Broke,
            _ if attempt.answered().is_some_and(|response| response.is(Status::Failed)) => Mark::Broke,
            _ => Mark::Answered,
        };
        self.places.insert(id.clone(), (agent.clone(), attempt.updated()));
        self.agents.entry(agent.clone()).or_default().insert((attempt.updated(), id.clone()), mark);
    }

    pub fn breaker(&self, agent: &AgentName, settings: &Hub, now: Timestamp) -> Breaker {
        let marks = self.agents.get(agent).into_iter().flatten().rev();
        let settled = marks.filter(|(_, mark)| matches!(mark, Mark::Answered | Mark::Broke));
        let most = usize::from(settings.breaker_failures.get());
        let broke: Vec<Timestamp> =
            settled.take(most).take_while(|(_, mark)| **mark == Mark::Broke).map(|((at, _), _)| *at).collect();
        // A failure from the future is the mark of a clock that has been set back.
        let until =
            broke.first().filter(|at| **at <= now).and_then(|at| at.checked_add(settings.breaker_cooldown.0).ok());
        match until.filter(|until| *until > now) {
            _ if broke.len() < most => Breaker::Closed,
            Some(until) => Breaker::Open { until },
            None => Breaker::Probe,
        }
    }

    /// Each open breaker, and a pile of work.
    pub fn warnings(&self, settings: &Hub, now: Timestamp) -> Vec<Phrase> {
        let mut broken: Vec<_> =
            self.agents.keys().filter(|agent| self.breaker(agent, settings, now) != Breaker::Closed).collect();
        broken.sort();
        let broken = broken.into_iter().map(|agent| {
            say!(
                "hub.breaker",
                agent = agent,
                n = settings.breaker_failures,
                seconds = settings.breaker_cooldown.0.as_secs()
            )
        });
        broken.chain(self.pressure(now)).collect()
    }

    /// The warning, if delegations exceed twice the completions.
    pub fn pressure(&self, now: Timestamp) -> Option<Phrase> {
        let since = now.checked_sub(WINDOW).ok()?;
        let recent = self.agents.values().flat_map(|marks| marks.iter().rev().take_while(|((at, _), _)| *at >= since));
        let counted = recent.filter(|(_, mark)| **mark != Mark::Void);
        let (all, done) =
            counted.fold((0, 0), |(all, done), (_, mark)| (all + 1, done + usize::from(*mark == Mark::Answered)));
        (all >= FEWEST && all > 2 * done).then(|| say!("hub.pressure", n = all, done = done))
    }
}
