//! `worker` and `workers`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::args::clap_parser;
use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::{Error, Result};
use crate::base::id::{RunnerName, WorkerName};
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::config::settings::nats_address::NatsAddress;
use crate::engine::remote_workers::{list_worker_pools, serve_as_remote_worker};
use crate::queue::context::Context;
use crate::run::remote::NatsAccess;
use crate::run::remote::protocol::WorkerPool;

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

pub fn run_worker(ctx: &Context, args: WorkerArgs, out: CliOutput) -> Result<CommandOutcome> {
    super::panic::exit_on_panic();
    let WorkerArgs {
        nats,
        runner,
        slots,
        name,
        nats_creds: creds,
        nats_ca: ca,
        nats_cert: cert,
        nats_key: key,
    } = args;
    // It is read here, since the parser's own error would repeat a password.
    let unfit = || {
        Error::invalid(say!(
            "error.bad_file",
            place = "--nats",
            cause = say!("problem.not_a_server")
        ))
    };
    let access = NatsAccess {
        address: NatsAddress::parse(&nats).ok_or_else(unfit)?,
        key_env: None,
        creds,
        ca,
        cert,
        key,
    };
    let tell = |event: Result<Phrase>| match event {
        Ok(what) => {
            let (at, message) = (Timestamp::now(), what.text(out.lang));
            let line = Phrase::verbatim(format!(
                "{}  {message}",
                format_date_time(at, &TimeZone::system())
            ));
            let _ = out.print_result(
                &json!({ "at": at, "event": what.code(), "message": message }),
                &line,
            );
        }
        Err(error) => out.warn(&error.cause),
    };
    serve_as_remote_worker(ctx, access, &runner, name, slots, &tell).map(|()| CommandOutcome::Yes)
}

/// The answer is no if a runner has no worker.
pub fn run_workers(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let (crews, now) = (list_worker_pools(ctx), Timestamp::now());
    let warnings: Vec<_> = crews.iter().filter_map(WorkerPool::warning).collect();
    warnings.iter().for_each(|warning| out.warn(warning));
    if out.json {
        let of_crew = |crew: &WorkerPool| {
            let error = crew.workers.as_ref().err().map(|why| why.text(out.lang));
            let workers = crew.workers.as_deref().unwrap_or_default();
            json!({ "runner": crew.runner, "remote_runner": crew.queue, "nats": crew.server.to_string(), "workers": workers, "error": error })
        };
        out.print_json(&crews.iter().map(of_crew).collect::<Vec<_>>())?;
    } else {
        let rows = crews
            .iter()
            .flat_map(|crew| crew.worker_rows(now))
            .map(|(_, cells)| cells.map(|cell| cell.text(out.lang)).into());
        let none = if crews.is_empty() {
            say!("remote.all_local")
        } else {
            say!("remote.present", n = 0)
        };
        print_table(&say!("remote.columns"), rows.collect(), &none, out)?;
    }
    Ok(if warnings.is_empty() {
        CommandOutcome::Yes
    } else {
        CommandOutcome::No
    })
}
