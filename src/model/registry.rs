//! `registry.json`: the agents and the routing matrix. The keys that Sophie does not use are passed over.

use std::num::NonZeroU16;

use serde::Deserialize;

use super::capability::{Capability, capabilities};
use super::error::Flaw;
use super::guard::Strictness;
use super::id::{AgentName, RouteId, RunnerName};
use super::keys::Loose;
use super::lenient::{self, Named, entries, flag, text, words};
use super::misfit::{Misfit, count};
use super::phrase::say;
use super::words::Vocabulary;

/// The reviewer and the archiver, who exist whether or not they are listed.
pub const BUILT_IN: [&str; 2] = ["grace", "archie"];

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Registry {
    #[serde(deserialize_with = "entries")]
    pub agents: Vec<Agent>,
    #[serde(deserialize_with = "entries")]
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
        let (reviewer, aliases, description, runner, profile, slots, capabilities, intent_hints, skills, tags) =
            Default::default();
        Self { reviewer, name, aliases, description, runner, profile, slots, capabilities, intent_hints, skills, tags }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WrittenAgent {
    reviewer: Option<AgentName>,
    #[serde(deserialize_with = "text")]
    id: Option<String>,
    #[serde(deserialize_with = "text")]
    name: Option<String>,
    #[serde(deserialize_with = "text")]
    display_name: Option<String>,
    #[serde(deserialize_with = "words")]
    aliases: Vec<String>,
    #[serde(deserialize_with = "text")]
    description: Option<String>,
    runner: Option<RunnerName>,
    #[serde(deserialize_with = "text")]
    profile: Option<String>,
    slots: Option<Slots>,
    #[serde(deserialize_with = "capabilities")]
    capabilities: Vec<Capability>,
    #[serde(deserialize_with = "words")]
    intent_hints: Vec<String>,
    #[serde(deserialize_with = "words")]
    skills: Vec<String>,
    #[serde(deserialize_with = "words")]
    role: Vec<String>,
    #[serde(deserialize_with = "words")]
    tags: Vec<String>,
    #[serde(deserialize_with = "words")]
    capability_tags: Vec<String>,
    #[serde(deserialize_with = "words")]
    task_types: Vec<String>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Slots(#[serde(deserialize_with = "count")] NonZeroU16);

impl Named for Agent {
    type Written = WrittenAgent;

    /// Where a roster has both, `id` is the handle and `name` is for display.
    fn named(key: Option<String>, written: WrittenAgent) -> Result<Self, String> {
        let mut names = [written.id, key, written.name].into_iter().flatten();
        Ok(Self {
            name: names.next().ok_or_else(|| Misfit::Nameless.to_string())?.try_into()?,
            aliases: names.chain(written.display_name).chain(written.aliases).collect(),
            reviewer: written.reviewer,
            description: written.description,
            runner: written.runner,
            profile: written.profile,
            slots: written.slots.map(|slots| slots.0),
            capabilities: written.capabilities,
            intent_hints: written.intent_hints,
            skills: written.skills,
            tags: [written.role, written.tags, written.capability_tags, written.task_types].concat(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub id: RouteId,
    pub primary: AgentName,
    /// Every later agent, with all the sides of each choice.
    pub then: Vec<AgentName>,
    /// The later steps. Each has one agent, or several to choose from, written `nora|mason`.
    pub chain: Vec<Vec<AgentName>>,
    pub intent_hints: Vec<String>,
    /// The kinds of work that it does, as lists of the policy's table `work`.
    pub work: Vec<String>,
    pub trigger: Option<String>,
    pub output: Option<String>,
    pub archive_to: Option<String>,
    pub evidence: Option<Strictness>,
    pub action: Option<String>,
    /// A file in the workspace, whose text goes into the prompt of each step that builds.
    pub template: Option<String>,
    pub business_area: Option<String>,
    pub audience: Option<String>,
    /// Its work is bound for outside.
    pub approval_required: bool,
    /// What to offer once a task is finished.
    pub suggest: Option<Suggestion>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WrittenRoute {
    #[serde(deserialize_with = "text")]
    id: Option<String>,
    #[serde(deserialize_with = "text")]
    name: Option<String>,
    primary: Option<AgentName>,
    #[serde(deserialize_with = "words")]
    then: Vec<String>,
    #[serde(deserialize_with = "words")]
    intent_hints: Vec<String>,
    #[serde(deserialize_with = "words")]
    work: Vec<String>,
    trigger: Option<String>,
    output: Option<String>,
    archive_to: Option<String>,
    #[serde(deserialize_with = "text")]
    evidence: Option<String>,
    action: Option<String>,
    template: Option<String>,
    business_area: Option<String>,
    audience: Option<String>,
    #[serde(deserialize_with = "flag")]
    approval_required: bool,
    suggest: Option<Suggestion>,
}

impl Named for Route {
    type Written = WrittenRoute;

    fn named(key: Option<String>, written: WrittenRoute) -> Result<Self, String> {
        let (id, primary) = written.id.or(key).or(written.name).zip(written.primary).ok_or(Misfit::Route)?;
        let step = |step: &String| step.split('|').map(|name| name.to_owned().try_into()).collect();
        let chain: Vec<Vec<AgentName>> = written.then.iter().map(step).collect::<Result<_, String>>()?;
        let strictness = |word: String| match word.to_lowercase().as_str() {
            // YAML reads a bare `off` as false.
            "false" => Ok(Strictness::Off),
            word => Strictness::named(word).ok_or(Misfit::Strictness),
        };
        Ok(Self {
            id: id.try_into()?,
            primary,
            then: chain.concat(),
            chain,
            intent_hints: written.intent_hints,
            work: written.work.iter().map(|kind| kind.to_lowercase()).collect(),
            trigger: written.trigger,
            output: written.output,
            archive_to: written.archive_to,
            evidence: written.evidence.map(strictness).transpose()?,
            action: written.action,
            template: written.template,
            business_area: written.business_area,
            audience: written.audience,
            approval_required: written.approval_required,
            suggest: written.suggest,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Suggestion {
    pub to: AgentName,
    pub text: String,
}

impl Registry {
    pub fn from_json(text: &str) -> Result<Self, Flaw> {
        // A bare list is the agents.
        let keyed = text.trim_start().starts_with('[').then(|| format!("{{\"agents\": {text}}}"));
        lenient::from_json::<Loose<Self>>(keyed.as_deref().unwrap_or(text))?.0.checked(text)
    }

    pub fn from_yaml(text: &str) -> Result<Self, Flaw> {
        lenient::from_yaml::<Loose<Self>>(text)?.0.checked(text)
    }

    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.name.eq_ignore_ascii_case(name))
    }

    pub fn route(&self, id: &str) -> Option<&Route> {
        self.routes.iter().find(|route| route.id.eq_ignore_ascii_case(id))
    }

    /// Also spells each agent of a route as the agent's own entry does, so that names compare equal.
    fn checked(mut self, text: &str) -> Result<Self, Flaw> {
        lenient::distinct(text, self.agents.iter().map(|agent| &*agent.name))?;
        lenient::distinct(text, self.routes.iter().map(|route| &*route.id))?;
        let mut routes = std::mem::take(&mut self.routes);
        for route in &mut routes {
            let suggested = route.suggest.iter_mut().map(|suggestion| &mut suggestion.to);
            for name in route.chain.iter_mut().flatten().chain([&mut route.primary]).chain(suggested) {
                *name = self.spelt(name).ok_or_else(|| {
                    let known = self.agents.iter().map(|agent| &*agent.name).collect::<Vec<_>>().join(", ");
                    let cause = say!("problem.stranger", route = &route.id, agent = &*name, known = known);
                    Flaw { line: lenient::lines_of(text, name).next(), cause }
                })?;
            }
            route.then = route.chain.concat();
        }
        Ok(Self { routes, ..self })
    }

    /// A registry that lists no agents has whichever its routes name.
    fn spelt(&self, name: &AgentName) -> Option<AgentName> {
        let alias = |agent: &&Agent| agent.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name));
        let listed = self.agent(name).or_else(|| self.agents.iter().find(alias)).map(|agent| agent.name.clone());
        let built_in = || AgentName::new(BUILT_IN.iter().find(|known| known.eq_ignore_ascii_case(name))?).ok();
        listed.or_else(built_in).or_else(|| self.agents.is_empty().then(|| name.clone()))
    }
}
