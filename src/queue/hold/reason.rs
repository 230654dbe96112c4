//! The reasons for which an attempt waits for a person, with the kind of hold and the wording of
//! each.

use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{ParsedWord, State, Status, Verdict, Vocabulary};
use crate::config::settings::format_command;
use crate::document::decision::HoldKind;
use crate::document::guard::{Guard, MetStopCondition};
use crate::document::project_work::MovedRef;
use crate::document::ticket::{Action, ReworkLimit};
use crate::queue::state::BlockScope;

#[derive(Clone, Debug, PartialEq)]
pub enum HoldReason {
    MissingArtifact(String),
    /// A listed artifact lies outside the workspace.
    OutsideArtifact(String),
    /// A listed artifact is a link that leads to no file.
    LinkLeftOut(String),
    /// The response or the state says that it belongs to this other request.
    ResponseToOtherRequest(RequestId),
    DoneButStateDisagrees(ParsedWord<State>),
    /// The state says `succeeded`, but there is no response.
    NoResponse,
    /// The evidence gate has found claims that the sources do not support.
    UnsupportedClaims,
    /// A project's check has failed, in these words.
    CheckFailed(String),
    /// A branch or HEAD changed while the agent worked in the operator's checkout.
    MovedRef(MovedRef),
    /// A bare request has a change to this project, which only an approval lands.
    ChangeNeedsApproval(AgentName),
    /// The judge finds this many claims contradicted.
    Contradicted(usize),
    Verdict(ParsedWord<Verdict>),
    /// The verdict is a pass, and only Sophie's rules gave it.
    PassedByRules,
    /// The worker's own check of its page says `rework`.
    SelfCheckRework,
    OpenQuestions(Vec<String>),
    /// The hub's model finds two readings of the request, and asks this.
    TwoReadings(String),
    /// The worker's own check of its page says `exit`.
    SelfCheckExit,
    /// The worker reports a status other than `done`.
    ReportedStatus(ParsedWord<Status>),
    /// The run has failed or is waiting, for this reason if one is known.
    Stopped(Option<Phrase>),
    UnknownState(ParsedWord<State>),
    RequestWantsApproval,
    /// The response asks for approval, of these items if it lists any.
    ResponseWantsApproval(Vec<String>),
    /// It is not clear who should take the task, and these are the choices.
    Unrouted(Vec<String>),
    /// An edit of the contract, or an answer, could not be taken in.
    IntakeFailed(String),
    Guard(Guard),
    StopConditionMet(MetStopCondition),
    ReworkLimitReached(ReworkLimit),
    ActionNeedsApproval(Action),
    /// The action of this name has failed.
    ActionFailed(String),
    /// Other work waits for this decision too.
    BlocksOtherWork(BlockScope),
    /// The manual runner waits for the answer to its brief.
    AwaitsPastedAnswer,
}

impl HoldReason {
    /// Returns the kind of hold that this reason raises when it is the weightiest.
    pub fn kind(&self) -> HoldKind {
        match self {
            Self::Guard(_) => HoldKind::Confirm,
            Self::MissingArtifact(_)
            | Self::OutsideArtifact(_)
            | Self::LinkLeftOut(_)
            | Self::ResponseToOtherRequest(_)
            | Self::DoneButStateDisagrees(_)
            | Self::NoResponse
            | Self::CheckFailed(_)
            | Self::UnsupportedClaims => HoldKind::Mismatch,
            Self::Verdict(ParsedWord::Known(Verdict::Pass))
            | Self::PassedByRules
            | Self::ActionNeedsApproval(_)
            | Self::RequestWantsApproval
            | Self::ChangeNeedsApproval(_)
            | Self::ResponseWantsApproval(_) => HoldKind::Approval,
            Self::Contradicted(_)
            | Self::MovedRef(_)
            | Self::Verdict(_)
            | Self::SelfCheckRework => HoldKind::Review,
            Self::OpenQuestions(_)
            | Self::TwoReadings(_)
            | Self::Unrouted(_)
            | Self::AwaitsPastedAnswer => HoldKind::Question,
            Self::BlocksOtherWork(_)
            | Self::IntakeFailed(_)
            | Self::StopConditionMet(_)
            | Self::ReworkLimitReached(_)
            | Self::ActionFailed(_)
            | Self::SelfCheckExit
            | Self::ReportedStatus(_)
            | Self::Stopped(_)
            | Self::UnknownState(_) => HoldKind::Stop,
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
            Self::Contradicted(count) => say!("reason.contradicted", n = *count),
            Self::CheckFailed(why) => Phrase::verbatim(why),
            Self::MovedRef(moved) => moved.phrase(),
            Self::ChangeNeedsApproval(project) => say!("project.needs_approval", project = project),
            Self::NoResponse => say!("reason.no_response"),
            Self::Verdict(ParsedWord::Known(Verdict::Pass)) => say!("reason.passed"),
            Self::Verdict(ParsedWord::Known(verdict)) => {
                say!("reason.verdict", verdict = verdict.label())
            }
            Self::Verdict(word) => say!("reason.unknown_verdict", word = word.name()),
            Self::PassedByRules => say!("reason.passed_by_rules"),
            Self::SelfCheckRework => say!("reason.own_rework"),
            Self::TwoReadings(question) => say!("model.question", what = question),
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
            Self::IntakeFailed(error) => say!("reason.not_taken_in", why = error),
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
            Self::Stopped(Some(reason)) => reason.clone(),
            Self::Stopped(None) => say!("reason.failed"),
            Self::UnknownState(word) => say!("reason.unknown_state", word = word.name()),
            Self::RequestWantsApproval => say!("reason.request_wants"),
            Self::ResponseWantsApproval(items) if items.is_empty() => say!("reason.response_wants"),
            Self::ResponseWantsApproval(items) => {
                say!("reason.response_lists", items = items.join(", "))
            }
        }
    }
}
