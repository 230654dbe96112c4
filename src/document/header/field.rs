//! Reads one header field: the line with its key, and the lines below that belong to it.
//!
//! | Form                               | Example                                     |
//! |------------------------------------|---------------------------------------------|
//! | One line                           | `agent: nora`                               |
//! | A list below the key               | `inputs:`, then `- a.md`                    |
//! | A YAML block                       | `reason: >`, then an indented line          |
//! | Brackets that span several lines   | `inputs: [a.md,`, then `b.md]`              |
//! | A heading with the value below     | `## Status`, then `done`                    |

use std::ops::Range;

use super::line::{self, KeyValueLine};
use super::{DocumentHeader, HeaderKey, HeaderSection};
use crate::base::key_spelling::is_spelling_of;
use crate::base::vocabulary::Vocabulary;

/// A bracket that is not closed within this many lines opens no list.
const MAX_BRACKETED_LINES: usize = 1000;

#[derive(Debug)]
pub(super) struct HeaderField<'a> {
    pub key: HeaderKey,
    pub section: HeaderSection,
    /// The indexes of the key's line and of the lines of its list.
    pub lines: Range<usize>,
    /// The line with the key. Its value is empty if the value is in `items`.
    pub key_line: KeyValueLine<'a>,
    /// The lines of a value that takes several, without their list markers.
    pub items: Vec<&'a str>,
    /// Whether `items` are the lines of a list in brackets.
    pub is_bracketed: bool,
}

impl HeaderField<'_> {
    /// Returns the field's single value: the one on the key's line, or else the first item.
    pub fn scalar(&self) -> String {
        let written = if self.key_line.value.is_empty() {
            self.items.first().copied().unwrap_or_default()
        } else {
            self.key_line.value
        };
        // In `title: Fix bug #12`, the `#` starts no comment.
        let may_have_comment = self.key != HeaderKey::Title;
        line::parse_scalar(written, may_have_comment)
    }
}

impl<'a> DocumentHeader<'a> {
    /// Adds the field that starts on the line at `index`, if its key is known. Returns the index
    /// of the first line after the field.
    pub(super) fn read_field(
        &mut self,
        index: usize,
        mut key_line: KeyValueLine<'a>,
        section: HeaderSection,
    ) -> usize {
        let below = self.lines_below(index, section);
        let value = key_line.value;
        let is_yaml_block = matches!(value, "|" | ">" | "|-" | ">-");

        let Some(key) = key_for_label(key_line.label, section) else {
            // An unknown key keeps only a YAML block from being read. `Result:` above a list of
            // fields is a caption, and does not own them.
            if is_yaml_block {
                return index + 1 + nested_lines(self.lines[index], below).len();
            }
            return index + 1;
        };

        let mut items = Vec::new();
        let mut end = index + 1;
        let bracketed = bracketed_lines(value, below);
        if let Some(list_lines) = bracketed {
            items.push(bracketed_line_content(key, value));
            items.extend(
                list_lines
                    .iter()
                    .map(|text| bracketed_line_content(key, text)),
            );
            end += list_lines.len();
            key_line.value = "";
        } else if is_yaml_block || value.is_empty() || value.starts_with('#') {
            let nested = nested_lines(self.lines[index], below);
            items.extend(nested.iter().map(|text| item_content(text)));
            end += nested.len();
            key_line.value = "";
        }

        let is_bracketed = bracketed.is_some();
        self.fields.push(HeaderField {
            key,
            section,
            lines: index..end,
            key_line,
            items,
            is_bracketed,
        });
        end
    }

