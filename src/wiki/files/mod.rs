//! The wiki's files on disk. All paths here are relative to the workspace.
//!
//! - This file says where a page may go, and lists the pages.
//! - `save` writes a page with a seal, by which a person's later edit is noticed and kept.
//! - `index` reads `wiki/index.md`, and adds pages to it.
//! - `links` writes and follows the links between pages.

mod index;
mod links;
mod mend;
mod save;

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use walkdir::{DirEntry, WalkDir};

use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::workspace::{PathLookup, Workspace};

pub use index::{IndexEntry, add_pages_to_index, list_indexed_pages};
pub use links::find_broken_links;
pub use mend::mend_page;
pub use save::{
    IndexListing, SavedWikiPage, is_unfinished_page, is_written_by_sophie, page_version_paths,
};

pub(super) use index::WikiIndex;
pub(super) use links::{render_link, resolve_link_target, wikilink_slug};
pub(super) use save::save_page;

pub const WIKI_DIR: &str = "wiki";
pub const WIKI_INDEX_FILE: &str = "wiki/index.md";
/// OMW's own record of what it has done.
const OMW_LOG_FILE: &str = "wiki/log.md";
/// The clock that stamps files may run this far behind the one that Sophie reads.
const FILE_CLOCK_LAG: SignedDuration = SignedDuration::from_millis(10);

/// Returns the folder and the name, without `.md`, for a page that is to go to `location`.
///
/// `wiki/notes/plan.md` names the page. `wiki/notes`, `wiki/notes/*` and `wiki/notes/*.md` name
/// only the folder, and the page is then called `default_name`.
pub fn resolve_page_location(
    workspace: &Workspace,
    location: &str,
    default_name: &str,
) -> Result<(PathBuf, String)> {
    let stem = location.strip_suffix(".md");
    let (folder, name) = match stem.and_then(|stem| stem.rsplit_once('/')) {
        Some((folder, "*")) => (folder, default_name),
        Some((folder, name)) if !name.is_empty() => (folder, name),
        _ => (location.trim_end_matches('*'), default_name),
    };
    Ok((validate_page_path(workspace, folder)?, name.to_owned()))
}

/// Returns `name` as a path, if pages may be written there. It must be relative, have no `..` and
/// no hidden part, stay inside the workspace, and lie in none of Sophie's own folders.
pub fn validate_page_path(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    let path: PathBuf = Path::new(name)
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    if path.components().all(is_visible_name)
        && let Some(real_path) = resolve_existing_part(workspace, &path)
        && !is_protected(workspace, &real_path)
    {
        return Ok(path);
    }
    Err(Error::invalid(say!("error.bad_wiki_folder", path = name)))
}

fn is_visible_name(part: Component) -> bool {
    matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'))
}

/// Resolves the symbolic links in as much of `path` as exists. Returns `None` if they lead out of
/// the workspace.
fn resolve_existing_part(workspace: &Workspace, path: &Path) -> Option<PathBuf> {
    for ancestor in path.ancestors() {
        match workspace.resolve(&ancestor.to_string_lossy()) {
            PathLookup::Inside(real) => return Some(real.join(path.strip_prefix(ancestor).ok()?)),
            PathLookup::Outside => return None,
            PathLookup::Missing => {}
        }
    }
    None
}

/// Returns whether the path is the workspace's root, or lies in one of Sophie's own places.
fn is_protected(workspace: &Workspace, real_path: &Path) -> bool {
    let protected = workspace.protected_paths();
    real_path.file_name().is_none() || protected.iter().any(|path| real_path.starts_with(path))
}

pub fn list_pages(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    pages_under(workspace, Path::new(WIKI_DIR))
}

/// Returns the pages below `folder` that anyone but Sophie has written since `moment`.
pub(super) fn pages_written_since(
    workspace: &Workspace,
    folder: &Path,
    moment: Timestamp,
) -> Vec<PathBuf> {
    let since = moment.checked_sub(FILE_CLOCK_LAG).unwrap_or(moment);
    pages_under(workspace, folder)
        .filter(|page| has_changed_since(&workspace.abs(page), since))
        .filter(|page| !save::has_intact_seal(workspace, page))
        .collect()
}

/// Compares the file's change time, which a copy or a move cannot carry over from an older file.
fn has_changed_since(path: &Path, since: Timestamp) -> bool {
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    // Some file systems keep only whole seconds.
    if metadata.ctime_nsec() == 0 {
        return metadata.ctime() >= since.as_second();
    }
    let changed = (metadata.ctime(), metadata.ctime_nsec());
    changed >= (since.as_second(), since.subsec_nanosecond().into())
}

/// Lists the Markdown files by name. Hidden folders are left out, because they hold an editor's
/// settings and its trash.
fn pages_under(workspace: &Workspace, folder: &Path) -> impl Iterator<Item = PathBuf> {
    WalkDir::new(workspace.abs(folder))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .flatten()
        .filter(is_markdown_file)
        .filter_map(|entry| Some(entry.path().strip_prefix(workspace.root()).ok()?.to_owned()))
}

fn is_markdown_file(entry: &DirEntry) -> bool {
    entry.file_type().is_file() && entry.path().extension() == Some("md".as_ref())
}

/// Returns whether the page is one of the two that are about the others. They need no frontmatter,
/// and no link from the index.
pub fn is_index_or_log(page: &Path) -> bool {
    page == Path::new(WIKI_INDEX_FILE) || page == Path::new(OMW_LOG_FILE)
}

/// Returns the value of the first `- key:: value` line of a page.
pub fn inline_field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        let after_key = line.strip_prefix("- ")?.strip_prefix(key)?;
        after_key.strip_prefix(":: ")
    })
}

/// Waits until no other Sophie process is changing the wiki.
fn lock_wiki(workspace: &Workspace) -> Result<FileLock> {
    let folder = workspace.abs(WIKI_DIR);
    commit::ensure_dir(&folder)?;
    FileLock::acquire(&folder)
}

/// Returns a file's text, or `None` if there is no such file.
pub(super) fn read_if_present(workspace: &Workspace, path: &Path) -> Result<Option<String>> {
    workspace.read_parsed(path, |text| Ok(text.to_owned()))
}
