//! The part of an attempt's state that says which worker on another machine was given it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::id::{RunnerName, WorkerName};

const HASHED_TOKEN_LENGTH: usize = 32;
const MAX_TOKEN_LENGTH: usize = 64;

/// Workers bid for an attempt, and this records the one bid that has won.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerGrant {
    pub worker: WorkerName,
    /// The key from the worker's bid.
    pub key: String,
    /// Stands for the attempt in the subjects of the worker's messages.
    pub tag: SubjectToken,
    /// The digest of the order that the worker was given.
    pub order: Digest,
}

/// A name in a form that is safe in a NATS subject, where dots, spaces and stars have a meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SubjectToken(String);

impl SubjectToken {
    pub fn hashed(name: &str) -> Self {
        let hex = Digest::from_content(name).to_string();
        Self(hex.chars().take(HASHED_TOKEN_LENGTH).collect())
    }

    /// A plain name stays readable, so that a server's permissions can name the queue.
    pub fn for_queue(runner: &RunnerName) -> Self {
        let name = runner.to_lowercase();
        Self::try_from(name.clone()).unwrap_or_else(|_| Self::hashed(&name))
    }
}

impl TryFrom<String> for SubjectToken {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_plain = text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if is_plain && (1..=MAX_TOKEN_LENGTH).contains(&text.len()) {
            Ok(Self(text))
        } else {
            Err("not a tag")
        }
    }
}

impl fmt::Display for SubjectToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
