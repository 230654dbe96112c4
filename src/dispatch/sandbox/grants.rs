//! Which paths a worker is given. A right cannot be taken back for a part of a folder, so a folder that holds
//! anything guarded is refused whole.

use std::env;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::denial::Advisor;
use super::hermes_login::{self, Loan};
use super::{Provisions, Sandbox, caches, lack};
use crate::dispatch::runner::{self, Job, Kind, Served};
use crate::model::phrase::{Phrase, say};
use crate::model::settings::Program;
use crate::store::config::Config;
use crate::store::{Workspace, commit, homes, personal, wiki};

/// POSIX semaphores and shared memory are files here.
const SHARED_MEMORY: &str = "/dev/shm";

impl Sandbox {
    /// None if the job's runner is not confined.
    pub fn of(config: &Config, job: &Job) -> Result<Option<Self>, Phrase> {
        let Job { workspace, served, .. } = job;
        if !served.sandboxed {
            return Ok(None);
        }
        let mut writable = listed(workspace, config, served)?;
        let guarded = guarded(workspace, config);
        for path in job.folder.map(Path::to_owned).into_iter().chain(job.writable.clone()).chain(state(served)?) {
            writable.push(apart(served, real(&path), &guarded)?);
        }
        let (loan, logins) = hermes_logins(served);
        // The runner works without these, unless it needs them to log in.
        writable.extend(logins.iter().map(|path| real(path)).filter(|path| overlap(path, &guarded).is_none()));
        let (mut linkless, mut writable): (Vec<_>, Vec<_>) =
            writable.into_iter().partition(|path| path.starts_with(real(&workspace.abs(wiki::ROOT))));
        let shared_memory = real(Path::new(SHARED_MEMORY));
        if overlap(&shared_memory, &guarded).is_none() && !job.artifacts.starts_with(&shared_memory) {
            linkless.push(shared_memory);
        }

        let temporary = tempfile::Builder::new().prefix("sophie-").tempdir().map_err(Phrase::verbatim)?;
        writable.extend([&*job.artifacts, &job.scratch, temporary.path()].map(Path::to_owned));
        let caches = caches::make(&temporary.path().join(".cache"), &writable).map_err(Phrase::verbatim)?;
        let advisor = match served.kind {
            Kind::Chat(_) => None,
            _ => Some(Advisor {
                runner: served.name.clone(),
                listed: served.settings.writable.clone(),
                workspace: real(workspace.root()),
                guarded,
            }),
        };
        let mut sandbox = Self::only(config, writable);
        sandbox.rules.linkless = linkless;
        sandbox.worker = Some(Arc::new(Provisions { temporary, caches, advisor, _hermes_login: loan }));
        Ok(Some(sandbox))
    }
}

/// The paths that a confined runner lists, or why it cannot be confined.
pub fn listed(workspace: &Workspace, config: &Config, served: &Served) -> Result<Vec<PathBuf>, Phrase> {
    let runner = &served.name;
    lack().map_or(Ok(()), |why| Err(say!("refusal.no_sandbox", runner = runner, why = why)))?;
    let named = |name: &String| homes::expanded(name, workspace.root());
    let others: Vec<_> = config.settings.runners.values().flat_map(|other| &other.writable).map(named).collect();
    let is_planted = |link: &Path| {
        let folder = link.parent().filter(|_| link.is_symlink()).map(real);
        folder.is_some_and(|folder| others.iter().any(|other| folder.starts_with(real(other))))
    };
    let guarded = guarded(workspace, config);
    let checked = served.settings.writable.iter().map(named).map(|path| match path.canonicalize() {
        Err(_) => Err(say!("refusal.no_writable", runner = runner, path = path.display())),
        Ok(_) if path.ancestors().any(is_planted) => {
            Err(say!("refusal.writable_link", runner = runner, path = path.display()))
        }
        Ok(path) => apart(served, path, &guarded),
    });
    checked.collect()
}

fn apart(served: &Served, path: PathBuf, guarded: &[PathBuf]) -> Result<PathBuf, Phrase> {
    match overlap(&path, guarded) {
        Some(held) => {
            Err(say!("refusal.writable_guarded", runner = &served.name, path = path.display(), held = held.display()))
        }
        None => Ok(path),
    }
}

/// A guarded path that holds `path` or lies in it.
pub(super) fn overlap<'a>(path: &Path, guarded: &'a [PathBuf]) -> Option<&'a PathBuf> {
    guarded.iter().find(|guarded| guarded.starts_with(path) || path.starts_with(guarded))
}

