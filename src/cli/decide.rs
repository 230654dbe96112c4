//! The decisions, which take effect at once here, and `verify`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::args::{DecideArgs, DecisionOptions};
use super::out::{CliOutput, CommandOutcome};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::decision::apply::{load_release_detail, resend_decision};
use crate::decision::decide::{
    AppliedDecision, DecisionInput, decide_and_apply, error_after_decision,
    select_items_to_dismiss, undo_decision, unrouted_answer_warning,
};
use crate::decision::export;
use crate::document::decision::{DecisionVerb, LaneNotification};
use crate::document::signed_statement::DecisionStatement;
use crate::notify::spawn_notifier;
use crate::queue::context::Context;

fn decision_from_args(verb: DecisionVerb, terms: DecisionOptions) -> DecisionInput {
    let (note, at_terminal) = (
        terms.message.unwrap_or_default(),
        io::stderr().is_terminal(),
    );
    DecisionInput {
        verb,
        note,
        seen_digest: terms.digest,
        seen_kind: None,
        expires_after: None,
        may_prompt: at_terminal,
    }
}

fn describe_applied(applied: &AppliedDecision, out: CliOutput) -> (Value, Phrase) {
    let AppliedDecision {
        hold,
        decision,
        next_request: next,
        attempt,
    } = applied;
    if let Some((_, LaneNotification::Failed(error))) =
        &attempt.hold_history(hold).lane_notification
    {
        out.warn(&say!("problem.undelivered", id = hold, error = error));
    }
    let value = json!({
        "id": hold, "request_id": attempt.id, "decision": decision.decision, "kind": decision.kind,
        "digest": decision.digest, "release": decision.release, "next_request_id": next,
        "expires_at": decision.expires_at, "signed": decision.signature.is_some(),
    });
    (value, decision.applied_message(hold, next.as_ref()))
}

pub fn run_decision(
    ctx: &Context,
    verb: DecisionVerb,
    what: DecideArgs,
    out: CliOutput,
) -> Result<CommandOutcome> {
    decide_and_report(ctx, &what.id.id, &decision_from_args(verb, what.terms), out)
}

pub fn run_approve(
    ctx: &Context,
    what: DecideArgs,
    expires: Option<Duration>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    decide_and_report(
        ctx,
        &what.id.id,
        &DecisionInput {
            expires_after: expires,
            ..decision_from_args(DecisionVerb::Approve, what.terms)
        },
        out,
    )
}

fn decide_and_report(
    ctx: &Context,
    id: &str,
    order: &DecisionInput,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let applied = decide_and_apply(ctx, &ctx.queue().resolve(id)?.attempt, order)?;
    unrouted_answer_warning(ctx, &applied)
        .iter()
        .for_each(|why| out.warn(why));
    let (value, phrase) = describe_applied(&applied, out);
    let answer = out
        .print_result(&value, &phrase)
        .map_err(|error| error_after_decision(&applied.attempt, error));
    if let Some(Err(error)) =
        (order.verb == DecisionVerb::Escalate).then(|| spawn_notifier(ctx, &applied.attempt))
    {
        out.warn(&error.cause);
    }
    answer
}

/// One id gives one JSON object, as the other decisions do. Several, or an age, give an array.
pub fn run_dismiss(
    ctx: &Context,
    ids: &[String],
    older_than: Option<Duration>,
    terms: DecisionOptions,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let order = decision_from_args(DecisionVerb::Dismiss, terms);
    let (mut values, mut answer) = (Vec::new(), CommandOutcome::Yes);
    for item in select_items_to_dismiss(ctx, ids, older_than)? {
        let (value, phrase) = match decide_and_apply(ctx, &item.attempt, &order) {
            Ok(applied) => describe_applied(&applied, out),
            // One hold that someone else has just closed is no reason to leave the rest.
            Err(Error {
                kind: ErrorKind::Refused,
                cause,
                ..
            }) if ids.len() != 1 => {
                out.warn(&cause);
                answer = CommandOutcome::No;
                continue;
            }
            Err(error) => return Err(error),
        };
        values.push(value);
        if !out.json {
            out.print_phrase(&phrase)?;
        }
    }
    match values.as_slice() {
        [value] if out.json && ids.len() == 1 => out.print_json(value)?,
        _ if out.json => out.print_json(&values)?,
        [] if answer == CommandOutcome::Yes => out.print_phrase(&say!("cli.nothing_to_dismiss"))?,
        _ => {}
    }
    Ok(answer)
}

pub fn run_undo(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let (hold, verb) = undo_decision(ctx, &ctx.queue().resolve(id)?.attempt)?;
    out.print_result(
        &json!({ "id": hold, "undone": verb }),
        &say!("done.undone", verb = verb.label(), id = &hold),
    )
}

pub fn run_resend(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let hold = resend_decision(ctx, &ctx.queue().resolve(id)?.attempt)?;
    out.print_result(
        &json!({ "id": hold, "sent": true }),
        &say!("done.resent", id = &hold),
    )
}

pub fn run_verify(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let detail = load_release_detail(ctx, &ctx.queue().resolve(id)?.attempt)?;
    let about = json!({ "request_id": detail.item.attempt.id, "digest": detail.digest, "changes": detail.changes_since_decision() });
    report_verification(&detail.verify_release(), about, out)
}

pub fn run_verify_proof(
    id: &str,
    dir: &Path,
    signers: &Path,
    workspace: Option<&str>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let checked = export::verify_proof(id, dir, signers, workspace)?;
    let field = |key| DecisionStatement(&checked.statement).field(key);
    let about = json!({ "request_id": field("request_id"), "digest": field("digest"), "changes": checked.changes });
    report_verification(&checked.release, about, out)
}

fn report_verification(
    release: &Result<Phrase, Phrase>,
    mut value: Value,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let (Ok(phrase) | Err(phrase)) = release;
    (value["released"], value["reason"]) = (release.is_ok().into(), phrase.code().into());
    value["message"] = phrase.text(out.lang).into();
    out.print_result(&value, phrase).map(|_| {
        if release.is_ok() {
            CommandOutcome::Yes
        } else {
            CommandOutcome::No
        }
    })
}
