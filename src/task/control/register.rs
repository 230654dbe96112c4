//! Registering a bare request, and registering a stopped attempt's request again.

use super::require_own_lane;
use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, GoalId, LaneName};
use crate::base::phrase::{Phrase, say};
use crate::document::decision::HoldKind;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::item::QueueItem;
use crate::queue::messages::request_with_own_messages;
use crate::queue::records::read_request_text;
use crate::queue::registrar::{Registrar, Registration};
use crate::task::lookup::load_task_of;
use crate::task::next::is_running_or_queued;
use crate::workspace::runner_choice;

/// Registers `body` as the goal's next revision. If Sophie would refuse to run the request under
/// the current settings, the phrase says why.
pub fn register_request(
    ctx: &Context,
    lane: &LaneName,
    goal: &GoalId,
    body: &str,
    to: Option<AgentName>,
) -> Result<(Registration, Option<Phrase>)> {
    let header = DocumentHeader::parse(body);
    if header.check_not_empty().is_err() {
        return Err(Error::invalid(say!("error.empty_body")));
    }
    let agent_in_header = header
        .parse_value(HeaderKey::Agent, AgentName::new)
        .map_err(|error| Error::invalid(error.cause))?;
    let requested_agent = to.or(agent_in_header);
    let agent = runner_choice::resolve_agent_name(&ctx.config, requested_agent.as_ref());

    // An agent that nobody asked for is the default one, which the registrar takes as a fallback.
    let (named_agent, fallback_agent) = match requested_agent {
        Some(_) => (agent, None),
        None => (None, agent),
    };
    let registration =
        Registrar::open(&ctx.workspace, lane, goal)?.register(body, named_agent, fallback_agent)?;

    if !ctx.config.settings.runs_lane(lane) {
        return Ok((registration, None));
    }
    let refusal = runner_choice::resolve_for_agent(&ctx.config, registration.agent.as_ref()).err();
    Ok((registration, refusal))
}

/// Registers the same request again, as the next revision.
pub fn retry_attempt(ctx: &Context, attempt: &Attempt) -> Result<Registration> {
    require_person()?;
    let lane = require_own_lane(attempt)?;
    let registrar = Registrar::open(&ctx.workspace, lane, &attempt.goal)?;

    let item = ctx.queue().get(attempt)?;
    check_may_retry(ctx, &item)?;
    let text = read_request_text(ctx, &item.attempt)?;
    let text = request_with_own_messages(&ctx.workspace, &item.attempt, &text);
    registrar.register_next_revision(&item.attempt, &text)
}

fn check_may_retry(ctx: &Context, item: &QueueItem) -> Result<()> {
    let attempt = &item.attempt;
    let id = &attempt.id;
    if let Some(latest) = &attempt.superseded_by {
        return Err(Error::refused(say!(
            "error.superseded",
            id = id,
            latest = latest
        )));
    }
    if is_running_or_queued(attempt) {
        return Err(Error::refused(say!("error.not_finished", id = id)));
    }
    if attempt.is_hub_record() && attempt.hub_task().is_none() {
        return Err(Error::refused(say!("error.proposal_not_retried", id = id)));
    }
    if let Some(task) = load_task_of(ctx, attempt)?
        && !task.may_retry(attempt)
    {
        return Err(Error::refused(say!("error.not_retried", id = id)));
    }

    // A retry makes a hold vanish with no decision on it, which only a plain stop allows.
    let is_plain_stop = item.open_hold().is_some_and(|hold| {
        matches!(hold.kind, HoldKind::Stop | HoldKind::Mismatch) && !hold.is_escalated
    });
    if item.hold.is_some() && !is_plain_stop {
        return Err(Error::refused(say!("error.held", id = id)));
    }
    Ok(())
}
