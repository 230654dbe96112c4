//! The defaults of a contract: its route's, and those of every task.

use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::closest_match;
use crate::base::vocabulary::{Risk, Vocabulary};
use crate::document::contract::Contract;
use crate::document::guard::{GateStrictness, Guard, GuardedAct, ReviewTrigger, StopCondition};
use crate::queue::context::Context;
use crate::route::RoutingTarget;
use crate::wiki::files;
use crate::workspace::layout::QUEUE_DIR;

/// Fills what the contract leaves open, from the route's defaults.
pub(super) fn apply_defaults(
    ctx: &Context,
    contract: &mut Contract,
    target: Option<&RoutingTarget>,
    question: bool,
    guards: &[Guard],
    triggers: &[ReviewTrigger],
) -> Result<()> {
    let (lang, routes) = (contract.lang(), &ctx.config.registry.routes);
    let words = |phrases: Vec<Phrase>| {
        phrases
            .iter()
            .map(|phrase| phrase.text(lang))
            .collect::<Vec<_>>()
    };
    let kept = routes.iter().find(|route| {
        Some(&route.id) == contract.route.as_ref()
            && Some(&route.primary) == target.map(|target| &target.name)
    });
    let route = kept.or_else(|| {
        routes
            .iter()
            .find(|route| Some(&route.id) == target.and_then(|target| target.route.as_ref()))
    });
    // A plain question takes one run, whatever its route does with work.
    let full = route.filter(|_| !question);
    contract.route = route.map(|route| route.id.clone());
    if let Some(target) = target {
        contract.assigned_profile = Some(target.name.clone());
        contract.capability = contract.capability.take().or(target.capability.clone());
        let chain = full.map(|route| {
            if Some(&route.id) == target.route.as_ref() {
                &target.later_agents
            } else {
                &route.later_agents
            }
        });
        contract.then.get_or_insert_with(|| {
            chain
                .filter(|_| contract.steps.is_empty())
                .cloned()
                .unwrap_or_default()
        });
    }
    contract.request_source.get_or_insert_with(|| "cli".into());
    contract.business_area = contract
        .business_area
        .take()
        .or_else(|| route?.business_area.clone());
    contract.target_audience = contract
        .target_audience
        .take()
        .or_else(|| full?.audience.clone());
    contract.expected_output = contract
        .expected_output
        .take()
        .or_else(|| full?.output.clone());
    contract.action = contract.action.take().or_else(|| full?.action.clone());
    // An earlier task's result, which a follow-up is given, is no source that must be cited.
    let sourced = contract
        .all_input_paths(&contract.steps)
        .any(|path| contract.follows.is_none() || !path.starts_with(QUEUE_DIR));
    let by_inputs = if sourced {
        GateStrictness::Strict
    } else {
        GateStrictness::Advisory
    };
    contract.evidence = contract
        .evidence
        .or(route.and_then(|route| route.evidence))
        .or(Some(by_inputs));
    if contract.omw_expected_paths.is_empty() {
        contract
            .omw_expected_paths
            .extend(full.and_then(|route| route.archive_to.clone()));
    }
    contract.omw_expected_paths.iter().try_for_each(|folder| {
        files::resolve_page_location(&ctx.workspace, folder, "").map(drop)
    })?;
    if let Some(name) = contract
        .action
        .as_ref()
        .filter(|name| !ctx.config.settings.actions.contains_key(*name))
    {
        let meant = closest_match(name, ctx.config.settings.actions.keys().map(String::as_str));
        return Err(Error::invalid(say!(
            "error.unknown_action",
            name = name,
            meant = meant.unwrap_or(name)
        )));
    }
    let makes =
        target.is_some_and(|target| !target.name.is_reviewer() && !target.name.is_archiver());
    let outward = makes && triggers.iter().any(|trigger| trigger.is_outward());
    let sends = guards
        .iter()
        .any(|guard| guard.guarded_act() == Some(GuardedAct::Send));
    contract.approval_required |= target.is_none()
        || outward
        || sends
        || contract.action.is_some()
        || full.is_some_and(|route| route.approval_required);
    let risk = if !guards.is_empty() {
        Risk::High
    } else if contract.approval_required {
        Risk::Medium
    } else {
        Risk::Low
    };
    contract.risk_level = contract.risk_level.max(Some(risk));
    let urls = contract
        .goal
        .split_whitespace()
        .filter(|word| word.starts_with("http://") || word.starts_with("https://"));
    let defaults = [
        (
            &mut contract.input_urls,
            urls.map(|url| url.trim_end_matches(['.', ',', ')']).to_owned())
                .collect(),
        ),
        (
            &mut contract.authority.automatic_allowed,
            words(vec![say!("brief.allowed")]),
        ),
        (
            &mut contract.authority.approval_required,
            words(GuardedAct::ALL.iter().map(|act| act.label()).collect()),
        ),
        (
            &mut contract.authority.forbidden,
            words(vec![say!("brief.forbidden")]),
        ),
        (
            &mut contract.verification,
            words(vec![if by_inputs == GateStrictness::Strict {
                say!("brief.cited")
            } else {
                say!("brief.answered")
            }]),
        ),
        (
            &mut contract.stop_conditions,
            StopCondition::ALL
                .iter()
                .map(|condition| condition.name().to_owned())
                .collect(),
        ),
    ];
    defaults
        .into_iter()
        .filter(|(field, _)| field.is_empty())
        .for_each(|(field, default)| *field = default);
    Ok(())
}
