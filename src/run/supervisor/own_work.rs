//! Runs the work of the built-in reviewer or archiver on a thread of the supervisor.
//!
//! A thread cannot be stopped. So when the work must stop, the supervisor leaves it running, records
//! the attempt's end and exits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, thread};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::time::sleep;

use super::RuleWork;
use crate::base::error::Result;
use crate::queue::state::FailureCause;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::process::{POLL_INTERVAL, new_runtime};

/// The thread gets as much stack as a process's first one usually has.
const STACK_BYTES: usize = 8 << 20;

static HAS_ABANDONED_WORK: AtomicBool = AtomicBool::new(false);

pub enum WorkEnd {
    Answered(Result<String>),
    Stopped(FailureCause),
}

/// Whether a thread may still be at work for an attempt that has ended.
pub fn has_abandoned_work() -> bool {
    HAS_ABANDONED_WORK.load(Ordering::Relaxed)
}

pub fn run_until_stopped(
    work: RuleWork,
    locked: &LockedAttempt,
    timeout: Duration,
) -> io::Result<WorkEnd> {
    let end = new_runtime()?.block_on(start_and_wait(work, locked, timeout))?;
    if let WorkEnd::Stopped(_) = end {
        HAS_ABANDONED_WORK.store(true, Ordering::Relaxed);
    }
    Ok(end)
}

async fn start_and_wait(
    work: RuleWork,
    locked: &LockedAttempt<'_>,
    timeout: Duration,
) -> io::Result<WorkEnd> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let (sender, answer) = oneshot::channel();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || sender.send(work()))?;
    let cancelled = async {
        while !locked.is_cancelled() {
            sleep(POLL_INTERVAL).await;
        }
    };
    Ok(tokio::select! {
        answer = answer => match answer {
            Ok(answer) => WorkEnd::Answered(answer),
            // The thread has panicked.
            Err(_) => WorkEnd::Stopped(FailureCause::NoAnswer),
        },
        () = cancelled => WorkEnd::Stopped(FailureCause::Cancelled),
        () = sleep(timeout) => WorkEnd::Stopped(FailureCause::Timeout),
        _ = terminate.recv() => WorkEnd::Stopped(FailureCause::Lost),
        _ = interrupt.recv() => WorkEnd::Stopped(FailureCause::Lost),
    })
}
