//! A program in a pseudo-terminal, and the screen that a terminal would make of its output.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const TAB: &str = "\t";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";

const FRAME_BEGINS: &[u8] = b"\x1b[?2026h";
const FRAME_ENDS: &[u8] = b"\x1b[?2026l";
/// It only ends a test that has already failed.
const DEADLINE: Duration = Duration::from_secs(60);

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    shared: Arc<(Mutex<Output>, Condvar)>,
}

pub struct Output {
    parser: vt100::Parser,
    pub bytes: Vec<u8>,
    pub frames: usize,
    /// The parser is given whole frames only, as a terminal with synchronised output is.
    parsed: usize,
}

pub fn command(argv: &[&str], dir: &Path, environment: &[(&str, String)]) -> CommandBuilder {
    let mut command = CommandBuilder::from_argv(argv.iter().map(Into::into).collect());
    command.cwd(dir);
    command.env_clear();
    command.env("TERM", "xterm-256color");
    environment
        .iter()
        .for_each(|(name, value)| command.env(name, value));
    command
}

fn parser(cols: u16, rows: u16) -> vt100::Parser {
    vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0)
}

impl Output {
    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        let rows = self.screen().rows(0, self.screen().size().1.get());
        rows.map(|row| row.trim_end().replace('\u{a0}', " "))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn take(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let new = &self.bytes[self.parsed..];
        let last = |mark: &[u8]| new.windows(mark.len()).rposition(|window| window == mark);
        let whole = last(FRAME_BEGINS)
            .filter(|begins| Some(*begins) > last(FRAME_ENDS))
            .unwrap_or(new.len());
        self.parser.process(&new[..whole]);
        self.frames += new[..whole]
            .windows(FRAME_ENDS.len())
            .filter(|window| *window == FRAME_ENDS)
            .count();
        self.parsed += whole;
    }
}

impl Terminal {
    pub fn start(command: CommandBuilder, (cols, rows): (u16, u16)) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let child = pair.slave.spawn_command(command).unwrap();
        let output = Output {
            parser: parser(cols, rows),
            bytes: Vec::new(),
            frames: 0,
            parsed: 0,
        };
        let shared = Arc::new((Mutex::new(output), Condvar::new()));
        let (mut reader, fed) = (pair.master.try_clone_reader().unwrap(), shared.clone());
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                fed.0.lock().unwrap().take(&buffer[..count]);
                fed.1.notify_all();
            }
        });
        Self {
            child,
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            shared,
        }
    }

    /// All in one write.
    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Clicks the first place where `text` is shown.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let shown = self.sees(text).text();
        let (row, line) = shown
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(text))
            .unwrap();
        let column = unicode_width::UnicodeWidthStr::width(&line[..line.find(text).unwrap()]);
        self.send(&format!(
            "\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m",
            column + 1,
            row + 1
        ))
    }

    pub fn resize(&mut self, (cols, rows): (u16, u16)) {
        self.shared.0.lock().unwrap().parser = parser(cols, rows);
        self.master
            .resize(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
    }

    pub fn output<T>(&self, look: impl FnOnce(&Output) -> T) -> T {
        look(&self.shared.0.lock().unwrap())
    }

    pub fn text(&self) -> String {
        self.output(Output::text)
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Output) -> bool) -> &mut Self {
        let (output, changed) = &*self.shared;
        let (output, waited) = changed
            .wait_timeout_while(output.lock().unwrap(), DEADLINE, |output| !holds(output))
            .unwrap();
        let text = waited.timed_out().then(|| output.text());
        drop(output);
        assert!(
            text.is_none(),
            "never happened: {what}\n{}",
            text.unwrap_or_default()
        );
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |output| output.text().contains(text))
    }

    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("no more {text}"), |output| {
            !output.text().contains(text)
        })
    }

    /// Waits for bytes that the screen does not show.
    #[track_caller]
    pub fn is_sent(&mut self, text: &str) -> &mut Self {
        self.until(text, |output| {
            String::from_utf8_lossy(&output.bytes).contains(text)
        })
    }

    /// Waits until the list row that has the pointer holds `text`.
    #[track_caller]
    pub fn points_at(&mut self, text: &str) -> &mut Self {
        let pointed = |line: &str| {
            line.strip_prefix("│▸")
                .and_then(|row| row.split('│').next())
                .is_some_and(|row| row.contains(text))
        };
        self.until(&format!("the pointer is at {text}"), |output| {
            output.text().lines().any(pointed)
        })
    }

    pub fn quit(&mut self) {
        assert_eq!(self.send("q").ended(), 0);
    }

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
            signal(id, rustix::process::Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

pub fn signal(id: u32, signal: rustix::process::Signal) {
    let _ = rustix::process::kill_process(
        rustix::process::Pid::from_raw(id.cast_signed()).unwrap(),
        signal,
    );
}
