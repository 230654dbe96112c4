//! Tells the names in one entry of a list of paths from the commas, comments and remarks around them.

use std::ops::Range;

use super::line;
use crate::base::path_mentions;

/// A name may have this many commas, comment marks or remarks in it and still be found beside other text.
const MOST_MARKS: usize = 8;
/// What a remark after a name begins with.
const REMARK_MARKS: [&str; 6] = [" (", " [", " - ", " – ", " — ", ": "];
/// What file managers add to the name of a copy, beside a number.
const COPY_WORDS: [&str; 4] = ["copy", "another", "복사본", "사본"];

/// What a name leads to on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiskEntryKind {
    File,
    Folder,
    Missing,
}

/// Looks a name up on disk.
pub type DiskProbe<'a> = &'a dyn Fn(&str) -> DiskEntryKind;

/// One name that an entry gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedName {
    pub name: String,
    /// What was written, if a remark has been dropped from it.
    pub with_remark: Option<String>,
}

impl ListedName {
    pub fn verbatim(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            with_remark: None,
        }
    }
}

/// A name, and its place in the line.
struct NameSpan {
    listed: ListedName,
    range: Range<usize>,
    is_quoted: bool,
}

impl NameSpan {
    /// Whether it leads to a folder, and could as well be a piece of a name that has a comma.
    fn may_widen(&self, on_disk: DiskProbe) -> bool {
        !self.is_quoted
            && !self.listed.name.ends_with('/')
            && on_disk(&self.listed.name) == DiskEntryKind::Folder
    }
}

/// The names in one item of a list in frontmatter. To YAML an item is one string, so no piece of it is a folder.
pub fn names_in_item(text: &str, on_disk: DiskProbe) -> Vec<ListedName> {
    let parts = split(text, on_disk);
    if parts.len() > 1 && parts.iter().any(|part| part.may_widen(on_disk)) {
        return vec![ListedName::verbatim(text)];
    }
    parts.into_iter().map(|part| part.listed).collect()
}

/// The names in a line of frontmatter that has commas between them, with or without brackets.
pub fn names_in_list(text: &str, on_disk: DiskProbe) -> Vec<ListedName> {
    let text = match line::inside_brackets(text) {
        Some(inside) if inside.contains(']') && on_disk(text) != DiskEntryKind::Missing => text,
        Some(inside) => inside.trim(),
        None => text,
    };
    let parts = split(text, on_disk);
    let is_known = |part: &NameSpan| {
        part.is_quoted
            || is_url(&part.listed.name)
            || on_disk(&part.listed.name) != DiskEntryKind::Missing
    };
    let starts_in_folder = |part: &NameSpan| {
        part.listed
            .name
            .split_once('/')
            .is_some_and(|(first, _)| on_disk(first) == DiskEntryKind::Folder)
    };
    let mut names = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        let mut range = part.range.clone();
        // In `clients/Acme, Inc`, nothing shows that the comma ends a name, so the name is missing as a whole.
        if parts.len() > 1 && part.may_widen(on_disk) {
            if let Some(before) = parts[..at]
                .last()
                .filter(|part| !is_known(part) && !has_extension(&part.listed.name))
            {
                range.start = before.range.start;
            }
            if let Some(after) = parts
                .get(at + 1)
                .filter(|part| !is_known(part) && !starts_in_folder(part))
            {
                range.end = after.range.end;
            }
        }
        names.push(if range == part.range {
            part.listed.clone()
        } else {
            ListedName::verbatim(text[range].trim())
        });
    }
    names
}

