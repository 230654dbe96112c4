//! `sophie check`: runs the evidence gate on one file, and exits 0 only if it passes.
//!
//! `text.rs` prints the gate's report for people. `json.rs` has its JSON, which `show` prints too.

pub mod json;
mod text;

use std::path::PathBuf;

use self::json::GateReportJson;
use self::text::ReportPrinter;
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::GateResult;
use crate::checks::check_file::{FileCheckOptions, check_file};
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::config::settings::{EvidenceSettings, JudgeChoice};
use crate::evidence::{GateMode, GateReport};
use crate::run::judge::{ConfiguredJudge, JudgeHome, JudgeLimits};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// A handoff page or packet; with --against, any document
    file: PathBuf,
    /// Skip the format stage, and check the cited claims of any Markdown file
    #[arg(long)]
    evidence_only: bool,
    /// Check every sentence and table row against this file or folder; no citations are needed
    #[arg(long, value_name = "PATH", num_args = 1..)]
    against: Vec<PathBuf>,
    /// What was asked for; its values count as given
    #[arg(long, value_name = "TEXT")]
    request: Option<String>,
    /// Check meaning too, with `local` or a runner of the workspace
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,
}

pub fn run(invocation: &Invocation, args: CheckArgs, out: CliOutput) -> Result<CommandOutcome> {
    let mode = if args.evidence_only {
        GateMode::EvidenceOnly
    } else {
        GateMode::Full
    };
    let options = FileCheckOptions {
        file: &args.file,
        mode,
        source_paths: &args.against,
        request: args.request.as_deref().unwrap_or_default(),
    };
    let report = match args.judge {
        Some(name) => check_with_judge(invocation, &options, &name.into(), out)?,
        None => check_file(invocation.base_dir(), &options, None)?,
    };

    if out.json {
        out.print_json(&GateReportJson::new(&report, out.lang))?;
    } else {
        out.write(|stdout| ReportPrinter::new(stdout, &args.file, out).print_report(&report))?;
    }
    Ok(CommandOutcome::yes_if(report.result == GateResult::Pass))
}

/// Refuses a judge that cannot be set up. One that fails later only leaves meaning unchecked.
fn check_with_judge(
    invocation: &Invocation,
    options: &FileCheckOptions,
    choice: &JudgeChoice,
    out: CliOutput,
) -> Result<GateReport> {
    let ctx = match invocation.open_workspace() {
        Ok(workspace) => Some(invocation.context_for(workspace)?),
        Err(_) => None,
    };
    let mut settings = &EvidenceSettings::default();
    if let Some(ctx) = &ctx {
        ctx.config.require_valid()?;
        settings = &ctx.config.settings.evidence;
    }
    let limits = JudgeLimits::from_settings(settings);
    let mut judge = ConfiguredJudge::new(choice, ctx.as_ref().map(JudgeHome::of), limits, out.lang);
    if let Some(problem) = judge.problem() {
        return Err(Error::invalid(problem.clone()));
    }

    let report = check_file(invocation.base_dir(), options, Some(&mut judge))?;
    let usage: Vec<Phrase> = judge.usage().phrases().collect();
    if !usage.is_empty() && !out.json {
        out.print_phrase(&say!("judge.cost", usage = Phrase::list(usage)))?;
    }
    Ok(report)
}
