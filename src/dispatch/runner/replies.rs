//! Builds one answer from the replies that a model gave in a run.
//!
//! A reply is a message that calls no tool. A run has several when the program sends the model back to work after
//! one. The programs report only the last, and that is often just "what I said above stands".

use super::Outcome;
use super::listen::keep;
use crate::model::phrase::{Lang, say};
use crate::store::read::MOST_BYTES;

#[derive(Default)]
pub struct Replies {
    texts: Vec<String>,
    bytes: usize,
}

impl Replies {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// A reply that repeats the whole of the one before it takes that one's place.
    pub fn add(&mut self, text: &str) {
        if text.trim().is_empty() || self.bytes > MOST_BYTES as usize {
            return;
        }
        if let Some(repeated) = self.texts.pop_if(|last| text.trim_start().starts_with(last.trim())) {
            self.bytes -= repeated.len();
        }
        self.bytes += text.len();
        self.texts.push(text.to_owned());
    }

    /// Sets the outcome's answer. Several replies may contradict each other, so they are also a notice.
    pub fn hand_to(self, outcome: &mut Outcome, lang: Lang) {
        if self.texts.len() > 1 {
            outcome.notice(&say!("ending.several_replies", n = self.texts.len()).text(lang));
        }
        outcome.answer.clear();
        keep(&mut outcome.answer, self.texts.join("\n\n").as_bytes());
    }
}
