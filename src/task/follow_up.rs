//! A task that follows another: what it inherits, and how it waits for the earlier task to end.

use super::output::attempt_output_paths;
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::document::contract::Contract;
use crate::document::guard::{MetStopCondition, StopCondition};
use crate::memory::audience::followed_tasks;
use crate::queue::context::Context;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{INTAKE, Task, TaskProgress, task_progress};

/// How the wait for the earlier task stands.
pub enum FollowUpWait {
    Pending,
    Finished,
    /// The earlier task has left no result to build on, so a person decides whether this one runs.
    NoResult(MetStopCondition),
}

/// Gives a follow-up the earlier task's agent, route and need for approval, unless the follow-up
/// names an agent of its own or is for another project.
pub fn inherit_agent(ctx: &Context, contract: &mut Contract, earlier: &Contract) {
    if contract.assigned_profile.is_some() || is_for_another_project(ctx, contract, earlier) {
        return;
    }
    contract.assigned_profile = earlier.assigned_profile.clone();
    contract.route = earlier.route.clone();
    if earlier.approval_required && !ctx.config.router().is_question(&contract.goal) {
        contract.approval_required = true;
    }
}

/// Whether the goal is plainly for one project, while the earlier task was for another.
fn is_for_another_project(ctx: &Context, contract: &Contract, earlier: &Contract) -> bool {
    let Ok(routing) = ctx.config.router().route(&contract.goal, None) else {
        return false;
    };
    let (Some(target), Some(earlier_agent)) = (&routing.target, &earlier.assigned_profile) else {
        return false;
    };
    let roster = &ctx.config.roster;
    target.name != *earlier_agent
        && roster.project(&target.name).is_some()
        && roster.project(earlier_agent).is_some()
}

/// Makes `contract` a follow-up of `earlier`, with that task's context and inputs.
pub fn inherit_context(ctx: &Context, contract: &mut Contract, earlier: &Task) {
    contract.follows = Some(earlier.id.clone());
    contract.delegation_depth = contract
        .delegation_depth
        .max(earlier.contract.delegation_depth);

    let mut context = earlier.contract.context.clone();
    context.push(reference_to(earlier).text(contract.lang()));
    context.append(&mut contract.context);
    contract.context = context;

    inherit_inputs(ctx, contract, earlier);
}

fn reference_to(earlier: &Task) -> Phrase {
    say!(
        "brief.follows",
        id = &earlier.id,
        goal = earlier.contract.title()
    )
}

/// Returns the lines that [`inherit_context`] may have written, in either language.
pub fn references_to_earlier_tasks(ctx: &Context, contract: &Contract) -> Vec<String> {
    let mut lines = Vec::new();
    for earlier in followed_tasks(ctx, contract) {
        lines.extend([Lang::En, Lang::Ko].map(|lang| reference_to(&earlier).text(lang)));
    }
    lines
}

/// Adds the earlier task's inputs, and its result if it has ended. Until it has ended, a rework may
/// still replace that result.
fn inherit_inputs(ctx: &Context, contract: &mut Contract, earlier: &Task) {
    let mut paths = earlier.contract.input_paths.clone();
    if earlier.has_ended() {
        for work in earlier.accepted_final_attempts() {
            paths.extend(attempt_output_paths(&ctx.workspace, work));
        }
    }
    for path in paths {
        if !contract.input_paths.contains(&path) {
            contract.input_paths.push(path);
        }
    }
}

/// Whether the task has been waiting for another task, which has ended or is gone.
pub fn has_awaited_task_ended(ctx: &Context, task: &Task) -> Result<bool> {
    let Some(awaited_id) = &task.intake.waits_for else {
        return Ok(false);
    };
    if task.latest(INTAKE).map(attempt_disposition) != Some(Disposition::Working) {
        return Ok(false);
    }
    let awaited = ctx.queue().task(awaited_id)?;
    Ok(awaited.is_none_or(|awaited| awaited.has_ended()))
}

/// Checks on the awaited task `id`. If that has finished, its result joins the contract's inputs.
pub fn poll_awaited_task(
    ctx: &Context,
    contract: &mut Contract,
    id: &TaskId,
) -> Result<FollowUpWait> {
    if let Some(earlier) = ctx.queue().task(id)? {
        if !earlier.has_ended() {
            return Ok(FollowUpWait::Pending);
        }
        if task_progress(earlier.items.iter()) != TaskProgress::Stopped {
            inherit_inputs(ctx, contract, &earlier);
            return Ok(FollowUpWait::Finished);
        }
    }
    Ok(FollowUpWait::NoResult(MetStopCondition {
        condition: StopCondition::InputMissing,
        seen: say!("hub.earlier_stopped", id = id).text(contract.lang()),
    }))
}
