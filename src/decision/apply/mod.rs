//! Giving decisions their effect.
//!
//! Each step reads the hold's history, does the one thing that comes next, and records it. The
//! same steps therefore finish the work of a process that was killed half-way.

use jiff::Timestamp;

use super::proposal::{ApplyError, execute_proposal};
use super::rework::register_next_revision;
use crate::base::digest::ManifestChange;
use crate::base::error::{Error, Result};
use crate::base::id::{HoldId, RequestId};
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::{Phrase, say};
use crate::base::program;
use crate::base::vocabulary::State;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::config::settings::LaneSettings;
use crate::document::decision::{
    DecisionState, DecisionVerb, HoldEvent, HoldHistory, HoldRecord, LaneNotification,
    RecordedDecision,
};
use crate::document::ticket::Proposal;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::{Context, require_person};
use crate::queue::hold::DecisionOutcome;
use crate::queue::item::QueueItem;
use crate::queue::{questions, records};
use crate::task::reconcile::reconcile_task;
use crate::workspace::layout::STATE_FILE;

fn is_refusal(verb: DecisionVerb) -> bool {
    matches!(verb, DecisionVerb::Reject | DecisionVerb::Dismiss)
}

/// The settings of the lane that an attempt is in.
pub fn lane_settings<'a>(ctx: &'a Context, attempt: &Attempt) -> Option<&'a LaneSettings> {
    ctx.config.settings.lanes.get(attempt.lane.as_ref()?)
}

/// Whether applying a decision on the attempt runs no command of the settings, and writes nothing outside
/// the workspace. Only then may it happen in a workspace that is merely being looked at.
pub fn is_safe_to_apply_untrusted(ctx: &Context, attempt: &Attempt) -> bool {
    lane_settings(ctx, attempt).is_none() && !has_external_effects(ctx, attempt)
}

/// The same, leaving the lane's commands aside.
pub fn has_external_effects(ctx: &Context, attempt: &Attempt) -> bool {
    attempt.ticket().is_some_and(|ticket| {
        matches!(ticket.proposal(), Some(Proposal::Soul(_)))
            || ctx.config.settings.wiki.command.is_some()
    })
}

/// Applies every decision on the attempt that is due by `now`, and tells the lane of it.
pub fn apply_due_decisions(ctx: &Context, attempt: &Attempt, now: Timestamp) -> Result<Attempt> {
    let mut applied = false;
    loop {
        let seen = ctx.queue().get(attempt)?.attempt;
        let due = seen
            .hold_histories()
            .into_iter()
            .find_map(|(hold, history)| {
                Some((
                    hold,
                    history
                        .unfinished_decision()
                        .filter(|made| made.takes_effect_at(now) <= now)?
                        .clone(),
                ))
            });
        let Some((hold, made)) = due else {
            if seen.expires_at().is_some_and(|at| at <= Timestamp::now()) {
                questions::expire_question(&ctx.workspace, &ctx.config, &seen)?;
                continue;
            }
            // Work that did not succeed and has been turned down has no use for an answer.
            let is_refused = |history: &HoldHistory| {
                history
                    .applied_decision()
                    .is_some_and(|made| is_refusal(made.decision.decision))
            };
            if applied
                && !seen.has_state(State::Succeeded)
                && (is_refused(&seen.stop_history) || is_refused(&seen.result_history))
            {
                questions::expire_open_questions(&ctx.workspace, &ctx.config, &seen.id)?;
            }
            // What the decision makes possible is queued now. If that fails, the dispatcher says why.
            let _ = seen
                .hub_task()
                .filter(|_| applied)
                .map(|task| reconcile_task(ctx, task));
            return Ok(seen);
        };
        applied = true;
        // Whoever holds this and finds a step begun knows that it was cut off.
        let _applier = FileLock::acquire(
            &ctx.workspace
                .abs(ctx.workspace.decision_record_file(&hold, made.number)),
        )?;
        let item = ctx.queue().get(&seen)?;
        if item.attempt.hold_history(&hold).unfinished_decision() == Some(&made) {
            apply_next_decision_step(ctx, &item, &hold, &made)?;
        }
    }
}

