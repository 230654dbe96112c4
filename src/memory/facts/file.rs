//! Loads the facts from `state.json`, and changes one fact while the rest of the file stays.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::fact::{FactField, SharedFact, fact_fields};
use super::json_members::RawJsonObject;
use crate::base::error::{Error, FileProblem, ParseError, Result};
use crate::base::phrase::say;
use crate::base::text::{line_number_at, to_nfc};
use crate::base::vocabulary::fold_spelling;
use crate::memory::access::MemoryAccess;
use crate::memory::shared_file::{SharedFile, lock_memory};
use crate::workspace::Workspace;
use crate::workspace::layout::FACTS_FILE;

/// Returns the facts that `access` may see, in the order of the file.
pub fn load_facts(
    workspace: &Workspace,
    access: &MemoryAccess,
) -> Result<Vec<SharedFact>, FileProblem> {
    let file = SharedFile::open(workspace, FACTS_FILE)?;
    let members = parse_members(&file.text)?;
    let raw_object = RawJsonObject::parse(&file.text).unwrap_or_default();
    let raw_members: HashMap<&str, &str> = raw_object.iter().collect();

    let mut facts = Vec::new();
    // The keys come in the file's order, so the search for each starts at the one before it.
    let mut rest = file.text.as_str();
    let mut line = 1;
    for (key, json) in &members {
        let offset = find_key_offset(rest, key).unwrap_or(0);
        line += line_number_at(rest, offset) - 1;
        rest = &rest[offset..];

        let mut fact = SharedFact::from_json(key, json, raw_members.get(key.as_str()).copied());
        fact.line = line;
        if access.can_see(fact.project.as_deref()) {
            facts.push(fact);
        }
    }
    Ok(facts)
}

pub struct FactChange<'a> {
    /// `None` removes the fact.
    pub value: Option<&'a str>,
    pub by: &'a str,
    pub at: Timestamp,
    /// `None` leaves the fact with whichever project has it.
    pub project: Option<&'a str>,
    /// With neither of these two, all tasks may read the fact.
    pub request_id: Option<&'a str>,
    pub confidential_to: Option<&'a str>,
}

/// Sets or removes a fact. Returns the fact that was set or removed, or `None` if there was none to
/// remove.
pub fn apply_fact_change(
    workspace: &Workspace,
    access: &MemoryAccess,
    key: &str,
    change: &FactChange,
) -> Result<Option<SharedFact>> {
    let _lock = lock_memory(workspace)?;
    let file = SharedFile::open(workspace, FACTS_FILE)?;
    let members = parse_members(&file.text)?;
    let mut raw_object = match RawJsonObject::parse(&file.text) {
        Some(raw_object) => raw_object,
        None if members.is_empty() => RawJsonObject::default(),
        None => return Err(not_an_object().into()),
    };

    let key = match find_fact_key(members.keys(), key) {
        Some(existing) => existing.clone(),
        None => to_nfc(key.trim()).into(),
    };
    let old_json = members.get(&key);
    let old_fact = old_json.map(|json| SharedFact::from_json(&key, json, raw_object.get(&key)));

    // A worker that took over a fact would hide it from those who had it, or would show them what
    // belongs to its own project.
    if let Some(old_fact) = &old_fact
        && !access.sees_everything()
        && old_fact.project.as_deref().map(fold_spelling) != change.project.map(fold_spelling)
    {
        return Err(Error::refused(say!("error.fact_of_others", key = &key)));
    }

    let fact = match (change.value, old_fact) {
        (Some(value), _) => set_member(&mut raw_object, &key, old_json, value, change),
        (None, Some(old_fact)) => {
            raw_object.remove(&key);
            old_fact
        }
        (None, None) => return Ok(None),
    };
    file.replace(&format!("{}\n", raw_object.to_indented_json("")))?;
    Ok(Some(fact))
}

/// Writes the fact into `raw_object`, and returns it. If the old fact had fields, they keep their
/// names, and those that Sophie does not know keep their values too.
fn set_member(
    raw_object: &mut RawJsonObject,
    key: &str,
    old_json: Option<&Value>,
    value: &str,
    change: &FactChange,
) -> SharedFact {
    let mut fields = Map::new();
    let mut raw_fields = RawJsonObject::default();
    if let Some(old_fields) = old_json.and_then(fact_fields) {
        fields = old_fields.clone();
        let raw_json = raw_object.get(key);
        raw_fields = raw_json.and_then(RawJsonObject::parse).unwrap_or_default();
    }

    let time = format!("{:.0}", change.at);
    let mut updates = vec![
        (FactField::Value, value),
        (FactField::UpdatedBy, change.by),
        (FactField::UpdatedAt, &time),
    ];
    if let Some(project) = change.project {
        updates.push((FactField::Project, project));
    }
    for (field, request) in [
        (FactField::Request, change.request_id),
        (FactField::ConfidentialTo, change.confidential_to),
    ] {
        if let Some(request) = request {
            updates.push((field, request));
        } else {
            let name = field.key_in(&fields).to_owned();
            raw_fields.remove(&name);
            fields.remove(&name);
        }
    }
    for (field, text) in updates {
        let name = field.key_in(&fields).to_owned();
        let json = Value::from(text);
        raw_fields.set(&name, json.to_string());
        fields.insert(name, json);
    }

    raw_object.set(key, raw_fields.to_indented_json("  "));
    SharedFact::from_json(key, &Value::Object(fields), None)
}

/// Returns the one of `keys` that `wanted` means. An exact match comes before one that differs in
/// letter case.
pub fn find_fact_key<'a>(
    mut keys: impl Iterator<Item = &'a String> + Clone,
    wanted: &str,
) -> Option<&'a String> {
    let wanted = to_nfc(wanted.trim());
    let exact = keys.clone().find(|key| to_nfc(key) == wanted);
    exact.or_else(|| keys.find(|key| to_nfc(key).eq_ignore_ascii_case(&wanted)))
}

/// Returns the offset of the first `"key":` in some JSON.
fn find_key_offset(json: &str, key: &str) -> Option<usize> {
    let quoted = Value::from(key).to_string();
    json.match_indices(&quoted)
        .map(|(offset, _)| offset)
        .find(|offset| json[offset + quoted.len()..].trim_start().starts_with(':'))
}

/// Parses the file's object. A blank file has no members.
fn parse_members(text: &str) -> Result<Map<String, Value>, FileProblem> {
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    match serde_json::from_str(text) {
        Ok(Value::Object(members)) => Ok(members),
        Ok(_) => Err(not_an_object()),
        Err(error) => Err(ParseError::from(error).in_file(FACTS_FILE)),
    }
}

fn not_an_object() -> FileProblem {
    ParseError::from(say!("problem.not_an_object")).in_file(FACTS_FILE)
}
