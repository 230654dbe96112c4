//! Making a log and an outcome of what a worker prints.

use serde_json::Value;

use super::RunnerFailure;
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::base::text::truncate_chars;
use crate::config::usage::Usage;
use crate::document::reply::ReplyCautions;
use crate::queue::state::{FailureCause, WorkerExit};

/// An event may hold a whole answer, with every character escaped.
const LONGEST_LINE: usize = 6 * MAX_DOCUMENT_BYTES as usize;
const MOST_NOTICES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputStream {
    Stdout,
    Stderr,
}

/// What came of a run, as far as the program tells.
#[derive(Debug, Default)]
pub struct RunOutcome {
    pub answer: Vec<u8>,
    /// What the pieces of the answer have said, each read by itself.
    pub cautions: ReplyCautions,
    /// The program got to the end of its answer, however it exited afterwards.
    pub is_complete: bool,
    pub failure: Option<RunnerFailure>,
    pub session_id: Option<String>,
    /// The session that was to be resumed is gone, and nothing has run.
    pub is_session_gone: bool,
    /// What this run has used, and what its whole session has. A program may give part of each.
    pub usage: Usage,
    pub session_usage: Usage,
    /// It has used a tool, so running it again could do something twice.
    pub has_used_tools: bool,
    /// What it was not allowed to do.
    pub denials: Vec<String>,
    pub notices: Vec<String>,
    /// Artifacts that came within the answer, each with its name.
    pub files: Vec<(String, String)>,
}

impl RunOutcome {
    pub fn add_notice(&mut self, text: &str) {
        push_unique_capped(&mut self.notices, text);
    }

    pub fn add_denial(&mut self, text: &str) {
        push_unique_capped(&mut self.denials, text);
    }
}

fn push_unique_capped(list: &mut Vec<String>, text: &str) {
    let text = truncate_chars(text.trim(), 300);
    if list.len() < MOST_NOTICES && !text.is_empty() && !list.contains(&text) {
        list.push(text);
    }
}

pub trait OutputListener {
    /// Takes output as it comes, and gives what the log should show of it.
    fn hear(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8>;

    /// More for the log, from a program that tells of its progress elsewhere.
    fn look(&mut self) -> String {
        String::new()
    }

    fn outcome(self: Box<Self>, exit: WorkerExit, stopped: Option<FailureCause>) -> RunOutcome;
}

/// Keeps one byte more than an answer may have, at most, so that a longer one is refused.
pub fn append_capped(answer: &mut Vec<u8>, bytes: &[u8]) {
    answer.extend(
        bytes
            .iter()
            .take((MAX_DOCUMENT_BYTES as usize + 1).saturating_sub(answer.len())),
    );
}

/// A stream that arrives in pieces, cut into lines.
#[derive(Default)]
pub struct LineBuffer(Vec<u8>);

impl LineBuffer {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.0
                .extend(piece.iter().take(LONGEST_LINE.saturating_sub(self.0.len())));
            if piece.ends_with(b"\n") {
                lines.push(
                    String::from_utf8_lossy(&std::mem::take(&mut self.0))
                        .trim_end_matches('\n')
                        .to_owned(),
                );
            }
        }
        lines
    }
}

/// The end of what a program has said outside its answer, which tells why it failed if nothing else does.
#[derive(Default)]
pub struct DiagnosticTail(Vec<u8>);

impl DiagnosticTail {
    const KEPT: usize = 16 << 10;

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(Self::KEPT));
    }

    pub fn text(&self) -> String {
        crate::base::ansi::strip_colour_codes(&String::from_utf8_lossy(&self.0))
    }
}

/// A program that prints one JSON object on each line.
pub trait EventParser {
    /// Gives what the log should show of the event.
    fn event(&mut self, event: &Value) -> String;

    fn outcome(self, exit: WorkerExit, asides: &str) -> RunOutcome;
}

pub struct JsonLinesListener<T> {
    events: T,
    lines: LineBuffer,
    asides: DiagnosticTail,
}

impl<T> JsonLinesListener<T> {
    pub fn new(events: T) -> Self {
        Self {
            events,
            lines: LineBuffer::default(),
            asides: DiagnosticTail::default(),
        }
    }
}

impl<T: EventParser> OutputListener for JsonLinesListener<T> {
    fn hear(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        if stream == OutputStream::Stderr {
            self.asides.add(bytes);
            return bytes.to_vec();
        }
        let shown =
            self.lines
                .feed(bytes)
                .into_iter()
                .map(|line| match serde_json::from_str(&line) {
                    Ok(event @ Value::Object(_)) => self.events.event(&event),
                    _ => {
                        let line = line + "\n";
                        self.asides.add(line.as_bytes());
                        line
                    }
                });
        shown.collect::<String>().into_bytes()
    }

    fn outcome(mut self: Box<Self>, exit: WorkerExit, _: Option<FailureCause>) -> RunOutcome {
        // The last event may lack its line end.
        self.hear(OutputStream::Stdout, b"\n");
        self.events.outcome(exit, &self.asides.text())
    }
}

/// A string of an event, or nothing.
pub fn str_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A line of the log that tells of a step, as opposed to the agent's own words.
pub fn format_log_line(mark: char, what: &str) -> String {
    let mut lines = what.lines().map(str::trim).filter(|line| !line.is_empty());
    let (first, more) = (
        lines.next().unwrap_or_default(),
        lines.next().map_or("", |_| " …"),
    );
    format!("{mark} {}{more}\n", truncate_chars(first, 200))
}

/// Programs report no tokens and no cost as 0, and a call that was answered has used some.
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

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn lines_are_the_same_wherever_the_stream_is_cut(text in "[a한\n]{0,40}", size in 1..9usize) {
            let (text, mut lines) = (text + "\n", LineBuffer::default());
            let heard: Vec<String> = text.as_bytes().chunks(size).flat_map(|piece| lines.feed(piece)).collect();
            prop_assert_eq!(heard, text.lines().collect::<Vec<_>>());
        }
    }
}
