//! `sophie dismiss`: clears holds, by id or by age, and releases nothing.

use std::time::Duration;

use super::decide::{DecisionJson, DecisionOptions, describe_decision, warn_if_undelivered};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::time::parse_duration;
use crate::cli::flags::clap_parser;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::decision::decide::{decide_and_apply, select_items_to_dismiss};
use crate::document::decision::DecisionVerb;
use crate::queue::context::Context;

#[derive(clap::Args)]
pub struct DismissArgs {
    /// The holds to clear
    #[arg(value_name = "ID", required_unless_present = "older_than")]
    ids: Vec<String>,
    /// Clear every hold of at least this age, such as 7d, unless it is escalated
    #[arg(long, value_name = "AGE", value_parser = clap_parser(parse_duration), conflicts_with_all = ["ids", "digest"])]
    older_than: Option<Duration>,
    #[command(flatten)]
    options: DecisionOptions,
}

/// Exits 1 if any hold was refused. Under `--json`, one id gives one object, as the other
/// decisions do. Several ids, or an age, give an array.
pub fn run(ctx: &Context, args: DismissArgs, out: CliOutput) -> Result<CommandOutcome> {
    let input = args.options.into_input(DecisionVerb::Dismiss);
    let has_one_id = args.ids.len() == 1;
    let mut decisions = Vec::new();
    let mut any_refused = false;

    for item in select_items_to_dismiss(ctx, &args.ids, args.older_than)? {
        let applied = match decide_and_apply(ctx, &item.attempt, &input) {
            Ok(applied) => applied,
            // A hold that someone else has just closed is no reason to leave the rest.
            Err(error) if error.is_refusal() && !has_one_id => {
                out.warn(&error.cause);
                any_refused = true;
                continue;
            }
            Err(error) => return Err(error),
        };
        warn_if_undelivered(&applied, out);
        decisions.push(DecisionJson::new(&applied));
        if !out.json {
            out.print_phrase(&describe_decision(&applied))?;
        }
    }

    if out.json {
        match decisions.as_slice() {
            [decision] if has_one_id => out.print_json(decision)?,
            _ => out.print_json(&decisions)?,
        }
    } else if decisions.is_empty() && !any_refused {
        out.print_phrase(&say!("cli.nothing_to_dismiss"))?;
    }
    Ok(CommandOutcome::yes_if(!any_refused))
}
