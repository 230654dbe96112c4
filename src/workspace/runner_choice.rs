//! Which runner serves an agent.

use std::sync::LazyLock;
use std::time::Duration;

use super::config::Config;
use crate::base::id::{AgentName, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::config::registry::Agent;
use crate::config::roster::Project;
use crate::config::settings::nats_address::NatsAddress;
use crate::config::settings::{CommandLine, RunnerProgram, RunnerSettings};

/// The runners that need no model, each of them a hidden subcommand.
const EXTRACT: &str = "extract";
pub const REVIEW: &str = "review-by-rules";
const ARCHIVE: &str = "archive-by-rules";

static UNSET: LazyLock<RunnerSettings> = LazyLock::new(RunnerSettings::default);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunnerKind<'a> {
    Command(&'a CommandLine),
    BuiltIn(&'static str),
    Program(RunnerProgram),
    /// An OpenAI-compatible endpoint.
    Chat(&'a str),
    /// Workers on other machines.
    Remote(&'a NatsAddress),
}

/// An agent and its runner.
#[derive(Clone, Debug)]
pub struct ResolvedRunner<'a> {
    pub name: RunnerName,
    pub settings: &'a RunnerSettings,
    pub kind: RunnerKind<'a>,
    pub timeout: Duration,
    pub sandboxed: bool,
    pub agent: Option<AgentName>,
    /// What the registry or the roster has on the agent.
    pub registry_entry: Option<&'a Agent>,
    pub project: Option<&'a Project>,
}

impl ResolvedRunner<'_> {
    pub fn is_manual(&self) -> bool {
        self.kind == RunnerKind::Program(RunnerProgram::Manual)
    }

    /// Whether its answer is a model's own text, and not the output of a script.
    pub fn answers_as_model(&self) -> bool {
        matches!(self.kind, RunnerKind::Program(_) | RunnerKind::Chat(_))
    }

    /// Whether it surely calls a model.
    pub fn is_metered(&self) -> bool {
        self.answers_as_model() && !self.is_manual()
    }

    /// Whether a budget holds it back. A command may call a model too.
    pub fn may_spend(&self) -> bool {
        self.is_metered() || matches!(self.kind, RunnerKind::Command(_) | RunnerKind::Remote(_))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.kind, RunnerKind::Remote(_))
    }

    /// The profile that the registry names for the agent.
    pub fn profile(&self) -> Option<&str> {
        self.registry_entry?.profile.as_deref()
    }
}

/// The agent that takes a request, under the name that the registry gives it.
pub fn resolve_agent_name(config: &Config, asked: Option<&AgentName>) -> Option<AgentName> {
    let only = || {
        config
            .registry
            .agents
            .first()
            .filter(|_| config.registry.agents.len() == 1)
            .map(|agent| &agent.name)
    };
    let name = asked
        .or(config.settings.dispatch.agent.as_ref())
        .or_else(only)?;
    Some(
        config
            .registry
            .agent(name)
            .map_or(name, |agent| &agent.name)
            .clone(),
    )
}

/// Whether the agent's work is done by Sophie's own reviewer or archiver.
pub fn is_built_in(config: &Config, agent: &AgentName) -> bool {
    resolve_for_agent(config, Some(agent))
        .is_ok_and(|served| matches!(served.kind, RunnerKind::BuiltIn(REVIEW | ARCHIVE)))
}

pub fn resolve_for_agent<'a>(
    config: &'a Config,
    agent: Option<&AgentName>,
) -> Result<ResolvedRunner<'a>, Phrase> {
    let Config {
        settings,
        registry,
        roster,
        ..
    } = config;
    let fallback = settings.dispatch.runner.as_deref();
    let fallback = fallback.or(settings
        .runners
        .keys()
        .next()
        .filter(|_| settings.runners.len() == 1)
        .map(|only| &**only));
    let Some(name) = agent else {
        return resolve_by_name(
            config,
            fallback.ok_or_else(|| say!("refusal.no_agent"))?,
            None,
        );
    };
    let (listed, project) = (registry.agent(name), roster.project(name));
    let namesake = find_configured_runner(config, name).map(|(name, _)| &**name);
    let own = name
        .is_reviewer()
        .then_some(REVIEW)
        .or(name.is_archiver().then_some(ARCHIVE));
    let claude = project.filter(|project| project.works_in_place).map(|_| {
        let is_claude = |name: &&str| {
            resolve_by_name(config, name, None)
                .is_ok_and(|served| served.kind == RunnerKind::Program(RunnerProgram::Claude))
        };
        fallback
            .filter(is_claude)
            .unwrap_or(RunnerProgram::Claude.name())
    });
    let is_stranger = listed.is_none() && project.is_none();
    let program = RunnerProgram::from_name(name)
        .filter(|_| is_stranger)
        .map(RunnerProgram::name);
    let chosen = listed
        .and_then(|agent| agent.runner.as_deref())
        .or(namesake)
        .or(own)
        .or(claude)
        .or(program);
    if chosen.is_none() && is_stranger && !registry.agents.is_empty() {
        let names: Vec<&str> = registry.agents.iter().map(|agent| &*agent.name).collect();
        return Err(say!(
            "refusal.unknown_agent",
            agent = name,
            known = names.join(", ")
        ));
    }
    resolve_by_name(
        config,
        chosen
            .or(fallback)
            .ok_or_else(|| say!("refusal.no_runner", agent = name))?,
        agent,
    )
}

