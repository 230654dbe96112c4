//! Finds the fenced code blocks of a reply.
//!
//! In CommonMark the first bare fence ends a block. But models put code blocks inside a file's
//! block without making the outer fence longer. So in a block marked `file=NAME` the inner fences
//! are paired, and the block's [`BlockEnd`] says whether that was a guess.

use std::ops::Range;

const MIN_FENCE_LENGTH: usize = 3;
/// A fence that is indented this much further than the opening one is a part of the block's text.
const CODE_INDENT: usize = 4;

pub struct FencedBlock<'a> {
    /// The bytes of the reply from the opening fence to the end of the closing one.
    pub range: Range<usize>,
    /// What follows `file=` on the opening fence.
    pub file_name: Option<&'a str>,
    pub text: String,
    pub end: BlockEnd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlockEnd {
    Closed,
    /// The fences can be paired in another way too.
    Ambiguous,
    Missing,
}

pub fn find_fenced_blocks(reply: &str) -> Vec<FencedBlock<'_>> {
    let lines = split_lines(reply);
    let mut blocks = Vec::new();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        index += 1;
        let Some(opening) = line.fence else {
            continue;
        };

        let following = &lines[index..];
        let file_name = opening.file_name();
        let (line_count, end) = match file_name {
            Some(_) => find_file_end(opening, following),
            None => find_code_end(opening, following),
        };
        let start_offset = line.offset + opening.margin.len();
        let end_offset = match following.get(line_count) {
            Some(closing_line) => closing_line.offset + closing_line.text.len(),
            None => reply.len(),
        };
        blocks.push(FencedBlock {
            range: start_offset..end_offset,
            file_name,
            text: block_text(opening, &following[..line_count]),
            end,
        });
        index += line_count + 1;
    }
    blocks
}

struct ReplyLine<'a> {
    /// Where the line starts in the reply, in bytes.
    offset: usize,
    text: &'a str,
    fence: Option<CodeFence<'a>>,
}

fn split_lines(reply: &str) -> Vec<ReplyLine<'_>> {
    let mut lines = Vec::new();
    let mut offset = 0;
    for line in reply.split_inclusive('\n') {
        let text = line.trim_end_matches(['\n', '\r']);
        lines.push(ReplyLine {
            offset,
            text,
            fence: CodeFence::parse(text),
        });
        offset += line.len();
    }
    lines
}

/// A line such as `> ~~~md file=a.md`, which has the margin `> ` and the info `md file=a.md`.
#[derive(Clone, Copy)]
struct CodeFence<'a> {
    /// The indentation, and the marks of a list or a quotation.
    margin: &'a str,
    /// A backtick or a tilde.
    mark: char,
    length: usize,
    info: &'a str,
}

impl<'a> CodeFence<'a> {
    /// Unlike [`code_fence_marker`](crate::base::text::code_fence_marker), this accepts a margin,
    /// and a tilde in the info of a tilde fence, as in `~~~file=draft~2.md`.
    fn parse(line: &'a str) -> Option<Self> {
        let fence =
            line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-*+.)".contains(c));
        let margin = &line[..line.len() - fence.len()];
        let mark = fence.chars().next()?;
        if !matches!(mark, '`' | '~') {
            return None;
        }

        let info = fence.trim_start_matches(mark);
        let length = fence.len() - info.len();
        let is_inline_code = mark == '`' && info.contains('`');
        let is_valid_margin = margin.is_empty() || margin.ends_with([' ', '\t', '>']);
        if length < MIN_FENCE_LENGTH || !is_valid_margin || is_inline_code {
            return None;
        }
        Some(Self {
            margin,
            mark,
            length,
            info: info.trim(),
        })
    }

    fn file_name(self) -> Option<&'a str> {
        let (_, name) = self.info.split_once("file=")?;
        Some(name.trim().trim_matches(['"', '\'']))
    }

    fn is_bare(self) -> bool {
        self.info.is_empty()
    }

    fn quote_depth(self) -> usize {
        self.margin.matches('>').count()
    }

    /// Whether this fence, if it were bare, would end the block that `opening` begins.
    fn could_close(self, opening: Self) -> bool {
        self.mark == opening.mark
            && self.length >= opening.length
            && self.margin.len() < opening.margin.len() + CODE_INDENT
            && self.quote_depth() == opening.quote_depth()
    }

    fn closes(self, opening: Self) -> bool {
        self.could_close(opening) && self.is_bare()
    }
}

/// Returns how many of `lines` are inside an ordinary code block, and how the block ends.
fn find_code_end(opening: CodeFence, lines: &[ReplyLine]) -> (usize, BlockEnd) {
    let is_closing = |line: &ReplyLine| line.fence.is_some_and(|fence| fence.closes(opening));
    match lines.iter().position(is_closing) {
        Some(index) => (index, BlockEnd::Closed),
        None => (lines.len(), BlockEnd::Missing),
    }
}

