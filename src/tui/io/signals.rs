//! Listens for the signals that the console handles, and suspends the process.

use std::io;

use rustix::process;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub enum CaughtSignal {
    /// SIGTERM or SIGHUP.
    Terminate,
    /// SIGINT or SIGQUIT, which a key can send.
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

pub enum SuspendScope {
    /// Stops only the console, after a SIGTSTP has reached it.
    ThisProcess,
    /// Stops the shell's whole job, as Ctrl-Z would outside raw mode.
    ProcessGroup,
}

/// Stops until the shell resumes the job. Returns at once if there is no shell that could.
pub fn suspend_process(scope: SuspendScope) {
    // A shell with job control starts each job in a process group of its own.
    let has_job_control = process::getsid(None).is_ok_and(|session| session != process::getpgrp());
    if !has_job_control {
        return;
    }
    let stop = process::Signal::STOP;
    let _ = match scope {
        SuspendScope::ThisProcess => process::kill_process(process::getpid(), stop),
        SuspendScope::ProcessGroup => process::kill_current_process_group(stop),
    };
}
