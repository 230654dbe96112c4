//! `wiki/index.md`, which should link to every page. People edit it, so Sophie only adds
//! lines to it, each under the heading of its group.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::links::{markdown_links, render_link, wikilink_slug, wikilink_slugs};
use super::{WIKI_INDEX_FILE, lock_wiki, read_if_present, validate_page_path};
use crate::base::commit;
use crate::base::error::Result;
use crate::base::text::escape_for_terminal_line;
use crate::workspace::Workspace;

const EMPTY_INDEX: &str = "# Index\n\n";

/// A page's line in the index.
pub struct IndexEntry {
    pub page: PathBuf,
    pub title: String,
    /// The heading that it goes under, such as its task's route.
    pub group: String,
}

impl IndexEntry {
    /// Groups the page by the folder that it lies in.
    pub fn by_folder(page: PathBuf, title: String) -> Self {
        let folder = page.parent().and_then(Path::file_name).unwrap_or_default();
        let group = folder.to_string_lossy().into_owned();
        Self { page, title, group }
    }
}

/// The pages that the index links to.
pub struct WikiIndex {
    /// The targets of its Markdown links.
    paths: HashSet<PathBuf>,
    /// The names in its `[[wikilinks]]`.
    slugs: HashSet<String>,
}

impl WikiIndex {
    pub fn load(workspace: &Workspace) -> Self {
        Self::parse(&index_text(workspace))
    }

    fn parse(text: &str) -> Self {
        let links = markdown_links(Path::new(WIKI_INDEX_FILE), text);
        Self {
            paths: links.into_iter().map(|(path, _)| path).collect(),
            slugs: wikilink_slugs(text),
        }
    }

    pub fn links_to(&self, page: &Path) -> bool {
        self.paths.contains(page) || self.slugs.contains(&wikilink_slug(&page.to_string_lossy()))
    }
}

/// Returns the path and title of each page that the index has a Markdown link to.
pub fn list_indexed_pages(workspace: &Workspace) -> Vec<(PathBuf, String)> {
    markdown_links(Path::new(WIKI_INDEX_FILE), &index_text(workspace))
}

/// Adds a line for each page that the index does not link to.
/// Returns the pages that were added.
pub fn add_pages_to_index(workspace: &Workspace, pages: &[IndexEntry]) -> Result<Vec<PathBuf>> {
    if pages.is_empty() {
        return Ok(Vec::new());
    }
    let _lock = lock_wiki(workspace)?;
    append_to_index(workspace, pages)
}

/// Does the work of [`add_pages_to_index`], for a caller that holds the wiki's lock.
pub fn append_to_index(workspace: &Workspace, pages: &[IndexEntry]) -> Result<Vec<PathBuf>> {
    let path = validate_page_path(workspace, WIKI_INDEX_FILE)?;
    let mut text = read_if_present(workspace, &path)?.unwrap_or_else(|| EMPTY_INDEX.into());
    let index = WikiIndex::parse(&text);
    if !text.ends_with('\n') {
        text.push('\n');
    }

    let mut added = Vec::new();
    for IndexEntry { page, title, group } in pages {
        if !index.links_to(page) {
            insert_in_group(
                &mut text,
                group,
                &format!("- {}\n", render_link(&path, page, title)),
            );
            added.push(page.clone());
        }
    }
    if !added.is_empty() {
        commit::replace_file(&workspace.abs(&path), text)?;
    }
    Ok(added)
}

/// Adds `line` at the end of the group's section, which is added if there is none.
fn insert_in_group(text: &mut String, group: &str, line: &str) {
    let heading = format!("## {}", escape_for_terminal_line(group));
    let mut end = None;
    let mut offset = 0;
    for existing in text.split_inclusive('\n') {
        offset += existing.len();
        if end.is_some() && existing.starts_with('#') {
            break;
        }
        if existing.trim_end() == heading || (end.is_some() && !existing.trim().is_empty()) {
            end = Some(offset);
        }
    }
    match end {
        Some(end) => text.insert_str(end, line),
        None => *text = format!("{}\n\n{heading}\n\n{line}", text.trim_end()),
    }
}

/// An index that is missing or cannot be read counts as empty.
fn index_text(workspace: &Workspace) -> String {
    match read_if_present(workspace, Path::new(WIKI_INDEX_FILE)) {
        Ok(Some(text)) => text,
        Ok(None) | Err(_) => String::new(),
    }
}
