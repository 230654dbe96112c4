//! Sophie's own archiver: one wiki page for each task, with its result and its log.

use std::path::{Path, PathBuf};

use super::report::render_timeline;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::StepId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{to_blockquote, to_code_block};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::read_pasteable_text;
use crate::checks::attempt_evidence::MAX_FIXES;
use crate::document::decision::HoldKind;
use crate::document::header::DocumentHeader;
use crate::document::plan::StepKind;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::context::Context;
use crate::queue::task::{RESULT, Task, TaskProgress};
use crate::run::runners::extract::word_stems;
use crate::wiki::files::{self, SavedWikiPage};
use crate::wiki::filing::write_wiki_page;
use crate::wiki::gate::record::{ArchiveCheckRecord, ArchiveFinding};
use crate::wiki::page::WikiPageDraft;

const MOST_RELATED: usize = 3;

/// Brings the task's page up to date, and says what was done and checked. Nothing, if the task is not one
/// that is filed.
pub(super) fn write_task_wiki_page(
    ctx: &Context,
    task: &Task,
    progress: TaskProgress,
) -> Result<Vec<Phrase>> {
    let (contract, lang) = (&task.contract, task.contract.lang());
    // What has failed is always on record.
    let of_failure =
        (progress == TaskProgress::Stopped).then_some(crate::wiki::filing::WIKI_LOGS_DIR);
    let Some(folder) = contract
        .omw_expected_paths
        .first()
        .map(String::as_str)
        .or(of_failure)
    else {
        return Ok(Vec::new());
    };
    let (folder, name) = files::resolve_page_location(&ctx.workspace, folder, &task.id)?;
    let heading = |phrase: Phrase| format!("## {}", phrase.text(lang));
    let mut parts = vec![to_blockquote(&contract.goal)];
    // Work that is stopped, or that a review has held, may hold just what must not be spread.
    let withheld = task
        .items
        .iter()
        .filter_map(|item| item.hold.as_ref())
        .any(|hold| hold.kind != HoldKind::Approval);
    let shown = task
        .latest(RESULT)
        .map_or_else(|| task.accepted_final_attempts(), |result| vec![result]);
    for work in shown
        .into_iter()
        .filter(|_| !withheld && progress != TaskProgress::Stopped)
    {
        let bundle = Bundle::load(&ctx.workspace, work)?;
        let unapproved = work
            .result_history
            .applied_decision()
            .is_some_and(|made| made.decision.digest != bundle.manifest.digest());
        let text = bundle
            .deliverable()
            .filter(|_| !unapproved)
            .map(|piece| read_pasteable_text(ctx, piece))
            .transpose()?;
        // They are no pages, so a link to one would be a broken link of the vault.
        let files = bundle
            .artifacts()
            .filter_map(|piece| Some(format!("- `{}`", piece.listed.real_path()?.display())));
        parts.extend([
            heading(say!("report.result")),
            text.unwrap_or_default().trim().to_owned(),
            files.collect::<Vec<_>>().join("\n"),
        ]);
    }
    parts.extend([heading(say!("report.log")), render_timeline(task, lang)]);
    let fields = [
        ("task_id", task.id.to_string()),
        ("progress", progress.name().to_owned()),
    ]
    .into_iter();
    let sources = contract
        .input_paths
        .iter()
        .chain(&contract.input_urls)
        .map(|source| ("source", source.clone()));
    let page = WikiPageDraft {
        title: contract.title(),
        created_at: task
            .attempts()
            .next()
            .map(Attempt::created_at)
            .unwrap_or_default(),
        is_final: matches!(
            progress,
            TaskProgress::Done | TaskProgress::Released | TaskProgress::Stopped
        ),
        tags: contract
            .route
            .iter()
            .map(ToString::to_string)
            .chain(contract.business_area.clone())
            .collect(),
        fields: fields
            .chain(
                contract
                    .assigned_profile
                    .iter()
                    .map(|agent| ("agent", agent.to_string())),
            )
            .chain(sources)
            .collect(),
        related: related_wiki_pages(ctx, task, &name),
        folder,
        name,
        lang,
        sections: parts,
    };
    let SavedWikiPage {
        path,
        edited_pages_kept: spared,
        read_back_digest: read_back,
    } = write_wiki_page(ctx, &page, &ctx.workspace.job_dir(&task.id))?;
    let filed = read_back.map(|digest| {
        say!(
            "hub.read_back",
            page = path.display(),
            digest = digest.short()
        )
    });
    Ok(spared
        .iter()
        .map(|path| say!("hub.spared", page = path.display()))
        .chain(filed)
        .collect())
}

/// The archive gate's records of the task: that of each agent that has written the wiki, and that of its own page.
pub(super) fn archive_gate_records(ctx: &Context, task: &Task) -> Vec<ArchiveCheckRecord> {
    let steps = task
        .attempts()
        .filter(|attempt| attempt.superseded_by.is_none() && !attempt.is_hub_record());
    let folders = steps
        .map(|step| ctx.workspace.attempt_dir(&step.id))
        .chain([ctx.workspace.job_dir(&task.id)]);
    folders
        .filter_map(|folder| files::load_archive_record(&ctx.workspace, &folder))
        .collect()
}

