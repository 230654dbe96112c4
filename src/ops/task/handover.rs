//! What a step's brief says of an earlier step: its answer, once, and what Sophie found in it.

use crate::gate::Severity;
use crate::hub::task::Task;
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::Result;
use crate::model::handoff::passed_on;
use crate::model::header::{Header, Key};
use crate::model::phrase::{Phrase, say};
use crate::model::text::{quoted, shorten};
use crate::ops::Ops;
use crate::ops::evidence::Evidence;
use crate::ops::fixes::MOST_FIXES;

/// The rest of a longer answer is passed on by its path, in characters.
const LONGEST_ANSWER: usize = 12_000;

impl Ops {
    /// The section of a brief about the work of `from`.
    pub(super) fn handover(&self, task: &Task, from: &Attempt) -> Result<String> {
        let (lang, detail) = (task.contract.lang(), self.detail(from)?);
        let response = detail.bundle.text(Role::Response).unwrap_or_default();
        let answer = passed_on(response);
        let mut notes = Vec::new();
        if let Some(filed) = &from.response
            && answer.chars().count() > LONGEST_ANSWER
        {
            notes.push(say!("brief.rest", path = filed.path().display()));
        }
        if !from.is_review() && detail.bundle.artifacts().next().is_some() {
            notes.push(say!("brief.drafts", files = self.outputs(from).join(", ")));
        }
        notes.extend(lost_with_header(from, &answer));
        let stops = from.findings().into_iter().flat_map(|found| &found.stops).map(|stop| stop.phrase());
        let found = self.evidence(&detail).map(|evidence| findings(&evidence)).unwrap_or_default();
        for what in found.into_iter().chain(from.risks()).chain(stops) {
            let note = say!("brief.checked", what = what);
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        let notes: Vec<String> = notes.iter().map(|note| format!("- {}", note.text(lang))).collect();
        let heading = format!("## {}", say!("brief.handed", id = &from.id).text(lang));
        let mut parts = vec![heading, quoted(&shorten(&answer, LONGEST_ANSWER)), notes.join("\n")];
        parts.retain(|part| !part.is_empty());
        Ok(parts.join("\n\n"))
    }
}

/// The verdict and the items to approve, where only the response's frontmatter has them.
fn lost_with_header(from: &Attempt, answer: &str) -> Vec<Phrase> {
    let mut notes = Vec::new();
    if Header::parse(answer).line(Key::Verdict).is_none() {
        notes.extend(from.verdict().map(|verdict| say!("fact.verdict", value = verdict.label())));
    }
    let items = from.answered().into_iter().flat_map(|response| &response.approval_items);
    notes.extend(items.filter(|item| !answer.contains(*item)).map(|item| say!("brief.to_approve", what = item)));
    notes
}

/// The count of the claims, what failed, and what was left open. The claims themselves are in the answer.
fn findings(evidence: &Evidence) -> Vec<Phrase> {
    let all = evidence.claims().iter().flat_map(|claim| &claim.findings);
    let misses = all.filter(|finding| finding.severity() == Severity::Miss).take(MOST_FIXES);
    evidence.tally().into_iter().chain(misses.map(|finding| finding.phrase())).chain(evidence.risks()).collect()
}
