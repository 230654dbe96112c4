//! The detail: what is shown in it, how far it is scrolled, and what the operator has seen of it.

use std::sync::Arc;

use super::DetailTab;
use crate::base::error::Result;
use crate::base::phrase::Phrase;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::evidence::ClaimMark;
use crate::queue::bundle::BundleFile;
use crate::tui::detail::DetailView;
use crate::tui::message::{CompareRelation, LoadedAttempt, LoadedTask, LogTail};
use crate::tui::screens::RowId;

#[derive(Default)]
pub struct DetailState {
    pub subject: Option<RowId>,
    /// Whether the subject stands for its whole task.
    pub shows_whole_task: bool,
    pub task: Option<Arc<LoadedTask>>,
    pub serial: u64,
    pub loading: bool,
    pub loaded: Option<Arc<LoadedAttempt>>,
    pub load_error: Option<Phrase>,
    /// The item as it was first shown with an open hold. A decision covers this, and nothing newer.
    pub first_seen: Option<Arc<LoadedAttempt>>,
    /// What had been seen, after a decision on it was refused.
    seen_before_refusal: Option<Arc<LoadedAttempt>>,
    /// None until they are read.
    pub comparisons: Option<Vec<(CompareRelation, Arc<AttemptDetail>)>>,
    pub log: Option<LogTail>,
    /// The newest end of the log, which waits while the operator reads further up.
    pending_log: Option<LogTail>,
    tab: Option<DetailTab>,
    /// The claim, file or comparison that is picked.
    pub selected_part: usize,
    pub scroll: usize,
    pub view: DetailView,
    /// How many lines of the sheet's body are in view.
    pub visible_rows: usize,
    pub needs_layout: bool,
    /// Where to scroll once the sheet is laid out again.
    scroll_target: ScrollTarget,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ScrollTarget {
    #[default]
    Unchanged,
    SelectedPart,
    End,
}

impl DetailState {
    pub fn set_subject(&mut self, subject: Option<RowId>, of_task: bool) {
        let loading = matches!(subject, Some(RowId::Attempt(_)));
        *self = Self {
            subject,
            shows_whole_task: of_task,
            loading,
            serial: self.serial + 1,
            needs_layout: true,
            ..Self::default()
        };
    }

    /// Starts again from the files as they are now, and shows how they differ from what was seen.
    pub fn reload(&mut self) {
        let (subject, earlier) = (self.subject.take(), self.first_seen.take());
        self.set_subject(subject, self.shows_whole_task);
        self.seen_before_refusal = earlier;
    }

    pub fn on_attempt_loaded(&mut self, read: Result<Arc<LoadedAttempt>>) {
        (self.loading, self.needs_layout) = (false, true);
        (self.loaded, self.load_error) = match read {
            Ok(reading) => (Some(reading), None),
            Err(error) => (None, Some(error.cause)),
        };
        let Some(reading) = self.loaded.clone() else {
            return;
        };
        let item = &reading.detail.item;
        if item.hold.is_none() {
            self.first_seen = None;
        } else if self.first_seen.is_none() && item.open_hold().is_some() {
            self.first_seen = Some(reading.clone());
        }
        if self.tab.is_none() {
            self.open_tab(match () {
                () if self.outdated_detail().is_some() => DetailTab::Diff,
                () if self.shows_whole_task => DetailTab::Plan,
                () if item.attempt.is_in_progress() => DetailTab::Log,
                () if self.first_claim_with_mark(ClaimMark::Wrong).is_some() => DetailTab::Evidence,
                () => DetailTab::Report,
            });
        }
    }

    /// Stops showing an item that has left the queue, whatever was last read of it.
    pub fn clear_loaded(&mut self) {
        self.loading = false;
        if self.loaded.take().is_some() {
            self.needs_layout = true;
        }
    }

    pub fn on_log_loaded(&mut self, tail: LogTail) {
        if self.tab() != DetailTab::Log || self.is_following_log() {
            (self.log, self.pending_log, self.needs_layout) = (Some(tail), None, true);
        } else {
            self.pending_log = Some(tail);
        }
    }

    pub fn is_following_log(&self) -> bool {
        self.scroll_target == ScrollTarget::End
    }

    /// The item as the operator saw it, if its files are otherwise now.
    pub fn outdated_detail(&self) -> Option<&AttemptDetail> {
        let now = &self.loaded.as_ref()?.detail;
        let differs = |then: &&AttemptDetail| then.digest != now.digest;
        [&self.first_seen, &self.seen_before_refusal]
            .into_iter()
            .flatten()
            .map(|then| &then.detail)
            .find(differs)
    }

    fn first_claim_with_mark(&self, mark: ClaimMark) -> Option<usize> {
        let evidence = self.loaded.as_ref()?.evidence.as_ref()?;
        evidence
            .claims()
            .iter()
            .position(|claim| claim.mark() == mark)
    }

