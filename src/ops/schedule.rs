//! Starting what the schedules in `cron/` call for.
//!
//! The id of what a run starts follows from the time that it was due. So a run that is cut off before
//! it is recorded is found again, and not made twice.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::task::Submission;
use super::{Ops, require_person};
use crate::hub::task::{Progress, progress};
use crate::model::attempt::Attempt;
use crate::model::contract::Contract;
use crate::model::error::{Error, Flaw, Problem, Result};
use crate::model::header::Key;
use crate::model::id::{GoalId, LaneName, RequestId, ScheduleName, TaskId};
use crate::model::json::Object;
use crate::model::phrase::{Phrase, say};
use crate::model::schedule::{History, Run, Schedule, Work};
use crate::model::ticket::{Action, Part, Ticket};
use crate::model::words::{State, Vocabulary};
use crate::store::layout::CRON;
use crate::store::lock::Lock;
use crate::store::registrar::Desk;
use crate::store::{self, commit};

const MOST_RUNS: usize = 100;
const LONGEST_NAME: usize = 60;

/// A schedule as it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Planned {
    pub name: ScheduleName,
    pub path: PathBuf,
    pub schedule: Schedule,
    pub history: History,
    /// In the past while a run is owed.
    pub next: Option<Timestamp>,
}

/// The clock that schedules go by. A test may set it, except in a release build.
pub fn now() -> Timestamp {
    let set = std::env::var("SOPHIE_TEST_NOW").ok().filter(|_| cfg!(debug_assertions));
    set.and_then(|text| text.parse().ok()).unwrap_or_else(Timestamp::now)
}

fn history_file(name: &ScheduleName) -> PathBuf {
    Path::new(CRON).join("runs").join(format!("{name}.json"))
}

impl Ops {
    /// Those that can be read, and what is wrong with the others. Other programs' files there are left alone.
    pub fn schedules(&self, now: Timestamp) -> (Vec<Planned>, Vec<Problem>) {
        let entries = fs::read_dir(self.workspace.abs(CRON)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| Path::new(CRON).join(entry.file_name())).collect();
        paths.retain(|path| {
            path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
                && path.file_name().is_some_and(|name| !name.to_string_lossy().starts_with('.'))
        });
        paths.sort();
        let (mut planned, mut problems) = (Vec::new(), Vec::new());
        for path in paths {
            match self.planned(&path, now) {
                Ok(one) => {
                    let failed = one
                        .history
                        .runs
                        .first()
                        .filter(|run| !run.skipped && one.schedule.enabled)
                        .and_then(|run| run.error.as_ref());
                    problems.extend(failed.map(|error| {
                        Flaw::from(say!("error.not_scheduled", name = &one.name, error = error)).in_file(path)
                    }));
                    if one.schedule.is_silenced(one.history.after, now) {
                        let (until, file) = (one.schedule.shown(one.history.after), history_file(&one.name));
                        let cause = say!("problem.silenced", name = &one.name, until = until, file = file.display());
                        problems.push(Flaw::from(cause).in_file(file));
                    }
                    planned.push(one);
                }
                Err(problem) => problems.push(problem),
            }
        }
        (planned, problems)
    }

    fn planned(&self, path: &Path, now: Timestamp) -> Result<Planned, Problem> {
        let text = |path: &Path| store::read::text(&self.workspace.abs(path));
        let read = || -> Result<_, Flaw> {
            let name = ScheduleName::new(&path.file_stem().unwrap_or_default().to_string_lossy())?;
            let schedule = Schedule::read(&text(path)?.unwrap_or_default(), &TimeZone::system())?;
            match &schedule.work {
                _ if name.len() > LONGEST_NAME => Err(say!("problem.long_schedule", most = LONGEST_NAME).into()),
                Work::Action(action) => self.unattended(action).map(|_| (name, schedule.clone())).map_err(Flaw::from),
                Work::Task { action: Some(action), .. } if !self.config.settings.actions.contains_key(action) => {
                    Err(say!("doctor.no_action", name = action).into())
                }
                Work::Task { text, to, .. } => {
                    Ok(self.config.router().route(text, to.as_deref()).map(|_| (name, schedule.clone()))?)
                }
            }
        };
        let (name, schedule) = read().map_err(|flaw| flaw.in_file(path))?;
        let parse =
            |text: String| -> Result<History, Flaw> { Ok(serde_json::from_value(Object::read(&text)?.into_value())?) };
        let history = text(&history_file(&name)).and_then(|text| text.map(parse).transpose());
        let history = history.map_err(|flaw| flaw.in_file(history_file(&name)))?.unwrap_or_default();
        let after = if history.timing == schedule.timing() { history.after } else { history.after.max(now) };
        Ok(Planned {
            next: schedule.next(after).filter(|_| schedule.enabled),
            path: path.to_owned(),
            name,
            schedule,
            history,
        })
    }

    /// Anyone who can write a file can write a schedule, so only the settings can free an action from approval.
    fn unattended(&self, name: &str) -> Result<Action, Phrase> {
        let action = self.config.settings.actions.get(name).filter(|action| action.unattended);
        action
            .map(|action| Action { name: name.to_owned(), command: action.command.words() })
            .ok_or_else(|| say!("problem.not_unattended", name = name))
    }

