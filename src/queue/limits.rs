//! How the hub keeps itself from running away: a breaker for each agent, and a warning when work
//! piles up. Both follow from the attempts' own files, so a restart forgets neither.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};

use super::attempt::Attempt;
use super::state::FailureCause;
use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Status;
use crate::config::settings::HubSettings;

/// The backlog warning counts delegations and answers over this long.
pub(super) const BACKLOG_WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// Fewer delegations than this never count as a backlog.
const MIN_BACKLOG: usize = 4;

/// An agent's breaker opens after several failures in a row, and keeps its steps from starting.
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
    /// The attempt stopped for a reason that says nothing about the agent.
    Ignored,
}

/// One agent's delegations, in order of their last change.
type Outcomes = BTreeMap<(Timestamp, RequestId), DelegationOutcome>;

/// The steps that the hub has delegated, and how each has ended.
#[derive(Default)]
pub struct DelegationLedger {
    outcomes_by_agent: HashMap<AgentName, Outcomes>,
    /// Where each request is in `outcomes_by_agent`, so that its entry can be replaced.
    keys_by_request: HashMap<RequestId, (AgentName, Timestamp)>,
}

impl DelegationLedger {
    /// Replaces what is known of the attempt `id`. None means that the attempt is gone.
    pub fn update(&mut self, id: &RequestId, attempt: Option<&Attempt>) {
        if let Some((agent, at)) = self.keys_by_request.remove(id) {
            let outcomes = self.outcomes_by_agent.entry(agent).or_default();
            outcomes.remove(&(at, id.clone()));
        }

        if let Some(attempt) = attempt
            && attempt.is_delegated()
            && let Some(agent) = attempt.agent()
        {
            let at = attempt.updated_at();
            self.keys_by_request.insert(id.clone(), (agent.clone(), at));
            let outcomes = self.outcomes_by_agent.entry(agent.clone()).or_default();
            outcomes.insert((at, id.clone()), delegation_outcome(attempt));
        }
    }

    pub fn breaker_state(
        &self,
        agent: &AgentName,
        settings: &HubSettings,
        now: Timestamp,
    ) -> BreakerState {
        let threshold = usize::from(settings.breaker_failures.get());
        let Some(failed_at) = self.last_of_failures_in_a_row(agent, threshold) else {
            return BreakerState::Closed;
        };
        // A failure in the future shows that the clock has been set back, and ends the cooldown.
        if failed_at <= now
            && let Ok(until) = failed_at.checked_add(settings.breaker_cooldown.0)
            && until > now
        {
            BreakerState::Open { until }
        } else {
            BreakerState::HalfOpen
        }
    }

    /// Returns the time of the agent's latest failure, if its last `count` outcomes all failed.
    fn last_of_failures_in_a_row(&self, agent: &AgentName, count: usize) -> Option<Timestamp> {
        let mut failure_times = Vec::new();
        for ((at, _), outcome) in self.outcomes_by_agent.get(agent)?.iter().rev() {
            match outcome {
                DelegationOutcome::Pending | DelegationOutcome::Ignored => continue,
                DelegationOutcome::Answered => return None,
                DelegationOutcome::Failed => failure_times.push(*at),
            }
            if failure_times.len() == count {
                return Some(failure_times[0]);
            }
        }
        None
    }

    /// Returns a warning for each breaker that is not closed, and one for a backlog.
    pub fn warnings(&self, settings: &HubSettings, now: Timestamp) -> Vec<Phrase> {
        let mut failing_agents: Vec<_> = self
            .outcomes_by_agent
            .keys()
            .filter(|agent| self.breaker_state(agent, settings, now) != BreakerState::Closed)
            .collect();
        failing_agents.sort();

        let mut warnings = Vec::new();
        for agent in failing_agents {
            warnings.push(say!(
                "hub.breaker",
                agent = agent,
                n = settings.breaker_failures,
                seconds = settings.breaker_cooldown.0.as_secs()
            ));
        }
        if let Some(backlog) = self.backlog_warning(now) {
            warnings.push(backlog);
        }
        warnings
    }

    /// Returns a warning if recent delegations exceed twice the answers.
    fn backlog_warning(&self, now: Timestamp) -> Option<Phrase> {
        let since = now.checked_sub(BACKLOG_WINDOW).ok()?;
        let mut delegated: usize = 0;
        let mut answered: usize = 0;
        for outcomes in self.outcomes_by_agent.values() {
            for (_, outcome) in outcomes
                .iter()
                .rev()
                .take_while(|((at, _), _)| *at >= since)
            {
                if *outcome != DelegationOutcome::Ignored {
                    delegated += 1;
                }
                if *outcome == DelegationOutcome::Answered {
                    answered += 1;
                }
            }
        }

        if delegated >= MIN_BACKLOG && delegated > 2 * answered {
            Some(say!("hub.pressure", n = delegated, done = answered))
        } else {
            None
        }
    }
}

/// Whether the attempt is a delegation that closes its agent's breaker.
pub(super) fn was_answered(attempt: &Attempt) -> bool {
    attempt.is_delegated() && delegation_outcome(attempt) == DelegationOutcome::Answered
}

fn delegation_outcome(attempt: &Attempt) -> DelegationOutcome {
    use FailureCause::*;

    if attempt.is_queued_or_in_progress() {
        return DelegationOutcome::Pending;
    }
    // The whole runner rests instead.
    if attempt
        .supervisor_info()
        .is_some_and(|info| info.limit.is_some())
    {
        return DelegationOutcome::Ignored;
    }
    match attempt.cause() {
        Some(Cancelled | Superseded | Refused | Budget | Manual) => DelegationOutcome::Ignored,
        // These pause the whole runner instead.
        Some(Login | Quota) => DelegationOutcome::Ignored,
        Some(Unavailable | ApiError | NotStarted | Timeout | Lost | NoAnswer | BadAnswer) => {
            DelegationOutcome::Failed
        }
        _ if attempt.reports_status(Status::Failed) => DelegationOutcome::Failed,
        _ => DelegationOutcome::Answered,
    }
}
