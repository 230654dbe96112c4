//! The Markdown shape of each line. A CommonMark parser is no help here: it joins the lines of a
//! paragraph, and a page that a model wrote is often one statement a line, in a fence or indented.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use super::{HandoffField, LABELS};
use crate::base::text::{code_fence_marker, is_hangul};
use crate::base::vocabulary::fold_spelling;

/// A label is shorter than this, in bytes.
const LONGEST_LABEL: usize = 120;
/// A fence that holds this many fields is wrapped around the page, not code on it.
const FIELDS_OF_A_PAGE: usize = 4;

/// Every way in which a folded label can begin.
static OPENINGS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let openings = |label: &'static String| {
        (0..=label.len())
            .filter_map(|end| label.get(..end))
            .map(str::to_owned)
    };
    LABELS.labels.0.keys().flat_map(openings).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkdownLineKind {
    Blank,
    Heading(usize),
    Item,
    Table,
    /// The `|---|---|` under a table's heading.
    TableRule,
    Plain,
    Quoted,
    Code,
}

#[derive(Clone, Copy)]
pub struct MarkdownLine<'a> {
    pub number: usize,
    pub indent: usize,
    pub kind: MarkdownLineKind,
    /// Without the marker.
    pub text: &'a str,
}

/// The lines of the frontmatter, and the lines after it.
pub fn split_frontmatter_and_lines(text: &str) -> (Vec<&str>, Vec<MarkdownLine<'_>>) {
    let raw = unquoted(text.lines().collect());
    let first = raw
        .iter()
        .position(|line| !line.trim().is_empty())
        .unwrap_or(0);
    let header = frontmatter(&raw[first..]);
    let mut lines: Vec<MarkdownLine> = Vec::new();
    let mut at = if header.is_empty() {
        0
    } else {
        first + header.len() + 2
    };
    let (mut in_list, mut in_comment) = (false, false);
    while let Some(raw_line) = raw.get(at) {
        let mut line = shape(at + 1, raw_line);
        at += 1;
        if in_comment || line.text.starts_with("<!--") {
            in_comment = !raw_line.contains("-->");
            continue;
        }
        if let Some(fence) = code_fence_marker(line.text) {
            let closes = |line: &&str| {
                crate::base::text::code_fence_marker(line.trim())
                    .is_some_and(|close| close.len() >= fence.len() && line.trim() == close)
            };
            let inside = &raw[at..][..raw[at..].iter().position(closes).unwrap_or(raw.len() - at)];
            let shaped: Vec<MarkdownLine> = inside
                .iter()
                .zip(at + 1..)
                .map(|(text, number)| shape(number, text))
                .collect();
            let is_page = holds_a_page(&shaped);
            let code = shaped.into_iter().filter(|line| {
                line.kind != MarkdownLineKind::Blank
                    && crate::base::text::code_fence_marker(line.text).is_none()
            });
            lines.extend(code.map(|line| {
                if is_page {
                    line
                } else {
                    MarkdownLine {
                        kind: MarkdownLineKind::Code,
                        ..line
                    }
                }
            }));
            at += inside.len() + 1;
            continue;
        }
        let after_gap = lines.last().is_none_or(|last| {
            matches!(last.kind, MarkdownLineKind::Blank | MarkdownLineKind::Code)
        });
        if line.kind == MarkdownLineKind::Plain
            && line.indent >= 4
            && after_gap
            && !in_list
            && line.field_label().is_none()
        {
            line.kind = MarkdownLineKind::Code;
        }
        in_list = line.kind == MarkdownLineKind::Item
            || in_list && (line.kind == MarkdownLineKind::Blank || line.indent > 0);
        lines.push(line);
    }
    (header.to_vec(), lines)
}

/// A page that stands wholly in a block quotation is the page. One that another page quotes is not.
fn unquoted(raw: Vec<&str>) -> Vec<&str> {
    let is_page =
        |raw: &[&str]| holds_a_page(&raw.iter().map(|text| shape(0, text)).collect::<Vec<_>>());
    let quoted: Vec<&str> = raw
        .iter()
        .filter_map(|line| line.strip_prefix('>'))
        .collect();
    if !is_page(&quoted) || is_page(&raw) {
        return raw;
    }
    raw.into_iter()
        .map(|line| {
            line.strip_prefix("> ")
                .or(line.strip_prefix('>'))
                .unwrap_or(line)
        })
        .collect()
}

fn holds_a_page(lines: &[MarkdownLine]) -> bool {
    let fields: BTreeSet<_> = lines
        .iter()
        .filter_map(|line| Some(line.field_label()?.0))
        .collect();
    fields.len() >= FIELDS_OF_A_PAGE
}

