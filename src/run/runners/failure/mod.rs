//! Says why a runner has failed, as opposed to the task that it ran.
//!
//! A [`RunnerFailure`] is a message and a [`FailureCause`]. The cause decides whether the queue
//! holds the request, retries it, or pauses the runner. [`provider`] finds the cause of a failed
//! call to a model, and [`words`] loads the phrases by which the programs' errors are recognised.

mod provider;
mod reset_time;
mod words;

use crate::base::text::truncate_chars;
use crate::queue::state::{FailureCause, WorkerExit};

pub use words::{PhraseMatcher, RUNNER_WORDS};

/// A message that is taken from a program's or a server's output is cut to this length.
pub const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct RunnerFailure {
    pub cause: FailureCause,
    /// One line, in the program's own words if it had any.
    pub message: String,
}

impl RunnerFailure {
    pub fn new(cause: FailureCause, message: &str) -> Self {
        let words: Vec<&str> = message.split_whitespace().collect();
        Self {
            cause,
            message: words.join(" "),
        }
    }

    /// Returns the failure of a program that ended with no result, going by its `diagnostics`.
    /// Returns `None` if it exited normally or printed nothing.
    pub fn from_silent_exit(exit: WorkerExit, diagnostics: &str) -> Option<Self> {
        let line = match exit.nonzero_status() {
            Some(_) => last_error_line(diagnostics)?,
            None => return None,
        };
        let mut failure = Self::from_provider_error(None, &truncate_chars(line, MAX_MESSAGE_CHARS));
        // `ApiError` would blame the provider, but an unknown error may be a bad flag or a crash.
        if failure.cause == FailureCause::ApiError {
            failure.cause = FailureCause::NoAnswer;
        }
        Some(failure)
    }
}

/// Returns the last line with the word "error", or else the last line that is not empty.
fn last_error_line(text: &str) -> Option<&str> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let error_line = lines
        .clone()
        .rfind(|line| line.to_lowercase().contains("error"));
    error_line.or(lines.next_back())
}
