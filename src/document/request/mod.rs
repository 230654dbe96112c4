//! A request: the Markdown file that tells one agent what to do, as one revision of a goal.
//!
//! This file reads a request's header into a [`Request`]. All keys are optional, so a line of
//! prose is a request too. `rework.rs` adapts a request's text for its next revision.

mod rework;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::de::IgnoredAny;
use thin_vec::ThinVec;

use super::header::{DiskEntryKind, DiskProbe, DocumentHeader, HeaderKey};
use super::ticket::HubTicket;
use crate::base::digest::Digest;
use crate::base::error::ParseError;
use crate::base::id::{AgentName, GoalId, LaneName, RequestId, RouteId, TaskId};
use crate::base::phrase::say;
use crate::base::text::{to_nfc, truncate_chars};
use crate::base::time;
use crate::base::vocabulary::{ParsedWord, Risk};

pub use rework::retarget_response_references;

/// A warning quotes at most this many characters of a date that cannot be read.
const MAX_QUOTED_DATE_CHARS: usize = 60;

/// What a request's header says. The body stays on disk until something needs it.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: RequestId,
    pub goal: GoalId,
    pub revision: Option<u32>,
    pub supersedes: Option<RequestId>,
    pub task: Option<TaskId>,
    pub agent: Option<AgentName>,
    pub route: Option<RouteId>,
    /// If the request is an operator's edit, this is the lane of the work that it edits.
    pub lane: Option<LaneName>,
    pub title: Option<Box<str>>,
    pub inputs: ThinVec<String>,
    pub created_at: Option<Timestamp>,
    pub due_date: Option<Date>,
    pub risk: Option<Risk>,
    pub approval_required: bool,
    pub sample: bool,
    /// Only a request that the hub wrote has a ticket.
    pub ticket: Option<Box<HubTicket>>,
    /// The parts of the request that cannot be understood. The request runs all the same.
    pub warnings: ThinVec<ParseError>,
}

impl Request {
    /// Reads a request. `file_id` is the id in the file's name, and serves if the header has none.
    pub fn parse(text: &str, file_id: &RequestId) -> Result<Self, ParseError> {
        Self::parse_with_probe(text, file_id, &|_| DiskEntryKind::Missing)
    }

    /// Like [`Self::parse`], but asks `on_disk` to find inputs with a comma or a `#` in their name.
    pub fn parse_with_probe(
        text: &str,
        file_id: &RequestId,
        on_disk: DiskProbe,
    ) -> Result<Self, ParseError> {
        let parsed = Self::from_header(&DocumentHeader::parse(text), file_id, on_disk);
        if !is_json(text) {
            return parsed;
        }

        // JSON is not a format for requests. It runs as text, if it can be read as text.
        let mut request = parsed.map_err(|_| say!("problem.json_request"))?;
        request.warnings = [say!("problem.json_as_text").into()].into();
        Ok(request)
    }

    fn from_header(
        header: &DocumentHeader,
        file_id: &RequestId,
        on_disk: DiskProbe,
    ) -> Result<Self, ParseError> {
        header.check_format()?;
        header.check_not_empty()?;

        // A malformed id, goal, agent or ticket is an error. Other malformed values are ignored.
        let id = header
            .parse_value(HeaderKey::RequestId, RequestId::new)?
            .unwrap_or_else(|| file_id.clone());
        let goal = header.parse_value(HeaderKey::GoalId, GoalId::new)?;
        let agent = header.parse_value(HeaderKey::Agent, AgentName::new)?;
        let ticket = read_ticket(header)?;
        let (goal_in_id, revision_in_id) = id.goal_and_revision();

        Ok(Self {
            goal: goal.unwrap_or(goal_in_id),
            revision: read_revision(header).or(revision_in_id),
            supersedes: header
                .text(HeaderKey::Supersedes)
                .and_then(|text| RequestId::new(&text).ok())
                .filter(|superseded| *superseded != id),
            task: read_task_id(header),
            agent,
            route: header
                .text(HeaderKey::Route)
                .and_then(|text| RouteId::new(&text).ok()),
            lane: header
                .text(HeaderKey::Lane)
                .and_then(|text| LaneName::new(&text).ok()),
            title: header.title().map(Into::into),
            inputs: header.paths_on_disk(HeaderKey::Inputs, on_disk).into(),
            created_at: header
                .text(HeaderKey::CreatedAt)
                .and_then(|text| time::parse_offset_timestamp(&text)),
            due_date: header
                .text(HeaderKey::DueDate)
                .and_then(|text| time::parse_civil_date(&text)),
            risk: header.known_word(HeaderKey::RiskLevel),
            approval_required: header.asks_for_approval(),
            sample: header.flag(HeaderKey::Sample),
            ticket,
            warnings: collect_warnings(header),
            id,
        })
    }
}

/// Returns a digest of a body that does not depend on how an editor saved it. Line ends, trailing
/// spaces and Unicode composition make no difference.
pub fn body_digest(body: &str) -> Digest {
    let lines: Vec<&str> = body.lines().map(str::trim_end).collect();
    let text = lines.join("\n");
    Digest::from_content(to_nfc(text.trim_matches('\n')).as_bytes())
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Reads `revision: 2`, `revision: r2` or `revision: v2`.
fn read_revision(header: &DocumentHeader) -> Option<u32> {
    let text = header.text(HeaderKey::Revision)?;
    text.trim_start_matches(['r', 'R', 'v']).parse().ok()
}

/// Reads `task_id: blog`, or the path of a job folder, as in `job: workspace/jobs/blog/`.
fn read_task_id(header: &DocumentHeader) -> Option<TaskId> {
    let text = header.text(HeaderKey::TaskId)?;
    let last_component = text.trim_end_matches('/').rsplit('/').next()?;
    TaskId::new(last_component).ok()
}

fn read_ticket(header: &DocumentHeader) -> Result<Option<Box<HubTicket>>, ParseError> {
    let Some(json) = header.raw_frontmatter_value(HeaderKey::Ticket) else {
        return Ok(None);
    };
    match serde_json::from_str(json) {
        Ok(ticket) => Ok(Some(ticket)),
        Err(error) => {
            let cause = say!("problem.bad_ticket", cause = error);
            Err(header.error_at(HeaderKey::Ticket, cause))
        }
    }
}

/// Returns a warning for a risk level or a due date that cannot be read.
fn collect_warnings(header: &DocumentHeader) -> ThinVec<ParseError> {
    let mut warnings = ThinVec::new();
    if let Some(ParsedWord::Unknown(word)) = header.word::<Risk>(HeaderKey::RiskLevel) {
        let cause = say!("problem.unknown_risk", word = &*word);
        warnings.push(header.error_at(HeaderKey::RiskLevel, cause));
    }

    // In the body, a line such as `Deadline: when you can` is only prose.
    if header.has_key_above_body(HeaderKey::DueDate)
        && let Some(text) = header.text(HeaderKey::DueDate)
        && time::parse_civil_date(&text).is_none()
    {
        let text = truncate_chars(&text, MAX_QUOTED_DATE_CHARS);
        let cause = say!("problem.unknown_due_date", text = text);
        warnings.push(header.error_at(HeaderKey::DueDate, cause));
    }
    warnings
}
