//! Choosing a command from a list, and confirming one that cannot be taken back.
//!
//! An input method can hold letters back, so these menus let the operator reach every command with
//! arrows, digits and Enter alone.

use std::cmp::Reverse;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

use super::detail::wrapping_step;
use super::{App, Overlay};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::config::settings::Settings;
use crate::document::project_work::list_paths;
use crate::queue::item::QueueItem;
use crate::queue::project_files::LeftChanges;
use crate::tui::field::TextField;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::{AppEffect, ConsoleJob};

pub struct CommandMenu {
    pub choices: Vec<ConsoleCommand>,
    pub index: usize,
    /// Only the palette has a query. The action menu takes digits and command keys instead.
    pub query: Option<TextField>,
}

pub struct ConfirmDialog {
    pub title: Phrase,
    pub lines: Vec<Phrase>,
    pub job: ConsoleJob,
}

impl CommandMenu {
    pub fn move_by(&mut self, by: isize) {
        self.index = wrapping_step(self.index, by, self.choices.len());
    }
}

fn command_title(command: ConsoleCommand, item: &QueueItem) -> Phrase {
    say!(
        "common.because",
        what = command.label(),
        why = item.attempt.title()
    )
}

impl ConfirmDialog {
    pub fn cancel(item: Arc<QueueItem>) -> Self {
        Self {
            title: command_title(ConsoleCommand::Cancel, &item),
            lines: vec![say!("confirm.cancel")],
            job: ConsoleJob::Cancel(item),
        }
    }

    pub fn retry(item: Arc<QueueItem>) -> Self {
        Self {
            title: command_title(ConsoleCommand::Retry, &item),
            lines: vec![say!("confirm.retry")],
            job: ConsoleJob::Retry(item),
        }
    }

    pub fn revert(item: Arc<QueueItem>, left: &LeftChanges) -> Self {
        Self {
            title: command_title(ConsoleCommand::Revert, &item),
            lines: vec![
                say!("confirm.revert"),
                Phrase::verbatim(list_paths(&left.files)),
            ],
            job: ConsoleJob::Revert(item),
        }
    }

    /// `intakes` are those of finished tasks, and `title` is that of the first one's work.
    pub fn finish_reading(intakes: Vec<Arc<QueueItem>>, title: &str) -> Self {
        let what = match intakes.len() {
            1 => Phrase::verbatim(title),
            count => say!("header.unread", n = count),
        };
        Self {
            title: say!(
                "common.because",
                what = say!("keys.finish_reading"),
                why = what
            ),
            lines: vec![say!("confirm.finish_reading")],
            job: ConsoleJob::FinishReading(intakes),
        }
    }

    /// Lists every command and server that trusting the workspace would let Sophie use.
    pub fn trust(workspace_label: &str, settings: &Settings) -> Self {
        let mut lines = vec![say!("confirm.trust")];
        for (_, command) in settings.commands() {
            lines.push(say!("confirm.command", command = command.to_string()));
        }
        for runner in settings.runners.values() {
            if let Some(server) = &runner.nats {
                lines.push(say!("confirm.command", command = server.to_string()));
            }
        }

        let title = say!(
            "common.because",
            what = ConsoleCommand::Trust.label(),
            why = workspace_label
        );
        Self {
            title,
            lines,
            job: ConsoleJob::Trust,
        }
    }
}

impl App {
    /// The first choice is harmless, so that a held Enter key decides nothing.
    pub(super) fn open_action_menu(&mut self) {
        let mut choices = vec![ConsoleCommand::Zoom];
        // The commands that act on something are declared before the movements.
        for &command in ConsoleCommand::ALL {
            if command.is_movement() {
                break;
            }
            if command != ConsoleCommand::Zoom && self.check_available(command).is_ok() {
                choices.push(command);
            }
        }
        choices.push(ConsoleCommand::Palette);

        self.overlay = Some(Overlay::Menu(CommandMenu {
            choices,
            index: 0,
            query: None,
        }));
    }

    pub(super) fn open_palette(&mut self) {
        self.overlay = Some(Overlay::Menu(CommandMenu {
            choices: Vec::new(),
            index: 0,
            query: Some(TextField::single_line("")),
        }));
        self.filter_palette();
    }

