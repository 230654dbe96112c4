//! The sandbox limits what a worker may write, and hides keys from it.
//!
//! [`Sandbox::for_job`] works out a worker's [`SandboxRules`], and [`Sandbox::wrap_command`] makes
//! its command start through `sophie confine`. That subcommand ([`exec_confined`]) gives up its own
//! rights and then becomes the command, so no thread of the supervisor ever shares a sandbox with a
//! worker.
//!
//! - [`grants`] chooses the paths that a worker may write, and [`guarded`] lists those that it must
//!   never get.
//! - `landlock` has the Linux kernel enforce the rules.
//! - [`caches`] and [`hermes_login`] give a worker private copies of the package caches and logins
//!   that ordinary work needs to write.
//! - [`denial_lines`] finds "permission denied" in a worker's output, and [`denial`] tells the
//!   operator which setting would allow the path.

mod caches;
mod denial;
mod denial_lines;
mod grants;
mod guarded;
mod hermes_login;
#[cfg(target_os = "linux")]
mod landlock;

use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use tempfile::TempDir;

use super::{remote, runners};
use crate::base::assets::parse_embedded_toml;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::program::self_command;
use crate::workspace::config::Config;

pub use denial::SandboxDenial;
pub use denial_lines::PermissionErrorScanner;
pub use grants::checked_writable_paths;
pub use guarded::hidden_paths;

/// The hidden subcommand that enters a sandbox.
const CONFINE_SUBCOMMAND: &str = "confine";

/// A confined process does not get these variables. They would lead it to a key, or to a terminal
/// in which a person makes decisions.
const WITHHELD_VARIABLES: [&str; 7] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "TMUX",
    "TMUX_PANE",
    "STY",
    remote::NATS_PASSWORD_ENV,
];

/// The contents of `assets/sandbox.toml`, which explains each list.
#[derive(Deserialize)]
struct SandboxData {
    denied: Vec<String>,
    not_of_a_file: Vec<String>,
    paths: Vec<String>,
    caches: Vec<caches::CacheSpec>,
}

static SANDBOX_DATA: LazyLock<SandboxData> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/sandbox.toml")));

/// Every path is absolute. Whatever is not hidden can be read.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SandboxRules {
    #[arg(long)]
    writable: Vec<PathBuf>,
    /// Writable too, but others also write there, so no link can be made in it.
    #[arg(long)]
    linkless: Vec<PathBuf>,
    #[arg(long)]
    hidden: Vec<PathBuf>,
    /// Can be read though it lies in a hidden folder.
    #[arg(long)]
    readable: Vec<PathBuf>,
}

impl SandboxRules {
    /// Returns every path that can be written, with or without links.
    fn all_writable(&self) -> impl Iterator<Item = &PathBuf> {
        self.writable.iter().chain(&self.linkless)
    }

