//! The words by which the agents' programs tell how a turn has ended.
//!
//! An attempt succeeds only on an ending that is listed as good. The other lists only choose the cause of a failure.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Trouble;
use super::trouble::Words;
use crate::model::embedded;
use crate::model::phrase::{Lang, say};
use crate::model::state::Cause;

#[derive(Deserialize)]
pub struct Endings {
    good: Vec<String>,
    pub cut_short: Words,
    pub claude_continues: Words,
    pub hermes_gave_up: Words,
    pub hermes_lost_connection: Words,
    pub announces: Words,
}

#[derive(Deserialize)]
struct Asset {
    endings: Endings,
}

pub static ENDINGS: LazyLock<Endings> =
    LazyLock::new(|| embedded::<Asset>(include_str!("../../../assets/runners.toml")).endings);

impl Endings {
    /// Whether a model that stopped for this reason had finished its answer.
    pub fn is_good(&self, reason: &str) -> bool {
        self.good.iter().any(|good| good.eq_ignore_ascii_case(reason))
    }
}

/// The failure of a turn that ended for `reason`, which is the program's own word and may be empty.
pub fn ended_early(reason: &str, lang: Lang) -> Trouble {
    let said = if reason.is_empty() { say!("ending.unconfirmed") } else { say!("ending.early", reason = reason) };
    Trouble::new(Cause::CutShort, &said.text(lang))
}

/// The failure of a turn that ended while work that it was to wait for was still running.
pub fn left_running(work: &str, lang: Lang) -> Trouble {
    Trouble::new(Cause::CutShort, &say!("ending.left_running", work = work).text(lang))
}
