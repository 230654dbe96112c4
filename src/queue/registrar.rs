//! The registrar: it turns a goal and a body into a request in an inbox, and runs nothing.
//!
//! The request is written before the goal's file. After a crash between the two, the next call
//! finds the request by its derived name, so the goal's file only saves it the search.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::attempt::Attempt;
use super::goal::GoalFile;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::format_version::FORMAT_VERSION;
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
    RegistrationOutcome in "registered" {
        Created = "created",
        Reused = "reused",
        Superseded = "superseded",
    }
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

impl Registration {
    fn from_request(result: RegistrationOutcome, request: Request) -> Self {
        Self {
            result,
            request_id: request.id,
            revision: request.revision.unwrap_or(1),
            goal_id: request.goal,
            agent: request.agent,
            supersedes: request.supersedes,
        }
    }
}

/// A key of a request's header and its new value. None removes the key.
type HeaderChange = (HeaderKey, Option<String>);

/// Registers revisions of one goal in one lane, while its lock shuts every other registrar out.
pub struct Registrar<'a> {
    workspace: &'a Workspace,
    lane: &'a LaneName,
    goal: &'a GoalId,
    goal_file: Option<GoalFile>,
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
        // A faulty goal file is listed as a problem elsewhere, and the requests tell all that it
        // would.
        let goal_file = workspace.read_parsed_if_valid(&workspace.goal_file(lane, goal), |text| {
            GoalFile::parse(text, goal)
        });
        Ok(Self {
            workspace,
            lane,
            goal,
            goal_file,
            _lock: lock,
        })
    }

    /// Registers `body` as the goal's next revision, unless the latest revision already asks the
    /// same of the same agent. With no `agent`, it goes to the latest revision's, or to `fallback`.
    pub fn register(
        self,
        body: &str,
        agent: Option<AgentName>,
        fallback: Option<AgentName>,
    ) -> Result<Registration> {
        let (revision, id) = self.next_free_revision(0)?;
        let digest = request::body_digest(body);
        let latest = match self.read_request_before(revision) {
            Some((latest, text)) if asks_the_same(&latest, &text, &digest, agent.as_ref()) => {
                tracing::debug!(id = %latest.id, "reused a request");
                return Ok(Registration::from_request(
                    RegistrationOutcome::Reused,
                    latest,
                ));
            }
            Some((latest, _)) => Some(latest),
            None => None,
        };

        let agent = agent
            .or_else(|| latest.as_ref()?.agent.clone())
            .or(fallback);
        let supersedes = latest.as_ref().map(|request| &request.id);
        let mut changes = self.identity_headers(&id, revision, supersedes, agent.as_ref());
        changes.push((HeaderKey::BodySha256, Some(digest.to_string())));
        changes.push((HeaderKey::Ticket, None));

        let header = DocumentHeader::parse(body);
        let text = if header.has_frontmatter() || header.has_key_above_body(HeaderKey::RequestId) {
            header.render_with_changes(&changes)
        } else {
            render_with_new_frontmatter(body, &changes)
        };

        let request = self.write_request(&self.workspace.inbox_file(self.lane, &id), &id, &text)?;
        self.write_goal_file(&id, request.revision);
        Ok(new_registration(request))
    }

    /// Returns the id of the revision after `attempt`, and `text` rewritten to go by that id.
    pub fn draft_next_revision(
        &self,
        attempt: &Attempt,
        text: &str,
    ) -> Result<(RequestId, String)> {
        let (revision, id) = self.next_free_revision(attempt.revision().unwrap_or(1))?;
        let mut changes = self.identity_headers(&id, revision, Some(&attempt.id), attempt.agent());
        changes.push((HeaderKey::Sample, None));

        let retargeted = request::retarget_response_references(text, &attempt.id, &id);
        let text = DocumentHeader::parse(&retargeted).render_with_changes(&changes);
        Ok((id, text))
    }

    /// Registers `text` as the revision after `attempt`.
    pub fn register_next_revision(self, attempt: &Attempt, text: &str) -> Result<Registration> {
        let (id, text) = self.draft_next_revision(attempt, text)?;
        let request = self.write_request(&self.workspace.inbox_file(self.lane, &id), &id, &text)?;

        // The hub's goals have no file, and one that another registrar keeps is left alone.
        let owns_goal_file = attempt.in_own_lane
            || self
                .goal_file
                .as_ref()
                .is_some_and(|file| file.is_written_by_sophie);
        if owns_goal_file && attempt.ticket().is_none() {
            self.write_goal_file(&id, request.revision);
        }
        Ok(new_registration(request))
    }

    /// Writes exactly this revision for the hub, unless it exists. A request that `runs` goes to
    /// the inbox, and any other straight to `done`.
    pub fn write_exact_revision(
        self,
        revision: u32,
        replaces: Option<&RequestId>,
        text: &str,
        header: Vec<HeaderChange>,
        runs: bool,
    ) -> Result<RequestId> {
        let id = self.goal.request_id(revision).map_err(Error::invalid)?;
        if self.workspace.has_request(self.lane, &id) {
            return Ok(id);
        }

        let mut changes = self.identity_headers(&id, revision, replaces, None);
        // The agent is whatever `header` or the text itself says.
        changes.retain(|(key, _)| *key != HeaderKey::Agent);
        changes.extend(header);
        let document = DocumentHeader::parse(text);
        let text = if document.has_frontmatter() {
            document.render_with_changes(&changes)
        } else {
            render_with_new_frontmatter(text, &changes)
        };

        let path = if runs {
            self.workspace.inbox_file(self.lane, &id)
        } else {
            self.workspace.done_file(self.lane, &id)
        };
        self.write_request(&path, &id, &text)?;
        Ok(id)
    }

    /// Returns the first revision after `known` whose id is free in every lane, and that id.
    fn next_free_revision(&self, known: u32) -> Result<(u32, RequestId)> {
        let lanes = self.workspace.lanes();
        let in_goal_file = self.goal_file.as_ref().and_then(|file| file.revision);
        let mut revision = known.max(in_goal_file.unwrap_or(0));
        loop {
            revision = revision
                .checked_add(1)
                .ok_or_else(|| Error::invalid(say!("error.no_revision_left", goal = self.goal)))?;
            let id = self.goal.request_id(revision).map_err(Error::invalid)?;
            if !self.is_id_taken(&lanes, &id) {
                return Ok((revision, id));
            }
        }
    }

    /// Whether any request, response or state has this id. Even a broken link takes the id.
    fn is_id_taken(&self, lanes: &[LaneName], id: &RequestId) -> bool {
        let workspace = self.workspace;
        let exists = |path: PathBuf| workspace.abs(path).symlink_metadata().is_ok();
        for lane in lanes {
            let request_paths = workspace.possible_request_paths(lane, id);
            if request_paths.into_iter().any(exists) || exists(workspace.outbox_file(lane, id)) {
                return true;
            }
        }
        exists(workspace.state_file(id))
    }

    /// Reads the revision just before `revision`, or else the request that the goal's file names.
    fn read_request_before(&self, revision: u32) -> Option<(Request, String)> {
        if let Ok(previous) = self.goal.request_id(revision - 1)
            && let Some(request_and_text) = self.read_request(&previous)
        {
            return Some(request_and_text);
        }
        self.read_request(self.goal_file.as_ref()?.request_id.as_ref()?)
    }

    /// Returns the request with this id in the lane, and its text.
    fn read_request(&self, id: &RequestId) -> Option<(Request, String)> {
        let parse = |text: &str| Ok((Request::parse(text, id)?, text.to_owned()));
        let paths = self.workspace.possible_request_paths(self.lane, id);
        paths
            .iter()
            .find_map(|path| self.workspace.read_parsed_if_valid(path, parse))
    }

    fn identity_headers(
        &self,
        id: &RequestId,
        revision: u32,
        supersedes: Option<&RequestId>,
        agent: Option<&AgentName>,
    ) -> Vec<HeaderChange> {
        let now = format!("{:.3}", Timestamp::now());
        vec![
            (HeaderKey::RequestId, Some(id.to_string())),
            (HeaderKey::GoalId, Some(self.goal.to_string())),
            (HeaderKey::Agent, agent.map(AgentName::to_string)),
            (HeaderKey::Revision, Some(revision.to_string())),
            (HeaderKey::Supersedes, supersedes.map(RequestId::to_string)),
            (HeaderKey::CreatedAt, Some(now)),
            (HeaderKey::Format, Some(FORMAT_VERSION.to_string())),
        ]
    }

    /// Creates the request's file, and returns the request as a reader will see it.
    fn write_request(&self, path: &Path, id: &RequestId, text: &str) -> Result<Request> {
        // Nothing is written that could not be read back.
        let request = read::read_text_from(text.as_bytes(), 0)
            .and_then(|text| Request::parse(&text, id))
            .map_err(|error| Error::invalid(error.cause))?;
        if !commit::create_if_absent(&self.workspace.abs(path), text)? {
            return Err(Error::refused(say!("error.taken", path = path.display())));
        }
        tracing::info!(%id, path = %path.display(), "registered a request");
        Ok(request)
    }

    /// Points the goal's file at the request `id`. That request is already queued and will run, so
    /// a goal's file that stays behind must not be reported as a failure.
    fn write_goal_file(&self, id: &RequestId, revision: Option<u32>) {
        let path = self.workspace.goal_file(self.lane, self.goal);
        let goal_file = GoalFile {
            goal_id: self.goal.clone(),
            request_id: Some(id.clone()),
            revision,
            is_written_by_sophie: true,
        };
        let existing = self
            .workspace
            .read_parsed_if_valid(&path, JsonObject::parse);
        let text = existing.unwrap_or_default().render_with_fields(&goal_file);
        if let Err(error) = commit::replace_without_dir_sync(&self.workspace.abs(path), text) {
            tracing::warn!(%id, %error, "could not update the goal's file");
        }
    }
}

/// Whether `latest`, whose text is `text`, has the body with this `digest` and goes to `agent`.
fn asks_the_same(latest: &Request, text: &str, digest: &Digest, agent: Option<&AgentName>) -> bool {
    let header = DocumentHeader::parse(text);
    let latest_digest = match header.text(HeaderKey::BodySha256) {
        Some(recorded) => Digest::parse(&recorded),
        None => request::body_digest(&header.body()),
    };
    let is_same_agent = match (agent, &latest.agent) {
        (None, _) => true,
        (Some(agent), Some(latest_agent)) => latest_agent.eq_ignore_ascii_case(agent),
        (Some(_), None) => false,
    };
    latest_digest == *digest && is_same_agent
}

fn render_with_new_frontmatter(body: &str, changes: &[HeaderChange]) -> String {
    DocumentHeader::parse(&format!("---\n---\n{body}")).render_with_changes(changes)
}

fn new_registration(request: Request) -> Registration {
    let outcome = match request.supersedes {
        Some(_) => RegistrationOutcome::Superseded,
        None => RegistrationOutcome::Created,
    };
    Registration::from_request(outcome, request)
}
