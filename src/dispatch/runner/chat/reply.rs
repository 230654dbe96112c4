//! Gathers an endpoint's reply, and judges it. It is whole only if the server says that the model has finished.

use serde::Deserialize;
use serde_json::Value;

use super::answer;
use super::chunk::{self, Counts, Finish, Piece};
use super::context::PromptSize;
use super::event::Event;
use crate::dispatch::runner::listen::{Events, keep, step};
use crate::dispatch::runner::{Outcome, Trouble};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::state::{Cause, Exit};
use crate::store::read::MOST_BYTES;

pub struct Reply {
    lang: Lang,
    prompt: PromptSize,
    max_tokens: Option<u64>,
    text: Vec<u8>,
    refusal: Vec<u8>,
    /// The server gives the thinking in a field of its own.
    has_thinking_apart: bool,
    calls_tool: bool,
    other_parts: Vec<String>,
    finish: Option<Finish>,
    /// The body has come to its proper end, which does not show that the model has.
    has_ended: bool,
    failure: Option<Trouble>,
    counts: Counts,
}

impl Reply {
    pub fn new(prompt: &str, max_tokens: Option<u64>, lang: Lang) -> Self {
        Self {
            lang,
            prompt: PromptSize::of(prompt),
            max_tokens,
            text: Vec::new(),
            refusal: Vec::new(),
            has_thinking_apart: false,
            calls_tool: false,
            other_parts: Vec::new(),
            finish: None,
            has_ended: false,
            failure: None,
            counts: Counts::default(),
        }
    }

    /// Gives what the log should show of the chunk.
    fn add(&mut self, chunk: &Value) -> String {
        if let Some(counts) = chunk::counts(chunk) {
            self.counts = counts;
        }
        if let Some(trouble) = chunk::error(chunk) {
            return self.fail(trouble);
        }
        let piece = Piece::of(chunk);
        keep(&mut self.text, piece.text.as_bytes());
        keep(&mut self.refusal, piece.refusal.as_bytes());
        self.has_thinking_apart |= !piece.thinking.trim().is_empty();
        self.calls_tool |= piece.calls_tool;
        self.other_parts.extend(piece.other_parts);
        self.other_parts.dedup();
        let line_end = if piece.finish.is_some() { "\n" } else { "" };
        // A `stop` that a gateway adds does not undo an early end, and text after a `stop` needs another.
        if !matches!(self.finish, Some(Finish::Early(_))) && (piece.finish.is_some() || !piece.text.trim().is_empty()) {
            self.finish = piece.finish;
        }
        [&*piece.thinking, &piece.text, &piece.refusal, line_end].concat()
    }

    fn fail(&mut self, trouble: Trouble) -> String {
        let line = step('✗', &trouble.said);
        self.failure.get_or_insert(trouble);
        line
    }

    /// Why there is no reply to keep, if there is none.
    fn loss(&self, exit: Exit, asides: &str) -> Option<Trouble> {
        if self.failure.is_some() {
            return self.failure.clone();
        }
        let refusal = String::from_utf8_lossy(&self.refusal);
        if !refusal.trim().is_empty() {
            return Some(Trouble::new(Cause::ApiError, &say!("endpoint.refused", said = refusal).text(self.lang)));
        }
        if self.finish.is_none() && !self.has_ended {
            let broken_off = Trouble::new(Cause::Unavailable, &say!("chat.broken_off").text(self.lang));
            return Some(Trouble::of_silence(exit, asides).unwrap_or(broken_off));
        }
        None
    }

    /// Why the reply is not the whole answer to the whole prompt, if it is not.
    fn shortfall(&self) -> Option<Phrase> {
        if let Some(read) = self.counts.usage.input_tokens.filter(|read| self.prompt.is_cut(*read)) {
            return Some(say!("endpoint.prompt_cut", read = read, kilobytes = self.prompt.bytes / 1000));
        }
        match (&self.finish, self.max_tokens) {
            (Some(Finish::Early(reason)), _) => Some(Phrase::verbatim(reason)),
            (None, _) => Some(say!("endpoint.no_reason")),
            _ if self.calls_tool => Some(say!("endpoint.called_tool")),
            (_, Some(limit)) if self.counts.completion == Some(limit) => Some(say!("endpoint.at_limit", n = limit)),
            _ => None,
        }
    }
}

impl Events for Reply {
    fn event(&mut self, event: &Value) -> String {
        match Event::deserialize(event) {
            Ok(Event::Chunk(chunk)) => self.add(&chunk),
            Ok(Event::Whole(reply)) => {
                let shown = self.add(&reply);
                // A plain server has no such field. It sends its one document when the model has finished.
                if reply["choices"][0].get("finish_reason").is_none() {
                    self.finish = Some(Finish::Finished);
                }
                self.has_ended = true;
                shown
            }
            Ok(Event::Ended {}) => {
                self.has_ended = true;
                String::new()
            }
            Ok(Event::Waiting { wait, is_asked, why }) => {
                let seconds = wait.as_secs_f64();
                let line = if is_asked {
                    say!("log.waiting", why = why, seconds = seconds)
                } else {
                    say!("endpoint.backing_off", why = why, seconds = seconds)
                };
                step('!', &line.text(self.lang))
            }
            Ok(Event::Failed { cause, said }) => self.fail(Trouble::new(cause, &said)),
            Err(error) => self.fail(Trouble::new(Cause::BadAnswer, &error.to_string())),
        }
    }

    fn outcome(self, exit: Exit, asides: &str) -> Outcome {
        let usage = self.counts.usage;
        if let Some(trouble) = self.loss(exit, asides) {
            return Outcome { trouble: Some(trouble), usage, ..Outcome::default() };
        }
        let text = String::from_utf8_lossy(&self.text);
        let mut outcome = if self.has_thinking_apart {
            answer::read_after_thinking(&text, self.lang)
        } else {
            answer::read_answer(&text, self.lang)
        };
        if let Some(why) = self.shortfall() {
            outcome.trouble = Some(Trouble::new(Cause::CutShort, &why.text(self.lang)));
        }
        // `keep` has dropped the end of a longer text, though what is left without its files may be short enough.
        if self.text.len() as u64 > MOST_BYTES {
            outcome.trouble = Some(Trouble::new(Cause::TooLarge, ""));
        }
        for kind in &self.other_parts {
            outcome.notice(&say!("endpoint.part_left_out", kind = kind).text(self.lang));
        }
        Outcome { whole: outcome.trouble.is_none(), usage, ..outcome }
    }
}
