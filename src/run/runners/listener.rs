//! Makes a log and a [`RunOutcome`] of what a worker prints.
//!
//! Each runner gives an [`OutputListener`]. For a program that prints JSON lines, it is enough to
//! implement [`EventParser`] and wrap that in a [`JsonLinesListener`].

use std::path::Path;
use std::{fs, io, mem};

use serde_json::Value;

use super::RunnerFailure;
use crate::base::ansi::strip_colour_codes;
use crate::base::phrase::{Lang, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::base::text::truncate_chars;
use crate::config::usage::{Money, TokenPrice, Usage};
use crate::document::reply::ReplyCautions;
use crate::queue::activity::Activity;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::risk::{Masking, Redactor};

/// One event may hold a whole answer, with every character escaped as `\u0000`.
const MAX_LINE_BYTES: usize = 6 * MAX_DOCUMENT_BYTES as usize;
const MAX_NOTICES: usize = 10;
const MAX_NOTICE_CHARS: usize = 300;
const MAX_LOG_LINE_CHARS: usize = 200;
const MAX_OUTPUT_LINES: usize = 200;
const MAX_OUTPUT_LINE_CHARS: usize = 1000;
const DIAGNOSTIC_TAIL_BYTES: usize = 16 << 10;

pub trait OutputListener {
    /// Takes output as it comes, and returns what the log should show of it.
    fn on_output(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8>;

    /// Returns new text for the log, from a program that reports its progress somewhere else.
    fn poll_progress(&mut self) -> String {
        String::new()
    }

    /// Returns text that the log needs only now that the program has ended.
    fn closing_log(&mut self) -> String {
        String::new()
    }

    /// Returns what the agent is doing, if the program tells.
    fn activity(&self) -> Option<Activity> {
        None
    }

    /// Asks the program to end its turn. Returns `false` if only a signal can do that.
    fn ask_to_stop(&mut self) -> bool {
        false
    }

    /// `stop_cause` says why Sophie stopped the worker, if it did.
    fn into_outcome(
        self: Box<Self>,
        exit: WorkerExit,
        stop_cause: Option<FailureCause>,
    ) -> RunOutcome;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStream {
    Stdout,
    Stderr,
}

/// What came of a run, as far as the program tells.
#[derive(Debug, Default)]
pub struct RunOutcome {
    pub answer: Vec<u8>,
    /// The cautions found in the pieces of the answer, each piece read by itself.
    pub cautions: ReplyCautions,
    /// The program got to the end of its answer, however it exited afterwards.
    pub is_complete: bool,
    pub failure: Option<RunnerFailure>,
    pub session_id: Option<String>,
    /// The session that was to be resumed is gone, and nothing has run.
    pub is_session_gone: bool,
    /// What this run has used. A program may give some figures here and the rest for the session.
    pub usage: Usage,
    /// What the whole session has used, earlier runs included.
    pub session_usage: Usage,
    /// The first figure that this run has given for the session's cost.
    pub first_session_cost: Option<Money>,
    /// The agent has used a tool, so running the job again could do something twice.
    pub has_used_tools: bool,
    /// What the agent was not allowed to do.
    pub denials: Vec<String>,
    pub notices: Vec<String>,
    /// The name and the text of each artifact that came inside the answer.
    pub files: Vec<(String, String)>,
}

impl RunOutcome {
    /// Takes Sophie's own keys out of the work, and any secret out of what is said about the run.
    pub fn mask_own_keys(&mut self, redactor: &Redactor) {
        self.answer = redactor.redact_own_keys_in_bytes(&self.answer);
        for (_, text) in &mut self.files {
            *text = redactor.redact(text, Masking::OwnKeys);
        }
        if let Some(failure) = &mut self.failure {
            failure.message = redactor.redact(&failure.message, Masking::Secrets);
        }
        for text in self.notices.iter_mut().chain(&mut self.denials) {
            *text = redactor.redact(text, Masking::Secrets);
        }
    }

    pub fn add_notice(&mut self, text: &str) {
        push_unique_capped(&mut self.notices, text);
    }

    pub fn add_denial(&mut self, text: &str) {
        push_unique_capped(&mut self.denials, text);
    }

    /// Returns the usage of a run that resumed no session, with a cost estimated from `price`.
    pub fn standalone_usage(&self, price: Option<TokenPrice>) -> Usage {
        self.usage.or(self.session_usage).with_estimated_cost(price)
    }

    /// Writes [`Self::files`] to a folder that need not survive a crash.
    pub fn write_files(&self, artifacts_dir: &Path) -> io::Result<()> {
        for (name, text) in &self.files {
            fs::write(artifacts_dir.join(name), text)?;
        }
        Ok(())
    }
}

fn push_unique_capped(list: &mut Vec<String>, text: &str) {
    let text = truncate_chars(text.trim(), MAX_NOTICE_CHARS);
    if list.len() < MAX_NOTICES && !text.is_empty() && !list.contains(&text) {
        list.push(text);
    }
}

/// Reads the events of a program that prints one JSON object on each line.
pub trait EventParser {
    /// Takes one event, and returns what the log should show of it.
    fn event(&mut self, event: &Value) -> String;

    fn activity(&self) -> Option<Activity> {
        None
    }

    /// `diagnostics` is the end of what the program printed besides its events.
    fn outcome(self, exit: WorkerExit, diagnostics: &str) -> RunOutcome;
}

pub struct JsonLinesListener<T> {
    parser: T,
    lines: LineBuffer,
    diagnostics: DiagnosticTail,
}

impl<T> JsonLinesListener<T> {
    pub fn new(parser: T) -> Self {
        Self {
            parser,
            lines: LineBuffer::default(),
            diagnostics: DiagnosticTail::default(),
        }
    }
}

impl<T: EventParser> OutputListener for JsonLinesListener<T> {
    fn on_output(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        if stream == OutputStream::Stderr {
            self.diagnostics.add(bytes);
            return bytes.to_vec();
        }

        let mut log_text = String::new();
        for mut line in self.lines.feed(bytes) {
            if let Ok(event @ Value::Object(_)) = serde_json::from_str(&line) {
                log_text += &self.parser.event(&event);
            } else {
                line.push('\n');
                self.diagnostics.add(line.as_bytes());
                log_text += &line;
            }
        }
        log_text.into_bytes()
    }

    fn activity(&self) -> Option<Activity> {
        self.parser.activity()
    }

    fn into_outcome(mut self: Box<Self>, exit: WorkerExit, _: Option<FailureCause>) -> RunOutcome {
        // The last event may lack its line end.
        self.on_output(OutputStream::Stdout, b"\n");
        self.parser.outcome(exit, &self.diagnostics.text())
    }
}

/// Cuts a stream that arrives in pieces into lines.
#[derive(Default)]
pub struct LineBuffer {
    partial_line: Vec<u8>,
}

impl LineBuffer {
    /// Returns the lines that `bytes` completes, without their line ends.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            append_up_to(&mut self.partial_line, piece, MAX_LINE_BYTES);
            if piece.ends_with(b"\n") {
                let line = mem::take(&mut self.partial_line);
                let line = String::from_utf8_lossy(&line);
                lines.push(line.trim_end_matches('\n').to_owned());
            }
        }
        lines
    }
}

/// The end of what a program printed outside its answer. It explains a failure if nothing else
/// does.
#[derive(Default)]
pub struct DiagnosticTail(Vec<u8>);

impl DiagnosticTail {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        let excess = self.0.len().saturating_sub(DIAGNOSTIC_TAIL_BYTES);
        self.0.drain(..excess);
    }

    pub fn text(&self) -> String {
        strip_colour_codes(&String::from_utf8_lossy(&self.0))
    }
}

