//! What each command does, and when it applies.

use std::path::{Component, PathBuf};

use super::{App, Confirm, Entry, Overlay, Tab};
use crate::model::decision::{Delivery, Verb};
use crate::model::digest::Role;
use crate::model::hold::HoldKind;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::words::{State, Vocabulary};
use crate::ops::live::Power;
use crate::ops::schedule::Planned;
use crate::tui::field::Field;
use crate::tui::keymap::Command;
use crate::tui::look::Tone;
use crate::tui::message::{Effect, Job};

impl Command {
    fn verb(self) -> Option<Verb> {
        match self {
            Self::Approve => Some(Verb::Approve),
            Self::Rework => Some(Verb::Rework),
            Self::Escalate => Some(Verb::Escalate),
            Self::Reject => Some(Verb::Reject),
            Self::Dismiss => Some(Verb::Dismiss),
            _ => None,
        }
    }

    fn writes(self) -> bool {
        let others = [
            Self::Undo,
            Self::DismissPast,
            Self::Lesson,
            Self::Edit,
            Self::Cancel,
            Self::Retry,
            Self::Resend,
            Self::Pause,
            Self::Trust,
            Self::FollowUp,
            Self::Suggested,
        ];
        self.verb().is_some() || others.contains(&self)
    }
}

impl App {
    /// The command's name and what it does, as things stand.
    pub fn name(&self, command: Command) -> Phrase {
        let asks = || self.held().next().is_some_and(|(_, hold)| hold.kind == HoldKind::Question);
        match command {
            Command::Approve if asks() => say!("keys.answer"),
            Command::Retry if self.schedule().is_some() => say!("schedule.run_now"),
            Command::Pause if self.board.facts.paused => say!("keys.resume"),
            Command::NextPane if self.has_parts() => Command::NextPart.label(),
            Command::Right if self.in_detail => say!("keys.tab"),
            _ => command.label(),
        }
    }

    /// Says why a command does not apply now.
    pub fn check(&self, command: Command) -> Result<(), Phrase> {
        let need = |holds: bool, why: Phrase| if holds { Ok(()) } else { Err(why) };
        need(!command.writes() || self.wanted != Power::Look, say!("cannot.read_only"))?;
        let attempt = self.selected().map(|item| &item.attempt);
        let ours = attempt.filter(|attempt| attempt.run_here);
        let unsettled = ours.is_some_and(|attempt| {
            attempt.is_live()
                || attempt.is(State::Queued)
                || (attempt.intake().is_some() && attempt.recorded().is_none())
        });
        let piece = self.reader.piece();
        match command {
            _ if let Some(verb) = command.verb() => self.check_verb(verb),
            Command::Undo => need(!self.undoable().is_empty(), say!("cannot.undo")),
            Command::Lesson => need(self.last_rework().is_some(), say!("cannot.lesson")),
            Command::Retry if self.schedule().is_some() => Ok(()),
            Command::Mark => need(attempt.is_some(), say!("cannot.no_attempt")),
            Command::DismissPast => need(self.past().next().is_some(), say!("cannot.no_past")),
            Command::Source => need(self.source().is_some(), say!("cannot.no_source")),
            Command::Copy => need(piece.is_some_and(|piece| piece.text.is_some()), say!("cannot.no_text")),
            Command::Open => need(piece.is_some_and(|piece| piece.file.path().is_some()), say!("cannot.no_file")),
            Command::Edit => {
                let held = self.reader.reading.as_ref().is_some_and(|reading| reading.detail.is_editable());
                let output = piece.is_some_and(|piece| piece.text.is_some() && piece.file.role != Role::Request);
                need(held && output, say!("cannot.edit"))
            }
            Command::FollowUp => need(
                self.selected_task().is_some_and(|intake| intake.attempt.recorded().is_some()),
                say!("cannot.follow_up"),
            ),
            Command::Suggested => need(self.suggestion().is_some(), say!("cannot.suggested")),
            Command::Cancel => need(unsettled, say!("cannot.cancel")),
            Command::Retry => {
                let ended = ours
                    .filter(|attempt| !attempt.is_record() && attempt.action().is_none())
                    .is_some_and(|attempt| attempt.is(State::Failed) || attempt.is(State::Waiting));
                need(ended && ours.is_some_and(|attempt| attempt.superseded_by.is_none()), say!("cannot.retry"))
            }
            Command::Resend => {
                let histories = attempt.iter().flat_map(|attempt| [&attempt.on_stop, &attempt.on_result]);
                let failed =
                    histories.into_iter().any(|history| matches!(history.delivery, Some((_, Delivery::Failed(_)))));
                need(failed, say!("cannot.resend"))
            }
            Command::Pause => need(self.has_workers(), say!("cannot.pause")),
            Command::Trust => need(self.lacks_trust(), say!("cannot.trust")),
            _ => Ok(()),
        }
    }

    /// Whether the console would run work here, were the workspace trusted.
    pub fn lacks_trust(&self) -> bool {
        !self.trusted && self.wanted == Power::Dispatch && self.has_workers()
    }

