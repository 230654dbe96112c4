//! `sophie call-endpoint` (hidden): the worker of the endpoint runner. It reads what to send from
//! standard input, and prints the model's answer as one JSON event a line.

use std::io;
use std::path::Path;

use crate::base::error::{IoResultExt, Result};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::run::runners::chat::stream_completion;

#[derive(clap::Args)]
pub struct CallEndpointArgs {
    url: String,
    #[arg(long)]
    key_env: Option<String>,
}

pub fn run(args: CallEndpointArgs, out: CliOutput) -> Result<CommandOutcome> {
    let body = io::read_to_string(io::stdin()).at(Path::new("stdin"))?;
    stream_completion(
        &args.url,
        args.key_env.as_deref(),
        &body,
        out.lang,
        |event| {
            // Only the supervisor reads these lines, so there is nobody to tell of a failed write.
            let _ = out.print_line(event);
        },
    );
    Ok(CommandOutcome::Yes)
}
