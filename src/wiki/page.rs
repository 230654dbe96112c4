//! The form of a page, which is the one that an OMW vault's lint accepts.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};

use super::files;
use crate::base::phrase::{Lang, say};
use crate::base::text::escape_for_terminal_line;
use crate::workspace::Workspace;

/// What OMW takes for a link to a page: `[[name]]`, and `[words](name.md)`.
#[expect(
    clippy::expect_used,
    reason = "no input reaches this, and every filing compiles it"
)]
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[\[([^\]]+)\]\]|\]\(\s*([^)#?]*\.(?i:md))\s*(?:[#?][^)]*)?\)")
        .expect("a valid pattern")
});

pub struct WikiPageDraft {
    pub folder: PathBuf,
    pub name: String,
    pub title: String,
    pub lang: Lang,
    pub created_at: Timestamp,
    /// Whether this is Sophie's last word on it.
    pub is_final: bool,
    pub tags: Vec<String>,
    /// A vault's schema refuses keys that it does not know, so these are inline fields.
    pub fields: Vec<(&'static str, String)>,
    pub sections: Vec<String>,
    /// Beside the index.
    pub related: Vec<(PathBuf, String)>,
}

impl WikiPageDraft {
    pub fn visible_title(&self) -> String {
        escape_for_terminal_line(&self.title)
    }

    pub fn render(&self, workspace: &Workspace) -> String {
        let path = self.folder.join(&self.name);
        let status = if self.is_final { "processed" } else { "draft" };
        let front = files::render_frontmatter(
            &self.visible_title(),
            self.created_at,
            &self.tags,
            Some(status),
        );
        let fields = self
            .fields
            .iter()
            .map(|(key, value)| format!("- {key}:: {}", escape_for_terminal_line(value)));
        let head = [
            format!("# {}", self.visible_title()),
            fields.collect::<Vec<_>>().join("\n"),
        ];
        let body: Vec<&str> = head
            .iter()
            .chain(&self.sections)
            .map(|part| part.trim_end())
            .collect();
        let body = body
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n");
        let index = (files::WIKI_INDEX_FILE.into(), "Index".into());
        let links = self
            .related
            .iter()
            .chain([&index])
            .map(|(to, title)| format!("- {}\n", files::render_link(&path, to, title)));
        let names = LazyCell::new(|| {
            files::list_pages(workspace)
                .map(|page| files::wikilink_slug(&page.to_string_lossy()))
                .collect::<Vec<_>>()
        });
        let leads =
            |written: &str, by_name: bool| match by_name.then(|| files::wikilink_slug(written)) {
                Some(name) => names.iter().filter(|known| **known == name).count() == 1,
                None => leads_to_a_page(workspace, &path, written),
            };
        format!(
            "{front}{}\n\n## {}\n\n{}",
            without_dead_links(&body, leads),
            say!("report.related").text(self.lang),
            links.collect::<String>()
        )
    }
}

fn leads_to_a_page(workspace: &Workspace, from: &Path, written: &str) -> bool {
    let target = files::resolve_link_target(from, written);
    // OMW starts `./` at the top of the wiki, and everything else starts it beside the page.
    !written.starts_with("./")
        && target.starts_with(files::WIKI_DIR)
        && workspace.abs(target).is_file()
}

/// An agent's links were written for its own folder, and most lead nowhere from the wiki. Those stay as
/// words. Code is left exactly as it is.
fn without_dead_links(text: &str, leads: impl Fn(&str, bool) -> bool) -> String {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<Range<usize>> = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| is_code(event))
        .map(|(_, range)| range)
        .collect();
    let mend = |found: &Captures| {
        let (whole, at) = (&found[0], found.get_match().start());
        let in_code = code
            .get(code.partition_point(|range| range.end <= at))
            .is_some_and(|range| range.contains(&at));
        match (found.get(1), found.get(2).map(|path| path.as_str())) {
            _ if in_code => whole.to_owned(),
            (Some(name), _) if !leads(name.as_str(), true) => {
                whole.replace('[', r"\[").replace(']', r"\]")
            }
            (_, Some(path))
                if !path.starts_with("http://")
                    && !path.starts_with("https://")
                    && !leads(path, false) =>
            {
                whole.replace("](", r"]\(")
            }
            _ => whole.to_owned(),
        }
    };
    LINK.replace_all(text, mend).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_links_that_lead_nowhere_become_words() {
        let text = "[a](gone.md#top), [[gone|b]], [c](here.md), [[here]], [d](https://e.example/f.md), `[[ -f g ]]`";
        assert_eq!(
            without_dead_links(text, |written, _| written.starts_with("here")),
            r"[a]\(gone.md#top), \[\[gone|b\]\], [c](here.md), [[here]], [d](https://e.example/f.md), `[[ -f g ]]`"
        );
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn no_dead_link_is_left_and_no_word_is_lost(text in r"a(\[|\]|\(|\)|\]\(|x\.md|b| ){0,16}") {
            let mended = without_dead_links(&text, |_, _| false);
            prop_assert!(!LINK.is_match(&mended), "{mended}");
            prop_assert_eq!(mended.replace('\\', ""), text);
        }
    }
}
