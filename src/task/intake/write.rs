//! Storing an intake: the contract and the request in the job folder, and the record in the queue.

use super::IntakeDraft;
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::base::text::to_blockquote;
use crate::document::header::HeaderKey;
use crate::document::ticket::{HubTicket, TicketKind};
use crate::queue::task::load::CONTRACT_FILE;
use crate::queue::task::{INTAKE, Task};
use crate::task::request::{TaskRequest, distinct_header_list, write_task_request};
use crate::workspace::Workspace;

/// Writes the task's next intake. `previous` is the task as it stands, unless it is new.
///
/// The record comes last and is the commit: a job folder without an intake record is not a task.
pub fn write_intake(
    workspace: &Workspace,
    id: &TaskId,
    draft: IntakeDraft,
    previous: Option<&Task>,
) -> Result<()> {
    let IntakeDraft {
        contract,
        mut intake,
    } = draft;
    let job_dir = workspace.abs(workspace.job_dir(id));

    let yaml = contract.to_yaml();
    intake.contract_sha256 = Digest::from_content(&yaml);
    if intake.flaw.is_none() {
        commit::replace_file(&job_dir.join(CONTRACT_FILE), &yaml)?;
    } else if let Some(digest) = contract_file_digest(workspace, id) {
        // A faulty file is left for the person to mend, and is not read again until it changes.
        intake.contract_sha256 = digest;
    }
    let request = format!(
        "# {}\n\n{}\n",
        contract.title(),
        to_blockquote(&contract.goal)
    );
    commit::replace_file(&job_dir.join("request.md"), &request)?;

    let routing_reason = to_blockquote(intake.routing_reason(contract.lang()));
    let text = format!("{request}\n{routing_reason}\n\n```yaml\n{yaml}```\n");
    let task = Task {
        id: id.clone(),
        contract,
        intake,
        items: previous.map(|task| task.items.clone()).unwrap_or_default(),
    };
    write_intake_record(workspace, &task, &text)
}

fn write_intake_record(workspace: &Workspace, task: &Task, text: &str) -> Result<()> {
    let agent = task
        .contract
        .assigned_profile
        .as_ref()
        .map(ToString::to_string);
    let inputs = distinct_header_list(task.contract.input_paths.clone());
    let last_revision = task.latest(INTAKE).and_then(|intake| intake.revision());
    let request = TaskRequest {
        name: INTAKE,
        revision: last_revision.unwrap_or(0) + 1,
        ticket: &HubTicket {
            part: TicketKind::Intake(task.intake.clone()),
            after: Vec::new(),
        },
        text,
        header: vec![(HeaderKey::Agent, agent), (HeaderKey::Inputs, inputs)],
    };
    let id = write_task_request(workspace, task, request)?;
    tracing::info!(task = %task.id, request = %id, "wrote an intake");
    Ok(())
}

/// Returns the digest of the task's `contract.yaml`, or `None` if there is no such file. For a file
/// that cannot be read it hashes the error, so that the same error counts as no change.
pub fn contract_file_digest(workspace: &Workspace, id: &TaskId) -> Option<Digest> {
    let path = workspace.job_dir(id).join(CONTRACT_FILE);
    match workspace.read_parsed(&path, |text| Ok(Digest::from_content(text))) {
        Ok(digest) => digest,
        Err(error) => Some(Digest::from_content(error.to_string())),
    }
}
