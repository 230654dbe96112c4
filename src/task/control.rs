//! Registering work, and steering the work that Sophie runs.

use std::path::Path;

use jiff::Timestamp;

use super::reconcile::cancel_task;
use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, GoalId, LaneName};
use crate::base::lock::FileLock;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::State;
use crate::document::decision::HoldKind;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::memory::journal::steps::journal_request;
use crate::memory::pack::select::prepare_context_pack;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::hold::Hold;
use crate::queue::records::read_request_text;
use crate::queue::registrar::{Registrar, Registration};
use crate::queue::state::FailureCause;
use crate::run::{locked_attempt, supervisor};
use crate::workspace::{personal, runner_choice};

/// Also returns why Sophie would refuse to run the request as things stand, if it would.
pub fn register_request(
    ctx: &Context,
    lane: &LaneName,
    goal: &GoalId,
    body: &str,
    to: Option<AgentName>,
) -> Result<(Registration, Option<Phrase>)> {
    let header = DocumentHeader::parse(body);
    header
        .check_not_empty()
        .map_err(|_| Error::invalid(say!("error.empty_body")))?;
    let asked = to.or(header
        .parse_value(HeaderKey::Agent, AgentName::new)
        .map_err(|flaw| Error::invalid(flaw.cause))?);
    let agent = runner_choice::resolve_agent_name(&ctx.config, asked.as_ref());
    let (named, fallback) = if asked.is_some() {
        (agent, None)
    } else {
        (None, agent)
    };
    let registration =
        Registrar::open(&ctx.workspace, lane, goal)?.register(body, named, fallback)?;
    let refusal = runner_choice::resolve_for_agent(&ctx.config, registration.agent.as_ref())
        .err()
        .filter(|_| ctx.config.settings.runs_lane(lane));
    Ok((registration, refusal))
}

/// Returns once the attempt has stopped.
pub fn cancel_attempt(ctx: &Context, attempt: &Attempt) -> Result<()> {
    let attempt = ctx.queue().get(attempt)?.attempt;
    let too_late = || Error::refused(say!("error.not_running", id = &attempt.id));
    require_run_here(&attempt)?;
    if attempt.intake().is_some() && attempt.parsed_state().is_none() {
        return cancel_task(ctx, &attempt);
    }
    if !attempt.is_in_progress() && !attempt.has_state(State::Queued) {
        return Err(too_late());
    }
    // The flag comes first, so that a supervisor that is claiming the attempt this instant sees it.
    commit::replace_file(
        &ctx.workspace
            .abs(ctx.workspace.cancel_flag_file(&attempt.id)),
        format!("{} {}\n", Timestamp::now(), ctx.user),
    )?;
    while !locked_attempt::finish_without_worker(&ctx.workspace, &ctx.config, &attempt)? {
        FileLock::acquire(&ctx.workspace.abs(ctx.workspace.attempt_dir(&attempt.id)))?;
    }
    if ctx.queue().get(&attempt)?.attempt.cause() == Some(FailureCause::Cancelled) {
        Ok(())
    } else {
        Err(too_late())
    }
}

/// Registers the same request again, as the next revision.
pub fn retry_attempt(ctx: &Context, attempt: &Attempt) -> Result<Registration> {
    require_person()?;
    let lane = require_run_here(attempt)?;
    let desk = Registrar::open(&ctx.workspace, lane, &attempt.goal)?;
    let item = ctx.queue().get(attempt)?;
    let (attempt, id) = (&item.attempt, &item.attempt.id);
    if let Some(latest) = &attempt.superseded_by {
        return Err(Error::refused(say!(
            "error.superseded",
            id = id,
            latest = latest
        )));
    }
    if attempt.is_in_progress() || attempt.has_state(State::Queued) {
        return Err(Error::refused(say!("error.not_finished", id = id)));
    }
    if attempt.is_hub_record() && attempt.hub_task().is_none() {
        return Err(Error::refused(say!("error.proposal_not_retried", id = id)));
    }
    if attempt
        .hub_task()
        .map(|task| ctx.queue().require_task(task))
        .transpose()?
        .is_some_and(|task| !task.may_retry(attempt))
    {
        return Err(Error::refused(say!("error.not_retried", id = id)));
    }
    // A retry would make the hold vanish with no decision on it.
    let only_stopped =
        |hold: &Hold| matches!(hold.kind, HoldKind::Stop | HoldKind::Mismatch) && !hold.escalated;
    if item.hold.is_some() && !item.open_hold().is_some_and(only_stopped) {
        return Err(Error::refused(say!("error.held", id = id)));
    }
    desk.register_next_revision(attempt, &read_request_text(ctx, attempt)?)
}

/// While paused, no dispatcher starts anything. Work that is running goes on.
pub fn set_dispatch_paused(ctx: &Context, paused: bool) -> Result<()> {
    let flag = ctx.workspace.abs(ctx.workspace.pause_flag_file());
    if paused {
        return commit::replace_file(&flag, format!("{} {}\n", Timestamp::now(), ctx.user));
    }
    require_person()?;
    commit::remove_if_present(&flag).map(drop)
}

pub fn set_workspace_trusted(ctx: &Context, trusted: bool) -> Result<()> {
    require_person()?;
    personal::set_trusted(&ctx.workspace, trusted)
}

/// Becomes the supervisor of one request.
pub fn supervise_request(ctx: &Context, request: &Path) -> Result<()> {
    let dispatcher = rustix::process::getppid();
    let context = |attempt: &Attempt, text: &str| prepare_context_pack(ctx, attempt, text);
    supervisor::supervise(&ctx.workspace, &ctx.config, request, ctx.lang, &context)?;
    if rustix::process::getppid() == dispatcher {
        Ok(())
    } else {
        journal_request(ctx, request)
    }
}

/// Becomes the built-in reviewer or archiver of one request.
pub fn write_rule_based_response(
    ctx: &Context,
    request: &Path,
    response: &Path,
    answer: fn(&Context, &Attempt) -> Result<String>,
) -> Result<()> {
    let path = request
        .strip_prefix(ctx.workspace.root())
        .unwrap_or(request);
    let attempt = ctx.queue().get_by_request_file(path);
    let attempt =
        attempt.ok_or_else(|| Error::refused(say!("error.gone", path = path.display())))?;
    commit::replace_file(response, answer(ctx, &attempt)?)
}

fn require_run_here(attempt: &Attempt) -> Result<&LaneName> {
    attempt
        .lane
        .as_ref()
        .filter(|_| attempt.in_own_lane)
        .ok_or_else(|| Error::invalid(say!("error.watched_lane", id = &attempt.id)))
}
