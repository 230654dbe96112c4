//! Describes an attempt to a person: its facts, its risks and why it stopped.

use jiff::Timestamp;

use super::Attempt;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{ParsedWord, Risk, State, Status, Verdict, Vocabulary};
use crate::config::usage::Usage;
use crate::document::decision::HoldRecord;
use crate::queue::state::FailureCause;
use crate::queue::state::WorkerExit;

impl Attempt {
    /// Returns the short facts that head the attempt's detail, in the order in which they are
    /// shown.
    pub fn fact_phrases(&self) -> Vec<Phrase> {
        let mut facts = Vec::new();
        self.add_identity_facts(&mut facts);
        self.add_outcome_facts(&mut facts);
        self.add_run_facts(&mut facts);
        self.add_special_case_facts(&mut facts);
        facts
    }

    /// Says which attempt this is, who does it, and where.
    fn add_identity_facts(&self, facts: &mut Vec<Phrase>) {
        facts.push(Phrase::verbatim(&self.id));
        if let Some(agent) = self.agent() {
            facts.push(Phrase::verbatim(agent));
        }
        if let Some(lane) = &self.lane
            && !self.in_own_lane
        {
            facts.push(say!("fact.watched", lane = lane));
        }
        if let Some(grant) = self.remote_grant() {
            facts.push(say!("fact.worker", name = &grant.worker));
        }
    }

    /// Returns the state as a person is told it. An attempt that was withdrawn has not failed, and
    /// a brief for the manual runner has not stopped.
    pub fn state_label(&self) -> Option<Phrase> {
        let state = self.state()?;
        if self.is_in_progress() {
            return Some(state.label());
        }
        Some(match self.cause() {
            Some(FailureCause::Cancelled) => say!("outcome.cancelled"),
            Some(FailureCause::Superseded) => say!("outcome.replaced"),
            Some(FailureCause::Expired) => say!("outcome.expired"),
            Some(FailureCause::Manual) if self.superseded_by.is_some() => say!("outcome.pasted"),
            Some(FailureCause::Manual) => say!("outcome.brief"),
            Some(
                FailureCause::Unsupported | FailureCause::Mismatch | FailureCause::CheckFailed,
            ) => {
                say!("outcome.failed_check")
            }
            _ => state.label(),
        })
    }

    /// Returns the worker's status where it adds something to the state. "Failed, done" and "failed,
    /// failed" would only puzzle.
    pub fn telling_status(&self) -> Option<&ParsedWord<Status>> {
        let status = self.status()?;
        let is_implied = match status.known() {
            Some(Status::Done) => self.state().is_some(),
            Some(Status::Failed) => self.has_state(State::Failed),
            _ => false,
        };
        if is_implied { None } else { Some(status) }
    }

    /// Whether it ended without having gone wrong: it was withdrawn, or it only handed out a brief.
    pub fn is_set_aside(&self) -> bool {
        use FailureCause::{Cancelled, Expired, Manual, Superseded};
        matches!(
            self.cause(),
            Some(Cancelled | Superseded | Expired | Manual)
        )
    }

    /// Describes a record of one of its holds. An answer that was pasted from a chat is the work
    /// itself, and is left out.
    pub fn record_phrase(&self, record: &HoldRecord) -> Phrase {
        match record.decision() {
            Some(decision) if self.is_pasted_answer(decision) => {
                record.decision_phrase(decision, "")
            }
            _ => record.phrase(),
        }
    }

    /// The state, the status and the exit can disagree, so each is shown under its own name.
    fn add_outcome_facts(&self, facts: &mut Vec<Phrase>) {
        if let Some(state) = self.state_label() {
            facts.push(say!("fact.state", value = state));
        }
        if let Some(status) = self.status() {
            facts.push(say!("fact.status", value = status.label()));
        }
        if let Some(verdict) = self.verdict_label() {
            facts.push(say!("fact.verdict", value = verdict));
        }
        if let Some(exit) = self.exit().phrase() {
            facts.push(exit);
        }
    }

    fn add_run_facts(&self, facts: &mut Vec<Phrase>) {
        if let Some(due) = self.parsed_request().and_then(|request| request.due_date) {
            facts.push(say!("fact.due", value = due));
        }
        if let Some(session) = self.session_id() {
            facts.push(say!("fact.session", value = session));
        }
        let usage: Vec<Phrase> = self.usage().phrases().collect();
        if !usage.is_empty() {
            facts.push(Phrase::list(usage));
        }
        if let Some(info) = self.supervisor_info()
            && info.retries > 0
        {
            facts.push(say!("fact.retry", n = info.retries));
        }
    }

