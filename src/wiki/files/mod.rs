//! The wiki: Markdown pages that people edit too. A page of Sophie's carries the hash of its own text,
//! by which a person's edit is told from Sophie's last word.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use serde_json::json;
use walkdir::WalkDir;

use super::gate::record::ArchiveCheckRecord;
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::workspace::{PathLookup, Workspace};

pub const WIKI_DIR: &str = "wiki";
pub const WIKI_INDEX_FILE: &str = "wiki/index.md";
/// OMW's own record of what it has done.
const LOG: &str = "wiki/log.md";
/// It is written as a comment, because a vault's schema refuses keys that it does not know.
const SEAL: &str = "sophie_sha256: ";
/// The archive gate's record, in the folder of whatever filed the pages.
const GATED: &str = "archive.json";
/// The clock that stamps files runs up to a tick behind the one that Sophie reads.
const TICK: SignedDuration = SignedDuration::from_millis(10);

pub struct SavedWikiPage {
    pub path: PathBuf,
    /// Pages of this name that a person has edited, and that were left alone.
    pub edited_pages_kept: Vec<PathBuf>,
    /// Of the text as it was read back. None if the last of `spared` was made from this very text.
    pub read_back_digest: Option<Digest>,
}

/// A folder that pages may go to: inside the workspace, and none of Sophie's own.
pub fn validate_folder(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    let path: PathBuf = Path::new(name)
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    let plain = path.components().all(
        |part| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.')),
    );
    let real = path
        .ancestors()
        .find_map(|part| match workspace.resolve(&part.to_string_lossy()) {
            PathLookup::Missing => None,
            found => Some(
                found
                    .into_inside_path()
                    .and_then(|found| Some(found.join(path.strip_prefix(part).ok()?))),
            ),
        });
    let is_free = |real: PathBuf| {
        real.file_name().is_some()
            && !workspace
                .protected_paths()
                .iter()
                .any(|own| real.starts_with(own))
    };
    if plain && real.flatten().is_some_and(is_free) {
        Ok(path)
    } else {
        Err(Error::invalid(say!("error.bad_wiki_folder", path = name)))
    }
}

/// The folder and the name of a page that is to go to `place`: a folder, perhaps written `folder/*`, or a page.
pub fn resolve_page_location(
    workspace: &Workspace,
    place: &str,
    name: &str,
) -> Result<(PathBuf, String)> {
    let named = place
        .strip_suffix(".md")
        .and_then(|page| page.rsplit_once('/'))
        .filter(|(_, page)| !page.is_empty());
    let (place, page) = named.unwrap_or((place.trim_end_matches('*'), name));
    Ok((
        validate_folder(workspace, place)?,
        if page == "*" { name } else { page }.to_owned(),
    ))
}

/// The page of that name, and after it those that were written because a person had edited the one before.
pub fn page_version_paths(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |count| {
        folder.join(if count == 1 {
            format!("{name}.md")
        } else {
            format!("{name}.{count}.md")
        })
    })
}

/// The keys that OMW requires of a page, and none that it refuses.
pub fn render_frontmatter(
    title: &str,
    made: Timestamp,
    tags: &[String],
    status: Option<&str>,
) -> String {
    let (date, status) = (
        TimeZone::system().to_datetime(made).date(),
        status.map(|status| format!("status: {status}\n")),
    );
    format!(
        "---\ntitle: {}\ndate: {date}\ntype: note\ntags: {}\n{}---\n",
        json!(title),
        json!(tags),
        status.unwrap_or_default()
    )
}

/// `text` starts with frontmatter.
pub fn save_page(
    workspace: &Workspace,
    folder: &Path,
    name: &str,
    title: &str,
    text: &str,
) -> Result<SavedWikiPage> {
    let _lock = lock(workspace)?;
    let digest = Digest::from_content(text);
    let sealed = text.replacen("---\n", &format!("---\n# {SEAL}{digest}\n"), 1);
    let mut spared = Vec::new();
    loop {
        let path = page_version_paths(folder, name)
            .nth(spared.len())
            .unwrap_or_default();
        // What cannot be read as text is not Sophie's.
        let there = read(workspace, &path).unwrap_or_else(|_| Some(String::new()));
        let seal = there.as_deref().map(unsealed);
        if let Some((claimed, _)) = seal
            .as_ref()
            .filter(|(claimed, rest)| *claimed != Some(Digest::from_content(rest)))
        {
            spared.push(path.clone());
            if claimed.as_ref() == Some(&digest) {
                return Ok(SavedWikiPage {
                    path,
                    edited_pages_kept: spared,
                    read_back_digest: None,
                });
            }
            continue;
        }
        if there.as_ref() != Some(&sealed) {
            commit::replace_file(&workspace.abs(&path), &sealed)?;
        }
        if read(workspace, &path)?.as_ref() != Some(&sealed) {
            return Err(Error::invalid(say!(
                "error.not_read_back",
                path = path.display()
            )));
        }
        add_to_index(workspace, &[(path.clone(), title.to_owned())])?;
        return Ok(SavedWikiPage {
            path,
            edited_pages_kept: spared,
            read_back_digest: Some(digest),
        });
    }
}

