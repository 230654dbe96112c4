//! Claude Code's stream of events.
//!
//! A run has a `result` event for each of its turns, and each holds only the last piece of text of that turn. So the
//! answer is built from the agent's own messages, and the results say how the turns ended.

use serde_json::Value;

use crate::base::phrase::{Lang, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::config::usage::{Money, Usage};
use crate::document::reply::opens_as_answer;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::run::runners::endings::{TURN_ENDINGS, early_end_failure, unfinished_work_failure};
use crate::run::runners::failure::RUNNER_WORDS;
use crate::run::runners::listener::{
    EventParser, discard_zero_usage, format_log_line, str_or_empty,
};
use crate::run::runners::replies::AnswerBuilder;
use crate::run::runners::{RunOutcome, RunnerFailure};

/// The model's name on a message that Claude Code has written itself, such as an error.
const SYNTHETIC: &str = "<synthetic>";

#[derive(Default)]
pub struct ClaudeEventParser {
    lang: Lang,
    outcome: RunOutcome,
    replies: AnswerBuilder,
    /// The text of the latest message, after that of any messages that it continues.
    current: String,
    /// The id of the latest message. Each block of a message is an event of its own.
    message_id: Value,
    /// Claude Code has asked for the rest of a message that was cut off, and none has come yet.
    awaits_rest: bool,
    is_continued: bool,
    /// The provider has withheld the rest of a message, and Claude Code has told the model to go on without it.
    is_withheld: bool,
    /// What the model said as it last called a tool. That is all there is when a limit ends the run.
    narration: String,
    /// The model has spoken since the last result.
    is_in_turn: bool,
    results: Vec<Value>,
    /// One of the tasks that run in the background now.
    background: Option<String>,
}

/// A tool's name, and the one argument that says most.
fn describe_tool_call(name: &Value, input: &Value) -> String {
    let telling = [
        "file_path",
        "command",
        "pattern",
        "url",
        "query",
        "description",
    ];
    format!(
        "{} {}",
        str_or_empty(name),
        telling
            .iter()
            .find_map(|key| input[key].as_str())
            .unwrap_or_default()
    )
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl ClaudeEventParser {
    pub fn new(lang: Lang) -> Self {
        Self {
            lang,
            ..Self::default()
        }
    }

    fn end_reply(&mut self) {
        self.replies.add_reply(&std::mem::take(&mut self.current));
        self.is_continued = false;
    }

    /// A block goes on from the text before it, even within a word, unless it opens as a new answer.
    fn add_text(&mut self, block: &str) {
        if !self.current.is_empty() && opens_as_answer(block) {
            self.end_reply();
        } else if !self.current.is_empty() {
            self.replies.note_cautions(block);
        }
        self.current += block;
    }

    /// Takes a message of the agent's own model.
    fn follow_model(&mut self, message: &Value) {
        self.is_in_turn = true;
        if message["id"] != self.message_id && !self.awaits_rest {
            self.end_reply();
        }
        self.message_id = message["id"].clone();
        for block in items(&message["content"]) {
            match str_or_empty(&block["type"]) {
                "text" if self.current.len() <= MAX_DOCUMENT_BYTES as usize => {
                    self.add_text(str_or_empty(&block["text"]))
                }
                // The text before a cut was meant for the reader, even if the model then turns to a tool.
                "tool_use" if self.is_continued => self.end_reply(),
                "tool_use" if !self.current.is_empty() => {
                    self.narration = std::mem::take(&mut self.current);
                    self.replies.add_tool_narration(&self.narration);
                }
                "text" | "tool_use" => {}
                // A tool that the provider runs itself, such as a search, lies between two paragraphs.
                "server_tool_use" if !self.current.is_empty() => self.current += "\n\n",
                _ => continue,
            }
            self.awaits_rest = false;
        }
    }

    /// Takes a message to the agent's own model: a tool's result, or Claude Code's own words.
    fn follow_user(&mut self, event: &Value) {
        self.is_withheld |= event["refusal_retry"] == true;
        let asks_for_rest = |block: &Value| {
            TURN_ENDINGS
                .claude_continues
                .is_found_in(str_or_empty(&block["text"]))
        };
        if event["isSynthetic"] == true && items(&event["message"]["content"]).any(asks_for_rest) {
            self.awaits_rest = true;
            self.is_continued = true;
        } else if !self.awaits_rest {
            self.end_reply();
        }
    }

    fn log_block(&mut self, block: &Value) -> String {
        match str_or_empty(&block["type"]) {
            "text" => format!("{}\n", str_or_empty(&block["text"])),
            "tool_use" => {
                self.outcome.has_used_tools = true;
                format_log_line('→', &describe_tool_call(&block["name"], &block["input"]))
            }
            _ => String::new(),
        }
    }

    /// Why the run did not end whole, if it did not.
    fn run_failure(&self) -> Option<RunnerFailure> {
        if let Some(trouble) = self
            .results
            .iter()
            .find_map(|result| turn_failure(result, self.lang))
        {
            return Some(trouble);
        }
        if self.is_withheld {
            return Some(early_end_failure("refusal", self.lang));
        }
        if self.is_in_turn || self.awaits_rest {
            return Some(early_end_failure("", self.lang));
        }
        self.background
            .as_ref()
            .map(|work| unfinished_work_failure(work, self.lang))
    }
}

/// Why one turn did not end whole, if it did not.
fn turn_failure(result: &Value, lang: Lang) -> Option<RunnerFailure> {
    let errors = items(&result["errors"]).map(str_or_empty);
    let said = errors
        .chain(result["result"].as_str())
        .collect::<Vec<_>>()
        .join(" ");
    match str_or_empty(&result["subtype"]) {
        "error_max_turns" => Some(RunnerFailure::new(FailureCause::TurnLimit, &said)),
        "error_max_budget_usd" => Some(RunnerFailure::new(FailureCause::CutShort, &said)),
        _ if result["api_error"] == "max_output_tokens" => {
            Some(RunnerFailure::new(FailureCause::CutShort, &said))
        }
        // These words may quote the model, so they must not pass for a failed login or a spent quota.
        _ if result["is_error"] == true && result["stop_reason"] == "refusal" => {
            Some(RunnerFailure::new(FailureCause::ApiError, &said))
        }
        _ if result["is_error"] == true => Some(RunnerFailure::from_provider_error(
            result["api_error_status"].as_u64(),
            &said,
        )),
        "success" => {
            // Older versions lack these keys. A null means that the provider gave no reason.
            let mut reasons = ["terminal_reason", "stop_reason"]
                .iter()
                .filter_map(|key| result.get(key))
                .map(str_or_empty);
            reasons
                .find(|reason| !TURN_ENDINGS.is_normal_finish(reason))
                .map(|reason| early_end_failure(reason, lang))
        }
        other => Some(early_end_failure(other, lang)),
    }
}

/// The tokens in a table with an entry for each model. Unlike `usage`, such a table includes the subagents.
fn tokens_by_model(table: &Value) -> Usage {
    let keys = [
        "inputTokens",
        "cacheCreationInputTokens",
        "cacheReadInputTokens",
        "outputTokens",
    ];
    let models = table
        .as_object()
        .into_iter()
        .flat_map(|models| models.values());
    models
        .map(|model| tokens(model, keys))
        .fold(Usage::default(), Usage::plus)
}

fn tokens(counts: &Value, keys: [&str; 4]) -> Usage {
    let [fresh, written, cached, output] = keys.map(|key| counts[key].as_u64());
    let input = fresh.map(|fresh| {
        fresh
            .saturating_add(written.unwrap_or(0))
            .saturating_add(cached.unwrap_or(0))
    });
    Usage {
        input_tokens: input,
        cached_tokens: cached,
        output_tokens: output,
        cost_usd: None,
    }
}

/// The tokens of one turn. They are unknown where the result has only the session's totals for its subagents.
fn tokens_of_turn(result: &Value) -> Usage {
    let keys = [
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "output_tokens",
    ];
    match result.get("model_usage_since_last_result") {
        Some(table) => tokens_by_model(table),
        None if result.get("modelUsage").is_some() => Usage::default(),
        None => tokens(&result["usage"], keys),
    }
}

impl EventParser for ClaudeEventParser {
    fn event(&mut self, event: &Value) -> String {
        if let Some(session) = event["session_id"].as_str() {
            self.outcome.session_id = Some(session.to_owned());
        }
        let (message, is_subagents) = (&event["message"], event["parent_tool_use_id"].is_string());
        match (
            str_or_empty(&event["type"]),
            str_or_empty(&event["subtype"]),
        ) {
            ("system", "init") => format_log_line(
                '·',
                &say!("log.session", id = str_or_empty(&event["session_id"])).text(self.lang),
            ),
            ("system", "api_retry") => {
                let why = event["error_status"].as_u64().map_or_else(
                    || str_or_empty(&event["error"]).to_owned(),
                    |status| format!("HTTP {status}"),
                );
                format_log_line('!', &say!("log.again", why = why).text(self.lang))
            }
            ("system", "background_tasks_changed") => {
                self.background = items(&event["tasks"])
                    .next()
                    .map(|task| str_or_empty(&task["description"]).to_owned());
                String::new()
            }
            ("assistant", _) => {
                if !is_subagents && message["model"] != SYNTHETIC {
                    self.follow_model(message);
                }
                items(&message["content"])
                    .map(|block| self.log_block(block))
                    .collect()
            }
            ("user", _) => {
                if !is_subagents {
                    self.follow_user(event);
                }
                let failures = items(&message["content"]).filter(|block| block["is_error"] == true);
                failures
                    .map(|block| format_log_line('✗', str_or_empty(&block["content"])))
                    .collect()
            }
            ("result", _) => {
                self.end_reply();
                self.is_in_turn = false;
                self.results.push(event.clone());
                String::new()
            }
            _ => String::new(),
        }
    }

    fn outcome(mut self, exit: WorkerExit, asides: &str) -> RunOutcome {
        self.end_reply();
        let trouble = self.run_failure();
        let Self {
            lang,
            mut outcome,
            mut replies,
            narration,
            results,
            ..
        } = self;
        let Some(last) = results.last() else {
            let session_gone =
                !outcome.has_used_tools && RUNNER_WORDS.session_gone.is_found_in(asides);
            return RunOutcome {
                failure: RunnerFailure::from_silent_exit(exit, asides),
                is_session_gone: session_gone,
                ..outcome
            };
        };
        for denial in results
            .iter()
            .flat_map(|result| items(&result["permission_denials"]))
        {
            outcome.add_denial(&describe_tool_call(
                &denial["tool_name"],
                &denial["tool_input"],
            ));
        }
        outcome.usage = discard_zero_usage(
            results
                .iter()
                .map(tokens_of_turn)
                .fold(Usage::default(), Usage::plus),
        );
        outcome.session_usage = Usage {
            cost_usd: Money::from_json(&last["total_cost_usd"])
                .filter(|cost| *cost > Money::default()),
            ..discard_zero_usage(tokens_by_model(&last["modelUsage"]))
        };
        if replies.is_empty() {
            let answered = results.iter().filter(|result| result["is_error"] != true);
            answered.for_each(|result| replies.add_reply(str_or_empty(&result["result"])));
        }
        match &trouble {
            None => replies.write_answer(&mut outcome, lang),
            Some(RunnerFailure {
                cause: FailureCause::TurnLimit | FailureCause::CutShort,
                ..
            }) => {
                if replies.is_empty() {
                    replies.add_reply(&narration);
                }
                replies.write_answer(&mut outcome, lang);
            }
            Some(trouble) => {
                outcome.is_session_gone = !outcome.has_used_tools
                    && RUNNER_WORDS.session_gone.is_found_in(&trouble.message)
            }
        }
        RunOutcome {
            is_complete: trouble.is_none(),
            failure: trouble,
            ..outcome
        }
    }
}
