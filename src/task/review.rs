//! Sophie's own reviewer, which goes by rules and says so.

use super::review_subject::{add_named_files, contains_text_to_review, walk_input_files};
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::phrase::{Lang, say};
use crate::base::read;
use crate::base::vocabulary::{Verdict, Vocabulary};
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence;
use crate::checks::risk_findings;
use crate::document::guard::GuardedAct;
use crate::document::header::DocumentHeader;
use crate::document::plan::StepKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::risk::{self, NamedText, RemarkSeverity, ReviewRemark, RuleReview, WorkerSubmission};

/// The review of a step's work. With none, it is of the operator's own `text` and `inputs`.
fn run_rule_review(
    ctx: &Context,
    work: Option<&Attempt>,
    text: &str,
    inputs: &[String],
    granted: &[GuardedAct],
) -> Result<RuleReview> {
    let policy = &ctx.config.policy;
    if let Some(work) = work {
        let detail = load_detail(ctx, work)?;
        let evidence = load_evidence(ctx, &detail);
        let report = evidence
            .as_ref()
            .map(|evidence| &evidence.gate_record.report);
        let mut review = risk_findings::with_risk_input(work, &detail.bundle, report, |work| {
            risk::review_by_rules(
                policy,
                WorkerSubmission {
                    granted_acts: granted,
                    ..work
                },
            )
        });
        review.remarks.extend(
            detail
                .bundle
                .artifacts()
                .filter(|piece| piece.listed.is_diff())
                .map(|piece| {
                    let files = piece
                        .text
                        .iter()
                        .flat_map(|diff| diff.lines())
                        .filter(|line| line.starts_with("diff --git "));
                    let phrase = say!(
                        "remark.changes",
                        n = files.count(),
                        name = piece.listed.file_name()
                    );
                    ReviewRemark {
                        severity: RemarkSeverity::Approval,
                        phrase,
                        key: "changes".into(),
                    }
                }),
        );
        return Ok(review);
    }
    let texts = read_input_texts(ctx, inputs);
    let mut artifacts: Vec<_> = texts
        .iter()
        .map(|(name, text)| NamedText { name, text })
        .collect();
    let name = say!("section.request").text(Lang::detect(text));
    artifacts.extend(texts.is_empty().then_some(NamedText { name: &name, text }));
    Ok(risk::review_by_rules(
        policy,
        WorkerSubmission {
            response: "",
            status: None,
            artifacts: &artifacts,
            evidence: None,
            is_outward: true,
            granted_acts: granted,
        },
    ))
}

/// The names and texts of the inputs. A file that is blank or is not text is left out.
fn read_input_texts(ctx: &Context, inputs: &[String]) -> Vec<(String, String)> {
    let read = |entry: walkdir::DirEntry| {
        Some((
            entry.file_name().to_string_lossy().into_owned(),
            read::read_text(entry.path()).ok()??,
        ))
    };
    walk_input_files(ctx, inputs)
        .filter_map(read)
        .filter(|(_, text)| !text.trim().is_empty())
        .collect()
}

/// The review of what the operator gave. It holds if that is nothing that the rules can read.
fn run_rule_review_of_inputs(
    ctx: &Context,
    request: &str,
    inputs: &[String],
    granted: &[GuardedAct],
) -> Result<RuleReview> {
    let mut review = run_rule_review(ctx, None, request, inputs, granted)?;
    let has_subject = if inputs.is_empty() {
        contains_text_to_review(request)
    } else {
        !read_input_texts(ctx, inputs).is_empty()
    };
    if !has_subject && review.verdict == Verdict::Pass {
        review.verdict = Verdict::Hold;
        let phrase = say!("remark.nothing_to_review");
        review.remarks.insert(
            0,
            ReviewRemark {
                severity: RemarkSeverity::Fault(Verdict::Hold),
                phrase,
                key: "nothing_to_review".into(),
            },
        );
    }
    Ok(review)
}

/// What the rules find in the task's final work, or in its inputs if it has none.
pub(super) fn rule_review_remarks(ctx: &Context, task: &Task) -> Result<Vec<ReviewRemark>> {
    let (contract, granted) = (&task.contract, task.granted_acts());
    let built: Vec<_> = task
        .accepted_final_attempts()
        .into_iter()
        .filter(|work| !work.is_review())
        .map(Some)
        .collect();
    let builds = task
        .intake
        .steps
        .iter()
        .any(|step| step.kind == StepKind::Build);
    let works = if builds { built } else { vec![None] };
    let reviews = works
        .into_iter()
        .map(|work| run_rule_review(ctx, work, &contract.goal, &contract.input_paths, &granted));
    Ok(reviews
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flat_map(|review| review.remarks)
        .collect())
}

/// The response to a request for a review, whether it is a task's or a bare one.
pub fn rule_reviewer_response(ctx: &Context, attempt: &Attempt) -> Result<String> {
    let task = attempt
        .hub_task()
        .map(|id| ctx.queue().require_task(id))
        .transpose()?;
    let (text, review) = match &task {
        Some(task) => {
            let step = task
                .intake
                .steps
                .iter()
                .find(|step| attempt.assignment().is_some_and(|own| own.step == step.id));
            let work = step.and_then(|step| task.latest(step.reviews.as_ref()?));
            let (contract, granted) = (&task.contract, task.granted_acts());
            let own_inputs = step.iter().flat_map(|step| &step.brief.input_paths);
            let inputs: Vec<String> = contract
                .input_paths
                .iter()
                .chain(own_inputs)
                .cloned()
                .collect();
            let review = match work {
                Some(_) => run_rule_review(ctx, work, &contract.goal, &inputs, &granted)?,
                None => run_rule_review_of_inputs(ctx, &contract.goal, &inputs, &granted)?,
            };
            (contract.goal.clone(), review)
        }
        None => {
            let text = DocumentHeader::parse(
                load_detail(ctx, attempt)?
                    .bundle
                    .text(ManifestRole::Request)
                    .unwrap_or_default(),
            )
            .body();
            let mut inputs = attempt
                .parsed_request()
                .map(|request| request.inputs.to_vec())
                .unwrap_or_default();
            add_named_files(ctx, &text, &mut inputs);
            let review = run_rule_review_of_inputs(ctx, &text, &inputs, &[])?;
            (text, review)
        }
    };
    let lang = Lang::detect(&text);
    let reason = review
        .remarks
        .iter()
        .find(|remark| remark.severity == RemarkSeverity::Fault(review.verdict));
    let reason = serde_json::Value::from(reason.map_or("none", |remark| &remark.key));
    let line = |remark: &ReviewRemark| {
        let sign = if matches!(remark.severity, RemarkSeverity::Fault(_)) {
            '✗'
        } else {
            '!'
        };
        format!("- {sign} {}\n", remark.phrase.text(lang).replace('\n', " "))
    };
    let lines: String = review.remarks.iter().map(line).collect();
    let lines = if lines.is_empty() {
        say!("hub.no_remarks").text(lang) + "\n"
    } else {
        lines
    };
    let (verdict, label) = (review.verdict.name(), say!("hub.by_rules").text(lang));
    Ok(format!(
        "---\nstatus: done\nverdict: {verdict}\nreviewer: rules\nreason: {reason}\n---\n{label}\n\n{lines}"
    ))
}
