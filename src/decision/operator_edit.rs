//! The operator's own revision of finished work.
//!
//! An edit is one folder with a request, a response and a state. The folder appears whole and lies
//! outside every lane, so no dispatcher takes it for work and the agent's files stay as they were.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::base::commit;
use crate::base::digest::ManifestRole;
use crate::base::error::{Error, Result};
use crate::base::format_version::FORMAT_VERSION;
use crate::base::id::RequestId;
use crate::base::json::JsonObject;
use crate::base::phrase::say;
use crate::base::vocabulary::{GateResult, State};
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::drafts::ReleaseReader;
use crate::checks::gate_record::sources_for_attempt;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::evidence::{self, CheckInput, GateMode};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{Bundle, BundleFile};
use crate::queue::context::{Context, require_person};
use crate::queue::state::{FailureCause, StateFile};
use crate::task::request::header_list;
use crate::workspace::Workspace;
use crate::workspace::layout::EDIT_FILES;

/// Stores `text` in place of `file`, as a revision that supersedes the attempt and needs approval.
/// Refuses if the attempt has changed since the operator was shown `shown_detail`.
pub fn save_operator_edit(
    ctx: &Context,
    shown_detail: &AttemptDetail,
    file: &BundleFile,
    text: &str,
) -> Result<RequestId> {
    require_person()?;
    let current = load_detail(ctx, &shown_detail.item.attempt)?;
    let attempt = &current.item.attempt;
    if current.digest != shown_detail.digest || !current.is_editable() {
        return Err(Error::refused(say!(
            "error.stale_digest",
            id = &attempt.id,
            digest = &current.digest
        )));
    }

    let edit = Edit {
        workspace: &ctx.workspace,
        id: attempt.id.next_edit_id().map_err(Error::invalid)?,
        original: attempt,
        bundle: &current.bundle,
        file,
        text,
    };
    edit.write()?;
    Ok(edit.id)
}

struct Edit<'a> {
    workspace: &'a Workspace,
    id: RequestId,
    /// The attempt that the edit supersedes.
    original: &'a Attempt,
    /// The files of the original attempt.
    bundle: &'a Bundle,
    /// The response or the artifact that was edited.
    file: &'a BundleFile,
    text: &'a str,
}

impl Edit<'_> {
    fn dir(&self) -> PathBuf {
        self.workspace.edits_dir().join(&*self.id)
    }

    fn write(&self) -> Result<()> {
        let artifact_path = self.edited_artifact_path();
        let request = self.render_request();
        let response = self.render_response(artifact_path.as_deref());
        let state = self.render_state(&response);

        let mut files = Vec::new();
        for (name, text) in EDIT_FILES.into_iter().zip([&request, &response, &state]) {
            files.push((PathBuf::from(name), text.as_bytes()));
        }
        if let Some(path) = artifact_path {
            files.push((path, self.text.as_bytes()));
        }

        let dir = self.dir();
        if !commit::create_dir_with_files(&self.workspace.abs(&dir), &files)? {
            return Err(Error::refused(say!("error.taken", path = dir.display())));
        }
        Ok(())
    }

    /// Returns where in the edit's folder an edited artifact goes, or `None` if the response was
    /// edited. The artifact keeps the name that it has when the results are copied out.
    fn edited_artifact_path(&self) -> Option<PathBuf> {
        if self.file.listed.role != ManifestRole::Artifact {
            return None;
        }
        let copies = self.bundle.files_with_copy_names();
        let (_, name) = copies.iter().find(|(file, _)| *file == self.file)?;
        Some(Path::new("artifacts").join(name))
    }

    fn render_request(&self) -> String {
        let original = self.original;
        let title_only = format!("# {}\n", original.title());
        let text = self
            .bundle
            .text(ManifestRole::Request)
            .unwrap_or(&title_only);

        let lane = original.lane.as_ref().map(ToString::to_string);
        let revision = original.revision().map(|revision| revision.to_string());
        let created_at = format!("{:.3}", Timestamp::now());
        DocumentHeader::parse(text).render_with_changes(&[
            (HeaderKey::RequestId, Some(self.id.to_string())),
            (HeaderKey::GoalId, Some(original.goal.to_string())),
            (HeaderKey::Agent, original.agent().map(ToString::to_string)),
            (HeaderKey::Lane, lane),
            (HeaderKey::Revision, revision),
            (HeaderKey::Supersedes, Some(original.id.to_string())),
            (HeaderKey::CreatedAt, Some(created_at)),
            (HeaderKey::Format, Some(FORMAT_VERSION.to_string())),
        ])
    }

    /// The response lists the original's artifacts, with the edited one at its new path.
    fn render_response(&self, edited_artifact_path: Option<&Path>) -> String {
        let mut artifacts = Vec::new();
        for artifact in self.bundle.artifacts() {
            let name = match edited_artifact_path {
                Some(path) if artifact == self.file => {
                    self.dir().join(path).to_string_lossy().into_owned()
                }
                _ => artifact.listed.name_in_response(self.workspace),
            };
            artifacts.push(name);
        }

        let text = match edited_artifact_path {
            Some(_) => self.bundle.text(ManifestRole::Response).unwrap_or_default(),
            None => self.text,
        };
        DocumentHeader::parse(text).render_with_changes(&[
            (HeaderKey::RequestId, Some(self.id.to_string())),
            (HeaderKey::Status, Some("done".into())),
            (HeaderKey::Artifacts, header_list(artifacts)),
            (
                HeaderKey::Folders,
                header_list(self.bundle.listed_folders()),
            ),
            (HeaderKey::ApprovalRequired, Some("true".into())),
        ])
    }

    /// In a lane that Sophie runs, the evidence gate is binding, so an edit that leaves a claim
    /// unsupported is held as the agent's work would be.
    fn render_state(&self, response: &str) -> String {
        let gate = if self.original.in_own_lane {
            Some(self.run_gate(response))
        } else {
            None
        };
        let (state, cause) = match gate {
            Some(GateResult::Rework) => (State::Failed, Some(FailureCause::Unsupported)),
            _ => (State::Succeeded, None),
        };
        let state_file = StateFile {
            gate,
            cause,
            ..StateFile::new(&self.id, state, Timestamp::now())
        };
        JsonObject::default().render_with_fields(&state_file)
    }

    fn run_gate(&self, response: &str) -> GateResult {
        let input = CheckInput::from_page(response, GateMode::Bare);
        let files = self.bundle.listed_files();
        let releases = ReleaseReader::new(self.workspace.clone());
        let mut sources = sources_for_attempt(releases, self.original, &files);
        evidence::check(&input, &mut sources, None).result
    }
}
