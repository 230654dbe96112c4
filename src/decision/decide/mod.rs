//! Making a decision, and taking one back.
//!
//! The console calls [`record_decision`] with an undo window, during which [`undo_decision`] works.
//! Commands call [`decide_and_apply`], which has no window. [`refusal`] says why a decision cannot
//! be made, and [`renewal`] lets a person approve again after a release has expired.

mod refusal;
mod renewal;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::apply::{apply_due_decisions, try_append_event};
use super::signing::sign_decision;
use crate::base::digest::{Digest, ManifestChange};
use crate::base::error::{Error, Result};
use crate::base::id::{HoldId, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::first_sentence;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::attempt_evidence::{build_evidence_package, load_evidence};
use crate::document::decision::{
    Annotations, Decision, DecisionState, DecisionVerb, HoldEvent, HoldKind, HoldRecord,
    RecordedDecision, ReopenReason, without_comment_quotes,
};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::hold::{DecisionOutcome, Hold};
use crate::queue::item::QueueItem;
use crate::queue::records;
use crate::task::submit::add_sources;
use refusal::{explain_no_open_hold, validate_decision};
use renewal::{renew_release_for_action, renewable_hold};

pub const MAX_NOTE_BYTES: usize = 64 << 10;

/// What a person has decided.
#[derive(Clone, Debug, PartialEq)]
pub struct DecisionInput {
    pub verb: DecisionVerb,
    pub note: String,
    /// The comments, and the doubts that the person has accepted.
    pub annotations: Annotations,
    /// The files and URLs to add as sources, besides those that the note marks.
    pub sources: Vec<PathBuf>,
    /// The digest of the files that the person saw. If they have changed, the decision is refused.
    pub seen_digest: Option<Digest>,
    /// The kind of hold that the person saw. If that has changed, the decision is refused.
    pub seen_kind: Option<HoldKind>,
    /// How long a release holds, in place of what the settings say.
    pub expires_after: Option<Duration>,
    /// Whether signing may ask for a passphrase at the terminal.
    pub may_prompt: bool,
}

impl DecisionInput {
    /// Returns the note, with the comments after it if this decision sends them on.
    fn full_note(&self) -> String {
        if self.verb.sends_comments() {
            self.annotations.append_comments_to(&self.note)
        } else {
            self.note.trim().to_owned()
        }
    }
}

/// A decision that has taken effect.
pub struct AppliedDecision {
    pub hold: HoldId,
    pub decision: Decision,
    pub next_request: Option<RequestId>,
    pub attempt: Attempt,
}

/// Writes the decision, and returns its hold and its number in that hold's history. It takes effect
/// once `undo_window` has passed and something applies it.
pub fn record_decision(
    ctx: &Context,
    attempt: &Attempt,
    input: &DecisionInput,
    undo_window: Duration,
) -> Result<(HoldId, u32)> {
    require_person()?;
    // If another process takes the record's number first, everything is read and checked again.
    loop {
        let detail = load_detail(ctx, attempt)?;
        let current = &detail.item.attempt;
        let hold = hold_to_decide(ctx, &detail, input.verb)?;
        validate_decision(&detail, &hold, input)?;

        if input.annotations.for_task && current.permission().is_none() {
            return Err(Error::refused(say!("live.not_a_permission", id = &hold.id)));
        }

        let now = Timestamp::now();
        if input.verb == DecisionVerb::Approve {
            renew_release_for_action(ctx, current, input)?;
        }
        let mut decision = build_decision(ctx, &detail, &hold, input, now, undo_window);
        if input.verb.may_add_sources() {
            // An answer that is pasted from a chat is a model's text, and may add nothing.
            let is_own_words = current.is_instruction(&decision);
            let note = if is_own_words { &decision.note } else { "" };
            let own_words = without_comment_quotes(note);
            decision.inputs = add_sources(ctx, current, &input.sources, &own_words)?;
        }
        let event = HoldEvent::Decision(decision);
        let mut record = HoldRecord::new(&current.id, &hold.id, &ctx.user, event, now);
        sign_decision(ctx, &mut record, &detail, input.may_prompt)?;

        if try_write_decision(ctx, current, &record)? {
            let number = current.hold_history(&hold.id).next_number();
            let verb = input.verb.name();
            tracing::info!(hold = %hold.id, number, verb, "recorded a decision");
            return Ok((hold.id, number));
        }
    }
}

/// Returns the attempt's open hold or, for an approval, the hold of a release that has expired.
fn hold_to_decide(ctx: &Context, detail: &AttemptDetail, verb: DecisionVerb) -> Result<Hold> {
    let item = &detail.item;
    if item
        .attempt
        .expires_at()
        .is_some_and(|at| at <= Timestamp::now())
    {
        return Err(Error::refused(say!("error.expired", id = &item.attempt.id)));
    }
    if let Some(hold) = item.open_hold() {
        return Ok(hold.clone());
    }
    if verb == DecisionVerb::Approve
        && let Some(hold) = renewable_hold(detail)
    {
        return Ok(hold);
    }
    Err(Error::refused(explain_no_open_hold(ctx, &item.attempt)))
}

/// Returns the decision, still unsigned.
fn build_decision(
    ctx: &Context,
    detail: &AttemptDetail,
    hold: &Hold,
    input: &DecisionInput,
    now: Timestamp,
    undo_window: Duration,
) -> Decision {
    let release = hold.outcome(input.verb) == DecisionOutcome::Release;
    let default_lifetime = ctx.config.settings.approval.expires.map(|span| span.0);
    let expires_at = match input.expires_after.or(default_lifetime) {
        Some(lifetime) if release => now.checked_add(undo_window + lifetime).ok(),
        _ => None,
    };
    let note = input.full_note();
    let evidence_package = match input.verb {
        DecisionVerb::Escalate => Some(build_evidence_package(ctx, detail, &note)),
        _ => None,
    };
    let mut annotations = input.annotations.clone();
    let accepts_work = release || hold.outcome(input.verb) == DecisionOutcome::ResumeTask;
    if input.verb == DecisionVerb::Approve
        && accepts_work
        && let Some(evidence) = load_evidence(ctx, detail)
    {
        annotations.unseen_wrong = evidence.wrong_claims_besides(&annotations.accepted_doubts);
    }
    Decision {
        decision: input.verb,
        kind: hold.kind,
        note,
        annotations,
        inputs: Vec::new(),
        release,
        effective_at: now.checked_add(undo_window).unwrap_or(Timestamp::MAX),
        digest: detail.digest.clone(),
        manifest: detail.bundle.manifest.clone(),
        evidence_package,
        expires_at,
        statement: None,
        signature: None,
    }
}

/// Returns false if another record has taken this one's number.
fn try_write_decision(ctx: &Context, attempt: &Attempt, record: &HoldRecord) -> Result<bool> {
    match records::append_decision_record(&ctx.workspace, &ctx.config, attempt, record) {
        Err(error) if records::is_record_written(&ctx.workspace, attempt, record) => {
            Err(error_after_decision(attempt, error))
        }
        result => result,
    }
}

/// Records the decision and applies it at once, with no window for an undo.
pub fn decide_and_apply(
    ctx: &Context,
    attempt: &Attempt,
    input: &DecisionInput,
) -> Result<AppliedDecision> {
    require_person()?;
    // A decision that a console made before it was killed comes first.
    apply_due_decisions(ctx, attempt, Timestamp::now())?;
    let (hold, number) = record_decision(ctx, attempt, input, Duration::ZERO)?;
    match apply_due_decisions(ctx, attempt, Timestamp::MAX) {
        Ok(updated) => require_applied(updated, hold, number),
        Err(error) if is_voided(ctx, attempt, &hold, number) => Err(error),
        Err(error) => Err(error_after_decision(attempt, error)),
    }
}

fn is_voided(ctx: &Context, attempt: &Attempt, hold: &HoldId, number: u32) -> bool {
    let item = ctx.queue().get(attempt);
    item.is_ok_and(|item| item.attempt.hold_history(hold).is_voided(number))
}

/// Returns the hold's decision `number` if it has taken effect, and otherwise says why it has not.
fn require_applied(attempt: Attempt, hold: HoldId, number: u32) -> Result<AppliedDecision> {
    let history = attempt.hold_history(&hold);
    if let DecisionState::Applied {
        made: recorded,
        next,
        ..
    } = &history.state
        && recorded.number == number
    {
        return Ok(AppliedDecision {
            decision: recorded.decision.clone(),
            next_request: next.clone(),
            hold,
            attempt,
        });
    }
    // An escalation leaves the hold open, for the owner to decide.
    if let Some(recorded) = &history.escalation
        && recorded.number == number
    {
        return Ok(AppliedDecision {
            decision: recorded.decision.clone(),
            next_request: None,
            hold,
            attempt,
        });
    }

    Err(match &history.reopen_reason {
        Some(ReopenReason::FilesChanged(changes)) => {
            let changes = ManifestChange::list_phrase(changes);
            Error::refused(say!("error.changed", id = hold, changes = changes))
        }
        Some(ReopenReason::ApplyFailed(error)) => {
            Error::invalid(say!("error.not_applied", id = hold, error = error))
        }
        Some(ReopenReason::SentBack(why)) => Error::refused(say!(
            "project.sent_back",
            id = hold,
            why = first_sentence(why)
        )),
        None => Error::refused(say!("error.undone", id = hold)),
    })
}

/// Takes back a decision that has not taken effect, and returns its hold and its verb. The undo
/// races the applier for the next number in the hold's history.
pub fn undo_decision(ctx: &Context, attempt: &Attempt) -> Result<(HoldId, DecisionVerb)> {
    require_person()?;
    loop {
        let current = ctx.queue().get(attempt)?.attempt;
        let Some((hold, recorded)) = undoable_decision(&current) else {
            return Err(Error::refused(say!(
                "error.nothing_to_undo",
                id = &current.id
            )));
        };
        let undo = HoldEvent::Undo {
            of: recorded.number,
        };
        if try_append_event(ctx, &current, &hold, undo)? {
            return Ok((hold, recorded.decision.decision));
        }
    }
}

fn undoable_decision(attempt: &Attempt) -> Option<(HoldId, &RecordedDecision)> {
    for (hold, history) in attempt.hold_histories() {
        if let DecisionState::Decided(recorded) = &history.state {
            return Some((hold, recorded));
        }
    }
    None
}

/// Rewords an error that came after the decision was on disk, so that it is not taken for a failure
/// to decide.
pub fn error_after_decision(attempt: &Attempt, error: Error) -> Error {
    Error::invalid(say!(
        "error.decision_stands",
        id = &attempt.id,
        error = error.cause
    ))
}

/// Returns a warning if the decision answers the question of who takes a task, and names nobody.
pub fn unrouted_answer_warning(ctx: &Context, applied: &AppliedDecision) -> Option<Phrase> {
    if applied.decision.decision != DecisionVerb::Answer {
        return None;
    }
    let choices = applied.attempt.intake()?.choices.as_ref()?;
    let task = ctx.queue().require_task(applied.attempt.task()?).ok()?;
    let routing = ctx
        .config
        .router()
        .reroute(&task.contract.goal, &applied.decision.note);
    if routing.is_ok_and(|routing| routing.target.is_some()) {
        return None;
    }
    Some(say!("hub.names_nobody", known = choices.join(", ")))
}

/// Returns the items that `ids` name, and those with an open hold of at least the age `older_than`.
/// Each item is returned once.
pub fn select_items_to_dismiss(
    ctx: &Context,
    ids: &[String],
    older_than: Option<Duration>,
) -> Result<Vec<Arc<QueueItem>>> {
    let queue = ctx.queue();
    let mut items = Vec::new();
    for id in ids {
        items.push(queue.resolve(id)?);
    }
    if let Some(age) = older_than
        && let Ok(cutoff) = Timestamp::now().checked_sub(age)
    {
        for item in queue.open_holds() {
            if item.has_stale_hold(cutoff) {
                items.push(item);
            }
        }
    }

    let mut distinct_ids = HashSet::new();
    items.retain(|item| distinct_ids.insert(item.attempt.id.clone()));
    Ok(items)
}
