//! What the hub writes for people: the records that hold a task, and the files of its job folder.
//!
//! The job's files follow from the queue's, and are written again whenever those change.

use std::path::Path;

use super::archive::{archive_gate_records, write_task_wiki_page};
use super::reconcile::{header_list_value, write_task_request};
use super::report::{build_task_report_with, render_timeline};
use super::review::rule_review_remarks;
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::id::LaneName;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_code_block;
use crate::base::vocabulary::{State, Vocabulary};
use crate::base::{commit, read};
use crate::checks::attempt_detail::read_pasteable_text;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::ticket::{HubTicket, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{Bundle, copy};
use crate::queue::context::Context;
use crate::queue::task::{INTAKE, RESULT, Task, TaskProgress, task_progress};
use crate::risk::RemarkSeverity;
use crate::wiki::change_pages::archive_contract_changes;
use crate::wiki::gate::record::ArchiveCheckRecord;

/// The request comes first. A record without its response raises no hold, and is finished next time.
pub(super) fn write_task_record(
    ctx: &Context,
    task: &Task,
    name: &str,
    revision: u32,
    ticket: &HubTicket,
) -> Result<()> {
    let contract = &task.contract;
    let subjects: Vec<_> = ticket
        .subjects()
        .iter()
        .filter_map(|id| task.attempt(id))
        .collect();
    let agent = subjects
        .first()
        .and_then(|work| work.agent())
        .map(ToString::to_string);
    let header = vec![
        (HeaderKey::Agent, agent),
        (
            HeaderKey::Inputs,
            header_list_value(
                subjects
                    .iter()
                    .filter_map(|work| work.parsed_request())
                    .flat_map(|request| request.inputs.clone()),
            ),
        ),
        (
            HeaderKey::ApprovalRequired,
            matches!(ticket.part, TicketKind::Result { .. }).then(|| "true".into()),
        ),
    ];
    let text = format!(
        "# {}\n\n```yaml\n{}```\n",
        contract.title(),
        contract.to_yaml()
    );
    let id = write_task_request(ctx, task, (name, revision), ticket, &text, header)?;
    if !ticket.is_hub_record() {
        return Ok(());
    }
    let mut artifacts = if subjects.iter().all(|work| work.is_review()) {
        contract.input_paths.clone()
    } else {
        Vec::new()
    };
    let mut folders = Vec::new();
    for work in subjects.iter().filter(|work| !work.is_review()) {
        let bundle = Bundle::load(&ctx.workspace, work)?;
        match bundle
            .file_with_role(ManifestRole::Response)
            .filter(|_| bundle.artifacts().next().is_none())
        {
            // An answer that is only words becomes a file, so that it can be covered and released as one.
            Some(answer) => {
                let path = ctx
                    .workspace
                    .job_dir(&task.id)
                    .join("artifacts")
                    .join(format!("{}.md", task.short_id(&work.id)));
                write_job_file(ctx, &path, &read_pasteable_text(ctx, answer)?)?;
                artifacts.push(path.display().to_string());
            }
            None => {
                artifacts.extend(
                    bundle
                        .artifacts()
                        .map(|piece| piece.listed.name_in_response(&ctx.workspace)),
                );
                folders.extend(bundle.listed_folders());
            }
        }
    }
    let asked = ticket
        .after
        .iter()
        .filter_map(|id| task.attempt(id)?.parsed_response())
        .flat_map(|response| response.approval_items.clone());
    let remarks = rule_review_remarks(ctx, task)?;
    let to_approve = remarks
        .iter()
        .filter(|remark| remark.severity == RemarkSeverity::Approval);
    let items = header_list_value(
        asked.chain(to_approve.map(|remark| remark.phrase.text(contract.lang()))),
    );
    let report = build_task_report_with(ctx, task, TaskProgress::Waiting, Some(&remarks))?
        .to_markdown(contract.lang());
    let header = [
        (HeaderKey::RequestId, Some(id.to_string())),
        (HeaderKey::Status, Some("done".into())),
        (HeaderKey::Artifacts, header_list_value(artifacts)),
        (HeaderKey::Folders, header_list_value(folders)),
        (HeaderKey::ApprovalRequiredItems, items),
    ];
    let response =
        DocumentHeader::parse(&format!("---\n---\n{report}")).render_with_changes(&header);
    commit::create_if_absent(
        &ctx.workspace
            .abs(ctx.workspace.outbox_file(&LaneName::main(), &id)),
        response,
    )
    .map(drop)
}

/// `end` is the state that the task is about to be marked with.
pub(super) fn update_job_folder(ctx: &Context, task: &Task, end: Option<State>) -> Result<()> {
    let progress = match end {
        Some(State::Succeeded) if task.released_result().is_some() => TaskProgress::Released,
        Some(State::Succeeded) => TaskProgress::Done,
        Some(_) => TaskProgress::Stopped,
        None => task_progress(task.items.iter()),
    };
    let (job, lang) = (ctx.workspace.job_dir(&task.id), task.contract.lang());
    let page = |title: Phrase, body: String| {
        format!(
            "# {}: {}\n\n{body}\n",
            title.text(lang),
            task.contract.title()
        )
    };
    if let Some(lines) = approval_lines(task, progress) {
        write_job_file(
            ctx,
            &job.join("approval.md"),
            &page(say!("report.approval"), lines),
        )?;
    }
    archive_contract_changes(ctx, task)?;
    if task.has_started() {
        write_job_file(
            ctx,
            &job.join("execution.md"),
            &page(say!("report.log"), render_timeline(task, lang)),
        )?;
    }
    if !task.has_started() || matches!(progress, TaskProgress::Running | TaskProgress::Queued) {
        return Ok(());
    }
    let filing = write_task_wiki_page(ctx, task, progress)?;
    let report = build_task_report_with(ctx, task, progress, None)?;
    let checks = report
        .evidence_package
        .verification
        .iter()
        .cloned()
        .chain(filing.iter().map(|check| check.text(lang)));
    let gated = archive_gate_records(ctx, task);
    let flaws = gated
        .iter()
        .flat_map(|record| &record.flaws)
        .map(|flaw| flaw.phrase().text(lang));
    let mut checks: Vec<String> = checks
        .chain(flaws)
        .map(|check| format!("- {check}"))
        .collect();
    let transcripts = gated
        .iter()
        .map(ArchiveCheckRecord::transcript)
        .filter(|transcript| !transcript.is_empty());
    checks.extend(
        transcripts.map(|transcript| format!("\n{}", to_code_block("console", &transcript))),
    );
    write_job_file(
        ctx,
        &job.join("verification.md"),
        &page(say!("report.verification"), checks.join("\n")),
    )?;
    if progress != TaskProgress::Waiting {
        write_job_file(ctx, &job.join("result.md"), &report.to_markdown(lang))?;
    }
    if end != Some(State::Succeeded) {
        return Ok(());
    }
    let finished = task
        .released_result()
        .map_or_else(|| task.accepted_final_attempts(), |result| vec![result]);
    let bundles: Result<Vec<_>> = finished
        .into_iter()
        .map(|work| Bundle::load(&ctx.workspace, work))
        .collect();
    copy::copy_artifacts_into_job(&ctx.workspace, &bundles?, &job.join("artifacts"))
}

fn write_job_file(ctx: &Context, path: &Path, text: &str) -> Result<()> {
    let path = ctx.workspace.prepare_own_file(path)?;
    if read::has_contents(&path, text.as_bytes()) {
        Ok(())
    } else {
        commit::replace_file(&path, text)
    }
}

/// The two lines of `approval.md`. None while the task waits for a yes, or has been refused one.
fn approval_lines(task: &Task, progress: TaskProgress) -> Option<String> {
    let lang = task.contract.lang();
    let yes = |attempt: &Attempt| {
        let (hold, made) = attempt
            .hold_histories()
            .into_iter()
            .find_map(|(hold, history)| Some((hold, history.applied_decision()?.clone())))?;
        let evidence = say!(
            "report.approved",
            kind = made.decision.kind.name(),
            hold = hold,
            number = made.number,
            digest = &made.decision.digest
        );
        made.decision
            .is_approval()
            .then(|| (made.by.clone(), evidence))
    };
    let (by, evidence) = match task.latest(RESULT) {
        Some(result) => yes(result)?,
        None if progress != TaskProgress::Done => return None,
        None => task.latest(INTAKE).and_then(yes).unwrap_or_else(|| {
            (
                task.contract.requested_by.clone().unwrap_or_default(),
                say!("report.needs_none"),
            )
        }),
    };
    Some(format!(
        "approved_by: {by}\nevidence: {}",
        evidence.text(lang)
    ))
}
