//! Removes the thinking with which a model opens its reply, such as `<think>Hm.</think>`.

use super::ENDPOINT_WORDS;
use super::blocks::{self, BlockEnd};

/// Like [`strip_tagged_thinking`], but also removes thinking that has only a closing tag. The
/// opening tag may have been in the server's chat template, and is then not in the reply.
pub fn strip_thinking(reply: &str) -> &str {
    let rest = strip_tagged_thinking(reply);
    if rest.len() < reply.len() {
        return rest;
    }
    for (opening_tag, closing_tag) in &ENDPOINT_WORDS.thinking_tags {
        let Some(end) = find_closing_tag(reply, closing_tag) else {
            continue;
        };
        // A pair of tags in the middle of the reply is the answer's own markup.
        if !contains_outside_inline_code(&reply[..end], opening_tag) {
            return strip_tagged_thinking(&reply[end + closing_tag.len()..]);
        }
    }
    reply
}

/// Returns the reply after the tagged thinking that opens it. Thinking that never ends leaves
/// nothing.
pub fn strip_tagged_thinking(mut reply: &str) -> &str {
    while let Some((rest, closing_tag)) = strip_opening_tag(reply) {
        let Some(end) = find_closing_tag(rest, closing_tag).or_else(|| rest.find(closing_tag))
        else {
            return "";
        };
        reply = &rest[end + closing_tag.len()..];
    }
    reply
}

/// If the reply starts with an opening tag, returns the text after it and the tag that closes it.
fn strip_opening_tag(reply: &str) -> Option<(&str, &'static str)> {
    for (opening_tag, closing_tag) in &ENDPOINT_WORDS.thinking_tags {
        if let Some(rest) = reply.trim_start().strip_prefix(opening_tag) {
            return Some((rest, closing_tag));
        }
    }
    None
}

/// Returns the offset of the first `tag` that is neither in a code block nor a mere mention.
fn find_closing_tag(text: &str, tag: &str) -> Option<usize> {
    if !text.contains(tag) {
        return None;
    }
    let mut code_blocks = blocks::find_fenced_blocks(text);
    code_blocks.retain(|block| block.end != BlockEnd::Missing);

    for (offset, _) in text.match_indices(tag) {
        let blocks_before = code_blocks.partition_point(|block| block.range.end <= offset);
        let next_block = code_blocks.get(blocks_before);
        let is_in_block = next_block.is_some_and(|block| block.range.contains(&offset));
        if !is_in_block && !is_mention(&text[..offset], &text[offset + tag.len()..]) {
            return Some(offset);
        }
    }
    None
}

/// Whether the tag between `before` and `after` is only talked about, as in `The tag </think> ends
/// it`, `</think> is the tag` or `"</think>"`.
fn is_mention(before: &str, after: &str) -> bool {
    let line_start = last_line(before);
    if line_start.trim().is_empty() {
        let line_rest = after.split('\n').next().unwrap_or_default();
        return line_rest.starts_with(' ')
            && line_rest.trim_start().starts_with(char::is_lowercase);
    }
    let is_mid_sentence =
        line_start.ends_with(' ') && !line_start.trim_end().ends_with(['.', '!', '?', '。']);
    let is_quoted = line_start.ends_with(['"', '\'', '“', '‘', '('])
        && after.starts_with(['"', '\'', '”', '’', ')']);
    is_mid_sentence || is_quoted || ends_in_inline_code(before)
}

fn contains_outside_inline_code(text: &str, tag: &str) -> bool {
    text.match_indices(tag)
        .any(|(offset, _)| !ends_in_inline_code(&text[..offset]))
}

fn ends_in_inline_code(text: &str) -> bool {
    let line = last_line(text);
    line.matches('`').count() % 2 == 1 && !line.ends_with("```")
}

/// Returns what follows the last line end, which may be nothing.
fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_dropped_with_or_without_its_opening_tag() {
        for reply in [
            "<think>Hm.</think>Yes.",
            "\n<think>a</think>\n<think>b</think>\nYes.",
            "<think>I must not write `</think>` yet.</think>Yes.",
            "<think>so </think>Yes.",
            "Hm.\n</think>\n\nYes.",
            "Hm.</think>Yes.",
            "Hm. </think> Yes.",
            "```file=a.md\nA draft that I give up\n</think>\nYes.",
            "```file=a.md\nDraft\n```\n</think>\nYes.",
            "[THINK]Hm.[/THINK]Yes.",
            "Hm.\n</thinking>\nYes.",
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
        ] {
            assert_eq!(strip_thinking(reply).trim(), "Yes.", "{reply}");
        }
        assert_eq!(strip_thinking("<think>It never ends"), "");
    }

    #[test]
    fn an_answer_that_mentions_the_tag_keeps_its_beginning() {
        for reply in [
            "Do not sign. The model ends with `</think>` here.",
            "Do not sign. The tag </think> ends it.",
            "Do not sign. It prints \"</think>\" twice.",
            "Do not sign.\n</think> is the tag.",
            "Do not sign.\n```file=log.txt\nHm.\n</think>\n```\n",
            "Do not sign.\n<reasoning>\nClause 4.\n</reasoning>\n",
        ] {
            assert_eq!(strip_thinking(reply), reply);
        }
    }
}
