//! Reads what the detail shows, and goes on reading it as it changes.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use ansi_to_tui::IntoText;

use super::EventSender;
use crate::base::ansi::AnsiFilter;
use crate::base::error::Error;
use crate::base::vocabulary::State;
use crate::checks::attempt_detail::{AttemptDetail, load_detail_if_changed};
use crate::checks::attempt_evidence::{have_sources_changed, load_evidence};
use crate::memory::pack::select::load_context_record;
use crate::queue::attempt::Attempt;
use crate::queue::attempt_log;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::task::report::build_task_report;
use crate::tui::message::{
    AppMessage, CompareRelation, DetailQuery, LoadedAttempt, LoadedTask, LogTail,
};

/// Artifacts, sources and logs are not watched, so those of the one item that is shown are looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const RUNNING_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// So much of the end of a log is in memory, however long the log is.
const LOG_TAIL_BYTES: u64 = 128 << 10;

/// Each subject has a thread of its own, so that a huge file never holds up the next one.
#[derive(Default)]
pub struct DetailLoader(Option<(u64, Sender<(DetailQuery, Context)>)>);

impl DetailLoader {
    pub fn set_query(&mut self, focus: Option<DetailQuery>, ctx: &Context, post: &EventSender) {
        self.0
            .take_if(|(serial, _)| focus.as_ref().is_none_or(|focus| focus.serial != *serial));
        let Some(focus) = focus else { return };
        let (_, sender) = self.0.get_or_insert_with(|| {
            let ((sender, changes), post) = (mpsc::channel(), post.clone());
            std::thread::spawn(move || poll_detail(&changes, &post));
            (focus.serial, sender)
        });
        let _ = sender.send((focus, ctx.clone()));
    }
}

#[derive(Default)]
struct DetailCache {
    loaded: Option<Arc<LoadedAttempt>>,
    failure: Option<Error>,
    comparisons: Option<Vec<(CompareRelation, Arc<AttemptDetail>)>>,
    log: Option<Vec<u8>>,
    task_items: Vec<Arc<QueueItem>>,
}

fn poll_detail(changes: &Receiver<(DetailQuery, Context)>, post: &EventSender) {
    let (Ok(mut latest), mut known) = (changes.recv(), DetailCache::default()) else {
        return;
    };
    loop {
        latest = changes.try_iter().last().unwrap_or(latest);
        let ((focus, ctx), began) = (&latest, Instant::now());
        let attempt = &focus.item.attempt;
        let moving = attempt.is_in_progress() || attempt.has_state(State::Queued);
        // The log goes first, because the tab that opens depends on the reading.
        let messages = [
            (focus.wants_log || moving)
                .then(|| known.reload_log(ctx, focus))
                .flatten(),
            known.reload_comparisons(ctx, focus),
            known.reload_task(ctx, focus),
            known.reload_attempt(ctx, focus),
        ];
        messages
            .into_iter()
            .flatten()
            .for_each(|message| post.send(message));
        let pause = if focus.wants_log && moving {
            RUNNING_POLL_INTERVAL
        } else {
            POLL_INTERVAL
        };
        match changes.recv_timeout(pause.max(began.elapsed() * 4)) {
            Ok(changed) => latest = changed,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Each of these answers only if there is something new.
impl DetailCache {
    fn reload_attempt(&mut self, ctx: &Context, focus: &DetailQuery) -> Option<AppMessage> {
        let current = |reading: &&LoadedAttempt| {
            reading
                .evidence
                .as_ref()
                .is_none_or(|evidence| !have_sources_changed(ctx, evidence))
        };
        let known = self
            .loaded
            .as_deref()
            .filter(current)
            .map(|reading| &reading.detail);
        let read = load_detail_if_changed(ctx, &focus.item.attempt, known).transpose()?;
        let given = |attempt: &Attempt| {
            attempt
                .was_run_by_sophie()
                .then(|| load_context_record(ctx, attempt).ok())
                .flatten()
                .unwrap_or_default()
                .pack
                .text
        };
        let read = read.map(|detail| {
            Arc::new(LoadedAttempt {
                evidence: load_evidence(ctx, &detail),
                context_pack: given(&detail.item.attempt),
                detail,
            })
        });
        self.loaded = read.as_ref().ok().cloned();
        let before = std::mem::replace(&mut self.failure, read.as_ref().err().cloned());
        (read.is_ok() || before != self.failure)
            .then_some(AppMessage::AttemptLoaded(focus.serial, read))
    }

    fn reload_task(&mut self, ctx: &Context, focus: &DetailQuery) -> Option<AppMessage> {
        let task = ctx
            .queue()
            .require_task(
                focus
                    .item
                    .attempt
                    .hub_task()
                    .filter(|_| self.task_items != focus.task_items)?,
            )
            .ok()?;
        let report = build_task_report(ctx, &task).ok()?;
        self.task_items.clone_from(&focus.task_items);
        Some(AppMessage::TaskLoaded(
            focus.serial,
            LoadedTask { task, report }.into(),
        ))
    }

    fn reload_comparisons(&mut self, ctx: &Context, focus: &DetailQuery) -> Option<AppMessage> {
        let read = focus
            .comparisons
            .as_ref()?
            .iter()
            .filter_map(|(relation, item)| {
                let known = self
                    .comparisons
                    .iter()
                    .flatten()
                    .map(|(_, known)| known)
                    .find(|known| known.item.attempt.id == item.attempt.id);
                let fresh =
                    load_detail_if_changed(ctx, &item.attempt, known.map(|known| &**known)).ok()?;
                Some((*relation, fresh.map(Arc::new).or_else(|| known.cloned())?))
            });
        let read: Vec<_> = read.collect();
        (self.comparisons.as_ref() != Some(&read)).then(|| {
            AppMessage::ComparisonsLoaded(focus.serial, self.comparisons.insert(read).clone())
        })
    }

    fn reload_log(&mut self, ctx: &Context, focus: &DetailQuery) -> Option<AppMessage> {
        let (bytes, cut) = attempt_log::read_log_tail(
            &attempt_log::list_log_files(&ctx.workspace, &focus.item.attempt.id),
            LOG_TAIL_BYTES,
        );
        if self.log.as_ref() == Some(&bytes) {
            return None;
        }
        let mut filter = AnsiFilter::new(Vec::new(), true);
        filter.write_all(self.log.insert(bytes)).ok()?;
        Some(AppMessage::LogLoaded(
            focus.serial,
            LogTail {
                lines: filter.finish().ok()?.into_text().ok()?.lines,
                truncated: cut,
            },
        ))
    }
}
