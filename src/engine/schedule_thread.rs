//! Starts the schedules that are due, on a thread of its own, so that a run that hangs holds up
//! nothing else. It also keeps the list of schedules that the console shows.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use tracing::warn;

use crate::base::error::{FileProblem, ParseError};
use crate::queue::context::Context;
use crate::schedule::{LoadedSchedule, load_schedules, run_due_schedules, schedule_clock_now};
use crate::workspace::layout::CRON_DIR;

/// Nothing watches `cron/`, so an edit there can take this long to be noticed.
const POLL_INTERVAL: Duration = Duration::from_secs(5);

struct CheckRequest {
    ctx: Context,
    /// If false, the schedules are only read.
    may_start: bool,
}

pub struct ScheduleCheckResult {
    schedules: Vec<LoadedSchedule>,
    problems: Vec<FileProblem>,
    /// Whether the queue may have new requests.
    pub may_have_queued_work: bool,
}

pub struct ScheduleThread {
    requests: Sender<CheckRequest>,
    /// None while the thread is checking.
    next_check: Option<Instant>,
    pub schedules: Vec<LoadedSchedule>,
    pub problems: Vec<FileProblem>,
}

impl ScheduleThread {
    pub fn new(on_checked: impl Fn(ScheduleCheckResult) + Send + 'static) -> Self {
        let (requests, receiver) = mpsc::channel();
        thread::spawn(move || {
            for request in receiver {
                on_checked(check_schedules(request));
            }
        });
        Self {
            requests,
            next_check: Some(Instant::now()),
            schedules: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// Starts a check if one is due, and returns when to tick again.
    pub fn tick(&mut self, ctx: &Context, may_start: bool) -> Option<Instant> {
        if self.next_check? <= Instant::now() {
            let ctx = ctx.clone();
            if self.requests.send(CheckRequest { ctx, may_start }).is_ok() {
                self.next_check = None;
            }
        }
        self.next_check
    }

    pub fn on_check_finished(&mut self, result: ScheduleCheckResult) {
        let now = schedule_clock_now();
        let mut delay = POLL_INTERVAL;
        for schedule in &result.schedules {
            // A time in the past does not convert, so a run that is overdue causes no busy loop.
            if let Some(due_at) = schedule.next_due
                && let Ok(until_due) = Duration::try_from(due_at.duration_since(now))
            {
                delay = delay.min(until_due);
            }
        }
        self.next_check = Some(Instant::now() + delay);
        self.schedules = result.schedules;
        self.problems = result.problems;
    }

    pub fn check_soon(&mut self) {
        if self.is_idle() {
            self.next_check = Some(Instant::now());
        }
    }

    pub fn is_idle(&self) -> bool {
        self.next_check.is_some()
    }
}

fn check_schedules(CheckRequest { ctx, may_start }: CheckRequest) -> ScheduleCheckResult {
    let run_result = if may_start {
        run_due_schedules(&ctx, schedule_clock_now())
    } else {
        Ok(false)
    };
    let (schedules, mut problems) = load_schedules(&ctx, schedule_clock_now());
    let may_have_queued_work = match run_result {
        Ok(has_started) => has_started,
        Err(error) => {
            warn!(%error, "could not run the schedules");
            problems.push(ParseError::from(error.cause).in_file(CRON_DIR));
            // A run may have started before the failure.
            true
        }
    };
    ScheduleCheckResult {
        schedules,
        problems,
        may_have_queued_work,
    }
}