/// For each flaw that the archive gate failed the attempt for, what is wrong and what to do about it.
pub(super) fn archive_gate_fixes(ctx: &Context, attempt: &Attempt, lang: Lang) -> Vec<Phrase> {
    let record =
        files::load_archive_record(&ctx.workspace, &ctx.workspace.attempt_dir(&attempt.id))
            .filter(ArchiveCheckRecord::requires_rework);
    let flaws = record
        .into_iter()
        .flat_map(|record| record.flaws)
        .take(MAX_FIXES);
    flaws
        .map(|flaw| Phrase::verbatim(flaw.phrase().text_with_hint(lang)))
        .collect()
}

/// The page of the task that it follows, its inputs in the wiki, and earlier pages on the same things.
fn related_wiki_pages(ctx: &Context, task: &Task, name: &str) -> Vec<(PathBuf, String)> {
    let (contract, wanted) = (&task.contract, word_stems(&task.contract.title()));
    let is_of = |path: &Path, id: &str| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&format!("{id}.")))
    };
    let earlier = files::list_indexed_pages(&ctx.workspace)
        .into_iter()
        .take_while(|(path, _)| !is_of(path, name));
    let closeness = |(path, title): &(PathBuf, String)| {
        let named = contract.follows.iter().any(|id| is_of(path, id))
            || contract
                .input_paths
                .iter()
                .any(|input| Path::new(input) == path);
        if named {
            usize::MAX
        } else {
            word_stems(title).intersection(&wanted).count()
        }
    };
    let mut pages: Vec<_> = earlier
        .filter(|page| closeness(page) > 1 && ctx.workspace.abs(&page.0).is_file())
        .collect();
    pages.sort_by_cached_key(|page| std::cmp::Reverse(closeness(page)));
    pages.into_iter().take(MOST_RELATED).collect()
}

/// The response to a request for the archiver. As a task's archive step it files the task; asked on
/// its own, it files its inputs and tidies the wiki.
pub fn rule_archiver_response(ctx: &Context, attempt: &Attempt) -> Result<String> {
    let files = attempt
        .assignment()
        .is_some_and(|assignment| assignment.kind == StepKind::Archive);
    let task = attempt
        .hub_task()
        .filter(|_| files)
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    let lang = Lang::detect(attempt.title());
    let lines = match &task {
        Some(task) => {
            let filed = write_task_wiki_page(ctx, task, TaskProgress::Running)?;
            let gated =
                files::load_archive_record(&ctx.workspace, &ctx.workspace.job_dir(&task.id))
                    .unwrap_or_default();
            [
                filed,
                gated.verification_summary(),
                gated.flaws.iter().map(ArchiveFinding::phrase).collect(),
            ]
            .concat()
        }
        None => [archive_inputs(ctx, attempt, lang)?, tidy_wiki(ctx)?].concat(),
    };
    let lines: String = lines
        .iter()
        .map(|line| format!("- {}\n", line.text(lang)))
        .collect();
    Ok(format!(
        "---\nstatus: done\n---\n{}\n\n{lines}",
        say!("hub.archiver").text(lang)
    ))
}

/// Makes a page of each input that is text, unless it is one already.
fn archive_inputs(ctx: &Context, attempt: &Attempt, lang: Lang) -> Result<Vec<Phrase>> {
    let inputs = attempt
        .parsed_request()
        .into_iter()
        .flat_map(|request| &request.inputs);
    let inputs = inputs
        .filter_map(|name| ctx.workspace.resolve(name).into_inside_path())
        .filter(|path| !path.starts_with(files::WIKI_DIR));
    let file = |path: PathBuf| {
        let Ok(text) = ctx.workspace.read_text(&path) else {
            return Ok(say!("hub.not_filed", path = path.display()));
        };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!(
            "{}-{}",
            StepId::from_name(&stem, 1),
            &Digest::from_content(&text).short()[..6]
        );
        let page = WikiPageDraft {
            title: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            folder: Path::new(files::WIKI_DIR).join("sources"),
            fields: vec![("source", path.display().to_string())],
            // Its own links and headings mean nothing in the wiki.
            sections: vec![to_code_block("text", text.trim_end())],
            created_at: attempt.created_at(),
            is_final: true,
            tags: Vec::new(),
            related: Vec::new(),
            name,
            lang,
        };
        let filed = write_wiki_page(ctx, &page, &ctx.workspace.work_dir(&attempt.id))?;
        Ok(say!(
            "hub.filed_input",
            path = path.display(),
            page = filed.path.display()
        ))
    };
    inputs.map(file).collect()
}

/// Indexes the pages that the index lacks, and lists what only their authors can mend.
fn tidy_wiki(ctx: &Context) -> Result<Vec<Phrase>> {
    let (mut pages, mut faults) = (Vec::new(), Vec::new());
    for path in files::list_pages(&ctx.workspace) {
        let Ok(text) = ctx.workspace.read_text(&path) else {
            continue;
        };
        let broken = files::find_broken_links(&ctx.workspace, &path, &text).into_iter();
        faults.extend(broken.map(|target| {
            say!(
                "hub.broken_link",
                page = path.display(),
                target = target.display()
            )
        }));
        if !files::is_index_or_log(&path) {
            let header = DocumentHeader::parse(&text);
            faults.extend(
                (!header.has_frontmatter())
                    .then(|| say!("hub.no_frontmatter", page = path.display())),
            );
            pages.push((
                path.clone(),
                header.title().unwrap_or_else(|| path.display().to_string()),
            ));
        }
    }
    let added = files::add_pages_to_index(&ctx.workspace, &pages)?
        .into_iter()
        .map(|page| say!("hub.indexed", page = page.display()));
    Ok([say!("hub.looked_at", n = pages.len())]
        .into_iter()
        .chain(added)
        .chain(faults)
        .collect())
}
