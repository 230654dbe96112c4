//! The bottom row: the keys that apply at the moment, and the filter while it is being typed.

use std::collections::BTreeSet;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::canvas::{Canvas, skip_columns};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::queue::hold::HoldReason;
use crate::tui::detail::{Spans, spans_width};
use crate::tui::field::TextField;
use crate::tui::keymap::{ConsoleCommand, KeyChord};
use crate::tui::message::HitTarget;
use crate::tui::state::{App, Overlay};
use crate::tui::theme::{Appearance, Tone};

impl Canvas<'_> {
    /// The hints on the right are always drawn. A hint on the left is left out if it does not fit.
    pub(super) fn draw_footer(&mut self) {
        let app = self.app;
        let mut room = skip_columns(app.layout.footer, 1);

        for hint in right_hints(app).into_iter().rev() {
            let covered = self.draw_spans_right(room, hint.spans(&app.appearance));
            room.width -= covered.width;
            self.add_hit_target(covered, hint.target);
        }
        for hint in left_hints(app) {
            let spans = hint.spans(&app.appearance);
            if hint.key_label.is_empty() || spans_width(&spans) > room.width.into() {
                continue;
            }
            let covered = self.draw_spans(room, spans);
            room = skip_columns(room, covered.width.into());
            self.add_hit_target(covered, hint.target);
        }
        if let Some(Overlay::Filter(field) | Overlay::Search(field)) = &app.overlay {
            self.draw_filter_field(room, field);
        }
    }

    fn draw_filter_field(&mut self, mut room: Rect, field: &TextField) {
        self.draw_span(room, self.app.appearance.span("/", Tone::Accent).bold());
        room.width = room.width.saturating_sub(1);
        self.frame.cursor = field.draw(skip_columns(room, 2), &mut self.frame.buffer);
    }
}

fn right_hints(app: &App) -> Vec<KeyHint> {
    match &app.overlay {
        None => vec![
            KeyHint::command(app, ConsoleCommand::Help),
            KeyHint::command(app, ConsoleCommand::Quit),
        ],
        Some(Overlay::Filter(_)) => vec![
            KeyHint::key(KeyCode::Enter, say!("keys.keep")),
            KeyHint::key(KeyCode::Esc, say!("keys.clear")),
        ],
        Some(Overlay::Search(_)) => vec![
            KeyHint::arrows(say!("keys.next_match")),
            KeyHint::key(KeyCode::Enter, say!("keys.keep")),
            KeyHint::key(KeyCode::Esc, say!("keys.clear")),
        ],
        Some(_) => Vec::new(),
    }
}

/// Returns the most useful hints first, because the footer leaves out what does not fit.
fn left_hints(app: &App) -> Vec<KeyHint> {
    let Some(overlay) = &app.overlay else {
        return command_hints(app);
    };
    let enter = |label| KeyHint::key(KeyCode::Enter, label);
    let ctrl_e = |label| KeyHint::chord(KeyCode::Char('e'), KeyModifiers::CONTROL, label);
    let close = KeyHint::key(KeyCode::Esc, say!("keys.close"));
    let new_line = KeyHint::chord(KeyCode::Enter, KeyModifiers::ALT, say!("keys.new_line"));

    match overlay {
        Overlay::Decision(dialog) => {
            let mut hints = vec![enter(dialog.verb.label()), close];
            if !dialog.preset_reasons.is_empty() {
                hints.push(KeyHint::arrows(say!("keys.stock")));
            }
            hints.push(new_line);
            hints.push(ctrl_e(say!("keys.editor")));
            hints
        }
        Overlay::NewTask(dialog) if dialog.reassigns.is_some() => {
            vec![enter(ConsoleCommand::Reassign.label()), close]
        }
        Overlay::NewTask(_) => {
            let mut hints = vec![enter(say!("keys.start")), close];
            if app.can_ask_model() {
                hints.push(KeyHint::chord(
                    KeyCode::Char('r'),
                    KeyModifiers::CONTROL,
                    say!("model.ask"),
                ));
            }
            hints.extend([ctrl_e(say!("keys.contract")), new_line]);
            hints
        }
        Overlay::Message(_) => vec![enter(say!("live.send")), close, new_line],
        Overlay::Confirm(_) => vec![enter(say!("keys.confirm")), close],
        Overlay::Menu(_) => vec![
            KeyHint::arrows(say!("keys.choose")),
            enter(say!("keys.run")),
            close,
        ],
        Overlay::Help { .. } => vec![KeyHint::arrows(say!("keys.scroll")), close],
        Overlay::Comment(_) => vec![
            enter(say!("keys.save")),
            close,
            KeyHint::arrows(say!("keys.other_passage")),
            new_line,
            ctrl_e(say!("keys.editor")),
        ],
        Overlay::PickPassage => vec![
            KeyHint {
                key_label: "1 2 3 …".into(),
                label: say!("keys.pick_passage"),
                target: HitTarget::Key(KeyCode::Enter.into()),
            },
            close,
        ],
        Overlay::Filter(_) | Overlay::Search(_) => Vec::new(),
    }
}

