//! Making a log and an outcome of what a worker prints.

use serde_json::Value;

use super::Trouble;
use crate::model::reply::Cautions;
use crate::model::state::{Cause, Exit};
use crate::model::text::shorten;
use crate::model::usage::Usage;
use crate::store::read::MOST_BYTES;

/// An event may hold a whole answer, with every character escaped.
const LONGEST_LINE: usize = 6 * MOST_BYTES as usize;
const MOST_NOTICES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// What came of a run, as far as the program tells.
#[derive(Debug, Default)]
pub struct Outcome {
    pub answer: Vec<u8>,
    /// What the pieces of the answer have said, each read by itself.
    pub cautions: Cautions,
    /// The program got to the end of its answer, however it exited afterwards.
    pub whole: bool,
    pub trouble: Option<Trouble>,
    pub session: Option<String>,
    /// The session that was to be resumed is gone, and nothing has run.
    pub session_gone: bool,
    /// What this run has used, and what its whole session has. A program may give part of each.
    pub usage: Usage,
    pub total: Usage,
    /// It has used a tool, so running it again could do something twice.
    pub acted: bool,
    /// What it was not allowed to do.
    pub denied: Vec<String>,
    pub notices: Vec<String>,
    /// Artifacts that came within the answer, each with its name.
    pub files: Vec<(String, String)>,
}

impl Outcome {
    pub fn notice(&mut self, text: &str) {
        note(&mut self.notices, text);
    }

    pub fn deny(&mut self, text: &str) {
        note(&mut self.denied, text);
    }
}

fn note(list: &mut Vec<String>, text: &str) {
    let text = shorten(text.trim(), 300);
    if list.len() < MOST_NOTICES && !text.is_empty() && !list.contains(&text) {
        list.push(text);
    }
}

pub trait Listener {
    /// Takes output as it comes, and gives what the log should show of it.
    fn hear(&mut self, stream: Stream, bytes: &[u8]) -> Vec<u8>;

    /// More for the log, from a program that tells of its progress elsewhere.
    fn look(&mut self) -> String {
        String::new()
    }

    fn outcome(self: Box<Self>, exit: Exit, stopped: Option<Cause>) -> Outcome;
}

/// Keeps one byte more than an answer may have, at most, so that a longer one is refused.
pub fn keep(answer: &mut Vec<u8>, bytes: &[u8]) {
    answer.extend(bytes.iter().take((MOST_BYTES as usize + 1).saturating_sub(answer.len())));
}

/// A stream that arrives in pieces, cut into lines.
#[derive(Default)]
pub struct Lines(Vec<u8>);

impl Lines {
    pub fn take(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.0.extend(piece.iter().take(LONGEST_LINE.saturating_sub(self.0.len())));
            if piece.ends_with(b"\n") {
                lines.push(String::from_utf8_lossy(&std::mem::take(&mut self.0)).trim_end_matches('\n').to_owned());
            }
        }
        lines
    }
}

/// The end of what a program has said outside its answer, which tells why it failed if nothing else does.
#[derive(Default)]
pub struct Asides(Vec<u8>);

impl Asides {
    const KEPT: usize = 16 << 10;

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
        self.0.drain(..self.0.len().saturating_sub(Self::KEPT));
    }

    pub fn text(&self) -> String {
        crate::model::ansi::uncoloured(&String::from_utf8_lossy(&self.0))
    }
}

/// A program that prints one JSON object on each line.
pub trait Events {
    /// Gives what the log should show of the event.
    fn event(&mut self, event: &Value) -> String;

    fn outcome(self, exit: Exit, asides: &str) -> Outcome;
}

pub struct JsonLines<T> {
    events: T,
    lines: Lines,
    asides: Asides,
}

impl<T> JsonLines<T> {
    pub fn new(events: T) -> Self {
        Self { events, lines: Lines::default(), asides: Asides::default() }
    }
}

impl<T: Events> Listener for JsonLines<T> {
    fn hear(&mut self, stream: Stream, bytes: &[u8]) -> Vec<u8> {
        if stream == Stream::Err {
            self.asides.add(bytes);
            return bytes.to_vec();
        }
        let shown = self.lines.take(bytes).into_iter().map(|line| match serde_json::from_str(&line) {
            Ok(event @ Value::Object(_)) => self.events.event(&event),
            _ => {
                let line = line + "\n";
                self.asides.add(line.as_bytes());
                line
            }
        });
        shown.collect::<String>().into_bytes()
    }

    fn outcome(mut self: Box<Self>, exit: Exit, _: Option<Cause>) -> Outcome {
        // The last event may lack its line end.
        self.hear(Stream::Out, b"\n");
        self.events.outcome(exit, &self.asides.text())
    }
}

/// A string of an event, or nothing.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A line of the log that tells of a step, as opposed to the agent's own words.
pub fn step(mark: char, what: &str) -> String {
    let mut lines = what.lines().map(str::trim).filter(|line| !line.is_empty());
    let (first, more) = (lines.next().unwrap_or_default(), lines.next().map_or("", |_| " …"));
    format!("{mark} {}{more}\n", shorten(first, 200))
}

/// Programs report no tokens and no cost as 0, and a call that was answered has used some.
pub fn counted(usage: Usage) -> Usage {
    if usage.tokens().is_some_and(|tokens| tokens > 0) { usage } else { Usage::default() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn lines_are_the_same_wherever_the_stream_is_cut(text in "[a한\n]{0,40}", size in 1..9usize) {
            let (text, mut lines) = (text + "\n", Lines::default());
            let heard: Vec<String> = text.as_bytes().chunks(size).flat_map(|piece| lines.take(piece)).collect();
            prop_assert_eq!(heard, text.lines().collect::<Vec<_>>());
        }
    }
}
