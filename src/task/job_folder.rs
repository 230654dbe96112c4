//! The files of a job folder that the hub writes for people: `approval.md`, `execution.md`,
//! `verification.md`, `result.md` and the final artifacts.
//!
//! These files follow from the queue's, and are written again whenever those change.

use std::path::Path;

use super::archive::{archive_gate_records, write_task_wiki_page};
use super::report::{TaskReport, build_report_for_progress, render_timeline};
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_code_block;
use crate::base::vocabulary::{State, Vocabulary};
use crate::base::{commit, read};
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{Bundle, copy};
use crate::queue::context::Context;
use crate::queue::task::{INTAKE, RESULT, Task, TaskProgress, task_progress};
use crate::wiki::change_pages::archive_contract_changes;
use crate::workspace::Workspace;

/// The two lines of `approval.md`.
struct Approval {
    approved_by: String,
    evidence: Phrase,
}

/// Updates the job folder and the task's wiki page. `end` is the state that the task is about to
/// be marked as ended in, if any.
pub fn update_job_folder(ctx: &Context, task: &Task, end: Option<State>) -> Result<()> {
    let workspace = &ctx.workspace;
    let lang = task.contract.lang();
    let progress = match end {
        Some(State::Succeeded) if task.released_result().is_some() => TaskProgress::Released,
        Some(State::Succeeded) => TaskProgress::Done,
        Some(_) => TaskProgress::Stopped,
        None => task_progress(task.items.iter()),
    };

    if let Some(approval) = task_approval(task, progress) {
        let evidence = approval.evidence.text(lang);
        let body = format!(
            "approved_by: {}\nevidence: {evidence}",
            approval.approved_by
        );
        write_page(
            workspace,
            task,
            "approval.md",
            say!("report.approval"),
            &body,
        )?;
    }
    archive_contract_changes(ctx, task)?;
    if !task.has_started() {
        return Ok(());
    }

    let timeline = render_timeline(task, lang);
    write_page(
        workspace,
        task,
        "execution.md",
        say!("report.log"),
        &timeline,
    )?;
    if matches!(progress, TaskProgress::Running | TaskProgress::Queued) {
        return Ok(());
    }

    let wiki_checks = write_task_wiki_page(ctx, task, progress)?;
    let report = build_report_for_progress(ctx, task, progress)?;
    let checks = render_checks(workspace, task, &report, &wiki_checks);
    write_page(
        workspace,
        task,
        "verification.md",
        say!("report.verification"),
        &checks,
    )?;
    if progress != TaskProgress::Waiting {
        let path = workspace.job_dir(&task.id).join("result.md");
        write_job_file(workspace, &path, &report.to_markdown(lang))?;
    }
    if end == Some(State::Succeeded) {
        copy_final_artifacts(workspace, task)?;
    }
    Ok(())
}

/// Returns who has approved the task. Returns `None` while the task may still need an approval,
/// or if it has been refused one.
fn task_approval(task: &Task, progress: TaskProgress) -> Option<Approval> {
    if let Some(result) = task.latest(RESULT) {
        return approval_of(result);
    }
    if progress != TaskProgress::Done {
        return None;
    }
    if let Some(approval) = task.latest(INTAKE).and_then(approval_of) {
        return Some(approval);
    }
    Some(Approval {
        approved_by: task.contract.requested_by.clone().unwrap_or_default(),
        evidence: say!("report.needs_none"),
    })
}

/// Describes the decision that was applied to `record`, if that was an approval.
fn approval_of(record: &Attempt) -> Option<Approval> {
    for (hold, history) in record.hold_histories() {
        let Some(recorded) = history.applied_decision() else {
            continue;
        };
        if !recorded.decision.is_approval() {
            return None;
        }
        return Some(Approval {
            approved_by: recorded.by.clone(),
            evidence: say!(
                "report.approved",
                kind = recorded.decision.kind.name(),
                hold = hold,
                number = recorded.number,
                digest = &recorded.decision.digest
            ),
        });
    }
    None
}

/// Lists everything that was checked, followed by the archive gate's transcripts.
fn render_checks(
    workspace: &Workspace,
    task: &Task,
    report: &TaskReport,
    wiki_checks: &[Phrase],
) -> String {
    let lang = task.contract.lang();
    let gate_records = archive_gate_records(workspace, task);

    let mut checks = report.evidence_package.verification.clone();
    checks.extend(wiki_checks.iter().map(|check| check.text(lang)));
    for record in &gate_records {
        checks.extend(
            record
                .flaws
                .iter()
                .map(|finding| finding.phrase().text(lang)),
        );
    }

    let mut lines: Vec<String> = checks.iter().map(|check| format!("- {check}")).collect();
    for record in &gate_records {
        let transcript = record.transcript();
        if !transcript.is_empty() {
            lines.push(format!("\n{}", to_code_block("console", &transcript)));
        }
    }
    lines.join("\n")
}

fn copy_final_artifacts(workspace: &Workspace, task: &Task) -> Result<()> {
    let final_work = match task.released_result() {
        Some(result) => vec![result],
        None => task.accepted_final_attempts(),
    };
    let mut bundles = Vec::new();
    for work in final_work {
        bundles.push(Bundle::load(workspace, work)?);
    }
    let folder = workspace.job_dir(&task.id).join("artifacts");
    copy::copy_artifacts_into_job(workspace, &bundles, &folder)
}

/// Writes a file of the job folder, under a heading made of `title` and the task's own title.
fn write_page(
    workspace: &Workspace,
    task: &Task,
    file_name: &str,
    title: Phrase,
    body: &str,
) -> Result<()> {
    let title = title.text(task.contract.lang());
    let text = format!("# {title}: {}\n\n{body}\n", task.contract.title());
    write_job_file(
        workspace,
        &workspace.job_dir(&task.id).join(file_name),
        &text,
    )
}

/// Writes the file, unless it already holds `text`.
pub fn write_job_file(workspace: &Workspace, path: &Path, text: &str) -> Result<()> {
    let path = workspace.prepare_own_file(path)?;
    if read::has_contents(&path, text.as_bytes()) {
        return Ok(());
    }
    commit::replace_file(&path, text)
}
