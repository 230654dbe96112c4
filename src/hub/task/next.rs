//! The reconciler: given a task's files, what to write next.
//!
//! Every id is derived, so carrying an effect out twice changes nothing, and recovery after a crash
//! is the same code as normal running.

use std::collections::{BTreeSet, HashMap};

use super::plan::waits_for;
use super::{ACTION, INTAKE, RESULT, Task, ask_of, check_of};
use crate::hub::course::{Course, course, verdict};
use crate::model::attempt::Attempt;
use crate::model::guard::Strictness;
use crate::model::guard::Trigger;
use crate::model::id::{RequestId, StepId};
use crate::model::plan::{Step, StepKind, When};
use crate::model::ticket::{Action, Assignment, Fault, FaultKind, Limit, Part, Ticket};
use crate::model::words::{State, Verdict};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Take the contract in again, with what the operator said to the last intake.
    Reintake,
    Start(Box<Start>),
    /// Write a check or a result, or queue the action.
    Write {
        name: String,
        revision: u32,
        ticket: Box<Ticket>,
    },
    Cancel(RequestId),
    /// Note that the task has ended in this state, or that it has not ended after all.
    Mark(Option<State>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    pub name: String,
    pub revision: u32,
    pub step: Step,
    pub ticket: Ticket,
    pub why: Why,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Why {
    /// It is the first revision, or what it builds on has changed.
    Due,
    /// The revision before it failed.
    Failed,
    Reviewed(Vec<RequestId>),
    Answered(RequestId),
    /// The operator sent it back by a decision on this check, result or step.
    Returned(RequestId),
}

/// `action` is the contract's action, as the settings have it now.
pub fn next(task: &Task, action: Option<&Action>) -> Vec<Effect> {
    let mut pass = Pass { task, effects: Vec::new(), outputs: HashMap::new(), overridden: false };
    let end = pass.run(action);
    let marked = task.latest(INTAKE).and_then(Attempt::recorded).and_then(|file| file.state.known());
    let mut effects = pass.effects;
    // The mark comes last, because a task that has one is not looked at again.
    if end != marked && (effects.is_empty() || end.is_none()) {
        effects.push(Effect::Mark(end));
    }
    effects
}

struct Pass<'a> {
    task: &'a Task,
    effects: Vec<Effect>,
    /// For each step that is done, the attempts that it hands on.
    outputs: HashMap<&'a StepId, BTreeSet<RequestId>>,
    /// Whether a person has let the work past a review.
    overridden: bool,
}

fn next_revision(latest: Option<&Attempt>) -> u32 {
    latest.and_then(Attempt::revision).unwrap_or(0).saturating_add(1)
}

fn is_after(attempt: &Attempt, after: &BTreeSet<RequestId>) -> bool {
    attempt.ticket().is_some_and(|ticket| ticket.after.iter().eq(after))
}

impl<'a> Pass<'a> {
    /// Returns the state in which the task has ended, if it has.
    fn run(&mut self, action: Option<&Action>) -> Option<State> {
        let task = self.task;
        let current = || task.attempts().filter(|attempt| attempt.superseded_by.is_none());
        if let Some(result) = task.released() {
            self.cancel_steps();
            return self.act(result);
        }
        if current().any(|attempt| course(attempt) == Course::Ended) {
            self.cancel_steps();
            return Some(State::Failed);
        }
        match course(task.latest(INTAKE)?) {
            Course::Accepted => {}
            Course::Returned => self.effects.push(Effect::Reintake),
            _ => return None,
        }
        if !self.effects.is_empty() {
            return None;
        }
        let steps = task.intake.steps.iter().filter(|step| step.runs_by_itself());
        let mut refused = None;
        for step in steps.clone() {
            let handed: Option<Vec<_>> = step.after.iter().map(|id| self.outputs.get(id)).collect();
            let Some(mut after) = handed.map(|sets| sets.into_iter().flatten().cloned().collect::<BTreeSet<_>>())
            else {
                continue;
            };
            if step.kind == StepKind::Review {
                refused = refused.or(self.review(step, after));
            } else if let Some(done) = self.drive(&step.id, step, &after) {
                after.retain(|_| step.kind == StepKind::Archive);
                after.insert(done.id.clone());
                self.outputs.insert(&step.id, after);
            }
        }
        let complete = steps.clone().all(|step| self.outputs.contains_key(&step.id));
        (self.effects.is_empty() && (complete || refused.is_some())).then(|| self.conclude(refused, action))?
    }

    fn cancel_steps(&mut self) {
        let going =
            |attempt: &&Attempt| attempt.assignment().is_some() && (attempt.is_live() || attempt.is(State::Queued));
        self.effects.extend(self.task.attempts().filter(going).map(|attempt| Effect::Cancel(attempt.id.clone())));
    }

