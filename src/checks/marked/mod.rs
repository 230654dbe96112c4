//! An attempt's work as a person reads it: each text cut into passages, with the gate's claims and
//! marks at their places. The console and the HTML page both draw this.
//!
//! - This file picks the texts, and finds each claim in one of them.
//! - `passages.rs` cuts a text into sentences and lines.
//! - `markdown.rs` carries the marks and the passages through the Markdown parser.
//! - `title.rs` finds the title that the deliverable gives itself.

pub mod markdown;
mod passages;
mod title;

use std::collections::BTreeSet;
use std::ops::Range;

use super::attempt_detail::AttemptDetail;
use super::attempt_evidence::AttemptEvidence;
use crate::base::digest::ManifestRole;
use crate::base::phrase::{Phrase, say};
use crate::document::decision::{Passage, short_file_name};
use crate::document::header::DocumentHeader;
use crate::evidence::{Claim, ClaimMark, MarkedRange, TextPosition, locate_claims};
use crate::queue::bundle::BundleFile;

pub use title::deliverable_title;

/// Only this much of the beginning of a text is shown.
pub const MAX_SHOWN_BYTES: usize = 256 << 10;
/// Besides the deliverable, this many artifacts are shown for their doubts.
const MAX_OTHER_ARTIFACTS: usize = 8;
/// A claim of the agent's page is found in that page's text by this many of its first bytes.
const OPENING_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Markdown,
    /// A document's rendition. It is Markdown, except that its tables have no rule.
    Rendition,
    Plain,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MarkedText {
    pub heading: Phrase,
    pub text: String,
    pub format: TextFormat,
    /// Whether `text` is only the beginning.
    pub is_cut: bool,
    /// The wrong and the doubtful parts, in order.
    pub marks: Vec<MarkedRange>,
    pub passages: Vec<TextPassage>,
}

/// A passage, and where it lies in [`MarkedText::text`].
#[derive(Clone, Debug, PartialEq)]
pub struct TextPassage {
    pub passage: Passage,
    pub line: usize,
    /// The passage's bytes in that line.
    pub range: Range<usize>,
    /// The indices, among the evidence's claims, of those that the passage makes.
    pub claims: Vec<usize>,
}

/// A claim with its index among the evidence's claims.
type NumberedClaim = (usize, Claim);

/// Returns the texts to read, the deliverable first. Every wrong or doubtful claim is in one of
/// them: those that no file shows are listed in the last.
pub fn mark_work(detail: &AttemptDetail, evidence: Option<&AttemptEvidence>) -> Vec<MarkedText> {
    let claims = evidence.map_or(&[][..], AttemptEvidence::claims);
    let mut texts = Vec::new();
    let mut placed = BTreeSet::new();
    for file in files_to_read(detail, claims) {
        let mut text = match file.listed.role {
            ManifestRole::Artifact => mark_file(file, evidence, format_of(file)),
            _ => unmarked_response(file),
        };
        // The hub keeps an answer that is only words as a file, whose claims are those of the page.
        if text.claim_indices().next().is_none() {
            let found = find_page_claims(detail, claims, &text.text, &placed);
            text.place_claims(&found);
        }
        placed.extend(text.claim_indices());
        texts.push(text);
    }

    let mut unplaced = numbered_claims(claims, |claim| claim.mark() != ClaimMark::Ok);
    unplaced.retain(|(index, _)| !placed.contains(index));
    if !unplaced.is_empty() {
        texts.push(list_claims(unplaced));
    }
    texts
}

/// Marks one file, line for line as it is.
pub fn mark_file(
    file: &BundleFile,
    evidence: Option<&AttemptEvidence>,
    format: TextFormat,
) -> MarkedText {
    let name = &file.listed.name;
    let mut text = MarkedText::new(name, file.text.as_deref().unwrap_or_default(), format);
    text.is_cut |= file.is_truncated;
    let Some(evidence) = evidence else {
        return text;
    };
    let is_own = |claim: &Claim| claim.file.as_ref() == Some(name);
    text.place_claims(&numbered_claims(evidence.claims(), is_own));

    // An older record has no claims for a deliverable, and only lists its unsourced values.
    let mut artifacts = evidence.gate_record.artifacts.iter();
    if text.marks.is_empty()
        && let Some(artifact) = artifacts.find(|artifact| artifact.name == *name)
    {
        text.marks = artifact.unsourced.iter().map(MarkedRange::from).collect();
    }
    text
}

impl MarkedText {
    /// Returns a text with no claims.
    pub fn new(file: &str, whole_text: &str, format: TextFormat) -> Self {
        let text = &whole_text[..whole_text.floor_char_boundary(MAX_SHOWN_BYTES)];
        Self {
            heading: Phrase::verbatim(short_file_name(file)),
            passages: passages::split_into_passages(file, text, format),
            text: text.to_owned(),
            format,
            is_cut: text.len() < whole_text.len(),
            marks: Vec::new(),
        }
    }

    fn claim_indices(&self) -> impl Iterator<Item = usize> {
        self.passages
            .iter()
            .flat_map(|passage| passage.claims.iter().copied())
    }

