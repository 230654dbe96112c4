//! The messages between a hub and its remote workers, and the hub's view of those workers.
//!
//! No message can hold a command: a worker runs only what its own settings name.

use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::digest::Digest;
use crate::base::id::{AgentName, RequestId, RunnerName, TaskId, WorkerName};
use crate::base::phrase::{Phrase, say};
use crate::base::time;
use crate::config::settings::nats_address::NatsAddress;
use crate::config::usage::Usage;
use crate::queue::state::{FailureCause, WorkerExit};

pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);
/// A worker whose last heartbeat is older is shown as silent.
const SILENT_AFTER: SignedDuration = SignedDuration::from_secs(7);

/// A worker's request for an attempt that is on offer. The reply is the order's digest, or `null`.
#[derive(Serialize, Deserialize)]
pub struct WorkerBid {
    pub worker: WorkerName,
    /// A public key that is made for this one bid, and verifies the worker's reports.
    pub key: String,
    pub metered: bool,
    pub sandboxed: bool,
}

/// The work that a worker is given. Its paths are relative to the hub's workspace.
#[derive(Serialize, Deserialize)]
pub struct WorkOrder {
    pub sophie_format: u32,
    pub request_id: RequestId,
    pub task_id: Option<TaskId>,
    pub agent: Option<AgentName>,
    /// The agent's description in the hub's registry.
    pub role: Option<String>,
    /// The request and its context pack.
    pub prompt: String,
    pub request: PathBuf,
    /// The file in the outbox that will hold the response.
    pub outbox: PathBuf,
    pub artifacts: PathBuf,
    #[serde(rename = "given")]
    pub inputs: Vec<PathBuf>,
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerReport {
    Alive,
    /// The next part of the log, in Base64.
    Log(String),
    /// The delivery is in the object store, with this digest.
    Done(Digest),
}

/// What came of the run. The artifacts travel beside it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RemoteRunResult {
    pub exit: WorkerExit,
    #[serde(rename = "stopped")]
    pub stop_cause: Option<FailureCause>,
    #[serde(rename = "trouble")]
    pub failure: Option<(FailureCause, String)>,
    pub answer: String,
    #[serde(rename = "whole")]
    pub is_complete: bool,
    #[serde(rename = "acted")]
    pub has_used_tools: bool,
    #[serde(rename = "session")]
    pub session_id: Option<String>,
    pub usage: Usage,
    #[serde(rename = "denied")]
    pub denials: Vec<String>,
    pub notices: Vec<String>,
}

impl RemoteRunResult {
    pub fn failed(cause: FailureCause, message: String) -> Self {
        Self {
            failure: Some((cause, message)),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub name: WorkerName,
    /// This is 0 once the worker takes no more offers.
    pub slots: u16,
    pub running: Vec<RequestId>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WorkerPresence {
    #[serde(flatten)]
    pub beat: Heartbeat,
    pub last_heartbeat_at: Timestamp,
    pub silent: bool,
}

impl WorkerPresence {
    /// `age` is by the server's clock, so that no two machines need agree on the time.
    pub fn from_heartbeat(beat: Heartbeat, age: SignedDuration, now: Timestamp) -> Self {
        Self {
            beat,
            last_heartbeat_at: now.checked_sub(age).unwrap_or(now),
            silent: age > SILENT_AFTER,
        }
    }

    fn load_phrase(&self) -> Phrase {
        let running_count = self.beat.running.len();
        match self.beat.slots {
            0 => say!("remote.leaving", n = running_count),
            slots => Phrase::verbatim(format!("{running_count}/{slots}")),
        }
    }

    fn last_heartbeat_phrase(&self, now: Timestamp) -> Phrase {
        let ago = match now.duration_since(self.last_heartbeat_at).as_secs().max(0) {
            seconds @ ..60 => say!("remote.seconds", n = seconds),
            _ => time::age_phrase(self.last_heartbeat_at, now),
        };
        if self.silent {
            say!("remote.silent", ago = ago)
        } else {
            say!("remote.heard", ago = ago)
        }
    }
}

/// The workers that serve one of the hub's runners.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkerPool {
    pub runner: RunnerName,
    /// The runner's name in the workers' own settings.
    pub queue: RunnerName,
    pub server: NatsAddress,
    /// The workers, or why they could not be listed.
    pub workers: Result<Vec<WorkerPresence>, Phrase>,
}

impl WorkerPool {
    /// Returns a warning unless some worker is there to take offers.
    pub fn warning(&self) -> Option<Phrase> {
        let workers = match &self.workers {
            Ok(workers) => workers,
            Err(error) => return Some(error.clone()),
        };
        let takes_offers = |worker: &WorkerPresence| !worker.silent && worker.beat.slots > 0;
        if workers.iter().any(takes_offers) {
            return None;
        }
        Some(say!(
            "remote.unserved",
            runner = &self.runner,
            server = &self.server,
            queue = &self.queue
        ))
    }

    /// Returns each worker with its table cells: name, runner, load, last heartbeat and attempts.
    pub fn worker_rows(
        &self,
        now: Timestamp,
    ) -> impl Iterator<Item = (&WorkerPresence, [Phrase; 5])> {
        let workers = self.workers.as_deref().unwrap_or_default();
        workers.iter().map(move |worker| {
            let cells = [
                Phrase::verbatim(&worker.beat.name),
                Phrase::verbatim(&self.runner),
                worker.load_phrase(),
                worker.last_heartbeat_phrase(now),
                Phrase::list(worker.beat.running.iter().map(Phrase::verbatim)),
            ];
            (worker, cells)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;
    use crate::queue::worker_grant::SubjectToken;

    #[test]
    fn an_address_is_read_as_people_type_it() {
        for text in [
            "nats://hub:4222",
            " NATS://Hub:4222/ ",
            "hub:4222",
            "nats://me:p%40ss@hub:4222",
        ] {
            assert_eq!(
                NatsAddress::parse(text).unwrap().to_string(),
                "nats://hub:4222",
                "{text}"
            );
        }
        assert_eq!(
            NatsAddress::parse("tls://me:p%40s:s@[::1]")
                .unwrap()
                .password
                .as_deref(),
            Some("p@s:s")
        );
        for text in [
            "",
            "http://hub",
            "nats://",
            "nats://:4222",
            "hub:port",
            "hub:99999",
            "a:1,b:2",
            "hub/x",
        ] {
            assert_eq!(NatsAddress::parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_queue_is_one_token_of_a_subject_in_any_letter_case(
            name in "[aA한*>$_-][aA한. *>]{0,70}",
        ) {
            let tag = |name: &str| SubjectToken::for_queue(&RunnerName::new(name).unwrap());
            let parsed = SubjectToken::try_from(tag(&name).to_string());
            prop_assert_eq!(parsed, Ok(tag(&name.to_uppercase())));
        }
    }
}
