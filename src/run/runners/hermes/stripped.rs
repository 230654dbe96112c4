//! Signs that Hermes has taken text out of an answer.
//!
//! Hermes removes tags such as `<think>` and `<tool_call>`, with the text between them, even where an answer only
//! quotes them. A quoted tag is usually in code, so its removal leaves the code empty or open.

use crate::base::text::code_fence_marker;
use crate::document::header::line::list_item_text;

/// Whether the answer has a code span or a code block that is empty or never closed, or a block with a gap at its top.
pub fn has_broken_code(answer: &str) -> bool {
    let mut open_fence: Option<&str> = None;
    let mut is_top_of_block = false;
    let mut paragraph = String::new();
    for line in answer.lines().map(str::trim) {
        if let Some(open) = open_fence {
            let closes = line.starts_with(open) && code_fence_marker(line) == Some(line);
            if is_top_of_block && (closes || line.is_empty()) {
                return true;
            }
            is_top_of_block = false;
            if closes {
                open_fence = None;
            }
            continue;
        }
        open_fence = code_fence_marker(list_item_text(line).unwrap_or(line));
        is_top_of_block = open_fence.is_some();
        if open_fence.is_none() && !line.is_empty() {
            paragraph += line;
            paragraph.push(' ');
        } else if has_open_span(&std::mem::take(&mut paragraph)) {
            return true;
        }
    }
    open_fence.is_some() || has_open_span(&paragraph)
}

/// Whether the recorded reasoning is a part of the answer: it begins by closing a code span that the answer opens.
pub fn continues_in_reasoning(answer: &str, reasoning: &str) -> bool {
    let closes_span = reasoning.starts_with('`')
        && reasoning[1..].starts_with(|c: char| c != '`' && !c.is_alphanumeric());
    closes_span && has_broken_code(answer)
}

/// Whether a run of backticks has no partner of the same length. An emptied span is such a run, of two.
fn has_open_span(paragraph: &str) -> bool {
    let mut open = None;
    for run in paragraph
        .replace("\\`", "")
        .split(|c| c != '`')
        .map(str::len)
        .filter(|run| *run > 0)
    {
        if open.is_none() {
            open = Some(run);
        } else if open == Some(run) {
            open = None;
        }
    }
    open.is_some()
}