/// Returns a hint for each command that applies while no overlay is open.
fn command_hints(app: &App) -> Vec<KeyHint> {
    use ConsoleCommand::*;
    let mut commands = vec![Undo];
    if app.is_searching() {
        commands.extend([NewTask, PreviousMatch, Back]);
    }
    let hold = app.selected_item().and_then(|item| item.open_hold());
    if hold.is_some_and(|hold| hold.reasons.contains(&HoldReason::AwaitsPastedAnswer)) {
        commands.push(Copy);
    }
    commands.extend([
        Approve,
        AllowForTask,
        Rework,
        Say,
        NextDoubt,
        Accept,
        Comment,
        Actions,
        Escalate,
    ]);
    if app.detail_focused {
        commands.extend([Back, Right, NextPane, Filter, NextItem, Suggested, FollowUp]);
    } else {
        commands.extend(app.screen.key_hints(app));
    }
    commands.extend([
        Reject, Cancel, Revert, Retry, Resend, Filter, Palette, Mark, Copy, Edit, Lesson,
    ]);

    let mut unique = BTreeSet::new();
    commands
        .into_iter()
        .filter(|command| unique.insert(*command) && is_worth_hinting(app, *command))
        .map(|command| KeyHint::command(app, command))
        .collect()
}

fn is_worth_hinting(app: &App, command: ConsoleCommand) -> bool {
    if app.check_available(command).is_err() {
        return false;
    }
    command != ConsoleCommand::NextPane || app.screen.panes().len() > 1 || app.tab_cycles_parts()
}

/// A key and what it does, such as "esc close".
struct KeyHint {
    /// This is empty for a command that has no key.
    key_label: String,
    label: Phrase,
    /// What a click on the hint does.
    target: HitTarget,
}

impl KeyHint {
    fn command(app: &App, command: ConsoleCommand) -> Self {
        Self {
            key_label: app.keymap.key_label(command),
            label: app.command_label(command),
            target: HitTarget::Command(command),
        }
    }

    fn key(code: KeyCode, label: Phrase) -> Self {
        Self::chord(code, KeyModifiers::NONE, label)
    }

    fn chord(code: KeyCode, modifiers: KeyModifiers, label: Phrase) -> Self {
        Self {
            key_label: KeyChord(code, modifiers).label(),
            label,
            target: HitTarget::Key(KeyEvent::new(code, modifiers)),
        }
    }

    fn arrows(label: Phrase) -> Self {
        Self {
            key_label: "↑↓".into(),
            label,
            target: HitTarget::Key(KeyCode::Down.into()),
        }
    }

    fn spans(&self, appearance: &Appearance) -> Spans {
        vec![
            appearance.span(&self.key_label, Tone::Accent).bold(),
            Span::raw(format!(" {}  ", appearance.translate(&self.label))),
        ]
    }
}
