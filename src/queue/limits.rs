//! How the hub keeps itself from running away: a breaker for each agent, and a warning when work
//! piles up. Both follow from the attempts' own files, so a restart forgets neither.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};

use super::attempt::Attempt;
use super::state::FailureCause;
use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{State, Status};
use crate::config::settings::HubSettings;

/// Delegations and completions are counted over this long.
const WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// Fewer delegations than this are no pile.
const MIN_BACKLOG: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreakerState {
    Closed,
    Open {
        until: Timestamp,
    },
    /// One attempt may run. If it works the breaker closes, and if not it opens again.
    HalfOpen,
}

#[derive(Clone, Copy, PartialEq)]
enum DelegationOutcome {
    Pending,
    /// The agent answered, whatever the answer was worth.
    Answered,
    Failed,
    /// It says nothing about the agent.
    Ignored,
}

/// The steps that the hub has delegated, by agent and in order of their last change.
#[derive(Default)]
pub struct DelegationLedger {
    outcomes_by_agent: HashMap<AgentName, BTreeMap<(Timestamp, RequestId), DelegationOutcome>>,
    keys_by_request: HashMap<RequestId, (AgentName, Timestamp)>,
}

impl DelegationLedger {
    pub fn update(&mut self, id: &RequestId, attempt: Option<&Attempt>) {
        if let Some((agent, at)) = self.keys_by_request.remove(id) {
            self.outcomes_by_agent
                .entry(agent)
                .or_default()
                .remove(&(at, id.clone()));
        }
        let delegated = attempt.filter(|attempt| attempt.is_delegated());
        let Some((attempt, agent)) =
            delegated.and_then(|attempt| Some((attempt, attempt.agent()?)))
        else {
            return;
        };
        let mark = match attempt.cause() {
            _ if attempt.is_in_progress() || attempt.has_state(State::Queued) => {
                DelegationOutcome::Pending
            }
            Some(
                FailureCause::Cancelled
                | FailureCause::Superseded
                | FailureCause::Refused
                | FailureCause::Budget
                | FailureCause::Manual,
            ) => DelegationOutcome::Ignored,
            // These pause the whole runner instead.
            Some(FailureCause::Login | FailureCause::Quota) => DelegationOutcome::Ignored,
            Some(FailureCause::Unavailable | FailureCause::ApiError) => DelegationOutcome::Failed,
            Some(
                FailureCause::NotStarted
                | FailureCause::Timeout
                | FailureCause::Lost
                | FailureCause::NoAnswer
                | FailureCause::BadAnswer,
            ) => DelegationOutcome::Failed,
            _ if attempt
                .parsed_response()
                .is_some_and(|response| response.has_status(Status::Failed)) =>
            {
                DelegationOutcome::Failed
            }
            _ => DelegationOutcome::Answered,
        };
        self.keys_by_request
            .insert(id.clone(), (agent.clone(), attempt.updated_at()));
        self.outcomes_by_agent
            .entry(agent.clone())
            .or_default()
            .insert((attempt.updated_at(), id.clone()), mark);
    }

    pub fn breaker_state(
        &self,
        agent: &AgentName,
        settings: &HubSettings,
        now: Timestamp,
    ) -> BreakerState {
        let marks = self
            .outcomes_by_agent
            .get(agent)
            .into_iter()
            .flatten()
            .rev();
        let settled = marks.filter(|(_, mark)| {
            matches!(
                mark,
                DelegationOutcome::Answered | DelegationOutcome::Failed
            )
        });
        let most = usize::from(settings.breaker_failures.get());
        let broke: Vec<Timestamp> = settled
            .take(most)
            .take_while(|(_, mark)| **mark == DelegationOutcome::Failed)
            .map(|((at, _), _)| *at)
            .collect();
        // A failure from the future is the mark of a clock that has been set back.
        let until = broke
            .first()
            .filter(|at| **at <= now)
            .and_then(|at| at.checked_add(settings.breaker_cooldown.0).ok());
        match until.filter(|until| *until > now) {
            _ if broke.len() < most => BreakerState::Closed,
            Some(until) => BreakerState::Open { until },
            None => BreakerState::HalfOpen,
        }
    }

    /// Each open breaker, and a pile of work.
    pub fn warnings(&self, settings: &HubSettings, now: Timestamp) -> Vec<Phrase> {
        let mut broken: Vec<_> = self
            .outcomes_by_agent
            .keys()
            .filter(|agent| self.breaker_state(agent, settings, now) != BreakerState::Closed)
            .collect();
        broken.sort();
        let broken = broken.into_iter().map(|agent| {
            say!(
                "hub.breaker",
                agent = agent,
                n = settings.breaker_failures,
                seconds = settings.breaker_cooldown.0.as_secs()
            )
        });
        broken.chain(self.backlog_warning(now)).collect()
    }

    /// The warning, if delegations exceed twice the completions.
    pub fn backlog_warning(&self, now: Timestamp) -> Option<Phrase> {
        let since = now.checked_sub(WINDOW).ok()?;
        let recent = self
            .outcomes_by_agent
            .values()
            .flat_map(|marks| marks.iter().rev().take_while(|((at, _), _)| *at >= since));
        let counted = recent.filter(|(_, mark)| **mark != DelegationOutcome::Ignored);
        let (all, done) = counted.fold((0, 0), |(all, done), (_, mark)| {
            (
                all + 1,
                done + usize::from(*mark == DelegationOutcome::Answered),
            )
        });
        (all >= MIN_BACKLOG && all > 2 * done).then(|| say!("hub.pressure", n = all, done = done))
    }
}
