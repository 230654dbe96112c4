//! Looks for signs that Hermes has cut text out of an answer.
//!
//! Hermes removes tags such as `<think>` and `<tool_call>`, with the text between them, even where
//! an answer only quotes them. A quoted tag is usually in code, so its removal leaves the code
//! empty or open.

use crate::base::text::code_fence_marker;
use crate::document::header::line::list_item_text;

/// Whether the recorded reasoning is really the rest of the answer. Such reasoning begins by
/// closing a code span that the answer has opened.
pub fn continues_in_reasoning(answer: &str, reasoning: &str) -> bool {
    let Some(after_backtick) = reasoning.strip_prefix('`') else {
        return false;
    };
    let closes_span = after_backtick.starts_with(|c: char| c != '`' && !c.is_alphanumeric());
    closes_span && has_broken_code(answer)
}

/// Whether the answer has a code span or a code block that is empty or never closed, or a block
/// whose first line is empty.
pub fn has_broken_code(answer: &str) -> bool {
    let mut lines = answer.lines().map(str::trim);
    let mut paragraph = String::new();
    while let Some(line) = lines.next() {
        let fence = code_fence_marker(list_item_text(line).unwrap_or(line));
        if fence.is_none() && !line.is_empty() {
            paragraph += line;
            paragraph.push(' ');
            continue;
        }

        if has_open_span(&paragraph) {
            return true;
        }
        paragraph.clear();
        if let Some(fence) = fence
            && is_broken_block(fence, &mut lines)
        {
            return true;
        }
    }
    has_open_span(&paragraph)
}

/// Consumes the block that `fence` has opened, and returns whether it starts with nothing or never
/// ends.
fn is_broken_block<'a>(fence: &str, lines: &mut impl Iterator<Item = &'a str>) -> bool {
    let closes_block =
        |line: &str| line.starts_with(fence) && code_fence_marker(line) == Some(line);
    let first_line = lines.next().unwrap_or_default();
    first_line.is_empty() || closes_block(first_line) || !lines.any(closes_block)
}

/// Whether a run of backticks has no partner of the same length. A span that has been emptied is
/// such a run, of two backticks.
fn has_open_span(paragraph: &str) -> bool {
    let unescaped = paragraph.replace("\\`", "");
    let runs = unescaped.split(|c| c != '`').filter(|run| !run.is_empty());
    let mut opening_run = None;
    for run in runs {
        if opening_run.is_none() {
            opening_run = Some(run);
        } else if opening_run == Some(run) {
            opening_run = None;
        }
    }
    opening_run.is_some()
}
