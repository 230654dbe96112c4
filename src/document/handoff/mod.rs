//! The handoff page and the YAML handoff packet.
//!
//! Models lay a page out in many ways, so the readers reduce both forms to rows of text, each with
//! its line and its field. What the rows claim is the gate's business.

pub mod lines;
mod packet;
mod page;
mod write;

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

use super::header::{DocumentHeader, line};
use crate::base::phrase::{Lang, say};
use crate::base::vocabulary::{fold_spelling, vocabulary};

pub use write::{HandoffCitation, HandoffPage};

vocabulary! {
    HandoffField in "field" {
        Purpose = "purpose", Input = "input", Scope = "scope", Forbidden = "forbidden", DoneWhen = "done_when",
        Summary = "summary", Evidence = "evidence", Verdict = "verdict", OpenQuestions = "open_questions",
        NextAction = "next_action",
    }
}

/// A page or a packet as it was read.
#[derive(Debug, Default)]
pub struct Handoff {
    /// The whole document, for what its rows leave out, such as the numbers of a source list.
    pub text: String,
    pub format: HandoffFormat,
    pub rows: Vec<HandoffRow>,
    /// The fields whose labels are there, filled or not.
    pub labelled_fields: BTreeSet<HandoffField>,
    /// The `verdict` of the frontmatter.
    pub header_verdict: Option<String>,
    /// Of a packet, in order.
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
    /// A packet that is not YAML. Its rows are those of a page.
    BrokenPacket {
        line: usize,
        cause: String,
    },
}

/// A list item, a table row or a paragraph, without its marker or its field's label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HandoffRow {
    pub line: usize,
    pub field: Option<HandoffField>,
    pub text: String,
    /// A row belongs to the nearest earlier row of less depth.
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
    pub fn parse(text: &str) -> Self {
        let page = page::parse_handoff_page(text);
        let handoff = match packet::parse_packet(text) {
            // A page may quote a packet; only a page with few fields of its own is one.
            Some(_) if page.labelled_fields.contains(&HandoffField::DoneWhen) => page,
            Some(Ok(packet)) => Self {
                header_verdict: page.header_verdict,
                ..packet
            },
            Some(Err(form)) => Self {
                format: form,
                ..page
            },
            None => page,
        };
        Self {
            text: text.to_owned(),
            ..handoff
        }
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

    pub fn is_filled(&self, field: HandoffField) -> bool {
        self.field_rows(field).any(|row| {
            let (text, folded) = (row.text.trim(), fold_spelling(&row.text));
            let slot = text.starts_with('←')
                || text.starts_with('<') && text.ends_with('>') && !text.contains(':');
            let dash = field == HandoffField::OpenQuestions && matches!(text, "-" | "–" | "—");
            dash || !slot
                && folded.contains(char::is_alphanumeric)
                && !LABELS.placeholders.contains(&folded)
        })
    }
}

/// A response as the next step is given it: without its header, and without a section that only repeats the task.
pub fn response_for_next_step(response: &str) -> String {
    let answer = DocumentHeader::parse(response).answer_text();
    if !Handoff::parse(&answer)
        .labelled_fields
        .contains(&HandoffField::DoneWhen)
    {
        return answer;
    }
    let titles = [Lang::En, Lang::Ko].map(|lang| say!("handoff.task").text(lang));
    let headings = || {
        answer
            .lines()
            .enumerate()
            .filter_map(|(at, text)| Some((at, line::heading_text(text)?)))
    };
    let start = headings()
        .find(|(_, title)| titles.iter().any(|known| known == title))
        .map(|(at, _)| at);
    let end = start.and_then(|start| headings().map(|(at, _)| at).find(|at| *at > start));
    let repeated = start.zip(end).map_or(0..0, |(start, end)| start..end);
    let kept = answer
        .lines()
        .enumerate()
        .filter(|(at, _)| !repeated.contains(at));
    kept.map(|(_, text)| text).collect::<Vec<_>>().join("\n")
}

#[derive(Deserialize)]
struct HandoffLabels {
    header_keys: FoldedWordSet,
    sections: FoldedWordSet,
    placeholders: FoldedWordSet,
    remarks: FoldedWordSet,
    index_columns: FoldedWordSet,
    label_suffixes: FoldedWordSet,
    labels: LabelSpellings<HandoffField>,
    packet: LabelSpellings<HandoffField>,
    packet_aside: LabelSpellings<PacketExtraKey>,
    packet_item: LabelSpellings<CitationKey>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CitationKey {
    Source,
    Line,
    /// The end of a range of lines.
    Last,
}

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
struct FoldedWordSet(BTreeSet<String>);

impl From<Vec<String>> for FoldedWordSet {
    fn from(words: Vec<String>) -> Self {
        Self(words.iter().map(|word| fold_spelling(word)).collect())
    }
}

impl FoldedWordSet {
    fn contains(&self, folded: &str) -> bool {
        self.0.contains(folded)
    }
}

#[derive(Deserialize)]
#[serde(
    from = "HashMap<T, Vec<String>>",
    bound = "T: Copy + Eq + std::hash::Hash + Deserialize<'de>"
)]
struct LabelSpellings<T>(HashMap<String, T>);

impl<T: Copy> From<HashMap<T, Vec<String>>> for LabelSpellings<T> {
    fn from(groups: HashMap<T, Vec<String>>) -> Self {
        Self(
            groups
                .iter()
                .flat_map(|(meaning, words)| {
                    words.iter().map(|word| (fold_spelling(word), *meaning))
                })
                .collect(),
        )
    }
}

impl<T: Copy> LabelSpellings<T> {
    fn meaning(&self, text: &str) -> Option<T> {
        self.0.get(&fold_spelling(text)).copied()
    }
}

static LABELS: LazyLock<HandoffLabels> = LazyLock::new(|| {
    crate::base::assets::parse_embedded_toml(include_str!("../../../assets/gate/page.toml"))
});

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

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