/// Appends to an answer, up to one byte past the limit, so that too long an answer is still
/// refused.
pub fn append_capped(answer: &mut Vec<u8>, bytes: &[u8]) {
    append_up_to(answer, bytes, MAX_DOCUMENT_BYTES as usize + 1);
}

fn append_up_to(buffer: &mut Vec<u8>, bytes: &[u8], max_len: usize) {
    let room = max_len.saturating_sub(buffer.len());
    buffer.extend_from_slice(&bytes[..bytes.len().min(room)]);
}

pub fn str_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns a log line about one of the agent's steps, as opposed to its own words. Only the first
/// line of `text` is shown.
pub fn format_log_line(mark: char, text: &str) -> String {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first_line = truncate_chars(lines.next().unwrap_or_default(), MAX_LOG_LINE_CHARS);
    let ellipsis = if lines.next().is_some() { " …" } else { "" };
    format!("{mark} {first_line}{ellipsis}\n")
}

/// How a tool call has ended.
pub struct ToolResult<'a> {
    pub output: &'a str,
    pub exit_code: Option<i64>,
    pub has_failed: bool,
    /// The output is a file that was only read, so the log just says how long it is.
    pub is_file_text: bool,
}

impl ToolResult<'_> {
    /// Returns the output, indented, and then a line with the exit. A long output keeps its start,
    /// since a secret of several lines is recognised by its first.
    pub fn log_text(&self, lang: Lang) -> String {
        let line_count = self.output.trim_end().lines().count();
        if self.is_file_text && !self.has_failed {
            return format_log_line('✓', &say!("live.lines", n = line_count).text(lang));
        }
        let mut text = String::new();
        for line in self.output.trim_end().lines().take(MAX_OUTPUT_LINES) {
            text += &format!("    {}\n", truncate_chars(line, MAX_OUTPUT_LINE_CHARS));
        }
        if line_count > MAX_OUTPUT_LINES {
            let more = say!("live.more_lines", n = line_count - MAX_OUTPUT_LINES);
            text += &format!("    {}\n", more.text(lang));
        }
        let ending = match self.exit_code {
            Some(code) => say!("exit.code", code = code.to_string()),
            None if self.has_failed => say!("live.failed"),
            None => say!("live.done"),
        };
        let mark = if self.has_failed { '✗' } else { '✓' };
        text + &format_log_line(mark, &ending.text(lang))
    }
}

/// Treats a usage of 0 tokens as unknown. The programs report 0 when they have no figures, and a
/// call that was answered has used some tokens.
pub fn discard_zero_usage(usage: Usage) -> Usage {
    if usage.total_tokens().is_some_and(|tokens| tokens > 0) {
        usage
    } else {
        Usage::default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn lines_are_the_same_wherever_the_stream_is_cut(
            text in "[a한\n]{0,40}",
            size in 1..9usize,
        ) {
            let text = text + "\n";
            let mut buffer = LineBuffer::default();
            let mut lines = Vec::new();
            for piece in text.as_bytes().chunks(size) {
                lines.extend(buffer.feed(piece));
            }
            prop_assert_eq!(lines, text.lines().collect::<Vec<_>>());
        }
    }
}
