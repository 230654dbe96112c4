//! What every command starts from: the workspace, its configuration and who is asking.

use std::env;
use std::sync::Arc;

use super::Queue;
use super::item::QueueItem;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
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
    /// The language of the words that end up in records.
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

    pub fn queue(&self) -> Queue<'_> {
        Queue::new(&self.workspace, &self.config)
    }
}

/// Fails inside a worker. A command that only a person may use calls this first.
pub fn require_person() -> Result<()> {
    if process_tree::is_inside_worker() {
        Err(Error::invalid(say!("error.inside_worker")))
    } else {
        Ok(())
    }
}

/// Returns the id of the attempt that this process works for, if any.
pub fn own_request_id(workspace: &Workspace) -> Option<RequestId> {
    if let Ok(id) = env::var(process_tree::REQUEST_ID_VARIABLE) {
        return RequestId::new(&id).ok();
    }
    // An agent's program may pass no variables on to its MCP servers. A request stays in its inbox
    // while it runs, so the supervisor's mark is that of one of those.
    let mark = process_tree::supervised_attempt_mark()?;
    workspace
        .ids_in_inboxes()
        .into_iter()
        .find(|id| process_tree::attempt_mark(&workspace.abs(workspace.artifacts_dir(id))) == mark)
}

/// Returns the attempt that this process works for, if it is a worker.
pub fn current_worker_item(ctx: &Context) -> Option<Arc<QueueItem>> {
    let id = own_request_id(&ctx.workspace)?;
    let queue = ctx.queue();
    match queue.get_by_id(&id) {
        Some(item) => Some(Arc::new(item)),
        None => queue.resolve(&id).ok(),
    }
}
