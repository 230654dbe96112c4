//! Putting something before the operator outside any task.
//!
//! A proposal is a record: a request that nothing runs, and a response that shows what an approval
//! would do. It is held, decided and bound to its bytes as finished work is. [`raise_proposal`]
//! writes one, and [`execute_proposal`] does what its approval allows.

use std::path::PathBuf;

use super::deploy_soul::deploy_soul;
use crate::base::digest::{ManifestChange, ManifestRole};
use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, GoalId, LaneName, RequestId};
use crate::base::lock::FileLock;
use crate::base::{commit, read};
use crate::document::decision::RecordedDecision;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::ticket::{HubTicket, Proposal, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::registrar::Registrar;
use crate::task::request::{header_list, ticket_header_field};
use crate::workspace::Workspace;

pub struct ProposalDraft<'a> {
    /// A later proposal with the same goal replaces this one.
    pub goal: GoalId,
    pub proposal: Proposal,
    /// The agent that it comes from, if one.
    pub agent: Option<AgentName>,
    pub title: String,
    /// What the approval is for, which the hold shows as its reason.
    pub hold_reason: String,
    /// What the operator reads, in Markdown.
    pub body: String,
    /// The names and contents of files for the record's own folder. The decision covers those
    /// below `artifacts/`. For any other file, `proposal` must hold the hash.
    pub files: Vec<(&'a str, &'a [u8])>,
    /// Files of the workspace that the decision covers where they lie.
    pub covered_paths: Vec<String>,
}

pub struct RaisedProposal {
    pub id: RequestId,
    /// Whether the very same proposal was already waiting, so that nothing was written.
    pub reused: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ApplyRun {
    First,
    /// An earlier run was interrupted, and may already have had its effect.
    Resumed,
}

pub enum ProposalOutcome {
    Applied,
    /// The proposal has had no effect, and its hold opens again.
    NotApplied(ApplyError),
}

/// Why an approved proposal has had no effect.
pub enum ApplyError {
    Changed(Vec<ManifestChange>),
    Failed(Error),
}

impl From<Error> for ApplyError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Writes the proposal as its goal's next revision, unless the same one is already waiting.
pub fn raise_proposal(ctx: &Context, draft: ProposalDraft) -> Result<RaisedProposal> {
    let workspace = &ctx.workspace;
    let attempts_dir = workspace.abs(workspace.attempts_dir());
    commit::ensure_dir(&attempts_dir)?;
    let _lock = FileLock::acquire(&attempts_dir)?;

    let earlier = ctx.queue().of_goal(&draft.goal);
    let latest = earlier
        .iter()
        .find(|item| item.attempt.superseded_by.is_none());
    if let Some(latest) = latest
        && latest.hold.is_some()
        && draft.is_same_as(workspace, &latest.attempt)?
    {
        return Ok(RaisedProposal {
            id: latest.attempt.id.clone(),
            reused: true,
        });
    }

    let last_revision = earlier
        .iter()
        .filter_map(|item| item.attempt.revision())
        .max();
    let revision = last_revision.unwrap_or(0).saturating_add(1);
    let id = draft.write(workspace, revision, latest.map(|item| &item.attempt.id))?;
    Ok(RaisedProposal { id, reused: false })
}

impl ProposalDraft<'_> {
    /// Whether `attempt` has this draft's ticket, response and files.
    fn is_same_as(&self, workspace: &Workspace, attempt: &Attempt) -> Result<bool> {
        let bundle = Bundle::load(workspace, attempt)?;
        let response = self.render_response(&attempt.id);
        let has_same_files = self.files.iter().all(|(name, bytes)| {
            read::has_contents(&file_path(workspace, &attempt.id, name), bytes)
        });
        Ok(attempt.ticket() == Some(&self.ticket())
            && bundle.text(ManifestRole::Response) == Some(&response)
            && has_same_files)
    }

    /// Writes the response last, so that an interrupted proposal raises no hold and the next one
    /// replaces it.
    fn write(
        &self,
        workspace: &Workspace,
        revision: u32,
        replaces: Option<&RequestId>,
    ) -> Result<RequestId> {
        let lane = LaneName::main();
        let request = format!("# {}\n\n{}\n", self.title, self.hold_reason);
        let header = vec![
            (
                HeaderKey::Agent,
                self.agent.as_ref().map(ToString::to_string),
            ),
            ticket_header_field(&self.ticket()),
        ];
        let should_run = false;
        let registrar = Registrar::open(workspace, &lane, &self.goal)?;
        let id =
            registrar.write_exact_revision(revision, replaces, &request, header, should_run)?;

        workspace.ensure_own_dir(&workspace.artifacts_dir(&id))?;
        for (name, bytes) in &self.files {
            commit::replace_file(&file_path(workspace, &id, name), bytes)?;
        }
        let response_file = workspace.abs(workspace.outbox_file(&lane, &id));
        commit::create_if_absent(&response_file, self.render_response(&id))?;
        Ok(id)
    }

    fn ticket(&self) -> HubTicket {
        HubTicket {
            part: TicketKind::Proposal(self.proposal.clone()),
            after: Vec::new(),
        }
    }

    fn render_response(&self, id: &RequestId) -> String {
        let approval_items = header_list(vec![self.hold_reason.clone()]);
        let header = [
            (HeaderKey::RequestId, Some(id.to_string())),
            (HeaderKey::Status, Some("done".into())),
            (
                HeaderKey::Artifacts,
                header_list(self.covered_paths.clone()),
            ),
            (HeaderKey::ApprovalRequiredItems, approval_items),
        ];
        DocumentHeader::parse(&format!("---\n---\n{}\n", self.body)).render_with_changes(&header)
    }
}

/// Returns the absolute path of a file in the folder of the record `id`.
fn file_path(workspace: &Workspace, id: &RequestId, name: &str) -> PathBuf {
    workspace.abs(workspace.attempt_dir(id).join(name))
}

/// Does what `approval` allows, if the proposal's files are still those that were approved.
///
/// An error means that the effect may have happened, so that the call has to be made again.
pub fn execute_proposal(
    ctx: &Context,
    attempt: &Attempt,
    proposal: &Proposal,
    approval: &RecordedDecision,
    run: ApplyRun,
) -> Result<ProposalOutcome> {
    let bundle = Bundle::load(&ctx.workspace, attempt)?;
    if bundle.manifest.digest() != approval.decision.digest {
        let changes = bundle.manifest.changes_since(&approval.decision.manifest);
        return Ok(ProposalOutcome::NotApplied(ApplyError::Changed(changes)));
    }
    match proposal {
        Proposal::Soul(deployment) => {
            let approved_text = bundle.text(ManifestRole::Response).unwrap_or_default();
            deploy_soul(ctx, &attempt.id, deployment, approved_text, approval, run)
        }
        // Whoever asked the question reads the decision from the hold's history.
        Proposal::Ask { .. } => Ok(ProposalOutcome::Applied),
    }
}
