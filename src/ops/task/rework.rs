//! The request that sends a step back: its brief, with just what failed and no new condition.

use std::collections::BTreeSet;

use crate::hub::task::{Task, Why};
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::Result;
use crate::model::header::Header;
use crate::model::hold::Reason;
use crate::model::id::RequestId;
use crate::model::phrase::{Phrase, say};
use crate::model::request;
use crate::model::text::{quoted, shorten};
use crate::ops::Ops;

/// A reviewer's longer text is passed on by its path.
const LONGEST_QUOTE: usize = 6000;

impl Ops {
    /// The text of the request `id`, which replaces `earlier`. What people and reviewers have added stays. What the
    /// check found in still earlier revisions goes, since it is either mended or said again.
    pub(super) fn rework_brief(&self, task: &Task, earlier: &Attempt, id: &RequestId, why: &Why) -> Result<String> {
        let words = |phrase: Phrase| phrase.text(task.contract.lang());
        let mut brief = request::renamed(&self.request_text(earlier)?, &earlier.id, id);
        for revision in task.attempts().filter(|other| other.goal == earlier.goal) {
            brief = without_section(&brief, &words(say!("rework.checked", id = &revision.id)));
        }
        let (heading, lines) = match why {
            Why::Answered(id) => {
                (say!("rework.answer", id = &earlier.id), self.answers(task, std::slice::from_ref(id))?)
            }
            Why::Reviewed(ids) => (say!("rework.heading", id = &earlier.id), self.answers(task, ids)?),
            Why::Returned(id) => {
                let made = task.get(id).and_then(|record| record.on_result.applied().or(record.on_stop.applied()));
                (say!("rework.heading", id = &earlier.id), made.iter().map(|made| made.what.note.clone()).collect())
            }
            Why::Failed | Why::Due => {
                (say!("rework.checked", id = &earlier.id), self.faults(task, earlier)?.into_iter().map(words).collect())
            }
        };
        let closing = if matches!(why, Why::Answered(_)) { say!("rework.go_on") } else { say!("rework.narrow") };
        let response = earlier.response.iter().map(|filed| filed.path().display().to_string());
        let files: BTreeSet<String> = response.chain(self.outputs(earlier)).collect();
        let parts = [
            brief.trim_end().to_owned(),
            format!("## {}", words(heading)),
            quoted(&lines.join("\n")),
            words(say!("rework.earlier", path = Vec::from_iter(files).join("`, `"))),
            words(closing),
        ];
        Ok(parts.join("\n\n") + "\n")
    }

    /// What each of these attempts answered, under the name of its agent.
    fn answers(&self, task: &Task, ids: &[RequestId]) -> Result<Vec<String>> {
        let answer = |from: &Attempt| {
            let body = Header::parse(self.detail(from)?.bundle.text(Role::Response).unwrap_or_default()).answer();
            let agent = from.agent().map_or("", |agent| agent);
            Ok(format!("{agent} ({}):\n{}", self.outputs(from).join(", "), shorten(&body, LONGEST_QUOTE)))
        };
        ids.iter().filter_map(|id| task.get(id)).map(answer).collect()
    }

    /// Why the hub itself sends an attempt back.
    fn faults(&self, task: &Task, attempt: &Attempt) -> Result<Vec<Phrase>> {
        let mismatches = crate::hub::shortfalls(attempt).into_iter().filter(|reason| *reason != Reason::Unsupported);
        let mut faults: Vec<Phrase> = mismatches.map(|reason| reason.phrase()).collect();
        faults.extend(self.archive_fixes(attempt, task.contract.lang()));
        faults.extend(self.evidence(&self.detail(attempt)?).iter().flat_map(|evidence| evidence.fixes()));
        if faults.is_empty() {
            faults.push(say!("reason.own_rework"));
        }
        Ok(faults)
    }
}

/// What a section holds of others' words is quoted, so the next heading is where it ends.
fn without_section(text: &str, title: &str) -> String {
    let Some((before, rest)) = text.split_once(&format!("\n## {title}\n")) else { return text.to_owned() };
    format!("{before}{}", rest.find("\n## ").map_or("", |end| &rest[end..]))
}
