//! The detail: what is shown in it, how far it is scrolled, and what the operator has seen of it.

use std::sync::Arc;

use super::{Entry, Tab};
use crate::gate::Mark;
use crate::model::error::Result;
use crate::model::phrase::Phrase;
use crate::model::words::Vocabulary;
use crate::ops::detail::Detail;
use crate::store::bundle::Piece;
use crate::tui::message::{Reading, Relation, Tail, TaskView};
use crate::tui::sheet::Sheet;

#[derive(Default)]
pub struct Reader {
    pub subject: Option<Entry>,
    /// Whether the subject stands for its whole task.
    pub of_task: bool,
    pub task: Option<Arc<TaskView>>,
    pub serial: u64,
    pub loading: bool,
    pub reading: Option<Arc<Reading>>,
    pub failure: Option<Phrase>,
    /// The item as it was first shown with an open hold. A decision covers this, and nothing newer.
    pub seen: Option<Arc<Reading>>,
    /// What had been seen, after a decision on it was refused.
    earlier: Option<Arc<Reading>>,
    /// None until they are read.
    pub others: Option<Vec<(Relation, Arc<Detail>)>>,
    pub log: Option<Tail>,
    /// The newest end of the log, which waits while the operator reads further up.
    held_log: Option<Tail>,
    tab: Option<Tab>,
    /// The claim, file or comparison that is picked.
    pub part: usize,
    pub scroll: usize,
    pub sheet: Sheet,
    /// How many lines of the sheet's body are in view.
    pub rows: usize,
    pub stale: bool,
    /// Where to scroll once the sheet is laid out again.
    aim: Aim,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Aim {
    #[default]
    Stay,
    Part,
    End,
}

impl Reader {
    pub fn show(&mut self, subject: Option<Entry>, of_task: bool) {
        let loading = matches!(subject, Some(Entry::Attempt(_)));
        *self = Self { subject, of_task, loading, serial: self.serial + 1, stale: true, ..Self::default() };
    }

    /// Starts again from the files as they are now, and shows how they differ from what was seen.
    pub fn renew(&mut self) {
        let (subject, earlier) = (self.subject.take(), self.seen.take());
        self.show(subject, self.of_task);
        self.earlier = earlier;
    }

    pub fn take(&mut self, read: Result<Arc<Reading>>) {
        (self.loading, self.stale) = (false, true);
        (self.reading, self.failure) = match read {
            Ok(reading) => (Some(reading), None),
            Err(error) => (None, Some(error.cause)),
        };
        let Some(reading) = self.reading.clone() else { return };
        let item = &reading.detail.item;
        if item.hold.is_none() {
            self.seen = None;
        } else if self.seen.is_none() && item.open_hold().is_some() {
            self.seen = Some(reading.clone());
        }
        if self.tab.is_none() {
            self.open_tab(match () {
                () if self.outdated().is_some() => Tab::Diff,
                () if self.of_task => Tab::Plan,
                () if item.attempt.is_live() => Tab::Log,
                () if self.first_marked(Mark::Wrong).is_some() => Tab::Evidence,
                () => Tab::Report,
            });
        }
    }

    /// Stops showing an item that has left the queue, whatever was last read of it.
    pub fn forget_reading(&mut self) {
        self.loading = false;
        if self.reading.take().is_some() {
            self.stale = true;
        }
    }

    pub fn take_log(&mut self, tail: Tail) {
        if self.tab() != Tab::Log || self.is_following() {
            (self.log, self.held_log, self.stale) = (Some(tail), None, true);
        } else {
            self.held_log = Some(tail);
        }
    }

    pub fn is_following(&self) -> bool {
        self.aim == Aim::End
    }

    /// The item as the operator saw it, if its files are otherwise now.
    pub fn outdated(&self) -> Option<&Detail> {
        let now = &self.reading.as_ref()?.detail;
        let differs = |then: &&Detail| then.digest != now.digest;
        [&self.seen, &self.earlier].into_iter().flatten().map(|then| &then.detail).find(differs)
    }

    fn first_marked(&self, mark: Mark) -> Option<usize> {
        let evidence = self.reading.as_ref()?.evidence.as_ref()?;
        evidence.claims().iter().position(|claim| claim.mark() == mark)
    }

