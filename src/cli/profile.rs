//! `sophie profile`.

use crossterm::style::Stylize;
use serde_json::{Value, json};

use super::out::{CliOutput, CommandOutcome};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::json::merge_objects;
use crate::base::phrase::say;
use crate::base::text::escape_for_terminal;
use crate::decision::deploy_soul::propose_soul_deployment;
use crate::queue::context::Context;
use crate::wiki::soul::{SoulComparison, compare_soul, import_soul};

#[derive(clap::Subcommand)]
pub enum ProfileCommand {
    /// Show what deploying the wiki's runtime-SOUL.md would change; exit 0 only if nothing
    Diff(ProfileNameArg),
    /// Raise a hold that shows the diff; approving it replaces the profile's SOUL.md
    Deploy(ProfileNameArg),
    /// Make the wiki's runtime-SOUL.md from the profile's SOUL.md, where there is none yet
    Import(ProfileNameArg),
}

#[derive(clap::Args)]
pub struct ProfileNameArg {
    /// An agent, or a Hermes profile
    name: String,
}

pub fn run(ctx: &Context, command: ProfileCommand, out: CliOutput) -> Result<CommandOutcome> {
    match command {
        ProfileCommand::Diff(ProfileNameArg { name }) => {
            let comparison = compare_soul(ctx, &name)?;
            if out.json {
                out.print_json(&comparison_json(&comparison))
            } else {
                print_diff(&comparison, out)
            }?;
            Ok(if comparison.diff.is_none() {
                CommandOutcome::Yes
            } else {
                CommandOutcome::No
            })
        }
        ProfileCommand::Deploy(ProfileNameArg { name }) => run_deploy(ctx, &name, out),
        ProfileCommand::Import(ProfileNameArg { name }) => {
            let (profile, page, record) = import_soul(ctx, &name)?;
            record.risks().iter().for_each(|risk| out.warn(risk));
            let (path, page) = (profile.soul_path.to_string_lossy(), page.to_string_lossy());
            let value =
                json!({ "profile": profile.name, "path": path, "page": page, "archive": record });
            out.print_result(&value, &say!("profile.imported", page = page, name = name))
        }
    }
}

fn run_deploy(ctx: &Context, name: &str, out: CliOutput) -> Result<CommandOutcome> {
    let comparison = compare_soul(ctx, name)?;
    let proposed = propose_soul_deployment(ctx, &comparison)?;
    let id = proposed.as_ref().map(|proposed| &proposed.id);
    if out.json {
        let result = proposed.as_ref().map_or("unchanged", |proposed| {
            if proposed.reused { "reused" } else { "created" }
        });
        let hold = json!({ "id": id, "result": result });
        out.print_json(&merge_objects(&hold, &comparison_json(&comparison)))?;
    } else {
        print_diff(&comparison, out)?;
        id.map(|id| out.print_phrase(&say!("profile.held", id = id)))
            .transpose()?;
    }
    Ok(CommandOutcome::Yes)
}

fn comparison_json(comparison: &SoulComparison) -> Value {
    let SoulComparison {
        profile,
        page,
        page_text: wanted,
        diff,
        ..
    } = comparison;
    json!({
        "profile": profile.name, "path": profile.soul_path.to_string_lossy(), "page": page.to_string_lossy(),
        "same": diff.is_none(), "diff": diff, "live_sha256": comparison.live_digest(), "wiki_sha256": Digest::from_content(wanted),
    })
}

fn print_diff(
    SoulComparison {
        profile,
        page,
        diff,
        ..
    }: &SoulComparison,
    out: CliOutput,
) -> Result<()> {
    let Some(diff) = diff else {
        return out.print_phrase(&say!(
            "profile.same",
            path = profile.soul_path.display(),
            page = page.display()
        ));
    };
    // A person may read it through a pager as well. A tab stays, so that it is still a patch.
    let (diff, coloured) = (
        diff.split('\t')
            .map(escape_for_terminal)
            .collect::<Vec<_>>()
            .join("\t"),
        out.use_colour(),
    );
    out.write(|to| {
        diff.lines()
            .try_for_each(|line| match line.chars().next().filter(|_| coloured) {
                Some('+') => writeln!(to, "{}", line.green()),
                Some('-') => writeln!(to, "{}", line.red()),
                _ => writeln!(to, "{line}"),
            })
    })
}