/// The paths that a sentence mentions.
pub fn names_in_prose(value: &str, on_disk: DiskProbe) -> Vec<ListedName> {
    let text = line::parse_scalar(value, false);
    // Backticks tell where a path with a space in it ends, so the paths are found before they are taken off.
    let mentioned = path_mentions::mentioned_paths(value);
    if mentioned.iter().eq([&text]) || on_disk(&text) == DiskEntryKind::File {
        return vec![ListedName::verbatim(&text)];
    }
    if let [only] = mentioned.as_slice() {
        let remark = text.strip_prefix(only.as_str()).unwrap_or_default();
        if remark.starts_with(' ')
            && line::parse_quoted_prefix(value).is_some_and(|(_, length)| length == value.len())
        {
            return vec![ListedName::verbatim(&text)];
        }
        if let Some(name) = file_before_remark(&text, on_disk) {
            let listed = without_remark(&text, name);
            // A sentence about a file is usual here. Only brackets could be meant as a part of its name.
            let is_bracketed = text[name.len()..].starts_with(" (");
            let written = if is_bracketed {
                listed.with_remark
            } else {
                None
            };
            return vec![ListedName {
                with_remark: written,
                ..listed
            }];
        }
    }
    let mut names = Vec::new();
    for name in mentioned {
        let copy = text
            .split(',')
            .map(str::trim)
            .find(|item| item.strip_prefix(&name).is_some_and(is_copy_suffix));
        if let Some(copy) = copy {
            names.push(ListedName::verbatim(copy));
        } else if names_outright(&text, &name) || on_disk(&name) != DiskEntryKind::Folder {
            names.push(ListedName {
                name,
                with_remark: None,
            });
        }
    }
    names
}

/// Splits a line of frontmatter at the commas that are in no name, and leaves out its comment.
fn split(text: &str, on_disk: DiskProbe) -> Vec<NameSpan> {
    let has_marks = text.contains([',', ' ']) && line::parse_quoted_prefix(text).is_none();
    if has_marks && on_disk(text) != DiskEntryKind::Missing {
        return vec![NameSpan {
            listed: ListedName::verbatim(text),
            range: 0..text.len(),
            is_quoted: false,
        }];
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    loop {
        let rest = text[start..].trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        start = text.len() - rest.len();
        let is_comment =
            rest.starts_with("# ") || (start > 0 && rest.starts_with('#') && !has_extension(rest));
        if rest.is_empty() || is_comment {
            return parts;
        }
        let (listed, length, is_quoted) = match quoted_name(rest) {
            Some((name, length)) => (
                ListedName {
                    name,
                    with_remark: None,
                },
                length,
                true,
            ),
            None => {
                let (listed, length) = unquoted_name(rest, on_disk);
                (listed, length, false)
            }
        };
        parts.push(NameSpan {
            listed,
            range: start..start + length,
            is_quoted,
        });
        start += length;
        if !text[start..].starts_with(',') {
            return parts;
        }
    }
}

/// The places where a name may end: at a comma, at a comment and at the end of the text.
fn ends(text: &str) -> impl Iterator<Item = usize> {
    let marks = text.char_indices().map(|(at, _)| at);
    marks
        .filter(|at| text[*at..].starts_with(',') || text[*at..].starts_with(" #"))
        .chain([text.len()])
}

/// The exact name in the quotes that `text` begins with, and the length of it with its remark.
fn quoted_name(text: &str) -> Option<(String, usize)> {
    let (name, length) = line::parse_quoted_prefix(text)?;
    let end = length + ends(&text[length..]).next()?;
    if path_mentions::mentioned_paths(&text[length..end]).is_empty() {
        Some((name, end))
    } else {
        None
    }
}

/// The name that `text` begins with, and the length of it with its remark.
fn unquoted_name(text: &str, on_disk: DiskProbe) -> (ListedName, usize) {
    let ends: Vec<usize> = ends(text).take(MOST_MARKS).collect();
    let name_to = |end: usize| text[..end].trim_end();
    let is_last =
        |end: usize| !text[end..].starts_with(" #") || is_comment(name_to(end), &text[end..]);
    let shortest = ends
        .iter()
        .copied()
        .find(|end| is_last(*end))
        .unwrap_or(text.len());
    let mut end = shortest;
    if shortest < text.len() && on_disk(name_to(shortest)) != DiskEntryKind::File {
        for longer in ends.iter().rev().copied().take_while(|end| *end > shortest) {
            // A remark with a comma in it, as in `(new, short)`, ends with its bracket.
            let has_file = name_to(longer).ends_with(')')
                && name_to(longer)
                    .rsplit_once(" (")
                    .is_some_and(|(name, _)| on_disk(name) == DiskEntryKind::File);
            if has_file || on_disk(name_to(longer)) != DiskEntryKind::Missing {
                end = longer;
                break;
            }
        }
    }
    let listed = one_name(name_to(end), on_disk);
    let is_cut = text[end..].starts_with(" #");
    if is_cut && !listed.name.ends_with('/') && on_disk(&listed.name) == DiskEntryKind::Folder {
        return (ListedName::verbatim(text), text.len());
    }
    (listed, end)
}

/// Whether `tail`, which begins with ` #`, is a comment. In `out/a #1.md` and `a.md #2` it belongs to the name.
fn is_comment(name: &str, tail: &str) -> bool {
    let tail = tail.split(',').next().unwrap_or(tail);
    let is_spaced = tail.starts_with(" # ") || tail == " #";
    let name_is_whole = has_extension(name) || name.ends_with(['/', ')']);
    !is_copy_suffix(tail) && (is_spaced || (name_is_whole && !has_extension(tail)))
}

/// The name in an entry that has at most one, with or without a remark.
fn one_name(written: &str, on_disk: DiskProbe) -> ListedName {
    let text = line::parse_scalar(written, false);
    if text != written && on_disk(written) != DiskEntryKind::Missing {
        return ListedName::verbatim(written);
    }
    if !text.contains(char::is_whitespace)
        || text.contains("://")
        || on_disk(&text) != DiskEntryKind::Missing
    {
        return ListedName::verbatim(&text);
    }
    let mentioned = path_mentions::mentioned_paths(&text);
    let only = match mentioned.as_slice() {
        [only] if !text.ends_with(only.as_str()) => Some(only.as_str()),
        _ => None,
    };
    let has_remark = only.is_some() || text.ends_with(')');
    match file_before_remark(&text, on_disk).or(only) {
        Some(name)
            if has_remark
                && (on_disk(name) != DiskEntryKind::Folder || names_outright(&text, name)) =>
        {
            without_remark(&text, name)
        }
        _ => ListedName::verbatim(&text),
    }
}

/// The longest beginning of `text` that is a file and is followed by a remark.
fn file_before_remark<'a>(text: &'a str, on_disk: DiskProbe) -> Option<&'a str> {
    let starts = REMARK_MARKS
        .iter()
        .flat_map(|mark| text.match_indices(mark).take(MOST_MARKS));
    let names = starts.map(|(at, _)| &text[..at]);
    names
        .filter(|name| on_disk(name) == DiskEntryKind::File)
        .max_by_key(|name| name.len())
}

