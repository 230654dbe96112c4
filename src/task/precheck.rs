//! What is looked at before anything runs: whose context a task carries, and what its inputs hold.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::base::read;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::{GuardedAct, MetStopCondition, StopCondition};
use crate::document::plan::{Step, StepKind};
use crate::queue::context::Context;
use crate::risk::{self, NamedText};
use crate::workspace::PathLookup;

/// So many files of the inputs are searched for what must not be passed on.
const MOST_INPUTS: usize = 500;

/// The one project that the task is for, if any. One project's context never enters another's prompt.
pub(super) fn task_project(
    ctx: &Context,
    contract: &Contract,
    steps: &[Step],
) -> Result<Option<AgentName>> {
    let roster = &ctx.config.roster;
    let of_steps = |steps: &[Step]| -> BTreeSet<AgentName> {
        steps
            .iter()
            .filter_map(|step| Some(roster.project(step.agent.as_ref()?)?.id.clone()))
            .collect()
    };
    let mut projects = of_steps(steps);
    let Some(own) = projects.first().cloned() else {
        return Ok(None);
    };
    // What was handed down a line of follow-ups is still the first project's.
    let (mut earlier, mut seen) = (contract.follows.clone(), BTreeSet::new());
    while let Some(task) = earlier
        .filter(|id| seen.insert(id.clone()))
        .and_then(|id| ctx.queue().require_task(&id).ok())
    {
        projects.extend(of_steps(&task.intake.steps));
        earlier = task.contract.follows;
    }
    for path in contract
        .all_input_paths(steps)
        .filter_map(|name| ctx.workspace.resolve(name).into_inside_path())
    {
        let folder = |name: &String| {
            ctx.workspace
                .resolve(name)
                .into_inside_path()
                .filter(|folder| folder.file_name().is_some())
        };
        let holders = roster
            .projects
            .iter()
            .filter_map(|project| Some((folder(project.folder.as_ref()?)?, &project.id)));
        let holder = holders
            .filter(|(folder, _)| path.starts_with(folder))
            .max_by_key(|(folder, id)| (folder.clone(), **id == own));
        projects.extend(holder.map(|(_, id)| id.clone()));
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

pub(super) fn intake_stops(
    ctx: &Context,
    contract: &Contract,
    steps: &[Step],
    granted: &[GuardedAct],
) -> Vec<MetStopCondition> {
    let (lang, workspace) = (contract.lang(), &ctx.workspace);
    let stop = |condition, seen: &str| MetStopCondition {
        condition,
        seen: seen.to_owned(),
    };
    let (mut stops, mut texts) = (Vec::new(), Vec::new());
    for name in contract.all_input_paths(steps) {
        let PathLookup::Inside(path) = workspace.resolve(name) else {
            stops.push(stop(StopCondition::InputMissing, name));
            continue;
        };
        let files = WalkDir::new(workspace.abs(&path))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir());
        for entry in files.take(MOST_INPUTS.saturating_sub(texts.len())) {
            let shown = entry
                .path()
                .strip_prefix(workspace.root())
                .unwrap_or(entry.path())
                .display()
                .to_string();
            match (read::open_regular_file(entry.path()), entry.depth()) {
                (Err(_), 0) => stops.push(stop(StopCondition::SourceUnavailable, name)),
                (Ok((_, metadata)), 0) if metadata.len() == 0 => stops.push(stop(
                    StopCondition::InputMissing,
                    &say!("hub.empty_input", path = name).text(lang),
                )),
                _ if entry.path_is_symlink() => {}
                _ => texts.extend(
                    read::read_text(entry.path())
                        .ok()
                        .flatten()
                        .map(|text| (shown, text)),
                ),
            }
        }
    }
    // Work that is only up for approval goes to no agent.
    texts.retain(|_| contract.route_type != Some(RouteType::ApprovalOnly));
    texts.push((say!("section.request").text(lang), contract.goal.clone()));
    let documents: Vec<_> = texts
        .iter()
        .map(|(name, text)| NamedText { name, text })
        .collect();
    // The reviewer by rules exists to find such things, and passes nothing on.
    if !steps
        .iter()
        .all(|step| step.by_rules || step.kind == StepKind::Archive)
        || steps.is_empty()
    {
        stops.extend(risk::find_stops_in_inputs(
            &ctx.config.policy,
            &documents,
            granted,
        ));
    }
    let most = ctx.config.settings.hub.max_depth.get();
    let deep = say!("hub.too_deep", n = contract.delegation_depth, most = most).text(lang);
    stops.extend(
        (contract.delegation_depth >= most.into()).then(|| stop(StopCondition::OutOfScope, &deep)),
    );
    stops
}
