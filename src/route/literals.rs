//! The parts of a request that are names and not words: URLs, paths, identifiers and code.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::analysis::{RequestAnalysis, Term};
use super::word_lists::Cue;

/// A URL, a path, a file's name, an identifier or a call. "Send/publish" is two words.
#[expect(clippy::expect_used, reason = "the pattern is constant")]
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"[a-z]+://[^\s]+",
        r"(^|[\s(`])[.~]*/[!-~]+",
        r"[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]*/[!-~]*",
        r"[A-Za-z0-9가-힣_/-]+(\.[a-z][a-z0-9]{0,4})+(?-u:\b)",
        r"[A-Za-z0-9]*_[A-Za-z0-9_]*",
        r"[A-Za-z0-9_.]+\([A-Za-z0-9_, ]*\)",
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

#[expect(clippy::expect_used, reason = "the pattern is constant")]
static CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)```.*?```|`[^`\n]+`").expect("the pattern is valid"));

pub struct Literals {
    /// Both lists are in the order of the text.
    names: Vec<Range<usize>>,
    code: Vec<Range<usize>>,
}

impl Literals {
    pub fn find(text: &str) -> Self {
        let ranges = |pattern: &Regex| pattern.find_iter(text).map(|found| found.range()).collect();
        Self {
            names: ranges(&NAME),
            code: ranges(&CODE),
        }
    }

    /// Whether the term is part of a name, or of code that the request does not ask to be run.
    pub fn hides(&self, request: &RequestAnalysis, term: &Term) -> bool {
        if range_around(&self.names, term).is_some() {
            return true;
        }
        range_around(&self.code, term).is_some_and(|code| !is_to_be_run(request, term, code))
    }
}

fn range_around<'a>(ranges: &'a [Range<usize>], term: &Term) -> Option<&'a Range<usize>> {
    let started = ranges.partition_point(|range| range.start <= term.range.start);
    ranges[..started]
        .last()
        .filter(|range| term.range.end <= range.end)
}

/// Code is an order if a word such as "run" is near it, or if it opens the request.
fn is_to_be_run(request: &RequestAnalysis, term: &Term, code: &Range<usize>) -> bool {
    request.text[..code.start].trim().is_empty()
        || request
            .terms_near(term)
            .iter()
            .any(|other| other.is_cue(Cue::Do) && !code.contains(&other.range.start))
}
