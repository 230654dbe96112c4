//! The task contract: what is to be done, by whom, with what authority, and how it is checked.

use jiff::civil::Date;
use serde::Serialize;
use serde_json::{Map, Value};

use super::guard::GateStrictness;
use super::plan::{self, Step};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, RouteId, TaskId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{closest_match, to_nfc, truncate_chars};
use crate::base::time;
use crate::base::vocabulary::{BoolWord, Risk, Vocabulary, vocabulary};

const WRAPPER: &str = "task_contract";

vocabulary! {
    RouteType in "route_type" {
        Single = "single", Sequential = "sequential", ParallelReview = "parallel_review", ApprovalOnly = "approval_only",
    }
}

/// Every field is written, so that a person sees what can be filled in. Intake fills what it can.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Contract {
    pub task_id: Option<TaskId>,
    pub requested_by: Option<String>,
    pub request_source: Option<String>,
    pub business_area: Option<String>,
    pub goal: String,
    pub target_audience: Option<String>,
    pub context: Vec<String>,
    pub input_paths: Vec<String>,
    pub input_urls: Vec<String>,
    pub expected_output: Option<String>,
    pub assigned_profile: Option<AgentName>,
    pub route: Option<RouteId>,
    pub capability: Option<String>,
    pub route_type: Option<RouteType>,
    /// The agents that follow the first.
    pub then: Option<Vec<AgentName>>,
    /// Those who each review the work on their own.
    pub reviewers: Vec<AgentName>,
    pub due_date: Option<Date>,
    pub authority: Authority,
    pub verification: Vec<String>,
    pub evidence: Option<GateStrictness>,
    pub risk_level: Option<Risk>,
    pub approval_required: bool,
    pub action: Option<String>,
    /// The wiki folder that the result is filed in.
    pub omw_expected_paths: Vec<String>,
    pub stop_conditions: Vec<String>,
    /// The task that this one follows up.
    pub follows: Option<TaskId>,
    /// How many workers' delegations lie between it and a person.
    pub delegation_depth: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Authority {
    pub automatic_allowed: Vec<String>,
    pub approval_required: Vec<String>,
    pub forbidden: Vec<String>,
}

impl Contract {
    /// The `request_source` of a task that a worker has submitted.
    pub const AGENT_REQUEST_SOURCE: &str = "agent";

    /// Reads YAML or JSON, with or without the `task_contract:` around it.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let value: Value = serde_saphyr::from_str(unfenced(text)).map_err(|error| ParseError {
            line: error
                .location()
                .and_then(|location| location.line().try_into().ok()),
            cause: say!("problem.bad_yaml", cause = error.without_snippet()),
        })?;
        let mut fields = ContractFieldReader::of(value, WRAPPER)?;
        if let Some(inner) = fields.take(WRAPPER) {
            fields.finish()?;
            fields = ContractFieldReader::of(inner, WRAPPER)?;
        }
        let mut given = ContractFieldReader::of(
            fields
                .take("authority")
                .unwrap_or(Value::Object(Map::new())),
            "authority",
        )?;
        let authority = Authority {
            automatic_allowed: given.list("automatic_allowed")?,
            approval_required: given.list("approval_required")?,
            forbidden: given.list("forbidden")?,
        };
        given.finish()?;
        let names = |names: Vec<String>| {
            names
                .iter()
                .map(|name| AgentName::new(name))
                .collect::<Result<Vec<_>, _>>()
        };
        let has_then = fields.left.get("then").is_some_and(|then| !then.is_null());
        let contract = Self {
            task_id: fields.name("task_id", TaskId::new)?,
            requested_by: fields.text("requested_by")?,
            request_source: fields.text("request_source")?,
            business_area: fields.text("business_area")?,
            goal: fields.list("goal")?.join("\n"),
            target_audience: fields.text("target_audience")?,
            context: fields.list("context")?,
            input_paths: fields.paths("input_paths")?,
            input_urls: fields.list("input_urls")?,
            expected_output: Some(fields.list("expected_output")?.join("; "))
                .filter(|text| !text.is_empty()),
            assigned_profile: fields.name("assigned_profile", AgentName::new)?,
            route: fields.name("route", RouteId::new)?,
            capability: fields.text("capability")?,
            route_type: fields.word("route_type")?,
            then: Some(names(fields.list("then")?)?).filter(|_| has_then),
            reviewers: names(fields.list("reviewers")?)?,
            due_date: fields.name("due_date", |text| {
                time::parse_civil_date(text)
                    .ok_or_else(|| say!("problem.contract_date", text = text))
            })?,
            authority,
            verification: fields.list("verification")?,
            evidence: fields.word("evidence")?,
            risk_level: fields.word("risk_level")?,
            // A doubt about approval must end in asking.
            approval_required: fields
                .text("approval_required")?
                .is_some_and(|text| BoolWord::read(&text) != Some(BoolWord::False)),
            action: fields.text("action")?,
            omw_expected_paths: fields.list("omw_expected_paths")?,
            stop_conditions: fields.list("stop_conditions")?,
            follows: fields.name("follows", TaskId::new)?,
            delegation_depth: fields
                .name("delegation_depth", |text| {
                    text.parse().map_err(|_| misfit("delegation_depth"))
                })?
                .unwrap_or(0),
            steps: fields
                .take("steps")
                .map(steps)
                .transpose()?
                .unwrap_or_default(),
        };
        fields.finish().map(|()| contract)
    }

    pub fn to_yaml(&self) -> String {
        to_yaml_under_key(WRAPPER, self)
    }

    /// Its own input paths, and those of `steps`.
    pub fn all_input_paths<'a>(&'a self, steps: &'a [Step]) -> impl Iterator<Item = &'a String> {
        self.input_paths
            .iter()
            .chain(steps.iter().flat_map(|step| &step.brief.input_paths))
    }

    /// The first line of the goal.
    pub fn title(&self) -> String {
        truncate_chars(
            self.goal
                .lines()
                .map(|line| line.trim_start_matches(['#', ' ']))
                .find(|line| !line.is_empty())
                .unwrap_or_default(),
            100,
        )
    }

    /// The language of everything that is written for this task.
    pub fn lang(&self) -> Lang {
        Lang::detect(&self.goal)
    }
}

