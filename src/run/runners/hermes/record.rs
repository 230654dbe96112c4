//! Hermes's record of a session, from `hermes sessions export`.
//!
//! A message of the model's has a `finish_reason`, and one that Hermes has written in the model's place has none.
//! The record trims each message and masks what looks like a secret, so the answer's exact text is the printed one.

use std::ops::Range;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::DELEGATE_TOOL;
use crate::base::program;
use crate::config::usage::{Money, Usage};
use crate::document::header::HeaderKey;
use crate::document::reply::{opening_key, opens_as_answer};
use crate::run::runners::endings::TURN_ENDINGS;
use crate::run::runners::listener::{discard_zero_usage, str_or_empty};
use crate::run::runners::replies::AnswerBuilder;

const EXPORT_LIMIT: Duration = Duration::from_secs(60);
/// Hermes records this in the place of a reply that had no text.
const EMPTY: &str = "(empty)";
/// The reason on a message that was cut off. Hermes asks for the rest, and prints the pieces joined.
const CUT: &str = "length";

pub struct HermesSession(Value);

/// The messages that follow this run's prompt.
pub struct HermesTurn<'a>(&'a [Value]);

impl HermesSession {
    pub fn export(mut hermes: Command, session: &str) -> Option<Self> {
        hermes.args(["sessions", "export", "--session-id", session, "-"]);
        let printed = program::run_tool(hermes, "", EXPORT_LIMIT).ok()?;
        printed
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .find(Value::is_object)
            .map(Self)
    }

    /// None where the record does not show this run, so that an earlier turn never vouches for it.
    pub fn find_turn(&self, mark: &str, stdout: &str) -> Option<HermesTurn<'_>> {
        let messages = self.0["messages"].as_array()?;
        let after_last = |is_it: &dyn Fn(&str) -> bool| {
            let at = messages
                .iter()
                .rposition(|message| message["role"] == "user" && is_it(content(message)))?;
            Some(HermesTurn(&messages[at + 1..]))
        };
        if let Some(turn) = after_last(&|prompt| prompt.starts_with(mark)) {
            return Some(turn);
        }
        // Compaction may have replaced the prompt by a summary.
        let turn = after_last(&|prompt| !prompt.starts_with("[System:"))?;
        turn.locate_last_reply(stdout).map(|_| turn)
    }

    pub fn total_usage(&self) -> Usage {
        let record = &self.0;
        let count = |key: &str| record[key].as_u64();
        let cached = count("cache_read_tokens");
        let cost = ["actual_cost_usd", "estimated_cost_usd"]
            .iter()
            .find_map(|key| Money::from_json(&record[key]));
        discard_zero_usage(Usage {
            input_tokens: count("input_tokens").map(|own| {
                own.saturating_add(cached.unwrap_or(0))
                    .saturating_add(count("cache_write_tokens").unwrap_or(0))
            }),
            cached_tokens: cached,
            output_tokens: count("output_tokens"),
            cost_usd: match record["cost_status"].as_str() {
                None | Some("unknown") => None,
                Some(_) => cost,
            },
        })
    }
}

fn content(message: &Value) -> &str {
    str_or_empty(&message["content"]).trim()
}

fn is_from_model(message: &Value) -> bool {
    message["role"] == "assistant"
        && message["finish_reason"].is_string()
        && content(message) != EMPTY
}

/// Whether the message is the model's, and calls no tool.
fn is_reply(message: &Value) -> bool {
    is_from_model(message) && message["tool_calls"].as_array().is_none_or(Vec::is_empty)
}

/// A tool's result is a JSON object, to which Hermes may have added a warning.
fn tool_result(message: &Value) -> Value {
    let mut values = serde_json::Deserializer::from_str(content(message)).into_iter();
    values.next().and_then(Result::ok).unwrap_or_default()
}

impl<'a> HermesTurn<'a> {
    #[cfg(test)]
    pub fn new(messages: &'a [Value]) -> Self {
        Self(messages)
    }

