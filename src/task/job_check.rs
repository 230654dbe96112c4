//! The stage gates of a job folder, whoever wrote it: is each stage's file there, and filled?

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;
use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::base::vocabulary::{Vocabulary, fold_spelling, vocabulary};
use crate::document::header::DocumentHeader;
use crate::document::header::line::{self, heading_text, list_item_text};

vocabulary! {
    /// In the order in which a job goes through them.
    JobStage in "job_stage" {
        Request = "request", Approval = "approval", Execution = "execution", Verification = "verification",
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
    /// Its file is missing, though that of this later stage is there.
    Skipped(JobStage),
    /// It holds no more than headings.
    Empty,
    /// The lines that an approval lacks, or has not filled.
    Unfilled(Vec<&'static str>),
    Unreadable(ParseError),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobStageResults(pub Vec<(JobStage, JobStageOutcome)>);

impl JobStageResults {
    /// The first stage that does not pass.
    pub fn first_failing(&self) -> Option<JobStage> {
        self.0
            .iter()
            .find(|(_, outcome)| *outcome != JobStageOutcome::Passed)
            .map(|(stage, _)| *stage)
    }
}

impl JobStageOutcome {
    /// Its `code` is the outcome's name for programs.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Passed => say!("job.passed"),
            Self::Missing => say!("job.missing"),
            Self::Skipped(later) => say!("job.skipped", later = later.file_name()),
            Self::Empty => say!("job.empty"),
            Self::Unfilled(keys) => say!("job.unfilled", keys = keys.join(", ")),
            Self::Unreadable(flaw) => say!("job.unreadable", cause = flaw.cause.clone()),
        }
    }
}

#[derive(Deserialize)]
struct ApprovalWords {
    approved_by: Vec<String>,
    evidence: Vec<String>,
    placeholders: Vec<String>,
}

static WORDS: LazyLock<ApprovalWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/job.toml")));

/// `read` gives the text of a stage's file, or None if there is no such file.
pub fn check_job_stages(
    mut read: impl FnMut(JobStage) -> Result<Option<String>, ParseError>,
) -> JobStageResults {
    let files: Vec<_> = JobStage::ALL
        .iter()
        .map(|stage| (*stage, read(*stage)))
        .collect();
    let outcome = |stage: JobStage, file: &Result<Option<String>, ParseError>| match file {
        Ok(Some(text)) => judge(stage, &without_comments(&to_nfc(text))),
        Ok(None) => {
            let later = files
                .iter()
                .find(|(other, file)| *other > stage && *file != Ok(None));
            later.map_or(JobStageOutcome::Missing, |(later, _)| {
                JobStageOutcome::Skipped(*later)
            })
        }
        Err(flaw) => JobStageOutcome::Unreadable(flaw.clone()),
    };
    JobStageResults(
        files
            .iter()
            .map(|(stage, file)| (*stage, outcome(*stage, file)))
            .collect(),
    )
}

fn judge(stage: JobStage, text: &str) -> JobStageOutcome {
    if stage != JobStage::Approval {
        return if has_content(&DocumentHeader::parse(text).body()) {
            JobStageOutcome::Passed
        } else {
            JobStageOutcome::Empty
        };
    }
    let lines = own_lines(text);
    let required = [
        ("approved_by", &WORDS.approved_by),
        ("evidence", &WORDS.evidence),
    ];
    let unfilled = required
        .into_iter()
        .filter(|(_, labels)| !has_value(&lines, labels));
    let unfilled: Vec<_> = unfilled.map(|(key, _)| key).collect();
    if unfilled.is_empty() {
        JobStageOutcome::Passed
    } else {
        JobStageOutcome::Unfilled(unfilled)
    }
}

/// A template's advice to its user is no part of what was written.
fn without_comments(text: &str) -> String {
    let mut parts = text.split("<!--");
    parts
        .next()
        .into_iter()
        .chain(parts.filter_map(|part| Some(part.split_once("-->")?.1)))
        .collect()
}

fn has_content(body: &str) -> bool {
    let lines: Vec<_> = body.lines().map(str::trim).collect();
    let underlined = |at: usize| {
        lines
            .get(at + 1)
            .is_some_and(|next| next.starts_with("===") || at == 0 && next.starts_with("---"))
    };
    let said = |(at, text): (usize, &&str)| {
        heading_text(text).is_none() && !underlined(at) && is_filled(&line::strip_markdown(text))
    };
    lines.iter().enumerate().any(said)
}

/// As in any header, a line in a code block or a quotation is only an example.
fn own_lines(text: &str) -> Vec<&str> {
    let mut fenced = false;
    let own = |line: &&str| {
        let fence = ["```", "~~~"]
            .iter()
            .any(|mark| line.trim_start().starts_with(mark));
        fenced ^= fence;
        !fence && !fenced && !line.trim_start().starts_with('>') && !line.trim().is_empty()
    };
    text.lines().filter(own).collect()
}

fn is_label(text: &str, labels: &[String]) -> bool {
    let text = fold_spelling(text.split(['(', '/']).next().unwrap_or(text));
    labels.iter().any(|label| fold_spelling(label) == text)
}

/// The value may follow the label, stand below it, or be in its column of a table.
fn has_value(lines: &[&str], labels: &[String]) -> bool {
    let cells = |at: usize| -> Vec<&str> {
        let row = lines.get(at).and_then(|row| row.trim().strip_prefix('|'));
        row.map(|row| row.split('|').collect()).unwrap_or_default()
    };
    let is_any_label =
        |text: &str| is_label(text, &WORDS.approved_by) || is_label(text, &WORDS.evidence);
    lines.iter().enumerate().any(|(at, text)| {
        let ruled = lines
            .get(at + 1)
            .is_some_and(|next| next.contains("--") && !next.contains(char::is_alphanumeric));
        let row = cells(at);
        if let Some(column) = row.iter().position(|cell| is_label(cell, labels)) {
            let value = if ruled {
                cells(at + 2).get(column).copied()
            } else {
                row.get(column + 1).copied()
            };
            return value.is_some_and(is_filled);
        }
        let below = lines
            .get(at + 1)
            .copied()
            .filter(|next| heading_text(next).is_none());
        let filled = |next: &str| {
            is_filled(&line::strip_markdown(next))
                && line::parse_key_value(next).is_none_or(|pair| !is_any_label(pair.label))
        };
        match line::parse_key_value(text).filter(|pair| is_label(pair.label, labels)) {
            Some(pair) if !matches!(pair.value, "" | "|" | ">" | "|-" | ">-") => {
                is_filled(pair.value)
            }
            Some(_) => below.is_some_and(|next| {
                let nested = line::indent_width(next) > line::indent_width(text)
                    || list_item_text(next).is_some() && list_item_text(text).is_none();
                (nested || line::parse_key_value(next).is_none() && list_item_text(next).is_none())
                    && filled(next)
            }),
            None => {
                heading_text(text).is_some_and(|title| is_label(title, labels))
                    && below.is_some_and(filled)
            }
        }
    })
}

fn is_filled(value: &str) -> bool {
    // A value that starts with `#` is a comment, but `#ops` and `#12` name a channel and a ticket.
    let value = if value.starts_with("# ") {
        String::new()
    } else {
        line::parse_scalar(value, true)
    };
    let enclosed = [('<', '>'), ('{', '}')]
        .iter()
        .any(|(open, close)| value.starts_with(*open) && value.ends_with(*close));
    let slot = enclosed && !value.contains(['@', ':']);
    let head = fold_spelling(
        value
            .trim_start_matches(['(', '['])
            .split(['(', '—'])
            .next()
            .unwrap_or_default(),
    );
    value.contains(char::is_alphanumeric)
        && !slot
        && WORDS
            .placeholders
            .iter()
            .all(|word| fold_spelling(word) != head)
}
