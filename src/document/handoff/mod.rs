//! Reads and writes a handoff: a response in a fixed form, with a summary and cited claims.
//!
//! A handoff is a Markdown *page*, with lines such as `- Summary: Tickets fell`, or a YAML *packet*
//! under `handoff_packet:`. Models lay both out in many ways, so [`Handoff::parse`] reduces either
//! form to a list of [`HandoffRow`]s, each with its line and its [`HandoffField`]. Checking what
//! the rows claim is the evidence gate's job.
//!
//! - `lines.rs` classifies each line of Markdown as a heading, an item, code and so on.
//! - `labels.rs` recognises the label that opens a field, in the spellings of `words.rs`.
//! - `page.rs` assigns a page's lines to fields.
//! - `packet.rs` reads a packet into the same rows.
//! - `write.rs` writes a page, for the built-in `extract` runner.

mod labels;
pub mod lines;
mod packet;
mod page;
mod words;
mod write;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Deserialize;

use super::header::{DocumentHeader, line};
use crate::base::phrase::{Lang, say};
use crate::base::vocabulary::{fold_spelling, vocabulary};
use words::HANDOFF_WORDS;

pub use write::{HandoffCitation, HandoffPage};

vocabulary! {
    /// The fields of a page. The first five restate the task, and the others give the result.
    HandoffField in "field" {
        Purpose = "purpose",
        Input = "input",
        Scope = "scope",
        Forbidden = "forbidden",
        DoneWhen = "done_when",
        Summary = "summary",
        Evidence = "evidence",
        Verdict = "verdict",
        OpenQuestions = "open_questions",
        NextAction = "next_action",
    }
}

/// A parsed page or packet.
#[derive(Debug, Default)]
pub struct Handoff {
    /// The whole document. It has what the rows leave out, such as the numbers of a source list.
    pub text: String,
    pub format: HandoffFormat,
    pub rows: Vec<HandoffRow>,
    /// The fields whose labels are present, whether or not they are filled.
    pub labelled_fields: BTreeSet<HandoffField>,
    /// The `verdict` of the frontmatter.
    pub header_verdict: Option<String>,
    /// The values of a packet's extra keys, in the order in which they are written.
    pub packet_extras: Vec<(PacketExtraKey, String)>,
}

/// The keys of a packet that the gate does not check, and that are passed on as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PacketExtraKey {
    Assumptions,
    Recommendations,
    RiskFlags,
    RelatedDocs,
    CustomerContext,
    Commands,
    TestResults,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum HandoffFormat {
    #[default]
    Page,
    Packet,
    /// The text has a packet that is not valid YAML, so its rows were read as those of a page.
    BrokenPacket {
        line: usize,
        cause: String,
    },
}

/// A list item, a table row or a paragraph, without its marker or its field's label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandoffRow {
    /// The number of the row's first line, counted from 1.
    pub line: usize,
    pub field: Option<HandoffField>,
    pub text: String,
    /// A row is nested in the nearest earlier row of less depth. Text beside a label has depth 0.
    pub depth: usize,
    pub style: HandoffRowStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandoffRowStyle {
    Prose,
    Heading,
    Quoted,
    Code,
}

impl Handoff {
    /// Reads any text. Text that is neither a page nor a packet gives rows without a field.
    pub fn parse(text: &str) -> Self {
        let mut handoff = page::parse_page(text);

        // A full page may quote a packet, and is still a page.
        if !handoff.restates_task() {
            match packet::parse_packet(text) {
                Some(Ok(packet)) => {
                    handoff = Self {
                        header_verdict: handoff.header_verdict,
                        ..packet
                    };
                }
                Some(Err(broken_format)) => handoff.format = broken_format,
                None => {}
            }
        }
        handoff.text = text.to_owned();
        handoff
    }

    pub fn field_rows(&self, field: HandoffField) -> impl Iterator<Item = &HandoffRow> {
        self.rows.iter().filter(move |row| row.field == Some(field))
    }

