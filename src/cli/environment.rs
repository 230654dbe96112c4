//! What the process's environment says: the user, the language and the terminal.

use std::env;
use std::io::{self, IsTerminal};

use rustix::process::getuid;

use crate::base::phrase::Lang;
use crate::workspace::personal::UserSettings;

/// The value of the first of these variables that is set and not empty.
pub fn first_env_var(names: &[&str]) -> Option<String> {
    names
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|value| !value.is_empty())
}

/// The language when no flag names one: the person's setting, or else the locale's.
pub fn default_lang(user_settings: Option<&UserSettings>) -> Lang {
    if let Some(lang) = user_settings.and_then(|settings| settings.lang) {
        return lang;
    }
    let locale = first_env_var(&["LC_ALL", "LC_MESSAGES", "LANG"]).unwrap_or_default();
    match locale.split(['_', '.', '-']).next() {
        Some("ko") => Lang::Ko,
        _ => Lang::En,
    }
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
