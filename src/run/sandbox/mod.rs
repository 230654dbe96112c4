//! The sandbox: what a worker may write, and what it may not read.
//!
//! A confined command is started through `sophie confine`, which gives up its own rights and then becomes that
//! command. So no thread of the supervisor ever shares a sandbox with a worker.
//!
//! `grants` says which paths a worker gets, and `landlock` enforces that. `caches` and `hermes_login` make up for what
//! ordinary work would otherwise miss. `complaints` and `denial` explain a refusal to the operator.

mod caches;
mod denial;
mod denial_lines;
mod grants;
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
use crate::workspace::config::Config;

pub use denial::SandboxDenial;
pub use denial_lines::PermissionErrorScanner;
pub use grants::{checked_writable_paths, hidden_paths};

/// The hidden subcommand that enters a sandbox.
const CONFINE: &str = "confine";

/// Through these a process would reach a key, or a terminal in which a person decides.
const WITHHELD_VARIABLES: [&str; 7] = [
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "TMUX",
    "TMUX_PANE",
    "STY",
    remote::NATS_PASSWORD_ENV,
];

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

#[derive(Clone, Debug)]
pub struct Sandbox {
    rules: SandboxRules,
    /// The variables that hold logins to NATS servers.
    logins: Vec<String>,
    /// None for a program that Sophie itself runs.
    worker: Option<Arc<SandboxResources>>,
}

/// What a worker has for as long as it runs.
#[derive(Debug)]
struct SandboxResources {
    temporary: TempDir,
    /// The variables that name its private caches.
    caches: Vec<(String, PathBuf)>,
    /// None for an endpoint, whose model has no tools.
    advisor: Option<denial::DenialAdvisor>,
    _hermes_login: Option<hermes_login::HermesLoginLoan>,
}

/// Why this system cannot confine a process, if it cannot.
pub fn unavailable_reason() -> Option<Phrase> {
    #[cfg(target_os = "linux")]
    return landlock::unavailable_reason();
    #[cfg(not(target_os = "linux"))]
    Some(say!("sandbox.not_linux"))
}

/// Becomes `command`, under the rules.
pub fn exec_confined(rules: &SandboxRules, command: &[OsString]) -> Result<Infallible> {
    let failed = |why: Phrase| Error::invalid(say!("refusal.not_confined", why = why));
    unavailable_reason().map_or(Ok(()), |why| Err(failed(why)))?;
    #[cfg(target_os = "linux")]
    landlock::apply_rules(rules).map_err(|error| failed(Phrase::verbatim(error)))?;
    #[cfg(target_os = "linux")]
    landlock::drop_privileges().map_err(|error| failed(Phrase::verbatim(error)))?;
    let program = command.first().cloned().unwrap_or_default();
    Err(Command::new(&program).args(command.iter().skip(1)).exec()).at(Path::new(&program))
}

impl Sandbox {
    /// For a program that Sophie itself runs on what a worker has written.
    pub fn for_tool(config: &Config, writable: Vec<PathBuf>) -> Self {
        let signers = config
            .signing
            .iter()
            .map(|signing| signing.signers_file.clone());
        let remote = config
            .settings
            .runners
            .values()
            .filter(|runner| runner.nats.is_some());
        Self {
            logins: remote.filter_map(|runner| runner.key_env.clone()).collect(),
            rules: SandboxRules {
                writable,
                hidden: grants::hidden_paths(config),
                readable: signers.collect(),
                linkless: Vec::new(),
            },
            worker: None,
        }
    }

    /// It writes whatever the user can, and still cannot read a key.
    pub fn with_all_writable(&self) -> Self {
        Self {
            rules: SandboxRules {
                writable: vec!["/".into()],
                ..self.rules.clone()
            },
            worker: None,
            ..self.clone()
        }
    }

    pub fn allow_write(&mut self, path: PathBuf) {
        self.rules.writable.push(path);
    }

    pub fn hide_paths(&mut self, paths: &[PathBuf]) {
        self.rules.hidden.extend_from_slice(paths);
    }

    /// What the sandbox has denied a worker that started in `dir`, going by its complaints.
    pub fn explain_denial(
        &self,
        complaints: PermissionErrorScanner,
        dir: &Path,
        lang: Lang,
    ) -> Option<SandboxDenial> {
        let advisor = self.worker.as_ref()?.advisor.as_ref()?;
        let (said, is_certain) = advisor.explain(&self.rules, dir, &complaints.finish())?;
        Some(SandboxDenial {
            message: said.text(lang),
            is_certain,
        })
    }

    /// The same program, arguments, variables and folder, confined. It fails as starting the program would.
    pub fn wrap_command(&self, inner: &Command) -> io::Result<Command> {
        let mut command = runners::self_command(CONFINE)?;
        let SandboxRules {
            writable,
            linkless,
            hidden,
            readable,
        } = &self.rules;
        for (flag, paths) in [
            ("--writable", writable),
            ("--linkless", linkless),
            ("--hidden", hidden),
            ("--readable", readable),
        ] {
            command.args(
                paths
                    .iter()
                    .flat_map(|path| [flag.as_ref(), path.as_os_str()]),
            );
        }
        command
            .arg("--")
            .arg(runners::find_executable(inner.get_program())?)
            .args(inner.get_args());
        let withheld = WITHHELD_VARIABLES
            .into_iter()
            .chain(self.logins.iter().map(String::as_str));
        for (name, value) in inner
            .get_envs()
            .chain(withheld.map(|name| (name.as_ref(), None)))
        {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(worker) = &self.worker {
            command
                .envs(["TMPDIR", "CLAUDE_CODE_TMPDIR"].map(|name| (name, worker.temporary.path())));
            command.envs(worker.caches.iter().cloned());
        }
        inner.get_current_dir().map(|dir| command.current_dir(dir));
        Ok(command)
    }
}
