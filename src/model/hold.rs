//! Something that waits for a person, and what each answer to it would do.

use super::decision::Verb;
use super::guard::{Guard, Stop};
use super::id::{HoldId, RequestId};
use super::phrase::{Phrase, say};
use super::settings::shown;
use super::state::Scope;
use super::ticket::{Action, Limit};
use super::words::{State, Status, Verdict, Vocabulary, Word, vocabulary};

vocabulary! {
    /// In order of precedence: an attempt with several reasons raises the first kind among them.
    HoldKind in "hold" {
        Confirm = "confirm", Mismatch = "mismatch", Review = "review", Question = "question", Stop = "stop", Approval = "approval",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    MissingArtifact(String),
    OutsideArtifact(String),
    LinkLeftOut(String),
    OtherRequest(RequestId),
    DoneBut(Word<State>),
    NoResponse,
    Unsupported,
    Verdict(Word<Verdict>),
    OwnRework,
    Asks(Vec<String>),
    Exited,
    Reported(Word<Status>),
    Stopped(Option<Phrase>),
    UnknownState(Word<State>),
    RequestWantsApproval,
    ResponseWantsApproval(Vec<String>),
    /// Those to choose from.
    Unrouted(Vec<String>),
    NotTakenIn(String),
    Guard(Guard),
    Stop(Stop),
    Limit(Limit),
    Action(Action),
    ActionFailed(String),
    /// Other work waits for this decision too.
    Blocks(Scope),
    /// The manual runner waits for the answer to its brief.
    Paste,
}

impl Reason {
    pub fn kind(&self) -> HoldKind {
        match self {
            Self::MissingArtifact(_) | Self::OutsideArtifact(_) | Self::OtherRequest(_) => HoldKind::Mismatch,
            Self::LinkLeftOut(_) | Self::DoneBut(_) | Self::NoResponse | Self::Unsupported => HoldKind::Mismatch,
            Self::Verdict(Word::Known(Verdict::Pass)) => HoldKind::Approval,
            Self::Verdict(_) | Self::OwnRework => HoldKind::Review,
            Self::Blocks(_) => HoldKind::Stop,
            Self::Asks(_) | Self::Unrouted(_) | Self::Paste => HoldKind::Question,
            Self::Guard(_) => HoldKind::Confirm,
            Self::NotTakenIn(_) | Self::Stop(_) | Self::Limit(_) | Self::ActionFailed(_) => HoldKind::Stop,
            Self::Action(_) => HoldKind::Approval,
            Self::Exited | Self::Reported(_) | Self::Stopped(..) | Self::UnknownState(_) => HoldKind::Stop,
            Self::RequestWantsApproval | Self::ResponseWantsApproval(_) => HoldKind::Approval,
        }
    }

    pub fn phrase(&self) -> Phrase {
        match self {
            Self::MissingArtifact(path) => say!("reason.missing_artifact", path = path),
            Self::OutsideArtifact(path) => say!("reason.outside_artifact", path = path),
            Self::LinkLeftOut(path) => say!("reason.link_left_out", path = path),
            Self::OtherRequest(id) => say!("reason.other_request", id = id),
            Self::DoneBut(state) => say!("reason.done_but", state = state.label()),
            Self::Unsupported => say!("reason.unsupported"),
            Self::NoResponse => say!("reason.no_response"),
            Self::Verdict(Word::Known(Verdict::Pass)) => say!("reason.passed"),
            Self::Verdict(Word::Known(verdict)) => say!("reason.verdict", verdict = verdict.label()),
            Self::Verdict(word) => say!("reason.unknown_verdict", word = word.name()),
            Self::OwnRework => say!("reason.own_rework"),
            Self::Asks(questions) if questions.is_empty() => say!("reason.asks"),
            Self::Asks(questions) => say!("reason.asks_this", questions = questions.join(" / ")),
            Self::Exited => say!("reason.exited"),
            Self::Paste => say!("reason.paste"),
            Self::Blocks(Scope::Runner(runner)) => say!("reason.blocks_runner", runner = runner),
            Self::Blocks(Scope::Day(_)) => say!("reason.blocks_day"),
            Self::Blocks(Scope::Task(_) | Scope::Goal(_)) => say!("reason.blocks_task"),
            Self::Unrouted(choices) => say!("reason.unrouted", choices = choices.join(", ")),
            Self::NotTakenIn(why) => say!("reason.not_taken_in", why = why),
            Self::Guard(guard) => guard.phrase(),
            Self::Stop(stop) => stop.phrase(),
            Self::Limit(Limit { kind, count, same: true }) => {
                say!("reason.same_fault", n = *count, fault = kind.label())
            }
            Self::Limit(Limit { kind, count, .. }) => say!("reason.many_faults", n = *count, fault = kind.label()),
            Self::Action(Action { name, command }) => say!("reason.action", name = name, command = shown(command)),
            Self::ActionFailed(name) => say!("reason.action_failed", name = name),
            Self::Reported(Word::Known(status)) => say!("reason.reported", status = status.label()),
            Self::Reported(word) => say!("reason.unknown_status", word = word.name()),
            Self::Stopped(why) => why.clone().unwrap_or_else(|| say!("reason.failed")),
            Self::UnknownState(word) => say!("reason.unknown_state", word = word.name()),
            Self::RequestWantsApproval => say!("reason.request_wants"),
            Self::ResponseWantsApproval(items) if items.is_empty() => say!("reason.response_wants"),
            Self::ResponseWantsApproval(items) => say!("reason.response_lists", items = items.join(", ")),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub id: HoldId,
    pub kind: HoldKind,
    pub reasons: Vec<Reason>,
    pub escalated: bool,
    /// Whether there is finished work that an approval would let out.
    pub releases: bool,
    /// Whether Sophie runs the lane, and so can make stopped work go on.
    pub run_here: bool,
    /// Whether a yes lets a task go on with things as they are.
    pub goes_on: bool,
    /// Whether it is on one of the hub's own records, so that the hub acts on the decision.
    pub of_record: bool,
    /// Whether there is anyone to send it back to.
    pub reworkable: bool,
    /// What a yes does, where that is not to let work out.
    pub enacts: Option<Phrase>,
}

/// What a decision does once it takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Release,
    NextRevision,
    /// The hub takes the task on from there.
    Resume,
    /// Another dispatcher owns the work, and is only told.
    GoOn,
    Escalate,
    Close,
}

impl Hold {
    /// The decisions that make sense here, the usual one first.
    pub fn verbs(&self) -> Vec<Verb> {
        let yes = if self.kind == HoldKind::Question { Verb::Answer } else { Verb::Approve };
        [yes]
            .into_iter()
            .chain(self.reworkable.then_some(Verb::Rework))
            .chain([Verb::Escalate, Verb::Reject, Verb::Dismiss])
            .collect()
    }

    pub fn outcome(&self, verb: Verb) -> Outcome {
        match verb {
            Verb::Approve if self.releases => Outcome::Release,
            Verb::Approve if self.goes_on => Outcome::Resume,
            Verb::Rework | Verb::Answer if self.of_record => Outcome::Resume,
            Verb::Approve if !self.run_here => Outcome::GoOn,
            Verb::Approve | Verb::Rework | Verb::Answer => Outcome::NextRevision,
            Verb::Escalate => Outcome::Escalate,
            Verb::Reject | Verb::Dismiss => Outcome::Close,
        }
    }

    pub fn is_override(&self, verb: Verb) -> bool {
        verb == Verb::Approve && !matches!(self.kind, HoldKind::Approval | HoldKind::Confirm)
    }

    pub fn needs_note(&self, verb: Verb) -> bool {
        self.is_override(verb) || matches!(verb, Verb::Rework | Verb::Escalate | Verb::Answer)
    }

    /// The command for the usual decision, as it has to be typed.
    pub fn command(&self, id: &str) -> String {
        let verb = self.verbs()[0];
        format!("sophie {} {id}{}", verb.name(), if self.needs_note(verb) { " -m \"…\"" } else { "" })
    }

    fn is_before_work(&self) -> bool {
        self.of_record
            && self.reasons.iter().all(|reason| {
                matches!(reason, Reason::Unrouted(_) | Reason::NotTakenIn(_) | Reason::Guard(_) | Reason::Stop(_))
            })
    }

    /// What saying yes would do.
    pub fn prospect(&self) -> Phrase {
        let verb = self.verbs()[0];
        say!("common.because", what = verb.label(), why = self.effect(verb))
    }

    /// The effect of `verb`, in words for the person about to choose it.
    pub fn effect(&self, verb: Verb) -> Phrase {
        match (verb, self.outcome(verb)) {
            (_, Outcome::Release) if let Some(effect) = &self.enacts => effect.clone(),
            (_, Outcome::Release) if self.is_override(verb) => say!("effect.override"),
            (_, Outcome::Release) => say!("effect.release"),
            (Verb::Approve, Outcome::Resume) if self.kind == HoldKind::Confirm => say!("effect.delegate"),
            (Verb::Approve, Outcome::Resume) => say!("effect.resume"),
            (Verb::Answer, Outcome::Resume) => say!("effect.route"),
            (_, Outcome::Resume) if self.is_before_work() => say!("effect.reintake"),
            (_, Outcome::Resume) => say!("effect.rework"),
            (_, Outcome::GoOn) => say!("effect.go_on"),
            (Verb::Answer, Outcome::NextRevision) if self.reasons.contains(&Reason::Paste) => say!("effect.paste"),
            (Verb::Approve, Outcome::NextRevision) => say!("effect.run_again"),
            (Verb::Answer, Outcome::NextRevision) => say!("effect.answer"),
            (_, Outcome::NextRevision) => say!("effect.rework"),
            (_, Outcome::Escalate) => say!("effect.escalate"),
            (Verb::Reject, Outcome::Close) => say!("effect.reject"),
            (_, Outcome::Close) => say!("effect.dismiss"),
        }
    }
}
