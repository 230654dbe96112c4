//! Making a decision, and taking one back.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::apply::{apply_due_decisions, try_append_decision_event};
use super::signing::sign_decision;
use crate::base::digest::{Digest, ManifestChange};
use crate::base::error::{Error, Result};
use crate::base::id::{HoldId, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::attempt_evidence::build_evidence_package;
use crate::document::decision::{
    Decision, DecisionState, DecisionVerb, HoldEvent, HoldHistory, HoldKind, HoldRecord,
    ReopenReason,
};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::hold::{DecisionOutcome, Hold};
use crate::queue::item::QueueItem;
use crate::queue::records;
use crate::queue::state::FailureCause;
use crate::queue::task::Task;

pub const MAX_NOTE_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct DecisionInput {
    pub verb: DecisionVerb,
    pub note: String,
    /// What the person saw. If the files or the hold are otherwise now, the decision is refused.
    pub seen_digest: Option<Digest>,
    pub seen_kind: Option<HoldKind>,
    /// How long a release holds, in place of what the settings say.
    pub expires_after: Option<Duration>,
    /// Whether a passphrase may be asked for.
    pub may_prompt: bool,
}

/// A decision that has taken effect.
pub struct AppliedDecision {
    pub hold: HoldId,
    pub decision: Decision,
    pub next_request: Option<RequestId>,
    pub attempt: Attempt,
}

/// Writes the decision. It takes effect after `window`, when something applies it.
pub fn record_decision(
    ctx: &Context,
    attempt: &Attempt,
    order: &DecisionInput,
    window: Duration,
) -> Result<(HoldId, u32)> {
    require_person()?;
    loop {
        let detail = load_detail(ctx, attempt)?;
        let item = &detail.item;
        if item
            .attempt
            .expires_at()
            .is_some_and(|at| at <= Timestamp::now())
        {
            return Err(Error::refused(say!("error.expired", id = &item.attempt.id)));
        }
        let renewal = renewable_hold(&detail).filter(|_| order.verb == DecisionVerb::Approve);
        let hold = item
            .open_hold()
            .or(renewal.as_ref())
            .ok_or_else(|| Error::refused(explain_no_open_hold(ctx, item)))?;
        validate_decision(&detail, hold, order)?;
        let (now, release) = (
            Timestamp::now(),
            hold.outcome(order.verb) == DecisionOutcome::Release,
        );
        if order.verb == DecisionVerb::Approve {
            renew_release_for_action(ctx, &item.attempt, order)?;
        }
        let lasts = order
            .expires_after
            .or(ctx.config.settings.approval.expires.map(|span| span.0));
        let decision = Decision {
            decision: order.verb,
            kind: hold.kind,
            note: order.note.trim().to_owned(),
            effective_at: now.checked_add(window).unwrap_or(Timestamp::MAX),
            digest: detail.digest.clone(),
            manifest: detail.bundle.manifest.clone(),
            evidence_package: (order.verb == DecisionVerb::Escalate)
                .then(|| build_evidence_package(ctx, &detail, &order.note)),
            expires_at: lasts
                .filter(|_| release)
                .and_then(|lasts| now.checked_add(window + lasts).ok()),
            statement: None,
            signature: None,
            release,
        };
        let mut record = HoldRecord::new(
            &item.attempt.id,
            &hold.id,
            &ctx.user,
            HoldEvent::Decision(decision),
            now,
        );
        sign_decision(ctx, &mut record, &detail, order.may_prompt)?;
        match records::append_decision_record(&ctx.workspace, &ctx.config, &item.attempt, &record) {
            Ok(true) => {
                return Ok((
                    hold.id.clone(),
                    item.attempt.hold_history(&hold.id).next_number(),
                ));
            }
            Ok(false) => {}
            Err(error) if records::is_record_written(&ctx.workspace, &item.attempt, &record) => {
                return Err(error_after_decision(&item.attempt, error));
            }
            Err(error) => return Err(error),
        }
    }
}

/// Says why the attempt has no open hold, and names the hold that has taken its place.
fn explain_no_open_hold(ctx: &Context, item: &QueueItem) -> Phrase {
    let (attempt, id) = (&item.attempt, &item.attempt.id);
    if attempt.cause() == Some(FailureCause::Expired) {
        return say!("error.expired", id = id);
    }
    let queue = ctx.queue();
    let is_related = |other: &Attempt| {
        other.goal == attempt.goal
            || (attempt.hub_task().is_some() && other.hub_task() == attempt.hub_task())
    };
    let related = queue.all().filter(|other| is_related(&other.attempt));
    let open = related
        .filter_map(|other| Some(&other.open_hold()?.id))
        .min();
    let made = attempt
        .hold_histories()
        .into_iter()
        .rev()
        .find_map(|(_, history)| history.unapplied_decision().or(history.applied_decision()));
    if let Some(made) = made {
        let (verb, by) = (made.decision.decision.label(), &made.by);
        return match open {
            Some(open) => say!(
                "error.already_decided_but_near",
                id = id,
                verb = verb,
                by = by,
                open = open
            ),
            None => say!("error.already_decided", id = id, verb = verb, by = by),
        };
    }
    match (&attempt.superseded_by, open) {
        (Some(latest), Some(open)) => say!(
            "error.superseded_but_near",
            id = id,
            latest = latest,
            open = open
        ),
        (Some(latest), None) => say!("error.superseded", id = id, latest = latest),
        (None, _) if attempt.hold_closed => say!("error.task_stopped", id = id),
        (None, Some(open)) => say!("error.no_hold_but_near", id = id, open = open),
        (None, None) => say!("error.no_hold", id = id),
    }
}

/// To let an action go on whose approval has expired is to renew that approval.
fn renew_release_for_action(ctx: &Context, action: &Attempt, order: &DecisionInput) -> Result<()> {
    let task = action
        .hub_task()
        .filter(|_| action.action().is_some())
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    let Some(result) = task.as_ref().and_then(Task::released_result) else {
        return Ok(());
    };
    if renewable_hold(&load_detail(ctx, result)?).is_some() {
        record_decision(
            ctx,
            result,
            &DecisionInput {
                seen_digest: None,
                seen_kind: None,
                ..order.clone()
            },
            Duration::ZERO,
        )?;
    }
    Ok(())
}

/// Decides and applies, with no window for an undo.
pub fn decide_and_apply(
    ctx: &Context,
    attempt: &Attempt,
    order: &DecisionInput,
) -> Result<AppliedDecision> {
    require_person()?;
    // A decision that a console made before it was killed comes first.
    apply_due_decisions(ctx, attempt, Timestamp::now())?;
    let (hold, number) = record_decision(ctx, attempt, order, Duration::ZERO)?;
    let attempt = apply_due_decisions(ctx, attempt, Timestamp::MAX).map_err(|error| {
        let is_void = ctx
            .queue()
            .get(attempt)
            .is_ok_and(|item| item.attempt.hold_history(&hold).is_voided(number));
        if is_void {
            error
        } else {
            error_after_decision(attempt, error)
        }
    })?;
    let history = attempt.hold_history(&hold);
    let (made, next) = match (&history.state, &history.escalation, &history.reopen_reason) {
        (DecisionState::Applied { made, next, .. }, ..) if made.number == number => {
            (made, next.clone())
        }
        (_, Some(made), _) if made.number == number => (made, None),
        (_, _, Some(ReopenReason::FilesChanged(changes))) => {
            return Err(Error::refused(say!(
                "error.changed",
                id = hold,
                changes = ManifestChange::list_phrase(changes)
            )));
        }
        (_, _, Some(ReopenReason::ApplyFailed(error))) => {
            return Err(Error::invalid(say!(
                "error.not_applied",
                id = hold,
                error = error
            )));
        }
        _ => return Err(Error::refused(say!("error.undone", id = hold))),
    };
    Ok(AppliedDecision {
        decision: made.decision.clone(),
        next_request: next,
        attempt: attempt.clone(),
        hold,
    })
}

/// Takes back a decision that has not taken effect. It races the applier for the next number.
pub fn undo_decision(ctx: &Context, attempt: &Attempt) -> Result<(HoldId, DecisionVerb)> {
    require_person()?;
    loop {
        let attempt = ctx.queue().get(attempt)?.attempt;
        let decided =
            attempt
                .hold_histories()
                .into_iter()
                .find_map(|(hold, history)| match &history.state {
                    DecisionState::Decided(made) => Some((hold, made)),
                    _ => None,
                });
        let (hold, made) = decided
            .ok_or_else(|| Error::refused(say!("error.nothing_to_undo", id = &attempt.id)))?;
        if try_append_decision_event(ctx, &attempt, &hold, HoldEvent::Undo { of: made.number })? {
            return Ok((hold, made.decision.decision));
        }
    }
}

/// A failure that comes after the decision is on disk must not pass for a failure to decide.
pub fn error_after_decision(attempt: &Attempt, error: Error) -> Error {
    Error::invalid(say!(
        "error.decision_stands",
        id = &attempt.id,
        error = error.cause
    ))
}

/// The hold of a release that has expired, and whose files are still those that were approved.
fn renewable_hold(detail: &AttemptDetail) -> Option<Hold> {
    let attempt = &detail.item.attempt;
    attempt
        .result_history
        .expired_release(Timestamp::now())
        .filter(|old| old.digest == detail.digest)?;
    QueueItem::new(Attempt {
        result_history: HoldHistory::default(),
        ..attempt.clone()
    })
    .hold
    .map(|hold| *hold)
    .filter(|hold| hold.approval_releases)
}

fn validate_decision(detail: &AttemptDetail, hold: &Hold, order: &DecisionInput) -> Result<()> {
    let (id, verb, kind) = (&hold.id, order.verb.name(), hold.kind.label());
    let releases = hold.outcome(order.verb) == DecisionOutcome::Release;
    if order
        .seen_digest
        .as_ref()
        .is_some_and(|seen| *seen != detail.digest)
        || order.seen_kind.is_some_and(|seen| seen != hold.kind)
    {
        Err(Error::refused(say!(
            "error.stale_digest",
            id = id,
            digest = &detail.digest
        )))
    } else if !hold.allowed_verbs().contains(&order.verb) {
        let meant = hold
            .allowed_verbs()
            .iter()
            .map(|verb| verb.name())
            .collect::<Vec<_>>()
            .join(" / ");
        Err(Error::invalid(say!(
            "error.wrong_verb",
            id = id,
            verb = verb,
            kind = kind,
            meant = meant
        )))
    } else if releases && let Some(what) = detail.bundle.over_limit_message() {
        Err(Error::refused(say!("error.excess", id = id, what = what)))
    } else if releases && let Some(file) = detail.bundle.first_unreadable() {
        Err(Error::refused(say!(
            "error.unreadable_artifact",
            id = id,
            path = &file.name
        )))
    } else if hold.needs_note(order.verb) && order.note.trim().is_empty() {
        Err(Error::invalid(say!(
            "error.needs_reason",
            id = id,
            verb = verb,
            kind = kind
        )))
    } else if order.note.len() > MAX_NOTE_BYTES {
        Err(Error::invalid(say!(
            "error.long_note",
            most = MAX_NOTE_BYTES >> 10
        )))
    } else if order.verb == DecisionVerb::Escalate
        && detail.item.attempt.hold_history(id).escalation.is_some()
    {
        Err(Error::refused(say!("error.already_escalated", id = id)))
    } else {
        Ok(())
    }
}

/// Says so if the decision was an answer to who takes a task, and names nobody.
pub fn unrouted_answer_warning(
    ctx: &Context,
    AppliedDecision {
        attempt, decision, ..
    }: &AppliedDecision,
) -> Option<Phrase> {
    let choices = attempt
        .intake()?
        .choices
        .as_ref()
        .filter(|_| decision.decision == DecisionVerb::Answer)?;
    let routing = ctx.config.router().reroute(
        &ctx.queue()
            .require_task(attempt.task()?)
            .ok()?
            .contract
            .goal,
        &decision.note,
    );
    routing
        .ok()
        .and_then(|routing| routing.target)
        .is_none()
        .then(|| say!("hub.names_nobody", known = choices.join(", ")))
}

/// Those that are named, and every open hold of at least that age. Each is there once.
pub fn select_items_to_dismiss(
    ctx: &Context,
    ids: &[String],
    older_than: Option<Duration>,
) -> Result<Vec<Arc<QueueItem>>> {
    let queue = ctx.queue();
    let mut items = ids
        .iter()
        .map(|id| queue.resolve(id))
        .collect::<Result<Vec<_>>>()?;
    if let Some(before) = older_than.and_then(|age| Timestamp::now().checked_sub(age).ok()) {
        items.extend(
            queue
                .open_holds()
                .into_iter()
                .filter(|item| item.has_stale_hold(before))
                .cloned(),
        );
    }
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.attempt.id.clone()));
    Ok(items)
}
