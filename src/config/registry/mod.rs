//! `registry.json`: the agents and the routing matrix. The keys that Sophie does not use are passed over.

use std::num::NonZeroU16;

use serde::Deserialize;

use super::bad_value::{BadValue, deserialize_count};
use super::capability::{Capability, deserialize_capabilities};
use super::lenient::{
    self, NamedEntry, deserialize_entries, deserialize_flag, deserialize_text, deserialize_words,
};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, RouteId, RunnerName};
use crate::base::key_spelling::LooseKeys;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::document::guard::GateStrictness;

/// The reviewer and the archiver, who exist whether or not they are listed.
pub const BUILT_IN_AGENTS: [&str; 2] = ["grace", "archie"];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Registry {
    #[serde(deserialize_with = "deserialize_entries")]
    pub agents: Vec<Agent>,
    #[serde(deserialize_with = "deserialize_entries")]
    pub routes: Vec<Route>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// Reviews whatever this one builds.
    pub reviewer: Option<AgentName>,
    pub name: AgentName,
    /// What else it is called: its display name, or its name in another script.
    pub aliases: Vec<String>,
    pub description: Option<String>,
    pub runner: Option<RunnerName>,
    /// What the runner's program calls it: a Hermes profile, a Claude Code agent or a Codex profile.
    pub profile: Option<String>,
    pub slots: Option<NonZeroU16>,
    pub capabilities: Vec<Capability>,
    pub intent_hints: Vec<String>,
    pub skills: Vec<String>,
    /// Its role and its tags, which stand in for hints where it has none.
    pub tags: Vec<String>,
}

