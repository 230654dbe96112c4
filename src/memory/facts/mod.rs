//! `state.json`: the facts that all agents share, each with who set it and when.

pub mod commands;
mod json_members;

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::MemoryAccess;
use super::shared_file::{self, SharedFile};
use crate::base::error::{Error, FileProblem, ParseError, Result};
use crate::base::json::escape_hidden_chars;
use crate::base::phrase::say;
use crate::base::text::{line_number_at, to_nfc};
use crate::base::vocabulary::fold_spelling;
use crate::workspace::Workspace;
use json_members::RawJsonObject;

pub const SHARED_FACTS_FILE: &str = crate::workspace::layout::FACTS_FILE;

/// The first spelling is Sophie's; the others are what scripts write. All are folded.
const VALUE: &[&str] = &["value", "값"];
const WHO: &[&str] = &["updated_by", "by", "who", "set_by", "agent", "author"];
const WHEN: &[&str] = &[
    "updated_at",
    "when",
    "at",
    "updated",
    "last_updated",
    "date",
    "timestamp",
];
const PROJECT: &[&str] = &["project", "프로젝트"];

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct SharedFact {
    pub key: String,
    pub value: Value,
    /// The value as JSON on one line, with each number as the file spells it.
    #[serde(skip)]
    written_value: String,
    pub updated_by: Option<String>,
    /// As it is written.
    pub updated_at: Option<String>,
    pub project: Option<String>,
    /// Of its key.
    #[serde(skip)]
    pub line: usize,
}

/// A string without its quotes.
fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn spelling<'a>(fields: &'a Map<String, Value>, names: &[&str]) -> Option<&'a String> {
    names.iter().find_map(|name| {
        fields
            .keys()
            .find(|key| fold_spelling(key) == fold_spelling(name))
    })
}

impl SharedFact {
    /// An object with no `value` is itself the value, as anything else is.
    /// `text` is `written` as it stands in the file.
    fn from_json(key: &str, written: &Value, text: Option<&str>, line: usize) -> Self {
        let fields = written
            .as_object()
            .filter(|fields| spelling(fields, VALUE).is_some());
        let get = |names| fields?.get(spelling(fields?, names)?);
        let value = get(VALUE).unwrap_or(written).clone();
        let members = fields.and(text).and_then(RawJsonObject::parse);
        let value_text = match fields {
            Some(fields) => members
                .as_ref()
                .and_then(|members| members.get(spelling(fields, VALUE)?)),
            None => text,
        };
        let text = |names| get(names).filter(|value| !value.is_null()).map(plain);
        Self {
            key: to_nfc(key).into(),
            written_value: value_text.map_or_else(|| value.to_string(), json_members::compact_json),
            value,
            updated_by: text(WHO),
            updated_at: text(WHEN),
            project: text(PROJECT),
            line,
        }
    }

    /// The value for a person: a string without its quotes, and anything else as the file spells it.
    pub fn value_text(&self) -> &str {
        self.value.as_str().unwrap_or(&self.written_value)
    }

    /// The fact as JSON on one line. Serialising it would round a long number.
    pub fn to_json_line(&self) -> String {
        let mut members = RawJsonObject::parse(&json!(self).to_string()).unwrap_or_default();
        members.set("value", self.written_value.clone());
        escape_hidden_chars(json_members::compact_json(&members.to_indented_json("")))
    }

    /// `key = value (who, when)`, on one line.
    pub fn summary_line(&self) -> String {
        let day = self
            .updated_at
            .as_deref()
            .map(|at| at.split('T').next().unwrap_or(at));
        let about: Vec<&str> = [self.updated_by.as_deref(), day]
            .into_iter()
            .flatten()
            .collect();
        let about = if about.is_empty() {
            String::new()
        } else {
            format!(" ({})", about.join(", "))
        };
        format!("{} = {}{about}", self.key, self.value_text()).replace(['\n', '\r'], " ")
    }
}

fn parse(file: &SharedFile) -> Result<Map<String, Value>, FileProblem> {
    let text = if file.text.trim().is_empty() {
        "{}"
    } else {
        &file.text
    };
    match serde_json::from_str(text) {
        Ok(Value::Object(facts)) => Ok(facts),
        Ok(_) => Err(ParseError::from(say!("problem.not_an_object")).in_file(SHARED_FACTS_FILE)),
        Err(error) => Err(ParseError::from(error).in_file(SHARED_FACTS_FILE)),
    }
}

