//! Moving about: among rows, among panes, and into and out of the detail.

use super::reader::around;
use super::{App, Entry, Pane, Screen};
use crate::model::id::RequestId;
use crate::model::plan::StepKind;
use crate::model::words::Vocabulary;
use crate::tui::keymap::Command;

impl App {
    pub(super) fn go(&mut self, command: Command) {
        let rows = if self.in_detail { self.reader.rows } else { self.geometry.rows(self.pane) };
        let page = rows.saturating_sub(1).max(1).cast_signed();
        let half = (self.reader.rows / 2).max(1).cast_signed();
        let has_tabs = self.selected().is_some();
        match command {
            Command::Down if self.in_detail => self.reader.step(1),
            Command::Up if self.in_detail => self.reader.step(-1),
            Command::Down => self.shift(1),
            Command::Up => self.shift(-1),
            Command::PageDown => self.shift(page),
            Command::PageUp => self.shift(-page),
            Command::First => self.shift(-isize::MAX),
            Command::Last => self.shift(isize::MAX),
            Command::ScrollDown => self.reader.scroll_by(half),
            Command::ScrollUp => self.reader.scroll_by(-half),
            Command::Right if !self.in_detail => self.in_detail = true,
            Command::Left if !self.in_detail => {}
            Command::Left if self.reader.tab() == self.reader.tabs()[0] || !has_tabs => self.enter(self.pane),
            Command::Right | Command::NextTab if has_tabs => self.reader.turn_tab(1),
            Command::Left | Command::PreviousTab if has_tabs => self.reader.turn_tab(-1),
            Command::NextPane if !self.has_parts() => self.turn_pane(1),
            Command::PreviousPane if !self.has_parts() => self.turn_pane(-1),
            Command::NextPane | Command::NextPart => self.reader.turn_part(1),
            Command::PreviousPane | Command::PreviousPart => self.reader.turn_part(-1),
            _ => {}
        }
    }

    /// Whether Tab goes among claims, files or comparisons, and not among panes.
    pub fn has_parts(&self) -> bool {
        self.in_detail && self.reader.sheet.parts > 1
    }

    fn shift(&mut self, by: isize) {
        if self.in_detail {
            self.reader.scroll_by(by);
        } else {
            self.cursors[self.pane as usize].step(&self.board, self.pane, by);
        }
    }

    fn turn_pane(&mut self, by: isize) {
        let count =
            Pane::Tasks as usize - usize::from(self.board.len(Pane::Problems) == 0 && self.pane != Pane::Problems);
        self.enter(if self.screen == Screen::Triage {
            Pane::ALL[around(self.pane as usize, by, count)]
        } else {
            self.pane
        });
    }

    pub(super) fn enter(&mut self, pane: Pane) {
        self.reader.stale |= pane != self.pane;
        (self.pane, self.in_detail, self.zoomed) = (pane, false, false);
    }

    /// Selects an attempt, in the first pane that lists it.
    pub(super) fn reveal(&mut self, id: RequestId) {
        if self.screen != Screen::Triage {
            return;
        }
        // A task's record is listed only while it is held, and then its work stands for it.
        let record = self.board.get(&id).filter(|item| item.attempt.is_record() && item.hold.is_none());
        let parts = record.and_then(|item| item.attempt.task()).into_iter().flat_map(|task| self.board.parts(task));
        let work = parts
            .map(|item| &item.attempt)
            .filter(|attempt| attempt.assignment().is_some_and(|step| step.kind == StepKind::Build));
        let entry =
            Entry::Attempt(work.max_by_key(|attempt| attempt.created()).map_or(id, |attempt| attempt.id.clone()));
        let mut panes = [self.pane, Pane::Needs, Pane::Attempts].into_iter();
        if let Some(pane) = panes.find(|pane| self.board.position(*pane, &entry).is_some()) {
            self.pane = pane;
            self.cursors[pane as usize].select(&self.board, pane, entry);
        }
    }

    /// Goes on to the next hold that nobody has decided, if there is one.
    pub(super) fn next_hold(&mut self) {
        let (cursor, len) = (&mut self.cursors[Pane::Needs as usize], self.board.len(Pane::Needs));
        let from = cursor.index.min(len);
        let is_open =
            |index: &usize| self.board.item(Pane::Needs, *index).is_some_and(|item| item.open_hold().is_some());
        match (from..len).chain((0..from).rev()).find(is_open) {
            Some(index) => cursor.go(&self.board, Pane::Needs, index),
            None if !cursor.present => cursor.selected = None,
            None => {}
        }
    }
}
