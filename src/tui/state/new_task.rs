//! Starting tasks from the console.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{App, DetailTab, Overlay};
use crate::base::id::TaskId;
use crate::base::path_mentions;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::document::contract::Contract;
use crate::document::decision::without_comment_quotes;
use crate::engine::EngineMode;
use crate::queue::item::QueueItem;
use crate::route::Routing;
use crate::task::report::SuggestedFollowUp;
use crate::task::submit::Submission;
use crate::tui::field::TextField;
use crate::tui::keymap::KeyChord;
use crate::tui::message::{AppEffect, ConsoleJob};
use crate::tui::screen::ScreenEvent;
use crate::tui::theme::Tone;

/// The routing preview reads only this many characters of the request.
const MAX_PREVIEW_CHARS: usize = 2000;

/// The dialog in which a request is typed.
pub struct NewTaskDialog {
    pub field: TextField,
    pub field_rows: u16,
    /// The intake of the task that the new one follows up.
    pub follow_up_of: Option<Arc<QueueItem>>,
    /// Where the request would be routed, or `None` while it is empty.
    pub routing: Option<Result<Routing, Phrase>>,
    pub inputs: Vec<PathBuf>,
}

impl NewTaskDialog {
    /// `@path` in the text names an input.
    fn submission(&self) -> Submission {
        let mut goal = self.field.text();
        let input_paths = path_mentions::marked_paths(&without_comment_quotes(&goal));
        for path in &input_paths {
            goal = goal.replace(&format!("@{path}"), path);
            goal = goal.replace(&format!("@\"{path}\""), &format!("\"{path}\""));
        }

        let contract = Contract {
            goal,
            input_paths,
            request_source: Some("console".into()),
            ..Contract::default()
        };
        Submission {
            contract,
            follows: self
                .follow_up_of
                .as_ref()
                .and_then(|intake| intake.attempt.task().cloned()),
            ..Submission::default()
        }
    }
}

impl App {
    /// The intake of the selected item's task.
    pub(super) fn selected_intake(&self) -> Option<&Arc<QueueItem>> {
        self.board
            .latest_intake(self.selected_item()?.attempt.hub_task()?)
    }

    pub(super) fn suggestion(&self) -> Option<&SuggestedFollowUp> {
        self.detail.task.as_ref()?.report.suggestion.as_ref()
    }

    pub(super) fn open_new_task_dialog(&mut self, follows: Option<Arc<QueueItem>>) {
        let field = TextField::multi_line(&self.task_draft);
        self.overlay = Some(Overlay::NewTask(Box::new(NewTaskDialog {
            field,
            field_rows: 1,
            follow_up_of: follows,
            routing: None,
            inputs: Vec::new(),
        })));
        self.update_routing_preview();
    }

    /// Opens the dialog for a follow-up of the selected task. Comments on its result go into the text.
    pub fn open_follow_up_dialog(&mut self) {
        if let Some(item) = self.selected_item()
            && let Some(drafts) = self.annotations.get(&item.attempt.id)
            && !drafts.comments.is_empty()
        {
            let opening = say!("box.revise", title = self.board.title_of(&item.attempt));
            let text = drafts.append_comments_to(&opening.text(Lang::detect(item.attempt.title())));
            self.annotations.remove(&item.attempt.id.clone());
            self.task_draft = format!("{text}\n{}", self.task_draft);
        }
        self.open_new_task_dialog(self.selected_intake().cloned());
    }

    pub(super) fn submit_suggestion(&mut self) {
        let Some(SuggestedFollowUp { to, text }) = self.suggestion().cloned() else {
            return;
        };
        let Some(intake) = self.selected_intake() else {
            return;
        };
        let contract = Contract {
            goal: text,
            request_source: Some("console".into()),
            ..Contract::default()
        };
        let submission = Submission {
            contract,
            to: Some(to.to_string()),
            follows: intake.attempt.task().cloned(),
            ..Submission::default()
        };
        self.effects
            .push(AppEffect::RunJob(ConsoleJob::Submit(submission.into())));
    }

    pub(super) fn handle_new_task_key(&mut self, key: KeyEvent) {
        let may_write = self.requested_mode != EngineMode::ReadOnly;
        let Some(Overlay::NewTask(dialog)) = &mut self.overlay else {
            return;
        };
        let effect = match KeyChord::from(key) {
            KeyChord(KeyCode::Enter, KeyModifiers::NONE) => {
                AppEffect::RunJob(ConsoleJob::Submit(dialog.submission().into()))
            }
            KeyChord(KeyCode::Char('e'), KeyModifiers::CONTROL) => {
                AppEffect::EditContract(dialog.submission().into())
            }
            KeyChord(KeyCode::Left, _) if dialog.field.text().is_empty() => {
                return self.close_overlay();
            }
            _ => {
                dialog.field.handle_key(key);
                return self.update_routing_preview();
            }
        };
        if !may_write {
            self.show_notice(say!("cannot.read_only"), Tone::Warn);
        } else if !dialog.field.text().trim().is_empty() {
            // The text stays as a draft until the task has been made.
            self.close_overlay();
            self.effects.push(effect);
        }
    }

    pub(super) fn update_routing_preview(&mut self) {
        let Some(Overlay::NewTask(dialog)) = &mut self.overlay else {
            return;
        };
        let contract = dialog.submission().contract;
        dialog.inputs = contract
            .input_paths
            .into_iter()
            .map(PathBuf::from)
            .collect();

        // Keys must not wait for the routing of a long paste.
        let goal = truncate_chars(&contract.goal, MAX_PREVIEW_CHARS);
        if goal.trim().is_empty() {
            dialog.routing = None;
            return;
        }
        let followed = dialog.follow_up_of.as_ref();
        let agent = followed.and_then(|intake| intake.attempt.agent());
        let router = self.board.engine_status.config.router();
        dialog.routing = Some(router.route(&goal, agent.map(|name| &**name)));
    }

    pub(super) fn on_task_submitted(&mut self, id: TaskId, notice: Result<Phrase, Phrase>) {
        self.task_draft.clear();
        self.notify_screen(ScreenEvent::TaskSubmitted(&id));
        match notice {
            Ok(notice) => self.show_notice(notice, Tone::Good),
            Err(warning) => self.show_notice(warning, Tone::Warn),
        }
    }

    /// A finished task counts as read once its plan and report have been on the screen.
    pub(super) fn mark_shown_task_read(&mut self) {
        // In the queue a result stays until the operator is done with it, whatever tab is open.
        let is_plan_shown = self.detail.shows_whole_task
            && self.detail.task.is_some()
            && self.detail.tab() == DetailTab::Plan;
        if !is_plan_shown || self.requested_mode == EngineMode::ReadOnly {
            return;
        }
        let Some(intake) = self.selected_intake().cloned() else {
            return;
        };
        if intake.attempt.is_unread() && self.last_marked_read.as_ref() != Some(&intake) {
            self.last_marked_read = Some(intake.clone());
            self.push_effect(AppEffect::RunJob(ConsoleJob::MarkRead(intake)));
        }
    }
}
