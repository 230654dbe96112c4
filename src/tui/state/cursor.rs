//! Each pane's selection. A cursor follows its row's id, and never slides onto a neighbour by
//! itself, so that a key cannot act on a row that the operator did not choose.

use super::App;
use crate::tui::screen::PaneRef;
use crate::tui::screens::{RowId, all_panes};

#[derive(Default)]
pub struct PaneCursor {
    /// The id stays when its row has gone, until the operator moves.
    pub selected: Option<RowId>,
    /// Where the selected row is, or last was.
    pub index: usize,
    pub row_exists: bool,
    pub first_visible: usize,
}

/// The cursor of a pane in which nothing has been selected yet.
static UNSET: PaneCursor = PaneCursor {
    selected: None,
    index: 0,
    row_exists: false,
    first_visible: 0,
};

impl App {
    pub fn cursor(&self, pane: PaneRef) -> &PaneCursor {
        self.cursors.get(pane.name().code()).unwrap_or(&UNSET)
    }

    fn cursor_mut(&mut self, pane: PaneRef) -> &mut PaneCursor {
        self.cursors.entry(pane.name().code()).or_default()
    }

    /// Selects the row at `index`, or the last row if the list is shorter.
    pub fn move_cursor_to(&mut self, pane: PaneRef, index: usize) {
        let index = index.min(pane.row_count(self).saturating_sub(1));
        let row = pane.row_id_at(self, index);
        let cursor = self.cursor_mut(pane);
        cursor.index = index;
        cursor.row_exists = row.is_some();
        cursor.selected = row;
    }

    pub(super) fn move_cursor_by(&mut self, pane: PaneRef, mut step: isize) {
        let cursor = self.cursor(pane);
        // If the selected row has gone, the row below it is already at its index.
        if !cursor.row_exists && step > 0 {
            step -= 1;
        }
        self.move_cursor_to(pane, cursor.index.saturating_add_signed(step));
    }

    /// Selects a row, which need not be in the list yet.
    pub fn select_row(&mut self, pane: PaneRef, row: RowId) {
        self.cursor_mut(pane).selected = Some(row);
        self.sync_cursor(pane);
    }

    pub fn clear_selection(&mut self, pane: PaneRef) {
        self.cursor_mut(pane).selected = None;
    }

    /// Finds the selected row again after the list has changed. If it has gone, selects the row at
    /// `fallback_index`.
    pub fn sync_cursor_or_move_to(&mut self, pane: PaneRef, fallback_index: usize) {
        self.sync_cursor(pane);
        if !self.cursor(pane).row_exists {
            self.move_cursor_to(pane, fallback_index);
        }
    }

    /// Finds every pane's selected row again after the board has changed.
    pub(super) fn sync_cursors(&mut self) {
        for pane in all_panes() {
            // A pane without the focus stays at its top, where new work appears.
            if pane != self.pane && self.cursor(pane).index == 0 {
                self.move_cursor_to(pane, 0);
            }
            self.sync_cursor(pane);
        }
    }

    /// Finds the selected row again after the list has changed.
    pub fn sync_cursor(&mut self, pane: PaneRef) {
        let selected = self.cursor(pane).selected.as_ref();
        let position = selected.and_then(|row| pane.position(self, row));
        let cursor = self.cursor_mut(pane);
        cursor.row_exists = position.is_some();
        if let Some(index) = position {
            cursor.index = index;
        }
    }

    /// Selects the first row of each pane that needs a selection, and scrolls each to its cursor.
    pub(super) fn keep_cursors_in_view(&mut self) {
        for pane in all_panes() {
            let cursor = self.cursor(pane);
            let lost_row_without_focus = pane != self.pane && !cursor.row_exists;
            let needs_first_selection = cursor.selected.is_none() && self.overlay.is_none();
            if lost_row_without_focus || needs_first_selection {
                self.move_cursor_to(pane, 0);
            }

            let row_count = pane.row_count(self);
            let visible_rows = self.layout.visible_rows(pane).max(1);
            let cursor = self.cursor_mut(pane);
            let min_first_visible = (cursor.index + 1).saturating_sub(visible_rows);
            cursor.first_visible = cursor
                .first_visible
                .clamp(min_first_visible, cursor.index)
                .min(row_count.saturating_sub(visible_rows));
        }
    }
}
