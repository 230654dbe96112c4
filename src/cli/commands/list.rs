//! `sophie list`: every attempt, the oldest first.

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::age_phrase;
use crate::base::vocabulary::{ParsedWord, State};
use crate::cli::layout::{DASH, print_table};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::load_queue_and_warn;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::index::ListRow;

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    if out.json {
        queue.with_list_rows(|rows| print_json_array(rows, out))?;
        return Ok(CommandOutcome::Yes);
    }

    let mut attempts: Vec<&Attempt> = queue
        .all()
        .map(|item| &item.attempt)
        .filter(|attempt| !attempt.is_hub_record())
        .collect();
    attempts.sort_by_cached_key(|attempt| (attempt.created_at(), &attempt.id));
    let now = Timestamp::now();
    let rows = attempts
        .iter()
        .map(|attempt| table_row(attempt, now, out.lang))
        .collect();
    print_table(
        &say!("cli.list_columns"),
        rows,
        &say!("cli.no_attempts"),
        out,
    )?;
    Ok(CommandOutcome::Yes)
}

fn print_json_array(rows: &[ListRow], out: CliOutput) -> Result<()> {
    out.write(|stdout| {
        write!(stdout, "[")?;
        for (index, row) in rows.iter().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            write!(stdout, "{separator}{}", row.json)?;
        }
        writeln!(stdout, "]")
    })
}

fn table_row(attempt: &Attempt, now: Timestamp, lang: Lang) -> Vec<String> {
    let cell = |phrase: Option<Phrase>| match phrase {
        Some(phrase) => phrase.text(lang),
        None => DASH.to_owned(),
    };
    let status = if attempt.has_state(State::Failed) {
        attempt.telling_status()
    } else {
        attempt.status()
    };
    let exit = attempt.exit();
    let exit_status = exit.nonzero_status().or(exit.exit_code);
    vec![
        attempt.id.to_string(),
        cell(attempt.state_label()),
        cell(status.map(ParsedWord::label)),
        cell(attempt.verdict_label()),
        cell(exit_status.map(Phrase::verbatim)),
        cell(attempt.agent().map(Phrase::verbatim)),
        age_phrase(attempt.updated_at(), now).text(lang),
        escape_for_terminal_line(attempt.title()),
    ]
}
