//! The built-in archiver, and what the archive gate has recorded about a task.
//!
//! As a task's archive step, the archiver writes the task's wiki page ([`task_page`]). Asked on its
//! own, it makes pages of its inputs and tidies the wiki ([`upkeep`]).

mod task_page;
mod upkeep;

use super::lookup::load_task_of;
use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::checks::attempt_evidence::MAX_FIXES;
use crate::document::plan::StepKind;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::context::Context;
use crate::queue::task::{Task, TaskProgress};
use crate::wiki::gate::record::{ArchiveCheckRecord, ArchiveFinding, load_archive_record};
use crate::workspace::Workspace;
use upkeep::{archive_inputs, tidy_wiki};

pub(super) use task_page::write_task_wiki_page;

/// Does the archiver's work for `attempt`, and returns the response that lists what was done.
pub fn rule_archiver_response(ctx: &Context, attempt: &Attempt) -> Result<String> {
    let lang = Lang::detect(attempt.title());
    let task = match attempt.kind() {
        AttemptKind::Step(step) if step.kind == StepKind::Archive => load_task_of(ctx, attempt)?,
        _ => None,
    };
    let notes = match task {
        Some(task) => archive_task(ctx, &task)?,
        None => {
            let mut notes = archive_inputs(ctx, attempt, lang)?;
            notes.extend(tidy_wiki(&ctx.workspace)?);
            notes
        }
    };

    let intro = say!("hub.archiver").text(lang);
    let list: String = notes
        .iter()
        .map(|note| format!("- {}\n", note.text(lang)))
        .collect();
    Ok(format!("---\nstatus: done\n---\n{intro}\n\n{list}"))
}

/// Writes the task's page, and returns what was done and what the archive gate found.
fn archive_task(ctx: &Context, task: &Task) -> Result<Vec<Phrase>> {
    let mut notes = write_task_wiki_page(ctx, task, TaskProgress::Running)?;
    let job_dir = ctx.workspace.job_dir(&task.id);
    let record = load_archive_record(&ctx.workspace, &job_dir).unwrap_or_default();
    notes.extend(record.verification_summary());
    notes.extend(record.flaws.iter().map(ArchiveFinding::phrase));
    Ok(notes)
}

/// Returns the archive gate's record for each step that has written to the wiki, and then the
/// record for the task's own page.
pub(super) fn archive_gate_records(workspace: &Workspace, task: &Task) -> Vec<ArchiveCheckRecord> {
    let mut folders: Vec<_> = task
        .attempts()
        .filter(|attempt| attempt.superseded_by.is_none() && !attempt.is_hub_record())
        .map(|attempt| workspace.attempt_dir(&attempt.id))
        .collect();
    folders.push(workspace.job_dir(&task.id));
    folders
        .iter()
        .filter_map(|folder| load_archive_record(workspace, folder))
        .collect()
}

/// If the archive gate has failed the attempt, says what is wrong and what to do about it.
pub(super) fn archive_gate_fixes(
    workspace: &Workspace,
    attempt: &Attempt,
    lang: Lang,
) -> Vec<Phrase> {
    let Some(record) = load_archive_record(workspace, &workspace.attempt_dir(&attempt.id)) else {
        return Vec::new();
    };
    if !record.requires_rework() {
        return Vec::new();
    }
    let findings = record.flaws.iter().take(MAX_FIXES);
    findings
        .map(|finding| Phrase::verbatim(finding.phrase().text_with_hint(lang)))
        .collect()
}
