//! The verbs. The command line, the console and MCP are thin faces over these.

use std::sync::Arc;

use super::attempt::Attempt;
use super::item::QueueItem;
use super::store::Queue;
use crate::base::error::{Error, Result};
use crate::base::phrase::{Lang, say};
use crate::base::process_tree;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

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
        Ok(Self {
            config: Config::load(&workspace)?.into(),
            workspace,
            user,
            lang,
        })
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
    if process_tree::is_inside_worker() {
        Err(Error::invalid(say!("error.inside_worker")))
    } else {
        Ok(())
    }
}
