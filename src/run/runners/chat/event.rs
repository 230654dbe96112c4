//! The JSON messages between the supervisor and the child process that calls the endpoint.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

/// The call to make. The child reads it from standard input.
#[derive(Serialize, Deserialize)]
pub struct EndpointRequest {
    pub body: Value,
    /// How long the server may be silent before the answer's first text.
    pub wait_for_text: Duration,
    /// How long the server may be silent once the answer has begun.
    pub longest_gap: Duration,
}

/// One line of the child's output. What the server sends is always wrapped in a variant, so it
/// cannot pass for another event.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndpointEvent {
    /// One piece of a streamed reply.
    Chunk(Value),
    /// The whole reply of a server that does not stream.
    Whole(Value),
    /// The server has marked the end of its stream.
    Ended {},
    /// The server has turned the call away, and it is made again after `wait`.
    Waiting {
        wait: Duration,
        /// Whether the server has named the length of the wait.
        is_asked: bool,
        /// The server's error message.
        why: String,
    },
    Failed {
        cause: FailureCause,
        /// The failure's message.
        said: String,
    },
}

impl From<RunnerFailure> for EndpointEvent {
    fn from(failure: RunnerFailure) -> Self {
        Self::Failed {
            cause: failure.cause,
            said: failure.message,
        }
    }
}
