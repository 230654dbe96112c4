//! `sophie land` (hidden): lands the change of an approval that is being applied.

use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::cli::flags::IdArg;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::run::project::landing::land;

pub fn run(ctx: &Context, args: IdArg, out: CliOutput) -> Result<CommandOutcome> {
    let id = RequestId::new(&args.id).map_err(Error::invalid)?;
    let Some(item) = ctx.queue().get_by_id(&id) else {
        return Err(Error::invalid(say!("error.gone", path = &id)));
    };
    out.print_json(&land(ctx, &item.attempt)?)?;
    Ok(CommandOutcome::Yes)
}
