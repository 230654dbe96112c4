//! `sophie mcp`: starts the MCP server on standard input and output.

use crate::base::error::Result;
use crate::cli::invocation::Invocation;
use crate::cli::output::CommandOutcome;
use crate::mcp::serve;

pub fn run(invocation: &Invocation) -> Result<CommandOutcome> {
    serve(invocation.open_workspace()?, invocation.out.lang)?;
    Ok(CommandOutcome::Yes)
}
