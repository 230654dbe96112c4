//! Adding an event to a hold's history.
//!
//! Each record has the next free number and is created only once. When two processes race for a
//! number, such as an undo and an applier, only one of them gets it.

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::id::HoldId;
use crate::document::decision::{HoldEvent, HoldRecord};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::records;

/// Appends the event to the history that `attempt` shows. Returns false, and writes nothing, if
/// that history has grown since `attempt` was read.
pub fn try_append_event(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    event: HoldEvent,
) -> Result<bool> {
    let record = HoldRecord::new(&attempt.id, hold, &ctx.user, event, Timestamp::now());
    let is_written =
        records::append_decision_record(&ctx.workspace, &ctx.config, attempt, &record)?;
    if is_written {
        log_event(hold, &record.event);
    }
    Ok(is_written)
}

/// Appends an event that has already happened, and so must be recorded whatever came in between.
pub fn append_event(
    ctx: &Context,
    attempt: &Attempt,
    hold: &HoldId,
    event: &HoldEvent,
) -> Result<()> {
    loop {
        let current = ctx.queue().get(attempt)?.attempt;
        if try_append_event(ctx, &current, hold, event.clone())? {
            return Ok(());
        }
    }
}

fn log_event(hold: &HoldId, event: &HoldEvent) {
    match event {
        HoldEvent::Applied {
            of,
            next_request_id,
            ..
        } => {
            let next_request = next_request_id.as_deref();
            tracing::info!(%hold, number = of, next_request, "applied a decision");
        }
        HoldEvent::Undo { of } => tracing::info!(%hold, number = of, "undid a decision"),
        HoldEvent::Changed { of, .. } => {
            tracing::warn!(%hold, number = of, "voided a decision, because its files changed");
        }
        HoldEvent::Failed { of, error, .. } => {
            tracing::warn!(%hold, number = of, %error, "could not apply a decision");
        }
        HoldEvent::Notified {
            of,
            error: Some(error),
        } => {
            tracing::warn!(%hold, number = of, %error, "could not tell the lane about a decision");
        }
        HoldEvent::Notified { of, error: None } => {
            tracing::info!(%hold, number = of, "told the lane about a decision");
        }
        // `record_decision` logs a decision, and the other two are logged by their outcomes.
        HoldEvent::Decision(_) | HoldEvent::Applying { .. } | HoldEvent::Notifying { .. } => {}
    }
}
