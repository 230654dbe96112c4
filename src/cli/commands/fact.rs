//! `sophie fact set`, `get`, `list` and `unset`: the facts that all agents share.
//!
//! A fact that was read from the file is printed with [`SharedFact::to_json_line`], which keeps
//! its value exactly as it was written. Going through serde could round a long number.

use std::io::{self, IsTerminal};

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal, escape_for_terminal_line};
use crate::cli::layout::{DASH, print_table, short_cell};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::memory::facts::SharedFact;
use crate::memory::facts::commands::{find_fact, list_facts, set_fact, unset_fact};
use crate::queue::context::Context;

/// The table cuts a value to this many columns. `fact get` gives all of it.
const MAX_VALUE_WIDTH: usize = 60;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum FactCommand {
    /// Set a fact, with who set it and when
    Set {
        /// Its name
        key: String,
        /// It is stored as text
        #[arg(allow_hyphen_values = true)]
        value: String,
        /// Keep it from the prompts of all other projects
        #[arg(long, value_name = "ID")]
        project: Option<String>,
    },
    /// Print a fact's value; exit 1 if there is none
    Get {
        /// Its name
        key: String,
    },
    /// List the facts
    List,
    /// Remove a fact
    Unset {
        /// Its name
        key: String,
    },
}

pub fn run(ctx: &Context, command: FactCommand, out: CliOutput) -> Result<CommandOutcome> {
    match command {
        FactCommand::Set {
            key,
            value,
            project,
        } => {
            let fact = set_fact(ctx, &key, &value, project.as_deref())?;
            out.print_result(&fact, &say!("memory.fact_set", key = &fact.key))?;
        }
        FactCommand::Get { key } => get(ctx, &key, out)?,
        FactCommand::List => list(ctx, out)?,
        FactCommand::Unset { key } => unset(ctx, &key, out)?,
    }
    Ok(CommandOutcome::Yes)
}

fn get(ctx: &Context, key: &str, out: CliOutput) -> Result<()> {
    let fact = find_fact(ctx, key)?;
    if out.json {
        out.print_line(fact.to_json_line())
    } else if io::stdout().is_terminal() {
        out.print_line(escape_for_terminal(fact.value_text()))
    } else {
        // A file or a pipe gets the exact value.
        out.print_line(fact.value_text())
    }
}

fn list(ctx: &Context, out: CliOutput) -> Result<()> {
    let facts = list_facts(ctx)?;
    if out.json {
        let objects: Vec<String> = facts.iter().map(SharedFact::to_json_line).collect();
        return out.print_line(format!("[{}]", objects.join(",")));
    }
    let rows = facts.iter().map(table_row).collect();
    print_table(
        &say!("memory.fact_columns"),
        rows,
        &say!("memory.no_facts"),
        out,
    )
}

fn table_row(fact: &SharedFact) -> Vec<String> {
    vec![
        escape_for_terminal_line(&fact.key),
        short_cell(fact.value_text(), MAX_VALUE_WIDTH),
        escape_for_terminal_line(fact.updated_by.as_deref().unwrap_or(DASH)),
        escape_for_terminal_line(fact.updated_at.as_deref().unwrap_or(DASH)),
        escape_for_terminal_line(fact.project.as_deref().unwrap_or(DASH)),
    ]
}

fn unset(ctx: &Context, key: &str, out: CliOutput) -> Result<()> {
    let fact = unset_fact(ctx, key)?;
    if out.json {
        out.print_line(fact.to_json_line())
    } else {
        out.print_phrase(&say!("memory.fact_unset", fact = fact.summary_line()))
    }
}
