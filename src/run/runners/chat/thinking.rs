//! Taking a model's thinking out of its reply.

use super::{ENDPOINT_WORDS, blocks};

/// The reply after the thinking that opens it. Thinking that never ends leaves no reply.
pub fn strip_tagged_thinking(mut reply: &str) -> &str {
    loop {
        let opened = |(open, close): &'static (String, String)| {
            Some((reply.trim_start().strip_prefix(open)?, close))
        };
        let Some((rest, close)) = ENDPOINT_WORDS.thinking_tags.iter().find_map(opened) else {
            return reply;
        };
        let end = closing_tag(rest, close).or_else(|| rest.find(close));
        reply = end.map_or("", |end| &rest[end + close.len()..]);
    }
}

/// The same, for thinking whose opening tag may have been in the chat template and so is not in the reply.
pub fn strip_thinking(reply: &str) -> &str {
    let rest = strip_tagged_thinking(reply);
    if rest.len() < reply.len() {
        return rest;
    }
    for (open, close) in &ENDPOINT_WORDS.thinking_tags {
        // With its opening tag before it, the tag is part of the answer's own markup.
        if let Some(end) =
            closing_tag(reply, close).filter(|end| !has_unquoted(&reply[..*end], open))
        {
            return strip_tagged_thinking(&reply[end + close.len()..]);
        }
    }
    reply
}

fn has_unquoted(text: &str, tag: &str) -> bool {
    text.match_indices(tag)
        .any(|(at, _)| !is_in_inline_code(&text[..at]))
}

fn is_in_inline_code(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    line.matches('`').count() % 2 == 1 && !line.ends_with("```")
}

/// Where the tag first ends thinking. An answer may also mention it, in code or within a sentence.
fn closing_tag(text: &str, tag: &str) -> Option<usize> {
    if !text.contains(tag) {
        return None;
    }
    let mut code = blocks::find_fenced_blocks(text)
        .into_iter()
        .filter(|block| block.end != blocks::BlockEnd::Missing)
        .peekable();
    let mut found = text.match_indices(tag).map(|(at, _)| at);
    found.find(|at| {
        while code.next_if(|block| block.range.end <= *at).is_some() {}
        let is_in_block = code.peek().is_some_and(|block| block.range.contains(at));
        !is_in_block && !is_mention(&text[..*at], &text[at + tag.len()..])
    })
}

fn is_mention(before: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let rest_of_line = after.split('\n').next().unwrap_or_default();
    if line.trim().is_empty() {
        return rest_of_line.starts_with(' ')
            && rest_of_line.trim_start().starts_with(char::is_lowercase);
    }
    let follows_a_word = line.ends_with(' ') && !line.trim_end().ends_with(['.', '!', '?', '。']);
    let is_quoted =
        line.ends_with(['"', '\'', '“', '‘', '(']) && after.starts_with(['"', '\'', '”', '’', ')']);
    follows_a_word || is_quoted || is_in_inline_code(before)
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
