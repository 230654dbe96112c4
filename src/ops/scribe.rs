//! Writes the journal entries of finished steps for the live loop. Each write replaces the whole journal, so those
//! that come close together share one.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use super::Ops;
use crate::model::attempt::Attempt;
use crate::model::error::Error;

/// Between two writes.
const PAUSE: Duration = Duration::from_millis(200);

/// So many attempts have been dealt with.
pub struct Journaled(usize, Option<Error>);

pub struct Scribe {
    worker: Sender<(Ops, Attempt)>,
    unwritten: usize,
}

impl Scribe {
    pub fn new(wake: impl Fn(Journaled) + Send + 'static) -> Self {
        let (worker, owed) = mpsc::channel::<(Ops, Attempt)>();
        std::thread::spawn(move || {
            while let Ok((ops, first)) = owed.recv() {
                let attempts: Vec<_> = [first].into_iter().chain(owed.try_iter().map(|(_, attempt)| attempt)).collect();
                // A scan can see an attempt's last state and yet have missed its response.
                let fresh: Vec<_> = attempts.iter().filter_map(|seen| Some(ops.reread(seen).ok()?.attempt)).collect();
                wake(Journaled(attempts.len(), ops.journal_steps(&fresh).err()));
                std::thread::sleep(PAUSE);
            }
        });
        Self { worker, unwritten: 0 }
    }

    pub fn note(&mut self, ops: &Ops, attempt: &Attempt) {
        self.unwritten +=
            usize::from(ops.owes_entry(attempt) && self.worker.send((ops.clone(), attempt.clone())).is_ok());
    }

    pub fn ended(&mut self, Journaled(count, failure): Journaled) -> Option<Error> {
        self.unwritten -= count;
        failure
    }

    pub fn is_idle(&self) -> bool {
        self.unwritten == 0
    }
}
