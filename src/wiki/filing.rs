//! Files one of Sophie's own pages: saves it in the wiki, and has the archive gate check it.

use std::path::Path;
use std::slice;

use super::files::{self, IndexListing, SavedWikiPage};
use super::gate;
use super::gate::record::{load_archive_record, save_archive_record};
use super::page::WikiPageDraft;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::queue::context::Context;
use crate::risk::Masking;

/// The folder for a page that has no other place.
pub const WIKI_LOGS_DIR: &str = "wiki/work/logs";

/// Saves the page and checks it. The gate's record is kept in `record_dir`.
pub fn write_wiki_page(
    ctx: &Context,
    draft: &WikiPageDraft,
    record_dir: &Path,
) -> Result<SavedWikiPage> {
    let workspace = &ctx.workspace;
    let redactor = ctx.config.redactor();
    let mut listing = draft.listing.clone().unwrap_or_else(|| IndexListing {
        title: draft.visible_title(),
        group: draft
            .folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
    });
    listing.title = redactor.redact(&listing.title, Masking::Secrets);
    let listing = if draft.is_final { Some(&listing) } else { None };
    let text = redactor.redact(&draft.render(workspace), Masking::Secrets);
    let saved = files::save_page(workspace, &draft.folder, &draft.name, listing, &text)?;
    // With no digest, the page is a person's edit of this text, and there is nothing new to check.
    if saved.read_back_digest.is_none() {
        return Ok(saved);
    }

    // A waiting task is filed again and again, but OMW is asked about the same text only once.
    let previous = load_archive_record(workspace, record_dir);
    let digest = Digest::from_content(workspace.read_text(&saved.path)?);
    if let Some(previous) = &previous
        && previous.was_checked_in_vault(&saved.path, &digest)
    {
        return Ok(saved);
    }

    let settings = &ctx.config.settings.wiki;
    let pages = slice::from_ref(&saved.path);
    let record = gate::check_pages(workspace, settings, pages, draft.lang);
    if previous.as_ref() != Some(&record) {
        save_archive_record(workspace, record_dir, &record)?;
    }
    Ok(saved)
}
