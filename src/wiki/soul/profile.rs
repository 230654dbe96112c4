//! Finds a Hermes profile: the folder, outside the workspace, that holds an agent's soul.

use std::path::{Path, PathBuf};

use super::{SOUL_FILE, SoulFile};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::config::agent_homes;
use crate::config::registry::Agent;
use crate::workspace::config::Config;

pub struct HermesProfile {
    pub name: String,
    /// What its page may be named after: each agent that uses the profile, and the profile itself.
    pub(super) page_names: Vec<String>,
    /// The path of its `SOUL.md`, whether or not that exists.
    pub soul_path: PathBuf,
}

impl HermesProfile {
    /// Returns the profile of the agent that has this name or alias, or else the profile of this
    /// name. The profile must exist.
    pub(super) fn find(config: &Config, name: &str) -> Result<Self> {
        // A registry that cannot be read might give the agent quite another profile.
        config.require_valid()?;
        let name = to_nfc(name.trim());
        let registry = &config.registry;
        let agent = registry
            .agent(&name)
            .or_else(|| registry.agents.iter().find(|agent| has_alias(agent, &name)));
        let name = match agent {
            Some(agent) => agent_profile_name(agent),
            None => name.to_lowercase(),
        };

        let Some(profile) = Self::from_name(&name, &registry.agents) else {
            return Err(Error::invalid(say!("error.soul_bad_profile", name = name)));
        };
        if !profile.exists() {
            let path = &profile.soul_path;
            let folder = path.parent().unwrap_or(path).display();
            let cause = say!("error.soul_no_profile", name = name, folder = folder);
            return Err(Error::invalid(cause));
        }
        Ok(profile)
    }

    /// Returns `None` for a name that Hermes would refuse. The profile need not exist.
    pub fn from_name(name: &str, agents: &[Agent]) -> Option<Self> {
        let soul_path = agent_homes::hermes_profile_dir(name)?.join(SOUL_FILE);
        let mut page_names: Vec<String> = agents
            .iter()
            .filter(|agent| agent_profile_name(agent) == name)
            .map(|agent| agent.name.to_lowercase())
            .collect();
        page_names.push(name.into());
        Some(Self {
            name: name.into(),
            page_names,
            soul_path,
        })
    }

    pub fn exists(&self) -> bool {
        self.soul_path.parent().is_some_and(Path::is_dir)
    }

    pub fn read_live_soul(&self) -> Result<Option<SoulFile>> {
        SoulFile::read(&self.soul_path)
    }
}

/// Returns the profile that the registry gives to the agent, or else the agent's name in lower
/// case.
pub fn agent_profile_name(agent: &Agent) -> String {
    match &agent.profile {
        Some(profile) => profile.clone(),
        None => agent.name.to_lowercase(),
    }
}

fn has_alias(agent: &Agent, name: &str) -> bool {
    let mut aliases = agent.aliases.iter();
    aliases.any(|alias| alias.eq_ignore_ascii_case(name))
}