/// A `---` that never closes, or that encloses anything but keys, is a rule.
fn frontmatter<'a, 'b>(lines: &'b [&'a str]) -> &'b [&'a str] {
    let Some((_, rest)) = lines
        .split_first()
        .filter(|(first, _)| first.trim() == "---")
    else {
        return &[];
    };
    let header = &rest[..rest
        .iter()
        .position(|line| matches!(line.trim_end(), "---" | "..."))
        .unwrap_or(0)];
    let keyed = header
        .iter()
        .find(|line| !line.trim().is_empty())
        .is_some_and(|line| line.contains(':') && !line.starts_with(['-', '*', '#']));
    let shaped: Vec<MarkdownLine> = header.iter().map(|text| shape(0, text)).collect();
    if keyed && !holds_a_page(&shaped) {
        header
    } else {
        &[]
    }
}

fn shape(number: usize, raw: &str) -> MarkdownLine<'_> {
    let text = raw.trim();
    let indent = raw
        .chars()
        .take_while(|c| c.is_whitespace())
        .map(|c| if c == '\t' { 4 } else { 1 })
        .sum();
    if text.starts_with(char::is_alphabetic) {
        return MarkdownLine {
            number,
            indent,
            kind: MarkdownLineKind::Plain,
            text,
        };
    }
    let hashes = text.bytes().take_while(|byte| *byte == b'#').count();
    let only = |marks: &str| text.chars().all(|c| marks.contains(c));
    let (shape, text) = if text.contains('|') && text.contains('-') && only("|-: ") {
        (MarkdownLineKind::TableRule, "")
    } else if text.is_empty() || text.len() >= 3 && only("-*_= ") {
        (MarkdownLineKind::Blank, "")
    } else if hashes > 0 && text[hashes..].starts_with(' ') {
        (
            MarkdownLineKind::Heading(hashes),
            past_markers(text[hashes..].trim_start()),
        )
    } else if text.starts_with('|') {
        (MarkdownLineKind::Table, text)
    } else if text.starts_with("> ") || text == ">" {
        (
            MarkdownLineKind::Quoted,
            past_markers(text.trim_start_matches(['>', ' '])),
        )
    } else {
        let item = past_markers(text);
        (
            if item.len() < text.len() {
                MarkdownLineKind::Item
            } else {
                MarkdownLineKind::Plain
            },
            item,
        )
    };
    MarkdownLine {
        number,
        indent,
        kind: shape,
        text,
    }
}

fn past_markers(mut text: &str) -> &str {
    // A bullet, a number and a check box may all stand before one item.
    for _ in 0..3 {
        let digits = text.bytes().take(4).take_while(u8::is_ascii_digit).count();
        let numbered = text[digits..]
            .strip_prefix(['.', ')'])
            .filter(|_| (1..=3).contains(&digits));
        let checked = || {
            ["[ ]", "[x]", "[X]"]
                .into_iter()
                .find_map(|mark| text.strip_prefix(mark))
        };
        let bullet =
            || text.strip_prefix(|c| "-*+•◦▪·○●■□▶◆".contains(c) || matches!(c, '①'..='⑳'));
        match numbered.or_else(bullet).or_else(checked) {
            Some(rest) if rest.starts_with(char::is_whitespace) => text = rest.trim_start(),
            _ => break,
        }
    }
    text
}

pub fn table_cells(row: &str) -> Vec<&str> {
    let row = row.strip_prefix('|').unwrap_or(row);
    row.strip_suffix('|')
        .unwrap_or(row)
        .split('|')
        .map(str::trim)
        .collect()
}

/// `text` without its remarks in brackets.
fn without_remarks(text: &str) -> String {
    let mut depth = 0usize;
    let outside = |c: &char| {
        depth += usize::from("(（".contains(*c));
        let kept = depth == 0;
        depth = depth.saturating_sub(usize::from(")）".contains(*c)));
        kept
    };
    text.chars().filter(outside).collect()
}

/// Whether the text begins with two letters that no label begins with. It spares most lines of a long answer all
/// further work.
fn begins_as_no_label(text: &str) -> bool {
    let mut chars = text.chars();
    let (Some(first), Some(second)) = (chars.next(), chars.next()) else {
        return false;
    };
    let is_letter = |c: char| c.is_ascii_alphabetic() || is_hangul(c);
    // A mark or a jamo that follows could still combine with the second letter.
    let is_whole = chars
        .next()
        .is_none_or(|third| third.is_ascii() || is_hangul(third));
    if !is_letter(first) || !is_letter(second) || !is_whole {
        return false;
    }
    !OPENINGS.contains(&text[..first.len_utf8() + second.len_utf8()].to_ascii_lowercase())
}

