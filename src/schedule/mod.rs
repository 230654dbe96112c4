//! Starting what the schedules in `cron/` call for.
//!
//! The id of what a run starts follows from the time that it was due. So a run that is cut off before
//! it is recorded is found again, and not made twice.

mod cron;
pub mod file;

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::error::{Error, FileProblem, ParseError, Result};
use crate::base::id::{GoalId, LaneName, RequestId, ScheduleName, TaskId};
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::base::{commit, read};
use crate::document::contract::Contract;
use crate::document::header::HeaderKey;
use crate::document::ticket::{Action, HubTicket, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::registrar::Registrar;
use crate::queue::task::{TaskProgress, task_progress};
use crate::task::submit::{Submission, submit_task};
use crate::workspace;
use crate::workspace::layout::CRON_DIR;
use file::{Schedule, ScheduleHistory, ScheduleRun, ScheduledWork};

const MOST_RUNS: usize = 100;
const LONGEST_NAME: usize = 60;

/// A schedule as it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadedSchedule {
    pub name: ScheduleName,
    pub path: PathBuf,
    pub schedule: Schedule,
    pub history: ScheduleHistory,
    /// In the past while a run is owed.
    pub next_due: Option<Timestamp>,
}

/// The clock that schedules go by. A test may set it, except in a release build.
pub fn schedule_clock_now() -> Timestamp {
    let set = std::env::var("SOPHIE_TEST_NOW")
        .ok()
        .filter(|_| cfg!(debug_assertions));
    set.and_then(|text| text.parse().ok())
        .unwrap_or_else(Timestamp::now)
}

fn history_file(name: &ScheduleName) -> PathBuf {
    Path::new(CRON_DIR)
        .join("runs")
        .join(format!("{name}.json"))
}

/// Those that can be read, and what is wrong with the others. Other programs' files there are left alone.
pub fn load_schedules(ctx: &Context, now: Timestamp) -> (Vec<LoadedSchedule>, Vec<FileProblem>) {
    let entries = fs::read_dir(ctx.workspace.abs(CRON_DIR))
        .into_iter()
        .flatten()
        .flatten();
    let mut paths: Vec<_> = entries
        .map(|entry| Path::new(CRON_DIR).join(entry.file_name()))
        .collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("toml"))
            && path
                .file_name()
                .is_some_and(|name| !name.to_string_lossy().starts_with('.'))
    });
    paths.sort();
    let (mut planned, mut problems) = (Vec::new(), Vec::new());
    for path in paths {
        match load_schedule(ctx, &path, now) {
            Ok(one) => {
                let failed = one
                    .history
                    .runs
                    .first()
                    .filter(|run| !run.skipped && one.schedule.enabled)
                    .and_then(|run| run.error.as_ref());
                problems.extend(failed.map(|error| {
                    ParseError::from(say!("error.not_scheduled", name = &one.name, error = error))
                        .in_file(path)
                }));
                if one.schedule.is_next_run_suppressed(one.history.after, now) {
                    let (until, file) = (
                        one.schedule.format_time(one.history.after),
                        history_file(&one.name),
                    );
                    let cause = say!(
                        "problem.silenced",
                        name = &one.name,
                        until = until,
                        file = file.display()
                    );
                    problems.push(ParseError::from(cause).in_file(file));
                }
                planned.push(one);
            }
            Err(problem) => problems.push(problem),
        }
    }
    (planned, problems)
}

