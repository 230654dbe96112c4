//! An agent's entry in the registry.

use std::num::NonZeroU16;

use serde::Deserialize;

use crate::base::id::{AgentName, RunnerName};
use crate::config::bad_value::{BadValue, deserialize_count};
use crate::config::capability::{Capability, deserialize_capabilities};
use crate::config::lenient::{NamedEntry, choose_name, deserialize_text, deserialize_words};

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// The agent that reviews whatever this one builds.
    pub reviewer: Option<AgentName>,
    pub name: AgentName,
    /// The agent's other names, such as its display name or its name in another script.
    pub aliases: Vec<String>,
    pub description: Option<String>,
    pub runner: Option<RunnerName>,
    /// The agent's name in its runner: a Hermes profile, a Claude Code agent or a Codex profile.
    pub profile: Option<String>,
    /// How many of the agent's attempts may run at once.
    pub slots: Option<NonZeroU16>,
    pub capabilities: Vec<Capability>,
    /// Words in a request that suggest this agent.
    pub intent_hints: Vec<String>,
    pub skills: Vec<String>,
    /// The agent's role and tags. Routing uses them when the agent has no hints.
    pub tags: Vec<String>,
}

impl Agent {
    /// Returns an agent that has a name and nothing else.
    pub fn named(name: AgentName) -> Self {
        Self {
            reviewer: None,
            name,
            aliases: Vec::new(),
            description: None,
            runner: None,
            profile: None,
            slots: None,
            capabilities: Vec::new(),
            intent_hints: Vec::new(),
            skills: Vec::new(),
            tags: Vec::new(),
        }
    }
}

/// An agent as written.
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
    type Raw = RawAgent;

    fn from_raw(key: Option<String>, raw: RawAgent) -> Result<Self, String> {
        // Where an entry has both, `id` identifies the agent and `name` is only for display.
        let (name, mut aliases) =
            choose_name([raw.id, key, raw.name]).ok_or(BadValue::NamelessAgent)?;
        if let Some(display_name) = raw.display_name {
            aliases.push(display_name);
        }
        aliases.extend(raw.aliases);

        Ok(Self {
            name: name.try_into()?,
            aliases,
            reviewer: raw.reviewer,
            description: raw.description,
            runner: raw.runner,
            profile: raw.profile,
            slots: raw.slots.map(|slots| slots.0),
            capabilities: raw.capabilities,
            intent_hints: raw.intent_hints,
            skills: raw.skills,
            tags: [raw.role, raw.tags, raw.capability_tags, raw.task_types].concat(),
        })
    }
}
