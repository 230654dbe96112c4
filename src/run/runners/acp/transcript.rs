//! Everything that the agent has said and done in this run.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use agent_client_protocol::v1::schema as acp;
use jiff::Timestamp;
use serde_json::Value;

use super::ending::{hidden_failure, stop_failure};
use super::known_agents::KnownAgent;
use super::tokens::TokenCounter;
use super::tool_calls::ToolCall;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::document::reply::opens_as_answer;
use crate::queue::activity::{Activity, AgentStepStatus};
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::early_end_failure;
use crate::run::runners::listener::format_log_line;
use crate::run::runners::replies::AnswerBuilder;
use crate::run::runners::{RunOutcome, RunnerFailure};

/// A tool that is running, such as a build, may be silent for this many times as long as a model.
const TOOL_SILENCE_FACTOR: u32 = 3;

#[derive(Clone)]
pub struct SharedTranscript(Arc<Mutex<Transcript>>);

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Handshake,
    /// The agent sets the session up, and repeats the history of one that is loaded.
    Opening,
    Turn,
    BetweenTurns,
}

pub struct Transcript {
    pub phase: Phase,
    pub outcome: RunOutcome,
    pub has_replayed_history: bool,
    /// What the permission requests that wait for a person are about.
    pub open_requests: Vec<String>,
    /// What the operator has said with a refusal, for the next turn.
    pub refusal_notes: Vec<String>,
    pub agent: &'static KnownAgent,
    lang: Lang,
    log: String,
    activity: Activity,
    answer: AnswerBuilder,
    /// The message that is being streamed.
    message: String,
    message_id: Option<acp::MessageId>,
    open_calls: Vec<ToolCall>,
    tokens: TokenCounter,
    limit_ends_at: Option<Timestamp>,
    heard_at: Instant,
}

