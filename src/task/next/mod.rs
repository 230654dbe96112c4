//! The reconciler: given a task's files, what to write next.
//!
//! Every id is derived, so carrying an effect out twice changes nothing, and recovery after a crash
//! is the same code as normal running.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use crate::base::id::{RequestId, StepId};
use crate::base::vocabulary::{State, Verdict};
use crate::document::guard::{GateStrictness, ReviewTrigger};
use crate::document::plan::{Step, StepKind, StepRunCondition, depends_on};
use crate::document::ticket::{
    Action, HubTicket, ReworkFault, ReworkFaultKind, ReworkLimit, StepAssignment, TicketKind,
};
use crate::queue::attempt::Attempt;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition, review_verdict};
use crate::queue::task::{ACTION, INTAKE, RESULT, Task, ask_step_name, check_record_name};

#[derive(Clone, Debug, PartialEq)]
pub enum TaskEffect {
    /// Take the contract in again, with what the operator said to the last intake.
    RedoIntake,
    StartStep(Box<StepStart>),
    /// Write a check or a result, or queue the action.
    WriteRecord {
        name: String,
        revision: u32,
        ticket: Box<HubTicket>,
    },
    CancelAttempt(RequestId),
    /// Note that the task has ended in this state, or that it has not ended after all.
    SetEndState(Option<State>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct StepStart {
    pub name: String,
    pub revision: u32,
    pub step: Step,
    pub ticket: HubTicket,
    pub reason: StartReason,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StartReason {
    /// It is the first revision, or what it builds on has changed.
    Due,
    /// The revision before it failed.
    PreviousFailed,
    Reviewed(Vec<RequestId>),
    Answered(RequestId),
    /// The operator sent it back by a decision on this check, result or step.
    ReturnedByPerson(RequestId),
}

/// `action` is the contract's action, as the settings have it now.
pub fn next_effects(task: &Task, action: Option<&Action>) -> Vec<TaskEffect> {
    let mut pass = ReconcilePass {
        task,
        effects: Vec::new(),
        outputs: HashMap::new(),
        review_overridden: false,
    };
    let end = pass.run(action);
    let marked = task
        .latest(INTAKE)
        .and_then(Attempt::parsed_state)
        .and_then(|file| file.state.known());
    let mut effects = pass.effects;
    // The mark comes last, because a task that has one is not looked at again.
    if end != marked && (effects.is_empty() || end.is_none()) {
        effects.push(TaskEffect::SetEndState(end));
    }
    effects
}

struct ReconcilePass<'a> {
    task: &'a Task,
    effects: Vec<TaskEffect>,
    /// For each step that is done, the attempts that it hands on.
    outputs: HashMap<&'a StepId, BTreeSet<RequestId>>,
    /// Whether a person has let the work past a review.
    review_overridden: bool,
}

fn next_revision(latest: Option<&Attempt>) -> u32 {
    latest
        .and_then(Attempt::revision)
        .unwrap_or(0)
        .saturating_add(1)
}

fn has_predecessors(attempt: &Attempt, after: &BTreeSet<RequestId>) -> bool {
    attempt
        .ticket()
        .is_some_and(|ticket| ticket.after.iter().eq(after))
}

impl<'a> ReconcilePass<'a> {
    /// Returns the state in which the task has ended, if it has.
    fn run(&mut self, action: Option<&Action>) -> Option<State> {
        let task = self.task;
        let current = || {
            task.attempts()
                .filter(|attempt| attempt.superseded_by.is_none())
        };
        if let Some(result) = task.released_result() {
            self.cancel_steps();
            return self.advance_action(result);
        }
        if current().any(|attempt| attempt_disposition(attempt) == Disposition::EndedByPerson) {
            self.cancel_steps();
            return Some(State::Failed);
        }
        match attempt_disposition(task.latest(INTAKE)?) {
            Disposition::Accepted => {}
            Disposition::ReturnedByPerson => self.effects.push(TaskEffect::RedoIntake),
            _ => return None,
        }
        if !self.effects.is_empty() {
            return None;
        }
        let steps = task
            .intake
            .steps
            .iter()
            .filter(|step| step.runs_without_being_asked());
        let mut refused = None;
        for step in steps.clone() {
            let handed: Option<Vec<_>> = step.after.iter().map(|id| self.outputs.get(id)).collect();
            let Some(mut after) =
                handed.map(|sets| sets.into_iter().flatten().cloned().collect::<BTreeSet<_>>())
            else {
                continue;
            };
            if step.kind == StepKind::Review {
                refused = refused.or(self.advance_review_panel(step, after));
            } else if let Some(done) = self.advance_step(&step.id, step, &after) {
                after.retain(|_| step.kind == StepKind::Archive);
                after.insert(done.id.clone());
                self.outputs.insert(&step.id, after);
            }
        }
        let complete = steps
            .clone()
            .all(|step| self.outputs.contains_key(&step.id));
        (self.effects.is_empty() && (complete || refused.is_some()))
            .then(|| self.conclude_task(refused, action))?
    }

    fn cancel_steps(&mut self) {
        let going = |attempt: &&Attempt| {
            attempt.assignment().is_some()
                && (attempt.is_in_progress() || attempt.has_state(State::Queued))
        };
        self.effects.extend(
            self.task
                .attempts()
                .filter(going)
                .map(|attempt| TaskEffect::CancelAttempt(attempt.id.clone())),
        );
    }

    fn advance_action(&mut self, result: &Attempt) -> Option<State> {
        let TicketKind::Result {
            action: Some(action),
            ..
        } = &result.ticket()?.part
        else {
            return Some(State::Succeeded);
        };
        let marked = self
            .task
            .latest(INTAKE)
            .and_then(Attempt::parsed_state)
            .and_then(|file| file.state.known());
        match self.task.latest(ACTION).map(attempt_disposition) {
            // The action's files have been cleared away since the task ended.
            None | Some(Disposition::EndedByPerson) if marked.is_some() => return marked,
            None => self.write_record(
                ACTION,
                1,
                TicketKind::Action(action.clone()),
                &[result.id.clone()].into(),
            ),
            Some(Disposition::Accepted) => return Some(State::Succeeded),
            Some(Disposition::EndedByPerson) => return Some(State::Failed),
            // The task was cancelled while its action waited at a stop.
            Some(Disposition::Held(..))
                if self.task.latest(INTAKE).map(attempt_disposition)
                    == Some(Disposition::EndedByPerson) =>
            {
                return marked;
            }
            Some(_) => {}
        }
        None
    }

    /// Takes one step as far as it can go, and returns its attempt once that is accepted.
    fn advance_step(
        &mut self,
        name: &str,
        step: &Step,
        after: &BTreeSet<RequestId>,
    ) -> Option<&'a Attempt> {
        let Some(latest) = self
            .task
            .latest(name)
            .filter(|latest| has_predecessors(latest, after))
        else {
            self.start_step(name, step, after, None, StartReason::Due);
            return None;
        };
        match attempt_disposition(latest) {
            Disposition::Accepted => match self.returning_record(latest) {
                Some(record) => self.start_step(
                    name,
                    step,
                    after,
                    None,
                    StartReason::ReturnedByPerson(record.id.clone()),
                ),
                None => return Some(latest),
            },
            Disposition::Rework(fault) => {
                self.start_step(name, step, after, Some(fault), StartReason::PreviousFailed)
            }
            Disposition::ForwardQuestions(fault) => {
                let asked = self
                    .task
                    .intake
                    .steps
                    .iter()
                    .find(|other| Some(&other.id) == step.asks.as_ref())?;
                let asked = Step {
                    kind: StepKind::Ask,
                    asks: None,
                    ..asked.clone()
                };
                let answer =
                    self.advance_step(&ask_step_name(step), &asked, &[latest.id.clone()].into())?;
                self.start_step(
                    name,
                    step,
                    after,
                    Some(fault),
                    StartReason::Answered(answer.id.clone()),
                );
            }
            Disposition::ReturnedByPerson => self.start_step(
                name,
                step,
                after,
                None,
                StartReason::ReturnedByPerson(latest.id.clone()),
            ),
            Disposition::Working | Disposition::Held(..) | Disposition::EndedByPerson => {}
        }
        None
    }

    /// The check or result by which the operator has sent this work back.
    fn returning_record(&self, work: &Attempt) -> Option<&'a Attempt> {
        let is_about = |record: &&Attempt| {
            record
                .ticket()
                .is_some_and(|ticket| ticket.subjects().contains(&work.id))
        };
        self.task
            .attempts()
            .filter(is_about)
            .find(|record| attempt_disposition(record) == Disposition::ReturnedByPerson)
    }

