//! How far an attempt's run has got, why it stopped and what it has used, going by its state file
//! and its lock.

use jiff::Timestamp;

use super::Attempt;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{ParsedWord, State};
use crate::config::usage::Usage;
use crate::document::project_work::ProjectWork;
use crate::document::ticket::{StepFindings, TicketKind};
use crate::queue::state::{BlockScope, FailureCause, SupervisorInfo, WorkerExit};
use crate::queue::worker_grant::WorkerGrant;
use crate::workspace::layout::RequestFolder;
use std::path::Path;

/// What the attempt's lock adds to its state file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// The state file is all there is to go by: the attempt is not in progress, or another
    /// dispatcher runs its lane.
    AsRecorded,
    /// The attempt is in progress, and a supervisor holds its lock.
    Supervised,
    /// The attempt runs on another machine, and no supervisor here follows it.
    RemoteUnsupervised,
    /// The state file says that the attempt runs, but no supervisor holds its lock.
    Lost,
}

impl Attempt {
    /// Returns None where no dispatcher has said anything and the request is not simply waiting in
    /// an inbox. The worker's status never stands in for the state.
    pub fn state(&self) -> Option<ParsedWord<State>> {
        if self.liveness == Liveness::Lost {
            Some(ParsedWord::Known(State::Failed))
        } else if let Some(file) = self.parsed_state() {
            Some(file.state.clone())
        } else if self.is_unanswered_in_inbox() {
            Some(ParsedWord::Known(State::Queued))
        } else {
            None
        }
    }

    pub fn has_state(&self, state: State) -> bool {
        self.state() == Some(ParsedWord::Known(state))
    }

    pub fn is_in_progress(&self) -> bool {
        self.has_state(State::Running) || self.has_state(State::Verifying)
    }

    pub fn is_queued_or_in_progress(&self) -> bool {
        self.is_in_progress() || self.has_state(State::Queued)
    }

    /// Whether it waits in an inbox that Sophie runs, with nothing to show that it ever started.
    pub fn is_runnable(&self) -> bool {
        self.in_own_lane
            && self.is_unanswered_in_inbox()
            && self.has_state(State::Queued)
            && !self.is_hub_record()
    }

    /// A file that cannot be read may be the response, so such an attempt does not count.
    fn is_unanswered_in_inbox(&self) -> bool {
        self.request_folder == Some(RequestFolder::Inbox)
            && self.response_file.is_none()
            && !self.has_unreadable_file
    }

    /// Whether it has ended, and its folder with the state file has been deleted since.
    pub fn is_state_deleted(&self) -> bool {
        self.request_folder == Some(RequestFolder::Done) && self.state_file.is_none()
    }

    pub fn was_run_by_sophie(&self) -> bool {
        self.parsed_state()
            .is_some_and(|file| file.is_written_by_sophie)
    }

    /// Returns why the attempt did not succeed, if Sophie ran it.
    pub fn cause(&self) -> Option<FailureCause> {
        if self.liveness == Liveness::Lost {
            Some(FailureCause::Lost)
        } else {
            self.parsed_state()?.cause
        }
    }

    pub fn exit(&self) -> WorkerExit {
        self.parsed_state()
            .map(|file| file.exit)
            .unwrap_or_default()
    }

    /// Returns what Sophie's checks found in a step's work.
    pub fn findings(&self) -> Option<&StepFindings> {
        self.parsed_state()?.findings.as_deref()
    }

    /// Whether it is the intake of a task that has finished, and that nobody has looked at.
    pub fn is_unread(&self) -> bool {
        self.parsed_state()
            .is_some_and(|file| file.unread == Some(true))
    }

    /// Returns what the supervisor noted about the run, which is `service` in the state file.
    pub fn supervisor_info(&self) -> Option<&SupervisorInfo> {
        self.parsed_state()?.service.as_deref()
    }

    /// Returns the folder of the code project that the worker was started in.
    pub fn project_folder(&self) -> Option<&Path> {
        self.supervisor_info()?.folder.as_deref()
    }

    /// Returns what the attempt has done in a code project, or for a result what its task has.
    pub fn project_work(&self) -> Option<&ProjectWork> {
        match self.ticket_kind() {
            Some(TicketKind::Result { project, .. }) => project.as_deref(),
            _ => self.supervisor_info()?.project.as_deref(),
        }
    }

    /// Whether the attempt has a change in a worktree, which a release of it would land.
    pub fn has_change_to_land(&self) -> bool {
        self.project_work()
            .is_some_and(|work| work.change.is_some())
    }

    /// Returns which worker on another machine was given the attempt.
    pub fn remote_grant(&self) -> Option<&WorkerGrant> {
        self.supervisor_info()?.remote.as_ref()
    }

    /// Whether a worker on another machine has the attempt, as far as is known.
    pub fn is_running_remotely(&self) -> bool {
        self.remote_grant().is_some() && self.has_state(State::Running)
    }

    /// Returns when a new revision will try the work again, if one will.
    pub fn retry_at(&self) -> Option<Timestamp> {
        self.supervisor_info()?.retry_at
    }

    /// Whether its retry has to go on in its session, and may not start from the beginning.
    pub fn must_be_resumed(&self) -> bool {
        self.supervisor_info()
            .is_some_and(|info| info.retry_resumes && info.retry_at.is_some())
    }

    /// Whether a provider or a budget has stopped the attempt after it had used a tool.
    pub fn was_interrupted_after_acting(&self) -> bool {
        use FailureCause::{Budget, Login, Quota, Unavailable};
        matches!(self.cause(), Some(Budget | Login | Quota | Unavailable))
            && self
                .supervisor_info()
                .is_some_and(|info| info.retry_resumes)
    }

    /// Says so if a fallback has done the work.
    pub fn fallback_phrase(&self) -> Option<Phrase> {
        let info = self.supervisor_info()?;
        let (runner, paused) = (info.runner.as_ref()?, info.in_place_of.as_ref()?);
        Some(say!("live.in_place_of", runner = runner, paused = paused))
    }

    /// Returns the retry count that the next revision starts with. The count does not grow
    /// while a retry only waits behind another attempt's hold, and goes back to 0 when no retry is due.
    pub fn next_retry_count(&self) -> u8 {
        let Some(info) = self.supervisor_info() else {
            return 0;
        };
        if info.retry_at.is_none() {
            0
        } else if self.cause() == Some(FailureCause::Unavailable) || info.limit.is_some() {
            info.retries.saturating_add(1)
        } else {
            info.retries
        }
    }

    /// Returns the other work that waits for the decision on this attempt's hold.
    pub fn blocked_scope(&self) -> Option<&BlockScope> {
        self.supervisor_info()?.blocks.as_ref()
    }

    /// Returns the budget that its cost counts toward, besides the day's.
    pub fn budget_scope(&self) -> BlockScope {
        match self.task() {
            Some(task) => BlockScope::Task(task.clone()),
            None => BlockScope::Goal(self.goal.clone()),
        }
    }

    pub fn usage(&self) -> Usage {
        self.parsed_state()
            .map(|file| file.usage)
            .unwrap_or_default()
    }

    /// Returns its usage if that belongs in a total: the attempt has reported some, or it has ended
    /// on a runner that calls a model and so may have had some.
    pub fn countable_usage(&self) -> Option<Usage> {
        let usage = self.usage();
        let is_metered = self.supervisor_info().is_some_and(|info| info.metered);
        if (is_metered && !self.is_in_progress()) || usage != Usage::default() {
            Some(usage)
        } else {
            None
        }
    }
}