impl SharedTranscript {
    pub fn new(agent: &'static KnownAgent, is_resumed: bool, lang: Lang) -> Self {
        Self(Arc::new(Mutex::new(Transcript {
            phase: Phase::Handshake,
            outcome: RunOutcome::default(),
            has_replayed_history: false,
            open_requests: Vec::new(),
            refusal_notes: Vec::new(),
            agent,
            lang,
            log: String::new(),
            activity: Activity::default(),
            answer: AnswerBuilder::default(),
            message: String::new(),
            message_id: None,
            open_calls: Vec::new(),
            tokens: TokenCounter::new(agent.tokens, is_resumed),
            limit_ends_at: None,
            heard_at: Instant::now(),
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Transcript> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

// What the agent reports.
impl Transcript {
    pub fn on_update(&mut self, update: acp::SessionUpdate) {
        use acp::SessionUpdate as Update;
        self.note_sign_of_life();
        match update {
            Update::UsageUpdate(usage) => self.on_usage(usage),
            Update::UserMessageChunk(_) | Update::AgentMessageChunk(_) | Update::ToolCall(_)
                if self.phase == Phase::Opening =>
            {
                self.has_replayed_history = true;
            }
            _ if self.phase != Phase::Turn => {}
            Update::AgentMessageChunk(chunk) => self.on_message_chunk(chunk),
            Update::ToolCall(call) => self.on_tool_update(call.into()),
            Update::ToolCallUpdate(update) => self.on_tool_update(update),
            Update::Plan(plan) => self.on_plan(&plan),
            _ => {}
        }
    }

    fn on_usage(&mut self, usage: acp::UsageUpdate) {
        if let Some(cost) = &usage.cost {
            self.tokens.on_cost(cost);
        }
        let meta = Value::from(usage.meta.unwrap_or_default());
        let limit = &meta["_claude/rateLimit"];
        if limit["status"] == "rejected" {
            let seconds = limit["resetsAt"].as_i64();
            self.limit_ends_at = seconds.and_then(|at| Timestamp::from_second(at).ok());
        }
    }

    fn on_message_chunk(&mut self, chunk: acp::ContentChunk) {
        let acp::ContentBlock::Text(block) = chunk.content else {
            return;
        };
        if self.message_id.is_some()
            && chunk.message_id.is_some()
            && self.message_id != chunk.message_id
        {
            self.end_reply();
        }
        self.message_id = chunk.message_id;
        self.announce_calls();
        if self.message.len() <= MAX_DOCUMENT_BYTES as usize {
            self.message += &block.text;
            self.log += &block.text;
        }
    }

    fn on_plan(&mut self, plan: &acp::Plan) {
        let steps = plan.entries.iter().map(|entry| {
            let status = match entry.status {
                acp::PlanEntryStatus::InProgress => AgentStepStatus::InProgress,
                acp::PlanEntryStatus::Completed => AgentStepStatus::Completed,
                _ => AgentStepStatus::Pending,
            };
            (entry.content.as_str(), status)
        });
        self.activity.set_plan(steps);
    }

    fn on_tool_update(&mut self, update: acp::ToolCallUpdate) {
        let id = update.tool_call_id.clone();
        // An update with no title, for a call that is not open, is a late word on one that has ended.
        if self.open_call(&id).is_none() && update.fields.title.is_none() {
            return;
        }
        let call = self.updated_call(update);
        self.open_calls
            .retain(|open| open.fields.tool_call_id != id);
        self.open_calls.push(call.clone());
        self.outcome.has_used_tools = true;
        self.end_narration();
        // An agent may report a call before it knows the call's input.
        if call.command().is_some() || call.fields.status != acp::ToolCallStatus::Pending {
            self.announce_calls();
        }
        if call.has_ended() {
            self.open_calls.pop();
            self.log += &call.result_log_text(self.lang);
            if call.changes_files() && !call.has_failed() {
                for path in call.paths() {
                    self.activity.add_file(&path.to_string_lossy());
                }
            }
        }
    }

    /// Returns what is known of a call once `update` is added, and leaves the transcript as it is.
    pub fn updated_call(&self, update: acp::ToolCallUpdate) -> ToolCall {
        let id = &update.tool_call_id;
        let mut call = self
            .open_call(id)
            .cloned()
            .unwrap_or_else(|| ToolCall::new(id.clone()));
        call.update(update);
        call
    }

    fn open_call(&self, id: &acp::ToolCallId) -> Option<&ToolCall> {
        self.open_calls
            .iter()
            .find(|call| call.fields.tool_call_id == *id)
    }

    fn announce_calls(&mut self) {
        for call in self.open_calls.iter_mut().filter(|call| !call.is_announced) {
            call.is_announced = true;
            self.log += &format_log_line('→', &call.description());
        }
    }

    /// Ends the message that stands before a tool call.
    pub fn end_narration(&mut self) {
        let text = self.take_message();
        self.answer.add_tool_narration(&text);
    }

    fn end_reply(&mut self) {
        let text = self.take_message();
        // After a message from the operator, the agent is asked for its whole answer again.
        if opens_as_answer(&text) && self.outcome.is_complete {
            self.answer = AnswerBuilder::default();
        }
        self.answer.add_reply(&text);
    }

    fn take_message(&mut self) -> String {
        if !self.message.is_empty() && !self.message.ends_with('\n') {
            self.log.push('\n');
        }
        mem::take(&mut self.message)
    }
}

// What the client does.
impl Transcript {
    pub fn note_sign_of_life(&mut self) {
        self.heard_at = Instant::now();
    }

    pub fn add_log_line(&mut self, mark: char, text: &Phrase) {
        self.log += &format_log_line(mark, &text.text(self.lang));
    }

    pub fn begin_turn(&mut self) {
        self.phase = Phase::Turn;
        self.outcome.failure = None;
        self.note_sign_of_life();
    }

    pub fn end_turn(&mut self, response: &acp::PromptResponse) {
        if let Some(usage) = &response.usage {
            self.tokens.on_turn_end(usage);
        }
        let mut failure = stop_failure(response.stop_reason, &self.outcome.denials, self.lang);
        if failure.is_none() && self.agent.hides_errors {
            failure = hidden_failure(&self.message, response.usage.is_some(), self.lang);
        }
        match failure {
            Some(failure) => self.fail(failure),
            None => {
                self.end_reply();
                self.outcome.is_complete = true;
            }
        }
        self.open_calls.clear();
        // A cancelled turn's requests were withdrawn by Sophie.
        if response.stop_reason != acp::StopReason::Cancelled {
            for what in mem::take(&mut self.open_requests) {
                self.outcome.add_denial(&what);
                self.outcome
                    .add_notice(&say!("acp.gave_up_waiting", what = what).text(self.lang));
            }
        }
        self.phase = Phase::BetweenTurns;
    }

    pub fn fail(&mut self, failure: RunnerFailure) {
        use FailureCause::{CutShort, Denied, TurnLimit};
        // The text before a provider's error is often that error, and no part of an answer.
        if matches!(failure.cause, CutShort | Denied | TurnLimit) {
            self.end_reply();
        } else {
            self.take_message();
        }
        self.log += &format_log_line('!', &failure.message);
        self.outcome.failure = Some(failure.with_end_time(self.limit_ends_at));
        self.outcome.is_complete = false;
        self.phase = Phase::BetweenTurns;
    }

    /// Returns the failure of an agent that has been silent for too long.
    pub fn silence_failure(&self, stall_timeout: Duration) -> Option<RunnerFailure> {
        let mut limit = stall_timeout;
        if !self.open_calls.is_empty() {
            limit = limit.saturating_mul(TOOL_SILENCE_FACTOR);
        }
        if !self.open_requests.is_empty() || self.heard_at.elapsed() < limit {
            return None;
        }
        let (cause, message) = match self.phase {
            Phase::Handshake => (FailureCause::NoAnswer, say!("acp.no_handshake")),
            _ => (
                FailureCause::CutShort,
                say!("acp.silent", seconds = limit.as_secs()),
            ),
        };
        Some(RunnerFailure::new(cause, &message.text(self.lang)))
    }
}

// What the supervisor takes.
impl Transcript {
    pub fn take_log(&mut self) -> String {
        mem::take(&mut self.log)
    }

    pub fn has_ended_well(&self) -> bool {
        self.phase == Phase::BetweenTurns && self.outcome.is_complete
    }

    pub fn activity(&self) -> Activity {
        let mut activity = self.activity.clone();
        if let Some(call) = self.open_calls.last() {
            activity.start_tool(&call.description());
        }
        activity.usage = self.tokens.so_far();
        activity
    }

    pub fn take_outcome(&mut self, exit: WorkerExit, diagnostics: &str) -> RunOutcome {
        if self.phase != Phase::BetweenTurns {
            let failure = RunnerFailure::from_silent_exit(exit, diagnostics);
            let failure = failure.unwrap_or_else(|| match self.phase {
                Phase::Handshake => {
                    let message = say!("acp.no_handshake").text(self.lang);
                    RunnerFailure::new(FailureCause::NoAnswer, &message)
                }
                _ => early_end_failure("", self.lang),
            });
            self.fail(failure);
        }
        let mut outcome = mem::take(&mut self.outcome);
        mem::take(&mut self.answer).write_answer(&mut outcome, self.lang);
        self.tokens.write_usage(&mut outcome);
        outcome
    }
}