    fn act(&mut self, result: &Attempt) -> Option<State> {
        let Part::Result { action: Some(action), .. } = &result.ticket()?.part else { return Some(State::Succeeded) };
        let marked = self.task.latest(INTAKE).and_then(Attempt::recorded).and_then(|file| file.state.known());
        match self.task.latest(ACTION).map(course) {
            // The action's files have been cleared away since the task ended.
            None | Some(Course::Ended) if marked.is_some() => return marked,
            None => self.write(ACTION, 1, Part::Action(action.clone()), &[result.id.clone()].into()),
            Some(Course::Accepted) => return Some(State::Succeeded),
            Some(Course::Ended) => return Some(State::Failed),
            // The task was cancelled while its action waited at a stop.
            Some(Course::Held(..)) if self.task.latest(INTAKE).map(course) == Some(Course::Ended) => return marked,
            Some(_) => {}
        }
        None
    }

    /// Takes one step as far as it can go, and returns its attempt once that is accepted.
    fn drive(&mut self, name: &str, step: &Step, after: &BTreeSet<RequestId>) -> Option<&'a Attempt> {
        let Some(latest) = self.task.latest(name).filter(|latest| is_after(latest, after)) else {
            self.start(name, step, after, None, Why::Due);
            return None;
        };
        match course(latest) {
            Course::Accepted => match self.returned(latest) {
                Some(record) => self.start(name, step, after, None, Why::Returned(record.id.clone())),
                None => return Some(latest),
            },
            Course::Redo(fault) => self.start(name, step, after, Some(fault), Why::Failed),
            Course::Ask(fault) => {
                let asked = self.task.intake.steps.iter().find(|other| Some(&other.id) == step.asks.as_ref())?;
                let asked = Step { kind: StepKind::Ask, asks: None, ..asked.clone() };
                let answer = self.drive(&ask_of(step), &asked, &[latest.id.clone()].into())?;
                self.start(name, step, after, Some(fault), Why::Answered(answer.id.clone()));
            }
            Course::Returned => self.start(name, step, after, None, Why::Returned(latest.id.clone())),
            Course::Working | Course::Held(..) | Course::Ended => {}
        }
        None
    }

    /// The check or result by which the operator has sent this work back.
    fn returned(&self, work: &Attempt) -> Option<&'a Attempt> {
        let is_about = |record: &&Attempt| record.ticket().is_some_and(|ticket| ticket.subjects().contains(&work.id));
        self.task.attempts().filter(is_about).find(|record| course(record) == Course::Returned)
    }

    fn start(&mut self, name: &str, step: &Step, after: &BTreeSet<RequestId>, fault: Option<Fault>, why: Why) {
        if self.effects.iter().any(|effect| matches!(effect, Effect::Start(start) if start.name == name)) {
            return;
        }
        let (task, latest) = (self.task, self.task.latest(name));
        let earlier = latest.and_then(Attempt::assignment).into_iter().flat_map(|assignment| &assignment.faults);
        let gated = matches!(step.kind, StepKind::Build | StepKind::Ask);
        let assignment = Assignment {
            step: step.id.clone(),
            kind: step.kind,
            evidence: step.evidence.or(task.contract.evidence).filter(|_| gated).unwrap_or(Strictness::Off),
            by_rules: step.by_rules,
            outward: task.contract.approval_required,
            can_ask: step.asks.is_some(),
            granted: task.granted(),
            faults: earlier.cloned().chain(fault).collect(),
        };
        let ticket = Ticket { part: Part::Step(assignment), after: after.iter().cloned().collect() };
        let start = Start { name: name.to_owned(), revision: next_revision(latest), step: step.clone(), ticket, why };
        self.effects.push(Effect::Start(start.into()));
    }

    fn write(&mut self, name: &str, revision: u32, part: Part, after: &BTreeSet<RequestId>) {
        let ticket = Ticket { part, after: after.iter().cloned().collect() }.into();
        self.effects.push(Effect::Write { name: name.to_owned(), revision, ticket });
    }

    /// The record, once it is whole and says just this.
    fn record(&mut self, name: &str, part: Part, after: &BTreeSet<RequestId>) -> Option<&'a Attempt> {
        let latest = self.task.latest(name);
        match latest
            .filter(|record| is_after(record, after) && record.ticket().is_some_and(|ticket| ticket.part == part))
        {
            Some(record) if record.response.is_some() || record.troubled => return Some(record),
            Some(record) => self.write(name, record.revision().unwrap_or(1), part, after),
            None => self.write(name, next_revision(latest), part, after),
        }
        None
    }

    /// Those who review the same work side by side are a panel, and the strictest verdict is theirs.
    /// Returns it if it is the last word on the task and no pass, with all that it is about.
    fn review(&mut self, first: &'a Step, after: BTreeSet<RequestId>) -> Option<(Verdict, BTreeSet<RequestId>)> {
        let (task, steps) = (self.task, &self.task.intake.steps);
        let sits =
            |step: &&Step| step.kind == StepKind::Review && step.reviews == first.reviews && step.after == first.after;
        let panel: Vec<&Step> = steps.iter().filter(sits).collect();
        if panel.first().is_some_and(|step| step.id != first.id) {
            return None;
        }
        let subject = steps.iter().find(|step| Some(&step.id) == first.reviews.as_ref());
        // Once a revision has met a trigger, all later ones are reviewed.
        let revisions = subject.into_iter().flat_map(|step| task.revisions(&step.id));
        let triggered = revisions.filter_map(Attempt::findings).any(|found| !found.triggers.is_empty());
        let called = panel.iter().filter(|step| step.when != When::Triggered || triggered);
        let reviews: Vec<_> = called.map(|step| self.drive(&step.id, step, &after)).collect();
        let reviews: Vec<&Attempt> = reviews.into_iter().collect::<Option<_>>()?;
        let all: BTreeSet<RequestId> =
            after.into_iter().chain(reviews.iter().map(|review| review.id.clone())).collect();
        let strictest = reviews.iter().map(|review| verdict(review)).max().unwrap_or(Verdict::Pass);
        if strictest != Verdict::Pass {
            let work = subject.and_then(|step| Some((step, task.latest(&step.id)?)));
            let mut limit = None;
            if let Some((step, work)) = work.filter(|_| strictest == Verdict::ReviseRequired) {
                let against = reviews.iter().find(|review| verdict(review) == strictest);
                let fault = against.and_then(|review| review.findings()?.fault.clone());
                let fault = fault.unwrap_or(Fault { kind: FaultKind::Review, key: String::new() });
                limit = Limit::reached(&work.assignment()?.faults, &fault);
                if limit.is_none() {
                    let (before, ids) = (
                        work.ticket()?.after.iter().cloned().collect(),
                        reviews.iter().map(|review| review.id.clone()),
                    );
                    self.start(&step.id, step, &before, Some(fault), Why::Reviewed(ids.collect()));
                    return None;
                }
            }
            let is_behind = |step: &Step| sits(&step) || waits_for(steps, first, &step.id);
            let mut others = steps.iter().filter(|step| step.runs_by_itself() && step.kind != StepKind::Archive);
            if limit.is_none() && others.all(is_behind) {
                return Some((strictest, all));
            }
            let subjects = work
                .map_or_else(|| reviews.clone(), |(_, work)| vec![work])
                .iter()
                .map(|work| work.id.clone())
                .collect();
            let check = self.record(&check_of(first), Part::Check { subjects, verdict: strictest, limit }, &all)?;
            if course(check) != Course::Accepted {
                return None;
            }
            self.overridden = true;
        }
        self.outputs.extend(panel.iter().map(|step| (&step.id, all.clone())));
        None
    }

    fn conclude(&mut self, refused: Option<(Verdict, BTreeSet<RequestId>)>, action: Option<&Action>) -> Option<State> {
        let task = self.task;
        let (verdict, mut after) = refused.map_or((None, BTreeSet::new()), |(verdict, about)| (Some(verdict), about));
        after.extend(self.outputs.values().flatten().cloned());
        let worked = || after.iter().filter_map(|id| task.get(id));
        let has_changed =
            |work: &Attempt| work.findings().is_some_and(|found| found.triggers.contains(&Trigger::Changes));
        let asked = worked()
            .any(|work| has_changed(work) || work.answered().is_some_and(|response| response.approval_required));
        // Once a result has been put before the operator, only the operator can let the task end.
        let shown = task.latest(RESULT).is_some();
        if !(task.contract.approval_required
            || action.is_some()
            || verdict.is_some()
            || asked
            || self.overridden
            || shown)
        {
            return Some(State::Succeeded);
        }
        let checked = task
            .deliverables()
            .into_iter()
            .filter_map(Attempt::findings)
            .flat_map(|found| found.files.clone())
            .collect();
        let subjects = task.deliverables().iter().map(|work| work.id.clone()).collect();
        let result =
            self.record(RESULT, Part::Result { subjects, verdict, action: action.cloned(), checked }, &after)?;
        // It was sent back, and there is no step to take it.
        (course(result) == Course::Returned).then_some(State::Failed)
    }
}
