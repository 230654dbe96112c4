//! Registering work, and steering the work that Sophie runs.

use std::path::Path;

use jiff::Timestamp;

use super::detail::Detail;
use super::{Ops, require_person};
use crate::dispatch::{self, runner};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Result};
use crate::model::header::{Header, Key};
use crate::model::hold::{Hold, HoldKind};
use crate::model::id::{AgentName, GoalId, LaneName, RequestId};
use crate::model::phrase::{Phrase, say};
use crate::model::state::Cause;
use crate::model::words::State;
use crate::store::bundle::Piece;
use crate::store::lock::Lock;
use crate::store::registrar::{Desk, Registration};
use crate::store::snapshot::Snapshot;
use crate::store::{commit, edit, personal};

impl Ops {
    /// Also returns why Sophie would refuse to run the request as things stand, if it would.
    pub fn register(
        &self,
        lane: &LaneName,
        goal: &GoalId,
        body: &str,
        to: Option<AgentName>,
    ) -> Result<(Registration, Option<Phrase>)> {
        let header = Header::parse(body);
        header.check_not_empty().map_err(|_| Error::invalid(say!("error.empty_body")))?;
        let asked = to.or(header.parsed(Key::Agent, AgentName::new).map_err(|flaw| Error::invalid(flaw.cause))?);
        let agent = runner::agent(&self.config, asked.as_ref());
        let (named, fallback) = if asked.is_some() { (agent, None) } else { (None, agent) };
        let registration = Desk::open(&self.workspace, lane, goal)?.register(body, named, fallback)?;
        let refusal =
            runner::serve(&self.config, registration.agent.as_ref()).err().filter(|_| self.config.settings.runs(lane));
        Ok((registration, refusal))
    }

    /// Returns once the attempt has stopped.
    pub fn cancel(&self, attempt: &Attempt) -> Result<()> {
        let attempt = self.reread(attempt)?.attempt;
        let too_late = || Error::refused(say!("error.not_running", id = &attempt.id));
        require_run_here(&attempt)?;
        if attempt.intake().is_some() && attempt.recorded().is_none() {
            return self.cancel_task(&attempt);
        }
        if !attempt.is_live() && !attempt.is(State::Queued) {
            return Err(too_late());
        }
        // The flag comes first, so that a supervisor that is claiming the attempt this instant sees it.
        commit::replace(
            &self.workspace.abs(self.workspace.cancel_flag(&attempt.id)),
            format!("{} {}\n", Timestamp::now(), self.user),
        )?;
        while !dispatch::tidy(&self.workspace, &self.config, &attempt)? {
            Lock::wait(&self.workspace.abs(self.workspace.attempt_dir(&attempt.id)))?;
        }
        if self.reread(&attempt)?.attempt.cause() == Some(Cause::Cancelled) { Ok(()) } else { Err(too_late()) }
    }

    /// Registers the same request again, as the next revision.
    pub fn retry(&self, attempt: &Attempt) -> Result<Registration> {
        require_person()?;
        let lane = require_run_here(attempt)?;
        let desk = Desk::open(&self.workspace, lane, &attempt.goal)?;
        let item = self.reread(attempt)?;
        let (attempt, id) = (&item.attempt, &item.attempt.id);
        if let Some(latest) = &attempt.superseded_by {
            return Err(Error::refused(say!("error.superseded", id = id, latest = latest)));
        }
        if attempt.is_live() || attempt.is(State::Queued) {
            return Err(Error::refused(say!("error.not_finished", id = id)));
        }
        if attempt.is_record() && attempt.own_task().is_none() {
            return Err(Error::refused(say!("error.proposal_not_retried", id = id)));
        }
        if attempt.own_task().map(|task| self.task(task)).transpose()?.is_some_and(|task| !task.may_retry(attempt)) {
            return Err(Error::refused(say!("error.not_retried", id = id)));
        }
        // A retry would make the hold vanish with no decision on it.
        let only_stopped = |hold: &Hold| matches!(hold.kind, HoldKind::Stop | HoldKind::Mismatch) && !hold.escalated;
        if item.hold.is_some() && !item.open_hold().is_some_and(only_stopped) {
            return Err(Error::refused(say!("error.held", id = id)));
        }
        desk.revise(attempt, &self.request_text(attempt)?)
    }

    /// While paused, no dispatcher starts anything. Work that is running goes on.
    pub fn set_paused(&self, paused: bool) -> Result<()> {
        let flag = self.workspace.abs(self.workspace.pause_flag());
        if paused {
            return commit::replace(&flag, format!("{} {}\n", Timestamp::now(), self.user));
        }
        require_person()?;
        commit::remove(&flag).map(drop)
    }

    pub fn trust(&self, trusted: bool) -> Result<()> {
        require_person()?;
        personal::set_trusted(&self.workspace, trusted)
    }

    /// Becomes the supervisor of one request.
    pub fn supervise(&self, request: &Path) -> Result<()> {
        let dispatcher = rustix::process::getppid();
        let context = |attempt: &Attempt, text: &str| self.context_pack(attempt, text);
        dispatch::supervisor::supervise(&self.workspace, &self.config, request, self.lang, &context)?;
        if rustix::process::getppid() == dispatcher { Ok(()) } else { self.remember(request) }
    }

    /// Becomes the built-in reviewer or archiver of one request.
    pub fn answer_by_rules(
        &self,
        request: &Path,
        response: &Path,
        answer: fn(&Self, &Attempt) -> Result<String>,
    ) -> Result<()> {
        let path = request.strip_prefix(self.workspace.root()).unwrap_or(request);
        let attempt = Snapshot::of_request(&self.workspace, &self.config, path);
        let attempt = attempt.ok_or_else(|| Error::refused(say!("error.gone", path = path.display())))?;
        commit::replace(response, answer(self, &attempt)?)
    }

    /// Keeps the operator's text for one of the files shown, as a revision that needs approval.
    pub fn edit(&self, shown: &Detail, piece: &Piece, text: &str) -> Result<RequestId> {
        require_person()?;
        let now = self.detail(&shown.item.attempt)?;
        let id = &now.item.attempt.id;
        if now.digest != shown.digest || !now.is_editable() {
            return Err(Error::refused(say!("error.stale_digest", id = id, digest = &now.digest)));
        }
        edit::store(&self.workspace, &now.item.attempt, &now.bundle, piece, text)
    }
}

fn require_run_here(attempt: &Attempt) -> Result<&LaneName> {
    attempt
        .lane
        .as_ref()
        .filter(|_| attempt.run_here)
        .ok_or_else(|| Error::invalid(say!("error.watched_lane", id = &attempt.id)))
}
