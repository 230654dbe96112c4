//! Advancing reviews. The reviews of the same work that run side by side form a panel, whose
//! verdict is the strictest of theirs.

use std::collections::BTreeSet;

use super::{ReconcilePass, StartReason};
use crate::base::id::RequestId;
use crate::base::vocabulary::Verdict;
use crate::document::plan::{Step, StepKind, StepRunCondition, depends_on};
use crate::document::ticket::{ReworkFault, ReworkFaultKind, ReworkLimit, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition, review_verdict};
use crate::queue::task::{Task, check_record_name};

/// What a panel has concluded.
pub struct PanelVerdict {
    pub verdict: Verdict,
    /// The reviews, and the attempts that they build on.
    pub attempts: BTreeSet<RequestId>,
}

/// What comes of a verdict other than a pass.
enum ObjectionOutcome {
    /// The work has been sent back, or a check waits for a person.
    Pending,
    /// No work is left in the plan, so the verdict goes to the operator with the task's result.
    Final,
    /// A person has approved the check, and the plan goes on.
    Overridden,
}

impl<'a> ReconcilePass<'a> {
    /// Advances the whole panel if `review` is its first member, and otherwise does nothing.
    /// Returns the panel's verdict only if that is not a pass, and is the last word on the task.
    pub(super) fn advance_review_panel(
        &mut self,
        review: &'a Step,
        after: BTreeSet<RequestId>,
    ) -> Option<PanelVerdict> {
        let steps = &self.task.intake.steps;
        let panel: Vec<&Step> = steps
            .iter()
            .filter(|step| is_in_panel(step, review))
            .collect();
        if panel.first().is_some_and(|first| first.id != review.id) {
            return None;
        }

        let reviews = self.advance_reviews(&panel, review, &after)?;
        let strictest = reviews.iter().map(|review| review_verdict(review)).max();
        let mut conclusion = PanelVerdict {
            verdict: strictest.unwrap_or(Verdict::Pass),
            attempts: after,
        };
        conclusion.attempts.extend(ids_of(&reviews));

        if conclusion.verdict != Verdict::Pass {
            match self.handle_objection(review, &reviews, &conclusion) {
                ObjectionOutcome::Pending => return None,
                ObjectionOutcome::Final => return Some(conclusion),
                ObjectionOutcome::Overridden => self.review_overridden = true,
            }
        }
        for step in panel {
            self.outputs.insert(&step.id, conclusion.attempts.clone());
        }
        None
    }

    /// Advances every review of the panel that is called for. Returns their attempts once all of
    /// those are accepted.
    fn advance_reviews(
        &mut self,
        panel: &[&Step],
        first: &Step,
        after: &BTreeSet<RequestId>,
    ) -> Option<Vec<&'a Attempt>> {
        let is_triggered = self
            .task
            .reviewed_step(first)
            .is_some_and(|step| has_met_trigger(self.task, step));
        let mut reviews = Vec::new();
        for step in panel {
            if is_triggered || step.when != StepRunCondition::Triggered {
                reviews.push(self.advance_step(&step.id, step, after));
            }
        }
        reviews.into_iter().collect()
    }

    /// Sends the work back if the verdict and the limit on reworks allow that, and otherwise puts
    /// the verdict before a person. `first` is the panel's first member.
    fn handle_objection(
        &mut self,
        first: &Step,
        reviews: &[&Attempt],
        conclusion: &PanelVerdict,
    ) -> ObjectionOutcome {
        let task = self.task;
        let subject = task.reviewed_step(first);
        let work = subject.and_then(|step| task.latest(&step.id));

        let mut limit = None;
        if conclusion.verdict == Verdict::ReviseRequired
            && let Some(step) = subject
            && let Some(work) = work
        {
            limit = self.send_back(step, work, reviews);
            if limit.is_none() {
                return ObjectionOutcome::Pending;
            }
        }
        if limit.is_none() && is_last_panel(&task.intake.steps, first) {
            return ObjectionOutcome::Final;
        }

        let subjects = match work {
            Some(work) => vec![work.id.clone()],
            None => ids_of(reviews),
        };
        let check = TicketKind::Check {
            subjects,
            verdict: conclusion.verdict,
            limit,
        };
        let record = self.ensure_record(&check_record_name(first), check, &conclusion.attempts);
        match record.map(attempt_disposition) {
            Some(Disposition::Accepted) => ObjectionOutcome::Overridden,
            _ => ObjectionOutcome::Pending,
        }
    }

    /// Starts a rework of `work`, or returns the limit on reworks that this would reach.
    fn send_back(
        &mut self,
        step: &Step,
        work: &Attempt,
        reviews: &[&Attempt],
    ) -> Option<ReworkLimit> {
        let fault = review_fault(reviews);
        let limit = ReworkLimit::reached_by(&work.assignment()?.faults, &fault);
        if limit.is_none() {
            let after = work.ticket()?.after.iter().cloned().collect();
            let reason = StartReason::Reviewed(ids_of(reviews));
            self.start_step(&step.id, step, &after, Some(fault), reason);
        }
        limit
    }
}

/// Whether `step` is in the same panel as `review`.
fn is_in_panel(step: &Step, review: &Step) -> bool {
    step.kind == StepKind::Review && step.reviews == review.reviews && step.after == review.after
}

/// Whether every step outside the panel of `review` comes before it, archive steps aside.
fn is_last_panel(steps: &[Step], review: &Step) -> bool {
    steps
        .iter()
        .filter(|step| step.runs_without_being_asked() && step.kind != StepKind::Archive)
        .all(|step| is_in_panel(step, review) || depends_on(steps, review, &step.id))
}

/// Whether any revision of `step` has met a review trigger. All later revisions are then reviewed.
fn has_met_trigger(task: &Task, step: &Step) -> bool {
    task.revisions(&step.id)
        .filter_map(Attempt::findings)
        .any(|findings| !findings.triggers.is_empty())
}

/// Returns the fault that the first review to ask for a revision has found.
fn review_fault(reviews: &[&Attempt]) -> ReworkFault {
    let objecting = reviews
        .iter()
        .find(|review| review_verdict(review) == Verdict::ReviseRequired);
    let fault = objecting.and_then(|review| review.findings()?.fault.clone());
    fault.unwrap_or(ReworkFault {
        kind: ReworkFaultKind::Review,
        key: String::new(),
    })
}

fn ids_of(attempts: &[&Attempt]) -> Vec<RequestId> {
    attempts.iter().map(|attempt| attempt.id.clone()).collect()
}
