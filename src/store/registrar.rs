//! The registrar: it turns a goal and a body into a request in an inbox, and runs nothing.
//!
//! The request is written before the goal's file. After a crash between the two, the next call
//! finds the request by its derived name, so the goal's file only saves it the search.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::layout::is_reserved;
use super::lock::Lock;
use super::{Workspace, commit, read};
use crate::model::FORMAT;
use crate::model::attempt::Attempt;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::goal::Goal;
use crate::model::header::{Header, Key};
use crate::model::id::{AgentName, GoalId, LaneName, RequestId};
use crate::model::json::Object;
use crate::model::phrase::say;
use crate::model::request::{self, Request};
use crate::model::words::vocabulary;

vocabulary! {
    Registered in "registered" { Created = "created", Reused = "reused", Superseded = "superseded" }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Registration {
    pub result: Registered,
    pub request_id: RequestId,
    pub revision: u32,
    pub goal_id: GoalId,
    pub agent: Option<AgentName>,
    pub supersedes: Option<RequestId>,
}

/// One goal of one lane, with every other registrar shut out.
pub struct Desk<'a> {
    workspace: &'a Workspace,
    lane: &'a LaneName,
    goal: &'a GoalId,
    file: Option<Goal>,
    _lock: Lock,
}

impl<'a> Desk<'a> {
    pub fn open(workspace: &'a Workspace, lane: &'a LaneName, goal: &'a GoalId) -> Result<Self> {
        if is_reserved(lane) {
            return Err(Error::invalid(say!("error.reserved_lane", lane = lane)));
        }
        commit::make_dir(&workspace.abs(workspace.lane_dir(lane)))?;
        // Ids are unique across lanes, so the lock is on the whole queue.
        let lock = Lock::wait(&workspace.abs(workspace.queue()))?;
        // A goal's file that cannot be read is listed as a problem; the requests tell as much.
        let file = workspace.read(&workspace.goal_file(lane, goal), |text| Goal::read(text, goal)).ok().flatten();
        Ok(Self { workspace, lane, goal, file, _lock: lock })
    }

    /// The first revision after `known` whose id is free in every lane.
    fn next_revision(&self, known: u32) -> Result<(u32, RequestId)> {
        let lanes = self.workspace.lanes();
        let mut revision = known.max(self.file.as_ref().and_then(|file| file.revision).unwrap_or(0));
        loop {
            revision = revision
                .checked_add(1)
                .ok_or_else(|| Error::invalid(say!("error.no_revision_left", goal = self.goal)))?;
            let id = self.goal.request(revision).map_err(Error::invalid)?;
            let in_lanes = lanes.iter().flat_map(|lane| {
                self.workspace.request_places(lane, &id).into_iter().chain([self.workspace.outbox(lane, &id)])
            });
            if !in_lanes
                .chain([self.workspace.state_file(&id)])
                .any(|path| self.workspace.abs(path).symlink_metadata().is_ok())
            {
                return Ok((revision, id));
            }
        }
    }

    /// The latest request before revision `next`, and its text.
    fn latest(&self, next: u32) -> Option<(Request, String)> {
        let named = self.file.as_ref().and_then(|file| file.request_id.clone());
        [self.goal.request(next - 1).ok(), named].into_iter().flatten().find_map(|id| {
            let read = |text: &str| Ok((Request::read(text, &id)?, text.to_owned()));
            self.workspace
                .request_places(self.lane, &id)
                .iter()
                .find_map(|path| self.workspace.read(path, read).ok()?)
        })
    }

    /// Registers `body`, unless it is what the latest revision already asks of the same agent.
    pub fn register(self, body: &str, agent: Option<AgentName>, fallback: Option<AgentName>) -> Result<Registration> {
        let (revision, id) = self.next_revision(0)?;
        let digest = request::body_digest(body);
        let latest = self.latest(revision);
        if let Some((latest, text)) = &latest {
            let header = Header::parse(text);
            let noted = header.text(Key::BodySha256).map(|text| Digest::parse(&text));
            let known = noted.unwrap_or_else(|| request::body_digest(&header.body()));
            let same_agent = agent
                .as_ref()
                .is_none_or(|agent| latest.agent.as_ref().is_some_and(|known| known.eq_ignore_ascii_case(agent)));
            if known == digest && same_agent {
                return Ok(Registration::of(Registered::Reused, latest.clone()));
            }
        }
        let latest = latest.map(|(request, _)| request);
        let agent = agent.or_else(|| latest.as_ref()?.agent.clone()).or(fallback);
        let header = Header::parse(body);
        let body = if header.has_frontmatter() || header.in_header(Key::RequestId) {
            body.to_owned()
        } else {
            format!("---\n---\n{body}")
        };
        let mut changes = self.naming(&id, revision, latest.as_ref().map(|request| &request.id), agent.as_ref());
        changes.extend([(Key::BodySha256, Some(digest.to_string())), (Key::Ticket, None)]);
        let path = self.workspace.inbox(self.lane, &id);
        self.commit(&path, &id, &Header::parse(&body).with(&changes), true)
    }

