//! `state.json`: the facts that all agents share, each with who set it and when.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::Reader;
use super::file::{self, Shared};
use super::members::{self, Members};
use crate::model::error::{Error, Flaw, Problem, Result};
use crate::model::json::escaped;
use crate::model::phrase::say;
use crate::model::text::{line_at, nfc};
use crate::model::words::fold;
use crate::store::Workspace;

pub const FILE: &str = crate::store::layout::FACTS;

/// The first spelling is Sophie's; the others are what scripts write. All are folded.
const VALUE: &[&str] = &["value", "값"];
const WHO: &[&str] = &["updated_by", "by", "who", "set_by", "agent", "author"];
const WHEN: &[&str] = &["updated_at", "when", "at", "updated", "last_updated", "date", "timestamp"];
const PROJECT: &[&str] = &["project", "프로젝트"];

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Fact {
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
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn spelling<'a>(fields: &'a Map<String, Value>, names: &[&str]) -> Option<&'a String> {
    names.iter().find_map(|name| fields.keys().find(|key| fold(key) == fold(name)))
}

impl Fact {
    /// An object with no `value` is itself the value, as anything else is.
    /// `text` is `written` as it stands in the file.
    fn read(key: &str, written: &Value, text: Option<&str>, line: usize) -> Self {
        let fields = written.as_object().filter(|fields| spelling(fields, VALUE).is_some());
        let get = |names| fields?.get(spelling(fields?, names)?);
        let value = get(VALUE).unwrap_or(written).clone();
        let members = fields.and(text).and_then(Members::read);
        let value_text = match fields {
            Some(fields) => members.as_ref().and_then(|members| members.get(spelling(fields, VALUE)?)),
            None => text,
        };
        let text = |names| get(names).filter(|value| !value.is_null()).map(plain);
        Self {
            key: nfc(key).into(),
            written_value: value_text.map_or_else(|| value.to_string(), members::compact),
            value,
            updated_by: text(WHO),
            updated_at: text(WHEN),
            project: text(PROJECT),
            line,
        }
    }

    /// The value for a person: a string without its quotes, and anything else as the file spells it.
    pub fn text(&self) -> &str {
        self.value.as_str().unwrap_or(&self.written_value)
    }

    /// The fact as JSON on one line. Serialising it would round a long number.
    pub fn json(&self) -> String {
        let mut members = Members::read(&json!(self).to_string()).unwrap_or_default();
        members.set("value", self.written_value.clone());
        escaped(members::compact(&members.text("")))
    }

    /// `key = value (who, when)`, on one line.
    pub fn stated(&self) -> String {
        let day = self.updated_at.as_deref().map(|at| at.split('T').next().unwrap_or(at));
        let about: Vec<&str> = [self.updated_by.as_deref(), day].into_iter().flatten().collect();
        let about = if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) };
        format!("{} = {}{about}", self.key, self.text()).replace(['\n', '\r'], " ")
    }
}

fn parse(file: &Shared) -> Result<Map<String, Value>, Problem> {
    let text = if file.text.trim().is_empty() { "{}" } else { &file.text };
    match serde_json::from_str(text) {
        Ok(Value::Object(facts)) => Ok(facts),
        Ok(_) => Err(Flaw::from(say!("problem.not_an_object")).in_file(FILE)),
        Err(error) => Err(Flaw::from(error).in_file(FILE)),
    }
}

/// The key as the file spells it. Case counts only between keys that differ in nothing else.
pub fn spelt<'a>(mut keys: impl Iterator<Item = &'a String> + Clone, typed: &str) -> Option<&'a String> {
    let typed = nfc(typed.trim());
    keys.clone().find(|key| nfc(key) == typed).or_else(|| keys.find(|key| nfc(key).eq_ignore_ascii_case(&typed)))
}

/// In the order of the file.
pub fn all(workspace: &Workspace, reader: &Reader) -> Result<Vec<Fact>, Problem> {
    let file = Shared::open(workspace, FILE)?;
    let (mut rest, mut line) = (file.text.as_str(), 1);
    let members = Members::read(&file.text).unwrap_or_default();
    let texts: HashMap<&str, &str> = members.iter().collect();
    let facts = parse(&file)?.into_iter().map(|(key, written)| {
        let quoted = Value::from(key.as_str()).to_string();
        let is_key = |at: &usize| rest[at + quoted.len()..].trim_start().starts_with(':');
        let at = rest.match_indices(&quoted).map(|(at, _)| at).find(is_key).unwrap_or(0);
        (line, rest) = (line + line_at(rest, at) - 1, &rest[at..]);
        Fact::read(&key, &written, texts.get(key.as_str()).copied(), line)
    });
    Ok(facts.filter(|fact| reader.sees(fact.project.as_deref())).collect())
}

pub struct Change<'a> {
    /// None removes the fact.
    pub value: Option<&'a str>,
    pub by: &'a str,
    pub at: Timestamp,
    /// Without one, the fact stays with whichever project has it.
    pub project: Option<&'a str>,
}

/// Returns the fact as it is now, or as it was before it was removed. The rest of the file stays.
pub fn change(workspace: &Workspace, reader: &Reader, key: &str, change: &Change) -> Result<Option<Fact>> {
    let _lock = file::lock(workspace)?;
    let file = Shared::open(workspace, FILE)?;
    let facts = parse(&file)?;
    let mut written = match Members::read(&file.text) {
        Some(members) => members,
        None if facts.is_empty() => Members::default(),
        None => return Err(Flaw::from(say!("problem.not_an_object")).in_file(FILE).into()),
    };
    let key = spelt(facts.keys(), key).cloned().unwrap_or_else(|| nfc(key.trim()).into());
    let old = facts.get(&key).map(|value| Fact::read(&key, value, written.get(&key), 0));
    // A worker that took over a fact would hide it from those who had it, or show them its project's.
    let same = |old: &Fact| old.project.as_deref().map(fold) == change.project.map(fold);
    if matches!(reader, Reader::Within(_)) && !old.as_ref().is_none_or(same) {
        return Err(Error::refused(say!("error.fact_of_others", key = &key)));
    }
    let fact = match change.value {
        None if old.is_none() => return Ok(None),
        None => {
            written.remove(&key);
            old
        }
        Some(value) => {
            let kept = facts.get(&key).and_then(Value::as_object).filter(|fields| spelling(fields, VALUE).is_some());
            let mut fields = kept.cloned().unwrap_or_default();
            let mut written_fields = kept.and(written.get(&key)).and_then(Members::read).unwrap_or_default();
            let given = [(VALUE, json!(value)), (WHO, json!(change.by)), (WHEN, json!(format!("{:.0}", change.at)))];
            for (names, value) in given.into_iter().chain(change.project.map(|project| (PROJECT, json!(project)))) {
                let name = spelling(&fields, names).map_or(names[0], String::as_str).to_owned();
                written_fields.set(&name, value.to_string());
                fields.insert(name, value);
            }
            written.set(&key, written_fields.text("  "));
            Some(Fact::read(&key, &fields.into(), None, 0))
        }
    };
    file.replace(&format!("{}\n", written.text("")))?;
    Ok(fact)
}
