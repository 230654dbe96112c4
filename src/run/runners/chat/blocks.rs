//! The fenced code blocks of a reply.
//!
//! In CommonMark the first bare fence ends a block, but models put code blocks inside a file's block without making
//! the outer fence longer. So in a block marked `file=NAME` the inner fences are paired, and where that is a guess the
//! block says so.

use std::ops::Range;

pub struct FencedBlock<'a> {
    /// From the opening fence to the end of the closing one.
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

struct ReplyLine<'a> {
    start: usize,
    text: &'a str,
    fence: Option<CodeFence<'a>>,
}

#[derive(Clone, Copy)]
struct CodeFence<'a> {
    /// The indentation, and the marks of a list or a quotation.
    margin: &'a str,
    mark: char,
    length: usize,
    info: &'a str,
}

impl<'a> CodeFence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let fence =
            line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t>-*+.)".contains(c));
        let margin = &line[..line.len() - fence.len()];
        let mark = fence
            .chars()
            .next()
            .filter(|mark| matches!(mark, '`' | '~'))?;
        let info = fence.trim_start_matches(mark);
        let length = fence.len() - info.len();
        let is_inline_code = mark == '`' && info.contains('`');
        let has_margin = margin.is_empty() || margin.ends_with([' ', '\t', '>']);
        if length < 3 || !has_margin || is_inline_code {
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
        Some(
            self.info
                .split_once("file=")?
                .1
                .trim()
                .trim_matches(['"', '\'']),
        )
    }

    /// Whether CommonMark would take this fence for the end of the block that `open` begins, if it were bare.
    fn could_close(self, open: Self) -> bool {
        let depth = |fence: Self| fence.margin.matches('>').count();
        self.mark == open.mark
            && self.length >= open.length
            && self.margin.len() < open.margin.len() + 4
            && depth(self) == depth(open)
    }

    fn closes(self, open: Self) -> bool {
        self.could_close(open) && self.info.is_empty()
    }
}

pub fn find_fenced_blocks(reply: &str) -> Vec<FencedBlock<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in reply.split_inclusive('\n') {
        let text = line.trim_end_matches(['\n', '\r']);
        lines.push(ReplyLine {
            start,
            text,
            fence: CodeFence::parse(text),
        });
        start += line.len();
    }

    let mut blocks = Vec::new();
    let mut at = 0;
    while let Some(first) = lines.get(at) {
        at += 1;
        let Some(open) = first.fence else { continue };
        let rest = &lines[at..];
        let (length, end) = if open.file_name().is_some() {
            end_of_file(open, rest)
        } else {
            end_of_code(open, rest)
        };
        let last = rest
            .get(length)
            .map_or(reply.len(), |line| line.start + line.text.len());
        let text = rest[..length]
            .iter()
            .flat_map(|line| [without_margin(line.text, open), "\n"])
            .collect();
        blocks.push(FencedBlock {
            range: first.start + open.margin.len()..last,
            file_name: open.file_name(),
            text,
            end,
        });
        at += length + 1;
    }
    blocks
}

/// How many of `lines` are inside the block, and how it ends.
fn end_of_code(open: CodeFence, lines: &[ReplyLine]) -> (usize, BlockEnd) {
    match lines
        .iter()
        .position(|line| line.fence.is_some_and(|fence| fence.closes(open)))
    {
        Some(length) => (length, BlockEnd::Closed),
        None => (lines.len(), BlockEnd::Missing),
    }
}

fn end_of_file(open: CodeFence, lines: &[ReplyLine]) -> (usize, BlockEnd) {
    let fences = lines
        .iter()
        .enumerate()
        .filter_map(|(at, line)| Some((at, line.fence?)));
    let mut rivals = fences
        .filter(|(_, fence)| fence.could_close(open))
        .peekable();
    let mut end = BlockEnd::Closed;
    while let Some((at, fence)) = rivals.next() {
        if fence.info.is_empty() {
            // A bare fence ends the file, unless it and the next bare one enclose a block of the file's own.
            let Some(&(next, _)) = rivals.peek().filter(|(_, next)| next.closes(fence)) else {
                return (at, end);
            };
            match (
                looks_like_a_start(lines, at),
                looks_like_a_start(lines, next),
            ) {
                (false, true) => return (at, end),
                (true, false) => {}
                _ => end = BlockEnd::Ambiguous,
            }
        }
        rivals.find(|(_, inner)| inner.closes(fence));
    }
    (lines.len(), BlockEnd::Missing)
}

/// A block begins after an empty line, a colon or a heading, and its text follows at once.
fn looks_like_a_start(lines: &[ReplyLine], at: usize) -> bool {
    let before = lines[..at].last().map_or("", |line| line.text.trim());
    let after = lines.get(at + 1).map_or("", |line| line.text.trim());
    (before.is_empty() || before.ends_with(':') || before.starts_with('#')) && !after.is_empty()
}

fn without_margin<'a>(line: &'a str, open: CodeFence) -> &'a str {
    let is_margin =
        |byte: &u8| matches!(byte, b' ' | b'\t') || (*byte == b'>' && open.margin.contains('>'));
    &line[line
        .bytes()
        .take(open.margin.len())
        .take_while(is_margin)
        .count()..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_longer_fence_holds_any_text_exactly(file in "((```|```sh|```file=b|~~~| 한|> a|)\n){0,8}") {
            prop_assert_eq!(first(&format!("````file=a\n{file}````\nDone.")), (file, BlockEnd::Closed));
        }

        #[test]
        fn blocks_lie_in_order_within_the_reply(reply in "(```|`|~~~|file=a|한| |>|\r|\n|\n){0,24}") {
            let mut taken = 0;
            for block in find_fenced_blocks(&reply) {
                prop_assert!(taken <= block.range.start && reply.get(block.range.clone()).is_some());
                taken = block.range.end;
            }
        }
    }
}
