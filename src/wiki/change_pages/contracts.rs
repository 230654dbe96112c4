//! Archives the changes to a task's contract. Each version of the contract is kept in a revision
//! of the task's intake record, so a change is found by comparing two revisions.

use std::path::Path;

use super::{ArchivedChange, CHANGES_DIR, ChangeSubject, write_change_page};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::stored_document::StoredDocument;
use crate::document::contract::Contract;
use crate::document::request::Request;
use crate::document::ticket::TicketKind;
use crate::queue::context::Context;
use crate::queue::task::{INTAKE, Task};
use crate::wiki::gate::record::load_archive_record;

/// Files a page for each of the task's contracts that differs from the one before it, unless that
/// page has been filed already.
pub fn archive_contract_changes(ctx: &Context, task: &Task) -> Result<()> {
    let intakes: Vec<_> = task
        .revisions(INTAKE)
        .filter_map(|intake| intake.request_file.as_ref())
        .collect();
    for pair in intakes.windows(2) {
        archive_revision(ctx, task, pair[0], pair[1])?;
    }
    Ok(())
}

fn archive_revision(
    ctx: &Context,
    task: &Task,
    previous: &StoredDocument<Request>,
    intake: &StoredDocument<Request>,
) -> Result<()> {
    // When a follow-up task stops waiting, it is given the earlier task's result. Nobody made that
    // change, so it gets no page.
    if is_waiting(&previous.document) && !is_waiting(&intake.document) {
        return Ok(());
    }

    let revision = intake.document.revision.unwrap_or_default();
    let page_name = format!("{}-contract-r{revision}", task.id);
    let record_dir = Path::new(CHANGES_DIR).join(&page_name);
    let is_filed = load_archive_record(&ctx.workspace, &record_dir).is_some();
    if is_filed {
        return Ok(());
    }

    let old = contract_yaml(ctx, previous)?;
    let new = contract_yaml(ctx, intake)?;
    let (Some(old), Some(new)) = (old, new) else {
        return Ok(());
    };
    if old == new {
        return Ok(());
    }

    let change = ArchivedChange {
        subject: ChangeSubject::Contract,
        subject_name: &task.id,
        page_name,
        at: intake.document.created_at.unwrap_or(intake.modified_at),
        lang: task.contract.lang(),
        description: say!("archive.taken_in", id = &intake.document.id),
        fields: vec![("task_id", task.id.to_string())],
        old_and_new: [&old, &new],
    };
    write_change_page(ctx, change, &record_dir)
}

/// Returns whether the intake record says that its task waits for an earlier one.
fn is_waiting(intake: &Request) -> bool {
    match intake.ticket.as_deref().map(|ticket| &ticket.part) {
        Some(TicketKind::Intake(intake)) => intake.waits_for.is_some(),
        _ => false,
    }
}

/// Returns the contract in an intake record, or `None` if the file is gone.
fn contract_yaml(ctx: &Context, intake: &StoredDocument<Request>) -> Result<Option<String>> {
    ctx.workspace
        .read_parsed(&intake.path(), |text| Ok(Contract::parse(text)?.to_yaml()))
}
