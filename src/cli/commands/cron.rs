//! `sophie cron list`, `show` and `run`: the schedules in `cron/` and their runs.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::ScheduleName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_to_width;
use crate::base::vocabulary::{ParsedWord, State};
use crate::cli::layout::{or_dash, print_table, short_cell};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::queue::context::Context;
use crate::queue::task::TaskProgress;
use crate::schedule::file::{ScheduleRun, ScheduledWork};
use crate::schedule::{
    LoadedSchedule, find_schedule, load_schedules, run_schedule_now, schedule_clock_now,
    schedule_run_attempt, schedule_run_label, schedule_run_progress,
};

const MAX_STATUS_WIDTH: usize = 30;
const MAX_TITLE_WIDTH: usize = 40;

#[derive(clap::Subcommand)]
#[command(defer = true)]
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

pub fn run(ctx: &Context, command: CronCommand, out: CliOutput) -> Result<CommandOutcome> {
    match command {
        CronCommand::List => list(ctx, out)?,
        CronCommand::Show { name } => show(ctx, &name, out)?,
        CronCommand::Run { name } => run_now(ctx, &name, out)?,
    }
    Ok(CommandOutcome::Yes)
}

fn list(ctx: &Context, out: CliOutput) -> Result<()> {
    let (schedules, problems) = load_schedules(ctx, schedule_clock_now());
    for problem in &problems {
        out.warn(&problem.phrase());
    }

    if out.json {
        let json: Vec<_> = schedules
            .iter()
            .map(|loaded| ScheduleJson::new(ctx, loaded, 1))
            .collect();
        return out.print_json(&json);
    }
    let rows = schedules
        .iter()
        .map(|loaded| schedule_row(ctx, loaded, out.lang))
        .collect();
    print_table(
        &say!("schedule.columns"),
        rows,
        &say!("vacant.schedule"),
        out,
    )
}

fn schedule_row(ctx: &Context, loaded: &LoadedSchedule, lang: Lang) -> Vec<String> {
    let schedule = &loaded.schedule;
    let next_run = loaded.next_due.map(|at| schedule.format_time(at));
    let last_run = loaded.history.runs.first().map(|run| {
        let status = truncate_to_width(&run_status(ctx, run, lang), MAX_STATUS_WIDTH);
        format!("{} {status}", schedule.format_time(run.due_at))
    });
    vec![
        loaded.name.to_string(),
        schedule.timing_key(),
        or_dash(next_run),
        or_dash(last_run),
        short_cell(schedule.work.title(), MAX_TITLE_WIDTH),
    ]
}

fn show(ctx: &Context, name: &str, out: CliOutput) -> Result<()> {
    let loaded = find_schedule(ctx, name)?;
    if out.json {
        return out.print_json(&ScheduleJson::new(ctx, &loaded, usize::MAX));
    }

    let mut rows = Vec::new();
    for run in &loaded.history.runs {
        rows.push(vec![
            loaded.schedule.format_time(run.due_at),
            run.missed.to_string(),
            or_dash(run.started_id()),
            run_status(ctx, run, out.lang),
        ]);
    }
    print_table(
        &say!("schedule.run_columns"),
        rows,
        &say!("schedule.no_runs"),
        out,
    )
}

fn run_now(ctx: &Context, name: &str, out: CliOutput) -> Result<()> {
    let run = run_schedule_now(ctx, name)?;
    let id = run.started_id().unwrap_or_default();
    out.print_result(&RunJson::new(ctx, &run), &say!("schedule.started", id = id))
}

/// The run's error if it has one, and otherwise how far its work has got.
fn run_status(ctx: &Context, run: &ScheduleRun, lang: Lang) -> String {
    let status = match &run.error {
        Some(error) => Some(Phrase::verbatim(error)),
        None => schedule_run_label(ctx, run),
    };
    or_dash(status.map(|status| status.text(lang)))
}

#[derive(Serialize)]
struct ScheduleJson<'a> {
    name: &'a ScheduleName,
    /// The cron expression.
    schedule: &'a str,
    timezone: &'a str,
    enabled: bool,
    task: Option<&'a str>,
    action: Option<&'a str>,
    next_run_at: Option<Timestamp>,
    /// The newest run comes first.
    runs: Vec<RunJson<'a>>,
}

impl<'a> ScheduleJson<'a> {
    fn new(ctx: &Context, loaded: &'a LoadedSchedule, max_runs: usize) -> Self {
        let schedule = &loaded.schedule;
        let (task, action) = match &schedule.work {
            ScheduledWork::Task { text, action, .. } => (Some(text.as_str()), action.as_deref()),
            ScheduledWork::Action(name) => (None, Some(name.as_str())),
        };
        let runs = loaded.history.runs.iter().take(max_runs);
        Self {
            name: &loaded.name,
            schedule: &schedule.expression,
            timezone: schedule.zone_name(),
            enabled: schedule.enabled,
            task,
            action,
            next_run_at: loaded.next_due,
            runs: runs.map(|run| RunJson::new(ctx, run)).collect(),
        }
    }
}

#[derive(Serialize)]
struct RunJson<'a> {
    #[serde(flatten)]
    run: &'a ScheduleRun,
    /// Set if the run started a task.
    progress: Option<TaskProgress>,
    /// Set if the run started an action.
    state: Option<ParsedWord<State>>,
}

impl<'a> RunJson<'a> {
    fn new(ctx: &Context, run: &'a ScheduleRun) -> Self {
        Self {
            run,
            progress: schedule_run_progress(ctx, run),
            state: schedule_run_attempt(ctx, run).and_then(|attempt| attempt.state()),
        }
    }
}
