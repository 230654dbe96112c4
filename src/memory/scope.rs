//! Whose work an attempt is: its project, which bounds what it may see, and its route.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::MemoryAccess;
use super::pages::{self, MemoryPage};
use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, LaneName, RequestId};
use crate::base::phrase::say;
use crate::base::process_tree;
use crate::config::registry::Route;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, current_worker_item};
use crate::queue::item::QueueItem;
use crate::queue::task::INTAKE;
use crate::workspace::layout::QueuePathKind;
use crate::workspace::runner_choice;

/// Who has started this process.
pub(super) enum Caller {
    Person,
    /// One that has hidden which attempt it works for is of no project.
    Worker {
        item: Option<Arc<QueueItem>>,
        project: Option<String>,
    },
}

pub(super) fn identify_caller(ctx: &Context) -> Result<Caller> {
    if !process_tree::is_inside_worker() {
        return Ok(Caller::Person);
    }
    let item = current_worker_item(ctx);
    let project = item
        .as_ref()
        .map(|item| attempt_project(ctx, &item.attempt))
        .transpose()?
        .flatten();
    Ok(Caller::Worker { item, project })
}

/// What the caller may see.
pub(super) fn caller_memory_scope(ctx: &Context) -> Result<MemoryAccess> {
    Ok(match identify_caller(ctx)? {
        Caller::Person => MemoryAccess::Everything,
        Caller::Worker { project, .. } => project_memory_scope(ctx, project),
    })
}

pub(super) fn project_memory_scope(ctx: &Context, project: Option<String>) -> MemoryAccess {
    // With no roster, `Project: website` is just a remark. A roster that cannot be read opens nothing.
    if ctx.config.roster.projects.is_empty() && ctx.config.problems.is_empty() {
        return MemoryAccess::Everything;
    }
    let known = project
        .as_ref()
        .and_then(|id| ctx.config.roster.project(id));
    MemoryAccess::Project(
        known
            .into_iter()
            .flat_map(|known| known.aliases.clone())
            .chain(project)
            .collect(),
    )
}

/// The roster's spelling of a project that a person has named.
pub(super) fn resolve_project_name(ctx: &Context, typed: Option<&str>) -> Result<Option<String>> {
    let roster = &ctx.config.roster;
    let unknown = |name: &str| {
        let known: Vec<&str> = roster.projects.iter().map(|project| &*project.id).collect();
        Error::invalid(say!(
            "error.no_such_project",
            name = name,
            known = known.join(", ")
        ))
    };
    typed
        .map(|name| {
            Ok(roster
                .project(name)
                .ok_or_else(|| unknown(name))?
                .id
                .to_string())
        })
        .transpose()
}

/// The project that did the work, or else that asked for it or whose material it was given. Work on
/// the material of two is owned by `a, b`, which neither of them is.
pub(super) fn attempt_project(ctx: &Context, attempt: &Attempt) -> Result<Option<String>> {
    let roster = &ctx.config.roster;
    if roster.projects.is_empty() {
        return Ok(None);
    }
    let project = |name: &str| Some(roster.project(name)?.id.to_string());
    let (mut owners, mut seen, mut open) = (BTreeSet::new(), HashSet::new(), vec![attempt.clone()]);
    while let Some(attempt) = open.pop() {
        if !seen.insert(attempt.id.clone()) {
            continue;
        }
        let task = attempt
            .hub_task()
            .map(|id| ctx.queue().require_task(id))
            .transpose()?;
        let staff = task
            .iter()
            .flat_map(|task| &task.intake.steps)
            .filter_map(|step| step.agent.clone());
        if let Some(own) = staff
            .chain(attempt_agent(ctx, &attempt))
            .find_map(|name| project(&name))
        {
            owners.insert(own);
            continue;
        }
        let mut inputs: Vec<&String> = attempt
            .parsed_request()
            .into_iter()
            .flat_map(|asked| &asked.inputs)
            .collect();
        if let Some(task) = &task {
            inputs = task.contract.all_input_paths(&task.intake.steps).collect();
            owners.extend(task.contract.requested_by.as_deref().and_then(project));
            let earlier = task
                .contract
                .follows
                .as_ref()
                .and_then(|id| ctx.queue().require_task(id).ok());
            open.extend(earlier.and_then(|earlier| earlier.latest(INTAKE).cloned()));
        }
        for path in inputs
            .into_iter()
            .filter_map(|name| ctx.workspace.resolve(name).into_inside_path())
        {
            owners.extend(file_project(ctx, &path));
            open.extend(attempt_that_wrote(ctx, &path));
        }
    }
    Ok((!owners.is_empty()).then(|| Vec::from_iter(owners).join(", ")))
}

/// The project whose page a file is, or whose folder it lies in.
pub(super) fn file_project(ctx: &Context, path: &Path) -> Option<String> {
    if ![pages::KNOWLEDGE_DIR, pages::SKILLS_DIR]
        .iter()
        .any(|folder| path.starts_with(folder))
    {
        return folder_project(ctx, path);
    }
    let page = MemoryPage::open(&ctx.workspace, path).ok().flatten();
    page_project(
        ctx,
        &page.unwrap_or_else(|| MemoryPage {
            path: path.into(),
            text: String::new(),
        }),
    )
}

/// A page may be a link into a project's folder.
pub(super) fn page_project(ctx: &Context, page: &MemoryPage) -> Option<String> {
    page.project(&ctx.config.roster)
        .or_else(|| folder_project(ctx, &page.path))
}

fn folder_project(ctx: &Context, path: &Path) -> Option<String> {
    let roster = &ctx.config.roster;
    let holders = roster.projects.iter().filter_map(|project| {
        let folder = ctx
            .workspace
            .resolve(project.folder.as_ref()?)
            .into_inside_path()?;
        (folder.file_name().is_some() && path.starts_with(&folder)).then_some((folder, &project.id))
    });
    Some(holders.max()?.1.to_string())
}

/// The attempt that has left a file.
fn attempt_that_wrote(ctx: &Context, path: &Path) -> Option<Attempt> {
    let id = match ctx.workspace.classify_path(path) {
        Some(QueuePathKind::Response { stem, .. }) => stem,
        _ => RequestId::new(
            path.strip_prefix(ctx.workspace.attempts_dir())
                .ok()?
                .iter()
                .next()?
                .to_str()?,
        )
        .ok()?,
    };
    Some(
        ctx.queue()
            .get(&Attempt {
                lane: Some(LaneName::main()),
                ..Attempt::new(id)
            })
            .ok()?
            .attempt,
    )
}

pub(super) fn attempt_agent(ctx: &Context, attempt: &Attempt) -> Option<AgentName> {
    runner_choice::resolve_agent_name(&ctx.config, attempt.agent())
}

/// The first route that an agent leads.
pub(super) fn route_led_by<'a>(ctx: &'a Context, agent: &str) -> Option<&'a Route> {
    ctx.config
        .registry
        .routes
        .iter()
        .find(|route| route.primary.eq_ignore_ascii_case(agent))
}

/// A bare request that names no route is of its agent's.
pub(super) fn attempt_route(ctx: &Context, attempt: &Attempt) -> Option<String> {
    let led =
        || route_led_by(ctx, &attempt_agent(ctx, attempt)?).filter(|_| attempt.ticket().is_none());
    attempt
        .parsed_request()
        .and_then(|asked| asked.route.as_ref())
        .or_else(|| Some(&led()?.id))
        .map(ToString::to_string)
}
