//! Writing one of a task's requests into the queue, and the values in such a request's header.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::id::{LaneName, RequestId};
use crate::base::vocabulary::Vocabulary;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::ticket::HubTicket;
use crate::queue::registrar::Registrar;
use crate::queue::task::Task;
use crate::workspace::Workspace;

/// One revision of a step, a record or the action.
pub(super) struct TaskRequest<'a> {
    /// The name within the task, such as `nora` or `result`.
    pub name: &'a str,
    pub revision: u32,
    pub ticket: &'a HubTicket,
    /// The text, which may have a header of its own.
    pub text: &'a str,
    /// The header fields to set, besides those that every request of the task has.
    pub header: Vec<(HeaderKey, Option<String>)>,
}

/// Writes exactly this revision, unless it exists already, and returns its id.
pub(super) fn write_task_request(
    workspace: &Workspace,
    task: &Task,
    request: TaskRequest,
) -> Result<RequestId> {
    let contract = &task.contract;
    let route = contract.route.as_ref().map(ToString::to_string);
    let due_date = contract.due_date.map(|date| date.to_string());
    let risk_level = contract.risk_level.map(|risk| risk.name().to_owned());
    let mut header = request.header;
    header.extend([
        (HeaderKey::TaskId, Some(task.id.to_string())),
        (HeaderKey::Route, route),
        (HeaderKey::DueDate, due_date),
        (HeaderKey::RiskLevel, risk_level),
        ticket_header_field(request.ticket),
    ]);

    let replaced = task
        .latest(request.name)
        .filter(|latest| latest.revision() != Some(request.revision))
        .map(|latest| &latest.id);
    let should_run = !request.ticket.is_hub_record();
    let lane = LaneName::main();
    let goal = task.goal_id(request.name);
    let registrar = Registrar::open(workspace, &lane, &goal)?;
    registrar.write_exact_revision(request.revision, replaced, request.text, header, should_run)
}

/// Returns the header field that holds `ticket` as one line of JSON.
pub fn ticket_header_field(ticket: &HubTicket) -> (HeaderKey, Option<String>) {
    let json = serde_json::json!(ticket);
    (HeaderKey::Ticket, Some(json.to_string()))
}

/// Formats a list as a header value, such as `["a.md","b.md"]`. An empty list gives no value.
pub fn header_list(entries: Vec<String>) -> Option<String> {
    if entries.is_empty() {
        return None;
    }
    Some(serde_json::Value::from(entries).to_string())
}

/// Formats a list as [`header_list`] does, with each entry only once.
pub(super) fn distinct_header_list(mut entries: Vec<String>) -> Option<String> {
    remove_repeats(&mut entries);
    header_list(entries)
}

/// Keeps the first of each set of equal entries.
pub fn remove_repeats(entries: &mut Vec<String>) {
    let mut distinct = BTreeSet::new();
    entries.retain(|entry| distinct.insert(entry.clone()));
}

/// Returns the request with `added` at the end of its list of inputs.
pub fn with_added_inputs(request: &str, added: &[String]) -> String {
    if added.is_empty() {
        return request.to_owned();
    }
    let header = DocumentHeader::parse(request);
    let mut inputs = header.paths(HeaderKey::Inputs);
    inputs.extend_from_slice(added);
    header.render_with_changes(&[(HeaderKey::Inputs, distinct_header_list(inputs))])
}