    /// Adds the rules to `command` as the flags of `sophie confine`.
    fn add_as_flags(&self, command: &mut Command) {
        for (flag, paths) in [
            ("--writable", &self.writable),
            ("--linkless", &self.linkless),
            ("--hidden", &self.hidden),
            ("--readable", &self.readable),
        ] {
            for path in paths {
                command.arg(flag).arg(path);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Sandbox {
    rules: SandboxRules,
    /// The variables that hold logins to NATS servers. A confined process does not get them.
    nats_login_variables: Vec<String>,
    /// `None` for a program that Sophie itself runs.
    worker: Option<Arc<WorkerResources>>,
}

/// What a worker has for as long as it runs.
#[derive(Debug)]
struct WorkerResources {
    temp_dir: TempDir,
    /// The variables that point to the worker's private caches, with their values.
    cache_variables: Vec<(String, PathBuf)>,
    /// `None` for a worker with no tools, such as an endpoint's model.
    advisor: Option<denial::DenialAdvisor>,
    _hermes_login: Option<hermes_login::HermesLoginLoan>,
}

impl Sandbox {
    /// Returns a sandbox for a program, such as git, that Sophie runs on what a worker has written.
    pub fn for_tool(config: &Config, writable: Vec<PathBuf>) -> Self {
        let mut readable = Vec::new();
        if let Some(signing) = &config.signing {
            readable.push(signing.signers_file.clone());
        }
        let runners = config.settings.runners.values();
        let nats_login_variables = runners
            .filter(|runner| runner.nats.is_some())
            .filter_map(|runner| runner.key_env.clone())
            .collect();
        Self {
            rules: SandboxRules {
                writable,
                linkless: Vec::new(),
                hidden: hidden_paths(config),
                readable,
            },
            nats_login_variables,
            worker: None,
        }
    }

    /// Returns a sandbox that can write whatever the user can, and still cannot read a key.
    pub fn with_all_writable(&self) -> Self {
        let mut sandbox = self.clone();
        sandbox.rules.writable = vec!["/".into()];
        sandbox.worker = None;
        sandbox
    }

    pub fn allow_write(&mut self, path: PathBuf) {
        self.rules.writable.push(path);
    }

    pub fn hide_paths(&mut self, paths: &[PathBuf]) {
        self.rules.hidden.extend_from_slice(paths);
    }

    /// Returns a command that runs `inner` in the sandbox, with its arguments, variables and
    /// folder. If the program is missing, the error is the one that starting it would give.
    pub fn wrap_command(&self, inner: &Command) -> io::Result<Command> {
        let mut command = self_command(CONFINE_SUBCOMMAND)?;
        self.rules.add_as_flags(&mut command);
        let program = runners::find_executable(inner.get_program())?;
        command.arg("--").arg(program).args(inner.get_args());

        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        self.adjust_environment(&mut command);
        if let Some(dir) = inner.get_current_dir() {
            command.current_dir(dir);
        }
        Ok(command)
    }

    /// Removes the variables that lead to secrets, and points a worker to its private folders.
    fn adjust_environment(&self, command: &mut Command) {
        for name in WITHHELD_VARIABLES {
            command.env_remove(name);
        }
        for name in &self.nats_login_variables {
            command.env_remove(name);
        }
        if let Some(worker) = &self.worker {
            command.env("TMPDIR", worker.temp_dir.path());
            command.env("CLAUDE_CODE_TMPDIR", worker.temp_dir.path());
            command.envs(worker.cache_variables.iter().cloned());
        }
    }

    /// Returns what the sandbox has denied a worker, going by the errors that `scanner` has found.
    pub fn explain_denial(
        &self,
        scanner: PermissionErrorScanner,
        working_dir: &Path,
        lang: Lang,
    ) -> Option<SandboxDenial> {
        let advisor = self.worker.as_ref()?.advisor.as_ref()?;
        advisor.explain(&self.rules, working_dir, &scanner.finish(), lang)
    }
}

/// Returns why this system cannot confine a process, if it cannot.
pub fn unavailable_reason() -> Option<Phrase> {
    #[cfg(target_os = "linux")]
    return landlock::unavailable_reason();
    #[cfg(not(target_os = "linux"))]
    Some(say!("sandbox.not_linux"))
}

/// Confines this process and replaces it with `command`. It returns only if that fails.
#[cfg_attr(
    not(target_os = "linux"),
    expect(unused_variables, reason = "only Linux has a sandbox")
)]
pub fn exec_confined(rules: &SandboxRules, command: &[OsString]) -> Result<Infallible> {
    let not_confined = |reason: Phrase| Error::invalid(say!("refusal.not_confined", why = reason));
    if let Some(reason) = unavailable_reason() {
        return Err(not_confined(reason));
    }
    #[cfg(target_os = "linux")]
    {
        landlock::apply_rules(rules).map_err(|error| not_confined(Phrase::verbatim(error)))?;
        landlock::drop_privileges().map_err(|error| not_confined(Phrase::verbatim(error)))?;
    }

    let program = command.first().cloned().unwrap_or_default();
    let error = Command::new(&program).args(command.iter().skip(1)).exec();
    Err(error).at(Path::new(&program))
}

/// Follows every link in the part of `path` that exists, and keeps the rest as it is.
fn resolve_symlinks(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(resolved) = ancestor.canonicalize()
            && let Ok(rest) = path.strip_prefix(ancestor)
        {
            // Joining an empty rest adds a final slash, which `components` removes.
            return resolved.join(rest).components().collect();
        }
    }
    path.to_owned()
}
