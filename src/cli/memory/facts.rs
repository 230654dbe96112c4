//! `fact set`, `get`, `list` and `unset`.

use std::io::{self, IsTerminal};

use crate::cli::out::{Answer, Out, table};
use crate::memory::facts;
use crate::model::error::Result;
use crate::model::phrase::say;
use crate::model::text::{clip, visible, visible_line};
use crate::ops::Ops;

/// In columns. `fact get` gives all of a value.
const WIDEST_VALUE: usize = 60;

#[derive(clap::Subcommand)]
pub enum Fact {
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

pub fn fact(ops: &Ops, command: Fact, out: Out) -> Result<Answer> {
    match command {
        Fact::Set { key, value, project } => {
            let fact = ops.set_fact(&key, &value, project.as_deref())?;
            out.report(&fact, &say!("memory.fact_set", key = &fact.key))
        }
        Fact::Unset { key } => {
            let fact = ops.unset_fact(&key)?;
            if out.json {
                return print(&fact.json(), out);
            }
            out.report(&fact, &say!("memory.fact_unset", fact = fact.stated()))
        }
        Fact::Get { key } if out.json => print(&ops.fact(&key)?.json(), out),
        Fact::Get { key } => {
            let fact = ops.fact(&key)?;
            if io::stdout().is_terminal() { print(&visible(fact.text()), out) } else { print(fact.text(), out) }
        }
        Fact::List if out.json => {
            let facts: Vec<String> = ops.facts()?.iter().map(facts::Fact::json).collect();
            print(&format!("[{}]", facts.join(",")), out)
        }
        Fact::List => {
            table(&say!("memory.fact_columns"), ops.facts()?.iter().map(row).collect(), &say!("memory.no_facts"), out)
        }
    }
}

fn print(line: &str, out: Out) -> Result<Answer> {
    out.write(|to| writeln!(to, "{line}")).map(|()| Answer::Yes)
}

fn row(fact: &facts::Fact) -> Vec<String> {
    let about =
        [&fact.updated_by, &fact.updated_at, &fact.project].map(|cell| visible_line(cell.as_deref().unwrap_or("–")));
    [visible_line(&fact.key), clip(&visible_line(fact.text()), WIDEST_VALUE)].into_iter().chain(about).collect()
}
