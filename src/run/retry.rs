//! What follows when a provider has turned an attempt away: a wait and a retry, the runner's
//! fallback, or a hold.

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};

use super::locked_attempt::LockedAttempt;
use super::runners::{self, RunnerFailure};
use crate::base::error::{Error, Result};
use crate::base::id::LaneName;
use crate::base::phrase::{Lang, say};
use crate::base::vocabulary::State;
use crate::document::header::HeaderKey;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::registrar::Registrar;
use crate::queue::runner_limits::{RunnerLimits, backoff};
use crate::queue::state::{FailureCause, RunnerLimit};
use crate::workspace::runner_choice::{MAX_FALLBACKS, ResolvedRunner};

/// The first wait for an allowance that comes back by itself, if the provider does not say when.
const FIRST_QUOTA_WAIT: Duration = Duration::from_mins(15);
/// A provider's clock may be ahead of this machine's.
const MIN_NAMED_WAIT: Duration = Duration::from_secs(1);
/// A longer wait is a person's to decide on. A weekly limit is within it.
const MAX_NAMED_WAIT: Duration = Duration::from_hours(8 * 24);

/// A next revision that Sophie starts by itself.
pub struct Retry {
    pub at: Timestamp,
    /// The rest that the whole runner takes.
    pub limit: Option<RunnerLimit>,
}

/// Returns the retry of a failure that passes by itself, or that a fallback can get round.
///
/// `has_acted` says that a tool has been used, which leaves only the same runner's session.
pub fn plan_retry(
    locked: &LockedAttempt,
    runner: &ResolvedRunner,
    failure: &RunnerFailure,
    has_acted: bool,
) -> Option<Retry> {
    let dispatch = &locked.config.settings.dispatch;
    let retries = locked.attempt.supervisor_info()?.retries;
    let can_hand_over = !has_acted
        && usize::from(retries) < usize::from(dispatch.retries) + MAX_FALLBACKS
        && !runners::fallbacks_for(locked.workspace, locked.config, &locked.attempt, runner)
            .is_empty();
    let passes = failure.passes_by_itself() && retries < dispatch.retries;
    let is_refusal = matches!(
        failure.cause,
        FailureCause::Unavailable | FailureCause::Quota | FailureCause::Login
    );
    if !is_refusal || !(passes || can_hand_over) {
        return None;
    }

    let now = ZonedDateTime::now();
    let after = |wait: Duration| now.timestamp().checked_add(wait).ok();
    if let Some(named) = failure.limit_ends_at(&now) {
        if Some(named) > after(MAX_NAMED_WAIT) && !can_hand_over {
            return None;
        }
        let until = named.max(after(MIN_NAMED_WAIT)?);
        let estimated = false;
        let limit = Some(RunnerLimit { until, estimated });
        return Some(Retry { at: until, limit });
    }

    let mut first_wait = dispatch.retry_after.0;
    if failure.cause == FailureCause::Quota && failure.passes_by_itself() {
        first_wait = first_wait.max(FIRST_QUOTA_WAIT);
    }
    // A command's own "try again" is about its request, and says nothing of the others.
    let mut limit = None;
    if runner.is_metered() || can_hand_over {
        limit = Some(RunnerLimit {
            until: after(first_wait)?,
            estimated: true,
        });
    }
    let at = after(backoff(first_wait, u32::from(retries) + 1))?;
    Some(Retry { at, limit })
}

/// Queues a small test of a runner that needs a person, and whose work has gone to its fallback.
/// That request fails in the same way, and so has the hold that pauses the runner.
pub fn queue_runner_test(
    locked: &LockedAttempt,
    runner: &ResolvedRunner,
    lang: Lang,
) -> Result<()> {
    let goal = runners::runner_test_goal(&runner.name).map_err(Error::invalid)?;
    let lane = locked.attempt.lane.clone().unwrap_or_else(LaneName::main);
    let registrar = Registrar::open(locked.workspace, &lane, &goal)?;

    let queue = locked.queue();
    let revisions = (1..).map_while(|number| queue.get_by_id(&goal.request_id(number).ok()?));
    let latest = revisions.last().map(|item| item.attempt);
    let is_open = |test: &Attempt| test.is_queued_or_in_progress() || test.is_blocking();
    if latest.as_ref().is_some_and(is_open) {
        return Ok(());
    }
    let title = say!("live.runner_test", runner = &runner.name).text(lang);
    let text = format!("# {title}\n\n{}\n", say!("prompt.boot").text(lang));
    let revision = latest.as_ref().and_then(Attempt::revision).unwrap_or(0) + 1;
    let replaced = latest.as_ref().map(|test| &test.id);
    let header = vec![(HeaderKey::Agent, Some(runner.name.to_string()))];
    registrar.write_exact_revision(revision, replaced, &text, header, true)?;
    Ok(())
}

/// Ends every runner's rest, so that one attempt on each is tried at once.
pub fn end_rests(ctx: &Context) -> Result<()> {
    let queue = ctx.queue();
    let mut limits = RunnerLimits::default();
    for item in queue.current() {
        limits.update(&item.attempt.id, Some(&item.attempt));
    }
    for id in limits.refused_attempts() {
        if let Some(item) = queue.get_by_id(id)
            && let Some(mut locked) =
                LockedAttempt::try_lock(&ctx.workspace, &ctx.config, &item.attempt)?
        {
            locked.write_state(State::Failed, |file| {
                let until = file.updated_at;
                let info = file.supervisor_info_mut();
                info.retry_at = info.retry_at.and(until);
                info.limit = until.map(|until| RunnerLimit {
                    until,
                    estimated: false,
                });
            })?;
        }
    }
    Ok(())
}
