//! The citation markers that vendors' tools leave in a model's text, such as `【F:notes.md†L3】` or
//! `citeturn0search1`. One that names a file and lines is an ordinary citation. The others point into a
//! conversation that Sophie cannot see, so they are reported.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::{CitationTarget, ParsedCitation, PathExists, locator};
use crate::evidence::citations;
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::report::LineSpan;
use crate::evidence::values::cursor::TextCursor;

static MARKERS: LazyLock<Regex> = LazyLock::new(|| any_of(&CITATION_WORDS.vendor.markers));
static WRAPPERS: LazyLock<Regex> = LazyLock::new(|| any_of(&CITATION_WORDS.vendor.wrappers));

#[expect(clippy::expect_used, reason = "the patterns are built in")]
fn any_of(patterns: &[String]) -> Regex {
    Regex::new(&patterns.join("|")).expect("valid patterns")
}

/// Most rows hold no marker, and this test spares them the patterns.
fn may_hold_marker(text: &str) -> bool {
    CITATION_WORDS
        .vendor
        .hints
        .iter()
        .any(|hint| text.contains(hint))
}

pub fn find_vendor_citations(text: &str, exists: &mut PathExists) -> Vec<ParsedCitation> {
    if !may_hold_marker(text) {
        return Vec::new();
    }
    let read = |found: regex::Match| {
        let marker = found.as_str();
        let target = with_dagger(marker, exists)
            .or_else(|| with_attributes(marker))
            .unwrap_or(CitationTarget::Unresolved);
        // ChatGPT separates the parts of a marker with private-use characters, which no font shows.
        let written = marker
            .replace(|c| ('\u{e200}'..='\u{e2ff}').contains(&c), " ")
            .trim()
            .to_owned();
        ParsedCitation {
            range: found.range(),
            written,
            target,
        }
    };
    MARKERS.find_iter(text).map(read).collect()
}

/// `text` without the tags that only mark where a cited passage starts or ends.
pub fn strip_wrapper_tags(text: &str) -> Cow<'_, str> {
    if may_hold_marker(text) {
        WRAPPERS.replace_all(text, "")
    } else {
        Cow::Borrowed(text)
    }
}

/// `【F:notes.md†L3-L4】`, `【notes.md†L3】` or `【4:0†notes.md:3】`.
fn with_dagger(marker: &str, exists: &mut PathExists) -> Option<CitationTarget> {
    let (name, place) = marker
        .trim_matches(['【', '】', '[', ']'])
        .split_once('†')?;
    let place = TextCursor::new(place.trim(), 0);
    let path = citations::decode_path(name.strip_prefix("F:").unwrap_or(name).trim());
    let Some(lines) = locator::parse_named_lines(place) else {
        return citations::find_citations(place.text, exists)
            .pop()
            .map(|cite| cite.target);
    };
    let is_file = name.starts_with("F:")
        || citations::looks_like_file_name(&path)
        || path.contains(char::is_alphabetic) && exists(&path);
    if is_file {
        Some(CitationTarget::File {
            path,
            spans: lines.spans,
        })
    } else {
        None
    }
}

/// `:codex-file-citation{path="notes.md" line_range_start=3 line_range_end=4}`.
fn with_attributes(marker: &str) -> Option<CitationTarget> {
    let attribute = |name: &str| {
        let (_, rest) = marker.split_once(name)?;
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split([' ', '}']).next(),
        }
    };
    let first: usize = attribute("line_range_start=")?.parse().ok()?;
    let last = attribute("line_range_end=")
        .and_then(|last| last.parse().ok())
        .unwrap_or(first);
    let spans = vec![LineSpan {
        first: first.min(last),
        last: first.max(last),
    }];
    Some(CitationTarget::File {
        path: citations::decode_path(attribute("path=")?),
        spans,
    })
}
