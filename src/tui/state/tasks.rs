//! Starting tasks from the console, and going between its screens.

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{App, Entry, Overlay, Pane, Screen, Tab};
use crate::hub::Item;
use crate::model::contract::Contract;
use crate::model::id::{AgentName, TaskId};
use crate::model::mention;
use crate::model::phrase::{Phrase, say};
use crate::ops::live::Power;
use crate::ops::task::Submission;
use crate::ops::task::report::Suggested;
use crate::route::Routing;
use crate::tui::field::Field;
use crate::tui::keymap::Key;
use crate::tui::look::Tone;
use crate::tui::message::{Effect, Job};

/// So many characters of a request are routed while it is typed.
const PREVIEWED: usize = 2000;

/// The box in which a request is typed.
pub struct NewTask {
    pub field: Field,
    pub rows: u16,
    /// The intake of the task that it follows up.
    pub follows: Option<Arc<Item>>,
    /// Where what has been typed would go.
    pub routing: Option<Result<Routing, Phrase>>,
    pub inputs: Vec<PathBuf>,
}

impl NewTask {
    /// `@path` in the text names an input.
    fn submission(&self) -> Submission {
        let text = self.field.text();
        let words =
            text.split_whitespace().filter_map(|word| word.strip_prefix('@')).filter(|path| path.contains(['.', '/']));
        let inputs: Vec<PathBuf> = words.map(|path| mention::typed(path).into()).collect();
        let goal = inputs
            .iter()
            .fold(text, |text, path| text.replace(&format!("@{}", path.display()), &path.display().to_string()));
        let input_paths = inputs.iter().map(|path| path.display().to_string()).collect();
        let contract = Contract { goal, input_paths, request_source: Some("console".into()), ..Contract::default() };
        Submission {
            contract,
            after: self.follows.as_ref().and_then(|intake| intake.attempt.task().cloned()),
            ..Submission::default()
        }
    }
}

impl App {
    pub(super) fn show_screen(&mut self, screen: Screen) {
        let task =
            self.selected().and_then(|item| item.attempt.own_task()).cloned().filter(|_| screen == Screen::Tasks);
        let audited = self.audited_attempt();
        // What was searched for in the trail or the memory would hide most of the queue.
        if screen != self.screen && matches!(self.screen, Screen::Audit | Screen::Memory) {
            self.filter("");
        }
        self.enter(match screen {
            Screen::Triage => Pane::Needs,
            Screen::Tasks => Pane::Tasks,
            Screen::Routing => Pane::Routing,
            Screen::Memory => Pane::Memory,
            Screen::Schedule => Pane::Schedule,
            Screen::Audit => Pane::Audit,
        });
        (self.screen, self.reader.stale) = (screen, true);
        audited.into_iter().for_each(|id| self.reveal(id));
        task.into_iter()
            .for_each(|task| self.cursors[Pane::Tasks as usize].select(&self.board, Pane::Tasks, Entry::Task(task)));
    }

    /// The intake of the selected item's task.
    pub(super) fn selected_task(&self) -> Option<&Arc<Item>> {
        self.board.intake(self.selected()?.attempt.own_task()?)
    }

    pub(super) fn suggestion(&self) -> Option<&Suggested> {
        self.reader.task.as_ref()?.report.suggestion.as_ref()
    }

    pub(super) fn open_new_task(&mut self, follows: Option<Arc<Item>>) {
        let field = Field::note(&self.task_draft);
        self.overlay =
            Some(Overlay::NewTask(Box::new(NewTask { field, rows: 1, follows, routing: None, inputs: Vec::new() })));
        self.preview();
    }

    pub(super) fn start_suggestion(&mut self) {
        let (Some(Suggested { to, text }), Some(intake)) = (self.suggestion().cloned(), self.selected_task()) else {
            return;
        };
        let contract = Contract { goal: text, request_source: Some("console".into()), ..Contract::default() };
        let submission = Submission {
            contract,
            to: Some(to.to_string()),
            after: intake.attempt.task().cloned(),
            inputs: Vec::new(),
        };
        self.effects.push(Effect::Job(Job::Submit(submission.into())));
    }

    pub(super) fn new_task_key(&mut self, key: KeyEvent) {
        let may_write = self.wanted != Power::Look;
        let Some(Overlay::NewTask(new)) = &mut self.overlay else { return };
        let effect = match Key::from(key) {
            Key(KeyCode::Enter, KeyModifiers::NONE) => Effect::Job(Job::Submit(new.submission().into())),
            Key(KeyCode::Char('e'), KeyModifiers::CONTROL) => Effect::EditContract(new.submission().into()),
            Key(KeyCode::Left, _) if new.field.text().is_empty() => return self.close_overlay(),
            _ => {
                new.field.key(key);
                return self.preview();
            }
        };
        if !may_write {
            self.tell(say!("cannot.read_only"), Tone::Warn);
        } else if !new.field.text().trim().is_empty() {
            // The text stays as a draft until the task has been made.
            self.close_overlay();
            self.effects.push(effect);
        }
    }

    pub(super) fn preview(&mut self) {
        let Some(Overlay::NewTask(new)) = &mut self.overlay else { return };
        let Contract { goal, input_paths, .. } = new.submission().contract;
        // Keys must not wait for the routing of a long paste.
        let goal = crate::model::text::shorten(&goal, PREVIEWED);
        let to: Option<&AgentName> = new.follows.as_ref().and_then(|intake| intake.attempt.agent());
        new.routing =
            (!goal.trim().is_empty()).then(|| self.board.facts.config.router().route(&goal, to.map(|name| &**name)));
        new.inputs = input_paths.into_iter().map(PathBuf::from).collect();
    }

    pub(super) fn take_submitted(&mut self, id: TaskId, said: Result<Phrase, Phrase>) {
        self.task_draft.clear();
        if self.pane == Pane::Tasks && self.overlay.is_none() {
            self.cursors[Pane::Tasks as usize].select(&self.board, Pane::Tasks, Entry::Task(id));
        }
        let (phrase, tone) = said.map_or_else(|doubt| (doubt, Tone::Warn), |phrase| (phrase, Tone::Good));
        self.tell(phrase, tone);
    }

    /// A finished task is read once its plan and report have been on the screen.
    pub(super) fn note_read(&mut self) {
        let shown = self.reader.task.is_some() && self.reader.tab() == Tab::Plan && self.wanted != Power::Look;
        let unread = self.selected_task().filter(|intake| shown && intake.attempt.is_unread()).cloned();
        if let Some(intake) = unread.filter(|intake| self.last_read.as_ref() != Some(intake)) {
            self.last_read = Some(intake.clone());
            self.effects.push(Effect::Job(Job::MarkRead(intake)));
        }
    }
}
