//! Saves a page without overwriting what a person has written.
//!
//! Each of Sophie's pages carries a seal: a line in its frontmatter with the hash of the rest of
//! the page. While the hash still matches, Sophie may replace the page. Once someone has edited it,
//! the new text goes to the next version instead: `name.2.md`, then `name.3.md`.

use std::path::{Path, PathBuf};

use super::index::{IndexEntry, append_to_index};
use super::{lock_wiki, read_if_present};
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::workspace::Workspace;

/// The seal is written as a comment, because a vault's schema refuses keys that it does not know.
const SEAL_KEY: &str = "sophie_sha256: ";

/// How the index shows a page.
#[derive(Clone)]
pub struct IndexListing {
    pub title: String,
    pub group: String,
}

pub struct SavedWikiPage {
    pub path: PathBuf,
    /// The versions of the page that a person has edited, and that were left alone.
    pub edited_pages_kept: Vec<PathBuf>,
    /// The hash of the text, which was read back from `path`. `None` if nothing was written,
    /// because `path` is a person's edit of this very text.
    pub read_back_digest: Option<Digest>,
}

/// Seals `text`, writes it to the first version of the page that nobody has edited, and links that
/// from the index if there is a `listing`. `text` must start with frontmatter.
pub fn save_page(
    workspace: &Workspace,
    folder: &Path,
    name: &str,
    listing: Option<&IndexListing>,
    text: &str,
) -> Result<SavedWikiPage> {
    let _lock = lock_wiki(workspace)?;
    let digest = Digest::from_content(text);
    let sealed = text.replacen("---\n", &format!("---\n# {SEAL_KEY}{digest}\n"), 1);

    let mut edited_pages_kept = Vec::new();
    loop {
        let path = page_version_path(folder, name, edited_pages_kept.len() + 1);
        match inspect_page(workspace, &path) {
            PageState::Edited { seal } => {
                edited_pages_kept.push(path.clone());
                if seal.as_ref() == Some(&digest) {
                    return Ok(SavedWikiPage {
                        path,
                        edited_pages_kept,
                        read_back_digest: None,
                    });
                }
                continue;
            }
            PageState::Intact { text } if text == sealed => {}
            PageState::Intact { .. } | PageState::Missing => {
                commit::replace_file(&workspace.abs(&path), &sealed)?;
            }
        }

        if read_if_present(workspace, &path)?.as_ref() != Some(&sealed) {
            let cause = say!("error.not_read_back", path = path.display());
            return Err(Error::invalid(cause));
        }
        if let Some(IndexListing { title, group }) = listing.cloned() {
            append_to_index(
                workspace,
                &[IndexEntry {
                    page: path.clone(),
                    title,
                    group,
                }],
            )?;
        }
        return Ok(SavedWikiPage {
            path,
            edited_pages_kept,
            read_back_digest: Some(digest),
        });
    }
}

/// Returns the paths of a page's versions, without end: `name.md`, `name.2.md`, `name.3.md`, …
pub fn page_version_paths(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |version| page_version_path(folder, name, version))
}

fn page_version_path(folder: &Path, name: &str, version: usize) -> PathBuf {
    if version == 1 {
        folder.join(format!("{name}.md"))
    } else {
        folder.join(format!("{name}.{version}.md"))
    }
}

/// Returns whether Sophie wrote the page, even if someone has edited it since.
pub fn is_written_by_sophie(text: &str) -> bool {
    let second_line = text.lines().nth(1).unwrap_or_default();
    let comment = second_line.strip_prefix("# ");
    comment.is_some_and(|comment| comment.starts_with(SEAL_KEY))
}

/// Returns whether it is Sophie's page of a task that has not ended, which the index does not list.
pub fn is_unfinished_page(text: &str) -> bool {
    let mut frontmatter = text.lines().skip(1).take_while(|line| *line != "---");
    is_written_by_sophie(text) && frontmatter.any(|line| line == "status: draft")
}

/// Returns whether the page is exactly as Sophie wrote it.
pub fn has_intact_seal(workspace: &Workspace, page: &Path) -> bool {
    matches!(inspect_page(workspace, page), PageState::Intact { .. })
}

enum PageState {
    Missing,
    /// The page is exactly as Sophie wrote it.
    Intact {
        text: String,
    },
    /// Someone else wrote or changed the page. Any `seal` is the hash of the text that they
    /// changed.
    Edited {
        seal: Option<Digest>,
    },
}

fn inspect_page(workspace: &Workspace, path: &Path) -> PageState {
    let text = match read_if_present(workspace, path) {
        Ok(Some(text)) => text,
        Ok(None) => return PageState::Missing,
        // A file that cannot be read as text is not Sophie's.
        Err(_) => return PageState::Edited { seal: None },
    };
    match split_seal(&text) {
        Some((seal, rest)) if seal == Digest::from_content(&rest) => PageState::Intact { text },
        Some((seal, _)) => PageState::Edited { seal: Some(seal) },
        None => PageState::Edited { seal: None },
    }
}

/// Returns the hash in the page's seal, and the page without that line.
fn split_seal(text: &str) -> Option<(Digest, String)> {
    for line in text.split_inclusive('\n') {
        if let Some(hash) = line.trim_start_matches("# ").strip_prefix(SEAL_KEY) {
            return Some((Digest::parse(hash), text.replacen(line, "", 1)));
        }
    }
    None
}
