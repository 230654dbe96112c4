//! `eval`.

use serde_json::{Map, Value, json};

use super::out::{Answer, Out};
use crate::model::error::{Error, Result};
use crate::model::phrase::{Phrase, say};
use crate::model::text::visible_line;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::eval::{Evaluated, Grade};

#[derive(clap::Args)]
pub struct Args {
    /// The evals to run, by the name of their folder or file [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run only the routing and structure cases, which need no model
    #[arg(long)]
    quick: bool,
}

fn line(one: &Evaluated) -> Phrase {
    let scores = one.scores.iter().map(|(name, score)| format!("{name} {score}")).collect::<Vec<_>>().join(", ");
    let before = one.previous.filter(|before| before.status != one.mark.status);
    let parts = [
        one.mark.mean.map(|mean| Phrase::verbatim(format!("{mean:.2} ({scores})"))),
        one.change().map(|change| say!("eval.change", by = format!("{change:+.2}"))),
        before.map(|before| say!("eval.before", status = before.status.label())),
        one.why.clone(),
    ];
    Phrase::list(parts.into_iter().flatten().chain(one.usage.phrases()))
}

pub fn run(ops: &Ops, args: &Args, out: Out) -> Result<Answer> {
    let (mut results, mut grades, mut written) = (Vec::new(), Vec::new(), Ok(()));
    ops.evaluate(&args.names, args.quick, &mut |one| {
        let hint = one.why.as_ref().and_then(|why| why.hint(out.lang));
        if !out.json && written.is_ok() {
            let sign = ['✓', '✗', '!'][one.mark.status as usize];
            let text = format!("{sign} {}  {}", visible_line(&one.name), line(&one).text(out.lang));
            written = out.write(|to| writeln!(to, "{}{}", text.trim_end(), hint.iter().map(|hint| format!("\n    → {hint}")).collect::<String>()));
        }
        let scores: Map<String, Value> = one.scores.iter().map(|(name, score)| (name.clone(), (*score).into())).collect();
        results.push(json!({
            "name": one.name, "layer": one.layer, "status": one.mark.status, "mean": one.mark.mean, "scores": scores, "previous": one.previous,
            "change": one.change(), "message": one.why.as_ref().map(|why| why.text(out.lang)), "hint": hint, "usage": one.usage, "folder": one.folder,
        }));
        grades.push(one.mark.status);
    })?;
    written?;
    let [passed, failed, errors] = [Grade::Passed, Grade::Failed, Grade::Error]
        .map(|grade| grades.iter().filter(|known| **known == grade).count());
    let summary = if grades.is_empty() {
        say!("eval.none")
    } else {
        say!("eval.summary", passed = passed, failed = failed, errors = errors)
    };
    let counts = json!({ "passed": passed, "failed": failed, "error": errors });
    out.report(&json!({ "passed": failed + errors == 0, "counts": counts, "results": results }), &summary)?;
    match (errors, failed) {
        (0, 0) => Ok(Answer::Yes),
        (0, _) => Ok(Answer::No),
        (n, _) => Err(Error::invalid(say!("error.evals_broken", n = n))),
    }
}
