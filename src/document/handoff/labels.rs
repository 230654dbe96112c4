//! Recognises the label with which a line of a page opens a field.
//!
//! | Form                 | Example                         |
//! |----------------------|---------------------------------|
//! | Before a colon       | `- **Summary:** Tickets fell`   |
//! | Bold, before a dash  | `**Summary**—Tickets fell`      |
//! | In brackets          | `[Summary] Tickets fell`        |
//! | Before a spaced dash | `Summary - Tickets fell`        |
//! | Alone on its line    | `## Summary`                    |
//! | In a table's cell    | `\| Summary \| Tickets fell \|` |

use std::collections::HashSet;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::lines::{MarkdownLine, MarkdownLineKind};
use super::{HANDOFF_WORDS, HandoffField};
use crate::base::text::is_hangul;
use crate::base::vocabulary::fold_spelling;
use crate::document::header::line::has_colon;

/// Longer text is no label. The search for a label's colon stops after as many characters.
const MAX_LABEL_BYTES: usize = 120;

/// Every prefix of every folded label.
static LABEL_PREFIXES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let mut prefixes = HashSet::new();
    for label in HANDOFF_WORDS.labels.folded_spellings() {
        prefixes.extend((0..=label.len()).filter_map(|end| label.get(..end)));
    }
    prefixes
});

/// The field that a line opens.
pub(super) struct FieldLabel<'a> {
    pub field: HandoffField,
    /// The rest of the line after the label, which may be empty.
    pub value: &'a str,
}

impl<'a> FieldLabel<'a> {
    /// Returns `None` if `label` names no field.
    fn new(label: &str, value: &'a str) -> Option<Self> {
        Some(Self {
            field: field_for_label(label)?,
            value: value.trim(),
        })
    }
}

impl<'a> MarkdownLine<'a> {
    pub(super) fn field_label(&self) -> Option<FieldLabel<'a>> {
        let text = self.text;
        if cannot_start_label(text) {
            return None;
        }
        match self.kind {
            MarkdownLineKind::Table => label_in_first_cell(text),
            // After a heading's dash comes a remark on the label, and not the field's value.
            MarkdownLineKind::Heading(_) => marked_label(text).or_else(|| lone_label(text)),
            MarkdownLineKind::Item | MarkdownLineKind::Plain => marked_label(text)
                .or_else(|| label_before_spaced_dash(text))
                .or_else(|| lone_label(text)),
            _ => None,
        }
    }

    /// Whether the line belongs to a response's header, as `status: done` does.
    pub(super) fn is_header_field(&self) -> bool {
        split_at_colon(self.text)
            .is_some_and(|(key, _)| HANDOFF_WORDS.header_keys.contains(&fold_spelling(key)))
    }

    /// Whether the line is a title that groups fields, such as `From task` or `Result`.
    pub(super) fn is_section_title(&self) -> bool {
        if self.text.len() > MAX_LABEL_BYTES {
            return false;
        }
        let folded = fold_spelling(&without_remarks(self.text));
        HANDOFF_WORDS.sections.contains(&folded)
    }
}

fn label_in_first_cell(row: &str) -> Option<FieldLabel<'_>> {
    let (label, rest) = row.strip_prefix('|')?.split_once('|')?;
    FieldLabel::new(label, rest.strip_suffix('|').unwrap_or(rest))
}

/// Reads a label that a colon, bold type or brackets set off.
fn marked_label(text: &str) -> Option<FieldLabel<'_>> {
    label_before_colon(text)
        .or_else(|| bold_label_before_dash(text))
        .or_else(|| label_in_brackets(text))
}

fn label_before_colon(text: &str) -> Option<FieldLabel<'_>> {
    let (label, value) = split_at_colon(text)?;
    FieldLabel::new(label, value)
}

fn bold_label_before_dash(text: &str) -> Option<FieldLabel<'_>> {
    let (label, rest) = text.strip_prefix("**")?.split_once("**")?;
    let value = rest.trim_start().strip_prefix(['—', '–', '-'])?;
    FieldLabel::new(label, value)
}

fn label_in_brackets(text: &str) -> Option<FieldLabel<'_>> {
    let (label, rest) = text.strip_prefix(['[', '【'])?.split_once([']', '】'])?;
    // The space is needed because `[source](a.md)` is a link.
    FieldLabel::new(label, rest.strip_prefix(' ')?)
}

