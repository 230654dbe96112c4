//! Which worker on another machine has an attempt.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::id::{RunnerName, WorkerName};

/// The one bid that has won, as the attempt's state records it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerGrant {
    pub worker: WorkerName,
    pub key: String,
    pub tag: SubjectToken,
    pub order: Digest,
}

/// Stands for a name in a subject, where dots, spaces and stars have a meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SubjectToken(String);

impl SubjectToken {
    pub fn hashed(name: &str) -> Self {
        Self(
            Digest::from_content(name)
                .to_string()
                .chars()
                .take(32)
                .collect(),
        )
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
        if is_plain && (1..=64).contains(&text.len()) {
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
