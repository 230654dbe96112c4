//! Makes a workspace, with the default settings and registry from `assets/init`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::id::LaneName;
use crate::base::phrase::{Lang, Phrase};
use crate::base::text::decode_for_rewriting;
use crate::base::{commit, process_tree, read};
use crate::config::settings::{RunnerProgram, declared_lang};
use crate::config::templates;
use crate::run::runners::{acp, find_executable};
use crate::run::sandbox;
use crate::workspace::layout::{OUTBOX_DIR, REGISTRY_FILES, SETTINGS_FILE};
use crate::workspace::{Workspace, identity, personal};

const DEFAULT_SETTINGS: &str = include_str!("../../assets/init/sophie.toml");
const DEFAULT_REGISTRY: &str = include_str!("../../assets/init/registry.json");

pub struct InitOutcome {
    pub workspace: Workspace,
    pub created: Vec<PathBuf>,
    /// Another dispatcher has been answering in the main lane, so Sophie only watches that lane.
    pub watches_only: bool,
    /// Why the new settings leave the sandbox off, if they do.
    pub sandbox_off_reason: Option<Phrase>,
}

/// The lines of the default settings that a chosen judge replaces.
const JUDGE_EXAMPLE: &str = "#\n# [evidence]\n# judge = \"claude\"\n";

/// The same for the hub's model.
const HUB_EXAMPLE: &str = "#\n# [hub]\n# runner = \"claude\"\n";

/// The same for the ACP agents that are installed.
const ACP_EXAMPLE: &str = "#\n# [runners.gemini]\n# kind = \"acp\"\n";

/// The runners that a person has chosen for Sophie's own calls to a model.
#[derive(Clone, Copy, Default)]
pub struct ModelChoices {
    pub judge: Option<&'static str>,
    pub hub: Option<&'static str>,
}

/// Returns the first of the agents' programs that is installed, to offer as the judge and the hub's
/// model of a new workspace in `dir`.
pub fn model_to_offer(dir: &Path) -> Option<&'static str> {
    if dir.join(SETTINGS_FILE).exists() {
        return None;
    }
    [
        RunnerProgram::Claude,
        RunnerProgram::Codex,
        RunnerProgram::Hermes,
    ]
    .into_iter()
    .map(RunnerProgram::name)
    .find(|name| find_executable(name.as_ref()).is_ok())
}

