//! The built-in reviewer, which goes by rules and says so in its response.
//!
//! The rules themselves are in [`risk`]. This file finds what they are to read: a step's work, or
//! what the operator gave.

use super::lookup::load_task_of;
use super::requirements::required_sections;
use super::review_subject::{add_named_files, contains_text_to_review, walk_input_files};
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::base::terms::TermMatcher;
use crate::base::text::line_number_at;
use crate::base::vocabulary::{Verdict, Vocabulary};
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence_in_task;
use crate::checks::risk_findings;
use crate::document::guard::GuardedAct;
use crate::document::header::DocumentHeader;
use crate::document::plan::StepKind;
use crate::memory::audience::known_clients;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::queue::bundle::BundleFile;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk::{self, NamedText, RemarkSeverity, ReviewRemark, RuleReview, WorkerSubmission};
use crate::source::SourceText;

struct InputText {
    file_name: String,
    text: String,
}

/// Returns the response to a request for a review, whether that is a task's step or a bare request.
pub fn rule_reviewer_response(ctx: &Context, attempt: &Attempt) -> Result<String> {
    if let Some(task) = load_task_of(ctx, attempt)? {
        let review = review_for_step(ctx, &task, attempt)?;
        return Ok(render_response(&review, task.contract.lang()));
    }

    let detail = load_detail(ctx, attempt)?;
    let request_text = detail
        .bundle
        .text(ManifestRole::Request)
        .unwrap_or_default();
    let request = DocumentHeader::parse(request_text).body();
    let mut inputs = match attempt.parsed_request() {
        Some(parsed) => parsed.inputs.to_vec(),
        None => Vec::new(),
    };
    add_named_files(&ctx.workspace, &request, &mut inputs);
    let review = review_inputs_or_hold(ctx, &request, &inputs, &[]);
    Ok(render_response(&review, Lang::detect(&request)))
}

/// Returns what the rules find in the task's final work, or in its inputs if it builds nothing.
pub(super) fn rule_review_remarks(ctx: &Context, task: &Task) -> Result<Vec<ReviewRemark>> {
    let contract = &task.contract;
    let granted = task.granted_acts();
    let builds = task
        .intake
        .steps
        .iter()
        .any(|step| step.kind == StepKind::Build);
    if !builds {
        let texts = read_input_texts(ctx, &contract.input_paths);
        return Ok(review_texts(ctx, &contract.goal, &texts, &granted).remarks);
    }

    let mut remarks = Vec::new();
    for work in task.accepted_final_attempts() {
        if !work.is_review() {
            remarks.extend(review_work(ctx, task, work, &granted)?.remarks);
        }
    }
    Ok(remarks)
}

/// Reviews the work that the attempt's step is about, or else the inputs of the task and the step.
fn review_for_step(ctx: &Context, task: &Task, attempt: &Attempt) -> Result<RuleReview> {
    let granted = task.granted_acts();
    let steps = &task.intake.steps;
    let mut inputs = task.contract.input_paths.clone();
    if let Some(assignment) = attempt.assignment()
        && let Some(step) = steps.iter().find(|step| step.id == assignment.step)
    {
        if let Some(work) = step.reviews.as_ref().and_then(|id| task.latest(id)) {
            return review_work(ctx, task, work, &granted);
        }
        inputs.extend_from_slice(&step.brief.input_paths);
    }
    Ok(review_inputs_or_hold(
        ctx,
        &task.contract.goal,
        &inputs,
        &granted,
    ))
}

fn review_work(
    ctx: &Context,
    task: &Task,
    work: &Attempt,
    granted: &[GuardedAct],
) -> Result<RuleReview> {
    let detail = load_detail(ctx, work)?;
    let evidence = load_evidence_in_task(ctx, task, &detail);
    let gate_report = evidence
        .as_ref()
        .map(|evidence| &evidence.gate_record.report);
    let step_id = work.assignment().map(|assignment| &assignment.step);
    let mut steps = task.intake.steps.iter();
    let sections = match steps.find(|step| Some(&step.id) == step_id) {
        Some(step) => required_sections(task, step),
        None => Vec::new(),
    };
    let mut review = risk_findings::with_risk_input(work, &detail.bundle, gate_report, |input| {
        let submission = WorkerSubmission {
            granted_acts: granted,
            required_sections: &sections,
            ..input
        };
        risk::review_by_rules(&ctx.config.policy, submission)
    });

    for artifact in detail.bundle.artifacts() {
        if artifact.listed.is_diff() {
            review.remarks.push(diff_remark(artifact));
        }
    }
    if risk::is_request_for_public(&ctx.config.policy, &task.contract.goal) {
        review.remarks.extend(client_remarks(ctx, &detail.bundle));
    }
    Ok(review)
}

