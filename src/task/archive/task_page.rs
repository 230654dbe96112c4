//! A task's wiki page, with its goal, its result and its log.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{escape_for_terminal_line, to_blockquote};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::{load_detail, read_pasteable_text};
use crate::checks::attempt_evidence::load_evidence;
use crate::checks::marked::deliverable_title;
use crate::document::contract::Contract;
use crate::document::decision::HoldKind;
use crate::memory::audience::is_confidential;
use crate::memory::reader::MemoryReader;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::task::{RESULT, Task, TaskProgress};
use crate::risk::Masking;
use crate::run::runners::extract::word_stems;
use crate::task::report::render_timeline;
use crate::task::request::remove_repeats;
use crate::wiki::files::{self, IndexListing};
use crate::wiki::filing::{WIKI_LOGS_DIR, write_wiki_page};
use crate::wiki::page::WikiPageDraft;

const MAX_RELATED_PAGES: usize = 3;
/// Two pages are related if their titles have this many words in common.
const MIN_SHARED_WORDS: usize = 2;

/// Brings the task's page up to date, and returns what was done and checked. Does nothing for a
/// task that gets no page, or that waits with a contradicted claim.
pub fn write_task_wiki_page(
    ctx: &Context,
    task: &Task,
    progress: TaskProgress,
) -> Result<Vec<Phrase>> {
    let contract = &task.contract;
    if progress == TaskProgress::Waiting && task.contradiction_count() > 0 {
        return Ok(Vec::new());
    }
    let place = match contract.omw_expected_paths.first() {
        Some(place) => place.as_str(),
        // A task that has failed always gets a page.
        None if progress == TaskProgress::Stopped => WIKI_LOGS_DIR,
        None => return Ok(Vec::new()),
    };
    let (folder, name) = files::resolve_page_location(&ctx.workspace, place, &task.id)?;

    let first_attempt = task.attempts().next();
    let title = page_title(ctx, task, progress)?;
    let page = WikiPageDraft {
        sections: page_sections(ctx, task, progress)?,
        listing: Some(index_listing(ctx, task, progress, &title)),
        title,
        created_at: first_attempt.map(Attempt::created_at).unwrap_or_default(),
        is_final: matches!(
            progress,
            TaskProgress::Done | TaskProgress::Released | TaskProgress::Stopped
        ),
        tags: page_tags(contract),
        fields: page_fields(task, progress),
        related: related_pages(ctx, task, &name),
        folder,
        name,
        lang: contract.lang(),
    };
    let saved = write_wiki_page(ctx, &page, &ctx.workspace.job_dir(&task.id))?;

    let mut notes = Vec::new();
    for path in &saved.edited_pages_kept {
        notes.push(say!("hub.spared", page = path.display()));
    }
    if let Some(digest) = &saved.read_back_digest {
        notes.push(say!(
            "hub.read_back",
            page = saved.path.display(),
            digest = digest.short()
        ));
    }
    Ok(notes)
}

/// Returns the deliverable's own title, or else the request's.
fn page_title(ctx: &Context, task: &Task, progress: TaskProgress) -> Result<String> {
    for work in work_to_show(task, progress) {
        if let Some(title) = deliverable_title(&load_detail(ctx, work)?) {
            return Ok(ctx.config.redactor().redact(&title, Masking::PrivateData));
        }
    }
    Ok(task.contract.title())
}

/// The index is the first page that anyone opens, so it shows confidential work by its id alone.
fn index_listing(ctx: &Context, task: &Task, progress: TaskProgress, title: &str) -> IndexListing {
    let contract = &task.contract;
    let owner = contract
        .route
        .as_deref()
        .or(contract.assigned_profile.as_deref());
    let group = match owner {
        Some(name) if progress != TaskProgress::Stopped => name,
        _ => progress.name(),
    };
    let title = if is_confidential(ctx, task) {
        task.id.to_string()
    } else {
        escape_for_terminal_line(title)
    };
    IndexListing {
        title,
        group: group.to_owned(),
    }
}

fn page_sections(ctx: &Context, task: &Task, progress: TaskProgress) -> Result<Vec<String>> {
    let lang = task.contract.lang();
    let mut sections = vec![to_blockquote(&task.contract.goal)];
    for work in work_to_show(task, progress) {
        let bundle = Bundle::load(&ctx.workspace, work)?.read_documents(&ctx.workspace);
        sections.push(format!("## {}", say!("report.result").text(lang)));
        let text = deliverable_text(ctx, work, &bundle)?;
        sections.push(ctx.config.redactor().redact(&text, Masking::PrivateData));
        sections.push(artifact_list(&bundle));
        sections.extend(judge_warnings_section(ctx, work, lang)?);
    }
    sections.push(format!("## {}", say!("report.log").text(lang)));
    sections.push(render_timeline(task, lang));
    Ok(sections)
}

