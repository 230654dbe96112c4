//! `sophie pending`: the holds that wait for a person, the most urgent first.

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::age_phrase;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::attempt_digest;
use crate::cli::json::HoldJson;
use crate::cli::layout::{or_dash, print_table};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::{load_queue_and_warn, warn_of_stalls};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::hold::Hold;

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    warn_of_stalls(&queue, out);
    let items = queue.open_holds();
    let holds = items
        .iter()
        .filter_map(|item| Some((&item.attempt, item.hold.as_deref()?)));

    if out.json {
        let mut json = Vec::new();
        for (attempt, hold) in holds {
            let digest = attempt_digest(ctx, attempt);
            if let Err(error) = &digest {
                out.warn(&error.cause);
            }
            json.push(HoldJson::new(attempt, hold, digest.ok(), out.lang));
        }
        out.print_json(&json)?;
    } else {
        let now = Timestamp::now();
        let rows = holds
            .map(|(attempt, hold)| table_row(attempt, hold, now, out.lang))
            .collect();
        print_table(
            &say!("cli.pending_columns"),
            rows,
            &say!("cli.no_holds"),
            out,
        )?;
    }
    Ok(CommandOutcome::Yes)
}

fn table_row(attempt: &Attempt, hold: &Hold, now: Timestamp, lang: Lang) -> Vec<String> {
    let kind = if hold.is_escalated {
        say!("cli.escalated", kind = hold.kind.label())
    } else {
        hold.kind.label()
    };
    vec![
        hold.id.to_string(),
        kind.text(lang),
        or_dash(attempt.agent()),
        age_phrase(attempt.updated_at(), now).text(lang),
        escape_for_terminal_line(attempt.title()),
    ]
}
