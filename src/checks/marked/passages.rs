//! Cuts a text into passages, which are what a person can comment on.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use super::{TextFormat, TextPassage};
use crate::base::text::code_fence_marker;
use crate::document::decision::Passage;

/// What Markdown puts before a line's words: the signs of quotations, lists and headings.
static BLOCK_PREFIX: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\s*(?:>\s*|(?:[-*+]|\d{1,9}[.)]|#{1,6}|\[[ xX]\])\s+)*").ok());

/// In Markdown a passage is a sentence, a table's row or a line of code. In other text it is a line.
pub fn split_into_passages(file: &str, text: &str, format: TextFormat) -> Vec<TextPassage> {
    let mut passages = Vec::new();
    let mut is_in_code = false;
    for (number, line) in (1..).zip(text.lines()) {
        let is_markdown = format != TextFormat::Plain;
        if is_markdown && code_fence_marker(line).is_some() {
            is_in_code = !is_in_code;
            continue;
        }
        let mut ranges = Vec::new();
        if is_markdown && !is_in_code && !line.trim_start().starts_with('|') {
            ranges = sentence_ranges(line);
        } else {
            ranges.push(0..line.len());
        }
        for range in ranges {
            let words = &line[range.clone()];
            if words.contains(char::is_alphanumeric) {
                passages.push(TextPassage {
                    passage: Passage::new(file, number, words),
                    line: number,
                    range,
                    claims: Vec::new(),
                });
            }
        }
    }
    passages
}

/// Returns the offset at which the words of a line of Markdown start.
pub fn words_start(line: &str) -> usize {
    let prefix = BLOCK_PREFIX.as_ref().and_then(|pattern| pattern.find(line));
    prefix.map_or(0, |prefix| prefix.end())
}

fn sentence_ranges(line: &str) -> Vec<Range<usize>> {
    let start = words_start(line);
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (offset, sentence) in line[start..].split_sentence_bound_indices() {
        let range = start + offset..start + offset + sentence.len();
        match ranges.last_mut() {
            Some(last) if !is_whole_sentence(&line[last.clone()]) => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges
}

/// Unicode's rules also break inside a URL, and after the "1." of "1. Scope" or the "Dr." of a name.
fn is_whole_sentence(text: &str) -> bool {
    let last_word = text.split_whitespace().next_back().unwrap_or_default();
    let is_short_label = last_word.is_ascii() && last_word.len() <= 3 && last_word.ends_with('.');
    !is_short_label && (text.ends_with(char::is_whitespace) || !text.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_is_cut_into_sentences_rows_and_lines_of_code() {
        let text = "## 1. Scope\n\n- Ask Dr. Lee. It costs $3.50 today.\n\n| a | One. Two |\n|--|--|\n\n```\nx. Y\n```\n줄었습니다. 다음은 9월입니다.";
        let passages = split_into_passages("a.md", text, TextFormat::Markdown);
        let quotes: Vec<_> = passages
            .iter()
            .map(|passage| (passage.line, passage.passage.quote.as_str()))
            .collect();
        assert_eq!(
            quotes,
            [
                (1, "Scope"),
                (3, "Ask Dr. Lee."),
                (3, "It costs $3.50 today."),
                (5, "| a | One. Two |"),
                (9, "x. Y"),
                (11, "줄었습니다."),
                (11, "다음은 9월입니다."),
            ]
        );
    }
}
