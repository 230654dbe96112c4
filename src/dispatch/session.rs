//! The session that a follow-up goes on with.
//!
//! The programs report running totals for a session. Those are kept with the attempt that began it,
//! so that each attempt is charged only for what it has added.

use std::path::PathBuf;
use std::sync::Arc;

use super::runner::Served;
use crate::model::attempt::Attempt;
use crate::model::error::Result;
use crate::model::id::RequestId;
use crate::model::json::Object;
use crate::model::usage::Usage;
use crate::store::config::Config;
use crate::store::lock::Lock;
use crate::store::snapshot::Snapshot;
use crate::store::{Workspace, commit, task};

pub struct Session {
    pub id: String,
    /// The attempt that began it.
    pub home: RequestId,
    _lock: Lock,
}

impl Session {
    /// That of the latest earlier revision, or else of the task that this one follows up. It must have
    /// been the same agent's on the same runner, and nobody else may be using it.
    pub fn earlier(workspace: &Workspace, config: &Arc<Config>, attempt: &Attempt, served: &Served) -> Option<Self> {
        let revisions = Snapshot::predecessors(workspace, config, attempt);
        let followed = std::iter::once_with(|| {
            let load = |id| task::load(workspace, config, id).ok()?;
            let task = load(attempt.own_task()?)?;
            Some(task::load(workspace, config, task.contract.follows.as_ref()?).ok()??.items)
        });
        let followed = followed.flatten().flat_map(|items| items.into_iter().rev().map(|item| item.attempt));
        let (id, home) = revisions.chain(followed).find_map(|earlier| {
            let service = earlier.service().filter(|service| service.runner.as_ref() == Some(&served.name))?;
            let is_own = earlier.agent() == served.agent.as_ref();
            Some((
                earlier.recorded()?.session_id.as_deref().filter(|_| is_own)?.to_owned(),
                service.session_of.clone()?,
            ))
        })?;
        // It becomes an argument, and must not pass for a flag.
        let is_id = id.starts_with(char::is_alphanumeric) && !id.contains(char::is_whitespace);
        let lock = Lock::take(&workspace.abs(workspace.work_dir(&home))).ok()?.filter(|_| is_id)?;
        Some(Self { id, home, _lock: lock })
    }
}

fn file(workspace: &Workspace, home: &RequestId) -> PathBuf {
    workspace.attempt_dir(home).join("session.json")
}

/// Keeps a session's new totals, and returns what they have grown by.
pub fn charge(workspace: &Workspace, home: &RequestId, total: Usage) -> Result<Usage> {
    let kept = workspace.read(&file(workspace, home), Object::read).ok().flatten().unwrap_or_default();
    let before = Usage::from_json(|key| kept.get(&[key]));
    if total != Usage::default() {
        commit::replace(&workspace.abs(file(workspace, home)), kept.with(&total.or(before)))?;
    }
    Ok(total.since(before))
}
