//! The workspace's id, which ties a signed decision to one workspace.
//!
//! The *declared* id is in the queue's `workspace.json`, along with the format version. Whoever
//! signs also keeps a *pinned* copy outside the workspace, and that copy counts. Otherwise a worker
//! could bring in another workspace's id along with its decisions.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Workspace, personal};
use crate::base::digest::Digest;
use crate::base::error::{Error, FileProblem, IoResultExt, ParseError, Result};
use crate::base::id::WorkspaceId;
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::{commit, read};

/// The folder of pinned ids, in the user's configuration folder.
const PINNED_IDS_DIR: &str = "identities";
/// An id has this many hexadecimal digits.
const ID_LENGTH: usize = 32;

/// Gives the workspace an id, unless it has one. With `is_new`, the id of an earlier workspace in
/// the same folder is forgotten first.
pub fn ensure_workspace_id(workspace: &Workspace, is_new: bool) -> Result<()> {
    if is_new && let Ok(pin) = pin_file(workspace) {
        commit::remove_if_present(&pin)?;
    }
    let id = match read_pinned_id(workspace)? {
        Some(pinned) => pinned,
        None => random_id()?,
    };
    commit::create_if_absent(
        &workspace.abs(workspace.identity_file()),
        identity_json(&id),
    )?;
    Ok(())
}

/// Returns the id to sign with, after making sure that it is both declared and pinned.
pub fn pin_workspace_id(workspace: &Workspace) -> Result<WorkspaceId> {
    // Each round writes one missing copy and reads both again, because another process may have
    // pinned an id first.
    loop {
        match (read_pinned_id(workspace)?, read_declared_id(workspace)?) {
            (Some(pinned), Some(declared)) => {
                return match find_id_conflict(workspace, &pinned, &declared) {
                    Some(conflict) => Err(conflict.into()),
                    None => Ok(pinned),
                };
            }
            (Some(pinned), None) => {
                let path = workspace.abs(workspace.identity_file());
                commit::replace_file(&path, identity_json(&pinned))?;
            }
            (None, declared) => {
                let id = match declared {
                    Some(declared) => declared,
                    None => random_id()?,
                };
                commit::create_if_absent(&pin_file(workspace)?, format!("{id}\n"))?;
            }
        }
    }
}

/// Reads the id that the workspace gives itself. Fails for a format from a later Sophie.
pub fn read_declared_id(workspace: &Workspace) -> Result<Option<WorkspaceId>, FileProblem> {
    let id = workspace.read_parsed_or_problem(workspace.identity_file(), parse_identity_json)?;
    Ok(id.flatten())
}

/// Reads the id that this user keeps for the workspace's folder.
pub(super) fn read_pinned_id(workspace: &Workspace) -> Result<Option<WorkspaceId>, FileProblem> {
    let Ok(path) = pin_file(workspace) else {
        return Ok(None);
    };
    read::read_parsed(&path, |text| Ok(WorkspaceId::new(text)?))
        .map_err(|error| error.in_file(path))
}

/// Returns the problem to list if the workspace declares another id than the pinned one.
pub(super) fn find_id_conflict(
    workspace: &Workspace,
    pinned: &WorkspaceId,
    declared: &WorkspaceId,
) -> Option<FileProblem> {
    if pinned == declared {
        return None;
    }
    let pin = pin_file(workspace).ok()?;
    let cause = say!("problem.other_identity", id = pinned, path = pin.display());
    Some(ParseError::from(cause).in_file(workspace.identity_file()))
}

fn pin_file(workspace: &Workspace) -> Result<PathBuf> {
    personal::workspace_marker_file(PINNED_IDS_DIR, workspace)
}

fn parse_identity_json(text: &str) -> Result<Option<WorkspaceId>, ParseError> {
    match JsonObject::parse(text)?.text(&["id"]) {
        Some(id) => Ok(Some(WorkspaceId::new(id)?)),
        None => Ok(None),
    }
}

fn identity_json(id: &WorkspaceId) -> String {
    JsonObject::default().render_with_fields(&serde_json::json!({ "id": id }))
}

fn random_id() -> Result<WorkspaceId> {
    let source = Path::new("/dev/urandom");
    let mut bytes = [0; 32];
    File::open(source)
        .at(source)?
        .read_exact(&mut bytes)
        .at(source)?;
    let hex = Digest::from_content(bytes).to_string();
    WorkspaceId::new(&hex[..ID_LENGTH]).map_err(Error::invalid)
}
