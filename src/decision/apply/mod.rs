//! Giving decisions their effect.
//!
//! [`apply_due_decisions`] repeats one [`step`] until nothing is due. Each step reads the hold's
//! history, does the one thing that comes next, and records it ([`events`]). The same steps
//! therefore finish the work of a process that was killed half-way.
//!
//! [`next_revision`] registers the request that a rework or an answer asks for, and [`lane`] tells
//! a lane's own command about a decision.

mod events;
mod lane;
mod next_revision;
mod step;

use std::sync::Arc;

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::id::HoldId;
use crate::base::lock::FileLock;
use crate::base::vocabulary::State;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::document::decision::{DecisionState, DecisionVerb, HoldHistory, RecordedDecision};
use crate::document::ticket::Proposal;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::context::Context;
use crate::queue::questions;
use crate::run::project::worktree::remove_finished_bare_worktree;
use crate::task::lookup::load_task_of;
use crate::task::reconcile::reconcile_task;
use lane::lane_settings;
use step::apply_next_decision_step;

pub use lane::resend_decision;

pub(super) use events::try_append_event;

/// Applies every decision on the attempt that is due by `now`, and tells the lane about it. Returns
/// the attempt as it then stands.
pub fn apply_due_decisions(ctx: &Context, attempt: &Attempt, now: Timestamp) -> Result<Attempt> {
    let mut has_applied = false;
    loop {
        let current = ctx.queue().get(attempt)?.attempt;
        if let Some((hold, recorded)) = due_decision(&current, now) {
            has_applied = true;
            let _lock = lock_decision(ctx, &hold, recorded)?;
            // Another process may have finished the decision while this one waited for the lock.
            let item = ctx.queue().get(&current)?;
            if item.attempt.hold_history(&hold).unfinished_decision() == Some(recorded) {
                apply_next_decision_step(ctx, &item, &hold, recorded)?;
            }
        } else if current
            .expires_at()
            .is_some_and(|at| at <= Timestamp::now())
        {
            questions::expire_question(&ctx.workspace, &ctx.config, &current)?;
        } else {
            if has_applied {
                follow_up_on_decision(ctx, &current)?;
            }
            return Ok(current);
        }
    }
}

/// Returns a decision whose undo window is over, and that is not fully applied yet.
fn due_decision(attempt: &Attempt, now: Timestamp) -> Option<(HoldId, &Arc<RecordedDecision>)> {
    for (hold, history) in attempt.hold_histories() {
        if let Some(recorded) = history.unfinished_decision()
            && recorded.takes_effect_at(now) <= now
        {
            return Some((hold, recorded));
        }
    }
    None
}

/// Waits until no other process is applying the decision. Whoever holds this lock and finds a step
/// begun therefore knows that the step was interrupted.
fn lock_decision(ctx: &Context, hold: &HoldId, recorded: &RecordedDecision) -> Result<FileLock> {
    let record_file = ctx.workspace.decision_record_file(hold, recorded.number);
    FileLock::acquire(&ctx.workspace.abs(record_file))
}

/// Closes the questions that the decision has made pointless, and queues what it has made possible.
fn follow_up_on_decision(ctx: &Context, attempt: &Attempt) -> Result<()> {
    // Work that did not succeed and has been turned down has no use for an answer.
    let is_turned_down =
        is_turned_down(&attempt.stop_history) || is_turned_down(&attempt.result_history);
    if is_turned_down && !attempt.has_state(State::Succeeded) {
        questions::expire_open_questions(&ctx.workspace, &ctx.config, &attempt.id)?;
    }

    remove_finished_bare_worktree(&ctx.workspace, &ctx.config, attempt);

    // The decision stands even if this fails. The dispatcher tries again and reports the cause.
    if let Some(task) = attempt.hub_task()
        && let Err(error) = reconcile_task(ctx, task)
    {
        tracing::warn!(%task, %error, "could not move the task on after a decision");
    }
    Ok(())
}

fn is_turned_down(history: &HoldHistory) -> bool {
    let verb = history
        .applied_decision()
        .map(|recorded| recorded.decision.decision);
    matches!(verb, Some(DecisionVerb::Reject | DecisionVerb::Dismiss))
}

/// Whether applying a decision on the attempt runs no command from the settings, and writes nothing
/// outside the workspace. Only then may it happen in a workspace that is merely being looked at.
pub fn is_safe_to_apply_untrusted(ctx: &Context, attempt: &Attempt) -> bool {
    lane_settings(ctx, attempt).is_none() && !has_external_effects(ctx, attempt)
}

/// Whether applying a decision on the attempt may land a change, deploy a soul or run the wiki's
/// command.
fn has_external_effects(ctx: &Context, attempt: &Attempt) -> bool {
    match attempt.kind() {
        _ if attempt.has_change_to_land() => true,
        AttemptKind::Bare | AttemptKind::OperatorEdit => false,
        AttemptKind::Proposal(Proposal::Soul(_)) => true,
        _ => ctx.config.settings.wiki.command.is_some(),
    }
}

/// Loads the detail by which a release is checked. If the console that made the release was killed
/// during the undo window, applies the release first, provided that this runs no command.
pub fn load_release_detail(ctx: &Context, attempt: &Attempt) -> Result<AttemptDetail> {
    // An action's own state says nothing about the release that it acts on.
    if matches!(attempt.kind(), AttemptKind::Action(_))
        && let Some(task) = load_task_of(ctx, attempt)?
    {
        return load_detail(ctx, task.released_result().unwrap_or(attempt));
    }

    let is_release_pending = matches!(
        &attempt.result_history.state,
        DecisionState::Decided(recorded) if recorded.decision.release
    );
    let notifies_lane = lane_settings(ctx, attempt).is_some_and(|lane| lane.on_decision.is_some());
    if is_release_pending && !notifies_lane && !has_external_effects(ctx, attempt) {
        // A user who may only read the workspace gets the answer for things as they stand.
        if let Err(error) = apply_due_decisions(ctx, attempt, Timestamp::now()) {
            tracing::warn!(request = %attempt.id, %error, "could not apply a pending release");
        }
    }
    load_detail(ctx, attempt)
}
