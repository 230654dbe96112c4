//! The operator's own revision of finished work. It is one folder that appears whole, outside every
//! lane, so that no dispatcher takes it for work and the agent's files stay as they were.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::base::assets::FORMAT_VERSION;
use crate::base::commit;
use crate::base::digest::ManifestRole;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::vocabulary::{GateResult, State};
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::gate_record;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::evidence::{self, GateMode};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{Bundle, BundleFile};
use crate::queue::context::{Context, require_person};
use crate::queue::state::{FailureCause, StateFile};
use crate::workspace::Workspace;
use crate::workspace::layout::EDIT_FILES;

fn json_list(names: Vec<String>) -> Option<String> {
    if names.is_empty() {
        None
    } else {
        Some(serde_json::Value::from(names).to_string())
    }
}

/// Stores `text` in place of `piece`, as a revision that supersedes `attempt` and needs approval.
pub fn write_operator_edit(
    workspace: &Workspace,
    attempt: &Attempt,
    bundle: &Bundle,
    piece: &BundleFile,
    text: &str,
) -> Result<RequestId> {
    let id = attempt.id.next_edit_id().map_err(Error::invalid)?;
    let dir = workspace.edits_dir().join(&*id);
    // The edited file keeps its place among the copies.
    let copy = bundle
        .files_with_copy_names()
        .into_iter()
        .find(|(other, _)| *other == piece && piece.listed.role == ManifestRole::Artifact);
    let copy = copy.map(|(_, name)| Path::new("artifacts").join(name));
    let name = |artifact: &BundleFile| match &copy {
        Some(copy) if artifact == piece => dir.join(copy).to_string_lossy().into_owned(),
        _ => artifact.listed.name_in_response(workspace),
    };
    let artifacts: Vec<String> = bundle.artifacts().map(name).collect();

    let title = format!("# {}\n", attempt.title());
    let request = DocumentHeader::parse(bundle.text(ManifestRole::Request).unwrap_or(&title))
        .render_with_changes(&[
            (HeaderKey::RequestId, Some(id.to_string())),
            (HeaderKey::GoalId, Some(attempt.goal.to_string())),
            (HeaderKey::Agent, attempt.agent().map(ToString::to_string)),
            (
                HeaderKey::Lane,
                attempt.lane.as_ref().map(ToString::to_string),
            ),
            (
                HeaderKey::Revision,
                attempt.revision().map(|revision| revision.to_string()),
            ),
            (HeaderKey::Supersedes, Some(attempt.id.to_string())),
            (
                HeaderKey::CreatedAt,
                Some(format!("{:.3}", Timestamp::now())),
            ),
            (HeaderKey::Format, Some(FORMAT_VERSION.to_string())),
        ]);
    let answer = if copy.is_some() {
        bundle.text(ManifestRole::Response).unwrap_or_default()
    } else {
        text
    };
    let response = DocumentHeader::parse(answer).render_with_changes(&[
        (HeaderKey::RequestId, Some(id.to_string())),
        (HeaderKey::Status, Some("done".into())),
        (HeaderKey::Artifacts, json_list(artifacts)),
        (HeaderKey::Folders, json_list(bundle.listed_folders())),
        (HeaderKey::ApprovalRequired, Some("true".into())),
    ]);

    // Where the gate binds, an edit that leaves a claim unsupported is held as the original was.
    let gate = attempt.in_own_lane.then(|| {
        evidence::check(
            &evidence::CheckInput::from_page(&response, GateMode::Bare),
            &mut gate_record::sources_for_attempt(workspace, attempt, &bundle.listed_files()),
        )
        .result
    });
    let cause = (gate == Some(GateResult::Rework)).then_some(FailureCause::Unsupported);
    let state = if cause.is_some() {
        State::Failed
    } else {
        State::Succeeded
    };
    let state = JsonObject::default().render_with_fields(&StateFile {
        gate,
        cause,
        ..StateFile::new(&id, state, Timestamp::now())
    });

    let mut files: Vec<_> = EDIT_FILES
        .map(PathBuf::from)
        .into_iter()
        .zip([&request, &response, &state].map(String::as_bytes))
        .collect();
    files.extend(copy.clone().map(|copy| (copy, text.as_bytes())));
    if commit::create_dir_with_files(&workspace.abs(&dir), &files)? {
        Ok(id)
    } else {
        Err(Error::refused(say!("error.taken", path = dir.display())))
    }
}

/// Keeps the operator's text for one of the files shown, as a revision that needs approval.
pub fn save_operator_edit(
    ctx: &Context,
    shown: &AttemptDetail,
    piece: &BundleFile,
    text: &str,
) -> Result<RequestId> {
    require_person()?;
    let now = load_detail(ctx, &shown.item.attempt)?;
    let id = &now.item.attempt.id;
    if now.digest != shown.digest || !now.is_editable() {
        return Err(Error::refused(say!(
            "error.stale_digest",
            id = id,
            digest = &now.digest
        )));
    }
    write_operator_edit(&ctx.workspace, &now.item.attempt, &now.bundle, piece, text)
}
