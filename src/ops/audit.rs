//! Reading the audit trail.

use std::collections::VecDeque;

use jiff::Timestamp;

use super::Ops;
use super::find::undated;
use crate::model::audit::{Act, Entry, Line, Link};
use crate::model::error::Result;
use crate::model::phrase::Lang;
use crate::model::text::nfc;
use crate::store::audit::{self, Integrity, Reader};

/// An entry must meet all of it.
#[derive(Default)]
pub struct Filter {
    /// The start of the id of a request, a hold or a task.
    pub id: Option<String>,
    pub since: Option<Timestamp>,
    /// Each must be somewhere in it.
    pub words: String,
    /// Leaves out the steps of applying a decision.
    pub notable: bool,
    pub decisions: bool,
    /// The last so many.
    pub limit: Option<usize>,
}

impl Filter {
    fn takes(&self, entry: &Entry, words: &[&str]) -> bool {
        let said = || {
            let words =
                [entry.what(), entry.particulars()].map(|phrase| [Lang::En, Lang::Ko].map(|lang| phrase.text(lang)));
            let Entry { by, request_id, title, at, .. } = entry;
            nfc(&format!("{by} {request_id} {title} {at} {}", words.concat().join(" "))).to_lowercase()
        };
        let ids = [Some(&*entry.request_id), entry.about.hold.as_deref(), entry.about.task_id.as_deref()];
        self.id.as_ref().is_none_or(|id| {
            ids.into_iter()
                .flatten()
                .flat_map(|own| [own, undated(own).unwrap_or(own)])
                .any(|own| own.starts_with(&*nfc(id)))
        }) && self.since.is_none_or(|since| entry.at >= since)
            && (!self.notable || entry.is_notable())
            && (!self.decisions || entry.event == Act::Decision)
            && (words.is_empty() || Some(said()).is_some_and(|said| words.iter().all(|word| said.contains(word))))
    }
}

impl Ops {
    /// Oldest first, each with its text. A line that cannot be read is for [`Self::verify_audit`] to report.
    pub fn audit(&self, filter: &Filter) -> Result<Vec<(Line, Vec<u8>)>> {
        let (trail, words, mut found) =
            (Reader::open(&self.workspace)?, nfc(&filter.words).to_lowercase(), VecDeque::new());
        let words: Vec<&str> = words.split_whitespace().collect();
        for text in trail.lines() {
            let Ok(line) = serde_json::from_slice::<Line>(&text) else { continue };
            found.extend(filter.takes(&line.entry, &words).then_some((line, text)));
            found.drain(..found.len().saturating_sub(filter.limit.unwrap_or(usize::MAX)));
        }
        Ok(found.into())
    }

    pub fn verify_audit(&self, kept: Option<&Link>) -> Result<Integrity> {
        audit::verify(&self.workspace, &self.config, kept)
    }
}
