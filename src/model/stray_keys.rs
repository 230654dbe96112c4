//! Finds the keys of a registry or a roster that were meant for Sophie and have no effect.
//!
//! Other programs keep their own keys in the same files, so an unknown key is no fault. Only one that is nearly one of
//! Sophie's is reported, and one of Sophie's that stands where it is not read.

use serde_json::{Map, Value};

use super::error::Flaw;
use super::keys::{fields_of, spells};
use super::lenient::{lines_of, text_of};
use super::phrase::{Phrase, say};
use super::registry::{Registry, WrittenAgent, WrittenRoute};
use super::roster::{self, WrittenProject};
use super::words::fold;

/// Of one file.
const MOST_WARNINGS: usize = 50;
/// The keys that count under `policy` and `routing`.
const OF_SECTION: [&str; 3] = ["require_user_confirm_for", "ambiguity_threshold", "workspace_root"];
const OF_CEO: [&str; 2] = ["entrypoint", "type"];
/// No other program uses these, so they are looked for at any depth.
const ONLY_SOPHIES: [&str; 2] = ["require_user_confirm_for", "ambiguity_threshold"];

/// Where a key that changes what Sophie does is read.
fn home_of(key: &str) -> Option<Phrase> {
    let is_one_of = |keys: &[&str]| keys.iter().any(|own| spells(key, own));
    if is_one_of(&OF_SECTION) {
        Some(say!("key_home.policy"))
    } else if is_one_of(&["runner", "slots", "reviewer"]) {
        Some(say!("key_home.agent"))
    } else if is_one_of(&["approval_required", "action", "evidence", "archive_to", "primary", "then"]) {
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
enum Shape {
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

impl Shape {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Registry => fields_of::<Registry>(),
            Self::Agent => fields_of::<WrittenAgent>(),
            Self::Route => fields_of::<WrittenRoute>(),
            Self::Roster => fields_of::<roster::Written>(),
            Self::Section => &OF_SECTION,
            Self::Project => fields_of::<WrittenProject>(),
            Self::Ceo => &OF_CEO,
            Self::Other | Self::Foreign => &[],
        }
    }
}

/// `document` is the parsed `text`.
pub fn of_registry(document: &Value, text: &str) -> Vec<Flaw> {
    let mut walk = Walk { text, path: Vec::new(), flaws: Vec::new() };
    if document.is_array() {
        walk.entries(document, Shape::Agent)
    } else {
        walk.value(document, Shape::Registry)
    }
    walk.flaws
}

/// `document` is the parsed `text`.
pub fn of_roster(document: &Value, text: &str) -> Vec<Flaw> {
    let mut walk = Walk { text, path: Vec::new(), flaws: Vec::new() };
    walk.value(document, Shape::Roster);
    walk.flaws
}

struct Walk<'a> {
    text: &'a str,
    /// The keys and the entries' names that lead to the present value.
    path: Vec<String>,
    flaws: Vec<Flaw>,
}

impl Walk<'_> {
    /// A list of entries, or a map from their names to them.
    fn entries(&mut self, value: &Value, shape: Shape) {
        let name_of = |entry: &Value| entry.get("id").or(entry.get("name")).and_then(text_of).unwrap_or_default();
        let listed = value.as_array().into_iter().flatten().map(|entry| (name_of(entry), entry));
        let mapped = value.as_object().into_iter().flatten().map(|(name, entry)| (name.clone(), entry));
        for (name, entry) in listed.chain(mapped) {
            self.path.push(name);
            self.value(entry, shape);
            self.path.pop();
        }
    }

    fn value(&mut self, value: &Value, shape: Shape) {
        let is_foreign = matches!(shape, Shape::Foreign | Shape::Registry | Shape::Roster);
        let below = if is_foreign { Shape::Foreign } else { Shape::Other };
        if value.is_array() {
            self.entries(value, below);
        }
        let Some(map) = value.as_object() else { return };
        for (key, inner) in map {
            // A key such as `_name` or `$id` is another program's own.
            if !key.starts_with(char::is_alphabetic) {
                continue;
            }
            let known = shape.keys().iter().copied().find(|own| spells(key, own));
            if known.is_none() {
                self.unknown(key, inner, map, shape);
            }
            self.path.push(key.clone());
            match known {
                Some("agents") => self.entries(inner, Shape::Agent),
                Some("routes") => self.entries(inner, Shape::Route),
                Some("projects") => self.entries(inner, Shape::Project),
                Some("policy" | "routing") => self.value(inner, Shape::Section),
                Some("ceo") => self.value(inner, Shape::Ceo),
                _ => self.value(inner, below),
            }
            self.path.pop();
        }
    }

    fn unknown(&mut self, key: &str, value: &Value, beside: &Map<String, Value>, shape: Shape) {
        let is_off = matches!(value, Value::Null | Value::Bool(false)) || value.as_array().is_some_and(Vec::is_empty);
        let may_be_sophies = match shape {
            _ if ONLY_SOPHIES.iter().any(|own| spells(key, own)) => true,
            Shape::Foreign => false,
            Shape::Other => spells(key, "approval_required"),
            _ => true,
        };
        if self.flaws.len() >= MOST_WARNINGS || !may_be_sophies {
            return;
        }
        // Beside the key that it resembles, it is meant as another.
        let is_meant = |own: &&&str| is_near(key, own) && !beside.keys().any(|other| spells(other, own));
        let mut steps: Vec<&str> = self.path.iter().map(String::as_str).chain([key]).collect();
        steps.retain(|step| !step.is_empty());
        let cause = match (shape.keys().iter().find(is_meant), home_of(key)) {
            (_, Some(home)) if !is_off => say!("problem.misplaced_key", key = steps.join("."), home = home),
            (Some(meant), None) => say!("problem.mistyped_key", key = steps.join("."), meant = meant),
            _ => return,
        };
        let line = steps.iter().try_fold(1, |from, step| lines_of(self.text, step).find(|line| *line >= from));
        self.flaws.push(Flaw { line: line.or_else(|| lines_of(self.text, key).next()), cause });
    }
}

/// Whether `typed` is one slip away from `key`, or two if the key is long.
fn is_near(typed: &str, key: &str) -> bool {
    let (typed, key) = (fold(typed), fold(key));
    let most = if key.len() >= 9 { 2 } else { 1 };
    key.len() >= 3 && typed.len().abs_diff(key.len()) <= most && strsim::osa_distance(&typed, &key) <= most
}
