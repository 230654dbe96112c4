//! How the Triage screen's panes share its height. The focused pane and the queue get the room that
//! their rows need, and a pane for which none is left shrinks to its title.

use super::{ATTEMPTS, HOLDS, MATRIX, PROBLEMS, VERDICTS};
use crate::tui::geometry::frame_rows;
use crate::tui::screen::PaneRef;
use crate::tui::state::App;

/// A pane is not opened for fewer of its rows than this.
const MIN_OPEN_ROWS: usize = 2;

/// The heights that have been given out so far, and how many lines are left.
struct Shares<'a> {
    app: &'a App,
    heights: Vec<(PaneRef, u16)>,
    spare: u16,
}

pub fn pane_heights(app: &App, total_height: u16) -> Vec<(PaneRef, u16)> {
    let mut panes = vec![HOLDS, ATTEMPTS, VERDICTS, MATRIX, PROBLEMS];
    panes.retain(|pane| app.is_pane_visible(*pane));
    let mut shares = Shares {
        app,
        heights: panes.iter().map(|pane| (*pane, 1)).collect(),
        spare: total_height.saturating_sub(panes.len() as u16),
    };

    // The focused pane, the queue and any problems are open whatever else has to shrink.
    for pane in [app.pane, HOLDS, PROBLEMS] {
        shares.grow(pane, frame_rows(pane) + 1);
    }
    let focused_limit = if app.pane == HOLDS {
        total_height - total_height.div_ceil(4)
    } else {
        total_height / 2
    };
    shares.grow(app.pane, focused_limit);
    shares.grow(HOLDS, total_height / 4);
    for pane in [ATTEMPTS, VERDICTS, MATRIX] {
        shares.open_if_room(pane);
    }

    // The rest goes round the open panes that have more to show, a line at a time.
    for _ in 0..shares.spare {
        for pane in &panes {
            let height = shares.height(*pane);
            if height > 1 {
                shares.grow(*pane, height + 1);
            }
        }
    }
    let spare = shares.spare;
    let mut heights = shares.heights;
    heights[0].1 += spare;
    heights
}

impl Shares<'_> {
    fn height(&self, pane: PaneRef) -> u16 {
        let share = self.heights.iter().find(|(other, _)| *other == pane);
        share.map_or(0, |(_, height)| *height)
    }

    /// The height at which a pane shows `rows` rows, or all that it has if those are fewer.
    fn height_for(&self, pane: PaneRef, rows: usize) -> u16 {
        let rows = pane.row_count(self.app).clamp(1, rows);
        frame_rows(pane).saturating_add(u16::try_from(rows).unwrap_or(u16::MAX))
    }

    /// Makes a pane taller, up to `limit`, as far as it has rows to show and there is room.
    fn grow(&mut self, pane: PaneRef, limit: u16) {
        let wanted = self.height_for(pane, usize::MAX).min(limit);
        if let Some((_, height)) = self.heights.iter_mut().find(|(other, _)| *other == pane) {
            let added = wanted.saturating_sub(*height).min(self.spare);
            *height += added;
            self.spare -= added;
        }
    }

    fn open_if_room(&mut self, pane: PaneRef) {
        let wanted = self.height_for(pane, MIN_OPEN_ROWS);
        if wanted.saturating_sub(self.height(pane)) <= self.spare {
            self.grow(pane, wanted);
        }
    }
}
