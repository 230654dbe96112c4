//! Which line of a text another one stands under: its heading, the item that it is nested in, or its list's lead.

use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::sources::Source;

/// A line's parent is looked for this far above it.
const REACH: usize = 60;
/// A longer line is a paragraph, and heads nothing but a list.
const LONGEST_TITLE: usize = 60;
/// A list item of up to this many words, its marker included, only names a topic.
const LONGEST_TOPIC: usize = 5;

/// How deep a line stands. A line's parent is the nearest one above it that stands less deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OutlineDepth {
    /// Headings by their level, then everything else.
    level: usize,
    indent: usize,
    marker: OutlineMarker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum OutlineMarker {
    /// A short line that opens a block, as in "[Shipping]" or "Vendor A".
    Title,
    None,
    Number,
    Bullet,
}

const NO_HEADING: usize = 7;

fn depth(source: &Source, number: usize) -> Option<OutlineDepth> {
    let line = source.line(number)?;
    let text = line.trim_start();
    if text.is_empty() {
        return None;
    }
    let hashes = text.bytes().take_while(|byte| *byte == b'#').count();
    if hashes > 0 && text[hashes..].starts_with(' ') {
        return Some(OutlineDepth {
            level: hashes.min(NO_HEADING - 1),
            indent: 0,
            marker: OutlineMarker::Title,
        });
    }
    let digits = text.bytes().take(3).take_while(u8::is_ascii_digit).count();
    let starts_block = || {
        source
            .line(number - 1)
            .is_none_or(|above| above.trim_start().is_empty())
    };
    let marker = if text.starts_with(['•', '·', '○', '▪', '|'])
        || text.starts_with("- ")
        || text.starts_with("* ")
    {
        OutlineMarker::Bullet
    } else if digits > 0 && (text[digits..].starts_with(". ") || text[digits..].starts_with(") ")) {
        OutlineMarker::Number
    } else if !text.ends_with(['.', '!'])
        && (starts_block() || is_set_off(text))
        && text.chars().nth(LONGEST_TITLE).is_none()
    {
        OutlineMarker::Title
    } else {
        OutlineMarker::None
    };
    Some(OutlineDepth {
        level: NO_HEADING,
        indent: line.len() - text.len(),
        marker,
    })
}

/// Whether a line is set off as notes set off a heading: "== Vendor A", "■ 배송" or "[Shipping]".
fn is_set_off(text: &str) -> bool {
    let is_bracketed =
        text.starts_with('[') && text.trim_end().find(']') == Some(text.trim_end().len() - 1);
    is_bracketed || text.starts_with("== ") || text.starts_with(['■', '□', '▶', '◆'])
}

pub fn parent_line(source: &Source, number: usize) -> Option<usize> {
    let own = depth(source, number)?;
    let mut past_blank = false;
    for above in (number.saturating_sub(REACH).max(1)..number).rev() {
        let Some(other) = depth(source, above) else {
            past_blank = true;
            continue;
        };
        // Across a blank line, only a heading or a line that announces what follows is a parent.
        let announces = || {
            source
                .line(above)
                .is_some_and(|line| line.trim_end().trim_end_matches('*').ends_with(':'))
        };
        if !past_blank
            && own.marker == OutlineMarker::None
            && other.indent <= own.indent
            && is_short_item(source, above, other)
        {
            return Some(above);
        }
        if other < own
            && (!past_blank || other.level < NO_HEADING || other.indent < own.indent || announces())
        {
            return Some(above);
        }
    }
    None
}

/// Whether a line is a list item of a few words. In notes, that heads the plain lines under it.
fn is_short_item(source: &Source, number: usize, depth: OutlineDepth) -> bool {
    let line = source.line(number).unwrap_or_default().trim();
    depth.marker >= OutlineMarker::Number
        && !line.starts_with('|')
        && line.split_whitespace().count() <= LONGEST_TOPIC
}

/// Whether line `number` carries on a sentence that the line above it left unfinished.
pub fn is_continuation_line(source: &Source, number: usize) -> bool {
    let (Some(above), Some(line)) = (source.line(number.saturating_sub(1)), source.line(number))
    else {
        return false;
    };
    let unfinished = above
        .trim_end()
        .ends_with(|c: char| c.is_alphanumeric() || ",%".contains(c));
    let is_prose = depth(source, number).is_some_and(|depth| depth.marker == OutlineMarker::None);
    let is_full = above.chars().nth(LONGEST_TITLE).is_some() && !above.starts_with('#');
    let starts_sentence = above
        .trim_start_matches([' ', '-', '*'])
        .starts_with(char::is_uppercase);
    let has_sentences =
        starts_sentence || above.contains(". ") || line.contains(". ") || line.ends_with('.');
    let carries_on = line
        .trim_start()
        .starts_with(|c: char| c.is_ascii_lowercase());
    // No sentence ends in "the" or "to", whatever the next line starts with.
    let last_word = above.split_whitespace().next_back().unwrap_or_default();
    let is_cut = last_word.len() > 1 && VALUE_WORDS.function_words.contains(last_word);
    unfinished
        && is_prose
        && has_sentences
        && (is_full && (carries_on || is_cut) || carries_on && is_cut)
}

/// Whether a line is short, has a digit, and has next to no words.
pub fn has_only_values(line: &str) -> bool {
    let words = line
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.chars().nth(1).is_some());
    line.len() <= LONGEST_TITLE && line.contains(|c: char| c.is_ascii_digit()) && words.count() <= 2
}
