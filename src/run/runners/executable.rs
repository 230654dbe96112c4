//! Finds the programs to start, Sophie's own binary among them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, io};

use rustix::fs::{Access, access};
use rustix::io::Errno;

use crate::base::program::self_command;
use crate::workspace::Workspace;

/// Returns the file that a command of this name would run, or the error that starting it would
/// give.
pub fn find_executable(program: &OsStr) -> io::Result<PathBuf> {
    let candidates: Vec<PathBuf> = if program.as_encoded_bytes().contains(&b'/') {
        vec![program.into()]
    } else {
        let search_path = env::var_os("PATH").unwrap_or_default();
        let dirs = env::split_paths(&search_path);
        dirs.map(|dir| dir.join(program)).collect()
    };

    let mut error = Errno::NOENT;
    for candidate in candidates {
        if !candidate.is_file() {
            continue;
        }
        if access(&candidate, Access::EXEC_OK).is_ok() {
            return Ok(candidate);
        }
        error = Errno::ACCESS;
    }
    Err(error.into())
}

pub fn self_command_in_workspace(workspace: &Workspace, subcommand: &str) -> io::Result<Command> {
    let mut command = self_command(subcommand)?;
    command
        .current_dir(workspace.root())
        .env("SOPHIE_WORKSPACE", workspace.root());
    Ok(command)
}

/// Returns a path by which another program can start Sophie. After an upgrade, it leads to the new
/// binary.
pub fn self_path() -> io::Result<PathBuf> {
    let program = env::current_exe()?;
    if program.is_file() {
        return Ok(program);
    }
    // Linux adds this suffix to the name of a running file that has been replaced or removed.
    if let Some(name) = program.to_str()
        && let Some(replacement) = name.strip_suffix(" (deleted)")
        && Path::new(replacement).is_file()
    {
        return Ok(replacement.into());
    }
    Ok(format!("/proc/{}/exe", process::id()).into())
}
