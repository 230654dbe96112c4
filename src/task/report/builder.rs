//! Collecting the body of a report: what each agent said, and the lists of the Evidence Package.

use super::timeline::describe_outcome;
use super::{ReportSection, one_line};
use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::checks::attempt_detail::{AttemptDetail, load_detail};
use crate::checks::attempt_evidence::{AttemptEvidence, load_evidence_in_task};
use crate::checks::marked::deliverable_title;
use crate::document::decision::EvidencePackage;
use crate::document::handoff::HandoffField;
use crate::document::header::DocumentHeader;
use crate::document::header::line::strip_markdown;
use crate::document::plan::StepKind;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::context::Context;
use crate::queue::project_files::{LeftChanges, finished_landing};
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{RESULT, Task};
use crate::task::archive::archive_gate_records;
use crate::task::output::{answer_text, handoff_field_rows, stop_phrases};
use crate::task::request::remove_repeats;
use crate::wiki::files;

const MAX_SECTION_CHARS: usize = 2000;
const MAX_GIST_CHARS: usize = 200;
const MAX_QUESTION_CHARS: usize = 300;

#[derive(Default)]
pub struct ReportBody {
    pub sections: Vec<ReportSection>,
    /// The deliverable's title and first sentence, or else the first line of the work's summary.
    pub gist: Option<String>,
    /// The Evidence Package, without its next action.
    pub package: EvidencePackage,
    /// Whether some work has claims that neither the rules confirmed nor a judge answered for.
    pub leaves_meaning_unchecked: bool,
}

/// Fills a [`ReportBody`]. The entries of each list are in the order of the calls that add them.
pub struct ReportBuilder<'a> {
    ctx: &'a Context,
    task: &'a Task,
    lang: Lang,
    body: ReportBody,
}

impl<'a> ReportBuilder<'a> {
    pub fn new(ctx: &'a Context, task: &'a Task, lang: Lang) -> Self {
        let contract = &task.contract;
        let mut body = ReportBody::default();
        body.package.source.extend_from_slice(&contract.input_paths);
        body.package.source.extend_from_slice(&contract.input_urls);
        Self {
            ctx,
            task,
            lang,
            body,
        }
    }

    /// Adds the latest revision of a step or of the action.
    pub fn add_attempt(&mut self, attempt: &Attempt) -> Result<()> {
        let detail = load_detail(self.ctx, attempt)?;
        let evidence = load_evidence_in_task(self.ctx, self.task, &detail);
        let name = self.task.short_id(&attempt.id);
        let outcome = one_line(&describe_outcome(attempt), self.lang);
        let heading = format!("{name} · {outcome}");

        self.add_work_done(&heading, &detail);
        self.add_section(heading, attempt, &detail);

        let package = &mut self.body.package;
        for check in attempt_checks(attempt, evidence.as_ref()) {
            package
                .verification
                .push(line_about(name, check, self.lang));
        }
        for risk in attempt_risks(attempt, &detail, evidence.as_ref()) {
            package.risk.push(line_about(name, risk, self.lang));
        }
        if let Some(evidence) = &evidence {
            if evidence.gate_record.report.leaves_meaning_unchecked() {
                self.body.leaves_meaning_unchecked = true;
            }
            for citation in evidence.claims().iter().flat_map(|claim| &claim.citations) {
                let source = citation.path.as_ref().unwrap_or(&citation.written);
                package.source.push(source.clone());
            }
        }
        Ok(())
    }

    fn add_work_done(&mut self, heading: &str, detail: &AttemptDetail) {
        let artifacts: Vec<&str> = detail
            .bundle
            .artifacts()
            .map(|artifact| artifact.listed.name.as_str())
            .collect();
        let entry = format!("{heading} · {}", artifacts.join(", "));
        let entry = entry.trim_end_matches([' ', '·']);
        self.body.package.work_done.push(entry.to_owned());
    }

    /// Quotes the attempt's summary, if the attempt is a review or part of the final work.
    fn add_section(&mut self, heading: String, attempt: &Attempt, detail: &AttemptDetail) {
        let final_work = self.task.accepted_final_attempts();
        let is_final = final_work.iter().any(|work| work.id == attempt.id);
        if !is_final && !attempt.is_review() {
            return;
        }
        // Quoting stopped work would repeat the very thing that it was stopped for.
        let has_stops = attempt
            .findings()
            .is_some_and(|findings| !findings.stops.is_empty());
        if has_stops && attempt_disposition(attempt) != Disposition::Accepted {
            return;
        }
        let summary = summary_text(attempt, detail);
        if summary.is_empty() {
            return;
        }

        if self.body.gist.is_none() && !attempt.is_review() {
            self.body.gist = deliverable_gist(detail).or_else(|| gist_of(&summary));
        }
        let text = truncate_chars(&summary, MAX_SECTION_CHARS);
        self.body.sections.push(ReportSection { heading, text });
    }

    pub fn add_risk(&mut self, risk: &Phrase) {
        self.body.package.risk.push(one_line(risk, self.lang));
    }

    /// Adds where the task's change has landed, or what it has left in a project's own folder.
    pub fn add_project_outcome(&mut self) {
        let workspace = &self.ctx.workspace;
        let package = &mut self.body.package;
        let result = self.task.latest(RESULT);
        if let Some(landing) = result.and_then(|result| finished_landing(workspace, result)) {
            package
                .work_done
                .push(one_line(&landing.phrase(), self.lang));
        }
        if let Some(left) = LeftChanges::of_task(workspace, self.task) {
            package
                .risk
                .insert(0, left.phrase().text_with_hint(self.lang));
        }
    }

