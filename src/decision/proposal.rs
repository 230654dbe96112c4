//! Putting something before the operator outside any task.
//!
//! A proposal is a record: a request that nothing runs, and a response that shows what a yes would do. It is
//! held, decided and bound to its bytes as finished work is. What its approval does is in `carry_proposal`.

use super::deploy_soul::deploy_soul;
use crate::base::digest::{ManifestChange, ManifestRole};
use crate::base::error::{Error, Result};
use crate::base::id::{GoalId, LaneName, RequestId};
use crate::base::lock::FileLock;
use crate::base::{commit, read};
use crate::document::decision::RecordedDecision;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::ticket::{HubTicket, Proposal, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::registrar::Registrar;

pub struct ProposalDraft<'a> {
    /// A later proposal of the same goal replaces this one.
    pub goal: GoalId,
    pub proposal: Proposal,
    pub title: String,
    /// The hold's reason: what the yes is for.
    pub hold_reason: String,
    /// What the operator reads, in Markdown.
    pub body: String,
    /// Files for the record's own folder, by name. The decision covers those below `artifacts/`; of any other,
    /// the proposal must hold the hash.
    pub files: Vec<(&'a str, &'a [u8])>,
    /// Files of the workspace that the decision covers where they lie.
    pub covered_paths: Vec<String>,
}

pub struct RaisedProposal {
    pub id: RequestId,
    /// The very same was waiting already.
    pub reused: bool,
}

/// Why an approved proposal has had no effect. Either opens its hold again.
pub enum ApplyError {
    Changed(Vec<ManifestChange>),
    Failed(Error),
}

impl From<Error> for ApplyError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The response comes last, so a proposal that was cut off raises no hold, and the next replaces it.
pub fn raise_proposal(ctx: &Context, draft: ProposalDraft) -> Result<RaisedProposal> {
    let (
        workspace,
        lane,
        ProposalDraft {
            goal,
            proposal,
            title,
            hold_reason: asks,
            body,
            files,
            covered_paths: covered,
        },
    ) = (&ctx.workspace, LaneName::main(), draft);
    let attempts = workspace.abs(workspace.attempts_dir());
    commit::ensure_dir(&attempts)?;
    let _lock = FileLock::acquire(&attempts)?;
    let ticket = HubTicket {
        part: TicketKind::Proposal(proposal),
        after: Vec::new(),
    };
    let response = |id: &RequestId| {
        DocumentHeader::parse(&format!("---\n---\n{body}\n")).render_with_changes(&[
            (HeaderKey::RequestId, Some(id.to_string())),
            (HeaderKey::Status, Some("done".into())),
            (
                HeaderKey::Artifacts,
                (!covered.is_empty()).then(|| serde_json::json!(covered).to_string()),
            ),
            (
                HeaderKey::ApprovalRequiredItems,
                Some(serde_json::json!([asks]).to_string()),
            ),
        ])
    };
    let place = |id: &RequestId, name| workspace.abs(workspace.attempt_dir(id).join(name));
    let queue = ctx.queue();
    let earlier = || queue.all().filter(|item| item.attempt.goal == goal);
    let latest = earlier().find(|item| item.attempt.superseded_by.is_none());
    if let Some(attempt) = latest
        .filter(|item| item.hold.is_some())
        .map(|item| &item.attempt)
    {
        let shown = Bundle::load(workspace, attempt)?.text(ManifestRole::Response)
            == Some(&response(&attempt.id));
        let whole = files
            .iter()
            .all(|(name, bytes)| read::has_contents(&place(&attempt.id, name), bytes));
        if attempt.ticket() == Some(&ticket) && shown && whole {
            return Ok(RaisedProposal {
                id: attempt.id.clone(),
                reused: true,
            });
        }
    }
    let revision = earlier()
        .filter_map(|item| item.attempt.revision())
        .max()
        .unwrap_or(0)
        .saturating_add(1);
    let header = vec![(
        HeaderKey::Ticket,
        Some(serde_json::json!(ticket).to_string()),
    )];
    let (replaces, request) = (
        latest.map(|item| &item.attempt.id),
        format!("# {title}\n\n{asks}\n"),
    );
    let id = Registrar::open(workspace, &lane, &goal)?
        .write_exact_revision(revision, replaces, &request, header, false)?;
    workspace.ensure_own_dir(&workspace.artifacts_dir(&id))?;
    files
        .iter()
        .try_for_each(|(name, bytes)| commit::replace_file(&place(&id, name), bytes))?;
    commit::create_if_absent(
        &workspace.abs(workspace.outbox_file(&lane, &id)),
        response(&id),
    )?;
    Ok(RaisedProposal { id, reused: false })
}

/// Does what the release `made` allows. `resumed` says that an earlier call may have been cut off. The
/// outer result is a failure after the effect, so that the call has to be made again.
pub fn execute_proposal(
    ctx: &Context,
    attempt: &Attempt,
    proposal: &Proposal,
    made: &RecordedDecision,
    resumed: bool,
) -> Result<Result<(), ApplyError>> {
    let bundle = Bundle::load(&ctx.workspace, attempt)?;
    if bundle.manifest.digest() != made.decision.digest {
        return Ok(Err(ApplyError::Changed(
            bundle.manifest.changes_since(&made.decision.manifest),
        )));
    }
    let shown = bundle.text(ManifestRole::Response).unwrap_or_default();
    match proposal {
        Proposal::Soul(soul) => deploy_soul(ctx, &attempt.id, soul, shown, made, resumed),
        Proposal::Ask { .. } => Ok(Ok(())),
    }
}
