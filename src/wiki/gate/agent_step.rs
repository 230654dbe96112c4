//! Runs the archive gate on the pages that an agent wrote during its step.
//!
//! The pages are found on disk, by when they changed. The agent's own account of what it wrote is
//! no evidence.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check_pages;
use super::record::{ArchiveFinding, load_archive_record, save_archive_record};
use crate::base::error::Result;
use crate::base::id::AgentName;
use crate::base::phrase::say;
use crate::document::plan::StepKind;
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::queue::task::Task;
use crate::wiki::files::{self, WIKI_DIR};
use crate::workspace::config::Config;
use crate::workspace::{Workspace, runner_choice};

/// Checks the pages of an archive step, or of any step that the archiver agent did, and saves the
/// record in the attempt's folder. Returns the reason for which the step fails, if it does.
pub fn check_archive_step(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
) -> Result<Option<String>> {
    let (Some(assignment), Some(task_id)) = (attempt.assignment(), attempt.task()) else {
        return Ok(None);
    };
    let agent = attempt.agent();
    let is_archive_step = assignment.kind == StepKind::Archive;
    if !is_archive_step && !agent.is_some_and(AgentName::is_archiver) {
        return Ok(None);
    }
    // Sophie's own archiver has checked its page already, and a rework would only repeat it.
    if assignment.by_rules || agent.is_some_and(|agent| runner_choice::is_built_in(config, agent)) {
        return Ok(None);
    }
    let Some(task) = Queue::new(workspace, config).task(task_id)? else {
        return Ok(None);
    };

    let folder = expected_folder(workspace, &task);
    let changed = pages_changed_during(workspace, attempt, &folder);
    let wrote_nothing = changed.is_empty();
    // A faulty page from an earlier revision is not mended by being left alone.
    let mut pages = pages_of_other_revisions(workspace, &task, attempt);
    pages.extend(
        changed
            .into_iter()
            .filter(|page| !files::is_index_or_log(page)),
    );
    let pages = Vec::from_iter(pages);

    let lang = task.contract.lang();
    let mut record = check_pages(workspace, &config.settings.wiki, &pages, lang);
    let has_page_in_folder = pages.iter().any(|page| page.starts_with(&folder));
    if is_archive_step && (wrote_nothing || !has_page_in_folder) {
        let folder = folder.display().to_string();
        record.flaws.insert(0, ArchiveFinding::NoPage { folder });
    }
    save_archive_record(workspace, &workspace.attempt_dir(&attempt.id), &record)?;

    if !record.requires_rework() {
        return Ok(None);
    }
    let reason = say!("archive.fails", n = record.flaws.len());
    Ok(Some(reason.text(lang)))
}

/// Returns the folder where the contract wants the task's page, or else the whole wiki.
fn expected_folder(workspace: &Workspace, task: &Task) -> PathBuf {
    if let Some(location) = task.contract.omw_expected_paths.first()
        && let Ok((folder, _)) = files::resolve_page_location(workspace, location, &task.id)
    {
        return folder;
    }
    WIKI_DIR.into()
}

/// Returns the pages that changed since the attempt started, in the wiki or in `folder`, which may
/// lie outside it.
fn pages_changed_during(workspace: &Workspace, attempt: &Attempt, folder: &Path) -> Vec<PathBuf> {
    let started_at = attempt
        .parsed_state()
        .and_then(|state| state.started_at)
        .unwrap_or_else(|| attempt.created_at());
    let mut pages = files::pages_written_since(workspace, Path::new(WIKI_DIR), started_at);
    pages.extend(files::pages_written_since(workspace, folder, started_at));
    pages
}

/// Returns the pages that were checked for the step's other revisions, and that still exist.
fn pages_of_other_revisions(
    workspace: &Workspace,
    task: &Task,
    attempt: &Attempt,
) -> BTreeSet<PathBuf> {
    let revisions = task
        .attempts()
        .filter(|other| other.goal == attempt.goal && other.id != attempt.id);
    let mut pages = BTreeSet::new();
    for revision in revisions {
        let Some(record) = load_archive_record(workspace, &workspace.attempt_dir(&revision.id))
        else {
            continue;
        };
        for page in record.pages.into_keys() {
            if workspace.resolve(&page).into_inside_path().is_some() {
                pages.insert(PathBuf::from(page));
            }
        }
    }
    pages
}
