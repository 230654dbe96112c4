//! Turns a model's reply into a response.
//!
//! The reply stays as the model wrote it, below frontmatter that Sophie adds. A reply may be made
//! of several pieces, and a header is read only at the top. So [`ReplyCautions`] collects the most
//! cautious thing that any piece has said, and the frontmatter repeats it.

use super::header::{AUTHOR_MODEL, DocumentHeader, HeaderKey, line};
use super::response;
use crate::base::text::code_fence_marker;
use crate::base::vocabulary::{GateResult, ParsedWord, Status, Verdict, Vocabulary};

/// A reply's own frontmatter is meant for Sophie if it has one of these keys. Any other
/// frontmatter, such as that of a blog post, is part of the answer.
const RESPONSE_KEYS: [HeaderKey; 6] = [
    HeaderKey::Status,
    HeaderKey::Verdict,
    HeaderKey::Artifacts,
    HeaderKey::ApprovalRequired,
    HeaderKey::ApprovalRequiredItems,
    HeaderKey::OpenQuestions,
];

/// Returns the reply below frontmatter that marks it as a model's. `cautions` are those of the
/// pieces that the reply was made of.
pub fn reply_to_response(reply: &str, mut cautions: ReplyCautions) -> String {
    let wrapped_json = response::wrap_json_answer(reply);
    let text = wrapped_json.as_deref().unwrap_or(reply);
    cautions.add_piece(text);

    let header = DocumentHeader::parse_reply(text);
    let mut changes = cautions.into_header_changes(&header);

    let has_response_frontmatter = wrapped_json.is_some()
        || RESPONSE_KEYS
            .iter()
            .any(|key| header.raw_frontmatter_value(*key).is_some());
    if !has_response_frontmatter {
        let frontmatter = DocumentHeader::parse("").render_with_changes(&changes);
        return format!("{frontmatter}{}\n", text.trim_end_matches('\n'));
    }

    // The model's frontmatter becomes the response's, so it loses the keys that are Sophie's own.
    for &key in HeaderKey::ALL {
        if !key.is_settable_by_model() && key != HeaderKey::Author {
            changes.push((key, None));
        }
    }
    header.render_with_changes(&changes)
}

/// What the pieces of a reply have said against taking it as finished work.
#[derive(Clone, Debug, Default)]
pub struct ReplyCautions {
    /// The most cautious status.
    status: Option<Status>,
    /// The most cautious verdict, as it was written.
    verdict: Option<String>,
    asks_for_approval: bool,
    /// The open questions of the last piece that had any.
    questions: Vec<String>,
}

impl ReplyCautions {
    pub fn add_piece(&mut self, piece: &str) {
        self.add_header(&DocumentHeader::parse_reply(piece));
        if let Some(inside) = inside_wrapping_fence(piece) {
            self.add_header(&DocumentHeader::parse_reply(inside));
        }
    }

    fn add_header(&mut self, header: &DocumentHeader) {
        let status = header.known_word(HeaderKey::Status);
        if status_caution(status) > status_caution(self.status) {
            self.status = status;
        }

        let verdict = header.text(HeaderKey::Verdict);
        if verdict_caution(verdict.as_deref()) > verdict_caution(self.verdict.as_deref()) {
            self.verdict = verdict;
        }

        self.asks_for_approval |= header.asks_for_approval();

        let questions = header.list(HeaderKey::OpenQuestions);
        if !questions.is_empty() {
            self.questions = questions;
        }
    }

    /// Returns the fields for the frontmatter above a reply with this `header`: the author, the
    /// status, and each caution that the header does not state itself.
    fn into_header_changes(self, header: &DocumentHeader) -> Vec<(HeaderKey, Option<String>)> {
        let mut changes = vec![(HeaderKey::Author, Some(AUTHOR_MODEL.to_owned()))];

        let mut status = header.word::<Status>(HeaderKey::Status);
        let known_status = status.as_ref().and_then(ParsedWord::known);
        if status_caution(self.status) > status_caution(known_status) {
            status = self.status.map(ParsedWord::Known);
        }
        if let Some(status) = status {
            changes.push((HeaderKey::Status, Some(status.name().to_owned())));
        }

        let verdict = header.text(HeaderKey::Verdict);
        if verdict_caution(self.verdict.as_deref()) > verdict_caution(verdict.as_deref()) {
            changes.push((HeaderKey::Verdict, self.verdict));
        }

        if self.asks_for_approval && !header.asks_for_approval() {
            changes.push((HeaderKey::ApprovalRequired, Some("true".to_owned())));
        }

        if !self.questions.is_empty() && header.list(HeaderKey::OpenQuestions).is_empty() {
            let json_list = serde_json::Value::from(self.questions).to_string();
            changes.push((HeaderKey::OpenQuestions, Some(json_list)));
        }
        changes
    }
}

/// Ranks a status. A higher rank is more cautious.
fn status_caution(status: Option<Status>) -> u8 {
    match status {
        None | Some(Status::Done) => 0,
        Some(Status::Partial) => 1,
        Some(Status::Failed) => 2,
        Some(Status::Blocked) => 3,
    }
}

/// Ranks a verdict, be it a reviewer's or the worker's own. A higher rank is more cautious.
fn verdict_caution(verdict: Option<&str>) -> u8 {
    let Some(verdict) = verdict else {
        return 0;
    };
    match (
        Verdict::from_text_with_remark(verdict),
        GateResult::from_text_with_remark(verdict),
    ) {
        (Some(Verdict::Escalate), _) | (_, Some(GateResult::Exit)) => 3,
        (Some(Verdict::Hold), _) | (_, Some(GateResult::AskBack)) => 2,
        (Some(Verdict::ReviseRequired), _) | (_, Some(GateResult::Rework)) => 1,
        _ => 0,
    }
}

/// Whether the text opens as a request tells an answer to: with a status or a verdict.
pub fn opens_as_answer(text: &str) -> bool {
    opening_key(text).is_some()
}

/// Returns the key of the first line with words, if that line is a known status or verdict, such
/// as `status: done` or `**Verdict:** hold`. A list item, a table row or a quotation is neither.
pub fn opening_key(text: &str) -> Option<HeaderKey> {
    let first = text.lines().find(|line| {
        code_fence_marker(line.trim()).is_none() && line.contains(char::is_alphanumeric)
    })?;
    if line::list_item_text(first).is_some() || first.trim_start().starts_with(['|', '>']) {
        return None;
    }

    let key_line = line::parse_key_value(first)?;
    let key = HeaderKey::from_spelling(key_line.label)?;
    let value = line::parse_scalar(key_line.value, true);
    let is_known = match key {
        HeaderKey::Status => Status::from_text_with_remark(&value).is_some(),
        HeaderKey::Verdict => {
            Verdict::from_text_with_remark(&value).is_some()
                || GateResult::from_text_with_remark(&value).is_some()
        }
        _ => false,
    };
    if is_known { Some(key) } else { None }
}

/// Returns the text after an opening fence such as `~~~markdown`, if the model has put its answer,
/// or the answer's header, in a code block.
fn inside_wrapping_fence(reply: &str) -> Option<&str> {
    let (first, rest) = reply.trim_start().split_once('\n')?;
    if code_fence_marker(first.trim()).is_some() {
        let wraps_answer = is_markdown_fence(first) || opens_as_answer(rest);
        return if wraps_answer { Some(rest) } else { None };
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
    let Some(fence) = code_fence_marker(line) else {
        return false;
    };
    let language = line[fence.len()..].trim();
    matches!(language, "markdown" | "md")
}
