//! The verbs. The command line, the console and MCP are thin faces over these.

pub mod adopt;
mod apply;
pub mod ask;
pub mod audit;
pub mod check;
mod control;
pub mod decide;
pub mod demo;
pub mod detail;
pub mod doctor;
mod errands;
pub mod eval;
pub mod evidence;
pub mod export;
pub mod find;
mod fixes;
pub mod init;
pub mod job;
mod keeper;
pub mod live;
pub mod memory;
mod misplaced;
mod notify;
pub mod overview;
mod pool;
pub mod profile;
mod proposal;
pub mod remote;
mod rework;
pub mod schedule;
mod scribe;
pub mod signing;
pub mod task;
pub mod vault;
mod warnings;

use std::sync::Arc;

pub use memory::extract;

use crate::dispatch;
pub use crate::dispatch::runner::chat::call as call_endpoint;
pub use crate::dispatch::runner::sophie;
use crate::hub::Item;
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Result};
use crate::model::phrase::{Lang, say};
use crate::store::Workspace;
use crate::store::config::Config;
use crate::store::snapshot::Snapshot;

/// One person at one workspace.
#[derive(Clone)]
pub struct Ops {
    pub workspace: Workspace,
    pub config: Arc<Config>,
    /// The name that goes on decisions.
    pub user: String,
    /// For the words that end up in records.
    pub lang: Lang,
}

impl Ops {
    pub fn open(workspace: Workspace, user: String, lang: Lang) -> Result<Self> {
        Ok(Self { config: Config::load(&workspace)?.into(), workspace, user, lang })
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::load(self.workspace.clone(), self.config.clone())
    }

    /// A verb acts on what is on disk now, never on what was there when it was chosen.
    pub fn reread(&self, attempt: &Attempt) -> Result<Item> {
        Snapshot::reread(&self.workspace, &self.config, attempt)
    }
}

/// Guards the verbs that only a person may use.
fn require_person() -> Result<()> {
    if dispatch::inside_worker() { Err(Error::invalid(say!("error.inside_worker"))) } else { Ok(()) }
}
