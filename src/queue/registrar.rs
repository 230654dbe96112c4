//! The registrar: it turns a goal and a body into a request in an inbox, and runs nothing.
//!
//! The request is written before the goal's file. After a crash between the two, the next call
//! finds the request by its derived name, so the goal's file only saves it the search.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::attempt::Attempt;
use super::goal::GoalFile;
use crate::base::assets::FORMAT_VERSION;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::{AgentName, GoalId, LaneName, RequestId};
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::vocabulary::vocabulary;
use crate::base::{commit, read};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::request::{self, Request};
use crate::workspace::Workspace;
use crate::workspace::layout::is_reserved_lane;

vocabulary! {
    RegistrationOutcome in "registered" { Created = "created", Reused = "reused", Superseded = "superseded" }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Registration {
    pub result: RegistrationOutcome,
    pub request_id: RequestId,
    pub revision: u32,
    pub goal_id: GoalId,
    pub agent: Option<AgentName>,
    pub supersedes: Option<RequestId>,
}

/// One goal of one lane, with every other registrar shut out.
pub struct Registrar<'a> {
    workspace: &'a Workspace,
    lane: &'a LaneName,
    goal: &'a GoalId,
    file: Option<GoalFile>,
    _lock: FileLock,
}

impl<'a> Registrar<'a> {
    pub fn open(workspace: &'a Workspace, lane: &'a LaneName, goal: &'a GoalId) -> Result<Self> {
        if is_reserved_lane(lane) {
            return Err(Error::invalid(say!("error.reserved_lane", lane = lane)));
        }
        commit::ensure_dir(&workspace.abs(workspace.lane_dir(lane)))?;
        // Ids are unique across lanes, so the lock is on the whole queue.
        let lock = FileLock::acquire(&workspace.abs(workspace.queue_dir()))?;
        // A goal's file that cannot be read is listed as a problem; the requests tell as much.
        let file = workspace
            .read_parsed(&workspace.goal_file(lane, goal), |text| {
                GoalFile::parse(text, goal)
            })
            .ok()
            .flatten();
        Ok(Self {
            workspace,
            lane,
            goal,
            file,
            _lock: lock,
        })
    }

