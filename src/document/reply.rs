//! A model's reply as a response.
//!
//! The reply stays as the model wrote it, below frontmatter of Sophie's. A reply may be made of several pieces, and a
//! header is read only at its top, so the frontmatter repeats the most cautious thing that any piece has said.

use super::header::{AUTHOR_MODEL, DocumentHeader, HeaderKey, line};
use super::response;
use crate::base::text::code_fence_marker;
use crate::base::vocabulary::{GateResult, ParsedWord, Status, Verdict, Vocabulary};

/// A reply's own frontmatter is meant for Sophie if it has one of these. Any other is part of the answer.
const HEADER_KEYS: [HeaderKey; 6] = [
    HeaderKey::Status,
    HeaderKey::Verdict,
    HeaderKey::Artifacts,
    HeaderKey::ApprovalRequired,
    HeaderKey::ApprovalRequiredItems,
    HeaderKey::OpenQuestions,
];

/// What the pieces of an answer have said against taking it as finished work.
#[derive(Clone, Debug, Default)]
pub struct ReplyCautions {
    status: Option<Status>,
    verdict: Option<String>,
    wants_approval: bool,
    questions: Vec<String>,
}

impl ReplyCautions {
    pub fn add_piece(&mut self, piece: &str) {
        self.note_header(&DocumentHeader::parse_reply(piece));
        if let Some(inside) = inside_wrapping_fence(piece) {
            self.note_header(&DocumentHeader::parse_reply(inside));
        }
    }

    fn note_header(&mut self, header: &DocumentHeader) {
        let status = header
            .word::<Status>(HeaderKey::Status)
            .and_then(|word| word.known());
        if status_caution(status) > status_caution(self.status) {
            self.status = status;
        }
        let verdict = header.text(HeaderKey::Verdict);
        if verdict_caution(verdict.as_deref()) > verdict_caution(self.verdict.as_deref()) {
            self.verdict = verdict;
        }
        self.wants_approval |= wants_approval(header);
        let questions = header.list(HeaderKey::OpenQuestions);
        if !questions.is_empty() {
            self.questions = questions;
        }
    }

    /// The fields that the frontmatter above `header` needs.
    fn fields(self, header: &DocumentHeader) -> Vec<(HeaderKey, Option<String>)> {
        let mut fields = vec![(HeaderKey::Author, Some(AUTHOR_MODEL.to_owned()))];
        let mut status = header.word::<Status>(HeaderKey::Status);
        if status_caution(self.status) > status_caution(status.as_ref().and_then(ParsedWord::known))
        {
            status = self.status.map(ParsedWord::Known);
        }
        if let Some(status) = status {
            fields.push((HeaderKey::Status, Some(status.name().to_owned())));
        }
        if verdict_caution(self.verdict.as_deref())
            > verdict_caution(header.text(HeaderKey::Verdict).as_deref())
        {
            fields.push((HeaderKey::Verdict, self.verdict));
        }
        if self.wants_approval && !wants_approval(header) {
            fields.push((HeaderKey::ApprovalRequired, Some("true".to_owned())));
        }
        if !self.questions.is_empty() && header.list(HeaderKey::OpenQuestions).is_empty() {
            fields.push((
                HeaderKey::OpenQuestions,
                Some(serde_json::Value::from(self.questions).to_string()),
            ));
        }
        fields
    }
}

fn wants_approval(header: &DocumentHeader) -> bool {
    header.flag(HeaderKey::ApprovalRequired)
        || !header.list(HeaderKey::ApprovalRequiredItems).is_empty()
}

fn status_caution(status: Option<Status>) -> u8 {
    match status {
        None | Some(Status::Done) => 0,
        Some(Status::Partial) => 1,
        Some(Status::Failed) => 2,
        Some(Status::Blocked) => 3,
    }
}

fn verdict_caution(verdict: Option<&str>) -> u8 {
    match (
        verdict.and_then(Verdict::read),
        verdict.and_then(GateResult::read),
    ) {
        (Some(Verdict::Escalate), _) | (_, Some(GateResult::Exit)) => 3,
        (Some(Verdict::Hold), _) | (_, Some(GateResult::AskBack)) => 2,
        (Some(Verdict::ReviseRequired), _) | (_, Some(GateResult::Rework)) => 1,
        _ => 0,
    }
}

/// The reply below frontmatter that marks it as a model's. `cautions` are those of its pieces.
pub fn reply_to_response(reply: &str, mut cautions: ReplyCautions) -> String {
    let from_json = response::wrap_json_answer(reply);
    let text = from_json.as_deref().unwrap_or(reply);
    cautions.add_piece(text);
    let header = DocumentHeader::parse_reply(text);
    let mut fields = cautions.fields(&header);
    if from_json.is_none()
        && HEADER_KEYS
            .iter()
            .all(|key| header.raw_frontmatter_value(*key).is_none())
    {
        return DocumentHeader::parse("").render_with_changes(&fields)
            + text.trim_end_matches('\n')
            + "\n";
    }
    let reserved = HeaderKey::ALL
        .iter()
        .filter(|key| !key.is_settable_by_model() && **key != HeaderKey::Author);
    fields.extend(reserved.map(|key| (*key, None)));
    header.render_with_changes(&fields)
}

/// Whether the text opens as a request tells an answer to: with a status or a verdict.
pub fn opens_as_answer(text: &str) -> bool {
    opening_key(text).is_some()
}

/// The key of the first line that has words, if that line is a known status or verdict and no item of a list.
pub fn opening_key(text: &str) -> Option<HeaderKey> {
    let first = text.lines().find(|line| {
        code_fence_marker(line.trim()).is_none() && line.contains(char::is_alphanumeric)
    })?;
    if line::list_item_text(first).is_some() || first.trim_start().starts_with(['|', '>']) {
        return None;
    }
    let pair = line::parse_key_value(first)?;
    let (key, value) = (
        HeaderKey::spelt(pair.label)?,
        line::parse_scalar(pair.value, true),
    );
    let is_known = match key {
        HeaderKey::Status => Status::read(&value).is_some(),
        HeaderKey::Verdict => Verdict::read(&value).is_some() || GateResult::read(&value).is_some(),
        _ => false,
    };
    if is_known { Some(key) } else { None }
}

/// The text after the opening of a code fence in which the model has put its answer, or the header of it.
fn inside_wrapping_fence(reply: &str) -> Option<&str> {
    let (first, rest) = reply.trim_start().split_once('\n')?;
    if code_fence_marker(first.trim()).is_some() {
        return if is_markdown_fence(first) || opens_as_answer(rest) {
            Some(rest)
        } else {
            None
        };
    }
    // One line of greeting may come before the fence.
    let (second, inside) = rest.trim_start().split_once('\n')?;
    if !opens_as_answer(first) && is_markdown_fence(second) && opens_as_answer(inside) {
        Some(inside)
    } else {
        None
    }
}

fn is_markdown_fence(line: &str) -> bool {
    let line = line.trim();
    code_fence_marker(line)
        .is_some_and(|fence| matches!(line[fence.len()..].trim(), "markdown" | "md"))
}
