//! `init`, and its offer of the agents that it finds.

use std::io;
use std::path::Path;

use serde_json::json;

use super::out::{Answer, Out, table};
use crate::model::error::{At, Result};
use crate::model::phrase::say;
use crate::model::text::{clip, visible_line};
use crate::model::words::{Flag, Vocabulary};
use crate::ops::adopt::{self, Offer};
use crate::ops::init;
use crate::store::layout::REGISTRIES;

#[derive(clap::Args)]
pub struct Args {
    /// Enter the Hermes profiles and Claude Code agents that are found in the registry, without asking
    #[arg(long, conflicts_with = "no_agents")]
    add_agents: bool,
    /// Do not look for them
    #[arg(long)]
    no_agents: bool,
}

pub fn run(dir: &Path, args: &Args, may_ask: bool, out: Out) -> Result<Answer> {
    let made = init::init(dir, out.lang)?;
    let root = made.workspace.root();
    if made.watches_only {
        out.warn(&say!("cli.watches_only"));
    }
    made.unconfined.iter().for_each(|why| out.warn(&say!("sandbox.left_off", why = why.clone())));
    let offers = if args.no_agents { Vec::new() } else { adopt::offers(&made.workspace) };
    if !out.json {
        out.say(&if made.created.is_empty() {
            say!("cli.init_kept", dir = root.display())
        } else {
            say!("cli.init", dir = root.display())
        })?;
    }
    // A registry that was there is changed only on a person's word.
    let is_new = made.created.iter().any(|path| path == Path::new(REGISTRIES[0]));
    let is_offered = !offers.is_empty() && !out.json;
    is_offered.then(|| show(&offers, out)).transpose()?;
    let wanted = args.add_agents || if is_offered && may_ask { ask(out)? } else { is_new };
    let added = wanted && !offers.is_empty() && adopt::adopt(&made.workspace, &offers)?;
    match (is_offered, wanted, added) {
        (false, ..) if out.json => out.json(&json!({ "workspace": root.to_string_lossy(), "created": made.created, "agents": offers, "agents_added": added }))?,
        (false, ..) => {}
        (_, _, true) => out.say(&say!("offer.added", n = offers.len()))?,
        (_, false, _) => out.say(&say!("offer.left"))?,
        (_, true, false) => {
            out.say(&say!("offer.by_hand"))?;
            out.write(|to| offers.iter().try_for_each(|offer| writeln!(to, "- {}", visible_line(&adopt::one_line(&offer.entry())))))?;
        }
    }
    Ok(Answer::Yes)
}

fn show(offers: &[Offer], out: Out) -> Result<Answer> {
    let row = |offer: &Offer| {
        vec![
            offer.name.to_string(),
            offer.runner.to_owned(),
            clip(&visible_line(offer.description.as_deref().unwrap_or("–")), 56),
        ]
    };
    out.write(|to| writeln!(to))?;
    table(&say!("offer.columns"), offers.iter().map(row).collect(), &say!("offer.left"), out)
}

/// The end of input is a no.
fn ask(out: Out) -> Result<bool> {
    out.write(|to| write!(to, "{} ", say!("offer.ask").text(out.lang)))?;
    let mut line = String::new();
    let read = io::stdin().read_line(&mut line).at(Path::new("stdin"))?;
    Ok(read > 0 && (line.trim().is_empty() || line.trim() == "ㅛ" || Flag::spelt(line.trim()) == Some(Flag::True)))
}
