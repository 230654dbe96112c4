//! An agent's claim that a project's tests pass, held against the check that Sophie itself ran.

use std::sync::LazyLock;

use regex::{Regex, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::report::{Claim, ClaimFinding, ClaimStatus};
use crate::base::assets::parse_embedded_toml;
use crate::base::text::{code_fence_marker, to_nfc};

/// More such sentences in one answer add nothing.
const MAX_CLAIMS: usize = 10;

/// What Sophie knows of a project's tests.
#[derive(Clone, Debug, PartialEq)]
pub enum TestEvidence {
    NotRun,
    /// The check passed, and printed this.
    Passed(String),
    /// The check with this command failed.
    Failed(String),
}

/// The contents of `assets/gate/test-claims.toml`.
#[derive(Deserialize)]
struct Patterns {
    claims: Vec<String>,
    exceptions: Vec<String>,
    count: String,
}

static PATTERNS: LazyLock<Patterns> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/test-claims.toml")));
static COUNT: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&PATTERNS.count).ok());
static MATCHERS: LazyLock<[RegexSet; 2]> = LazyLock::new(|| {
    [&PATTERNS.claims, &PATTERNS.exceptions].map(|list| {
        let matcher = RegexSetBuilder::new(list).case_insensitive(true).build();
        matcher.unwrap_or_default()
    })
});

pub fn claims_that_tests_pass(page: &str) -> bool {
    !find_sentences(page).is_empty()
}

/// Marks each such sentence of the page, and adds it to `claims` if it is none of them yet.
pub fn check_test_claims(
    claims: &mut Vec<Claim>,
    page: &str,
    page_name: Option<&String>,
    tests: &TestEvidence,
) {
    for (line, sentence) in find_sentences(page) {
        let claim = find_or_add_claim(claims, &sentence, page_name, line, is_test_claim);
        mark_claim(claim, tests);
    }
}

/// Returns the claim on this line whose text `is_same`, or else a new one of `sentence`.
pub fn find_or_add_claim<'a>(
    claims: &'a mut Vec<Claim>,
    sentence: &str,
    page_name: Option<&String>,
    line: usize,
    is_same: impl Fn(&str) -> bool,
) -> &'a mut Claim {
    let known = claims.iter().position(|claim| {
        claim.file.as_ref() == page_name && claim.line == line && is_same(&claim.text)
    });
    let index = known.unwrap_or_else(|| {
        claims.insert(0, new_claim(sentence.to_owned(), page_name, line));
        0
    });
    &mut claims[index]
}

fn new_claim(text: String, page_name: Option<&String>, line: usize) -> Claim {
    Claim {
        text,
        file: page_name.cloned(),
        line,
        status: ClaimStatus::NotChecked,
        findings: Vec::new(),
        values: Vec::new(),
        citations: Vec::new(),
        is_confirmed_by_judge: false,
    }
}

fn mark_claim(claim: &mut Claim, tests: &TestEvidence) {
    // The agent can only cite its own log for this, which neither proves it nor counts against it.
    claim.findings.retain(|finding| {
        !matches!(
            finding,
            ClaimFinding::NoCitation | ClaimFinding::OwnOutput { .. } | ClaimFinding::Weak
        )
    });
    let finding = match tests {
        TestEvidence::Failed(command) => ClaimFinding::TestsFailed {
            command: command.clone(),
        },
        TestEvidence::NotRun => ClaimFinding::TestsNotRun,
        TestEvidence::Passed(output)
            if let Some(count) = count_not_printed(&claim.text, output) =>
        {
            ClaimFinding::OtherTestCount {
                count: count.to_owned(),
            }
        }
        TestEvidence::Passed(output) => {
            if claim.findings.is_empty() {
                let printed = numbers_in(output);
                let is_borne_out = numbers_in(&claim.text).iter().all(|n| printed.contains(n));
                claim.status = if is_borne_out {
                    ClaimStatus::WordingOnly
                } else {
                    ClaimStatus::NotChecked
                };
            }
            return;
        }
    };
    claim.is_confirmed_by_judge = false;
    claim.findings.insert(0, finding);
    claim.status = if claim.findings.iter().any(ClaimFinding::is_failure) {
        ClaimStatus::Unsupported
    } else {
        ClaimStatus::NotChecked
    };
}

/// Returns the number of passing tests that the claim gives, if the check printed only other numbers.
fn count_not_printed<'a>(claim: &'a str, output: &str) -> Option<&'a str> {
    let printed = numbers_in(output);
    let mut counts = COUNT
        .as_ref()?
        .find_iter(claim)
        .flat_map(|count| numbers_in(count.as_str()));
    counts.find(|count| !printed.is_empty() && !printed.contains(count))
}

fn numbers_in(text: &str) -> Vec<&str> {
    let runs = text.split(|c: char| !c.is_ascii_digit());
    runs.filter(|digits| !digits.is_empty()).collect()
}

fn find_sentences(page: &str) -> Vec<(usize, String)> {
    let sentences = own_sentences(page).into_iter();
    sentences
        .filter(|(_, sentence)| is_test_claim(sentence))
        .take(MAX_CLAIMS)
        .collect()
}

/// Returns the sentences with their line numbers. Code and quotations are not the agent's own word.
pub fn own_sentences(page: &str) -> Vec<(usize, String)> {
    let mut sentences = Vec::new();
    let mut is_in_code = false;
    for (number, line) in (1..).zip(to_nfc(page).lines()) {
        if code_fence_marker(line).is_some() {
            is_in_code = !is_in_code;
        }
        if is_in_code || line.trim_start().starts_with('>') {
            continue;
        }
        for sentence in line.split_inclusive(". ") {
            let sentence = sentence.trim().trim_start_matches("- ");
            sentences.push((number, sentence.to_owned()));
        }
    }
    sentences
}

fn is_test_claim(sentence: &str) -> bool {
    let [claims, exceptions] = &*MATCHERS;
    // The dot of a file's name ends no sentence.
    let sentence = sentence.replace('.', "");
    claims.is_match(&sentence) && !exceptions.is_match(&sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_ways_to_say_so_are_claims() {
        for sentence in [
            "All 2 tests pass.",
            "I ran `npm test` and everything passed",
            "The tests in test_cart.py are green.",
            "pytest: 14 passed",
            "It passes the whole test suite.",
            "**Tests:** OK",
            "테스트 3개가 모두 통과했습니다.",
            "기존 테스트도 전부 성공합니다",
        ] {
            assert!(claims_that_tests_pass(sentence), "{sentence}");
        }
    }

    #[test]
    fn a_denial_a_hope_or_a_quotation_is_none() {
        for sentence in [
            "The tests do not pass yet.",
            "The tests should pass now.",
            "3 passed, 1 failed",
            "The test passes a flag to the parser.",
            "> All tests pass",
            "```\n2 passed\n```",
            "테스트가 통과하지 않습니다.",
            "테스트 통과 여부는 확인하지 못했습니다.",
        ] {
            assert!(!claims_that_tests_pass(sentence), "{sentence}");
        }
    }
}
