//! Finds the keys of a registry or a roster that were meant for Sophie and have no effect.
//!
//! Other programs keep their own keys in the same files, so an unknown key is no fault. Only one that is nearly one of
//! Sophie's is reported, and one of Sophie's that stands where it is not read.

use serde_json::{Map, Value};

use super::lenient::{lines_mentioning, value_as_text};
use super::registry::{RawAgent, RawRoute, Registry};
use super::roster::{self, RawProject};
use crate::base::error::ParseError;
use crate::base::key_spelling::{is_spelling_of, struct_field_names};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::fold_spelling;

/// Of one file.
const MOST_WARNINGS: usize = 50;
/// The keys that count under `policy` and `routing`.
const OF_SECTION: [&str; 3] = [
    "require_user_confirm_for",
    "ambiguity_threshold",
    "workspace_root",
];
const OF_CEO: [&str; 2] = ["entrypoint", "type"];
/// No other program uses these, so they are looked for at any depth.
const ONLY_SOPHIES: [&str; 2] = ["require_user_confirm_for", "ambiguity_threshold"];

/// Where a key that changes what Sophie does is read.
fn home_of(key: &str) -> Option<Phrase> {
    let is_one_of = |keys: &[&str]| keys.iter().any(|own| is_spelling_of(key, own));
    if is_one_of(&OF_SECTION) {
        Some(say!("key_home.policy"))
    } else if is_one_of(&["runner", "slots", "reviewer"]) {
        Some(say!("key_home.agent"))
    } else if is_one_of(&[
        "approval_required",
        "action",
        "evidence",
        "archive_to",
        "primary",
        "then",
    ]) {
        Some(say!("key_home.route"))
    } else if is_one_of(&["routes"]) {
        Some(say!("key_home.registry"))
    } else if is_one_of(&["projects"]) {
        Some(say!("key_home.roster"))
    } else {
        None
    }
}

#[derive(Clone, Copy)]
enum KeyContext {
    Registry,
    Agent,
    Route,
    Roster,
    Section,
    Project,
    Ceo,
    /// Anything else within an entry or a section, such as a capability.
    Other,
    /// What lies below an unknown key at the top.
    Foreign,
}

impl KeyContext {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Registry => struct_field_names::<Registry>(),
            Self::Agent => struct_field_names::<RawAgent>(),
            Self::Route => struct_field_names::<RawRoute>(),
            Self::Roster => struct_field_names::<roster::RawRoster>(),
            Self::Section => &OF_SECTION,
            Self::Project => struct_field_names::<RawProject>(),
            Self::Ceo => &OF_CEO,
            Self::Other | Self::Foreign => &[],
        }
    }
}

/// `document` is the parsed `text`.
pub fn find_stray_registry_keys(document: &Value, text: &str) -> Vec<ParseError> {
    let mut walk = StrayKeyFinder {
        text,
        path: Vec::new(),
        flaws: Vec::new(),
    };
    if document.is_array() {
        walk.entries(document, KeyContext::Agent)
    } else {
        walk.value(document, KeyContext::Registry)
    }
    walk.flaws
}

/// `document` is the parsed `text`.
pub fn find_stray_roster_keys(document: &Value, text: &str) -> Vec<ParseError> {
    let mut walk = StrayKeyFinder {
        text,
        path: Vec::new(),
        flaws: Vec::new(),
    };
    walk.value(document, KeyContext::Roster);
    walk.flaws
}

struct StrayKeyFinder<'a> {
    text: &'a str,
    /// The keys and the entries' names that lead to the present value.
    path: Vec<String>,
    flaws: Vec<ParseError>,
}

impl StrayKeyFinder<'_> {
    /// A list of entries, or a map from their names to them.
    fn entries(&mut self, value: &Value, shape: KeyContext) {
        let name_of = |entry: &Value| {
            entry
                .get("id")
                .or(entry.get("name"))
                .and_then(value_as_text)
                .unwrap_or_default()
        };
        let listed = value
            .as_array()
            .into_iter()
            .flatten()
            .map(|entry| (name_of(entry), entry));
        let mapped = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, entry)| (name.clone(), entry));
        for (name, entry) in listed.chain(mapped) {
            self.path.push(name);
            self.value(entry, shape);
            self.path.pop();
        }
    }

    fn value(&mut self, value: &Value, shape: KeyContext) {
        let is_foreign = matches!(
            shape,
            KeyContext::Foreign | KeyContext::Registry | KeyContext::Roster
        );
        let below = if is_foreign {
            KeyContext::Foreign
        } else {
            KeyContext::Other
        };
        if value.is_array() {
            self.entries(value, below);
        }
        let Some(map) = value.as_object() else { return };
        for (key, inner) in map {
            // A key such as `_name` or `$id` is another program's own.
            if !key.starts_with(char::is_alphabetic) {
                continue;
            }
            let known = shape
                .keys()
                .iter()
                .copied()
                .find(|own| is_spelling_of(key, own));
            if known.is_none() {
                self.unknown(key, inner, map, shape);
            }
            self.path.push(key.clone());
            match known {
                Some("agents") => self.entries(inner, KeyContext::Agent),
                Some("routes") => self.entries(inner, KeyContext::Route),
                Some("projects") => self.entries(inner, KeyContext::Project),
                Some("policy" | "routing") => self.value(inner, KeyContext::Section),
                Some("ceo") => self.value(inner, KeyContext::Ceo),
                _ => self.value(inner, below),
            }
            self.path.pop();
        }
    }

    fn unknown(
        &mut self,
        key: &str,
        value: &Value,
        beside: &Map<String, Value>,
        shape: KeyContext,
    ) {
        let is_off = matches!(value, Value::Null | Value::Bool(false))
            || value.as_array().is_some_and(Vec::is_empty);
        let may_be_sophies = match shape {
            _ if ONLY_SOPHIES.iter().any(|own| is_spelling_of(key, own)) => true,
            KeyContext::Foreign => false,
            KeyContext::Other => is_spelling_of(key, "approval_required"),
            _ => true,
        };
        if self.flaws.len() >= MOST_WARNINGS || !may_be_sophies {
            return;
        }
        // Beside the key that it resembles, it is meant as another.
        let is_meant = |own: &&&str| {
            is_near(key, own) && !beside.keys().any(|other| is_spelling_of(other, own))
        };
        let mut steps: Vec<&str> = self.path.iter().map(String::as_str).chain([key]).collect();
        steps.retain(|step| !step.is_empty());
        let cause = match (shape.keys().iter().find(is_meant), home_of(key)) {
            (_, Some(home)) if !is_off => {
                say!("problem.misplaced_key", key = steps.join("."), home = home)
            }
            (Some(meant), None) => {
                say!("problem.mistyped_key", key = steps.join("."), meant = meant)
            }
            _ => return,
        };
        let line = steps.iter().try_fold(1, |from, step| {
            lines_mentioning(self.text, step).find(|line| *line >= from)
        });
        self.flaws.push(ParseError {
            line: line.or_else(|| lines_mentioning(self.text, key).next()),
            cause,
        });
    }
}

/// Whether `typed` is one slip away from `key`, or two if the key is long.
fn is_near(typed: &str, key: &str) -> bool {
    let (typed, key) = (fold_spelling(typed), fold_spelling(key));
    let most = if key.len() >= 9 { 2 } else { 1 };
    key.len() >= 3
        && typed.len().abs_diff(key.len()) <= most
        && strsim::osa_distance(&typed, &key) <= most
}
