//! Reads a contract that Sophie or a person wrote.
//!
//! | Form                    | Example                                      |
//! |-------------------------|----------------------------------------------|
//! | YAML under the root key | `task_contract: {goal: Draft a post}`        |
//! | YAML without it         | `goal: Draft a post`                         |
//! | JSON                    | `{"goal": "Draft a post"}`                   |
//! | A Markdown page         | Any of those in the page's last fenced block |
//! | A loosely spelt key     | `Due-Date: 2026-07-03`                       |
//! | One value for a list    | `input_paths: notes.md`                      |

use jiff::civil::Date;
use serde_json::{Map, Value};

use super::{Authority, Contract, ROOT_KEY, to_yaml_under_key};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, RouteId, TaskId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::{closest_match, to_nfc};
use crate::base::time;
use crate::base::vocabulary::{BoolWord, Vocabulary};
use crate::document::plan::{self, Step};

impl Contract {
    /// Reads a contract. An unknown key is an error, because it could be a misspelt
    /// `approval_required`.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let mut fields = FieldReader::new(parse_yaml(last_code_block(text))?, ROOT_KEY)?;
        if let Some(inner) = fields.take(ROOT_KEY) {
            fields.check_all_read()?;
            fields = FieldReader::new(inner, ROOT_KEY)?;
        }

        let contract = Self {
            authority: read_authority(&mut fields)?,
            task_id: fields.parsed("task_id", TaskId::new)?,
            requested_by: fields.text("requested_by")?,
            request_source: fields.text("request_source")?,
            business_area: fields.text("business_area")?,
            goal: fields.list("goal")?.join("\n"),
            target_audience: fields.text("target_audience")?,
            client: fields.text("client")?,
            confidential: fields.flag("confidential")?,
            context: fields.list("context")?,
            input_paths: fields.paths("input_paths")?,
            input_urls: fields.list("input_urls")?,
            expected_output: fields.joined_list("expected_output")?,
            assigned_profile: fields.parsed("assigned_profile", AgentName::new)?,
            route: fields.parsed("route", RouteId::new)?,
            capability: fields.text("capability")?,
            runner: fields.text("runner")?,
            route_type: fields.word("route_type")?,
            then: fields.agents("then")?,
            reviewers: fields.agents("reviewers")?.unwrap_or_default(),
            due_date: fields.parsed("due_date", parse_date)?,
            verification: fields.list("verification")?,
            evidence: fields.word("evidence")?,
            risk_level: fields.word("risk_level")?,
            approval_required: fields.flag("approval_required")?,
            action: fields.text("action")?,
            omw_expected_paths: fields.list("omw_expected_paths")?,
            stop_conditions: fields.list("stop_conditions")?,
            follows: fields.parsed("follows", TaskId::new)?,
            delegation_depth: fields.count("delegation_depth")?,
            steps: read_steps(&mut fields)?,
        };
        fields.check_all_read()?;
        Ok(contract)
    }
}

/// Returns the inside of the last fenced block that starts at the margin, or else all of `text`.
fn last_code_block(text: &str) -> &str {
    let fence_offsets: Vec<usize> = text
        .match_indices("```")
        .map(|(offset, _)| offset)
        .filter(|&offset| offset == 0 || text[..offset].ends_with('\n'))
        .collect();
    let [.., opening, closing] = fence_offsets[..] else {
        return text;
    };
    match text[opening..closing].split_once('\n') {
        Some((_opening_line, block)) => block,
        None => "",
    }
}

fn parse_yaml(yaml: &str) -> Result<Value, ParseError> {
    serde_saphyr::from_str(yaml).map_err(|error| ParseError {
        line: error
            .location()
            .and_then(|location| location.line().try_into().ok()),
        cause: say!("problem.bad_yaml", cause = error.without_snippet()),
    })
}

fn read_authority(contract: &mut FieldReader) -> Result<Authority, Phrase> {
    let Some(value) = contract.take("authority") else {
        return Ok(Authority::default());
    };
    let mut fields = FieldReader::new(value, "authority")?;
    let authority = Authority {
        automatic_allowed: fields.list("automatic_allowed")?,
        approval_required: fields.list("approval_required")?,
        forbidden: fields.list("forbidden")?,
    };
    fields.check_all_read()?;
    Ok(authority)
}

/// Reads `steps` as Sophie writes them, or else as a person writes a plan file.
fn read_steps(contract: &mut FieldReader) -> Result<Vec<Step>, ParseError> {
    let Some(value) = contract.take("steps") else {
        return Ok(Vec::new());
    };

    // Serde skips unknown keys, so the steps are in Sophie's form only if they serialise back to
    // the same value.
    if let Ok(steps) = serde_json::from_value::<Vec<Step>>(value.clone())
        && serde_json::json!(steps) == value
    {
        if steps.is_empty() {
            return Ok(steps);
        }
        return plan::sort_by_dependencies(steps);
    }

    // An error loses its line, which is a line of the generated YAML and not of the contract.
    plan::parse_plan(&to_yaml_under_key("steps", &value)).map_err(|error| error.cause.into())
}

fn parse_date(text: &str) -> Result<Date, Phrase> {
    time::parse_civil_date(text).ok_or_else(|| say!("problem.contract_date", text = text))
}

/// Takes the values out of a map one key at a time, so that any unknown key is left over.
struct FieldReader {
    unread: Map<String, Value>,
    /// The keys that have been asked for. An error suggests the closest of them.
    known_keys: Vec<&'static str>,
}

