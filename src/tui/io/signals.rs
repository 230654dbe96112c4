//! The signals that the console answers to.

use std::io;

use rustix::process;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub enum CaughtSignal {
    Terminate,
    Interrupt,
    Resize,
    Suspend,
}

pub struct SignalListener {
    terminate: Signal,
    hang_up: Signal,
    interrupt: Signal,
    quit: Signal,
    resize: Signal,
    suspend: Signal,
}

impl SignalListener {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            hang_up: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            quit: signal(SignalKind::quit())?,
            resize: signal(SignalKind::window_change())?,
            suspend: signal(SignalKind::from_raw(process::Signal::TSTP.as_raw()))?,
        })
    }

    pub async fn next(&mut self) -> CaughtSignal {
        tokio::select! {
            _ = self.terminate.recv() => CaughtSignal::Terminate,
            _ = self.hang_up.recv() => CaughtSignal::Terminate,
            _ = self.interrupt.recv() => CaughtSignal::Interrupt,
            _ = self.quit.recv() => CaughtSignal::Interrupt,
            _ = self.resize.recv() => CaughtSignal::Resize,
            _ = self.suspend.recv() => CaughtSignal::Suspend,
        }
    }
}

/// Returns when the shell resumes the job, or at once if there is no shell that could.
pub fn suspend_process(whole_job: bool) {
    if process::getsid(None).is_ok_and(|session| session != process::getpgrp()) {
        let stop = process::Signal::STOP;
        let _ = if whole_job {
            process::kill_current_process_group(stop)
        } else {
            process::kill_process(process::getpid(), stop)
        };
    }
}
