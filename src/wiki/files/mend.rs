//! Mends what has only one right answer in a page: a link to a page that has moved, and missing
//! frontmatter.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pulldown_cmark::{Event, LinkType, Parser, Tag};

use super::links::{link_url, resolve_link_target};
use super::{find_broken_links, is_index_or_log, is_written_by_sophie, lock_wiki};
use crate::base::commit;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::document::header::DocumentHeader;
use crate::wiki::page::render_frontmatter;
use crate::workspace::Workspace;

/// Returns what it has done. `all_pages` are the places that a page may have moved to.
///
/// Every other byte stays, so a page is left alone unless it is plain UTF-8. So is one of Sophie's,
/// whose seal a change would break.
pub fn mend_page(workspace: &Workspace, page: &Path, all_pages: &[PathBuf]) -> Result<Vec<Phrase>> {
    let _lock = lock_wiki(workspace)?;
    let file = workspace.abs(page);
    let Ok(mut text) = fs::read_to_string(&file) else {
        return Ok(Vec::new());
    };
    if is_written_by_sophie(&text) || file.is_symlink() {
        return Ok(Vec::new());
    }

    let mut notes = mend_links(workspace, page, &mut text, all_pages);
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let header = DocumentHeader::parse(&text[start..]);
    if !is_index_or_log(page)
        && !header.has_frontmatter()
        && !text[start..].trim_start().starts_with("---")
    {
        let name = page.file_stem().unwrap_or_default().to_string_lossy();
        let title = header.title().unwrap_or_else(|| name.into_owned());
        let mut frontmatter = render_frontmatter(&title, Timestamp::now(), &[], None);
        if text.contains("\r\n") {
            frontmatter = frontmatter.replace('\n', "\r\n");
        }
        text.insert_str(start, &frontmatter);
        notes.push(say!("mended.frontmatter", page = page.display()));
    }
    if !notes.is_empty() {
        commit::replace_file(&file, text)?;
    }
    Ok(notes)
}

fn mend_links(
    workspace: &Workspace,
    page: &Path,
    text: &mut String,
    all_pages: &[PathBuf],
) -> Vec<Phrase> {
    let broken = find_broken_links(workspace, page, text);
    let mut notes = Vec::new();
    let mut changes = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        let Event::Start(Tag::Link {
            link_type: LinkType::Inline,
            dest_url,
            ..
        }) = event
        else {
            continue;
        };
        let target = resolve_link_target(page, &dest_url);
        let same_name: Vec<&PathBuf> = all_pages
            .iter()
            .filter(|other| other.file_name() == target.file_name())
            .collect();
        let path = dest_url.split('#').next().unwrap_or_default();
        if broken.contains(&target)
            && let [moved_to] = same_name[..]
            && let Some(offset) = text[range.clone()].rfind(path)
        {
            let start = range.start + offset;
            changes.push((start..start + path.len(), link_url(page, moved_to)));
            notes.push(say!(
                "mended.link",
                page = page.display(),
                target = target.display(),
                path = moved_to.display()
            ));
        }
    }
    for (range, url) in changes.into_iter().rev() {
        text.replace_range(range, &url);
    }
    notes
}
