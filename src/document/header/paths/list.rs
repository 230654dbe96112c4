//! Finds the names in a path entry of the frontmatter, such as `out/a.md (new), "b.md" # both`.
//!
//! A comma or a `#` may end a name or be part of one, and the disk decides which. Where the disk
//! leaves a doubt, the longer text counts as a missing name. The shorter one could be a folder,
//! and a decision would then cover files that nobody listed.

use std::ops::Range;

use super::marks::{self, MAX_MARKS_IN_NAME};
use super::{DiskEntryKind, DiskProbe, ListedName, exists};
use crate::base::path_mentions::mentioned_paths;
use crate::document::header::line;

/// A name and its place in the entry.
struct NameSpan {
    listed: ListedName,
    /// The bytes of the name, with its quotes and its remark.
    range: Range<usize>,
    is_quoted: bool,
}

/// Returns the names in one item of a list, such as the text of `- out/a.md (the draft)`. To YAML
/// an item is one string, so no piece of it stands for a folder.
pub(super) fn names_in_item(text: &str, on_disk: DiskProbe) -> Vec<ListedName> {
    let spans = split_names(text, on_disk);
    if spans.len() > 1 && spans.iter().any(|span| span.is_doubtful_folder(on_disk)) {
        return vec![ListedName::verbatim(text)];
    }
    spans.into_iter().map(|span| span.listed).collect()
}

/// Returns the names in `out/a.md, out/b.md` or `[out/a.md, out/b.md]`.
pub(super) fn names_in_list(text: &str, on_disk: DiskProbe) -> Vec<ListedName> {
    let text = match line::inside_brackets(text) {
        // The brackets may be part of a name, as in `[draft] post [2]`.
        Some(inside) if inside.contains(']') && exists(text, on_disk) => text,
        Some(inside) => inside.trim(),
        None => text,
    };
    let spans = split_names(text, on_disk);

    let mut names = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let range = widened_range(&spans, index, on_disk);
        if range == span.range {
            names.push(span.listed.clone());
        } else {
            names.push(ListedName::verbatim(text[range].trim()));
        }
    }
    names
}

/// Returns the range of the span at `index`. A doubtful folder takes in each neighbour that could
/// be the rest of its name: in `clients/Acme, Inc`, nothing shows that the comma ends a name, so
/// the name is missing as a whole even if the folder `clients/Acme` exists.
fn widened_range(spans: &[NameSpan], index: usize, on_disk: DiskProbe) -> Range<usize> {
    let mut range = spans[index].range.clone();
    if spans.len() == 1 || !spans[index].is_doubtful_folder(on_disk) {
        return range;
    }

    if let Some(before) = spans[..index].last()
        && !before.is_certain(on_disk)
        && !marks::has_extension(&before.listed.name)
    {
        range.start = before.range.start;
    }
    if let Some(after) = spans.get(index + 1)
        && !after.is_certain(on_disk)
        && !after.starts_in_folder(on_disk)
    {
        range.end = after.range.end;
    }
    range
}

impl NameSpan {
    /// Whether the name leads to a folder, but could as well be a piece of a name with a comma.
    fn is_doubtful_folder(&self, on_disk: DiskProbe) -> bool {
        !self.is_quoted && is_folder_without_slash(&self.listed.name, on_disk)
    }

    /// Whether the name is certainly a whole one.
    fn is_certain(&self, on_disk: DiskProbe) -> bool {
        self.is_quoted || marks::is_url(&self.listed.name) || exists(&self.listed.name, on_disk)
    }

    /// Whether the name's first component is a folder that exists.
    fn starts_in_folder(&self, on_disk: DiskProbe) -> bool {
        let Some((first, _)) = self.listed.name.split_once('/') else {
            return false;
        };
        on_disk(first) == DiskEntryKind::Folder
    }
}

fn is_folder_without_slash(name: &str, on_disk: DiskProbe) -> bool {
    !name.ends_with('/') && on_disk(name) == DiskEntryKind::Folder
}

/// Splits an entry at the commas that are in no name, and leaves out its comment.
fn split_names(text: &str, on_disk: DiskProbe) -> Vec<NameSpan> {
    let could_be_split = text.contains([',', ' ']) && marks::parse_quoted_prefix(text).is_none();
    if could_be_split && exists(text, on_disk) {
        return vec![NameSpan {
            listed: ListedName::verbatim(text),
            range: 0..text.len(),
            is_quoted: false,
        }];
    }

    let mut spans = Vec::new();
    let mut end = 0;
    loop {
        let rest = text[end..].trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        let start = text.len() - rest.len();
        // `#1.md` is a name, and so is `#notes` at the start of the entry.
        let is_comment = rest.starts_with("# ")
            || (start > 0 && rest.starts_with('#') && !marks::has_extension(rest));
        if rest.is_empty() || is_comment {
            return spans;
        }

        let span = read_quoted_name(rest, start)
            .unwrap_or_else(|| read_unquoted_name(rest, start, on_disk));
        end = span.range.end;
        spans.push(span);
        if !text[end..].starts_with(',') {
            return spans;
        }
    }
}

