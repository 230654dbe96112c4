//! A pane's selection. It follows an id, and never slides onto a neighbour by itself.

use super::board::Board;
use super::{Pane, RowId};

#[derive(Default)]
pub struct PaneCursor {
    /// It stays when its row has gone, until the operator moves.
    pub selected: Option<RowId>,
    /// Where the row is, or last was.
    pub index: usize,
    pub row_exists: bool,
    /// The first row in view.
    pub first_visible: usize,
}

impl PaneCursor {
    pub fn move_to(&mut self, board: &Board, pane: Pane, index: usize) {
        self.index = index.min(board.row_count(pane).saturating_sub(1));
        self.selected = board.row_id_at(pane, self.index);
        self.row_exists = self.selected.is_some();
    }

    pub fn move_by(&mut self, board: &Board, pane: Pane, by: isize) {
        // The row below one that has gone has taken its place already.
        let by = if !self.row_exists && by > 0 {
            by - 1
        } else {
            by
        };
        self.move_to(board, pane, self.index.saturating_add_signed(by));
    }

    pub fn select(&mut self, board: &Board, pane: Pane, entry: RowId) {
        self.selected = Some(entry);
        self.sync_index(board, pane);
    }

    pub fn sync_index(&mut self, board: &Board, pane: Pane) {
        let position = self
            .selected
            .as_ref()
            .and_then(|entry| board.position(pane, entry));
        (self.row_exists, self.index) = (position.is_some(), position.unwrap_or(self.index));
    }

    pub fn keep_in_view(&mut self, len: usize, rows: usize) {
        let rows = rows.max(1);
        self.first_visible = self
            .first_visible
            .clamp((self.index + 1).saturating_sub(rows), self.index)
            .min(len.saturating_sub(rows));
    }
}
