//! The text field of the dialogs, the palette and the filter. No other module uses tui-textarea.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::Widget;
use tui_textarea::{CursorRenderMode, TextArea, WrapMode};

use crate::base::text::{escape_for_terminal, escape_for_terminal_line, to_nfc};

pub struct TextField {
    area: TextArea<'static>,
    is_multi_line: bool,
}

impl TextField {
    pub fn single_line(text: &str) -> Self {
        Self::new(text, false)
    }

    pub fn multi_line(text: &str) -> Self {
        Self::new(text, true)
    }

    fn new(text: &str, is_multi_line: bool) -> Self {
        let mut area = TextArea::default();
        // An input method composes at the terminal's own cursor, so that cursor marks the caret.
        area.set_cursor_render_mode(CursorRenderMode::Hidden);
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(if is_multi_line {
            WrapMode::WordOrGlyph
        } else {
            WrapMode::None
        });
        let mut field = Self {
            area,
            is_multi_line,
        };
        field.insert(text);
        field
    }

    pub fn text(&self) -> String {
        to_nfc(&self.area.lines().join("\n")).into_owned()
    }

    pub fn insert(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let escaped = if self.is_multi_line {
            escape_for_terminal(&text)
        } else {
            escape_for_terminal_line(text.trim_end_matches('\n'))
        };
        self.area.insert_str(escaped);
    }

    pub fn line_before_caret(&self) -> String {
        let (row, column) = self.area.cursor();
        let line = self.area.lines().get(row).map_or("", String::as_str);
        line.chars().take(column).collect()
    }

    /// Replaces `old`, which must stand just before the caret.
    pub fn replace_before_caret(&mut self, old: &str, new: &str) {
        for _ in old.chars() {
            self.area.delete_char();
        }
        self.insert(new);
    }

    pub fn handle_key(&mut self, key: KeyEvent) {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Char('u') if control => {
                self.area.clear();
            }
            KeyCode::Char('z') if control => {
                self.area.undo();
            }
            KeyCode::Char('j' | 'm') if control => self.insert("\n"),
            KeyCode::Enter => self.insert("\n"),
            KeyCode::Tab | KeyCode::BackTab => {}
            _ => {
                self.area.input(key);
            }
        }
    }

    /// Returns how many rows the text takes when it is wrapped to `width`.
    pub fn row_count(&mut self, width: u16) -> u16 {
        self.area.measure(width).content_rows
    }

    /// Draws the text, and returns where the caret is.
    pub fn draw(&self, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        let area = area.intersection(buffer.area);
        if area.is_empty() {
            return None;
        }
        (&self.area).render(area, buffer);
        self.area.rendered_cursor_position()
    }
}
