//! What the process's environment says: the user, the language and the terminal.

use std::env;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ValueEnum;
use rustix::process::getuid;

use crate::base::phrase::Lang;
use crate::base::read;
use crate::config::settings::declared_lang;
use crate::workspace::Workspace;
use crate::workspace::layout::SETTINGS_FILE;
use crate::workspace::personal::UserSettings;

/// The value of the first of these variables that is set and not empty.
pub fn first_env_var(names: &[&str]) -> Option<String> {
    names
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|value| !value.is_empty())
}

/// The language when no flag names one: the person's setting, or else the workspace's, or else the
/// locale's. With no `named_workspace`, the workspace is the nearest one upward.
pub fn default_lang(user_settings: Option<&UserSettings>, named_workspace: Option<&Path>) -> Lang {
    let personal = user_settings.and_then(|settings| settings.lang);
    if let Some(lang) = personal.or_else(|| workspace_lang(named_workspace)) {
        return lang;
    }
    let locale = first_env_var(&["LC_ALL", "LC_MESSAGES", "LANG"]).unwrap_or_default();
    match locale.split(['_', '.', '-']).next() {
        Some("ko") => Lang::Ko,
        _ => Lang::En,
    }
}

/// Any fault in the workspace or its settings is left for the command to report.
fn workspace_lang(named_workspace: Option<&Path>) -> Option<Lang> {
    let workspace = match named_workspace {
        Some(dir) => Workspace::open(dir),
        None => Workspace::discover(&env::current_dir().ok()?),
    };
    let text = read::read_text(&workspace.ok()?.abs(SETTINGS_FILE)).ok()??;
    declared_lang(&text)
}

/// The language for help or a usage error. clap has stopped parsing, so the flags are found by hand.
pub fn lang_of_unparsed_args(user_settings: Option<&UserSettings>) -> Lang {
    if let Some(code) = raw_flag_value("--lang")
        && let Ok(lang) = Lang::from_str(&code, true)
    {
        return lang;
    }
    let dir = raw_flag_value("-C").or_else(|| first_env_var(&["SOPHIE_WORKSPACE"]));
    default_lang(user_settings, dir.as_deref().map(Path::new))
}

/// Finds the value of `--flag value` or `--flag=value`.
fn raw_flag_value(flag: &str) -> Option<String> {
    let mut arguments = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    while let Some(argument) = arguments.next() {
        if argument == flag {
            return arguments.next();
        }
        if let Some(value) = argument
            .strip_prefix(flag)
            .and_then(|rest| rest.strip_prefix('='))
        {
            return Some(value.to_owned());
        }
    }
    None
}

pub fn current_user() -> String {
    first_env_var(&["USER", "LOGNAME"]).unwrap_or_else(|| format!("uid {}", getuid().as_raw()))
}

/// Whether both standard input and standard output are a terminal.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn wants_no_colour() -> bool {
    first_env_var(&["NO_COLOR"]).is_some()
}
