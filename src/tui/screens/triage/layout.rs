//! How the Triage screen's panes share its height. The lists of attempts keep their heights as work
//! comes and goes, so that nothing jumps.

use super::{ATTEMPTS, HOLDS, MATRIX, PROBLEMS, VERDICTS};
use crate::tui::geometry::frame_rows;
use crate::tui::screen::PaneRef;
use crate::tui::state::App;

/// In a body that is shorter than this, the focused pane takes rows from the others.
const MIN_TALL_HEIGHT: u16 = 34;
const FOCUS_EXTRA_WEIGHT: usize = 6;

struct PaneShare {
    pane: PaneRef,
    weight: usize,
    max_rows: usize,
    rows: u16,
}

impl PaneShare {
    fn new(pane: PaneRef, weight: usize, max_rows: usize) -> Self {
        Self {
            pane,
            weight,
            max_rows,
            rows: 1,
        }
    }

    fn height(&self) -> u16 {
        frame_rows(self.pane) + self.rows
    }
}

/// Gives each pane one row, and deals out the rest of `total_height` by weight.
pub fn pane_heights(app: &App, total_height: u16) -> Vec<(PaneRef, u16)> {
    let mut shares = initial_shares(app, total_height < MIN_TALL_HEIGHT);
    let used_height: u16 = shares.iter().map(PaneShare::height).sum();
    for _ in used_height..total_height {
        let emptiest = shares
            .iter_mut()
            .filter(|share| usize::from(share.rows) < share.max_rows)
            .min_by_key(|share| usize::from(share.rows) * 1000 / share.weight);
        if let Some(share) = emptiest {
            share.rows += 1;
        }
    }
    shares
        .iter()
        .map(|share| (share.pane, share.height()))
        .collect()
}

fn initial_shares(app: &App, is_short: bool) -> Vec<PaneShare> {
    let matrix_weight = if is_short { 2 } else { 3 };
    let mut shares = vec![
        PaneShare::new(HOLDS, 4, usize::MAX),
        PaneShare::new(ATTEMPTS, 4, usize::MAX),
        PaneShare::new(VERDICTS, 2, usize::MAX),
        PaneShare::new(MATRIX, matrix_weight, MATRIX.row_count(app)),
    ];
    if app.is_pane_visible(PROBLEMS) {
        shares.push(PaneShare::new(PROBLEMS, 1, PROBLEMS.row_count(app)));
    }

    if is_short
        && app.pane != HOLDS
        && let Some(focused) = shares.iter_mut().find(|share| share.pane == app.pane)
    {
        focused.weight += FOCUS_EXTRA_WEIGHT;
    }
    shares
}