    pub fn packet_extra_values(&self, wanted: PacketExtraKey) -> impl Iterator<Item = String> {
        self.packet_extras
            .iter()
            .filter(move |(key, _)| *key == wanted)
            .map(|(_, text)| text.clone())
    }

    /// Whether the field has a row that is more than a placeholder.
    pub fn is_filled(&self, field: HandoffField) -> bool {
        self.field_rows(field).any(|row| {
            let text = row.text.trim();
            let says_no_questions =
                field == HandoffField::OpenQuestions && matches!(text, "-" | "–" | "—");
            says_no_questions || !is_placeholder(text)
        })
    }

    /// Whether the text restates its task, as only a full page does.
    fn restates_task(&self) -> bool {
        self.labelled_fields.contains(&HandoffField::DoneWhen)
    }
}

/// Whether `text` only marks where content should go: `TBD`, `...`, `<one line>` or `← path:line`.
fn is_placeholder(text: &str) -> bool {
    // With a colon, text in angle brackets may be a link: `<https://example.com>`.
    let is_template_slot = text.starts_with('<') && text.ends_with('>') && !text.contains(':');
    if is_template_slot || text.starts_with('←') {
        return true;
    }
    let folded = fold_spelling(text);
    !folded.contains(char::is_alphanumeric) || HANDOFF_WORDS.placeholders.contains(&folded)
}

/// Returns a response as the next step is given it: without its header, and without the "From
/// task" section, which only repeats the task.
pub fn response_for_next_step(response: &str) -> String {
    let answer = DocumentHeader::parse(response).answer_text();
    if !Handoff::parse(&answer).restates_task() {
        return answer;
    }

    let mut lines: Vec<&str> = answer.lines().collect();
    if let Some(section) = find_task_section(&lines) {
        lines.drain(section);
    }
    lines.join("\n")
}

/// Returns the lines from the "From task" heading up to the next heading, if there are both.
fn find_task_section(lines: &[&str]) -> Option<Range<usize>> {
    let titles = [Lang::En, Lang::Ko].map(|lang| say!("handoff.task").text(lang));
    let start = lines.iter().position(|text| {
        line::heading_text(text).is_some_and(|heading| titles.iter().any(|title| title == heading))
    })?;
    let end = (start + 1..lines.len()).find(|&index| line::heading_text(lines[index]).is_some())?;
    Some(start..end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn the_style_of_a_label_does_not_change_its_field(
            marker in prop::sample::select(vec!["", "- ", "* ", "3. ", "### ", "  - "]),
            bold in prop::sample::select(vec!["", "**", "__", "`"]),
            label in prop::sample::select(vec!["Done when", "DONE-WHEN", "완료조건", "완료 조건 (필수)", "완료조건 / Done when"]),
            colon_inside in any::<bool>(),
            text in "[a-z가-힣]{3,8} [0-9]{1,3}",
        ) {
            let label = if colon_inside { format!("{bold}{label}:{bold}") } else { format!("{bold}{label}{bold}:") };
            let handoff = Handoff::parse(&format!("Hello!\n\n{marker}{label} {text}\n"));
            let rows: Vec<_> = handoff.field_rows(HandoffField::DoneWhen).map(|row| (row.line, &row.text)).collect();
            prop_assert_eq!(rows, [(3, &text)]);
        }

        #[test]
        fn every_row_of_any_text_is_on_one_of_its_lines(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "\n", "\n", " ", "    ", "- ", "|", "---", "```", "#", ">", ":", "**", "(", ")", "요약", "verdict", "1.",
                "handoff_packet:", "facts:", "[", "\"", "é",
            ]), 0..40),
        ) {
            let text = pieces.concat();
            let lines = 1..=text.lines().count();
            prop_assert!(Handoff::parse(&text).rows.iter().all(|row| lines.contains(&row.line)));
        }
    }
}
