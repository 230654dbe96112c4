//! Finds the line that another line stands under: its heading, the list item that it is nested in,
//! or the line that introduces its list.

use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::parts;
use crate::evidence::sources::Source;

/// A line's parent is looked for this many lines above it.
const MAX_PARENT_DISTANCE: usize = 60;
/// A longer line is a paragraph, which heads nothing but a list.
const MAX_TITLE_LENGTH: usize = 60;
/// A list item of up to this many words, its marker included, only names a topic.
const MAX_TOPIC_WORDS: usize = 5;
/// A line with up to this many words beside its values says nothing by itself.
const MAX_WORDS_BESIDE_VALUES: usize = 2;
const MAX_ITEM_NUMBER_DIGITS: usize = 3;
const DEEPEST_HEADING_LEVEL: usize = 6;
/// The level of every line that is not a Markdown heading.
const BODY_LEVEL: usize = DEEPEST_HEADING_LEVEL + 1;

/// How deep a line stands. Depths compare field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OutlineDepth {
    level: usize,
    indent: usize,
    kind: LineKind,
}

/// The kinds of line, from the least deep to the deepest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LineKind {
    /// A heading, or a short line that opens a block, such as "[Shipping]" or "Vendor A".
    Title,
    Plain,
    NumberedItem,
    BulletItem,
}

/// Returns the nearest line above line `number` that stands less deep.
pub fn parent_line(source: &Source, number: usize) -> Option<usize> {
    let own = depth_of(source, number)?;
    let part_start = *parts::part_lines(source, number).start();
    let first_candidate = number.saturating_sub(MAX_PARENT_DISTANCE).max(part_start);
    let mut is_past_blank = false;

    for above in (first_candidate..number).rev() {
        let Some(other) = depth_of(source, above) else {
            is_past_blank = true;
            continue;
        };
        let is_parent = if is_past_blank {
            // Across a blank line, a parent is a heading, is less indented, or ends in a colon.
            other < own
                && (other.level < BODY_LEVEL
                    || other.indent < own.indent
                    || ends_in_colon(source, above))
        } else {
            // In notes, a list item of a few words heads the plain lines under it.
            let may_follow_topic = own.kind == LineKind::Plain && other.indent <= own.indent;
            other < own || (may_follow_topic && is_topic_item(source, above, other.kind))
        };
        if is_parent {
            return Some(above);
        }
    }
    None
}

/// Returns `None` for a blank line.
fn depth_of(source: &Source, number: usize) -> Option<OutlineDepth> {
    let line = source.line(number)?;
    let text = line.trim_start();
    if text.is_empty() {
        return None;
    }
    let hashes = text.bytes().take_while(|byte| *byte == b'#').count();
    if hashes > 0 && text[hashes..].starts_with(' ') {
        return Some(OutlineDepth {
            level: hashes.min(DEEPEST_HEADING_LEVEL),
            indent: 0,
            kind: LineKind::Title,
        });
    }

    let kind = if is_bullet_item(text) {
        LineKind::BulletItem
    } else if is_numbered_item(text) {
        LineKind::NumberedItem
    } else if !text.ends_with(['.', '!'])
        && (starts_block(source, number) || is_decorated_title(text))
        && !is_longer_than_title(text)
    {
        LineKind::Title
    } else {
        LineKind::Plain
    };
    Some(OutlineDepth {
        level: BODY_LEVEL,
        indent: line.len() - text.len(),
        kind,
    })
}

/// Matches "- item" and "• item". A table's row counts as an item too.
fn is_bullet_item(text: &str) -> bool {
    text.starts_with(['•', '·', '○', '▪', '|']) || text.starts_with("- ") || text.starts_with("* ")
}

/// Matches "2. item" and "2) item".
fn is_numbered_item(text: &str) -> bool {
    let digits = text
        .bytes()
        .take(MAX_ITEM_NUMBER_DIGITS)
        .take_while(u8::is_ascii_digit)
        .count();
    digits > 0 && (text[digits..].starts_with(". ") || text[digits..].starts_with(") "))
}

/// Matches the ways in which notes set off a heading: "== Vendor A", "■ 배송" and "[Shipping]".
fn is_decorated_title(text: &str) -> bool {
    let is_bracketed =
        text.starts_with('[') && text.trim_end().find(']') == Some(text.trim_end().len() - 1);
    is_bracketed || text.starts_with("== ") || text.starts_with(['■', '□', '▶', '◆'])
}

fn starts_block(source: &Source, number: usize) -> bool {
    source
        .line(number - 1)
        .is_none_or(|above| above.trim_start().is_empty())
}

fn is_longer_than_title(text: &str) -> bool {
    text.chars().nth(MAX_TITLE_LENGTH).is_some()
}

fn ends_in_colon(source: &Source, number: usize) -> bool {
    source
        .line(number)
        .is_some_and(|line| line.trim_end().trim_end_matches('*').ends_with(':'))
}

/// Whether a line is a list item of a few words, such as "1. Shipping".
fn is_topic_item(source: &Source, number: usize, kind: LineKind) -> bool {
    let line = source.line(number).unwrap_or_default().trim();
    matches!(kind, LineKind::NumberedItem | LineKind::BulletItem)
        && !line.starts_with('|')
        && line.split_whitespace().count() <= MAX_TOPIC_WORDS
}

/// Whether line `number` carries on a sentence that the line above it left unfinished.
pub fn is_continuation_line(source: &Source, number: usize) -> bool {
    let (Some(above), Some(line)) = (source.line(number.saturating_sub(1)), source.line(number))
    else {
        return false;
    };
    let is_unfinished = above
        .trim_end()
        .ends_with(|c: char| c.is_alphanumeric() || ",%".contains(c));
    let is_plain = depth_of(source, number).is_some_and(|depth| depth.kind == LineKind::Plain);
    let has_sentences = above
        .trim_start_matches([' ', '-', '*'])
        .starts_with(char::is_uppercase)
        || above.contains(". ")
        || line.contains(". ")
        || line.ends_with('.');
    if !is_unfinished || !is_plain || !has_sentences {
        return false;
    }

    let starts_in_lower_case = line
        .trim_start()
        .starts_with(|c: char| c.is_ascii_lowercase());
    // No sentence ends in "the" or "to", whatever the next line starts with.
    let last_word = above.split_whitespace().next_back().unwrap_or_default();
    let follows_function_word =
        last_word.len() > 1 && VALUE_WORDS.function_words.contains(last_word);

    // After a line that is long enough to have been wrapped, either sign is enough.
    if is_longer_than_title(above) && !above.starts_with('#') {
        starts_in_lower_case || follows_function_word
    } else {
        starts_in_lower_case && follows_function_word
    }
}

/// Whether a line is short, has a digit, and has next to no words, as "v2.9 (Sep 24)".
pub fn has_only_values(line: &str) -> bool {
    let words = line
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.chars().count() > 1);
    line.len() <= MAX_TITLE_LENGTH
        && line.contains(|c: char| c.is_ascii_digit())
        && words.count() <= MAX_WORDS_BESIDE_VALUES
}
