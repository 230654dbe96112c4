//! Works out from the settings, the registry and the roster which runner does an agent's work.
//!
//! [`resolve_for_agent`] chooses the runner's name, and [`resolve_by_name`] says what that runner
//! is. The code that starts it is in `run::runners`.

use std::sync::LazyLock;
use std::time::Duration;

use super::config::Config;
use crate::base::id::{AgentName, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::config::registry::Agent;
use crate::config::roster::Project;
use crate::config::roster::ProjectLead;
use crate::config::settings::nats_address::NatsAddress;
use crate::config::settings::{CommandLine, RunnerProgram, RunnerSettings};

// The built-in runners, which need no model.
pub const EXTRACT: &str = "extract";
pub const REVIEW: &str = "review-by-rules";
const ARCHIVE: &str = "archive-by-rules";

/// A fallback may have a fallback of its own, up to this many in a row.
pub const MAX_FALLBACKS: usize = 3;

/// The settings of a runner that `sophie.toml` does not list, such as plain `claude`.
static DEFAULT_SETTINGS: LazyLock<RunnerSettings> = LazyLock::new(RunnerSettings::default);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunnerKind<'a> {
    /// A command from the settings.
    Command(&'a CommandLine),
    /// Sophie's hidden subcommand that quotes the inputs.
    Extract,
    /// Work that the supervisor does itself.
    ByRules(RuleWorker),
    /// An agent's program that Sophie knows how to drive, or a person.
    Program(RunnerProgram),
    /// The URL of an OpenAI-compatible endpoint.
    Chat(&'a str),
    /// Workers on other machines, reached through this server.
    Remote(&'a NatsAddress),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleWorker {
    Reviewer,
    Archiver,
}

impl RuleWorker {
    pub fn runner_name(self) -> &'static str {
        match self {
            Self::Reviewer => REVIEW,
            Self::Archiver => ARCHIVE,
        }
    }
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
    pub registry_entry: Option<&'a Agent>,
    /// Whether the agent's `profile` is meant for this runner's program.
    pub uses_profile: bool,
    /// The roster's entry, if the agent is a project.
    pub project: Option<&'a Project>,
}

impl ResolvedRunner<'_> {
    pub fn is_manual(&self) -> bool {
        self.kind == RunnerKind::Program(RunnerProgram::Manual)
    }

    /// Whether the runner's answer is a model's own text, and not the output of a script.
    pub fn answers_as_model(&self) -> bool {
        matches!(self.kind, RunnerKind::Program(_) | RunnerKind::Chat(_))
    }

    /// Whether the runner surely calls a model.
    pub fn is_metered(&self) -> bool {
        self.answers_as_model() && !self.is_manual()
    }

    /// Whether a budget applies to the runner. A command may call a model too.
    pub fn may_spend(&self) -> bool {
        self.is_metered() || matches!(self.kind, RunnerKind::Command(_) | RunnerKind::Remote(_))
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.kind, RunnerKind::Remote(_))
    }

    /// Returns the runner's name among remote workers, which is also the name of their queue.
    pub fn remote_queue(&self) -> &RunnerName {
        self.settings.remote_runner.as_ref().unwrap_or(&self.name)
    }

    /// Returns the profile that the registry names for the agent.
    pub fn profile(&self) -> Option<&str> {
        if !self.uses_profile {
            return None;
        }
        self.registry_entry?.profile.as_deref()
    }
}

/// Returns the agent that takes a request, spelled as in the registry. A request that names no
/// agent goes to `dispatch.agent`, or else to the registry's only agent.
pub fn resolve_agent_name(config: &Config, requested: Option<&AgentName>) -> Option<AgentName> {
    let Some(name) = requested.or(config.settings.dispatch.agent.as_ref()) else {
        return match &config.registry.agents[..] {
            [only_agent] => Some(only_agent.name.clone()),
            _ => None,
        };
    };
    match config.registry.agent(name) {
        Some(agent) => Some(agent.name.clone()),
        None => Some(name.clone()),
    }
}

/// Whether the agent's work is done by Sophie's own reviewer or archiver.
pub fn is_built_in(config: &Config, agent: &AgentName) -> bool {
    resolve_for_agent(config, Some(agent))
        .is_ok_and(|runner| matches!(runner.kind, RunnerKind::ByRules(_)))
}

/// Returns the agent's runner, or why it has none.
pub fn resolve_for_agent<'a>(
    config: &'a Config,
    agent: Option<&AgentName>,
) -> Result<ResolvedRunner<'a>, Phrase> {
    let name = match agent {
        Some(agent) => choose_runner_name(config, agent)?,
        None => default_runner_name(config).ok_or_else(|| say!("refusal.no_agent"))?,
    };
    resolve_by_name(config, name, agent)
}

