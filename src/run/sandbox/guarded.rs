//! Lists the paths that no worker may write (guarded), and those that it may not read (hidden).

use std::env;
use std::path::{Path, PathBuf};

use super::resolve_symlinks;
use crate::config::settings::CommandLine;
use crate::run::runners;
use crate::workspace::config::Config;
use crate::workspace::{Workspace, personal, runner_choice, workspace_command};

/// A worker that could write one of these paths could approve its own work, or have something run
/// outside the sandbox.
#[derive(Debug)]
pub struct GuardedPaths(Vec<PathBuf>);

impl GuardedPaths {
    pub fn collect(workspace: &Workspace, config: &Config) -> Self {
        let mut paths = Vec::new();
        for path in workspace.protected_paths() {
            paths.push(workspace.abs(path));
        }
        for path in Config::file_paths() {
            paths.push(workspace.abs(path));
        }
        if let Ok(folder) = personal::user_config_dir() {
            paths.push(folder);
        }
        if let Some(signing) = &config.signing {
            paths.push(signing.signers_file.clone());
        }
        paths.extend(hidden_paths(config));

        for (key, line) in config.settings.commands() {
            if !is_confined_runner(config, &key) {
                paths.extend(files_named_by(workspace, line));
            }
        }
        if let Ok(sophie) = env::current_exe() {
            paths.push(sophie);
        }
        Self(paths.iter().map(|path| resolve_symlinks(path)).collect())
    }

    /// Returns a guarded path that holds `path` or lies in it.
    pub fn find_overlap(&self, path: &Path) -> Option<&PathBuf> {
        self.0
            .iter()
            .find(|guarded| guarded.starts_with(path) || path.starts_with(guarded))
    }

    pub fn overlaps(&self, path: &Path) -> bool {
        self.find_overlap(path).is_some()
    }
}

/// Returns the signing key, and the keys with which a worker could log in to a NATS server or,
/// over SSH, to this very machine. Paths that do not exist are left out.
pub fn hidden_paths(config: &Config) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(signing) = &config.signing
        && let Some(key) = signing.private_key()
    {
        paths.push(key);
    }
    for runner in config.settings.runners.values() {
        if let Some(credentials) = &runner.nats_creds {
            paths.push(credentials.clone());
        }
        if let Some(key) = &runner.nats_key {
            paths.push(key.clone());
        }
    }
    if let Some(home) = env::home_dir() {
        paths.push(home.join(".ssh"));
    }
    paths
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect()
}

/// Whether a settings key such as `runners.claude` names a runner that has a sandbox.
fn is_confined_runner(config: &Config, key: &str) -> bool {
    let Some(name) = key.strip_prefix("runners.") else {
        return false;
    };
    runner_choice::resolve_by_name(config, name, None).is_ok_and(|runner| runner.sandboxed)
}

/// Returns a command's program, its script, and each other argument that is a file.
fn files_named_by(workspace: &Workspace, line: &CommandLine) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let command = workspace_command(workspace, line);
    if let Ok(program) = runners::find_executable(command.get_program()) {
        files.push(program);
    }
    if let Some(script) = line.script_argument() {
        files.push(workspace.abs(script));
    }
    let arguments = line.args.iter().map(|arg| workspace.abs(arg));
    files.extend(arguments.filter(|path| path.is_file()));
    files
}
