//! `sophie resend`: gives a decision to the lane's `on_decision` command again.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::HoldId;
use crate::base::phrase::say;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::apply::resend_decision;
use crate::queue::context::Context;

#[derive(Serialize)]
struct ResendJson<'a> {
    id: &'a HoldId,
    sent: bool,
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    let hold = resend_decision(ctx, &item.attempt)?;
    let json = ResendJson {
        id: &hold,
        sent: true,
    };
    out.print_result(&json, &say!("done.resent", id = &hold))?;
    Ok(CommandOutcome::Yes)
}