    /// Gives each claim to the passage in which it stands, and adds its marks.
    fn place_claims(&mut self, claims: &[NumberedClaim]) {
        let (positions, marks) = locate_claims(&self.text, claims.iter().map(|(_, claim)| claim));
        self.marks.extend(marks);
        for ((index, _), position) in claims.iter().zip(positions) {
            if let Some(passage) = self.passage_at(position) {
                passage.claims.push(*index);
            }
        }
    }

    /// Returns the first passage of the position's line that does not end before it.
    fn passage_at(&mut self, position: TextPosition) -> Option<&mut TextPassage> {
        let index = self.passages.partition_point(|passage| {
            (passage.line, passage.range.end) <= (position.line, position.offset)
        });
        self.passages
            .get_mut(index)
            .filter(|passage| passage.line == position.line)
    }
}

/// Returns the deliverable, the other artifacts that have a doubt, and the agent's own response. A
/// diff is not for reading as text, and the hub's report is no agent's.
fn files_to_read<'a>(detail: &'a AttemptDetail, claims: &[Claim]) -> Vec<&'a BundleFile> {
    let bundle = &detail.bundle;
    let mut files = Vec::new();
    let deliverable = bundle.deliverable();
    if let Some(file) = deliverable
        && file.listed.role == ManifestRole::Artifact
        && !file.listed.is_diff()
    {
        files.push(file);
    }

    let doubtful_files: BTreeSet<&String> = claims
        .iter()
        .filter(|claim| claim.mark() != ClaimMark::Ok)
        .filter_map(|claim| claim.file.as_ref())
        .collect();
    let others = bundle.artifacts().filter(|file| {
        doubtful_files.contains(&file.listed.name)
            && file.text.is_some()
            && Some(*file) != deliverable
    });
    files.extend(others.take(MAX_OTHER_ARTIFACTS));

    let attempt = &detail.item.attempt;
    if let Some(response) = bundle.file_with_role(ManifestRole::Response) {
        if attempt.proposal().is_some() {
            // A proposal's own words say what it is about, so they come before its files.
            files.insert(0, response);
        } else if !attempt.is_hub_record() {
            files.push(response);
        }
    }
    files
}

fn format_of(file: &BundleFile) -> TextFormat {
    let name = file.listed.name.to_lowercase();
    if file.has_rendition() {
        TextFormat::Rendition
    } else if name.ends_with(".md") || name.ends_with(".markdown") {
        TextFormat::Markdown
    } else {
        TextFormat::Plain
    }
}

fn unmarked_response(file: &BundleFile) -> MarkedText {
    let answer = DocumentHeader::parse(file.text.as_deref().unwrap_or_default()).answer_text();
    MarkedText {
        heading: say!("section.response"),
        ..MarkedText::new(&file.listed.name, &answer, TextFormat::Markdown)
    }
}

fn numbered_claims(claims: &[Claim], is_wanted: impl Fn(&Claim) -> bool) -> Vec<NumberedClaim> {
    let numbered = claims.iter().enumerate();
    numbered
        .filter(|(_, claim)| is_wanted(claim))
        .map(|(index, claim)| (index, claim.clone()))
        .collect()
}

/// Returns those claims of the agent's page that `text` holds, each with its line in `text`. The
/// lines differ from the page's own, because `text` has lost the page's header.
fn find_page_claims(
    detail: &AttemptDetail,
    claims: &[Claim],
    text: &str,
    placed: &BTreeSet<usize>,
) -> Vec<NumberedClaim> {
    let artifacts: BTreeSet<&String> = detail
        .bundle
        .artifacts()
        .map(|file| &file.listed.name)
        .collect();
    let is_of_page = |claim: &Claim| {
        !claim.text.is_empty()
            && claim
                .file
                .as_ref()
                .is_none_or(|name| !artifacts.contains(name))
    };
    let mut page_claims = numbered_claims(claims, is_of_page);
    page_claims.retain(|(index, _)| !placed.contains(index));
    page_claims.sort_by_key(|(_, claim)| claim.line);

    let lines: Vec<&str> = text.lines().collect();
    let mut found = Vec::new();
    let mut first_line = 0;
    let mut last_page_line = 0;
    for (index, mut claim) in page_claims {
        // Two lines of the page may open with the same words.
        let start = first_line + usize::from(!found.is_empty() && claim.line > last_page_line);
        let opening = &claim.text[..claim.text.floor_char_boundary(OPENING_BYTES)];
        if let Some(line) = (start..lines.len()).find(|line| lines[*line].contains(opening)) {
            first_line = line;
            last_page_line = claim.line;
            claim.line = line + 1;
            found.push((index, claim));
        }
    }
    found
}

/// Returns a text with one of the claims in each paragraph.
fn list_claims(mut claims: Vec<NumberedClaim>) -> MarkedText {
    let mut text = MarkedText {
        heading: say!("section.other_doubts"),
        ..MarkedText::new("", "", TextFormat::Markdown)
    };
    for (position, (_, claim)) in claims.iter_mut().enumerate() {
        let line = position * 2 + 1;
        // A citation that came with no claim stands for itself.
        let words = match claim.citations.first() {
            Some(citation) if claim.text.is_empty() => citation.written.replace('\n', " "),
            _ => claim.text.replace('\n', " "),
        };
        text.passages.push(TextPassage {
            passage: claim.passage(),
            line,
            range: 0..words.len(),
            claims: Vec::new(),
        });
        text.text += &format!("{words}\n\n");
        claim.line = line;
    }
    text.place_claims(&claims);
    text
}
