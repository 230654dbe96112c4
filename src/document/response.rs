//! A response: what the worker says about an attempt.

use arcstr::ArcStr;
use thin_vec::ThinVec;

use super::handoff::{Handoff, HandoffField};
use super::header::{DocumentHeader, HeaderKey, PathEntry};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::say;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{GateResult, ParsedWord, Risk, Status, Verdict, Vocabulary};

/// A list in a header is cut to this many entries for display. The response itself holds the rest.
const MOST_ENTRIES: usize = 20;
/// Of one attempt, listed or in its folder.
pub const MAX_ARTIFACTS: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub request_id: Option<RequestId>,
    pub agent: Option<AgentName>,
    pub status: Option<ParsedWord<Status>>,
    verdict: Option<ParsedWord<Verdict>>,
    /// The same line, read as the worker's check of its own work, where it is that.
    own_check: Option<GateResult>,
    pub artifacts: ThinVec<PathEntry>,
    /// In a response that Sophie wrote, the listed folders whose files are among the artifacts.
    pub folders: ThinVec<String>,
    pub approval_required: bool,
    pub approval_items: ThinVec<String>,
    pub questions: ThinVec<String>,
    pub session_id: Option<ArcStr>,
    pub risk: Option<Risk>,
    pub title: Option<ArcStr>,
    pub sample: bool,
}

impl Response {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let header = DocumentHeader::parse(text);
        header.check_format()?;
        let (status, verdict) = (
            header.word(HeaderKey::Status),
            header.word::<Verdict>(HeaderKey::Verdict),
        );
        if status.is_none() && verdict.is_none() {
            return Err(if text.trim().is_empty() {
                say!("problem.empty")
            } else {
                say!("problem.no_status")
            }
            .into());
        }
        let on_own_page =
            header.text(HeaderKey::Reviewer).is_none() && verdict_is_on_a_page(&header, text);
        let own_check = header
            .word::<GateResult>(HeaderKey::Verdict)
            .and_then(|word| word.known());
        let entries = |key| {
            header
                .list(key)
                .iter()
                .take(MOST_ENTRIES)
                .map(|entry| truncate_chars(entry, 300))
                .collect::<ThinVec<_>>()
        };
        let artifacts = header.path_entries(HeaderKey::Artifacts);
        if artifacts.iter().map(PathEntry::name_count).sum::<usize>() > MAX_ARTIFACTS {
            return Err(ParseError {
                line: header.line_number(HeaderKey::Artifacts),
                cause: say!("problem.many_artifacts", most = MAX_ARTIFACTS),
            });
        }
        let approval_items = entries(HeaderKey::ApprovalRequiredItems);
        Ok(Self {
            request_id: header.parse_value(HeaderKey::RequestId, RequestId::new)?,
            agent: header
                .text(HeaderKey::Agent)
                .and_then(|text| AgentName::new(&text).ok()),
            status,
            verdict,
            own_check: own_check.filter(|result| {
                on_own_page || matches!(result, GateResult::AskBack | GateResult::Exit)
            }),
            artifacts: artifacts.into(),
            folders: header
                .path_entries(HeaderKey::Folders)
                .iter()
                .filter_map(PathEntry::exact_name)
                .map(Into::into)
                .collect(),
            approval_required: header.flag(HeaderKey::ApprovalRequired)
                || !approval_items.is_empty(),
            approval_items,
            questions: entries(HeaderKey::OpenQuestions),
            session_id: header
                .text(HeaderKey::SessionId)
                .map(|text| truncate_chars(&text, 200).into()),
            risk: header
                .word(HeaderKey::RiskLevel)
                .and_then(|word| word.known()),
            title: header.title().map(Into::into),
            sample: header.flag(HeaderKey::Sample),
        })
    }

    pub fn has_status(&self, status: Status) -> bool {
        self.status == Some(ParsedWord::Known(status))
    }

    /// What the worker found when it checked its own work.
    pub fn self_check_result(&self, author: Option<&AgentName>) -> Option<GateResult> {
        let reviews = author.is_some_and(AgentName::is_reviewer);
        self.own_check
            .filter(|result| !reviews || matches!(result, GateResult::AskBack | GateResult::Exit))
    }

    /// The reviewer's word. A worker that passes its own page has reviewed nothing.
    pub fn verdict(&self, author: Option<&AgentName>) -> Option<&ParsedWord<Verdict>> {
        self.verdict
            .as_ref()
            .filter(|_| self.self_check_result(author).is_none())
    }
}

/// An answer that is JSON, unchanged, below frontmatter that repeats what it says of itself.
pub fn wrap_json_answer(text: &str) -> Option<String> {
    const REPEATED: [HeaderKey; 12] = [
        HeaderKey::RequestId,
        HeaderKey::Status,
        HeaderKey::Verdict,
        HeaderKey::Artifacts,
        HeaderKey::ApprovalRequired,
        HeaderKey::ApprovalRequiredItems,
        HeaderKey::OpenQuestions,
        HeaderKey::SessionId,
        HeaderKey::InputTokens,
        HeaderKey::CachedTokens,
        HeaderKey::OutputTokens,
        HeaderKey::CostUsd,
    ];
    let json: serde_json::Value = serde_json::from_str(text).ok()?;
    let fields = json
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    let known = fields.filter_map(|(key, value)| {
        Some((
            HeaderKey::spelt(key).filter(|key| REPEATED.contains(key))?,
            value,
        ))
    });
    let header: String = known
        .map(|(key, value)| format!("{}: {value}\n", key.name()))
        .collect();
    Some(format!("---\n{header}---\n{text}"))
}

/// Whether the verdict is a field of a handoff page, in any language or layout. A page restates
/// its task before it gives a verdict; a review, and a header above a page, do not.
fn verdict_is_on_a_page(header: &DocumentHeader, text: &str) -> bool {
    let Some(line) = header.line_number(HeaderKey::Verdict) else {
        return false;
    };
    if header.has_handoff_heading && !header.has_key_above_body(HeaderKey::Verdict) {
        return true;
    }
    let page = Handoff::parse(text);
    [HandoffField::Purpose, HandoffField::DoneWhen]
        .into_iter()
        .all(|field| page.field_rows(field).any(|row| row.line < line))
}
