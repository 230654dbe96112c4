//! Selecting a passage of the detail: the next sentence or line, or the next doubt.

use super::detail::ScrollTarget;
use super::{App, DetailState, DetailTab};
use crate::evidence::{Claim, ClaimMark};
use crate::tui::detail::PassageSpot;

impl DetailState {
    fn selected_index(&self) -> Option<usize> {
        match self.tab() {
            DetailTab::Evidence => Some(self.selected_part),
            _ => self.selected_passage,
        }
    }

    /// Returns the passages of which something is on the screen.
    pub fn visible_passages(&self) -> impl Iterator<Item = &PassageSpot> {
        let end = self.scroll + self.visible_rows;
        self.view.passages.iter().filter(move |spot| {
            let lines = spot.lines();
            lines.start < end && lines.end > self.scroll
        })
    }

    /// Returns the selected passage, unless it has been scrolled away. A key never acts on what the
    /// operator cannot see.
    pub fn selected_spot(&self) -> Option<&PassageSpot> {
        let index = self.selected_index()?;
        let spot = self.view.passages.iter().find(|spot| spot.index == index)?;
        // A passage's notes stand for it while they are being read.
        let lines = match self.view.window {
            Some(_) => spot.lines(),
            None => self.view.selected_lines.clone(),
        };
        if lines.start < self.scroll + self.visible_rows && lines.end > self.scroll {
            Some(spot)
        } else {
            None
        }
    }

    /// Returns the claims of the selected passage.
    pub fn selected_claims(&self) -> Vec<&Claim> {
        let (Some(loaded), Some(spot)) = (&self.loaded, self.selected_spot()) else {
            return Vec::new();
        };
        spot.claims
            .iter()
            .filter_map(|index| loaded.claims().get(*index))
            .collect()
    }

    pub fn select_passage(&mut self, index: usize) {
        if self.tab() == DetailTab::Evidence {
            return self.select_part(index);
        }
        self.selected_passage = Some(index);
        self.scroll_target = ScrollTarget::SelectedPassage;
        self.needs_layout = true;
    }

    pub fn clear_selected_passage(&mut self) {
        self.selected_passage = None;
        self.scroll_target = ScrollTarget::Unchanged;
        self.needs_layout = true;
    }

    /// Selects the passage after or before the selected one, or else the first in view. Returns false
    /// if there is none.
    pub fn step_passage(&mut self, step: isize) -> bool {
        let next = match self.selected_spot() {
            None => self.visible_passages().next().map(|spot| spot.index),
            Some(spot) if self.view.window.is_some() => spot.index.checked_add_signed(step),
            Some(selected) => {
                let spots = &self.view.passages;
                let position = spots.partition_point(|spot| spot.index < selected.index);
                let next = position
                    .checked_add_signed(step)
                    .and_then(|next| spots.get(next));
                next.map(|spot| spot.index)
            }
        };
        match next {
            Some(index) if index < self.view.passage_count => self.select_passage(index),
            _ => return false,
        }
        true
    }

    /// Selects the next or the previous doubt or hunk, counting from the selection or else from the
    /// top of the view. It wraps round at the ends.
    fn step_stop(&mut self, step: isize) {
        let stops = &self.view.stops;
        let top = self.visible_passages().next().map_or(0, |spot| spot.index);
        let next = match self.selected_spot() {
            Some(spot) if step > 0 => stops.iter().find(|stop| **stop > spot.index),
            Some(spot) => stops.iter().rfind(|stop| **stop < spot.index),
            None if step > 0 => stops.iter().find(|stop| **stop >= top),
            None => stops.iter().rfind(|stop| **stop < top),
        };
        let wrapped = if step > 0 {
            stops.first()
        } else {
            stops.last()
        };
        if let Some(&index) = next.or(wrapped) {
            self.select_passage(index);
        }
    }

    pub fn has_doubts(&self) -> bool {
        let mut claims = self.loaded.iter().flat_map(|loaded| loaded.claims());
        claims.any(|claim| claim.mark() != ClaimMark::Ok)
    }
}

impl App {
    /// A tab that shows no doubt gives way to the Report tab, which shows them all.
    pub(super) fn go_to_doubt(&mut self, step: isize) {
        if self.detail.view.stops.is_empty() {
            self.open_report_now();
        }
        self.detail.search = None;
        self.detail.step_stop(step);
    }

    /// Opens the Report tab and lays it out, so that its passages can be selected at once.
    pub(super) fn open_report_now(&mut self) {
        // On a very narrow screen the detail is shown only while it has the focus.
        if self.layout.detail_text_area().is_empty() {
            self.detail_focused = true;
        }
        self.detail.open_tab(DetailTab::Report);
        self.update_derived_state();
    }
}
