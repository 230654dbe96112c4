//! What the built-in archiver does when it is asked on its own: filing inputs and tidying the wiki.

use std::path::Path;

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::StepId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_code_block;
use crate::document::header::DocumentHeader;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::wiki::files::{self, IndexEntry, WIKI_DIR};
use crate::wiki::filing::write_wiki_page;
use crate::wiki::page::WikiPageDraft;
use crate::workspace::Workspace;

/// An input's page has this many digits of the text's hash in its name.
const NAME_HASH_DIGITS: usize = 6;

/// Makes a page of each input that is text and lies outside the wiki. Returns a line about each.
pub fn archive_inputs(ctx: &Context, attempt: &Attempt, lang: Lang) -> Result<Vec<Phrase>> {
    let Some(request) = attempt.parsed_request() else {
        return Ok(Vec::new());
    };
    let mut notes = Vec::new();
    for name in &request.inputs {
        if let Some(path) = ctx.workspace.resolve(name).into_inside_path()
            && !path.starts_with(WIKI_DIR)
        {
            notes.push(archive_input(ctx, attempt, &path, lang)?);
        }
    }
    Ok(notes)
}

fn archive_input(ctx: &Context, attempt: &Attempt, path: &Path, lang: Lang) -> Result<Phrase> {
    let Ok(text) = ctx.workspace.read_text(path) else {
        return Ok(say!("hub.not_filed", path = path.display()));
    };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let slug = StepId::from_name(&stem, 1);
    let digest = Digest::from_content(&text);

    let page = WikiPageDraft {
        folder: Path::new(WIKI_DIR).join("sources"),
        name: format!("{slug}-{}", &digest.short()[..NAME_HASH_DIGITS]),
        title: path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        lang,
        created_at: attempt.created_at(),
        is_final: true,
        listing: None,
        tags: Vec::new(),
        fields: vec![("source", path.display().to_string())],
        // The text goes in a code block, because its links and headings mean nothing in the wiki.
        sections: vec![to_code_block("text", text.trim_end())],
        related: Vec::new(),
    };
    let saved = write_wiki_page(ctx, &page, &ctx.workspace.work_dir(&attempt.id))?;
    Ok(say!(
        "hub.filed_input",
        path = path.display(),
        page = saved.path.display()
    ))
}

/// Mends and indexes the pages. Returns what it did, and then the faults that only the
/// pages' authors can mend.
pub fn tidy_wiki(workspace: &Workspace) -> Result<Vec<Phrase>> {
    let mut pages = Vec::new();
    let mut faults = Vec::new();
    let mut mended = Vec::new();
    let all_pages: Vec<_> = files::list_pages(workspace).collect();
    for path in all_pages.iter().cloned() {
        mended.extend(files::mend_page(workspace, &path, &all_pages)?);
        let Ok(text) = workspace.read_text(&path) else {
            continue;
        };
        for target in files::find_broken_links(workspace, &path, &text) {
            faults.push(say!(
                "hub.broken_link",
                page = path.display(),
                target = target.display()
            ));
        }
        if files::is_index_or_log(&path) || files::is_unfinished_page(&text) {
            continue;
        }

        let header = DocumentHeader::parse(&text);
        if !header.has_frontmatter() {
            faults.push(say!("hub.no_frontmatter", page = path.display()));
        }
        // A task's page may be confidential, so one that the index has lost goes back by its id.
        let title = files::inline_field(&text, "task_id")
            .map(str::to_owned)
            .or(header.title());
        let title = title.unwrap_or_else(|| path.display().to_string());
        pages.push(IndexEntry::by_folder(path, title));
    }

    let mut notes = vec![say!("hub.looked_at", n = pages.len())];
    for page in files::add_pages_to_index(workspace, &pages)? {
        notes.push(say!("hub.indexed", page = page.display()));
    }
    notes.extend(mended);
    notes.extend(faults);
    Ok(notes)
}
