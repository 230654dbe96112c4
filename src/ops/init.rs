//! Making a workspace.

use std::fs;
use std::path::{Path, PathBuf};

use crate::dispatch::{self, sandbox};
use crate::model::error::Result;
use crate::model::id::LaneName;
use crate::model::phrase::{Lang, Phrase};
use crate::model::stock;
use crate::store::layout::{OUTBOX, REGISTRIES, SETTINGS};
use crate::store::{Workspace, commit, identity, personal};

/// The default registry and the templates of its routes, each with its path in the workspace.
pub(super) fn registry_files(lang: Lang) -> Vec<(PathBuf, String)> {
    let mut registry = include_str!("../../assets/init/registry.json").to_owned();
    if lang == Lang::Ko {
        // Replacing whole sentences keeps the file's layout, and the hints in one place.
        for (english, korean) in stock::SENTENCES.iter() {
            registry = registry.replace(&format!("\"{english}\""), &format!("\"{korean}\""));
        }
    }
    let templates =
        stock::templates(lang).into_iter().map(|(name, text)| (Path::new("prompts").join(name), text.to_owned()));
    [(REGISTRIES[0].into(), registry)].into_iter().chain(templates).collect()
}

pub struct Initialised {
    pub workspace: Workspace,
    pub created: Vec<PathBuf>,
    /// Another dispatcher has been answering in the main lane, so Sophie was not given it.
    pub watches_only: bool,
    /// Why the sandbox was left off.
    pub unconfined: Option<Phrase>,
}

/// Adds what is missing and changes nothing that is there.
pub fn init(dir: &Path, lang: Lang) -> Result<Initialised> {
    commit::make_dir(dir)?;
    let workspace = Workspace::open(dir)?;
    let is_new = identity::stated(&workspace)?.is_none() && !workspace.abs(workspace.attempts_dir()).exists();
    identity::create(&workspace, is_new && !dispatch::inside_worker())?;
    let main = LaneName::main();
    let answered = fs::read_dir(workspace.abs(workspace.lane_dir(&main)).join(OUTBOX))
        .is_ok_and(|mut files| files.next().is_some());
    let (mut settings, lack) = (include_str!("../../assets/init/sophie.toml").to_owned(), sandbox::lack());
    if answered {
        settings = settings.replace(r#"lanes = ["main"]"#, "lanes = []");
    }
    if lack.is_some() {
        settings = settings.replace("sandbox = true", "sandbox = false");
    }
    let mut files = vec![(PathBuf::from(SETTINGS), settings)];
    if !REGISTRIES.iter().any(|name| workspace.abs(name).exists()) {
        files.extend(registry_files(lang));
    }
    let mut created = Vec::new();
    for (name, text) in files {
        if commit::create(&workspace.abs(&name), text)? {
            created.push(name);
        }
    }
    for tray in &workspace.trays(&main)[..4] {
        commit::make_dir(&workspace.abs(tray))?;
    }
    // Settings that came with the folder are someone else's, and trusting them is a separate step.
    let own_settings = created.iter().any(|path| path == Path::new(SETTINGS));
    if own_settings {
        // Without a home to keep it in, the console asks instead.
        let _ = personal::set_trusted(&workspace, true);
    }
    Ok(Initialised {
        workspace,
        created,
        watches_only: answered && own_settings,
        unconfined: lack.filter(|_| own_settings),
    })
}
