//! Which paths a worker is given. A right cannot be taken back for a part of a folder, so a folder that holds
//! anything guarded is refused whole.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::denial::DenialAdvisor;
use super::hermes_login::{self, HermesLoginLoan};
use super::{Sandbox, SandboxResources, caches, unavailable_reason};
use crate::base::commit;
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use crate::run::runners::{self, RunnerJob};
use crate::wiki::files;
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{self, ResolvedRunner, RunnerKind};
use crate::workspace::{Workspace, personal};

/// POSIX semaphores and shared memory are files here.
const SHARED_MEMORY: &str = "/dev/shm";

impl Sandbox {
    /// None if the job's runner is not confined.
    pub fn for_job(config: &Config, job: &RunnerJob) -> Result<Option<Self>, Phrase> {
        let RunnerJob {
            workspace,
            runner: served,
            ..
        } = job;
        if !served.sandboxed {
            return Ok(None);
        }
        let mut writable = checked_writable_paths(workspace, config, served)?;
        let guarded = guarded_paths(workspace, config);
        for path in job
            .project_dir
            .map(Path::to_owned)
            .into_iter()
            .chain(job.writable.clone())
            .chain(runner_state_paths(served)?)
        {
            writable.push(require_unguarded(
                served,
                resolve_symlinks(&path),
                &guarded,
            )?);
        }
        let (loan, logins) = hermes_logins(served);
        // The runner works without these, unless it needs them to log in.
        writable.extend(
            logins
                .iter()
                .map(|path| resolve_symlinks(path))
                .filter(|path| find_guarded_overlap(path, &guarded).is_none()),
        );
        let (mut linkless, mut writable): (Vec<_>, Vec<_>) = writable
            .into_iter()
            .partition(|path| path.starts_with(resolve_symlinks(&workspace.abs(files::WIKI_DIR))));
        let shared_memory = resolve_symlinks(Path::new(SHARED_MEMORY));
        if find_guarded_overlap(&shared_memory, &guarded).is_none()
            && !job.artifacts_dir.starts_with(&shared_memory)
        {
            linkless.push(shared_memory);
        }

        let temporary = tempfile::Builder::new()
            .prefix("sophie-")
            .tempdir()
            .map_err(Phrase::verbatim)?;
        writable
            .extend([&*job.artifacts_dir, &job.scratch_dir, temporary.path()].map(Path::to_owned));
        let caches = caches::create_private_caches(&temporary.path().join(".cache"), &writable)
            .map_err(Phrase::verbatim)?;
        let advisor = match served.kind {
            RunnerKind::Chat(_) => None,
            _ => Some(DenialAdvisor {
                runner: served.name.clone(),
                writable_entries: served.settings.writable.clone(),
                workspace: resolve_symlinks(workspace.root()),
                guarded,
            }),
        };
        let mut sandbox = Self::for_tool(config, writable);
        sandbox.rules.linkless = linkless;
        sandbox.worker = Some(Arc::new(SandboxResources {
            temporary,
            caches,
            advisor,
            _hermes_login: loan,
        }));
        Ok(Some(sandbox))
    }
}

/// The paths that a confined runner lists, or why it cannot be confined.
pub fn checked_writable_paths(
    workspace: &Workspace,
    config: &Config,
    served: &ResolvedRunner,
) -> Result<Vec<PathBuf>, Phrase> {
    let runner = &served.name;
    unavailable_reason().map_or(Ok(()), |why| {
        Err(say!("refusal.no_sandbox", runner = runner, why = why))
    })?;
    let named = |name: &String| agent_homes::expand_path(name, workspace.root());
    let others: Vec<_> = config
        .settings
        .runners
        .values()
        .flat_map(|other| &other.writable)
        .map(named)
        .collect();
    let is_planted = |link: &Path| {
        let folder = link
            .parent()
            .filter(|_| link.is_symlink())
            .map(resolve_symlinks);
        folder.is_some_and(|folder| {
            others
                .iter()
                .any(|other| folder.starts_with(resolve_symlinks(other)))
        })
    };
    let guarded = guarded_paths(workspace, config);
    let checked =
        served
            .settings
            .writable
            .iter()
            .map(named)
            .map(|path| match path.canonicalize() {
                Err(_) => Err(say!(
                    "refusal.no_writable",
                    runner = runner,
                    path = path.display()
                )),
                Ok(_) if path.ancestors().any(is_planted) => Err(say!(
                    "refusal.writable_link",
                    runner = runner,
                    path = path.display()
                )),
                Ok(path) => require_unguarded(served, path, &guarded),
            });
    checked.collect()
}

fn require_unguarded(
    served: &ResolvedRunner,
    path: PathBuf,
    guarded: &[PathBuf],
) -> Result<PathBuf, Phrase> {
    match find_guarded_overlap(&path, guarded) {
        Some(held) => Err(say!(
            "refusal.writable_guarded",
            runner = &served.name,
            path = path.display(),
            held = held.display()
        )),
        None => Ok(path),
    }
}

/// A guarded path that holds `path` or lies in it.
pub(super) fn find_guarded_overlap<'a>(path: &Path, guarded: &'a [PathBuf]) -> Option<&'a PathBuf> {
    guarded
        .iter()
        .find(|guarded| guarded.starts_with(path) || path.starts_with(guarded))
}

