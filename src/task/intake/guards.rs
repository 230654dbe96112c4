//! Finding a contract's guards. Any text that goes into a prompt can ask for a risky act, so the
//! steps and the terms are searched as well as the goal.

use super::is_approval_only;
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::document::contract::Contract;
use crate::document::guard::Guard;
use crate::queue::context::Context;
use crate::route::Routing;
use crate::task::follow_up::references_to_earlier_tasks;

/// Returns each guard once, beginning with those that `routing` has found in the goal.
pub fn find_guards(ctx: &Context, contract: &Contract, routing: &Routing) -> Result<Vec<Guard>> {
    let mut guards = routing.guards.clone();
    guards.extend(guards_in_steps(ctx, contract)?);
    // A task that only asks for an approval needs no approval before it may ask.
    if is_approval_only(contract) {
        return Ok(Vec::new());
    }

    let agent = routing.target.as_ref().map(|target| &target.name);
    for text in instruction_texts(ctx, contract) {
        guards.extend(guards_in_text(ctx, text, agent));
    }

    let mut distinct = Vec::new();
    for guard in guards {
        if !distinct.contains(&guard) {
            distinct.push(guard);
        }
    }
    Ok(distinct)
}

/// Returns the guards for what `text` asks for outright. Unlike a goal, the text may be unclear.
pub fn guards_in_text(ctx: &Context, text: &str, agent: Option<&AgentName>) -> Vec<Guard> {
    let router = ctx.config.router();
    // A bare request may name an agent that the registry does not have.
    let routing = router.route(text, agent.map(|name| &**name));
    let Ok(routing) = routing.or_else(|_| router.route(text, None)) else {
        return Vec::new();
    };
    let mut guards = routing.guards;
    guards.retain(|guard| !matches!(guard, Guard::Unclear { .. }));
    guards
}

/// Routes each step as a request of its own. Fails if the contract names an unknown agent.
fn guards_in_steps(ctx: &Context, contract: &Contract) -> Result<Vec<Guard>> {
    let router = ctx.config.router();
    for agent in contract.then.iter().flatten().chain(&contract.reviewers) {
        router
            .route(&contract.goal, Some(agent))
            .map_err(Error::invalid)?;
    }

    let mut guards = Vec::new();
    for step in &contract.steps {
        let purpose = step.brief.purpose.as_ref().unwrap_or(&contract.goal);
        let agent = step
            .agent
            .as_deref()
            .or(contract.assigned_profile.as_deref());
        let routing = router.route(purpose, agent).map_err(Error::invalid)?;
        guards.extend(routing.guards);
    }
    Ok(guards)
}

/// Returns what the contract tells agents besides its goal and the purposes of its steps.
fn instruction_texts<'a>(ctx: &Context, contract: &'a Contract) -> Vec<&'a String> {
    let mut texts = Vec::new();
    for step in &contract.steps {
        for term in [&step.brief.output, &step.brief.scope, &step.brief.done_when] {
            let Some(text) = term else { continue };
            texts.push(text);
        }
    }
    if let Some(output) = &contract.expected_output {
        texts.push(output);
    }
    texts.extend(&contract.verification);
    texts.extend(&contract.authority.automatic_allowed);
    let references = references_to_earlier_tasks(ctx, contract);
    for line in &contract.context {
        // Sophie's own line on the task that is followed says what was done, and asks for nothing.
        if !references.contains(line) {
            texts.push(line);
        }
    }
    texts
}
