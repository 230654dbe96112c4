//! Reads the output of `git diff`. A line that is not understood is shown as it is, so that a patch
//! hides nothing.

use super::{ChangeCount, Diff, RowKind};
use crate::base::phrase::say;
use crate::document::decision::Comment;

/// The lines of a file's header that say nothing beyond its name.
const SILENT_PREFIXES: [&str; 3] = ["index ", "--- ", "+++ "];

/// Where the reading of a hunk has got to.
#[derive(Default)]
struct Hunk {
    /// The numbers of the next line in the old file and in the new one.
    old: usize,
    new: usize,
    /// How many lines of each the hunk still has.
    old_left: usize,
    new_left: usize,
    follows_gap: bool,
}

impl Diff {
    /// `name` stands for any text before the first file. `comments` are about the old versions.
    pub(super) fn from_patch(name: &str, patch: &str, comments: &[&Comment]) -> Self {
        let mut diff = read_rows(name, patch);
        diff.pair_changed_lines(0);
        for comment in comments {
            let passage = &comment.passage;
            match diff.files.iter().position(|file| file.path == passage.file) {
                Some(file) => diff.place_comment(file, passage.line, comment),
                None => diff.unplaced_comments.push((*comment).clone()),
            }
        }
        diff.finish()
    }
}

/// Returns the number of files that a patch changes, and of its lines.
pub fn count_patch_changes(patch: &str) -> (usize, ChangeCount) {
    let files = read_rows("", patch).files;
    let changes = ChangeCount {
        added: files.iter().map(|file| file.changes.added).sum(),
        removed: files.iter().map(|file| file.changes.removed).sum(),
    };
    (files.len(), changes)
}

fn read_rows(name: &str, patch: &str) -> Diff {
    let mut diff = Diff::default();
    let mut hunk = Hunk::default();
    let mut is_in_binary = false;
    for line in patch.lines() {
        if let Some(kind) = hunk.take_line(line) {
            let text = line.get(1..).unwrap_or_default();
            diff.push_row(kind, text, std::mem::take(&mut hunk.follows_gap));
        } else if let Some(paths) = line.strip_prefix("diff --git ") {
            diff.start_file(new_path(paths));
            hunk = Hunk::default();
            is_in_binary = false;
        } else if !is_in_binary {
            if diff.files.is_empty() {
                diff.start_file(name);
            }
            is_in_binary = line == "GIT binary patch";
            read_header_line(&mut diff, &mut hunk, line, is_in_binary);
        }
    }
    diff
}

fn read_header_line(diff: &mut Diff, hunk: &mut Hunk, line: &str, starts_binary: bool) {
    let is_before_hunks = hunk.old == 0 && hunk.new == 0;
    if let Some(next) = Hunk::parse(line) {
        *hunk = Hunk {
            follows_gap: !is_before_hunks,
            ..next
        };
    } else if starts_binary && let Some(file) = diff.files.last_mut() {
        file.note = Some(say!("compare.bytes"));
    } else if !is_before_hunks
        || !SILENT_PREFIXES
            .iter()
            .any(|prefix| line.starts_with(prefix))
    {
        diff.push_row(RowKind::Remark, line, false);
    }
}

/// Returns `x` of `a/x b/x`. A name may itself hold " b/", but unless the file was renamed, both
/// halves are alike. A name that git has quoted keeps its escapes.
fn new_path(paths: &str) -> &str {
    let half = paths.len() / 2;
    if let (Some(old), Some(new)) = (paths.get(2..half), paths.get(half + 3..))
        && old == new
    {
        return new;
    }
    match paths
        .rsplit_once(" b/")
        .or_else(|| paths.rsplit_once(" \"b/"))
    {
        Some((_, new)) => new.trim_end_matches('"'),
        None => paths,
    }
}

impl Hunk {
    /// Reads `@@ -3,2 +3,4 @@`. A count that is left out is 1.
    fn parse(line: &str) -> Option<Self> {
        let (old, new) = line
            .strip_prefix("@@ -")?
            .split_once(" @@")?
            .0
            .split_once(" +")?;
        let start_and_count = |range: &str| -> Option<(usize, usize)> {
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            Some((start.parse::<u32>().ok()? as usize, count.parse().ok()?))
        };
        let (old, old_left) = start_and_count(old)?;
        let (new, new_left) = start_and_count(new)?;
        Some(Self {
            old,
            new,
            old_left,
            new_left,
            follows_gap: false,
        })
    }

    /// Returns the kind of `line` and moves past it, if it is one of the hunk's.
    fn take_line(&mut self, line: &str) -> Option<RowKind> {
        let Self { old, new, .. } = *self;
        let kind = match line.chars().next() {
            Some('-') if self.old_left > 0 => RowKind::Removed { old },
            Some('+') if self.new_left > 0 => RowKind::Added { new },
            Some(' ') | None if self.old_left > 0 && self.new_left > 0 => {
                RowKind::Unchanged { old, new }
            }
            _ => return None,
        };
        if !matches!(kind, RowKind::Added { .. }) {
            self.old += 1;
            self.old_left -= 1;
        }
        if !matches!(kind, RowKind::Removed { .. }) {
            self.new += 1;
            self.new_left -= 1;
        }
        Some(kind)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rows_have_their_files_own_numbers_and_content_is_never_taken_for_a_header() {
        let patch = "diff --git a/my b/notes.sql b/my b/notes.sql\nindex 1..2 100644\n--- a/x\n+++ b/x\n\
            @@ -7,2 +9,2 @@ fn a\n keep\n--- old remark\n+++ new remark\n\
            diff --git a/run b/go\nold mode 100644\nnew mode 100755\n\
            diff --git a/a.png b/a.png\nGIT binary patch\nliteral 3\nKcmZQzU\n";
        let diff = Diff::from_patch("changes.diff", patch, &[]);
        let rows: Vec<_> = diff
            .rows
            .iter()
            .map(|row| (row.kind, row.text.as_str()))
            .collect();
        assert_eq!(
            rows,
            [
                (RowKind::FileHeader, "my b/notes.sql"),
                (RowKind::Unchanged { old: 7, new: 9 }, "keep"),
                (RowKind::Removed { old: 8 }, "-- old remark"),
                (RowKind::Added { new: 10 }, "++ new remark"),
                (RowKind::FileHeader, "go"),
                (RowKind::Remark, "old mode 100644"),
                (RowKind::Remark, "new mode 100755"),
                (RowKind::FileHeader, "a.png"),
            ]
        );
        assert_eq!(diff.rows[2].partner, Some(3));
        assert!(diff.files[2].note.is_some());
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn no_added_line_is_lost_from_any_text(text in "((diff --git a/가 b/가|@@ -[0-9],[0-9] \\+[0-9] @@|[-+ ]x|가|)\n){0,20}") {
            let diff = Diff::from_patch("changes.diff", &text, &[]);
            let shown = diff.rows.iter().filter(|row| row.text == "+x" || matches!(row.kind, RowKind::Added { .. }));
            prop_assert_eq!(shown.count(), text.matches("+x").count());
        }
    }
}
