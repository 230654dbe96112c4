//! A route's entry in the registry: a named chain of agents for one kind of work.

use serde::Deserialize;

use crate::base::id::{AgentName, RouteId};
use crate::base::vocabulary::Vocabulary;
use crate::config::bad_value::BadValue;
use crate::config::lenient::{NamedEntry, deserialize_flag, deserialize_text, deserialize_words};
use crate::document::guard::GateStrictness;

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub id: RouteId,
    /// The agent of the first step.
    pub primary: AgentName,
    /// All the agents in `later_steps`, as one list.
    pub later_agents: Vec<AgentName>,
    /// The later steps. Each has one agent, or several to choose from, written `nora|mason`.
    pub later_steps: Vec<Vec<AgentName>>,
    /// Words in a request that suggest this route.
    pub intent_hints: Vec<String>,
    /// The kinds of work that the route does. Each names a list in the policy's table `work`.
    pub work_kinds: Vec<String>,
    pub trigger: Option<String>,
    pub output: Option<String>,
    pub archive_to: Option<String>,
    pub evidence: Option<GateStrictness>,
    pub action: Option<String>,
    /// A file in the workspace, whose text goes into the prompt of each step that builds.
    pub template: Option<String>,
    pub business_area: Option<String>,
    pub audience: Option<String>,
    /// Whether the route's work is meant to go outside, and so needs a person's approval.
    pub approval_required: bool,
    pub suggestion: Option<FollowUpSuggestion>,
}

/// Further work that Sophie offers once a route's task is finished.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct FollowUpSuggestion {
    pub to: AgentName,
    pub text: String,
}

/// A route as written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawRoute {
    #[serde(deserialize_with = "deserialize_text")]
    id: Option<String>,
    #[serde(deserialize_with = "deserialize_text")]
    name: Option<String>,
    primary: Option<AgentName>,
    #[serde(deserialize_with = "deserialize_words")]
    then: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    intent_hints: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    work: Vec<String>,
    trigger: Option<String>,
    output: Option<String>,
    archive_to: Option<String>,
    #[serde(deserialize_with = "deserialize_text")]
    evidence: Option<String>,
    action: Option<String>,
    template: Option<String>,
    business_area: Option<String>,
    audience: Option<String>,
    #[serde(deserialize_with = "deserialize_flag")]
    approval_required: bool,
    suggest: Option<FollowUpSuggestion>,
}

impl NamedEntry for Route {
    type Raw = RawRoute;

    fn from_raw(key: Option<String>, raw: RawRoute) -> Result<Self, String> {
        let id = raw
            .id
            .or(key)
            .or(raw.name)
            .ok_or(BadValue::IncompleteRoute)?;
        let primary = raw.primary.ok_or(BadValue::IncompleteRoute)?;
        let mut later_steps = Vec::new();
        for step in &raw.then {
            later_steps.push(parse_step(step)?);
        }
        let id = RouteId::try_from(id)?;
        let evidence = match &raw.evidence {
            Some(word) => Some(parse_strictness(word)?),
            None => None,
        };

        Ok(Self {
            id,
            primary,
            later_agents: later_steps.concat(),
            later_steps,
            intent_hints: raw.intent_hints,
            work_kinds: raw.work.iter().map(|kind| kind.to_lowercase()).collect(),
            trigger: raw.trigger,
            output: raw.output,
            archive_to: raw.archive_to,
            evidence,
            action: raw.action,
            template: raw.template,
            business_area: raw.business_area,
            audience: raw.audience,
            approval_required: raw.approval_required,
            suggestion: raw.suggest,
        })
    }
}

/// Reads the agents that a step may go to, as in `nora|mason`.
fn parse_step(step: &str) -> Result<Vec<AgentName>, String> {
    step.split('|')
        .map(|name| AgentName::try_from(name.to_owned()))
        .collect()
}

fn parse_strictness(word: &str) -> Result<GateStrictness, BadValue> {
    match word.to_lowercase().as_str() {
        // YAML reads a bare `off` as false.
        "false" => Ok(GateStrictness::Off),
        word => GateStrictness::from_name(word).ok_or(BadValue::Strictness),
    }
}
