//! Where each part of the screen lies. Panes do not grow or shrink as work comes and goes.

use ratatui::layout::{Margin, Rect};

use super::state::{Pane, ScreenId};

/// On a narrower screen the detail takes the whole width while it has the keys.
const MIN_WIDE_WIDTH: u16 = 120;
/// On a narrower one still, the panes and the detail take turns.
const MIN_SPLIT_WIDTH: u16 = 72;
/// On a lower screen the pane that has the keys takes rows from the others.
const MIN_TALL_HEIGHT: u16 = 34;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScreenLayout {
    pub header: Rect,
    pub body: Rect,
    pub footer: Rect,
    pub panes: Vec<(Pane, Rect)>,
    pub detail: Rect,
}

pub struct LayoutInput {
    pub screen: ScreenId,
    pub pane: Pane,
    pub detail_focused: bool,
    pub zoomed: bool,
    pub routing_rows: usize,
    pub problem_count: Option<usize>,
}

impl ScreenLayout {
    pub fn compute(screen: Rect, needs: &LayoutInput) -> Self {
        let row = |y: u16| {
            Rect {
                y,
                height: 1,
                ..screen
            }
            .intersection(screen)
        };
        let body = screen.inner(Margin::new(0, 1));
        let (header, footer) = (row(0), row(screen.height.saturating_sub(1)));
        if needs.screen == ScreenId::Routing && !needs.zoomed {
            let rows = u16::try_from(needs.routing_rows.max(1))
                .unwrap_or(u16::MAX)
                .saturating_add(non_entry_rows(Pane::Routing));
            let matrix = Rect {
                height: rows.min(body.height / 2),
                ..body
            };
            let detail = Rect {
                y: matrix.bottom(),
                height: body.height - matrix.height,
                ..body
            };
            return Self {
                header,
                body,
                footer,
                panes: vec![(Pane::Routing, matrix)],
                detail,
            };
        }
        let left = match screen.width {
            width if needs.zoomed || (needs.detail_focused && width < MIN_WIDE_WIDTH) => 0,
            width if width < MIN_SPLIT_WIDTH => width,
            width => (width / 5 * 2).clamp(40, 64),
        };
        let mut y = body.y;
        let place = |(pane, height)| {
            y += height;
            (
                pane,
                Rect {
                    y: y - height,
                    width: left,
                    height,
                    ..body
                }
                .intersection(body),
            )
        };
        Self {
            header,
            footer,
            panes: pane_heights(body.height, needs)
                .into_iter()
                .map(place)
                .filter(|(_, area)| !area.is_empty())
                .collect(),
            detail: Rect {
                x: left,
                width: body.width.saturating_sub(left),
                ..body
            },
            body,
        }
    }

    /// How many entries of a pane are in view.
    pub fn visible_rows(&self, pane: Pane) -> usize {
        let area = self.panes.iter().find(|(known, _)| *known == pane);
        area.map_or(0, |(_, area)| {
            area.height.saturating_sub(non_entry_rows(pane)).into()
        })
    }

    /// The part of the detail that holds text.
    pub fn detail_text_area(&self) -> Rect {
        self.detail.inner(Margin::new(2, 1))
    }

    /// A box in the middle of the body.
    pub fn centred_box(&self, width: u16, height: u16) -> Rect {
        let (width, height) = (width.min(self.body.width), height.min(self.body.height));
        Rect::new(
            (self.body.width - width) / 2,
            self.body.y + (self.body.height - height) / 2,
            width,
            height,
        )
    }

    /// A box at the foot of the body, which leaves what it is about in view.
    pub fn bottom_box(&self, height: u16) -> Rect {
        let over = if self.body.width < MIN_WIDE_WIDTH {
            self.body
        } else {
            self.detail
        };
        let height = height.min(over.height);
        Rect {
            y: over.bottom() - height,
            height,
            ..over
        }
    }
}

/// The rows of a pane that hold no entry: its borders, and the matrix's names of agents.
fn non_entry_rows(pane: Pane) -> u16 {
    if pane == Pane::Routing { 3 } else { 2 }
}

/// Each pane gets one entry, and the rest are dealt out by weight.
fn pane_heights(total: u16, needs: &LayoutInput) -> Vec<(Pane, u16)> {
    if matches!(
        needs.screen,
        ScreenId::Tasks | ScreenId::Memory | ScreenId::Schedule | ScreenId::Audit
    ) {
        return vec![(needs.pane, total)];
    }
    let shares = [
        Some((Pane::Needs, 4, usize::MAX)),
        Some((Pane::Attempts, 4, usize::MAX)),
        Some((Pane::Verdicts, 2, usize::MAX)),
        Some((
            Pane::Routing,
            if total < MIN_TALL_HEIGHT { 2 } else { 3 },
            needs.routing_rows,
        )),
        needs.problem_count.map(|count| (Pane::Problems, 1, count)),
    ];
    let boost = |pane| {
        if pane == needs.pane && total < MIN_TALL_HEIGHT && pane != Pane::Needs {
            6
        } else {
            0
        }
    };
    let mut panes: Vec<(Pane, usize, usize, u16)> = shares
        .into_iter()
        .flatten()
        .map(|(pane, weight, most)| (pane, weight + boost(pane), most, 1))
        .collect();
    let used: u16 = panes
        .iter()
        .map(|(pane, ..)| non_entry_rows(*pane) + 1)
        .sum();
    for _ in used..total {
        let wanting = panes
            .iter_mut()
            .filter(|(.., most, rows)| usize::from(*rows) < *most);
        if let Some((.., rows)) =
            wanting.min_by_key(|(_, weight, _, rows)| usize::from(*rows) * 1000 / weight)
        {
            *rows += 1;
        }
    }
    panes
        .into_iter()
        .map(|(pane, .., rows)| (pane, non_entry_rows(pane) + rows))
        .collect()
}
