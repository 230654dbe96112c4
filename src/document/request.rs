//! A request: one revision of a goal.

use jiff::Timestamp;
use jiff::civil::Date;
use thin_vec::ThinVec;

use super::header::{DiskEntryKind, DiskProbe, DocumentHeader, HeaderKey};
use super::ticket::HubTicket;
use crate::base::digest::Digest;
use crate::base::error::ParseError;
use crate::base::id::{AgentName, GoalId, LaneName, RequestId, RouteId, TaskId};
use crate::base::phrase::{Lang, say};
use crate::base::text::{to_nfc, truncate_chars};
use crate::base::time;
use crate::base::vocabulary::{ParsedWord, Risk};

/// What the header says. The text stays on disk until someone looks at it.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: RequestId,
    pub goal: GoalId,
    pub revision: Option<u32>,
    pub supersedes: Option<RequestId>,
    pub task: Option<TaskId>,
    pub agent: Option<AgentName>,
    pub route: Option<RouteId>,
    /// For an operator's edit, the lane of the work that it edits.
    pub lane: Option<LaneName>,
    pub title: Option<Box<str>>,
    pub inputs: ThinVec<String>,
    pub created_at: Option<Timestamp>,
    pub due_date: Option<Date>,
    pub risk: Option<Risk>,
    pub approval_required: bool,
    pub sample: bool,
    /// Only a request that the hub wrote has one.
    pub ticket: Option<Box<HubTicket>>,
    /// What it says that cannot be understood. It runs all the same.
    pub warnings: ThinVec<ParseError>,
}

impl Request {
    /// `stem` is the id that the file's name gives.
    pub fn parse(text: &str, stem: &RequestId) -> Result<Self, ParseError> {
        Self::parse_with_probe(text, stem, &|_| DiskEntryKind::Missing)
    }

    /// [`Self::parse`], which also finds an input whose name has a comma or a `#`.
    pub fn parse_with_probe(
        text: &str,
        stem: &RequestId,
        on_disk: DiskProbe,
    ) -> Result<Self, ParseError> {
        if !is_json(text) {
            return Self::of_markdown(text, stem, on_disk);
        }
        let mut request =
            Self::of_markdown(text, stem, on_disk).map_err(|_| say!("problem.json_request"))?;
        request.warnings = [say!("problem.json_as_text").into()].into();
        Ok(request)
    }

    fn of_markdown(text: &str, stem: &RequestId, on_disk: DiskProbe) -> Result<Self, ParseError> {
        let header = DocumentHeader::parse(text);
        header.check_format()?;
        header.check_not_empty()?;
        let id = header
            .parse_value(HeaderKey::RequestId, RequestId::new)?
            .unwrap_or_else(|| stem.clone());
        let (spelt_goal, spelt_revision) = id.goal_and_revision();
        let revision = header
            .text(HeaderKey::Revision)
            .and_then(|text| text.trim_start_matches(['r', 'R', 'v']).parse().ok());
        Ok(Self {
            goal: header
                .parse_value(HeaderKey::GoalId, GoalId::new)?
                .unwrap_or(spelt_goal),
            revision: revision.or(spelt_revision),
            supersedes: header
                .text(HeaderKey::Supersedes)
                .and_then(|text| RequestId::new(&text).ok())
                .filter(|old| *old != id),
            task: header
                .text(HeaderKey::TaskId)
                .and_then(|text| TaskId::new(text.trim_end_matches('/').rsplit('/').next()?).ok()),
            agent: header.parse_value(HeaderKey::Agent, AgentName::new)?,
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
            risk: header
                .word(HeaderKey::RiskLevel)
                .and_then(|word| word.known()),
            approval_required: header.flag(HeaderKey::ApprovalRequired)
                || !header.list(HeaderKey::ApprovalRequiredItems).is_empty(),
            sample: header.flag(HeaderKey::Sample),
            ticket: header
                .raw_frontmatter_value(HeaderKey::Ticket)
                .map(serde_json::from_str)
                .transpose()
                .map_err(|cause| ParseError {
                    line: header.line_number(HeaderKey::Ticket),
                    cause: say!("problem.bad_ticket", cause = cause),
                })?,
            warnings: warnings(&header),
            id,
        })
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
        && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn warnings(header: &DocumentHeader) -> ThinVec<ParseError> {
    let mut warnings = ThinVec::new();
    if let Some(ParsedWord::Unknown(word)) = header.word::<Risk>(HeaderKey::RiskLevel) {
        let cause = say!("problem.unknown_risk", word = &*word);
        warnings.push(ParseError {
            line: header.line_number(HeaderKey::RiskLevel),
            cause,
        });
    }
    if header.has_key_above_body(HeaderKey::DueDate)
        && let Some(text) = header.text(HeaderKey::DueDate)
        && time::parse_civil_date(&text).is_none()
    {
        let cause = say!("problem.unknown_due_date", text = truncate_chars(&text, 60));
        warnings.push(ParseError {
            line: header.line_number(HeaderKey::DueDate),
            cause,
        });
    }
    warnings
}

/// What makes two bodies the same: their words, not how an editor saved them.
pub fn body_digest(body: &str) -> Digest {
    let lines: Vec<&str> = body.lines().map(str::trim_end).collect();
    Digest::from_content(to_nfc(lines.join("\n").trim_matches('\n')).as_bytes())
}

/// Points the places where a request names its own response at the next revision's. What reworks have added is
/// about the earlier revisions, so it stays as it is.
pub fn retarget_response_references(text: &str, old: &RequestId, new: &RequestId) -> String {
    let headings = rework_headings();
    let is_rework = |line: &str| {
        headings.iter().any(|(before, after)| {
            let id = line
                .strip_prefix(before.as_str())
                .and_then(|rest| rest.strip_suffix(after.as_str()));
            // The request's own "## Rework of the landing page" names no revision of it.
            id.and_then(|id| RequestId::new(id).ok()).is_some_and(|id| {
                !id.contains(' ') || id.goal_and_revision().0 == old.goal_and_revision().0
            })
        })
    };
    let (mut renamed, mut is_original) = (String::new(), true);
    for line in text.lines() {
        is_original &= !is_rework(line);
        renamed += &if is_original {
            renamed_line(line, old, new)
        } else {
            line.to_owned()
        };
        renamed.push('\n');
    }
    renamed
}

/// The headings under which a rework adds to a request, each as its text before and after the id.
fn rework_headings() -> Vec<(String, String)> {
    const ID: &str = "<id>";
    let headings = [
        say!("rework.heading", id = ID),
        say!("rework.checked", id = ID),
        say!("rework.answer", id = ID),
        say!("rework.allowed", id = ID),
    ];
    let texts = headings
        .iter()
        .flat_map(|heading| [Lang::En, Lang::Ko].map(|lang| heading.text(lang)));
    let halves = |text: String| {
        text.split_once(ID)
            .map(|(before, after)| (format!("## {before}"), after.to_owned()))
    };
    texts.filter_map(halves).collect()
}

fn renamed_line(line: &str, old: &RequestId, new: &RequestId) -> String {
    if let Some(label) = line.trim_end().strip_suffix(&**old)
        && label.trim_end().ends_with("request_id:")
    {
        return format!("{label}{new}");
    }
    let name = format!("{old}-response");
    let (mut renamed, mut copied) = (String::new(), 0);
    for (at, _) in line.match_indices(&name) {
        // `keynote-response.md` is not the response of `note`.
        if !line[..at].ends_with(|c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.')) {
            renamed += &line[copied..at];
            renamed += &format!("{new}-response");
            copied = at + name.len();
        }
    }
    renamed + &line[copied..]
}
