//! Asks the engine for more of the settled past, when a list nears its end or the filter changes.

use super::App;
use crate::base::phrase::{Phrase, say};
use crate::queue::watch::OlderWork;
use crate::tui::message::AppEffect;

/// More is asked for when the cursor is this near to the last row.
const ROWS_AHEAD: usize = 50;
const MATCHES_PER_PAGE: usize = 100;

/// What the console last asked for, and where the cursor was then.
#[derive(Default)]
pub struct OlderRequest {
    filter: String,
    cursor_index: usize,
}

impl App {
    /// Returns the note for a pane whose count or totals leave out the work that has not been read.
    pub fn partial_past_note(&self) -> Option<Phrase> {
        if self.board.engine_status.unloaded_attempts == 0 {
            return None;
        }
        Some(say!("pane.recent_only"))
    }

    pub(super) fn load_older_if_needed(&mut self) {
        if self.board.engine_status.unloaded_attempts == 0 {
            return;
        }
        let request = OlderRequest {
            filter: self.board.filter().to_owned(),
            cursor_index: self.cursor(self.pane).index,
        };
        let has_new_filter =
            !request.filter.is_empty() && request.filter != self.older_request.filter;
        let index = request.cursor_index;
        let has_moved = index != self.older_request.cursor_index;
        let is_near_end = self.pane.lists_the_past()
            && has_moved
            && index + ROWS_AHEAD >= self.pane.row_count(self);
        if !has_new_filter && !is_near_end {
            // The same filter is a new one once it has been cleared.
            self.older_request.filter = request.filter;
            return;
        }
        let listed = if has_new_filter {
            0
        } else {
            self.board.attempts.len()
        };
        let wanted = match request.filter.clone() {
            words if words.is_empty() => OlderWork::NextPage,
            words => OlderWork::Matching {
                words,
                count: listed + MATCHES_PER_PAGE,
            },
        };
        self.push_effect(AppEffect::LoadOlder(wanted));
        self.older_request = request;
    }
}
