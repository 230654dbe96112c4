//! Renders one of Sophie's pages as Markdown, in the form that an OMW vault's lint accepts.
//!
//! A page has frontmatter, a title, `- key:: value` fields, its sections, and links to related
//! pages and the index.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};
use serde_json::json;

use super::files;
use crate::base::phrase::{Lang, say};
use crate::base::text::escape_for_terminal_line;
use crate::workspace::Workspace;

/// Matches what OMW takes for a link to a page: `[[name]]`, and the end of `[words](path.md)`.
#[expect(
    clippy::expect_used,
    reason = "the pattern is constant, and every filing compiles it"
)]
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[\[(?<name>[^\]]+)\]\]|\]\(\s*(?<path>[^)#?]*\.(?i:md))\s*(?:[#?][^)]*)?\)")
        .expect("a valid pattern")
});

/// A page that Sophie is about to file.
pub struct WikiPageDraft {
    pub folder: PathBuf,
    /// The name of the file, without `.md`.
    pub name: String,
    pub title: String,
    pub lang: Lang,
    pub created_at: Timestamp,
    /// False if Sophie expects to write the page again. Until it is final, the index does not list it.
    pub is_final: bool,
    /// `None` lists the page by its title, under the name of its folder.
    pub listing: Option<files::IndexListing>,
    pub tags: Vec<String>,
    /// These go in the body, because a vault's schema refuses frontmatter keys that it does not
    /// know.
    pub fields: Vec<(&'static str, String)>,
    pub sections: Vec<String>,
    /// The path and title of each page to link to, besides the index.
    pub related: Vec<(PathBuf, String)>,
}

impl WikiPageDraft {
    /// Returns the title on one line, with control characters shown as symbols.
    pub fn visible_title(&self) -> String {
        escape_for_terminal_line(&self.title)
    }

    pub fn render(&self, workspace: &Workspace) -> String {
        let path = self.folder.join(&self.name);
        let title = self.visible_title();
        let status = if self.is_final { "processed" } else { "draft" };
        let frontmatter = render_frontmatter(&title, self.created_at, &self.tags, Some(status));

        // The wiki is listed only if the body has a wikilink.
        let slugs = LazyCell::new(|| all_page_slugs(workspace));
        let body = without_dead_links(&self.render_body(), |target, style| match style {
            LinkStyle::Wikilink => names_one_page(&slugs, target),
            LinkStyle::Markdown => leads_to_page(workspace, &path, target),
        });
        format!("{frontmatter}{body}\n\n{}", self.render_related(&path))
    }

    fn render_body(&self) -> String {
        let heading = format!("# {}", self.visible_title());
        let mut fields = String::new();
        for (key, value) in &self.fields {
            fields += &format!("- {key}:: {}\n", escape_for_terminal_line(value));
        }

        let mut parts = vec![heading.trim_end(), fields.trim_end()];
        parts.extend(self.sections.iter().map(|section| section.trim_end()));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    /// Returns the last section of the page at `path`, which links to related pages and the index.
    fn render_related(&self, path: &Path) -> String {
        let mut section = format!("## {}\n\n", say!("report.related").text(self.lang));
        for (target, title) in &self.related {
            section += &format!("- {}\n", files::render_link(path, target, title));
        }
        let index = Path::new(files::WIKI_INDEX_FILE);
        section += &format!("- {}\n", files::render_link(path, index, "Index"));
        section
    }
}

/// Returns frontmatter with the keys that OMW requires of a page, and none that it refuses.
pub(super) fn render_frontmatter(
    title: &str,
    created_at: Timestamp,
    tags: &[String],
    status: Option<&str>,
) -> String {
    let title = json!(title);
    let date = TimeZone::system().to_datetime(created_at).date();
    let tags = json!(tags);
    let mut frontmatter = format!("---\ntitle: {title}\ndate: {date}\ntype: note\ntags: {tags}\n");
    if let Some(status) = status {
        frontmatter += &format!("status: {status}\n");
    }
    frontmatter + "---\n"
}

enum LinkStyle {
    /// `[[name]]`
    Wikilink,
    /// `[words](path.md)`
    Markdown,
}

/// Escapes the links whose targets `is_live` refuses, so that they stay as plain words. An agent
/// wrote its links for its own folder, and most lead nowhere from the wiki. Code is left as it is.
fn without_dead_links(text: &str, is_live: impl Fn(&str, LinkStyle) -> bool) -> String {
    let code = code_ranges(text);
    let escaped = LINK.replace_all(text, |link: &Captures| {
        if is_in_ranges(&code, link.get_match().start()) {
            link[0].to_owned()
        } else {
            escape_if_dead(link, &is_live)
        }
    });
    escaped.into_owned()
}

fn escape_if_dead(link: &Captures, is_live: impl Fn(&str, LinkStyle) -> bool) -> String {
    let text = &link[0];
    if let Some(name) = link.name("name")
        && !is_live(name.as_str(), LinkStyle::Wikilink)
    {
        return text.replace('[', r"\[").replace(']', r"\]");
    }
    if let Some(path) = link.name("path")
        && !is_web_address(path.as_str())
        && !is_live(path.as_str(), LinkStyle::Markdown)
    {
        return text.replace("](", r"]\(");
    }
    text.to_owned()
}

fn is_web_address(target: &str) -> bool {
    target.starts_with("http://") || target.starts_with("https://")
}

/// Returns the byte ranges of the code spans and code blocks, in order.
fn code_ranges(text: &str) -> Vec<Range<usize>> {
    Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .collect()
}

fn is_in_ranges(sorted_ranges: &[Range<usize>], offset: usize) -> bool {
    let index = sorted_ranges.partition_point(|range| range.end <= offset);
    let candidate = sorted_ranges.get(index);
    candidate.is_some_and(|range| range.contains(&offset))
}

fn all_page_slugs(workspace: &Workspace) -> Vec<String> {
    files::list_pages(workspace)
        .map(|page| files::wikilink_slug(&page.to_string_lossy()))
        .collect()
}

/// Returns whether exactly one page has the name in a wikilink.
fn names_one_page(slugs: &[String], name: &str) -> bool {
    let wanted = files::wikilink_slug(name);
    slugs.iter().filter(|slug| **slug == wanted).count() == 1
}

/// Returns whether a Markdown link on the page `from` leads to a file in the wiki.
fn leads_to_page(workspace: &Workspace, from: &Path, target: &str) -> bool {
    // OMW resolves `./` from the top of the wiki, while every other program starts beside the page.
    if target.starts_with("./") {
        return false;
    }
    let path = files::resolve_link_target(from, target);
    path.starts_with(files::WIKI_DIR) && workspace.abs(path).is_file()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_links_that_lead_nowhere_become_words() {
        let text = "[a](gone.md#top), [[gone|b]], [c](here.md), [[here]], [d](https://e.example/f.md), `[[ -f g ]]`";
        assert_eq!(
            without_dead_links(text, |target, _| target.starts_with("here")),
            r"[a]\(gone.md#top), \[\[gone|b\]\], [c](here.md), [[here]], [d](https://e.example/f.md), `[[ -f g ]]`"
        );
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn no_dead_link_is_left_and_no_word_is_lost(
            text in r"a(\[|\]|\(|\)|\]\(|x\.md|b| ){0,16}",
        ) {
            let escaped = without_dead_links(&text, |_, _| false);
            prop_assert!(!LINK.is_match(&escaped), "{escaped}");
            prop_assert_eq!(escaped.replace('\\', ""), text);
        }
    }
}
