//! Writes the journal entries of finished steps for the live loop. Each write replaces the whole journal, so those
//! that come close together share one.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use crate::base::error::Error;
use crate::memory::journal::steps::{journal_finished_steps, needs_journal_entry};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;

/// Between two writes.
const PAUSE: Duration = Duration::from_millis(200);

/// So many attempts have been dealt with.
pub struct JournalBatchResult(usize, Option<Error>);

pub struct JournalWriter {
    worker: Sender<(Context, Attempt)>,
    unwritten: usize,
}

impl JournalWriter {
    pub fn new(wake: impl Fn(JournalBatchResult) + Send + 'static) -> Self {
        let (worker, owed) = mpsc::channel::<(Context, Attempt)>();
        std::thread::spawn(move || {
            while let Ok((ctx, first)) = owed.recv() {
                let attempts: Vec<_> = [first]
                    .into_iter()
                    .chain(owed.try_iter().map(|(_, attempt)| attempt))
                    .collect();
                // A scan can see an attempt's last state and yet have missed its response.
                let fresh: Vec<_> = attempts
                    .iter()
                    .filter_map(|seen| Some(ctx.queue().get(seen).ok()?.attempt))
                    .collect();
                wake(JournalBatchResult(
                    attempts.len(),
                    journal_finished_steps(&ctx, &fresh).err(),
                ));
                std::thread::sleep(PAUSE);
            }
        });
        Self {
            worker,
            unwritten: 0,
        }
    }

    pub fn queue_if_needed(&mut self, ctx: &Context, attempt: &Attempt) {
        self.unwritten += usize::from(
            needs_journal_entry(ctx, attempt)
                && self.worker.send((ctx.clone(), attempt.clone())).is_ok(),
        );
    }

    pub fn on_batch_finished(
        &mut self,
        JournalBatchResult(count, failure): JournalBatchResult,
    ) -> Option<Error> {
        self.unwritten -= count;
        failure
    }

    pub fn is_idle(&self) -> bool {
        self.unwritten == 0
    }
}
