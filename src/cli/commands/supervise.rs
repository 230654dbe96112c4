//! `sophie supervise` (hidden): the supervisor of one attempt. A dispatcher starts it.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::cli::output::CommandOutcome;
use crate::queue::context::Context;
use crate::task::control::supervise_request;

#[derive(clap::Args)]
pub struct SuperviseArgs {
    request: PathBuf,
}

pub fn run(ctx: &Context, args: SuperviseArgs) -> Result<CommandOutcome> {
    supervise_request(ctx, &args.request)?;
    Ok(CommandOutcome::Yes)
}
