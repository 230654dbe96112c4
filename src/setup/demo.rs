//! The sample workspace. Its prepared answers go through the real gate; the rest is really run.

use std::fs;
use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Lang, say};
use crate::base::{commit, read};
use crate::document::contract::Contract;
use crate::queue::attempt::Liveness;
use crate::queue::context::Context;
use crate::run::locked_attempt;
use crate::task::submit::{Submission, submit_task};
use crate::workspace::layout::SETTINGS_FILE;
use crate::workspace::{Workspace, personal};

static SAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");
/// The tasks that the demo submits.
const CONTRACTS: &str = "contracts";
/// What the demo adds to an agent of the default registry.
const SCOUT: &str = r#""name": "scout","#;
const SKILLS: &str = r#" "skills": ["sorting-news"],"#;

/// Makes the demo in `dir`, or in a new temporary folder. A demo that is there already is reopened.
pub fn create_demo(dir: Option<&Path>, user: String, lang: Lang) -> Result<Context> {
    let dir = match dir {
        Some(dir) => dir.to_owned(),
        None => tempfile::Builder::new()
            .prefix("sophie-demo-")
            .tempdir()
            .at(&std::env::temp_dir())?
            .keep(),
    };
    commit::ensure_dir(&dir)?;
    let settings = SAMPLE
        .get_file(format!("common/{SETTINGS_FILE}"))
        .map(|file| file.contents());
    let mut contracts = Vec::new();
    if !settings.is_some_and(|settings| read::has_contents(&dir.join(SETTINGS_FILE), settings)) {
        if fs::read_dir(&dir).at(&dir)?.next().is_some() {
            return Err(Error::invalid(say!("error.not_empty", dir = dir.display())));
        }
        let listed = SAMPLE
            .get_dir(format!("{}/{CONTRACTS}", lang.code()))
            .into_iter()
            .flat_map(Dir::files);
        contracts.extend(
            listed.filter_map(|file| Some(Path::new(CONTRACTS).join(file.path().file_name()?))),
        );
        contracts.sort();
        for part in ["common", lang.code()]
            .into_iter()
            .filter_map(|name| SAMPLE.get_dir(name))
        {
            unpack(part, part.path(), &dir)?;
        }
        for (name, text) in super::init::default_registry_files(lang) {
            commit::create_if_absent(
                &dir.join(name),
                text.replace(SCOUT, &format!("{SCOUT}{SKILLS}")),
            )?;
        }
    }
    let ctx = Context::open(Workspace::open(&dir)?, user, lang)?;
    // The prepared answers go through the real gate, in the order in which they are meant to have come.
    let mut prepared: Vec<_> = ctx
        .queue()
        .all()
        .filter(|item| item.attempt.liveness == Liveness::Lost)
        .cloned()
        .collect();
    prepared.sort_by(|a, b| a.attempt.id.cmp(&b.attempt.id));
    for item in prepared {
        locked_attempt::finish_without_worker(&ctx.workspace, &ctx.config, &item.attempt)?;
    }
    for path in contracts {
        let contract = ctx
            .workspace
            .read_parsed(&path, Contract::parse)?
            .unwrap_or_default();
        submit_task(
            &ctx,
            &Submission {
                contract,
                ..Submission::default()
            },
        )?;
    }
    // The demo's own console runs it either way.
    let _ = personal::set_trusted(&ctx.workspace, true);
    Ok(ctx)
}

fn unpack(dir: &Dir, base: &Path, target: &Path) -> Result<()> {
    // In order of name, so that a revision is newer than the one before it.
    let mut entries: Vec<_> = dir.entries().iter().collect();
    entries.sort_by_key(|entry| entry.path());
    entries.into_iter().try_for_each(|entry| match entry {
        DirEntry::Dir(dir) => unpack(dir, base, target),
        DirEntry::File(file) => commit::create_if_absent(
            &target.join(file.path().strip_prefix(base).unwrap_or(file.path())),
            file.contents(),
        )
        .map(drop),
    })
}
