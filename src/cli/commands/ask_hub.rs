//! `sophie ask-hub` (hidden): gives standard input to the hub's model, and prints the call's record.

use crate::base::error::Result;
use crate::cli::input::text_or_stdin;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::{Context, require_person};
use crate::task::model::call::call_model;

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    require_person()?;
    out.print_json(&call_model(ctx, &text_or_stdin("-".into())?))?;
    Ok(CommandOutcome::Yes)
}