fn find_configured_runner<'a>(
    config: &'a Config,
    name: &str,
) -> Option<(&'a RunnerName, &'a RunnerSettings)> {
    let runners = &config.settings.runners;
    runners.get_key_value(name).or_else(|| {
        runners
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
    })
}

/// The runner of that name, whether or not it is the agent's own.
pub fn resolve_by_name<'a>(
    config: &'a Config,
    runner: &str,
    agent: Option<&AgentName>,
) -> Result<ResolvedRunner<'a>, Phrase> {
    let (name, settings) = match find_configured_runner(config, runner) {
        Some((name, settings)) => (name.clone(), settings),
        None => (RunnerName::new(&runner.to_lowercase())?, &*UNSET),
    };
    let own = [EXTRACT, REVIEW, ARCHIVE]
        .into_iter()
        .find(|own| own.eq_ignore_ascii_case(&name));
    let kind = match settings {
        RunnerSettings {
            nats: Some(server),
            url: None,
            kind: None,
            command: None,
            model: None,
            args,
            ..
        } if args.is_empty() => RunnerKind::Remote(server),
        RunnerSettings { nats: Some(_), .. } => {
            return Err(say!("refusal.remote_command", runner = name));
        }
        RunnerSettings {
            remote_runner: Some(_),
            ..
        } => return Err(say!("refusal.no_server", runner = name)),
        RunnerSettings {
            url: Some(url),
            kind: None,
            command: None,
            ..
        } => RunnerKind::Chat(url),
        RunnerSettings { url: Some(_), .. } => {
            return Err(say!("refusal.two_kinds", runner = name));
        }
        RunnerSettings {
            kind: Some(program),
            ..
        } => RunnerKind::Program(*program),
        RunnerSettings {
            command: Some(line),
            ..
        } => RunnerKind::Command(line),
        _ => (RunnerProgram::from_name(&name)
            .map(RunnerKind::Program)
            .or(own.map(RunnerKind::BuiltIn)))
        .ok_or_else(|| say!("refusal.unknown_runner", runner = runner))?,
    };
    // The model-free runners are Sophie's own code, and the other two start nothing here.
    let is_own = matches!(
        kind,
        RunnerKind::BuiltIn(_) | RunnerKind::Program(RunnerProgram::Manual) | RunnerKind::Remote(_)
    );
    Ok(ResolvedRunner {
        sandboxed: !is_own && settings.sandbox.unwrap_or(config.settings.dispatch.sandbox),
        timeout: settings
            .timeout
            .unwrap_or(config.settings.dispatch.timeout)
            .0,
        registry_entry: agent.and_then(|name| config.registry.agent(name)),
        project: agent.and_then(|name| config.roster.project(name)),
        agent: agent.cloned(),
        name,
        settings,
        kind,
    })
}
