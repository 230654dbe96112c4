//! `sophie completions`: prints a shell's completion script.

use crate::base::error::Result;
use crate::cli::help::public_command;
use crate::cli::output::{CliOutput, CommandOutcome};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: CompletionsArgs, out: CliOutput) -> Result<CommandOutcome> {
    // The generator panics if its reader goes away, so it writes to a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut public_command(), "sophie", &mut script);
    out.print_document(&script)?;
    Ok(CommandOutcome::Yes)
}
