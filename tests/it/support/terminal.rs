//! Runs a program in a pseudo-terminal, sends it keys, and waits for what its screen shows.
//!
//! A size is always `(columns, rows)`.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use unicode_width::UnicodeWidthStr;

use super::DEADLINE;

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const TAB: &str = "\t";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";

/// The escape sequences of synchronised output, which the console puts around each frame.
const FRAME_BEGINS: &[u8] = b"\x1b[?2026h";
const FRAME_ENDS: &[u8] = b"\x1b[?2026l";

/// A program that runs in a pseudo-terminal. Dropping this kills the program.
pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    /// A reader thread adds to the output, and then notifies the condition variable.
    shared: Arc<(Mutex<Output>, Condvar)>,
}

/// Everything that the program has written, and the screen that results from it.
pub struct Output {
    parser: vt100::Parser,
    pub bytes: Vec<u8>,
    /// How many whole frames the program has drawn.
    pub frames: usize,
    /// How many of `bytes` the parser has been given.
    parsed: usize,
}

/// Prepares a command that has only `environment` and `TERM`.
pub fn command(argv: &[&str], dir: &Path, environment: &[(&str, String)]) -> CommandBuilder {
    let mut command = CommandBuilder::from_argv(argv.iter().map(Into::into).collect());
    command.cwd(dir);
    command.env_clear();
    command.env("TERM", "xterm-256color");
    for (name, value) in environment {
        command.env(name, value);
    }
    command
}

fn pty_size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

fn parser(cols: u16, rows: u16) -> vt100::Parser {
    vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0)
}

impl Output {
    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    /// The screen as plain text, without spaces at the ends of rows.
    pub fn text(&self) -> String {
        let rows = self.screen().rows(0, self.screen().size().1.get());
        rows.map(|row| row.trim_end().replace('\u{a0}', " "))
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Adds bytes from the program. A frame that has not ended is kept from the parser, so that a
    /// test never sees a half-drawn screen.
    fn append(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let unparsed = &self.bytes[self.parsed..];
        let last = |mark: &[u8]| {
            unparsed
                .windows(mark.len())
                .rposition(|window| window == mark)
        };
        let complete = match (last(FRAME_BEGINS), last(FRAME_ENDS)) {
            (Some(begin), None) => &unparsed[..begin],
            (Some(begin), Some(end)) if begin > end => &unparsed[..begin],
            _ => unparsed,
        };

        self.parser.process(complete);
        self.frames += complete
            .windows(FRAME_ENDS.len())
            .filter(|window| *window == FRAME_ENDS)
            .count();
        self.parsed += complete.len();
    }
}

impl Terminal {
    pub fn start(command: CommandBuilder, (cols, rows): (u16, u16)) -> Self {
        let pair = native_pty_system().openpty(pty_size(cols, rows)).unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let output = Output {
            parser: parser(cols, rows),
            bytes: Vec::new(),
            frames: 0,
            parsed: 0,
        };
        let shared = Arc::new((Mutex::new(output), Condvar::new()));

        let mut reader = pair.master.try_clone_reader().unwrap();
        let shared_with_reader = shared.clone();
        std::thread::spawn(move || {
            let (output, changed) = &*shared_with_reader;
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                output.lock().unwrap().append(&buffer[..count]);
                changed.notify_all();
            }
        });

        Self {
            child,
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            shared,
        }
    }

    /// Sends the keys in one write.
    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Sends the text as a bracketed paste.
    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Clicks the first place where `text` is shown.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.sees(text).text();
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(text))
            .unwrap();
        let column = line[..line.find(text).unwrap()].width();
        // The left button goes down (`M`) and up (`m`). The terminal counts from 1.
        self.send(&format!(
            "\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m",
            column + 1,
            row + 1
        ))
    }

    pub fn resize(&mut self, (cols, rows): (u16, u16)) {
        self.shared.0.lock().unwrap().parser = parser(cols, rows);
        self.master.resize(pty_size(cols, rows)).unwrap();
    }

    /// Calls `read` with the output so far.
    pub fn output<T>(&self, read: impl FnOnce(&Output) -> T) -> T {
        read(&self.shared.0.lock().unwrap())
    }

    pub fn text(&self) -> String {
        self.output(Output::text)
    }

    /// Waits until `condition` is true of the output. If it never is, the test fails with the
    /// screen.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut condition: impl FnMut(&Output) -> bool) -> &mut Self {
        let (output, changed) = &*self.shared;
        let (output, waited) = changed
            .wait_timeout_while(output.lock().unwrap(), DEADLINE, |output| {
                !condition(output)
            })
            .unwrap();
        if waited.timed_out() {
            let screen = output.text();
            // A panic with the lock held would poison it for the reader thread.
            drop(output);
            panic!("never happened: {what}\n{screen}");
        }
        drop(output);
        self
    }

    /// Waits until the screen shows `text`.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |output| output.text().contains(text))
    }

    /// Waits until the screen does not show `text`.
    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("no more {text}"), |output| {
            !output.text().contains(text)
        })
    }

    /// Waits until the program has written `text`, which may be bytes that the screen does not
    /// show.
    #[track_caller]
    pub fn is_sent(&mut self, text: &str) -> &mut Self {
        self.until(text, |output| {
            String::from_utf8_lossy(&output.bytes).contains(text)
        })
    }

    /// Waits until the list row that has the pointer holds `text`.
    #[track_caller]
    pub fn points_at(&mut self, text: &str) -> &mut Self {
        let is_selected_row = |line: &str| {
            line.strip_prefix("│▸")
                .and_then(|row| row.split('│').next())
                .is_some_and(|row| row.contains(text))
        };
        self.until(&format!("the pointer is at {text}"), |output| {
            output.text().lines().any(is_selected_row)
        })
    }

    /// Presses `q`, and checks that the program exits with status 0.
    pub fn quit(&mut self) {
        assert_eq!(self.send("q").ended(), 0);
    }

    /// Waits for the program to end, and returns its exit status.
    pub fn ended(&mut self) -> u32 {
        super::until("the program ends", || {
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let (Ok(None), Some(id)) = (self.child.try_wait(), self.child.process_id()) {
            signal(id, Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// Sends a signal to a process, which may have ended already.
pub fn signal(id: u32, signal: Signal) {
    let pid = Pid::from_raw(id.cast_signed()).unwrap();
    let _ = kill_process(pid, signal);
}