fn without_remark(text: &str, name: &str) -> ListedName {
    if text
        .split_once(name)
        .is_some_and(|(_, remark)| is_copy_suffix(remark))
    {
        return ListedName::verbatim(text);
    }
    ListedName {
        name: name.to_owned(),
        with_remark: Some(text.to_owned()),
    }
}

/// Whether `remark` begins with what tells a copy from its original, such as ` (1)`, ` 2` or ` - Copy`.
fn is_copy_suffix(remark: &str) -> bool {
    if !remark.starts_with([' ', '(']) {
        return false;
    }
    let mut groups = remark.split(['(', ')', '[', ']']);
    let first = groups
        .find(|group| group.contains(char::is_alphanumeric))
        .unwrap_or_default();
    let mut words = first
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let marks_copy = |word: &str| {
        word.chars().all(char::is_numeric) || COPY_WORDS.contains(&&*word.to_lowercase())
    };
    !first.is_empty() && words.all(marks_copy)
}

/// Whether `folder` is an item of its own, as in `out/`, `out/ (the drafts)` or `[drafts](out/)`.
fn names_outright(text: &str, folder: &str) -> bool {
    let marks = ['`', '*', '"', '\'', '[', ']', ' '];
    text.split(',')
        .map(|item| item.trim_matches(marks))
        .any(|item| match item.strip_prefix(folder) {
            Some(remark) => remark.is_empty() || (folder.ends_with('/') && !has_extension(remark)),
            None => item.ends_with(&format!("]({folder})")),
        })
}

/// Whether the entry is a link to the web. A URL in its comment, or after a comma, does not make it one.
pub fn is_url(text: &str) -> bool {
    ends(text)
        .next()
        .is_some_and(|end| text[..end].contains("://"))
}

fn has_extension(text: &str) -> bool {
    text.rsplit_once('.')
        .is_some_and(|(_, end)| !end.is_empty() && end.chars().all(|c| c.is_ascii_alphanumeric()))
}
