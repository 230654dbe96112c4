//! What has happened to a task, in order, and how each of its attempts went.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{one_line, review_label};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::HoldEvent;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{ACTION, Task};

/// Returns the task's events, oldest first. Each has its time, the short id of its attempt and a
/// description.
pub fn task_timeline(task: &Task, lang: Lang) -> Vec<(Timestamp, &str, Phrase)> {
    let mut events = Vec::new();
    for attempt in task.attempts() {
        let name = task.short_id(&attempt.id);
        let (time, description) = attempt_event(attempt, lang);
        events.push((time, name, description));

        for record in attempt.hold_records() {
            let is_notable = matches!(
                record.event,
                HoldEvent::Decision(_)
                    | HoldEvent::Undo { .. }
                    | HoldEvent::Changed { .. }
                    | HoldEvent::Failed { .. }
            );
            if is_notable {
                events.push((record.at, name, attempt.record_phrase(record)));
            }
        }
    }
    // Among events of the same instant the action comes last, after the approval that released it.
    events.sort_by_key(|(time, name, _)| (*time, name.starts_with(ACTION)));
    events
}

/// Renders the timeline as a Markdown list, in local time.
pub fn render_timeline(task: &Task, lang: Lang) -> String {
    let mut lines = Vec::new();
    for (time, name, description) in task_timeline(task, lang) {
        let time = TimeZone::system()
            .to_datetime(time)
            .strftime("%Y-%m-%d %H:%M:%S");
        lines.push(format!(
            "- {time} `{name}` {}",
            one_line(&description, lang)
        ));
    }
    lines.join("\n")
}

fn attempt_event(attempt: &Attempt, lang: Lang) -> (Timestamp, Phrase) {
    match attempt.kind() {
        AttemptKind::Intake(intake) => {
            let routing_reason = Phrase::verbatim(intake.routing_reason(lang));
            let mut phrases = vec![routing_reason, describe_outcome(attempt)];
            phrases.retain(|phrase| !phrase.text(lang).is_empty());
            (attempt.created_at(), Phrase::list(phrases))
        }
        AttemptKind::Result => (attempt.created_at(), say!("report.put_up")),
        AttemptKind::Action(action) => {
            let outcome = describe_outcome(attempt);
            (
                attempt.updated_at(),
                say!("common.because", what = &action.name, why = outcome),
            )
        }
        _ => (attempt.updated_at(), describe_outcome(attempt)),
    }
}

/// Says how an attempt went, and what the hub did about it.
pub fn describe_outcome(attempt: &Attempt) -> Phrase {
    let mut phrases = Vec::new();
    if !attempt.is_hub_record()
        && let Some(state) = attempt.state_label()
    {
        phrases.push(state);
        if attempt.is_set_aside() {
            return Phrase::list(phrases);
        }
    }
    if let Some(gate) = attempt.parsed_state().and_then(|state| state.gate) {
        phrases.push(say!("report.gate", result = gate.label()));
    }
    if let Some(disposition) = describe_disposition(attempt) {
        phrases.push(disposition);
    }
    if attempt.is_review_by_rules() && !attempt.is_pass_by_rules() {
        phrases.push(say!("fact.by_rules"));
    }
    Phrase::list(phrases)
}

fn describe_disposition(attempt: &Attempt) -> Option<Phrase> {
    match attempt_disposition(attempt) {
        Disposition::Accepted if attempt.is_review() => {
            Some(say!("fact.verdict", value = review_label(attempt)))
        }
        Disposition::Rework(fault) => Some(say!("report.redo", fault = fault.kind.label())),
        Disposition::ForwardQuestions(_) => Some(say!("report.asked")),
        Disposition::Held(kind, reasons) => {
            let reasons = Phrase::list(reasons.iter().map(|reason| reason.phrase()));
            Some(say!("common.because", what = kind.label(), why = reasons))
        }
        _ => attempt.stop_reason(),
    }
}
