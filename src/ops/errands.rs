//! Schedules and notifications, for the live loop. Each has a thread of its own, so a command that
//! hangs holds up neither the loop nor the other.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use super::Ops;
use super::notify::news;
use super::schedule::{self, Planned};
use crate::hub::Item;
use crate::model::error::Problem;

/// `cron/` is not watched, so an edit there counts after this long at most.
const LOOK_AGAIN: Duration = Duration::from_secs(5);

pub enum Errand {
    Scheduled { planned: Vec<Planned>, problems: Vec<Problem>, started: bool },
    Notified(Option<Problem>),
}

pub struct Errands {
    scheduler: Sender<(Ops, bool)>,
    notifier: Sender<(Ops, Vec<Arc<Item>>)>,
    pub planned: Vec<Planned>,
    of_schedules: Vec<Problem>,
    of_notifications: Option<Problem>,
    /// None while the schedules are being looked at.
    next: Option<Instant>,
    notifying: usize,
}

impl Errands {
    pub fn new(ops: &Ops, wake: impl Fn(Errand) + Clone + Send + 'static) -> Self {
        let ((scheduler, looks), (notifier, items)) =
            (mpsc::channel::<(Ops, bool)>(), mpsc::channel::<(Ops, Vec<Arc<Item>>)>());
        let told = wake.clone();
        std::thread::spawn(move || {
            for (ops, may_start) in looks {
                let started = if may_start { ops.run_schedules(schedule::now()) } else { Ok(false) };
                let (planned, mut problems) = ops.schedules(schedule::now());
                problems.extend(started.clone().err().map(|error| Problem {
                    path: crate::store::layout::CRON.into(),
                    line: None,
                    cause: error.cause,
                }));
                wake(Errand::Scheduled { planned, problems, started: started != Ok(false) });
            }
        });
        std::thread::spawn(move || {
            for (ops, items) in items {
                // What has been decided while it waited its turn is no longer news.
                let fresh =
                    items.iter().filter(|item| ops.has_news(item)).filter_map(|item| ops.reread(&item.attempt).ok());
                let failed = fresh.filter_map(|item| ops.tell_news(&item).err()).collect::<Vec<_>>().pop();
                let unrecorded =
                    failed.map(|error| Problem { path: super::notify::FOLDER.into(), line: None, cause: error.cause });
                told(Errand::Notified(ops.notify_problem().or(unrecorded)));
            }
        });
        let (planned, of_schedules, of_notifications) = (Vec::new(), Vec::new(), ops.notify_problem());
        Self { scheduler, notifier, planned, of_schedules, of_notifications, next: Some(Instant::now()), notifying: 0 }
    }

    /// Says whether new work has been queued.
    pub fn ended(&mut self, errand: Errand) -> bool {
        match errand {
            Errand::Scheduled { planned, problems, started } => {
                let now = schedule::now();
                let coming = planned.iter().filter_map(|one| one.next?.duration_since(now).try_into().ok());
                self.next = Some(Instant::now() + coming.fold(LOOK_AGAIN, Duration::min));
                (self.planned, self.of_schedules) = (planned, problems);
                started
            }
            Errand::Notified(problem) => {
                (self.notifying, self.of_notifications) = (self.notifying - 1, problem);
                false
            }
        }
    }

    pub fn look_soon(&mut self) {
        self.next = self.next.map(|_| Instant::now());
    }

    /// Says when to look again.
    pub fn tick(&mut self, ops: &Ops, may_start: bool) -> Option<Instant> {
        self.next.take_if(|next| *next <= Instant::now() && self.scheduler.send((ops.clone(), may_start)).is_ok());
        self.next
    }

    pub fn notify<'a>(&mut self, ops: &Ops, items: impl Iterator<Item = &'a Arc<Item>>) {
        if ops.config.settings.notify.is_none() {
            self.of_notifications = None;
            return;
        }
        let items: Vec<_> = items.filter(|item| !news(item).is_empty()).cloned().collect();
        self.notifying += usize::from(!items.is_empty() && self.notifier.send((ops.clone(), items)).is_ok());
    }

    pub fn is_idle(&self) -> bool {
        self.next.is_some() && self.notifying == 0
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.of_schedules.iter().chain(&self.of_notifications).cloned().collect()
    }
}