fn lock(workspace: &Workspace) -> Result<FileLock> {
    commit::ensure_dir(&workspace.abs(WIKI_DIR))?;
    FileLock::acquire(&workspace.abs(WIKI_DIR))
}

fn read(workspace: &Workspace, path: &Path) -> Result<Option<String>> {
    workspace.read_parsed(path, |text| Ok(text.to_owned()))
}

/// Whether Sophie wrote the page, whoever has edited it since.
pub fn is_written_by_sophie(text: &str) -> bool {
    text.lines()
        .nth(1)
        .and_then(|line| line.strip_prefix("# "))
        .is_some_and(|line| line.starts_with(SEAL))
}

/// The value of the first `- key:: value` line of a page.
pub fn inline_field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| {
        line.strip_prefix("- ")?
            .strip_prefix(key)?
            .strip_prefix(":: ")
    })
}

fn unsealed(text: &str) -> (Option<Digest>, String) {
    let seal = text
        .split_inclusive('\n')
        .find_map(|line| Some((line, line.trim_start_matches("# ").strip_prefix(SEAL)?)));
    (
        seal.map(|(_, digest)| Digest::parse(digest)),
        seal.map_or(text.into(), |(line, _)| text.replacen(line, "", 1)),
    )
}

/// The pages that the index links to: by their paths, and in `[[wikilinks]]` by their names.
pub struct WikiIndex(HashSet<PathBuf>, HashSet<String>);

impl WikiIndex {
    pub fn load(workspace: &Workspace) -> Self {
        Self::parse(&index_text(workspace))
    }

    fn parse(text: &str) -> Self {
        let named =
            Parser::new_ext(text, Options::ENABLE_WIKILINKS).filter_map(|event| match event {
                Event::Start(Tag::Link {
                    link_type: LinkType::WikiLink { .. },
                    dest_url,
                    ..
                }) => Some(wikilink_slug(&dest_url)),
                _ => None,
            });
        Self(
            links(Path::new(WIKI_INDEX_FILE), text)
                .into_iter()
                .map(|(path, _)| path)
                .collect(),
            named.collect(),
        )
    }

    pub fn links_to(&self, page: &Path) -> bool {
        self.0.contains(page) || self.1.contains(&wikilink_slug(&page.to_string_lossy()))
    }
}

/// What a wikilink calls a page: the name of its file, in lower case and without its ending.
pub fn wikilink_slug(link: &str) -> String {
    let name = link
        .split(['|', '#'])
        .next()
        .and_then(|path| path.rsplit('/').next())
        .unwrap_or_default();
    let name = to_nfc(name.trim()).to_lowercase();
    name.strip_suffix(".md").unwrap_or(&name).to_owned()
}

/// Adds a line for each page that the index does not link to, and returns those. No other line is touched.
pub fn add_pages_to_index(
    workspace: &Workspace,
    pages: &[(PathBuf, String)],
) -> Result<Vec<PathBuf>> {
    if pages.is_empty() {
        return Ok(Vec::new());
    }
    lock(workspace).and_then(|_lock| add_to_index(workspace, pages))
}

fn add_to_index(workspace: &Workspace, pages: &[(PathBuf, String)]) -> Result<Vec<PathBuf>> {
    let path = validate_folder(workspace, WIKI_INDEX_FILE)?;
    let text = read(workspace, &path)?.unwrap_or_else(|| "# Index\n\n".into());
    let known = WikiIndex::parse(&text);
    let new: Vec<_> = pages
        .iter()
        .filter(|(page, _)| !known.links_to(page))
        .collect();
    if !new.is_empty() {
        let lines: String = new
            .iter()
            .map(|(page, title)| format!("- {}\n", render_link(&path, page, title)))
            .collect();
        commit::replace_file(
            &workspace.abs(&path),
            [&*text, if text.ends_with('\n') { "" } else { "\n" }, &lines].concat(),
        )?;
    }
    Ok(new.into_iter().map(|(page, _)| page.clone()).collect())
}

fn index_text(workspace: &Workspace) -> String {
    read(workspace, Path::new(WIKI_INDEX_FILE))
        .ok()
        .flatten()
        .unwrap_or_default()
}

/// The pages that the index links to by their paths, with their titles.
pub fn list_indexed_pages(workspace: &Workspace) -> Vec<(PathBuf, String)> {
    links(Path::new(WIKI_INDEX_FILE), &index_text(workspace))
}

/// Whether it is one of the two pages that are about the others, and need neither frontmatter nor a link.
pub fn is_index_or_log(page: &Path) -> bool {
    [WIKI_INDEX_FILE, LOG]
        .iter()
        .any(|own| page == Path::new(own))
}

