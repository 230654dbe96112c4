//! What the supervisor and the process that makes the call tell each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

/// The call to make.
#[derive(Serialize, Deserialize)]
pub struct EndpointRequest {
    pub body: Value,
    /// How long the server may be silent before the answer's first text, and after it.
    pub wait_for_text: Duration,
    pub longest_gap: Duration,
}

/// What the server sends is always inside a variant, so it cannot pass for another event.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndpointEvent {
    /// One piece of a streamed reply.
    Chunk(Value),
    /// The whole reply of a server that does not stream.
    Whole(Value),
    /// The server has marked the end of its stream.
    Ended {},
    /// The call is made again after this wait. `is_asked` if the server has named the time.
    Waiting {
        wait: Duration,
        is_asked: bool,
        why: String,
    },
    Failed {
        cause: FailureCause,
        said: String,
    },
}

impl From<RunnerFailure> for EndpointEvent {
    fn from(trouble: RunnerFailure) -> Self {
        Self::Failed {
            cause: trouble.cause,
            said: trouble.message,
        }
    }
}
