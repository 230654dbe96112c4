//! `sophie cancel`: stops an attempt that is queued or running.

use serde::Serialize;

use super::revert::warn_of_left_changes;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::cancel::cancel_by_id;

#[derive(Serialize)]
struct CancelJson<'a> {
    request_id: &'a RequestId,
    cancelled: bool,
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let id = cancel_by_id(ctx, &args.id)?;
    let json = CancelJson {
        request_id: &id,
        cancelled: true,
    };
    out.print_result(&json, &say!("done.cancelled", id = &id))?;
    if let Some(item) = ctx.queue().get_by_id(&id) {
        warn_of_left_changes(ctx, &item.attempt, out);
    }
    Ok(CommandOutcome::Yes)
}
