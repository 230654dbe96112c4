//! `sophie supervise` (hidden): the supervisor of one attempt. A dispatcher starts it.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::id::RunnerName;
use crate::cli::flags::clap_parser;
use crate::cli::output::CommandOutcome;
use crate::queue::context::Context;
use crate::task::control::supervise_request;

#[derive(clap::Args)]
pub struct SuperviseArgs {
    request: PathBuf,
    /// The runner that takes the attempt in place of its own
    #[arg(long, value_parser = clap_parser(RunnerName::new))]
    fallback: Option<RunnerName>,
}

pub fn run(ctx: &Context, args: SuperviseArgs) -> Result<CommandOutcome> {
    supervise_request(ctx, &args.request, args.fallback.as_ref())?;
    Ok(CommandOutcome::Yes)
}
