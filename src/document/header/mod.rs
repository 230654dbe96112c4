//! The header of a request or response, as other programs and models really write it.
//!
//! It is read line by line, not as YAML: most headers in the wild are bare lines or bullets, and
//! many that look like YAML are not. Knowing each field's line also lets rework change a header
//! while everything else in it stays as its author wrote it.

pub mod line;
mod path_text;
mod paths;
mod scan;
#[cfg(test)]
mod tests;
mod write;

use std::collections::HashSet;
use std::ops::Range;

use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{BoolWord, ParsedWord, Vocabulary, fold_spelling, vocabulary};

pub use path_text::{DiskEntryKind, DiskProbe};
pub use paths::PathEntry;

vocabulary! {
    HeaderKey in "key" {
        RequestId = "request_id", GoalId = "goal_id", TaskId = "task_id", Revision = "revision",
        Supersedes = "supersedes", Agent = "agent", Route = "route", Lane = "lane", Title = "title",
        Inputs = "inputs", CreatedAt = "created_at", DueDate = "due_date", RiskLevel = "risk_level",
        Status = "status", Verdict = "verdict", Reviewer = "reviewer", Artifacts = "artifacts",
        ApprovalRequired = "approval_required", ApprovalRequiredItems = "approval_required_items",
        SessionId = "session_id", OpenQuestions = "open_questions", NextAction = "next_action",
        Sample = "sample", BodySha256 = "body_sha256", Format = "sophie_format", Ticket = "sophie_ticket",
        Reason = "reason", InputTokens = "input_tokens", CachedTokens = "cached_tokens",
        OutputTokens = "output_tokens", CostUsd = "cost_usd", Folders = "sophie_folders",
        Author = "sophie_author",
    }
}

/// The value of [`HeaderKey::Author`] in frontmatter that stands above a model's own text.
pub const AUTHOR_MODEL: &str = "model";

impl HeaderKey {
    /// Whether a model's text may set it. The other keys are Sophie's own.
    pub fn is_settable_by_model(self) -> bool {
        matches!(
            self,
            Self::Status
                | Self::Verdict
                | Self::Reviewer
                | Self::Reason
                | Self::Title
                | Self::Inputs
                | Self::Artifacts
                | Self::ApprovalRequired
                | Self::ApprovalRequiredItems
                | Self::OpenQuestions
                | Self::NextAction
                | Self::RiskLevel
                | Self::DueDate
        )
    }
}

/// Where a field stands. The earlier place wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum HeaderSection {
    Frontmatter,
    /// The first run of fields, after at most a title and a greeting.
    Lead,
    Body,
}

#[derive(Debug)]
struct HeaderField<'a> {
    key: HeaderKey,
    place: HeaderSection,
    /// Its own line and those of its list, from 0.
    lines: Range<usize>,
    pair: line::KeyValueLine<'a>,
    items: Vec<&'a str>,
    /// Its items are the lines of a list in brackets.
    is_bracketed: bool,
}

impl HeaderField<'_> {
    fn scalar(&self) -> String {
        let written = if self.pair.value.is_empty() {
            self.items.first().copied()
        } else {
            Some(self.pair.value)
        };
        line::parse_scalar(written.unwrap_or_default(), self.key != HeaderKey::Title)
    }
}

pub struct DocumentHeader<'a> {
    lines: Vec<&'a str>,
    fields: Vec<HeaderField<'a>>,
    /// The lines of the frontmatter, with its two rules.
    front: Option<Range<usize>>,
    /// The lines of the lead.
    lead: Range<usize>,
    title: Option<&'a str>,
    /// Whether it has the "From task" heading of a handoff page.
    pub has_handoff_heading: bool,
}

impl<'a> DocumentHeader<'a> {
    pub fn parse(text: &'a str) -> Self {
        scan::scan_header(text, false)
    }

    /// Parses a model's text that does not yet have the frontmatter that says so.
    pub fn parse_reply(text: &'a str) -> Self {
        scan::scan_header(text, true)
    }

