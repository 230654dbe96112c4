//! `App::update`: applies one message, and brings all that follows from the state up to date.

use jiff::Timestamp;
use ratatui::layout::{Position, Rect};

use super::compare::sent_back_revision;
use super::{App, DetailTab};
use crate::base::phrase::say;
use crate::engine::EngineUpdate;
use crate::tui::detail::build_detail_view;
use crate::tui::geometry::ScreenLayout;
use crate::tui::message::{AppEffect, AppMessage, DetailQuery, DetailUpdate, JobOutcome};
use crate::tui::screen::ScreenEvent;
use crate::tui::theme::Tone;

impl App {
    /// Applies a message, and returns the I/O that it calls for.
    pub fn update(&mut self, message: AppMessage, now: Timestamp) -> Vec<AppEffect> {
        self.now = now;
        self.handle_message(message);
        self.update_derived_state();

        while let Some(input) = self.next_ready_input() {
            self.has_had_input = true;
            self.handle_input(input);
            self.update_derived_state();
        }

        self.request_detail();
        self.screen.load_if_stale(self);
        self.load_older_if_needed();
        self.mark_shown_task_read();
        std::mem::take(&mut self.effects)
    }

    fn handle_message(&mut self, message: AppMessage) {
        match message {
            AppMessage::Input(input) => self.queue_input(input),
            AppMessage::Resized(size) => self.size = size,
            AppMessage::Tick => self.notify_screen(ScreenEvent::Tick),
            AppMessage::EngineUpdate(update) => self.on_engine_update(update),
            AppMessage::DetailLoaded { serial, update } => {
                if serial == self.detail.serial {
                    let is_attempt = matches!(update, DetailUpdate::Attempt(_));
                    self.detail.apply_update(update);
                    if is_attempt {
                        self.keep_accepted_doubts();
                        self.notify_screen(ScreenEvent::AttemptLoaded);
                    }
                }
            }
            AppMessage::JobFinished(Ok(outcome)) => self.on_job_finished(outcome),
            AppMessage::JobFinished(Err(error)) => self.show_error(error.cause),
            AppMessage::ScreenJobFinished(deliver) => deliver(self),
            AppMessage::DecisionsRecorded(result) => self.on_decisions_recorded(result),
            AppMessage::NoteEdited(text) => self.set_edited_note(&text),
        }
    }

    fn on_engine_update(&mut self, update: EngineUpdate) {
        let was_fully_loaded = self.board.engine_status.load_percent.is_none();
        if let Some(status) = update.status {
            self.board.engine_status = status;
        }
        let has_new_hold = self.board.apply_changes(update.changed);
        if has_new_hold && was_fully_loaded {
            self.push_effect(AppEffect::RingBell);
        }
        self.queue_loaded = true;

        // Until a key is pressed, the selection stays at the top of what has been read so far.
        if !was_fully_loaded && !self.has_had_input {
            self.notify_screen(ScreenEvent::QueueLoading);
            self.cursors.clear();
        }
        self.sync_with_board();
        for failure in update.failures {
            self.show_error(failure.cause);
        }
    }

    /// Updates everything that refers to the board's items, after they have changed.
    pub(super) fn sync_with_board(&mut self) {
        self.sync_cursors();
        // A mark ends when its attempt leaves the queue, or when its hold is no longer open.
        self.marks.retain(|id, target| match self.board.get(id) {
            Some(item) => target.is_none() || item.open_hold().is_some(),
            None => false,
        });
        self.drop_finished_drafts();
        self.report_finished_decisions();

        let arrived_revision = self
            .awaited_revision
            .take_if(|id| self.board.get(id).is_some());
        if let Some(id) = arrived_revision
            && self.overlay.is_none()
        {
            self.notify_screen(ScreenEvent::AttemptWanted(&id));
        }

        // Any detail but a loaded attempt's is written from the board, and so is whether a running
        // attempt waits for an answer.
        if self
            .detail
            .loaded
            .as_ref()
            .is_none_or(|loaded| loaded.detail.item.attempt.is_in_progress())
        {
            self.detail.needs_layout = true;
        }
    }

