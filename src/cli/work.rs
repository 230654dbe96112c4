//! Giving a workspace work, and steering that work.

use std::path::Path;

use serde_json::json;

use super::out::{Answer, Out};
use crate::model::error::Result;
use crate::model::id::{AgentName, GoalId, LaneName};
use crate::model::phrase::say;
use crate::model::words::Vocabulary;
use crate::ops::Ops;

pub fn trust(ops: &Ops, trusted: bool, out: Out) -> Result<Answer> {
    ops.trust(trusted)?;
    let dir = ops.workspace.root().display();
    out.report(
        &json!({ "trusted": trusted }),
        &if trusted { say!("cli.trusted", dir = dir) } else { say!("cli.untrusted", dir = dir) },
    )
}

pub fn register(
    ops: &Ops,
    lane: &LaneName,
    goal: &GoalId,
    file: &Path,
    to: Option<AgentName>,
    out: Out,
) -> Result<Answer> {
    let (registration, refusal) = ops.register(lane, goal, &super::input::read_file(file)?, to)?;
    refusal.inspect(|refusal| out.warn(refusal));
    out.report(
        &registration,
        &say!("cli.registered", result = registration.result.label(), id = &registration.request_id),
    )
}

pub fn cancel(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let id = ops.cancel_named(id)?;
    out.report(&json!({ "request_id": id, "cancelled": true }), &say!("done.cancelled", id = &id))
}

pub fn retry(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let registration = ops.retry(&ops.find(id)?.attempt)?;
    out.report(&registration, &say!("done.retried", id = &registration.request_id))
}

pub fn pause(ops: &Ops, paused: bool, out: Out) -> Result<Answer> {
    ops.set_paused(paused)?;
    out.report(&json!({ "paused": paused }), &if paused { say!("done.paused") } else { say!("done.resumed") })
}