    /// The fields of `key` in the best place that has any.
    fn best(&self, key: HeaderKey) -> impl Iterator<Item = &HeaderField<'a>> {
        let all = move || self.fields.iter().filter(move |field| field.key == key);
        let place = all().map(|field| field.place).min();
        all().filter(move |field| Some(field.place) == place)
    }

    /// Whether `key` stands in the header proper, not down in the body.
    pub fn has_key_above_body(&self, key: HeaderKey) -> bool {
        self.best(key)
            .any(|field| field.place != HeaderSection::Body)
    }

    /// The line of `key`, from 1.
    pub fn line_number(&self, key: HeaderKey) -> Option<usize> {
        self.best(key).next().map(|field| field.lines.start + 1)
    }

    pub fn text(&self, key: HeaderKey) -> Option<String> {
        self.best(key)
            .map(HeaderField::scalar)
            .find(|text| !is_nothing(text))
    }

    /// A value that must be well formed if it is there at all.
    pub fn parse_value<T>(
        &self,
        key: HeaderKey,
        parse: impl Fn(&str) -> Result<T, Phrase>,
    ) -> Result<Option<T>, ParseError> {
        let line = self.line_number(key);
        self.text(key)
            .map(|text| parse(&text).map_err(|cause| ParseError { line, cause }))
            .transpose()
    }

    /// Two lines that disagree give an unknown word, so that neither is guessed.
    pub fn word<T: Vocabulary>(&self, key: HeaderKey) -> Option<ParsedWord<T>> {
        // `verdict: none` is no verdict, but `status: no` and a lone `❌` or `?` do say something.
        let said = |text: &String| match key {
            HeaderKey::Status => !text.is_empty(),
            _ => !fold_spelling(text).is_empty() && BoolWord::spelt(text) != Some(BoolWord::False),
        };
        let mut words: Vec<ParsedWord<T>> = self
            .best(key)
            .map(HeaderField::scalar)
            .filter(said)
            .map(|text| ParsedWord::parse(&text))
            .collect();
        words.dedup();
        if words.len() > 1 {
            let names: Vec<_> = words.iter().take(3).map(ParsedWord::name).collect();
            return Some(ParsedWord::Unknown(names.join(" / ").into()));
        }
        words.pop()
    }

    /// A value in the frontmatter, exactly as it is written.
    pub fn raw_frontmatter_value(&self, key: HeaderKey) -> Option<&'a str> {
        self.fields
            .iter()
            .find(|field| field.key == key && field.place == HeaderSection::Frontmatter)
            .map(|field| field.pair.value)
    }

    /// Anything but a plain no, in any place, is a yes: a doubt about approval must end in asking.
    pub fn flag(&self, key: HeaderKey) -> bool {
        let mut values = self
            .fields
            .iter()
            .filter(|field| field.key == key)
            .map(HeaderField::scalar);
        values.any(|text| !is_nothing(&text) && BoolWord::read(&text) != Some(BoolWord::False))
    }

    /// The entries of every list of `key`.
    pub fn list(&self, key: HeaderKey) -> Vec<String> {
        let entries = self
            .fields
            .iter()
            .filter(|field| field.key == key)
            .flat_map(|field| {
                line::parse_list(field.pair.value).into_iter().chain(
                    field
                        .items
                        .iter()
                        .map(|item| line::parse_scalar(item, false)),
                )
            });
        entries.filter(|entry| !is_nothing(entry)).collect()
    }

    pub fn title(&self) -> Option<String> {
        let first_line = || {
            self.prose()
                .map(line::strip_markdown)
                .find(|line| line.chars().any(char::is_alphanumeric))
        };
        let title = self
            .text(HeaderKey::Title)
            .or_else(|| self.title.map(line::strip_markdown))
            .or_else(first_line)?;
        Some(crate::base::text::truncate_chars(&title, 120))
    }

    fn prose(&self) -> impl Iterator<Item = &'a str> {
        let start = self.front.as_ref().map_or(0, |front| front.end);
        (start..self.lines.len())
            .filter(|at| !self.lead.contains(at))
            .map(|at| self.lines[at])
    }

    pub fn has_frontmatter(&self) -> bool {
        self.front.is_some()
    }

    /// The text after the frontmatter.
    pub fn body(&self) -> String {
        let start = self.front.as_ref().map_or(0, |front| front.end);
        self.lines[start..].join("\n").trim_matches('\n').to_owned()
    }

    /// A response's body, without the bare lines at its top that are only for Sophie.
    pub fn answer_text(&self) -> String {
        let is_for_sophie = |field: &&HeaderField| {
            let keys = [
                HeaderKey::Status,
                HeaderKey::RequestId,
                HeaderKey::SessionId,
                HeaderKey::InputTokens,
                HeaderKey::CachedTokens,
                HeaderKey::OutputTokens,
                HeaderKey::CostUsd,
            ];
            field.place == HeaderSection::Lead
                && keys.contains(&field.key)
                && field.lines.len() == 1
                && !field.pair.value.trim().contains(' ')
        };
        let hidden: HashSet<usize> = self
            .fields
            .iter()
            .filter(is_for_sophie)
            .map(|field| field.lines.start)
            .collect();
        let start = self.front.as_ref().map_or(0, |front| front.end);
        let kept: Vec<&str> = (start..self.lines.len())
            .filter(|at| !hidden.contains(at))
            .map(|at| self.lines[at])
            .collect();
        kept.join("\n").trim_matches('\n').to_owned()
    }

    pub fn check_format(&self) -> Result<(), ParseError> {
        self.parse_value(HeaderKey::Format, |text| {
            crate::base::assets::check_format_version(text.parse().unwrap_or(u64::MAX))
        })
        .map(drop)
    }

    pub fn check_not_empty(&self) -> Result<(), ParseError> {
        let filled = self
            .prose()
            .any(|line| line.chars().any(char::is_alphanumeric));
        // A header with nothing after it is a request only if it holds more than names.
        let named = |at: usize| {
            self.fields
                .iter()
                .any(|field| field.lines.contains(&at) && field.key != HeaderKey::Title)
        };
        let told = self.lines.iter().enumerate().any(|(at, line)| {
            !named(at) && line::parse_key_value(line).is_some_and(|pair| !pair.value.is_empty())
        });
        if filled || told {
            Ok(())
        } else {
            Err(say!("problem.empty").into())
        }
    }
}

fn is_nothing(text: &str) -> bool {
    // No word for no has a digit, and nearly every id and date does.
    let may_be_no = || !text.bytes().any(|byte| byte.is_ascii_digit());
    !text.chars().any(char::is_alphanumeric)
        || (may_be_no() && BoolWord::spelt(text) == Some(BoolWord::False))
}
