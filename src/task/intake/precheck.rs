//! The checks before anything runs: that a task stays within one project, and that its inputs
//! can be read and hold nothing that must not be passed to an agent.

use std::collections::BTreeSet;
use std::path::Path;

use super::input_scan::{InputScan, scan_inputs, unreadable_input_stops};
use super::is_approval_only;
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::document::contract::Contract;
use crate::document::guard::{Guard, GuardedAct, MetStopCondition, StopCondition};
use crate::document::plan::{Step, StepKind};
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk::{self, NamedText};

/// Returns the project that the task is for, if any. Fails if the task would bring one project's
/// material into another project's prompt.
pub fn task_project(
    ctx: &Context,
    contract: &Contract,
    steps: &[Step],
) -> Result<Option<AgentName>> {
    let mut projects = projects_of_steps(ctx, steps);
    let Some(own) = projects.first().cloned() else {
        return Ok(None);
    };

    projects.extend(projects_of_earlier_tasks(ctx, contract));
    for name in contract.all_input_paths(steps) {
        if let Some(path) = ctx.workspace.resolve(name).into_inside_path()
            && let Some(project) = project_holding(ctx, &path, &own)
        {
            projects.insert(project.clone());
        }
    }

    match projects.iter().find(|other| **other != own) {
        Some(other) => Err(Error::invalid(say!(
            "error.two_projects",
            one = own,
            other = other
        ))),
        None => Ok(Some(own)),
    }
}

fn projects_of_steps(ctx: &Context, steps: &[Step]) -> BTreeSet<AgentName> {
    steps
        .iter()
        .filter_map(|step| ctx.config.roster.project(step.agent.as_ref()?))
        .map(|project| project.id.clone())
        .collect()
}

/// Returns the projects of every task in the line of follow-ups that leads to this one. Material
/// that is handed down such a line still belongs to the first project.
fn projects_of_earlier_tasks(ctx: &Context, contract: &Contract) -> BTreeSet<AgentName> {
    let mut projects = BTreeSet::new();
    let mut visited = BTreeSet::new();
    let mut earlier_id = contract.follows.clone();
    while let Some(id) = earlier_id {
        if !visited.insert(id.clone()) {
            break;
        }
        let Ok(earlier) = ctx.queue().require_task(&id) else {
            break;
        };
        projects.extend(projects_of_steps(ctx, &earlier.intake.steps));
        earlier_id = earlier.contract.follows;
    }
    projects
}

/// Returns the project with the innermost folder around `path`. If several projects share that
/// folder, `preferred` wins.
fn project_holding<'a>(
    ctx: &'a Context,
    path: &Path,
    preferred: &AgentName,
) -> Option<&'a AgentName> {
    let mut holders = Vec::new();
    for project in &ctx.config.roster.projects {
        let Some(name) = &project.folder else {
            continue;
        };
        let Some(folder) = ctx.workspace.resolve(name).into_inside_path() else {
            continue;
        };
        let is_whole_workspace = folder.file_name().is_none();
        if !is_whole_workspace && path.starts_with(&folder) {
            holders.push((folder, &project.id));
        }
    }
    let (_, id) = holders
        .into_iter()
        .max_by_key(|(folder, id)| (folder.clone(), *id == preferred))?;
    Some(id)
}

/// Returns the stop conditions that the task meets before it starts. An act that one of `guards`
/// holds the task for raises no stop as well.
pub fn intake_stops(
    ctx: &Context,
    contract: &Contract,
    steps: &[Step],
    guards: &[Guard],
) -> Vec<MetStopCondition> {
    let lang = contract.lang();
    let InputScan {
        mut stops,
        mut texts,
        unreadable,
        ..
    } = scan_inputs(&ctx.workspace, contract, steps);
    stops.extend(unreadable_input_stops(ctx, steps, &unreadable, lang));

    // The files of a task that is only for approval go to no agent.
    if is_approval_only(contract) {
        texts.clear();
    }
    texts.push((say!("section.request").text(lang), contract.goal.clone()));
    if !is_only_rules_and_archiving(steps) {
        let documents: Vec<_> = texts
            .iter()
            .map(|(name, text)| NamedText { name, text })
            .collect();
        let acts: Vec<GuardedAct> = guards.iter().filter_map(Guard::guarded_act).collect();
        stops.extend(risk::find_stops_in_inputs(
            &ctx.config.policy,
            &documents,
            &acts,
        ));
    }

    let max_depth = ctx.config.settings.hub.max_depth.get();
    if contract.delegation_depth >= max_depth.into() {
        let reason = say!(
            "hub.too_deep",
            n = contract.delegation_depth,
            most = max_depth
        );
        stops.push(MetStopCondition {
            condition: StopCondition::OutOfScope,
            seen: reason.text(lang),
        });
    }
    stops
}

/// Whether the plan only reviews by rules and archives. Its inputs need no search, because the
/// review by rules exists to find the same things, and passes nothing on.
fn is_only_rules_and_archiving(steps: &[Step]) -> bool {
    !steps.is_empty()
        && steps
            .iter()
            .all(|step| step.by_rules || step.kind == StepKind::Archive)
}

/// Refuses sources that a task under way must not be given: another project's files, and anything
/// that would have stopped it at its intake. Before the task has started, its next intake holds it
/// for those.
pub fn check_added_inputs(ctx: &Context, task: &Task, names: &[String]) -> Result<()> {
    let mut steps = task.intake.steps.clone();
    for step in &mut steps {
        step.brief.input_paths.clear();
    }
    let contract = Contract {
        input_paths: names.to_vec(),
        ..task.contract.clone()
    };
    task_project(ctx, &contract, &steps)?;
    if !task.has_started() {
        return Ok(());
    }

    let stops = intake_stops(ctx, &contract, &steps, &task.intake.guards);
    match stops.iter().find(|stop| !task.intake.stops.contains(stop)) {
        Some(stop) => Err(Error::refused(say!(
            "error.unusable_input",
            why = stop.phrase()
        ))),
        None => Ok(()),
    }
}