    pub fn tab(&self) -> DetailTab {
        self.tab.unwrap_or(self.tabs()[0])
    }

    /// Only a task has a plan. On the Tasks screen it comes first.
    pub fn tabs(&self) -> Vec<DetailTab> {
        let planned = self
            .loaded
            .as_ref()
            .is_some_and(|reading| reading.detail.item.attempt.hub_task().is_some());
        let mut tabs: Vec<DetailTab> = DetailTab::ALL
            .iter()
            .copied()
            .filter(|tab| *tab != DetailTab::Plan || planned || self.shows_whole_task)
            .collect();
        tabs.rotate_right(self.shows_whole_task.into());
        tabs
    }

    pub fn open_tab(&mut self, tab: DetailTab) {
        let bundle = self.loaded.as_ref().map(|reading| &reading.detail.bundle);
        let deliverable = || {
            bundle?
                .files
                .iter()
                .position(|piece| Some(piece) == bundle.and_then(|b| b.deliverable()))
        };
        let part = match tab {
            DetailTab::Evidence => self
                .first_claim_with_mark(ClaimMark::Wrong)
                .or_else(|| self.first_claim_with_mark(ClaimMark::Doubt)),
            DetailTab::Files => deliverable(),
            _ => None,
        };
        (self.tab, self.scroll, self.needs_layout) = (Some(tab), 0, true);
        self.log = self.pending_log.take().or(self.log.take());
        (self.selected_part, self.scroll_target) = (
            part.unwrap_or(0),
            if tab == DetailTab::Log {
                ScrollTarget::End
            } else {
                ScrollTarget::SelectedPart
            },
        );
    }

    pub fn cycle_tab(&mut self, by: isize) {
        let tabs = self.tabs();
        let at = tabs.iter().position(|tab| *tab == self.tab()).unwrap_or(0);
        self.open_tab(tabs[wrapping_step(at, by, tabs.len())]);
    }

    pub fn select_part(&mut self, part: usize) {
        (self.selected_part, self.scroll_target, self.needs_layout) =
            (part, ScrollTarget::SelectedPart, true);
        if self.tab() != DetailTab::Evidence {
            self.scroll = 0;
        }
    }

    pub fn cycle_part(&mut self, by: isize) {
        if self.view.part_count > 1 {
            self.select_part(wrapping_step(self.selected_part, by, self.view.part_count));
        }
    }

    /// Scrolls while there is more of the picked part to see, and then picks the next one.
    pub fn scroll_or_select_part(&mut self, by: isize) {
        let (current, shown) = (
            &self.view.selected_lines,
            self.scroll..self.scroll + self.visible_rows,
        );
        let more = if by > 0 {
            current.end > shown.end
        } else {
            current.start < shown.start
        };
        match self
            .selected_part
            .checked_add_signed(by)
            .filter(|part| *part < self.view.part_count && !more)
        {
            Some(part) => self.select_part(part),
            None => self.scroll_by(by),
        }
    }

    pub fn scroll_by(&mut self, by: isize) {
        self.scroll = self.scroll.saturating_add_signed(by).min(self.max_scroll());
        self.scroll_target = if self.tab() == DetailTab::Log && self.scroll == self.max_scroll() {
            ScrollTarget::End
        } else {
            ScrollTarget::Unchanged
        };
        if let Some(tail) = self
            .pending_log
            .take_if(|_| self.scroll_target == ScrollTarget::End)
        {
            self.on_log_loaded(tail);
        }
    }

    fn max_scroll(&self) -> usize {
        self.view.body.len().saturating_sub(self.visible_rows)
    }

    pub fn set_view(&mut self, sheet: DetailView, height: usize) {
        (self.visible_rows, self.needs_layout) = (height.saturating_sub(sheet.head.len()), false);
        self.selected_part = self.selected_part.min(sheet.part_count.saturating_sub(1));
        self.view = sheet;
        let current = &self.view.selected_lines;
        self.scroll = match self.scroll_target {
            ScrollTarget::End => usize::MAX,
            ScrollTarget::SelectedPart => self
                .scroll
                .max(current.end.saturating_sub(self.visible_rows))
                .min(current.start),
            ScrollTarget::Unchanged => self.scroll,
        }
        .min(self.max_scroll());
    }

    /// The file that copying, opening and editing are about: the picked one, or else the deliverable.
    pub fn selected_file(&self) -> Option<&BundleFile> {
        let bundle = &self.loaded.as_ref()?.detail.bundle;
        if self.tab() == DetailTab::Files {
            bundle.files.get(self.selected_part)
        } else {
            bundle.deliverable()
        }
    }
}

/// A step through `len` places that goes round at the ends.
pub fn wrapping_step(at: usize, by: isize, len: usize) -> usize {
    (at + len).saturating_add_signed(by) % len.max(1)
}
