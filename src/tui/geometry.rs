//! Where each part of the screen lies.

use ratatui::layout::{Margin, Rect};

use super::screen::PaneRef;
use super::state::App;

/// On a narrower screen the detail takes the whole width while it has the focus.
const MIN_WIDE_WIDTH: u16 = 120;
/// On a narrower one still, the panes and the detail take turns.
const MIN_SPLIT_WIDTH: u16 = 72;
/// A shorter screen has no row to spare for the names of the screens.
const MIN_TWO_ROW_HEADER_HEIGHT: u16 = 20;
/// Beside the detail, the panes take two fifths of the width, within these limits.
const MIN_PANE_WIDTH: u16 = 40;
const MAX_PANE_WIDTH: u16 = 64;

#[derive(Default)]
pub struct ScreenLayout {
    pub header: Rect,
    /// A row for the screens' names, where the header is too narrow for both them and the status.
    pub screen_tabs: Option<Rect>,
    pub body: Rect,
    pub footer: Rect,
    pub panes: Vec<(PaneRef, Rect)>,
    pub detail: Rect,
}

/// How a screen divides the body, which is everything between the header and the footer.
pub struct BodyLayout {
    pub panes: Vec<(PaneRef, Rect)>,
    pub detail: Rect,
}

impl BodyLayout {
    /// Stacks panes of the given heights on the left, and gives the rest to the detail.
    pub fn side_by_side(app: &App, body: Rect, heights: &[(PaneRef, u16)]) -> Self {
        let width = pane_width(app, body.width);
        let mut panes = Vec::new();
        let mut y = body.y;
        for &(pane, height) in heights {
            let area = Rect::new(body.x, y, width, height).intersection(body);
            if !area.is_empty() {
                panes.push((pane, area));
            }
            y += height;
        }
        let detail = Rect {
            x: width,
            width: body.width.saturating_sub(width),
            ..body
        };
        Self { panes, detail }
    }
}

fn pane_width(app: &App, body_width: u16) -> u16 {
    if app.zoomed || (app.detail_focused && body_width < MIN_WIDE_WIDTH) {
        0
    } else if body_width < MIN_SPLIT_WIDTH {
        body_width
    } else {
        (body_width / 5 * 2).clamp(MIN_PANE_WIDTH, MAX_PANE_WIDTH)
    }
}

/// How many lines of a pane are taken by its two borders and its heading.
pub fn frame_rows(pane: PaneRef) -> u16 {
    2 + pane.heading_rows()
}

impl ScreenLayout {
    pub fn compute(app: &App, terminal: Rect) -> Self {
        let row_at = |y| Rect::new(terminal.x, y, terminal.width, 1).intersection(terminal);
        let mut body = terminal.inner(Margin::new(0, 1));
        let mut screen_tabs = None;
        if terminal.width < MIN_WIDE_WIDTH && terminal.height >= MIN_TWO_ROW_HEADER_HEIGHT {
            screen_tabs = Some(row_at(1));
            body.y += 1;
            body.height -= 1;
        }
        let BodyLayout { panes, detail } = app.screen.layout(app, body);
        Self {
            header: row_at(0),
            screen_tabs,
            body,
            footer: row_at(terminal.height.saturating_sub(1)),
            panes,
            detail,
        }
    }

    /// How many rows of a pane are in view.
    pub fn visible_rows(&self, pane: PaneRef) -> usize {
        match self.panes.iter().find(|(other, _)| *other == pane) {
            Some((_, area)) => area.height.saturating_sub(frame_rows(pane)).into(),
            None => 0,
        }
    }

    /// The part of the detail that holds text.
    pub fn detail_text_area(&self) -> Rect {
        self.detail.inner(Margin::new(2, 1))
    }

    /// A box in the middle of the body.
    pub fn centred_box(&self, width: u16, height: u16) -> Rect {
        let width = width.min(self.body.width);
        let height = height.min(self.body.height);
        Rect::new(
            (self.body.width - width) / 2,
            self.body.y + (self.body.height - height) / 2,
            width,
            height,
        )
    }

    /// A box at the foot of the body, so that the text above a dialog stays in view.
    pub fn bottom_box(&self, height: u16) -> Rect {
        let parent = if self.body.width < MIN_WIDE_WIDTH {
            self.body
        } else {
            self.detail
        };
        let height = height.min(parent.height);
        Rect {
            y: parent.bottom() - height,
            height,
            ..parent
        }
    }
}
