//! Recognises what may surround a name in a path entry: quotes, remarks and the suffix of a copy.

use super::{DiskEntryKind, DiskProbe, ListedName};

/// A name may hold this many commas, comment marks or remarks and still be found beside other
/// text. The limit bounds the number of lookups on disk.
pub(super) const MAX_MARKS_IN_NAME: usize = 8;
/// A remark after a name starts with one of these.
const REMARK_MARKS: [&str; 6] = [" (", " [", " - ", " – ", " — ", ": "];
/// File managers add one of these words, or a number, to the name of a copy.
const COPY_WORDS: [&str; 4] = ["copy", "another", "복사본", "사본"];

/// A string in quotes at the start of some text.
pub(super) struct QuotedPrefix {
    /// The string without its quotes and escapes.
    pub text: String,
    /// The number of bytes that the string takes as it is written, with its quotes.
    pub length: usize,
}

/// Reads the quoted string that `text` starts with: `"a.md"`, `'it''s.md'`, `“a.md”`, or a name
/// in backticks. A quote closes the string only where a name can end, so `'it's.md'` is one name.
pub(super) fn parse_quoted_prefix(text: &str) -> Option<QuotedPrefix> {
    let open = text.chars().next()?;
    let close = match open {
        '"' | '\'' | '`' => open,
        '“' => '”',
        _ => return None,
    };

    let mut json_strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    if let Some(Ok(decoded)) = json_strings.next()
        && can_follow_name(&text[json_strings.byte_offset()..])
    {
        return Some(QuotedPrefix {
            text: decoded,
            length: json_strings.byte_offset(),
        });
    }

    let start = open.len_utf8();
    let end = text[start..]
        .match_indices(close)
        .map(|(offset, _)| start + offset)
        .find(|end| can_follow_name(&text[end + close.len_utf8()..]))?;
    let inside = &text[start..end];
    let unescaped = if open == '\'' {
        inside.replace("''", "'")
    } else {
        inside.to_owned()
    };
    Some(QuotedPrefix {
        text: unescaped,
        length: end + close.len_utf8(),
    })
}

fn can_follow_name(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([' ', '\t', ',', ':'])
}

/// Returns the offsets at which a name may end: each comma, each ` #`, and the end of the text.
pub(super) fn possible_name_ends(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices()
        .map(|(offset, _)| offset)
        .filter(|&offset| text[offset..].starts_with(',') || text[offset..].starts_with(" #"))
        .chain([text.len()])
}

/// Returns the longest start of `text` that is an existing file and has a remark after it:
/// `out/a.md` for `out/a.md - the draft`.
pub(super) fn file_before_remark<'a>(text: &'a str, on_disk: DiskProbe) -> Option<&'a str> {
    REMARK_MARKS
        .iter()
        .flat_map(|mark| text.match_indices(mark).take(MAX_MARKS_IN_NAME))
        .map(|(offset, _)| &text[..offset])
        .filter(|name| on_disk(name) == DiskEntryKind::File)
        .max_by_key(|name| name.len())
}

/// Returns `name` as the name that `text` gives. The suffix of a copy is not dropped, because
/// `a.md (1)` is another file than `a.md`.
pub(super) fn drop_remark(text: &str, name: &str) -> ListedName {
    if let Some((_, remark)) = text.split_once(name)
        && is_copy_suffix(remark)
    {
        return ListedName::verbatim(text);
    }
    ListedName {
        name: name.to_owned(),
        original_entry: Some(text.to_owned()),
    }
}

/// Whether `remark` starts with what tells a copy from its original: ` (1)`, ` 2` or ` - Copy`.
pub(super) fn is_copy_suffix(remark: &str) -> bool {
    if !remark.starts_with([' ', '(']) {
        return false;
    }
    let mut groups = remark.split(['(', ')', '[', ']']);
    let Some(first_group) = groups.find(|group| group.contains(char::is_alphanumeric)) else {
        return false;
    };
    first_group
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .all(is_copy_word)
}

fn is_copy_word(word: &str) -> bool {
    word.chars().all(char::is_numeric) || COPY_WORDS.contains(&word.to_lowercase().as_str())
}

/// Whether `text` lists `folder` as an item of its own, as in `out/`, `out/ (the drafts)` or
/// `[drafts](out/)`.
pub(super) fn names_folder_outright(text: &str, folder: &str) -> bool {
    text.split(',').any(|item| {
        let item = item.trim_matches(['`', '*', '"', '\'', '[', ']', ' ']);
        match item.strip_prefix(folder) {
            Some(remark) => remark.is_empty() || (folder.ends_with('/') && !has_extension(remark)),
            None => item.ends_with(&format!("]({folder})")),
        }
    })
}

/// Whether `text` is a link to the web. A URL in its comment, or after a comma, does not count.
pub(super) fn is_url(text: &str) -> bool {
    possible_name_ends(text)
        .next()
        .is_some_and(|end| text[..end].contains("://"))
}

pub(super) fn has_extension(text: &str) -> bool {
    let Some((_, extension)) = text.rsplit_once('.') else {
        return false;
    };
    !extension.is_empty() && extension.chars().all(|c| c.is_ascii_alphanumeric())
}
