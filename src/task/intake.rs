//! Intake: routing a contract, filling it in, and finding what must wait for a person before anything runs.

use super::amend::contract_file_digest;
use super::defaults::apply_defaults;
use super::plan::{PlanAgents, build_plan};
use super::precheck::{intake_stops, task_project};
use super::reconcile::{header_list_value, write_task_request};
use super::review_subject::{self, add_named_files_to_contract, empty_review_stop};
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, TaskId};
use crate::base::phrase::{Lang, say};
use crate::base::text::to_blockquote;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::{Guard, GuardedAct};
use crate::document::header::HeaderKey;
use crate::document::plan::{Step, StepKind, StepRunCondition};
use crate::document::ticket::{HubTicket, Intake, TicketKind};
use crate::queue::context::Context;
use crate::queue::task::load::CONTRACT_FILE;
use crate::queue::task::{INTAKE, Task};
use crate::risk;
use crate::route::Routing;
use crate::wiki::filing::WIKI_LOGS_DIR;
use crate::workspace::runner_choice;

pub(super) struct IntakeDraft {
    pub contract: Contract,
    pub intake: Intake,
}

/// `answer` is the operator's, to being asked who should take it. `parent` is the task whose worker submits it.
pub(super) fn plan_intake(
    ctx: &Context,
    mut contract: Contract,
    to: Option<&str>,
    answer: Option<&str>,
    parent: Option<&Task>,
) -> Result<IntakeDraft> {
    let router = ctx.config.router();
    let handed_in = contract.route_type == Some(RouteType::ApprovalOnly);
    // In a contract, Sophie's own name leaves the choice to the hub.
    let is_hub = |name: &str| {
        name.eq_ignore_ascii_case("sophie") && ctx.config.registry.agent(name).is_none()
    };
    let first_named = contract
        .steps
        .iter()
        .filter(|step| step.kind == StepKind::Build)
        .map(|step| step.agent.as_deref());
    let staffed = first_named
        .collect::<Option<Vec<_>>>()
        .and_then(|names| names.first().copied());
    let to = to
        .or(contract
            .assigned_profile
            .as_deref()
            .filter(|name| !is_hub(name)))
        .or(contract.route.as_deref())
        .or(staffed)
        .map(str::to_owned);
    let routed = match answer {
        Some(answer) => router.reroute(&contract.goal, answer),
        None => router.route(&contract.goal, to.as_deref()),
    };
    let Routing {
        mut target,
        mut candidates,
        mut guards,
        reason: mut why,
    } = routed.map_err(Error::invalid)?;
    // "Write it and have it reviewed" has the words of a review, whose agent would build nothing.
    let needs_builder = contract
        .steps
        .iter()
        .any(|step| step.kind == StepKind::Build && step.agent.is_none());
    let is_guessed = to.is_none() && answer.is_none();
    let builds = |name: &AgentName| !name.is_reviewer() && !name.is_archiver();
    if let Some(unfit) =
        target.take_if(|target| needs_builder && is_guessed && !builds(&target.name))
    {
        (why, candidates) = (say!("hub.who_builds", agent = unfit.name), Vec::new());
    }
    let target = target.filter(|_| !handed_in);
    guards.extend(guards_in_steps(ctx, &contract)?);
    let briefs = contract
        .steps
        .iter()
        .flat_map(|step| [&step.brief.output, &step.brief.scope, &step.brief.done_when]);
    let told = briefs
        .chain([&contract.expected_output])
        .flatten()
        .chain(&contract.verification)
        .chain(&contract.authority.automatic_allowed);
    // A follow-up's context tells of what was done before.
    let told = told.chain(
        contract
            .context
            .iter()
            .filter(|line| !is_inherited_context(ctx, &contract, line)),
    );
    guards.extend(
        told.flat_map(|text| guards_in_text(ctx, text, target.as_ref().map(|target| &target.name))),
    );
    // A person who is only asked for a yes needs no yes first.
    guards.retain(|_| !handed_in);
    let guards_in_order = guards
        .iter()
        .enumerate()
        .filter(|(at, guard)| !guards[..*at].contains(guard));
    let mut guards: Vec<Guard> = guards_in_order.map(|(_, guard)| guard.clone()).collect();
    let acts: Vec<GuardedAct> = guards.iter().filter_map(Guard::guarded_act).collect();
    let triggers = risk::find_triggers_in_request(&ctx.config.policy, &contract.goal);
    // "Explain it in a blog post" asks for work, though it starts as a question does.
    let route = target
        .as_ref()
        .and_then(|target| ctx.config.registry.route(target.route.as_ref()?));
    let guarded_route =
        route.is_some_and(|route| route.approval_required || route.action.is_some());
    let orders = triggers.iter().any(|trigger| trigger.is_outward())
        || (guarded_route && !contract.goal.contains(['?', '？']));
    let question = router.is_question(&contract.goal) && contract.steps.is_empty() && !orders;
    if target.is_some() || handed_in {
        apply_defaults(
            ctx,
            &mut contract,
            target.as_ref(),
            question,
            &guards,
            &triggers,
        )?;
    }
    let is_built_in = |agent: &AgentName| runner_choice::is_built_in(&ctx.config, agent);
    let staff = PlanAgents {
        registry: &ctx.config.registry,
        is_built_in: &is_built_in,
    };
    let steps = target.as_ref().map(|target| {
        build_plan(
            &contract,
            &target.name,
            !triggers.is_empty() || contract.approval_required,
            &staff,
        )
    });
    let steps = steps
        .transpose()
        .map_err(|flaw| Error::invalid(flaw.cause))?
        .unwrap_or_default();
    let reviews_inputs = steps.iter().any(review_subject::is_input_review);
    if reviews_inputs {
        add_named_files_to_contract(ctx, &mut contract);
    }
    let project = task_project(ctx, &contract, &steps)?;
    let mut stops = intake_stops(ctx, &contract, &steps, &acts);
    // A project's agent has the project's folder to review.
    if reviews_inputs && project.is_none() && stops.is_empty() {
        stops.extend(empty_review_stop(ctx, &contract, &steps));
    }
    let crosses = parent
        .map(|parent| task_project(ctx, &parent.contract, &parent.intake.steps))
        .transpose()?
        .flatten();
    guards.extend(
        crosses
            .zip(project)
            .filter(|(from, to)| from != to)
            .map(|(from, to)| Guard::Crossing {
                from: from.to_string(),
                to: to.to_string(),
            }),
    );
    let is_filed =
        contract.approval_required || steps.iter().any(|step| step.kind == StepKind::Archive);
    if contract.omw_expected_paths.is_empty() && is_filed {
        contract.omw_expected_paths.push(WIKI_LOGS_DIR.into());
    }
    contract.route_type = contract
        .route_type
        .or(target.as_ref().map(|_| infer_route_type(&steps)));
    let intake = Intake {
        contract_sha256: Digest::from_content(""),
        why: [Lang::En, Lang::Ko].map(|lang| {
            if handed_in {
                say!("hub.handed_in").text(lang)
            } else {
                why.text(lang)
            }
        }),
        choices: (target.is_none() && !handed_in)
            .then(|| routing_choices(ctx, candidates.into_iter().map(|candidate| candidate.id))),
        stops,
        flaw: None,
        waits_for: None,
        guards,
        triggers,
        steps,
    };
    Ok(IntakeDraft { contract, intake })
}

