//! `sophie tasks`: every task, the oldest first.

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::age_phrase;
use crate::base::vocabulary::Vocabulary;
use crate::cli::layout::{or_dash, print_table};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::{load_queue_and_warn, warn_of_stalls};
use crate::queue::context::Context;
use crate::queue::task::row::TaskRow;

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    let now = Timestamp::now();
    warn_of_stalls(&queue, out);
    let tasks = queue.task_rows();

    if out.json {
        out.print_json(&tasks)?;
    } else {
        let rows = tasks
            .iter()
            .map(|task| table_row(task, now, out.lang))
            .collect();
        print_table(&say!("cli.task_columns"), rows, &say!("cli.no_tasks"), out)?;
    }
    Ok(CommandOutcome::Yes)
}

fn table_row(task: &TaskRow, now: Timestamp, lang: Lang) -> Vec<String> {
    let progress = if task.unread {
        say!("header.unread_one")
    } else {
        task.progress.label()
    };
    vec![
        task.task_id.to_string(),
        progress.text(lang),
        or_dash(task.agent.as_ref()),
        age_phrase(task.created_at, now).text(lang),
        escape_for_terminal_line(&task.title),
    ]
}
