//! What an agent says of its change to a project, held against the diff that Sophie itself made.

use std::sync::LazyLock;

use regex::{Regex, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::report::{Claim, ClaimFinding, ClaimStatus};
use super::test_claims::{find_or_add_claim, own_sentences};
use crate::base::assets::parse_embedded_toml;

/// More such doubts in one answer add nothing.
const MAX_DOUBTS: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct ProjectChange {
    /// The diffs' header lines, and the names of the other files that were handed in.
    paths: Vec<String>,
    removed_text: String,
}

/// The contents of `assets/gate/change-claims.toml`.
#[derive(Deserialize)]
struct Patterns {
    speaks_of_before: Vec<String>,
    leads_to_new_value: Vec<String>,
    follows_new_value: Vec<String>,
    clause_ends: Vec<String>,
    changed_before_name: Vec<String>,
    changed_after_name: Vec<String>,
    exceptions: Vec<String>,
    file_name: String,
}

struct Matchers {
    speaks_of_before: RegexSet,
    leads_to_new_value: RegexSet,
    follows_new_value: RegexSet,
    changed_before_name: RegexSet,
    changed_after_name: RegexSet,
    exceptions: RegexSet,
    clause_end: Regex,
    file_name: Regex,
}

static MATCHERS: LazyLock<Option<Matchers>> = LazyLock::new(|| {
    let patterns: Patterns =
        parse_embedded_toml(include_str!("../../assets/gate/change-claims.toml"));
    let set = |list| {
        RegexSetBuilder::new(list)
            .case_insensitive(true)
            .build()
            .ok()
    };
    Some(Matchers {
        speaks_of_before: set(patterns.speaks_of_before)?,
        leads_to_new_value: set(patterns.leads_to_new_value)?,
        follows_new_value: set(patterns.follows_new_value)?,
        changed_before_name: set(patterns.changed_before_name)?,
        changed_after_name: set(patterns.changed_after_name)?,
        exceptions: set(patterns.exceptions)?,
        clause_end: Regex::new(&patterns.clause_ends.join("|")).ok()?,
        file_name: Regex::new(&patterns.file_name).ok()?,
    })
});

impl ProjectChange {
    pub fn add_diff(&mut self, diff: &str) {
        for line in diff.lines() {
            if let Some(paths) = line.strip_prefix("diff --git ") {
                self.paths.push(paths.to_owned());
            } else if let Some(removed) = line.strip_prefix('-') {
                self.removed_text += removed;
                self.removed_text.push('\n');
            }
        }
    }

    pub fn add_artifact(&mut self, path: &str) {
        self.paths.push(format!("/{path}"));
    }

    /// The agent may give a path from any folder, so only the file's own name is compared.
    fn has_file(&self, path: &str) -> bool {
        let name = format!("/{}", path.rsplit('/').next().unwrap_or(path));
        self.paths.iter().any(|known| known.contains(&name))
    }

    fn has_removed(&self, value: &str) -> bool {
        let digits_of = |text: &str| text.replace([',', '_'], "");
        let wanted = digits_of(value);
        let wanted = wanted.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let removed = digits_of(&self.removed_text);
        let is_apart = |neighbour: Option<char>| !neighbour.is_some_and(|c| c.is_ascii_digit());
        !wanted.is_empty()
            && removed.match_indices(wanted).any(|(start, _)| {
                is_apart(removed[..start].chars().next_back())
                    && is_apart(removed[start + wanted.len()..].chars().next())
            })
    }
}

pub fn check_change_claims(
    claims: &mut Vec<Claim>,
    page: &str,
    page_name: Option<&String>,
    change: &ProjectChange,
) {
    let Some(matchers) = &*MATCHERS else { return };
    for claim in claims.iter_mut() {
        if matchers.speaks_of_before.is_match(&claim.text) {
            excuse_old_values(claim, change, matchers);
        }
    }

    let mut doubts = 0;
    for (line, sentence) in own_sentences(page) {
        for path in files_said_to_change(&sentence, matchers) {
            if !change.has_file(path) && doubts < MAX_DOUBTS {
                doubts += 1;
                let claim = find_or_add_claim(claims, &sentence, page_name, line, |text| {
                    text.contains(path)
                });
                claim.findings.push(ClaimFinding::NotChanged {
                    path: path.to_owned(),
                });
                if claim.status != ClaimStatus::Unsupported {
                    claim.status = ClaimStatus::NotChecked;
                }
            }
        }
    }
}

/// A cited line has only the new value. The old one is borne out by a removed line, and is
/// otherwise a doubt, since it may be what the program did and not what its text said.
fn excuse_old_values(claim: &mut Claim, change: &ProjectChange, matchers: &Matchers) {
    let mut has_excused = false;
    for value in claim.values.iter_mut().filter(|value| !value.held) {
        let (Some(before), Some(text), Some(after)) = (
            claim.text.get(..value.range.start),
            claim.text.get(value.range.clone()),
            claim.text.get(value.range.end..),
        ) else {
            continue;
        };
        if matchers.leads_to_new_value.is_match(before)
            || matchers.follows_new_value.is_match(after)
        {
            continue;
        }
        let count = claim.findings.len();
        claim
            .findings
            .retain(|finding| finding.missing_value() != Some(text));
        if claim.findings.len() == count {
            continue;
        }
        has_excused = true;
        value.right = None;
        value.held = change.has_removed(text);
        if !value.held {
            claim.findings.push(ClaimFinding::Unverified {
                value: text.to_owned(),
            });
        }
    }
    if has_excused && !claim.findings.iter().any(ClaimFinding::is_failure) {
        claim.status = if claim.findings.is_empty() {
            ClaimStatus::WordingOnly
        } else {
            ClaimStatus::NotChecked
        };
    }
}

fn files_said_to_change<'a>(sentence: &'a str, matchers: &Matchers) -> Vec<&'a str> {
    let mut paths = Vec::new();
    for clause in matchers.clause_end.split(sentence) {
        if matchers.exceptions.is_match(clause) {
            continue;
        }
        for name in matchers.file_name.find_iter(clause) {
            let (before, after) = (&clause[..name.start()], &clause[name.end()..]);
            // `Node.js` is no file, and a name with a line is a citation.
            let is_written_as_file = before.ends_with('`')
                || name.as_str().contains(['/', '_'])
                || !name.as_str().ends_with(".js");
            if is_written_as_file
                && !after.starts_with(':')
                && (matchers.changed_before_name.is_match(before)
                    || matchers.changed_after_name.is_match(after))
            {
                paths.push(name.as_str());
            }
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_is_said_to_have_changed_counts() {
        let matchers = MATCHERS.as_ref().unwrap();
        for (sentence, expected) in [
            (
                "I added 5 tests in `tests/test_a.py` and updated README.md.",
                &["tests/test_a.py", "README.md"][..],
            ),
            ("I changed cart.py, which main.py imports.", &["cart.py"]),
            ("I updated the parser to match spec.md.", &[]),
            ("I have not changed setup.py.", &[]),
            ("I added support in Node.js 20.", &[]),
            ("`a/b.py`에 검증을 추가했습니다.", &["a/b.py"]),
            ("`a/b.py`를 참고해서 검증을 추가했습니다.", &[]),
        ] {
            assert_eq!(
                files_said_to_change(sentence, matchers),
                expected,
                "{sentence}"
            );
        }
    }
}
