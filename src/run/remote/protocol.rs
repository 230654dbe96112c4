//! What a hub and its workers on other machines say to each other. None of it can hold a command.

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

/// How often a worker says that it is there.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);
/// A worker that has not for so long is shown as silent.
const SILENT: SignedDuration = SignedDuration::from_secs(7);

/// A worker asks for an attempt that is on offer. The answer is its order's digest, or `null`.
#[derive(Serialize, Deserialize)]
pub struct WorkerBid {
    pub worker: WorkerName,
    /// Made for this one bid. It signs all that the worker says of the attempt.
    pub key: String,
    pub metered: bool,
    pub sandboxed: bool,
}

/// The work. Its paths are those of the hub, relative to the workspace.
#[derive(Serialize, Deserialize)]
pub struct WorkOrder {
    pub sophie_format: u32,
    pub request_id: RequestId,
    pub task_id: Option<TaskId>,
    pub agent: Option<AgentName>,
    pub role: Option<String>,
    /// The request and its context pack.
    pub prompt: String,
    pub request: PathBuf,
    pub outbox: PathBuf,
    pub artifacts: PathBuf,
    pub given: Vec<PathBuf>,
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerReport {
    Alive,
    /// In Base64.
    Log(String),
    /// Its delivery is in the object store, with this digest.
    Done(Digest),
}

/// What came of the run. The artifacts travel beside it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RemoteRunResult {
    pub exit: WorkerExit,
    pub stopped: Option<FailureCause>,
    pub trouble: Option<(FailureCause, String)>,
    pub answer: String,
    pub whole: bool,
    pub acted: bool,
    pub session: Option<String>,
    pub usage: Usage,
    pub denied: Vec<String>,
    pub notices: Vec<String>,
}

impl RemoteRunResult {
    pub fn failed(cause: FailureCause, said: String) -> Self {
        Self {
            trouble: Some((cause, said)),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub name: WorkerName,
    /// Zero once it takes nothing more.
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
            silent: age > SILENT,
        }
    }
}

/// The workers that serve one of the hub's runners.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkerPool {
    pub runner: RunnerName,
    pub queue: RunnerName,
    pub server: NatsAddress,
    /// Or why they are not known.
    pub workers: Result<Vec<WorkerPresence>, Phrase>,
}

impl WorkerPool {
    pub fn warning(&self) -> Option<Phrase> {
        let unserved = || {
            say!(
                "remote.unserved",
                runner = &self.runner,
                server = &self.server,
                queue = &self.queue
            )
        };
        match &self.workers {
            Ok(workers) => workers
                .iter()
                .all(|worker| worker.silent || worker.beat.slots == 0)
                .then(unserved),
            Err(why) => Some(why.clone()),
        }
    }

    /// For each worker: its name, the runner, its load, its last heartbeat and what it runs.
    pub fn worker_rows(
        &self,
        now: Timestamp,
    ) -> impl Iterator<Item = (&WorkerPresence, [Phrase; 5])> {
        self.workers.iter().flatten().map(
            move |worker @ WorkerPresence {
                      beat,
                      last_heartbeat_at,
                      ..
                  }| {
                let load = match beat.slots {
                    0 => say!("remote.leaving", n = beat.running.len()),
                    slots => Phrase::verbatim(format!("{}/{slots}", beat.running.len())),
                };
                let ago = match now.duration_since(*last_heartbeat_at).as_secs().max(0) {
                    seconds @ ..60 => say!("remote.seconds", n = seconds),
                    _ => time::age_phrase(*last_heartbeat_at, now),
                };
                let heard = if worker.silent {
                    say!("remote.silent", ago = ago)
                } else {
                    say!("remote.heard", ago = ago)
                };
                let running = Phrase::list(beat.running.iter().map(Phrase::verbatim));
                (
                    worker,
                    [
                        Phrase::verbatim(&beat.name),
                        Phrase::verbatim(&self.runner),
                        load,
                        heard,
                        running,
                    ],
                )
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::queue::worker_grant::SubjectToken;
    use proptest::prelude::*;

    use super::*;
    use crate::config::settings::nats_address::NatsAddress;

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
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn a_queue_is_one_token_of_a_subject_in_any_letter_case(name in "[aA한*>$_-][aA한. *>]{0,70}") {
            let tag = |name: &str| SubjectToken::for_queue(&RunnerName::new(name).unwrap());
            prop_assert_eq!(SubjectToken::try_from(tag(&name).to_string()), Ok(tag(&name.to_uppercase())));
        }
    }
}
