//! `sophie eval`: runs the evals in `evals/`, and prints each result as it comes.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::vocabulary::Vocabulary;
use crate::cli::layout::with_hint_below;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::config::usage::Usage;
use crate::evals::{EvalLayer, EvalResult, EvalScore, EvalStatus, run_evals};
use crate::queue::context::Context;

#[derive(clap::Args)]
pub struct EvalArgs {
    /// The evals to run, by the name of their folder or file [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run only the routing and structure cases, which need no model
    #[arg(long)]
    quick: bool,
}

/// Exits 1 if an eval has failed, and 2 if one could not be run.
pub fn run(ctx: &Context, args: EvalArgs, out: CliOutput) -> Result<CommandOutcome> {
    let mut results = Vec::new();
    let mut print_result = Ok(());
    run_evals(ctx, &args.names, args.quick, &mut |result| {
        if !out.json && print_result.is_ok() {
            print_result = out.print_line(result_line(&result, out.lang));
        }
        results.push(result);
    })?;
    print_result?;

    let counts = Counts::new(&results);
    let summary = if results.is_empty() {
        say!("eval.none")
    } else {
        say!(
            "eval.summary",
            passed = counts.passed,
            failed = counts.failed,
            errors = counts.error
        )
    };
    let json = EvalJson {
        passed: counts.failed == 0 && counts.error == 0,
        counts,
        results: results
            .iter()
            .map(|result| ResultJson::new(result, out.lang))
            .collect(),
    };
    out.print_result(&json, &summary)?;

    if counts.error > 0 {
        return Err(Error::invalid(say!("error.evals_broken", n = counts.error)));
    }
    Ok(CommandOutcome::yes_if(counts.failed == 0))
}

fn result_line(result: &EvalResult, lang: Lang) -> String {
    let sign = match result.score.status {
        EvalStatus::Passed => '✓',
        EvalStatus::Failed => '✗',
        EvalStatus::Error => '!',
    };
    let name = escape_for_terminal_line(&result.name);
    let line = format!("{sign} {name}  {}", describe_result(result).text(lang));
    with_hint_below(line.trim_end(), failure_hint(result, lang).as_deref())
}

/// The scores, what has changed since the last run, why the eval failed, and what it used.
fn describe_result(result: &EvalResult) -> Phrase {
    let mut parts = Vec::new();
    if let Some(mean) = result.score.mean {
        let scores: Vec<String> = result
            .dimension_scores
            .iter()
            .map(|(name, score)| format!("{name} {score}"))
            .collect();
        parts.push(Phrase::verbatim(format!(
            "{mean:.2} ({})",
            scores.join(", ")
        )));
    }
    if let Some(change) = result.mean_change() {
        parts.push(say!("eval.change", by = format!("{change:+.2}")));
    }
    if let Some(previous) = result.previous
        && previous.status != result.score.status
    {
        parts.push(say!("eval.before", status = previous.status.label()));
    }
    if let Some(reason) = &result.failure_reason {
        parts.push(reason.clone());
    }
    parts.extend(result.usage.phrases());
    Phrase::list(parts)
}

fn failure_hint(result: &EvalResult, lang: Lang) -> Option<String> {
    result.failure_reason.as_ref()?.hint(lang)
}

#[derive(Serialize)]
struct EvalJson<'a> {
    passed: bool,
    counts: Counts,
    results: Vec<ResultJson<'a>>,
}

/// How many evals have ended with each status.
#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    passed: usize,
    failed: usize,
    error: usize,
}

impl Counts {
    fn new(results: &[EvalResult]) -> Self {
        let mut counts = Self::default();
        for result in results {
            match result.score.status {
                EvalStatus::Passed => counts.passed += 1,
                EvalStatus::Failed => counts.failed += 1,
                EvalStatus::Error => counts.error += 1,
            }
        }
        counts
    }
}

#[derive(Serialize)]
struct ResultJson<'a> {
    name: &'a str,
    layer: EvalLayer,
    status: EvalStatus,
    mean: Option<f64>,
    /// The score of each dimension, under the name that the eval gives it.
    scores: Map<String, Value>,
    previous: Option<EvalScore>,
    change: Option<f64>,
    message: Option<String>,
    hint: Option<String>,
    usage: Usage,
    folder: Option<&'a Path>,
}

impl<'a> ResultJson<'a> {
    fn new(result: &'a EvalResult, lang: Lang) -> Self {
        let scores = result
            .dimension_scores
            .iter()
            .map(|(name, score)| (name.clone(), Value::from(*score)));
        Self {
            name: &result.name,
            layer: result.layer,
            status: result.score.status,
            mean: result.score.mean,
            scores: scores.collect(),
            previous: result.previous,
            change: result.mean_change(),
            message: result
                .failure_reason
                .as_ref()
                .map(|reason| reason.text(lang)),
            hint: failure_hint(result, lang),
            usage: result.usage,
            folder: result.folder.as_deref(),
        }
    }
}