/// Like [`find_code_end`], but skips the code blocks that the file itself contains.
fn find_file_end(opening: CodeFence, lines: &[ReplyLine]) -> (usize, BlockEnd) {
    let mut fences = lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((index, line.fence?)))
        .filter(|(_, fence)| fence.could_close(opening))
        .peekable();
    let mut end = BlockEnd::Closed;
    while let Some((index, fence)) = fences.next() {
        // A bare fence ends the file, unless it and the next fence enclose an inner block.
        if fence.is_bare() {
            let next_index = match fences.peek() {
                Some((next_index, next)) if next.closes(fence) => *next_index,
                _ => return (index, end),
            };
            let this_opens = looks_like_opening(lines, index);
            let next_opens = looks_like_opening(lines, next_index);
            if this_opens == next_opens {
                end = BlockEnd::Ambiguous;
            } else if next_opens {
                return (index, end);
            }
        }
        // The fence opens an inner block, so skip to the end of that block.
        for (_, inner) in fences.by_ref() {
            if inner.closes(fence) {
                break;
            }
        }
    }
    (lines.len(), BlockEnd::Missing)
}

/// An opening fence usually follows an empty line, a colon or a heading, and has text right below.
fn looks_like_opening(lines: &[ReplyLine], index: usize) -> bool {
    let before = lines[..index].last().map_or("", |line| line.text.trim());
    let after = lines.get(index + 1).map_or("", |line| line.text.trim());
    (before.is_empty() || before.ends_with(':') || before.starts_with('#')) && !after.is_empty()
}

/// Joins the lines of a block, without the margin that its opening fence has.
fn block_text(opening: CodeFence, lines: &[ReplyLine]) -> String {
    let is_quoted = opening.quote_depth() > 0;
    let is_margin = |byte: &u8| matches!(byte, b' ' | b'\t') || (is_quoted && *byte == b'>');
    let mut text = String::new();
    for line in lines {
        let line_start = line.text.bytes().take(opening.margin.len());
        let margin_len = line_start.take_while(is_margin).count();
        text += &line.text[margin_len..];
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    fn first(reply: &str) -> (String, BlockEnd) {
        let block = find_fenced_blocks(reply).remove(0);
        (block.text, block.end)
    }

    #[test]
    fn a_file_keeps_its_own_code_blocks_and_leaves_those_after_it() {
        let files = [
            "Plain.\n",
            "Run:\n\n```sh\nls\n```\n\nEnd.\n",
            "Run:\n\n```\nls\n```\n\nEnd.\n",
            "## Use\n```\nls\n```\n\n```py\nx\n```\n",
            "1. Run:\n   ```sh\n   ls\n   ```\n2. End.\n",
            "````md\n```sh\nls\n```\n````\n",
            "~~~\nls\n~~~\n",
        ];
        for file in files {
            for after in [
                "",
                "\nThen:\n\n```\nls\n```\n",
                "Then:\n```sh\nls\n```",
                "```file=b\nB\n```",
            ] {
                let reply = format!("```file=a\n{file}```\n{after}");
                assert_eq!(first(&reply), (file.into(), BlockEnd::Closed), "{reply}");
            }
        }
    }

    #[test]
    fn an_end_that_is_a_guess_or_missing_is_marked_and_no_text_is_dropped() {
        assert_eq!(
            first("```file=a\nA\n```\nls\n```\nB\n```"),
            ("A\n```\nls\n```\nB\n".into(), BlockEnd::Ambiguous)
        );
        assert_eq!(
            first("```file=a\nA\n```sh\nls\n```\nB"),
            ("A\n```sh\nls\n```\nB\n".into(), BlockEnd::Missing)
        );
        assert_eq!(
            first("````file=a\nA\n```"),
            ("A\n```\n".into(), BlockEnd::Missing)
        );
    }

    #[test]
    fn a_block_in_a_list_or_a_quotation_loses_that_margin() {
        for reply in [
            "1. ```file=a\r\n   A\r\n    B\r\n   ```",
            "> ```file=a\n> A\n>  B\n> ```",
        ] {
            assert_eq!(
                first(reply),
                ("A\n B\n".into(), BlockEnd::Closed),
                "{reply}"
            );
        }
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_longer_fence_holds_any_text_exactly(
            file in "((```|```sh|```file=b|~~~| 한|> a|)\n){0,8}",
        ) {
            let reply = format!("````file=a\n{file}````\nDone.");
            prop_assert_eq!(first(&reply), (file, BlockEnd::Closed));
        }

        #[test]
        fn blocks_lie_in_order_within_the_reply(
            reply in "(```|`|~~~|file=a|한| |>|\r|\n|\n){0,24}",
        ) {
            let mut taken = 0;
            for block in find_fenced_blocks(&reply) {
                prop_assert!(taken <= block.range.start && reply.get(block.range.clone()).is_some());
                taken = block.range.end;
            }
        }
    }
}
