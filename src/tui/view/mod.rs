//! Draws the console's state as a frame. Drawing changes no state and does no I/O.
//!
//! [`draw`] returns a [`RenderedFrame`]: the cells, the cursor, and what a click on each cell hits.
//! Every part of the screen is drawn by a method of [`Canvas`], whose basic operations are in
//! `canvas`. The parts are the `header`, the `panes` on the left, the `detail` on the right, the
//! `overlays` (with the command `menu`), the `banner` and the `footer`.

mod banner;
mod canvas;
mod detail;
mod footer;
mod header;
mod menu;
mod overlays;
mod panes;
mod passages;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::message::HitTarget;
use super::state::App;
use super::theme::Tone;
use crate::base::phrase::say;
use canvas::Canvas;

/// A smaller screen has no room for the panes.
const MIN_SCREEN_WIDTH: u16 = 40;
const MIN_SCREEN_HEIGHT: u16 = 16;

/// Draws the whole screen. A part that is drawn later covers the earlier ones.
pub fn draw(app: &App, screen: Rect) -> RenderedFrame {
    let mut canvas = Canvas::new(app, screen);
    if screen.width < MIN_SCREEN_WIDTH || screen.height < MIN_SCREEN_HEIGHT {
        let warning = say!(
            "header.small",
            width = MIN_SCREEN_WIDTH,
            height = MIN_SCREEN_HEIGHT
        );
        canvas.draw_span(screen, app.appearance.phrase_span(&warning, Tone::Warn));
        return canvas.frame;
    }

    canvas.draw_header();
    for (pane, area) in &app.layout.panes {
        canvas.draw_pane(*pane, *area);
    }
    canvas.draw_detail();
    canvas.draw_overlay();
    canvas.draw_banner();
    canvas.draw_footer();
    canvas.frame
}

pub struct RenderedFrame {
    pub buffer: Buffer,
    /// The cursor is shown only in a text field.
    pub cursor: Option<Position>,
    /// Where two areas overlap, the later one lies on top.
    hit_targets: Vec<(Rect, HitTarget)>,
}

impl RenderedFrame {
    /// Returns the topmost target at a position, or `Overlay` where there is nothing to click.
    pub fn hit_target_at(&self, position: Position) -> HitTarget {
        self.hit_targets
            .iter()
            .rfind(|(area, _)| area.contains(position))
            .map_or(HitTarget::Overlay, |(_, target)| target.clone())
    }
}
