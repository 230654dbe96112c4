//! Finds the fields of a document, and the place where each stands.

use std::ops::Range;

use super::line::{self, KeyValueLine};
use super::{AUTHOR_MODEL, DocumentHeader, HeaderField, HeaderKey, HeaderSection};
use crate::base::key_spelling;
use crate::base::vocabulary::{BoolWord, Risk, Status, Vocabulary, fold_spelling};

/// A greeting of this many lines may stand above the header.
const GREETING: usize = 2;
/// A bracket that is not closed within this many lines opens no list.
const LONGEST_LIST: usize = 1000;

pub fn scan_header(text: &str, is_reply: bool) -> DocumentHeader<'_> {
    let lines: Vec<&str> = text.lines().collect();
    let front = frontmatter(&lines);
    let start = front.as_ref().map_or(0, |front| front.end);
    let mut header = DocumentHeader {
        fields: Vec::new(),
        front,
        lead: 0..0,
        title: None,
        has_handoff_heading: false,
        lines,
    };
    if let Some(front) = header.front.clone() {
        header.scan_front(front.start + 1..front.end - 1);
    }
    let is_by_model =
        is_reply || header.raw_frontmatter_value(HeaderKey::Author) == Some(AUTHOR_MODEL);
    let runs = header.scan_rest(start);
    if is_by_model {
        header.fields.retain(|field| {
            field.place == HeaderSection::Frontmatter || field.key.is_settable_by_model()
        });
    }
    header.choose_lead(&runs, is_by_model);
    header
        .fields
        .retain(|field| field.place != HeaderSection::Body || counts_in_body(field));
    header
}

fn frontmatter(lines: &[&str]) -> Option<Range<usize>> {
    let mut filled = lines
        .iter()
        .map(|line| line.trim_end())
        .enumerate()
        .filter(|(_, line)| !line.is_empty());
    let (open, _) = filled
        .next()
        .filter(|(_, line)| line.trim_start() == "---")?;
    let (close, _) = filled.find(|(_, line)| matches!(*line, "---" | "..."))?;
    // Two rules with Markdown between them are not frontmatter.
    let inside = &lines[open + 1..close];
    let mut first = inside
        .iter()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let fenced = inside
        .iter()
        .any(|line| fence(line).is_some() && line::indent_width(line) == 0);
    (!fenced
        && first
            .next()
            .is_none_or(|line| line::parse_key_value(line).is_some()))
    .then_some(open..close + 1)
}

fn fence(line: &str) -> Option<&str> {
    crate::base::text::code_fence_marker(line::list_item_text(line).unwrap_or(line).trim())
}

/// Prose is full of `word: anything`, so a line down in the body counts only if its value fits.
fn counts_in_body(field: &HeaderField) -> bool {
    let value = field.scalar();
    match field.key {
        HeaderKey::Status => Status::read(&value).is_some(),
        HeaderKey::RiskLevel => Risk::read(&value).is_some(),
        HeaderKey::Verdict => value
            .split(['(', '—', '←', '.', ','])
            .next()
            .is_some_and(|word| word.chars().count() <= 30),
        HeaderKey::ApprovalRequired => {
            BoolWord::read(&value).is_some()
                || !field.pair.value.is_empty()
                || !field.items.is_empty()
        }
        HeaderKey::ApprovalRequiredItems
        | HeaderKey::Artifacts
        | HeaderKey::Inputs
        | HeaderKey::OpenQuestions
        | HeaderKey::NextAction => true,
        HeaderKey::SessionId | HeaderKey::Reviewer | HeaderKey::DueDate => true,
        _ => false,
    }
}

impl<'a> DocumentHeader<'a> {
    fn scan_front(&mut self, lines: Range<usize>) {
        let margin = self.lines[lines.clone()]
            .iter()
            .find(|line| !line.trim().is_empty())
            .map_or(0, |line| line::indent_width(line));
        for at in lines.clone() {
            let text = self.lines[at];
            let Some(pair) =
                line::parse_key_value(text).filter(|_| !text.trim_start().starts_with(['#', '>']))
            else {
                continue;
            };
            let nested = line::indent_width(text) > margin;
            if !nested || HeaderKey::spelt(pair.label) == Some(HeaderKey::ApprovalRequiredItems) {
                self.take(at, lines.end, pair, HeaderSection::Frontmatter);
            }
        }
    }

