//! A request: one revision of a goal.

use jiff::Timestamp;
use jiff::civil::Date;
use thin_vec::ThinVec;

use super::digest::Digest;
use super::error::Flaw;
use super::header::{Header, Key, OnDisk, Probe};
use super::id::{AgentName, GoalId, LaneName, RequestId, RouteId, TaskId};
use super::phrase::{Lang, say};
use super::text::{nfc, shorten};
use super::ticket::Ticket;
use super::time;
use super::words::{Risk, Word};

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
    pub created: Option<Timestamp>,
    pub due: Option<Date>,
    pub risk: Option<Risk>,
    pub approval_required: bool,
    pub sample: bool,
    /// Only a request that the hub wrote has one.
    pub ticket: Option<Box<Ticket>>,
    /// What it says that cannot be understood. It runs all the same.
    pub warnings: ThinVec<Flaw>,
}

impl Request {
    /// `stem` is the id that the file's name gives.
    pub fn read(text: &str, stem: &RequestId) -> Result<Self, Flaw> {
        Self::read_on_disk(text, stem, &|_| OnDisk::Nothing)
    }

    /// [`Self::read`], which also finds an input whose name has a comma or a `#`.
    pub fn read_on_disk(text: &str, stem: &RequestId, on_disk: Probe) -> Result<Self, Flaw> {
        if !is_json(text) {
            return Self::of_markdown(text, stem, on_disk);
        }
        let mut request = Self::of_markdown(text, stem, on_disk).map_err(|_| say!("problem.json_request"))?;
        request.warnings = [say!("problem.json_as_text").into()].into();
        Ok(request)
    }

    fn of_markdown(text: &str, stem: &RequestId, on_disk: Probe) -> Result<Self, Flaw> {
        let header = Header::parse(text);
        header.check_format()?;
        header.check_not_empty()?;
        let id = header.parsed(Key::RequestId, RequestId::new)?.unwrap_or_else(|| stem.clone());
        let (spelt_goal, spelt_revision) = id.split();
        let revision =
            header.text(Key::Revision).and_then(|text| text.trim_start_matches(['r', 'R', 'v']).parse().ok());
        Ok(Self {
            goal: header.parsed(Key::GoalId, GoalId::new)?.unwrap_or(spelt_goal),
            revision: revision.or(spelt_revision),
            supersedes: header
                .text(Key::Supersedes)
                .and_then(|text| RequestId::new(&text).ok())
                .filter(|old| *old != id),
            task: header
                .text(Key::TaskId)
                .and_then(|text| TaskId::new(text.trim_end_matches('/').rsplit('/').next()?).ok()),
            agent: header.parsed(Key::Agent, AgentName::new)?,
            route: header.text(Key::Route).and_then(|text| RouteId::new(&text).ok()),
            lane: header.text(Key::Lane).and_then(|text| LaneName::new(&text).ok()),
            title: header.title().map(Into::into),
            inputs: header.paths_on_disk(Key::Inputs, on_disk).into(),
            created: header.text(Key::CreatedAt).and_then(|text| time::moment(&text)),
            due: header.text(Key::DueDate).and_then(|text| time::date(&text)),
            risk: header.word(Key::RiskLevel).and_then(|word| word.known()),
            approval_required: header.flag(Key::ApprovalRequired)
                || !header.list(Key::ApprovalRequiredItems).is_empty(),
            sample: header.flag(Key::Sample),
            ticket: header.verbatim(Key::Ticket).map(serde_json::from_str).transpose().map_err(|cause| Flaw {
                line: header.line(Key::Ticket),
                cause: say!("problem.bad_ticket", cause = cause),
            })?,
            warnings: warnings(&header),
            id,
        })
    }
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn warnings(header: &Header) -> ThinVec<Flaw> {
    let mut warnings = ThinVec::new();
    if let Some(Word::Unknown(word)) = header.word::<Risk>(Key::RiskLevel) {
        let cause = say!("problem.unknown_risk", word = &*word);
        warnings.push(Flaw { line: header.line(Key::RiskLevel), cause });
    }
    if header.in_header(Key::DueDate)
        && let Some(text) = header.text(Key::DueDate)
        && time::date(&text).is_none()
    {
        let cause = say!("problem.unknown_due_date", text = shorten(&text, 60));
        warnings.push(Flaw { line: header.line(Key::DueDate), cause });
    }
    warnings
}

/// What makes two bodies the same: their words, not how an editor saved them.
pub fn body_digest(body: &str) -> Digest {
    let lines: Vec<&str> = body.lines().map(str::trim_end).collect();
    Digest::of(nfc(lines.join("\n").trim_matches('\n')).as_bytes())
}

/// Points the places where a request names its own response at the next revision's. What reworks have added is
/// about the earlier revisions, so it stays as it is.
pub fn renamed(text: &str, old: &RequestId, new: &RequestId) -> String {
    let headings = rework_headings();
    let is_rework = |line: &str| {
        headings.iter().any(|(before, after)| {
            let id = line.strip_prefix(before.as_str()).and_then(|rest| rest.strip_suffix(after.as_str()));
            // The request's own "## Rework of the landing page" names no revision of it.
            id.and_then(|id| RequestId::new(id).ok())
                .is_some_and(|id| !id.contains(' ') || id.split().0 == old.split().0)
        })
    };
    let (mut renamed, mut is_original) = (String::new(), true);
    for line in text.lines() {
        is_original &= !is_rework(line);
        renamed += &if is_original { renamed_line(line, old, new) } else { line.to_owned() };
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
    let texts = headings.iter().flat_map(|heading| [Lang::En, Lang::Ko].map(|lang| heading.text(lang)));
    let halves = |text: String| text.split_once(ID).map(|(before, after)| (format!("## {before}"), after.to_owned()));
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
