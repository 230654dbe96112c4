//! Shows a recorded citation in its file as that is today, and notices if the lines were edited.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::passage::{MAX_KEPT_LINE_CHARS, cited_text};
use super::{Source, SourceProvider};
use crate::base::digest::Digest;
use crate::base::text::truncate_chars;
use crate::evidence::report::{Citation, SourceLine};

/// Of a longer citation, such as one of a whole file, only this many lines are shown.
const MAX_SHOWN_LINES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CitationContext {
    /// Whether the cited lines differ from those that were checked, or are gone.
    pub is_edited: bool,
    /// The current lines around the citation, with the report's marks if nothing was edited.
    pub lines: Vec<SourceLine>,
}

impl Citation {
    /// Reads the cited lines with `margin` more on each side. Returns `None` if the citation led to
    /// no file when it was checked.
    pub fn load_context(
        &self,
        sources: &mut impl SourceProvider,
        margin: usize,
    ) -> Option<CitationContext> {
        let Ok(source) = sources.open(self.path.as_ref()?, &[]) else {
            return Some(CitationContext {
                is_edited: true,
                lines: Vec::new(),
            });
        };
        let is_edited = self.sha256.is_some()
            && cited_text(&source, &self.spans).map(Digest::from_content) != self.sha256;
        // The document is as it was, and only a newer reader gives it other lines.
        let document_sha256 = source.document.as_ref().map(|document| &document.sha256);
        if is_edited
            && document_sha256.is_some()
            && document_sha256 == self.original_sha256.as_ref()
        {
            return Some(CitationContext {
                is_edited: false,
                lines: self.kept.clone(),
            });
        }

        let mut lines = Vec::new();
        for number in self.line_numbers_to_show(&source, margin) {
            if !is_edited && let Some(kept) = self.kept.iter().find(|line| line.number == number) {
                lines.push(kept.clone());
            } else if let Some(text) = source.line(number) {
                lines.push(SourceLine {
                    number,
                    text: truncate_chars(text, MAX_KEPT_LINE_CHARS),
                    marks: Vec::new(),
                    place: source.place_of(number),
                    cells: Vec::new(),
                });
            }
        }
        Some(CitationContext { is_edited, lines })
    }

    fn line_numbers_to_show(&self, source: &Source, margin: usize) -> BTreeSet<usize> {
        let spans = if self.is_broad() {
            &[]
        } else {
            &self.spans[..]
        };
        let mut numbers: BTreeSet<usize> = spans
            .iter()
            .flat_map(|span| widen(span.lines(), margin, source))
            .take(MAX_SHOWN_LINES)
            .collect();
        // The kept lines are always shown, so that the values of a long citation stay in view.
        for line in &self.kept {
            numbers.extend(widen(line.number..=line.number, margin, source));
        }
        numbers
    }
}

/// Adds `margin` lines on each side, within the source. Lines past its end give its last lines.
fn widen(lines: RangeInclusive<usize>, margin: usize, source: &Source) -> RangeInclusive<usize> {
    let (first, last) = lines.into_inner();
    let start = first.min(source.line_count()).saturating_sub(margin).max(1);
    let end = last.saturating_add(margin).min(source.line_count());
    start..=end
}
