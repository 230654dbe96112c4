//! Reads what the detail shows, and goes on reading it as it changes.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use ansi_to_tui::IntoText;

use super::EventSender;
use super::attempt::{load_context_pack, load_findings, load_patches, load_revision_patch};
use crate::base::ansi::AnsiFilter;
use crate::base::error::Error;
use crate::base::phrase::Lang;
use crate::base::vocabulary::State;
use crate::checks::attempt_detail::{AttemptDetail, load_detail_if_changed};
use crate::checks::attempt_evidence::have_sources_changed;
use crate::checks::marked::mark_work;
use crate::queue::activity::{Activity, load_activity};
use crate::queue::attempt::Attempt;
use crate::queue::attempt_log;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::task::report::build_task_report;
use crate::tui::diff::{ComparisonInputs, list_comparisons};
use crate::tui::message::{
    AppMessage, CompareRelation, ComparisonQuery, DetailQuery, DetailUpdate, LoadedAttempt,
    LoadedTask, LogTail,
};

/// The engine does not watch artifacts, sources and logs, so the loader polls those of the one
/// attempt that is shown.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const RUNNING_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Only this much of the end of a log is in memory, however long the log is.
const LOG_TAIL_BYTES: u64 = 128 << 10;

/// Gives each subject of the detail a thread of its own, so that a huge file never holds up the
/// next subject.
#[derive(Default)]
pub struct DetailLoader {
    thread: Option<LoaderThread>,
}

/// Dropping this ends the thread.
struct LoaderThread {
    /// The [`DetailQuery::serial`] of the subject that the thread reads.
    serial: u64,
    queries: Sender<(DetailQuery, Context)>,
}

impl DetailLoader {
    /// Changes what is being read. `None` stops the reading.
    pub fn set_query(&mut self, query: Option<DetailQuery>, ctx: &Context, events: &EventSender) {
        let Some(query) = query else {
            self.thread = None;
            return;
        };
        let thread = match self.thread.take() {
            Some(thread) if thread.serial == query.serial => thread,
            _ => LoaderThread::start(query.serial, events.clone()),
        };
        let _ = thread.queries.send((query, ctx.clone()));
        self.thread = Some(thread);
    }
}

impl LoaderThread {
    fn start(serial: u64, events: EventSender) -> Self {
        let (queries, receiver) = mpsc::channel();
        std::thread::spawn(move || poll_detail(&receiver, &events));
        Self { serial, queries }
    }
}

/// What a loader thread has last sent, so that it sends only changes.
#[derive(Default)]
struct DetailCache {
    loaded: Option<Arc<LoadedAttempt>>,
    failure: Option<Error>,
    /// What the comparisons were last built from: the query, the attempt and the related ones.
    compared: Option<(ComparisonQuery, Arc<AttemptDetail>)>,
    related: Vec<(CompareRelation, Arc<AttemptDetail>)>,
    log: Option<Vec<u8>>,
    activity: Option<Activity>,
    task_items: Vec<Arc<QueueItem>>,
    task_lang: Lang,
}