/// With every link followed, as far as the path exists.
pub(super) fn resolve_symlinks(path: &Path) -> PathBuf {
    let mut above = path.ancestors();
    let found = above.find_map(|above| {
        Some(
            above
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(above).ok()?),
        )
    });
    found.map_or_else(|| path.to_owned(), |found| found.components().collect())
}

/// The signing key, and the keys with which a worker could log in to this very machine or to a NATS server.
pub fn hidden_paths(config: &Config) -> Vec<PathBuf> {
    let key = config
        .signing
        .iter()
        .flat_map(|signing| signing.private_key());
    let logins = config
        .settings
        .runners
        .values()
        .flat_map(|runner| [&runner.nats_creds, &runner.nats_key]);
    key.chain(logins.flatten().cloned())
        .chain(env::home_dir().map(|home| home.join(".ssh")))
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

/// Whoever could write one of these could approve, or have something run unconfined.
fn guarded_paths(workspace: &Workspace, config: &Config) -> Vec<PathBuf> {
    let inside = workspace
        .protected_paths()
        .into_iter()
        .chain(Config::file_paths())
        .map(|path| workspace.abs(path));
    let signers = config
        .signing
        .iter()
        .map(|signing| signing.signers_file.clone());
    inside
        .chain(personal::user_config_dir())
        .chain(signers)
        .chain(hidden_paths(config))
        .chain(unconfined_programs(workspace, config))
        .map(|path| resolve_symlinks(&path))
        .collect()
}

/// Sophie itself, and the files that are named by a command that it runs unconfined.
fn unconfined_programs(workspace: &Workspace, config: &Config) -> Vec<PathBuf> {
    let is_confined = |key: &str| {
        let runner = key
            .strip_prefix("runners.")
            .and_then(|name| runner_choice::resolve_by_name(config, name, None).ok());
        runner.is_some_and(|served| served.sandboxed)
    };
    let lines = config
        .settings
        .commands()
        .into_iter()
        .filter(|(key, _)| !is_confined(key));
    let files = lines.flat_map(|(_, line)| {
        let program = runners::find_executable(
            crate::workspace::workspace_command(workspace, line).get_program(),
        )
        .ok();
        let named = line
            .args
            .iter()
            .map(|arg| workspace.abs(arg))
            .filter(|path| path.is_file());
        program
            .into_iter()
            .chain(line.script_argument().map(|script| workspace.abs(script)))
            .chain(named)
    });
    files.chain(env::current_exe()).collect()
}

/// Where the runner's program keeps its sessions and its login.
fn runner_state_paths(served: &ResolvedRunner) -> Result<Vec<PathBuf>, Phrase> {
    let (folder, file) = match served.kind {
        RunnerKind::Program(RunnerProgram::Hermes) => {
            let profile = agent_homes::hermes_profile_dir(&served.hermes_profile());
            // Hermes says best that a profile is missing.
            (
                profile.filter(|folder| {
                    folder.is_dir() || Some(folder) == agent_homes::hermes_home().as_ref()
                }),
                None,
            )
        }
        RunnerKind::Program(RunnerProgram::Claude) => (
            agent_homes::claude_home(),
            env::home_dir().map(|home| home.join(".claude.json")),
        ),
        RunnerKind::Program(RunnerProgram::Codex) => (agent_homes::codex_home(), None),
        _ => (None, None),
    };
    folder
        .iter()
        .try_for_each(|folder| commit::ensure_dir(folder))
        .map_err(|error| error.cause)?;
    Ok(folder
        .into_iter()
        .chain(file.filter(|file| file.is_file()))
        .collect())
}

/// What a Hermes profile needs from outside its folder to log in: the loan, and the paths that it writes.
fn hermes_logins(served: &ResolvedRunner) -> (Option<HermesLoginLoan>, Vec<PathBuf>) {
    if served.kind != RunnerKind::Program(RunnerProgram::Hermes) {
        return (None, Vec::new());
    }
    let folders =
        agent_homes::hermes_home().zip(agent_homes::hermes_profile_dir(&served.hermes_profile()));
    let Some((root, profile)) = folders.filter(|(_, profile)| profile.is_dir()) else {
        return (None, Vec::new());
    };
    // Every refresh of a Nous login is locked and copied here.
    let named = env::var("HERMES_SHARED_AUTH_DIR")
        .ok()
        .filter(|name| !name.trim().is_empty());
    let shared = named.map_or_else(
        || root.join("shared"),
        |name| agent_homes::expand_path(name.trim(), &root),
    );
    // Where this fails, Hermes's own error names the folder.
    let _ = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&shared);
    let mut paths = vec![shared];
    // Without a loan the root's lock stays closed, which stops Hermes before it spends a token that it cannot save.
    let loan = if profile == root {
        None
    } else {
        HermesLoginLoan::open(&root, &profile).ok()
    };
    if loan.is_some() {
        paths.extend(
            [hermes_login::AUTH_LOCK_FILE, hermes_login::AUTH_FILE].map(|name| root.join(name)),
        );
    }
    // A worker of the default profile can write the root, and could have left a link there.
    paths.retain(|path| path.exists() && !path.is_symlink());
    (loan, paths)
}
