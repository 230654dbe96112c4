//! The text of `--help`, with the commands in groups under English or Korean headings.
//!
//! clap lists all subcommands under one heading. So this module has clap render each group as a
//! list of its own, puts those lists into the help template, and hides the single list.

use clap::{Command, CommandFactory};
use serde::Deserialize;

use super::args::CliArgs;
use super::korean::translate_command;
use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::Lang;

/// The same width as [`CliArgs`] sets for the rest of the help.
const MAX_WIDTH: usize = 100;

#[derive(Deserialize)]
struct HelpGroups {
    group: Vec<HelpGroup>,
}

#[derive(Deserialize)]
struct HelpGroup {
    /// The heading in English and in Korean.
    heading: [String; 2],
    commands: Vec<String>,
}

/// Returns the help or the version that was asked for, which clap gives as an error. `plain_help` is
/// clap's ungrouped answer in English.
pub fn grouped_help(plain_help: clap::Error, lang: Lang) -> clap::Error {
    grouped_help_command(lang)
        .try_get_matches()
        .err()
        .unwrap_or(plain_help)
}

/// The command line as its help shows it. Parse with this only to print help: it hides every
/// command from clap, which changes the usage line of an error.
fn grouped_help_command(lang: Lang) -> Command {
    // clap adds `help` only when it parses, which is too late to list it in a group.
    let help = Command::new("help").about("Print this message, or the help of a command");
    let root = in_language(
        CliArgs::command()
            .disable_help_subcommand(true)
            .subcommand(help),
        lang,
    );

    let groups: HelpGroups = parse_embedded_toml(include_str!("../../assets/help-groups.toml"));
    let lists: Vec<String> = groups
        .group
        .iter()
        .map(|group| render_group(group, &root, lang))
        .collect();
    let template = [
        "{about-with-newline}\n{usage-heading} {usage}\n",
        &lists.join("\n"),
        "{all-args}",
    ]
    .join("\n");

    in_language(CliArgs::command(), lang)
        .mut_subcommands(|command| command.hide(true))
        .override_usage("sophie [OPTIONS] [COMMAND]")
        .help_template(template)
}

pub fn in_language(root: Command, lang: Lang) -> Command {
    match lang {
        Lang::En => root,
        Lang::Ko => translate_command(root),
    }
}

/// Renders one group's heading and commands. clap strips the styles if the output is no terminal.
fn render_group(group: &HelpGroup, root: &Command, lang: Lang) -> String {
    let [english, korean] = &group.heading;
    let heading = if lang == Lang::Ko { korean } else { english };
    let members = group
        .commands
        .iter()
        .filter_map(|name| root.find_subcommand(name))
        .enumerate()
        .map(|(order, command)| command.clone().display_order(order));
    let list = Command::new("sophie")
        .subcommands(members)
        .disable_help_subcommand(true)
        .max_term_width(MAX_WIDTH)
        .help_template("{subcommands}")
        .render_help();

    let style = root.get_styles().get_header();
    format!("{style}{heading}:{style:#}\n{}", list.ansi())
}

/// The command line without its hidden commands and flags, which the generators of completions
/// and of the man page would list.
pub fn public_command() -> Command {
    let all = CliArgs::command();
    let mut public = Command::new("sophie")
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true)
        .about(all.get_about().cloned().unwrap_or_default())
        .long_about(all.get_long_about().cloned().unwrap_or_default())
        .args(all.get_arguments().filter(|arg| !arg.is_hide_set()))
        .subcommands(
            all.get_subcommands()
                .filter(|command| !command.is_hide_set()),
        );
    public.build();
    public
}
