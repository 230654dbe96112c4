//! Raises one hold for a whole runner or budget, though several attempts run into it at once.
//!
//! Each scope has a pointer file. The first attempt to lock that file writes the path of its own
//! request there, and the others then find the scope blocked. The file only says where to look:
//! the state of the attempt that it names decides whether the scope is still blocked.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::locked_attempt::LockedAttempt;
use crate::base::digest::Digest;
use crate::base::error::{IoResultExt, Result};
use crate::base::id::RunnerName;
use crate::base::lock::FileLock;
use crate::base::{commit, read};
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::queue::state::BlockScope;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::SCRATCH_DIR;

/// Other elections for the scope wait until this value is dropped, so the caller keeps it until
/// the result is in the attempt's state.
pub struct BlockerElection {
    /// Whether this attempt is the one that raises the hold.
    pub won: bool,
    _lock: FileLock,
}

/// Makes the attempt the scope's blocker, unless the scope already has one.
pub fn elect_blocker(locked: &LockedAttempt, scope: &BlockScope) -> Result<BlockerElection> {
    let path = pointer_path(locked.workspace, scope);
    commit::ensure_scratch_dir(path.parent().unwrap_or(&path)).at(&path)?;
    // The file must exist before it can be locked.
    read::open_writable_no_follow(&path).at(&path)?;
    let lock = FileLock::acquire(&path)?;

    let won = !is_scope_blocked(locked.workspace, locked.config, scope);
    if won && let Some(request_file) = &locked.attempt.request_file {
        fs::write(&path, &*request_file.path().to_string_lossy()).at(&path)?;
        tracing::info!(id = %locked.attempt.id, ?scope, "the attempt blocks its scope");
    }
    Ok(BlockerElection { won, _lock: lock })
}

pub fn is_runner_blocked(workspace: &Workspace, config: &Arc<Config>, name: &RunnerName) -> bool {
    is_scope_blocked(workspace, config, &BlockScope::Runner(name.clone()))
}

fn is_scope_blocked(workspace: &Workspace, config: &Arc<Config>, scope: &BlockScope) -> bool {
    latest_blocking_attempt(workspace, config, scope)
        .is_some_and(|attempt| attempt.is_blocking() || attempt.is_in_progress())
}

/// Returns the last attempt to block the scope, whether or not it still does.
pub fn latest_blocking_attempt(
    workspace: &Workspace,
    config: &Arc<Config>,
    scope: &BlockScope,
) -> Option<Attempt> {
    let pointer = read::read_text(&pointer_path(workspace, scope)).ok()??;
    let queue = Queue::new(workspace, config);
    let named = queue.get_by_request_file(&workspace.current_path(Path::new(&pointer)))?;
    let attempt = queue.get(&named).ok()?.attempt;
    if attempt.blocked_scope() != Some(scope) {
        return None;
    }
    Some(attempt)
}

fn pointer_path(workspace: &Workspace, scope: &BlockScope) -> PathBuf {
    let digest = Digest::from_content(serde_json::json!(scope).to_string());
    let name = format!("block-{}", digest.short());
    workspace.abs(SCRATCH_DIR).join("locks").join(name)
}
