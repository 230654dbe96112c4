//! `sophie undo`: takes back a decision that was made in the console and is not applied yet.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::HoldId;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::decide::undo_decision;
use crate::document::decision::DecisionVerb;
use crate::queue::context::Context;

#[derive(Serialize)]
struct UndoJson<'a> {
    id: &'a HoldId,
    undone: DecisionVerb,
}

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let item = ctx.queue().resolve(&args.id)?;
    let (hold, verb) = undo_decision(ctx, &item.attempt)?;
    let json = UndoJson {
        id: &hold,
        undone: verb,
    };
    out.print_result(&json, &say!("done.undone", verb = verb.label(), id = &hold))?;
    Ok(CommandOutcome::Yes)
}
