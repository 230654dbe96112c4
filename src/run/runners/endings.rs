//! The words by which the agents' programs tell how a turn has ended.
//!
//! An attempt succeeds only on an ending that is listed as good. The other lists only choose the
//! cause of a failure. `assets/runners.toml` has the lists, and says what each one is for.

use std::sync::LazyLock;

use serde::Deserialize;

use super::RunnerFailure;
use super::failure::PhraseMatcher;
use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::{Lang, say};
use crate::queue::state::FailureCause;

#[derive(Deserialize)]
pub struct TurnEndingWords {
    good: Vec<String>,
    pub cut_short: PhraseMatcher,
    pub claude_continues: PhraseMatcher,
    pub hermes_gave_up: PhraseMatcher,
    pub hermes_lost_connection: PhraseMatcher,
    pub announces: PhraseMatcher,
}

#[derive(Deserialize)]
struct TurnEndingsFile {
    endings: TurnEndingWords,
}

pub static TURN_ENDINGS: LazyLock<TurnEndingWords> = LazyLock::new(|| {
    parse_embedded_toml::<TurnEndingsFile>(include_str!("../../../assets/runners.toml")).endings
});

impl TurnEndingWords {
    /// Whether a model that stopped for this reason had finished its answer.
    pub fn is_normal_finish(&self, reason: &str) -> bool {
        self.good
            .iter()
            .any(|good| good.eq_ignore_ascii_case(reason))
    }
}

/// Returns the failure of a turn that ended early. `reason` is the program's own word, or empty.
pub fn early_end_failure(reason: &str, lang: Lang) -> RunnerFailure {
    let message = if reason.is_empty() {
        say!("ending.unconfirmed")
    } else {
        say!("ending.early", reason = reason)
    };
    RunnerFailure::new(FailureCause::CutShort, &message.text(lang))
}

/// Returns the failure of a turn that ended while `work` was still running in the background.
pub fn unfinished_work_failure(work: &str, lang: Lang) -> RunnerFailure {
    let message = say!("ending.left_running", work = work);
    RunnerFailure::new(FailureCause::CutShort, &message.text(lang))
}
