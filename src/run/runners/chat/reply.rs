//! Gathers an endpoint's reply in the supervisor, and judges whether it is whole.
//!
//! A reply is whole only if the server says that the model has finished.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::answer;
use super::chunk::{self, ChunkDelta, FinishReason};
use super::context::PromptSize;
use super::event::EndpointEvent;
use super::usage::{self, ChunkUsage};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::listener::{EventParser, append_capped, format_log_line};
use crate::run::runners::{RunOutcome, RunnerFailure};

pub struct EndpointReply {
    lang: Lang,
    prompt_size: PromptSize,
    max_tokens: Option<u64>,
    text: Vec<u8>,
    refusal: Vec<u8>,
    /// The server sends the thinking in a field of its own.
    has_separate_thinking: bool,
    calls_tool: bool,
    /// The types of the parts that were left out, such as an image.
    other_parts: Vec<String>,
    finish: Option<FinishReason>,
    /// The response has come to its proper end. That does not show that the model has finished.
    has_body_ended: bool,
    /// The first failure that the child process or the server has reported.
    failure: Option<RunnerFailure>,
    counts: ChunkUsage,
}

impl EventParser for EndpointReply {
    fn event(&mut self, event: &Value) -> String {
        match EndpointEvent::deserialize(event) {
            Ok(EndpointEvent::Chunk(chunk)) => self.add_chunk(&chunk),
            Ok(EndpointEvent::Whole(reply)) => self.add_whole_reply(&reply),
            Ok(EndpointEvent::Ended {}) => {
                self.has_body_ended = true;
                String::new()
            }
            Ok(EndpointEvent::Waiting {
                wait,
                is_asked,
                why,
            }) => self.waiting_log_line(wait, is_asked, &why),
            Ok(EndpointEvent::Failed { cause, said }) => {
                self.record_failure(RunnerFailure::new(cause, &said))
            }
            Err(error) => self.record_failure(RunnerFailure::new(
                FailureCause::BadAnswer,
                &error.to_string(),
            )),
        }
    }

    fn outcome(self, exit: WorkerExit, diagnostics: &str) -> RunOutcome {
        if let Some(failure) = self.fatal_failure(exit, diagnostics) {
            return RunOutcome {
                failure: Some(failure),
                usage: self.counts.usage,
                ..RunOutcome::default()
            };
        }

        let text = String::from_utf8_lossy(&self.text);
        let mut outcome = if self.has_separate_thinking {
            answer::parse_answer_with_separate_thinking(&text, self.lang)
        } else {
            answer::parse_answer(&text, self.lang)
        };
        if let Some(reason) = self.truncation_reason() {
            let message = reason.text(self.lang);
            outcome.failure = Some(RunnerFailure::new(FailureCause::CutShort, &message));
        }
        // `append_capped` has dropped the end of such a text. The answer's own length would not
        // show that, since the files have been taken out of it.
        if self.text.len() as u64 > MAX_DOCUMENT_BYTES {
            outcome.failure = Some(RunnerFailure::new(FailureCause::TooLarge, ""));
        }
        for kind in &self.other_parts {
            outcome.add_notice(&say!("endpoint.part_left_out", kind = kind).text(self.lang));
        }
        outcome.is_complete = outcome.failure.is_none();
        outcome.usage = self.counts.usage;
        outcome
    }
}

impl EndpointReply {
    pub fn new(prompt: &str, max_tokens: Option<u64>, lang: Lang) -> Self {
        Self {
            lang,
            prompt_size: PromptSize::estimate(prompt),
            max_tokens,
            text: Vec::new(),
            refusal: Vec::new(),
            has_separate_thinking: false,
            calls_tool: false,
            other_parts: Vec::new(),
            finish: None,
            has_body_ended: false,
            failure: None,
            counts: ChunkUsage::default(),
        }
    }

