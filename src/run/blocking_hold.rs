//! One hold for a whole runner or budget, though several attempts run into it at once.
//!
//! The first to take the scope's lock leaves its own name there, and the others find that it holds.
//! That name is only a pointer: what blocks is the attempt's own state.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::locked_attempt::LockedAttempt;
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::lock::FileLock;
use crate::base::{commit, read};
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::queue::state::BlockScope;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::SCRATCH_DIR;

fn pointer_path(workspace: &Workspace, scope: &BlockScope) -> PathBuf {
    workspace.abs(SCRATCH_DIR).join("locks").join(format!(
        "block-{}",
        Digest::from_content(serde_json::json!(scope).to_string()).short()
    ))
}

/// The attempt that has last blocked the scope.
pub fn latest_blocking_attempt(
    workspace: &Workspace,
    config: &Arc<Config>,
    scope: &BlockScope,
) -> Option<Attempt> {
    let path = read::read_text(&pointer_path(workspace, scope)).ok()??;
    let attempt = Queue::new(workspace, config)
        .get_by_request_file(&workspace.current_path(Path::new(&path)))?;
    Some(Queue::new(workspace, config).get(&attempt).ok()?.attempt)
        .filter(|attempt| attempt.blocked_scope() == Some(scope))
}

pub fn is_scope_blocked(workspace: &Workspace, config: &Arc<Config>, scope: &BlockScope) -> bool {
    latest_blocking_attempt(workspace, config, scope)
        .is_some_and(|attempt| attempt.is_blocking() || attempt.is_in_progress())
}

/// Shuts out every other attempt's election, until the caller has recorded the result of this one.
pub struct BlockerElection {
    pub won: bool,
    _lock: FileLock,
}

pub fn elect_blocker(claim: &LockedAttempt, scope: &BlockScope) -> Result<BlockerElection> {
    let path = pointer_path(claim.workspace, scope);
    commit::ensure_scratch_dir(path.parent().unwrap_or(&path))
        .and_then(|()| read::open_writable_no_follow(&path))
        .at(&path)?;
    let lock = FileLock::acquire(&path)?;
    let won = !is_scope_blocked(claim.workspace, claim.config, scope);
    if let Some(request) = claim.attempt.request_file.as_ref().filter(|_| won) {
        fs::write(&path, &*request.path().to_string_lossy()).at(&path)?;
    }
    Ok(BlockerElection { won, _lock: lock })
}
