//! Who gets a key, a paste or a click. Whatever takes text gets it before the keymap does.

use crossterm::event::{KeyCode, KeyEvent};

use super::{App, Overlay};
use crate::base::phrase::say;
use crate::base::text::is_hangul;
use crate::decision::decide::MAX_NOTE_BYTES;
use crate::tui::detail;
use crate::tui::keymap::{ConsoleCommand, KeyChord};
use crate::tui::message::{AppEffect, HitTarget, UserInput};
use crate::tui::theme::Tone;

const WHEEL_LINES: isize = 3;

impl App {
    pub(super) fn queue_input(&mut self, input: UserInput) {
        match &input {
            // This one never waits, whatever is being read.
            UserInput::Key(key) if KeyChord::from(*key) == KeyChord::INTERRUPT => {
                self.input_queue.clear();
                if self.overlay.is_some() {
                    self.close_overlay()
                } else {
                    self.effects.push(AppEffect::Quit)
                }
            }
            _ => self.input_queue.push_back(input),
        }
    }

    /// Keys that were typed ahead act on what they would have met, had it been read at once.
    pub(super) fn next_ready_input(&mut self) -> Option<UserInput> {
        let command = match self.input_queue.front()? {
            UserInput::Key(key) if self.overlay.is_none() => self.keymap.command_for((*key).into()),
            UserInput::Click(HitTarget::Command(command)) => Some(*command),
            _ => None,
        };
        let free = |command: ConsoleCommand| {
            (ConsoleCommand::Down..=ConsoleCommand::PreviousPane).contains(&command)
                || command > ConsoleCommand::Actions
        };
        let waits = match command {
            Some(ConsoleCommand::Quit) => self.awaiting_decision_job,
            Some(
                ConsoleCommand::Down
                | ConsoleCommand::Up
                | ConsoleCommand::Right
                | ConsoleCommand::Left,
            ) if self.detail_focused => self.is_loading(),
            Some(ConsoleCommand::Suggested) if self.selected_intake().is_some() => {
                self.detail.task.is_none() && self.is_loading()
            }
            Some(command) if !free(command) => !self.queue_loaded || self.is_loading(),
            _ => !self.queue_loaded || self.awaiting_decision_job,
        };
        if waits {
            None
        } else {
            self.input_queue.pop_front()
        }
    }

    pub(super) fn handle_input(&mut self, input: UserInput) {
        self.notice = None;
        match input {
            UserInput::Key(key) => self.handle_key(key),
            UserInput::Paste(text) => self.handle_paste(&text),
            UserInput::Click(target) => self.handle_click(target),
            UserInput::Wheel(target, by) => self.handle_wheel(&target, by),
        }
    }

    fn handle_key(&mut self, key: KeyEvent) {
        let command = self.keymap.command_for(key.into());
        let page = self.layout.body.height.cast_signed() as isize - 3;
        match (&mut self.overlay, key.code) {
            (None, code) => match command {
                Some(command) => self.run_command(command),
                None if code.as_char().is_some_and(is_hangul) => {
                    self.show_notice(say!("notice.composing"), Tone::Warn)
                }
                None => {}
            },
            (Some(_), KeyCode::Esc) => self.close_overlay(),
            (Some(Overlay::Decision(_)), _) => self.handle_decision_key(key),
            (Some(Overlay::NewTask(_)), _) => self.handle_new_task_key(key),
            (Some(Overlay::Menu(_)), _) => self.handle_menu_key(key),
            (Some(Overlay::Confirm(_)), KeyCode::Enter) => self.accept_confirm_dialog(),
            (Some(Overlay::Confirm(_)), KeyCode::Left) => self.close_overlay(),
            (Some(Overlay::Confirm(_)), _) => {}
            (
                Some(Overlay::Filter(_)),
                KeyCode::Enter | KeyCode::Down | KeyCode::Up | KeyCode::Tab,
            ) => self.overlay = None,
            (Some(Overlay::Filter(field)), _) => {
                field.handle_key(key);
                let text = field.text();
                self.set_filter(&text);
            }
            (Some(Overlay::Help { scroll }), _) => match command {
                Some(ConsoleCommand::Down | ConsoleCommand::ScrollDown) => *scroll += 1,
                Some(ConsoleCommand::Up | ConsoleCommand::ScrollUp) => {
                    *scroll = scroll.saturating_sub(1)
                }
                Some(ConsoleCommand::PageDown) => *scroll = scroll.saturating_add_signed(page),
                Some(ConsoleCommand::PageUp) => *scroll = scroll.saturating_add_signed(-page),
                _ => self.close_overlay(),
            },
        }
    }