    /// Returns what the log should show of the chunk.
    fn add_chunk(&mut self, chunk: &Value) -> String {
        if let Some(counts) = usage::parse_usage(chunk) {
            self.counts = counts;
        }
        if let Some(failure) = chunk::parse_error(chunk) {
            return self.record_failure(failure);
        }

        let delta = ChunkDelta::from_chunk(chunk);
        append_capped(&mut self.text, delta.text.as_bytes());
        append_capped(&mut self.refusal, delta.refusal.as_bytes());
        self.has_separate_thinking |= !delta.thinking.trim().is_empty();
        self.calls_tool |= delta.calls_tool;
        self.other_parts.extend(delta.other_parts);
        self.other_parts.dedup();

        let line_end = if delta.finish.is_some() { "\n" } else { "" };
        match (&self.finish, delta.finish) {
            // A `stop` that a gateway adds does not undo an early end.
            (Some(FinishReason::Early(_)), _) => {}
            (_, Some(reason)) => self.finish = Some(reason),
            // Text that comes after a `stop` needs another `stop`.
            (_, None) if !delta.text.trim().is_empty() => self.finish = None,
            (_, None) => {}
        }
        [&*delta.thinking, &delta.text, &delta.refusal, line_end].concat()
    }

    /// Returns what the log should show of the reply.
    fn add_whole_reply(&mut self, reply: &Value) -> String {
        let log_text = self.add_chunk(reply);
        // A simple server has no such field. It sends its one document when the model has finished.
        if reply["choices"][0].get("finish_reason").is_none() {
            self.finish = Some(FinishReason::Finished);
        }
        self.has_body_ended = true;
        log_text
    }

    fn waiting_log_line(&self, wait: Duration, is_asked: bool, reason: &str) -> String {
        let seconds = wait.as_secs_f64();
        let line = if is_asked {
            say!("log.waiting", why = reason, seconds = seconds)
        } else {
            say!("endpoint.backing_off", why = reason, seconds = seconds)
        };
        format_log_line('!', &line.text(self.lang))
    }

    /// Keeps the failure if it is the first, and returns its line for the log.
    fn record_failure(&mut self, failure: RunnerFailure) -> String {
        let line = format_log_line('✗', &failure.message);
        self.failure.get_or_insert(failure);
        line
    }

    /// Returns the failure that leaves no reply worth keeping, if there is one.
    fn fatal_failure(&self, exit: WorkerExit, diagnostics: &str) -> Option<RunnerFailure> {
        if self.failure.is_some() {
            return self.failure.clone();
        }
        let refusal = String::from_utf8_lossy(&self.refusal);
        if !refusal.trim().is_empty() {
            let message = say!("endpoint.refused", said = refusal).text(self.lang);
            return Some(RunnerFailure::new(FailureCause::ApiError, &message));
        }
        if self.finish.is_some() || self.has_body_ended {
            return None;
        }

        // Either the child process has crashed, or the connection has broken.
        if let Some(failure) = RunnerFailure::from_silent_exit(exit, diagnostics) {
            return Some(failure);
        }
        let message = say!("chat.broken_off").text(self.lang);
        Some(RunnerFailure::new(FailureCause::Unavailable, &message))
    }

    /// Returns why the reply is not the whole answer to the whole prompt, if it is not.
    fn truncation_reason(&self) -> Option<Phrase> {
        if let Some(tokens_read) = self.counts.usage.input_tokens
            && self.prompt_size.is_truncated(tokens_read)
        {
            let kilobytes = self.prompt_size.bytes / 1000;
            return Some(say!(
                "endpoint.prompt_cut",
                read = tokens_read,
                kilobytes = kilobytes
            ));
        }
        match &self.finish {
            Some(FinishReason::Finished) => {}
            Some(FinishReason::Early(reason)) => return Some(Phrase::verbatim(reason)),
            None => return Some(say!("endpoint.no_reason")),
        }
        if self.calls_tool {
            return Some(say!("endpoint.called_tool"));
        }
        if let Some(limit) = self.max_tokens
            && self.counts.completion_tokens == Some(limit)
        {
            return Some(say!("endpoint.at_limit", n = limit));
        }
        None
    }
}
