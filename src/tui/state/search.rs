//! Searching the detail's open tab.

use unicode_width::UnicodeWidthStr;

use super::detail::ScrollTarget;
use super::{DetailState, DetailTab};
use crate::tui::diff::{Diff, find_part};
use crate::tui::search_index::{SearchIndex, fold_case};

pub struct DetailSearch {
    /// What is looked for, in lower case.
    pub query: String,
    pub match_count: usize,
    /// Where the present match lies in the tab's [`SearchIndex`].
    offset: usize,
}

#[derive(Clone, Copy)]
pub enum SearchStep {
    /// The query has changed, so the present match may stand.
    Stay,
    Next,
    Previous,
}

/// A match in a row of a diff, or in a line of any other tab.
struct FoundMatch {
    offset: usize,
    line: usize,
    column: usize,
    count: usize,
}

impl DetailState {
    /// Looks for `text` from the present match on, or at first from the top of the view.
    pub fn set_search(&mut self, text: &str) {
        let query = fold_case(text.trim());
        if self.search.is_none() && self.selected_passage.is_some() {
            // Closing the selected passage's notes moves the lines, so that comes first.
            self.clear_selected_passage();
        }
        let offset = match &self.search {
            Some(search) => search.offset,
            None => match &self.view.window {
                Some(window) => self.with_index(|index| index.line_start(window.top.row)),
                None => self.with_index(|index| index.line_start(self.scroll)),
            },
        };
        self.search = Some(DetailSearch {
            query,
            match_count: 0,
            offset,
        });
        self.step_search(SearchStep::Stay);
    }

    pub fn end_search(&mut self) {
        self.search = None;
        self.needs_layout = true;
    }

    pub fn step_search(&mut self, step: SearchStep) {
        let Some(search) = self
            .search
            .as_ref()
            .filter(|search| !search.query.is_empty())
        else {
            return;
        };
        let found = self.with_index(|index| find_match(index, search, step));
        if let Some(search) = &mut self.search {
            search.match_count = found.as_ref().map_or(0, |found| found.count);
            search.offset = found.as_ref().map_or(search.offset, |found| found.offset);
        }
        if let Some(found) = found {
            self.show_match(&found);
        }
    }

    /// Selects the passage of the match, so that a comment goes there.
    fn show_match(&mut self, found: &FoundMatch) {
        if self.view.window.is_some() {
            return self.select_passage(found.line);
        }
        let spot = self.view.passages.iter().find(|spot| {
            let mut cells = spot.cells.iter();
            cells.any(|cells| cells.line == found.line && found.column < cells.columns.end)
        });
        if self.tab() != DetailTab::Evidence {
            self.selected_passage = spot.map(|spot| spot.index);
        }
        self.scroll = self.scroll_to_show(&(found.line..found.line + 1));
        self.scroll_target = ScrollTarget::Unchanged;
        self.needs_layout = true;
    }

    /// A diff has its index ready. Any other tab is searched as it is laid out.
    fn with_index<T>(&self, read: impl FnOnce(&SearchIndex) -> T) -> T {
        match self.shown_diff() {
            Some(diff) => read(&diff.search_index),
            None => read(&SearchIndex::new(
                self.view.body.iter().map(ToString::to_string),
                ' ',
            )),
        }
    }

    fn shown_diff(&self) -> Option<&Diff> {
        let part = self.view.window.as_ref()?.selected_part;
        find_part(self.comparisons.as_ref()?, part)?.0.diff()
    }
}

fn find_match(index: &SearchIndex, search: &DetailSearch, step: SearchStep) -> Option<FoundMatch> {
    let query = &search.query;
    let offset = match step {
        SearchStep::Stay => index.find_from(query, search.offset),
        SearchStep::Next => index.find_from(query, search.offset + query.len()),
        SearchStep::Previous => index.find_before(query, search.offset),
    }?;
    let (line, before) = index.locate(offset);
    Some(FoundMatch {
        offset,
        line,
        column: before.width(),
        count: index.count(query),
    })
}
