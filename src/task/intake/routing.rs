//! Choosing who takes a task, from what its contract names or else from the words of its goal.

use super::{is_approval_only, is_builder};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::document::contract::Contract;
use crate::document::plan::StepKind;
use crate::queue::context::Context;
use crate::route::Routing;

/// Routes the contract's goal. The routing has no target if the operator has to choose one, or if
/// the task is only for approval.
pub fn route_contract(
    ctx: &Context,
    contract: &Contract,
    to: Option<&str>,
    answer: Option<&str>,
) -> Result<Routing> {
    let router = ctx.config.router();
    let named = to.or_else(|| named_in_contract(ctx, contract));
    let routed = match answer {
        Some(answer) => router.reroute(&contract.goal, answer),
        None => router.route(&contract.goal, named),
    };
    let mut routing = routed.map_err(Error::invalid)?;

    // "Write it and have it reviewed" has the words of a review, whose agent would build nothing.
    let is_guessed = named.is_none() && answer.is_none();
    if is_guessed
        && has_unassigned_build_step(contract)
        && let Some(unfit) = routing.target.take_if(|target| !is_builder(&target.name))
    {
        routing.reason = say!("hub.who_builds", agent = unfit.name);
        routing.candidates.clear();
    }

    if is_approval_only(contract) {
        routing.target = None;
        routing.reason = say!("hub.handed_in");
    }
    Ok(routing)
}

/// Returns the contract's agent, or else its route, or else the agent of its first build step if
/// every build step has one.
fn named_in_contract<'a>(ctx: &Context, contract: &'a Contract) -> Option<&'a str> {
    if let Some(agent) = contract.assigned_profile.as_deref() {
        // In a contract, Sophie's own name leaves the choice to the hub.
        let means_hub =
            agent.eq_ignore_ascii_case("sophie") && ctx.config.registry.agent(agent).is_none();
        if !means_hub {
            return Some(agent);
        }
    }
    if let Some(route) = contract.route.as_deref() {
        return Some(route);
    }
    if has_unassigned_build_step(contract) {
        return None;
    }
    let first_build = contract
        .steps
        .iter()
        .find(|step| step.kind == StepKind::Build)?;
    first_build.agent.as_deref()
}

fn has_unassigned_build_step(contract: &Contract) -> bool {
    contract
        .steps
        .iter()
        .any(|step| step.kind == StepKind::Build && step.agent.is_none())
}

/// Returns the names that the operator is asked to choose from, or `None` if nobody has to choose.
pub fn choices_if_unrouted(
    ctx: &Context,
    contract: &Contract,
    routing: &Routing,
) -> Option<Vec<String>> {
    if routing.target.is_some() || is_approval_only(contract) {
        return None;
    }
    let candidates = routing
        .candidates
        .iter()
        .map(|candidate| candidate.id.clone());
    Some(routing_choices(ctx, candidates))
}

/// Returns the candidates, or every project and agent if there are no candidates.
pub fn routing_choices(ctx: &Context, candidates: impl Iterator<Item = String>) -> Vec<String> {
    let candidates: Vec<String> = candidates.collect();
    if !candidates.is_empty() {
        return candidates;
    }
    let projects = ctx.config.roster.projects.iter().map(|project| &project.id);
    let agents = ctx.config.registry.agents.iter().map(|agent| &agent.name);
    projects.chain(agents).map(ToString::to_string).collect()
}

/// Says who would take a request, without submitting it.
pub fn preview_routing(ctx: &Context, text: &str, to: Option<&str>) -> Result<Routing> {
    ctx.config.require_valid()?;
    ctx.config.router().route(text, to).map_err(Error::invalid)
}
