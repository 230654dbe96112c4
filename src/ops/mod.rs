//! The verbs. The command line, the console and MCP are thin faces over these.

pub mod adopt;
pub mod apply;
pub mod ask;
pub mod audit;
pub mod check;
pub mod control;
pub mod decide;
pub mod demo;
pub mod detail;
pub mod doctor;
pub mod errands;
pub mod eval;
pub mod evidence;
pub mod export;
pub mod find;
pub mod fixes;
pub mod init;
pub mod job;
pub mod keeper;
pub mod live;
pub mod memory;
pub mod misplaced;
pub mod notify;
pub mod overview;
pub mod pool;
pub mod problems;
pub mod profile;
pub mod proposal;
pub mod remote;
pub mod rework;
pub mod schedule;
pub mod scribe;
pub mod signing;
pub mod task;
pub mod vault;
pub mod warnings;

use std::sync::Arc;

pub use crate::dispatch::runner::extract::run_extract_runner;

use crate::dispatch;
pub use crate::dispatch::runner::chat::stream_completion as call_endpoint;
pub use crate::dispatch::runner::self_command_in_workspace;
use crate::hub::QueueItem;
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Result};
use crate::model::phrase::{Lang, say};
use crate::store::Workspace;
use crate::store::config::Config;
use crate::store::snapshot::Queue;

/// One person at one workspace.
#[derive(Clone)]
pub struct Context {
    pub workspace: Workspace,
    pub config: Arc<Config>,
    /// The name that goes on decisions.
    pub user: String,
    /// For the words that end up in records.
    pub lang: Lang,
}

impl Context {
    pub fn open(workspace: Workspace, user: String, lang: Lang) -> Result<Self> {
        Ok(Self { config: Config::load(&workspace)?.into(), workspace, user, lang })
    }

    pub fn snapshot(&self) -> Queue {
        Queue::load(self.workspace.clone(), self.config.clone())
    }

    /// A verb acts on what is on disk now, never on what was there when it was chosen.
    pub fn reread(&self, attempt: &Attempt) -> Result<QueueItem> {
        Queue::reload_attempt(&self.workspace, &self.config, attempt)
    }
}

/// Guards the verbs that only a person may use.
pub fn require_person() -> Result<()> {
    if dispatch::is_inside_worker() { Err(Error::invalid(say!("error.inside_worker"))) } else { Ok(()) }
}
