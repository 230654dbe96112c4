//! Reads the terminal on a thread that sleeps until there is input, and notices a hang-up.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::event::{self, MouseEventKind};
use filedescriptor::{POLLIN, poll, pollfd};

use super::{EventSender, LoopEvent};

/// Given no time at all, crossterm does not look at what it has buffered.
const POLL_TIMEOUT: Duration = Duration::from_millis(5);

pub struct InputThread {
    /// Closing it ends the thread.
    running: PipeWriter,
    thread: JoinHandle<()>,
}

impl InputThread {
    pub fn start(events: EventSender) -> io::Result<Self> {
        let (stopped, running) = io::pipe()?;
        let thread = std::thread::spawn(move || {
            if read_terminal_events(&stopped, &events).is_err() {
                let _ = events.0.send(LoopEvent::HungUp);
            }
        });
        Ok(Self { running, thread })
    }

    /// Once this returns, no key is taken from the terminal.
    pub fn stop(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}

fn read_terminal_events(stopped: &PipeReader, events: &EventSender) -> io::Result<()> {
    let (terminal, mut buffered) = (io::stdin(), true);
    loop {
        let mut watched = [terminal.as_raw_fd(), stopped.as_raw_fd()].map(|fd| pollfd {
            fd,
            events: POLLIN,
            revents: 0,
        });
        // On macOS the system's `poll` fails for `/dev/tty`, so this one uses `select` there.
        match poll(
            &mut watched,
            if buffered { Some(Duration::ZERO) } else { None },
        ) {
            Err(filedescriptor::Error::Poll(error) | filedescriptor::Error::Io(error))
                if error.kind() == io::ErrorKind::Interrupted =>
            {
                continue;
            }
            polled => polled.map_err(io::Error::other)?,
        };
        if watched[0].revents & !POLLIN != 0 {
            return Err(io::ErrorKind::BrokenPipe.into());
        } else if watched[1].revents != 0 {
            return Ok(());
        }
        buffered = event::poll(POLL_TIMEOUT)?;
        if !buffered {
            continue;
        }
        match event::read()? {
            event::Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
            event => {
                let _ = events.0.send(LoopEvent::Terminal(event));
            }
        }
    }
}
