//! Private cache folders, so that pip, npm and their like work. A cache that outlived the attempt would let one worker
//! plant a package for the next, or for the user.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Deserialize;

use super::SANDBOX_DATA;
use super::grants::resolve_symlinks;
use crate::config::agent_homes;

const GENERAL: &str = "XDG_CACHE_HOME";

#[derive(Deserialize)]
pub struct CacheSpec {
    name: String,
    variables: Vec<String>,
    usual: String,
}

/// Makes the folder `private`, and gives the variables that point into it. A cache in a `writable` folder stays there.
pub fn create_private_caches(
    private: &Path,
    writable: &[PathBuf],
) -> io::Result<Vec<(String, PathBuf)>> {
    let named = |variable: &str| {
        env::var_os(variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let is_writable = |path: &Path| {
        writable
            .iter()
            .any(|folder| resolve_symlinks(path).starts_with(folder))
    };
    let general =
        named(GENERAL).unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    let mut variables = Vec::new();
    fs::create_dir(private)?;
    for cache in &SANDBOX_DATA.caches {
        let chosen = cache.variables.iter().find_map(|variable| named(variable));
        if !is_writable(&chosen.unwrap_or_else(|| agent_homes::expand_path(&cache.usual, &general)))
        {
            let folder = private.join(&cache.name);
            fs::create_dir(&folder)?;
            variables.extend(
                cache
                    .variables
                    .iter()
                    .map(|variable| (variable.clone(), folder.clone())),
            );
        }
    }
    if !is_writable(&general) {
        // What the user has downloaded, such as a model or a browser, can still be read where a program looks for it.
        for entry in fs::read_dir(&general).into_iter().flatten().flatten() {
            let link = private.join(entry.file_name());
            if !link.exists() {
                symlink(entry.path(), link)?;
            }
        }
        variables.push((GENERAL.to_owned(), private.to_owned()));
    }
    Ok(variables)
}
