//! The header, the one message, and the footer with the keys that apply.

use std::collections::BTreeSet;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Canvas, after, row, width};
use crate::model::phrase::{Phrase, say};
use crate::model::words::Vocabulary;
use crate::ops::live::Power;
use crate::tui::keymap::{Command, Key};
use crate::tui::look::Tone;
use crate::tui::message::Spot;
use crate::tui::sheet::{Page, Spans, padded};
use crate::tui::state::Screen;
use crate::tui::state::{Overlay, Pane, Tab};

/// A key, what it does, and what a click on it does.
type Hint = (String, Phrase, Spot);

impl Canvas<'_> {
    pub(super) fn header(&mut self) {
        let app = self.app;
        let (look, facts, area) = (&app.look, &app.board.facts, app.geometry.header);
        let (holds, running) = (app.board.open_holds(), app.board.live().count());
        let dispatch = &facts.config.settings.dispatch;
        let ours = app.board.live().all(|item| item.attempt.run_here) && app.has_workers();
        let counts = [
            (app.wanted == Power::Look).then(|| (say!("header.read_only"), Tone::Warn)),
            app.lacks_trust().then(|| (say!("header.untrusted"), Tone::Warn)),
            facts.progress.map(|n| (say!("header.reading", n = n), Tone::Accent)),
            facts.paused.then(|| (say!("header.paused"), Tone::Warn)),
            facts.polling.is_some().then(|| (say!("header.polling"), Tone::Warn)),
            (!facts.warnings.is_empty()).then(|| (say!("header.warnings", n = facts.warnings.len()), Tone::Bad)),
            (app.board.unread() > 0).then(|| (say!("header.unread", n = app.board.unread()), Tone::Good)),
            (!app.marks.is_empty()).then(|| (say!("header.marked", n = app.marks.len()), Tone::Accent)),
            Some(if holds == 0 {
                (say!("header.none"), Tone::Quiet)
            } else {
                (say!("header.holds", n = holds), Tone::Warn)
            }),
            Some(match if running == 0 { Tone::Quiet } else { Tone::Plain } {
                tone if ours => (say!("header.slots", n = running, slots = dispatch.slots), tone),
                tone => (say!("header.running", n = running), tone),
            }),
            app.board.spending.today(app.now).brief().map(|spent| (spent, Tone::Plain)),
        ];
        let spans =
            counts.iter().flatten().flat_map(|(phrase, tone)| [look.span(" · ", Tone::Quiet), look.say(phrase, *tone)]);
        let right = if app.ready { spans.skip(1).chain([" ".into()]).collect() } else { Vec::new() };
        let right = self.put_right(area, right);
        let mut room = Rect { width: right.x.saturating_sub(1), ..area };
        let tabs = [
            (Screen::Triage, Command::Triage),
            (Screen::Tasks, Command::Tasks),
            (Screen::Routing, Command::Routing),
            (Screen::Memory, Command::Memory),
            (Screen::Schedule, Command::Schedule),
            (Screen::Audit, Command::Audit),
        ];
        let tab = |(screen, command): (Screen, Command), named: bool| {
            let name = if named || screen == app.screen {
                format!(" {}", look.words(&command.label()))
            } else {
                String::new()
            };
            let style = if screen == app.screen {
                look.style(Tone::Accent).bold().underlined()
            } else {
                look.style(Tone::Quiet)
            };
            vec![" ".into(), Span::styled(app.keymap.label(command) + &name, style), " ".into()]
        };
        room = after(room, self.put(room, vec![Span::styled(" sophie ", look.patch(Tone::Accent))]).width.into());
        let named = tabs.iter().map(|screen| width(&tab(*screen, true))).sum::<usize>() <= room.width.into();
        for screen in tabs {
            let covered = self.put(room, tab(screen, named));
            self.mark(covered, Spot::Command(screen.1));
            room = after(room, covered.width.into());
        }
        let filter = (!app.board.filter().is_empty())
            .then(|| look.span(format!(" /{} ", app.board.filter()), Tone::Accent).bold());
        let place = (room.width > 6).then(|| look.span(format!(" {}", app.place), Tone::Quiet));
        self.put(room, filter.into_iter().chain(place).collect());
    }

    /// It lies over the bottom border, so that nothing moves when it comes and goes.
    pub(super) fn banner(&mut self) {
        let Some((phrase, tone, command)) = self.app.banner() else { return };
        if self.app.overlay.is_some() && command.is_some() {
            return;
        }
        let (look, body) = (&self.app.look, self.app.geometry.body.inner(Margin::new(1, 0)));
        let mut page = Page::new(look, body.width.saturating_sub(2).into());
        page.text(vec![Span::raw(look.words(&phrase))]);
        phrase
            .hint(look.lang)
            .filter(|_| tone == Tone::Bad)
            .into_iter()
            .for_each(|hint| page.text(vec![Span::raw(hint)]));
        page.clamp(5);
        let widest = page.lines.iter().map(|line| line.width()).max().unwrap_or(0);
        let top = usize::from(body.height).saturating_sub(page.lines.len());
        for (index, line) in page.lines.into_iter().enumerate() {
            let covered =
                self.put(row(body, top + index), [" ".into()].into_iter().chain(padded(line, widest + 1)).collect());
            self.picture.buffer.set_style(covered, look.patch(tone));
            command.into_iter().for_each(|command| self.mark(covered, Spot::Command(command)));
        }
    }

    pub(super) fn footer(&mut self) {
        let (app, mut room) = (self.app, after(self.app.geometry.footer, 1));
        let press =
            |code, modifiers, what| (Key(code, modifiers).label(), what, Spot::Key(KeyEvent::new(code, modifiers)));
        let key = |code, what| press(code, KeyModifiers::NONE, what);
        let arrows = |what| ("↑↓".into(), what, Spot::Key(KeyCode::Down.into()));
        let close = key(KeyCode::Esc, say!("keys.close"));
        let (hints, last): (Vec<Hint>, Vec<Hint>) = match &app.overlay {
            None => (self.applying(), [Command::Help, Command::Quit].map(|command| self.hint(command)).into()),
            Some(Overlay::Decision(decision)) => {
                let stock = (!decision.stock.is_empty()).then(|| arrows(say!("keys.stock")));
                let writing = [
                    press(KeyCode::Enter, KeyModifiers::ALT, say!("keys.new_line")),
                    press(KeyCode::Char('e'), KeyModifiers::CONTROL, say!("keys.editor")),
                ];
                (
                    [key(KeyCode::Enter, decision.verb.label()), close]
                        .into_iter()
                        .chain(stock)
                        .chain(writing)
                        .collect(),
                    Vec::new(),
                )
            }
            Some(Overlay::NewTask(_)) => {
                let writing = [
                    press(KeyCode::Char('e'), KeyModifiers::CONTROL, say!("keys.contract")),
                    press(KeyCode::Enter, KeyModifiers::ALT, say!("keys.new_line")),
                ];
                ([key(KeyCode::Enter, say!("keys.start")), close].into_iter().chain(writing).collect(), Vec::new())
            }
            Some(Overlay::Confirm(_)) => (vec![key(KeyCode::Enter, say!("keys.confirm")), close], Vec::new()),
            Some(Overlay::Menu(_)) => {
                (vec![arrows(say!("keys.choose")), key(KeyCode::Enter, say!("keys.run")), close], Vec::new())
            }
            Some(Overlay::Help { .. }) => (vec![arrows(say!("keys.scroll")), close], Vec::new()),
            Some(Overlay::Filter(_)) => {
                (Vec::new(), vec![key(KeyCode::Enter, say!("keys.keep")), key(KeyCode::Esc, say!("keys.clear"))])
            }
        };
        let spans = |(key, what, _): &Hint| -> Spans {
            vec![app.look.span(key, Tone::Accent).bold(), Span::raw(format!(" {}  ", app.look.words(what)))]
        };
        for hint in last.into_iter().rev() {
            let covered = self.put_right(room, spans(&hint));
            room.width -= covered.width;
            self.mark(covered, hint.2);
        }
        for hint in hints.into_iter().filter(|(key, ..)| !key.is_empty()) {
            if width(&spans(&hint)) <= room.width.into() {
                let covered = self.put(room, spans(&hint));
                room = after(room, covered.width.into());
                self.mark(covered, hint.2);
            }
        }
        if let Some(Overlay::Filter(field)) = &app.overlay {
            self.put(room, vec![app.look.span("/", Tone::Accent).bold()]);
            self.picture.cursor =
                field.draw(after(Rect { width: room.width.saturating_sub(1), ..room }, 2), &mut self.picture.buffer);
        }
    }

    fn hint(&self, command: Command) -> Hint {
        (self.app.keymap.label(command), self.app.name(command), Spot::Command(command))
    }

    /// The most useful first, because the footer drops what does not fit.
    fn applying(&self) -> Vec<Hint> {
        use Command::*;
        let app = self.app;
        let moves: &[Command] = match () {
            () if app.in_detail => &[Back, Right, NextPane, Suggested, FollowUp],
            () if matches!(app.screen, Screen::Memory | Screen::Audit) => &[Filter, Source, Right],
            () if app.screen == Screen::Schedule => &[Retry, Source, Right],
            () if app.screen != Screen::Triage => &[Suggested, FollowUp, NewTask, Right],
            () if app.pane == Pane::Problems || app.reader.tab() == Tab::Evidence => {
                &[NewTask, Right, Source, NextPane]
            }
            () => &[NewTask, Right, NextPane],
        };
        let all = [
            &[Undo, Approve, Rework, Escalate, Actions],
            moves,
            &[Reject, Cancel, Retry, Resend, Filter, Palette, Mark, Copy, Edit, Lesson],
        ];
        let mut seen = BTreeSet::new();
        all.concat()
            .into_iter()
            .filter(|command| seen.insert(*command))
            .filter(|command| {
                app.check(*command).is_ok() && (*command != NextPane || app.screen == Screen::Triage || app.has_parts())
            })
            .map(|command| self.hint(command))
            .collect()
    }
}
