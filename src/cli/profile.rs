//! `sophie profile`.

use crossterm::style::Stylize;
use serde_json::{Value, json};

use super::out::{Answer, Out};
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::json::merged;
use crate::model::phrase::say;
use crate::model::text::visible;
use crate::ops::Ops;
use crate::ops::profile::Comparison;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what deploying the wiki's runtime-SOUL.md would change; exit 0 only if nothing
    Diff(Name),
    /// Raise a hold that shows the diff; approving it replaces the profile's SOUL.md
    Deploy(Name),
    /// Make the wiki's runtime-SOUL.md from the profile's SOUL.md, where there is none yet
    Import(Name),
}

#[derive(clap::Args)]
pub struct Name {
    /// An agent, or a Hermes profile
    name: String,
}

pub fn run(ops: &Ops, command: Command, out: Out) -> Result<Answer> {
    match command {
        Command::Diff(Name { name }) => {
            let comparison = ops.compare_soul(&name)?;
            if out.json { out.json(&as_json(&comparison)) } else { print(&comparison, out) }?;
            Ok(if comparison.diff.is_none() { Answer::Yes } else { Answer::No })
        }
        Command::Deploy(Name { name }) => deploy(ops, &name, out),
        Command::Import(Name { name }) => {
            let (profile, page, record) = ops.import_soul(&name)?;
            record.risks().iter().for_each(|risk| out.warn(risk));
            let (path, page) = (profile.path.to_string_lossy(), page.to_string_lossy());
            let value = json!({ "profile": profile.name, "path": path, "page": page, "archive": record });
            out.report(&value, &say!("profile.imported", page = page, name = name))
        }
    }
}

fn deploy(ops: &Ops, name: &str, out: Out) -> Result<Answer> {
    let comparison = ops.compare_soul(name)?;
    let proposed = ops.propose_soul(&comparison)?;
    let id = proposed.as_ref().map(|proposed| &proposed.id);
    if out.json {
        let result =
            proposed.as_ref().map_or("unchanged", |proposed| if proposed.reused { "reused" } else { "created" });
        let hold = json!({ "id": id, "result": result });
        out.json(&merged(&hold, &as_json(&comparison)))?;
    } else {
        print(&comparison, out)?;
        id.map(|id| out.say(&say!("profile.held", id = id))).transpose()?;
    }
    Ok(Answer::Yes)
}

fn as_json(comparison: &Comparison) -> Value {
    let Comparison { profile, page, wanted, diff, .. } = comparison;
    json!({
        "profile": profile.name, "path": profile.path.to_string_lossy(), "page": page.to_string_lossy(),
        "same": diff.is_none(), "diff": diff, "live_sha256": comparison.live_digest(), "wiki_sha256": Digest::of(wanted),
    })
}

fn print(Comparison { profile, page, diff, .. }: &Comparison, out: Out) -> Result<()> {
    let Some(diff) = diff else {
        return out.say(&say!("profile.same", path = profile.path.display(), page = page.display()));
    };
    // A person may read it through a pager as well. A tab stays, so that it is still a patch.
    let (diff, coloured) = (diff.split('\t').map(visible).collect::<Vec<_>>().join("\t"), out.coloured());
    out.write(|to| {
        diff.lines().try_for_each(|line| match line.chars().next().filter(|_| coloured) {
            Some('+') => writeln!(to, "{}", line.green()),
            Some('-') => writeln!(to, "{}", line.red()),
            _ => writeln!(to, "{line}"),
        })
    })
}
