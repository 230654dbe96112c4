//! The operator's own revision of finished work. It is one folder that appears whole, outside every
//! lane, so that no dispatcher takes it for work and the agent's files stay as they were.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::bundle::{Bundle, Piece};
use super::layout::EDIT_FILES;
use super::{Workspace, commit, evidence};
use crate::gate::{self, Mode};
use crate::model::FORMAT;
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::{Error, Result};
use crate::model::header::{Header, Key};
use crate::model::id::RequestId;
use crate::model::json::Object;
use crate::model::phrase::say;
use crate::model::state::{Cause, StateFile};
use crate::model::words::{GateResult, State};

fn json_list(names: Vec<String>) -> Option<String> {
    if names.is_empty() { None } else { Some(serde_json::Value::from(names).to_string()) }
}

/// Stores `text` in place of `piece`, as a revision that supersedes `attempt` and needs approval.
pub fn store(
    workspace: &Workspace,
    attempt: &Attempt,
    bundle: &Bundle,
    piece: &Piece,
    text: &str,
) -> Result<RequestId> {
    let id = attempt.id.edited().map_err(Error::invalid)?;
    let dir = workspace.edits_dir().join(&*id);
    // The edited file keeps its place among the copies.
    let copy = bundle.copies().into_iter().find(|(other, _)| *other == piece && piece.file.role == Role::Artifact);
    let copy = copy.map(|(_, name)| Path::new("artifacts").join(name));
    let name = |artifact: &Piece| match &copy {
        Some(copy) if artifact == piece => dir.join(copy).to_string_lossy().into_owned(),
        _ => artifact.file.exact_name(workspace),
    };
    let artifacts: Vec<String> = bundle.artifacts().map(name).collect();

    let title = format!("# {}\n", attempt.title());
    let request = Header::parse(bundle.text(Role::Request).unwrap_or(&title)).with(&[
        (Key::RequestId, Some(id.to_string())),
        (Key::GoalId, Some(attempt.goal.to_string())),
        (Key::Agent, attempt.agent().map(ToString::to_string)),
        (Key::Lane, attempt.lane.as_ref().map(ToString::to_string)),
        (Key::Revision, attempt.revision().map(|revision| revision.to_string())),
        (Key::Supersedes, Some(attempt.id.to_string())),
        (Key::CreatedAt, Some(format!("{:.3}", Timestamp::now()))),
        (Key::Format, Some(FORMAT.to_string())),
    ]);
    let answer = if copy.is_some() { bundle.text(Role::Response).unwrap_or_default() } else { text };
    let response = Header::parse(answer).with(&[
        (Key::RequestId, Some(id.to_string())),
        (Key::Status, Some("done".into())),
        (Key::Artifacts, json_list(artifacts)),
        (Key::Folders, json_list(bundle.folders())),
        (Key::ApprovalRequired, Some("true".into())),
    ]);

    // Where the gate binds, an edit that leaves a claim unsupported is held as the original was.
    let gate = attempt.run_here.then(|| {
        gate::check(
            &gate::CheckInput::page(&response, Mode::Bare),
            &mut evidence::sources(workspace, attempt, &bundle.listed()),
        )
        .result
    });
    let cause = (gate == Some(GateResult::Rework)).then_some(Cause::Unsupported);
    let state = if cause.is_some() { State::Failed } else { State::Succeeded };
    let state = Object::default().with(&StateFile { gate, cause, ..StateFile::new(&id, state, Timestamp::now()) });

    let mut files: Vec<_> =
        EDIT_FILES.map(PathBuf::from).into_iter().zip([&request, &response, &state].map(String::as_bytes)).collect();
    files.extend(copy.clone().map(|copy| (copy, text.as_bytes())));
    if commit::create_dir(&workspace.abs(&dir), &files)? {
        Ok(id)
    } else {
        Err(Error::refused(say!("error.taken", path = dir.display())))
    }
}
