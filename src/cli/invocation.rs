//! What the global flags and the environment say about one run of `sophie`.

use std::env;
use std::path::{Path, PathBuf};

use super::args::CliArgs;
use super::commands::console::ConsoleArgs;
use super::environment::{current_user, default_lang, first_env_var};
use super::output::CliOutput;
use crate::base::error::{IoResultExt, Result};
use crate::base::phrase::Lang;
use crate::queue::context::Context;
use crate::workspace::Workspace;
use crate::workspace::personal::UserSettings;

/// Everything but the command. The workspace is opened on demand, since some commands need none.
pub struct Invocation {
    pub out: CliOutput,
    /// The language given with `--lang`.
    pub lang_flag: Option<Lang>,
    /// The folder given with `-C`.
    pub dir_flag: Option<PathBuf>,
    /// The workspace named by `-C`, or else by `$SOPHIE_WORKSPACE`.
    pub named_workspace: Option<PathBuf>,
    /// The console's flags, when they stand before the command or there is no command.
    pub console_flags: ConsoleArgs,
    /// Whether a supervisor has started this process for its sandboxed worker.
    pub is_relayed: bool,
    pub user_settings: Result<UserSettings>,
}

impl Invocation {
    pub fn new(args: &CliArgs, user_settings: Result<UserSettings>) -> Self {
        let is_relayed = args.relayed.is_some();
        let named_workspace = match &args.dir {
            // A worker may not point its supervisor at another workspace.
            Some(dir) if !is_relayed => Some(dir.clone()),
            _ => first_env_var(&["SOPHIE_WORKSPACE"]).map(PathBuf::from),
        };
        let lang = args.lang.or(args.relayed).unwrap_or_else(|| {
            default_lang(user_settings.as_ref().ok(), named_workspace.as_deref())
        });
        Self {
            out: CliOutput {
                json: args.json,
                lang,
            },
            lang_flag: args.lang,
            dir_flag: args.dir.clone(),
            named_workspace,
            console_flags: args.console,
            is_relayed,
            user_settings,
        }
    }

    /// Opens the named workspace, or else the nearest one upward from the current folder.
    pub fn open_workspace(&self) -> Result<Workspace> {
        let workspace = match &self.named_workspace {
            Some(dir) => Workspace::open(dir)?,
            None => Workspace::discover(&env::current_dir().at(Path::new("."))?)?,
        };
        workspace.anchor_to_process()
    }

    /// Opens the workspace and loads its configuration.
    pub fn open_context(&self) -> Result<Context> {
        self.context_for(self.open_workspace()?)
    }

    pub fn context_for(&self, workspace: Workspace) -> Result<Context> {
        Context::open(workspace, current_user(), self.out.lang)
    }

    /// The folder that a command with no workspace starts from: `-C`, or else the current one.
    pub fn base_dir(&self) -> &Path {
        self.dir_flag.as_deref().unwrap_or(Path::new("."))
    }
}
