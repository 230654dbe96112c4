//! A command in the settings, written as a list such as `["python3", "publish.py"]`.

use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::config::bad_value::BadValue;

const SCRIPT_EXTENSIONS: [&str; 8] = ["py", "sh", "js", "mjs", "ts", "rb", "pl", "php"];

/// A program and its arguments. They are never passed through a shell.
#[derive(Clone, Debug, PartialEq)]
pub struct CommandLine {
    pub program: String,
    pub args: Vec<String>,
}

impl CommandLine {
    /// Returns the first argument if it looks like the name of a script.
    pub fn script_argument(&self) -> Option<&str> {
        let first = self.args.first()?;
        if first.contains(' ') || !has_script_extension(first) {
            return None;
        }
        Some(first)
    }

    /// Returns the program followed by its arguments.
    pub fn to_argv(&self) -> Vec<String> {
        let mut argv = vec![self.program.clone()];
        argv.extend_from_slice(&self.args);
        argv
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_command(&self.to_argv()))
    }
}

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Vec::<String>::deserialize(deserializer).as_deref() {
            Ok([program, args @ ..]) => Ok(Self {
                program: program.clone(),
                args: args.to_vec(),
            }),
            _ => Err(D::Error::custom(BadValue::Command)),
        }
    }
}

pub fn has_script_extension(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| SCRIPT_EXTENSIONS.contains(&extension))
}

/// Formats a command for a person to read, with quotes where it would not be clear where an
/// argument ends. The result is not safe to give to a shell.
pub fn format_command(argv: &[String]) -> String {
    let words: Vec<String> = argv.iter().map(|word| quote_if_unclear(word)).collect();
    words.join(" ")
}

fn quote_if_unclear(word: &str) -> String {
    if word.is_empty() || word.contains(char::is_whitespace) {
        format!("'{word}'")
    } else {
        word.to_owned()
    }
}
