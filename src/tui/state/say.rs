//! The dialog in which a message to a running attempt is typed.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{App, Overlay};
use crate::base::vocabulary::State;
use crate::queue::item::QueueItem;
use crate::run::runners::takes_messages;
use crate::tui::field::TextField;
use crate::tui::keymap::KeyChord;
use crate::tui::message::{AppEffect, ConsoleJob};

pub struct MessageDialog {
    pub item: Arc<QueueItem>,
    /// The runner takes no messages, so the text becomes the note of a next revision.
    pub is_for_next_revision: bool,
    pub field: TextField,
    pub field_rows: u16,
}

impl App {
    /// Returns the selected attempt if it is running, or else the one of its task that is.
    pub(super) fn message_target(&self) -> Option<&Arc<QueueItem>> {
        let is_running = |item: &&Arc<QueueItem>| {
            let attempt = &item.attempt;
            attempt.has_state(State::Running) && attempt.in_own_lane && attempt.action().is_none()
        };
        let selected = self.selected_item()?;
        if is_running(&selected) {
            return Some(selected);
        }
        if let Some(asker) = selected.attempt.asker() {
            return self.board.get(asker).filter(is_running);
        }
        self.board
            .task_items(selected.attempt.hub_task()?)
            .find(is_running)
    }

    pub(super) fn open_message_dialog(&mut self) {
        let Some(item) = self.message_target().cloned() else {
            return;
        };
        self.overlay = Some(Overlay::Message(MessageDialog {
            is_for_next_revision: !takes_messages(&self.board.engine_status.config, &item.attempt),
            item,
            field: TextField::multi_line(&self.message_draft),
            field_rows: 1,
        }));
    }

    pub(super) fn handle_message_key(&mut self, key: KeyEvent) {
        let Some(Overlay::Message(dialog)) = &mut self.overlay else {
            return;
        };
        if KeyChord::from(key) != KeyChord(KeyCode::Enter, KeyModifiers::NONE) {
            return dialog.field.handle_key(key);
        }
        let text = dialog.field.text();
        if text.trim().is_empty() {
            return;
        }
        let job = ConsoleJob::Say {
            item: dialog.item.clone(),
            text,
            is_for_next_revision: dialog.is_for_next_revision,
        };
        // The text stays as a draft until it has been sent.
        self.close_overlay();
        self.push_effect(AppEffect::RunJob(job));
    }
}