    /// Starts each that is due, once however many times it has missed. It says whether it has started any.
    pub fn run_schedules(&self, now: Timestamp) -> Result<bool> {
        let is_owed =
            |one: &Planned| one.history.timing != one.schedule.timing() || one.next.is_some_and(|next| next <= now);
        if !self.schedules(now).0.iter().any(is_owed) {
            return Ok(false);
        }
        let _lock = Lock::wait(&self.workspace.abs(CRON))?;
        let mut started = false;
        for mut one in self.schedules(now).0.into_iter().filter(is_owed) {
            let is_new = std::mem::replace(&mut one.history.timing, one.schedule.timing()) != one.schedule.timing();
            let due = one.schedule.due(one.history.after, now).filter(|_| !is_new);
            let run = due.map(|(due_at, missed)| Run { missed, ..self.start_run(&one, due_at, now) });
            one.history.after = one.history.after.max(now);
            started |= run.is_some();
            self.keep_run(one, run)?;
        }
        Ok(started)
    }

    /// One run besides those of the schedule.
    pub fn run_schedule(&self, name: &str) -> Result<Run> {
        require_person()?;
        self.schedule(name)?;
        let _lock = Lock::wait(&self.workspace.abs(CRON))?;
        let one = self.schedule(name)?;
        let run = self.start_run(&one, now(), now());
        self.keep_run(one, Some(run.clone()))?;
        run.error.as_ref().map_or(Ok(run.clone()), |error| {
            Err(Error::refused(say!("error.not_scheduled", name = name, error = error)))
        })
    }

    pub fn schedule(&self, name: &str) -> Result<Planned> {
        let (all, problems) = self.schedules(now());
        let is_it = |path: &Path| path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name));
        let broken = || problems.into_iter().find(|problem| is_it(&problem.path)).map(Error::from);
        all.into_iter()
            .find(|one| is_it(&one.path))
            .ok_or_else(|| broken().unwrap_or_else(|| Error::invalid(say!("error.no_schedule", name = name))))
    }

    fn keep_run(&self, Planned { name, mut history, .. }: Planned, run: Option<Run>) -> Result<()> {
        history.runs.splice(..0, run);
        history.runs.truncate(MOST_RUNS);
        commit::replace(&self.workspace.abs(history_file(&name)), Object::default().with(&history))
    }

    fn start_run(&self, one: &Planned, due_at: Timestamp, now: Timestamp) -> Run {
        let mut run = Run { due_at, started_at: now, ..Run::default() };
        // In UTC, where no hour comes twice.
        let name = format!("{}-{}-{}", due_at.strftime("%Y%m%d"), one.name, due_at.strftime("%H%M%S"));
        let last = one.history.runs.iter().find(|run| run.error.is_none());
        run.skipped = last.is_some_and(|last| self.is_going(last));
        let started = match &one.schedule.work {
            _ if run.skipped => Err(Error::refused(say!("schedule.overlaps"))),
            Work::Action(action) => self.queue_action(&name, action).map(|id| run.request_id = Some(id)),
            Work::Task { text, to, inputs, action } => TaskId::new(&name).map_err(Error::invalid).and_then(|id| {
                if store::task::load(&self.workspace, &self.config, &id)?.is_none() {
                    let contract = Contract {
                        task_id: Some(id.clone()),
                        goal: text.clone(),
                        input_paths: inputs.clone(),
                        action: action.clone(),
                        request_source: Some("cron".into()),
                        requested_by: Some(one.path.display().to_string()),
                        ..Contract::default()
                    };
                    if let Some(path) = inputs.iter().find(|path| self.workspace.find(path) == store::Found::Outside) {
                        return Err(Error::invalid(say!("error.not_inside", path = path)));
                    }
                    self.submit(&Submission { contract, to: to.clone(), ..Submission::default() })?;
                }
                run.task_id = Some(id);
                Ok(())
            }),
        };
        Run { error: started.err().map(|error| error.cause.text(self.lang)), ..run }
    }

    fn queue_action(&self, name: &str, action: &str) -> Result<RequestId> {
        let (action, lane) = (self.unattended(action).map_err(Error::invalid)?, LaneName::main());
        let (goal, text) = (
            GoalId::new(name).map_err(Error::invalid)?,
            format!("# {}\n", say!("schedule.title", name = &action.name).text(self.lang)),
        );
        let ticket = serde_json::json!(Ticket { part: Part::Action(action), after: Vec::new() });
        Desk::open(&self.workspace, &lane, &goal)?.place(
            1,
            None,
            &text,
            vec![(Key::Ticket, Some(ticket.to_string()))],
            true,
        )
    }

    pub fn attempt_of(&self, run: &Run) -> Option<Attempt> {
        Some(
            self.reread(&Attempt { lane: Some(LaneName::main()), ..Attempt::new(run.request_id.clone()?) })
                .ok()?
                .attempt,
        )
    }

    pub fn progress_of(&self, run: &Run) -> Option<Progress> {
        Some(progress(self.task(run.task_id.as_ref()?).ok()?.items.iter()))
    }

    /// Work that waits for a person holds no later run back.
    fn is_going(&self, run: &Run) -> bool {
        matches!(self.progress_of(run), Some(Progress::Queued | Progress::Running))
            || self.attempt_of(run).is_some_and(|attempt| attempt.is_live() || attempt.is(State::Queued))
    }

    /// How the work that a run has started stands now.
    pub fn standing_of(&self, run: &Run) -> Option<Phrase> {
        self.progress_of(run).map(Progress::label).or_else(|| Some(self.attempt_of(run)?.state()?.label()))
    }
}