pub fn list_pages(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    pages_in(workspace, Path::new(WIKI_DIR))
}

/// Hidden folders hold an editor's settings and its trash.
fn pages_in(workspace: &Workspace, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let files = WalkDir::new(workspace.abs(folder))
        .sort_by_file_name()
        .into_iter();
    let files = files
        .filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .flatten();
    let pages = files.filter(|entry| {
        entry.file_type().is_file()
            && entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "md")
    });
    pages.filter_map(|entry| Some(entry.path().strip_prefix(workspace.root()).ok()?.to_owned()))
}

/// The pages below `folder` that anyone but Sophie has written since `moment`. It goes by the change time,
/// which a copy or a move cannot carry over.
pub fn pages_written_since(
    workspace: &Workspace,
    folder: &Path,
    moment: Timestamp,
) -> Vec<PathBuf> {
    let since = moment.checked_sub(TICK).unwrap_or(moment);
    let is_new = |page: &PathBuf| {
        workspace
            .abs(page)
            .metadata()
            .is_ok_and(|file| match file.ctime_nsec() {
                // Some file systems keep only seconds.
                0 => file.ctime() >= since.as_second(),
                nanoseconds => {
                    (file.ctime(), nanoseconds)
                        >= (since.as_second(), since.subsec_nanosecond().into())
                }
            })
    };
    let is_sealed = |page: &PathBuf| {
        let seal = read(workspace, page)
            .ok()
            .flatten()
            .as_deref()
            .map(unsealed);
        seal.is_some_and(|(claimed, rest)| claimed == Some(Digest::from_content(rest)))
    };
    pages_in(workspace, folder)
        .filter(|page| is_new(page) && !is_sealed(page))
        .collect()
}

/// The archive gate's record in `folder`, if there is one that can be read.
pub fn load_archive_record(workspace: &Workspace, folder: &Path) -> Option<ArchiveCheckRecord> {
    workspace
        .read_parsed(&folder.join(GATED), |text| {
            Ok(serde_json::from_value(
                JsonObject::parse(text)?.into_value(),
            )?)
        })
        .ok()?
}

pub fn save_archive_record(
    workspace: &Workspace,
    folder: &Path,
    record: &ArchiveCheckRecord,
) -> Result<()> {
    commit::replace_file(
        &workspace.abs(folder.join(GATED)),
        JsonObject::default().render_with_fields(record),
    )
}

/// A link from one page to another. Both are relative to the workspace.
pub fn render_link(from: &Path, to: &Path, title: &str) -> String {
    const AWKWARD: [char; 3] = [' ', '(', ')'];
    let folder = from.parent().unwrap_or(from);
    let shared = folder
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let path = up
        .chain(to.components().skip(shared))
        .collect::<PathBuf>()
        .to_string_lossy()
        .into_owned();
    let title = title.replace(['[', ']', '\n', '<', '`', '\\'], " ");
    // OMW finds a page by its file's name, and undoes no escape in that.
    match to
        .file_stem()
        .map(|name| name.to_string_lossy())
        .filter(|name| name.contains(AWKWARD))
    {
        Some(name) => format!("[[{name}|{title}]]"),
        None => {
            let escape = |path: String, c: char| path.replace(c, &format!("%{:02X}", u32::from(c)));
            format!("[{title}]({})", AWKWARD.into_iter().fold(path, escape))
        }
    }
}

/// Where a Markdown link on `page` leads, relative to the workspace.
pub fn resolve_link_target(page: &Path, written: &str) -> PathBuf {
    let written =
        percent_encoding::percent_decode_str(written.split('#').next().unwrap_or_default());
    let mut path = page.parent().unwrap_or(page).to_owned();
    for part in Path::new(&*written.decode_utf8_lossy()).components() {
        match part {
            Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
            Component::CurDir => {}
            part => path.push(part),
        }
    }
    path
}

/// The files that a page's Markdown links lead to, with the text of each link.
fn links(page: &Path, text: &str) -> Vec<(PathBuf, String)> {
    let (mut found, mut open) = (Vec::new(), None::<(PathBuf, String)>);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) if link_type != LinkType::Email
                && !dest_url.contains(':')
                && !dest_url.starts_with(['#', '/']) =>
            {
                open = Some((resolve_link_target(page, &dest_url), String::new()));
            }
            Event::Text(words) => open
                .iter_mut()
                .for_each(|(_, title)| title.push_str(&words)),
            Event::End(TagEnd::Link) => found.extend(open.take()),
            _ => {}
        }
    }
    found
}

/// The files that a page's Markdown links lead to, and that are not there.
pub fn find_broken_links(workspace: &Workspace, page: &Path, text: &str) -> Vec<PathBuf> {
    let targets = links(page, text).into_iter().map(|(target, _)| target);
    targets
        .filter(|target| workspace.resolve(&target.to_string_lossy()) == PathLookup::Missing)
        .collect()
}
