//! `init`, and its offer of the agents that it finds.

use std::io;
use std::path::Path;

use serde_json::json;

use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::{IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::text::{escape_for_terminal_line, truncate_to_width};
use crate::base::vocabulary::{BoolWord, Vocabulary};
use crate::setup::adopt::{self, AdoptableAgent};
use crate::setup::init;
use crate::workspace::layout::REGISTRY_FILES;

#[derive(clap::Args)]
pub struct InitArgs {
    /// Enter the Hermes profiles and Claude Code agents that are found in the registry, without asking
    #[arg(long, conflicts_with = "no_agents")]
    add_agents: bool,
    /// Do not look for them
    #[arg(long)]
    no_agents: bool,
}

pub fn run(dir: &Path, args: &InitArgs, may_ask: bool, out: CliOutput) -> Result<CommandOutcome> {
    let made = init::init_workspace(dir, out.lang)?;
    let root = made.workspace.root();
    if made.watches_only {
        out.warn(&say!("cli.watches_only"));
    }
    made.sandbox_off_reason
        .iter()
        .for_each(|why| out.warn(&say!("sandbox.left_off", why = why.clone())));
    let offers = if args.no_agents {
        Vec::new()
    } else {
        adopt::find_adoptable_agents(&made.workspace)
    };
    if !out.json {
        out.print_phrase(&if made.created.is_empty() {
            say!("cli.init_kept", dir = root.display())
        } else {
            say!("cli.init", dir = root.display())
        })?;
    }
    // A registry that was there is changed only on a person's word.
    let is_new = made
        .created
        .iter()
        .any(|path| path == Path::new(REGISTRY_FILES[0]));
    let is_offered = !offers.is_empty() && !out.json;
    is_offered
        .then(|| print_found_agents(&offers, out))
        .transpose()?;
    let wanted = args.add_agents
        || if is_offered && may_ask {
            confirm_add_agents(out)?
        } else {
            is_new
        };
    let added = wanted && !offers.is_empty() && adopt::adopt_agents(&made.workspace, &offers)?;
    match (is_offered, wanted, added) {
        (false, ..) if out.json => out.print_json(&json!({ "workspace": root.to_string_lossy(), "created": made.created, "agents": offers, "agents_added": added }))?,
        (false, ..) => {}
        (_, _, true) => out.print_phrase(&say!("offer.added", n = offers.len()))?,
        (_, false, _) => out.print_phrase(&say!("offer.left"))?,
        (_, true, false) => {
            out.print_phrase(&say!("offer.by_hand"))?;
            out.write(|to| offers.iter().try_for_each(|offer| writeln!(to, "- {}", escape_for_terminal_line(&adopt::json_on_one_line(&offer.registry_entry())))))?;
        }
    }
    Ok(CommandOutcome::Yes)
}

fn print_found_agents(offers: &[AdoptableAgent], out: CliOutput) -> Result<CommandOutcome> {
    let row = |offer: &AdoptableAgent| {
        vec![
            offer.name.to_string(),
            offer.runner.to_owned(),
            truncate_to_width(
                &escape_for_terminal_line(offer.description.as_deref().unwrap_or("–")),
                56,
            ),
        ]
    };
    out.write(|to| writeln!(to))?;
    print_table(
        &say!("offer.columns"),
        offers.iter().map(row).collect(),
        &say!("offer.left"),
        out,
    )
}

/// The end of input is a no.
fn confirm_add_agents(out: CliOutput) -> Result<bool> {
    out.write(|to| write!(to, "{} ", say!("offer.ask").text(out.lang)))?;
    let mut line = String::new();
    let read = io::stdin().read_line(&mut line).at(Path::new("stdin"))?;
    Ok(read > 0
        && (line.trim().is_empty()
            || line.trim() == "ㅛ"
            || BoolWord::spelt(line.trim()) == Some(BoolWord::True)))
}
