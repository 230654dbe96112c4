//! A recorded citation beside the file as it is now.

use std::collections::BTreeSet;

use super::SourceProvider;
use super::passage::{MAX_KEPT_LINE_CHARS, cited_text};
use crate::base::digest::Digest;
use crate::base::text::truncate_chars;
use crate::evidence::report::{Citation, SourceLine};

/// A citation of a whole file is not shown whole.
const MOST_LINES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CitationContext {
    /// Whether the cited lines differ from those that were checked, or are gone.
    pub is_edited: bool,
    /// The present lines around the citation, with the record's marks where nothing was edited.
    pub lines: Vec<SourceLine>,
}

impl Citation {
    /// The cited lines with `around` more on each side. None if this citation led to no file.
    pub fn load_context(
        &self,
        sources: &mut impl SourceProvider,
        around: usize,
    ) -> Option<CitationContext> {
        let Ok(source) = sources.open(self.path.as_ref()?, &[]) else {
            return Some(CitationContext {
                is_edited: true,
                lines: Vec::new(),
            });
        };
        let edited = self.sha256.is_some()
            && cited_text(&source, &self.spans).map(Digest::from_content) != self.sha256;
        let last = source.line_count();
        let near = |first: usize, end: usize| {
            first.min(last).saturating_sub(around).max(1)..=end.saturating_add(around).min(last)
        };
        // The kept lines come first, so that the values of a long citation are always in view.
        let kept = self
            .kept
            .iter()
            .flat_map(|line| near(line.number, line.number));
        let spans = self
            .spans
            .iter()
            .flat_map(|span| near(span.first, span.last))
            .take(MOST_LINES);
        let numbers: BTreeSet<usize> = kept.chain(spans).collect();
        let line = |number: usize| match self
            .kept
            .iter()
            .find(|line| line.number == number && !edited)
        {
            Some(kept) => Some(kept.clone()),
            None => Some(SourceLine {
                number,
                text: truncate_chars(source.text_of_lines(number..=number)?, MAX_KEPT_LINE_CHARS),
                marks: Vec::new(),
            }),
        };
        Some(CitationContext {
            is_edited: edited,
            lines: numbers.into_iter().filter_map(line).collect(),
        })
    }
}
