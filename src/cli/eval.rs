//! `eval`.

use serde_json::{Map, Value, json};

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::vocabulary::Vocabulary;
use crate::evals::{EvalResult, EvalStatus, run_evals};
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

fn result_summary(one: &EvalResult) -> Phrase {
    let scores = one
        .dimension_scores
        .iter()
        .map(|(name, score)| format!("{name} {score}"))
        .collect::<Vec<_>>()
        .join(", ");
    let before = one
        .previous
        .filter(|before| before.status != one.score.status);
    let parts = [
        one.score
            .mean
            .map(|mean| Phrase::verbatim(format!("{mean:.2} ({scores})"))),
        one.mean_change()
            .map(|change| say!("eval.change", by = format!("{change:+.2}"))),
        before.map(|before| say!("eval.before", status = before.status.label())),
        one.failure_reason.clone(),
    ];
    Phrase::list(parts.into_iter().flatten().chain(one.usage.phrases()))
}

pub fn run(ctx: &Context, args: &EvalArgs, out: CliOutput) -> Result<CommandOutcome> {
    let (mut results, mut grades, mut written) = (Vec::new(), Vec::new(), Ok(()));
    run_evals(ctx, &args.names, args.quick, &mut |one| {
        let hint = one
            .failure_reason
            .as_ref()
            .and_then(|why| why.hint(out.lang));
        if !out.json && written.is_ok() {
            let sign = ['✓', '✗', '!'][one.score.status as usize];
            let text = format!(
                "{sign} {}  {}",
                escape_for_terminal_line(&one.name),
                result_summary(&one).text(out.lang)
            );
            written = out.write(|to| {
                writeln!(
                    to,
                    "{}{}",
                    text.trim_end(),
                    hint.iter()
                        .map(|hint| format!("\n    → {hint}"))
                        .collect::<String>()
                )
            });
        }
        let scores: Map<String, Value> = one
            .dimension_scores
            .iter()
            .map(|(name, score)| (name.clone(), (*score).into()))
            .collect();
        results.push(json!({
            "name": one.name, "layer": one.layer, "status": one.score.status, "mean": one.score.mean, "scores": scores, "previous": one.previous,
            "change": one.mean_change(), "message": one.failure_reason.as_ref().map(|why| why.text(out.lang)), "hint": hint, "usage": one.usage, "folder": one.folder,
        }));
        grades.push(one.score.status);
    })?;
    written?;
    let [passed, failed, errors] = [EvalStatus::Passed, EvalStatus::Failed, EvalStatus::Error]
        .map(|grade| grades.iter().filter(|known| **known == grade).count());
    let summary = if grades.is_empty() {
        say!("eval.none")
    } else {
        say!(
            "eval.summary",
            passed = passed,
            failed = failed,
            errors = errors
        )
    };
    let counts = json!({ "passed": passed, "failed": failed, "error": errors });
    out.print_result(
        &json!({ "passed": failed + errors == 0, "counts": counts, "results": results }),
        &summary,
    )?;
    match (errors, failed) {
        (0, 0) => Ok(CommandOutcome::Yes),
        (0, _) => Ok(CommandOutcome::No),
        (n, _) => Err(Error::invalid(say!("error.evals_broken", n = n))),
    }
}
