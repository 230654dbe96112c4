//! `sophie worker`: runs attempts for a hub on another machine, and prints a line for each event.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::id::{RunnerName, WorkerName};
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::cli::flags::clap_parser;
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::panic::exit_on_panic;
use crate::config::settings::nats_address::NatsAddress;
use crate::engine::remote_workers::serve_as_remote_worker;
use crate::run::remote::NatsAccess;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// The server, such as nats://hub:4222 or tls://me@hub:4222; a password or token is read from $NATS_PASSWORD
    #[arg(long, value_name = "URL")]
    nats: String,
    /// The runner to run, as this folder's settings have it; it also names the queue
    #[arg(long, value_name = "NAME", value_parser = clap_parser(RunnerName::new))]
    runner: RunnerName,
    /// How many attempts to run at once
    #[arg(long, value_name = "N", default_value = "1")]
    slots: NonZeroU16,
    /// What the hub calls this worker [default: the host's name and the process id]
    #[arg(long, value_parser = clap_parser(WorkerName::new))]
    name: Option<WorkerName>,
    /// A NATS credentials file, or a file with an NKey seed
    #[arg(long, value_name = "FILE")]
    nats_creds: Option<PathBuf>,
    /// The certificate of the authority that has signed the server's; it makes TLS a must
    #[arg(long, value_name = "FILE")]
    nats_ca: Option<PathBuf>,
    /// This worker's own certificate
    #[arg(long, value_name = "FILE", requires = "nats_key")]
    nats_cert: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long, value_name = "FILE", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

#[derive(Serialize)]
struct EventJson {
    at: Timestamp,
    event: &'static str,
    message: String,
}

pub fn run(invocation: &Invocation, args: WorkerArgs, out: CliOutput) -> Result<CommandOutcome> {
    let workspace = match invocation.open_workspace() {
        Ok(workspace) => workspace,
        // A built-in runner needs no settings, so any folder will do unless one was named.
        Err(_) if invocation.named_workspace.is_none() => Workspace::open(Path::new("."))?,
        Err(error) => return Err(error),
    };
    let ctx = invocation.context_for(workspace)?;
    exit_on_panic();

    let access = NatsAccess {
        address: parse_server_address(&args.nats)?,
        key_env: None,
        creds: args.nats_creds,
        ca: args.nats_ca,
        cert: args.nats_cert,
        key: args.nats_key,
    };
    let on_event = |event: Result<Phrase>| match event {
        Ok(event) => print_event(&event, out),
        Err(error) => out.warn(&error.cause),
    };
    serve_as_remote_worker(&ctx, access, &args.runner, args.name, args.slots, &on_event)?;
    Ok(CommandOutcome::Yes)
}

/// Parses `--nats` here and not in clap, whose error would repeat a password in the value.
fn parse_server_address(url: &str) -> Result<NatsAddress> {
    NatsAddress::parse(url).ok_or_else(|| {
        let cause = say!("problem.not_a_server");
        Error::invalid(say!("error.bad_file", place = "--nats", cause = cause))
    })
}

fn print_event(event: &Phrase, out: CliOutput) {
    let json = EventJson {
        at: Timestamp::now(),
        event: event.code(),
        message: event.text(out.lang),
    };
    let time = format_date_time(json.at, &TimeZone::system());
    let line = Phrase::verbatim(format!("{time}  {}", json.message));
    // The worker goes on even if its output cannot be written.
    let _ = out.print_result(&json, &line);
}
