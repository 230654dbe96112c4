//! Reads Hermes's record of a session, which `hermes sessions export` prints.
//!
//! A message of the model's has a `finish_reason`, and one that Hermes has written in the model's
//! place has none. The record trims each message and masks what looks like a secret, so the
//! answer's exact text is the one on standard output.
//!
//! When a reply is cut off, Hermes asks the model for the rest. The record then has one message for
//! each *piece* of the reply, and standard output has the pieces joined.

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

const EXPORT_TIMEOUT: Duration = Duration::from_secs(60);
/// Hermes records this in the place of a reply that had no text.
const EMPTY_PLACEHOLDER: &str = "(empty)";
/// The tool that runs a shell command.
const TERMINAL_TOOL: &str = "terminal";

pub struct HermesSession(Value);

impl HermesSession {
    /// Returns `None` if the export fails or prints no record.
    pub fn export(mut hermes: Command, session_id: &str) -> Option<Self> {
        hermes.args(["sessions", "export", "--session-id", session_id, "-"]);
        let output = program::run_tool(hermes, "", EXPORT_TIMEOUT).ok()?;
        output
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .find(Value::is_object)
            .map(Self)
    }

    /// Returns the turn whose prompt starts with `marker`. Returns `None` if the record does not
    /// show this run, so that an earlier turn never vouches for it.
    pub fn find_turn(&self, marker: &str, stdout: &str) -> Option<HermesTurn<'_>> {
        if let Some(turn) = self.turn_after_last_prompt(|prompt| prompt.starts_with(marker)) {
            return Some(turn);
        }
        // Compaction may have replaced the prompt by a summary. The last turn is then this run's
        // if its reply is the one that was printed.
        let turn = self.turn_after_last_prompt(|prompt| !prompt.starts_with("[System:"))?;
        let was_printed = turn.locate_last_reply(stdout).is_some();
        if was_printed { Some(turn) } else { None }
    }

    fn turn_after_last_prompt(&self, is_wanted: impl Fn(&str) -> bool) -> Option<HermesTurn<'_>> {
        let messages = self.0["messages"].as_array()?;
        let prompt_index = messages
            .iter()
            .rposition(|message| message["role"] == "user" && is_wanted(content(message)))?;
        Some(HermesTurn::new(&messages[prompt_index + 1..]))
    }

    pub fn total_usage(&self) -> Usage {
        let record = &self.0;
        let cache_read = record["cache_read_tokens"].as_u64();
        let cache_write = record["cache_write_tokens"].as_u64();
        let cache_total = cache_read
            .unwrap_or(0)
            .saturating_add(cache_write.unwrap_or(0));
        let uncached_input = record["input_tokens"].as_u64();
        let cost_usd = match record["cost_status"].as_str() {
            None | Some("unknown") => None,
            Some(_) => Money::from_json(&record["actual_cost_usd"])
                .or(Money::from_json(&record["estimated_cost_usd"])),
        };
        discard_zero_usage(Usage {
            input_tokens: uncached_input.map(|tokens| tokens.saturating_add(cache_total)),
            cached_tokens: cache_read,
            output_tokens: record["output_tokens"].as_u64(),
            cost_usd,
        })
    }
}

/// The messages that follow this run's prompt.
pub struct HermesTurn<'a> {
    messages: &'a [Value],
}

impl<'a> HermesTurn<'a> {
    pub fn new(messages: &'a [Value]) -> Self {
        Self { messages }
    }