    /// Pasted text is only ever text.
    fn handle_paste(&mut self, text: &str) {
        match &mut self.overlay {
            _ if text.len() > MAX_NOTE_BYTES => {
                self.show_error(say!("error.long_note", most = MAX_NOTE_BYTES >> 10))
            }
            Some(Overlay::Decision(decision)) => decision.field.insert(text),
            Some(Overlay::NewTask(new)) => {
                new.field.insert(text);
                self.update_routing_preview();
            }
            Some(Overlay::Filter(field)) => {
                field.insert(text);
                let text = field.text();
                self.set_filter(&text);
            }
            Some(Overlay::Menu(menu)) if menu.query.is_some() => {
                if let Some(field) = &mut menu.query {
                    field.insert(text);
                }
                self.filter_palette();
            }
            _ => self.show_notice(say!("notice.paste"), Tone::Warn),
        }
    }

    fn handle_click(&mut self, target: HitTarget) {
        match target {
            HitTarget::Pane(pane) => self.focus_pane(pane),
            HitTarget::Row(pane, entry) => {
                self.focus_pane(pane);
                self.select_row(pane, entry);
            }
            HitTarget::Detail => {
                self.detail_focused |= self.layout.detail_text_area().width
                    >= detail::MIN_SIDE_BY_SIDE_WIDTH as u16 - 4
            }
            HitTarget::Tab(tab) => self.detail.open_tab(tab),
            HitTarget::Part(part) => self.detail.select_part(part),
            HitTarget::Command(command) => self.run_command(command),
            HitTarget::MenuChoice(index) => self.run_menu_choice(index),
            HitTarget::Key(key) => self.handle_key(key),
            HitTarget::Overlay => {}
            HitTarget::OutsideOverlay if matches!(self.overlay, Some(Overlay::Filter(_))) => {
                self.overlay = None
            }
            HitTarget::OutsideOverlay => self.close_overlay(),
        }
    }

    fn handle_wheel(&mut self, target: &HitTarget, by: isize) {
        match (&mut self.overlay, target) {
            (Some(Overlay::Help { scroll }), _) => {
                *scroll = scroll.saturating_add_signed(by * WHEEL_LINES)
            }
            (Some(Overlay::Menu(menu)), _) => menu.move_by(by),
            (None, HitTarget::Pane(pane) | HitTarget::Row(pane, _)) => {
                self.focus_pane(*pane);
                self.move_cursor_by(*pane, by);
            }
            // The detail can still be read while a note is being written.
            _ => self.detail.scroll_by(by * WHEEL_LINES),
        }
    }

    pub(super) fn close_overlay(&mut self) {
        match self.overlay.take() {
            Some(Overlay::Decision(decision)) => self.save_note_draft(&decision),
            Some(Overlay::NewTask(new)) => self.task_draft = new.field.text(),
            Some(Overlay::Filter(_)) => self.set_filter(""),
            _ => {}
        }
    }

    pub(super) fn fit_overlay(&mut self) {
        let (help, docked) = (self.layout.body, self.layout.bottom_box(0));
        match &mut self.overlay {
            Some(Overlay::Decision(decision)) => {
                decision.field_rows = decision.field.row_count(docked.width.saturating_sub(6))
            }
            Some(Overlay::NewTask(new)) => {
                new.field_rows = new.field.row_count(docked.width.saturating_sub(6))
            }
            Some(Overlay::Help { scroll }) => {
                let lines = detail::help_lines(
                    &self.appearance,
                    &self.keymap,
                    help.width.saturating_sub(4).into(),
                )
                .len();
                *scroll = (*scroll).min(lines.saturating_sub(help.height.saturating_sub(2).into()));
            }
            _ => {}
        }
    }
}
