//! `wiki/index.md`, which should link to every page. People edit it, so Sophie only appends to it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::links::{markdown_links, render_link, wikilink_slug, wikilink_slugs};
use super::{WIKI_INDEX_FILE, lock_wiki, read_if_present, validate_page_path};
use crate::base::commit;
use crate::base::error::Result;
use crate::workspace::Workspace;

const EMPTY_INDEX: &str = "# Index\n\n";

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

/// Takes paths with their titles, and adds a line for each page that the index does not link to.
/// Returns the pages that were added.
pub fn add_pages_to_index(
    workspace: &Workspace,
    pages: &[(PathBuf, String)],
) -> Result<Vec<PathBuf>> {
    if pages.is_empty() {
        return Ok(Vec::new());
    }
    let _lock = lock_wiki(workspace)?;
    append_to_index(workspace, pages)
}

/// Does the work of [`add_pages_to_index`], for a caller that holds the wiki's lock.
pub fn append_to_index(workspace: &Workspace, pages: &[(PathBuf, String)]) -> Result<Vec<PathBuf>> {
    let path = validate_page_path(workspace, WIKI_INDEX_FILE)?;
    let mut text = read_if_present(workspace, &path)?.unwrap_or_else(|| EMPTY_INDEX.into());
    let index = WikiIndex::parse(&text);
    if !text.ends_with('\n') {
        text.push('\n');
    }

    let mut added = Vec::new();
    for (page, title) in pages {
        if !index.links_to(page) {
            text += &format!("- {}\n", render_link(&path, page, title));
            added.push(page.clone());
        }
    }
    if !added.is_empty() {
        commit::replace_file(&workspace.abs(&path), text)?;
    }
    Ok(added)
}

/// An index that is missing or cannot be read counts as empty.
fn index_text(workspace: &Workspace) -> String {
    match read_if_present(workspace, Path::new(WIKI_INDEX_FILE)) {
        Ok(Some(text)) => text,
        Ok(None) | Err(_) => String::new(),
    }
}
