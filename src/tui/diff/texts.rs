//! Compares two versions of a text, line by line.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{Diff, RowKind};
use crate::document::decision::Comment;

/// This many unchanged lines are shown on each side of a change.
const CONTEXT_LINES: usize = 2;
/// After this long the comparison settles for a coarser answer, which is still a true one.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

impl Diff {
    /// Adds the changes from `old` to `new` to the last file. The line of each of `comments` is shown
    /// even if it has not changed, so that a comment that was ignored stands out.
    pub(super) fn add_texts(&mut self, old: &str, new: &str, comments: &[&Comment]) {
        let old_lines: Vec<&str> = old.lines().collect();
        let new_lines: Vec<&str> = new.lines().collect();
        let commented: Vec<usize> = comments
            .iter()
            .map(|comment| commented_line(comment, &old_lines))
            .collect();
        let lines = compare_lines(&old_lines, &new_lines);

        let mut is_shown = vec![false; lines.len()];
        for (index, (kind, _)) in lines.iter().enumerate() {
            if kind.is_change() || kind.old_line().is_some_and(|old| commented.contains(&old)) {
                let end = lines.len().min(index + CONTEXT_LINES + 1);
                is_shown[index.saturating_sub(CONTEXT_LINES)..end].fill(true);
            }
        }

        let first_row = self.rows.len();
        for (index, (kind, text)) in lines.into_iter().enumerate() {
            if is_shown[index] {
                let follows_gap = self.rows.len() > first_row && !is_shown[index - 1];
                self.push_row(kind, text, follows_gap);
            }
        }
        self.pair_changed_lines(first_row);
        for (comment, line) in comments.iter().zip(commented) {
            self.place_comment(self.files.len() - 1, line, comment);
        }
    }
}

fn compare_lines<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<(RowKind, &'a str)> {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_slices(old, new);
    let mut lines = Vec::new();
    for change in diff.iter_all_changes() {
        let old_index = change.old_index().unwrap_or_default();
        let new_index = change.new_index().unwrap_or_default();
        let (old_number, new_number) = (old_index + 1, new_index + 1);
        lines.push(match change.tag() {
            ChangeTag::Equal => {
                let kind = RowKind::Unchanged {
                    old: old_number,
                    new: new_number,
                };
                (kind, new[new_index])
            }
            ChangeTag::Delete => (RowKind::Removed { old: old_number }, old[old_index]),
            ChangeTag::Insert => (RowKind::Added { new: new_number }, new[new_index]),
        });
    }
    lines
}

/// Returns the number of the nearest line that has the comment's quotation. The comment's own number
/// may count lines of a header, or of a rendition.
fn commented_line(comment: &Comment, lines: &[&str]) -> usize {
    let passage = &comment.passage;
    (1..=lines.len())
        .filter(|number| passage.is_quote_of(lines[number - 1]))
        .min_by_key(|number| number.abs_diff(passage.line))
        .unwrap_or(passage.line)
}
