//! The one table of commands, which feeds the keys, the footer, help and the palette.

use std::collections::BTreeMap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::{Phrase, say};
use crate::base::text::closest_match;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::document::decision::DecisionVerb;

vocabulary! {
    /// Help and the palette list the commands in this order.
    ConsoleCommand in "command" {
        Approve = "approve", AllowForTask = "allow_for_task", Rework = "rework", Escalate = "escalate", Reject = "reject", Dismiss = "dismiss",
        Undo = "undo", Mark = "mark", DismissPast = "dismiss_past", Lesson = "lesson",
        Zoom = "zoom", Source = "source", Copy = "copy", Open = "open", Edit = "edit",
        Cancel = "cancel", Say = "say", NewTask = "new_task", FollowUp = "follow_up", Suggested = "suggested", Retry = "retry", Revert = "revert", Reassign = "reassign", Resend = "resend", Pause = "pause", Trust = "trust",
        NextDoubt = "next_doubt", PreviousDoubt = "previous_doubt", Accept = "accept", Comment = "comment", Sort = "sort", MarkClean = "mark_clean",
        Down = "down", Up = "up", Right = "right", Left = "left",
        NextPane = "next_pane", PreviousPane = "previous_pane", First = "first", Last = "last",
        PageDown = "page_down", PageUp = "page_up", ScrollDown = "scroll_down", ScrollUp = "scroll_up",
        NextItem = "next_item", PreviousItem = "previous_item", PreviousMatch = "previous_match",
        NextTab = "next_tab", PreviousTab = "previous_tab", NextPart = "next_part", PreviousPart = "previous_part",
        Actions = "actions", Triage = "triage", Tasks = "tasks", Routing = "routing",
        Memory = "memory", Schedule = "schedule", Audit = "audit", Filter = "filter", Palette = "palette", Help = "help", Back = "back",
        Language = "language", Refresh = "refresh", Suspend = "suspend", Quit = "quit",
    }
}

impl ConsoleCommand {
    /// Returns the heading that help shows above this command, if it is the first of a group.
    pub fn help_heading(self) -> Option<Phrase> {
        match self {
            Self::Approve => Some(say!("help.decide")),
            Self::Zoom => Some(say!("help.use")),
            Self::Cancel => Some(say!("help.steer")),
            Self::NextDoubt => Some(say!("help.review")),
            Self::Down => Some(say!("help.move")),
            Self::Actions => Some(say!("help.console")),
            _ => None,
        }
    }

    pub fn verb(self) -> Option<DecisionVerb> {
        match self {
            Self::Approve => Some(DecisionVerb::Approve),
            Self::Rework => Some(DecisionVerb::Rework),
            Self::Escalate => Some(DecisionVerb::Escalate),
            Self::Reject => Some(DecisionVerb::Reject),
            Self::Dismiss => Some(DecisionVerb::Dismiss),
            _ => None,
        }
    }

    pub fn needs_write_access(self) -> bool {
        let others = [
            Self::Undo,
            Self::DismissPast,
            Self::Lesson,
            Self::Edit,
            Self::AllowForTask,
            Self::Cancel,
            Self::Say,
            Self::Retry,
            Self::Revert,
            Self::Reassign,
            Self::Resend,
            Self::Pause,
            Self::Trust,
            Self::FollowUp,
            Self::Suggested,
            Self::Accept,
            Self::Comment,
        ];
        self.verb().is_some() || others.contains(&self)
    }

    pub fn is_movement(self) -> bool {
        (Self::Down..=Self::PreviousPart).contains(&self)
    }
}

/// The letters of a Korean two-set keyboard.
const JAMO_KEYS: &str = "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡㅃㅉㄸㄲㅆㅒㅖ";
/// The Latin letters on the same keys, in the same order.
const LATIN_KEYS: &str = "qwertyuiopasdfghjklzxcvbnmQWERTOP";

/// A key with its modifiers, in a form that is the same on every terminal and keyboard layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyChord(pub KeyCode, pub KeyModifiers);

impl From<KeyEvent> for KeyChord {
    /// Terminals disagree on whether a capital or a back-tab also carries Shift.
    fn from(event: KeyEvent) -> Self {
        let unshifted = event.modifiers - KeyModifiers::SHIFT;
        let has_shift = event.modifiers.contains(KeyModifiers::SHIFT);
        match event.code {
            KeyCode::Char(typed) => {
                let mut letter = jamo_to_latin(typed);
                if has_shift {
                    letter.make_ascii_uppercase();
                }
                Self(KeyCode::Char(letter), unshifted)
            }
            KeyCode::Tab if has_shift => Self(KeyCode::BackTab, unshifted),
            KeyCode::BackTab => Self(KeyCode::BackTab, unshifted),
            code => Self(code, event.modifiers),
        }
    }
}

/// Returns the Latin letter on a jamo's key, such as `a` for `ㅁ`. Other characters stay as they are.
fn jamo_to_latin(typed: char) -> char {
    for (jamo, latin) in JAMO_KEYS.chars().zip(LATIN_KEYS.chars()) {
        if jamo == typed {
            return latin;
        }
    }
    typed
}

impl KeyChord {
    pub const INTERRUPT: Self = Self(KeyCode::Char('c'), KeyModifiers::CONTROL);

