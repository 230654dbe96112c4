//! `sophie register`: puts a bare request in an inbox, as the next revision of its goal.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::id::{AgentName, GoalId, LaneName};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::cli::flags::clap_parser;
use crate::cli::input::read_file_or_stdin;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::task::control::register_request;

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// The name that the revisions of this work share
    #[arg(long, value_parser = clap_parser(GoalId::new))]
    goal: GoalId,
    /// A Markdown file, or - for standard input
    #[arg(long, value_name = "FILE")]
    body: PathBuf,
    /// The agent to do it
    #[arg(long, value_name = "AGENT", value_parser = clap_parser(AgentName::new))]
    to: Option<AgentName>,
    /// The lane whose inbox gets it
    #[arg(long, default_value = "main", value_parser = clap_parser(LaneName::new))]
    lane: LaneName,
}

pub fn run(ctx: &Context, args: RegisterArgs, out: CliOutput) -> Result<CommandOutcome> {
    let body = read_file_or_stdin(&args.body)?;
    let (registration, warning) = register_request(ctx, &args.lane, &args.goal, &body, args.to)?;
    if let Some(warning) = &warning {
        out.warn(warning);
    }

    let summary = say!(
        "cli.registered",
        result = registration.result.label(),
        id = &registration.request_id
    );
    out.print_result(&registration, &summary)?;
    Ok(CommandOutcome::Yes)
}