fn load_schedule(
    ctx: &Context,
    path: &Path,
    now: Timestamp,
) -> Result<LoadedSchedule, FileProblem> {
    let text = |path: &Path| read::read_text(&ctx.workspace.abs(path));
    let read = || -> Result<_, ParseError> {
        let name = ScheduleName::new(&path.file_stem().unwrap_or_default().to_string_lossy())?;
        let schedule = Schedule::parse(&text(path)?.unwrap_or_default(), &TimeZone::system())?;
        match &schedule.work {
            _ if name.len() > LONGEST_NAME => {
                Err(say!("problem.long_schedule", most = LONGEST_NAME).into())
            }
            ScheduledWork::Action(action) => unattended_action(ctx, action)
                .map(|_| (name, schedule.clone()))
                .map_err(ParseError::from),
            ScheduledWork::Task {
                action: Some(action),
                ..
            } if !ctx.config.settings.actions.contains_key(action) => {
                Err(say!("doctor.no_action", name = action).into())
            }
            ScheduledWork::Task { text, to, .. } => Ok(ctx
                .config
                .router()
                .route(text, to.as_deref())
                .map(|_| (name, schedule.clone()))?),
        }
    };
    let (name, schedule) = read().map_err(|flaw| flaw.in_file(path))?;
    let parse = |text: String| -> Result<ScheduleHistory, ParseError> {
        Ok(serde_json::from_value(
            JsonObject::parse(&text)?.into_value(),
        )?)
    };
    let history = text(&history_file(&name)).and_then(|text| text.map(parse).transpose());
    let history = history
        .map_err(|flaw| flaw.in_file(history_file(&name)))?
        .unwrap_or_default();
    let after = if history.timing == schedule.timing_key() {
        history.after
    } else {
        history.after.max(now)
    };
    Ok(LoadedSchedule {
        next_due: schedule.next_occurrence(after).filter(|_| schedule.enabled),
        path: path.to_owned(),
        name,
        schedule,
        history,
    })
}

/// Anyone who can write a file can write a schedule, so only the settings can free an action from approval.
fn unattended_action(ctx: &Context, name: &str) -> Result<Action, Phrase> {
    let action = ctx
        .config
        .settings
        .actions
        .get(name)
        .filter(|action| action.unattended);
    action
        .map(|action| Action {
            name: name.to_owned(),
            command: action.command.to_argv(),
        })
        .ok_or_else(|| say!("problem.not_unattended", name = name))
}

/// Starts each that is due, once however many times it has missed. It says whether it has started any.
pub fn run_due_schedules(ctx: &Context, now: Timestamp) -> Result<bool> {
    let is_owed = |one: &LoadedSchedule| {
        one.history.timing != one.schedule.timing_key()
            || one.next_due.is_some_and(|next| next <= now)
    };
    if !load_schedules(ctx, now).0.iter().any(is_owed) {
        return Ok(false);
    }
    let _lock = FileLock::acquire(&ctx.workspace.abs(CRON_DIR))?;
    let mut started = false;
    for mut one in load_schedules(ctx, now).0.into_iter().filter(is_owed) {
        let is_new = std::mem::replace(&mut one.history.timing, one.schedule.timing_key())
            != one.schedule.timing_key();
        let due = one
            .schedule
            .latest_due(one.history.after, now)
            .filter(|_| !is_new);
        let run = due.map(|(due_at, missed)| ScheduleRun {
            missed,
            ..start_schedule_run(ctx, &one, due_at, now)
        });
        one.history.after = one.history.after.max(now);
        started |= run.is_some();
        save_schedule_history(ctx, one, run)?;
    }
    Ok(started)
}

/// One run besides those of the schedule.
pub fn run_schedule_now(ctx: &Context, name: &str) -> Result<ScheduleRun> {
    require_person()?;
    find_schedule(ctx, name)?;
    let _lock = FileLock::acquire(&ctx.workspace.abs(CRON_DIR))?;
    let one = find_schedule(ctx, name)?;
    let run = start_schedule_run(ctx, &one, schedule_clock_now(), schedule_clock_now());
    save_schedule_history(ctx, one, Some(run.clone()))?;
    run.error.as_ref().map_or(Ok(run.clone()), |error| {
        Err(Error::refused(say!(
            "error.not_scheduled",
            name = name,
            error = error
        )))
    })
}

pub fn find_schedule(ctx: &Context, name: &str) -> Result<LoadedSchedule> {
    let (all, problems) = load_schedules(ctx, schedule_clock_now());
    let is_it = |path: &Path| {
        path.file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case(name))
    };
    let broken = || {
        problems
            .into_iter()
            .find(|problem| is_it(&problem.path))
            .map(Error::from)
    };
    all.into_iter().find(|one| is_it(&one.path)).ok_or_else(|| {
        broken().unwrap_or_else(|| Error::invalid(say!("error.no_schedule", name = name)))
    })
}

fn save_schedule_history(
    ctx: &Context,
    LoadedSchedule {
        name, mut history, ..
    }: LoadedSchedule,
    run: Option<ScheduleRun>,
) -> Result<()> {
    history.runs.splice(..0, run);
    history.runs.truncate(MOST_RUNS);
    commit::replace_file(
        &ctx.workspace.abs(history_file(&name)),
        JsonObject::default().render_with_fields(&history),
    )
}

