//! What the memory needs to know about an attempt: its agent and route, and whether its work may
//! be passed on to later work.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::base::id::AgentName;
use crate::base::vocabulary::{GateResult, State};
use crate::config::registry::Route;
use crate::document::decision::DecisionVerb;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::workspace::runner_choice;

pub fn attempt_agent(ctx: &Context, attempt: &Attempt) -> Option<AgentName> {
    runner_choice::resolve_agent_name(&ctx.config, attempt.agent())
}

/// Returns the id of the route that the request names. A bare request that names none belongs to
/// the route that its agent leads.
pub fn attempt_route(ctx: &Context, attempt: &Attempt) -> Option<String> {
    if let Some(request) = attempt.parsed_request()
        && let Some(route) = &request.route
    {
        return Some(route.to_string());
    }
    if attempt.ticket().is_some() {
        return None;
    }
    let agent = attempt_agent(ctx, attempt)?;
    Some(route_led_by(ctx, &agent)?.id.to_string())
}

/// Returns the first route whose primary agent is `agent`.
pub fn route_led_by<'a>(ctx: &'a Context, agent: &str) -> Option<&'a Route> {
    let mut routes = ctx.config.registry.routes.iter();
    routes.find(|route| route.primary.eq_ignore_ascii_case(agent))
}

/// Returns whether Sophie's own reviewer or archiver runs the attempt. They read no prompt, and
/// what they write only follows from the work that they were given.
pub fn is_rule_based(ctx: &Context, attempt: &Attempt) -> bool {
    if let Some(assignment) = attempt.assignment()
        && assignment.by_rules
    {
        return true;
    }
    attempt_agent(ctx, attempt).is_some_and(|agent| runner_choice::is_built_in(&ctx.config, &agent))
}

/// Returns the attempts whose work may be passed on, the newest first.
///
/// If any part of a task was sent back, rejected, stopped or is held, the whole task is left out, because
/// its files may hold the very thing that must not spread.
pub fn valid_work<'a>(items: impl Iterator<Item = &'a QueueItem>) -> Vec<&'a Attempt> {
    let current: Vec<&QueueItem> = items
        .filter(|item| item.attempt.superseded_by.is_none())
        .collect();
    let in_doubt: HashSet<_> = current
        .iter()
        .filter(|item| is_in_doubt(item))
        .map(|item| item.attempt.task_or_goal())
        .collect();

    let valid = current.iter().map(|&item| &item.attempt).filter(|attempt| {
        is_work_accepted(attempt)
            && has_no_gate_failure(attempt)
            && !in_doubt.contains(&attempt.task_or_goal())
    });
    sort_newest_first(valid)
}

/// Returns whether a person refused or ended the attempt, or it is held.
fn is_in_doubt(item: &QueueItem) -> bool {
    let attempt = &item.attempt;
    if let Some(applied) = attempt.result_history.applied_decision()
        && let DecisionVerb::Reject | DecisionVerb::Rework = applied.decision.decision
    {
        return true;
    }
    if attempt.ticket().is_some() && attempt_disposition(attempt) == Disposition::EndedByPerson {
        return true;
    }
    item.hold.is_some()
}

/// Returns whether the attempt's work was accepted: by the gate and the hub, or by a person who
/// overruled them.
pub fn is_work_accepted(attempt: &Attempt) -> bool {
    if attempt.ticket().is_some() {
        return attempt.assignment().is_some()
            && attempt_disposition(attempt) == Disposition::Accepted;
    }

    let self_check = attempt
        .parsed_response()
        .and_then(|response| response.self_check_result(attempt.agent()));
    let gave_up = matches!(self_check, Some(GateResult::AskBack | GateResult::Exit));
    if attempt.has_state(State::Succeeded) && !gave_up {
        return true;
    }
    let applied = attempt.result_history.applied_decision();
    applied.is_some_and(|applied| applied.decision.release)
}

/// Returns whether the gate found nothing against the attempt's claims. Claims that it faulted must
/// not become a later step's source.
pub fn has_no_gate_failure(attempt: &Attempt) -> bool {
    let gate = attempt.parsed_state().and_then(|state| state.gate);
    matches!(gate, None | Some(GateResult::Pass))
}

pub fn sort_newest_first<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> Vec<&'a Attempt> {
    let mut attempts: Vec<_> = attempts.collect();
    attempts.sort_by_cached_key(|attempt| Reverse((attempt.updated_at(), attempt.id.clone())));
    attempts
}
