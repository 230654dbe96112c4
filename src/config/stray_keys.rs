//! Finds the keys of a registry or a roster that were meant for Sophie but have no effect.
//!
//! Other programs keep their own keys in the same files, so an unknown key is not an error. A key
//! gets a warning only if it is nearly one of Sophie's, such as `runer`, or if it is one of
//! Sophie's in a place where it is not read, such as `approval_required` on an agent.

use serde_json::{Map, Value};

use super::lenient::{lines_mentioning, name_field, value_as_text};
use super::registry::{RawAgent, RawRoute, Registry};
use super::roster::{RawProject, RawRoster};
use crate::base::error::ParseError;
use crate::base::key_spelling::{
    is_spelling_of, is_within_typos, starts_with_letter, struct_field_names,
};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::fold_spelling;

const MAX_WARNINGS_PER_FILE: usize = 50;

/// The keys that are read under the roster's `policy` and `routing`.
const SECTION_KEYS: &[&str] = &[
    "require_user_confirm_for",
    "ambiguity_threshold",
    "workspace_root",
];

/// The keys that are read under a project's `ceo`.
const CEO_KEYS: &[&str] = &["entrypoint", "type"];

/// The keys of an agent that change what Sophie does.
const AGENT_BEHAVIOUR_KEYS: &[&str] = &["runner", "slots", "reviewer"];

/// The keys of a route that change what Sophie does.
const ROUTE_BEHAVIOUR_KEYS: &[&str] = &[
    "approval_required",
    "action",
    "evidence",
    "archive_to",
    "primary",
    "then",
];

/// No other program uses these keys, so they are looked for at any depth.
const SOPHIE_ONLY_KEYS: &[&str] = &["require_user_confirm_for", "ambiguity_threshold"];

/// A shorter key resembles too many other words to be suggested.
const MIN_SUGGESTED_KEY_LETTERS: usize = 3;

/// A key with at least this many letters may have two typos, and a shorter one only one.
const LONG_KEY_LETTERS: usize = 9;

/// Returns the warnings for a registry. `document` is the parsed `text`.
pub fn find_stray_registry_keys(document: &Value, text: &str) -> Vec<ParseError> {
    let mut finder = StrayKeyFinder::new(text);
    if document.is_array() {
        finder.visit_entries(document, KeyContext::Agent);
    } else {
        finder.visit_value(document, KeyContext::Registry);
    }
    finder.warnings
}

/// Returns the warnings for a roster. `document` is the parsed `text`.
pub fn find_stray_roster_keys(document: &Value, text: &str) -> Vec<ParseError> {
    let mut finder = StrayKeyFinder::new(text);
    finder.visit_value(document, KeyContext::Roster);
    finder.warnings
}

/// The kind of map that a key stands in.
#[derive(Clone, Copy)]
enum KeyContext {
    Registry,
    Agent,
    Route,
    Roster,
    /// The roster's `policy` or `routing`.
    Section,
    Project,
    Ceo,
    /// Any other map within an entry or a section, such as a capability.
    Nested,
    /// A map below an unknown key at the top, which belongs to another program.
    Foreign,
}

impl KeyContext {
    /// Returns the keys that Sophie reads here.
    fn known_keys(self) -> &'static [&'static str] {
        match self {
            Self::Registry => struct_field_names::<Registry>(),
            Self::Agent => struct_field_names::<RawAgent>(),
            Self::Route => struct_field_names::<RawRoute>(),
            Self::Roster => struct_field_names::<RawRoster>(),
            Self::Section => SECTION_KEYS,
            Self::Project => struct_field_names::<RawProject>(),
            Self::Ceo => CEO_KEYS,
            Self::Nested | Self::Foreign => &[],
        }
    }

    /// Returns the context of a value below this one that has no context of its own.
    fn below(self) -> Self {
        match self {
            Self::Foreign | Self::Registry | Self::Roster => Self::Foreign,
            _ => Self::Nested,
        }
    }

    /// Whether an unknown `key` here could have been meant for Sophie.
    fn may_be_for_sophie(self, key: &str) -> bool {
        if spells_any(key, SOPHIE_ONLY_KEYS) {
            return true;
        }
        match self {
            Self::Foreign => false,
            Self::Nested => is_spelling_of(key, "approval_required"),
            _ => true,
        }
    }
}

/// Walks a parsed file and collects the warnings.
struct StrayKeyFinder<'a> {
    text: &'a str,
    /// The keys and the entries' names that lead to the current value.
    path: Vec<String>,
    warnings: Vec<ParseError>,
}

