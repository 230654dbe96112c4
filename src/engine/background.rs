//! Schedules and notifications, for the live loop. Each has a thread of its own, so a command that
//! hangs holds up neither the loop nor the other.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use crate::base::error::FileProblem;
use crate::notify::{
    has_unsent_notifications, item_notifications, notification_problem, send_notifications,
};
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::schedule::{self, LoadedSchedule, load_schedules, run_due_schedules};

/// `cron/` is not watched, so an edit there counts after this long at most.
const SCHEDULE_POLL_INTERVAL: Duration = Duration::from_secs(5);

pub enum ScheduleOrNotifyResult {
    SchedulesChecked {
        planned: Vec<LoadedSchedule>,
        problems: Vec<FileProblem>,
        started: bool,
    },
    Notified(Option<FileProblem>),
}

pub struct ScheduleAndNotifyThreads {
    schedule_sender: Sender<(Context, bool)>,
    notify_sender: Sender<(Context, Vec<Arc<QueueItem>>)>,
    pub schedules: Vec<LoadedSchedule>,
    schedule_problems: Vec<FileProblem>,
    notification_problem: Option<FileProblem>,
    /// None while the schedules are being looked at.
    next_schedule_check: Option<Instant>,
    pending_notifications: usize,
}

impl ScheduleAndNotifyThreads {
    pub fn new(
        ctx: &Context,
        wake: impl Fn(ScheduleOrNotifyResult) + Clone + Send + 'static,
    ) -> Self {
        let ((scheduler, looks), (notifier, items)) = (
            mpsc::channel::<(Context, bool)>(),
            mpsc::channel::<(Context, Vec<Arc<QueueItem>>)>(),
        );
        let told = wake.clone();
        std::thread::spawn(move || {
            for (ctx, may_start) in looks {
                let started = if may_start {
                    run_due_schedules(&ctx, schedule::schedule_clock_now())
                } else {
                    Ok(false)
                };
                let (planned, mut problems) = load_schedules(&ctx, schedule::schedule_clock_now());
                problems.extend(started.clone().err().map(|error| FileProblem {
                    path: crate::workspace::layout::CRON_DIR.into(),
                    line: None,
                    cause: error.cause,
                }));
                wake(ScheduleOrNotifyResult::SchedulesChecked {
                    planned,
                    problems,
                    started: started != Ok(false),
                });
            }
        });
        std::thread::spawn(move || {
            for (ctx, items) in items {
                // What has been decided while it waited its turn is no longer news.
                let fresh = items
                    .iter()
                    .filter(|item| has_unsent_notifications(&ctx, item))
                    .filter_map(|item| ctx.queue().get(&item.attempt).ok());
                let failed = fresh
                    .filter_map(|item| send_notifications(&ctx, &item).err())
                    .collect::<Vec<_>>()
                    .pop();
                let unrecorded = failed.map(|error| FileProblem {
                    path: crate::notify::NOTIFICATIONS_DIR.into(),
                    line: None,
                    cause: error.cause,
                });
                told(ScheduleOrNotifyResult::Notified(
                    notification_problem(&ctx).or(unrecorded),
                ));
            }
        });
        let (planned, of_schedules, of_notifications) =
            (Vec::new(), Vec::new(), notification_problem(ctx));
        Self {
            schedule_sender: scheduler,
            notify_sender: notifier,
            schedules: planned,
            schedule_problems: of_schedules,
            notification_problem: of_notifications,
            next_schedule_check: Some(Instant::now()),
            pending_notifications: 0,
        }
    }

    /// Says whether new work has been queued.
    pub fn on_finished(&mut self, errand: ScheduleOrNotifyResult) -> bool {
        match errand {
            ScheduleOrNotifyResult::SchedulesChecked {
                planned,
                problems,
                started,
            } => {
                let now = schedule::schedule_clock_now();
                let coming = planned
                    .iter()
                    .filter_map(|one| one.next_due?.duration_since(now).try_into().ok());
                self.next_schedule_check =
                    Some(Instant::now() + coming.fold(SCHEDULE_POLL_INTERVAL, Duration::min));
                (self.schedules, self.schedule_problems) = (planned, problems);
                started
            }
            ScheduleOrNotifyResult::Notified(problem) => {
                (self.pending_notifications, self.notification_problem) =
                    (self.pending_notifications - 1, problem);
                false
            }
        }
    }

    pub fn check_schedules_soon(&mut self) {
        self.next_schedule_check = self.next_schedule_check.map(|_| Instant::now());
    }

    /// Says when to look again.
    pub fn tick(&mut self, ctx: &Context, may_start: bool) -> Option<Instant> {
        self.next_schedule_check.take_if(|next| {
            *next <= Instant::now() && self.schedule_sender.send((ctx.clone(), may_start)).is_ok()
        });
        self.next_schedule_check
    }

    pub fn queue_notifications<'a>(
        &mut self,
        ctx: &Context,
        items: impl Iterator<Item = &'a Arc<QueueItem>>,
    ) {
        if ctx.config.settings.notify.is_none() {
            self.notification_problem = None;
            return;
        }
        let items: Vec<_> = items
            .filter(|item| !item_notifications(item).is_empty())
            .cloned()
            .collect();
        self.pending_notifications +=
            usize::from(!items.is_empty() && self.notify_sender.send((ctx.clone(), items)).is_ok());
    }

    pub fn is_idle(&self) -> bool {
        self.next_schedule_check.is_some() && self.pending_notifications == 0
    }

    pub fn problems(&self) -> Vec<FileProblem> {
        self.schedule_problems
            .iter()
            .chain(&self.notification_problem)
            .cloned()
            .collect()
    }
}