    /// Returns the runs of fields, each with whether it is early enough to be the lead.
    fn scan_rest(&mut self, start: usize) -> Vec<(Range<usize>, bool)> {
        let (mut fenced, mut commented, mut in_packet) = (None::<&str>, false, false);
        let mut runs: Vec<(Range<usize>, bool)> = Vec::new();
        let (mut in_run, mut prose, mut headings, mut taken_to) = (false, 0, 0, 0);
        for at in start..self.lines.len() {
            let text = self.lines[at];
            let trimmed = text.trim();
            if let Some(open) = fenced {
                fenced = Some(open)
                    .filter(|_| !(trimmed.starts_with(open) && fence(text) == Some(trimmed)));
                in_packet |= trimmed == "handoff_packet:";
                // A packet is always fenced, and what it asks of a person must not be lost.
                let asks = |pair: &KeyValueLine| {
                    in_packet
                        && HeaderKey::spelt(pair.label) == Some(HeaderKey::ApprovalRequiredItems)
                };
                if let Some(pair) = line::parse_key_value(text).filter(asks) {
                    self.take(at, self.lines.len(), pair, HeaderSection::Body);
                }
                continue;
            }
            if commented || trimmed.starts_with("<!--") {
                commented = !trimmed.contains("-->");
                continue;
            }
            // Most lines of a long answer are plain prose, and need no closer look.
            if trimmed.starts_with(char::is_alphabetic) && !line::has_colon(trimmed) {
                self.has_handoff_heading |= is_from_task(trimmed);
                if at >= taken_to {
                    (in_run, prose) = (false, prose + 1);
                }
                continue;
            }
            (fenced, in_packet) = (fence(text), false);
            if fenced.is_some() || trimmed.starts_with('>') {
                in_run = false;
                continue;
            }
            if !trimmed.chars().any(char::is_alphanumeric) {
                continue;
            }
            let heading = line::heading_text(text);
            self.has_handoff_heading |= is_from_task(trimmed);
            let pair = line::parse_key_value(text)
                .filter(|pair| heading.is_none() || HeaderKey::spelt(pair.label).is_some());
            match (pair, heading) {
                (Some(pair), _) if line::indent_width(text) < 4 && at >= taken_to => {
                    taken_to = self.take(at, self.lines.len(), pair, HeaderSection::Body);
                    match runs.last_mut().filter(|_| in_run) {
                        Some((run, _)) => run.end = taken_to,
                        None => runs.push((at..taken_to, prose <= GREETING && headings <= 1)),
                    }
                    in_run = true;
                }
                (Some(pair), _) if HeaderKey::spelt(pair.label).is_some_and(is_asked_anywhere) => {
                    self.take(at, self.lines.len(), pair, HeaderSection::Body);
                }
                (_, Some(heading)) => {
                    (in_run, headings) = (false, headings + 1);
                    if !self.take_section(at, heading) && headings == 1 && prose == 0 {
                        self.title = Some(heading);
                    }
                }
                _ if at < taken_to => {}
                _ => (in_run, prose) = (false, prose + 1),
            }
        }
        runs
    }

    /// The lead is the run that names the request, or else an early one that has a known key.
    fn choose_lead(&mut self, runs: &[(Range<usize>, bool)], is_by_model: bool) {
        let run_of = |field: &HeaderField| {
            runs.get(runs.partition_point(|(run, _)| run.end <= field.lines.start))
                .filter(|(run, _)| run.contains(&field.lines.start))
        };
        let named = self
            .fields
            .iter()
            .find(|field| field.key == HeaderKey::RequestId);
        let lead = match named {
            // Frontmatter that names the request is the whole header, unless a model's own header follows it.
            Some(field) if !is_by_model => run_of(field),
            _ => self
                .fields
                .iter()
                .find_map(run_of)
                .filter(|(_, early)| *early),
        };
        self.lead = lead.map_or(0..0, |(run, _)| run.clone());
        for field in self
            .fields
            .iter_mut()
            .filter(|field| self.lead.contains(&field.lines.start))
        {
            field.place = HeaderSection::Lead;
        }
    }

