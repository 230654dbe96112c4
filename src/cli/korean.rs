//! The command line's help and usage errors in Korean. clap speaks only English, so its sentences
//! are replaced before it renders them, and its own few words afterwards.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::LazyLock;

use clap::builder::StyledStr;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command};
use serde::Deserialize;

use super::flags::BadArgument;
use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::{Lang, Phrase, say};

/// `assets/help.ko.toml` says what each table is.
#[derive(Default, Deserialize)]
struct KoreanHelp {
    commands: HashMap<String, String>,
    sentences: HashMap<String, String>,
    values: HashMap<String, String>,
    frame: HashMap<String, String>,
}

static KOREAN: LazyLock<KoreanHelp> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/help.ko.toml")));

/// Translates the root command, with every command and argument below it.
pub fn translate_command(mut root: Command) -> Command {
    // Building adds the deferred arguments, the global ones and `--help` to each command.
    root.build();
    translate_summary(translate_tree(root)).mut_subcommands(translate_summary)
}

fn translate_summary(command: Command) -> Command {
    match KOREAN.commands.get(command.get_name()) {
        Some(summary) => command.about(summary).long_about(None),
        None => command,
    }
}

fn translate_tree(mut command: Command) -> Command {
    if let Some(about) = translate_sentence(command.get_about()) {
        command = command.about(about).long_about(None);
    }
    command
        .mut_args(translate_argument)
        .mut_subcommands(translate_tree)
}

fn translate_argument(mut argument: Arg) -> Arg {
    if let Some(help) = translate_sentence(argument.get_help()) {
        argument = argument.help(help).long_help(None);
    }
    if let Some([name]) = argument.get_value_names()
        && let Some(korean) = KOREAN.values.get(name.as_str())
    {
        argument = argument.value_name(korean);
    }
    argument
}

fn translate_sentence(english: Option<&StyledStr>) -> Option<&'static String> {
    KOREAN.sentences.get(&english?.to_string())
}

/// Replaces clap's own words, such as "Usage:", in a text that it has rendered.
pub fn translate_frame(rendered: &str) -> String {
    let mut text = rendered.to_owned();
    for (english, korean) in &KOREAN.frame {
        text = text.replace(english, korean);
    }
    text
}

/// Says what is wrong with the arguments, from the facts that clap keeps with its error.
pub fn usage_error_cause(error: &clap::Error) -> Phrase {
    let fact = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let argument = fact(ContextKind::InvalidArg);
    let value = fact(ContextKind::InvalidValue);
    let cause = match error.kind() {
        ErrorKind::UnknownArgument => say!("usage_error.unknown_argument", argument = argument),
        ErrorKind::InvalidSubcommand => {
            say!(
                "usage_error.unknown_command",
                name = fact(ContextKind::InvalidSubcommand)
            )
        }
        ErrorKind::MissingRequiredArgument => say!("usage_error.missing", argument = argument),
        ErrorKind::MissingSubcommand => {
            say!(
                "usage_error.missing_command",
                known = fact(ContextKind::ValidSubcommand)
            )
        }
        ErrorKind::ArgumentConflict if fact(ContextKind::PriorArg) == argument => {
            say!("usage_error.twice", argument = argument)
        }
        ErrorKind::ArgumentConflict => {
            say!(
                "usage_error.conflict",
                argument = argument,
                other = fact(ContextKind::PriorArg)
            )
        }
        ErrorKind::InvalidValue if value.is_empty() => {
            say!("usage_error.no_value", argument = argument)
        }
        ErrorKind::InvalidValue => say!(
            "usage_error.unknown_value",
            argument = argument,
            value = value,
            known = fact(ContextKind::ValidValue)
        ),
        ErrorKind::ValueValidation | ErrorKind::TooManyValues => {
            match error.source().and_then(|source| source.downcast_ref()) {
                Some(BadArgument(why)) => say!(
                    "common.because",
                    what = argument,
                    why = why.text_with_hint(Lang::Ko)
                ),
                None => say!("usage_error.bad_value", argument = argument, value = value),
            }
        }
        _ => say!("usage_error.other"),
    };

    let meant = [
        ContextKind::SuggestedArg,
        ContextKind::SuggestedSubcommand,
        ContextKind::SuggestedValue,
    ]
    .map(fact)
    .concat();
    if meant.is_empty() {
        cause
    } else {
        say!("usage_error.but_near", cause = cause, meant = meant)
    }
}
