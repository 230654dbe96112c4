//! The stage gates of a job folder: whether each stage's file exists and is filled in.
//!
//! A person or another program may have written the folder, often from a template, so the checks
//! accept many layouts and do not count a template's own text. This file is pure.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;
use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::base::vocabulary::{Vocabulary, fold_spelling, vocabulary};
use crate::document::header::DocumentHeader;
use crate::document::header::line::{
    heading_text, indent_width, list_item_text, parse_key_value, parse_scalar, strip_markdown,
};

vocabulary! {
    /// The stages, in the order in which a job goes through them.
    JobStage in "job_stage" {
        Request = "request",
        Approval = "approval",
        Execution = "execution",
        Verification = "verification",
        Result = "result",
    }
}

impl JobStage {
    pub fn file_name(self) -> String {
        format!("{}.md", self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobStageOutcome {
    Passed,
    Missing,
    /// The stage's file is missing, though the file of this later stage exists.
    Skipped(JobStage),
    /// The file holds no more than headings.
    Empty,
    /// The approval lacks these fields, or has not filled them in.
    Unfilled(Vec<&'static str>),
    Unreadable(ParseError),
}

impl JobStageOutcome {
    /// Describes the outcome. The phrase's `code` is the outcome's name for programs.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Passed => say!("job.passed"),
            Self::Missing => say!("job.missing"),
            Self::Skipped(later) => say!("job.skipped", later = later.file_name()),
            Self::Empty => say!("job.empty"),
            Self::Unfilled(keys) => say!("job.unfilled", keys = keys.join(", ")),
            Self::Unreadable(error) => say!("job.unreadable", cause = error.cause.clone()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobStageResults(pub Vec<(JobStage, JobStageOutcome)>);

impl JobStageResults {
    pub fn first_failing(&self) -> Option<JobStage> {
        let (stage, _) = self
            .0
            .iter()
            .find(|(_, outcome)| *outcome != JobStageOutcome::Passed)?;
        Some(*stage)
    }
}

#[derive(Deserialize)]
struct ApprovalWords {
    /// The labels that the `approved_by` field may have.
    approved_by: Vec<String>,
    /// The labels that the `evidence` field may have.
    evidence: Vec<String>,
    /// The words that stand in for a value that is yet to come.
    placeholders: Vec<String>,
}

static WORDS: LazyLock<ApprovalWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/job.toml")));

/// After a YAML key, these say that the value is on the lines below.
const VALUE_BELOW_MARKS: [&str; 5] = ["", "|", ">", "|-", ">-"];

/// Checks every stage. `read` returns the text of a stage's file, or `None` if it has no file.
pub fn check_job_stages(
    mut read: impl FnMut(JobStage) -> Result<Option<String>, ParseError>,
) -> JobStageResults {
    let files: Vec<_> = JobStage::ALL
        .iter()
        .map(|stage| (*stage, read(*stage)))
        .collect();

    let mut results = Vec::new();
    for (index, (stage, file)) in files.iter().enumerate() {
        let later_files = &files[index + 1..];
        let outcome = match file {
            Ok(Some(text)) => check_stage_text(*stage, text),
            Ok(None) => match later_files.iter().find(|(_, file)| *file != Ok(None)) {
                Some((later_stage, _)) => JobStageOutcome::Skipped(*later_stage),
                None => JobStageOutcome::Missing,
            },
            Err(error) => JobStageOutcome::Unreadable(error.clone()),
        };
        results.push((*stage, outcome));
    }
    JobStageResults(results)
}

fn check_stage_text(stage: JobStage, text: &str) -> JobStageOutcome {
    let text = without_comments(&to_nfc(text));
    if stage == JobStage::Approval {
        check_approval(&text)
    } else if has_content(&DocumentHeader::parse(&text).body()) {
        JobStageOutcome::Passed
    } else {
        JobStageOutcome::Empty
    }
}

/// Removes the HTML comments, in which a template advises its user.
fn without_comments(text: &str) -> String {
    let mut parts = text.split("<!--");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if let Some((_comment, after)) = part.split_once("-->") {
            kept.push_str(after);
        }
    }
    kept
}

/// Whether any line is more than a heading or a placeholder.
fn has_content(body: &str) -> bool {
    let lines: Vec<&str> = body.lines().map(str::trim).collect();
    for (index, line) in lines.iter().enumerate() {
        let next = lines.get(index + 1).copied().unwrap_or_default();
        // `---` counts as an underline only below the first line. Further down it is a rule.
        let is_underlined = next.starts_with("===") || (index == 0 && next.starts_with("---"));
        let is_heading = is_underlined || heading_text(line).is_some();
        if !is_heading && is_filled(&strip_markdown(line)) {
            return true;
        }
    }
    false
}

fn check_approval(text: &str) -> JobStageOutcome {
    let lines = lines_outside_examples(text);
    let mut unfilled = Vec::new();
    for (key, labels) in [
        ("approved_by", &WORDS.approved_by),
        ("evidence", &WORDS.evidence),
    ] {
        let is_given =
            (0..lines.len()).any(|index| starts_with_filled_field(&lines[index..], labels));
        if !is_given {
            unfilled.push(key);
        }
    }
    if unfilled.is_empty() {
        JobStageOutcome::Passed
    } else {
        JobStageOutcome::Unfilled(unfilled)
    }
}

/// Returns the lines that are not blank. As in any header, a line in a code block or a quotation
/// is only an example, and is left out.
fn lines_outside_examples(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_in_code_block = false;
    for line in text.lines() {
        let trimmed = line.trim_start();
        if trimmed.starts_with("```") || trimmed.starts_with("~~~") {
            is_in_code_block = !is_in_code_block;
        } else if !is_in_code_block && !trimmed.starts_with('>') && !trimmed.is_empty() {
            lines.push(line);
        }
    }
    lines
}

/// Whether the first of `lines` has one of `labels`, and that label has a value. The value may
/// follow the label, stand below it, or be beside or under it in a table.
fn starts_with_filled_field(lines: &[&str], labels: &[String]) -> bool {
    let line = lines[0];
    if let Some(column) = table_cells(line)
        .iter()
        .position(|cell| is_label(cell, labels))
    {
        return table_value(lines, column).is_some_and(is_filled);
    }

    let below = lines
        .get(1)
        .copied()
        .filter(|next| heading_text(next).is_none());
    if let Some(pair) = parse_key_value(line)
        && is_label(pair.label, labels)
    {
        if !VALUE_BELOW_MARKS.contains(&pair.value) {
            return is_filled(pair.value);
        }
        return below.is_some_and(|next| belongs_to_key(next, line) && is_value_line(next));
    }
    heading_text(line).is_some_and(|title| is_label(title, labels))
        && below.is_some_and(is_value_line)
}

/// Returns the value for the label in `column` of the first of `lines`. It is in the cell below if
/// that line is the table's header, and otherwise in the next cell.
fn table_value<'a>(lines: &[&'a str], column: usize) -> Option<&'a str> {
    let is_header = lines
        .get(1)
        .is_some_and(|rule| rule.contains("--") && !rule.contains(char::is_alphanumeric));
    if is_header {
        table_cells(lines.get(2)?).get(column).copied()
    } else {
        table_cells(lines[0]).get(column + 1).copied()
    }
}

/// Returns the cells of a table row, or none if `line` is not a row.
fn table_cells(line: &str) -> Vec<&str> {
    match line.trim().strip_prefix('|') {
        Some(row) => row.split('|').collect(),
        None => Vec::new(),
    }
}

/// Whether `next` gives the value of the key on `key_line`, rather than starting something else.
fn belongs_to_key(next: &str, key_line: &str) -> bool {
    if indent_width(next) > indent_width(key_line) {
        return true;
    }
    if list_item_text(next).is_some() {
        return list_item_text(key_line).is_none();
    }
    parse_key_value(next).is_none()
}

/// Whether the line is filled in, and is not itself one of the approval's fields.
fn is_value_line(line: &str) -> bool {
    let is_field = parse_key_value(line).is_some_and(|pair| {
        is_label(pair.label, &WORDS.approved_by) || is_label(pair.label, &WORDS.evidence)
    });
    !is_field && is_filled(&strip_markdown(line))
}

/// Whether `text` is one of `labels`. A remark after it is ignored, as in `Evidence (link)`.
fn is_label(text: &str, labels: &[String]) -> bool {
    let name = fold_spelling(text.split(['(', '/']).next().unwrap_or(text));
    labels.iter().any(|label| fold_spelling(label) == name)
}

/// Whether the value says something, as a blank, a slot such as `<name>` or a placeholder does not.
fn is_filled(value: &str) -> bool {
    // A value that starts with `# ` is a comment, but `#ops` and `#12` name a channel and a ticket.
    if value.starts_with("# ") {
        return false;
    }
    let value = parse_scalar(value, true);
    value.contains(char::is_alphanumeric) && !is_template_slot(&value) && !is_placeholder(&value)
}

/// Whether the value is like `<name>` or `{name}`. An address or a link in brackets is a value.
fn is_template_slot(value: &str) -> bool {
    let is_enclosed = (value.starts_with('<') && value.ends_with('>'))
        || (value.starts_with('{') && value.ends_with('}'));
    is_enclosed && !value.contains(['@', ':'])
}

/// Whether the value is a placeholder word, ignoring brackets around it and a remark after it.
fn is_placeholder(value: &str) -> bool {
    let unbracketed = value.trim_start_matches(['(', '[']);
    let before_remark = unbracketed.split(['(', '—']).next().unwrap_or_default();
    let folded = fold_spelling(before_remark);
    WORDS
        .placeholders
        .iter()
        .any(|word| fold_spelling(word) == folded)
}
