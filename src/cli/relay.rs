//! Decides whether a command runs in this process or in the supervisor.
//!
//! A sandboxed worker cannot write the queue or the memory. For a few commands it sends its
//! arguments to its supervisor, which runs them again with `--relayed`.

use std::env;

use super::args::CliCommand;
use super::commands::fact::FactCommand;
use super::commands::journal::JournalCommand;
use super::environment::first_env_var;
use super::invocation::Invocation;
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::run::relay::run_via_supervisor;
use crate::run::remote::WORKER_DIR_ENV;

/// Returns the exit status if the supervisor has run the command, and None if this process is to
/// run it. Fails if the command may not run from here at all.
pub fn relay_if_sandboxed(
    command: Option<&CliCommand>,
    invocation: &Invocation,
) -> Result<Option<u8>> {
    if !command.is_some_and(can_be_relayed) {
        if invocation.is_relayed {
            return Err(Error::invalid(say!("error.inside_worker")));
        }
        return Ok(None);
    }
    let is_on_remote_worker = first_env_var(&[WORKER_DIR_ENV]).is_some();
    if is_on_remote_worker {
        return Err(Error::invalid(say!("error.far_from_hub")));
    }
    if invocation.is_relayed {
        return Ok(None);
    }

    let workspace = invocation.open_workspace()?;
    let arguments = env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    match run_via_supervisor(&workspace, arguments, invocation.out.lang) {
        Some(status) => Ok(Some(status?)),
        None => Ok(None),
    }
}

/// Whether the command writes to the workspace and is one that a worker may use.
fn can_be_relayed(command: &CliCommand) -> bool {
    matches!(
        command,
        CliCommand::Submit(_)
            | CliCommand::Ask(_)
            | CliCommand::Journal(JournalCommand::Add(_))
            | CliCommand::Fact(FactCommand::Set { .. } | FactCommand::Unset { .. })
    )
}
