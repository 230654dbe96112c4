//! The header of a request or response, as other programs and models really write it.
//!
//! It is read line by line, not as YAML: most headers in the wild are bare lines or bullets, and
//! many that look like YAML are not. Knowing each field's line also lets rework change a header
//! while everything else in it stays as its author wrote it.

pub mod line;
mod path_text;
mod paths;
mod scan;
mod write;

use std::collections::HashSet;
use std::ops::Range;

pub use path_text::{OnDisk, Probe};
pub use paths::PathEntry;

use super::error::Flaw;
use super::phrase::{Phrase, say};
use super::words::{Flag, Vocabulary, Word, fold, vocabulary};

vocabulary! {
    Key in "key" {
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

/// The value of [`Key::Author`] in frontmatter that stands above a model's own text.
pub const BY_MODEL: &str = "model";

impl Key {
    /// Whether a model's text may set it. The other keys are Sophie's own.
    pub fn is_for_models(self) -> bool {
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
enum Place {
    Front,
    /// The first run of fields, after at most a title and a greeting.
    Lead,
    Body,
}

#[derive(Debug)]
struct Field<'a> {
    key: Key,
    place: Place,
    /// Its own line and those of its list, from 0.
    lines: Range<usize>,
    pair: line::Pair<'a>,
    items: Vec<&'a str>,
    /// Its items are the lines of a list in brackets.
    is_bracketed: bool,
}

impl Field<'_> {
    fn scalar(&self) -> String {
        let written = if self.pair.value.is_empty() { self.items.first().copied() } else { Some(self.pair.value) };
        line::scalar(written.unwrap_or_default(), self.key != Key::Title)
    }
}

pub struct Header<'a> {
    lines: Vec<&'a str>,
    fields: Vec<Field<'a>>,
    /// The lines of the frontmatter, with its two rules.
    front: Option<Range<usize>>,
    /// The lines of the lead.
    lead: Range<usize>,
    title: Option<&'a str>,
    /// Whether it has the "From task" heading of a handoff page.
    pub handoff: bool,
}

impl<'a> Header<'a> {
    pub fn parse(text: &'a str) -> Self {
        scan::scan(text, false)
    }

    /// Parses a model's text that does not yet have the frontmatter that says so.
    pub fn parse_reply(text: &'a str) -> Self {
        scan::scan(text, true)
    }

    /// The fields of `key` in the best place that has any.
    fn best(&self, key: Key) -> impl Iterator<Item = &Field<'a>> {
        let all = move || self.fields.iter().filter(move |field| field.key == key);
        let place = all().map(|field| field.place).min();
        all().filter(move |field| Some(field.place) == place)
    }

    /// Whether `key` stands in the header proper, not down in the body.
    pub fn in_header(&self, key: Key) -> bool {
        self.best(key).any(|field| field.place != Place::Body)
    }

    /// The line of `key`, from 1.
    pub fn line(&self, key: Key) -> Option<usize> {
        self.best(key).next().map(|field| field.lines.start + 1)
    }

    pub fn text(&self, key: Key) -> Option<String> {
        self.best(key).map(Field::scalar).find(|text| !is_nothing(text))
    }

    /// A value that must be well formed if it is there at all.
    pub fn parsed<T>(&self, key: Key, parse: impl Fn(&str) -> Result<T, Phrase>) -> Result<Option<T>, Flaw> {
        let line = self.line(key);
        self.text(key).map(|text| parse(&text).map_err(|cause| Flaw { line, cause })).transpose()
    }

    /// Two lines that disagree give an unknown word, so that neither is guessed.
    pub fn word<T: Vocabulary>(&self, key: Key) -> Option<Word<T>> {
        // `verdict: none` is no verdict, but `status: no` and a lone `❌` or `?` do say something.
        let said = |text: &String| match key {
            Key::Status => !text.is_empty(),
            _ => !fold(text).is_empty() && Flag::spelt(text) != Some(Flag::False),
        };
        let mut words: Vec<Word<T>> =
            self.best(key).map(Field::scalar).filter(said).map(|text| Word::read(&text)).collect();
        words.dedup();
        if words.len() > 1 {
            let names: Vec<_> = words.iter().take(3).map(Word::name).collect();
            return Some(Word::Unknown(names.join(" / ").into()));
        }
        words.pop()
    }

    /// A value in the frontmatter, exactly as it is written.
    pub fn verbatim(&self, key: Key) -> Option<&'a str> {
        self.fields.iter().find(|field| field.key == key && field.place == Place::Front).map(|field| field.pair.value)
    }

    /// Anything but a plain no, in any place, is a yes: a doubt about approval must end in asking.
    pub fn flag(&self, key: Key) -> bool {
        let mut values = self.fields.iter().filter(|field| field.key == key).map(Field::scalar);
        values.any(|text| !is_nothing(&text) && Flag::read(&text) != Some(Flag::False))
    }

    /// The entries of every list of `key`.
    pub fn list(&self, key: Key) -> Vec<String> {
        let entries = self.fields.iter().filter(|field| field.key == key).flat_map(|field| {
            line::list(field.pair.value).into_iter().chain(field.items.iter().map(|item| line::scalar(item, false)))
        });
        entries.filter(|entry| !is_nothing(entry)).collect()
    }

    pub fn title(&self) -> Option<String> {
        let first_line = || self.prose().map(line::plain).find(|line| line.chars().any(char::is_alphanumeric));
        let title = self.text(Key::Title).or_else(|| self.title.map(line::plain)).or_else(first_line)?;
        Some(super::text::shorten(&title, 120))
    }

    fn prose(&self) -> impl Iterator<Item = &'a str> {
        let start = self.front.as_ref().map_or(0, |front| front.end);
        (start..self.lines.len()).filter(|at| !self.lead.contains(at)).map(|at| self.lines[at])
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
    pub fn answer(&self) -> String {
        let is_for_sophie = |field: &&Field| {
            let keys = [
                Key::Status,
                Key::RequestId,
                Key::SessionId,
                Key::InputTokens,
                Key::CachedTokens,
                Key::OutputTokens,
                Key::CostUsd,
            ];
            field.place == Place::Lead
                && keys.contains(&field.key)
                && field.lines.len() == 1
                && !field.pair.value.trim().contains(' ')
        };
        let hidden: HashSet<usize> = self.fields.iter().filter(is_for_sophie).map(|field| field.lines.start).collect();
        let start = self.front.as_ref().map_or(0, |front| front.end);
        let kept: Vec<&str> =
            (start..self.lines.len()).filter(|at| !hidden.contains(at)).map(|at| self.lines[at]).collect();
        kept.join("\n").trim_matches('\n').to_owned()
    }

    pub fn check_format(&self) -> Result<(), Flaw> {
        self.parsed(Key::Format, |text| super::check_format(text.parse().unwrap_or(u64::MAX))).map(drop)
    }

    pub fn check_not_empty(&self) -> Result<(), Flaw> {
        let filled = self.prose().any(|line| line.chars().any(char::is_alphanumeric));
        // A header with nothing after it is a request only if it holds more than names.
        let named = |at: usize| self.fields.iter().any(|field| field.lines.contains(&at) && field.key != Key::Title);
        let told = self
            .lines
            .iter()
            .enumerate()
            .any(|(at, line)| !named(at) && line::pair(line).is_some_and(|pair| !pair.value.is_empty()));
        if filled || told { Ok(()) } else { Err(say!("problem.empty").into()) }
    }
}

fn is_nothing(text: &str) -> bool {
    // No word for no has a digit, and nearly every id and date does.
    let may_be_no = || !text.bytes().any(|byte| byte.is_ascii_digit());
    !text.chars().any(char::is_alphanumeric) || (may_be_no() && Flag::spelt(text) == Some(Flag::False))
}

#[cfg(test)]
mod tests;