fn apply_next_decision_step(
    ctx: &Context,
    item: &QueueItem,
    hold: &HoldId,
    made: &RecordedDecision,
) -> Result<()> {
    let (attempt, of) = (&item.attempt, made.number);
    let history = attempt.hold_history(hold);
    let proposal = attempt.proposal().filter(|_| made.decision.release);
    let event = match (&history.lane_notification, &history.state) {
        (Some((_, LaneNotification::Due)), _) => {
            return notify_lane_of_decision(ctx, attempt, hold, made);
        }
        (Some((_, LaneNotification::Started)), _) => HoldEvent::Notified {
            of,
            error: Some(localize_phrase(ctx, &say!("tool.cut_off"))),
        },
        (_, DecisionState::Applying(_)) if let Some(proposal) = proposal => {
            apply_proposal_decision(ctx, attempt, proposal, made, true)?
        }
        (_, DecisionState::Applying(_)) => match &attempt.superseded_by {
            Some(next) => applied_event(ctx, attempt, of, Some(next.clone())),
            // Sophie's own registrar leaves a request or nothing. Another's may have left anything.
            None if lane_settings(ctx, attempt).is_some_and(|lane| lane.register.is_some()) => {
                HoldEvent::Failed {
                    of,
                    error: localize_phrase(ctx, &say!("tool.cut_off")),
                }
            }
            None => return apply_as_next_revision(ctx, attempt, hold, made),
        },
        _ => match changes_since_decision(ctx, item, hold, made) {
            Err(error) => HoldEvent::Failed {
                of,
                error: localize_phrase(ctx, &error.cause),
            },
            Ok(changes) if !changes.is_empty() => HoldEvent::Changed { of, changes },
            Ok(_) if let Some(proposal) = proposal => {
                if !try_append_decision_event(ctx, attempt, hold, HoldEvent::Applying { of })? {
                    return Ok(());
                }
                return append_decision_event(
                    ctx,
                    attempt,
                    hold,
                    &apply_proposal_decision(ctx, attempt, proposal, made, false)?,
                );
            }
            Ok(_)
                if item.hold.as_ref().is_some_and(|hold| {
                    hold.outcome(made.decision.decision) == DecisionOutcome::NextRevision
                }) =>
            {
                let begun =
                    try_append_decision_event(ctx, attempt, hold, HoldEvent::Applying { of })?;
                return if begun {
                    apply_as_next_revision(ctx, attempt, hold, made)
                } else {
                    Ok(())
                };
            }
            Ok(_) => applied_event(ctx, attempt, of, None),
        },
    };
    try_append_decision_event(ctx, attempt, hold, event).map(drop)
}

/// How the attempt differs from what was decided on.
fn changes_since_decision(
    ctx: &Context,
    item: &QueueItem,
    hold: &HoldId,
    made: &RecordedDecision,
) -> Result<Vec<ManifestChange>> {
    let manifest = Bundle::load(&ctx.workspace, &item.attempt)?.manifest;
    let mut changes = manifest.changes_since(&made.decision.manifest);
    changes.extend(
        item.attempt
            .superseded_by
            .as_ref()
            .map(|next| ManifestChange::Added(next.to_string())),
    );
    let same_hold = item
        .hold
        .as_ref()
        .is_some_and(|now| now.id == *hold && now.kind == made.decision.kind);
    if changes.is_empty() && (!same_hold || manifest.digest() != made.decision.digest) {
        changes.push(ManifestChange::Edited(STATE_FILE.into()));
    }
    Ok(changes)
}

fn apply_as_next_revision(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    made: &RecordedDecision,
) -> Result<()> {
    let event = match register_next_revision(ctx, attempt, &made.decision) {
        Ok(next) => applied_event(ctx, attempt, made.number, next),
        Err(error) => HoldEvent::Failed {
            of: made.number,
            error: localize_phrase(ctx, &error.cause),
        },
    };
    append_decision_event(ctx, attempt, hold, &event)
}

fn apply_proposal_decision(
    ctx: &Context,
    attempt: &Attempt,
    proposal: &Proposal,
    made: &RecordedDecision,
    resumed: bool,
) -> Result<HoldEvent> {
    let of = made.number;
    Ok(
        match execute_proposal(ctx, attempt, proposal, made, resumed)? {
            Ok(()) => applied_event(ctx, attempt, of, None),
            Err(ApplyError::Changed(changes)) => HoldEvent::Changed { of, changes },
            Err(ApplyError::Failed(error)) => HoldEvent::Failed {
                of,
                error: error.cause.text_with_hint(ctx.lang),
            },
        },
    )
}

