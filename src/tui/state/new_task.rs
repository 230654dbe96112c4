//! Starting tasks from the console.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{App, DetailTab, Overlay};
use crate::base::error::Result;
use crate::base::id::TaskId;
use crate::base::path_mentions;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::document::contract::Contract;
use crate::document::decision::without_comment_quotes;
use crate::engine::EngineMode;
use crate::queue::item::QueueItem;
use crate::route::Routing;
use crate::task::model::reading::Reading;
use crate::task::report::SuggestedFollowUp;
use crate::task::submit::Submission;
use crate::task::submit::preview_submission;
use crate::tui::field::TextField;
use crate::tui::keymap::KeyChord;
use crate::tui::message::{AppEffect, ConsoleJob};
use crate::tui::screen::ScreenEvent;
use crate::tui::screen::ScreenJob;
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
    /// What the hub's model proposes for the text as it stands, or that it is being asked.
    pub reading: Vec<Phrase>,
    /// The intake of a task that is given to someone else. The field then takes only a name.
    pub reassigns: Option<Arc<QueueItem>>,
}

/// The model's answer about one text of the dialog.
struct ModelPreview {
    text: String,
    routing: Routing,
    reading: Option<Reading>,
}

/// Takes `--flag value` out of the text.
fn take_flag(text: &mut String, flag: &str) -> Option<String> {
    let (before, rest) = text.rsplit_once(&format!(" {flag} "))?;
    let rest = rest.trim_start();
    let (value, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
    let value = Some(value.to_owned()).filter(|value| !value.is_empty())?;
    *text = format!("{before}{after}");
    Some(value)
}

impl NewTaskDialog {
    /// `@path` in the text names an input, and `--to`, `--runner` and `--client` are as in `submit`.
    fn submission(&self) -> Submission {
        let mut goal = self.field.text();
        let [to, runner, client] =
            ["--to", "--runner", "--client"].map(|flag| take_flag(&mut goal, flag));
        let input_paths = path_mentions::marked_paths(&without_comment_quotes(&goal));
        for path in &input_paths {
            goal = goal.replace(&format!("@{path}"), path);
            goal = goal.replace(&format!("@\"{path}\""), &format!("\"{path}\""));
        }

        let contract = Contract {
            goal,
            input_paths,
            runner,
            client,
            request_source: Some("console".into()),
            ..Contract::default()
        };
        Submission {
            contract,
            to,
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
            reading: Vec::new(),
            reassigns: None,
        })));
        self.update_routing_preview();
    }

    pub(super) fn open_reassign_dialog(&mut self) {
        self.overlay = Some(Overlay::NewTask(Box::new(NewTaskDialog {
            field: TextField::multi_line(""),
            field_rows: 1,
            follow_up_of: None,
            routing: None,
            inputs: Vec::new(),
            reading: Vec::new(),
            reassigns: self.selected_intake().cloned(),
        })));
    }

    /// Whether the open dialog's text may be put to the hub's model.
    pub fn can_ask_model(&self) -> bool {
        let is_request =
            matches!(&self.overlay, Some(Overlay::NewTask(dialog)) if dialog.reassigns.is_none());
        is_request
            && self.requested_mode != EngineMode::ReadOnly
            && self
                .board
                .engine_status
                .config
                .settings
                .hub
                .runner
                .is_some()
    }

    fn ask_model(&mut self) {
        let Some(Overlay::NewTask(dialog)) = &mut self.overlay else {
            return;
        };
        dialog.reading = vec![say!("model.asking")];
        let (text, submission) = (dialog.field.text(), dialog.submission());
        let ask = move |ctx: &_| {
            let preview = preview_submission(ctx, &submission)?;
            Ok(ModelPreview {
                text,
                routing: preview.routing(ctx),
                reading: preview.reading,
            })
        };
        let mut job = ScreenJob::new("ask the hub's model", ask, Self::on_model_answered);
        job.is_awaited_at_exit = false;
        self.start_screen_job(job);
    }

    /// An answer about a text that has changed since is dropped.
    fn on_model_answered(&mut self, answer: Result<ModelPreview>) {
        let Some(Overlay::NewTask(dialog)) = &mut self.overlay else {
            return;
        };
        match answer {
            Ok(preview) if preview.text == dialog.field.text() => {
                dialog.routing = Some(Ok(preview.routing));
                dialog.reading = preview.reading.iter().flat_map(Reading::phrases).collect();
            }
            Ok(_) => {}
            Err(error) => dialog.reading = vec![error.cause],
        }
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
        if KeyChord::from(key) == KeyChord(KeyCode::Char('r'), KeyModifiers::CONTROL)
            && self.can_ask_model()
        {
            return self.ask_model();
        }
        let may_write = self.requested_mode != EngineMode::ReadOnly;
        let Some(Overlay::NewTask(dialog)) = &mut self.overlay else {
            return;
        };
        let reassigned = dialog
            .reassigns
            .as_ref()
            .and_then(|intake| intake.attempt.task());
        let effect = match KeyChord::from(key) {
            KeyChord(KeyCode::Enter, KeyModifiers::NONE) if let Some(id) = reassigned => {
                AppEffect::RunJob(ConsoleJob::Reassign(id.clone(), dialog.field.text()))
            }
            KeyChord(KeyCode::Enter, KeyModifiers::NONE) => {
                AppEffect::RunJob(ConsoleJob::Submit(dialog.submission().into()))
            }
            KeyChord(KeyCode::Char('e'), KeyModifiers::CONTROL) if reassigned.is_none() => {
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
        dialog.reading.clear();
        let router = self.board.engine_status.config.router();
        if let Some(intake) = &dialog.reassigns {
            let name = Some(dialog.field.text()).filter(|name| !name.is_empty());
            dialog.routing = name.map(|name| router.route(intake.attempt.title(), Some(&name)));
            return;
        }
        let Submission { contract, to, .. } = dialog.submission();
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
        let named = to.as_deref().or(agent.map(|name| &**name));
        dialog.routing = Some(router.route(&goal, named));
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
