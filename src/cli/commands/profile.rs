//! `sophie profile diff`, `deploy` and `import`: keep a Hermes profile's `SOUL.md` and its page in
//! the wiki the same.

use std::borrow::Cow;

use crossterm::style::Stylize;
use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::phrase::say;
use crate::base::text::escape_for_terminal;
use crate::cli::json::WriteResult;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::deploy_soul::propose_soul_deployment;
use crate::queue::context::Context;
use crate::wiki::gate::record::ArchiveCheckRecord;
use crate::wiki::soul::{SoulComparison, compare_soul, import_soul};

#[derive(clap::Subcommand)]
#[command(defer = true)]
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
        ProfileCommand::Diff(args) => diff(ctx, &args.name, out),
        ProfileCommand::Deploy(args) => deploy(ctx, &args.name, out),
        ProfileCommand::Import(args) => import(ctx, &args.name, out),
    }
}

fn diff(ctx: &Context, name: &str, out: CliOutput) -> Result<CommandOutcome> {
    let comparison = compare_soul(ctx, name)?;
    if out.json {
        out.print_json(&ComparisonJson::new(&comparison))?;
    } else {
        print_comparison(&comparison, out)?;
    }
    Ok(CommandOutcome::yes_if(comparison.diff.is_none()))
}

fn deploy(ctx: &Context, name: &str, out: CliOutput) -> Result<CommandOutcome> {
    let comparison = compare_soul(ctx, name)?;
    let proposal = propose_soul_deployment(ctx, &comparison)?;

    if out.json {
        let result = match &proposal {
            Some(proposal) if proposal.reused => WriteResult::Reused,
            Some(_) => WriteResult::Created,
            None => WriteResult::Unchanged,
        };
        out.print_json(&DeployJson {
            id: proposal.map(|proposal| proposal.id),
            result,
            comparison: ComparisonJson::new(&comparison),
        })?;
    } else {
        print_comparison(&comparison, out)?;
        if let Some(proposal) = &proposal {
            out.print_phrase(&say!("profile.held", id = &proposal.id))?;
        }
    }
    Ok(CommandOutcome::Yes)
}

fn import(ctx: &Context, name: &str, out: CliOutput) -> Result<CommandOutcome> {
    let (profile, page, record) = import_soul(ctx, name)?;
    for risk in record.risks() {
        out.warn(&risk);
    }
    let json = ImportJson {
        profile: &profile.name,
        path: profile.soul_path.to_string_lossy(),
        page: page.to_string_lossy(),
        archive: &record,
    };
    out.print_result(
        &json,
        &say!("profile.imported", page = page.display(), name = name),
    )?;
    Ok(CommandOutcome::Yes)
}

fn print_comparison(comparison: &SoulComparison, out: CliOutput) -> Result<()> {
    let Some(diff) = &comparison.diff else {
        let path = comparison.profile.soul_path.display();
        let page = comparison.page.display();
        return out.print_phrase(&say!("profile.same", path = path, page = page));
    };

    // The diff is escaped even in a pipe, since a person may read it through a pager. Tabs stay,
    // so that it is still a patch.
    let pieces: Vec<String> = diff.split('\t').map(escape_for_terminal).collect();
    let diff = pieces.join("\t");
    if out.use_colour() {
        out.print_lines(diff.lines().map(colour_diff_line))
    } else {
        out.print_lines(diff.lines())
    }
}

fn colour_diff_line(line: &str) -> String {
    match line.chars().next() {
        Some('+') => line.green().to_string(),
        Some('-') => line.red().to_string(),
        _ => line.to_owned(),
    }
}

#[derive(Serialize)]
struct ComparisonJson<'a> {
    profile: &'a str,
    path: Cow<'a, str>,
    page: Cow<'a, str>,
    same: bool,
    diff: Option<&'a str>,
    live_sha256: Option<Digest>,
    wiki_sha256: Digest,
}

impl<'a> ComparisonJson<'a> {
    fn new(comparison: &'a SoulComparison) -> Self {
        Self {
            profile: &comparison.profile.name,
            path: comparison.profile.soul_path.to_string_lossy(),
            page: comparison.page.to_string_lossy(),
            same: comparison.diff.is_none(),
            diff: comparison.diff.as_deref(),
            live_sha256: comparison.live_digest(),
            wiki_sha256: Digest::from_content(&comparison.page_text),
        }
    }
}

#[derive(Serialize)]
struct DeployJson<'a> {
    /// The request that waits for approval, unless there is nothing to deploy.
    id: Option<RequestId>,
    result: WriteResult,
    #[serde(flatten)]
    comparison: ComparisonJson<'a>,
}

#[derive(Serialize)]
struct ImportJson<'a> {
    profile: &'a str,
    path: Cow<'a, str>,
    page: Cow<'a, str>,
    archive: &'a ArchiveCheckRecord,
}
