//! `sophie workers`: lists the workers on other machines, and exits 1 if a runner has none.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::RunnerName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::cli::layout::print_table;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::engine::remote_workers::list_worker_pools;
use crate::queue::context::Context;
use crate::run::remote::protocol::{WorkerPool, WorkerPresence};

/// One remote runner and its workers.
#[derive(Serialize)]
struct PoolJson<'a> {
    runner: &'a RunnerName,
    remote_runner: &'a RunnerName,
    nats: String,
    workers: &'a [WorkerPresence],
    /// Why the workers could not be listed.
    error: Option<String>,
}

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let pools = list_worker_pools(ctx);
    let warnings: Vec<Phrase> = pools.iter().filter_map(WorkerPool::warning).collect();
    for warning in &warnings {
        out.warn(warning);
    }

    if out.json {
        let json: Vec<_> = pools.iter().map(|pool| pool_json(pool, out.lang)).collect();
        out.print_json(&json)?;
    } else {
        print_workers(&pools, out)?;
    }
    Ok(CommandOutcome::yes_if(warnings.is_empty()))
}

fn pool_json(pool: &WorkerPool, lang: Lang) -> PoolJson<'_> {
    PoolJson {
        runner: &pool.runner,
        remote_runner: &pool.queue,
        nats: pool.server.to_string(),
        workers: pool.workers.as_deref().unwrap_or_default(),
        error: pool.workers.as_ref().err().map(|error| error.text(lang)),
    }
}

fn print_workers(pools: &[WorkerPool], out: CliOutput) -> Result<()> {
    let now = Timestamp::now();
    let mut rows = Vec::new();
    for pool in pools {
        for (_, cells) in pool.worker_rows(now) {
            rows.push(cells.iter().map(|cell| cell.text(out.lang)).collect());
        }
    }
    let if_empty = if pools.is_empty() {
        say!("remote.all_local")
    } else {
        say!("remote.present", n = 0)
    };
    print_table(&say!("remote.columns"), rows, &if_empty, out)
}
