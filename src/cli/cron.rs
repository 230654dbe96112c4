//! `cron list`, `show` and `run`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::Result;
use crate::base::json::merge_objects;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{escape_for_terminal_line, truncate_to_width};
use crate::queue::context::Context;
use crate::schedule::file::{ScheduleRun, ScheduledWork};
use crate::schedule::{
    self, LoadedSchedule, find_schedule, load_schedules, run_schedule_now, schedule_run_attempt,
    schedule_run_label, schedule_run_progress,
};

#[derive(clap::Subcommand)]
pub enum CronCommand {
    /// List the schedules, with the next run and the last
    List,
    /// Show a schedule's runs, the newest first
    Show {
        /// Its file in cron/, without .toml
        name: String,
    },
    /// Run a schedule now, once
    Run {
        /// Its file in cron/, without .toml
        name: String,
    },
}

fn run_json(ctx: &Context, run: &ScheduleRun) -> Value {
    merge_objects(
        run,
        &json!({ "progress": schedule_run_progress(ctx, run), "state": schedule_run_attempt(ctx, run).and_then(|action| action.state()) }),
    )
}

fn schedule_json(
    ctx: &Context,
    LoadedSchedule {
        name,
        schedule,
        history,
        next_due: next,
        ..
    }: &LoadedSchedule,
    most: usize,
) -> Value {
    let (task, action) = match &schedule.work {
        ScheduledWork::Task { text, action, .. } => (Some(text), action.as_ref()),
        ScheduledWork::Action(name) => (None, Some(name)),
    };
    json!({
        "name": name, "schedule": schedule.expression, "timezone": schedule.zone_name(), "enabled": schedule.enabled, "task": task,
        "action": action, "next_run_at": next, "runs": history.runs.iter().take(most).map(|run| run_json(ctx, run)).collect::<Vec<_>>(),
    })
}

pub fn run(ctx: &Context, command: CronCommand, out: CliOutput) -> Result<CommandOutcome> {
    let standing = |run: &ScheduleRun| {
        let said = run
            .error
            .as_ref()
            .map(Phrase::verbatim)
            .or_else(|| schedule_run_label(ctx, run));
        said.map_or("–".into(), |said| said.text(out.lang))
    };
    let when = |one: &LoadedSchedule, at: Option<Timestamp>| {
        at.map_or("–".into(), |at| one.schedule.format_time(at))
    };
    match command {
        CronCommand::List => {
            let (all, problems) = load_schedules(ctx, schedule::schedule_clock_now());
            problems
                .iter()
                .for_each(|problem| out.warn(&problem.phrase()));
            if out.json {
                return out
                    .print_json(
                        &all.iter()
                            .map(|one| schedule_json(ctx, one, 1))
                            .collect::<Vec<_>>(),
                    )
                    .map(|()| CommandOutcome::Yes);
            }
            let row = |one: &LoadedSchedule| {
                let last = one.history.runs.first().map_or("–".into(), |run| {
                    format!(
                        "{} {}",
                        when(one, Some(run.due_at)),
                        truncate_to_width(&standing(run), 30)
                    )
                });
                vec![
                    one.name.to_string(),
                    one.schedule.timing_key(),
                    when(one, one.next_due),
                    last,
                    truncate_to_width(&escape_for_terminal_line(one.schedule.work.title()), 40),
                ]
            };
            print_table(
                &say!("schedule.columns"),
                all.iter().map(row).collect(),
                &say!("vacant.schedule"),
                out,
            )
        }
        CronCommand::Show { name } if out.json => out
            .print_json(&schedule_json(ctx, &find_schedule(ctx, &name)?, usize::MAX))
            .map(|()| CommandOutcome::Yes),
        CronCommand::Show { name } => {
            let one = find_schedule(ctx, &name)?;
            let row = |run: &ScheduleRun| {
                vec![
                    when(&one, Some(run.due_at)),
                    run.missed.to_string(),
                    run.started_id().unwrap_or("–").to_owned(),
                    standing(run),
                ]
            };
            print_table(
                &say!("schedule.run_columns"),
                one.history.runs.iter().map(row).collect(),
                &say!("schedule.no_runs"),
                out,
            )
        }
        CronCommand::Run { name } => {
            let run = run_schedule_now(ctx, &name)?;
            out.print_result(
                &run_json(ctx, &run),
                &say!(
                    "schedule.started",
                    id = run.started_id().unwrap_or_default()
                ),
            )
        }
    }
}