impl<'a> StrayKeyFinder<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            path: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Visits a list of entries, or a map from their names to them.
    fn visit_entries(&mut self, entries: &Value, context: KeyContext) {
        match entries {
            Value::Array(list) => {
                for entry in list {
                    let name = name_field(entry).and_then(value_as_text);
                    self.visit_entry(name.unwrap_or_default(), entry, context);
                }
            }
            Value::Object(map) => {
                for (name, entry) in map {
                    self.visit_entry(name.clone(), entry, context);
                }
            }
            _ => {}
        }
    }

    fn visit_entry(&mut self, name: String, entry: &Value, context: KeyContext) {
        self.path.push(name);
        self.visit_value(entry, context);
        self.path.pop();
    }

    fn visit_value(&mut self, value: &Value, context: KeyContext) {
        match value {
            Value::Array(_) => self.visit_entries(value, context.below()),
            Value::Object(map) => self.visit_map(map, context),
            _ => {}
        }
    }

    fn visit_map(&mut self, map: &Map<String, Value>, context: KeyContext) {
        for (key, value) in map {
            if !starts_with_letter(key) {
                continue;
            }
            self.path.push(key.clone());
            let mut known_keys = context.known_keys().iter().copied();
            match known_keys.find(|known| is_spelling_of(key, known)) {
                Some("agents") => self.visit_entries(value, KeyContext::Agent),
                Some("routes") => self.visit_entries(value, KeyContext::Route),
                Some("projects") => self.visit_entries(value, KeyContext::Project),
                Some("policy" | "routing") => self.visit_value(value, KeyContext::Section),
                Some("ceo") => self.visit_value(value, KeyContext::Ceo),
                Some(_) => self.visit_value(value, context.below()),
                None => {
                    self.check_unknown_key(key, map, context);
                    self.visit_value(value, context.below());
                }
            }
            self.path.pop();
        }
    }

    /// Warns of `key` in `map` if it looks misplaced or mistyped. The path already ends with it.
    fn check_unknown_key(&mut self, key: &str, map: &Map<String, Value>, context: KeyContext) {
        if self.warnings.len() >= MAX_WARNINGS_PER_FILE || !context.may_be_for_sophie(key) {
            return;
        }
        let mut path: Vec<&str> = self.path.iter().map(String::as_str).collect();
        path.retain(|part| !part.is_empty());

        let cause = if let Some(place) = proper_place(key) {
            // A misplaced key that turns nothing on does no harm.
            if is_off(&map[key]) {
                return;
            }
            say!("problem.misplaced_key", key = path.join("."), home = place)
        } else if let Some(intended) = intended_key(key, map, context) {
            say!(
                "problem.mistyped_key",
                key = path.join("."),
                meant = intended
            )
        } else {
            return;
        };
        let line =
            line_of_path(self.text, &path).or_else(|| lines_mentioning(self.text, key).next());
        self.warnings.push(ParseError { line, cause });
    }
}

/// Says where `key` belongs, if it is one of the keys that change what Sophie does.
fn proper_place(key: &str) -> Option<Phrase> {
    if spells_any(key, SECTION_KEYS) {
        Some(say!("key_home.policy"))
    } else if spells_any(key, AGENT_BEHAVIOUR_KEYS) {
        Some(say!("key_home.agent"))
    } else if spells_any(key, ROUTE_BEHAVIOUR_KEYS) {
        Some(say!("key_home.route"))
    } else if is_spelling_of(key, "routes") {
        Some(say!("key_home.registry"))
    } else if is_spelling_of(key, "projects") {
        Some(say!("key_home.roster"))
    } else {
        None
    }
}

/// Returns the known key that `typed` is a typo for. If `map` has that key as well, `typed` was
/// meant as a different one.
fn intended_key(
    typed: &str,
    map: &Map<String, Value>,
    context: KeyContext,
) -> Option<&'static str> {
    let is_present = |known: &str| map.keys().any(|key| is_spelling_of(key, known));
    let mut known_keys = context.known_keys().iter().copied();
    known_keys.find(|known| is_typo_of(typed, known) && !is_present(known))
}

fn is_typo_of(typed: &str, key: &str) -> bool {
    let typed = fold_spelling(typed);
    let key = fold_spelling(key);
    let max_typos = if key.len() >= LONG_KEY_LETTERS { 2 } else { 1 };
    key.len() >= MIN_SUGGESTED_KEY_LETTERS && is_within_typos(&typed, &key, max_typos)
}

fn spells_any(typed: &str, keys: &[&str]) -> bool {
    keys.iter().any(|key| is_spelling_of(typed, key))
}

fn is_off(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

/// Finds the line of the path's last part, by looking for each part from the line of the one
/// before.
fn line_of_path(text: &str, path: &[&str]) -> Option<usize> {
    let mut line = 1;
    for part in path {
        line = lines_mentioning(text, part).find(|candidate| *candidate >= line)?;
    }
    Some(line)
}
