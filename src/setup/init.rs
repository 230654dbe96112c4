//! Making a workspace.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::id::LaneName;
use crate::base::phrase::{Lang, Phrase};
use crate::base::{commit, process_tree};
use crate::config::templates;
use crate::run::sandbox;
use crate::workspace::layout::{OUTBOX_DIR, REGISTRY_FILES, SETTINGS_FILE};
use crate::workspace::{Workspace, identity, personal};

/// The default registry and the templates of its routes, each with its path in the workspace.
pub fn default_registry_files(lang: Lang) -> Vec<(PathBuf, String)> {
    let mut registry = include_str!("../../assets/init/registry.json").to_owned();
    if lang == Lang::Ko {
        // Replacing whole sentences keeps the file's layout, and the hints in one place.
        for (english, korean) in templates::KOREAN_REGISTRY_SENTENCES.iter() {
            registry = registry.replace(&format!("\"{english}\""), &format!("\"{korean}\""));
        }
    }
    let templates = templates::default_templates(lang)
        .into_iter()
        .map(|(name, text)| (Path::new("prompts").join(name), text.to_owned()));
    [(REGISTRY_FILES[0].into(), registry)]
        .into_iter()
        .chain(templates)
        .collect()
}

pub struct InitOutcome {
    pub workspace: Workspace,
    pub created: Vec<PathBuf>,
    /// Another dispatcher has been answering in the main lane, so Sophie was not given it.
    pub watches_only: bool,
    /// Why the sandbox was left off.
    pub sandbox_off_reason: Option<Phrase>,
}

/// Adds what is missing and changes nothing that is there.
pub fn init_workspace(dir: &Path, lang: Lang) -> Result<InitOutcome> {
    commit::ensure_dir(dir)?;
    let workspace = Workspace::open(dir)?;
    let is_new = identity::read_declared_id(&workspace)?.is_none()
        && !workspace.abs(workspace.attempts_dir()).exists();
    identity::ensure_workspace_id(&workspace, is_new && !process_tree::is_inside_worker())?;
    let main = LaneName::main();
    let answered = fs::read_dir(workspace.abs(workspace.lane_dir(&main)).join(OUTBOX_DIR))
        .is_ok_and(|mut files| files.next().is_some());
    let (mut settings, lack) = (
        include_str!("../../assets/init/sophie.toml").to_owned(),
        sandbox::unavailable_reason(),
    );
    if answered {
        settings = settings.replace(r#"lanes = ["main"]"#, "lanes = []");
    }
    if lack.is_some() {
        settings = settings.replace("sandbox = true", "sandbox = false");
    }
    let mut files = vec![(PathBuf::from(SETTINGS_FILE), settings)];
    if !REGISTRY_FILES
        .iter()
        .any(|name| workspace.abs(name).exists())
    {
        files.extend(default_registry_files(lang));
    }
    let mut created = Vec::new();
    for (name, text) in files {
        if commit::create_if_absent(&workspace.abs(&name), text)? {
            created.push(name);
        }
    }
    for tray in &workspace.lane_subdirs(&main)[..4] {
        commit::ensure_dir(&workspace.abs(tray))?;
    }
    // Settings that came with the folder are someone else's, and trusting them is a separate step.
    let own_settings = created.iter().any(|path| path == Path::new(SETTINGS_FILE));
    if own_settings {
        // Without a home to keep it in, the console asks instead.
        let _ = personal::set_trusted(&workspace, true);
    }
    Ok(InitOutcome {
        workspace,
        created,
        watches_only: answered && own_settings,
        sandbox_off_reason: lack.filter(|_| own_settings),
    })
}
