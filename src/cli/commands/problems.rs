//! `sophie problems`: the files that cannot be read. It exits 0 whether or not there are any.

use crate::base::error::Result;
use crate::base::phrase::say;
use crate::cli::json::ProblemJson;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::setup::problems::workspace_problems;

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let problems = workspace_problems(ctx);
    if out.json {
        out.print_json(&ProblemJson::list(&problems, out.lang))?;
    } else if problems.is_empty() {
        out.print_phrase(&say!("cli.no_problems"))?;
    } else {
        let lines = problems
            .iter()
            .map(|problem| problem.phrase().text_with_hint(out.lang));
        out.print_lines(lines)?;
    }
    Ok(CommandOutcome::Yes)
}
