//! The report on a task: a summary of three lines, what the agents said, the Evidence Package and
//! the next action.
//!
//! [`build_task_report`] makes a [`TaskReport`] from the task's files. [`builder`] collects its
//! detail and its Evidence Package, [`markdown`] renders it, and [`timeline`] lists what happened.

mod builder;
mod markdown;
mod timeline;

use serde::Serialize;

use super::lookup::contract_route;
use super::model::summary::current_summary;
use super::review::rule_review_remarks;
use crate::base::error::Result;
use crate::base::id::{AgentName, TaskId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::EvidencePackage;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition, review_verdict};
use crate::queue::task::{Task, TaskProgress, task_progress};
use crate::risk::Masking;
use crate::risk::{RemarkSeverity, ReviewRemark};
use builder::{ReportBody, ReportBuilder};

pub use timeline::task_timeline;

pub(super) use timeline::render_timeline;

const MAX_CAVEAT_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TaskReport {
    pub task_id: TaskId,
    pub title: String,
    pub progress: TaskProgress,
    /// The result, what to know about it, and what is needed from the operator.
    pub summary: [String; 3],
    pub detail: Vec<ReportSection>,
    pub evidence_package: EvidencePackage,
    pub next_action: String,
    pub suggestion: Option<SuggestedFollowUp>,
}

/// What one agent said.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReportSection {
    pub heading: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SuggestedFollowUp {
    pub to: AgentName,
    pub text: String,
}

/// Reports on the task as it stands, in `lang`. What agents wrote stays in its own language.
pub fn build_task_report(ctx: &Context, task: &Task, lang: Lang) -> Result<TaskReport> {
    build_report(ctx, task, task_progress(task.items.iter()), None, lang)
}

/// Reports on a task that has reached `progress`, though its files may not say so yet.
pub(super) fn build_report_for_progress(
    ctx: &Context,
    task: &Task,
    progress: TaskProgress,
) -> Result<TaskReport> {
    build_report(ctx, task, progress, None, task.contract.lang())
}

/// Builds the report that goes into a check or a result. That record is about to hold the task,
/// and `remarks` are what the review by rules has found for it.
pub(super) fn build_report_for_record(
    ctx: &Context,
    task: &Task,
    remarks: &[ReviewRemark],
) -> Result<TaskReport> {
    build_report(
        ctx,
        task,
        TaskProgress::Waiting,
        Some(remarks),
        task.contract.lang(),
    )
}

fn build_report(
    ctx: &Context,
    task: &Task,
    progress: TaskProgress,
    record_remarks: Option<&[ReviewRemark]>,
    lang: Lang,
) -> Result<TaskReport> {
    let mut builder = ReportBuilder::new(ctx, task, lang);
    let mut reviews = Vec::new();
    for attempt in task.attempts() {
        if attempt.superseded_by.is_some() || attempt.is_hub_record() {
            continue;
        }
        builder.add_attempt(attempt)?;
        if attempt.is_review() && attempt_disposition(attempt) == Disposition::Accepted {
            reviews.push(attempt);
        }
    }

    let disagreement = describe_disagreement(task, &reviews);
    if let Some(disagreement) = &disagreement {
        builder.add_risk(disagreement);
    }
    builder.add_project_outcome();
    builder.add_intake_risks();
    for remark in rule_remarks_to_show(ctx, task, &reviews, record_remarks)? {
        builder.add_risk(&remark);
    }
    builder.add_archiving();
    let mut body = builder.finish()?;
    let redactor = ctx.config.redactor();
    let texts = body.sections.iter_mut().map(|section| &mut section.text);
    for text in texts.chain(&mut body.package.risk).chain(&mut body.gist) {
        *text = redactor.redact(text, Masking::Secrets);
    }

    let suggestion = match progress {
        TaskProgress::Done | TaskProgress::Released => suggest_follow_up(ctx, task),
        _ => None,
    };
    let next_action = match record_remarks {
        Some(_) => say!("report.look"),
        None => next_action(task, progress, suggestion.as_ref()),
    };
    let next_action = one_line(&next_action, lang);
    body.package.next_action.clone_from(&next_action);

    let checks = one_line(&describe_checks(&reviews, disagreement, &body), lang);
    let (gist, caveat) = match current_summary(ctx, task) {
        Some(summary) => (Some(summary.result), Some(summary.know)),
        None => (body.gist, body.package.risk.first().cloned()),
    };
    let result = say!(
        "common.because",
        what = progress.label(),
        why = gist.unwrap_or_else(|| task.contract.title())
    );
    // Sophie's own findings come first, so that no summary can stand in for them.
    let to_know = match caveat.filter(|caveat| !caveat.is_empty()) {
        Some(caveat) => format!("{checks}. {}", truncate_chars(&caveat, MAX_CAVEAT_CHARS)),
        None => checks,
    };
    Ok(TaskReport {
        task_id: task.id.clone(),
        title: task.contract.title(),
        progress,
        summary: [one_line(&result, lang), to_know, next_action.clone()],
        detail: body.sections,
        evidence_package: body.package,
        next_action,
        suggestion,
    })
}