    pub fn tab(&self) -> Tab {
        self.tab.unwrap_or(self.tabs()[0])
    }

    /// Only a task has a plan. On the Tasks screen it comes first.
    pub fn tabs(&self) -> Vec<Tab> {
        let planned = self.reading.as_ref().is_some_and(|reading| reading.detail.item.attempt.own_task().is_some());
        let mut tabs: Vec<Tab> =
            Tab::ALL.iter().copied().filter(|tab| *tab != Tab::Plan || planned || self.of_task).collect();
        tabs.rotate_right(self.of_task.into());
        tabs
    }

    pub fn open_tab(&mut self, tab: Tab) {
        let bundle = self.reading.as_ref().map(|reading| &reading.detail.bundle);
        let deliverable =
            || bundle?.pieces.iter().position(|piece| Some(piece) == bundle.and_then(|b| b.deliverable()));
        let part = match tab {
            Tab::Evidence => self.first_marked(Mark::Wrong).or_else(|| self.first_marked(Mark::Doubt)),
            Tab::Files => deliverable(),
            _ => None,
        };
        (self.tab, self.scroll, self.stale) = (Some(tab), 0, true);
        self.log = self.held_log.take().or(self.log.take());
        (self.part, self.aim) = (part.unwrap_or(0), if tab == Tab::Log { Aim::End } else { Aim::Part });
    }

    pub fn turn_tab(&mut self, by: isize) {
        let tabs = self.tabs();
        let at = tabs.iter().position(|tab| *tab == self.tab()).unwrap_or(0);
        self.open_tab(tabs[around(at, by, tabs.len())]);
    }

    pub fn pick(&mut self, part: usize) {
        (self.part, self.aim, self.stale) = (part, Aim::Part, true);
        if self.tab() != Tab::Evidence {
            self.scroll = 0;
        }
    }

    pub fn turn_part(&mut self, by: isize) {
        if self.sheet.parts > 1 {
            self.pick(around(self.part, by, self.sheet.parts));
        }
    }

    /// Scrolls while there is more of the picked part to see, and then picks the next one.
    pub fn step(&mut self, by: isize) {
        let (current, shown) = (&self.sheet.current, self.scroll..self.scroll + self.rows);
        let more = if by > 0 { current.end > shown.end } else { current.start < shown.start };
        match self.part.checked_add_signed(by).filter(|part| *part < self.sheet.parts && !more) {
            Some(part) => self.pick(part),
            None => self.scroll_by(by),
        }
    }

    pub fn scroll_by(&mut self, by: isize) {
        self.scroll = self.scroll.saturating_add_signed(by).min(self.last_scroll());
        self.aim = if self.tab() == Tab::Log && self.scroll == self.last_scroll() { Aim::End } else { Aim::Stay };
        if let Some(tail) = self.held_log.take_if(|_| self.aim == Aim::End) {
            self.take_log(tail);
        }
    }

    fn last_scroll(&self) -> usize {
        self.sheet.body.len().saturating_sub(self.rows)
    }

    pub fn set_sheet(&mut self, sheet: Sheet, height: usize) {
        (self.rows, self.stale) = (height.saturating_sub(sheet.head.len()), false);
        self.part = self.part.min(sheet.parts.saturating_sub(1));
        self.sheet = sheet;
        let current = &self.sheet.current;
        self.scroll = match self.aim {
            Aim::End => usize::MAX,
            Aim::Part => self.scroll.max(current.end.saturating_sub(self.rows)).min(current.start),
            Aim::Stay => self.scroll,
        }
        .min(self.last_scroll());
    }

    /// The file that copying, opening and editing are about: the picked one, or else the deliverable.
    pub fn piece(&self) -> Option<&Piece> {
        let bundle = &self.reading.as_ref()?.detail.bundle;
        if self.tab() == Tab::Files { bundle.pieces.get(self.part) } else { bundle.deliverable() }
    }
}

/// A step through `len` places that goes round at the ends.
pub fn around(at: usize, by: isize, len: usize) -> usize {
    (at + len).saturating_add_signed(by) % len.max(1)
}