    /// The first revision after `known` whose id is free in every lane.
    fn next_revision(&self, known: u32) -> Result<(u32, RequestId)> {
        let lanes = self.workspace.lanes();
        let mut revision = known.max(
            self.file
                .as_ref()
                .and_then(|file| file.revision)
                .unwrap_or(0),
        );
        loop {
            revision = revision
                .checked_add(1)
                .ok_or_else(|| Error::invalid(say!("error.no_revision_left", goal = self.goal)))?;
            let id = self.goal.request_id(revision).map_err(Error::invalid)?;
            let in_lanes = lanes.iter().flat_map(|lane| {
                self.workspace
                    .possible_request_paths(lane, &id)
                    .into_iter()
                    .chain([self.workspace.outbox_file(lane, &id)])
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
    fn latest_request(&self, next: u32) -> Option<(Request, String)> {
        let named = self.file.as_ref().and_then(|file| file.request_id.clone());
        [self.goal.request_id(next - 1).ok(), named]
            .into_iter()
            .flatten()
            .find_map(|id| {
                let read = |text: &str| Ok((Request::parse(text, &id)?, text.to_owned()));
                self.workspace
                    .possible_request_paths(self.lane, &id)
                    .iter()
                    .find_map(|path| self.workspace.read_parsed(path, read).ok()?)
            })
    }

    /// Registers `body`, unless it is what the latest revision already asks of the same agent.
    pub fn register(
        self,
        body: &str,
        agent: Option<AgentName>,
        fallback: Option<AgentName>,
    ) -> Result<Registration> {
        let (revision, id) = self.next_revision(0)?;
        let digest = request::body_digest(body);
        let latest = self.latest_request(revision);
        if let Some((latest, text)) = &latest {
            let header = DocumentHeader::parse(text);
            let noted = header
                .text(HeaderKey::BodySha256)
                .map(|text| Digest::parse(&text));
            let known = noted.unwrap_or_else(|| request::body_digest(&header.body()));
            let same_agent = agent.as_ref().is_none_or(|agent| {
                latest
                    .agent
                    .as_ref()
                    .is_some_and(|known| known.eq_ignore_ascii_case(agent))
            });
            if known == digest && same_agent {
                return Ok(Registration::from_request(
                    RegistrationOutcome::Reused,
                    latest.clone(),
                ));
            }
        }
        let latest = latest.map(|(request, _)| request);
        let agent = agent
            .or_else(|| latest.as_ref()?.agent.clone())
            .or(fallback);
        let header = DocumentHeader::parse(body);
        let body = if header.has_frontmatter() || header.has_key_above_body(HeaderKey::RequestId) {
            body.to_owned()
        } else {
            format!("---\n---\n{body}")
        };
        let mut changes = self.identity_headers(
            &id,
            revision,
            latest.as_ref().map(|request| &request.id),
            agent.as_ref(),
        );
        changes.extend([
            (HeaderKey::BodySha256, Some(digest.to_string())),
            (HeaderKey::Ticket, None),
        ]);
        let path = self.workspace.inbox_file(self.lane, &id);
        self.write_request(
            &path,
            &id,
            &DocumentHeader::parse(&body).render_with_changes(&changes),
            true,
        )
    }

    /// The id and text of the revision after `attempt`: `text`, under a new name.
    pub fn draft_next_revision(
        &self,
        attempt: &Attempt,
        text: &str,
    ) -> Result<(RequestId, String)> {
        let (revision, id) = self.next_revision(attempt.revision().unwrap_or(1))?;
        let mut changes = self.identity_headers(&id, revision, Some(&attempt.id), attempt.agent());
        changes.push((HeaderKey::Sample, None));
        let text = DocumentHeader::parse(&request::retarget_response_references(
            text,
            &attempt.id,
            &id,
        ))
        .render_with_changes(&changes);
        Ok((id, text))
    }

    /// Registers the revision after `attempt`. A goal's file that another registrar keeps is left alone.
    pub fn register_next_revision(self, attempt: &Attempt, text: &str) -> Result<Registration> {
        let (id, text) = self.draft_next_revision(attempt, text)?;
        let own_file = attempt.in_own_lane || self.file.as_ref().is_some_and(|file| file.sophies);
        let path = self.workspace.inbox_file(self.lane, &id);
        self.write_request(&path, &id, &text, own_file && attempt.ticket().is_none())
    }

    /// Writes exactly this revision for the hub, unless it is there. What is not to be run goes straight to `done`.
    pub fn write_exact_revision(
        self,
        revision: u32,
        replaces: Option<&RequestId>,
        text: &str,
        header: Vec<(HeaderKey, Option<String>)>,
        runs: bool,
    ) -> Result<RequestId> {
        let id = self.goal.request_id(revision).map_err(Error::invalid)?;
        if self
            .workspace
            .possible_request_paths(self.lane, &id)
            .iter()
            .any(|path| self.workspace.abs(path).exists())
        {
            return Ok(id);
        }
        let mut changes = self.identity_headers(&id, revision, replaces, None);
        changes.retain(|(key, _)| *key != HeaderKey::Agent);
        changes.extend(header);
        let text = if DocumentHeader::parse(text).has_frontmatter() {
            text.to_owned()
        } else {
            format!("---\n---\n{text}")
        };
        let inbox = self.workspace.inbox_file(self.lane, &id);
        let path = if runs {
            inbox
        } else {
            self.workspace
                .done_dir(self.lane)
                .join(inbox.file_name().unwrap_or_default())
        };
        self.write_request(
            &path,
            &id,
            &DocumentHeader::parse(&text).render_with_changes(&changes),
            false,
        )
        .map(|_| id)
    }

    fn identity_headers(
        &self,
        id: &RequestId,
        revision: u32,
        supersedes: Option<&RequestId>,
        agent: Option<&AgentName>,
    ) -> Vec<(HeaderKey, Option<String>)> {
        vec![
            (HeaderKey::RequestId, Some(id.to_string())),
            (HeaderKey::GoalId, Some(self.goal.to_string())),
            (HeaderKey::Agent, agent.map(AgentName::to_string)),
            (HeaderKey::Revision, Some(revision.to_string())),
            (HeaderKey::Supersedes, supersedes.map(RequestId::to_string)),
            (
                HeaderKey::CreatedAt,
                Some(format!("{:.3}", Timestamp::now())),
            ),
            (HeaderKey::Format, Some(FORMAT_VERSION.to_string())),
        ]
    }

    fn write_request(
        self,
        path: &Path,
        id: &RequestId,
        text: &str,
        own_file: bool,
    ) -> Result<Registration> {
        // Nothing is written that could not be read back.
        let request = read::read_text_from(text.as_bytes(), 0)
            .and_then(|text| Request::parse(&text, id))
            .map_err(|flaw| Error::invalid(flaw.cause))?;
        if !commit::create_if_absent(&self.workspace.abs(path), text)? {
            return Err(Error::refused(say!("error.taken", path = path.display())));
        }
        if own_file {
            let path = self.workspace.goal_file(self.lane, self.goal);
            let goal = GoalFile {
                goal_id: self.goal.clone(),
                request_id: Some(id.clone()),
                revision: request.revision,
                sophies: true,
            };
            let kept = self
                .workspace
                .read_parsed(&path, JsonObject::parse)
                .ok()
                .flatten()
                .unwrap_or_default();
            // The request is queued and will run, so a goal's file that stays behind must not be called a failure.
            let _ = commit::replace_without_dir_sync(
                &self.workspace.abs(path),
                kept.render_with_fields(&goal),
            );
        }
        Ok(Registration::from_request(
            if request.supersedes.is_some() {
                RegistrationOutcome::Superseded
            } else {
                RegistrationOutcome::Created
            },
            request,
        ))
    }
}

impl Registration {
    fn from_request(
        result: RegistrationOutcome,
        Request {
            id,
            revision,
            goal,
            agent,
            supersedes,
            ..
        }: Request,
    ) -> Self {
        Self {
            result,
            request_id: id,
            revision: revision.unwrap_or(1),
            goal_id: goal,
            agent,
            supersedes,
        }
    }
}
