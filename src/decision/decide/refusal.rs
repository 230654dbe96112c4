//! The reasons for which a decision is refused.

use super::{DecisionInput, MAX_NOTE_BYTES};
use crate::base::error::{Error, Result};
use crate::base::id::HoldId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::{DecisionVerb, RecordedDecision};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::hold::{DecisionOutcome, Hold};
use crate::queue::state::FailureCause;

/// Checks that the decision is about what the person saw, and is one that the hold allows.
pub fn validate_decision(detail: &AttemptDetail, hold: &Hold, input: &DecisionInput) -> Result<()> {
    let id = &hold.id;
    let verb = input.verb.name();
    let kind = hold.kind.label();

    let have_files_changed = input
        .seen_digest
        .as_ref()
        .is_some_and(|digest| *digest != detail.digest);
    let has_hold_changed = input.seen_kind.is_some_and(|kind| kind != hold.kind);
    if have_files_changed || has_hold_changed {
        return Err(Error::refused(say!(
            "error.stale_digest",
            id = id,
            digest = &detail.digest
        )));
    }
    if !hold.allowed_verbs().contains(&input.verb) {
        let allowed: Vec<_> = hold
            .allowed_verbs()
            .iter()
            .map(|verb| verb.name())
            .collect();
        return Err(Error::invalid(say!(
            "error.wrong_verb",
            id = id,
            verb = verb,
            kind = kind,
            meant = allowed.join(" / ")
        )));
    }
    if hold.outcome(input.verb) == DecisionOutcome::Release {
        check_releasable(detail, id)?;
    }

    let note = input.full_note();
    if hold.needs_note(input.verb) && note.is_empty() {
        return Err(Error::invalid(say!(
            "error.needs_reason",
            id = id,
            verb = verb,
            kind = kind
        )));
    }
    if note.len() > MAX_NOTE_BYTES {
        return Err(Error::invalid(say!(
            "error.long_note",
            most = MAX_NOTE_BYTES >> 10
        )));
    }
    let is_escalated = detail.item.attempt.hold_history(id).escalation.is_some();
    if is_escalated && input.verb == DecisionVerb::Escalate {
        return Err(Error::refused(say!("error.already_escalated", id = id)));
    }
    Ok(())
}

/// A release covers exact bytes, so every one of its files must have been read.
fn check_releasable(detail: &AttemptDetail, id: &HoldId) -> Result<()> {
    if let Some(excess) = detail.bundle.over_limit_message() {
        return Err(Error::refused(say!("error.excess", id = id, what = excess)));
    }
    if let Some(file) = detail.bundle.first_unreadable() {
        return Err(Error::refused(say!(
            "error.unreadable_artifact",
            id = id,
            path = &file.name
        )));
    }
    Ok(())
}

/// Says why the attempt has no open hold, and names the hold that has taken its place.
pub fn explain_no_open_hold(ctx: &Context, attempt: &Attempt) -> Phrase {
    let id = &attempt.id;
    if attempt.cause() == Some(FailureCause::Expired) {
        return say!("error.expired", id = id);
    }
    let related_hold = related_open_hold(ctx, attempt);

    if let Some(recorded) = standing_decision(attempt) {
        let verb = recorded.decision.decision.label();
        let by = &recorded.by;
        return match related_hold {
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
    match (&attempt.superseded_by, related_hold) {
        (Some(latest), Some(open)) => say!(
            "error.superseded_but_near",
            id = id,
            latest = latest,
            open = open
        ),
        (Some(latest), None) => say!("error.superseded", id = id, latest = latest),
        (None, _) if attempt.is_hold_closed => say!("error.task_stopped", id = id),
        (None, Some(open)) => say!("error.no_hold_but_near", id = id, open = open),
        (None, None) => say!("error.no_hold", id = id),
    }
}

/// Returns the first open hold, by id, of the same goal or task, or that the attempt's worker has raised.
fn related_open_hold(ctx: &Context, attempt: &Attempt) -> Option<HoldId> {
    let queue = ctx.queue();
    let mut related = queue.related_to(attempt);
    let holds = queue.open_holds().into_iter();
    related.extend(holds.filter(|item| item.attempt.asker() == Some(&attempt.id)));
    let hold_ids = related
        .iter()
        .filter_map(|other| other.open_hold())
        .map(|hold| &hold.id);
    hold_ids.min().cloned()
}

/// Returns the decision on the attempt's result, or else on its stop, whether applied or not.
fn standing_decision(attempt: &Attempt) -> Option<&RecordedDecision> {
    for history in [&attempt.result_history, &attempt.stop_history] {
        if let Some(recorded) = history.unapplied_decision().or(history.applied_decision()) {
            return Some(recorded);
        }
    }
    None
}
