//! The workspace's id and its format version.
//!
//! Whoever signs keeps a copy of the id outside the workspace, and that one counts. Otherwise a worker could bring
//! in another workspace's id along with its decisions.

use std::io::Read;
use std::path::Path;

use super::{Workspace, personal};
use crate::base::digest::Digest;
use crate::base::error::{Error, FileProblem, IoResultExt, ParseError, Result};
use crate::base::id::WorkspaceId;
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::{commit, read};

const PINNED: &str = "identities";

/// What the workspace says. It fails for a format from a later Sophie.
pub fn read_declared_id(workspace: &Workspace) -> Result<Option<WorkspaceId>, FileProblem> {
    let id = |text: &str| {
        Ok(JsonObject::parse(text)?
            .text(&["id"])
            .map(WorkspaceId::new)
            .transpose()?)
    };
    Ok(workspace
        .read_parsed_or_problem(workspace.identity_file(), id)?
        .flatten())
}

pub fn read_pinned_id(workspace: &Workspace) -> Result<Option<WorkspaceId>, FileProblem> {
    let Ok(path) = personal::workspace_marker_file(PINNED, workspace) else {
        return Ok(None);
    };
    read::read_parsed(&path, |text| Ok(WorkspaceId::new(text)?)).map_err(|flaw| flaw.in_file(path))
}

/// The problem, if the workspace gives another id than the one that is kept for its folder.
pub fn find_id_conflict(
    workspace: &Workspace,
    pinned: &WorkspaceId,
    stated: &WorkspaceId,
) -> Option<FileProblem> {
    let pin = personal::workspace_marker_file(PINNED, workspace)
        .ok()
        .filter(|_| pinned != stated)?;
    Some(
        ParseError::from(say!(
            "problem.other_identity",
            id = pinned,
            path = pin.display()
        ))
        .in_file(workspace.identity_file()),
    )
}

fn document(id: &WorkspaceId) -> String {
    JsonObject::default().render_with_fields(&serde_json::json!({ "id": id }))
}

fn random() -> Result<WorkspaceId> {
    let (source, mut bytes) = (Path::new("/dev/urandom"), [0; 32]);
    std::fs::File::open(source)
        .and_then(|mut file| file.read_exact(&mut bytes))
        .at(source)?;
    WorkspaceId::new(&Digest::from_content(bytes).to_string()[..32]).map_err(Error::invalid)
}

/// Gives the workspace an id, unless it has one. With `is_new`, one that was here before it is forgotten.
pub fn ensure_workspace_id(workspace: &Workspace, is_new: bool) -> Result<()> {
    if is_new && let Ok(pin) = personal::workspace_marker_file(PINNED, workspace) {
        commit::remove_if_present(&pin)?;
    }
    let id = read_pinned_id(workspace)?.map_or_else(random, Ok)?;
    commit::create_if_absent(&workspace.abs(workspace.identity_file()), document(&id)).map(drop)
}

/// The id to sign with, which from now on is kept in both places.
pub fn pin_workspace_id(workspace: &Workspace) -> Result<WorkspaceId> {
    loop {
        match (read_pinned_id(workspace)?, read_declared_id(workspace)?) {
            (Some(id), Some(stated)) => {
                return find_id_conflict(workspace, &id, &stated)
                    .map_or(Ok(id), |problem| Err(problem.into()));
            }
            (Some(id), None) => {
                commit::replace_file(&workspace.abs(workspace.identity_file()), document(&id))?
            }
            (None, stated) => {
                let id = stated.map_or_else(random, Ok)?;
                commit::create_if_absent(
                    &personal::workspace_marker_file(PINNED, workspace)?,
                    format!("{id}\n"),
                )?;
            }
        }
    }
}
