//! What the hub writes for people: the records that hold a task, and the files of its job folder.
//!
//! The job's files follow from the queue's, and are written again whenever those change.

use std::path::Path;

use super::listed;
use super::report::state_log;
use crate::gate::archive::Record;
use crate::gate::risk::Weight;
use crate::hub::task::{INTAKE, Progress, RESULT, Task, progress};
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::Result;
use crate::model::header::{Header, Key};
use crate::model::id::LaneName;
use crate::model::phrase::{Phrase, say};
use crate::model::text::fenced;
use crate::model::ticket::{Part, Ticket};
use crate::model::words::{State, Vocabulary};
use crate::ops::Ops;
use crate::store::bundle::Bundle;
use crate::store::read;
use crate::store::{commit, copy};

impl Ops {
    /// The request comes first. A record without its response raises no hold, and is finished next time.
    pub(super) fn write_record(&self, task: &Task, name: &str, revision: u32, ticket: &Ticket) -> Result<()> {
        let contract = &task.contract;
        let subjects: Vec<_> = ticket.subjects().iter().filter_map(|id| task.get(id)).collect();
        let agent = subjects.first().and_then(|work| work.agent()).map(ToString::to_string);
        let header = vec![
            (Key::Agent, agent),
            (
                Key::Inputs,
                listed(subjects.iter().filter_map(|work| work.asked()).flat_map(|request| request.inputs.clone())),
            ),
            (Key::ApprovalRequired, matches!(ticket.part, Part::Result { .. }).then(|| "true".into())),
        ];
        let text = format!("# {}\n\n```yaml\n{}```\n", contract.title(), contract.to_yaml());
        let id = self.place(task, (name, revision), ticket, &text, header)?;
        if !ticket.is_record() {
            return Ok(());
        }
        let mut artifacts =
            if subjects.iter().all(|work| work.is_review()) { contract.input_paths.clone() } else { Vec::new() };
        let mut folders = Vec::new();
        for work in subjects.iter().filter(|work| !work.is_review()) {
            let bundle = Bundle::gather(&self.workspace, work)?;
            match bundle.piece(Role::Response).filter(|_| bundle.artifacts().next().is_none()) {
                // An answer that is only words becomes a file, so that it can be covered and released as one.
                Some(answer) => {
                    let path = self
                        .workspace
                        .job_dir(&task.id)
                        .join("artifacts")
                        .join(format!("{}.md", task.part_of(&work.id)));
                    self.put(&path, &self.usable_text(answer)?)?;
                    artifacts.push(path.display().to_string());
                }
                None => {
                    artifacts.extend(bundle.artifacts().map(|piece| piece.file.exact_name(&self.workspace)));
                    folders.extend(bundle.folders());
                }
            }
        }
        let asked = ticket
            .after
            .iter()
            .filter_map(|id| task.get(id)?.answered())
            .flat_map(|response| response.approval_items.clone());
        let remarks = self.remarks(task)?;
        let to_approve = remarks.iter().filter(|remark| remark.weight == Weight::Approval);
        let items = listed(asked.chain(to_approve.map(|remark| remark.phrase.text(contract.lang()))));
        let report = self.report_on(task, Progress::Waiting, Some(&remarks))?.markdown(contract.lang());
        let header = [
            (Key::RequestId, Some(id.to_string())),
            (Key::Status, Some("done".into())),
            (Key::Artifacts, listed(artifacts)),
            (Key::Folders, listed(folders)),
            (Key::ApprovalRequiredItems, items),
        ];
        let response = Header::parse(&format!("---\n---\n{report}")).with(&header);
        commit::create(&self.workspace.abs(self.workspace.outbox(&LaneName::main(), &id)), response).map(drop)
    }

    /// `end` is the state that the task is about to be marked with.
    pub(super) fn keep_records(&self, task: &Task, end: Option<State>) -> Result<()> {
        let progress = match end {
            Some(State::Succeeded) if task.released().is_some() => Progress::Released,
            Some(State::Succeeded) => Progress::Done,
            Some(_) => Progress::Stopped,
            None => progress(task.items.iter()),
        };
        let (job, lang) = (self.workspace.job_dir(&task.id), task.contract.lang());
        let page =
            |title: Phrase, body: String| format!("# {}: {}\n\n{body}\n", title.text(lang), task.contract.title());
        if let Some(lines) = approval(task, progress) {
            self.put(&job.join("approval.md"), &page(say!("report.approval"), lines))?;
        }
        self.archive_contracts(task)?;
        if task.has_begun() {
            self.put(&job.join("execution.md"), &page(say!("report.log"), state_log(task, lang)))?;
        }
        if !task.has_begun() || matches!(progress, Progress::Running | Progress::Queued) {
            return Ok(());
        }
        let filing = self.file_page(task, progress)?;
        let report = self.report_on(task, progress, None)?;
        let checks =
            report.evidence_package.verification.iter().cloned().chain(filing.iter().map(|check| check.text(lang)));
        let gated = self.gated(task);
        let flaws = gated.iter().flat_map(|record| &record.flaws).map(|flaw| flaw.phrase().text(lang));
        let mut checks: Vec<String> = checks.chain(flaws).map(|check| format!("- {check}")).collect();
        let transcripts = gated.iter().map(Record::transcript).filter(|transcript| !transcript.is_empty());
        checks.extend(transcripts.map(|transcript| format!("\n{}", fenced("console", &transcript))));
        self.put(&job.join("verification.md"), &page(say!("report.verification"), checks.join("\n")))?;
        if progress != Progress::Waiting {
            self.put(&job.join("result.md"), &report.markdown(lang))?;
        }
        if end != Some(State::Succeeded) {
            return Ok(());
        }
        let finished = task.released().map_or_else(|| task.deliverables(), |result| vec![result]);
        let bundles: Result<Vec<_>> = finished.into_iter().map(|work| Bundle::gather(&self.workspace, work)).collect();
        copy::into_job(&self.workspace, &bundles?, &job.join("artifacts"))
    }

    fn put(&self, path: &Path, text: &str) -> Result<()> {
        let path = self.workspace.own_file(path)?;
        if read::holds(&path, text.as_bytes()) { Ok(()) } else { commit::replace(&path, text) }
    }
}

/// The two lines of `approval.md`. None while the task waits for a yes, or has been refused one.
fn approval(task: &Task, progress: Progress) -> Option<String> {
    let lang = task.contract.lang();
    let yes = |attempt: &Attempt| {
        let (hold, made) =
            attempt.histories().into_iter().find_map(|(hold, history)| Some((hold, history.applied()?.clone())))?;
        let evidence = say!(
            "report.approved",
            kind = made.what.kind.name(),
            hold = hold,
            number = made.number,
            digest = &made.what.digest
        );
        made.what.is_yes().then(|| (made.by.clone(), evidence))
    };
    let (by, evidence) = match task.latest(RESULT) {
        Some(result) => yes(result)?,
        None if progress != Progress::Done => return None,
        None => task
            .latest(INTAKE)
            .and_then(yes)
            .unwrap_or_else(|| (task.contract.requested_by.clone().unwrap_or_default(), say!("report.needs_none"))),
    };
    Some(format!("approved_by: {by}\nevidence: {}", evidence.text(lang)))
}
