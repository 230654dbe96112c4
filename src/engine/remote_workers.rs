//! Serving another machine's queue, and knowing who serves this one's.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use crate::base::error::{Error, Result};
use crate::base::id::{RunnerName, WorkerName};
use crate::base::phrase::{Phrase, say};
use crate::queue::context::Context;
use crate::run::remote::protocol::{HEARTBEAT_INTERVAL, WorkerPool};
use crate::run::remote::{self, Heartbeats, NatsAccess, WorkerConfig};
use crate::run::sandbox;
use crate::workspace::runner_choice;

/// One for each runner on other machines.
pub fn list_worker_pools(ctx: &Context) -> Vec<WorkerPool> {
    poll_worker_pools(ctx, &mut Heartbeats::default())
}

fn poll_worker_pools(ctx: &Context, roll: &mut Heartbeats) -> Vec<WorkerPool> {
    let served = ctx
        .config
        .settings
        .runners
        .keys()
        .filter_map(|name| runner_choice::resolve_by_name(&ctx.config, name, None).ok());
    served
        .filter_map(|served| roll.worker_pool(&served))
        .collect()
}

/// Becomes a worker, until it is told to stop.
pub fn serve_as_remote_worker(
    ctx: &Context,
    access: NatsAccess,
    runner: &RunnerName,
    name: Option<WorkerName>,
    slots: NonZeroU16,
    tell: &dyn Fn(Result<Phrase>),
) -> Result<()> {
    ctx.config.require_valid()?;
    let served =
        runner_choice::resolve_by_name(&ctx.config, runner, None).map_err(Error::invalid)?;
    if served.is_remote() || served.is_manual() {
        return Err(Error::invalid(say!(
            "error.not_servable",
            runner = &served.name
        )));
    }
    let confinement = served
        .sandboxed
        .then(|| sandbox::checked_writable_paths(&ctx.workspace, &ctx.config, &served));
    confinement.transpose().map_err(Error::invalid)?;
    let host = rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned();
    let name = name.map_or_else(
        || WorkerName::new(&format!("{host}:{}", std::process::id())),
        Ok,
    );
    let post = WorkerConfig {
        home: &ctx.workspace,
        name: name.map_err(Error::invalid)?,
        lang: ctx.lang,
        runner: served,
        access,
        slots,
        on_event: tell,
    };
    remote::run_remote_worker(post).map_err(|error| Error::invalid(error.cause))
}

pub fn perform_remote_attempt(
    ctx: &Context,
    runner: &RunnerName,
    dir: &Path,
    hidden: &[PathBuf],
) -> Result<()> {
    remote::perform_order(&ctx.workspace, &ctx.config, runner, dir, hidden, ctx.lang)
}

/// Keeps the live loop told of the workers. Without a runner on other machines it connects to nothing.
pub struct WorkerMonitor {
    settings_sender: Sender<Context>,
    pub worker_pools: Vec<WorkerPool>,
}

impl WorkerMonitor {
    pub fn new(wake: impl Fn(Vec<WorkerPool>) + Send + 'static) -> Self {
        let (settings, changes) = mpsc::channel::<Context>();
        std::thread::spawn(move || {
            let (mut roll, mut latest) = (Heartbeats::default(), changes.recv().ok());
            while let Some(ctx) = latest {
                let crews = poll_worker_pools(&ctx, &mut roll);
                let has_none = crews.is_empty();
                wake(crews);
                latest = match changes.recv_timeout(if has_none {
                    std::time::Duration::MAX
                } else {
                    HEARTBEAT_INTERVAL
                }) {
                    Err(RecvTimeoutError::Timeout) => Some(ctx),
                    changed => changed.ok(),
                };
            }
        });
        Self {
            settings_sender: settings,
            worker_pools: Vec::new(),
        }
    }

    pub fn update_settings(&self, ctx: &Context) {
        let _ = self.settings_sender.send(ctx.clone());
    }
}
