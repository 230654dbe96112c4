//! What is made from the commands' own help: `completions` and `man`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use serde_json::json;

use super::args::CliArgs;
use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;

/// Without what only Sophie itself starts, which the generators would list.
fn public_command() -> clap::Command {
    let all = CliArgs::command();
    let public = clap::Command::new("sophie")
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true);
    let mut public = public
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

fn print(
    out: CliOutput,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<CommandOutcome> {
    let mut bytes = Vec::new();
    out.write(|to| write(if out.json { &mut bytes } else { to }))?;
    if out.json {
        out.print_json(&json!({ "text": String::from_utf8_lossy(&bytes) }))?;
    }
    Ok(CommandOutcome::Yes)
}

pub fn run_completions(shell: Shell, out: CliOutput) -> Result<CommandOutcome> {
    // The generator panics if its reader goes away.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_command(), "sophie", &mut script);
    print(out, |to| to.write_all(&script))
}

/// One page, with a part for each command.
pub fn run_man(out: CliOutput) -> Result<CommandOutcome> {
    print(out, |to| {
        let page = Man::new(public_command());
        page.render_title(to)?;
        page.render_name_section(to)?;
        page.render_synopsis_section(to)?;
        page.render_description_section(to)?;
        page.render_options_section(to)?;
        writeln!(to, ".SH COMMANDS")?;
        public_command()
            .get_subcommands()
            .try_for_each(|command| write_man_section(command, to))?;
        to.write_all(include_bytes!("../../assets/man.roff"))
    })
}

fn write_man_section(command: &clap::Command, to: &mut dyn Write) -> io::Result<()> {
    if command.has_subcommands() {
        return command
            .get_subcommands()
            .try_for_each(|command| write_man_section(command, to));
    }
    let own = command.clone().mut_args(|arg| {
        let is_common = arg.is_global_set() || arg.get_id() == "help";
        let is_hidden = is_common || arg.is_hide_set();
        arg.hide(is_hidden)
    });
    let (page, mut text) = (Man::new(own), Vec::new());
    page.render_synopsis_section(&mut text)?;
    page.render_description_section(&mut text)?;
    page.render_options_section(&mut text)?;
    writeln!(
        to,
        ".SS \"{}\"",
        command.get_bin_name().unwrap_or(command.get_name())
    )?;
    // Each section comes with a heading and a preamble, as for a page of its own.
    let text = String::from_utf8_lossy(&text);
    let mut lines = text
        .lines()
        .filter(|line| !line.starts_with(".ie ") && !line.starts_with(".el "));
    lines
        .try_for_each(|line| writeln!(to, "{}", if line.starts_with(".SH") { ".PP" } else { line }))
}
