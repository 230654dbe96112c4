//! Intake: turning a contract into a plan, and finding what must wait for a person before it runs.
//!
//! [`plan_intake`] writes nothing and returns an [`IntakeDraft`]. It takes these steps:
//!
//! 1. [`routing`] chooses who takes the task.
//! 2. [`guards`] finds the risky acts that the contract asks for.
//! 3. [`defaults`] fills in what the contract leaves open.
//! 4. [`build_plan`] lays out the steps and their reviews.
//! 5. [`precheck`] checks the inputs, which [`input_scan`] reads, and that the task stays within one project.
//!
//! With a model for the hub, [`by_model`] takes these steps again once it has read the request.
//!
//! [`write_intake`] then stores the draft, which makes it a task. [`amend`] does both again when
//! something that the intake rests on has changed.

pub mod amend;
mod by_model;
mod defaults;
mod due_date;
pub mod guards;
pub(super) mod input_scan;
mod precheck;
mod routing;
mod write;

use super::plan::{PlanAgents, build_plan};
use super::requirements::names_sections;
use super::review_subject::{add_named_files_to_contract, empty_review_stop, is_input_review};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::Lang;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::{Guard, ReviewTrigger};
use crate::document::plan::{Step, StepKind, StepRunCondition};
use crate::document::ticket::Intake;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk;
use crate::wiki::filing::WIKI_LOGS_DIR;
use crate::workspace::runner_choice;
use defaults::apply_defaults;
use guards::find_guards;
use precheck::{intake_stops, task_project};
use routing::{choices_if_unrouted, route_contract};

pub(super) use by_model::{add_to_defaults, await_reading, keep_guards, plan_with_answer};
pub(super) use due_date::find_due_date;
pub(super) use precheck::check_added_inputs;
pub use routing::{preview_routing, routing_choices};

pub(super) use write::write_intake;

/// A completed contract and its intake, neither of which is on disk yet.
pub struct IntakeDraft {
    pub contract: Contract,
    pub intake: Intake,
}

/// What bears on an intake besides its contract.
#[derive(Default)]
pub(super) struct IntakeOptions<'a> {
    /// The agent, project or route that the submitter has named.
    pub to: Option<&'a str>,
    /// The operator's answer to the question of who should take the task.
    pub routing_answer: Option<&'a str>,
    /// Whether the operator is asked who should take it, whatever its words are.
    pub is_for_nobody: bool,
    /// The task whose worker is submitting this one.
    pub parent: Option<&'a Task>,
}

pub(super) fn plan_intake(
    ctx: &Context,
    mut contract: Contract,
    options: IntakeOptions,
) -> Result<IntakeDraft> {
    let mut routing = route_contract(ctx, &contract, options.to, options.routing_answer)?;
    if options.is_for_nobody {
        routing.target = None;
        routing.candidates.clear();
    }
    if let Some(name) = &contract.runner {
        runner_choice::resolve_by_name(&ctx.config, name, None).map_err(Error::invalid)?;
    }
    let target = routing.target.as_ref();
    let mut guards = find_guards(ctx, &contract, &routing)?;
    let triggers = risk::find_triggers_in_request(&ctx.config.policy, &contract.goal);

    if target.is_some() || is_approval_only(&contract) {
        apply_defaults(ctx, &mut contract, target, &guards, &triggers)?;
    }
    let steps = match target {
        Some(target) => plan_steps(ctx, &contract, &target.name, &triggers)?,
        None => Vec::new(),
    };
    let reviews_inputs = steps.iter().any(is_input_review);
    if reviews_inputs {
        add_named_files_to_contract(&ctx.workspace, &mut contract);
    }

    let project = task_project(ctx, &contract, &steps)?;
    let mut stops = intake_stops(ctx, &contract, &steps, &guards);
    // A project's agent always has something to review: the project's folder.
    if reviews_inputs
        && project.is_none()
        && stops.is_empty()
        && let Some(stop) = empty_review_stop(&ctx.workspace, &contract, &steps)
    {
        stops.push(stop);
    }
    if let Some(parent) = options.parent
        && let Some(guard) = crossing_guard(ctx, parent, project.as_ref())?
    {
        guards.push(guard);
    }

    default_wiki_folder(&mut contract, &steps);
    if target.is_some() && contract.route_type.is_none() {
        contract.route_type = Some(infer_route_type(&steps));
    }
    let intake = Intake {
        // `write_intake` sets the real digest.
        contract_sha256: Digest::from_content(""),
        why: [Lang::En, Lang::Ko].map(|lang| routing.reason.text(lang)),
        choices: choices_if_unrouted(ctx, &contract, &routing),
        flaw: None,
        guards,
        stops,
        triggers,
        steps,
        waits_for: None,
        approved_guards: Vec::new(),
        awaits_reading: false,
        kept_guards: Vec::new(),
        question: None,
    };
    Ok(IntakeDraft { contract, intake })
}

/// Whether the task only puts existing work up for approval, so that no agent runs.
pub(super) fn is_approval_only(contract: &Contract) -> bool {
    contract.route_type == Some(RouteType::ApprovalOnly)
}

/// Whether the agent makes work of its own, as the reviewer and the archiver do not.
fn is_builder(agent: &AgentName) -> bool {
    !agent.is_reviewer() && !agent.is_archiver()
}

fn plan_steps(
    ctx: &Context,
    contract: &Contract,
    lead: &AgentName,
    triggers: &[ReviewTrigger],
) -> Result<Vec<Step>> {
    let agents = PlanAgents {
        registry: &ctx.config.registry,
        is_built_in: &|agent| runner_choice::is_built_in(&ctx.config, agent),
    };
    let needs_review =
        !triggers.is_empty() || contract.approval_required || names_sections(contract);
    build_plan(contract, lead, needs_review, &agents).map_err(|error| Error::invalid(error.cause))
}

/// Returns the guard for a task that a worker of one project submits to another project.
fn crossing_guard(
    ctx: &Context,
    parent: &Task,
    project: Option<&AgentName>,
) -> Result<Option<Guard>> {
    let parent_project = task_project(ctx, &parent.contract, &parent.intake.steps)?;
    match (&parent_project, project) {
        (Some(from), Some(to)) if from != to => Ok(Some(Guard::Crossing {
            from: from.to_string(),
            to: to.to_string(),
        })),
        _ => Ok(None),
    }
}

/// A task that needs approval or has an archive step gets a wiki page, by default among the logs.
fn default_wiki_folder(contract: &mut Contract, steps: &[Step]) {
    let needs_page =
        contract.approval_required || steps.iter().any(|step| step.kind == StepKind::Archive);
    if needs_page && contract.omw_expected_paths.is_empty() {
        contract.omw_expected_paths.push(WIKI_LOGS_DIR.into());
    }
}

fn infer_route_type(steps: &[Step]) -> RouteType {
    let unconditional_steps = steps
        .iter()
        .filter(|step| step.when == StepRunCondition::Always);
    if unconditional_steps.count() > 1 {
        RouteType::Sequential
    } else {
        RouteType::Single
    }
}
