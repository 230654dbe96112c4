//! Keeps the address of a link that is plainly a citation, as ` (URL)` after the link's text.
//!
//! A report cites its sources by links. The addresses of all other links are dropped, since they
//! would bury the text of an ordinary page.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::tree::Element;

/// The text of a link that only says that it leads to a source.
const SOURCE_LABELS: [&str; 7] = [
    "source", "sources", "ref", "citation", "출처", "참고", "원문",
];
/// A short heading with one of these words stands above a list of sources.
const SOURCE_LIST_WORDS: [&str; 12] = [
    "sources",
    "references",
    "citations",
    "cited",
    "bibliography",
    "footnotes",
    "출처",
    "참고",
    "참고문헌",
    "참고자료",
    "참조",
    "각주",
];
const MAX_HEADING_WORDS: usize = 4;
/// A longer number is a figure or a year, and not the number of a source.
const MAX_MARKER_DIGITS: usize = 3;
/// These would end an address, or the cell of a table, too early.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'(').add(b')').add(b'|');

pub struct Link {
    pub url: String,
    /// Where the link's text is in the text of its block.
    pub range: Range<usize>,
    /// Whether this is the only link of an item in a list of sources.
    pub is_listed_source: bool,
}

/// Returns where a link leads, if that is an absolute web address.
pub fn web_address(element: Element<'_>) -> Option<&str> {
    let address = element.attribute("href")?.trim();
    let (scheme, _) = address.split_once("://")?;
    let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    if element.name() == "a" && is_web {
        Some(address)
    } else {
        None
    }
}

/// Whether a list's item has exactly one link to the web, apart from the items within it.
pub fn has_one_link(item: Element) -> bool {
    let mut count = 0;
    let mut waiting = vec![item];
    while let Some(element) = waiting.pop() {
        if web_address(element).is_some() {
            count += 1;
        }
        waiting.extend(
            element
                .child_elements()
                .filter(|child| child.name() != "li"),
        );
    }
    count == 1
}

/// Whether a heading is one such as `5. References` or `참고 자료`.
pub fn names_source_list(heading: &str) -> bool {
    let words = heading.split(|c: char| !c.is_alphabetic());
    let words = words.filter(|word| !word.is_empty());
    let words: Vec<&str> = words.take(MAX_HEADING_WORDS + 1).collect();
    match words.as_slice() {
        [word] if is_one_of(word, &SOURCE_LABELS) => true,
        _ if words.len() > MAX_HEADING_WORDS => false,
        _ => words.iter().any(|word| is_one_of(word, &SOURCE_LIST_WORDS)),
    }
}

/// Returns a block's text with the address of each citation. `links` are in the text's order.
pub fn with_citations(text: String, links: &[Link]) -> String {
    if links.is_empty() {
        return text;
    }
    let brackets = bracketed_ranges(&text);
    // A block of bare numbers is a table's figure or a row of page links, and makes no claim.
    let has_claim = text.contains(|c: char| c.is_alphabetic() || is_raised_digit(c));
    let mut cited = String::new();
    let mut copied = 0;
    for link in links {
        let label = text[link.range.clone()].trim();
        let is_citation = link.is_listed_source
            || is_source_label(label)
            || (has_claim && is_marker(label))
            || is_in_brackets(link.range.end - label.len()..link.range.end, &brackets);
        let shows_address = label.contains(link.url.trim_end_matches('/'));
        if is_citation && !shows_address && !label.is_empty() {
            cited.push_str(&text[copied..link.range.end]);
            cited.push_str(&format!(" ({})", escape(&link.url)));
            copied = link.range.end;
        }
    }
    cited + &text[copied..]
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether a link's text is one such as `source` or `출처 2`.
fn is_source_label(label: &str) -> bool {
    let word = label.trim_matches(|c: char| !c.is_alphabetic());
    is_one_of(word, &SOURCE_LABELS)
}

/// Whether a link's text is one such as `1`, `1)` or `²`.
fn is_marker(label: &str) -> bool {
    let number = label.trim_matches(['^', ',', ')', '⁽', '⁾']);
    (1..=MAX_MARKER_DIGITS).contains(&number.chars().count())
        && number.chars().all(char::is_numeric)
}

fn is_raised_digit(c: char) -> bool {
    "⁰¹²³⁴⁵⁶⁷⁸⁹".contains(c)
}

/// Returns the outermost pairs of brackets, each with what it encloses.
fn bracketed_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut open = Vec::new();
    for (index, c) in text.char_indices() {
        if matches!(c, '(' | '[' | '（' | '【') {
            open.push(index);
        } else if matches!(c, ')' | ']' | '）' | '】')
            && let Some(start) = open.pop()
        {
            ranges.truncate(ranges.partition_point(|range| range.start < start));
            ranges.push(start..index + c.len_utf8());
        }
    }
    ranges
}

fn is_in_brackets(label: Range<usize>, brackets: &[Range<usize>]) -> bool {
    let opened = brackets.partition_point(|range| range.start <= label.start);
    let last = brackets[..opened].last();
    last.is_some_and(|range| label.end <= range.end)
}

fn escape(url: &str) -> String {
    utf8_percent_encode(url, ESCAPED).to_string()
}
