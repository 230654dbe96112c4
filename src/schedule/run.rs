//! Starts the runs of schedules, records them, and tells how the work that they started stands.
//!
//! The id of what a run starts follows from the time at which it was due. So if Sophie dies before
//! it has recorded a run, the next try finds the same work and does not start it twice.

use jiff::Timestamp;
use tracing::{info, warn};

use super::file::{ScheduleRun, ScheduledWork};
use super::load::{LoadedSchedule, find_schedule, history_file, load_schedules, unattended_action};
use super::schedule_clock_now;
use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::id::{GoalId, LaneName, RequestId, TaskId};
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{State, Vocabulary};
use crate::document::contract::Contract;
use crate::document::header::HeaderKey;
use crate::document::ticket::{HubTicket, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::registrar::Registrar;
use crate::queue::task::{TaskProgress, task_progress};
use crate::task::submit::{Submission, submit_task};
use crate::workspace::layout::CRON_DIR;
use crate::workspace::{PathLookup, Workspace};

/// How many runs a schedule's history keeps.
const MAX_RUNS: usize = 100;

/// Runs each schedule that is due, once however many times it has missed. Returns whether any ran.
pub fn run_due_schedules(ctx: &Context, now: Timestamp) -> Result<bool> {
    if schedules_to_update(ctx, now).is_empty() {
        return Ok(false);
    }
    // The schedules are read again under the lock, because another dispatcher may have run them.
    let _lock = FileLock::acquire(&ctx.workspace.abs(CRON_DIR))?;
    let mut has_run_any = false;
    for mut loaded in schedules_to_update(ctx, now) {
        if has_new_timing(&loaded) {
            loaded.history.timing = loaded.schedule.timing_key();
        } else if let Some(due) = loaded.schedule.latest_due(loaded.history.after, now) {
            let mut run = start_run(ctx, &loaded, due.at, now);
            run.missed = due.missed;
            loaded.history.runs.insert(0, run);
            has_run_any = true;
        }
        loaded.history.after = loaded.history.after.max(now);
        save_history(&ctx.workspace, loaded)?;
    }
    Ok(has_run_any)
}

/// Runs a schedule once, in addition to its regular runs.
pub fn run_schedule_now(ctx: &Context, name: &str) -> Result<ScheduleRun> {
    require_person()?;
    // An unknown name is reported before the lock is taken, which fails if `cron/` does not exist.
    find_schedule(ctx, name)?;
    let _lock = FileLock::acquire(&ctx.workspace.abs(CRON_DIR))?;
    let mut loaded = find_schedule(ctx, name)?;

    let run = start_run(ctx, &loaded, schedule_clock_now(), schedule_clock_now());
    loaded.history.runs.insert(0, run.clone());
    save_history(&ctx.workspace, loaded)?;
    if let Some(error) = &run.error {
        let cause = say!("error.not_scheduled", name = name, error = error);
        return Err(Error::refused(cause));
    }
    Ok(run)
}

/// The schedules that are due, and those whose history does not know their times yet.
fn schedules_to_update(ctx: &Context, now: Timestamp) -> Vec<LoadedSchedule> {
    let (mut schedules, _) = load_schedules(ctx, now);
    schedules
        .retain(|loaded| has_new_timing(loaded) || loaded.next_due.is_some_and(|at| at <= now));
    schedules
}

fn has_new_timing(loaded: &LoadedSchedule) -> bool {
    loaded.history.timing != loaded.schedule.timing_key()
}

fn save_history(workspace: &Workspace, mut loaded: LoadedSchedule) -> Result<()> {
    loaded.history.runs.truncate(MAX_RUNS);
    let text = JsonObject::default().render_with_fields(&loaded.history);
    commit::replace_file(&workspace.abs(history_file(&loaded.name)), text)
}

/// Starts the schedule's work, unless its last run is still going. The record that is returned
/// holds the error if nothing was started.
fn start_run(
    ctx: &Context,
    loaded: &LoadedSchedule,
    due_at: Timestamp,
    now: Timestamp,
) -> ScheduleRun {
    let mut run = ScheduleRun {
        due_at,
        started_at: now,
        ..ScheduleRun::default()
    };
    let schedule = &loaded.name;

    let last_started = loaded.history.runs.iter().find(|run| run.error.is_none());
    if last_started.is_some_and(|last| is_run_active(ctx, last)) {
        info!(%schedule, %due_at, "schedule skipped, because its last run is still going");
        run.skipped = true;
        run.error = Some(say!("schedule.overlaps").text(ctx.lang));
        return run;
    }

    match start_work(ctx, loaded, &mut run) {
        Ok(()) => info!(%schedule, %due_at, id = run.started_id(), "schedule fired"),
        Err(error) => {
            warn!(%schedule, %due_at, %error, "schedule could not start its work");
            run.error = Some(error.cause.text(ctx.lang));
        }
    }
    run
}

/// Queues the action or submits the task, and puts its id in `run`.
fn start_work(ctx: &Context, loaded: &LoadedSchedule, run: &mut ScheduleRun) -> Result<()> {
    // The time in the id is in UTC, where no hour comes twice.
    let date = run.due_at.strftime("%Y%m%d");
    let time = run.due_at.strftime("%H%M%S");
    let id = format!("{date}-{}-{time}", loaded.name);

    match &loaded.schedule.work {
        ScheduledWork::Action(action) => run.request_id = Some(queue_action(ctx, &id, action)?),
        ScheduledWork::Task {
            text,
            to,
            inputs,
            action,
        } => {
            let id = TaskId::new(&id).map_err(Error::invalid)?;
            if ctx.queue().task(&id)?.is_none() {
                require_inside(&ctx.workspace, inputs)?;
                let contract = Contract {
                    task_id: Some(id.clone()),
                    goal: text.clone(),
                    input_paths: inputs.clone(),
                    action: action.clone(),
                    request_source: Some("cron".into()),
                    requested_by: Some(loaded.path.display().to_string()),
                    ..Contract::default()
                };
                let submission = Submission {
                    contract,
                    to: to.clone(),
                    ..Submission::default()
                };
                submit_task(ctx, &submission)?;
            }
            run.task_id = Some(id);
        }
    }
    Ok(())
}

fn require_inside(workspace: &Workspace, paths: &[String]) -> Result<()> {
    for path in paths {
        if workspace.resolve(path) == PathLookup::Outside {
            return Err(Error::invalid(say!("error.not_inside", path = path)));
        }
    }
    Ok(())
}

/// Queues the action as the first revision of `goal`.
fn queue_action(ctx: &Context, goal: &str, action_name: &str) -> Result<RequestId> {
    let action = unattended_action(&ctx.config, action_name).map_err(Error::invalid)?;
    let goal = GoalId::new(goal).map_err(Error::invalid)?;
    let title = say!("schedule.title", name = &action.name).text(ctx.lang);
    let ticket = serde_json::json!(HubTicket {
        part: TicketKind::Action(action),
        after: Vec::new()
    });
    let header = vec![(HeaderKey::Ticket, Some(ticket.to_string()))];

    let lane = LaneName::main();
    let registrar = Registrar::open(&ctx.workspace, &lane, &goal)?;
    registrar.write_exact_revision(1, None, &format!("# {title}\n"), header, true)
}

/// Whether the run's work is queued or running. Work that waits for a person holds no run back.
fn is_run_active(ctx: &Context, run: &ScheduleRun) -> bool {
    if let Some(TaskProgress::Queued | TaskProgress::Running) = schedule_run_progress(ctx, run) {
        return true;
    }
    schedule_run_attempt(ctx, run)
        .is_some_and(|attempt| attempt.is_in_progress() || attempt.has_state(State::Queued))
}

/// The attempt of the action that the run has started, if it has started an action.
pub fn schedule_run_attempt(ctx: &Context, run: &ScheduleRun) -> Option<Attempt> {
    let wanted = Attempt {
        lane: Some(LaneName::main()),
        ..Attempt::new(run.request_id.clone()?)
    };
    let item = ctx.queue().get(&wanted).ok()?;
    Some(item.attempt)
}

/// The progress of the task that the run has started, if it has started a task.
pub fn schedule_run_progress(ctx: &Context, run: &ScheduleRun) -> Option<TaskProgress> {
    let task = ctx.queue().require_task(run.task_id.as_ref()?).ok()?;
    Some(task_progress(task.items.iter()))
}

/// The word for how the run's task or action stands.
pub fn schedule_run_label(ctx: &Context, run: &ScheduleRun) -> Option<Phrase> {
    if let Some(progress) = schedule_run_progress(ctx, run) {
        return Some(progress.label());
    }
    let state = schedule_run_attempt(ctx, run)?.state()?;
    Some(state.label())
}
