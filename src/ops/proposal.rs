//! Putting something before the operator outside any task.
//!
//! A proposal is a record: a request that nothing runs, and a response that shows what a yes would do. It is
//! held, decided and bound to its bytes as finished work is. What its approval does is in `carry_proposal`.

use super::Ops;
use crate::model::attempt::Attempt;
use crate::model::decision::Made;
use crate::model::digest::{Change, Role};
use crate::model::error::{Error, Result};
use crate::model::header::{Header, Key};
use crate::model::id::{GoalId, LaneName, RequestId};
use crate::model::ticket::{Part, Proposal, Ticket};
use crate::store::bundle::Bundle;
use crate::store::commit;
use crate::store::lock::Lock;
use crate::store::read;
use crate::store::registrar::Desk;

pub struct Draft<'a> {
    /// A later proposal of the same goal replaces this one.
    pub goal: GoalId,
    pub proposal: Proposal,
    pub title: String,
    /// The hold's reason: what the yes is for.
    pub asks: String,
    /// What the operator reads, in Markdown.
    pub body: String,
    /// Files for the record's own folder, by name. The decision covers those below `artifacts/`; of any other,
    /// the proposal must hold the hash.
    pub files: Vec<(&'a str, &'a [u8])>,
    /// Files of the workspace that the decision covers where they lie.
    pub covered: Vec<String>,
}

pub struct Proposed {
    pub id: RequestId,
    /// The very same was waiting already.
    pub reused: bool,
}

/// Why an approved proposal has had no effect. Either opens its hold again.
pub enum Hindrance {
    Changed(Vec<Change>),
    Failed(Error),
}

impl From<Error> for Hindrance {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Ops {
    /// The response comes last, so a proposal that was cut off raises no hold, and the next replaces it.
    pub fn propose(&self, draft: Draft) -> Result<Proposed> {
        let (workspace, lane, Draft { goal, proposal, title, asks, body, files, covered }) =
            (&self.workspace, LaneName::main(), draft);
        let attempts = workspace.abs(workspace.attempts_dir());
        commit::make_dir(&attempts)?;
        let _lock = Lock::wait(&attempts)?;
        let ticket = Ticket { part: Part::Proposal(proposal), after: Vec::new() };
        let response = |id: &RequestId| {
            Header::parse(&format!("---\n---\n{body}\n")).with(&[
                (Key::RequestId, Some(id.to_string())),
                (Key::Status, Some("done".into())),
                (Key::Artifacts, (!covered.is_empty()).then(|| serde_json::json!(covered).to_string())),
                (Key::ApprovalRequiredItems, Some(serde_json::json!([asks]).to_string())),
            ])
        };
        let place = |id: &RequestId, name| workspace.abs(workspace.attempt_dir(id).join(name));
        let snapshot = self.snapshot();
        let earlier = || snapshot.items().filter(|item| item.attempt.goal == goal);
        let latest = earlier().find(|item| item.attempt.superseded_by.is_none());
        if let Some(attempt) = latest.filter(|item| item.hold.is_some()).map(|item| &item.attempt) {
            let shown = Bundle::gather(workspace, attempt)?.text(Role::Response) == Some(&response(&attempt.id));
            let whole = files.iter().all(|(name, bytes)| read::holds(&place(&attempt.id, name), bytes));
            if attempt.ticket() == Some(&ticket) && shown && whole {
                return Ok(Proposed { id: attempt.id.clone(), reused: true });
            }
        }
        let revision = earlier().filter_map(|item| item.attempt.revision()).max().unwrap_or(0).saturating_add(1);
        let header = vec![(Key::Ticket, Some(serde_json::json!(ticket).to_string()))];
        let (replaces, request) = (latest.map(|item| &item.attempt.id), format!("# {title}\n\n{asks}\n"));
        let id = Desk::open(workspace, &lane, &goal)?.place(revision, replaces, &request, header, false)?;
        workspace.own_dir(&workspace.artifacts(&id))?;
        files.iter().try_for_each(|(name, bytes)| commit::replace(&place(&id, name), bytes))?;
        commit::create(&workspace.abs(workspace.outbox(&lane, &id)), response(&id))?;
        Ok(Proposed { id, reused: false })
    }

    /// Does what the release `made` allows. `resumed` says that an earlier call may have been cut off. The
    /// outer result is a failure after the effect, so that the call has to be made again.
    pub(super) fn carry_proposal(
        &self,
        attempt: &Attempt,
        proposal: &Proposal,
        made: &Made,
        resumed: bool,
    ) -> Result<Result<(), Hindrance>> {
        let bundle = Bundle::gather(&self.workspace, attempt)?;
        if bundle.manifest.digest() != made.what.digest {
            return Ok(Err(Hindrance::Changed(bundle.manifest.changes_since(&made.what.manifest))));
        }
        let shown = bundle.text(Role::Response).unwrap_or_default();
        match proposal {
            Proposal::Soul(soul) => self.deploy_soul(&attempt.id, soul, shown, made, resumed),
            Proposal::Ask { .. } => Ok(Ok(())),
        }
    }
}
