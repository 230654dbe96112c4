//! Reads the terminal on a thread that sleeps until there is input, and notices a hang-up.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::event::{self, MouseEventKind};
use filedescriptor::{POLLIN, poll, pollfd};

use super::{EventSender, LoopEvent};

/// With a timeout of zero, crossterm would not look at the input that it has buffered.
const POLL_TIMEOUT: Duration = Duration::from_millis(5);

pub struct InputThread {
    /// Closing this end of the pipe stops the thread.
    stop_writer: PipeWriter,
    thread: JoinHandle<()>,
}

impl InputThread {
    pub fn start(events: EventSender) -> io::Result<Self> {
        let (stop_reader, stop_writer) = io::pipe()?;
        let thread = std::thread::spawn(move || {
            if read_terminal_events(&stop_reader, &events).is_err() {
                events.send_event(LoopEvent::HungUp);
            }
        });
        Ok(Self {
            stop_writer,
            thread,
        })
    }

    /// Once this returns, no key is taken from the terminal.
    pub fn stop(self) {
        drop(self.stop_writer);
        let _ = self.thread.join();
    }
}

/// Forwards events until the stop pipe is closed. An error means that the terminal has gone away.
fn read_terminal_events(stop_reader: &PipeReader, events: &EventSender) -> io::Result<()> {
    let stdin = io::stdin();
    let mut may_have_buffered_input = true;
    loop {
        // The system does not know of the input in crossterm's buffer, and would sleep through it.
        let timeout = if may_have_buffered_input {
            Some(Duration::ZERO)
        } else {
            None
        };
        let mut fds = [
            poll_for_input(stdin.as_raw_fd()),
            poll_for_input(stop_reader.as_raw_fd()),
        ];
        // On macOS the system's `poll` fails for `/dev/tty`, so this one uses `select` there.
        match poll(&mut fds, timeout) {
            Ok(_) => {}
            Err(error) if is_interrupted(&error) => continue,
            Err(error) => return Err(io::Error::other(error)),
        }

        let [terminal, stop_pipe] = fds;
        let has_hung_up = terminal.revents & !POLLIN != 0;
        if has_hung_up {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if stop_pipe.revents != 0 {
            return Ok(());
        }

        may_have_buffered_input = event::poll(POLL_TIMEOUT)?;
        if may_have_buffered_input {
            match event::read()? {
                event::Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
                event => events.send_event(LoopEvent::Terminal(event)),
            }
        }
    }
}

fn poll_for_input(fd: RawFd) -> pollfd {
    pollfd {
        fd,
        events: POLLIN,
        revents: 0,
    }
}

fn is_interrupted(error: &filedescriptor::Error) -> bool {
    match error {
        filedescriptor::Error::Poll(error) | filedescriptor::Error::Io(error) => {
            error.kind() == io::ErrorKind::Interrupted
        }
        _ => false,
    }
}
