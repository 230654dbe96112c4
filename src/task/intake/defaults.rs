//! Filling in what a contract leaves open, from its route and from the defaults of every task.

use super::is_builder;
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::closest_match;
use crate::base::vocabulary::{Risk, Vocabulary};
use crate::config::registry::{Registry, Route};
use crate::document::contract::Contract;
use crate::document::guard::{GateStrictness, Guard, GuardedAct, ReviewTrigger, StopCondition};
use crate::queue::context::Context;
use crate::route::RoutingTarget;
use crate::run::project::is_code_project;
use crate::task::lookup::contract_route;
use crate::wiki::files;
use crate::workspace::layout::QUEUE_DIR;

/// Completes the contract. `target` is `None` for a task that is only for approval.
///
/// Fails if the completed contract names an unknown action, or a folder that pages may not go to.
pub fn apply_defaults(
    ctx: &Context,
    contract: &mut Contract,
    target: Option<&RoutingTarget>,
    guards: &[Guard],
    triggers: &[ReviewTrigger],
) -> Result<()> {
    match target {
        Some(target) => apply_target(ctx, contract, target, triggers),
        None => {
            contract.route = None;
            contract.approval_required = true;
        }
    }
    apply_general_defaults(contract);

    for folder in &contract.omw_expected_paths {
        files::resolve_page_location(&ctx.workspace, folder, "")?;
    }
    check_action_exists(ctx, contract)?;

    let sends = guards
        .iter()
        .any(|guard| guard.guarded_act() == Some(GuardedAct::Send));
    if sends || contract.action.is_some() {
        contract.approval_required = true;
    }
    let least_risk = if !guards.is_empty() {
        Risk::High
    } else if contract.approval_required {
        Risk::Medium
    } else {
        Risk::Low
    };
    contract.risk_level = contract.risk_level.max(Some(least_risk));
    Ok(())
}

/// Fills in the agent that takes the task, and the defaults of that agent's route.
fn apply_target(
    ctx: &Context,
    contract: &mut Contract,
    target: &RoutingTarget,
    triggers: &[ReviewTrigger],
) {
    let is_outward = triggers.iter().any(|trigger| trigger.is_outward());
    let is_question = !is_outward && is_plain_question(ctx, contract, target);
    let route = choose_route(&ctx.config.registry, contract, target);

    contract.route = route.map(|route| route.id.clone());
    contract.assigned_profile = Some(target.name.clone());
    fill(&mut contract.capability, &target.capability);
    if is_outward && is_builder(&target.name) {
        contract.approval_required = true;
    }

    if let Some(route) = route {
        fill(&mut contract.business_area, &route.business_area);
        fill(&mut contract.evidence, &route.evidence);
        // A plain question takes one run, whatever its route does with work.
        if !is_question {
            apply_route_workflow(contract, route, target);
        }
    }
    contract.then.get_or_insert_default();

    let project = ctx.config.roster.project(&target.name);
    if project.is_some_and(|project| is_code_project(&ctx.workspace, &ctx.config, project)) {
        let lang = contract.lang();
        let allowed = &mut contract.authority.automatic_allowed;
        fill_list(allowed, [say!("project.brief_scope").text(lang)]);
        fill_list(
            &mut contract.verification,
            [say!("project.brief_done").text(lang)],
        );
    }
}

/// Whether the goal only asks for an answer. "Explain it in a blog post" starts as a question does
/// but asks for work, so on a route that needs approval a question must have a question mark.
fn is_plain_question(ctx: &Context, contract: &Contract, target: &RoutingTarget) -> bool {
    let route = target
        .route
        .as_ref()
        .and_then(|id| ctx.config.registry.route(id));
    let needs_approval =
        route.is_some_and(|route| route.approval_required || route.action.is_some());
    if needs_approval && !contract.goal.contains(['?', '？']) {
        return false;
    }
    contract.steps.is_empty() && ctx.config.router().is_question(&contract.goal)
}