    /// Whether the settings give Sophie anything to run.
    pub fn has_workers(&self) -> bool {
        self.board.facts.config.has_workers()
    }

    fn schedule(&self) -> Option<&Planned> {
        self.board.schedule(self.reader.subject.as_ref()?)
    }

    /// The file and line that the editor would be opened at.
    fn source(&self) -> Option<(PathBuf, usize)> {
        if let Some(problem) = self.reader.subject.as_ref().and_then(|entry: &Entry| self.board.problem(entry)) {
            return Some((problem.path.clone(), problem.line.unwrap_or(1)));
        }
        match self.reader.subject.as_ref()? {
            Entry::Card(path, line, _) => return Some((path.clone(), *line)),
            entry @ Entry::Line(_) => {
                // Anyone who can write the trail can put a path in it.
                let is_inside = |path: &&PathBuf| path.components().all(|part| matches!(part, Component::Normal(_)));
                return Some((Some(&self.board.line(entry)?.file).filter(is_inside)?.clone(), 1));
            }
            Entry::Schedule(_) => return Some((self.schedule()?.path.clone(), 1)),
            _ => {}
        }
        let evidence =
            self.reader.reading.as_ref()?.evidence.as_ref().filter(|_| self.reader.tab() == Tab::Evidence)?;
        let citations = &evidence.claims().get(self.reader.part)?.citations;
        citations.iter().find_map(|citation| {
            Some((citation.path.as_ref()?.into(), citation.spans.first().map_or(1, |span| span.first)))
        })
    }

    pub(super) fn run(&mut self, command: Command) {
        if let Err(why) = self.check(command) {
            return self.tell(why, Tone::Warn);
        }
        let (item, piece) = (self.selected().cloned(), self.reader.piece().cloned().map(Box::new));
        let mut job = |job: Option<Job>| self.effects.extend(job.map(Effect::Job));
        match command {
            Command::Copy => job(piece.map(Job::Copy)),
            Command::Open => job(piece.and_then(|piece| Some(Job::Open(piece.file.path()?.into())))),
            Command::Edit => {
                job(self.reader.reading.clone().zip(piece).map(|(reading, piece)| Job::Fetch(reading, piece)))
            }
            Command::Resend => job(item.map(Job::Resend)),
            Command::Pause => job(Some(Job::Pause(!self.board.facts.paused))),
            _ if let Some(verb) = command.verb() => self.open_decision(verb),
            _ if command.is_movement() => self.go(command),
            Command::NewTask => self.open_new_task(None),
            Command::FollowUp => self.open_new_task(self.selected_task().cloned()),
            Command::Suggested => self.start_suggestion(),
            Command::Triage => self.show_screen(super::Screen::Triage),
            Command::Tasks => self.show_screen(super::Screen::Tasks),
            Command::Routing => self.show_screen(super::Screen::Routing),
            Command::Memory => self.show_screen(super::Screen::Memory),
            Command::Schedule => self.show_screen(super::Screen::Schedule),
            Command::Audit => self.show_screen(super::Screen::Audit),
            Command::Lesson => {
                self.effects.extend(self.last_rework().map(|(item, reason)| Effect::Job(Job::Lesson(item, reason))))
            }
            Command::Retry if let Some(one) = self.schedule() => {
                self.overlay = Some(Overlay::Confirm(Confirm::run_now(one.name.clone())))
            }
            Command::Undo => self.undo(),
            Command::Mark => self.mark(),
            Command::DismissPast => self.open_past(),
            Command::Source => self.effects.extend(self.source().map(|(path, line)| Effect::View(path, line))),
            Command::Cancel => self.overlay = item.map(Confirm::cancel).map(Overlay::Confirm),
            Command::Retry => self.overlay = item.map(Confirm::retry).map(Overlay::Confirm),
            Command::Trust => {
                self.overlay = Some(Overlay::Confirm(Confirm::trust(&self.place, &self.board.facts.config.settings)))
            }
            Command::Zoom if self.zoomed || self.geometry.panes.is_empty() => self.enter(self.pane),
            Command::Zoom => (self.zoomed, self.in_detail) = (true, true),
            Command::Actions => self.open_actions(),
            Command::Palette => self.open_palette(),
            Command::Filter => {
                self.enter(self.pane);
                self.overlay = Some(Overlay::Filter(Field::line(self.board.filter())));
            }
            Command::Help => self.overlay = Some(Overlay::Help { scroll: 0 }),
            Command::Back => self.back(),
            Command::Language => {
                self.look.lang = if self.look.lang == Lang::En { Lang::Ko } else { Lang::En };
                self.reader.stale = true;
            }
            Command::Refresh => self.effects.push(Effect::Refresh),
            Command::Suspend => self.effects.push(Effect::Suspend),
            Command::Quit => self.effects.push(Effect::Quit),
            _ => {}
        }
    }

    /// Leaves one thing at a time.
    fn back(&mut self) {
        if self.in_detail {
            self.enter(self.pane);
        } else if !self.marks.is_empty() {
            self.marks.clear();
            self.reader.stale = true;
        } else if !self.board.filter().is_empty() {
            self.filter("");
        } else {
            self.offers_declined = true;
        }
    }
}