fn label_before_spaced_dash(text: &str) -> Option<FieldLabel<'_>> {
    let (label, value) = [" - ", " – ", " — "]
        .into_iter()
        .filter_map(|dash| text.split_once(dash))
        .min_by_key(|(label, _)| label.len())?;
    FieldLabel::new(label, value)
}

fn lone_label(text: &str) -> Option<FieldLabel<'_>> {
    // A line with `←` or `<-` is a claim with its citation.
    if text.contains(['←', '<']) {
        return None;
    }
    FieldLabel::new(text, "")
}

/// Returns the text before and after the first colon that is outside round brackets.
fn split_at_colon(text: &str) -> Option<(&str, &str)> {
    if !has_colon(text) {
        return None;
    }
    let mut bracket_depth = 0;
    for (offset, c) in text.char_indices().take(MAX_LABEL_BYTES) {
        match c {
            '(' | '（' => bracket_depth += 1,
            ')' | '）' => bracket_depth -= 1,
            ':' | '：' if bracket_depth <= 0 => {
                let key = &text[..offset];
                let value = &text[offset + c.len_utf8()..];
                return Some((key, strip_closing_emphasis(key, value)));
            }
            _ => {}
        }
    }
    None
}

/// Removes from the start of `value` the emphasis that `key` leaves open, as in `**Key:** value`.
fn strip_closing_emphasis<'a>(key: &str, value: &'a str) -> &'a str {
    let open_mark = ["**", "__", "`", "*"]
        .into_iter()
        .find(|mark| key.matches(mark).count() % 2 == 1);
    match open_mark {
        Some(mark) => value.strip_prefix(mark).unwrap_or(value),
        None => value,
    }
}

/// Returns the field that `label` names. The label may have a remark (`Scope (required)`), a
/// second name (`범위 / Scope`) or a known suffix (`Scope of work`).
fn field_for_label(label: &str) -> Option<HandoffField> {
    if label.len() > MAX_LABEL_BYTES {
        return None;
    }
    let label = without_remarks(label);
    let label = label.trim_start_matches(|c: char| !c.is_alphabetic());

    // Most text is no label, and its first two letters show that.
    let first_letters: String = label.nfc().take(2).collect();
    if !LABEL_PREFIXES.contains(fold_spelling(&first_letters).as_str()) {
        return None;
    }

    let labels = &HANDOFF_WORDS.labels;
    let folded = fold_spelling(label);
    if let Some(field) = labels.lookup_folded(&folded) {
        return Some(field);
    }
    if let Some((first_name, _)) = label.split_once(['/', '·', '—', '–', '&'])
        && let Some(field) = labels.lookup(first_name)
    {
        return Some(field);
    }
    HANDOFF_WORDS
        .label_suffixes
        .iter()
        .filter_map(|suffix| folded.strip_suffix(suffix))
        .find_map(|stem| labels.lookup_folded(stem))
}

/// Whether `text` starts with two letters that no label starts with. This quick test spares most
/// lines of a long answer all further work.
fn cannot_start_label(text: &str) -> bool {
    let mut chars = text.chars();
    let (Some(first), Some(second)) = (chars.next(), chars.next()) else {
        return false;
    };
    let is_letter = |c: char| c.is_ascii_alphabetic() || is_hangul(c);
    // An accent or a jamo in third place could still combine with the second letter.
    let may_combine = chars
        .next()
        .is_some_and(|third| !third.is_ascii() && !is_hangul(third));
    if !is_letter(first) || !is_letter(second) || may_combine {
        return false;
    }

    let prefix = text[..first.len_utf8() + second.len_utf8()].to_ascii_lowercase();
    !LABEL_PREFIXES.contains(prefix.as_str())
}

/// Returns `text` without its remarks in round brackets.
fn without_remarks(text: &str) -> String {
    let mut outside = String::new();
    let mut bracket_depth = 0usize;
    for c in text.chars() {
        match c {
            '(' | '（' => bracket_depth += 1,
            ')' | '）' if bracket_depth > 0 => bracket_depth -= 1,
            _ if bracket_depth == 0 => outside.push(c),
            _ => {}
        }
    }
    outside
}