impl FieldReader {
    /// Fails if `value`, which is the value of `key`, is not a map.
    fn new(value: Value, key: &str) -> Result<Self, Phrase> {
        let Value::Object(map) = value else {
            return Err(bad_value_error(key));
        };
        let unread = map
            .into_iter()
            .map(|(key, value)| (to_snake_case(key.trim()), value))
            .collect();
        Ok(Self {
            unread,
            known_keys: Vec::new(),
        })
    }

    /// Removes the value of `key` and returns it. A null counts as no value.
    fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known_keys.push(key);
        self.unread.remove(key).filter(|value| !value.is_null())
    }

    /// Reads a list of texts, each trimmed and with its Unicode composed.
    fn list(&mut self, key: &'static str) -> Result<Vec<String>, Phrase> {
        self.strings(key, |text| to_nfc(text.trim()).into_owned())
    }

    /// Reads a list of paths exactly, since a space at the end of a file's name is part of it.
    fn paths(&mut self, key: &'static str) -> Result<Vec<String>, Phrase> {
        self.strings(key, str::to_owned)
    }

    /// Reads a list of scalars, without the empty ones. One scalar counts as a list of one.
    fn strings(
        &mut self,
        key: &'static str,
        normalize: fn(&str) -> String,
    ) -> Result<Vec<String>, Phrase> {
        let values = match self.take(key) {
            Some(Value::Array(values)) => values,
            Some(value) => vec![value],
            None => Vec::new(),
        };

        let mut texts = Vec::new();
        for value in &values {
            match value {
                Value::Null => {}
                Value::String(text) => texts.push(normalize(text)),
                Value::Bool(_) | Value::Number(_) => texts.push(value.to_string()),
                Value::Array(_) | Value::Object(_) => return Err(bad_value_error(key)),
            }
        }
        texts.retain(|text| !text.is_empty());
        Ok(texts)
    }

    /// Reads a list as one text: `a; b` for `[a, b]`.
    fn joined_list(&mut self, key: &'static str) -> Result<Option<String>, Phrase> {
        let texts = self.list(key)?;
        if texts.is_empty() {
            return Ok(None);
        }
        Ok(Some(texts.join("; ")))
    }

    /// Reads a list of agents. A key with no value gives `None`, but `[]` gives an empty list.
    fn agents(&mut self, key: &'static str) -> Result<Option<Vec<AgentName>>, Phrase> {
        let has_value = self.unread.get(key).is_some_and(|value| !value.is_null());
        let mut agents = Vec::new();
        for name in self.list(key)? {
            agents.push(AgentName::new(&name)?);
        }
        if has_value {
            Ok(Some(agents))
        } else {
            Ok(None)
        }
    }

    /// Reads one text. A list of several is an error.
    fn text(&mut self, key: &'static str) -> Result<Option<String>, Phrase> {
        let mut texts = self.list(key)?;
        if texts.len() > 1 {
            return Err(bad_value_error(key));
        }
        Ok(texts.pop())
    }

    /// Reads one text and converts it with `parse`.
    fn parsed<T>(
        &mut self,
        key: &'static str,
        parse: impl Fn(&str) -> Result<T, Phrase>,
    ) -> Result<Option<T>, Phrase> {
        match self.text(key)? {
            Some(text) => Ok(Some(parse(&text)?)),
            None => Ok(None),
        }
    }

    /// Reads a whole number, which is 0 if it is left out.
    fn count(&mut self, key: &'static str) -> Result<u32, Phrase> {
        match self.text(key)? {
            Some(text) => text.parse().map_err(|_| bad_value_error(key)),
            None => Ok(0),
        }
    }

    /// Reads any value but a plain no as a yes, because a doubt about approval must end in asking.
    fn flag(&mut self, key: &'static str) -> Result<bool, Phrase> {
        let text = self.text(key)?;
        Ok(
            text.is_some_and(|text| {
                BoolWord::from_text_with_remark(&text) != Some(BoolWord::False)
            }),
        )
    }

    /// Reads a word of a vocabulary, such as `Parallel review` for `parallel_review`.
    fn word<T: Vocabulary>(&mut self, key: &'static str) -> Result<Option<T>, Phrase> {
        let Some(text) = self.text(key)? else {
            return Ok(None);
        };
        // YAML reads a bare `off` as false.
        let spelling = if text == "false" { "off" } else { &text };
        if let Some(word) = T::from_spelling(&to_snake_case(spelling)) {
            return Ok(Some(word));
        }

        let words: Vec<_> = T::ALL.iter().map(|word| word.name()).collect();
        Err(say!(
            "problem.contract_word",
            key = key,
            text = text,
            words = words.join(", ")
        ))
    }

    /// Fails if the map has a key that nothing has asked for.
    fn check_all_read(&self) -> Result<(), Phrase> {
        let Some(key) = self.unread.keys().next() else {
            return Ok(());
        };
        let meant = closest_match(key, self.known_keys.iter().copied()).unwrap_or("context");
        Err(say!("problem.contract_key", key = key, meant = meant))
    }
}

fn to_snake_case(text: &str) -> String {
    text.to_lowercase().replace([' ', '-'], "_")
}

fn bad_value_error(key: &str) -> Phrase {
    say!("problem.contract_value", key = key)
}
