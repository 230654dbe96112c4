//! Moving about: among rows, among panes, and into and out of the detail.

use super::reader::wrapping_step;
use super::{App, Pane, RowId, ScreenId};
use crate::base::id::RequestId;
use crate::base::vocabulary::Vocabulary;
use crate::document::plan::StepKind;
use crate::tui::keymap::ConsoleCommand;

impl App {
    pub(super) fn navigate(&mut self, command: ConsoleCommand) {
        let rows = if self.detail_focused {
            self.detail.visible_rows
        } else {
            self.layout.visible_rows(self.pane)
        };
        let page = rows.saturating_sub(1).max(1).cast_signed();
        let half = (self.detail.visible_rows / 2).max(1).cast_signed();
        let has_tabs = self.selected_item().is_some();
        match command {
            ConsoleCommand::Down if self.detail_focused => self.detail.scroll_or_select_part(1),
            ConsoleCommand::Up if self.detail_focused => self.detail.scroll_or_select_part(-1),
            ConsoleCommand::Down => self.move_or_scroll(1),
            ConsoleCommand::Up => self.move_or_scroll(-1),
            ConsoleCommand::PageDown => self.move_or_scroll(page),
            ConsoleCommand::PageUp => self.move_or_scroll(-page),
            ConsoleCommand::First => self.move_or_scroll(-isize::MAX),
            ConsoleCommand::Last => self.move_or_scroll(isize::MAX),
            ConsoleCommand::ScrollDown => self.detail.scroll_by(half),
            ConsoleCommand::ScrollUp => self.detail.scroll_by(-half),
            ConsoleCommand::Right if !self.detail_focused => self.detail_focused = true,
            ConsoleCommand::Left if !self.detail_focused => {}
            ConsoleCommand::Left if self.detail.tab() == self.detail.tabs()[0] || !has_tabs => {
                self.focus_pane(self.pane)
            }
            ConsoleCommand::Right | ConsoleCommand::NextTab if has_tabs => self.detail.cycle_tab(1),
            ConsoleCommand::Left | ConsoleCommand::PreviousTab if has_tabs => {
                self.detail.cycle_tab(-1)
            }
            ConsoleCommand::NextPane if !self.tab_cycles_parts() => self.cycle_pane(1),
            ConsoleCommand::PreviousPane if !self.tab_cycles_parts() => self.cycle_pane(-1),
            ConsoleCommand::NextPane | ConsoleCommand::NextPart => self.detail.cycle_part(1),
            ConsoleCommand::PreviousPane | ConsoleCommand::PreviousPart => {
                self.detail.cycle_part(-1)
            }
            _ => {}
        }
    }

    /// Whether Tab goes among claims, files or comparisons, and not among panes.
    pub fn tab_cycles_parts(&self) -> bool {
        self.detail_focused && self.detail.view.part_count > 1
    }

    fn move_or_scroll(&mut self, by: isize) {
        if self.detail_focused {
            self.detail.scroll_by(by);
        } else {
            self.cursors[self.pane as usize].move_by(&self.board, self.pane, by);
        }
    }

    fn cycle_pane(&mut self, by: isize) {
        let count = Pane::Tasks as usize
            - usize::from(self.board.row_count(Pane::Problems) == 0 && self.pane != Pane::Problems);
        self.focus_pane(if self.screen == ScreenId::Triage {
            Pane::ALL[wrapping_step(self.pane as usize, by, count)]
        } else {
            self.pane
        });
    }

    pub(super) fn focus_pane(&mut self, pane: Pane) {
        self.detail.needs_layout |= pane != self.pane;
        (self.pane, self.detail_focused, self.zoomed) = (pane, false, false);
    }

    /// Selects an attempt, in the first pane that lists it.
    pub(super) fn select_attempt(&mut self, id: RequestId) {
        if self.screen != ScreenId::Triage {
            return;
        }
        // A task's record is listed only while it is held, and then its work stands for it.
        let record = self
            .board
            .get(&id)
            .filter(|item| item.attempt.is_hub_record() && item.hold.is_none());
        let parts = record
            .and_then(|item| item.attempt.task())
            .into_iter()
            .flat_map(|task| self.board.task_items(task));
        let work = parts.map(|item| &item.attempt).filter(|attempt| {
            attempt
                .assignment()
                .is_some_and(|step| step.kind == StepKind::Build)
        });
        let entry = RowId::Attempt(
            work.max_by_key(|attempt| attempt.created_at())
                .map_or(id, |attempt| attempt.id.clone()),
        );
        let mut panes = [self.pane, Pane::Needs, Pane::Attempts].into_iter();
        if let Some(pane) = panes.find(|pane| self.board.position(*pane, &entry).is_some()) {
            self.pane = pane;
            self.cursors[pane as usize].select(&self.board, pane, entry);
        }
    }

    /// Goes on to the next hold that nobody has decided, if there is one.
    pub(super) fn select_next_hold(&mut self) {
        let (cursor, len) = (
            &mut self.cursors[Pane::Needs as usize],
            self.board.row_count(Pane::Needs),
        );
        let from = cursor.index.min(len);
        let is_open = |index: &usize| {
            self.board
                .item_at(Pane::Needs, *index)
                .is_some_and(|item| item.open_hold().is_some())
        };
        match (from..len).chain((0..from).rev()).find(is_open) {
            Some(index) => cursor.move_to(&self.board, Pane::Needs, index),
            None if !cursor.row_exists => cursor.selected = None,
            None => {}
        }
    }
}
