//! The runner of the built-in reviewer and archiver. It starts no process, because the supervisor
//! does their work itself.

use super::{LaunchSpec, Runner, RunnerJob};
use crate::base::phrase::{Phrase, say};

pub struct RuleRunner;

impl Runner for RuleRunner {
    /// Only a direct call, such as an eval, gets here.
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        Err(say!("refusal.rules_only_queued", runner = &job.runner.name))
    }

    fn has_tools(&self) -> bool {
        false
    }
}