/// Adds the files and folders that `dir` lacks, and changes none that it has. `models` go into
/// new settings.
pub fn init_workspace(dir: &Path, models: ModelChoices, lang: Lang) -> Result<InitOutcome> {
    commit::ensure_dir(dir)?;
    let workspace = Workspace::open(dir)?;
    let is_new = identity::read_declared_id(&workspace)?.is_none()
        && !workspace.abs(workspace.attempts_dir()).exists();
    identity::ensure_workspace_id(&workspace, is_new && !process_tree::is_inside_worker())?;

    let mut watches_only = main_lane_has_responses(&workspace);
    let mut sandbox_off_reason = sandbox::unavailable_reason();
    let mut settings = DEFAULT_SETTINGS.to_owned();
    if watches_only {
        settings = settings.replace(r#"lanes = ["main"]"#, "lanes = []");
    }
    if sandbox_off_reason.is_some() {
        settings = settings.replace("sandbox = true", "sandbox = false");
    }
    if let Some(runner) = models.hub {
        settings = settings.replace(HUB_EXAMPLE, &format!("[hub]\nrunner = {runner:?}\n"));
    }
    if let Some(judge) = models.judge {
        settings = settings.replace(JUDGE_EXAMPLE, &format!("[evidence]\njudge = {judge:?}\n"));
    }
    if !workspace.abs(SETTINGS_FILE).exists() {
        settings = with_installed_acp_agents(&settings);
    }
    let created = create_missing_files(&workspace, settings, lang)?;

    let [inbox, outbox, done, goals, _] = workspace.lane_subdirs(&LaneName::main());
    for folder in [inbox, outbox, done, goals] {
        commit::ensure_dir(&workspace.abs(folder))?;
    }

    if created.iter().any(|path| path == Path::new(SETTINGS_FILE)) {
        // If the user has no home to record the trust in, the console asks instead.
        let _ = personal::set_trusted(&workspace, true);
    } else {
        // Settings that came with the folder are someone else's. Trusting them is a separate step,
        // and the choices above have had no effect on them.
        watches_only = false;
        sandbox_off_reason = None;
    }
    Ok(InitOutcome {
        workspace,
        created,
        watches_only,
        sandbox_off_reason,
    })
}

fn with_installed_acp_agents(settings: &str) -> String {
    let names = acp::installed_agent_names();
    if names.is_empty() {
        return settings.to_owned();
    }
    let tables: Vec<String> = names
        .iter()
        .map(|name| format!("[runners.{name}]\nkind = \"acp\"\n"))
        .collect();
    settings.replace(ACP_EXAMPLE, &tables.join("\n"))
}

/// Sets `lang` in the workspace's settings, and leaves the rest of the file as it is.
pub fn remember_lang(workspace: &Workspace, lang: Lang) -> Result<()> {
    let path = workspace.abs(SETTINGS_FILE);
    let bytes = read::read_existing_bytes(&path, read::MAX_DOCUMENT_BYTES)?;
    let text = decode_for_rewriting(&bytes).map_err(|error| error.in_file(SETTINGS_FILE))?;
    if declared_lang(&text) == Some(lang) {
        return Ok(());
    }

    // A key of the file itself has to stand above its first table.
    let mut lines: Vec<&str> = text.lines().collect();
    let first_table = lines
        .iter()
        .position(|line| line.trim_start().starts_with('['))
        .unwrap_or(lines.len());
    let is_setting = |line: &&str| {
        line.split('=')
            .next()
            .is_some_and(|key| key.trim() == "lang")
    };
    let setting = format!("lang = {:?}", lang.code());
    match lines[..first_table].iter().position(is_setting) {
        Some(index) => lines[index] = &setting,
        None => lines = [&[setting.as_str(), ""], lines.as_slice()].concat(),
    }
    commit::replace_file(&path, lines.join("\n") + "\n")
}

fn main_lane_has_responses(workspace: &Workspace) -> bool {
    let outbox = workspace.lane_dir(&LaneName::main()).join(OUTBOX_DIR);
    fs::read_dir(workspace.abs(outbox)).is_ok_and(|mut files| files.next().is_some())
}

/// Returns the paths of the files that it has created.
fn create_missing_files(
    workspace: &Workspace,
    settings: String,
    lang: Lang,
) -> Result<Vec<PathBuf>> {
    let mut files = vec![(PathBuf::from(SETTINGS_FILE), settings)];
    let has_registry = REGISTRY_FILES
        .iter()
        .any(|name| workspace.abs(name).exists());
    if !has_registry {
        files.extend(default_registry_files(lang));
    }

    let mut created = Vec::new();
    for (path, text) in files {
        if commit::create_if_absent(&workspace.abs(&path), text)? {
            created.push(path);
        }
    }
    Ok(created)
}

/// Returns the path and the text of the default registry, and of each template of its routes.
pub(super) fn default_registry_files(lang: Lang) -> Vec<(PathBuf, String)> {
    let mut registry = DEFAULT_REGISTRY.to_owned();
    if lang == Lang::Ko {
        // Replacing whole sentences keeps the file's layout, and spares a second copy of the hints.
        for (english, korean) in templates::KOREAN_REGISTRY_SENTENCES.iter() {
            registry = registry.replace(&format!("\"{english}\""), &format!("\"{korean}\""));
        }
    }

    let mut files = vec![(PathBuf::from(REGISTRY_FILES[0]), registry)];
    for (name, text) in templates::default_templates(lang) {
        files.push((Path::new("prompts").join(name), text.to_owned()));
    }
    files
}
