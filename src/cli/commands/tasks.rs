//! `sophie tasks`: every task, the oldest first.
//!
//! A task is listed from its intake record, which is the attempt that holds its contract.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::{AgentName, RouteId, TaskId};
use crate::base::phrase::{Lang, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::age_phrase;
use crate::base::vocabulary::Vocabulary;
use crate::cli::layout::{or_dash, print_table};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::warnings::{load_queue_and_warn, warn_of_stalls};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::overview::list_tasks;
use crate::queue::task::TaskProgress;

#[derive(Serialize)]
struct TaskJson<'a> {
    task_id: Option<&'a TaskId>,
    progress: TaskProgress,
    unread: bool,
    title: &'a str,
    agent: Option<&'a AgentName>,
    route: Option<&'a RouteId>,
    created_at: Timestamp,
}

pub fn run(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let queue = load_queue_and_warn(ctx, out);
    let now = Timestamp::now();
    warn_of_stalls(&queue, out);
    let tasks: Vec<TaskJson> = list_tasks(&queue)
        .into_iter()
        .map(|(intake, progress)| TaskJson::new(intake, progress))
        .collect();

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

impl<'a> TaskJson<'a> {
    fn new(intake: &'a Attempt, progress: TaskProgress) -> Self {
        Self {
            task_id: intake.task(),
            progress,
            unread: intake.is_unread(),
            title: intake.title(),
            agent: intake.agent(),
            route: intake
                .parsed_request()
                .and_then(|request| request.route.as_ref()),
            created_at: intake.created_at(),
        }
    }
}

fn table_row(task: &TaskJson, now: Timestamp, lang: Lang) -> Vec<String> {
    let progress = if task.unread {
        say!("header.unread_one")
    } else {
        task.progress.label()
    };
    vec![
        task.task_id.map(ToString::to_string).unwrap_or_default(),
        progress.text(lang),
        or_dash(task.agent),
        age_phrase(task.created_at, now).text(lang),
        escape_for_terminal_line(task.title),
    ]
}