    /// Why the model stopped, if the turn ends with a reply of the model's.
    pub fn finish_reason(&self) -> Option<&'a str> {
        self.0.last().filter(|last| is_reply(last))?["finish_reason"].as_str()
    }

    pub fn is_complete(&self) -> bool {
        self.finish_reason()
            .is_some_and(|reason| TURN_ENDINGS.is_normal_finish(reason))
    }

    pub fn has_used_tools(&self) -> bool {
        self.0.iter().any(|message| message["role"] == "tool")
    }

    /// Whether the model wrote this line, or the piece that the line begins with.
    pub fn has_model_written(&self, line: &str) -> bool {
        let line = line.trim();
        let mut texts = self
            .0
            .iter()
            .filter(|message| is_from_model(message))
            .map(content);
        !line.is_empty()
            && texts.any(|text| text.contains(line) || (!text.is_empty() && line.starts_with(text)))
    }

    /// Where the last reply lies in `printed`, with the pieces that it continues. None if the two differ.
    pub fn locate_last_reply(&self, printed: &str) -> Option<Range<usize>> {
        let (last, before) = self
            .0
            .split_last()
            .filter(|(last, _)| is_reply(last) && !content(last).is_empty())?;
        let mut start = printed.rfind(content(last))?;
        let end = start + content(last).len();
        let replies = before
            .iter()
            .rev()
            .filter(|message| is_reply(message) && !is_interim(message));
        for piece in replies.take_while(|message| message["finish_reason"] == CUT) {
            start = printed[..start]
                .trim_end()
                .strip_suffix(content(piece))?
                .len();
        }
        Some(start..end)
    }

    /// The replies after which Hermes sent the model back to work, as it does to have a change verified, and what the
    /// model said as it called tools. Hermes prints neither.
    fn unprinted_replies(&self) -> AnswerBuilder {
        let before_last = self.0.split_last().map_or(&[][..], |(_, before)| before);
        let last_tool = before_last
            .iter()
            .rposition(|message| message["role"] == "tool");
        let (mut replies, mut pieces) = (AnswerBuilder::default(), Vec::new());
        for (at, message) in before_last
            .iter()
            .enumerate()
            .filter(|(_, message)| is_from_model(message))
        {
            let said = content(message);
            // Text beside a tool call is a reply only as the rest of one that was cut off.
            if !is_reply(message) && (pieces.is_empty() || said.is_empty()) {
                replies.add_tool_narration(said);
            } else if !is_interim(message) {
                replies.note_cautions(said);
                pieces.push(said);
                if message["finish_reason"] != CUT {
                    replies.add_reply(&std::mem::take(&mut pieces).join("\n"));
                }
            } else if last_tool.is_none_or(|tool| tool < at) {
                replies.add_reply(said);
            } else {
                replies.add_tool_narration(said);
            }
        }
        replies
    }

    /// The turn's replies, of which `printed` is the last.
    pub fn replies(&self, printed: &str) -> AnswerBuilder {
        let mut replies = self.unprinted_replies();
        let pieces = self.printed_pieces();
        for piece in &pieces {
            replies.note_cautions(piece);
        }
        // Hermes joins the pieces with nothing between them, even where the model has begun again.
        let mut starts = vec![printed.len()];
        let mut before = printed;
        for piece in pieces.iter().skip(1).rev() {
            // The record may have masked a secret further down, so the first line may be all that is the same.
            let first_line = piece.lines().next().unwrap_or_default();
            let Some(start) = before.rfind(piece).or_else(|| before.rfind(first_line)) else {
                break;
            };
            if opens_as_answer(piece) {
                starts.push(start);
            }
            before = &before[..start];
        }
        starts.push(0);
        for bounds in starts.windows(2).rev() {
            replies.add_reply(&printed[bounds[1]..bounds[0]]);
        }
        replies
    }

    /// The last reply, after the pieces that it continues.
    fn printed_pieces(&self) -> Vec<&'a str> {
        let Some((last, before)) = self.0.split_last().filter(|(last, _)| is_reply(last)) else {
            return Vec::new();
        };
        let replies = before
            .iter()
            .rev()
            .filter(|message| is_reply(message) && !is_interim(message));
        let mut pieces: Vec<&str> = replies
            .take_while(|message| message["finish_reason"] == CUT)
            .map(content)
            .collect();
        pieces.reverse();
        pieces.push(content(last));
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }

    /// Whether Hermes has dropped the text that came before a broken connection, and the model has not begun again.
    pub fn has_lost_text(&self) -> bool {
        let asks_for_rest = |message: &Value| {
            message["role"] == "user"
                && TURN_ENDINGS
                    .hermes_lost_connection
                    .is_found_in(content(message))
        };
        let follows_nothing = |at: usize| {
            self.0[..at]
                .last()
                .is_none_or(|before| !is_from_model(before) || content(before).is_empty())
        };
        let Some(lost) =
            (0..self.0.len()).rfind(|at| asks_for_rest(&self.0[*at]) && follows_nothing(*at))
        else {
            return false;
        };
        let mut later = self.0[lost..].iter().filter(|message| is_reply(message));
        !later.any(|message| opening_key(content(message)) == Some(HeaderKey::Status))
    }

    /// What Hermes has recorded as the reasoning behind the last message.
    pub fn last_reasoning(&self) -> &'a str {
        self.0
            .last()
            .map_or("", |last| str_or_empty(&last["reasoning"]))
    }

    fn results_of(&self, tools: &'static [&str]) -> impl Iterator<Item = Value> {
        self.0
            .iter()
            .filter(|message| tools.contains(&str_or_empty(&message["tool_name"])))
            .map(tool_result)
    }

    /// The tool whose result the model was promised for a later turn, if there is one.
    pub fn unfinished_tool(&self) -> Option<&'static str> {
        if self
            .results_of(&[DELEGATE_TOOL])
            .any(|result| result["status"] == "dispatched")
        {
            return Some(DELEGATE_TOOL);
        }
        let promised = self
            .results_of(&["terminal"])
            .filter(|result| result["notify_on_complete"] == true);
        let ended = self.results_of(&["process"]).filter(|result| {
            matches!(
                str_or_empty(&result["status"]),
                "exited" | "already_exited" | "killed"
            )
        });
        if promised.count() > ended.count() {
            Some("terminal")
        } else {
            None
        }
    }

    /// Hermes's words for each command that it did not allow.
    pub fn blocked_commands(&self) -> Vec<String> {
        let errors = self
            .results_of(&["terminal", "execute_code"])
            .map(|result| str_or_empty(&result["error"]).to_owned());
        errors
            .filter(|error| error.starts_with("BLOCKED"))
            .collect()
    }
}

/// Whether Hermes asked for more after this message and left it out of the answer. Before a tool call it is only
/// an announcement. At the end of the turn it may be the first part of the answer.
fn is_interim(message: &Value) -> bool {
    message["finish_reason"] == "incomplete"
}
