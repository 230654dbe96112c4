//! `sophie man`: prints one man page, made from the commands' own help.

use std::io::{self, Write};
use std::path::Path;

use clap::{Arg, Command};
use clap_mangen::Man;

use crate::base::error::{IoResultExt, Result};
use crate::cli::help::public_command;
use crate::cli::output::{CliOutput, CommandOutcome};

/// The sections that follow the commands, which are written by hand.
const CLOSING_SECTIONS: &[u8] = include_bytes!("../../../assets/man.roff");

pub fn run(out: CliOutput) -> Result<CommandOutcome> {
    let mut page = Vec::new();
    write_page(&mut page).at(Path::new("stdout"))?;
    out.print_document(&page)?;
    Ok(CommandOutcome::Yes)
}

fn write_page(page: &mut dyn Write) -> io::Result<()> {
    let root = public_command();
    let man = Man::new(root.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_description_section(page)?;
    man.render_options_section(page)?;

    writeln!(page, ".SH COMMANDS")?;
    write_subcommands(&root, page)?;
    page.write_all(CLOSING_SECTIONS)
}

/// Writes a subsection for each command that can be run: `journal add`, but not `journal`.
fn write_subcommands(parent: &Command, page: &mut dyn Write) -> io::Result<()> {
    for command in parent.get_subcommands() {
        if command.has_subcommands() {
            write_subcommands(command, page)?;
        } else {
            write_subsection(command, page)?;
        }
    }
    Ok(())
}

fn write_subsection(command: &Command, page: &mut dyn Write) -> io::Result<()> {
    let man = Man::new(command.clone().mut_args(hide_if_common));
    let mut sections = Vec::new();
    man.render_synopsis_section(&mut sections)?;
    man.render_description_section(&mut sections)?;
    man.render_options_section(&mut sections)?;

    let name = command.get_bin_name().unwrap_or(command.get_name());
    writeln!(page, ".SS \"{name}\"")?;
    // Each section comes with a preamble and a heading, as for a page of its own. The preamble is
    // left out, and the heading becomes a paragraph break.
    for line in String::from_utf8_lossy(&sections).lines() {
        let is_preamble = line.starts_with(".ie ") || line.starts_with(".el ");
        if line.starts_with(".SH") {
            writeln!(page, ".PP")?;
        } else if !is_preamble {
            writeln!(page, "{line}")?;
        }
    }
    Ok(())
}

/// Hides a flag that every command has, since the top of the page describes it.
fn hide_if_common(arg: Arg) -> Arg {
    if arg.is_global_set() || arg.get_id() == "help" {
        arg.hide(true)
    } else {
        arg
    }
}
