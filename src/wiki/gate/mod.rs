//! The archive gate: it reads filed pages back, follows their links, and has `omw` check them.

mod omw;
mod omw_output;
pub mod record;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::AgentName;
use crate::base::phrase::{Lang, say};
use crate::config::settings::wiki::WikiSettings;
use crate::document::plan::StepKind;
use crate::queue::Queue;
use crate::queue::attempt::Attempt;
use crate::workspace::config::Config;
use crate::workspace::{Workspace, runner_choice};
use record::{ArchiveCheckRecord, ArchiveFinding};

pub fn check_pages(
    workspace: &Workspace,
    settings: &WikiSettings,
    pages: &[PathBuf],
    lang: Lang,
) -> ArchiveCheckRecord {
    let (mut record, mut own) = (ArchiveCheckRecord::default(), Vec::new());
    let index = files::WikiIndex::load(workspace);
    for path in pages {
        let page = path.display().to_string();
        match workspace.read_text(path) {
            Ok(text) => {
                let broken = files::find_broken_links(workspace, path, &text).into_iter();
                own.extend(broken.map(|target| ArchiveFinding::BrokenLink {
                    page: page.clone(),
                    target: target.display().to_string(),
                }));
                own.extend(
                    (!index.links_to(path))
                        .then(|| ArchiveFinding::NotIndexed { page: page.clone() }),
                );
                record.pages.insert(page, Digest::from_content(text));
            }
            Err(error) => record.flaws.push(ArchiveFinding::NotReadBack {
                page,
                cause: error.cause.text(lang),
            }),
        }
    }
    // A vault resolves links by rules of its own, such as aliases, so its word on them stands.
    if !omw::check_with_omw(workspace, settings, &mut record, lang) {
        record.flaws.extend(own);
    }
    record
}

/// Gates what an agent has written in the wiki during its step, and keeps the record. Returns why the step
/// fails, if it does.
pub fn check_archive_step(
    workspace: &Workspace,
    config: &Arc<Config>,
    attempt: &Attempt,
) -> Result<Option<String>> {
    let (Some(assignment), Some(id)) = (attempt.assignment(), attempt.task()) else {
        return Ok(None);
    };
    let files = assignment.kind == StepKind::Archive;
    // Sophie's own archiver has gated its page already, and would only write the same again.
    let own = assignment.by_rules
        || attempt
            .agent()
            .is_some_and(|agent| runner_choice::is_built_in(config, agent));
    if own || !(files || attempt.agent().is_some_and(AgentName::is_archiver)) {
        return Ok(None);
    }
    let Some(task) = Queue::new(workspace, config).task(id)? else {
        return Ok(None);
    };
    let (place, lang) = (
        task.contract.omw_expected_paths.first(),
        task.contract.lang(),
    );
    let folder = place
        .and_then(|place| files::resolve_page_location(workspace, place, id).ok())
        .map(|(folder, _)| folder);
    let folder = folder.unwrap_or_else(|| files::WIKI_DIR.into());
    // The disk says what was written. The response's word for it is no evidence.
    let started = attempt
        .parsed_state()
        .and_then(|state| state.started_at)
        .unwrap_or_else(|| attempt.created_at());
    let changed: BTreeSet<PathBuf> = [Path::new(files::WIKI_DIR), &folder]
        .into_iter()
        .flat_map(|folder| files::pages_written_since(workspace, folder, started))
        .collect();
    // A page that an earlier revision wrote is not mended by being left alone.
    let earlier = task
        .attempts()
        .filter(|other| other.goal == attempt.goal && other.id != attempt.id);
    let earlier = earlier.filter_map(|other| {
        files::load_archive_record(workspace, &workspace.attempt_dir(&other.id))
    });
    let mut pages: BTreeSet<PathBuf> = earlier
        .flat_map(|record| record.pages.into_keys())
        .map(PathBuf::from)
        .collect();
    pages.retain(|page| {
        workspace
            .resolve(&page.to_string_lossy())
            .into_inside_path()
            .is_some()
    });
    pages.extend(
        changed
            .iter()
            .filter(|page| !files::is_index_or_log(page))
            .cloned(),
    );
    let pages: Vec<PathBuf> = pages.into_iter().collect();

    let mut record = check_pages(workspace, &config.settings.wiki, &pages, lang);
    if files && (changed.is_empty() || !pages.iter().any(|page| page.starts_with(&folder))) {
        record.flaws.insert(
            0,
            ArchiveFinding::NoPage {
                folder: folder.display().to_string(),
            },
        );
    }
    files::save_archive_record(workspace, &workspace.attempt_dir(&attempt.id), &record)?;
    Ok(record
        .requires_rework()
        .then(|| say!("archive.fails", n = record.flaws.len()).text(lang)))
}