/// Asks for approval of each known client's name in the work, at its first place.
fn client_remarks(ctx: &Context, bundle: &Bundle) -> Vec<ReviewRemark> {
    let mut remarks = Vec::new();
    for client in known_clients(ctx) {
        let matcher = TermMatcher::new([client.as_str()]);
        let mut files = bundle.artifacts().chain(bundle.deliverable());
        let place = files.find_map(|file| {
            let text = file.text.as_deref()?;
            let line = line_number_at(text, matcher.find(text).first()?.range.start);
            Some(format!("{}:{line}", file.listed.file_name()))
        });
        if let Some(place) = place {
            remarks.push(ReviewRemark {
                severity: RemarkSeverity::Approval,
                phrase: say!("remark.client", name = &client, place = place),
                key: "client".into(),
            });
        }
    }
    remarks
}

/// Asks for approval of a diff, and says how many files it changes.
fn diff_remark(diff: &BundleFile) -> ReviewRemark {
    let text = diff.text.as_deref().unwrap_or_default();
    let file_count = text
        .lines()
        .filter(|line| line.starts_with("diff --git "))
        .count();
    ReviewRemark {
        severity: RemarkSeverity::Approval,
        phrase: say!(
            "remark.changes",
            n = file_count,
            name = diff.listed.file_name()
        ),
        key: "changes".into(),
    }
}

/// Reviews what the operator gave. If the rules could read none of it, a pass becomes a hold.
fn review_inputs_or_hold(
    ctx: &Context,
    request: &str,
    inputs: &[String],
    granted: &[GuardedAct],
) -> RuleReview {
    let texts = read_input_texts(ctx, inputs);
    let mut review = review_texts(ctx, request, &texts, granted);

    let has_subject = if inputs.is_empty() {
        contains_text_to_review(request)
    } else {
        !texts.is_empty()
    };
    if !has_subject && review.verdict == Verdict::Pass {
        review.verdict = Verdict::Hold;
        let remark = ReviewRemark {
            severity: RemarkSeverity::Fault(Verdict::Hold),
            phrase: say!("remark.nothing_to_review"),
            key: "nothing_to_review".into(),
        };
        review.remarks.insert(0, remark);
    }
    review
}

/// Reviews the texts, or the request itself if there are none.
fn review_texts(
    ctx: &Context,
    request: &str,
    texts: &[InputText],
    granted: &[GuardedAct],
) -> RuleReview {
    let request_name = say!("section.request").text(Lang::detect(request));
    let mut artifacts = Vec::new();
    for input in texts {
        artifacts.push(NamedText {
            name: &input.file_name,
            text: &input.text,
        });
    }
    if artifacts.is_empty() {
        artifacts.push(NamedText {
            name: &request_name,
            text: request,
        });
    }

    let submission = WorkerSubmission {
        response: "",
        status: None,
        artifacts: &artifacts,
        markup: &[],
        evidence: None,
        is_outward: true,
        changes_project: false,
        granted_acts: granted,
        required_sections: &[],
    };
    risk::review_by_rules(&ctx.config.policy, submission)
}

/// Reads the input files. A file that gives no text is left out.
fn read_input_texts(ctx: &Context, inputs: &[String]) -> Vec<InputText> {
    let mut texts = Vec::new();
    for file in walk_input_files(&ctx.workspace, inputs) {
        if let Ok(SourceText { text, .. }) = ctx.workspace.source_reader().read_file(file.path())
            && !text.trim().is_empty()
        {
            let file_name = file.file_name().to_string_lossy().into_owned();
            texts.push(InputText { file_name, text });
        }
    }
    texts
}

fn render_response(review: &RuleReview, lang: Lang) -> String {
    let mut lines = String::new();
    for remark in &review.remarks {
        let sign = match remark.severity {
            RemarkSeverity::Fault(_) => '✗',
            _ => '!',
        };
        let text = remark.phrase.text(lang).replace('\n', " ");
        lines.push_str(&format!("- {sign} {text}\n"));
    }
    if lines.is_empty() {
        lines = say!("hub.no_remarks").text(lang) + "\n";
    }

    // The `reason` field holds the key of the remark that led to the verdict, as a JSON string.
    let deciding_remark = review
        .remarks
        .iter()
        .find(|remark| remark.severity == RemarkSeverity::Fault(review.verdict));
    let reason = serde_json::Value::from(deciding_remark.map_or("none", |remark| &remark.key));
    let verdict = review.verdict.name();
    let intro = say!("hub.by_rules").text(lang);
    format!(
        "---\nstatus: done\nverdict: {verdict}\nreviewer: rules\nreason: {reason}\n---\n{intro}\n\n{lines}"
    )
}