    fn parse(text: &str) -> Result<Self, Phrase> {
        let mut chars = text.chars();
        let event = match (chars.next(), chars.next()) {
            // crokey would read "A" as "a", and knows no jamo.
            (Some(c), None) => KeyEvent::from(KeyCode::Char(c)),
            _ => crokey::parse(&text.replace('+', "-"))
                .map_err(|_| say!("keys.bad_key", key = text))?
                .into(),
        };
        Ok(event.into())
    }

    pub fn label(self) -> String {
        let Self(code, modifiers) = self;
        let name: String = match code {
            KeyCode::Char(' ') => "Space".into(),
            KeyCode::Char(c) if modifiers.is_empty() => c.into(),
            KeyCode::Char(c) => c.to_ascii_uppercase().into(),
            KeyCode::Up => "↑".into(),
            KeyCode::Down => "↓".into(),
            KeyCode::Left => "←".into(),
            KeyCode::Right => "→".into(),
            KeyCode::Enter => "Enter".into(),
            KeyCode::BackTab => "Shift+Tab".into(),
            KeyCode::PageUp => "PgUp".into(),
            KeyCode::PageDown => "PgDn".into(),
            code => code.to_string(),
        };

        let prefixes = [
            (KeyModifiers::CONTROL, "Ctrl+"),
            (KeyModifiers::ALT, "Alt+"),
            (KeyModifiers::SHIFT, "Shift+"),
        ];
        let mut label = String::new();
        for (modifier, prefix) in prefixes {
            if modifiers.contains(modifier) {
                label.push_str(prefix);
            }
        }
        label + &name
    }
}

pub struct Keymap(Vec<(KeyChord, ConsoleCommand)>);

impl Keymap {
    /// Builds the keymap from the defaults and the user's `overrides`. An override replaces its
    /// command's default keys, and takes its keys from any other command that had them.
    pub fn new(overrides: &BTreeMap<String, Vec<String>>) -> Result<Self, Phrase> {
        let defaults: BTreeMap<String, Vec<String>> =
            parse_embedded_toml(include_str!("../../assets/keymap.toml"));
        let mut bindings = Vec::new();
        for (name, keys) in defaults.iter().chain(overrides) {
            let command = parse_command(name)?;
            let keys = keys
                .iter()
                .map(|key| KeyChord::parse(key))
                .collect::<Result<Vec<_>, _>>()?;
            bindings.retain(|(key, bound)| *bound != command && !keys.contains(key));
            bindings.extend(keys.into_iter().map(|key| (key, command)));
        }
        Ok(Self(bindings))
    }

    pub fn command_for(&self, key: KeyChord) -> Option<ConsoleCommand> {
        self.0
            .iter()
            .find(|(bound, _)| *bound == key)
            .map(|(_, command)| *command)
    }

    pub fn key_labels(&self, command: ConsoleCommand) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .filter(move |(_, bound)| *bound == command)
            .map(|(key, _)| key.label())
    }

    /// Returns the key to show for a command, or an empty string if only the palette offers it.
    pub fn key_label(&self, command: ConsoleCommand) -> String {
        self.key_labels(command).next().unwrap_or_default()
    }
}

/// The error for an unknown name suggests the closest command.
fn parse_command(name: &str) -> Result<ConsoleCommand, Phrase> {
    if let Some(command) = ConsoleCommand::from_name(&name.to_lowercase()) {
        return Ok(command);
    }
    let known_names = ConsoleCommand::ALL.iter().map(|command| command.name());
    let suggestion = closest_match(name, known_names).unwrap_or(ConsoleCommand::Approve.name());
    Err(say!("keys.bad_command", name = name, meant = suggestion))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pressed(keymap: &Keymap, c: char) -> Option<ConsoleCommand> {
        keymap.command_for(KeyEvent::from(KeyCode::Char(c)).into())
    }

    #[test]
    fn every_command_has_a_key_of_its_own() {
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        let unbound: Vec<_> = ConsoleCommand::ALL
            .iter()
            .filter(|command| keymap.key_label(**command).is_empty())
            .collect();
        assert!(unbound.is_empty(), "{unbound:?}");
    }

    #[test]
    fn a_jamo_is_the_letter_on_its_key() {
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        let commands = ['ㅁ', 'ㄱ', 'ㄷ', 'ㄸ', 'ㅊ'].map(|jamo| pressed(&keymap, jamo).unwrap());
        assert_eq!(
            commands,
            [
                ConsoleCommand::Approve,
                ConsoleCommand::Rework,
                ConsoleCommand::Escalate,
                ConsoleCommand::Edit,
                ConsoleCommand::Cancel
            ]
        );
        assert_eq!(JAMO_KEYS.chars().count(), LATIN_KEYS.len());
    }

    #[test]
    fn a_rebound_key_leaves_its_old_command() {
        let keymap = Keymap::new(&[("approve".into(), vec!["y".into()])].into()).unwrap();
        assert_eq!(
            [pressed(&keymap, 'y'), pressed(&keymap, 'a')],
            [Some(ConsoleCommand::Approve), None]
        );
        assert_eq!(keymap.key_label(ConsoleCommand::Copy), "");
    }
}