/// Returns the task's result, or else its final work. Work that has been stopped, or that is held
/// for more than an approval, may contain just what must not be spread, and is left out.
fn work_to_show(task: &Task, progress: TaskProgress) -> Vec<&Attempt> {
    let mut holds = task.items.iter().filter_map(|item| item.hold.as_ref());
    if progress == TaskProgress::Stopped || holds.any(|hold| hold.kind != HoldKind::Approval) {
        return Vec::new();
    }
    match task.latest(RESULT) {
        Some(result) => vec![result],
        None => task.accepted_final_attempts(),
    }
}

/// Returns the deliverable's text, or nothing if the files have changed since they were decided on.
fn deliverable_text(ctx: &Context, work: &Attempt, bundle: &Bundle) -> Result<String> {
    if let Some(recorded) = work.result_history.applied_decision()
        && recorded.decision.digest != bundle.manifest.digest()
    {
        return Ok(String::new());
    }
    match bundle.deliverable() {
        Some(file) => Ok(read_pasteable_text(ctx, file)?.trim().to_owned()),
        None => Ok(String::new()),
    }
}

/// Lists what the judge doubted or did not check, so that a later reader of the page knows it too.
fn judge_warnings_section(ctx: &Context, work: &Attempt, lang: Lang) -> Result<Option<String>> {
    let Some(evidence) = load_evidence(ctx, &load_detail(ctx, work)?) else {
        return Ok(None);
    };
    let risks = evidence.gate_record.report.risks.iter();
    let mut lines: Vec<String> = risks
        .filter(|risk| risk.is_about_judge())
        .map(|risk| format!("- {}", risk.phrase().text(lang)))
        .collect();
    if lines.is_empty() {
        return Ok(None);
    }
    remove_repeats(&mut lines);
    let heading = say!("judge.open_doubts").text(lang);
    Ok(Some(format!("## {heading}\n\n{}", lines.join("\n"))))
}

/// Lists the artifacts by path. They are not pages, so the wiki would count a link as broken.
fn artifact_list(bundle: &Bundle) -> String {
    let lines: Vec<String> = bundle
        .artifacts()
        .filter_map(|artifact| artifact.listed.real_path())
        .map(|path| format!("- `{}`", path.display()))
        .collect();
    lines.join("\n")
}

fn page_tags(contract: &Contract) -> Vec<String> {
    let mut tags = Vec::new();
    if let Some(route) = &contract.route {
        tags.push(route.to_string());
    }
    if let Some(area) = &contract.business_area {
        tags.push(area.clone());
    }
    tags
}

fn page_fields(task: &Task, progress: TaskProgress) -> Vec<(&'static str, String)> {
    let contract = &task.contract;
    let mut fields = vec![
        ("task_id", task.id.to_string()),
        ("progress", progress.name().to_owned()),
    ];
    if let Some(agent) = &contract.assigned_profile {
        fields.push(("agent", agent.to_string()));
    }
    if let Some(client) = &contract.client {
        fields.push(("client", client.clone()));
    }
    for source in contract.input_paths.iter().chain(&contract.input_urls) {
        fields.push(("source", source.clone()));
    }
    fields
}

/// Returns the paths and titles of the pages to link to: first those that the contract names, and
/// then those with similar titles. Only pages that the index lists count,
/// and only those that the task may read, since a link shows a title.
fn related_pages(ctx: &Context, task: &Task, own_name: &str) -> Vec<(PathBuf, String)> {
    let workspace = &ctx.workspace;
    let contract = &task.contract;
    let reader = MemoryReader::for_task(ctx, task);
    let own_words = word_stems(&contract.title());
    let mut scored = Vec::new();
    for (path, title) in files::list_indexed_pages(workspace) {
        if is_page_named(&path, own_name) {
            continue;
        }
        let score = if is_named_in_contract(&path, contract) {
            usize::MAX
        } else {
            word_stems(&title).intersection(&own_words).count()
        };
        if score >= MIN_SHARED_WORDS && workspace.abs(&path).is_file() {
            scored.push((score, (path, title)));
        }
    }
    scored.sort_by_key(|(score, _)| Reverse(*score));
    scored
        .into_iter()
        .map(|(_, page)| page)
        .filter(|(path, _)| {
            let text = workspace.read_text(path);
            text.is_ok_and(|text| reader.may_read_page(path, &text))
        })
        .take(MAX_RELATED_PAGES)
        .collect()
}

/// Whether the page is one of the task's inputs, or the page of the task that it follows.
fn is_named_in_contract(page: &Path, contract: &Contract) -> bool {
    contract
        .follows
        .as_ref()
        .is_some_and(|id| is_page_named(page, id))
        || contract
            .input_paths
            .iter()
            .any(|input| Path::new(input) == page)
}

/// Whether `page` is any version of the page `name`.
fn is_page_named(page: &Path, name: &str) -> bool {
    page.file_name()
        .is_some_and(|file_name| file_name.to_string_lossy().starts_with(&format!("{name}.")))
}
