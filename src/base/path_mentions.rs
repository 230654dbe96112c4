//! Paths that a text names in passing.

use std::sync::LazyLock;

use regex::Regex;

/// A URL, to be passed over; a path in backticks or a link; a folder, which ends in a slash; or a
/// word that ends in an extension.
const PATTERN: &str = concat!(
    r"[a-zA-Z][a-zA-Z0-9+]*://\S+",
    r"|`(?<quoted>[^`\s:]*/[^`\n:]*\.[A-Za-z][A-Za-z0-9]{0,7})`",
    r"|\[[^\]\n]*\]\((?<linked>[^)\s:#]+)[^)\s:]*\)",
    r"|(?<folder>[\w./~@+-]*\w/)(?:[\s`),]|$)",
    r"|(?<file>[\w./~@+-]*[\w-]\.[A-Za-z][A-Za-z0-9]{0,7})(?-u:\b)",
);

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static MENTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).expect("a valid pattern"));

/// What looks like a path. Only the disk can tell whether it is one.
pub fn mentioned_paths(text: &str) -> Vec<String> {
    find(text, |_| true)
}

/// A word that is known to be a path, without the punctuation or the Korean particle after it.
pub fn trim_typed_path(word: &str) -> &str {
    let word = word.trim_end_matches([',', '.', ')', '?', '!']);
    let bare = word.trim_end_matches(super::text::is_hangul);
    let ending = bare
        .rsplit_once('.')
        .map(|(_, ending)| ending)
        .filter(|ending| !ending.is_empty());
    if bare.ends_with(')')
        || ending.is_some_and(|ending| ending.chars().all(|c| c.is_ascii_alphanumeric()))
    {
        bare.trim_end_matches(')')
    } else {
        word
    }
}

/// The paths that are followed by a line number.
pub fn paths_with_line_numbers(text: &str) -> Vec<String> {
    find(text, |after| {
        after
            .strip_prefix(':')
            .or(after.strip_prefix("#L"))
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    })
}

fn find(text: &str, followed_by: impl Fn(&str) -> bool) -> Vec<String> {
    if !text.contains(['.', '/']) {
        return Vec::new();
    }
    let found = MENTION
        .captures_iter(text)
        .filter_map(|captures| captures.iter().skip(1).flatten().next());
    let is_name = |path: &&str| !path.contains('@') && !matches!(*path, "e.g" | "i.e" | "E.g");
    found
        // In `clients/acme.com/quote (1).md`, the part before the last slash only looks like a file.
        .filter(|path| !text[path.end()..].starts_with('/'))
        .filter(|path| followed_by(&text[path.end()..]))
        .map(|path| path.as_str())
        .filter(is_name)
        .map(str::to_owned)
        .collect()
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
