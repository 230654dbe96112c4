//! Makes the sample workspace from `assets/demo`.
//!
//! Some of its attempts come with prepared answers, which go through the real gate. Its tasks are
//! submitted and run like any others.

use std::path::{Path, PathBuf};
use std::{env, fs};

use include_dir::{Dir, DirEntry, include_dir};

use super::init::default_registry_files;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Lang, say};
use crate::base::{commit, read};
use crate::document::contract::Contract;
use crate::queue::attempt::Liveness;
use crate::queue::context::Context;
use crate::run::locked_attempt::finish_without_worker;
use crate::task::submit::{Submission, submit_task};
use crate::workspace::layout::SETTINGS_FILE;
use crate::workspace::{Workspace, personal};

/// Has a folder `common` and a folder for each language.
static DEMO_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");
/// Holds the contracts of the tasks that the demo submits.
const CONTRACTS_DIR: &str = "contracts";
/// The demo gives the default registry's agent `scout` a skill, by adding it after the name.
const SCOUT_NAME_FIELD: &str = r#""name": "scout","#;
const SCOUT_SKILLS_FIELD: &str = r#" "skills": ["sorting-news"],"#;

/// Makes the demo in `dir`, or in a new temporary folder. A demo that is there already is reopened.
pub fn create_demo(dir: Option<&Path>, user: String, lang: Lang) -> Result<Context> {
    let dir = match dir {
        Some(dir) => dir.to_owned(),
        None => create_temp_dir()?,
    };
    commit::ensure_dir(&dir)?;
    let is_new = !has_demo(&dir);
    if is_new {
        write_demo_files(&dir, lang)?;
    }

    let ctx = Context::open(Workspace::open(&dir)?, user, lang)?;
    finish_prepared_attempts(&ctx)?;
    if is_new {
        submit_demo_tasks(&ctx)?;
    }
    // A failure does not matter, because the demo's own console runs it even if it is not trusted.
    let _ = personal::set_trusted(&ctx.workspace, true);
    Ok(ctx)
}

fn create_temp_dir() -> Result<PathBuf> {
    let dir = tempfile::Builder::new().prefix("sophie-demo-").tempdir();
    Ok(dir.at(&env::temp_dir())?.keep())
}

fn has_demo(dir: &Path) -> bool {
    DEMO_FILES
        .get_file(format!("common/{SETTINGS_FILE}"))
        .is_some_and(|settings| read::has_contents(&dir.join(SETTINGS_FILE), settings.contents()))
}

fn write_demo_files(dir: &Path, lang: Lang) -> Result<()> {
    if fs::read_dir(dir).at(dir)?.next().is_some() {
        return Err(Error::invalid(say!("error.not_empty", dir = dir.display())));
    }
    for name in ["common", lang.code()] {
        if let Some(files) = DEMO_FILES.get_dir(name) {
            unpack(files, files.path(), dir)?;
        }
    }
    let scout_with_skills = format!("{SCOUT_NAME_FIELD}{SCOUT_SKILLS_FIELD}");
    for (path, text) in default_registry_files(lang) {
        let text = text.replace(SCOUT_NAME_FIELD, &scout_with_skills);
        commit::create_if_absent(&dir.join(path), text)?;
    }
    Ok(())
}

/// Writes each file below `dir` to `target`, at its path relative to `base`.
fn unpack(dir: &Dir, base: &Path, target: &Path) -> Result<()> {
    // The files are written in order of name, so that a revision is newer than the one before it.
    let mut entries: Vec<_> = dir.entries().iter().collect();
    entries.sort_by_key(|entry| entry.path());
    for entry in entries {
        match entry {
            DirEntry::Dir(subdir) => unpack(subdir, base, target)?,
            DirEntry::File(file) => {
                let path = file.path().strip_prefix(base).unwrap_or(file.path());
                commit::create_if_absent(&target.join(path), file.contents())?;
            }
        }
    }
    Ok(())
}

/// A prepared attempt looks like one whose supervisor died after the answer, so finishing it runs
/// the gate. The ids give the order in which the answers are meant to have come.
fn finish_prepared_attempts(ctx: &Context) -> Result<()> {
    let mut prepared: Vec<_> = ctx
        .queue()
        .all()
        .filter(|item| item.attempt.liveness == Liveness::Lost)
        .cloned()
        .collect();
    prepared.sort_by(|a, b| a.attempt.id.cmp(&b.attempt.id));
    for item in prepared {
        finish_without_worker(&ctx.workspace, &ctx.config, &item.attempt)?;
    }
    Ok(())
}

fn submit_demo_tasks(ctx: &Context) -> Result<()> {
    let Some(contracts) = DEMO_FILES.get_dir(format!("{}/{CONTRACTS_DIR}", ctx.lang.code())) else {
        return Ok(());
    };
    let mut names: Vec<_> = contracts
        .files()
        .filter_map(|file| file.path().file_name())
        .collect();
    names.sort();
    for name in names {
        let path = Path::new(CONTRACTS_DIR).join(name);
        let contract = ctx.workspace.read_parsed(&path, Contract::parse)?;
        let submission = Submission {
            contract: contract.unwrap_or_default(),
            ..Submission::default()
        };
        submit_task(ctx, &submission)?;
    }
    Ok(())
}
