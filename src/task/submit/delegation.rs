//! The rules for a task that a worker submits in the course of its own work.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::process_tree;
use crate::document::contract::Contract;
use crate::queue::context::{Context, current_worker_item};
use crate::queue::task::Task;
use crate::task::intake::IntakeDraft;
use crate::task::lookup::load_task_of;
use crate::wiki::files::WIKI_DIR;
use crate::workspace::runner_choice;

/// If a worker is submitting, names its agent as the requester and puts the task one level deeper
/// than the worker's own. Returns the worker's own task, if it has one.
pub fn apply_delegation(ctx: &Context, contract: &mut Contract) -> Result<Option<Task>> {
    if !process_tree::is_inside_worker() {
        return Ok(None);
    }
    let item = current_worker_item(ctx);
    let parent = match &item {
        Some(item) => load_task_of(ctx, &item.attempt)?,
        None => None,
    };

    let parent_depth = parent
        .as_ref()
        .map_or(0, |parent| parent.contract.delegation_depth);
    let agent = item.as_ref().and_then(|item| item.attempt.agent());
    contract.delegation_depth = parent_depth.saturating_add(1);
    // By naming a client, a worker could have that client's memory read out to it.
    contract.client = parent
        .as_ref()
        .and_then(|parent| parent.contract.client.clone());
    contract.runner = None;
    contract.request_source = Some(Contract::AGENT_REQUEST_SOURCE.into());
    contract.requested_by = Some(agent.map_or("agent", |name| name).to_owned());
    Ok(parent)
}

/// Refuses a task by which a sandboxed worker would have others do what it may not do itself: use
/// a runner that has no sandbox, or write pages outside the wiki.
pub fn check_sandboxed_submission(ctx: &Context, draft: &IntakeDraft) -> Result<()> {
    if !is_inside_sandboxed_worker(ctx) {
        return Ok(());
    }

    for step in &draft.intake.steps {
        if let Ok(runner) = runner_choice::resolve_for_agent(&ctx.config, step.agent.as_ref())
            && runner.may_spend()
            && !runner.sandboxed
        {
            return Err(Error::refused(say!(
                "error.unconfined_runner",
                runner = runner.name
            )));
        }
    }

    let routes = &ctx.config.registry.routes;
    for place in &draft.contract.omw_expected_paths {
        let is_route_folder = routes
            .iter()
            .any(|route| route.archive_to.as_ref() == Some(place));
        if !Path::new(place).starts_with(WIKI_DIR) && !is_route_folder {
            return Err(Error::refused(say!("error.outside_wiki", path = place)));
        }
    }
    Ok(())
}

fn is_inside_sandboxed_worker(ctx: &Context) -> bool {
    let Some(item) = current_worker_item(ctx) else {
        return false;
    };
    item.attempt
        .supervisor_info()
        .is_some_and(|info| info.sandboxed)
}
