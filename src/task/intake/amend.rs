//! Redoing a task's intake: after an edit of its contract, an answer from the operator, a note that
//! asks for a guarded act, or the end of the task that it follows.

use super::guards::guards_in_text;
use super::input_scan::{can_steps_open, scan_inputs};
use super::write::contract_file_digest;
use super::{
    IntakeDraft, IntakeOptions, await_reading, keep_guards, plan_intake, plan_with_answer,
    write_intake,
};
use crate::base::error::Result;
use crate::document::contract::Contract;
use crate::document::decision::{Decision, DecisionVerb};
use crate::document::guard::Guard;
use crate::document::ticket::Intake;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::line_authors::note_without_quoted_claims;
use crate::queue::task::load::CONTRACT_FILE;
use crate::queue::task::{INTAKE, Task};
use crate::task::follow_up::{FollowUpWait, has_awaited_task_ended, poll_awaited_task};
use crate::task::learning::learn_target;
use crate::task::model::reading::recorded_answer;
use crate::task::request::remove_repeats;
use crate::workspace::PathLookup;

/// Writes a new intake if the current one is out of date, and returns whether it did.
pub fn redo_intake_if_needed(ctx: &Context, task: &Task) -> Result<bool> {
    if task.has_ended() || task.released_result().is_some() {
        return Ok(false);
    }
    let has_reading = task.intake.awaits_reading
        && task.intake.flaw.is_none()
        && recorded_answer(ctx, task).is_some();
    if has_reading || is_contract_edited(ctx, task) || has_awaited_task_ended(ctx, task)? {
        redo_intake(ctx, task)?;
        return Ok(true);
    }

    let Some(mut guards) = new_guards_in_decisions(ctx, task) else {
        return Ok(false);
    };
    guards.extend_from_slice(&task.intake.guards);
    let draft = IntakeDraft {
        contract: task.contract.clone(),
        intake: Intake {
            guards,
            flaw: None,
            ..task.intake.clone()
        },
    };
    write_intake(&ctx.workspace, &task.id, draft, Some(task))?;
    Ok(true)
}

/// Plans and writes a new intake. If planning fails, the task keeps its contract and is held with
/// the cause.
pub fn redo_intake(ctx: &Context, task: &Task) -> Result<()> {
    let draft = match replan_intake(ctx, task) {
        Ok(draft) => draft,
        Err(error) => IntakeDraft {
            contract: task.contract.clone(),
            intake: Intake {
                flaw: Some(error.cause.text_with_hint(task.contract.lang())),
                ..task.intake.clone()
            },
        },
    };
    let is_now_placed = task.intake.choices.is_some() && draft.intake.choices.is_none();
    if is_now_placed && decision_on_intake(task).is_some() {
        let placed = Task {
            contract: draft.contract.clone(),
            intake: draft.intake.clone(),
            ..task.clone()
        };
        learn_target(ctx, &placed)?;
    }
    write_intake(&ctx.workspace, &task.id, draft, Some(task))
}

fn replan_intake(ctx: &Context, task: &Task) -> Result<IntakeDraft> {
    let mut contract = current_contract(ctx, task)?;

    let mut routing_answer = None;
    if let Some(Decision { note, inputs, .. }) = decision_on_intake(task) {
        add_inputs(ctx, task, &mut contract, inputs);
        if task.intake.choices.is_some() {
            routing_answer = Some(note.as_str());
        }
        // A note also tells the worker something, unless it is only the name of who should work.
        let is_bare_name = routing_answer.is_some() && !note.contains(' ');
        if let Some(question) = &task.intake.question {
            contract.context.push(format!("{question} → {note}"));
        } else if !is_bare_name && !contract.context.contains(note) {
            contract.context.push(note.clone());
        }
    }

    let wait = match &task.intake.waits_for {
        Some(earlier) if contract.follows.as_ref() == Some(earlier) => {
            poll_awaited_task(ctx, &mut contract, earlier)?
        }
        _ => FollowUpWait::Finished,
    };
    let options = IntakeOptions {
        routing_answer,
        ..IntakeOptions::default()
    };
    let mut draft = if !task.intake.awaits_reading {
        plan_intake(ctx, contract, options)?
    } else if let Some(answer) = recorded_answer(ctx, task) {
        plan_with_answer(ctx, contract, &answer)?
    } else {
        let by_rules = plan_intake(ctx, contract.clone(), options)?;
        let runner = ctx.config.settings.hub.runner.as_deref();
        await_reading(contract, by_rules, false, runner.unwrap_or_default())
    };
    keep_guards(&mut draft, task.intake.kept_guards.clone());
    match wait {
        FollowUpWait::Pending => draft.intake.waits_for = task.intake.waits_for.clone(),
        FollowUpWait::Finished => {}
        FollowUpWait::NoResult(stop) => draft.intake.stops.push(stop),
    }

    if !is_contract_edited(ctx, task) && is_approved_while_waiting(task) {
        draft.intake.approved_guards = task.intake.guards.clone();
    }
    // Only the first intake knows which task submitted this one, so its crossing guard is kept.
    for guard in &task.intake.guards {
        if matches!(guard, Guard::Crossing { .. }) {
            draft.intake.guards.push(guard.clone());
        }
    }
    Ok(draft)
}

