//! Finding the agents that a person already has, and entering them in the registry.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::AgentName;
use crate::config::agent_homes;
use crate::config::registry::Registry;
use crate::config::settings::RunnerProgram;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::REGISTRY_FILES;
use crate::workspace::runner_choice::{self, RunnerKind};

#[derive(Clone, Debug, Serialize)]
pub struct AdoptableAgent {
    pub name: AgentName,
    pub runner: &'static str,
    pub profile: String,
    pub description: Option<String>,
    pub source: PathBuf,
}

impl AdoptableAgent {
    /// As it stands in the registry.
    pub fn registry_entry(&self) -> Value {
        let mut entry = json!({ "name": self.name, "runner": self.runner, "profile": self.profile, "description": self.description });
        entry
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        entry
    }
}

/// The Hermes profiles and Claude Code agents that no agent of the workspace uses yet.
pub fn find_adoptable_agents(workspace: &Workspace) -> Vec<AdoptableAgent> {
    let Ok(config) = Config::load(workspace) else {
        return Vec::new();
    };
    let hermes = agent_homes::list_hermes_profiles()
        .into_iter()
        .map(|found| (RunnerProgram::Hermes, found));
    let claude = agent_homes::list_claude_agents(workspace.root())
        .into_iter()
        .map(|found| (RunnerProgram::Claude, found));
    let mut offers: Vec<AdoptableAgent> = Vec::new();
    for (program, (source, persona)) in hermes.chain(claude) {
        let Some(profile) = persona.name else {
            continue;
        };
        let is_used = config.registry.agents.iter().any(|agent| {
            let served = runner_choice::resolve_for_agent(&config, Some(&agent.name));
            let is_of_program =
                served.is_ok_and(|served| served.kind == RunnerKind::Program(program));
            is_of_program
                && agent
                    .profile
                    .as_deref()
                    .unwrap_or(&agent.name)
                    .eq_ignore_ascii_case(&profile)
        });
        if is_used
            || offers
                .iter()
                .any(|offer| offer.runner == program.name() && offer.profile == profile)
        {
            continue;
        }
        let own =
            if program == RunnerProgram::Hermes && profile == agent_homes::HERMES_DEFAULT_PROFILE {
                program.name().into()
            } else {
                profile.replace(' ', "-")
            };
        // An agent that has no runner yet, as those of a new registry, takes the one that bears its name.
        let is_free = |name: &AgentName| {
            let has_runner = config
                .settings
                .runners
                .keys()
                .any(|runner| runner.eq_ignore_ascii_case(name) && **name != *program.name());
            let is_taken = has_runner
                || config.roster.project(name).is_some()
                || offers
                    .iter()
                    .any(|offer| offer.name.eq_ignore_ascii_case(name));
            !is_taken
                && config
                    .registry
                    .agent(name)
                    .is_none_or(|agent| agent.runner.is_none())
        };
        let names = [own.clone(), format!("{own}-{}", program.name())];
        if let Some(name) = names
            .iter()
            .filter_map(|name| AgentName::new(name).ok())
            .find(is_free)
        {
            offers.push(AdoptableAgent {
                name,
                runner: program.name(),
                profile,
                description: persona.description,
                source,
            });
        }
    }
    offers
}

/// Changes nothing in `registry.json` but its list of agents. It returns `false` for a registry of another form.
pub fn adopt_agents(workspace: &Workspace, offers: &[AdoptableAgent]) -> Result<bool> {
    let path = Path::new(REGISTRY_FILES[0]);
    let text = workspace
        .read_parsed(path, |text| Ok(with_agents(text, offers)))?
        .flatten();
    text.map(|text| commit::replace_file(&workspace.abs(path), text))
        .transpose()
        .map(|done| done.is_some())
}

fn with_agents(text: &str, offers: &[AdoptableAgent]) -> Option<String> {
    let mut whole: Value = serde_json::from_str(text).ok()?;
    let agents = whole.get_mut("agents")?.as_array_mut()?;
    for offer in offers {
        let is_it = |agent: &&mut Value| {
            agent
                .get("id")
                .or(agent.get("name"))
                .and_then(Value::as_str)
                .is_some_and(|name| name.eq_ignore_ascii_case(&offer.name))
        };
        match agents.iter_mut().find(is_it) {
            Some(agent) => {
                (agent["runner"], agent["profile"]) =
                    (offer.runner.into(), offer.profile.clone().into())
            }
            None => agents.push(offer.registry_entry()),
        }
    }
    let list = agents
        .iter()
        .map(|agent| format!("    {}", json_on_one_line(agent)))
        .collect::<Vec<_>>()
        .join(",\n");
    // The key may stand at other depths too, and the right one is that which gives the meant document.
    let spliced = text.match_indices("\"agents\"").find_map(|(key, _)| {
        let start = key + text[key..].find('[')?;
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        values.next()?.ok()?;
        let spliced = format!(
            "{}[\n{list}\n  ]{}",
            &text[..start],
            &text[start + values.byte_offset()..]
        );
        (serde_json::from_str::<Value>(&spliced).ok()? == whole).then_some(spliced)
    });
    spliced.filter(|text| Registry::from_json(text).is_ok())
}

/// With a space after each colon and comma, as a person writes it.
pub fn json_on_one_line(value: &Value) -> String {
    let lines = format!("{value:#}");
    lines
        .lines()
        .map(|line| line.trim_start().to_owned() + if line.ends_with(',') { " " } else { "" })
        .collect()
}
