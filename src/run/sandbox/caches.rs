//! Gives a worker private cache folders, so that pip, npm and their like work in the sandbox.
//!
//! The folders are deleted after the attempt. A cache that outlived it would let one worker plant a
//! package for the next worker, or for the user.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Deserialize;

use super::{SANDBOX_DATA, resolve_symlinks};
use crate::config::agent_homes;

/// The variable that names the general cache folder, which is `~/.cache` by default.
const CACHE_HOME_VARIABLE: &str = "XDG_CACHE_HOME";

/// One program's cache.
#[derive(Deserialize)]
pub struct CacheSpec {
    name: String,
    /// The variables that move the cache.
    variables: Vec<String>,
    /// Where the cache is if no variable is set. A relative path starts in the general folder.
    usual: String,
}

impl CacheSpec {
    /// Returns where the program would keep its cache outside the sandbox.
    fn user_dir(&self, cache_home: &Path) -> PathBuf {
        let configured = self.variables.iter().find_map(|name| path_from_env(name));
        configured.unwrap_or_else(|| agent_homes::expand_path(&self.usual, cache_home))
    }
}

/// Creates `private_dir`, and returns the variables that point into it. A cache that already lies
/// in a `writable` folder stays there.
pub fn create_private_caches(
    private_dir: &Path,
    writable: &[PathBuf],
) -> io::Result<Vec<(String, PathBuf)>> {
    let cache_home = path_from_env(CACHE_HOME_VARIABLE)
        .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    fs::create_dir(private_dir)?;

    let mut variables = Vec::new();
    for cache in &SANDBOX_DATA.caches {
        if is_inside_any(&cache.user_dir(&cache_home), writable) {
            continue;
        }
        let folder = private_dir.join(&cache.name);
        fs::create_dir(&folder)?;
        for name in &cache.variables {
            variables.push((name.clone(), folder.clone()));
        }
    }
    if !is_inside_any(&cache_home, writable) {
        link_user_caches(&cache_home, private_dir)?;
        variables.push((CACHE_HOME_VARIABLE.to_owned(), private_dir.to_owned()));
    }
    Ok(variables)
}

/// Links the user's other caches into `private_dir`, so that a program can still read what the user
/// has downloaded, such as a model or a browser.
fn link_user_caches(cache_home: &Path, private_dir: &Path) -> io::Result<()> {
    let Ok(entries) = fs::read_dir(cache_home) else {
        return Ok(());
    };
    for entry in entries.flatten() {
        let link = private_dir.join(entry.file_name());
        if !link.exists() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(())
}

/// Returns the variable's value if it is an absolute path.
fn path_from_env(variable: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(variable)?);
    if path.is_absolute() { Some(path) } else { None }
}

fn is_inside_any(path: &Path, folders: &[PathBuf]) -> bool {
    let path = resolve_symlinks(path);
    folders.iter().any(|folder| path.starts_with(folder))
}