    /// Adds the guards and the stop conditions that the task met before it started.
    pub fn add_intake_risks(&mut self) {
        let intake = &self.task.intake;
        for guard in &intake.guards {
            self.add_risk(&guard.phrase());
        }
        for stop in &intake.stops {
            self.add_risk(&stop.phrase());
        }
    }

    /// Adds where the task is filed, and what the archive gate found there.
    pub fn add_archiving(&mut self) {
        let workspace = &self.ctx.workspace;
        let task = self.task;
        let package = &mut self.body.package;
        // The archive gate checks only the wiki, so it does not count as a check of the work.
        if package.verification.is_empty() {
            package
                .verification
                .push(one_line(&say!("report.nothing_checked"), self.lang));
        }

        if let Some(place) = task.contract.omw_expected_paths.first()
            && let Ok((folder, name)) = files::resolve_page_location(workspace, place, &task.id)
        {
            let versions = files::page_version_paths(&folder, &name);
            for page in versions.take_while(|page| workspace.abs(page).exists()) {
                package.path.push(page.display().to_string());
            }
        }
        for record in archive_gate_records(workspace, task) {
            package.path.extend(record.pages.keys().cloned());
            package
                .verification
                .extend(lines_of(&record.verification_summary(), self.lang));
            package.risk.extend(lines_of(&record.risks(), self.lang));
        }
        package
            .path
            .push(workspace.job_dir(&task.id).display().to_string());
    }

    /// Removes repeated entries, and puts the result's unchecked files first among the risks.
    pub fn finish(mut self) -> Result<ReportBody> {
        let package = &mut self.body.package;
        remove_repeats(&mut package.source);
        remove_repeats(&mut package.verification);
        remove_repeats(&mut package.risk);
        remove_repeats(&mut package.path);

        if let Some(result) = self.task.latest(RESULT) {
            let warnings = load_detail(self.ctx, result)?.unchecked_file_warnings();
            package.risk.splice(..0, lines_of(&warnings, self.lang));
        }
        Ok(self.body)
    }
}

/// Returns the summary of the attempt's handoff page. For a review, or an answer that has no
/// summary, returns the whole answer.
fn summary_text(attempt: &Attempt, detail: &AttemptDetail) -> String {
    if !attempt.is_review() {
        let summary = handoff_field_rows(&detail.handoff(), HandoffField::Summary).join("\n");
        if !summary.is_empty() {
            return summary;
        }
    }
    answer_text(detail)
}

fn deliverable_gist(detail: &AttemptDetail) -> Option<String> {
    let title = deliverable_title(detail)?;
    let body = DocumentHeader::parse(detail.bundle.deliverable()?.text.as_deref()?).body();
    let lines = body.lines().map(str::trim);
    let mut prose =
        lines.filter(|line| !line.starts_with(['#', '|', '`', '<']) && !line.contains(&title));
    let gist = match prose.find(|line| line.contains(char::is_alphabetic)) {
        Some(line) => {
            let sentence = line.split_inclusive(". ").next().unwrap_or(line);
            format!("{title} — {}", strip_markdown(sentence))
        }
        None => title,
    };
    Some(truncate_chars(&gist, MAX_GIST_CHARS))
}

/// Returns the first line with any text, without its Markdown. The table row `| Sales | up 4% |`
/// becomes `Sales: up 4%`.
fn gist_of(summary: &str) -> Option<String> {
    let line = summary
        .lines()
        .map(|line| line.trim_start_matches(['#', '-', '>', ' ']))
        .find(|line| !line.is_empty())?;
    let line = line.trim_matches(['|', ' ']).replacen(" | ", ": ", 1);
    Some(truncate_chars(&line, MAX_GIST_CHARS))
}

/// Returns the gate's count of the claims, and the outcome of anything but a build step.
fn attempt_checks(attempt: &Attempt, evidence: Option<&AttemptEvidence>) -> Vec<Phrase> {
    let mut checks = Vec::new();
    if let Some(work) = attempt.project_work() {
        checks.push(work.check_phrase());
    }
    if let Some(tally) = evidence.and_then(AttemptEvidence::tally_phrase) {
        checks.push(tally);
    }
    let is_build =
        matches!(attempt.kind(), AttemptKind::Step(step) if step.kind == StepKind::Build);
    if !is_build {
        checks.push(describe_outcome(attempt));
    }
    checks
}

fn attempt_risks(
    attempt: &Attempt,
    detail: &AttemptDetail,
    evidence: Option<&AttemptEvidence>,
) -> Vec<Phrase> {
    let mut risks = attempt.risk_warnings();
    risks.extend(detail.worker_caveats());
    if let Some(evidence) = evidence
        && attempt_disposition(attempt) == Disposition::Accepted
    {
        for question in &evidence.gate_record.report.open_questions {
            risks.push(say!(
                "hub.left_open",
                what = truncate_chars(question, MAX_QUESTION_CHARS)
            ));
        }
    }
    risks.extend(stop_phrases(attempt));
    if let Some(evidence) = evidence {
        risks.extend(evidence.required_fixes());
        risks.extend(evidence.risks());
    }
    risks
}

/// Puts the attempt's name before the phrase.
fn line_about(name: &str, phrase: Phrase, lang: Lang) -> String {
    one_line(&say!("common.because", what = name, why = phrase), lang)
}

fn lines_of(phrases: &[Phrase], lang: Lang) -> Vec<String> {
    phrases
        .iter()
        .map(|phrase| one_line(phrase, lang))
        .collect()
}
