//! Finds the title that a deliverable gives itself.

use super::passages::words_start;
use super::{TextFormat, format_of};
use crate::base::digest::ManifestRole;
use crate::base::text::truncate_chars;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::handoff::{Handoff, HandoffField};
use crate::document::header::{DocumentHeader, HeaderKey};

const MAX_TITLE_CHARS: usize = 100;
/// What a letter puts before its subject.
const SUBJECT_LABELS: [&str; 2] = ["subject", "제목"];

/// Returns the deliverable's `title` field, or its first line if that is a heading or a letter's
/// subject. A greeting or a first sentence is no title, and neither is a handoff page's heading.
pub fn deliverable_title(detail: &AttemptDetail) -> Option<String> {
    let file = detail.bundle.deliverable()?;
    let is_proposal = detail.item.attempt.proposal().is_some();
    if file.listed.role != ManifestRole::Artifact || file.listed.is_diff() || is_proposal {
        return None;
    }
    let text = file.text.as_deref()?;
    let header = DocumentHeader::parse(text);
    let title = match header.text(HeaderKey::Title) {
        Some(title) => title,
        None if Handoff::parse(text).is_filled(HandoffField::DoneWhen) => return None,
        None => {
            let body = header.body();
            let first_line = body.lines().find(|line| !line.trim().is_empty())?.trim();
            title_in_line(first_line, format_of(file))?
        }
    };
    Some(truncate_chars(title.trim(), MAX_TITLE_CHARS)).filter(|title| !title.is_empty())
}

fn title_in_line(line: &str, format: TextFormat) -> Option<String> {
    let words = line[words_start(line)..].replace(['*', '`'], "");
    if let Some((label, subject)) = words.split_once(':')
        && SUBJECT_LABELS.contains(&label.trim().to_lowercase().as_str())
    {
        return Some(subject.to_owned());
    }
    let is_title = match format {
        // In a script, a line that starts with `#` is a comment.
        TextFormat::Plain => false,
        TextFormat::Markdown => {
            line.starts_with('#') || (line.starts_with("**") && line.ends_with("**"))
        }
        TextFormat::Rendition => !line.starts_with('|') && !line.ends_with(['.', ',']),
    };
    if is_title { Some(words) } else { None }
}