fn field(label: &str) -> Option<HandoffField> {
    let plain = without_remarks(Some(label).filter(|label| label.len() <= LONGEST_LABEL)?);
    let plain = plain.trim_start_matches(|c: char| !c.is_alphabetic());
    // Most lines are no label, and their first two letters say so.
    let opening = fold_spelling(&plain.nfc().take(2).collect::<String>());
    if !OPENINGS.contains(&opening) {
        return None;
    }
    let first = || {
        plain
            .split(['/', '·', '—', '–', '&'])
            .next()
            .and_then(|first| LABELS.labels.meaning(first))
    };
    let suffixed = || {
        let folded = fold_spelling(plain);
        LABELS
            .label_suffixes
            .0
            .iter()
            .find_map(|suffix| LABELS.labels.0.get(folded.strip_suffix(suffix)?).copied())
    };
    LABELS
        .labels
        .meaning(plain)
        .or_else(first)
        .or_else(suffixed)
}

impl<'a> MarkdownLine<'a> {
    /// The words before the first colon outside brackets, and the text after it.
    fn key_and_value(&self) -> Option<(&'a str, &'a str)> {
        if !crate::document::header::line::has_colon(self.text) {
            return None;
        }
        let mut depth = 0;
        let (at, colon) = self
            .text
            .char_indices()
            .take(LONGEST_LABEL)
            .find(|(_, c)| {
                depth += i32::from("(（".contains(*c)) - i32::from(")）".contains(*c));
                depth <= 0 && ":：".contains(*c)
            })?;
        let (key, value) = (&self.text[..at], &self.text[at + colon.len_utf8()..]);
        let open = ["**", "__", "`", "*"]
            .into_iter()
            .find(|mark| key.matches(mark).count() % 2 == 1);
        Some((
            key,
            open.and_then(|mark| value.strip_prefix(mark))
                .unwrap_or(value)
                .trim(),
        ))
    }

    /// The field that this line opens, and the text after the label.
    pub fn field_label(&self) -> Option<(HandoffField, &'a str)> {
        if begins_as_no_label(self.text) {
            return None;
        }
        match self.kind {
            MarkdownLineKind::Table => {
                let (label, rest) = self.text.strip_prefix('|')?.split_once('|')?;
                Some((field(label)?, rest.strip_suffix('|').unwrap_or(rest).trim()))
            }
            MarkdownLineKind::Heading(_) | MarkdownLineKind::Item | MarkdownLineKind::Plain => {
                let keyed = self
                    .key_and_value()
                    .and_then(|(key, value)| Some((field(key)?, value)));
                keyed
                    .or_else(|| {
                        let (label, rest) = self.text.strip_prefix("**")?.split_once("**")?;
                        let dashed = rest
                            .trim_start()
                            .strip_prefix(['—', '–', '-'])
                            .map(str::trim);
                        Some((field(label)?, dashed?))
                    })
                    .or_else(|| {
                        let (label, rest) = self
                            .text
                            .strip_prefix(['[', '【'])?
                            .split_once([']', '】'])?;
                        // "[source](a.md)" is a link.
                        rest.starts_with(' ')
                            .then(|| Some((field(label)?, rest.trim())))?
                    })
                    .or_else(|| {
                        let dashes = [" - ", " – ", " — "]
                            .into_iter()
                            .filter_map(|dash| self.text.split_once(dash));
                        let (label, rest) = dashes.min_by_key(|(label, _)| label.len())?;
                        // After a heading's dash comes a remark on the label.
                        Some((
                            field(label)
                                .filter(|_| !matches!(self.kind, MarkdownLineKind::Heading(_)))?,
                            rest.trim(),
                        ))
                    })
                    .or_else(|| {
                        Some((
                            field(Some(self.text).filter(|text| !text.contains(['←', '<']))?)?,
                            "",
                        ))
                    })
            }
            _ => None,
        }
    }

    pub fn is_bold(&self) -> bool {
        self.text.starts_with("**") && self.text.trim_end_matches(':').ends_with("**")
    }

    pub fn is_header_field(&self) -> bool {
        self.key_and_value()
            .is_some_and(|(key, _)| LABELS.header_keys.contains(&fold_spelling(key)))
    }

    /// "From task" or "Result", as a heading or alone on a line.
    pub fn is_section_title(&self) -> bool {
        self.text.len() <= LONGEST_LABEL
            && LABELS
                .sections
                .contains(&fold_spelling(&without_remarks(self.text)))
    }
}