/// Returns the runner of that name, whether or not it is the agent's own.
pub fn resolve_by_name<'a>(
    config: &'a Config,
    runner: &str,
    agent: Option<&AgentName>,
) -> Result<ResolvedRunner<'a>, Phrase> {
    let (name, settings) = match find_configured_runner(config, runner) {
        Some((name, settings)) => (name.clone(), settings),
        None => (RunnerName::new(&runner.to_lowercase())?, &*DEFAULT_SETTINGS),
    };
    let kind = kind_from_settings(&name, settings)?
        .or_else(|| kind_from_name(&name))
        .ok_or_else(|| say!("refusal.unknown_runner", runner = runner))?;

    // A built-in runner is Sophie's own code, and the other two start nothing on this machine.
    let needs_no_sandbox = matches!(
        kind,
        RunnerKind::Extract
            | RunnerKind::ByRules(_)
            | RunnerKind::Program(RunnerProgram::Manual)
            | RunnerKind::Remote(_)
    );
    let dispatch = &config.settings.dispatch;
    Ok(ResolvedRunner {
        name,
        settings,
        kind,
        timeout: settings.timeout.unwrap_or(dispatch.timeout).0,
        sandboxed: !needs_no_sandbox && settings.sandbox.unwrap_or(dispatch.sandbox),
        agent: agent.cloned(),
        registry_entry: agent.and_then(|agent| config.registry.agent(agent)),
        uses_profile: true,
        project: agent.and_then(|agent| config.roster.project(agent)),
    })
}

/// Returns the runner of the first rule that applies to the agent.
fn choose_runner_name<'a>(config: &'a Config, agent: &AgentName) -> Result<&'a str, Phrase> {
    let registry_entry = config.registry.agent(agent);
    if let Some(name) = registry_entry.and_then(|entry| entry.runner.as_deref()) {
        return Ok(name);
    }
    if let Some((same_name, _)) = find_configured_runner(config, agent) {
        return Ok(same_name);
    }
    if agent.is_reviewer() {
        return Ok(reviewer_runner_name(config));
    }
    if agent.is_archiver() {
        return Ok(ARCHIVE);
    }
    let project = config.roster.project(agent);
    if project.is_some_and(|project| project.lead == ProjectLead::ClaudeCode) {
        return Ok(claude_runner_name(config));
    }

    if registry_entry.is_none() && project.is_none() {
        if let Some(program) = RunnerProgram::from_name(agent) {
            return Ok(program.name());
        }
        let agents = &config.registry.agents;
        if !agents.is_empty() {
            let names: Vec<&str> = agents.iter().map(|known| &*known.name).collect();
            let known = names.join(", ");
            return Err(say!("refusal.unknown_agent", agent = agent, known = known));
        }
    }
    default_runner_name(config).ok_or_else(|| say!("refusal.no_runner", agent = agent))
}

/// Returns `dispatch.runner`, or else the only runner in the settings.
fn default_runner_name(config: &Config) -> Option<&str> {
    let settings = &config.settings;
    if let Some(name) = &settings.dispatch.runner {
        return Some(name);
    }
    if settings.runners.len() != 1 {
        return None;
    }
    settings.runners.keys().next().map(|name| &**name)
}

/// Returns the default runner if the settings let Grace use it and it is a model, and otherwise the
/// review by rules.
fn reviewer_runner_name(config: &Config) -> &str {
    if config.settings.review.use_model
        && let Some(name) = default_runner_name(config)
        && resolve_by_name(config, name, None).is_ok_and(|runner| runner.is_metered())
    {
        return name;
    }
    REVIEW
}

/// Returns the default runner if it is Claude Code, and otherwise plain `claude`.
fn claude_runner_name(config: &Config) -> &str {
    if let Some(name) = default_runner_name(config)
        && let Ok(runner) = resolve_by_name(config, name, None)
        && runner.kind == RunnerKind::Program(RunnerProgram::Claude)
    {
        return name;
    }
    RunnerProgram::Claude.name()
}

/// Looks for the exact name first, and then for one that differs only in letter case.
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

/// Returns `None` if no key chooses a kind, and an error if the keys contradict each other.
fn kind_from_settings<'a>(
    name: &RunnerName,
    settings: &'a RunnerSettings,
) -> Result<Option<RunnerKind<'a>>, Phrase> {
    let names_program = settings.kind.is_some() || settings.command.is_some();
    if let Some(server) = &settings.nats {
        let has_local_settings = names_program
            || settings.url.is_some()
            || settings.model.is_some()
            || !settings.args.is_empty();
        if has_local_settings {
            return Err(say!("refusal.remote_command", runner = name));
        }
        return Ok(Some(RunnerKind::Remote(server)));
    }
    if settings.remote_runner.is_some() {
        return Err(say!("refusal.no_server", runner = name));
    }
    if let Some(url) = &settings.url {
        if names_program {
            return Err(say!("refusal.two_kinds", runner = name));
        }
        return Ok(Some(RunnerKind::Chat(url)));
    }
    if let Some(program) = settings.kind {
        return Ok(Some(RunnerKind::Program(program)));
    }
    Ok(settings.command.as_ref().map(RunnerKind::Command))
}

/// Returns the kind of a runner that is named after a program or a built-in runner.
fn kind_from_name<'a>(name: &str) -> Option<RunnerKind<'a>> {
    if let Some(program) = RunnerProgram::from_name(name) {
        return Some(RunnerKind::Program(program));
    }
    match name.to_ascii_lowercase().as_str() {
        EXTRACT => Some(RunnerKind::Extract),
        REVIEW => Some(RunnerKind::ByRules(RuleWorker::Reviewer)),
        ARCHIVE => Some(RunnerKind::ByRules(RuleWorker::Archiver)),
        _ => None,
    }
}
