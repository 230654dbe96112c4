//! The workspace's id and its format version.
//!
//! Whoever signs keeps a copy of the id outside the workspace, and that one counts. Otherwise a worker could bring
//! in another workspace's id along with its decisions.

use std::io::Read;
use std::path::Path;

use super::{Workspace, commit, personal, read};
use crate::model::digest::Digest;
use crate::model::error::{At, Error, Flaw, Problem, Result};
use crate::model::id::WorkspaceId;
use crate::model::json::Object;
use crate::model::phrase::say;

const PINNED: &str = "identities";

/// What the workspace says. It fails for a format from a later Sophie.
pub fn stated(workspace: &Workspace) -> Result<Option<WorkspaceId>, Problem> {
    let id = |text: &str| Ok(Object::read(text)?.text(&["id"]).map(WorkspaceId::new).transpose()?);
    Ok(workspace.load(workspace.identity_file(), id)?.flatten())
}

pub fn pinned(workspace: &Workspace) -> Result<Option<WorkspaceId>, Problem> {
    let Ok(path) = personal::mark(PINNED, workspace) else { return Ok(None) };
    read::parsed(&path, |text| Ok(WorkspaceId::new(text)?)).map_err(|flaw| flaw.in_file(path))
}

/// The problem, if the workspace gives another id than the one that is kept for its folder.
pub fn conflict(workspace: &Workspace, pinned: &WorkspaceId, stated: &WorkspaceId) -> Option<Problem> {
    let pin = personal::mark(PINNED, workspace).ok().filter(|_| pinned != stated)?;
    Some(
        Flaw::from(say!("problem.other_identity", id = pinned, path = pin.display()))
            .in_file(workspace.identity_file()),
    )
}

fn document(id: &WorkspaceId) -> String {
    Object::default().with(&serde_json::json!({ "id": id }))
}

fn random() -> Result<WorkspaceId> {
    let (source, mut bytes) = (Path::new("/dev/urandom"), [0; 32]);
    std::fs::File::open(source).and_then(|mut file| file.read_exact(&mut bytes)).at(source)?;
    WorkspaceId::new(&Digest::of(bytes).to_string()[..32]).map_err(Error::invalid)
}

/// Gives the workspace an id, unless it has one. With `is_new`, one that was here before it is forgotten.
pub fn create(workspace: &Workspace, is_new: bool) -> Result<()> {
    if is_new && let Ok(pin) = personal::mark(PINNED, workspace) {
        commit::remove(&pin)?;
    }
    let id = pinned(workspace)?.map_or_else(random, Ok)?;
    commit::create(&workspace.abs(workspace.identity_file()), document(&id)).map(drop)
}

/// The id to sign with, which from now on is kept in both places.
pub fn pin(workspace: &Workspace) -> Result<WorkspaceId> {
    loop {
        match (pinned(workspace)?, stated(workspace)?) {
            (Some(id), Some(stated)) => {
                return conflict(workspace, &id, &stated).map_or(Ok(id), |problem| Err(problem.into()));
            }
            (Some(id), None) => commit::replace(&workspace.abs(workspace.identity_file()), document(&id))?,
            (None, stated) => {
                let id = stated.map_or_else(random, Ok)?;
                commit::create(&personal::mark(PINNED, workspace)?, format!("{id}\n"))?;
            }
        }
    }
}