    pub(super) fn filter_palette(&mut self) {
        let Some(Overlay::Menu(CommandMenu {
            query: Some(query), ..
        })) = &self.overlay
        else {
            return;
        };
        let choices = self.palette_choices(&query.text());
        if let Some(Overlay::Menu(menu)) = &mut self.overlay {
            menu.choices = choices;
            menu.index = 0;
        }
    }

    /// Returns the commands that match `query`, the best first. An empty query lists only those that
    /// apply at the moment.
    fn palette_choices(&self, query: &str) -> Vec<ConsoleCommand> {
        let mut scorer = PaletteScorer::new(query, self.appearance.lang);
        let mut matches = Vec::new();
        for &command in ConsoleCommand::ALL {
            let opens_menu = matches!(command, ConsoleCommand::Actions | ConsoleCommand::Palette);
            if command.is_movement() || opens_menu {
                continue;
            }
            if query.is_empty() && self.check_available(command).is_err() {
                continue;
            }
            if let Some(score) = scorer.score(&self.command_label(command)) {
                matches.push((score, command));
            }
        }

        // Help comes first among commands with the same score.
        matches.sort_by_key(|&(score, command)| (Reverse(score), command != ConsoleCommand::Help));
        matches.into_iter().map(|(_, command)| command).collect()
    }

    pub(super) fn handle_menu_key(&mut self, key: KeyEvent) {
        let command = self.keymap.command_for(key.into());
        let Some(Overlay::Menu(menu)) = &mut self.overlay else {
            return;
        };
        let index = menu.index;
        match (key.code, &mut menu.query) {
            (KeyCode::Enter, _) => self.run_menu_choice(index),
            (KeyCode::Down | KeyCode::Tab, _) => menu.move_by(1),
            (KeyCode::Up | KeyCode::BackTab, _) => menu.move_by(-1),
            (KeyCode::Left, Some(query)) if query.text().is_empty() => self.close_overlay(),
            (_, Some(query)) => {
                query.handle_key(key);
                self.filter_palette();
            }
            (KeyCode::Char(digit @ '1'..='9'), None) => {
                self.run_menu_choice(digit as usize - '1' as usize)
            }
            (_, None) => match command {
                Some(ConsoleCommand::Down) => menu.move_by(1),
                Some(ConsoleCommand::Up) => menu.move_by(-1),
                Some(ConsoleCommand::Left | ConsoleCommand::Quit) => self.close_overlay(),
                Some(command) if menu.choices.contains(&command) => {
                    self.overlay = None;
                    self.run_command(command);
                }
                _ => {}
            },
        }
    }

    pub(super) fn run_menu_choice(&mut self, index: usize) {
        let Some(Overlay::Menu(menu)) = &self.overlay else {
            return;
        };
        if let Some(command) = menu.choices.get(index).copied() {
            self.overlay = None;
            self.run_command(command);
        }
    }

    pub(super) fn accept_confirm_dialog(&mut self) {
        if let Some(Overlay::Confirm(confirm)) = self.overlay.take() {
            // The keys that follow are meant for the next item.
            self.awaiting_decision_job |= matches!(confirm.job, ConsoleJob::FinishReading(_));
            self.push_effect(AppEffect::RunJob(confirm.job));
        }
    }
}

/// Scores how well a command's label matches what is typed in the palette.
struct PaletteScorer {
    pattern: Pattern,
    matcher: Matcher,
    lowercase_query: String,
    lang: Lang,
}

impl PaletteScorer {
    fn new(query: &str, lang: Lang) -> Self {
        Self {
            pattern: Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart),
            matcher: Matcher::default(),
            lowercase_query: query.to_lowercase(),
            lang,
        }
    }

    /// A match on the name, in either language, scores higher than any match on the description.
    fn score(&mut self, label: &Phrase) -> Option<u32> {
        let english_score = self.name_score(&label.text(Lang::En));
        let korean_score = self.name_score(&label.text(Lang::Ko));
        if let Some(score) = english_score.max(korean_score) {
            return Some(score + 1);
        }

        let description = label.hint(self.lang)?.to_lowercase();
        if description.contains(&self.lowercase_query) {
            Some(0)
        } else {
            None
        }
    }

    fn name_score(&mut self, name: &str) -> Option<u32> {
        let mut buffer = Vec::new();
        self.pattern
            .score(Utf32Str::new(name, &mut buffer), &mut self.matcher)
    }
}
