//! Takes one line of Markdown apart: its marker, its key, and the value or list after the key.

use crate::base::text::code_fence_marker;

/// Longer text before a colon is a sentence, not a key.
const MAX_LABEL_BYTES: usize = 60;
/// The quotes and emphasis marks that may surround a value.
const VALUE_MARKS: [char; 6] = ['"', '\'', '`', '*', '“', '”'];

/// A line with a key and a value. The five parts add up to the line, so a writer can replace the
/// value and keep the style.
#[derive(Clone, Copy, Debug)]
pub struct KeyValueLine<'a> {
    /// The `- **` of `- **Status**: done`.
    pub prefix: &'a str,
    /// The key as it is written: `Status`.
    pub label: &'a str,
    /// All between the label and the value: `**: `.
    pub separator: &'a str,
    pub value: &'a str,
    /// The closing bar of a table row. Other lines have no suffix.
    pub suffix: &'a str,
}

impl KeyValueLine<'_> {
    /// The style of a bare `key: value` line.
    pub(super) const PLAIN: Self = Self {
        prefix: "",
        label: "",
        separator: ": ",
        value: "",
        suffix: "",
    };
}

/// Parses `status: done`, `- **Status**: done`, `## Status: done` or `| status | done |`.
pub fn parse_key_value(line: &str) -> Option<KeyValueLine<'_>> {
    let line = line.trim_end();
    let row_cells = line.trim_start().strip_prefix('|');
    let after_marker = row_cells.unwrap_or_else(|| strip_marker(line));
    let content = match row_cells {
        Some(cells) => cells.trim_end_matches('|').trim_end(),
        None => after_marker,
    };

    let (name, value) = if row_cells.is_some() {
        split_two_cells(content)?
    } else {
        content.split_once([':', '：'])?
    };
    let is_url = value.starts_with("//");
    if name.len() > MAX_LABEL_BYTES || is_url {
        return None;
    }

    let label = name.trim_matches(|c: char| !c.is_alphanumeric());
    let value = strip_closing_emphasis(name, value).trim_start();

    let content_start = line.len() - after_marker.len();
    let content_end = content_start + content.len();
    let label_start = content_start + name.find(char::is_alphanumeric)?;
    let value_start = content_end - value.len();
    Some(KeyValueLine {
        prefix: &line[..label_start],
        label,
        separator: &line[label_start + label.len()..value_start],
        value,
        suffix: &line[content_end..],
    })
}

/// Splits `status | done` at its bar. A row with more cells is no key and value.
fn split_two_cells(cells: &str) -> Option<(&str, &str)> {
    cells
        .split_once('|')
        .filter(|(_, second)| !second.contains('|'))
}

/// Removes the `**` that `value` starts with in `**Key:** value`, where the emphasis that opens in
/// `name` closes after the colon.
fn strip_closing_emphasis<'a>(name: &str, value: &'a str) -> &'a str {
    match value.strip_prefix("**") {
        Some(rest) if name.matches("**").count() == 1 => rest,
        _ => value,
    }
}

/// Whether the line has a colon, in its ASCII or its full-width form.
pub fn has_colon(line: &str) -> bool {
    memchr::memchr(b':', line.as_bytes()).is_some() || (!line.is_ascii() && line.contains('：'))
}

/// Returns the number of bytes of white space that the line starts with.
pub fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns `text` for a list item such as `- text`, `• text`, `1. text` or `1) text`.
pub fn list_item_text(line: &str) -> Option<&str> {
    let line = line.trim();
    let rest = line
        .strip_prefix(['-', '*', '+', '•'])
        .or_else(|| strip_item_number(line))?;
    if rest.starts_with(char::is_whitespace) {
        Some(rest.trim_start())
    } else {
        None
    }
}

fn strip_item_number(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() == line.len() {
        return None;
    }
    after_digits.strip_prefix(['.', ')'])
}

/// Returns `text` for a heading such as `## text`.
pub fn heading_text(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix('#')?.trim_start_matches('#');
    if rest.starts_with(char::is_whitespace) {
        Some(rest.trim())
    } else {
        None
    }
}

/// Returns the backticks or tildes of a code fence, which may be a list item, as in `- ~~~yaml`.
pub(super) fn fence_marker(line: &str) -> Option<&str> {
    code_fence_marker(list_item_text(line).unwrap_or(line).trim())
}

/// Returns a line without its list marker or the `#` of a heading.
fn strip_marker(line: &str) -> &str {
    list_item_text(line)
        .or_else(|| heading_text(line))
        .unwrap_or(line)
}

/// Returns a line as plain words: `The plan` for `## The **plan**`.
pub fn strip_markdown(line: &str) -> String {
    let text = strip_marker(line);
    if text.contains(['*', '`']) {
        text.replace("**", "").replace('`', "").trim().to_owned()
    } else {
        text.trim().to_owned()
    }
}

/// Returns a value without its quotes and emphasis: `done` for `"done"` or `**done**`. With
/// `may_have_comment`, the comment of `done # at last` goes too.
pub fn parse_scalar(value: &str, may_have_comment: bool) -> String {
    if may_have_comment {
        unquote(strip_comment(value))
    } else {
        unquote(value)
    }
}

/// Removes the quotes and emphasis around a value, and decodes the escapes of a JSON string.
pub(super) fn unquote(value: &str) -> String {
    let value = value.trim();
    if value.starts_with('"')
        && let Ok(text) = serde_json::from_str(value)
    {
        return text;
    }

    let inside = value.trim_matches(VALUE_MARKS);
    // In `"a" or "b"`, the outer marks are not a pair.
    if inside.contains(VALUE_MARKS) {
        value.to_owned()
    } else {
        inside.trim().to_owned()
    }
}

/// Returns the text before the first `#` that follows a space.
pub(super) fn strip_comment(value: &str) -> &str {
    // A search for one character is quicker than a search for the string " #".
    for (offset, _) in value.match_indices('#') {
        if let Some(before) = value[..offset].strip_suffix(' ') {
            return before;
        }
    }
    value
}

/// Returns the entries of `[price, "mail"]`. A value without brackets is one entry.
pub fn parse_list(value: &str) -> Vec<String> {
    let Some(inside) = inside_brackets(value) else {
        return vec![unquote(value)];
    };
    serde_json::from_str(&format!("[{inside}]")).unwrap_or_else(|_| split_at_commas(inside))
}

/// Returns `a, b` for `[a, b]` or `[a, b] # a comment`.
pub(super) fn inside_brackets(value: &str) -> Option<&str> {
    let (inside, after) = value.strip_prefix('[')?.rsplit_once(']')?;
    let after = after.trim();
    if after.is_empty() || after.starts_with('#') {
        Some(inside)
    } else {
        None
    }
}

/// Splits at the commas that are not in quotes: `'a, b', c` has two entries.
fn split_at_commas(mut rest: &str) -> Vec<String> {
    let mut entries = Vec::new();
    while !rest.trim().is_empty() {
        rest = rest.trim_start();
        let after_quotes = quoted_length(rest).unwrap_or(0);
        let end = match rest[after_quotes..].find(',') {
            Some(offset) => after_quotes + offset,
            None => rest.len(),
        };
        entries.push(unquote(&rest[..end]));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    entries
}

/// Returns the length of the quoted string that `text` starts with, including both quotes.
fn quoted_length(text: &str) -> Option<usize> {
    let quote = text
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let inside_length = text[1..].find(quote)?;
    Some(inside_length + 2)
}
