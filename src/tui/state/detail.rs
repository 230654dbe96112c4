//! The state of the detail: its subject, what has been loaded for it, its tab, how far it is
//! scrolled, and what the operator has seen of it.
//!
//! A *part* is one of the things that a tab lets the operator select: a claim, file or comparison.

use std::sync::Arc;

use super::DetailTab;
use crate::base::phrase::Phrase;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::evidence::ClaimMark;
use crate::queue::bundle::BundleFile;
use crate::queue::item::QueueItem;
use crate::tui::detail::DetailView;
use crate::tui::message::{CompareRelation, DetailUpdate, LoadedAttempt, LoadedTask, LogTail};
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
    /// The claim, file or comparison that is selected.
    pub selected_part: usize,
    pub scroll: usize,
    pub view: DetailView,
    /// How many lines of the view's body are in view.
    pub visible_rows: usize,
    pub needs_layout: bool,
    /// Where to scroll once the view is laid out again.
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
    pub fn set_subject(&mut self, subject: Option<RowId>, shows_whole_task: bool) {
        let loading = matches!(subject, Some(RowId::Attempt(_)));
        *self = Self {
            subject,
            shows_whole_task,
            loading,
            serial: self.serial + 1,
            needs_layout: true,
            ..Self::default()
        };
    }

    /// Loads the subject again after a refused decision, to show how it differs from what was seen.
    pub fn reload(&mut self) {
        let subject = self.subject.take();
        let first_seen = self.first_seen.take();
        self.set_subject(subject, self.shows_whole_task);
        self.seen_before_refusal = first_seen;
    }

    pub fn apply_update(&mut self, update: DetailUpdate) {
        match update {
            DetailUpdate::Attempt(Ok(loaded)) => self.on_attempt_loaded(loaded),
            DetailUpdate::Attempt(Err(error)) => {
                self.loading = false;
                self.loaded = None;
                self.load_error = Some(error.cause);
            }
            DetailUpdate::Comparisons(comparisons) => self.comparisons = Some(comparisons),
            DetailUpdate::Task(task) => self.task = Some(task),
            DetailUpdate::Log(tail) => {
                if self.tab() == DetailTab::Log && !self.is_following_log() {
                    self.pending_log = Some(tail);
                    return;
                }
                self.log = Some(tail);
                self.pending_log = None;
            }
        }
        self.needs_layout = true;
    }

    fn on_attempt_loaded(&mut self, loaded: Arc<LoadedAttempt>) {
        self.loading = false;
        self.loaded = Some(loaded.clone());
        self.load_error = None;

        let item = &loaded.detail.item;
        if item.hold.is_none() {
            self.first_seen = None;
        } else if self.first_seen.is_none() && item.open_hold().is_some() {
            self.first_seen = Some(loaded.clone());
        }
        if self.tab.is_none() {
            self.open_tab(self.most_useful_tab(item));
        }
    }

    fn most_useful_tab(&self, item: &QueueItem) -> DetailTab {
        if self.outdated_detail().is_some() {
            DetailTab::Diff
        } else if self.shows_whole_task {
            DetailTab::Plan
        } else if item.attempt.is_in_progress() {
            DetailTab::Log
        } else if self.first_claim_with_mark(ClaimMark::Wrong).is_some() {
            DetailTab::Evidence
        } else {
            DetailTab::Report
        }
    }

    /// Stops showing an item that has left the queue, whatever was last read of it.
    pub fn clear_loaded(&mut self) {
        self.loading = false;
        if self.loaded.take().is_some() {
            self.needs_layout = true;
        }
    }

    fn show_pending_log(&mut self) {
        if let Some(tail) = self.pending_log.take() {
            self.log = Some(tail);
            self.needs_layout = true;
        }
    }

    pub fn is_following_log(&self) -> bool {
        self.scroll_target == ScrollTarget::End
    }

    /// Returns the attempt as the operator saw it, if its files have changed since.
    pub fn outdated_detail(&self) -> Option<&AttemptDetail> {
        let current = &self.loaded.as_ref()?.detail;
        for earlier in [&self.first_seen, &self.seen_before_refusal] {
            if let Some(earlier) = earlier
                && earlier.detail.digest != current.digest
            {
                return Some(&earlier.detail);
            }
        }
        None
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

    /// Only a task has a plan. Its tab comes first if the subject stands for the whole task.
    pub fn tabs(&self) -> Vec<DetailTab> {
        let mut tabs = DetailTab::ALL.to_vec();
        tabs.retain(|tab| *tab != DetailTab::Plan);
        if self.shows_whole_task {
            tabs.insert(0, DetailTab::Plan);
        } else if let Some(loaded) = &self.loaded
            && loaded.detail.item.attempt.hub_task().is_some()
        {
            tabs.push(DetailTab::Plan);
        }
        tabs
    }

    pub fn open_tab(&mut self, tab: DetailTab) {
        self.tab = Some(tab);
        self.selected_part = self.most_useful_part(tab).unwrap_or(0);
        self.scroll = 0;
        self.scroll_target = match tab {
            DetailTab::Log => ScrollTarget::End,
            _ => ScrollTarget::SelectedPart,
        };
        self.show_pending_log();
        self.needs_layout = true;
    }

    /// The Evidence tab opens on the worst claim, and the Files tab on the deliverable.
    fn most_useful_part(&self, tab: DetailTab) -> Option<usize> {
        match tab {
            DetailTab::Evidence => self
                .first_claim_with_mark(ClaimMark::Wrong)
                .or_else(|| self.first_claim_with_mark(ClaimMark::Doubt)),
            DetailTab::Files => {
                let bundle = &self.loaded.as_ref()?.detail.bundle;
                let deliverable = bundle.deliverable()?;
                bundle.files.iter().position(|file| file == deliverable)
            }
            _ => None,
        }
    }

    pub fn cycle_tab(&mut self, by: isize) {
        let tabs = self.tabs();
        let index = tabs.iter().position(|tab| *tab == self.tab()).unwrap_or(0);
        self.open_tab(tabs[wrapping_step(index, by, tabs.len())]);
    }

    pub fn select_part(&mut self, part: usize) {
        self.selected_part = part;
        self.scroll_target = ScrollTarget::SelectedPart;
        self.needs_layout = true;
        // The Evidence tab shows all of its parts at once. The others show only the selected one.
        if self.tab() != DetailTab::Evidence {
            self.scroll = 0;
        }
    }

    pub fn cycle_part(&mut self, by: isize) {
        if self.view.part_count > 1 {
            self.select_part(wrapping_step(self.selected_part, by, self.view.part_count));
        }
    }

    /// Scrolls while there is more of the selected part to see, and then selects the next part.
    pub fn scroll_or_select_part(&mut self, step: isize) {
        let part_lines = &self.view.selected_lines;
        let has_more_to_see = if step > 0 {
            part_lines.end > self.scroll + self.visible_rows
        } else {
            part_lines.start < self.scroll
        };
        match self.selected_part.checked_add_signed(step) {
            Some(next) if next < self.view.part_count && !has_more_to_see => self.select_part(next),
            _ => self.scroll_by(step),
        }
    }

    /// Scrolling to the end of the log starts following it again.
    pub fn scroll_by(&mut self, lines: isize) {
        let max_scroll = self.max_scroll();
        self.scroll = self.scroll.saturating_add_signed(lines).min(max_scroll);
        if self.tab() == DetailTab::Log && self.scroll == max_scroll {
            self.scroll_target = ScrollTarget::End;
            self.show_pending_log();
        } else {
            self.scroll_target = ScrollTarget::Unchanged;
        }
    }

    fn max_scroll(&self) -> usize {
        self.view.body.len().saturating_sub(self.visible_rows)
    }

    /// Takes a view that has just been laid out for `height` lines, and scrolls it.
    pub fn set_view(&mut self, view: DetailView, height: usize) {
        self.visible_rows = height.saturating_sub(view.head.len());
        self.selected_part = self.selected_part.min(view.part_count.saturating_sub(1));
        self.view = view;
        self.needs_layout = false;

        let scroll = match self.scroll_target {
            ScrollTarget::End => usize::MAX,
            ScrollTarget::SelectedPart => {
                let part_lines = &self.view.selected_lines;
                let scroll_to_show_end = part_lines.end.saturating_sub(self.visible_rows);
                self.scroll.max(scroll_to_show_end).min(part_lines.start)
            }
            ScrollTarget::Unchanged => self.scroll,
        };
        self.scroll = scroll.min(self.max_scroll());
    }

    /// The file that copying, opening and editing are about: the selected one, or else the deliverable.
    pub fn selected_file(&self) -> Option<&BundleFile> {
        let bundle = &self.loaded.as_ref()?.detail.bundle;
        if self.tab() == DetailTab::Files {
            bundle.files.get(self.selected_part)
        } else {
            bundle.deliverable()
        }
    }
}

/// Moves `index` by `step` in a list of `len` items, and wraps round at the ends.
pub fn wrapping_step(index: usize, step: isize, len: usize) -> usize {
    (index + len).saturating_add_signed(step) % len.max(1)
}