    fn on_job_finished(&mut self, outcome: JobOutcome) {
        match outcome {
            JobOutcome::Notice(phrase) => self.show_notice(phrase, Tone::Good),
            // A notice of the tone `Good` would be hidden by the countdown of the lesson's rework.
            JobOutcome::MessageSent(notice) => {
                self.message_draft.clear();
                self.show_notice(notice, Tone::Good);
            }
            JobOutcome::LessonSaved(phrase) => self.show_notice(phrase, Tone::Accent),
            JobOutcome::Undone(items, phrase) => self.on_undone(items, phrase),
            JobOutcome::Revised(id, phrase) => {
                self.awaited_revision = Some(id);
                self.sync_with_board();
                self.show_notice(phrase, Tone::Good);
            }
            JobOutcome::Submitted(id, phrase) => self.on_task_submitted(id, phrase),
            JobOutcome::PathsListed(paths) => self.finish_path_completion(paths),
            JobOutcome::ReadingFinished(intakes, failure) => {
                self.on_reading_finished(intakes, failure)
            }
            JobOutcome::Trusted => {
                self.trusted = true;
                self.show_notice(say!("cli.trusted", dir = &self.workspace_label), Tone::Good);
            }
            JobOutcome::LoadedForCopy(text, phrase) => {
                self.push_effect(AppEffect::CopyToClipboard(text));
                self.show_notice(phrase, Tone::Good);
            }
            JobOutcome::LoadedForEdit(loaded, file, text) => {
                self.push_effect(AppEffect::EditFile(loaded, file, text))
            }
        }
    }

    /// Each step uses the results of the steps before it.
    pub(super) fn update_derived_state(&mut self) {
        self.notice.take_if(|notice| notice.is_expired(self.now));
        self.update_layout();
        self.keep_cursors_in_view();
        self.update_detail();
        self.fit_overlay();
        self.update_window_title();
    }

    fn update_layout(&mut self) {
        let layout = ScreenLayout::compute(self, Rect::from((Position::ORIGIN, self.size)));
        if layout.detail != self.layout.detail {
            self.detail.needs_layout = true;
        }
        self.layout = layout;
    }

    fn update_detail(&mut self) {
        let selected_row = self.cursor(self.pane).selected.as_ref();
        let subject = selected_row.and_then(|row| self.pane.detail_subject(self, row));
        let shows_whole_task = self.pane.shows_whole_task();
        if self.detail.subject != subject || self.detail.shows_whole_task != shows_whole_task {
            self.detail.set_subject(subject, shows_whole_task);
            self.detail.answers_rework = self
                .selected_item()
                .is_some_and(|item| sent_back_revision(&self.board, &item.attempt).is_some());
        }
        if self.selected_item().is_none() {
            self.detail.clear_loaded();
        }

        if self.detail.needs_layout {
            let Rect { width, height, .. } = self.layout.detail_text_area();
            let view = build_detail_view(self, width.into(), height.into());
            self.detail.set_view(view, height.into());
        }
    }

    fn update_window_title(&mut self) {
        let phrase = match self.board.open_hold_count() {
            0 => say!("header.title_idle"),
            n => say!("header.title", n = n),
        };
        let title = self.appearance.translate(&phrase);
        if title != self.window_title {
            self.push_effect(AppEffect::SetTitle(title.clone()));
            self.window_title = title;
        }
    }

    /// Tells the detail's loader what to read, if that has changed.
    fn request_detail(&mut self) {
        let query = self.current_detail_query();
        if query != self.detail_query {
            self.detail_query.clone_from(&query);
            self.push_effect(AppEffect::LoadDetail(query));
        }
    }

    fn current_detail_query(&self) -> Option<DetailQuery> {
        let item = self.selected_item()?;
        let tab = self.detail.tab();
        let comparisons = match tab {
            DetailTab::Diff => Some(self.comparison_query(item)),
            _ => None,
        };
        let task_items = match item.attempt.hub_task() {
            Some(task) => self.board.task_items(task).cloned().collect(),
            None => Vec::new(),
        };
        Some(DetailQuery {
            serial: self.detail.serial,
            item: item.clone(),
            comparisons,
            wants_log: tab == DetailTab::Log,
            task_items,
            lang: self.appearance.lang,
        })
    }
}