/// The key as the file spells it. Case counts only between keys that differ in nothing else.
pub fn find_fact_key<'a>(
    mut keys: impl Iterator<Item = &'a String> + Clone,
    typed: &str,
) -> Option<&'a String> {
    let typed = to_nfc(typed.trim());
    keys.clone()
        .find(|key| to_nfc(key) == typed)
        .or_else(|| keys.find(|key| to_nfc(key).eq_ignore_ascii_case(&typed)))
}

/// In the order of the file.
pub fn load_facts(
    workspace: &Workspace,
    reader: &MemoryAccess,
) -> Result<Vec<SharedFact>, FileProblem> {
    let file = SharedFile::open(workspace, SHARED_FACTS_FILE)?;
    let (mut rest, mut line) = (file.text.as_str(), 1);
    let members = RawJsonObject::parse(&file.text).unwrap_or_default();
    let texts: HashMap<&str, &str> = members.iter().collect();
    let facts = parse(&file)?.into_iter().map(|(key, written)| {
        let quoted = Value::from(key.as_str()).to_string();
        let is_key = |at: &usize| rest[at + quoted.len()..].trim_start().starts_with(':');
        let at = rest
            .match_indices(&quoted)
            .map(|(at, _)| at)
            .find(is_key)
            .unwrap_or(0);
        (line, rest) = (line + line_number_at(rest, at) - 1, &rest[at..]);
        SharedFact::from_json(&key, &written, texts.get(key.as_str()).copied(), line)
    });
    Ok(facts
        .filter(|fact| reader.can_see(fact.project.as_deref()))
        .collect())
}

pub struct FactChange<'a> {
    /// None removes the fact.
    pub value: Option<&'a str>,
    pub by: &'a str,
    pub at: Timestamp,
    /// Without one, the fact stays with whichever project has it.
    pub project: Option<&'a str>,
}

/// Returns the fact as it is now, or as it was before it was removed. The rest of the file stays.
pub fn apply_fact_change(
    workspace: &Workspace,
    reader: &MemoryAccess,
    key: &str,
    change: &FactChange,
) -> Result<Option<SharedFact>> {
    let _lock = shared_file::lock_memory(workspace)?;
    let file = SharedFile::open(workspace, SHARED_FACTS_FILE)?;
    let facts = parse(&file)?;
    let mut written = match RawJsonObject::parse(&file.text) {
        Some(members) => members,
        None if facts.is_empty() => RawJsonObject::default(),
        None => {
            return Err(ParseError::from(say!("problem.not_an_object"))
                .in_file(SHARED_FACTS_FILE)
                .into());
        }
    };
    let key = find_fact_key(facts.keys(), key)
        .cloned()
        .unwrap_or_else(|| to_nfc(key.trim()).into());
    let old = facts
        .get(&key)
        .map(|value| SharedFact::from_json(&key, value, written.get(&key), 0));
    // A worker that took over a fact would hide it from those who had it, or show them its project's.
    let same = |old: &SharedFact| {
        old.project.as_deref().map(fold_spelling) == change.project.map(fold_spelling)
    };
    if matches!(reader, MemoryAccess::Project(_)) && !old.as_ref().is_none_or(same) {
        return Err(Error::refused(say!("error.fact_of_others", key = &key)));
    }
    let fact = match change.value {
        None if old.is_none() => return Ok(None),
        None => {
            written.remove(&key);
            old
        }
        Some(value) => {
            let kept = facts
                .get(&key)
                .and_then(Value::as_object)
                .filter(|fields| spelling(fields, VALUE).is_some());
            let mut fields = kept.cloned().unwrap_or_default();
            let mut written_fields = kept
                .and(written.get(&key))
                .and_then(RawJsonObject::parse)
                .unwrap_or_default();
            let given = [
                (VALUE, json!(value)),
                (WHO, json!(change.by)),
                (WHEN, json!(format!("{:.0}", change.at))),
            ];
            for (names, value) in given
                .into_iter()
                .chain(change.project.map(|project| (PROJECT, json!(project))))
            {
                let name = spelling(&fields, names)
                    .map_or(names[0], String::as_str)
                    .to_owned();
                written_fields.set(&name, value.to_string());
                fields.insert(name, value);
            }
            written.set(&key, written_fields.to_indented_json("  "));
            Some(SharedFact::from_json(&key, &fields.into(), None, 0))
        }
    };
    file.replace(&format!("{}\n", written.to_indented_json("")))?;
    Ok(fact)
}
