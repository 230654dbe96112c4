//! Moving about: among rows, among panes, and into and out of the detail.

use super::detail::wrapping_step;
use super::search::SearchStep;
use super::{App, DetailTab};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::screen::{PaneRef, ScreenEvent, ScreenRef};
use crate::tui::screens::{SCREENS, all_panes};

impl App {
    pub fn open_screen(&mut self, screen: ScreenRef) {
        if screen != self.screen {
            self.notify_screen(ScreenEvent::Closing);
        }
        self.focus_pane(screen.panes()[0]);
        self.screen = screen;
        self.detail.needs_layout = true;
        self.notify_screen(ScreenEvent::Opened);
    }

    /// Tells the open screen of an event.
    pub fn notify_screen(&mut self, event: ScreenEvent) {
        self.screen.on_event(self, event);
    }

    pub(super) fn notify_all_screens(&mut self, event: ScreenEvent) {
        for screen in SCREENS {
            screen.on_event(self, event);
        }
    }

    pub fn is_pane_visible(&self, pane: PaneRef) -> bool {
        !pane.is_alert() || pane == self.pane || pane.row_count(self) > 0
    }

    pub fn set_filter(&mut self, text: &str) {
        self.board.set_filter(text);
        for pane in all_panes() {
            self.sync_cursor_or_move_to(pane, 0);
        }
        self.notify_screen(ScreenEvent::FilterChanged);
        self.detail.needs_layout = true;
    }

    fn cycle_pane(&mut self, step: isize) {
        let mut panes = self.screen.panes().to_vec();
        panes.retain(|pane| self.is_pane_visible(*pane));
        let next = match panes.iter().position(|pane| *pane == self.pane) {
            Some(index) => panes[wrapping_step(index, step, panes.len())],
            None => self.pane,
        };
        self.focus_pane(next);
    }

    pub(super) fn navigate(&mut self, command: ConsoleCommand) {
        let rows = if self.detail_focused {
            self.detail.visible_rows
        } else {
            self.layout.visible_rows(self.pane)
        };
        let page = rows.saturating_sub(1).max(1).cast_signed();
        let half_page = self.half_page();
        let has_tabs = self.selected_item().is_some();
        match command {
            ConsoleCommand::Down if self.detail_focused => self.step_in_detail(1),
            ConsoleCommand::Up if self.detail_focused => self.step_in_detail(-1),
            ConsoleCommand::NextItem => self.move_cursor_by(self.pane, 1),
            ConsoleCommand::PreviousItem => self.move_cursor_by(self.pane, -1),
            ConsoleCommand::PreviousMatch => self.detail.step_search(SearchStep::Previous),
            // The Report tab has no parts, and its sentences take their place.
            ConsoleCommand::NextPart if self.detail.tab() == DetailTab::Report => {
                self.detail.step_passage(1);
            }
            ConsoleCommand::PreviousPart if self.detail.tab() == DetailTab::Report => {
                self.detail.step_passage(-1);
            }
            ConsoleCommand::Down => self.move_or_scroll(1),
            ConsoleCommand::Up => self.move_or_scroll(-1),
            ConsoleCommand::PageDown => self.move_or_scroll(page),
            ConsoleCommand::PageUp => self.move_or_scroll(-page),
            ConsoleCommand::First => self.move_or_scroll(-isize::MAX),
            ConsoleCommand::Last => self.move_or_scroll(isize::MAX),
            ConsoleCommand::ScrollDown => self.detail.scroll_by(half_page),
            ConsoleCommand::ScrollUp => self.detail.scroll_by(-half_page),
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

    pub(super) fn half_page(&self) -> isize {
        (self.detail.visible_rows / 2).max(1).cast_signed()
    }

    /// Moves the selection if a passage is selected, and otherwise scrolls.
    fn step_in_detail(&mut self, step: isize) {
        let has_selection =
            self.detail.selected_passage.is_some() && self.detail.selected_spot().is_some();
        if !has_selection || !self.detail.step_passage(step) {
            self.detail.scroll_or_select_part(step);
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
            self.move_cursor_by(self.pane, by);
        }
    }

    pub(super) fn focus_pane(&mut self, pane: PaneRef) {
        if pane != self.pane {
            self.detail.forget_chosen_tab();
            self.detail.needs_layout = true;
        }
        self.pane = pane;
        self.detail_focused = false;
        self.zoomed = false;
    }
}