/// Who would take a request. It changes nothing.
pub fn preview_routing(ctx: &Context, text: &str, to: Option<&str>) -> Result<Routing> {
    ctx.config.require_valid()?;
    ctx.config.router().route(text, to).map_err(Error::invalid)
}

/// The candidates, or where there are none, everyone.
pub fn routing_choices(ctx: &Context, candidates: impl Iterator<Item = String>) -> Vec<String> {
    let mut choices: Vec<String> = candidates.collect();
    if choices.is_empty() {
        let projects = ctx.config.roster.projects.iter().map(|project| &project.id);
        choices.extend(
            projects
                .chain(ctx.config.registry.agents.iter().map(|agent| &agent.name))
                .map(ToString::to_string),
        );
    }
    choices
}

/// What words that go into a prompt ask for outright. They need not be clear, as a goal must.
pub(super) fn guards_in_text(ctx: &Context, text: &str, to: Option<&AgentName>) -> Vec<Guard> {
    let guards = ctx
        .config
        .router()
        .route(text, to.map(|name| &**name))
        .map(|routing| routing.guards);
    guards
        .into_iter()
        .flatten()
        .filter(|guard| !matches!(guard, Guard::Unclear { .. }))
        .collect()
}

fn is_inherited_context(ctx: &Context, contract: &Contract, line: &str) -> bool {
    let earlier = contract
        .follows
        .as_ref()
        .and_then(|id| ctx.queue().require_task(id).ok());
    earlier.is_some_and(|earlier| {
        line.contains(&*earlier.id) || earlier.contract.context.iter().any(|known| known == line)
    })
}

