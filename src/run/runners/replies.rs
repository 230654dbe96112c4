//! Builds one answer from the replies that a model gave in a run.
//!
//! A reply is a message that calls no tool. A run has several when the program sends the model back to work after
//! one. The programs report only the last, and that is often just "what I said above stands". A model may also give
//! its answer as it calls a last tool, and then say only "Done.".

use super::RunOutcome;
use super::endings::TURN_ENDINGS;
use super::listener::append_capped;
use crate::base::phrase::{Lang, say};
use crate::base::read::MAX_DOCUMENT_BYTES;
use crate::document::reply::{ReplyCautions, opens_as_answer};

/// Text beside a tool call is an answer if it has this many bytes, and this many times those of the last reply.
const SHORTEST_ANSWER: usize = 20;
const FAR_LONGER: usize = 3;
/// In bytes. A longer sentence does more than announce a step.
const LONGEST_ANNOUNCEMENT: usize = 200;

#[derive(Default)]
pub struct AnswerBuilder {
    messages: Vec<ModelMessage>,
    /// The two kinds of message have a limit each, so that narration never crowds out the answer.
    reply_bytes: usize,
    narration_bytes: usize,
    cautions: ReplyCautions,
}

struct ModelMessage {
    text: String,
    is_beside_tool: bool,
}

impl AnswerBuilder {
    /// Whether there is no reply. Text beside a tool call does not count.
    pub fn is_empty(&self) -> bool {
        self.reply_bytes == 0
    }

    /// A reply that repeats the whole of the one before it takes that one's place.
    pub fn add_reply(&mut self, text: &str) {
        if text.trim().is_empty() || self.reply_bytes > MAX_DOCUMENT_BYTES as usize {
            return;
        }
        if let Some(repeated) = self
            .messages
            .pop_if(|last| !last.is_beside_tool && repeats(text, &last.text))
        {
            self.reply_bytes -= repeated.text.len();
        }
        self.reply_bytes += text.len();
        self.messages.push(ModelMessage {
            text: text.to_owned(),
            is_beside_tool: false,
        });
    }

    /// Takes what the model said as it called a tool. It is kept only if it turns out to be an answer.
    pub fn add_tool_narration(&mut self, text: &str) {
        if text.trim().is_empty() || self.narration_bytes > MAX_DOCUMENT_BYTES as usize {
            return;
        }
        self.narration_bytes += text.len();
        self.messages.push(ModelMessage {
            text: text.to_owned(),
            is_beside_tool: true,
        });
    }

    /// Takes note of a piece that is joined to the text before it, where its status would not be seen.
    pub fn note_cautions(&mut self, piece: &str) {
        self.cautions.add_piece(piece);
    }

    /// Sets the outcome's answer. Several replies may contradict each other, so they are also a notice.
    pub fn write_answer(self, outcome: &mut RunOutcome, lang: Lang) {
        let Self {
            messages,
            mut cautions,
            ..
        } = self;
        let last_length = messages
            .iter()
            .rfind(|message| !message.is_beside_tool)
            .map(|last| last.text.trim().len());
        let mut kept: Vec<ModelMessage> = Vec::new();
        for message in messages {
            if message.is_beside_tool && !is_answer(&message.text, last_length) {
                continue;
            }
            kept.pop_if(|last| repeats(&message.text, &last.text));
            kept.push(message);
        }
        if kept.iter().any(|message| message.is_beside_tool) {
            outcome.add_notice(&say!("ending.beside_tool").text(lang));
        }
        let replies = kept
            .iter()
            .filter(|message| !message.is_beside_tool)
            .count();
        if replies > 1 {
            outcome.add_notice(&say!("ending.several_replies", n = replies).text(lang));
        }
        let texts: Vec<String> = kept.into_iter().map(|message| message.text).collect();
        for text in &texts {
            cautions.add_piece(text);
        }
        outcome.cautions = cautions;
        outcome.answer.clear();
        append_capped(&mut outcome.answer, texts.join("\n\n").as_bytes());
    }
}

fn repeats(later: &str, earlier: &str) -> bool {
    later.trim_start().starts_with(earlier.trim())
}

/// Whether text beside a tool call is an answer. `last_length` is that of the last reply, if there is one.
fn is_answer(text: &str, last_length: Option<usize>) -> bool {
    if opens_as_answer(text) {
        return true;
    }
    let Some(last_length) = last_length else {
        return false;
    };
    let is_announcement = |sentence: &str| {
        sentence.len() <= LONGEST_ANNOUNCEMENT && TURN_ENDINGS.announces.is_found_in(sentence)
    };
    let sentences = text
        .trim()
        .lines()
        .flat_map(|line| line.split_inclusive(". "));
    let length: usize = sentences
        .filter(|sentence| !is_announcement(sentence))
        .map(str::len)
        .sum();
    length >= SHORTEST_ANSWER.max(FAR_LONGER * last_length)
}
