//! `cron list`, `show` and `run`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::out::{Answer, Out, table};
use crate::model::error::Result;
use crate::model::json::merged;
use crate::model::phrase::{Phrase, say};
use crate::model::schedule::{Run, Work};
use crate::model::text::{clip, visible_line};
use crate::ops::Ops;
use crate::ops::schedule::{self, Planned};

#[derive(clap::Subcommand)]
pub enum Command {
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

fn run_json(ops: &Ops, run: &Run) -> Value {
    merged(
        run,
        &json!({ "progress": ops.progress_of(run), "state": ops.attempt_of(run).and_then(|action| action.state()) }),
    )
}

fn json(ops: &Ops, Planned { name, schedule, history, next, .. }: &Planned, most: usize) -> Value {
    let (task, action) = match &schedule.work {
        Work::Task { text, action, .. } => (Some(text), action.as_ref()),
        Work::Action(name) => (None, Some(name)),
    };
    json!({
        "name": name, "schedule": schedule.expression, "timezone": schedule.zone_name(), "enabled": schedule.enabled, "task": task,
        "action": action, "next_run_at": next, "runs": history.runs.iter().take(most).map(|run| run_json(ops, run)).collect::<Vec<_>>(),
    })
}

pub fn run(ops: &Ops, command: Command, out: Out) -> Result<Answer> {
    let standing = |run: &Run| {
        let said = run.error.as_ref().map(Phrase::verbatim).or_else(|| ops.standing_of(run));
        said.map_or("–".into(), |said| said.text(out.lang))
    };
    let when = |one: &Planned, at: Option<Timestamp>| at.map_or("–".into(), |at| one.schedule.shown(at));
    match command {
        Command::List => {
            let (all, problems) = ops.schedules(schedule::now());
            problems.iter().for_each(|problem| out.warn(&problem.phrase()));
            if out.json {
                return out.json(&all.iter().map(|one| json(ops, one, 1)).collect::<Vec<_>>()).map(|()| Answer::Yes);
            }
            let row = |one: &Planned| {
                let last = one.history.runs.first().map_or("–".into(), |run| {
                    format!("{} {}", when(one, Some(run.due_at)), clip(&standing(run), 30))
                });
                vec![
                    one.name.to_string(),
                    one.schedule.timing(),
                    when(one, one.next),
                    last,
                    clip(&visible_line(one.schedule.work.title()), 40),
                ]
            };
            table(&say!("schedule.columns"), all.iter().map(row).collect(), &say!("vacant.schedule"), out)
        }
        Command::Show { name } if out.json => {
            out.json(&json(ops, &ops.schedule(&name)?, usize::MAX)).map(|()| Answer::Yes)
        }
        Command::Show { name } => {
            let one = ops.schedule(&name)?;
            let row = |run: &Run| {
                vec![
                    when(&one, Some(run.due_at)),
                    run.missed.to_string(),
                    run.started().unwrap_or("–").to_owned(),
                    standing(run),
                ]
            };
            table(
                &say!("schedule.run_columns"),
                one.history.runs.iter().map(row).collect(),
                &say!("schedule.no_runs"),
                out,
            )
        }
        Command::Run { name } => {
            let run = ops.run_schedule(&name)?;
            out.report(&run_json(ops, &run), &say!("schedule.started", id = run.started().unwrap_or_default()))
        }
    }
}
