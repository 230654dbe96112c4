//! The manual runner: a person copies a brief into a chat of their own, and pastes the answer back.
//!
//! No process runs. The supervisor writes the brief, and the next revision takes the pasted answer.

use super::{LaunchSpec, RunOutcome, Runner, RunnerJob, chat};
use crate::base::phrase::{Lang, Phrase, say};
use crate::document::header::{DocumentHeader, HeaderKey};

/// The artifact that holds the prompt for the person to copy.
pub const BRIEF_FILE: &str = "brief.md";

pub(super) struct ManualRunner;

impl Runner for ManualRunner {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        Err(say!("refusal.by_hand", runner = &job.runner.name))
    }

    fn has_tools(&self) -> bool {
        false
    }
}

pub fn parse_pasted_answer(answer: &str, lang: Lang) -> RunOutcome {
    // The chat may have copied the id from its brief, which is that of the previous revision.
    let answer = DocumentHeader::parse(answer).render_with_changes(&[(HeaderKey::RequestId, None)]);
    chat::parse_answer(&answer, lang)
}
