//! Gathers an endpoint's reply, and judges it. It is whole only if the server says that the model has finished.

use serde::Deserialize;
use serde_json::Value;

use super::answer;
use super::chunk::{self, ChunkDelta, ChunkUsage, FinishReason};
use super::context::PromptSize;
use super::event::EndpointEvent;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::listener::{EventParser, append_capped, format_log_line};
use crate::run::runners::{RunOutcome, RunnerFailure};

pub struct EndpointReply {
    lang: Lang,
    prompt: PromptSize,
    max_tokens: Option<u64>,
    text: Vec<u8>,
    refusal: Vec<u8>,
    /// The server gives the thinking in a field of its own.
    has_thinking_apart: bool,
    calls_tool: bool,
    other_parts: Vec<String>,
    finish: Option<FinishReason>,
    /// The body has come to its proper end, which does not show that the model has.
    has_ended: bool,
    failure: Option<RunnerFailure>,
    counts: ChunkUsage,
}

impl EndpointReply {
    pub fn new(prompt: &str, max_tokens: Option<u64>, lang: Lang) -> Self {
        Self {
            lang,
            prompt: PromptSize::estimate(prompt),
            max_tokens,
            text: Vec::new(),
            refusal: Vec::new(),
            has_thinking_apart: false,
            calls_tool: false,
            other_parts: Vec::new(),
            finish: None,
            has_ended: false,
            failure: None,
            counts: ChunkUsage::default(),
        }
    }

    /// Gives what the log should show of the chunk.
    fn add_chunk(&mut self, chunk: &Value) -> String {
        if let Some(counts) = chunk::parse_usage(chunk) {
            self.counts = counts;
        }
        if let Some(trouble) = chunk::parse_error(chunk) {
            return self.fail(trouble);
        }
        let piece = ChunkDelta::from_chunk(chunk);
        append_capped(&mut self.text, piece.text.as_bytes());
        append_capped(&mut self.refusal, piece.refusal.as_bytes());
        self.has_thinking_apart |= !piece.thinking.trim().is_empty();
        self.calls_tool |= piece.calls_tool;
        self.other_parts.extend(piece.other_parts);
        self.other_parts.dedup();
        let line_end = if piece.finish.is_some() { "\n" } else { "" };
        // A `stop` that a gateway adds does not undo an early end, and text after a `stop` needs another.
        if !matches!(self.finish, Some(FinishReason::Early(_)))
            && (piece.finish.is_some() || !piece.text.trim().is_empty())
        {
            self.finish = piece.finish;
        }
        [&*piece.thinking, &piece.text, &piece.refusal, line_end].concat()
    }

    fn fail(&mut self, trouble: RunnerFailure) -> String {
        let line = format_log_line('✗', &trouble.message);
        self.failure.get_or_insert(trouble);
        line
    }

    /// Why there is no reply to keep, if there is none.
    fn fatal_failure(&self, exit: WorkerExit, asides: &str) -> Option<RunnerFailure> {
        if self.failure.is_some() {
            return self.failure.clone();
        }
        let refusal = String::from_utf8_lossy(&self.refusal);
        if !refusal.trim().is_empty() {
            return Some(RunnerFailure::new(
                FailureCause::ApiError,
                &say!("endpoint.refused", said = refusal).text(self.lang),
            ));
        }
        if self.finish.is_none() && !self.has_ended {
            let broken_off = RunnerFailure::new(
                FailureCause::Unavailable,
                &say!("chat.broken_off").text(self.lang),
            );
            return Some(RunnerFailure::from_silent_exit(exit, asides).unwrap_or(broken_off));
        }
        None
    }

    /// Why the reply is not the whole answer to the whole prompt, if it is not.
    fn truncation_reason(&self) -> Option<Phrase> {
        if let Some(read) = self
            .counts
            .usage
            .input_tokens
            .filter(|read| self.prompt.is_truncated(*read))
        {
            return Some(say!(
                "endpoint.prompt_cut",
                read = read,
                kilobytes = self.prompt.bytes / 1000
            ));
        }
        match (&self.finish, self.max_tokens) {
            (Some(FinishReason::Early(reason)), _) => Some(Phrase::verbatim(reason)),
            (None, _) => Some(say!("endpoint.no_reason")),
            _ if self.calls_tool => Some(say!("endpoint.called_tool")),
            (_, Some(limit)) if self.counts.completion_tokens == Some(limit) => {
                Some(say!("endpoint.at_limit", n = limit))
            }
            _ => None,
        }
    }
}

impl EventParser for EndpointReply {
    fn event(&mut self, event: &Value) -> String {
        match EndpointEvent::deserialize(event) {
            Ok(EndpointEvent::Chunk(chunk)) => self.add_chunk(&chunk),
            Ok(EndpointEvent::Whole(reply)) => {
                let shown = self.add_chunk(&reply);
                // A plain server has no such field. It sends its one document when the model has finished.
                if reply["choices"][0].get("finish_reason").is_none() {
                    self.finish = Some(FinishReason::Finished);
                }
                self.has_ended = true;
                shown
            }
            Ok(EndpointEvent::Ended {}) => {
                self.has_ended = true;
                String::new()
            }
            Ok(EndpointEvent::Waiting {
                wait,
                is_asked,
                why,
            }) => {
                let seconds = wait.as_secs_f64();
                let line = if is_asked {
                    say!("log.waiting", why = why, seconds = seconds)
                } else {
                    say!("endpoint.backing_off", why = why, seconds = seconds)
                };
                format_log_line('!', &line.text(self.lang))
            }
            Ok(EndpointEvent::Failed { cause, said }) => {
                self.fail(RunnerFailure::new(cause, &said))
            }
            Err(error) => self.fail(RunnerFailure::new(
                FailureCause::BadAnswer,
                &error.to_string(),
            )),
        }
    }

    fn outcome(self, exit: WorkerExit, asides: &str) -> RunOutcome {
        let usage = self.counts.usage;
        if let Some(trouble) = self.fatal_failure(exit, asides) {
            return RunOutcome {
                failure: Some(trouble),
                usage,
                ..RunOutcome::default()
            };
        }
        let text = String::from_utf8_lossy(&self.text);
        let mut outcome = if self.has_thinking_apart {
            answer::parse_answer_with_separate_thinking(&text, self.lang)
        } else {
            answer::parse_answer(&text, self.lang)
        };
        if let Some(why) = self.truncation_reason() {
            outcome.failure = Some(RunnerFailure::new(
                FailureCause::CutShort,
                &why.text(self.lang),
            ));
        }
        // `keep` has dropped the end of a longer text, though what is left without its files may be short enough.
        if self.text.len() as u64 > MAX_DOCUMENT_BYTES {
            outcome.failure = Some(RunnerFailure::new(FailureCause::TooLarge, ""));
        }
        for kind in &self.other_parts {
            outcome.add_notice(&say!("endpoint.part_left_out", kind = kind).text(self.lang));
        }
        RunOutcome {
            is_complete: outcome.failure.is_none(),
            usage,
            ..outcome
        }
    }
}
