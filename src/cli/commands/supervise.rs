//! `sophie supervise` (hidden): runs the attempts that its dispatcher hands it, or the one named.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::cli::invocation::Invocation;
use crate::cli::output::CommandOutcome;
use crate::run::handover::{Handover, take_attempts};
use crate::task::control::supervise_request;

#[derive(clap::Args)]
pub struct SuperviseArgs {
    request: Option<PathBuf>,
}

pub fn run(invocation: &Invocation, args: SuperviseArgs) -> Result<CommandOutcome> {
    // The settings are read for each attempt, since they may have changed.
    let supervise = |handover| supervise_request(&invocation.open_context()?, &handover);
    match args.request {
        Some(request) => supervise(Handover {
            request,
            fallback: None,
            slots: Vec::new(),
        })?,
        None => take_attempts(supervise)?,
    }
    Ok(CommandOutcome::Yes)
}