fn applied_event(
    ctx: &Context,
    attempt: &Attempt,
    of: u32,
    next_request_id: Option<RequestId>,
) -> HoldEvent {
    HoldEvent::Applied {
        of,
        next_request_id,
        notify: lane_settings(ctx, attempt).is_some_and(|lane| lane.on_decision.is_some()),
    }
}

/// Runs the lane's `on_decision` command. That it has begun is on disk first, so it never runs
/// twice by accident.
fn notify_lane_of_decision(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    made: &RecordedDecision,
) -> Result<()> {
    let of = made.number;
    if !try_append_decision_event(ctx, attempt, hold, HoldEvent::Notifying { of })? {
        return Ok(());
    }
    let next = match &attempt.hold_history(hold).state {
        DecisionState::Applied { next, .. } => next.as_ref(),
        _ => None,
    };
    let about = serde_json::json!({
        "id": hold, "hold": hold, "request_id": attempt.id, "goal_id": attempt.goal, "task_id": attempt.task(),
        "lane": attempt.lane, "title": attempt.title(), "by": made.by, "at": made.at, "next_request_id": next,
    });
    let message = JsonObject::default()
        .with_fields(&about)
        .with_fields(&made.decision)
        .into_value()
        .to_string()
        + "\n";
    let told = lane_settings(ctx, attempt).and_then(|lane| {
        let command =
            crate::workspace::workspace_command(&ctx.workspace, lane.on_decision.as_ref()?);
        Some(program::run_tool(command, &message, lane.timeout()))
    });
    let error = told
        .and_then(Result::err)
        .map(|error| localize_phrase(ctx, &error.phrase()));
    append_decision_event(ctx, attempt, hold, &HoldEvent::Notified { of, error })
}

/// Tells the lane again of a decision that did not reach it.
pub fn resend_decision(ctx: &Context, attempt: &Attempt) -> Result<HoldId> {
    require_person()?;
    let failure = |attempt: &Attempt| {
        attempt
            .hold_histories()
            .into_iter()
            .find_map(|(hold, history)| match &history.lane_notification {
                Some((made, LaneNotification::Failed(error))) => {
                    Some((hold, made.clone(), error.clone()))
                }
                _ => None,
            })
    };
    let attempt = apply_due_decisions(ctx, attempt, Timestamp::now())?;
    let (hold, made, _) = failure(&attempt)
        .ok_or_else(|| Error::refused(say!("error.nothing_to_resend", id = &attempt.id)))?;
    let _applier = FileLock::acquire(
        &ctx.workspace
            .abs(ctx.workspace.decision_record_file(&hold, made.number)),
    )?;
    notify_lane_of_decision(ctx, &attempt, &hold, &made)?;
    match failure(&ctx.queue().get(&attempt)?.attempt) {
        Some((hold, _, error)) => Err(Error::invalid(say!(
            "problem.undelivered",
            id = hold,
            error = error
        ))),
        None => Ok(hold),
    }
}

pub fn try_append_decision_event(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    event: HoldEvent,
) -> Result<bool> {
    let record = HoldRecord::new(&attempt.id, hold, &ctx.user, event, Timestamp::now());
    records::append_decision_record(&ctx.workspace, &ctx.config, attempt, &record)
}

/// Records something that has happened, and so must be written whatever else was meanwhile.
fn append_decision_event(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    event: &HoldEvent,
) -> Result<()> {
    while !try_append_decision_event(ctx, &ctx.queue().get(attempt)?.attempt, hold, event.clone())?
    {
    }
    Ok(())
}

fn localize_phrase(ctx: &Context, phrase: &Phrase) -> String {
    phrase.text(ctx.lang)
}

/// The detail, after a release whose console was killed during the undo window has been applied.
pub fn load_release_detail(ctx: &Context, attempt: &Attempt) -> Result<AttemptDetail> {
    // An action's own troubles say nothing of the release that it acts on.
    if let Some(task) = attempt.hub_task().filter(|_| attempt.action().is_some()) {
        return load_detail(
            ctx,
            ctx.queue()
                .require_task(task)?
                .released_result()
                .unwrap_or(attempt),
        );
    }
    let overdue = matches!(&attempt.result_history.state, DecisionState::Decided(made) if made.decision.release);
    if overdue
        && !has_external_effects(ctx, attempt)
        && lane_settings(ctx, attempt).is_none_or(|lane| lane.on_decision.is_none())
    {
        // Whoever may only read gets the answer for things as they stand.
        let _ = apply_due_decisions(ctx, attempt, Timestamp::now());
    }
    load_detail(ctx, attempt)
}
