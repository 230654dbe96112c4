//! The state of the detail: its subject, what has been loaded for it, its tab, how far it is
//! scrolled, and what the operator has seen of it.
//!
//! A *part* is one of the things that a tab lets the operator select: a claim, file or comparison.

use std::ops::Range;
use std::sync::Arc;

use super::DetailTab;
use super::search::DetailSearch;
use crate::base::phrase::Phrase;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::HoldKind;
use crate::evidence::ClaimMark;
use crate::queue::bundle::BundleFile;
use crate::tui::detail::{DetailView, DiffPosition};
use crate::tui::diff::Comparison;
use crate::tui::message::{DetailUpdate, LoadedAttempt, LoadedTask, LogTail};
use crate::tui::screens::RowId;

/// What is scrolled to has this many lines above it.
const LINES_ABOVE_TARGET: usize = 2;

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
    pub comparisons: Option<Arc<Vec<Comparison>>>,
    pub log: Option<LogTail>,
    /// The newest end of the log, which waits while the operator reads further up.
    pending_log: Option<LogTail>,
    tab: Option<DetailTab>,
    /// The tab that the operator has picked, on which the next subject opens too.
    chosen_tab: Option<DetailTab>,
    /// Whether the subject is the answer to a person's rework, and so opens on what has changed.
    pub answers_rework: bool,
    /// The claim, file or comparison that is selected.
    pub selected_part: usize,
    /// The index of the selected sentence or line. The Evidence tab selects by `selected_part` alone.
    pub selected_passage: Option<usize>,
    pub search: Option<DetailSearch>,
    pub scroll: usize,
    /// A diff is scrolled by this, and not by `scroll`.
    pub diff_position: DiffPosition,
    pub view: DetailView,
    /// How many lines of the view's body are in view.
    pub visible_rows: usize,
    pub needs_layout: bool,
    /// Where to scroll once the view is laid out again.
    pub scroll_target: ScrollTarget,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScrollTarget {
    #[default]
    Unchanged,
    SelectedPart,
    SelectedPassage,
    End,
}

impl DetailState {
    pub fn set_subject(&mut self, subject: Option<RowId>, shows_whole_task: bool) {
        let loading = matches!(subject, Some(RowId::Attempt(_)));
        // Report is where reading starts anyway, and a running attempt should still open on its log.
        let keeps_tab =
            self.chosen_tab != Some(DetailTab::Report) && shows_whole_task == self.shows_whole_task;
        *self = Self {
            chosen_tab: if keeps_tab { self.chosen_tab } else { None },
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
        let answers_rework = self.answers_rework;
        self.set_subject(subject, self.shows_whole_task);
        self.answers_rework = answers_rework;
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
            self.open_tab(self.most_useful_tab(&loaded));
        }
    }

    fn most_useful_tab(&self, loaded: &LoadedAttempt) -> DetailTab {
        let item = &loaded.detail.item;
        let has_changes_to_judge = item.hold.as_ref().is_some_and(|hold| {
            let is_about_the_work = hold.kind != HoldKind::Question;
            (loaded.changes.is_some() && hold.approval_releases)
                || (self.answers_rework && is_about_the_work)
        });
        if self.outdated_detail().is_some() {
            DetailTab::Diff
        } else if let Some(tab) = self.chosen_tab
            && self.tabs().contains(&tab)
        {
            tab
        } else if self.shows_whole_task {
            DetailTab::Plan
        } else if item.attempt.is_in_progress() {
            DetailTab::Log
        } else if has_changes_to_judge {
            DetailTab::Diff
        } else {
            DetailTab::Report
        }
    }

    /// Whether what the open tab shows is still being read.
    pub fn is_loading(&self) -> bool {
        let awaits_diff =
            self.loaded.is_some() && self.tab() == DetailTab::Diff && self.comparisons.is_none();
        self.loading || awaits_diff
    }

    pub fn forget_chosen_tab(&mut self) {
        self.chosen_tab = None;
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
    pub fn outdated_detail(&self) -> Option<&Arc<AttemptDetail>> {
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
        self.tab.or(self.chosen_tab).unwrap_or(self.tabs()[0])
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

    /// Opens a tab that the operator has asked for.
    pub fn choose_tab(&mut self, tab: DetailTab) {
        self.chosen_tab = Some(tab);
        self.open_tab(tab);
    }

    pub fn open_tab(&mut self, tab: DetailTab) {
        self.tab = Some(tab);
        self.selected_passage = None;
        self.search = None;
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
        self.choose_tab(tabs[wrapping_step(index, by, tabs.len())]);
    }

    pub fn select_part(&mut self, part: usize) {
        self.selected_part = part;
        self.selected_passage = None;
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
        if let Some(window) = &self.view.window {
            let parts = &window.parts;
            if step > 0 && window.is_at_end && parts.end < self.view.part_count {
                self.select_part(parts.end);
            } else if step < 0 && window.top == DiffPosition::default() && parts.start > 0 {
                self.select_part(parts.start - 1);
            } else {
                self.scroll_by(step);
            }
            return;
        }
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
        if self.view.window.is_some() {
            return self.scroll_diff_by(lines);
        }
        let max_scroll = self.max_scroll();
        self.scroll = self.scroll.saturating_add_signed(lines).min(max_scroll);
        if self.tab() == DetailTab::Log && self.scroll == max_scroll {
            self.scroll_target = ScrollTarget::End;
            self.show_pending_log();
        } else {
            self.scroll_target = ScrollTarget::Unchanged;
        }
    }

    fn scroll_diff_by(&mut self, lines: isize) {
        // A jump to either end must not walk over every row on the way.
        match lines {
            isize::MAX => self.diff_position.row = usize::MAX,
            _ if lines == -isize::MAX => self.diff_position = DiffPosition::default(),
            _ => self.diff_position.offset += lines,
        }
        self.scroll_target = ScrollTarget::Unchanged;
        self.needs_layout = true;
    }

    fn max_scroll(&self) -> usize {
        self.view.body.len().saturating_sub(self.visible_rows)
    }

    /// Takes a view that has just been laid out for `height` lines, and scrolls it.
    pub fn set_view(&mut self, view: DetailView, height: usize) {
        self.visible_rows = height.saturating_sub(view.head.len());
        self.selected_part = self.selected_part.min(view.part_count.saturating_sub(1));
        if let Some(window) = &view.window {
            self.diff_position = window.top;
            self.selected_part = window.selected_part;
        }
        self.view = view;
        self.needs_layout = false;

        let scroll = match self.scroll_target {
            ScrollTarget::End => usize::MAX,
            ScrollTarget::SelectedPart => {
                let part_lines = &self.view.selected_lines;
                let scroll_to_show_end = part_lines.end.saturating_sub(self.visible_rows);
                self.scroll.max(scroll_to_show_end).min(part_lines.start)
            }
            ScrollTarget::SelectedPassage => self.scroll_to_show(&self.view.selected_lines),
            ScrollTarget::Unchanged => self.scroll,
        };
        self.scroll = scroll.min(self.max_scroll());
    }

    /// Returns the present scroll if all of `lines` are in view, and else one that has them near the top.
    pub(super) fn scroll_to_show(&self, lines: &Range<usize>) -> usize {
        if lines.start >= self.scroll && lines.end <= self.scroll + self.visible_rows {
            return self.scroll;
        }
        let spare_rows = self.visible_rows.saturating_sub(lines.len());
        lines
            .start
            .saturating_sub(spare_rows.min(LINES_ABOVE_TARGET))
            .min(self.max_scroll())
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