    /// Adds the field that the heading at `index` names, with the paragraph below as its value.
    /// Returns whether the heading names a known key.
    pub(super) fn read_heading_field(&mut self, index: usize, heading: &'a str) -> bool {
        let label = line::list_item_text(heading).unwrap_or(heading);
        let Some(key) = HeaderKey::from_spelling(label) else {
            return false;
        };
        let mut below = self.lines[index + 1..]
            .iter()
            .skip_while(|text| text.trim().is_empty())
            .peekable();

        // Under `## Status`, a line `status: done` is the field itself, and is read in its turn.
        if let Some(first) = below.peek()
            && let Some(key_line) = line::parse_key_value(first)
            && HeaderKey::from_spelling(key_line.label) == Some(key)
        {
            return true;
        }

        let items = below
            .take_while(|text| !ends_paragraph(text))
            .map(|text| item_content(text))
            .collect();
        self.fields.push(HeaderField {
            key,
            section: HeaderSection::Body,
            lines: index..index + 1,
            key_line: KeyValueLine {
                label,
                ..KeyValueLine::PLAIN
            },
            items,
            is_bracketed: false,
        });
        true
    }

    /// Returns the lines after `index` that a field may take. A field of the frontmatter cannot
    /// reach the closing `---`.
    fn lines_below(&self, index: usize, section: HeaderSection) -> &[&'a str] {
        if section == HeaderSection::Frontmatter {
            &self.lines[index + 1..self.body_start() - 1]
        } else {
            &self.lines[index + 1..]
        }
    }
}

/// Returns the key that `label` spells. In frontmatter, a near miss such as `aproval_required`
/// counts too, so that a typo cannot let work through without approval.
fn key_for_label(label: &str, section: HeaderSection) -> Option<HeaderKey> {
    if let Some(key) = HeaderKey::from_spelling(label) {
        return Some(key);
    }
    let approval = HeaderKey::ApprovalRequired;
    if section == HeaderSection::Frontmatter && is_spelling_of(label, approval.name()) {
        return Some(approval);
    }
    None
}

/// Returns the first lines of `below` that belong to `parent`: those that are indented further,
/// and list items at the same depth unless `parent` is a list item itself.
fn nested_lines<'s, 'a>(parent: &str, below: &'s [&'a str]) -> &'s [&'a str] {
    let parent_indent = line::indent_width(parent);
    let parent_is_item = line::list_item_text(parent).is_some();

    for (count, text) in below.iter().enumerate() {
        let indent = line::indent_width(text);
        let is_nested = if indent > parent_indent {
            !text.trim().is_empty()
        } else {
            indent == parent_indent && !parent_is_item && line::list_item_text(text).is_some()
        };
        if !is_nested {
            return &below[..count];
        }
    }
    below
}

/// Returns the lines of `below` up to the `]` of a list that spans several lines. The list opens
/// in `value`, or on the next line if `value` is empty.
fn bracketed_lines<'s, 'a>(value: &str, below: &'s [&'a str]) -> Option<&'s [&'a str]> {
    let opening = if value.is_empty() {
        below.first()?.trim()
    } else {
        value
    };
    if !opening.starts_with('[') || opening.contains(']') {
        return None;
    }

    let closing = below
        .iter()
        .take(MAX_BRACKETED_LINES)
        .take_while(|text| line::fence_marker(text).is_none())
        .position(|text| text.contains(']'))?;
    Some(&below[..=closing])
}

/// Returns one line of a bracketed list without its comment, brackets and outer commas:
/// `"a.md"` for `["a.md", # the brief`.
fn bracketed_line_content(key: HeaderKey, text: &str) -> &str {
    let content = if matches!(key, HeaderKey::Artifacts | HeaderKey::Inputs) {
        strip_path_list_comment(text)
    } else {
        line::strip_comment(text)
    };
    content.trim_matches(|c: char| matches!(c, '[' | ']' | ',') || c.is_whitespace())
}

/// Removes a comment that follows a bracket or a comma, or that is alone on its line. Any other
/// `#` may be part of a file's name, as in `out/a #1.md`.
fn strip_path_list_comment(text: &str) -> &str {
    text.match_indices(" #")
        .map(|(offset, _)| text[..offset].trim())
        .find(|before| before.is_empty() || before.ends_with(['[', ']', ',']))
        .unwrap_or(text)
}

/// Returns a line without its indentation and list marker.
fn item_content(text: &str) -> &str {
    line::list_item_text(text).unwrap_or(text.trim())
}

fn ends_paragraph(text: &str) -> bool {
    text.trim().is_empty() || text.starts_with(['#', '>']) || line::fence_marker(text).is_some()
}