/// Runs on the loader's thread until the detail gets another subject.
fn poll_detail(queries: &Receiver<(DetailQuery, Context)>, events: &EventSender) {
    let Ok(mut latest) = queries.recv() else {
        return;
    };
    let mut cache = DetailCache::default();
    loop {
        latest = queries.try_iter().last().unwrap_or(latest);
        let (query, ctx) = &latest;
        let started_at = Instant::now();
        let attempt = &query.item.attempt;
        let is_active = attempt.is_in_progress() || attempt.has_state(State::Queued);

        // The log goes first, because the arrival of the attempt decides which tab opens.
        let log = if query.wants_log || is_active {
            cache.reload_log(ctx, query)
        } else {
            None
        };
        let attempt = cache.reload_attempt(ctx, query);
        let updates = [
            log,
            cache.reload_comparisons(ctx, query),
            cache.reload_task(ctx, query),
            attempt,
        ];
        for update in updates.into_iter().flatten() {
            events.send(AppMessage::DetailLoaded {
                serial: query.serial,
                update,
            });
        }

        let interval = if query.wants_log && is_active {
            RUNNING_POLL_INTERVAL
        } else {
            POLL_INTERVAL
        };
        // A slow read is repeated less often, so that polling takes at most a fifth of the time.
        match queries.recv_timeout(interval.max(started_at.elapsed() * 4)) {
            Ok(changed) => latest = changed,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Each `reload_` method returns an update only if something has changed.
impl DetailCache {
    fn reload_attempt(&mut self, ctx: &Context, query: &DetailQuery) -> Option<DetailUpdate> {
        match load_detail_if_changed(ctx, &query.item.attempt, self.reusable_detail(ctx)) {
            Ok(None) => None,
            Ok(Some(detail)) => {
                let mut loaded = load_findings(ctx, detail);
                loaded.texts = mark_work(&loaded.detail, loaded.evidence.as_ref());
                loaded.context_pack = load_context_pack(ctx, &loaded.detail.item.attempt);
                let loaded = Arc::new(loaded);
                self.loaded = Some(loaded.clone());
                self.failure = None;
                Some(DetailUpdate::Attempt(Ok(loaded)))
            }
            Err(error) => {
                self.loaded = None;
                if self.failure.as_ref() == Some(&error) {
                    return None;
                }
                self.failure = Some(error.clone());
                Some(DetailUpdate::Attempt(Err(error)))
            }
        }
    }

    /// Returns the detail that was last loaded, unless the sources of its evidence have changed.
    fn reusable_detail(&self, ctx: &Context) -> Option<&AttemptDetail> {
        let loaded = self.loaded.as_ref()?;
        match &loaded.evidence {
            Some(evidence) if have_sources_changed(ctx, evidence) => None,
            _ => Some(&loaded.detail),
        }
    }

    fn reload_task(&mut self, ctx: &Context, query: &DetailQuery) -> Option<DetailUpdate> {
        let id = query.item.attempt.hub_task()?;
        if self.task_items == query.task_items && self.task_lang == query.lang {
            return None;
        }
        let task = ctx.queue().require_task(id).ok()?;
        let report = build_task_report(ctx, &task, query.lang).ok()?;
        self.task_lang = query.lang;
        self.task_items.clone_from(&query.task_items);
        Some(DetailUpdate::Task(Arc::new(LoadedTask { task, report })))
    }

    fn reload_comparisons(&mut self, ctx: &Context, query: &DetailQuery) -> Option<DetailUpdate> {
        let wanted = query.comparisons.as_ref()?;
        let current = self.loaded.as_ref()?.detail.clone();
        let mut related = Vec::new();
        for (relation, item) in &wanted.related {
            if let Some(detail) = self.load_compared(ctx, &item.attempt) {
                related.push((*relation, detail));
            }
        }
        if let Some((last_query, last_current)) = &self.compared
            && last_query == wanted
            && Arc::ptr_eq(last_current, &current)
            && self.related == related
        {
            return None;
        }

        let mut patches = load_patches(ctx, &current);
        patches.extend(load_revision_patch(ctx, &current));
        let comparisons = list_comparisons(&ComparisonInputs {
            current: &current,
            is_current_marked: wanted.is_item_marked,
            patches: &patches,
            outdated: wanted.outdated.as_deref(),
            related: &related,
        });
        self.compared = Some((wanted.clone(), current));
        self.related = related;
        Some(DetailUpdate::Comparisons(Arc::new(comparisons)))
    }

    fn load_compared(&self, ctx: &Context, attempt: &Attempt) -> Option<Arc<AttemptDetail>> {
        let mut details = self.related.iter().map(|(_, detail)| detail);
        let cached = details.find(|detail| detail.item.attempt.id == attempt.id);
        match load_detail_if_changed(ctx, attempt, cached.map(Arc::as_ref)).ok()? {
            Some(detail) => Some(Arc::new(detail)),
            None => cached.cloned(),
        }
    }

    fn reload_log(&mut self, ctx: &Context, query: &DetailQuery) -> Option<DetailUpdate> {
        let mut files = Vec::new();
        for id in query.item.attempt.ids_of_work() {
            files.extend(attempt_log::list_log_files(&ctx.workspace, id));
        }
        let (bytes, truncated) = attempt_log::read_log_tail(&files, LOG_TAIL_BYTES);
        let mut activity = None;
        if query.item.attempt.has_state(State::Running) {
            activity = load_activity(&ctx.workspace, &query.item.attempt.id);
        }
        if self.log.as_ref() == Some(&bytes) && self.activity == activity {
            return None;
        }
        self.activity.clone_from(&activity);
        let mut filter = AnsiFilter::new(Vec::new(), true);
        filter.write_all(self.log.insert(bytes)).ok()?;
        let lines = filter.finish().ok()?.into_text().ok()?.lines;
        Some(DetailUpdate::Log(LogTail {
            lines,
            truncated,
            activity,
        }))
    }
}