fn start_schedule_run(
    ctx: &Context,
    one: &LoadedSchedule,
    due_at: Timestamp,
    now: Timestamp,
) -> ScheduleRun {
    let mut run = ScheduleRun {
        due_at,
        started_at: now,
        ..ScheduleRun::default()
    };
    // In UTC, where no hour comes twice.
    let name = format!(
        "{}-{}-{}",
        due_at.strftime("%Y%m%d"),
        one.name,
        due_at.strftime("%H%M%S")
    );
    let last = one.history.runs.iter().find(|run| run.error.is_none());
    run.skipped = last.is_some_and(|last| is_schedule_run_active(ctx, last));
    let started = match &one.schedule.work {
        _ if run.skipped => Err(Error::refused(say!("schedule.overlaps"))),
        ScheduledWork::Action(action) => {
            queue_scheduled_action(ctx, &name, action).map(|id| run.request_id = Some(id))
        }
        ScheduledWork::Task {
            text,
            to,
            inputs,
            action,
        } => TaskId::new(&name).map_err(Error::invalid).and_then(|id| {
            if ctx.queue().task(&id)?.is_none() {
                let contract = Contract {
                    task_id: Some(id.clone()),
                    goal: text.clone(),
                    input_paths: inputs.clone(),
                    action: action.clone(),
                    request_source: Some("cron".into()),
                    requested_by: Some(one.path.display().to_string()),
                    ..Contract::default()
                };
                if let Some(path) = inputs
                    .iter()
                    .find(|path| ctx.workspace.resolve(path) == workspace::PathLookup::Outside)
                {
                    return Err(Error::invalid(say!("error.not_inside", path = path)));
                }
                submit_task(
                    ctx,
                    &Submission {
                        contract,
                        to: to.clone(),
                        ..Submission::default()
                    },
                )?;
            }
            run.task_id = Some(id);
            Ok(())
        }),
    };
    ScheduleRun {
        error: started.err().map(|error| error.cause.text(ctx.lang)),
        ..run
    }
}

fn queue_scheduled_action(ctx: &Context, name: &str, action: &str) -> Result<RequestId> {
    let (action, lane) = (
        unattended_action(ctx, action).map_err(Error::invalid)?,
        LaneName::main(),
    );
    let (goal, text) = (
        GoalId::new(name).map_err(Error::invalid)?,
        format!(
            "# {}\n",
            say!("schedule.title", name = &action.name).text(ctx.lang)
        ),
    );
    let ticket = serde_json::json!(HubTicket {
        part: TicketKind::Action(action),
        after: Vec::new()
    });
    Registrar::open(&ctx.workspace, &lane, &goal)?.write_exact_revision(
        1,
        None,
        &text,
        vec![(HeaderKey::Ticket, Some(ticket.to_string()))],
        true,
    )
}

pub fn schedule_run_attempt(ctx: &Context, run: &ScheduleRun) -> Option<Attempt> {
    Some(
        ctx.queue()
            .get(&Attempt {
                lane: Some(LaneName::main()),
                ..Attempt::new(run.request_id.clone()?)
            })
            .ok()?
            .attempt,
    )
}

pub fn schedule_run_progress(ctx: &Context, run: &ScheduleRun) -> Option<TaskProgress> {
    Some(task_progress(
        ctx.queue()
            .require_task(run.task_id.as_ref()?)
            .ok()?
            .items
            .iter(),
    ))
}

/// Work that waits for a person holds no later run back.
fn is_schedule_run_active(ctx: &Context, run: &ScheduleRun) -> bool {
    matches!(
        schedule_run_progress(ctx, run),
        Some(TaskProgress::Queued | TaskProgress::Running)
    ) || schedule_run_attempt(ctx, run)
        .is_some_and(|attempt| attempt.is_in_progress() || attempt.has_state(State::Queued))
}

/// How the work that a run has started stands now.
pub fn schedule_run_label(ctx: &Context, run: &ScheduleRun) -> Option<Phrase> {
    schedule_run_progress(ctx, run)
        .map(TaskProgress::label)
        .or_else(|| Some(schedule_run_attempt(ctx, run)?.state()?.label()))
}
