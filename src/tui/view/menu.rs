//! The command menu. With a query field it is the palette of all commands, and without one it lists
//! the actions for the selected row.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;

use super::canvas::{
    Canvas, ScrollPosition, nth_row, saturating_u16, skip_columns, skip_first_row,
};
use crate::base::phrase::{Phrase, say};
use crate::base::text::fit_to_width;
use crate::base::vocabulary::Vocabulary;
use crate::tui::detail::Spans;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::HitTarget;
use crate::tui::state::{App, CommandMenu};
use crate::tui::theme::Tone;

const MIN_MENU_WIDTH: u16 = 76;
const MAX_MENU_WIDTH: u16 = 96;
/// The palette keeps its height while the query narrows the choices.
const PALETTE_HEIGHT: u16 = 18;
/// The keys 1 to 9 pick the first actions.
const MAX_NUMBERED_CHOICES: usize = 9;
const NUMBER_COLUMN_WIDTH: usize = 2;
const NAME_COLUMN_WIDTH: usize = 15;
const KEY_COLUMN_WIDTH: usize = 7;

impl Canvas<'_> {
    pub(super) fn draw_menu(&mut self, menu: &CommandMenu) {
        let app = self.app;
        let area = menu_area(app, menu);
        let mut inner = self.draw_dialog_frame(area, &menu_title(app, menu), Tone::Accent);

        if let Some(query) = &menu.query {
            self.draw_span(inner, app.appearance.span(":", Tone::Accent).bold());
            let field_area = skip_columns(nth_row(inner, 0), 2);
            self.frame.cursor = query.draw(field_area, &mut self.frame.buffer);
            inner = skip_first_row(inner);
        }
        if menu.choices.is_empty() {
            let notice = say!("notice.no_command");
            self.draw_span(inner, app.appearance.phrase_span(&notice, Tone::Muted));
        }

        let scroll = ScrollPosition {
            first_visible: (menu.index + 1).saturating_sub(inner.height.into()),
            visible_rows: inner.height.into(),
            total_rows: menu.choices.len(),
        };
        for (index, row) in (scroll.first_visible..scroll.total_rows).zip(inner.rows()) {
            let row = row.outer(Margin::new(1, 0));
            self.draw_spans(row, choice_spans(app, menu, index));
            if index == menu.index {
                self.frame
                    .buffer
                    .set_style(row, app.appearance.selection_style());
            }
            self.add_hit_target(row, HitTarget::MenuChoice(index));
        }
        self.draw_scrollbar(area, scroll, Tone::Accent);
    }
}

fn menu_area(app: &App, menu: &CommandMenu) -> Rect {
    let width = (app.layout.body.width / 3 * 2).clamp(MIN_MENU_WIDTH, MAX_MENU_WIDTH);
    let height = if menu.query.is_some() {
        PALETTE_HEIGHT
    } else {
        saturating_u16(menu.choices.len()) + 2
    };
    app.layout.centred_box(width, height)
}

fn menu_title(app: &App, menu: &CommandMenu) -> Phrase {
    if menu.query.is_some() {
        return ConsoleCommand::Palette.label();
    }
    match app.selected_item() {
        Some(item) => Phrase::verbatim(item.attempt.title()),
        None => ConsoleCommand::Actions.label(),
    }
}

/// Renders one choice. Its last column says what the command does, or why it does not apply.
fn choice_spans(app: &App, menu: &CommandMenu, index: usize) -> Spans {
    let appearance = &app.appearance;
    let command = menu.choices[index];
    let pointer = if index == menu.index { "▸" } else { " " };
    let number = if menu.query.is_none() && index < MAX_NUMBERED_CHOICES {
        (index + 1).to_string()
    } else {
        String::new()
    };
    let label = app.command_label(command);
    let name = appearance.translate(&label);
    let key = app.keymap.key_label(command);
    let (name_tone, description) = match app.check_available(command) {
        Ok(()) => (Tone::Plain, label.hint(appearance.lang).unwrap_or_default()),
        Err(reason) => (Tone::Muted, appearance.translate(&reason)),
    };

    vec![
        appearance.span(pointer, Tone::Accent),
        appearance.span(fit_to_width(&number, NUMBER_COLUMN_WIDTH), Tone::Muted),
        appearance.span(fit_to_width(&name, NAME_COLUMN_WIDTH), name_tone),
        appearance
            .span(fit_to_width(&key, KEY_COLUMN_WIDTH), Tone::Accent)
            .bold(),
        appearance.span(description, Tone::Muted),
    ]
}
