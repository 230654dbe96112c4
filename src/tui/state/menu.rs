//! Choosing a command from a list, and confirming one that cannot be taken back.
//!
//! An input method holds letters back, so these menus are how every command is reached by arrows,
//! digits and Enter alone.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

use super::detail::wrapping_step;
use super::{App, Overlay};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::config::settings::Settings;
use crate::queue::item::QueueItem;
use crate::tui::field::TextField;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::{AppEffect, ConsoleJob};

pub struct CommandMenu {
    pub choices: Vec<ConsoleCommand>,
    pub index: usize,
    /// The palette has one; the list of actions takes digits and keys instead.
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

impl ConfirmDialog {
    pub fn cancel(item: Arc<QueueItem>) -> Self {
        let title = say!(
            "common.because",
            what = ConsoleCommand::Cancel.label(),
            why = item.attempt.title()
        );
        Self {
            title,
            lines: vec![say!("confirm.cancel")],
            job: ConsoleJob::Cancel(item),
        }
    }

    pub fn retry(item: Arc<QueueItem>) -> Self {
        let title = say!(
            "common.because",
            what = ConsoleCommand::Retry.label(),
            why = item.attempt.title()
        );
        Self {
            title,
            lines: vec![say!("confirm.retry")],
            job: ConsoleJob::Retry(item),
        }
    }

    pub fn trust(place: &str, settings: &Settings) -> Self {
        let servers = settings
            .runners
            .values()
            .filter_map(|runner| Some(runner.nats.as_ref()?.to_string()));
        let commands = settings
            .commands()
            .into_iter()
            .map(|(_, line)| line.to_string())
            .chain(servers);
        let lines = [say!("confirm.trust")]
            .into_iter()
            .chain(commands.map(|line| say!("confirm.command", command = line)));
        let title = say!(
            "common.because",
            what = ConsoleCommand::Trust.label(),
            why = place
        );
        Self {
            title,
            lines: lines.collect(),
            job: ConsoleJob::Trust,
        }
    }
}

impl App {
    /// The first choice is harmless, so that a held Enter key decides nothing.
    pub(super) fn open_action_menu(&mut self) {
        let of_item = ConsoleCommand::ALL
            .iter()
            .copied()
            .take_while(|command| !command.is_movement());
        let of_item = of_item.filter(|command| {
            *command != ConsoleCommand::Zoom && self.check_available(*command).is_ok()
        });
        let choices = [ConsoleCommand::Zoom]
            .into_iter()
            .chain(of_item)
            .chain([ConsoleCommand::Palette])
            .collect();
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

    /// A name counts in either language, and for more than a description does.
    pub(super) fn filter_palette(&mut self) {
        let Some(Overlay::Menu(CommandMenu {
            query: Some(query), ..
        })) = &self.overlay
        else {
            return;
        };
        let query = query.text();
        let pattern = Pattern::parse(&query, CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::default();
        let mut score = |command: ConsoleCommand| {
            let name = self.command_label(command);
            let names = [name.text(Lang::En), name.text(Lang::Ko)];
            let named = names.iter().filter_map(|name| {
                pattern.score(Utf32Str::new(name, &mut Vec::new()), &mut matcher)
            });
            if let Some(score) = named.max() {
                return Some(score + 1);
            }
            let description = name.hint(self.appearance.lang)?.to_lowercase();
            if description.contains(&query.to_lowercase()) {
                Some(0)
            } else {
                None
            }
        };
        let listed = |command: &ConsoleCommand| {
            let by_arrows = command.is_movement()
                || matches!(command, ConsoleCommand::Actions | ConsoleCommand::Palette);
            !by_arrows && (!query.is_empty() || self.check_available(*command).is_ok())
        };
        let all = [ConsoleCommand::Help].iter().chain(
            ConsoleCommand::ALL
                .iter()
                .filter(|command| **command != ConsoleCommand::Help),
        );
        let mut scored: Vec<_> = all
            .copied()
            .filter(listed)
            .filter_map(|command| Some((score(command)?, command)))
            .collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        if let Some(Overlay::Menu(menu)) = &mut self.overlay {
            menu.choices = scored.into_iter().map(|(_, command)| command).collect();
            menu.index = 0;
        }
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
            self.effects.push(AppEffect::RunJob(confirm.job));
        }
    }
}
