//! Writes and follows the links between pages. A Markdown link, `[title](path.md)`, gives a path
//! from its own page. A wikilink, `[[name|title]]`, gives only the name of a file.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::base::text::to_nfc;
use crate::workspace::{PathLookup, Workspace};

/// These would end the path of a Markdown link, unless they are escaped.
const ESCAPED_IN_PATH: [char; 3] = [' ', '(', ')'];
/// These could end a link's title, or start other markup in it.
const REMOVED_FROM_TITLE: [char; 6] = ['[', ']', '\n', '<', '`', '\\'];

/// Returns a link for the page `from` that leads to the page `to`.
pub fn render_link(from: &Path, to: &Path, title: &str) -> String {
    let title = title.replace(REMOVED_FROM_TITLE, " ");

    // OMW finds a page by its file's name and decodes no escape in that, so a name that would need
    // one gets a wikilink.
    let name = to.file_stem().unwrap_or_default().to_string_lossy();
    if name.contains(ESCAPED_IN_PATH) {
        return format!("[[{name}|{title}]]");
    }

    let path = link_url(from, to);
    format!("[{title}]({path})")
}

/// Returns the path by which the page `from` links to the page `to`.
pub fn link_url(from: &Path, to: &Path) -> String {
    let folder = from.parent().unwrap_or(from);
    let mut path = relative_path(folder, to).to_string_lossy().into_owned();
    for c in ESCAPED_IN_PATH {
        path = path.replace(c, &format!("%{:02X}", u32::from(c)));
    }
    path
}

/// Returns the way from `folder` to `target`, such as `../notes/a.md`.
fn relative_path(folder: &Path, target: &Path) -> PathBuf {
    let pairs = folder.components().zip(target.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();

    let mut path = PathBuf::new();
    for _ in folder.components().skip(shared) {
        path.push(Component::ParentDir);
    }
    path.extend(target.components().skip(shared));
    path
}

/// Returns the targets of the page's Markdown links that do not exist.
pub fn find_broken_links(workspace: &Workspace, page: &Path, text: &str) -> Vec<PathBuf> {
    markdown_links(page, text)
        .into_iter()
        .map(|(target, _)| target)
        .filter(|target| workspace.resolve(&target.to_string_lossy()) == PathLookup::Missing)
        .collect()
}

/// Returns the target and the title of each Markdown link on `page` that has a relative path.
pub fn markdown_links(page: &Path, text: &str) -> Vec<(PathBuf, String)> {
    let mut links = Vec::new();
    let mut open_target = None;
    let mut title = String::new();
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) if link_type != LinkType::Email && is_relative_path(&dest_url) => {
                open_target = Some(resolve_link_target(page, &dest_url));
                title.clear();
            }
            Event::Text(words) if open_target.is_some() => title.push_str(&words),
            Event::End(TagEnd::Link) => {
                if let Some(target) = open_target.take() {
                    links.push((target, std::mem::take(&mut title)));
                }
            }
            _ => {}
        }
    }
    links
}

fn is_relative_path(url: &str) -> bool {
    !url.contains(':') && !url.starts_with(['#', '/'])
}

/// Returns the path in the workspace that a Markdown link on `page` leads to.
pub fn resolve_link_target(page: &Path, url: &str) -> PathBuf {
    let without_anchor = url.split('#').next().unwrap_or_default();
    let decoded = percent_decode_str(without_anchor).decode_utf8_lossy();

    let mut path = page.parent().unwrap_or(page).to_owned();
    for part in Path::new(&*decoded).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => {
                path.pop();
            }
            part => path.push(part),
        }
    }
    path
}

/// Returns the slug of each wikilink in a page's text.
pub fn wikilink_slugs(text: &str) -> HashSet<String> {
    let mut slugs = HashSet::new();
    for event in Parser::new_ext(text, Options::ENABLE_WIKILINKS) {
        if let Event::Start(Tag::Link {
            link_type: LinkType::WikiLink { .. },
            dest_url,
            ..
        }) = event
        {
            slugs.insert(wikilink_slug(&dest_url));
        }
    }
    slugs
}

/// Returns the name by which a wikilink finds a page: its file's name, in lower case and without
/// `.md`. Both `wiki/notes/Plan.md` and `Plan#goals|the plan` give `plan`.
pub fn wikilink_slug(link: &str) -> String {
    let path = link.split(['|', '#']).next().unwrap_or_default();
    let name = path.rsplit('/').next().unwrap_or_default();
    let name = to_nfc(name.trim()).to_lowercase();
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}
