//! Gives each key, paste or click to the overlay or command that it is for. An open overlay gets a
//! key before the keymap does.

use crossterm::event::{KeyCode, KeyEvent};

use super::search::SearchStep;
use super::{App, CommandMenu, Overlay};
use crate::base::phrase::say;
use crate::base::text::is_hangul;
use crate::decision::decide::MAX_NOTE_BYTES;
use crate::tui::detail;
use crate::tui::keymap::{ConsoleCommand, KeyChord};
use crate::tui::message::{HitTarget, UserInput};
use crate::tui::theme::Tone;

const WHEEL_LINES: isize = 3;
/// The columns of a dialog that its text field cannot use.
const DIALOG_MARGIN_WIDTH: u16 = 6;
/// The columns and rows of the help that its border and padding take.
const HELP_MARGIN_WIDTH: u16 = 4;
const HELP_MARGIN_HEIGHT: u16 = 2;

impl App {
    pub(super) fn queue_input(&mut self, input: UserInput) {
        match &input {
            // Ctrl+C never waits, whatever is being loaded.
            UserInput::Key(key) if KeyChord::from(*key) == KeyChord::INTERRUPT => {
                self.input_queue.clear();
                if self.overlay.is_some() {
                    self.close_overlay()
                } else {
                    self.quit_or_warn()
                }
            }
            _ => self.input_queue.push_back(input),
        }
    }

    /// Returns the next input, unless what it acts on is still loading. A key that was typed ahead
    /// then does the same as it would have done had loading taken no time.
    pub(super) fn next_ready_input(&mut self) -> Option<UserInput> {
        let command = match self.input_queue.front()? {
            UserInput::Key(key) if self.overlay.is_none() => self.keymap.command_for((*key).into()),
            UserInput::Click(HitTarget::Command(command)) => Some(*command),
            _ => None,
        };
        if self.completion.is_pending || self.must_wait(command) {
            return None;
        }
        self.input_queue.pop_front()
    }

    /// `command` is `None` for an input that runs no command, such as a key in a dialog.
    fn must_wait(&self, command: Option<ConsoleCommand>) -> bool {
        use ConsoleCommand::{Down, Filter, Left, Quit, Right, Suggested, Up};
        match command {
            Some(Quit) => self.awaiting_decision_job,
            Some(Down | Up | Right | Left) if self.detail_focused => self.is_loading(),
            Some(Filter) if self.detail_focused => self.is_loading(),
            Some(Suggested) if self.selected_intake().is_some() => {
                self.detail.task.is_none() && self.is_loading()
            }
            Some(command) if needs_loaded_detail(command) => {
                !self.queue_loaded || self.is_loading()
            }
            _ => !self.queue_loaded || self.awaiting_decision_job,
        }
    }

    pub(super) fn handle_input(&mut self, input: UserInput) {
        self.notice = None;
        self.completion.choices = None;
        match input {
            UserInput::Key(key) => self.handle_key(key),
            UserInput::Paste(text) => self.handle_paste(&text),
            UserInput::Click(target) => self.handle_click(target),
            UserInput::Wheel(target, by) => self.handle_wheel(&target, by),
        }
    }

