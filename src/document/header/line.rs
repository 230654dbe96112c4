//! The shapes of one header line, and of the value on it.

/// `key: value`, in any dress. The line is `before + label + between + value + after`.
#[derive(Clone, Copy, Debug)]
pub struct KeyValueLine<'a> {
    pub prefix: &'a str,
    pub label: &'a str,
    pub separator: &'a str,
    pub value: &'a str,
    pub suffix: &'a str,
}

const LONGEST_LABEL: usize = 60;

pub fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The text of a list item.
pub fn list_item_text(line: &str) -> Option<&str> {
    let line = line.trim();
    let numbered = || {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix(['.', ')'])
            .filter(|_| rest.len() < line.len())
    };
    let rest = line.strip_prefix(['-', '*', '+', '•']).or_else(numbered)?;
    rest.starts_with(char::is_whitespace)
        .then(|| rest.trim_start())
}

pub fn heading_text(line: &str) -> Option<&str> {
    let rest = line.trim().strip_prefix('#')?.trim_start_matches('#');
    rest.starts_with(char::is_whitespace).then(|| rest.trim())
}

pub fn has_colon(line: &str) -> bool {
    memchr::memchr(b':', line.as_bytes()).is_some() || (!line.is_ascii() && line.contains('：'))
}

pub fn parse_key_value(line: &str) -> Option<KeyValueLine<'_>> {
    let line = line.trim_end();
    let row = line.trim_start().strip_prefix('|');
    let (rest, end) = match row {
        Some(cells) => (cells, cells.trim_end_matches('|').trim_end().len()),
        None => {
            let rest = list_item_text(line)
                .or_else(|| heading_text(line))
                .unwrap_or(line);
            (rest, rest.len())
        }
    };
    let start = line.len() - rest.len();
    let (name, value) = if row.is_some() {
        rest[..end].split_once('|')?
    } else {
        rest.split_once([':', '：'])?
    };
    if name.len() > LONGEST_LABEL
        || value.starts_with("//")
        || (row.is_some() && value.contains('|'))
    {
        return None;
    }
    let label = name.trim_matches(|c: char| !c.is_alphanumeric());
    let label_start = start + name.find(char::is_alphanumeric)?;
    // In `**Key:** value` the emphasis closes after the colon.
    let open = name.contains('*') && name.matches("**").count() == 1;
    let value = value
        .strip_prefix("**")
        .filter(|_| open)
        .unwrap_or(value)
        .trim_start();
    let value_start = start + end - value.len();
    Some(KeyValueLine {
        prefix: &line[..label_start],
        label,
        separator: &line[label_start + label.len()..value_start],
        value,
        suffix: &line[start + end..],
    })
}

/// A value without its quotes, its emphasis and, if `commented`, a comment after it.
pub fn parse_scalar(value: &str, commented: bool) -> String {
    let value = if commented { uncommented(value) } else { value }.trim();
    if value.starts_with('"')
        && let Ok(text) = serde_json::from_str(value)
    {
        return text;
    }
    let dressed = |c: char| matches!(c, '"' | '\'' | '`' | '*' | '“' | '”');
    let bare = value.trim_matches(dressed);
    if bare.contains(dressed) {
        value
    } else {
        bare.trim()
    }
    .to_owned()
}

/// The text in the quotes that `value` begins with, and its length with them.
pub fn parse_quoted_prefix(value: &str) -> Option<(String, usize)> {
    let mut strings = serde_json::Deserializer::from_str(value).into_iter::<String>();
    let open = value
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\'' | '`' | '“'))?;
    let ends_entry = |length: usize| {
        value[length..]
            .chars()
            .next()
            .is_none_or(|c| matches!(c, ' ' | '\t' | ',' | ':'))
    };
    if let Some(Ok(text)) = strings.next()
        && ends_entry(strings.byte_offset())
    {
        return Some((text, strings.byte_offset()));
    }
    let (close, start) = (if open == '“' { '”' } else { open }, open.len_utf8());
    let mut ends = value[start..]
        .match_indices(close)
        .map(|(at, _)| start + at);
    let end = ends.find(|end| ends_entry(end + close.len_utf8()))?;
    let text = if open == '\'' {
        value[start..end].replace("''", "'")
    } else {
        value[start..end].to_owned()
    };
    Some((text, end + close.len_utf8()))
}

/// What is between the brackets of `[a, b]`.
pub fn inside_brackets(value: &str) -> Option<&str> {
    let (inside, after) = value.strip_prefix('[')?.rsplit_once(']')?;
    if after.trim().is_empty() || after.trim().starts_with('#') {
        Some(inside)
    } else {
        None
    }
}

/// The entries of `[a, b]`. Any other value is one entry.
pub fn parse_list(value: &str) -> Vec<String> {
    match inside_brackets(value) {
        Some(inside) => {
            serde_json::from_str(&format!("[{inside}]")).unwrap_or_else(|_| split(inside))
        }
        None => vec![parse_scalar(value, false)],
    }
}

/// Splits at the commas that are not in quotes.
fn split(mut rest: &str) -> Vec<String> {
    let mut entries = Vec::new();
    while !rest.trim().is_empty() {
        rest = rest.trim_start();
        let quote = rest
            .chars()
            .next()
            .filter(|c| matches!(c, '"' | '\'' | '`'));
        let closed = quote
            .and_then(|quote| rest[1..].find(quote))
            .map_or(0, |at| at + 2);
        let end = rest[closed..]
            .find(',')
            .map_or(rest.len(), |at| closed + at);
        entries.push(parse_scalar(&rest[..end], false));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    entries
}

/// One line of a bracketed list that runs over several, without the list's own marks.
pub fn list_line_content(line: &str) -> &str {
    without_list_marks(uncommented(line))
}

/// [`list_line_content`] for a list of paths. A `#` may be part of a name, so only a comment after a mark of the list goes.
pub fn path_list_line_content(line: &str) -> &str {
    let mut before_comments = line.match_indices(" #").map(|(at, _)| line[..at].trim());
    without_list_marks(
        before_comments
            .find(|text| text.is_empty() || text.ends_with(['[', ']', ',']))
            .unwrap_or(line),
    )
}

fn without_list_marks(text: &str) -> &str {
    text.trim_matches(|c: char| matches!(c, '[' | ']' | ',') || c.is_whitespace())
}

fn uncommented(value: &str) -> &str {
    let start = value
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|at| value[..*at].ends_with(' '));
    start.map_or(value, |at| &value[..at - 1])
}

/// The key and the value of an entry such as `path: out/a.md`.
pub fn split_attribute(entry: &str) -> Option<(&str, &str)> {
    entry
        .split_once(": ")
        .filter(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// The strings of a value that is a JSON list of them, with at most a comment after it.
pub fn parse_json_list(value: &str) -> Option<Vec<String>> {
    if !value.starts_with('[') {
        return None;
    }
    serde_json::from_str(value)
        .or_else(|_| serde_json::from_str(uncommented(value)))
        .ok()
}

/// A line of Markdown as plain words.
pub fn strip_markdown(line: &str) -> String {
    let text = heading_text(line)
        .or_else(|| list_item_text(line))
        .unwrap_or(line);
    if text.contains(['*', '`']) {
        text.replace("**", "").replace('`', "").trim().to_owned()
    } else {
        text.trim().to_owned()
    }
}
