//! Telling a lane about a decision, by running the lane's `on_decision` command.

use jiff::Timestamp;
use serde::Serialize;

use super::events::{append_event, try_append_event};
use super::{apply_due_decisions, lock_decision};
use crate::base::error::{Error, Result};
use crate::base::id::{GoalId, HoldId, LaneName, RequestId, TaskId};
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::program;
use crate::config::settings::LaneSettings;
use crate::document::decision::{DecisionState, HoldEvent, LaneNotification, RecordedDecision};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::workspace::workspace_command;

/// The first fields of the JSON that the command reads. The decision's own fields follow them.
#[derive(Serialize)]
struct MessageHead<'a> {
    id: &'a HoldId,
    hold: &'a HoldId,
    request_id: &'a RequestId,
    goal_id: &'a GoalId,
    task_id: Option<&'a TaskId>,
    lane: Option<&'a LaneName>,
    title: &'a str,
    by: &'a str,
    at: Timestamp,
    next_request_id: Option<&'a RequestId>,
}

/// A decision that did not reach the lane.
struct FailedNotification<'a> {
    hold: HoldId,
    recorded: &'a RecordedDecision,
    error: &'a str,
}

/// Runs the lane's command, and records how that went. The start is recorded first, so that the
/// command never runs twice by accident.
pub fn notify_lane(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    recorded: &RecordedDecision,
) -> Result<()> {
    let of = recorded.number;
    if !try_append_event(ctx, attempt, hold, HoldEvent::Notifying { of })? {
        return Ok(());
    }

    let mut error = None;
    if let Some(lane) = lane_settings(ctx, attempt)
        && let Some(command_line) = &lane.on_decision
    {
        let command = workspace_command(&ctx.workspace, command_line);
        let message = render_message(attempt, hold, recorded);
        if let Err(failure) = program::run_tool(command, &message, lane.timeout()) {
            error = Some(failure.phrase().text(ctx.lang));
        }
    }
    append_event(ctx, attempt, hold, &HoldEvent::Notified { of, error })
}

/// Returns the command's input, which is one line of JSON.
fn render_message(attempt: &Attempt, hold: &HoldId, recorded: &RecordedDecision) -> String {
    let next_request_id = match &attempt.hold_history(hold).state {
        DecisionState::Applied { next, .. } => next.as_ref(),
        _ => None,
    };
    let head = MessageHead {
        id: hold,
        hold,
        request_id: &attempt.id,
        goal_id: &attempt.goal,
        task_id: attempt.task(),
        lane: attempt.lane.as_ref(),
        title: attempt.title(),
        by: &recorded.by,
        at: recorded.at,
        next_request_id,
    };
    let message = JsonObject::default()
        .with_fields(&head)
        .with_fields(&recorded.decision);
    format!("{}\n", message.into_value())
}

/// Tells the lane again about a decision that did not reach it, and returns the decision's hold.
pub fn resend_decision(ctx: &Context, attempt: &Attempt) -> Result<HoldId> {
    require_person()?;
    let attempt = apply_due_decisions(ctx, attempt, Timestamp::now())?;
    let Some(failed) = failed_notification(&attempt) else {
        return Err(Error::refused(say!(
            "error.nothing_to_resend",
            id = &attempt.id
        )));
    };

    let _lock = lock_decision(ctx, &failed.hold, failed.recorded)?;
    notify_lane(ctx, &attempt, &failed.hold, failed.recorded)?;

    let updated = ctx.queue().get(&attempt)?.attempt;
    match failed_notification(&updated) {
        Some(FailedNotification { hold, error, .. }) => Err(Error::invalid(say!(
            "problem.undelivered",
            id = hold,
            error = error
        ))),
        None => Ok(failed.hold),
    }
}

fn failed_notification(attempt: &Attempt) -> Option<FailedNotification<'_>> {
    for (hold, history) in attempt.hold_histories() {
        if let Some((recorded, LaneNotification::Failed(error))) = &history.lane_notification {
            return Some(FailedNotification {
                hold,
                recorded,
                error,
            });
        }
    }
    None
}

/// Returns the settings of the attempt's lane, if that lane has any.
pub fn lane_settings<'a>(ctx: &'a Context, attempt: &Attempt) -> Option<&'a LaneSettings> {
    ctx.config.settings.lanes.get(attempt.lane.as_ref()?)
}
