//! Workers on other machines, from both sides: being such a worker (`sophie worker`), and
//! following the workers that serve this workspace.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{process, thread};

use rustix::system::uname;

use crate::base::error::{Error, Result};
use crate::base::id::{RunnerName, WorkerName};
use crate::base::phrase::{Phrase, say};
use crate::queue::context::Context;
use crate::run::remote::protocol::{HEARTBEAT_INTERVAL, WorkerPool};
use crate::run::remote::{self, Heartbeats, NatsAccess, WorkerConfig};
use crate::run::sandbox;
use crate::workspace::config::Config;
use crate::workspace::runner_choice;

/// Takes attempts from a hub and runs them on `runner`, until this process is told to stop.
pub fn serve_as_remote_worker(
    ctx: &Context,
    access: NatsAccess,
    runner: &RunnerName,
    name: Option<WorkerName>,
    slots: NonZeroU16,
    on_event: &dyn Fn(Result<Phrase>),
) -> Result<()> {
    ctx.config.require_valid()?;
    let runner =
        runner_choice::resolve_by_name(&ctx.config, runner, None).map_err(Error::invalid)?;
    if runner.is_remote() || runner.is_manual() {
        let cause = say!("error.not_servable", runner = &runner.name);
        return Err(Error::invalid(cause));
    }
    if runner.sandboxed {
        sandbox::checked_writable_paths(&ctx.workspace, &ctx.config, &runner)
            .map_err(Error::invalid)?;
    }

    let name = match name {
        Some(name) => name,
        None => default_worker_name()?,
    };
    let worker = WorkerConfig {
        home: &ctx.workspace,
        name,
        lang: ctx.lang,
        runner,
        access,
        slots,
        on_event,
    };
    remote::run_remote_worker(worker).map_err(|error| Error::invalid(error.cause))
}

/// `host:pid`.
fn default_worker_name() -> Result<WorkerName> {
    let system = uname();
    let host = system.nodename().to_string_lossy();
    WorkerName::new(&format!("{host}:{}", process::id())).map_err(Error::invalid)
}

/// Runs one attempt that a worker has taken from a hub and unpacked in `dir`.
pub fn perform_remote_attempt(
    ctx: &Context,
    runner: &RunnerName,
    dir: &Path,
    hidden: &[PathBuf],
) -> Result<()> {
    remote::perform_order(&ctx.workspace, &ctx.config, runner, dir, hidden, ctx.lang)
}

/// Returns the workers of each runner on other machines.
pub fn list_worker_pools(ctx: &Context) -> Vec<WorkerPool> {
    poll_worker_pools(&ctx.config, &mut Heartbeats::default())
}

fn poll_worker_pools(config: &Config, heartbeats: &mut Heartbeats) -> Vec<WorkerPool> {
    let names = config.settings.runners.keys();
    names
        .filter_map(|name| runner_choice::resolve_by_name(config, name, None).ok())
        .filter_map(|runner| heartbeats.worker_pool(&runner))
        .collect()
}

/// Follows the workers' heartbeats on a thread of its own. It connects to nothing until it is given
/// settings that name a runner on other machines.
pub(super) struct WorkerMonitor {
    settings_updates: Sender<Context>,
    pub worker_pools: Vec<WorkerPool>,
}

impl WorkerMonitor {
    pub fn new(on_polled: impl Fn(Vec<WorkerPool>) + Send + 'static) -> Self {
        let (settings_updates, receiver) = mpsc::channel();
        thread::spawn(move || monitor_workers(&receiver, on_polled));
        Self {
            settings_updates,
            worker_pools: Vec::new(),
        }
    }

    pub fn update_settings(&self, ctx: &Context) {
        let _ = self.settings_updates.send(ctx.clone());
    }
}

/// Polls once in each heartbeat interval and after each update, until the monitor is dropped.
fn monitor_workers(settings_updates: &Receiver<Context>, on_polled: impl Fn(Vec<WorkerPool>)) {
    let mut heartbeats = Heartbeats::default();
    let Ok(mut ctx) = settings_updates.recv() else {
        return;
    };
    loop {
        let pools = poll_worker_pools(&ctx.config, &mut heartbeats);
        let timeout = if pools.is_empty() {
            Duration::MAX
        } else {
            HEARTBEAT_INTERVAL
        };
        on_polled(pools);

        match settings_updates.recv_timeout(timeout) {
            Ok(updated) => ctx = updated,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
