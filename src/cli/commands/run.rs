//! `sophie run`: runs the engine without the console, and prints each change as it happens.
//!
//! Under `--json` it prints a line for each change, or with `--until-idle` one summary at the end.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::RequestId;
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::base::vocabulary::{ParsedWord, State, Vocabulary};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::cli::panic::exit_on_panic;
use crate::document::decision::HoldKind;
use crate::engine::{Engine, EngineMode, EngineUpdate, WorkspaceStatus};
use crate::queue::attempt::Attempt;
use crate::queue::attempt::AttemptJson;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;

#[derive(clap::Args)]
pub struct RunArgs {
    /// Exit once nothing is running or can start
    #[arg(long)]
    until_idle: bool,
}

#[derive(Serialize)]
struct SummaryJson {
    /// How many attempts have come to rest during this run.
    settled: usize,
    /// How many holds are open.
    pending: usize,
    paused: bool,
}

pub fn run(ctx: Context, args: RunArgs, out: CliOutput) -> Result<CommandOutcome> {
    exit_on_panic();
    if ctx.config.settings.dispatch.lanes.is_empty() {
        out.warn(&say!("cli.runs_nothing"));
    }

    let workspace = ctx.workspace.clone();
    let mut engine = Engine::new(ctx, EngineMode::Dispatch);
    let mut reporter = Reporter::new(args.until_idle, out);
    while let Some(update) = engine.run_once() {
        workspace.require_not_moved()?;
        reporter.report_update(update)?;
        if args.until_idle && engine.is_idle() {
            break;
        }
    }

    if let Some(problem) = engine.blocking_problems().into_iter().next() {
        return Err(Error::from(problem));
    }
    reporter.print_summary()?;
    Ok(CommandOutcome::Yes)
}

/// The part of an attempt whose change is worth a line.
#[derive(Clone, PartialEq)]
struct Standing {
    state: Option<ParsedWord<State>>,
    open_hold: Option<HoldKind>,
}

/// Remembers what the engine has said so far, and prints only what is new.
struct Reporter {
    out: CliOutput,
    until_idle: bool,
    zone: TimeZone,
    /// False while the engine still reads what was in the queue at the start, which is not news.
    is_loaded: bool,
    standings: HashMap<RequestId, Standing>,
    problems: Vec<FileProblem>,
    /// The current warnings, each as [`Self::warning_key`] gives it.
    warning_keys: Vec<String>,
    paused: bool,
    settled: usize,
}

impl Reporter {
    fn new(until_idle: bool, out: CliOutput) -> Self {
        Self {
            out,
            until_idle,
            zone: TimeZone::system(),
            is_loaded: false,
            standings: HashMap::new(),
            problems: Vec::new(),
            warning_keys: Vec::new(),
            paused: false,
            settled: 0,
        }
    }

    fn report_update(&mut self, update: EngineUpdate) -> Result<()> {
        let mut completes_load = false;
        if let Some(status) = update.status {
            completes_load = status.load_percent.is_none();
            self.report_status(status);
        }
        for failure in &update.failures {
            self.out.warn(&failure.cause);
        }
        for (id, item) in &update.changed {
            if let Some(item) = item {
                self.report_item(item)?;
            } else {
                self.standings.remove(id);
            }
        }

        // The changes of the update that completes the load still belong to the load.
        if completes_load {
            self.is_loaded = true;
        }
        Ok(())
    }

    fn report_status(&mut self, status: WorkspaceStatus) {
        for problem in &status.problems {
            if !self.problems.contains(problem) {
                self.out.warn(&problem.phrase());
            }
        }
        self.problems = status.problems;

        if status.paused && !self.paused {
            self.out.warn(&say!("cli.is_paused"));
        }
        self.paused = status.paused;

        let mut warning_keys = Vec::new();
        for warning in &status.warnings {
            let key = self.warning_key(warning);
            if !self.warning_keys.contains(&key) {
                self.out.warn(warning);
            }
            warning_keys.push(key);
        }
        self.warning_keys = warning_keys;
    }

    /// The warning's text without digits. Its counts change all the time, which is not news.
    fn warning_key(&self, warning: &Phrase) -> String {
        warning.text(self.out.lang).replace(char::is_numeric, "")
    }

    fn report_item(&mut self, item: &QueueItem) -> Result<()> {
        let attempt = &item.attempt;
        let standing = Standing {
            state: attempt.state(),
            open_hold: item.open_hold().map(|hold| hold.kind),
        };
        let previous = self.standings.insert(attempt.id.clone(), standing.clone());
        if !self.is_loaded
            || previous.as_ref() == Some(&standing)
            || !is_worth_a_line(attempt, &standing)
        {
            return Ok(());
        }

        let has_new_state = previous.is_none_or(|previous| previous.state != standing.state);
        if has_new_state && is_at_rest(attempt) {
            self.settled += 1;
        }

        if !self.out.json {
            let now = format_date_time(Timestamp::now(), &self.zone);
            let line = say!(
                "cli.event",
                at = now,
                id = &attempt.id,
                what = describe_standing(item)
            );
            self.out.print_phrase(&line)?;
        } else if !self.until_idle {
            self.out.print_json(&AttemptJson::new(attempt))?;
        }
        Ok(())
    }

    fn print_summary(&self) -> Result<()> {
        let pending = self
            .standings
            .values()
            .filter(|standing| standing.open_hold.is_some())
            .count();
        let json = SummaryJson {
            settled: self.settled,
            pending,
            paused: self.paused,
        };
        let summary = say!("cli.idle", settled = self.settled, n = pending);
        self.out.print_result(&json, &summary)
    }
}

fn is_worth_a_line(attempt: &Attempt, standing: &Standing) -> bool {
    if attempt.has_state(State::Verifying) {
        return false;
    }
    if standing.open_hold.is_some() {
        return true;
    }
    // The engine may see a quick worker's response before its state.
    let awaits_state = attempt.in_own_lane && standing.state.is_none();
    !awaits_state && !attempt.is_hub_record()
}

/// Whether this is work that Sophie runs, and is neither queued nor in progress.
fn is_at_rest(attempt: &Attempt) -> bool {
    attempt.in_own_lane
        && !attempt.is_hub_record()
        && !attempt.is_in_progress()
        && !attempt.has_state(State::Queued)
}

fn describe_standing(item: &QueueItem) -> Phrase {
    let mut parts = Vec::new();
    if let Some(state) = item.attempt.state() {
        parts.push(state.label());
    }
    if let Some(reason) = item.attempt.stop_reason() {
        parts.push(reason);
    }
    if let Some(hold) = item.open_hold() {
        parts.push(say!("section.held", kind = hold.kind.label()));
    }
    Phrase::list(parts)
}
