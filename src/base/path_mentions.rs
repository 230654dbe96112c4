//! Finds the file and folder paths that prose mentions, such as `out/draft.md` in an answer.

use std::sync::LazyLock;

use regex::Regex;

use super::text::is_hangul;

/// Each alternative captures a path, except the first.
const MENTION_PATTERN: &str = concat!(
    // A URL is matched only so that no part of it is taken for a path.
    r"[a-zA-Z][a-zA-Z0-9+]*://\S+",
    // A path in backticks may contain spaces.
    r"|`(?<quoted>[^`\s:]*/[^`\n:]*\.[A-Za-z][A-Za-z0-9]{0,7})`",
    // The target of a Markdown link is captured without its `#fragment`.
    r"|\[[^\]\n]*\]\((?<linked>[^)\s:#]+)[^)\s:]*\)",
    // A folder ends in a slash.
    r"|(?<folder>[\w./~@+-]*\w/)(?:[\s`),]|$)",
    // A file ends in an extension.
    r"|(?<file>[\w./~@+-]*[\w-]\.[A-Za-z][A-Za-z0-9]{0,7})(?-u:\b)",
);

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(MENTION_PATTERN).expect("a valid pattern"));

/// Returns everything in `text` that looks like a path. The caller must check that it exists.
pub fn mentioned_paths(text: &str) -> Vec<String> {
    find_paths(text, |_| true)
}

/// Returns the paths that a line number follows, as in `main.rs:12` or `main.rs#L12`.
pub fn paths_with_line_numbers(text: &str) -> Vec<String> {
    // The pattern takes a while to compile, and every answer comes through here.
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    find_paths(text, starts_with_line_number)
}

/// Returns the paths and URLs that `text` marks with `@`. A path needs a dot or a slash, so
/// `@notes.md` is one and `@nora` is not. One with spaces is written `@"my notes.md"`.
pub fn marked_paths(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for (offset, _) in text.match_indices('@') {
        if text[..offset].ends_with(|c: char| !c.is_whitespace() && c != '(') {
            continue;
        }
        let rest = &text[offset + 1..];
        let path = match rest.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
            Some((quoted, _)) => quoted,
            None => trim_typed_path(rest.split(char::is_whitespace).next().unwrap_or_default()),
        };
        if path.contains(['.', '/']) {
            paths.push(path.to_owned());
        }
    }
    paths
}

/// Removes the punctuation or the Korean particle after a word that is known to be a path.
///
/// `docs/메모.md를` becomes `docs/메모.md`. `docs/회의록` stays, because its Hangul is the file's name.
pub fn trim_typed_path(word: &str) -> &str {
    let word = word.trim_end_matches([',', '.', ')', '?', '!']);
    let without_particle = word.trim_end_matches(is_hangul);
    if without_particle.ends_with(')') || has_ascii_extension(without_particle) {
        without_particle.trim_end_matches(')')
    } else {
        word
    }
}

/// Returns the paths for which `accepts_rest` accepts the text after them.
fn find_paths(text: &str, accepts_rest: impl Fn(&str) -> bool) -> Vec<String> {
    if !text.contains(['.', '/']) {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for captures in MENTION.captures_iter(text) {
        let Some(path) = captures.iter().skip(1).flatten().next() else {
            continue;
        };
        let rest = &text[path.end()..];
        // In `clients/acme.com/quote (1).md`, `clients/acme.com` only looks like a file.
        let is_cut_short = rest.starts_with('/');
        if !is_cut_short && accepts_rest(rest) && !is_email_or_abbreviation(path.as_str()) {
            paths.push(path.as_str().to_owned());
        }
    }
    paths
}

fn is_email_or_abbreviation(word: &str) -> bool {
    word.contains('@') || matches!(word, "e.g" | "i.e" | "E.g")
}

fn starts_with_line_number(text: &str) -> bool {
    let number = text.strip_prefix(':').or(text.strip_prefix("#L"));
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

fn has_ascii_extension(path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else {
        return false;
    };
    !extension.is_empty() && extension.chars().all(|c| c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_particle_is_no_part_of_a_typed_path_and_a_korean_name_is() {
        let words = [
            "docs/메모.md를",
            "a.txt에서,",
            "a.md)으로",
            "docs/회의록",
            "v1.2/자료",
            "메모.초안",
        ];
        assert_eq!(
            words.map(trim_typed_path),
            [
                "docs/메모.md",
                "a.txt",
                "a.md",
                "docs/회의록",
                "v1.2/자료",
                "메모.초안"
            ]
        );
    }

    #[test]
    fn paths_are_found_among_prose_particles_and_links() {
        let text = "초안은 out/초안.md에 있고, see `out/my plan.md`, [x](jobs/7/a.csv) and jobs/7/ (not https://x.io/a.md, a@b.io).";
        assert_eq!(
            mentioned_paths(text),
            ["out/초안.md", "out/my plan.md", "jobs/7/a.csv", "jobs/7/"]
        );
    }
}