    /// The id and text of the revision after `attempt`: `text`, under a new name.
    pub fn draft(&self, attempt: &Attempt, text: &str) -> Result<(RequestId, String)> {
        let (revision, id) = self.next_revision(attempt.revision().unwrap_or(1))?;
        let mut changes = self.naming(&id, revision, Some(&attempt.id), attempt.agent());
        changes.push((Key::Sample, None));
        let text = Header::parse(&request::renamed(text, &attempt.id, &id)).with(&changes);
        Ok((id, text))
    }

    /// Registers the revision after `attempt`. A goal's file that another registrar keeps is left alone.
    pub fn revise(self, attempt: &Attempt, text: &str) -> Result<Registration> {
        let (id, text) = self.draft(attempt, text)?;
        let own_file = attempt.run_here || self.file.as_ref().is_some_and(|file| file.sophies);
        let path = self.workspace.inbox(self.lane, &id);
        self.commit(&path, &id, &text, own_file && attempt.ticket().is_none())
    }

    /// Writes exactly this revision for the hub, unless it is there. What is not to be run goes straight to `done`.
    pub fn place(
        self,
        revision: u32,
        replaces: Option<&RequestId>,
        text: &str,
        header: Vec<(Key, Option<String>)>,
        runs: bool,
    ) -> Result<RequestId> {
        let id = self.goal.request(revision).map_err(Error::invalid)?;
        if self.workspace.request_places(self.lane, &id).iter().any(|path| self.workspace.abs(path).exists()) {
            return Ok(id);
        }
        let mut changes = self.naming(&id, revision, replaces, None);
        changes.retain(|(key, _)| *key != Key::Agent);
        changes.extend(header);
        let text = if Header::parse(text).has_frontmatter() { text.to_owned() } else { format!("---\n---\n{text}") };
        let inbox = self.workspace.inbox(self.lane, &id);
        let path =
            if runs { inbox } else { self.workspace.done_dir(self.lane).join(inbox.file_name().unwrap_or_default()) };
        self.commit(&path, &id, &Header::parse(&text).with(&changes), false).map(|_| id)
    }

    fn naming(
        &self,
        id: &RequestId,
        revision: u32,
        supersedes: Option<&RequestId>,
        agent: Option<&AgentName>,
    ) -> Vec<(Key, Option<String>)> {
        vec![
            (Key::RequestId, Some(id.to_string())),
            (Key::GoalId, Some(self.goal.to_string())),
            (Key::Agent, agent.map(AgentName::to_string)),
            (Key::Revision, Some(revision.to_string())),
            (Key::Supersedes, supersedes.map(RequestId::to_string)),
            (Key::CreatedAt, Some(format!("{:.3}", Timestamp::now()))),
            (Key::Format, Some(FORMAT.to_string())),
        ]
    }

    fn commit(self, path: &Path, id: &RequestId, text: &str, own_file: bool) -> Result<Registration> {
        // Nothing is written that could not be read back.
        let request = read::stream(text.as_bytes(), 0)
            .and_then(|text| Request::read(&text, id))
            .map_err(|flaw| Error::invalid(flaw.cause))?;
        if !commit::create(&self.workspace.abs(path), text)? {
            return Err(Error::refused(say!("error.taken", path = path.display())));
        }
        if own_file {
            let path = self.workspace.goal_file(self.lane, self.goal);
            let goal = Goal {
                goal_id: self.goal.clone(),
                request_id: Some(id.clone()),
                revision: request.revision,
                sophies: true,
            };
            let kept = self.workspace.read(&path, Object::read).ok().flatten().unwrap_or_default();
            // The request is queued and will run, so a goal's file that stays behind must not be called a failure.
            let _ = commit::lay(&self.workspace.abs(path), kept.with(&goal));
        }
        Ok(Registration::of(
            if request.supersedes.is_some() { Registered::Superseded } else { Registered::Created },
            request,
        ))
    }
}

impl Registration {
    fn of(result: Registered, Request { id, revision, goal, agent, supersedes, .. }: Request) -> Self {
        Self { result, request_id: id, revision: revision.unwrap_or(1), goal_id: goal, agent, supersedes }
    }
}
