//! Which runners rest after a rate limit or an outage, and until when. This follows from the
//! attempts' own files, so a restart forgets nothing.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::attempt::Attempt;
use super::spending::Spending;
use super::state::{FailureCause, RunnerLimit};
use crate::base::id::{RequestId, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::config::settings::Settings;

/// A provider that refuses does so sooner than this. So a first attempt that has run for so long
/// shows the runner to be back, and the others need not wait for its end.
const PROBE_TIME: SignedDuration = SignedDuration::from_mins(5);
/// A wait stops doubling here, unless the first wait was already long.
const MAX_BACKOFF: Duration = Duration::from_mins(15);
const MAX_BACKOFF_FACTOR: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerState {
    Ready,
    Resting {
        until: Timestamp,
    },
    /// One attempt may start, to see whether the runner is back.
    MayProbe,
    /// That attempt is running.
    Probing,
}

struct Refusal {
    started_at: Timestamp,
    limit: RunnerLimit,
}

#[derive(Default)]
struct RunnerHistory {
    /// When the latest attempt started that the provider served.
    last_served: Option<Timestamp>,
    /// The refusals since then, by the time at which each attempt ended.
    refusals: BTreeMap<(Timestamp, RequestId), Refusal>,
    running: HashMap<RequestId, Timestamp>,
}

#[derive(Default)]
pub struct RunnerLimits {
    runners: HashMap<RunnerName, RunnerHistory>,
}

/// Returns the wait after `failures` failures in a row, of which the first is followed by `first`.
pub fn backoff(first: Duration, failures: u32) -> Duration {
    let doubled = first.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
    doubled.min(MAX_BACKOFF.max(first.saturating_mul(MAX_BACKOFF_FACTOR)))
}

impl RunnerLimits {
    /// Replaces what is known of the attempt `id`. None means that the attempt is gone.
    pub fn update(&mut self, id: &RequestId, attempt: Option<&Attempt>) {
        for history in self.runners.values_mut() {
            history.running.remove(id);
            history.refusals.retain(|(_, refused), _| refused != id);
        }
        let Some(attempt) = attempt else { return };
        let (Some(info), Some(state)) = (attempt.supervisor_info(), attempt.parsed_state()) else {
            return;
        };
        let (Some(runner), Some(started_at)) = (&info.runner, state.started_at) else {
            return;
        };

        let history = self.runners.entry(runner.clone()).or_default();
        if let Some(limit) = info.limit {
            if Some(attempt.updated_at()) > history.last_served {
                let key = (attempt.updated_at(), id.clone());
                history.refusals.insert(key, Refusal { started_at, limit });
            }
        } else if attempt.is_in_progress() {
            history.running.insert(id.clone(), started_at);
        } else if was_served(attempt) {
            history.last_served = history.last_served.max(Some(started_at));
            history
                .refusals
                .retain(|(ended_at, _), _| *ended_at > started_at);
        }
    }

    pub fn state(&self, runner: &RunnerName, now: Timestamp) -> RunnerState {
        let Some(history) = self.runners.get(runner) else {
            return RunnerState::Ready;
        };
        let mut last_refused_at = None;
        let mut until = Timestamp::MIN;
        let mut rounds = 0;
        // A refusal that is dated in the future means that the clock has been set back.
        let refusals = history
            .refusals
            .iter()
            .filter(|((ended_at, _), _)| *ended_at <= now);
        for ((ended_at, _), refusal) in refusals {
            // Attempts that ran side by side have met one and the same limit.
            if Some(refusal.started_at) >= last_refused_at {
                rounds += 1;
                until = Timestamp::MIN;
            }
            last_refused_at = Some(*ended_at);
            until = until.max(refusal.end_of_rest(*ended_at, rounds));
        }

        let Some(last_refused_at) = last_refused_at else {
            return RunnerState::Ready;
        };
        if until > now {
            return RunnerState::Resting { until };
        }
        let probes = history
            .running
            .values()
            .filter(|at| **at >= last_refused_at);
        match probes.min() {
            None => RunnerState::MayProbe,
            Some(started_at) if now.duration_since(*started_at) < PROBE_TIME => {
                RunnerState::Probing
            }
            Some(_) => RunnerState::Ready,
        }
    }

    /// Returns the runners that rest, each with the local time at which it is tried again.
    pub fn resting(&self, zone: &TimeZone, now: Timestamp) -> BTreeMap<&RunnerName, String> {
        let mut resting = BTreeMap::new();
        for runner in self.runners.keys() {
            if let RunnerState::Resting { until } = self.state(runner, now) {
                let until = zone.to_datetime(until);
                let is_today = until.date() == zone.to_datetime(now).date();
                let format = if is_today { "%H:%M" } else { "%m-%d %H:%M" };
                resting.insert(runner, until.strftime(format).to_string());
            }
        }
        resting
    }

    /// Says which runners are paused or rest, and who takes their work.
    pub fn warnings(
        &self,
        spending: &Spending,
        settings: &Settings,
        now: Timestamp,
    ) -> Vec<Phrase> {
        let mut warnings = BTreeMap::new();
        for (runner, time) in self.resting(spending.zone(), now) {
            warnings.insert(runner, say!("live.resting", runner = runner, time = time));
        }
        for (runner, id) in spending.paused_runners() {
            warnings.insert(runner, say!("hub.runner_paused", runner = runner, id = id));
        }

        let with_fallback = |(runner, warning): (&RunnerName, Phrase)| {
            let runner = settings.runners.get(runner);
            match runner.and_then(|runner| runner.fallback.as_ref()) {
                Some(fallback) => {
                    say!("live.with_fallback", warning = warning, fallback = fallback)
                }
                None => warning,
            }
        };
        warnings.into_iter().map(with_fallback).collect()
    }

    /// Returns the attempts whose refusals still count.
    pub fn refused_attempts(&self) -> impl Iterator<Item = &RequestId> {
        let refusals = self
            .runners
            .values()
            .flat_map(|history| history.refusals.keys());
        refusals.map(|(_, id)| id)
    }
}

impl Refusal {
    fn end_of_rest(&self, ended_at: Timestamp, rounds: u32) -> Timestamp {
        let RunnerLimit { until, estimated } = self.limit;
        if !estimated || until <= ended_at {
            return until;
        }
        let wait = backoff(until.duration_since(ended_at).unsigned_abs(), rounds);
        ended_at.checked_add(wait).unwrap_or(until)
    }
}

/// Whether the attempt has got through to its provider, whatever came of it.
pub(super) fn was_served(attempt: &Attempt) -> bool {
    use FailureCause::*;
    !matches!(
        attempt.cause(),
        Some(Cancelled | Superseded | Refused | NotStarted | Lost | Login | Quota | Unavailable)
    )
}
