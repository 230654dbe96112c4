//! Writing a task's checks and its result, which put work before the operator, and the request for
//! its action.
//!
//! A record is a request that nothing runs, with a response that the hub writes itself. That
//! response is the task's report, and lists the files that a decision on the record covers.

use super::job_folder::write_job_file;
use super::report::build_report_for_record;
use super::request::{TaskRequest, distinct_header_list, write_task_request};
use super::review::rule_review_remarks;
use crate::base::commit;
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::id::{LaneName, RequestId};
use crate::checks::attempt_detail::read_pasteable_text;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::ticket::{HubTicket, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk::{RemarkSeverity, ReviewRemark};

/// What a decision on a record covers.
#[derive(Default)]
struct CoveredFiles {
    artifacts: Vec<String>,
    folders: Vec<String>,
}

/// Writes the request and then, unless it is the action's, the response. A record whose response
/// is missing raises no hold, and the next pass completes it.
pub fn write_task_record(
    ctx: &Context,
    task: &Task,
    name: &str,
    revision: u32,
    ticket: &HubTicket,
) -> Result<()> {
    let contract = &task.contract;
    let subjects: Vec<&Attempt> = ticket
        .subjects()
        .iter()
        .filter_map(|id| task.attempt(id))
        .collect();
    let request = TaskRequest {
        name,
        revision,
        ticket,
        text: &format!(
            "# {}\n\n```yaml\n{}```\n",
            contract.title(),
            contract.to_yaml()
        ),
        header: request_header(ticket, &subjects),
    };
    let id = write_task_request(&ctx.workspace, task, request)?;
    if !ticket.is_hub_record() {
        return Ok(());
    }

    let covered = collect_covered_files(ctx, task, &subjects)?;
    let response = render_response(ctx, task, &id, ticket, covered)?;
    let path = ctx.workspace.outbox_file(&LaneName::main(), &id);
    commit::create_if_absent(&ctx.workspace.abs(path), response)?;
    Ok(())
}

/// A record takes its agent and its inputs from the work that it is about.
fn request_header(ticket: &HubTicket, subjects: &[&Attempt]) -> Vec<(HeaderKey, Option<String>)> {
    let agent = subjects.first().and_then(|work| work.agent());
    let inputs = subjects
        .iter()
        .filter_map(|work| work.parsed_request())
        .flat_map(|request| request.inputs.clone())
        .collect();
    let approval_required = match ticket.part {
        TicketKind::Result { .. } => Some("true".to_owned()),
        _ => None,
    };
    vec![
        (HeaderKey::Agent, agent.map(ToString::to_string)),
        (HeaderKey::Inputs, distinct_header_list(inputs)),
        (HeaderKey::ApprovalRequired, approval_required),
    ]
}

/// Returns the files that the subjects have made, or the task's inputs if nothing was built.
///
/// An answer that is only words is saved as a file in the job folder, so that it can be covered
/// and released as one.
fn collect_covered_files(
    ctx: &Context,
    task: &Task,
    subjects: &[&Attempt],
) -> Result<CoveredFiles> {
    let mut covered = CoveredFiles::default();
    if subjects.iter().all(|work| work.is_review()) {
        covered.artifacts.clone_from(&task.contract.input_paths);
    }

    for work in subjects
        .iter()
        .filter(|work| !work.is_review() || work.has_change_to_land())
    {
        let bundle = Bundle::load(&ctx.workspace, work)?;
        let has_artifacts = bundle.artifacts().next().is_some();
        if !has_artifacts && let Some(response) = bundle.file_with_role(ManifestRole::Response) {
            let name = format!("{}.md", task.short_id(&work.id));
            let path = ctx.workspace.job_dir(&task.id).join("artifacts").join(name);
            write_job_file(&ctx.workspace, &path, &read_pasteable_text(ctx, response)?)?;
            covered.artifacts.push(path.display().to_string());
        } else {
            for artifact in bundle.artifacts() {
                covered
                    .artifacts
                    .push(artifact.listed.name_in_response(&ctx.workspace));
            }
            covered.folders.extend(bundle.listed_folders());
        }
    }
    Ok(covered)
}

fn render_response(
    ctx: &Context,
    task: &Task,
    id: &RequestId,
    ticket: &HubTicket,
    covered: CoveredFiles,
) -> Result<String> {
    let remarks = rule_review_remarks(ctx, task)?;
    let items = approval_items(task, ticket, &remarks);
    let report = build_report_for_record(ctx, task, &remarks)?.to_markdown(task.contract.lang());

    let header = [
        (HeaderKey::RequestId, Some(id.to_string())),
        (HeaderKey::Status, Some("done".into())),
        (
            HeaderKey::Artifacts,
            distinct_header_list(covered.artifacts),
        ),
        (HeaderKey::Folders, distinct_header_list(covered.folders)),
        (
            HeaderKey::ApprovalRequiredItems,
            distinct_header_list(items),
        ),
    ];
    Ok(DocumentHeader::parse(&format!("---\n---\n{report}")).render_with_changes(&header))
}

/// Returns what the workers and the review by rules want the operator to approve.
fn approval_items(task: &Task, ticket: &HubTicket, remarks: &[ReviewRemark]) -> Vec<String> {
    let mut items = Vec::new();
    for id in &ticket.after {
        if let Some(response) = task.attempt(id).and_then(Attempt::parsed_response) {
            items.extend_from_slice(&response.approval_items);
        }
    }
    for remark in remarks {
        if remark.severity == RemarkSeverity::Approval {
            items.push(remark.phrase.text(task.contract.lang()));
        }
    }
    items
}
