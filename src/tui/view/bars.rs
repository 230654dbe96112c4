//! The header, the one message, and the footer with the keys that apply.

use std::collections::BTreeSet;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Canvas, nth_row, skip_columns, spans_width};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::engine::EngineMode;
use crate::tui::detail::{Spans, TextPage, pad_line};
use crate::tui::keymap::{ConsoleCommand, KeyChord};
use crate::tui::message::HitTarget;
use crate::tui::screen::ScreenRef;
use crate::tui::screens::SCREENS;
use crate::tui::state::Overlay;
use crate::tui::theme::Tone;

/// A key, what it does, and what a click on it does.
type KeyHint = (String, Phrase, HitTarget);

impl Canvas<'_> {
    pub(super) fn draw_header(&mut self) {
        let app = self.app;
        let (appearance, facts, area) =
            (&app.appearance, &app.board.engine_status, app.layout.header);
        let (holds, running) = (
            app.board.open_hold_count(),
            app.board.live_attempts().count(),
        );
        let dispatch = &facts.config.settings.dispatch;
        let ours = app
            .board
            .live_attempts()
            .all(|item| item.attempt.in_own_lane)
            && app.has_workers();
        let counts = [
            (app.requested_mode == EngineMode::ReadOnly)
                .then(|| (say!("header.read_only"), Tone::Warn)),
            app.needs_trust()
                .then(|| (say!("header.untrusted"), Tone::Warn)),
            facts
                .load_percent
                .map(|n| (say!("header.reading", n = n), Tone::Accent)),
            facts.paused.then(|| (say!("header.paused"), Tone::Warn)),
            facts
                .polling_reason
                .is_some()
                .then(|| (say!("header.polling"), Tone::Warn)),
            (!facts.warnings.is_empty())
                .then(|| (say!("header.warnings", n = facts.warnings.len()), Tone::Bad)),
            (app.board.unread_count() > 0).then(|| {
                (
                    say!("header.unread", n = app.board.unread_count()),
                    Tone::Good,
                )
            }),
            (!app.marks.is_empty())
                .then(|| (say!("header.marked", n = app.marks.len()), Tone::Accent)),
            Some(if holds == 0 {
                (say!("header.none"), Tone::Muted)
            } else {
                (say!("header.holds", n = holds), Tone::Warn)
            }),
            Some(
                match if running == 0 {
                    Tone::Muted
                } else {
                    Tone::Plain
                } {
                    tone if ours => (
                        say!("header.slots", n = running, slots = dispatch.slots),
                        tone,
                    ),
                    tone => (say!("header.running", n = running), tone),
                },
            ),
            app.board
                .spending
                .total_today(app.now)
                .short_phrase()
                .map(|spent| (spent, Tone::Plain)),
        ];
        let spans = counts.iter().flatten().flat_map(|(phrase, tone)| {
            [
                appearance.span(" · ", Tone::Muted),
                appearance.phrase_span(phrase, *tone),
            ]
        });
        let right = if app.queue_loaded {
            spans.skip(1).chain([" ".into()]).collect()
        } else {
            Vec::new()
        };
        let right = self.draw_spans_right(area, right);
        let mut room = Rect {
            width: right.x.saturating_sub(1),
            ..area
        };
        let tab = |screen: ScreenRef, named: bool| {
            let command = screen.open_command();
            let name = if named || screen == app.screen {
                format!(" {}", appearance.translate(&command.label()))
            } else {
                String::new()
            };
            let style = if screen == app.screen {
                appearance.style(Tone::Accent).bold().underlined()
            } else {
                appearance.style(Tone::Muted)
            };
            vec![
                " ".into(),
                Span::styled(app.keymap.key_label(command) + &name, style),
                " ".into(),
            ]
        };
        room = skip_columns(
            room,
            self.draw_spans(
                room,
                vec![Span::styled(
                    " sophie ",
                    appearance.badge_style(Tone::Accent),
                )],
            )
            .width
            .into(),
        );
        let named = SCREENS
            .iter()
            .map(|screen| spans_width(&tab(*screen, true)))
            .sum::<usize>()
            <= room.width.into();
        for &screen in SCREENS {
            let covered = self.draw_spans(room, tab(screen, named));
            self.add_hit_target(covered, HitTarget::Command(screen.open_command()));
            room = skip_columns(room, covered.width.into());
        }
        let filter = (!app.board.filter().is_empty()).then(|| {
            appearance
                .span(format!(" /{} ", app.board.filter()), Tone::Accent)
                .bold()
        });
        let place = (room.width > 6)
            .then(|| appearance.span(format!(" {}", app.workspace_label), Tone::Muted));
        self.draw_spans(room, filter.into_iter().chain(place).collect());
    }

    /// It lies over the bottom border, so that nothing moves when it comes and goes.
    pub(super) fn draw_banner(&mut self) {
        let Some((phrase, tone, command)) = self.app.banner() else {
            return;
        };
        if self.app.overlay.is_some() && command.is_some() {
            return;
        }
        let (appearance, body) = (
            &self.app.appearance,
            self.app.layout.body.inner(Margin::new(1, 0)),
        );
        let mut page = TextPage::new(appearance, body.width.saturating_sub(2).into());
        page.push_wrapped(vec![Span::raw(appearance.translate(&phrase))]);
        if tone == Tone::Bad
            && let Some(hint) = phrase.hint(appearance.lang)
        {
            page.push_wrapped(vec![Span::raw(hint)]);
        }
        page.truncate(5);
        let widest = page
            .lines
            .iter()
            .map(|line| line.width())
            .max()
            .unwrap_or(0);
        let top = usize::from(body.height).saturating_sub(page.lines.len());
        for (index, line) in page.lines.into_iter().enumerate() {
            let covered = self.draw_spans(
                nth_row(body, top + index),
                [" ".into()]
                    .into_iter()
                    .chain(pad_line(line, widest + 1))
                    .collect(),
            );
            self.frame
                .buffer
                .set_style(covered, appearance.badge_style(tone));
            if let Some(command) = command {
                self.add_hit_target(covered, HitTarget::Command(command));
            }
        }
    }

    pub(super) fn draw_footer(&mut self) {
        let (app, mut room) = (self.app, skip_columns(self.app.layout.footer, 1));
        let press = |code, modifiers, what| {
            (
                KeyChord(code, modifiers).label(),
                what,
                HitTarget::Key(KeyEvent::new(code, modifiers)),
            )
        };
        let key = |code, what| press(code, KeyModifiers::NONE, what);
        let arrows = |what| ("↑↓".into(), what, HitTarget::Key(KeyCode::Down.into()));
        let close = key(KeyCode::Esc, say!("keys.close"));
        let (hints, last): (Vec<KeyHint>, Vec<KeyHint>) = match &app.overlay {
            None => (
                self.available_key_hints(),
                [ConsoleCommand::Help, ConsoleCommand::Quit]
                    .map(|command| self.key_hint(command))
                    .into(),
            ),
            Some(Overlay::Decision(decision)) => {
                let stock =
                    (!decision.preset_reasons.is_empty()).then(|| arrows(say!("keys.stock")));
                let writing = [
                    press(KeyCode::Enter, KeyModifiers::ALT, say!("keys.new_line")),
                    press(
                        KeyCode::Char('e'),
                        KeyModifiers::CONTROL,
                        say!("keys.editor"),
                    ),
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
                    press(
                        KeyCode::Char('e'),
                        KeyModifiers::CONTROL,
                        say!("keys.contract"),
                    ),
                    press(KeyCode::Enter, KeyModifiers::ALT, say!("keys.new_line")),
                ];
                (
                    [key(KeyCode::Enter, say!("keys.start")), close]
                        .into_iter()
                        .chain(writing)
                        .collect(),
                    Vec::new(),
                )
            }
            Some(Overlay::Confirm(_)) => (
                vec![key(KeyCode::Enter, say!("keys.confirm")), close],
                Vec::new(),
            ),
            Some(Overlay::Menu(_)) => (
                vec![
                    arrows(say!("keys.choose")),
                    key(KeyCode::Enter, say!("keys.run")),
                    close,
                ],
                Vec::new(),
            ),
            Some(Overlay::Help { .. }) => (vec![arrows(say!("keys.scroll")), close], Vec::new()),
            Some(Overlay::Filter(_)) => (
                Vec::new(),
                vec![
                    key(KeyCode::Enter, say!("keys.keep")),
                    key(KeyCode::Esc, say!("keys.clear")),
                ],
            ),
        };
        let spans = |(key, what, _): &KeyHint| -> Spans {
            vec![
                app.appearance.span(key, Tone::Accent).bold(),
                Span::raw(format!(" {}  ", app.appearance.translate(what))),
            ]
        };
        for hint in last.into_iter().rev() {
            let covered = self.draw_spans_right(room, spans(&hint));
            room.width -= covered.width;
            self.add_hit_target(covered, hint.2);
        }
        for hint in hints.into_iter().filter(|(key, ..)| !key.is_empty()) {
            if spans_width(&spans(&hint)) <= room.width.into() {
                let covered = self.draw_spans(room, spans(&hint));
                room = skip_columns(room, covered.width.into());
                self.add_hit_target(covered, hint.2);
            }
        }
        if let Some(Overlay::Filter(field)) = &app.overlay {
            self.draw_spans(room, vec![app.appearance.span("/", Tone::Accent).bold()]);
            self.frame.cursor = field.draw(
                skip_columns(
                    Rect {
                        width: room.width.saturating_sub(1),
                        ..room
                    },
                    2,
                ),
                &mut self.frame.buffer,
            );
        }
    }

    fn key_hint(&self, command: ConsoleCommand) -> KeyHint {
        (
            self.app.keymap.key_label(command),
            self.app.command_label(command),
            HitTarget::Command(command),
        )
    }

    /// The most useful first, because the footer drops what does not fit.
    fn available_key_hints(&self) -> Vec<KeyHint> {
        use ConsoleCommand::*;
        let app = self.app;
        let moves = if app.detail_focused {
            &[Back, Right, NextPane, Suggested, FollowUp]
        } else {
            app.screen.key_hints(app)
        };
        let all = [
            &[Undo, Approve, Rework, Escalate, Actions],
            moves,
            &[
                Reject, Cancel, Retry, Resend, Filter, Palette, Mark, Copy, Edit, Lesson,
            ],
        ];
        let mut seen = BTreeSet::new();
        all.concat()
            .into_iter()
            .filter(|command| seen.insert(*command))
            .filter(|command| {
                app.check_available(*command).is_ok()
                    && (*command != NextPane
                        || app.screen.panes().len() > 1
                        || app.tab_cycles_parts())
            })
            .map(|command| self.key_hint(command))
            .collect()
    }
}