    fn handle_key(&mut self, key: KeyEvent) {
        let command = self.keymap.command_for(key.into());
        // A page of help keeps one line of the page before it in view.
        let help_rows =
            self.layout.body.height.cast_signed() as isize - HELP_MARGIN_HEIGHT as isize;
        let page = help_rows - 1;
        match (&mut self.overlay, key.code) {
            (None, code) => match command {
                Some(command) => self.run_command(command),
                None if code.as_char().is_some_and(is_hangul) => {
                    self.show_notice(say!("notice.composing"), Tone::Warn)
                }
                None => {}
            },
            (Some(_), KeyCode::Esc) => self.close_overlay(),
            (Some(Overlay::Decision(_) | Overlay::NewTask(_)), KeyCode::Tab) => {
                self.start_path_completion()
            }
            (Some(Overlay::Decision(_)), _) => self.handle_decision_key(key),
            (Some(Overlay::Message(_)), _) => self.handle_message_key(key),
            (Some(Overlay::Comment(_)), _) => self.handle_comment_key(key),
            (Some(Overlay::PickPassage), _) => self.handle_pick_key(key),
            (Some(Overlay::Search(field)), KeyCode::Enter) => {
                if field.text().trim().is_empty() {
                    self.detail.end_search();
                }
                self.overlay = None;
            }
            (Some(Overlay::Search(_)), KeyCode::Down) => self.detail.step_search(SearchStep::Next),
            (Some(Overlay::Search(_)), KeyCode::Up) => {
                self.detail.step_search(SearchStep::Previous)
            }
            (Some(Overlay::Search(field)), _) => {
                field.handle_key(key);
                self.detail.set_search(&field.text());
            }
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

    /// Pasted text goes into the open text field, and is never read as keys.
    fn handle_paste(&mut self, text: &str) {
        match &mut self.overlay {
            _ if text.len() > MAX_NOTE_BYTES => {
                self.show_error(say!("error.long_note", most = MAX_NOTE_BYTES >> 10))
            }
            Some(Overlay::Decision(dialog)) => dialog.field.insert(text),
            Some(Overlay::Message(dialog)) => dialog.field.insert(text),
            Some(Overlay::Comment(dialog)) => dialog.field.insert(text),
            Some(Overlay::Search(field)) => {
                field.insert(text);
                self.detail.set_search(&field.text());
            }
            Some(Overlay::NewTask(dialog)) => {
                dialog.field.insert(text);
                self.update_routing_preview();
            }
            Some(Overlay::Filter(field)) => {
                field.insert(text);
                let text = field.text();
                self.set_filter(&text);
            }
            Some(Overlay::Menu(CommandMenu {
                query: Some(query), ..
            })) => {
                query.insert(text);
                self.filter_palette();
            }
            _ => self.show_notice(say!("notice.paste"), Tone::Warn),
        }
    }

    fn handle_click(&mut self, target: HitTarget) {
        match target {
            HitTarget::Pane(pane) => self.focus_pane(pane),
            HitTarget::Row(pane, row) => {
                self.focus_pane(pane);
                self.select_row(pane, row);
            }
            HitTarget::Detail => {
                // A click does not move the focus to a narrow detail.
                let width = self.layout.detail_text_area().width;
                if width >= detail::MIN_SIDE_BY_SIDE_WIDTH as u16 - 4 {
                    self.detail_focused = true;
                }
            }
            HitTarget::Tab(tab) => self.detail.choose_tab(tab),
            HitTarget::Passage(index) if matches!(self.overlay, Some(Overlay::PickPassage)) => {
                self.comment_on_passage(index)
            }
            HitTarget::Passage(index) => {
                self.handle_click(HitTarget::Detail);
                self.detail.select_passage(index);
            }
            HitTarget::Part(part) => self.detail.select_part(part),
            HitTarget::Command(command) => self.run_command(command),
            HitTarget::MenuChoice(index) => self.run_menu_choice(index),
            HitTarget::Key(key) => self.handle_key(key),
            HitTarget::Overlay => {}
            HitTarget::OutsideOverlay
                if matches!(self.overlay, Some(Overlay::Filter(_) | Overlay::Search(_))) =>
            {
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
            Some(Overlay::Decision(dialog)) => self.save_note_draft(&dialog),
            Some(Overlay::NewTask(dialog)) if dialog.reassigns.is_none() => {
                self.task_draft = dialog.field.text()
            }
            Some(Overlay::Message(dialog)) => self.message_draft = dialog.field.text(),
            Some(Overlay::Filter(_)) => self.set_filter(""),
            Some(Overlay::Search(_)) => self.detail.end_search(),
            Some(Overlay::Comment(dialog)) if !dialog.field.text().is_empty() => {
                self.unsaved_comment = Some(dialog.to_comment())
            }
            _ => {}
        }
    }

    /// Fits a dialog's height to its text, and keeps the help from scrolling past its end.
    pub(super) fn fit_overlay(&mut self) {
        let field_width = self
            .layout
            .bottom_box(0)
            .width
            .saturating_sub(DIALOG_MARGIN_WIDTH);
        match &mut self.overlay {
            Some(Overlay::Decision(dialog)) => {
                dialog.field_rows = dialog.field.row_count(field_width)
            }
            Some(Overlay::NewTask(dialog)) => {
                dialog.field_rows = dialog.field.row_count(field_width)
            }
            Some(Overlay::Comment(dialog)) => {
                dialog.field_rows = dialog.field.row_count(field_width)
            }
            Some(Overlay::Message(dialog)) => {
                dialog.field_rows = dialog.field.row_count(field_width)
            }
            Some(Overlay::Help { scroll }) => {
                let width = self.layout.body.width.saturating_sub(HELP_MARGIN_WIDTH);
                let height = self.layout.body.height.saturating_sub(HELP_MARGIN_HEIGHT);
                let lines = detail::help_lines(&self.appearance, &self.keymap, width.into());
                let max_scroll = lines.len().saturating_sub(height.into());
                *scroll = max_scroll.min(*scroll);
            }
            _ => {}
        }
    }
}

/// Moving among rows and panes, and the commands about the console as a whole, need no detail.
fn needs_loaded_detail(command: ConsoleCommand) -> bool {
    let moves_selection = (ConsoleCommand::Down..=ConsoleCommand::PreviousPane).contains(&command);
    let is_about_console = command > ConsoleCommand::Actions;
    !moves_selection && !is_about_console
}