/// Whether a person has said yes to the guards of a follow-up that could not start yet.
fn is_approved_while_waiting(task: &Task) -> bool {
    let decision = task
        .latest(INTAKE)
        .and_then(|intake| intake.stop_history.applied_decision());
    task.intake.waits_for.is_some()
        && decision.is_some_and(|recorded| recorded.decision.is_approval())
}

/// Returns the task's contract with any edit of its file. An edit cannot change the task's id or
/// its depth of delegation.
fn current_contract(ctx: &Context, task: &Task) -> Result<Contract> {
    let edited = if is_contract_edited(ctx, task) {
        let path = ctx.workspace.job_dir(&task.id).join(CONTRACT_FILE);
        ctx.workspace.read_parsed(&path, Contract::parse)?
    } else {
        None
    };
    let mut contract = edited.unwrap_or_else(|| task.contract.clone());
    contract.task_id = Some(task.id.clone());
    contract.delegation_depth = task.contract.delegation_depth;
    Ok(contract)
}

/// Whether a person has edited the contract while nothing has started.
fn is_contract_edited(ctx: &Context, task: &Task) -> bool {
    !task.has_started()
        && contract_file_digest(&ctx.workspace, &task.id)
            .is_some_and(|digest| digest != task.intake.contract_sha256)
}

/// Adds the sources of an answer to the contract. If there is one for each input that is missing
/// or cannot be read, they take the place of those.
fn add_inputs(ctx: &Context, task: &Task, contract: &mut Contract, added: &[String]) {
    if added.is_empty() {
        return;
    }
    let steps = &task.intake.steps;
    let scan = scan_inputs(&ctx.workspace, contract, &[]);
    let is_unusable = |name: &String| {
        let is_unreadable =
            |(path, why): &(String, _)| path == name && !can_steps_open(ctx, steps, why);
        ctx.workspace.resolve(name) == PathLookup::Missing
            || scan.unreadable.iter().any(is_unreadable)
    };
    let inputs = &mut contract.input_paths;
    if inputs.iter().filter(|name| is_unusable(name)).count() <= added.len() {
        inputs.retain(|name| !is_unusable(name));
    }
    inputs.extend_from_slice(added);
    remove_repeats(inputs);
}

/// Returns the decision with which the operator has answered the latest intake or sent it back.
fn decision_on_intake(task: &Task) -> Option<&Decision> {
    let recorded = task.latest(INTAKE)?.stop_history.applied_decision()?;
    if recorded.decision.is_approval() {
        return None;
    }
    Some(&recorded.decision)
}

/// Returns the new guards of the first rework note or answer that raises any.
fn new_guards_in_decisions(ctx: &Context, task: &Task) -> Option<Vec<Guard>> {
    let decisions = task
        .attempts()
        .filter(|attempt| attempt.intake().is_none())
        .flat_map(Attempt::instructing_decisions);
    for recorded in decisions {
        let decision = &recorded.decision;
        if !matches!(
            decision.decision,
            DecisionVerb::Rework | DecisionVerb::Answer
        ) {
            continue;
        }
        let guards = new_guards_in_note(ctx, task, &decision.note);
        if !guards.is_empty() {
            return Some(guards);
        }
    }
    None
}

/// Returns the guards that `note` raises, and that the task has not been held for.
pub fn new_guards_in_note(ctx: &Context, task: &Task, note: &str) -> Vec<Guard> {
    let note = note_without_quoted_claims(note);
    let mut guards = guards_in_text(ctx, &note, task.contract.assigned_profile.as_ref());
    guards.retain(|guard| !task.intake.guards.iter().any(|known| known.covers(guard)));
    guards
}