    fn start_step(
        &mut self,
        name: &str,
        step: &Step,
        after: &BTreeSet<RequestId>,
        fault: Option<ReworkFault>,
        why: StartReason,
    ) {
        if self
            .effects
            .iter()
            .any(|effect| matches!(effect, TaskEffect::StartStep(start) if start.name == name))
        {
            return;
        }
        let (task, latest) = (self.task, self.task.latest(name));
        let earlier = latest
            .and_then(Attempt::assignment)
            .into_iter()
            .flat_map(|assignment| &assignment.faults);
        let gated = matches!(step.kind, StepKind::Build | StepKind::Ask);
        let assignment = StepAssignment {
            step: step.id.clone(),
            kind: step.kind,
            evidence: step
                .evidence
                .or(task.contract.evidence)
                .filter(|_| gated)
                .unwrap_or(GateStrictness::Off),
            by_rules: step.by_rules,
            outward: task.contract.approval_required,
            can_ask: step.asks.is_some(),
            granted: task.granted_acts(),
            faults: earlier.cloned().chain(fault).collect(),
        };
        let ticket = HubTicket {
            part: TicketKind::Step(assignment),
            after: after.iter().cloned().collect(),
        };
        let start = StepStart {
            name: name.to_owned(),
            revision: next_revision(latest),
            step: step.clone(),
            ticket,
            reason: why,
        };
        self.effects.push(TaskEffect::StartStep(start.into()));
    }