impl Agent {
    /// One of which nothing else is known.
    pub fn named(name: AgentName) -> Self {
        let (
            reviewer,
            aliases,
            description,
            runner,
            profile,
            slots,
            capabilities,
            intent_hints,
            skills,
            tags,
        ) = Default::default();
        Self {
            reviewer,
            name,
            aliases,
            description,
            runner,
            profile,
            slots,
            capabilities,
            intent_hints,
            skills,
            tags,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawAgent {
    reviewer: Option<AgentName>,
    #[serde(deserialize_with = "deserialize_text")]
    id: Option<String>,
    #[serde(deserialize_with = "deserialize_text")]
    name: Option<String>,
    #[serde(deserialize_with = "deserialize_text")]
    display_name: Option<String>,
    #[serde(deserialize_with = "deserialize_words")]
    aliases: Vec<String>,
    #[serde(deserialize_with = "deserialize_text")]
    description: Option<String>,
    runner: Option<RunnerName>,
    #[serde(deserialize_with = "deserialize_text")]
    profile: Option<String>,
    slots: Option<SlotCount>,
    #[serde(deserialize_with = "deserialize_capabilities")]
    capabilities: Vec<Capability>,
    #[serde(deserialize_with = "deserialize_words")]
    intent_hints: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    skills: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    role: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    tags: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    capability_tags: Vec<String>,
    #[serde(deserialize_with = "deserialize_words")]
    task_types: Vec<String>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct SlotCount(#[serde(deserialize_with = "deserialize_count")] NonZeroU16);

impl NamedEntry for Agent {
    type Written = RawAgent;

    /// Where a roster has both, `id` is the handle and `name` is for display.
    fn named(key: Option<String>, written: RawAgent) -> Result<Self, String> {
        let mut names = [written.id, key, written.name].into_iter().flatten();
        Ok(Self {
            name: names
                .next()
                .ok_or_else(|| BadValue::NamelessAgent.to_string())?
                .try_into()?,
            aliases: names
                .chain(written.display_name)
                .chain(written.aliases)
                .collect(),
            reviewer: written.reviewer,
            description: written.description,
            runner: written.runner,
            profile: written.profile,
            slots: written.slots.map(|slots| slots.0),
            capabilities: written.capabilities,
            intent_hints: written.intent_hints,
            skills: written.skills,
            tags: [
                written.role,
                written.tags,
                written.capability_tags,
                written.task_types,
            ]
            .concat(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub id: RouteId,
    pub primary: AgentName,
    /// Every later agent, with all the sides of each choice.
    pub later_agents: Vec<AgentName>,
    /// The later steps. Each has one agent, or several to choose from, written `nora|mason`.
    pub later_steps: Vec<Vec<AgentName>>,
    pub intent_hints: Vec<String>,
    /// The kinds of work that it does, as lists of the policy's table `work`.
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
    /// Its work is bound for outside.
    pub approval_required: bool,
    /// What to offer once a task is finished.
    pub suggestion: Option<FollowUpSuggestion>,
}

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
    type Written = RawRoute;

    fn named(key: Option<String>, written: RawRoute) -> Result<Self, String> {
        let (id, primary) = written
            .id
            .or(key)
            .or(written.name)
            .zip(written.primary)
            .ok_or(BadValue::IncompleteRoute)?;
        let step = |step: &String| {
            step.split('|')
                .map(|name| name.to_owned().try_into())
                .collect()
        };
        let chain: Vec<Vec<AgentName>> = written
            .then
            .iter()
            .map(step)
            .collect::<Result<_, String>>()?;
        let strictness = |word: String| match word.to_lowercase().as_str() {
            // YAML reads a bare `off` as false.
            "false" => Ok(GateStrictness::Off),
            word => GateStrictness::named(word).ok_or(BadValue::Strictness),
        };
        Ok(Self {
            id: id.try_into()?,
            primary,
            later_agents: chain.concat(),
            later_steps: chain,
            intent_hints: written.intent_hints,
            work_kinds: written
                .work
                .iter()
                .map(|kind| kind.to_lowercase())
                .collect(),
            trigger: written.trigger,
            output: written.output,
            archive_to: written.archive_to,
            evidence: written.evidence.map(strictness).transpose()?,
            action: written.action,
            template: written.template,
            business_area: written.business_area,
            audience: written.audience,
            approval_required: written.approval_required,
            suggestion: written.suggest,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct FollowUpSuggestion {
    pub to: AgentName,
    pub text: String,
}

impl Registry {
    pub fn from_json(text: &str) -> Result<Self, ParseError> {
        // A bare list is the agents.
        let keyed = text
            .trim_start()
            .starts_with('[')
            .then(|| format!("{{\"agents\": {text}}}"));
        lenient::from_json::<LooseKeys<Self>>(keyed.as_deref().unwrap_or(text))?
            .0
            .checked(text)
    }

    pub fn from_yaml(text: &str) -> Result<Self, ParseError> {
        lenient::from_yaml::<LooseKeys<Self>>(text)?.0.checked(text)
    }

    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents
            .iter()
            .find(|agent| agent.name.eq_ignore_ascii_case(name))
    }

    pub fn route(&self, id: &str) -> Option<&Route> {
        self.routes
            .iter()
            .find(|route| route.id.eq_ignore_ascii_case(id))
    }

    /// Also spells each agent of a route as the agent's own entry does, so that names compare equal.
    fn checked(mut self, text: &str) -> Result<Self, ParseError> {
        lenient::check_distinct_names(text, self.agents.iter().map(|agent| &*agent.name))?;
        lenient::check_distinct_names(text, self.routes.iter().map(|route| &*route.id))?;
        let mut routes = std::mem::take(&mut self.routes);
        for route in &mut routes {
            let suggested = route
                .suggestion
                .iter_mut()
                .map(|suggestion| &mut suggestion.to);
            for name in route
                .later_steps
                .iter_mut()
                .flatten()
                .chain([&mut route.primary])
                .chain(suggested)
            {
                *name = self.spelt(name).ok_or_else(|| {
                    let known = self
                        .agents
                        .iter()
                        .map(|agent| &*agent.name)
                        .collect::<Vec<_>>()
                        .join(", ");
                    let cause = say!(
                        "problem.stranger",
                        route = &route.id,
                        agent = &*name,
                        known = known
                    );
                    ParseError {
                        line: lenient::lines_mentioning(text, name).next(),
                        cause,
                    }
                })?;
            }
            route.later_agents = route.later_steps.concat();
        }
        Ok(Self { routes, ..self })
    }

    /// A registry that lists no agents has whichever its routes name.
    fn spelt(&self, name: &AgentName) -> Option<AgentName> {
        let alias = |agent: &&Agent| {
            agent
                .aliases
                .iter()
                .any(|alias| alias.eq_ignore_ascii_case(name))
        };
        let listed = self
            .agent(name)
            .or_else(|| self.agents.iter().find(alias))
            .map(|agent| agent.name.clone());
        let built_in = || {
            AgentName::new(
                BUILT_IN_AGENTS
                    .iter()
                    .find(|known| known.eq_ignore_ascii_case(name))?,
            )
            .ok()
        };
        listed
            .or_else(built_in)
            .or_else(|| self.agents.is_empty().then(|| name.clone()))
    }
}