/// Reads the exact name in the quotes that `text` starts with, as in `"a, b.md" (new)`, unless its
/// remark mentions another path. `text` is at the offset `start` in its entry.
fn read_quoted_name(text: &str, start: usize) -> Option<NameSpan> {
    let quoted = marks::parse_quoted_prefix(text)?;
    let after_quotes = &text[quoted.length..];
    let remark = &after_quotes[..marks::possible_name_ends(after_quotes).next()?];
    if !mentioned_paths(remark).is_empty() {
        return None;
    }
    Some(NameSpan {
        listed: ListedName::verbatim(quoted.text),
        range: start..start + quoted.length + remark.len(),
        is_quoted: true,
    })
}

/// Reads the name that `text` starts with. `text` is at the offset `start` in its entry.
fn read_unquoted_name(text: &str, start: usize, on_disk: DiskProbe) -> NameSpan {
    let mut length = unquoted_name_length(text, on_disk);
    let mut listed = single_name(text[..length].trim_end(), on_disk);

    // `out/img # new` must not cover the folder `out/img`, so all of it counts as the name.
    let is_before_comment = text[length..].starts_with(" #");
    if is_before_comment && is_folder_without_slash(&listed.name, on_disk) {
        length = text.len();
        listed = ListedName::verbatim(text);
    }
    NameSpan {
        listed,
        range: start..start + length,
        is_quoted: false,
    }
}

/// Returns the length of the name that `text` starts with, including its remark. The name ends at
/// the first comma or comment, unless that leaves no file and a longer name exists.
fn unquoted_name_length(text: &str, on_disk: DiskProbe) -> usize {
    let ends: Vec<usize> = marks::possible_name_ends(text)
        .take(MAX_MARKS_IN_NAME)
        .collect();
    let name_up_to = |end: usize| text[..end].trim_end();

    let shortest = ends
        .iter()
        .copied()
        .find(|&end| !text[end..].starts_with(" #") || is_comment(name_up_to(end), &text[end..]))
        .unwrap_or(text.len());
    if shortest == text.len() || on_disk(name_up_to(shortest)) == DiskEntryKind::File {
        return shortest;
    }

    for &end in ends.iter().rev().take_while(|&&end| end > shortest) {
        let name = name_up_to(end);
        if is_file_with_bracketed_remark(name, on_disk) || exists(name, on_disk) {
            return end;
        }
    }
    shortest
}

/// Whether `text` is a file and a remark in brackets, which may hold a comma: `a.md (new, short)`.
fn is_file_with_bracketed_remark(text: &str, on_disk: DiskProbe) -> bool {
    text.ends_with(')')
        && text
            .rsplit_once(" (")
            .is_some_and(|(name, _)| on_disk(name) == DiskEntryKind::File)
}

/// Whether `tail`, which follows `name` and starts with ` #`, is a comment. It is one in
/// `a.md # new` and `a.md #new`, but it belongs to the name in `out/a #1.md` and `a.md #2`.
fn is_comment(name: &str, tail: &str) -> bool {
    let tail = tail.split(',').next().unwrap_or(tail);
    if marks::is_copy_suffix(tail) {
        return false;
    }
    let is_spaced = tail.starts_with(" # ") || tail == " #";
    let name_is_complete = marks::has_extension(name) || name.ends_with(['/', ')']);
    is_spaced || (name_is_complete && !marks::has_extension(tail))
}

/// Returns the name in text that has only one, such as `**out/a.md**` or `out/a.md (the draft)`.
fn single_name(written: &str, on_disk: DiskProbe) -> ListedName {
    let text = line::unquote(written);
    if text != written && exists(written, on_disk) {
        return ListedName::verbatim(written);
    }
    if !text.contains(char::is_whitespace) || text.contains("://") || exists(&text, on_disk) {
        return ListedName::verbatim(text);
    }

    // A path at the end of the text, as in `my brief.md`, is the end of a name with a space.
    let mentioned = mentioned_paths(&text);
    let path_before_remark = match mentioned.as_slice() {
        [only] if !text.ends_with(only.as_str()) => Some(only.as_str()),
        _ => None,
    };
    let has_remark = path_before_remark.is_some() || text.ends_with(')');

    if has_remark
        && let Some(name) = marks::file_before_remark(&text, on_disk).or(path_before_remark)
        && (on_disk(name) != DiskEntryKind::Folder || marks::names_folder_outright(&text, name))
    {
        return marks::drop_remark(&text, name);
    }
    ListedName::verbatim(text)
}
