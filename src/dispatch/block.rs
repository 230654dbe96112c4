//! One hold for a whole runner or budget, though several attempts run into it at once.
//!
//! The first to take the scope's lock leaves its own name there, and the others find that it holds.
//! That name is only a pointer: what blocks is the attempt's own state.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::settle::Claim;
use crate::model::attempt::Attempt;
use crate::model::digest::Digest;
use crate::model::error::{At, Result};
use crate::model::state::Scope;
use crate::store::Workspace;
use crate::store::commit;
use crate::store::config::Config;
use crate::store::layout::SCRATCH;
use crate::store::lock::Lock;
use crate::store::read;
use crate::store::snapshot::Snapshot;

fn pointer(workspace: &Workspace, scope: &Scope) -> PathBuf {
    workspace
        .abs(SCRATCH)
        .join("locks")
        .join(format!("block-{}", Digest::of(serde_json::json!(scope).to_string()).short()))
}

/// The attempt that has last blocked the scope.
pub fn latest(workspace: &Workspace, config: &Arc<Config>, scope: &Scope) -> Option<Attempt> {
    let path = read::text(&pointer(workspace, scope)).ok()??;
    let attempt = Snapshot::of_request(workspace, config, &workspace.whereabouts(Path::new(&path)))?;
    Some(Snapshot::reread(workspace, config, &attempt).ok()?.attempt).filter(|attempt| attempt.blocks() == Some(scope))
}

pub fn is_held(workspace: &Workspace, config: &Arc<Config>, scope: &Scope) -> bool {
    latest(workspace, config, scope).is_some_and(|attempt| attempt.is_blocking() || attempt.is_live())
}

/// Shuts out every other attempt's election, until the caller has recorded the result of this one.
pub struct Election {
    pub won: bool,
    _lock: Lock,
}

pub fn elect(claim: &Claim, scope: &Scope) -> Result<Election> {
    let path = pointer(claim.workspace, scope);
    commit::make_scratch_dir(path.parent().unwrap_or(&path)).and_then(|()| read::open_to_write(&path)).at(&path)?;
    let lock = Lock::wait(&path)?;
    let won = !is_held(claim.workspace, claim.config, scope);
    if let Some(request) = claim.attempt.request.as_ref().filter(|_| won) {
        fs::write(&path, &*request.path().to_string_lossy()).at(&path)?;
    }
    Ok(Election { won, _lock: lock })
}
