//! Serving another machine's queue, and knowing who serves this one's.

use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use super::Ops;
pub use crate::dispatch::remote::Access;
use crate::dispatch::remote::{self, Post, Roll};
use crate::dispatch::{runner, sandbox};
use crate::model::error::{Error, Result};
use crate::model::id::{RunnerName, WorkerName};
use crate::model::phrase::{Phrase, say};
use crate::model::remote::{Crew, HEARTBEAT};

impl Ops {
    /// One for each runner on other machines.
    pub fn crews(&self) -> Vec<Crew> {
        self.crews_by(&mut Roll::default())
    }

    fn crews_by(&self, roll: &mut Roll) -> Vec<Crew> {
        let served = self.config.settings.runners.keys().filter_map(|name| runner::by(&self.config, name, None).ok());
        served.filter_map(|served| roll.crew(&served)).collect()
    }

    /// Becomes a worker, until it is told to stop.
    pub fn work(
        &self,
        access: Access,
        runner: &RunnerName,
        name: Option<WorkerName>,
        slots: NonZeroU16,
        tell: &dyn Fn(Result<Phrase>),
    ) -> Result<()> {
        self.config.require_sound()?;
        let served = runner::by(&self.config, runner, None).map_err(Error::invalid)?;
        if served.is_remote() || served.is_manual() {
            return Err(Error::invalid(say!("error.not_servable", runner = &served.name)));
        }
        let confinement = served.sandboxed.then(|| sandbox::listed(&self.workspace, &self.config, &served));
        confinement.transpose().map_err(Error::invalid)?;
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let name = name.map_or_else(|| WorkerName::new(&format!("{host}:{}", std::process::id())), Ok);
        let post = Post {
            home: &self.workspace,
            name: name.map_err(Error::invalid)?,
            lang: self.lang,
            served,
            access,
            slots,
            tell,
        };
        remote::work(post).map_err(|error| Error::invalid(error.cause))
    }

    pub fn perform(&self, runner: &RunnerName, dir: &Path, hidden: &[PathBuf]) -> Result<()> {
        remote::perform(&self.workspace, &self.config, runner, dir, hidden, self.lang)
    }
}

/// Keeps the live loop told of the workers. Without a runner on other machines it connects to nothing.
pub struct Muster {
    settings: Sender<Ops>,
    pub crews: Vec<Crew>,
}

impl Muster {
    pub fn new(wake: impl Fn(Vec<Crew>) + Send + 'static) -> Self {
        let (settings, changes) = mpsc::channel::<Ops>();
        std::thread::spawn(move || {
            let (mut roll, mut latest) = (Roll::default(), changes.recv().ok());
            while let Some(ops) = latest {
                let crews = ops.crews_by(&mut roll);
                let has_none = crews.is_empty();
                wake(crews);
                latest = match changes.recv_timeout(if has_none { std::time::Duration::MAX } else { HEARTBEAT }) {
                    Err(RecvTimeoutError::Timeout) => Some(ops),
                    changed => changed.ok(),
                };
            }
        });
        Self { settings, crews: Vec::new() }
    }

    pub fn follow(&self, ops: &Ops) {
        let _ = self.settings.send(ops.clone());
    }
}