/// With every link followed, as far as the path exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let mut above = path.ancestors();
    let found = above.find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
    found.map_or_else(|| path.to_owned(), |found| found.components().collect())
}

/// The signing key, and the keys with which a worker could log in to this very machine or to a NATS server.
pub fn hidden(config: &Config) -> Vec<PathBuf> {
    let key = config.signing.iter().flat_map(|signing| signing.private_key());
    let logins = config.settings.runners.values().flat_map(|runner| [&runner.nats_creds, &runner.nats_key]);
    key.chain(logins.flatten().cloned())
        .chain(env::home_dir().map(|home| home.join(".ssh")))
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

/// Whoever could write one of these could approve, or have something run unconfined.
fn guarded(workspace: &Workspace, config: &Config) -> Vec<PathBuf> {
    let inside = workspace.guarded().into_iter().chain(Config::files()).map(|path| workspace.abs(path));
    let signers = config.signing.iter().map(|signing| signing.signers_file.clone());
    inside
        .chain(personal::folder())
        .chain(signers)
        .chain(hidden(config))
        .chain(programs(workspace, config))
        .map(|path| real(&path))
        .collect()
}

/// Sophie itself, and the files that are named by a command that it runs unconfined.
fn programs(workspace: &Workspace, config: &Config) -> Vec<PathBuf> {
    let is_confined = |key: &str| {
        let runner = key.strip_prefix("runners.").and_then(|name| runner::by(config, name, None).ok());
        runner.is_some_and(|served| served.sandboxed)
    };
    let lines = config.settings.commands().into_iter().filter(|(key, _)| !is_confined(key));
    let files = lines.flat_map(|(_, line)| {
        let program = runner::locate(runner::in_workspace(workspace, line).get_program()).ok();
        let named = line.args.iter().map(|arg| workspace.abs(arg)).filter(|path| path.is_file());
        program.into_iter().chain(line.script().map(|script| workspace.abs(script))).chain(named)
    });
    files.chain(env::current_exe()).collect()
}

/// Where the runner's program keeps its sessions and its login.
fn state(served: &Served) -> Result<Vec<PathBuf>, Phrase> {
    let (folder, file) = match served.kind {
        Kind::Program(Program::Hermes) => {
            let profile = homes::hermes_profile(&served.hermes_profile());
            // Hermes says best that a profile is missing.
            (profile.filter(|folder| folder.is_dir() || Some(folder) == homes::hermes().as_ref()), None)
        }
        Kind::Program(Program::Claude) => (homes::claude(), env::home_dir().map(|home| home.join(".claude.json"))),
        Kind::Program(Program::Codex) => (homes::codex(), None),
        _ => (None, None),
    };
    folder.iter().try_for_each(|folder| commit::make_dir(folder)).map_err(|error| error.cause)?;
    Ok(folder.into_iter().chain(file.filter(|file| file.is_file())).collect())
}

/// What a Hermes profile needs from outside its folder to log in: the loan, and the paths that it writes.
fn hermes_logins(served: &Served) -> (Option<Loan>, Vec<PathBuf>) {
    if served.kind != Kind::Program(Program::Hermes) {
        return (None, Vec::new());
    }
    let folders = homes::hermes().zip(homes::hermes_profile(&served.hermes_profile()));
    let Some((root, profile)) = folders.filter(|(_, profile)| profile.is_dir()) else { return (None, Vec::new()) };
    // Every refresh of a Nous login is locked and copied here.
    let named = env::var("HERMES_SHARED_AUTH_DIR").ok().filter(|name| !name.trim().is_empty());
    let shared = named.map_or_else(|| root.join("shared"), |name| homes::expanded(name.trim(), &root));
    // Where this fails, Hermes's own error names the folder.
    let _ = DirBuilder::new().recursive(true).mode(0o700).create(&shared);
    let mut paths = vec![shared];
    // Without a loan the root's lock stays closed, which stops Hermes before it spends a token that it cannot save.
    let loan = if profile == root { None } else { Loan::open(&root, &profile).ok() };
    if loan.is_some() {
        paths.extend([hermes_login::LOCK, hermes_login::LOGINS].map(|name| root.join(name)));
    }
    // A worker of the default profile can write the root, and could have left a link there.
    paths.retain(|path| path.exists() && !path.is_symlink());
    (loan, paths)
}
