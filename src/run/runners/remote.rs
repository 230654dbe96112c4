//! A runner that stands for workers on other machines.
//!
//! Nothing starts on this machine. The supervisor offers the attempt through
//! [`crate::run::remote`].

use super::{LaunchSpec, Runner, RunnerJob};
use crate::base::phrase::{Phrase, say};

pub struct RemoteRunner;

impl Runner for RemoteRunner {
    /// Only a direct call, such as an eval, gets here. Remote work must go through the queue.
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        Err(say!("refusal.only_queued", runner = &job.runner.name))
    }

    fn special_settings(&self) -> &'static [&'static str] {
        &[
            "key_env",
            "nats_creds",
            "nats_ca",
            "nats_cert",
            "nats_key",
            "remote_slots",
            "lost_after",
        ]
    }
}
