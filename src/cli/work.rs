//! Giving a workspace work, and steering that work.

use std::path::Path;

use serde_json::json;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::id::{AgentName, GoalId, LaneName};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::queue::context::Context;
use crate::task::cancel::cancel_by_id;
use crate::task::control::{
    register_request, retry_attempt, set_dispatch_paused, set_workspace_trusted,
};

pub fn run_trust(ctx: &Context, trusted: bool, out: CliOutput) -> Result<CommandOutcome> {
    set_workspace_trusted(ctx, trusted)?;
    let dir = ctx.workspace.root().display();
    out.print_result(
        &json!({ "trusted": trusted }),
        &if trusted {
            say!("cli.trusted", dir = dir)
        } else {
            say!("cli.untrusted", dir = dir)
        },
    )
}

pub fn run_register(
    ctx: &Context,
    lane: &LaneName,
    goal: &GoalId,
    file: &Path,
    to: Option<AgentName>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let (registration, refusal) = register_request(
        ctx,
        lane,
        goal,
        &super::input::read_file_or_stdin(file)?,
        to,
    )?;
    refusal.inspect(|refusal| out.warn(refusal));
    out.print_result(
        &registration,
        &say!(
            "cli.registered",
            result = registration.result.label(),
            id = &registration.request_id
        ),
    )
}

pub fn run_cancel(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let id = cancel_by_id(ctx, id)?;
    out.print_result(
        &json!({ "request_id": id, "cancelled": true }),
        &say!("done.cancelled", id = &id),
    )
}

pub fn run_retry(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let registration = retry_attempt(ctx, &ctx.queue().resolve(id)?.attempt)?;
    out.print_result(
        &registration,
        &say!("done.retried", id = &registration.request_id),
    )
}

pub fn run_set_paused(ctx: &Context, paused: bool, out: CliOutput) -> Result<CommandOutcome> {
    set_dispatch_paused(ctx, paused)?;
    out.print_result(
        &json!({ "paused": paused }),
        &if paused {
            say!("done.paused")
        } else {
            say!("done.resumed")
        },
    )
}
