//! Runs git, with nothing from the environment that would point it elsewhere, and with no hooks.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::program::{self, ToolError};
use crate::document::project_work::ObjectId;
use crate::run::sandbox::{self, Sandbox};
use crate::workspace::config::Config;

const TIMEOUT: Duration = Duration::from_secs(600);
/// `git merge-tree --write-tree` came with this version.
const MIN_VERSION: [u32; 2] = [2, 38];

const COMMON_SETTINGS: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotepath=false",
    "core.fsync=committed",
    "core.fsyncMethod=batch",
    "checkout.workers=0",
    "gc.auto=0",
    "maintenance.auto=false",
];
/// Git reads the user's ignore and attributes files even when it reads no settings.
const ISOLATING_SETTINGS: [&str; 3] = [
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "merge.directoryRenames=false",
];
/// These variables say who the user is and where their settings are, and are passed on.
const USER_VARIABLE_PREFIXES: [&str; 3] = ["GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_"];

#[derive(Clone)]
pub struct Git {
    dir: PathBuf,
    uses_user_settings: bool,
    variables: Vec<(&'static str, OsString)>,
    sandbox: Option<Sandbox>,
}

impl Git {
    /// Returns git as the user would run it in `dir`.
    pub fn as_user(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            uses_user_settings: true,
            variables: Vec::new(),
            sandbox: None,
        }
    }

    /// Returns a git that none of the user's settings affect.
    pub fn isolated(dir: &Path) -> Self {
        let git = Self {
            uses_user_settings: false,
            ..Self::as_user(dir)
        };
        git.with_variable("GIT_CONFIG_GLOBAL", "/dev/null")
            .with_variable("GIT_CONFIG_NOSYSTEM", "1")
    }

    pub fn with_variable(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    /// Confines git where the system can. A repository that a worker has written can name programs
    /// for git to run.
    pub fn confined(mut self, config: &Config, writable: Vec<PathBuf>) -> Self {
        if sandbox::unavailable_reason().is_none() {
            self.sandbox = Some(Sandbox::for_tool(config, writable));
        }
        self
    }

    /// Returns what git printed, without the last line break.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: &str) -> Result<String> {
        let output = self
            .output(args, input)
            .map_err(|error| self.error(error))?;
        Ok(output.trim_end_matches('\n').to_owned())
    }

    /// Returns `None` if git says no by its exit status, as it does for a name that does not exist.
    pub fn query(&self, args: &[&str]) -> Result<Option<String>> {
        match self.output(args, "") {
            Ok(output) => Ok(Some(output.trim_end_matches('\n').to_owned())),
            Err(ToolError::Failed { .. }) => Ok(None),
            Err(error) => Err(self.error(error)),
        }
    }

    /// Runs a command that prints one id.
    pub fn object_id(&self, args: &[&str], input: &str) -> Result<ObjectId> {
        self.parse_id(&self.run_with_input(args, input)?)
    }

    /// Runs a command that prints paths, each ended by a NUL.
    pub fn paths(&self, args: &[&str]) -> Result<Vec<String>> {
        let output = self.output(args, "").map_err(|error| self.error(error))?;
        Ok(output.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Returns what git printed even if its exit status is not 0, as after a merge with conflicts.
    pub fn run_despite_status(&self, args: &[&str]) -> Result<String> {
        match self.output(args, "") {
            Ok(output) => Ok(output),
            Err(ToolError::Failed { stdout, .. }) if !stdout.is_empty() => Ok(stdout),
            Err(error) => Err(self.error(error)),
        }
    }

    pub fn parse_id(&self, text: &str) -> Result<ObjectId> {
        ObjectId::try_from(text.to_owned()).map_err(|why| self.failure(Phrase::verbatim(why)))
    }

    fn output(&self, args: &[&str], input: &str) -> Result<String, ToolError> {
        let mut command = self.command(args);
        if let Some(sandbox) = &self.sandbox {
            command = sandbox
                .wrap_command(&command)
                .map_err(|source| ToolError::NotStarted {
                    program: "git".into(),
                    source,
                })?;
        }
        program::run_tool_as("git", command, input, TIMEOUT)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            let is_users = USER_VARIABLE_PREFIXES
                .iter()
                .any(|prefix| text.starts_with(prefix));
            if text.starts_with("GIT_") && !(is_users && self.uses_user_settings) {
                command.env_remove(&name);
            }
        }
        command
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_DEFAULT_REF_FORMAT", "files")
            .envs(self.variables.iter().cloned())
            .current_dir(&self.dir);
        for setting in COMMON_SETTINGS {
            command.args(["-c", setting]);
        }
        if !self.uses_user_settings {
            for setting in ISOLATING_SETTINGS {
                command.args(["-c", setting]);
            }
        }
        command.args(args);
        command
    }

    fn error(&self, error: ToolError) -> Error {
        self.failure(error.phrase()).with_source(error)
    }

    fn failure(&self, why: Phrase) -> Error {
        Error::invalid(say!(
            "refusal.no_diff",
            path = self.dir.display(),
            why = why
        ))
    }
}

/// Joins paths for git's standard input.
pub fn nul_separated<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths.into_iter().map(|path| format!("{path}\0")).collect()
}

/// Says so if the installed git is too old to land a change.
pub fn version_problem(dir: &Path) -> Option<Phrase> {
    let output = Git::isolated(dir).run(&["version"]).ok()?;
    let version = output.split_whitespace().nth(2)?;
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    if numbers.as_slice() >= MIN_VERSION.as_slice() {
        return None;
    }
    Some(say!("project.old_git", version = version))
}
