//! Reads the schedules in `cron/` with their histories, and checks them against the settings.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::file::{Schedule, ScheduleHistory, ScheduledWork};
use super::schedule_clock_now;
use crate::base::error::{Error, FileProblem, ParseError, Result};
use crate::base::id::ScheduleName;
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::read;
use crate::document::ticket::Action;
use crate::queue::context::Context;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::CRON_DIR;

/// A schedule's name becomes part of the id of each run.
const MAX_NAME_BYTES: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct LoadedSchedule {
    pub name: ScheduleName,
    pub path: PathBuf,
    pub schedule: Schedule,
    pub history: ScheduleHistory,
    /// This time is in the past while a run is overdue. None if the schedule is turned off.
    pub next_due: Option<Timestamp>,
}

/// Returns the schedules that can be read, and the problems of all. Files that are not TOML may be
/// other programs', and are left alone.
pub fn load_schedules(ctx: &Context, now: Timestamp) -> (Vec<LoadedSchedule>, Vec<FileProblem>) {
    let mut schedules = Vec::new();
    let mut problems = Vec::new();
    for path in list_schedule_files(&ctx.workspace) {
        match load_schedule(ctx, &path, now) {
            Ok(loaded) => {
                problems.extend(history_problems(&loaded, now));
                schedules.push(loaded);
            }
            Err(problem) => problems.push(problem),
        }
    }
    (schedules, problems)
}

/// Finds a schedule by its name, in any letter case. A schedule that cannot be read is an error.
pub fn find_schedule(ctx: &Context, name: &str) -> Result<LoadedSchedule> {
    let (schedules, problems) = load_schedules(ctx, schedule_clock_now());
    if let Some(loaded) = schedules
        .into_iter()
        .find(|loaded| has_stem(&loaded.path, name))
    {
        return Ok(loaded);
    }
    match problems
        .into_iter()
        .find(|problem| has_stem(&problem.path, name))
    {
        Some(problem) => Err(problem.into()),
        None => Err(Error::invalid(say!("error.no_schedule", name = name))),
    }
}

fn list_schedule_files(workspace: &Workspace) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(workspace.abs(CRON_DIR)) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries
        .flatten()
        .map(|entry| entry.file_name())
        .filter(|name| !name.to_string_lossy().starts_with('.'))
        .map(|name| Path::new(CRON_DIR).join(name))
        .filter(|path| has_toml_extension(path))
        .collect();
    paths.sort();
    paths
}

fn load_schedule(
    ctx: &Context,
    path: &Path,
    now: Timestamp,
) -> Result<LoadedSchedule, FileProblem> {
    let (name, schedule) = read_schedule_file(ctx, path).map_err(|error| error.in_file(path))?;
    let history = ctx
        .workspace
        .read_parsed_or_problem(history_file(&name), parse_history)?
        .unwrap_or_default();

    let next_due = if !schedule.enabled {
        None
    } else if history.timing == schedule.timing_key() {
        schedule.next_occurrence(history.after)
    } else {
        // The schedule is new or its times have changed, so no earlier time is made up for.
        schedule.next_occurrence(history.after.max(now))
    };
    Ok(LoadedSchedule {
        name,
        path: path.to_owned(),
        schedule,
        history,
        next_due,
    })
}

fn read_schedule_file(ctx: &Context, path: &Path) -> Result<(ScheduleName, Schedule), ParseError> {
    let name = ScheduleName::new(&path.file_stem().unwrap_or_default().to_string_lossy())?;
    let text = read::read_text(&ctx.workspace.abs(path))?.unwrap_or_default();
    let schedule = Schedule::parse(&text, &TimeZone::system())?;
    if name.len() > MAX_NAME_BYTES {
        return Err(say!("problem.long_schedule", most = MAX_NAME_BYTES).into());
    }
    check_work(&ctx.config, &schedule.work)?;
    Ok((name, schedule))
}

/// Checks that the action and the agent that the work names exist.
fn check_work(config: &Config, work: &ScheduledWork) -> Result<(), Phrase> {
    match work {
        ScheduledWork::Action(name) => {
            unattended_action(config, name)?;
        }
        ScheduledWork::Task {
            text, to, action, ..
        } => {
            if let Some(action) = action
                && !config.settings.actions.contains_key(action)
            {
                return Err(say!("doctor.no_action", name = action));
            }
            config.router().route(text, to.as_deref())?;
        }
    }
    Ok(())
}

/// Returns the action if the settings let it run without an approval. A schedule cannot grant that
/// itself, because anyone who can write a file can write a schedule.
pub(super) fn unattended_action(config: &Config, name: &str) -> Result<Action, Phrase> {
    match config.settings.actions.get(name) {
        Some(action) if action.unattended => Ok(Action {
            name: name.to_owned(),
            command: action.command.to_argv(),
        }),
        _ => Err(say!("problem.not_unattended", name = name)),
    }
}

fn parse_history(text: &str) -> Result<ScheduleHistory, ParseError> {
    let json = JsonObject::parse(text)?.into_value();
    Ok(serde_json::from_value(json)?)
}

/// Reports a last run that failed to start, and a next run that a clock change will suppress.
fn history_problems(loaded: &LoadedSchedule, now: Timestamp) -> Vec<FileProblem> {
    let LoadedSchedule {
        name,
        schedule,
        history,
        ..
    } = loaded;
    let mut problems = Vec::new();
    if schedule.enabled
        && let Some(last_run) = history.runs.first()
        && !last_run.skipped
        && let Some(error) = &last_run.error
    {
        let cause = say!("error.not_scheduled", name = name, error = error);
        problems.push(ParseError::from(cause).in_file(&loaded.path));
    }
    if schedule.is_next_run_suppressed(history.after, now) {
        let file = history_file(name);
        let cause = say!(
            "problem.silenced",
            name = name,
            until = schedule.format_time(history.after),
            file = file.display()
        );
        problems.push(ParseError::from(cause).in_file(file));
    }
    problems
}

pub(super) fn history_file(name: &ScheduleName) -> PathBuf {
    Path::new(CRON_DIR)
        .join("runs")
        .join(format!("{name}.json"))
}

pub fn has_toml_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn has_stem(path: &Path, name: &str) -> bool {
    path.file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case(name))
}
