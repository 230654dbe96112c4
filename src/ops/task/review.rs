//! Sophie's own reviewer, which goes by rules and says so.

use super::review_subject::quotes_its_subject;
use crate::gate::risk::{self, Document, Remark, Review, Weight, Work};
use crate::hub::task::Task;
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::Result;
use crate::model::guard::Act;
use crate::model::header::Header;
use crate::model::phrase::{Lang, say};
use crate::model::plan::StepKind;
use crate::model::words::{Verdict, Vocabulary};
use crate::ops::Ops;
use crate::store::{findings, read};

impl Ops {
    /// The review of a step's work. With none, it is of the operator's own `text` and `inputs`.
    fn review(&self, work: Option<&Attempt>, text: &str, inputs: &[String], granted: &[Act]) -> Result<Review> {
        let policy = &self.config.policy;
        if let Some(work) = work {
            let detail = self.detail(work)?;
            let evidence = self.evidence(&detail);
            let report = evidence.as_ref().map(|evidence| &evidence.checked.report);
            let mut review = findings::with_work(work, &detail.bundle, report, |work| {
                risk::review(policy, Work { granted, ..work })
            });
            review.remarks.extend(detail.bundle.artifacts().filter(|piece| piece.file.is_diff()).map(|piece| {
                let files =
                    piece.text.iter().flat_map(|diff| diff.lines()).filter(|line| line.starts_with("diff --git "));
                let phrase = say!("remark.changes", n = files.count(), name = piece.file.short_name());
                Remark { weight: Weight::Approval, phrase, key: "changes".into() }
            }));
            return Ok(review);
        }
        let texts = self.input_texts(inputs);
        let mut artifacts: Vec<_> = texts.iter().map(|(name, text)| Document { name, text }).collect();
        let name = say!("section.request").text(Lang::of(text));
        artifacts.extend(texts.is_empty().then_some(Document { name: &name, text }));
        Ok(risk::review(
            policy,
            Work { response: "", status: None, artifacts: &artifacts, evidence: None, outward: true, granted },
        ))
    }

    /// The names and texts of the inputs. A file that is blank or is not text is left out.
    fn input_texts(&self, inputs: &[String]) -> Vec<(String, String)> {
        let read = |entry: walkdir::DirEntry| {
            Some((entry.file_name().to_string_lossy().into_owned(), read::text(entry.path()).ok()??))
        };
        self.input_files(inputs).filter_map(read).filter(|(_, text)| !text.trim().is_empty()).collect()
    }

    /// The review of what the operator gave. It holds if that is nothing that the rules can read.
    fn review_of_inputs(&self, request: &str, inputs: &[String], granted: &[Act]) -> Result<Review> {
        let mut review = self.review(None, request, inputs, granted)?;
        let has_subject =
            if inputs.is_empty() { quotes_its_subject(request) } else { !self.input_texts(inputs).is_empty() };
        if !has_subject && review.verdict == Verdict::Pass {
            review.verdict = Verdict::Hold;
            let phrase = say!("remark.nothing_to_review");
            review
                .remarks
                .insert(0, Remark { weight: Weight::Fault(Verdict::Hold), phrase, key: "nothing_to_review".into() });
        }
        Ok(review)
    }

    /// What the rules find in the task's final work, or in its inputs if it has none.
    pub(super) fn remarks(&self, task: &Task) -> Result<Vec<Remark>> {
        let (contract, granted) = (&task.contract, task.granted());
        let built: Vec<_> = task.deliverables().into_iter().filter(|work| !work.is_review()).map(Some).collect();
        let builds = task.intake.steps.iter().any(|step| step.kind == StepKind::Build);
        let works = if builds { built } else { vec![None] };
        let reviews = works.into_iter().map(|work| self.review(work, &contract.goal, &contract.input_paths, &granted));
        Ok(reviews.collect::<Result<Vec<_>>>()?.into_iter().flat_map(|review| review.remarks).collect())
    }

    /// The response to a request for a review, whether it is a task's or a bare one.
    pub fn review_by_rules(&self, attempt: &Attempt) -> Result<String> {
        let task = attempt.own_task().map(|id| self.task(id)).transpose()?;
        let (text, review) = match &task {
            Some(task) => {
                let step =
                    task.intake.steps.iter().find(|step| attempt.assignment().is_some_and(|own| own.step == step.id));
                let work = step.and_then(|step| task.latest(step.reviews.as_ref()?));
                let (contract, granted) = (&task.contract, task.granted());
                let own_inputs = step.iter().flat_map(|step| &step.brief.input_paths);
                let inputs: Vec<String> = contract.input_paths.iter().chain(own_inputs).cloned().collect();
                let review = match work {
                    Some(_) => self.review(work, &contract.goal, &inputs, &granted)?,
                    None => self.review_of_inputs(&contract.goal, &inputs, &granted)?,
                };
                (contract.goal.clone(), review)
            }
            None => {
                let text = Header::parse(self.detail(attempt)?.bundle.text(Role::Request).unwrap_or_default()).body();
                let mut inputs = attempt.asked().map(|request| request.inputs.to_vec()).unwrap_or_default();
                self.add_named_files(&text, &mut inputs);
                let review = self.review_of_inputs(&text, &inputs, &[])?;
                (text, review)
            }
        };
        let lang = Lang::of(&text);
        let reason = review.remarks.iter().find(|remark| remark.weight == Weight::Fault(review.verdict));
        let reason = serde_json::Value::from(reason.map_or("none", |remark| &remark.key));
        let line = |remark: &Remark| {
            let sign = if matches!(remark.weight, Weight::Fault(_)) { '✗' } else { '!' };
            format!("- {sign} {}\n", remark.phrase.text(lang).replace('\n', " "))
        };
        let lines: String = review.remarks.iter().map(line).collect();
        let lines = if lines.is_empty() { say!("hub.no_remarks").text(lang) + "\n" } else { lines };
        let (verdict, label) = (review.verdict.name(), say!("hub.by_rules").text(lang));
        Ok(format!("---\nstatus: done\nverdict: {verdict}\nreviewer: rules\nreason: {reason}\n---\n{label}\n\n{lines}"))
    }
}
