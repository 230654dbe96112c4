//! Choosing a command from a list, and confirming one that cannot be taken back.
//!
//! An input method holds letters back, so these menus are how every command is reached by arrows,
//! digits and Enter alone.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};

use super::reader::around;
use super::{App, Overlay};
use crate::hub::Item;
use crate::model::id::ScheduleName;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::settings::Settings;
use crate::model::words::Vocabulary;
use crate::tui::field::Field;
use crate::tui::keymap::Command;
use crate::tui::message::{Effect, Job};

pub struct Menu {
    pub choices: Vec<Command>,
    pub index: usize,
    /// The palette has one; the list of actions takes digits and keys instead.
    pub query: Option<Field>,
}

pub struct Confirm {
    pub title: Phrase,
    pub lines: Vec<Phrase>,
    job: Job,
}

impl Menu {
    pub fn step(&mut self, by: isize) {
        self.index = around(self.index, by, self.choices.len());
    }
}

impl Confirm {
    pub fn cancel(item: Arc<Item>) -> Self {
        let title = say!("common.because", what = Command::Cancel.label(), why = item.attempt.title());
        Self { title, lines: vec![say!("confirm.cancel")], job: Job::Cancel(item) }
    }

    pub fn retry(item: Arc<Item>) -> Self {
        let title = say!("common.because", what = Command::Retry.label(), why = item.attempt.title());
        Self { title, lines: vec![say!("confirm.retry")], job: Job::Retry(item) }
    }

    pub fn run_now(name: ScheduleName) -> Self {
        let title = say!("common.because", what = say!("schedule.run_now"), why = &name);
        Self { title, lines: vec![say!("schedule.confirm")], job: Job::RunSchedule(name) }
    }

    pub fn trust(place: &str, settings: &Settings) -> Self {
        let servers = settings.runners.values().filter_map(|runner| Some(runner.nats.as_ref()?.to_string()));
        let commands = settings.commands().into_iter().map(|(_, line)| line.to_string()).chain(servers);
        let lines =
            [say!("confirm.trust")].into_iter().chain(commands.map(|line| say!("confirm.command", command = line)));
        let title = say!("common.because", what = Command::Trust.label(), why = place);
        Self { title, lines: lines.collect(), job: Job::Trust }
    }
}

impl App {
    /// The first choice is harmless, so that a held Enter key decides nothing.
    pub(super) fn open_actions(&mut self) {
        let of_item = Command::ALL.iter().copied().take_while(|command| !command.is_movement());
        let of_item = of_item.filter(|command| *command != Command::Zoom && self.check(*command).is_ok());
        let choices = [Command::Zoom].into_iter().chain(of_item).chain([Command::Palette]).collect();
        self.overlay = Some(Overlay::Menu(Menu { choices, index: 0, query: None }));
    }

    pub(super) fn open_palette(&mut self) {
        self.overlay = Some(Overlay::Menu(Menu { choices: Vec::new(), index: 0, query: Some(Field::line("")) }));
        self.search();
    }

    /// A name counts in either language, and for more than a description does.
    pub(super) fn search(&mut self) {
        let Some(Overlay::Menu(Menu { query: Some(query), .. })) = &self.overlay else { return };
        let query = query.text();
        let pattern = Pattern::parse(&query, CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::default();
        let mut score = |command: Command| {
            let name = self.name(command);
            let names = [name.text(Lang::En), name.text(Lang::Ko)];
            let named =
                names.iter().filter_map(|name| pattern.score(Utf32Str::new(name, &mut Vec::new()), &mut matcher));
            let described = || name.hint(self.look.lang)?.to_lowercase().contains(&query.to_lowercase()).then_some(0);
            named.max().map(|score| score + 1).or_else(described)
        };
        let listed = |command: &Command| {
            let by_arrows = command.is_movement() || matches!(command, Command::Actions | Command::Palette);
            !by_arrows && (!query.is_empty() || self.check(*command).is_ok())
        };
        let all = [Command::Help].iter().chain(Command::ALL.iter().filter(|command| **command != Command::Help));
        let mut scored: Vec<_> =
            all.copied().filter(listed).filter_map(|command| Some((score(command)?, command))).collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        if let Some(Overlay::Menu(menu)) = &mut self.overlay {
            (menu.choices, menu.index) = (scored.into_iter().map(|(_, command)| command).collect(), 0);
        }
    }

    pub(super) fn menu_key(&mut self, key: KeyEvent) {
        let command = self.keymap.command(key.into());
        let Some(Overlay::Menu(menu)) = &mut self.overlay else { return };
        let index = menu.index;
        match (key.code, &mut menu.query) {
            (KeyCode::Enter, _) => self.choose(index),
            (KeyCode::Down | KeyCode::Tab, _) => menu.step(1),
            (KeyCode::Up | KeyCode::BackTab, _) => menu.step(-1),
            (KeyCode::Left, Some(query)) if query.text().is_empty() => self.close_overlay(),
            (_, Some(query)) => {
                query.key(key);
                self.search();
            }
            (KeyCode::Char(digit @ '1'..='9'), None) => self.choose(digit as usize - '1' as usize),
            (_, None) => match command {
                Some(Command::Down) => menu.step(1),
                Some(Command::Up) => menu.step(-1),
                Some(Command::Left | Command::Quit) => self.close_overlay(),
                _ => menu
                    .choices
                    .iter()
                    .position(|choice| Some(*choice) == command)
                    .into_iter()
                    .for_each(|index| self.choose(index)),
            },
        }
    }

    pub(super) fn choose(&mut self, index: usize) {
        let Some(Overlay::Menu(menu)) = &self.overlay else { return };
        if let Some(command) = menu.choices.get(index).copied() {
            self.overlay = None;
            self.run(command);
        }
    }

    pub(super) fn confirm(&mut self) {
        if let Some(Overlay::Confirm(confirm)) = self.overlay.take() {
            self.effects.push(Effect::Job(confirm.job));
        }
    }
}
