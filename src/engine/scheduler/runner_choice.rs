//! Which runner takes a request at this moment: its agent's own, a fallback, or none yet.

use jiff::Timestamp;

use super::{QueueView, Scheduler, WaitReason, runner_of};
use crate::base::id::{RequestId, RunnerName};
use crate::queue::attempt::Attempt;
use crate::queue::runner_limits::RunnerState;
use crate::run::runners::is_runner_test;
use crate::workspace::runner_choice::ResolvedRunner;

pub struct ChosenRunner<'a> {
    pub runner: ResolvedRunner<'a>,
    pub is_fallback: bool,
    /// Whether this attempt is the one that shows if the runner is back.
    pub is_probe: bool,
}

impl Scheduler {
    /// `probes` remembers, within one round, which request goes first on each runner.
    pub(super) fn choose_runner<'a>(
        &self,
        view: &'a impl QueueView,
        attempt: &Attempt,
        own: ResolvedRunner<'a>,
        probes: &mut Vec<(RunnerName, Option<RequestId>)>,
        now: Timestamp,
    ) -> Result<ChosenRunner<'a>, WaitReason> {
        let reason = match self.check_runner(view, attempt, &own, Some(probes), now) {
            Ok(is_probe) => {
                return Ok(ChosenRunner {
                    runner: own,
                    is_fallback: false,
                    is_probe,
                });
            }
            Err(reason) => reason,
        };
        // Work that was cut short goes on in its session, which only the runner that had it has.
        let previous = previous_revision(view, attempt);
        let session_runner = previous
            .filter(|failed| failed.must_be_resumed())
            .and_then(runner_name);
        for runner in view.fallbacks(attempt, &own) {
            if session_runner.is_none_or(|name| *name == runner.name)
                && let Ok(is_probe) = self.check_runner(view, attempt, &runner, None, now)
            {
                return Ok(ChosenRunner {
                    runner,
                    is_fallback: true,
                    is_probe,
                });
            }
        }
        Err(reason)
    }

    /// Returns whether the attempt would be the runner's probe, or why it must wait for the runner.
    fn check_runner(
        &self,
        view: &impl QueueView,
        attempt: &Attempt,
        runner: &ResolvedRunner,
        probes: Option<&mut Vec<(RunnerName, Option<RequestId>)>>,
        now: Timestamp,
    ) -> Result<bool, WaitReason> {
        let name = &runner.name;
        if self.spending.is_runner_paused(name) {
            return Err(WaitReason::RunnerPaused(name.clone()));
        }
        if is_runner_test(attempt, name)
            && previous_revision(view, attempt).is_none_or(|test| test.retry_at().is_none())
        {
            return Ok(false);
        }
        if let Some(at) = wait_after_failure(view, attempt, runner, now) {
            return Err(WaitReason::RetryAt(at));
        }
        match self.runner_limits.state(name, now) {
            RunnerState::Ready => Ok(false),
            RunnerState::Resting { until } => Err(WaitReason::RunnerResting { until }),
            RunnerState::Probing => Err(WaitReason::RunnerProbed(name.clone())),
            RunnerState::MayProbe => {
                let Some(probes) = probes else {
                    return Ok(true);
                };
                if !probes.iter().any(|(known, _)| known == name) {
                    probes.push((name.clone(), self.best_probe(view, name, now)));
                }
                let is_other = |(known, id): &(RunnerName, Option<RequestId>)| {
                    known == name && id.as_ref().is_some_and(|id| *id != attempt.id)
                };
                if probes.iter().any(is_other) {
                    return Err(WaitReason::RunnerProbed(name.clone()));
                }
                Ok(true)
            }
        }
    }

    /// Returns the runner's oldest request among those that have failed least. So a long outage does
    /// not use up one request's retries, and a request that fails by itself holds up no other.
    fn best_probe(
        &self,
        view: &impl QueueView,
        name: &RunnerName,
        now: Timestamp,
    ) -> Option<RequestId> {
        let mut best: Option<(u8, &RequestId)> = None;
        for (_, id) in &self.queue {
            if let Some(attempt) = view.attempt(id)
                && let Some(runner) = runner_of(view.config(), attempt)
                && runner.name == *name
                && wait_after_failure(view, attempt, &runner, now).is_none()
                && matches!(
                    self.check_limits(view, attempt, Some(&runner), now),
                    super::LimitCheck::Clear
                )
            {
                let retries = previous_revision(view, attempt).map_or(0, Attempt::next_retry_count);
                if best.is_none_or(|(fewest, _)| retries < fewest) {
                    best = Some((retries, id));
                }
                if retries == 0 {
                    break;
                }
            }
        }
        best.map(|(_, id)| id.clone())
    }
}

fn previous_revision<'a>(view: &'a impl QueueView, attempt: &Attempt) -> Option<&'a Attempt> {
    view.attempt(attempt.parsed_request()?.supersedes.as_ref()?)
}

fn runner_name(attempt: &Attempt) -> Option<&RunnerName> {
    attempt.supervisor_info()?.runner.as_ref()
}

/// Returns until when the failure of the request's previous revision keeps it from this runner.
fn wait_after_failure(
    view: &impl QueueView,
    attempt: &Attempt,
    runner: &ResolvedRunner,
    now: Timestamp,
) -> Option<Timestamp> {
    let failed = previous_revision(view, attempt)?;
    let retry_at = failed.retry_at()?;
    if runner_name(failed).is_some_and(|name| *name != runner.name) {
        // The session is with the fallback that had the work.
        let has_fallback = runner.settings.fallback.is_some();
        let was_fallback = failed.supervisor_info()?.in_place_of.as_ref() == Some(&runner.name);
        if failed.must_be_resumed() && has_fallback && was_fallback {
            return Some(retry_at.max(now));
        }
        return None;
    }
    // A failure that is dated in the future means that the clock has been set back.
    if failed.updated_at() > now || retry_at <= now {
        return None;
    }
    Some(retry_at)
}
