//! `fact set`, `get`, `list` and `unset`.

use std::io::{self, IsTerminal};

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal, escape_for_terminal_line, truncate_to_width};
use crate::cli::out::{CliOutput, CommandOutcome, print_table};
use crate::memory::facts;
use crate::memory::facts::commands::{find_fact, list_facts, set_fact, unset_fact};
use crate::queue::context::Context;

/// In columns. `fact get` gives all of a value.
const WIDEST_VALUE: usize = 60;

#[derive(clap::Subcommand)]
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

pub fn run_fact(ctx: &Context, command: FactCommand, out: CliOutput) -> Result<CommandOutcome> {
    match command {
        FactCommand::Set {
            key,
            value,
            project,
        } => {
            let fact = set_fact(ctx, &key, &value, project.as_deref())?;
            out.print_result(&fact, &say!("memory.fact_set", key = &fact.key))
        }
        FactCommand::Unset { key } => {
            let fact = unset_fact(ctx, &key)?;
            if out.json {
                return print(&fact.to_json_line(), out);
            }
            out.print_result(
                &fact,
                &say!("memory.fact_unset", fact = fact.summary_line()),
            )
        }
        FactCommand::Get { key } if out.json => print(&find_fact(ctx, &key)?.to_json_line(), out),
        FactCommand::Get { key } => {
            let fact = find_fact(ctx, &key)?;
            if io::stdout().is_terminal() {
                print(&escape_for_terminal(fact.value_text()), out)
            } else {
                print(fact.value_text(), out)
            }
        }
        FactCommand::List if out.json => {
            let facts: Vec<String> = list_facts(ctx)?
                .iter()
                .map(facts::SharedFact::to_json_line)
                .collect();
            print(&format!("[{}]", facts.join(",")), out)
        }
        FactCommand::List => print_table(
            &say!("memory.fact_columns"),
            list_facts(ctx)?.iter().map(fact_row).collect(),
            &say!("memory.no_facts"),
            out,
        ),
    }
}

fn print(line: &str, out: CliOutput) -> Result<CommandOutcome> {
    out.write(|to| writeln!(to, "{line}"))
        .map(|()| CommandOutcome::Yes)
}

fn fact_row(fact: &facts::SharedFact) -> Vec<String> {
    let about = [&fact.updated_by, &fact.updated_at, &fact.project]
        .map(|cell| escape_for_terminal_line(cell.as_deref().unwrap_or("–")));
    [
        escape_for_terminal_line(&fact.key),
        truncate_to_width(&escape_for_terminal_line(fact.value_text()), WIDEST_VALUE),
    ]
    .into_iter()
    .chain(about)
    .collect()
}