/// A plan's steps are requests too, and each must go to someone who exists.
fn guards_in_steps(ctx: &Context, contract: &Contract) -> Result<Vec<Guard>> {
    let (router, mut guards) = (ctx.config.router(), Vec::new());
    for agent in contract.then.iter().flatten().chain(&contract.reviewers) {
        router
            .route(&contract.goal, Some(agent))
            .map_err(Error::invalid)?;
    }
    for step in &contract.steps {
        let (purpose, agent) = (
            step.brief.purpose.as_ref().unwrap_or(&contract.goal),
            step.agent.as_ref().or(contract.assigned_profile.as_ref()),
        );
        guards.extend(
            router
                .route(purpose, agent.map(|agent| &**agent))
                .map_err(Error::invalid)?
                .guards,
        );
    }
    Ok(guards)
}

/// The intake is the commit: a job's folder without one is no task.
pub(super) fn write_intake(
    ctx: &Context,
    id: &TaskId,
    IntakeDraft {
        contract,
        mut intake,
    }: IntakeDraft,
    before: Option<&Task>,
) -> Result<()> {
    let yaml = contract.to_yaml();
    intake.contract_sha256 = Digest::from_content(&yaml);
    let job = ctx.workspace.abs(ctx.workspace.job_dir(id));
    let request = format!(
        "# {}\n\n{}\n",
        contract.title(),
        to_blockquote(&contract.goal)
    );
    match intake.flaw {
        // The file is the person's to mend, and is not looked at again until it changes.
        Some(_) => {
            intake.contract_sha256 = contract_file_digest(ctx, id).unwrap_or(intake.contract_sha256)
        }
        None => commit::replace_file(&job.join(CONTRACT_FILE), &yaml)?,
    }
    commit::replace_file(&job.join("request.md"), &request)?;
    let why = intake.routing_reason(contract.lang());
    let text = format!("{request}\n{}\n\n```yaml\n{yaml}```\n", to_blockquote(why));
    let header = vec![
        (
            HeaderKey::Agent,
            contract.assigned_profile.as_ref().map(ToString::to_string),
        ),
        (
            HeaderKey::Inputs,
            header_list_value(contract.input_paths.clone()),
        ),
    ];
    let revision = before
        .and_then(|task| task.latest(INTAKE)?.revision())
        .unwrap_or(0)
        + 1;
    let task = Task {
        id: id.clone(),
        contract,
        intake: intake.clone(),
        items: before.map(|task| task.items.clone()).unwrap_or_default(),
    };
    write_task_request(
        ctx,
        &task,
        (INTAKE, revision),
        &HubTicket {
            part: TicketKind::Intake(intake),
            after: Vec::new(),
        },
        &text,
        header,
    )
    .map(drop)
}

fn infer_route_type(steps: &[Step]) -> RouteType {
    if steps
        .iter()
        .filter(|step| step.when == StepRunCondition::Always)
        .count()
        > 1
    {
        RouteType::Sequential
    } else {
        RouteType::Single
    }
}