    fn write_record(
        &mut self,
        name: &str,
        revision: u32,
        part: TicketKind,
        after: &BTreeSet<RequestId>,
    ) {
        let ticket = HubTicket {
            part,
            after: after.iter().cloned().collect(),
        }
        .into();
        self.effects.push(TaskEffect::WriteRecord {
            name: name.to_owned(),
            revision,
            ticket,
        });
    }

    /// The record, once it is whole and says just this.
    fn ensure_record(
        &mut self,
        name: &str,
        part: TicketKind,
        after: &BTreeSet<RequestId>,
    ) -> Option<&'a Attempt> {
        let latest = self.task.latest(name);
        match latest.filter(|record| {
            has_predecessors(record, after)
                && record.ticket().is_some_and(|ticket| ticket.part == part)
        }) {
            Some(record) if record.response_file.is_some() || record.has_unreadable_file => {
                return Some(record);
            }
            Some(record) => self.write_record(name, record.revision().unwrap_or(1), part, after),
            None => self.write_record(name, next_revision(latest), part, after),
        }
        None
    }

    /// Those who review the same work side by side are a panel, and the strictest verdict is theirs.
    /// Returns it if it is the last word on the task and no pass, with all that it is about.
    fn advance_review_panel(
        &mut self,
        first: &'a Step,
        after: BTreeSet<RequestId>,
    ) -> Option<(Verdict, BTreeSet<RequestId>)> {
        let (task, steps) = (self.task, &self.task.intake.steps);
        let sits = |step: &&Step| {
            step.kind == StepKind::Review
                && step.reviews == first.reviews
                && step.after == first.after
        };
        let panel: Vec<&Step> = steps.iter().filter(sits).collect();
        if panel.first().is_some_and(|step| step.id != first.id) {
            return None;
        }
        let subject = steps
            .iter()
            .find(|step| Some(&step.id) == first.reviews.as_ref());
        // Once a revision has met a trigger, all later ones are reviewed.
        let revisions = subject
            .into_iter()
            .flat_map(|step| task.revisions(&step.id));
        let triggered = revisions
            .filter_map(Attempt::findings)
            .any(|found| !found.triggers.is_empty());
        let called = panel
            .iter()
            .filter(|step| step.when != StepRunCondition::Triggered || triggered);
        let reviews: Vec<_> = called
            .map(|step| self.advance_step(&step.id, step, &after))
            .collect();
        let reviews: Vec<&Attempt> = reviews.into_iter().collect::<Option<_>>()?;
        let all: BTreeSet<RequestId> = after
            .into_iter()
            .chain(reviews.iter().map(|review| review.id.clone()))
            .collect();
        let strictest = reviews
            .iter()
            .map(|review| review_verdict(review))
            .max()
            .unwrap_or(Verdict::Pass);
        if strictest != Verdict::Pass {
            let work = subject.and_then(|step| Some((step, task.latest(&step.id)?)));
            let mut limit = None;
            if let Some((step, work)) = work.filter(|_| strictest == Verdict::ReviseRequired) {
                let against = reviews
                    .iter()
                    .find(|review| review_verdict(review) == strictest);
                let fault = against.and_then(|review| review.findings()?.fault.clone());
                let fault = fault.unwrap_or(ReworkFault {
                    kind: ReworkFaultKind::Review,
                    key: String::new(),
                });
                limit = ReworkLimit::reached_by(&work.assignment()?.faults, &fault);
                if limit.is_none() {
                    let (before, ids) = (
                        work.ticket()?.after.iter().cloned().collect(),
                        reviews.iter().map(|review| review.id.clone()),
                    );
                    self.start_step(
                        &step.id,
                        step,
                        &before,
                        Some(fault),
                        StartReason::Reviewed(ids.collect()),
                    );
                    return None;
                }
            }
            let is_behind = |step: &Step| sits(&step) || depends_on(steps, first, &step.id);
            let mut others = steps
                .iter()
                .filter(|step| step.runs_without_being_asked() && step.kind != StepKind::Archive);
            if limit.is_none() && others.all(is_behind) {
                return Some((strictest, all));
            }
            let subjects = work
                .map_or_else(|| reviews.clone(), |(_, work)| vec![work])
                .iter()
                .map(|work| work.id.clone())
                .collect();
            let check = self.ensure_record(
                &check_record_name(first),
                TicketKind::Check {
                    subjects,
                    verdict: strictest,
                    limit,
                },
                &all,
            )?;
            if attempt_disposition(check) != Disposition::Accepted {
                return None;
            }
            self.review_overridden = true;
        }
        self.outputs
            .extend(panel.iter().map(|step| (&step.id, all.clone())));
        None
    }

    fn conclude_task(
        &mut self,
        refused: Option<(Verdict, BTreeSet<RequestId>)>,
        action: Option<&Action>,
    ) -> Option<State> {
        let task = self.task;
        let (verdict, mut after) = refused.map_or((None, BTreeSet::new()), |(verdict, about)| {
            (Some(verdict), about)
        });
        after.extend(self.outputs.values().flatten().cloned());
        let worked = || after.iter().filter_map(|id| task.attempt(id));
        let has_changed = |work: &Attempt| {
            work.findings()
                .is_some_and(|found| found.triggers.contains(&ReviewTrigger::Changes))
        };
        let asked = worked().any(|work| {
            has_changed(work)
                || work
                    .parsed_response()
                    .is_some_and(|response| response.approval_required)
        });
        // Once a result has been put before the operator, only the operator can let the task end.
        let shown = task.latest(RESULT).is_some();
        if !(task.contract.approval_required
            || action.is_some()
            || verdict.is_some()
            || asked
            || self.review_overridden
            || shown)
        {
            return Some(State::Succeeded);
        }
        let checked = task
            .accepted_final_attempts()
            .into_iter()
            .filter_map(Attempt::findings)
            .flat_map(|found| found.files.clone())
            .collect();
        let subjects = task
            .accepted_final_attempts()
            .iter()
            .map(|work| work.id.clone())
            .collect();
        let result = self.ensure_record(
            RESULT,
            TicketKind::Result {
                subjects,
                verdict,
                action: action.cloned(),
                checked,
            },
            &after,
        )?;
        // It was sent back, and there is no step to take it.
        (attempt_disposition(result) == Disposition::ReturnedByPerson).then_some(State::Failed)
    }
}