/// `value` under `key`. JSON is YAML too, should the writer refuse something.
pub fn to_yaml_under_key(key: &str, value: &impl Serialize) -> String {
    let wrapped = serde_json::json!({ key: value });
    serde_saphyr::to_string(&wrapped).unwrap_or_else(|_| format!("{wrapped:#}\n"))
}

/// The last fenced block of a page, if there is one that starts at the margin, or else all of it.
fn unfenced(text: &str) -> &str {
    let fences: Vec<usize> = text
        .match_indices("```")
        .map(|(at, _)| at)
        .filter(|at| *at == 0 || text[..*at].ends_with('\n'))
        .collect();
    match fences[..] {
        [.., opens, closes] => text[opens..closes]
            .split_once('\n')
            .map_or("", |(_, block)| block),
        _ => text,
    }
}

/// Steps as Sophie writes them, or else as a person writes a plan.
fn steps(value: Value) -> Result<Vec<Step>, ParseError> {
    match serde_json::from_value::<Vec<Step>>(value.clone())
        .ok()
        .filter(|steps| serde_json::json!(steps) == value)
    {
        Some(steps) if steps.is_empty() => Ok(steps),
        Some(steps) => plan::sort_by_dependencies(steps),
        None => {
            plan::parse_plan(&to_yaml_under_key("steps", &value)).map_err(|flaw| flaw.cause.into())
        }
    }
}

fn misfit(key: &str) -> Phrase {
    say!("problem.contract_value", key = key)
}

/// The keys of a map that have not been read yet.
struct ContractFieldReader {
    left: Map<String, Value>,
    known: Vec<&'static str>,
}

impl ContractFieldReader {
    fn of(value: Value, name: &str) -> Result<Self, Phrase> {
        let Value::Object(map) = value else {
            return Err(misfit(name));
        };
        let left = map
            .into_iter()
            .map(|(key, value)| (key.trim().to_lowercase().replace([' ', '-'], "_"), value))
            .collect();
        Ok(Self {
            left,
            known: Vec::new(),
        })
    }

    fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        self.left.remove(key).filter(|value| !value.is_null())
    }

    /// One value counts as a list of one.
    fn list(&mut self, key: &'static str) -> Result<Vec<String>, Phrase> {
        self.strings(key, |text| to_nfc(text.trim()).into_owned())
    }

    /// A space at the end of a file's name is part of that name.
    fn paths(&mut self, key: &'static str) -> Result<Vec<String>, Phrase> {
        self.strings(key, str::to_owned)
    }

    fn strings(
        &mut self,
        key: &'static str,
        tidy: fn(&str) -> String,
    ) -> Result<Vec<String>, Phrase> {
        let values = match self.take(key) {
            Some(Value::Array(values)) => values,
            value => value.into_iter().collect(),
        };
        let texts = values.iter().map(|value| match value {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(tidy(text)),
            Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
            Value::Array(_) | Value::Object(_) => Err(misfit(key)),
        });
        texts
            .filter(|text| !text.as_ref().is_ok_and(String::is_empty))
            .collect()
    }

    fn text(&mut self, key: &'static str) -> Result<Option<String>, Phrase> {
        let mut texts = self.list(key)?;
        if texts.len() > 1 {
            Err(misfit(key))
        } else {
            Ok(texts.pop())
        }
    }

    fn name<T>(
        &mut self,
        key: &'static str,
        parse: impl Fn(&str) -> Result<T, Phrase>,
    ) -> Result<Option<T>, Phrase> {
        self.text(key)?.as_deref().map(parse).transpose()
    }

    fn word<T: Vocabulary>(&mut self, key: &'static str) -> Result<Option<T>, Phrase> {
        self.name(key, |text| {
            // YAML reads a bare `off` as false.
            let plain = if text == "false" {
                "off".to_owned()
            } else {
                text.to_lowercase().replace([' ', '-'], "_")
            };
            let words: Vec<_> = T::ALL.iter().map(|word| word.name()).collect();
            T::spelt(&plain).ok_or_else(|| {
                say!(
                    "problem.contract_word",
                    key = key,
                    text = text,
                    words = words.join(", ")
                )
            })
        })
    }

    /// A misspelt key could be the one that asks for approval.
    fn finish(&self) -> Result<(), ParseError> {
        self.left.keys().next().map_or(Ok(()), |key| {
            let meant = closest_match(key, self.known.iter().copied()).unwrap_or("context");
            Err(say!("problem.contract_key", key = key, meant = meant).into())
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn a_contract_reads_back_as_it_was_written(goal in "[a-z가]([a-z가 :#'\"\n-]|```|no|\\{){0,30}[a-z1]", note in "(no|1\\.0|~|null|a: b|- x)") {
            let contract = Contract { goal, context: vec![note], evidence: Some(GateStrictness::Off), then: Some(Vec::new()), ..Contract::default() };
            prop_assert_eq!(&Contract::parse(&contract.to_yaml()).unwrap(), &contract);
            prop_assert_eq!(Contract::parse(&format!("# Title\n\n```yaml\n{}```\n", contract.to_yaml())).unwrap(), contract);
        }
    }
}