    /// Returns why the model stopped, if the turn ends with a reply of the model's.
    pub fn finish_reason(&self) -> Option<&'a str> {
        self.final_reply()?["finish_reason"].as_str()
    }

    pub fn is_complete(&self) -> bool {
        self.finish_reason()
            .is_some_and(|reason| TURN_ENDINGS.is_normal_finish(reason))
    }

    pub fn has_used_tools(&self) -> bool {
        self.messages.iter().any(is_tool_result)
    }

    /// Whether the model wrote this line, or the piece that the line begins with.
    pub fn has_model_written(&self, line: &str) -> bool {
        let line = line.trim();
        if line.is_empty() {
            return false;
        }
        self.messages
            .iter()
            .filter(|message| is_from_model(message))
            .map(content)
            .any(|text| text.contains(line) || (!text.is_empty() && line.starts_with(text)))
    }

    /// Returns where the final reply, with all its pieces, lies in `stdout`. Returns `None` if the
    /// recorded text differs from the printed one.
    pub fn locate_last_reply(&self, stdout: &str) -> Option<Range<usize>> {
        let pieces = self.final_reply_pieces();
        let (last_piece, earlier_pieces) = pieces.split_last()?;
        if last_piece.is_empty() {
            return None;
        }
        let mut start = stdout.rfind(last_piece)?;
        let end = start + last_piece.len();
        for piece in earlier_pieces.iter().rev() {
            start = stdout[..start].trim_end().strip_suffix(piece)?.len();
        }
        Some(start..end)
    }

    /// Returns all the turn's replies. `printed_answer` is the exact text of the final one.
    pub fn replies(&self, printed_answer: &str) -> AnswerBuilder {
        let mut replies = self.unprinted_replies();
        let mut pieces = self.final_reply_pieces();
        pieces.retain(|piece| !piece.is_empty());
        for piece in &pieces {
            replies.note_cautions(piece);
        }
        for reply in split_at_restarts(printed_answer, &pieces) {
            replies.add_reply(reply);
        }
        replies
    }

    /// Returns the texts that Hermes does not print: what the model said as it called tools, and
    /// the replies after which Hermes sent it back to work, as it does to have a change verified.
    fn unprinted_replies(&self) -> AnswerBuilder {
        let messages = self.messages_before_last();
        let last_tool_index = messages.iter().rposition(is_tool_result);
        let mut replies = AnswerBuilder::default();
        let mut pieces = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            if !is_from_model(message) {
                continue;
            }
            let text = content(message);
            // Text beside a tool call is a reply only as the rest of one that was cut off.
            let continues_reply = !pieces.is_empty() && !text.is_empty();
            if !is_reply(message) && !continues_reply {
                replies.add_tool_narration(text);
            } else if is_interim(message) {
                // Before a tool call, an interim message only announces the call. At the end of
                // the turn, it may be the first part of the answer.
                if last_tool_index.is_some_and(|tool_index| tool_index > index) {
                    replies.add_tool_narration(text);
                } else {
                    replies.add_reply(text);
                }
            } else {
                replies.note_cautions(text);
                pieces.push(text);
                if !is_cut_off(message) {
                    replies.add_reply(&pieces.join("\n"));
                    pieces.clear();
                }
            }
        }
        replies
    }

    /// Returns the turn's last message, if it is a reply.
    fn final_reply(&self) -> Option<&'a Value> {
        self.messages.last().filter(|message| is_reply(message))
    }

    fn messages_before_last(&self) -> &'a [Value] {
        &self.messages[..self.messages.len().saturating_sub(1)]
    }

    /// Returns the text of each piece of the final reply, in order.
    fn final_reply_pieces(&self) -> Vec<&'a str> {
        let Some(final_reply) = self.final_reply() else {
            return Vec::new();
        };
        let mut pieces = vec![content(final_reply)];
        for message in self.messages_before_last().iter().rev() {
            if !is_reply(message) || is_interim(message) {
                continue;
            }
            if !is_cut_off(message) {
                break;
            }
            pieces.push(content(message));
        }
        pieces.reverse();
        pieces
    }

    /// Whether Hermes has dropped the text that came before a broken connection, and the model has
    /// not begun its answer again.
    pub fn has_lost_text(&self) -> bool {
        let Some(loss_index) = (0..self.messages.len()).rfind(|&index| self.is_loss_at(index))
        else {
            return false;
        };
        let has_begun_again = self.messages[loss_index..]
            .iter()
            .filter(|message| is_reply(message))
            .any(|message| opening_key(content(message)) == Some(HeaderKey::Status));
        !has_begun_again
    }

    /// Whether this message asks for the rest of an answer whose beginning is not in the record.
    fn is_loss_at(&self, index: usize) -> bool {
        let message = &self.messages[index];
        let asks_for_rest = message["role"] == "user"
            && TURN_ENDINGS
                .hermes_lost_connection
                .is_found_in(content(message));
        let follows_model_text = self.messages[..index]
            .last()
            .is_some_and(|previous| is_from_model(previous) && !content(previous).is_empty());
        asks_for_rest && !follows_model_text
    }

    /// Returns what Hermes has recorded as the reasoning behind the last message.
    pub fn last_reasoning(&self) -> &'a str {
        self.messages
            .last()
            .map_or("", |message| str_or_empty(&message["reasoning"]))
    }

    /// Returns the tool whose result the model was promised for a later turn, if there is one.
    pub fn unfinished_tool(&self) -> Option<&'static str> {
        if self
            .tool_results(&[DELEGATE_TOOL])
            .any(|result| result["status"] == "dispatched")
        {
            return Some(DELEGATE_TOOL);
        }
        let awaited_commands = self
            .tool_results(&[TERMINAL_TOOL])
            .filter(|result| result["notify_on_complete"] == true)
            .count();
        let ended_commands = self
            .tool_results(&["process"])
            .filter(has_process_ended)
            .count();
        if awaited_commands > ended_commands {
            return Some(TERMINAL_TOOL);
        }
        None
    }

    /// Returns Hermes's error for each command that it did not allow.
    pub fn blocked_commands(&self) -> Vec<String> {
        self.tool_results(&[TERMINAL_TOOL, "execute_code"])
            .map(|result| str_or_empty(&result["error"]).to_owned())
            .filter(|error| error.starts_with("BLOCKED"))
            .collect()
    }

    fn tool_results(&self, tools: &'static [&str]) -> impl Iterator<Item = Value> {
        self.messages
            .iter()
            .filter(|message| tools.contains(&str_or_empty(&message["tool_name"])))
            .map(parse_tool_result)
    }
}

