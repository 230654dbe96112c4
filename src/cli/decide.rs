//! The decisions, which take effect at once here, and `verify`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::args::{Decide, Terms};
use super::out::{Answer, Out};
use crate::model::decision::{Delivery, Verb};
use crate::model::error::{Class, Error, Result};
use crate::model::phrase::{Phrase, say};
use crate::model::statement::Statement;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::decide::{Applied, Order, decision_stands};
use crate::ops::export;

fn order(verb: Verb, terms: Terms) -> Order {
    let (note, at_terminal) = (terms.message.unwrap_or_default(), io::stderr().is_terminal());
    Order { verb, note, digest: terms.digest, kind: None, expires: None, at_terminal }
}

fn told(applied: &Applied, out: Out) -> (Value, Phrase) {
    let Applied { hold, decision, next, attempt } = applied;
    if let Some((_, Delivery::Failed(error))) = &attempt.history(hold).delivery {
        out.warn(&say!("problem.undelivered", id = hold, error = error));
    }
    let value = json!({
        "id": hold, "request_id": attempt.id, "decision": decision.decision, "kind": decision.kind,
        "digest": decision.digest, "release": decision.release, "next_request_id": next,
        "expires_at": decision.expires_at, "signed": decision.signature.is_some(),
    });
    (value, decision.done(hold, next.as_ref()))
}

pub fn one(ops: &Ops, verb: Verb, what: Decide, out: Out) -> Result<Answer> {
    give(ops, &what.id.id, &order(verb, what.terms), out)
}

pub fn approve(ops: &Ops, what: Decide, expires: Option<Duration>, out: Out) -> Result<Answer> {
    give(ops, &what.id.id, &Order { expires, ..order(Verb::Approve, what.terms) }, out)
}

fn give(ops: &Ops, id: &str, order: &Order, out: Out) -> Result<Answer> {
    let applied = ops.decide_now(&ops.find(id)?.attempt, order)?;
    ops.still_unrouted(&applied).iter().for_each(|why| out.warn(why));
    let (value, phrase) = told(&applied, out);
    let answer = out.report(&value, &phrase).map_err(|error| decision_stands(&applied.attempt, error));
    if let Some(Err(error)) = (order.verb == Verb::Escalate).then(|| ops.notify_now(&applied.attempt)) {
        out.warn(&error.cause);
    }
    answer
}

/// One id gives one JSON object, as the other decisions do. Several, or an age, give an array.
pub fn dismiss(ops: &Ops, ids: &[String], older_than: Option<Duration>, terms: Terms, out: Out) -> Result<Answer> {
    let order = order(Verb::Dismiss, terms);
    let (mut values, mut answer) = (Vec::new(), Answer::Yes);
    for item in ops.to_dismiss(ids, older_than)? {
        let (value, phrase) = match ops.decide_now(&item.attempt, &order) {
            Ok(applied) => told(&applied, out),
            // One hold that someone else has just closed is no reason to leave the rest.
            Err(Error { class: Class::Refused, cause }) if ids.len() != 1 => {
                out.warn(&cause);
                answer = Answer::No;
                continue;
            }
            Err(error) => return Err(error),
        };
        values.push(value);
        if !out.json {
            out.say(&phrase)?;
        }
    }
    match values.as_slice() {
        [value] if out.json && ids.len() == 1 => out.json(value)?,
        _ if out.json => out.json(&values)?,
        [] if answer == Answer::Yes => out.say(&say!("cli.nothing_to_dismiss"))?,
        _ => {}
    }
    Ok(answer)
}

pub fn undo(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let (hold, verb) = ops.undo(&ops.find(id)?.attempt)?;
    out.report(&json!({ "id": hold, "undone": verb }), &say!("done.undone", verb = verb.label(), id = &hold))
}

pub fn resend(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let hold = ops.resend(&ops.find(id)?.attempt)?;
    out.report(&json!({ "id": hold, "sent": true }), &say!("done.resent", id = &hold))
}

pub fn verify(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let detail = ops.verify(&ops.find(id)?.attempt)?;
    let about = json!({ "request_id": detail.item.attempt.id, "digest": detail.digest, "changes": detail.changes() });
    verified(&detail.release(), about, out)
}

pub fn verify_proof(id: &str, dir: &Path, signers: &Path, workspace: Option<&str>, out: Out) -> Result<Answer> {
    let checked = export::verify_proof(id, dir, signers, workspace)?;
    let field = |key| Statement(&checked.statement).field(key);
    let about = json!({ "request_id": field("request_id"), "digest": field("digest"), "changes": checked.changes });
    verified(&checked.release, about, out)
}

fn verified(release: &Result<Phrase, Phrase>, mut value: Value, out: Out) -> Result<Answer> {
    let (Ok(phrase) | Err(phrase)) = release;
    (value["released"], value["reason"]) = (release.is_ok().into(), phrase.code().into());
    value["message"] = phrase.text(out.lang).into();
    out.report(&value, phrase).map(|_| if release.is_ok() { Answer::Yes } else { Answer::No })
}
