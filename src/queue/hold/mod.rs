//! Something that waits for a person, and what each answer to it would do.

pub mod rules;

use super::state::BlockScope;
use crate::base::id::{HoldId, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{ParsedWord, State, Status, Verdict, Vocabulary};
use crate::config::settings::format_command;
use crate::document::decision::{DecisionVerb, HoldKind};
use crate::document::guard::{Guard, MetStopCondition};
use crate::document::ticket::{Action, ReworkLimit};

#[derive(Clone, Debug, PartialEq)]
pub enum HoldReason {
    MissingArtifact(String),
    OutsideArtifact(String),
    LinkLeftOut(String),
    ResponseToOtherRequest(RequestId),
    DoneButStateDisagrees(ParsedWord<State>),
    NoResponse,
    UnsupportedClaims,
    Verdict(ParsedWord<Verdict>),
    SelfCheckRework,
    OpenQuestions(Vec<String>),
    SelfCheckExit,
    ReportedStatus(ParsedWord<Status>),
    Stopped(Option<Phrase>),
    UnknownState(ParsedWord<State>),
    RequestWantsApproval,
    ResponseWantsApproval(Vec<String>),
    /// Those to choose from.
    Unrouted(Vec<String>),
    IntakeFailed(String),
    Guard(Guard),
    StopConditionMet(MetStopCondition),
    ReworkLimitReached(ReworkLimit),
    ActionNeedsApproval(Action),
    ActionFailed(String),
    /// Other work waits for this decision too.
    BlocksOtherWork(BlockScope),
    /// The manual runner waits for the answer to its brief.
    AwaitsPastedAnswer,
}

impl HoldReason {
    pub fn kind(&self) -> HoldKind {
        match self {
            Self::MissingArtifact(_)
            | Self::OutsideArtifact(_)
            | Self::ResponseToOtherRequest(_) => HoldKind::Mismatch,
            Self::LinkLeftOut(_)
            | Self::DoneButStateDisagrees(_)
            | Self::NoResponse
            | Self::UnsupportedClaims => HoldKind::Mismatch,
            Self::Verdict(ParsedWord::Known(Verdict::Pass)) => HoldKind::Approval,
            Self::Verdict(_) | Self::SelfCheckRework => HoldKind::Review,
            Self::BlocksOtherWork(_) => HoldKind::Stop,
            Self::OpenQuestions(_) | Self::Unrouted(_) | Self::AwaitsPastedAnswer => {
                HoldKind::Question
            }
            Self::Guard(_) => HoldKind::Confirm,
            Self::IntakeFailed(_)
            | Self::StopConditionMet(_)
            | Self::ReworkLimitReached(_)
            | Self::ActionFailed(_) => HoldKind::Stop,
            Self::ActionNeedsApproval(_) => HoldKind::Approval,
            Self::SelfCheckExit
            | Self::ReportedStatus(_)
            | Self::Stopped(..)
            | Self::UnknownState(_) => HoldKind::Stop,
            Self::RequestWantsApproval | Self::ResponseWantsApproval(_) => HoldKind::Approval,
        }
    }

    pub fn phrase(&self) -> Phrase {
        match self {
            Self::MissingArtifact(path) => say!("reason.missing_artifact", path = path),
            Self::OutsideArtifact(path) => say!("reason.outside_artifact", path = path),
            Self::LinkLeftOut(path) => say!("reason.link_left_out", path = path),
            Self::ResponseToOtherRequest(id) => say!("reason.other_request", id = id),
            Self::DoneButStateDisagrees(state) => say!("reason.done_but", state = state.label()),
            Self::UnsupportedClaims => say!("reason.unsupported"),
            Self::NoResponse => say!("reason.no_response"),
            Self::Verdict(ParsedWord::Known(Verdict::Pass)) => say!("reason.passed"),
            Self::Verdict(ParsedWord::Known(verdict)) => {
                say!("reason.verdict", verdict = verdict.label())
            }
            Self::Verdict(word) => say!("reason.unknown_verdict", word = word.name()),
            Self::SelfCheckRework => say!("reason.own_rework"),
            Self::OpenQuestions(questions) if questions.is_empty() => say!("reason.asks"),
            Self::OpenQuestions(questions) => {
                say!("reason.asks_this", questions = questions.join(" / "))
            }
            Self::SelfCheckExit => say!("reason.exited"),
            Self::AwaitsPastedAnswer => say!("reason.paste"),
            Self::BlocksOtherWork(BlockScope::Runner(runner)) => {
                say!("reason.blocks_runner", runner = runner)
            }
            Self::BlocksOtherWork(BlockScope::Day(_)) => say!("reason.blocks_day"),
            Self::BlocksOtherWork(BlockScope::Task(_) | BlockScope::Goal(_)) => {
                say!("reason.blocks_task")
            }
            Self::Unrouted(choices) => say!("reason.unrouted", choices = choices.join(", ")),
            Self::IntakeFailed(why) => say!("reason.not_taken_in", why = why),
            Self::Guard(guard) => guard.phrase(),
            Self::StopConditionMet(stop) => stop.phrase(),
            Self::ReworkLimitReached(ReworkLimit {
                kind,
                count,
                same: true,
            }) => {
                say!("reason.same_fault", n = *count, fault = kind.label())
            }
            Self::ReworkLimitReached(ReworkLimit { kind, count, .. }) => {
                say!("reason.many_faults", n = *count, fault = kind.label())
            }
            Self::ActionNeedsApproval(Action { name, command }) => {
                say!(
                    "reason.action",
                    name = name,
                    command = format_command(command)
                )
            }
            Self::ActionFailed(name) => say!("reason.action_failed", name = name),
            Self::ReportedStatus(ParsedWord::Known(status)) => {
                say!("reason.reported", status = status.label())
            }
            Self::ReportedStatus(word) => say!("reason.unknown_status", word = word.name()),
            Self::Stopped(why) => why.clone().unwrap_or_else(|| say!("reason.failed")),
            Self::UnknownState(word) => say!("reason.unknown_state", word = word.name()),
            Self::RequestWantsApproval => say!("reason.request_wants"),
            Self::ResponseWantsApproval(items) if items.is_empty() => say!("reason.response_wants"),
            Self::ResponseWantsApproval(items) => {
                say!("reason.response_lists", items = items.join(", "))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub id: HoldId,
    pub kind: HoldKind,
    pub reasons: Vec<HoldReason>,
    pub escalated: bool,
    /// Whether there is finished work that an approval would let out.
    pub approval_releases: bool,
    /// Whether Sophie runs the lane, and so can make stopped work go on.
    pub in_own_lane: bool,
    /// Whether a yes lets a task go on with things as they are.
    pub approval_resumes_task: bool,
    /// Whether it is on one of the hub's own records, so that the hub acts on the decision.
    pub on_hub_record: bool,
    /// Whether there is anyone to send it back to.
    pub reworkable: bool,
    /// What a yes does, where that is not to let work out.
    pub approval_effect: Option<Phrase>,
}

/// What a decision does once it takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecisionOutcome {
    Release,
    NextRevision,
    /// The hub takes the task on from there.
    ResumeTask,
    /// Another dispatcher owns the work, and is only told.
    NotifyDispatcher,
    Escalate,
    Close,
}

impl Hold {
    /// The decisions that make sense here, the usual one first.
    pub fn allowed_verbs(&self) -> Vec<DecisionVerb> {
        let yes = if self.kind == HoldKind::Question {
            DecisionVerb::Answer
        } else {
            DecisionVerb::Approve
        };
        [yes]
            .into_iter()
            .chain(self.reworkable.then_some(DecisionVerb::Rework))
            .chain([
                DecisionVerb::Escalate,
                DecisionVerb::Reject,
                DecisionVerb::Dismiss,
            ])
            .collect()
    }

    pub fn outcome(&self, verb: DecisionVerb) -> DecisionOutcome {
        match verb {
            DecisionVerb::Approve if self.approval_releases => DecisionOutcome::Release,
            DecisionVerb::Approve if self.approval_resumes_task => DecisionOutcome::ResumeTask,
            DecisionVerb::Rework | DecisionVerb::Answer if self.on_hub_record => {
                DecisionOutcome::ResumeTask
            }
            DecisionVerb::Approve if !self.in_own_lane => DecisionOutcome::NotifyDispatcher,
            DecisionVerb::Approve | DecisionVerb::Rework | DecisionVerb::Answer => {
                DecisionOutcome::NextRevision
            }
            DecisionVerb::Escalate => DecisionOutcome::Escalate,
            DecisionVerb::Reject | DecisionVerb::Dismiss => DecisionOutcome::Close,
        }
    }

    pub fn is_override(&self, verb: DecisionVerb) -> bool {
        verb == DecisionVerb::Approve
            && !matches!(self.kind, HoldKind::Approval | HoldKind::Confirm)
    }

    pub fn needs_note(&self, verb: DecisionVerb) -> bool {
        self.is_override(verb)
            || matches!(
                verb,
                DecisionVerb::Rework | DecisionVerb::Escalate | DecisionVerb::Answer
            )
    }

    /// The command for the usual decision, as it has to be typed.
    pub fn suggested_command(&self, id: &str) -> String {
        let verb = self.allowed_verbs()[0];
        format!(
            "sophie {} {id}{}",
            verb.name(),
            if self.needs_note(verb) {
                " -m \"…\""
            } else {
                ""
            }
        )
    }

    fn is_before_work(&self) -> bool {
        self.on_hub_record
            && self.reasons.iter().all(|reason| {
                matches!(
                    reason,
                    HoldReason::Unrouted(_)
                        | HoldReason::IntakeFailed(_)
                        | HoldReason::Guard(_)
                        | HoldReason::StopConditionMet(_)
                )
            })
    }

    /// What saying yes would do.
    pub fn default_effect_phrase(&self) -> Phrase {
        let verb = self.allowed_verbs()[0];
        say!(
            "common.because",
            what = verb.label(),
            why = self.effect_phrase(verb)
        )
    }

    /// The effect of `verb`, in words for the person about to choose it.
    pub fn effect_phrase(&self, verb: DecisionVerb) -> Phrase {
        match (verb, self.outcome(verb)) {
            (_, DecisionOutcome::Release) if let Some(effect) = &self.approval_effect => {
                effect.clone()
            }
            (_, DecisionOutcome::Release) if self.is_override(verb) => say!("effect.override"),
            (_, DecisionOutcome::Release) => say!("effect.release"),
            (DecisionVerb::Approve, DecisionOutcome::ResumeTask)
                if self.kind == HoldKind::Confirm =>
            {
                say!("effect.delegate")
            }
            (DecisionVerb::Approve, DecisionOutcome::ResumeTask) => say!("effect.resume"),
            (DecisionVerb::Answer, DecisionOutcome::ResumeTask) => say!("effect.route"),
            (_, DecisionOutcome::ResumeTask) if self.is_before_work() => say!("effect.reintake"),
            (_, DecisionOutcome::ResumeTask) => say!("effect.rework"),
            (_, DecisionOutcome::NotifyDispatcher) => say!("effect.go_on"),
            (DecisionVerb::Answer, DecisionOutcome::NextRevision)
                if self.reasons.contains(&HoldReason::AwaitsPastedAnswer) =>
            {
                say!("effect.paste")
            }
            (DecisionVerb::Approve, DecisionOutcome::NextRevision) => say!("effect.run_again"),
            (DecisionVerb::Answer, DecisionOutcome::NextRevision) => say!("effect.answer"),
            (_, DecisionOutcome::NextRevision) => say!("effect.rework"),
            (_, DecisionOutcome::Escalate) => say!("effect.escalate"),
            (DecisionVerb::Reject, DecisionOutcome::Close) => say!("effect.reject"),
            (_, DecisionOutcome::Close) => say!("effect.dismiss"),
        }
    }
}
