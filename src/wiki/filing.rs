//! Sophie's own pages in the wiki: their form, their way through the archive gate, and the pages on changes.

use std::path::Path;

use super::files::{self, SavedWikiPage};
use super::gate;
use super::gate::record::ArchiveCheckRecord;
use super::page::WikiPageDraft;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::queue::context::Context;

/// Where a page goes that has no other place.
pub const WIKI_LOGS_DIR: &str = "wiki/work/logs";

/// Files the page and gates it. The gate's record is kept in the folder `records`.
pub fn write_wiki_page(
    ctx: &Context,
    page: &WikiPageDraft,
    records: &Path,
) -> Result<SavedWikiPage> {
    let workspace = &ctx.workspace;
    let filing = files::save_page(
        workspace,
        &page.folder,
        &page.name,
        &page.visible_title(),
        &page.render(workspace),
    )?;
    if filing.read_back_digest.is_none() {
        return Ok(filing);
    }
    let known = files::load_archive_record(workspace, records);
    // A waiting task is filed again and again, and a vault's word on the same text is asked for once.
    let text = Digest::from_content(workspace.read_text(&filing.path)?);
    let stands = |known: &ArchiveCheckRecord| {
        known.vault.is_some() && known.pages.get(&*filing.path.to_string_lossy()) == Some(&text)
    };
    let check = || {
        gate::check_pages(
            workspace,
            &ctx.config.settings.wiki,
            std::slice::from_ref(&filing.path),
            page.lang,
        )
    };
    let record = known.clone().filter(stands).unwrap_or_else(check);
    if known.as_ref() != Some(&record) {
        files::save_archive_record(workspace, records, &record)?;
    }
    Ok(filing)
}
