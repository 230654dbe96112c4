//! The session that a follow-up goes on with.
//!
//! The programs report running totals for a session. Those are kept with the attempt that began it,
//! so that each attempt is charged only for what it has added.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::config::usage::Usage;
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::ResolvedRunner;

pub struct ResumedSession {
    pub id: String,
    /// The attempt that began it.
    pub started_by: RequestId,
    _lock: FileLock,
}

impl ResumedSession {
    /// That of the latest earlier revision, or else of the task that this one follows up. It must have
    /// been the same agent's on the same runner, and nobody else may be using it.
    pub fn find_resumable(
        workspace: &Workspace,
        config: &Arc<Config>,
        attempt: &Attempt,
        served: &ResolvedRunner,
    ) -> Option<Self> {
        let revisions = Queue::new(workspace, config).history(attempt);
        let followed = std::iter::once_with(|| {
            let load = |id| Queue::new(workspace, config).task(id).ok()?;
            let task = load(attempt.hub_task()?)?;
            Some(
                Queue::new(workspace, config)
                    .task(task.contract.follows.as_ref()?)
                    .ok()??
                    .items,
            )
        });
        let followed = followed
            .flatten()
            .flat_map(|items| items.into_iter().rev().map(|item| item.attempt));
        let (id, home) = revisions.chain(followed).find_map(|earlier| {
            let service = earlier
                .supervisor_info()
                .filter(|service| service.runner.as_ref() == Some(&served.name))?;
            let is_own = earlier.agent() == served.agent.as_ref();
            Some((
                earlier
                    .parsed_state()?
                    .session_id
                    .as_deref()
                    .filter(|_| is_own)?
                    .to_owned(),
                service.session_of.clone()?,
            ))
        })?;
        // It becomes an argument, and must not pass for a flag.
        let is_id = id.starts_with(char::is_alphanumeric) && !id.contains(char::is_whitespace);
        let lock = FileLock::try_acquire(&workspace.abs(workspace.work_dir(&home)))
            .ok()?
            .filter(|_| is_id)?;
        Some(Self {
            id,
            started_by: home,
            _lock: lock,
        })
    }
}

fn totals_path(workspace: &Workspace, home: &RequestId) -> PathBuf {
    workspace.attempt_dir(home).join("session.json")
}

/// Keeps a session's new totals, and returns what they have grown by.
pub fn record_session_usage(
    workspace: &Workspace,
    home: &RequestId,
    total: Usage,
) -> Result<Usage> {
    let kept = workspace
        .read_parsed(&totals_path(workspace, home), JsonObject::parse)
        .ok()
        .flatten()
        .unwrap_or_default();
    let before = Usage::from_json(|key| kept.get(&[key]));
    if total != Usage::default() {
        commit::replace_file(
            &workspace.abs(totals_path(workspace, home)),
            kept.render_with_fields(&total.or(before)),
        )?;
    }
    Ok(total.since(before))
}
