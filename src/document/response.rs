//! A response: the Markdown file in which a worker answers a request.
//!
//! A response needs a line such as `status: done` or `verdict: pass`, and its other keys are
//! optional. A verdict is either a review of another agent's work or the worker's check of its
//! own. [`Response::verdict`] and [`Response::self_check_result`] tell the two apart.

use arcstr::ArcStr;
use serde_json::Value;
use thin_vec::ThinVec;

use super::handoff::{Handoff, HandoffField};
use super::header::{DocumentHeader, HeaderKey, PathEntry};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::say;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{GateResult, ParsedWord, Risk, Status, Verdict, Vocabulary};

/// One attempt may have this many artifacts, whether it lists them or has them in its folder.
pub const MAX_ARTIFACTS: usize = 10_000;
/// A list in a header is cut to this many entries for display. The file still has the rest.
const MAX_LIST_ENTRIES: usize = 20;
const MAX_ENTRY_CHARS: usize = 300;
const MAX_SESSION_ID_CHARS: usize = 200;

/// The keys of a JSON answer that are copied to the frontmatter above it.
const JSON_ANSWER_KEYS: [HeaderKey; 12] = [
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

/// What a response's header says.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub request_id: Option<RequestId>,
    pub agent: Option<AgentName>,
    pub status: Option<ParsedWord<Status>>,
    /// The `verdict` field, read as a reviewer's word.
    verdict: Option<ParsedWord<Verdict>>,
    /// The same field, if it can be the worker's check of its own work.
    self_check: Option<GateResult>,
    pub artifacts: ThinVec<PathEntry>,
    /// The listed folders whose files are among the artifacts. Only Sophie writes this key.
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

        let status = header.word(HeaderKey::Status);
        let verdict = header.word(HeaderKey::Verdict);
        if status.is_none() && verdict.is_none() {
            let cause = if text.trim().is_empty() {
                say!("problem.empty")
            } else {
                say!("problem.no_status")
            };
            return Err(cause.into());
        }

        let artifacts = read_artifacts(&header)?;
        let approval_items = shortened_list(&header, HeaderKey::ApprovalRequiredItems);
        Ok(Self {
            request_id: header.parse_value(HeaderKey::RequestId, RequestId::new)?,
            agent: header
                .text(HeaderKey::Agent)
                .and_then(|text| AgentName::new(&text).ok()),
            status,
            verdict,
            self_check: read_self_check(&header, text),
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
            questions: shortened_list(&header, HeaderKey::OpenQuestions),
            session_id: header
                .text(HeaderKey::SessionId)
                .map(|text| truncate_chars(&text, MAX_SESSION_ID_CHARS).into()),
            risk: header.known_word(HeaderKey::RiskLevel),
            title: header.title().map(Into::into),
            sample: header.flag(HeaderKey::Sample),
        })
    }

    pub fn has_status(&self, status: Status) -> bool {
        self.status == Some(ParsedWord::Known(status))
    }

    /// Returns what the worker found when it checked its own work. If `author` is a reviewer, a
    /// word that a review can give is a review, even on a handoff page.
    pub fn self_check_result(&self, author: Option<&AgentName>) -> Option<GateResult> {
        let result = self.self_check?;
        if author.is_some_and(AgentName::is_reviewer) && !is_only_for_self_check(result) {
            return None;
        }
        Some(result)
    }

    /// Returns the reviewer's verdict. A worker that passes its own page has reviewed nothing.
    pub fn verdict(&self, author: Option<&AgentName>) -> Option<&ParsedWord<Verdict>> {
        if self.self_check_result(author).is_some() {
            return None;
        }
        self.verdict.as_ref()
    }
}

/// Returns a JSON answer such as `{"status": "done"}` unchanged, below frontmatter that repeats
/// its header keys. Returns `None` if `text` is not JSON.
pub fn wrap_json_answer(text: &str) -> Option<String> {
    let json: Value = serde_json::from_str(text).ok()?;

    let mut frontmatter = String::new();
    if let Value::Object(fields) = &json {
        for (name, value) in fields {
            if !value.is_null()
                && let Some(key) = HeaderKey::from_spelling(name)
                && JSON_ANSWER_KEYS.contains(&key)
            {
                frontmatter += &format!("{}: {value}\n", key.name());
            }
        }
    }
    Some(format!("---\n{frontmatter}---\n{text}"))
}

fn read_artifacts(header: &DocumentHeader) -> Result<Vec<PathEntry>, ParseError> {
    let entries = header.path_entries(HeaderKey::Artifacts);
    let count: usize = entries.iter().map(PathEntry::name_count).sum();
    if count > MAX_ARTIFACTS {
        let cause = say!("problem.many_artifacts", most = MAX_ARTIFACTS);
        return Err(header.error_at(HeaderKey::Artifacts, cause));
    }
    Ok(entries)
}

fn shortened_list(header: &DocumentHeader, key: HeaderKey) -> ThinVec<String> {
    header
        .list(key)
        .iter()
        .take(MAX_LIST_ENTRIES)
        .map(|entry| truncate_chars(entry, MAX_ENTRY_CHARS))
        .collect()
}

/// Reads the verdict as the worker's check of its own work. It is one if no review has that word,
/// or if it is on a handoff page that names no reviewer.
fn read_self_check(header: &DocumentHeader, text: &str) -> Option<GateResult> {
    let result = header.known_word(HeaderKey::Verdict)?;
    if is_only_for_self_check(result) {
        return Some(result);
    }
    if header.text(HeaderKey::Reviewer).is_none() && is_verdict_on_handoff_page(header, text) {
        return Some(result);
    }
    None
}

/// Whether `result` is a word that no review gives.
fn is_only_for_self_check(result: GateResult) -> bool {
    matches!(result, GateResult::AskBack | GateResult::Exit)
}

/// Whether the verdict is a field of a handoff page, in any language or layout. A page restates
/// its task before it gives a verdict. A review does not, and nor does a header above a page.
fn is_verdict_on_handoff_page(header: &DocumentHeader, text: &str) -> bool {
    let Some(verdict_line) = header.line_number(HeaderKey::Verdict) else {
        return false;
    };
    if header.has_handoff_heading && !header.has_key_above_body(HeaderKey::Verdict) {
        return true;
    }

    let page = Handoff::parse(text);
    let is_above_verdict = |field| page.field_rows(field).any(|row| row.line < verdict_line);
    is_above_verdict(HandoffField::Purpose) && is_above_verdict(HandoffField::DoneWhen)
}