    /// Takes the field at line `at`, if its key is known, and returns the line after its list.
    fn take(
        &mut self,
        at: usize,
        limit: usize,
        mut pair: KeyValueLine<'a>,
        place: HeaderSection,
    ) -> usize {
        let own = self.lines[at];
        let block = matches!(pair.value, "|" | ">" | "|-" | ">-");
        let open = block || pair.value.is_empty() || pair.value.starts_with('#');
        let belongs = |text: &&&str| {
            let deeper =
                line::indent_width(text) > line::indent_width(own) && !text.trim().is_empty();
            let level = line::list_item_text(own).is_none()
                && line::indent_width(text) == line::indent_width(own)
                && line::list_item_text(text).is_some();
            open && (deeper || level)
        };
        let nearly = || {
            Some(HeaderKey::ApprovalRequired)
                .filter(|key| key_spelling::is_spelling_of(pair.label, key.name()))
        };
        let key = HeaderKey::spelt(pair.label)
            .or_else(|| (place == HeaderSection::Frontmatter).then(nearly).flatten());
        if let Some((key, end)) =
            key.and_then(|key| Some((key, self.end_of_brackets(at, limit, pair.value)?)))
        {
            let rest = self.lines[at + 1..end].iter().copied();
            let fragment = if matches!(key, HeaderKey::Artifacts | HeaderKey::Inputs) {
                line::path_list_line_content
            } else {
                line::list_line_content
            };
            let items = [pair.value].into_iter().chain(rest).map(fragment).collect();
            let pair = KeyValueLine { value: "", ..pair };
            self.fields.push(HeaderField {
                key,
                place,
                lines: at..end,
                pair,
                items,
                is_bracketed: true,
            });
            return end;
        }
        // Outside frontmatter, `Result:` above a list of fields is a caption, not their owner.
        let under = if key.is_some() || block {
            self.lines[at + 1..limit].iter().take_while(belongs).count()
        } else {
            0
        };
        let end = at + 1 + under;
        if let Some(key) = key {
            pair.value = if open { "" } else { pair.value };
            let items = self.lines[at + 1..end]
                .iter()
                .map(|text| line::list_item_text(text).unwrap_or(text.trim()))
                .collect();
            self.fields.push(HeaderField {
                key,
                place,
                lines: at..end,
                pair,
                items,
                is_bracketed: false,
            });
        }
        end
    }

    /// The line after a bracketed list that opens on line `at`, or the next, and closes on a later one.
    fn end_of_brackets(&self, at: usize, limit: usize, value: &str) -> Option<usize> {
        let opening = if value.is_empty() {
            self.lines[..limit].get(at + 1)?.trim()
        } else {
            value
        };
        if !opening.starts_with('[') || opening.contains(']') {
            return None;
        }
        let mut below = self.lines[at + 1..limit]
            .iter()
            .take(LONGEST_LIST)
            .take_while(|text| fence(text).is_none());
        below
            .position(|text| text.contains(']'))
            .map(|count| at + count + 2)
    }

    /// Takes a field written as a heading with its value below.
    fn take_section(&mut self, at: usize, heading: &'a str) -> bool {
        let label = line::list_item_text(heading).unwrap_or(heading);
        let Some(key) = HeaderKey::spelt(label) else {
            return false;
        };
        let below = self.lines[at + 1..]
            .iter()
            .skip_while(|text| text.trim().is_empty());
        let ended = |text: &str| {
            text.trim().is_empty() || text.starts_with(['#', '>']) || fence(text).is_some()
        };
        // A line that has the label again is the field itself, and is read in its turn.
        if below
            .clone()
            .next()
            .and_then(|text| line::parse_key_value(text))
            .is_some_and(|pair| HeaderKey::spelt(pair.label) == Some(key))
        {
            return true;
        }
        let items = below
            .take_while(|text| !ended(text))
            .map(|text| line::list_item_text(text).unwrap_or(text.trim()))
            .collect();
        let pair = KeyValueLine {
            prefix: "",
            label,
            separator: ": ",
            value: "",
            suffix: "",
        };
        self.fields.push(HeaderField {
            key,
            place: HeaderSection::Body,
            lines: at..at + 1,
            pair,
            items,
            is_bracketed: false,
        });
        true
    }
}

/// Whether the line is the "From task" heading of a handoff page.
fn is_from_task(line: &str) -> bool {
    let begins_otherwise =
        line.starts_with(|c: char| c.is_ascii_alphanumeric() && !c.eq_ignore_ascii_case(&'f'));
    line.len() < 40 && !begins_otherwise && fold_spelling(line).starts_with("fromtask")
}

fn is_asked_anywhere(key: HeaderKey) -> bool {
    matches!(
        key,
        HeaderKey::ApprovalRequired | HeaderKey::ApprovalRequiredItems
    )
}