/// Keeps the contract's own route if the target leads it, and otherwise takes the target's route.
fn choose_route<'a>(
    registry: &'a Registry,
    contract: &Contract,
    target: &RoutingTarget,
) -> Option<&'a Route> {
    if let Some(route) = contract_route(registry, contract)
        && route.primary == target.name
    {
        return Some(route);
    }
    let id = target.route.as_ref()?;
    registry.routes.iter().find(|route| route.id == *id)
}

/// Fills in what the route does with work: the later agents, the output and where it goes.
fn apply_route_workflow(contract: &mut Contract, route: &Route, target: &RoutingTarget) {
    if contract.then.is_none() && contract.steps.is_empty() {
        // The router has made the choices among the later agents only for the route that it chose.
        let later_agents = if target.route.as_ref() == Some(&route.id) {
            &target.later_agents
        } else {
            &route.later_agents
        };
        contract.then = Some(later_agents.clone());
    }
    fill(&mut contract.target_audience, &route.audience);
    fill(&mut contract.expected_output, &route.output);
    fill(&mut contract.action, &route.action);
    if contract.omw_expected_paths.is_empty()
        && let Some(folder) = &route.archive_to
    {
        contract.omw_expected_paths.push(folder.clone());
    }
    if route.approval_required {
        contract.approval_required = true;
    }
}

/// Fills in what every task has, whatever its route.
fn apply_general_defaults(contract: &mut Contract) {
    let lang = contract.lang();
    contract.request_source.get_or_insert_with(|| "cli".into());

    let strictness = if has_sources(contract) {
        GateStrictness::Strict
    } else {
        GateStrictness::Advisory
    };
    let verification = default_verification(contract);
    contract.evidence.get_or_insert(strictness);
    fill_list(&mut contract.verification, [verification.text(lang)]);
    fill_list(&mut contract.input_urls, urls_in(&contract.goal));

    let authority = &mut contract.authority;
    let guarded_acts = GuardedAct::ALL.iter().map(|act| act.label().text(lang));
    fill_list(
        &mut authority.automatic_allowed,
        [say!("brief.allowed").text(lang)],
    );
    fill_list(&mut authority.approval_required, guarded_acts);
    fill_list(
        &mut authority.forbidden,
        [say!("brief.forbidden").text(lang)],
    );

    let stop_conditions = StopCondition::ALL.iter().map(|stop| stop.name().to_owned());
    fill_list(&mut contract.stop_conditions, stop_conditions);
}

pub fn default_verification(contract: &Contract) -> Phrase {
    if has_sources(contract) {
        say!("brief.cited")
    } else {
        say!("brief.answered")
    }
}

/// Whether the task has an input that must be cited. The earlier result that a follow-up is given
/// lies in the queue, and does not count.
fn has_sources(contract: &Contract) -> bool {
    contract
        .all_input_paths(&contract.steps)
        .any(|path| contract.follows.is_none() || !path.starts_with(QUEUE_DIR))
}

fn urls_in(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace()
        .filter(|word| word.starts_with("http://") || word.starts_with("https://"))
        .map(|url| url.trim_end_matches(['.', ',', ')']).to_owned())
}

fn check_action_exists(ctx: &Context, contract: &Contract) -> Result<()> {
    let actions = &ctx.config.settings.actions;
    let Some(name) = &contract.action else {
        return Ok(());
    };
    if actions.contains_key(name) {
        return Ok(());
    }
    let closest = closest_match(name, actions.keys().map(String::as_str)).unwrap_or(name);
    Err(Error::invalid(say!(
        "error.unknown_action",
        name = name,
        meant = closest
    )))
}

/// Sets `field` to `default` unless it has a value.
fn fill<T: Clone>(field: &mut Option<T>, default: &Option<T>) {
    if field.is_none() {
        field.clone_from(default);
    }
}

/// Sets `field` to `default` unless it has an entry.
fn fill_list(field: &mut Vec<String>, default: impl IntoIterator<Item = String>) {
    if field.is_empty() {
        field.extend(default);
    }
}
