//! Writes the journal entries of finished steps, on a thread of its own.
//!
//! Each write replaces the whole journal, so steps that finish close together share one write.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use tracing::warn;

use crate::base::error::{Error, Result};
use crate::memory::journal::steps::{journal_finished_steps, needs_journal_entry};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;

const PAUSE_BETWEEN_WRITES: Duration = Duration::from_millis(200);

pub struct JournalBatchResult {
    attempt_count: usize,
    error: Option<Error>,
}

pub struct JournalWriter {
    attempts: Sender<(Context, Attempt)>,
    unwritten_count: usize,
}

impl JournalWriter {
    pub fn new(on_finished: impl Fn(JournalBatchResult) + Send + 'static) -> Self {
        let (attempts, receiver) = mpsc::channel::<(Context, Attempt)>();
        thread::spawn(move || {
            while let Ok((ctx, first)) = receiver.recv() {
                let mut batch = vec![first];
                batch.extend(receiver.try_iter().map(|(_, attempt)| attempt));
                on_finished(write_batch(&ctx, &batch));
                thread::sleep(PAUSE_BETWEEN_WRITES);
            }
        });
        Self {
            attempts,
            unwritten_count: 0,
        }
    }

    pub fn queue_if_needed(&mut self, ctx: &Context, attempt: &Attempt) {
        if !needs_journal_entry(ctx, attempt) {
            return;
        }
        if self.attempts.send((ctx.clone(), attempt.clone())).is_ok() {
            self.unwritten_count += 1;
        }
    }

    /// Returns the batch's error, if it had one.
    pub fn on_batch_finished(&mut self, result: JournalBatchResult) -> Result<()> {
        self.unwritten_count -= result.attempt_count;
        let Some(error) = result.error else {
            return Ok(());
        };
        warn!(%error, "could not write the journal");
        Err(error)
    }

    pub fn is_idle(&self) -> bool {
        self.unwritten_count == 0
    }
}

fn write_batch(ctx: &Context, batch: &[Attempt]) -> JournalBatchResult {
    // Each attempt is read again, because a scan can see its last state and yet miss its response.
    let current: Vec<Attempt> = batch
        .iter()
        .filter_map(|attempt| ctx.queue().get(attempt).ok())
        .map(|item| item.attempt)
        .collect();
    JournalBatchResult {
        attempt_count: batch.len(),
        error: journal_finished_steps(ctx, &current).err(),
    }
}