    fn add_special_case_facts(&self, facts: &mut Vec<Phrase>) {
        if self.retry_at().is_some() {
            facts.extend(self.stop_reason());
        }
        if let Some(latest) = &self.superseded_by {
            facts.push(say!("fact.superseded", value = latest));
        }
        if self.is_in_edits_folder() {
            facts.push(say!("fact.edit"));
        }
        if self.is_review_by_rules() && !self.is_pass_by_rules() {
            facts.push(say!("fact.by_rules"));
        }
        if let Some(at) = self.expires_at().or_else(|| self.decision_expires_at()) {
            facts.push(say!("fact.expires", value = format!("{at:.0}")));
        }
        if let Some(id) = self.awaited_task() {
            facts.push(say!("fact.waits_for", id = id));
        }
        if self.is_sample() {
            facts.push(say!("fact.sample"));
        }
    }

    /// Returns the verdict as it is shown. A pass that no model gave says so.
    pub fn verdict_label(&self) -> Option<Phrase> {
        if self.is_pass_by_rules() {
            return Some(say!("fact.pass_by_rules"));
        }
        self.verdict().map(ParsedWord::label)
    }

    pub fn is_pass_by_rules(&self) -> bool {
        self.is_review_by_rules() && self.verdict() == Some(&ParsedWord::Known(Verdict::Pass))
    }

    /// Lists the conditions that a reviewer has found unmet, and those that a model has skipped. A
    /// script may know nothing of the list.
    fn done_when_warnings(&self) -> Vec<Phrase> {
        let (Some(assignment), Some(findings)) = (self.assignment(), self.findings()) else {
            return Vec::new();
        };
        let is_model = self.supervisor_info().is_some_and(|info| info.metered);
        let mut warnings = Vec::new();
        for (number, item) in (1..).zip(&assignment.done_when) {
            if findings.done_when.unmet.contains(&number) {
                warnings.push(say!("risky.unmet", item = item));
            } else if is_model && findings.done_when.unanswered.contains(&number) {
                warnings.push(say!("risky.unanswered", item = item));
            }
        }
        warnings
    }

    fn decision_expires_at(&self) -> Option<Timestamp> {
        self.result_history.applied_decision()?.decision.expires_at
    }

    /// Returns what a person should weigh before approving, though none of it raises a hold.
    pub fn risk_warnings(&self) -> Vec<Phrase> {
        let mut warnings = Vec::new();
        if self.risk() == Some(Risk::High) {
            warnings.push(say!("risky.high"));
        }
        warnings.extend(self.fallback_phrase());
        if let Some(work) = self.project_work() {
            warnings.extend(work.risks());
        }
        for artifact in &self.shortened_artifacts {
            warnings.push(say!(
                "risky.shortened",
                written = &artifact.declared_as,
                name = &artifact.name
            ));
        }
        if self.exit().nonzero_status().is_some()
            && self.reports_status(Status::Done)
            && !self.cause().is_some_and(FailureCause::is_runner_failure)
            && let Some(exit) = self.exit().phrase()
        {
            warnings.push(say!("risky.exit", exit = exit));
        }
        if let Some(info) = self.supervisor_info() {
            warnings.extend(info.notices.iter().map(Phrase::verbatim));
        }
        warnings.extend(self.done_when_warnings());
        if let Some(request) = self.parsed_request() {
            warnings.extend(request.warnings.iter().map(|warning| warning.cause.clone()));
        }
        warnings
    }

    /// Returns the cause of a failure and its particulars, as far as the dispatcher gave either.
    pub fn stop_reason(&self) -> Option<Phrase> {
        let error = self.parsed_state().and_then(|file| file.error.as_ref());
        let reason = match (self.cause(), error) {
            (Some(FailureCause::Budget), Some(error))
                if self.exit() != WorkerExit::default() || self.usage() != Usage::default() =>
            {
                Some(say!("live.stopped_by_budget", why = error))
            }
            (Some(cause), Some(error)) => {
                Some(say!("common.because", what = cause.label(), why = error))
            }
            (Some(cause), None) => Some(cause.label()),
            (None, Some(error)) => Some(say!("reason.failed_with", error = error)),
            (None, None) => None,
        }?;
        if self.was_interrupted_after_acting() && self.retry_at().is_none() {
            return Some(say!("live.had_acted", reason = reason));
        }
        Some(reason)
    }
}
