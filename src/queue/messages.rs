//! The messages that a person sends to a running attempt, in its folder `messages/`.
//!
//! A sender and the supervisor both lock that folder. So a message is either taken before the agent's
//! last turn ends, or its sender is told that it came too late.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::json::{parse_as, write_json};
use crate::base::lock::FileLock;
use crate::base::phrase::{Lang, say};
use crate::base::text::to_blockquote;
use crate::workspace::Workspace;

/// While this file is in the folder, the worker takes no more messages.
const CLOSED_FLAG: &str = "closed";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub text: String,
    pub by: String,
    pub at: Timestamp,
    /// Whether the agent has been given it.
    pub delivered: bool,
}

pub struct Mailbox<'a> {
    workspace: &'a Workspace,
    dir: PathBuf,
}

impl<'a> Mailbox<'a> {
    pub fn of(workspace: &'a Workspace, id: &RequestId) -> Self {
        let dir = workspace.attempt_dir(id).join("messages");
        Self { workspace, dir }
    }

    /// Returns the messages, oldest first.
    pub fn messages(&self) -> Vec<Message> {
        let read = |number| {
            self.workspace
                .read_parsed_if_valid(&self.path(number), parse_as)
        };
        (1..).map_while(read).collect()
    }

    /// Keeps the message, and returns whether the worker may still take it.
    pub fn post(&self, text: &str, by: &str) -> Result<bool> {
        let _lock = self.lock()?;
        let message = Message {
            text: text.to_owned(),
            by: by.to_owned(),
            at: Timestamp::now(),
            delivered: false,
        };
        self.write(self.messages().len() + 1, &message)?;
        Ok(!self.workspace.abs(self.dir.join(CLOSED_FLAG)).exists())
    }

    /// Returns the texts that wait, and marks them as delivered. If none does, it closes the mailbox.
    pub fn take_or_close(&self) -> Result<Vec<String>> {
        let _lock = self.lock()?;
        let mut texts = Vec::new();
        for (number, mut message) in (1..).zip(self.messages()) {
            if !message.delivered {
                message.delivered = true;
                self.write(number, &message)?;
                texts.push(message.text);
            }
        }
        if texts.is_empty() {
            commit::replace_file(&self.workspace.abs(self.dir.join(CLOSED_FLAG)), "")?;
        }
        Ok(texts)
    }

    fn lock(&self) -> Result<FileLock> {
        FileLock::acquire(&self.workspace.ensure_own_dir(&self.dir)?)
    }

    fn write(&self, number: usize, message: &Message) -> Result<()> {
        write_json(&self.workspace.abs(self.path(number)), message)
    }

    fn path(&self, number: usize) -> PathBuf {
        self.dir.join(format!("{number}.json"))
    }
}

/// Returns the request of a next revision, with what the operator has said added at its end.
pub fn with_messages(request: &str, texts: &[String], lang: Lang) -> String {
    if texts.is_empty() {
        return request.to_owned();
    }
    let heading = say!("live.heading").text(lang);
    let quotes = to_blockquote(&texts.join("\n\n"));
    format!("{}\n\n## {heading}\n\n{quotes}\n", request.trim_end())
}

/// Returns the attempt's request with all that was said to it, for running it again.
pub fn request_with_own_messages(
    workspace: &Workspace,
    attempt: &Attempt,
    request: &str,
) -> String {
    let messages = Mailbox::of(workspace, &attempt.id).messages();
    let texts: Vec<String> = messages.into_iter().map(|message| message.text).collect();
    with_messages(request, &texts, Lang::detect(attempt.title()))
}
