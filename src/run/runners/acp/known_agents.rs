//! What Sophie knows of the common agents, from `assets/acp-agents.toml`.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde::Deserialize;

use super::tokens::TokenSpan;
use crate::base::assets::parse_embedded_toml;
use crate::config::agent_homes::expand_path;
use crate::config::settings::CommandLine;
use crate::run::runners::find_executable;
use crate::workspace::runner_choice::ResolvedRunner;

/// The default stands for any other agent, which is taken to follow the protocol.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnownAgent {
    name: String,
    pub command: Option<CommandLine>,
    state: Vec<String>,
    state_env: Option<String>,
    state_file: Option<String>,
    pub mode: Option<String>,
    env: BTreeMap<String, String>,
    pub tokens: TokenSpan,
    pub hides_errors: bool,
}

#[derive(Deserialize)]
struct KnownAgents {
    agent: Vec<KnownAgent>,
    #[serde(default)]
    other: KnownAgent,
}

static KNOWN: LazyLock<KnownAgents> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../assets/acp-agents.toml")));

pub fn names() -> Vec<&'static str> {
    KNOWN
        .agent
        .iter()
        .map(|agent| agent.name.as_str())
        .collect()
}

/// Returns the names of the known agents whose programs are on the `PATH`.
pub fn installed_agent_names() -> Vec<&'static str> {
    let installed = KNOWN
        .agent
        .iter()
        .filter(|agent| find_executable(agent.program().as_ref()).is_ok());
    installed.map(|agent| agent.name.as_str()).collect()
}

impl KnownAgent {
    pub fn of(runner: &ResolvedRunner) -> &'static Self {
        let is_meant = |agent: &&Self| match &runner.settings.command {
            Some(line) => agent.is_started_by(line),
            None => agent.name.eq_ignore_ascii_case(&runner.name),
        };
        KNOWN.agent.iter().find(is_meant).unwrap_or(&KNOWN.other)
    }

    fn program(&self) -> &str {
        self.command.as_ref().map_or("", |line| &line.program)
    }

    /// The program may stand behind a launcher, as in `npx @scope/claude-agent-acp@1`, or be a
    /// subcommand, as in `hermes acp`.
    fn is_started_by(&self, line: &CommandLine) -> bool {
        let mut words = std::iter::once(&line.program).chain(&line.args);
        words.any(|word| {
            let file_name = word.rsplit('/').next().unwrap_or_default();
            let name = file_name.split('@').next().unwrap_or_default();
            self.program() == name || self.program().strip_suffix("-acp") == Some(name)
        })
    }

    pub fn set_env(&self, command: &mut Command) {
        for (variable, value) in &self.env {
            if value.is_empty() {
                command.env_remove(variable);
            } else {
                command.env(variable, value);
            }
        }
    }

    pub fn state_dirs(&self) -> Vec<PathBuf> {
        let mut dirs: Vec<PathBuf> = self.state.iter().map(|dir| in_home(dir)).collect();
        if let Some(first) = dirs.first_mut()
            && let Some(moved) = self.state_env.as_ref().and_then(env::var_os)
            && !moved.is_empty()
        {
            *first = PathBuf::from(moved);
        }
        dirs
    }

    pub fn state_file(&self) -> Option<PathBuf> {
        self.state_file.as_deref().map(in_home)
    }
}

fn in_home(path: &str) -> PathBuf {
    expand_path(path, Path::new("/"))
}
