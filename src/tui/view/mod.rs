//! Draws the state. It changes nothing and does no I/O.

mod bars;
mod detail;
mod overlays;
mod panes;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::detail::{Spans, clip_line};
use super::message::HitTarget;
use super::state::App;
use super::theme::Tone;
use crate::base::phrase::say;

/// Below this there is no room for the panes.
const MIN_SCREEN_SIZE: (u16, u16) = (40, 16);

/// One frame.
#[derive(Default)]
pub struct RenderedFrame {
    pub buffer: Buffer,
    pub cursor: Option<Position>,
    /// Later ones lie on top.
    hit_targets: Vec<(Rect, HitTarget)>,
}

impl RenderedFrame {
    pub fn hit_target_at(&self, at: Position) -> HitTarget {
        self.hit_targets
            .iter()
            .rfind(|(area, _)| area.contains(at))
            .map_or(HitTarget::Overlay, |(_, target)| target.clone())
    }
}

struct Canvas<'a> {
    app: &'a App,
    frame: RenderedFrame,
}

pub fn draw(app: &App, screen: Rect) -> RenderedFrame {
    let mut canvas = Canvas {
        app,
        frame: RenderedFrame {
            buffer: Buffer::empty(screen),
            ..RenderedFrame::default()
        },
    };
    if screen.width < MIN_SCREEN_SIZE.0 || screen.height < MIN_SCREEN_SIZE.1 {
        canvas.draw_spans(
            screen,
            vec![app.appearance.phrase_span(
                &say!(
                    "header.small",
                    width = MIN_SCREEN_SIZE.0,
                    height = MIN_SCREEN_SIZE.1
                ),
                Tone::Warn,
            )],
        );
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

/// The row of `area` that is `index` from its top. It is empty past the bottom.
fn nth_row(area: Rect, index: usize) -> Rect {
    area.rows().nth(index).unwrap_or_default()
}

/// `area` without its first columns.
fn skip_columns(area: Rect, columns: usize) -> Rect {
    let columns = u16::try_from(columns).unwrap_or(u16::MAX).min(area.width);
    Rect {
        x: area.x + columns,
        width: area.width - columns,
        ..area
    }
}

fn spans_width(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

impl Canvas<'_> {
    /// Writes from the left of the area's first row, and returns what it covered.
    fn draw_spans(&mut self, area: Rect, spans: Spans) -> Rect {
        self.draw_line(area, &clip_line(spans, area.width.into()))
    }

    fn draw_spans_right(&mut self, area: Rect, spans: Spans) -> Rect {
        self.draw_spans(
            skip_columns(
                area,
                usize::from(area.width).saturating_sub(spans_width(&spans)),
            ),
            spans,
        )
    }

    /// For a line that a view has made safe already.
    fn draw_line(&mut self, area: Rect, line: &Line) -> Rect {
        let area = area.intersection(self.frame.buffer.area);
        let covered = Rect {
            width: u16::try_from(line.width())
                .unwrap_or(u16::MAX)
                .min(area.width),
            height: 1,
            ..area
        };
        if !area.is_empty() {
            self.clear(covered);
            self.frame.buffer.set_line(area.x, area.y, line, area.width);
        }
        covered
    }

    fn draw_lines(&mut self, area: Rect, lines: &[Line]) {
        for (line, area) in lines.iter().zip(area.rows()) {
            self.draw_line(area, line);
        }
    }

    /// Also blanks a wide character whose second half would be covered.
    fn clear(&mut self, area: Rect) {
        let buffer = &mut self.frame.buffer;
        for row in area
            .intersection(buffer.area)
            .rows()
            .filter(|row| !row.is_empty())
        {
            for at in row.positions() {
                buffer[at].reset();
            }
            if let Some(cell) = row
                .x
                .checked_sub(1)
                .and_then(|x| buffer.cell_mut((x, row.y)))
                .filter(|cell| Span::raw(cell.symbol()).width() > 1)
            {
                cell.set_symbol(" ");
            }
        }
    }

    fn add_hit_target(&mut self, area: Rect, target: HitTarget) {
        self.frame.hit_targets.push((area, target));
    }

    /// Draws a border, and returns the stretch of its top that can hold a title.
    fn draw_border(&mut self, area: Rect, tone: Tone) -> Rect {
        let plain =
            self.app.appearance.style(Tone::Accent) == self.app.appearance.style(Tone::Plain);
        let shape = if plain && tone != Tone::Muted {
            BorderType::Thick
        } else {
            BorderType::Rounded
        };
        Block::bordered()
            .border_type(shape)
            .border_style(self.app.appearance.style(tone))
            .render(area, &mut self.frame.buffer);
        Rect {
            x: area.x + 1,
            width: area.width.saturating_sub(2),
            height: 1,
            ..area
        }
    }

    /// Shows on the right border which part of `len` rows is in view.
    fn draw_scrollbar(&mut self, area: Rect, top: usize, rows: usize, len: usize, tone: Tone) {
        let track = usize::from(area.height.saturating_sub(2));
        if len > rows && track > 1 {
            let size = (track * rows / len).clamp(1, track - 1);
            let start = (top * (track - size))
                .div_ceil(len - rows)
                .min(track - size);
            for index in start..start + size {
                self.draw_spans_right(
                    nth_row(area, index + 1),
                    vec![self.app.appearance.span("▐", tone)],
                );
            }
        }
    }
}
