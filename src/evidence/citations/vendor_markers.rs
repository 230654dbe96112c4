//! Finds the citation markers that vendors' tools leave in a model's text, such as
//! `【F:notes.md†L3】` or `citeturn0search1`.
//!
//! A marker that names a file and lines is an ordinary citation. The others point into a
//! conversation that Sophie cannot see, so they are reported as unresolved.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::path::{decode_path, looks_like_file_name};
use super::{CitationTarget, ParsedCitation, PathExists, find_citations, locator};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::report::LineSpan;
use crate::evidence::values::cursor::TextCursor;

/// ChatGPT separates the parts of a marker with these private-use characters, which no font shows.
const CHATGPT_SEPARATORS: RangeInclusive<char> = '\u{e200}'..='\u{e2ff}';

static MARKERS: LazyLock<Regex> = LazyLock::new(|| any_of(&CITATION_WORDS.vendor.markers));
static WRAPPERS: LazyLock<Regex> = LazyLock::new(|| any_of(&CITATION_WORDS.vendor.wrappers));

pub fn find_vendor_citations(text: &str, exists: &mut PathExists) -> Vec<ParsedCitation> {
    if !may_hold_marker(text) {
        return Vec::new();
    }
    let mut citations = Vec::new();
    for found in MARKERS.find_iter(text) {
        let marker = found.as_str();
        let target = parse_dagger_marker(marker, exists)
            .or_else(|| parse_attribute_marker(marker))
            .unwrap_or(CitationTarget::Unresolved);
        let readable = marker.replace(|c| CHATGPT_SEPARATORS.contains(&c), " ");
        citations.push(ParsedCitation {
            range: found.range(),
            written: readable.trim().to_owned(),
            target,
        });
    }
    citations
}

/// Returns `text` without the tags that only mark where a cited passage starts or ends.
pub fn strip_wrapper_tags(text: &str) -> Cow<'_, str> {
    if may_hold_marker(text) {
        WRAPPERS.replace_all(text, "")
    } else {
        Cow::Borrowed(text)
    }
}

/// A quick test that spares most rows the regular expressions.
fn may_hold_marker(text: &str) -> bool {
    CITATION_WORDS
        .vendor
        .hints
        .iter()
        .any(|hint| text.contains(hint))
}

#[expect(clippy::expect_used, reason = "the patterns are built in")]
fn any_of(patterns: &[String]) -> Regex {
    Regex::new(&patterns.join("|")).expect("valid patterns")
}

/// Parses `【F:notes.md†L3-L4】`, `【notes.md†L3】` or `【4:0†notes.md:3】`.
fn parse_dagger_marker(marker: &str, exists: &mut PathExists) -> Option<CitationTarget> {
    let (name, place) = marker
        .trim_matches(['【', '】', '[', ']'])
        .split_once('†')?;
    let place = place.trim();
    let Some(lines) = locator::parse_named_lines(TextCursor::new(place, 0)) else {
        // The whole citation may follow the dagger.
        return Some(find_citations(place, exists).pop()?.target);
    };

    let path = decode_path(name.strip_prefix("F:").unwrap_or(name).trim());
    let is_file = name.starts_with("F:")
        || looks_like_file_name(&path)
        || (path.contains(char::is_alphabetic) && exists(&path));
    if !is_file {
        return None;
    }
    Some(CitationTarget::File {
        path,
        spans: lines.spans,
    })
}

/// Parses `:codex-file-citation{path="notes.md" line_range_start=3 line_range_end=4}`.
fn parse_attribute_marker(marker: &str) -> Option<CitationTarget> {
    let first = attribute_value(marker, "line_range_start=")?.parse().ok()?;
    let last = attribute_value(marker, "line_range_end=")
        .and_then(|last| last.parse().ok())
        .unwrap_or(first);
    Some(CitationTarget::File {
        path: decode_path(attribute_value(marker, "path=")?),
        spans: vec![LineSpan::between(first, last)],
    })
}

/// Returns the value, quoted or not, that follows `prefix`.
fn attribute_value<'a>(marker: &'a str, prefix: &str) -> Option<&'a str> {
    let (_, rest) = marker.split_once(prefix)?;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([' ', '}']).next(),
    }
}
