//! Renewing a release that has expired. A person may approve the same files again, although their
//! hold is no longer open.

use std::time::Duration;

use jiff::Timestamp;

use super::{DecisionInput, record_decision};
use crate::base::error::Result;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::document::decision::HoldHistory;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::context::Context;
use crate::queue::hold::Hold;
use crate::queue::item::QueueItem;
use crate::queue::task::Task;
use crate::task::lookup::load_task_of;

/// Returns the hold of a release that has expired, if its files are still those that were approved.
pub fn renewable_hold(detail: &AttemptDetail) -> Option<Hold> {
    let attempt = &detail.item.attempt;
    let expired = attempt.result_history.expired_release(Timestamp::now())?;
    if expired.digest != detail.digest {
        return None;
    }

    let undecided = Attempt {
        result_history: HoldHistory::default(),
        ..attempt.clone()
    };
    let hold = QueueItem::new(undecided).hold?;
    if hold.approval_releases {
        Some(*hold)
    } else {
        None
    }
}

/// If `attempt` is an action whose release has expired, approving the action renews that release.
pub fn renew_release_for_action(
    ctx: &Context,
    attempt: &Attempt,
    approval: &DecisionInput,
) -> Result<()> {
    if !matches!(attempt.kind(), AttemptKind::Action(_)) {
        return Ok(());
    }
    let task = load_task_of(ctx, attempt)?;
    let Some(result) = task.as_ref().and_then(Task::released_result) else {
        return Ok(());
    };
    if renewable_hold(&load_detail(ctx, result)?).is_none() {
        return Ok(());
    }

    // What the person saw was the action's hold, not the result's.
    let renewal = DecisionInput {
        annotations: Default::default(),
        seen_digest: None,
        seen_kind: None,
        ..approval.clone()
    };
    record_decision(ctx, result, &renewal, Duration::ZERO)?;
    Ok(())
}
