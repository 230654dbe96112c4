//! The frame while it is being drawn, and the basic operations: text, borders and scrollbars.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};

use super::RenderedFrame;
use crate::tui::detail::{Spans, clip_line, spans_width};
use crate::tui::message::HitTarget;
use crate::tui::state::App;
use crate::tui::theme::Tone;

pub struct Canvas<'a> {
    pub app: &'a App,
    pub frame: RenderedFrame,
}

/// Which rows of a longer list are in view.
pub struct ScrollPosition {
    pub first_visible: usize,
    pub visible_rows: usize,
    pub total_rows: usize,
}

impl<'a> Canvas<'a> {
    pub fn new(app: &'a App, screen: Rect) -> Self {
        let frame = RenderedFrame {
            buffer: Buffer::empty(screen),
            cursor: None,
            hit_targets: Vec::new(),
        };
        Self { app, frame }
    }

    /// Escapes the text and draws it from the left of the area's first row. Returns the cells that
    /// it covered.
    pub fn draw_spans(&mut self, area: Rect, spans: Spans) -> Rect {
        self.draw_line(area, &clip_line(spans, area.width.into()))
    }

    pub fn draw_span(&mut self, area: Rect, span: Span<'static>) -> Rect {
        self.draw_spans(area, vec![span])
    }

    /// Like [`Canvas::draw_spans`], but the text ends at the area's right edge.
    pub fn draw_spans_right(&mut self, area: Rect, spans: Spans) -> Rect {
        let indent = usize::from(area.width).saturating_sub(spans_width(&spans));
        self.draw_spans(skip_columns(area, indent), spans)
    }

    /// Draws a line whose text is already escaped, as the lines of a `TextPage` are. Returns the
    /// cells that it covered.
    pub fn draw_line(&mut self, area: Rect, line: &Line) -> Rect {
        let area = area.intersection(self.frame.buffer.area);
        let covered = Rect {
            width: saturating_u16(line.width()).min(area.width),
            height: 1,
            ..area
        };
        if !area.is_empty() {
            self.clear(covered);
            self.frame.buffer.set_line(area.x, area.y, line, area.width);
        }
        covered
    }

    pub fn draw_lines(&mut self, area: Rect, lines: &[Line]) {
        for (line, row) in lines.iter().zip(area.rows()) {
            self.draw_line(row, line);
        }
    }

    /// Blanks an area, and any wide character to its left whose second half lies in it.
    pub fn clear(&mut self, area: Rect) {
        let buffer = &mut self.frame.buffer;
        for row in area.intersection(buffer.area).rows() {
            if row.is_empty() {
                continue;
            }
            for position in row.positions() {
                buffer[position].reset();
            }
            if row.x > 0
                && let Some(left_cell) = buffer.cell_mut((row.x - 1, row.y))
                && Span::raw(left_cell.symbol()).width() > 1
            {
                left_cell.set_symbol(" ");
            }
        }
    }

    pub fn add_hit_target(&mut self, area: Rect, target: HitTarget) {
        self.frame.hit_targets.push((area, target));
    }

    /// Draws a border, and returns the stretch of its top that can hold a title.
    pub fn draw_border(&mut self, area: Rect, tone: Tone) -> Rect {
        let appearance = &self.app.appearance;
        // Without colours, only a thicker line can show which box has the focus.
        let is_colourless = appearance.style(Tone::Accent) == appearance.style(Tone::Plain);
        let border_type = if is_colourless && tone != Tone::Muted {
            BorderType::Thick
        } else {
            BorderType::Rounded
        };
        Block::bordered()
            .border_type(border_type)
            .border_style(appearance.style(tone))
            .render(area, &mut self.frame.buffer);

        Rect {
            x: area.x + 1,
            width: area.width.saturating_sub(2),
            height: 1,
            ..area
        }
    }

    /// Draws a scrollbar on the area's right border, unless every row is in view.
    pub fn draw_scrollbar(&mut self, area: Rect, scroll: ScrollPosition, tone: Tone) {
        let track_height = usize::from(area.height.saturating_sub(2));
        let hidden_rows = scroll.total_rows.saturating_sub(scroll.visible_rows);
        if hidden_rows == 0 || track_height <= 1 {
            return;
        }

        let thumb_height =
            (track_height * scroll.visible_rows / scroll.total_rows).clamp(1, track_height - 1);
        let max_top = track_height - thumb_height;
        let top = (scroll.first_visible * max_top)
            .div_ceil(hidden_rows)
            .min(max_top);
        for index in top..top + thumb_height {
            let thumb = self.app.appearance.span("▐", tone);
            self.draw_spans_right(nth_row(area, index + 1), vec![thumb]);
        }
    }
}

/// Returns a row of `area`, counted from 0. A row past the bottom is empty.
pub fn nth_row(area: Rect, index: usize) -> Rect {
    area.rows().nth(index).unwrap_or_default()
}

pub fn skip_first_row(area: Rect) -> Rect {
    Rect {
        y: area.y + 1,
        height: area.height.saturating_sub(1),
        ..area
    }
}

/// Returns `area` without its first `columns`.
pub fn skip_columns(area: Rect, columns: usize) -> Rect {
    let columns = saturating_u16(columns).min(area.width);
    Rect {
        x: area.x + columns,
        width: area.width - columns,
        ..area
    }
}

pub fn saturating_u16(count: usize) -> u16 {
    u16::try_from(count).unwrap_or(u16::MAX)
}