/// Splits the printed answer before each piece that opens as a new answer. Hermes joins the pieces
/// with nothing between them, even where the model has begun again.
fn split_at_restarts<'t>(printed_answer: &'t str, pieces: &[&str]) -> Vec<&'t str> {
    let mut replies = Vec::new();
    let mut reply_end = printed_answer.len();
    let mut unsearched = printed_answer;
    for piece in pieces.iter().skip(1).rev() {
        // The record may have masked a secret in the piece, so that only its first line matches.
        let first_line = piece.lines().next().unwrap_or_default();
        let Some(start) = unsearched
            .rfind(piece)
            .or_else(|| unsearched.rfind(first_line))
        else {
            break;
        };
        if opens_as_answer(piece) {
            replies.push(&printed_answer[start..reply_end]);
            reply_end = start;
        }
        unsearched = &unsearched[..start];
    }
    replies.push(&printed_answer[..reply_end]);
    replies.reverse();
    replies
}

fn content(message: &Value) -> &str {
    str_or_empty(&message["content"]).trim()
}

fn is_from_model(message: &Value) -> bool {
    message["role"] == "assistant"
        && message["finish_reason"].is_string()
        && content(message) != EMPTY_PLACEHOLDER
}

/// Whether the message is the model's, and calls no tool.
fn is_reply(message: &Value) -> bool {
    is_from_model(message) && message["tool_calls"].as_array().is_none_or(Vec::is_empty)
}

fn is_cut_off(message: &Value) -> bool {
    message["finish_reason"] == "length"
}

/// Whether Hermes asked for more after this message, and left it out of the printed answer.
fn is_interim(message: &Value) -> bool {
    message["finish_reason"] == "incomplete"
}

fn is_tool_result(message: &Value) -> bool {
    message["role"] == "tool"
}

/// Parses only the first JSON value of the message, since Hermes may have added a warning after it.
fn parse_tool_result(message: &Value) -> Value {
    let mut values = serde_json::Deserializer::from_str(content(message)).into_iter();
    values.next().and_then(Result::ok).unwrap_or_default()
}

fn has_process_ended(result: &Value) -> bool {
    matches!(
        str_or_empty(&result["status"]),
        "exited" | "already_exited" | "killed"
    )
}
