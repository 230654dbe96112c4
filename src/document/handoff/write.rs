//! Writes a handoff page in such a way that the reader gets the same fields back.

use super::HandoffField;
use crate::base::phrase::{Lang, say};
use crate::base::vocabulary::{GateResult, Vocabulary};

/// This many characters of a file's name are enough to show its extension.
const NAME_ENDING_CHARS: usize = 12;
/// In a citation, the line number comes within this many characters of the file's name.
const LINE_NUMBER_DISTANCE: usize = 8;

/// The content of a page that is to be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandoffPage {
    pub title: String,
    pub purpose: String,
    pub input: Vec<String>,
    pub scope: String,
    pub forbidden: Vec<String>,
    pub done_when: Vec<String>,
    pub summary: Vec<String>,
    pub evidence: Vec<HandoffCitation>,
    pub verdict: GateResult,
    pub open_questions: Vec<String>,
    pub next_action: String,
}

/// A row of the evidence, which is written as `claim ← path:line`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandoffCitation {
    pub claim: String,
    pub path: String,
    pub line: usize,
}

impl HandoffPage {
    pub fn to_markdown(&self, lang: Lang) -> String {
        let title = say!("handoff.title", title = escape(&self.title)).text(lang);
        let citations = self.evidence.iter().map(HandoffCitation::to_row).collect();
        let verdict = self.verdict.label().text(lang);
        let field = |field, rows| render_field(field, rows, lang);

        let mut page = format!("# {title}\n\n");
        page += &format!("## {}\n", say!("handoff.task").text(lang));
        page += &field(HandoffField::Purpose, vec![escape(&self.purpose)]);
        page += &field(HandoffField::Input, escape_all(&self.input));
        page += &field(HandoffField::Scope, vec![escape(&self.scope)]);
        page += &field(HandoffField::Forbidden, escape_all(&self.forbidden));
        page += &field(HandoffField::DoneWhen, escape_all(&self.done_when));

        page += &format!("\n## {}\n", say!("handoff.result").text(lang));
        page += &field(HandoffField::Summary, escape_all(&self.summary));
        page += &field(HandoffField::Evidence, citations);
        page += &field(HandoffField::Verdict, vec![verdict]);
        page += &field(
            HandoffField::OpenQuestions,
            escape_all(&self.open_questions),
        );
        page += &field(HandoffField::NextAction, vec![escape(&self.next_action)]);
        page
    }
}

impl HandoffCitation {
    fn to_row(&self) -> String {
        let claim = escape(&self.claim);
        let location = format!("{}:{}", self.path.replace('\n', " "), self.line);
        let is_plain_path = self
            .path
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-".contains(c));
        if is_plain_path {
            format!("{claim} ← {location}")
        } else {
            format!("{claim} ← `{location}`")
        }
    }
}

/// Renders a field as a list item. A field without rows says "None", so that it counts as filled.
fn render_field(field: HandoffField, mut rows: Vec<String>, lang: Lang) -> String {
    let label = field.label().text(lang);
    rows.retain(|row| !row.is_empty());
    match rows.as_slice() {
        [] => format!("- {label}: {}\n", say!("handoff.none").text(lang)),
        [only] if field != HandoffField::Evidence => format!("- {label}: {only}\n"),
        _ => format!("- {label}:\n  - {}\n", rows.join("\n  - ")),
    }
}

fn escape_all(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| escape(text)).collect()
}

/// Returns `text` as one line that cannot pass for a citation, a comment or a code fence, even if
/// it was copied from a source. Marks give way to look-alikes: `a.md:3` becomes `a.md﹕3`.
fn escape(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line = words
        .join(" ")
        .replace(['←', '⟵', '⬅'], "⇠")
        .replace("<-", "＜-")
        .replace("<!--", "＜!--")
        .replace("<br", "＜br");
    let line = line.trim_start_matches(['`', '~']);

    let mut escaped = String::new();
    for (offset, c) in line.char_indices() {
        if let Some(look_alike) = citation_mark_look_alike(c)
            && has_digit_near_start(&line[offset + c.len_utf8()..])
            && ends_with_file_name(&line[..offset])
        {
            escaped.push(look_alike);
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Returns the look-alike of a mark that can join a file's name to a line number. The gate reads a
/// look-alike as the plain mark in a value, but never in a citation.
fn citation_mark_look_alike(mark: char) -> Option<char> {
    match mark {
        ':' => Some('﹕'),
        '#' => Some('＃'),
        '(' => Some('（'),
        ' ' => Some('\u{a0}'),
        _ => None,
    }
}

fn has_digit_near_start(text: &str) -> bool {
    text.chars()
        .take(LINE_NUMBER_DISTANCE)
        .any(|c| c.is_ascii_digit())
}

/// Whether `text` ends like `notes.md`, `**notes.md**` or `notes.md의`.
fn ends_with_file_name(text: &str) -> bool {
    let text = text.trim_end_matches(['`', '*', ',', '의']);
    let has_dot = text
        .chars()
        .rev()
        .take(NAME_ENDING_CHARS)
        .take_while(|&c| c.is_ascii_alphanumeric() || c == '.')
        .any(|c| c == '.');
    has_dot && text.ends_with(|c: char| c.is_ascii_alphabetic())
}
