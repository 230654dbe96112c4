//! The report on a task: three lines, the detail, the Evidence Package and the next action.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::archive::archive_gate_records;
use super::packet::handoff_field_rows;
use super::review::rule_review_remarks;
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::id::{AgentName, TaskId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{to_blockquote, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence;
use crate::document::decision::{EvidencePackage, HoldEvent};
use crate::document::handoff::HandoffField;
use crate::document::header::DocumentHeader;
use crate::document::plan::StepKind;
use crate::document::ticket::TicketKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition, review_verdict};
use crate::queue::task::{ACTION, RESULT, Task, TaskProgress, task_progress};
use crate::risk::{RemarkSeverity, ReviewRemark};
use crate::wiki::files;
use crate::wiki::gate::record::ArchiveCheckRecord;

const LONGEST_QUOTE: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TaskReport {
    pub task_id: TaskId,
    pub title: String,
    pub progress: TaskProgress,
    /// How it stands, what came of it, and how far that was checked.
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

pub fn build_task_report(ctx: &Context, task: &Task) -> Result<TaskReport> {
    build_task_report_with(ctx, task, task_progress(task.items.iter()), None)
}

/// `coming` are the rules' remarks for the record that the report is written for. That record holds the task,
/// though it is not there yet.
pub(super) fn build_task_report_with(
    ctx: &Context,
    task: &Task,
    progress: TaskProgress,
    coming: Option<&[ReviewRemark]>,
) -> Result<TaskReport> {
    let (contract, lang) = (&task.contract, task.contract.lang());
    let words = |phrase: Phrase| phrase.text(lang).replace('\n', " ");
    let current = || {
        task.attempts()
            .filter(|attempt| attempt.superseded_by.is_none() && !attempt.is_hub_record())
    };
    let (mut detail, mut gist, mut package) = (Vec::new(), None, EvidencePackage::default());
    let mut cited = Vec::new();
    for attempt in current() {
        let read = load_detail(ctx, attempt)?;
        let (kind, evidence) = (
            attempt.assignment().map(|assignment| assignment.kind),
            load_evidence(ctx, &read),
        );
        let body =
            DocumentHeader::parse(read.bundle.text(ManifestRole::Response).unwrap_or_default())
                .answer_text();
        let summary = Some(handoff_field_rows(&read.handoff(), HandoffField::Summary).join("\n"))
            .filter(|text| !text.is_empty() && !attempt.is_review())
            .unwrap_or(body);
        let (name, is_final) = (
            task.short_id(&attempt.id),
            task.accepted_final_attempts()
                .iter()
                .any(|work| work.id == attempt.id),
        );
        let made = read
            .bundle
            .artifacts()
            .map(|piece| piece.listed.name.clone())
            .collect::<Vec<_>>()
            .join(", ");
        package.work_done.push(
            [name, &words(describe_outcome(attempt)), &made]
                .join(" · ")
                .trim_end_matches([' ', '·'])
                .to_owned(),
        );
        // What a stop has found is not repeated.
        let stopped = attempt
            .findings()
            .is_some_and(|found| !found.stops.is_empty())
            && attempt_disposition(attempt) != Disposition::Accepted;
        if (is_final || attempt.is_review()) && !summary.is_empty() && !stopped {
            let line = summary
                .lines()
                .map(|line| line.trim_start_matches(['#', '-', '>', ' ']))
                .find(|line| !line.is_empty());
            gist = gist.or(line
                .filter(|_| is_final && !attempt.is_review())
                .map(|line| {
                    truncate_chars(&line.trim_matches(['|', ' ']).replacen(" | ", ": ", 1), 200)
                }));
            detail.push(ReportSection {
                heading: format!("{name} · {}", words(describe_outcome(attempt))),
                text: truncate_chars(&summary, LONGEST_QUOTE),
            });
        }
        let about = |phrase: Phrase| words(say!("common.because", what = name, why = phrase));
        let tally = evidence
            .as_ref()
            .and_then(|evidence| evidence.tally_phrase());
        package.verification.extend(
            tally
                .into_iter()
                .chain((kind != Some(StepKind::Build)).then(|| describe_outcome(attempt)))
                .map(about),
        );
        let stops = attempt
            .findings()
            .into_iter()
            .flat_map(|found| &found.stops)
            .map(|stop| stop.phrase());
        let found = evidence.iter().flat_map(|evidence| {
            evidence
                .required_fixes()
                .into_iter()
                .chain(evidence.risks())
        });
        let open = evidence
            .iter()
            .flat_map(|evidence| &evidence.gate_record.report.open_questions);
        let open = open
            .filter(|_| attempt_disposition(attempt) == Disposition::Accepted)
            .map(|what| say!("hub.left_open", what = truncate_chars(what, 300)));
        let own = attempt
            .risk_warnings()
            .into_iter()
            .chain(read.worker_caveats())
            .chain(open);
        package
            .risk
            .extend(own.chain(stops).chain(found).map(about));
        let citations = evidence
            .iter()
            .flat_map(|evidence| evidence.claims())
            .flat_map(|claim| &claim.citations);
        cited.extend(citations.map(|citation| {
            citation
                .path
                .clone()
                .unwrap_or_else(|| citation.written.clone())
        }));
    }
    let verdicts: Vec<_> = current()
        .filter(|attempt| {
            attempt.is_review() && attempt_disposition(attempt) == Disposition::Accepted
        })
        .map(|review| (review, review_verdict(review)))
        .collect();
    let by = |(review, verdict): &(&Attempt, _)| {
        say!(
            "common.because",
            what = task.short_id(&review.id),
            why = Vocabulary::label(*verdict)
        )
    };
    let disagreement = verdicts
        .iter()
        .any(|(_, one)| *one != verdicts[0].1)
        .then(|| {
            say!(
                "report.disagree",
                verdicts = Phrase::list(verdicts.iter().map(by))
            )
        });
    let found;
    let remarks = match coming {
        _ if verdicts.is_empty() && !task.intake.steps.is_empty() => &[],
        Some(remarks) => remarks,
        None => {
            found = rule_review_remarks(ctx, task)?;
            &found[..]
        }
    };
    let remarks = remarks.iter().filter(|remark| {
        verdicts.is_empty() || !matches!(remark.severity, RemarkSeverity::Fault(_))
    });
    let held = task
        .items
        .iter()
        .find_map(|item| Some((item, item.hold.as_ref()?)));
    // The holds of a task that is being marked as stopped close with it.
    let held = if coming.is_some() || progress == TaskProgress::Stopped {
        None
    } else {
        held
    };
    let before = task
        .intake
        .guards
        .iter()
        .map(|guard| guard.phrase())
        .chain(task.intake.stops.iter().map(|stop| stop.phrase()));
    package.risk.extend(
        disagreement
            .clone()
            .into_iter()
            .chain(before)
            .chain(remarks.map(|remark| remark.phrase.clone()))
            .map(words),
    );
    package.source = contract
        .input_paths
        .iter()
        .chain(&contract.input_urls)
        .cloned()
        .chain(cited)
        .collect();
    let page = contract
        .omw_expected_paths
        .first()
        .and_then(|place| files::resolve_page_location(&ctx.workspace, place, &task.id).ok());
    let pages = page.iter().flat_map(|(folder, name)| {
        files::page_version_paths(folder, name).take_while(|page| ctx.workspace.abs(page).exists())
    });
    let gated = archive_gate_records(ctx, task);
    let written = gated
        .iter()
        .flat_map(|record| record.pages.keys())
        .map(PathBuf::from);
    let filed = pages
        .chain(written)
        .chain([ctx.workspace.job_dir(&task.id)]);
    package.path = filed.map(|path| path.display().to_string()).collect();
    if package.verification.is_empty() {
        package
            .verification
            .push(words(say!("report.nothing_checked")));
    }
    package.verification.extend(
        gated
            .iter()
            .flat_map(ArchiveCheckRecord::verification_summary)
            .map(words),
    );
    package
        .risk
        .extend(gated.iter().flat_map(ArchiveCheckRecord::risks).map(words));
    for list in [
        &mut package.source,
        &mut package.verification,
        &mut package.risk,
        &mut package.path,
    ] {
        let mut seen = HashSet::new();
        list.retain(|entry| seen.insert(entry.clone()));
    }
    let unchecked = task
        .latest(RESULT)
        .map(|result| load_detail(ctx, result))
        .transpose()?
        .map(|result| result.unchecked_file_warnings());
    package
        .risk
        .splice(..0, unchecked.into_iter().flatten().map(words));
    let strictest = verdicts
        .iter()
        .map(|(_, verdict)| *verdict)
        .max()
        .map(|verdict| say!("fact.verdict", value = verdict.label()));
    let checked = [
        disagreement.or(strictest),
        Some(say!("report.risks", n = package.risk.len())),
    ]
    .into_iter()
    .flatten();
    let suggestion = suggest_follow_up(ctx, task)
        .filter(|_| matches!(progress, TaskProgress::Done | TaskProgress::Released));
    package.next_action = words(match (held, progress, &suggestion) {
        (Some((_, hold)), ..) => say!(
            "report.decide",
            why = hold
                .reasons
                .first()
                .map_or(hold.kind.label(), |reason| reason.phrase()),
            command = hold.suggested_command(&task.id)
        ),
        (_, TaskProgress::Waiting, _) => say!("report.look"),
        (_, TaskProgress::Queued, _) if let Some(id) = &task.intake.waits_for => {
            say!("hub.waits_for", id = id)
        }
        (_, TaskProgress::Running | TaskProgress::Queued, _) => say!("report.wait"),
        (.., Some(SuggestedFollowUp { to, text })) => {
            say!("report.suggest", text = text, to = to, id = &task.id)
        }
        _ => say!("report.nothing"),
    });
    let stands = say!(
        "common.because",
        what = progress.label(),
        why = contract.title()
    );
    let summary = [
        words(stands),
        gist.unwrap_or_else(|| task.routing_reason(lang).to_owned()),
        words(Phrase::list(checked)),
    ];
    let next_action = package.next_action.clone();
    Ok(TaskReport {
        task_id: task.id.clone(),
        title: contract.title(),
        progress,
        summary,
        detail,
        evidence_package: package,
        next_action,
        suggestion,
    })
}

/// The route's own suggestion, or else a review of work that has had none.
fn suggest_follow_up(ctx: &Context, task: &Task) -> Option<SuggestedFollowUp> {
    let route = ctx
        .config
        .registry
        .routes
        .iter()
        .find(|route| Some(&route.id) == task.contract.route.as_ref());
    let own = route
        .and_then(|route| route.suggestion.as_ref())
        .map(|suggest| SuggestedFollowUp {
            to: suggest.to.clone(),
            text: suggest.text.clone(),
        });
    let unreviewed =
        !task.attempts().any(Attempt::is_review) && !task.accepted_final_attempts().is_empty();
    own.or_else(|| {
        unreviewed.then(|| SuggestedFollowUp {
            to: AgentName::reviewer(),
            text: say!("report.review_it", title = task.contract.title())
                .text(task.contract.lang()),
        })
    })
}

/// How an attempt went, and where the hub took it from there.
pub fn describe_outcome(attempt: &Attempt) -> Phrase {
    let by_rules = attempt
        .assignment()
        .is_some_and(|assignment| assignment.by_rules)
        .then(|| say!("fact.by_rules"));
    let gate = attempt
        .parsed_state()
        .and_then(|state| state.gate)
        .map(|gate| say!("report.gate", result = gate.label()));
    let went = match attempt_disposition(attempt) {
        Disposition::Accepted if attempt.is_review() => Some(say!(
            "fact.verdict",
            value = review_verdict(attempt).label()
        )),
        Disposition::Rework(fault) => Some(say!("report.redo", fault = fault.kind.label())),
        Disposition::ForwardQuestions(_) => Some(say!("report.asked")),
        Disposition::Held(kind, reasons) => Some(say!(
            "common.because",
            what = kind.label(),
            why = Phrase::list(reasons.iter().map(|reason| reason.phrase()))
        )),
        _ => attempt.stop_reason(),
    };
    Phrase::list(
        [
            attempt
                .state()
                .filter(|_| !attempt.is_hub_record())
                .map(|state| state.label()),
            gate,
            went,
            by_rules,
        ]
        .into_iter()
        .flatten(),
    )
}

/// Everything that has happened to the task, oldest first: when, to which part of it, and what.
pub fn task_timeline(task: &Task, lang: Lang) -> Vec<(Timestamp, &str, Phrase)> {
    let mut events = Vec::new();
    for attempt in task.attempts() {
        let name = task.short_id(&attempt.id);
        events.push(match attempt.ticket().map(|ticket| &ticket.part) {
            Some(TicketKind::Intake(intake)) => (
                attempt.created_at(),
                name,
                Phrase::list(
                    [
                        Phrase::verbatim(intake.routing_reason(lang)),
                        describe_outcome(attempt),
                    ]
                    .into_iter()
                    .filter(|phrase| !phrase.text(lang).is_empty()),
                ),
            ),
            Some(TicketKind::Result { .. }) => (attempt.created_at(), name, say!("report.put_up")),
            Some(TicketKind::Action(action)) => (
                attempt.updated_at(),
                name,
                say!(
                    "common.because",
                    what = &action.name,
                    why = describe_outcome(attempt)
                ),
            ),
            _ => (attempt.updated_at(), name, describe_outcome(attempt)),
        });
        let decisions = attempt.hold_records().into_iter().filter(|record| {
            matches!(
                record.event,
                HoldEvent::Decision(_) | HoldEvent::Undo { .. } | HoldEvent::Changed { .. }
            )
        });
        events.extend(decisions.map(|record| (record.at, name, record.phrase())));
    }
    events.sort_by_key(|(at, name, _)| (*at, name.starts_with(ACTION)));
    events
}

pub(super) fn render_timeline(task: &Task, lang: Lang) -> String {
    let line = |(at, name, what): (Timestamp, &str, Phrase)| {
        format!(
            "- {} `{name}` {}",
            TimeZone::system()
                .to_datetime(at)
                .strftime("%Y-%m-%d %H:%M:%S"),
            what.text(lang).replace('\n', " ")
        )
    };
    task_timeline(task, lang)
        .into_iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

impl TaskReport {
    /// What agents wrote is quoted, so that no line of it can be taken for a header.
    pub fn to_markdown(&self, lang: Lang) -> String {
        let heading = |phrase: Phrase| format!("## {}", phrase.text(lang));
        let lines: Vec<String> = (1..)
            .zip(&self.summary)
            .map(|(number, line)| format!("{number}. {line}"))
            .collect();
        let mut parts = vec![
            format!("# {}", self.title),
            heading(say!("report.summary")),
            lines.join("\n"),
            heading(say!("report.detail")),
        ];
        parts.extend(self.detail.iter().flat_map(|passage| {
            [
                format!("### {}", passage.heading),
                to_blockquote(&passage.text),
            ]
        }));
        parts.extend(
            self.detail
                .is_empty()
                .then(|| say!("report.none").text(lang)),
        );
        let EvidencePackage {
            source,
            work_done,
            verification,
            risk,
            path,
            next_action,
        } = &self.evidence_package;
        let entry = |(name, entries): (&str, &[String])| match entries {
            [] => format!("- {name}: {}", say!("report.none").text(lang)),
            [one] => format!("- {name}: {one}"),
            several => format!("- {name}:\n  - {}", several.join("\n  - ")),
        };
        let names = [
            "Source",
            "Work Done",
            "Verification",
            "Risk",
            "OMW Path",
            "Next Action",
        ];
        let entries = names
            .into_iter()
            .zip([
                &source[..],
                work_done,
                verification,
                risk,
                path,
                std::slice::from_ref(next_action),
            ])
            .map(entry);
        parts.extend([
            "## Evidence Package".into(),
            entries.collect::<Vec<_>>().join("\n"),
            heading(say!("report.next")),
            self.next_action.clone(),
        ]);
        parts.join("\n\n") + "\n"
    }
}
