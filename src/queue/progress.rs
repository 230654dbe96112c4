//! Tells a person how far a command is with reading a large queue.

use std::sync::OnceLock;

/// Fewer batches than this are read in well under a second.
const MIN_BATCHES: usize = 40;

/// Gets each new percentage, and `None` once the reading is over.
type Listener = Box<dyn Fn(Option<usize>) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();

pub fn set_progress_listener(listener: impl Fn(Option<usize>) + Send + Sync + 'static) {
    let _ = LISTENER.set(Box::new(listener));
}

pub(super) struct LoadProgress {
    total: usize,
    done: usize,
}

impl LoadProgress {
    pub fn new(total: usize) -> Self {
        Self { total, done: 0 }
    }

    pub fn advance(&mut self) {
        self.done += 1;
        if self.total < MIN_BATCHES {
            return;
        }
        let Some(listener) = LISTENER.get() else {
            return;
        };
        let percent = self.done * 100 / self.total;
        if self.done == self.total {
            listener(None);
        } else if percent != (self.done - 1) * 100 / self.total {
            listener(Some(percent));
        }
    }
}
