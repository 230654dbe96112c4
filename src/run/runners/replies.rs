//! Builds one answer from the replies that a model gave in a run.
//!
//! A reply is a message that calls no tool. A run has several when the program sends the model back
//! to work after one. The programs report only the last, which is often just "what I said above
//! stands". A model may also give its answer as it calls a last tool, and then say only "Done.".
//! So narration, the text beside a tool call, is kept too if it turns out to be an answer.

use super::RunOutcome;
use super::endings::TURN_ENDINGS;
use super::listener::append_capped;
use crate::base::phrase::{Lang, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::document::reply::{ReplyCautions, opens_as_answer};

/// Narration that is shorter is not an answer.
const MIN_ANSWER_BYTES: usize = 20;
/// Narration is an answer only if it is this many times as long as the last reply.
const MIN_ANSWER_RATIO: usize = 3;
/// A longer sentence does more than announce a step.
const MAX_ANNOUNCEMENT_BYTES: usize = 200;

#[derive(Default)]
pub struct AnswerBuilder {
    messages: Vec<ModelMessage>,
    /// Replies and narration have a limit each, so that narration never crowds out the answer.
    reply_bytes: usize,
    narration_bytes: usize,
    cautions: ReplyCautions,
}

struct ModelMessage {
    text: String,
    is_narration: bool,
}

impl AnswerBuilder {
    /// Whether there is no reply. Narration does not count.
    pub fn is_empty(&self) -> bool {
        self.reply_bytes == 0
    }

    /// Adds a reply. It replaces the previous reply if it starts by repeating all of that one.
    pub fn add_reply(&mut self, text: &str) {
        if text.trim().is_empty() || self.reply_bytes > MAX_DOCUMENT_BYTES as usize {
            return;
        }
        if let Some(repeated) = self
            .messages
            .pop_if(|last| !last.is_narration && repeats(text, &last.text))
        {
            self.reply_bytes -= repeated.text.len();
        }
        self.reply_bytes += text.len();
        self.messages.push(ModelMessage {
            text: text.to_owned(),
            is_narration: false,
        });
    }

    /// Adds what the model said as it called a tool.
    pub fn add_tool_narration(&mut self, text: &str) {
        if text.trim().is_empty() || self.narration_bytes > MAX_DOCUMENT_BYTES as usize {
            return;
        }
        self.narration_bytes += text.len();
        self.messages.push(ModelMessage {
            text: text.to_owned(),
            is_narration: true,
        });
    }

    /// Notes the cautions of a piece that is joined to the text before it, where its status line
    /// would not be found.
    pub fn note_cautions(&mut self, piece: &str) {
        self.cautions.add_piece(piece);
    }

    /// Sets the outcome's answer. Several replies may contradict each other, so they add a notice.
    pub fn write_answer(self, outcome: &mut RunOutcome, lang: Lang) {
        let parts = select_answer_parts(self.messages);
        let reply_count = parts.iter().filter(|part| !part.is_narration).count();
        if reply_count < parts.len() {
            outcome.add_notice(&say!("ending.beside_tool").text(lang));
        }
        if reply_count > 1 {
            outcome.add_notice(&say!("ending.several_replies", n = reply_count).text(lang));
        }

        let texts: Vec<String> = parts.into_iter().map(|part| part.text).collect();
        outcome.cautions = self.cautions;
        for text in &texts {
            outcome.cautions.add_piece(text);
        }
        outcome.answer.clear();
        append_capped(&mut outcome.answer, texts.join("\n\n").as_bytes());
    }
}

/// Drops the narration that is not an answer, and each message that the next one repeats.
fn select_answer_parts(messages: Vec<ModelMessage>) -> Vec<ModelMessage> {
    let last_reply = messages.iter().rfind(|message| !message.is_narration);
    let last_reply_len = last_reply.map(|reply| reply.text.trim().len());

    let mut parts: Vec<ModelMessage> = Vec::new();
    for message in messages {
        if message.is_narration && !is_narration_an_answer(&message.text, last_reply_len) {
            continue;
        }
        parts.pop_if(|last| repeats(&message.text, &last.text));
        parts.push(message);
    }
    parts
}

fn repeats(later: &str, earlier: &str) -> bool {
    later.trim_start().starts_with(earlier.trim())
}

/// Narration is an answer if it opens as one, or if it says far more than the last reply does.
fn is_narration_an_answer(narration: &str, last_reply_len: Option<usize>) -> bool {
    if opens_as_answer(narration) {
        return true;
    }
    let Some(last_reply_len) = last_reply_len else {
        return false;
    };
    let content_len: usize = narration
        .trim()
        .lines()
        .flat_map(|line| line.split_inclusive(". "))
        .filter(|sentence| !is_announcement(sentence))
        .map(str::len)
        .sum();
    content_len >= MIN_ANSWER_BYTES.max(MIN_ANSWER_RATIO * last_reply_len)
}

/// Whether the sentence only says what the model will do next.
fn is_announcement(sentence: &str) -> bool {
    sentence.len() <= MAX_ANNOUNCEMENT_BYTES && TURN_ENDINGS.announces.is_found_in(sentence)
}