/// Lists each review's verdict, if the reviews do not all have the same one.
fn describe_disagreement(task: &Task, reviews: &[&Attempt]) -> Option<Phrase> {
    let first_verdict = review_verdict(reviews.first()?);
    if reviews
        .iter()
        .all(|review| review_verdict(review) == first_verdict)
    {
        return None;
    }
    let mut verdicts = Vec::new();
    for review in reviews {
        let verdict = review_label(review);
        verdicts.push(say!(
            "common.because",
            what = task.short_id(&review.id),
            why = verdict
        ));
    }
    Some(say!("report.disagree", verdicts = Phrase::list(verdicts)))
}

/// Returns the remarks of the review by rules that count as risks.
///
/// A task with steps shows none until one of its reviews has finished, and then leaves out the
/// faults, which the verdicts stand for. A task without steps has no review, and shows them all.
fn rule_remarks_to_show(
    ctx: &Context,
    task: &Task,
    reviews: &[&Attempt],
    known_remarks: Option<&[ReviewRemark]>,
) -> Result<Vec<Phrase>> {
    if reviews.is_empty() && !task.intake.steps.is_empty() {
        return Ok(Vec::new());
    }
    let remarks = match known_remarks {
        Some(remarks) => remarks,
        None => &rule_review_remarks(ctx, task)?,
    };
    let mut phrases = Vec::new();
    for remark in remarks {
        let is_fault = matches!(remark.severity, RemarkSeverity::Fault(_));
        // The report lists what the gate found under the step that it was found in.
        if reviews.is_empty() || !(is_fault || remark.repeats_gate()) {
            phrases.push(remark.phrase.clone());
        }
    }
    Ok(phrases)
}

/// Returns the start of the summary's second line: what the reviews concluded, whether the meaning of the claims
/// went unchecked, and how many risks there are.
fn describe_checks(
    reviews: &[&Attempt],
    disagreement: Option<Phrase>,
    body: &ReportBody,
) -> Phrase {
    let mut phrases = Vec::new();
    // Where a model agrees with the rules, its verdict is the one to show.
    let shown_review = reviews
        .iter()
        .min_by_key(|review| review.is_review_by_rules());
    if let Some(disagreement) = disagreement {
        phrases.push(disagreement);
    } else if let Some(review) = shown_review {
        phrases.push(say!("fact.verdict", value = review_label(review)));
    }
    if body.leaves_meaning_unchecked {
        phrases.push(say!("report.meaning_not_checked"));
    }
    phrases.push(say!("report.risks", n = body.package.risk.len()));
    Phrase::list(phrases)
}

fn review_label(review: &Attempt) -> Phrase {
    if review.is_pass_by_rules() {
        say!("fact.pass_by_rules")
    } else {
        review_verdict(review).label()
    }
}

fn next_action(
    task: &Task,
    progress: TaskProgress,
    suggestion: Option<&SuggestedFollowUp>,
) -> Phrase {
    // The holds of a task that is being marked as stopped close with it.
    if progress != TaskProgress::Stopped
        && let Some(hold) = task.items.iter().find_map(|item| item.hold.as_ref())
    {
        let reason = match hold.reasons.first() {
            Some(_) => hold.reason_summary(),
            None => hold.kind.label(),
        };
        return say!(
            "report.decide",
            why = reason,
            command = hold.suggested_command(&task.id)
        );
    }
    if let Some(SuggestedFollowUp { to, text }) = suggestion {
        return say!("report.suggest", text = text, to = to, id = &task.id);
    }

    match progress {
        TaskProgress::Waiting => say!("report.look"),
        TaskProgress::Queued if let Some(id) = &task.intake.waits_for => {
            say!("hub.waits_for", id = id)
        }
        TaskProgress::Running | TaskProgress::Queued => say!("report.wait"),
        _ => say!("report.nothing"),
    }
}

/// Returns the route's own suggestion, or else suggests a review of work that has had none.
fn suggest_follow_up(ctx: &Context, task: &Task) -> Option<SuggestedFollowUp> {
    let contract = &task.contract;
    if let Some(route) = contract_route(&ctx.config.registry, contract)
        && let Some(suggestion) = &route.suggestion
    {
        return Some(SuggestedFollowUp {
            to: suggestion.to.clone(),
            text: suggestion.text.clone(),
        });
    }
    if task.attempts().any(Attempt::is_review) || task.accepted_final_attempts().is_empty() {
        return None;
    }
    Some(SuggestedFollowUp {
        to: AgentName::reviewer(),
        text: say!("report.review_it", title = contract.title()).text(contract.lang()),
    })
}

fn one_line(phrase: &Phrase, lang: Lang) -> String {
    phrase.text(lang).replace('\n', " ")
}
