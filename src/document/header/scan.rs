//! Walks a document to find its header fields, and decides which section each is in.
//!
//! Outside the frontmatter, fields that follow one another form a *run*, and at most one run
//! becomes the lead. Code fences, quotations and HTML comments hold no fields.

use std::ops::Range;

use super::line::{self, KeyValueLine};
use super::{AUTHOR_MODEL, DocumentHeader, HeaderField, HeaderKey, HeaderSection};
use crate::base::vocabulary::{Risk, Status, Vocabulary, fold_spelling};

/// A greeting of this many lines may stand above the lead.
const MAX_GREETING_LINES: usize = 2;
/// A line that is indented this far is nested in something else, or is code.
const NESTED_INDENT: usize = 4;
/// In the body, longer text after `Verdict:` is a sentence and not a verdict.
const MAX_VERDICT_CHARS: usize = 30;
/// The "From task" heading, with its markup, is shorter than this many bytes.
const FROM_TASK_BYTES_LIMIT: usize = 40;

/// Who wrote the text below the frontmatter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Model,
    /// A model wrote it if the frontmatter has `sophie_author: model`.
    AsFrontmatterSays,
}

pub(super) fn scan_document(text: &str, author: Author) -> DocumentHeader<'_> {
    let lines: Vec<&str> = text.lines().collect();
    let mut header = DocumentHeader {
        frontmatter: find_frontmatter(&lines),
        lines,
        fields: Vec::new(),
        lead: 0..0,
        title_heading: None,
        has_handoff_heading: false,
    };

    scan_frontmatter(&mut header);
    let is_by_model = author == Author::Model
        || header.raw_frontmatter_value(HeaderKey::Author) == Some(AUTHOR_MODEL);

    let runs = BodyScanner::scan(&mut header);
    if is_by_model {
        header.fields.retain(|field| {
            field.section == HeaderSection::Frontmatter || field.key.is_settable_by_model()
        });
    }

    if let Some(lead) = choose_lead(&header.fields, &runs, is_by_model) {
        header.lead = lead.lines.clone();
        for field in &mut header.fields {
            if lead.lines.contains(&field.lines.start) {
                field.section = HeaderSection::Lead;
            }
        }
    }
    header
        .fields
        .retain(|field| field.section != HeaderSection::Body || counts_in_body(field));
    header
}

/// Returns the lines from the `---` that opens the document to the `---` or `...` that closes it.
fn find_frontmatter(lines: &[&str]) -> Option<Range<usize>> {
    let open = lines.iter().position(|text| !text.trim().is_empty())?;
    if lines[open].trim() != "---" {
        return None;
    }
    let close =
        (open + 1..lines.len()).find(|&index| matches!(lines[index].trim_end(), "---" | "..."))?;

    if is_markdown(&lines[open + 1..close]) {
        return None;
    }
    Some(open..close + 1)
}

/// Whether the lines between two `---` are Markdown, which makes those two horizontal rules.
fn is_markdown(lines: &[&str]) -> bool {
    let has_code_block = lines
        .iter()
        .any(|text| line::fence_marker(text).is_some() && line::indent_width(text) == 0);
    let first_line = lines
        .iter()
        .find(|text| !text.trim().is_empty() && !text.starts_with('#'));
    has_code_block || first_line.is_some_and(|text| line::parse_key_value(text).is_none())
}

/// Reads the frontmatter's top-level keys, and `approval_required_items` at any depth.
fn scan_frontmatter(header: &mut DocumentHeader) {
    let Some(frontmatter) = &header.frontmatter else {
        return;
    };
    let inside = frontmatter.start + 1..frontmatter.end - 1;
    let margin = header.lines[inside.clone()]
        .iter()
        .find(|text| !text.trim().is_empty())
        .map_or(0, |text| line::indent_width(text));

    for index in inside {
        let text = header.lines[index];
        if text.trim_start().starts_with(['#', '>']) {
            continue;
        }
        let Some(key_line) = line::parse_key_value(text) else {
            continue;
        };
        if line::indent_width(text) <= margin || lists_approval_items(&key_line) {
            header.read_field(index, key_line, HeaderSection::Frontmatter);
        }
    }
}

/// Fields that follow one another, with no prose, heading, quotation or code between them.
struct FieldRun {
    lines: Range<usize>,
    /// Whether at most a title and a greeting come before the run.
    is_near_top: bool,
}

/// Reads the lines after the frontmatter. It adds every field as one of the body, because the
/// lead can be chosen only when all runs are known.
struct BodyScanner<'h, 'a> {
    header: &'h mut DocumentHeader<'a>,
    runs: Vec<FieldRun>,
    /// Whether the next field continues the last run.
    in_run: bool,
    /// The index of the first line after the last field of a run.
    field_end: usize,
    /// The marker that opened the current code block.
    open_fence: Option<&'a str>,
    /// Whether the current code block holds a handoff packet.
    in_packet: bool,
    in_comment: bool,
    prose_line_count: usize,
    heading_count: usize,
}

impl<'h, 'a> BodyScanner<'h, 'a> {
    /// Adds the fields to `header`, and returns the runs that they form.
    fn scan(header: &'h mut DocumentHeader<'a>) -> Vec<FieldRun> {
        let body = header.body_start()..header.lines.len();
        let mut scanner = Self {
            header,
            runs: Vec::new(),
            in_run: false,
            field_end: 0,
            open_fence: None,
            in_packet: false,
            in_comment: false,
            prose_line_count: 0,
            heading_count: 0,
        };
        for index in body {
            scanner.scan_line(index);
        }
        scanner.runs
    }

    fn scan_line(&mut self, index: usize) {
        let text = self.header.lines[index];
        let trimmed = text.trim();

        if let Some(fence) = self.open_fence {
            self.scan_code_line(index, trimmed, fence);
            return;
        }
        if self.in_comment || trimmed.starts_with("<!--") {
            self.in_comment = !trimmed.contains("-->");
            return;
        }
        // Most lines of a long answer are plain prose, and need no closer look.
        if trimmed.starts_with(char::is_alphabetic) && !line::has_colon(trimmed) {
            self.header.has_handoff_heading |= is_from_task_heading(trimmed);
            self.count_prose(index);
            return;
        }

        self.open_fence = line::fence_marker(text);
        self.in_packet = false;
        if self.open_fence.is_some() || trimmed.starts_with('>') {
            self.in_run = false;
        } else if trimmed.contains(char::is_alphanumeric) {
            self.header.has_handoff_heading |= is_from_task_heading(trimmed);
            self.scan_possible_field(index, text);
        }
    }

    /// Scans a line in a code block that `fence` opened. A handoff packet is always fenced, and
    /// what it asks a person to approve must not be lost, so that one key is read here.
    fn scan_code_line(&mut self, index: usize, trimmed: &str, fence: &str) {
        let text = self.header.lines[index];
        if trimmed.starts_with(fence) && line::fence_marker(text) == Some(trimmed) {
            self.open_fence = None;
        }

        self.in_packet |= trimmed == "handoff_packet:";
        if self.in_packet
            && let Some(key_line) = line::parse_key_value(text)
            && lists_approval_items(&key_line)
        {
            self.header.read_field(index, key_line, HeaderSection::Body);
        }
    }

    fn scan_possible_field(&mut self, index: usize, text: &'a str) {
        let heading = line::heading_text(text);

        // `## Status: done` is a field, but `## Step 1: Read` is only a heading.
        if let Some(key_line) = line::parse_key_value(text)
            && (heading.is_none() || HeaderKey::from_spelling(key_line.label).is_some())
        {
            if line::indent_width(text) < NESTED_INDENT && index >= self.field_end {
                self.add_to_run(index, key_line);
                return;
            }
            // A request for approval counts even when it is nested in something else.
            if is_about_approval(&key_line) {
                self.header.read_field(index, key_line, HeaderSection::Body);
                return;
            }
        }

        match heading {
            Some(heading) => self.scan_heading(index, heading),
            None => self.count_prose(index),
        }
    }

    fn add_to_run(&mut self, index: usize, key_line: KeyValueLine<'a>) {
        self.field_end = self.header.read_field(index, key_line, HeaderSection::Body);

        if self.in_run
            && let Some(run) = self.runs.last_mut()
        {
            run.lines.end = self.field_end;
        } else {
            self.runs.push(FieldRun {
                lines: index..self.field_end,
                is_near_top: self.prose_line_count <= MAX_GREETING_LINES && self.heading_count <= 1,
            });
        }
        self.in_run = true;
    }

    fn scan_heading(&mut self, index: usize, heading: &'a str) {
        self.in_run = false;
        self.heading_count += 1;

        let is_field = self.header.read_heading_field(index, heading);
        if !is_field && self.heading_count == 1 && self.prose_line_count == 0 {
            self.header.title_heading = Some(heading);
        }
    }

    /// Counts a line as prose, which ends the run, unless the line belongs to the last field.
    fn count_prose(&mut self, index: usize) {
        if index >= self.field_end {
            self.in_run = false;
            self.prose_line_count += 1;
        }
    }
}

/// Returns the run that has `request_id`, or else the first run with a known key if that run is
/// near the top.
fn choose_lead<'r>(
    fields: &[HeaderField],
    runs: &'r [FieldRun],
    is_by_model: bool,
) -> Option<&'r FieldRun> {
    // If the frontmatter names the request, it is the whole header and there is no lead. A model's
    // text is the exception, because its own header follows Sophie's frontmatter.
    if !is_by_model
        && let Some(field) = fields
            .iter()
            .find(|field| field.key == HeaderKey::RequestId)
    {
        return run_containing(runs, field);
    }
    fields
        .iter()
        .find_map(|field| run_containing(runs, field))
        .filter(|run| run.is_near_top)
}

fn run_containing<'r>(runs: &'r [FieldRun], field: &HeaderField) -> Option<&'r FieldRun> {
    let index = field.lines.start;
    let position = runs.partition_point(|run| run.lines.end <= index);
    runs.get(position).filter(|run| run.lines.contains(&index))
}

/// Whether a field in the body is meant as one. Prose is full of lines such as
/// `Status: all systems up`, so only some keys count there, and only with a value that fits.
fn counts_in_body(field: &HeaderField) -> bool {
    match field.key {
        HeaderKey::Status => Status::from_text_with_remark(&field.scalar()).is_some(),
        HeaderKey::RiskLevel => Risk::from_text_with_remark(&field.scalar()).is_some(),
        HeaderKey::Verdict => {
            let value = field.scalar();
            let before_remark = value.split(['(', '—', '←', '.', ',']).next();
            before_remark.is_some_and(|word| word.chars().count() <= MAX_VERDICT_CHARS)
        }
        HeaderKey::ApprovalRequired => !field.key_line.value.is_empty() || !field.items.is_empty(),
        HeaderKey::ApprovalRequiredItems
        | HeaderKey::Artifacts
        | HeaderKey::Inputs
        | HeaderKey::OpenQuestions
        | HeaderKey::NextAction
        | HeaderKey::SessionId
        | HeaderKey::Reviewer
        | HeaderKey::DueDate => true,
        _ => false,
    }
}

/// Whether the line is the heading that opens a handoff page, such as `## From task`.
fn is_from_task_heading(text: &str) -> bool {
    // Folding allocates, so the length and the first letter rule out most lines before it.
    let starts_with_other_letter =
        text.starts_with(|c: char| c.is_ascii_alphanumeric() && !c.eq_ignore_ascii_case(&'f'));
    text.len() < FROM_TASK_BYTES_LIMIT
        && !starts_with_other_letter
        && fold_spelling(text).starts_with("fromtask")
}

fn lists_approval_items(key_line: &KeyValueLine) -> bool {
    HeaderKey::from_spelling(key_line.label) == Some(HeaderKey::ApprovalRequiredItems)
}

fn is_about_approval(key_line: &KeyValueLine) -> bool {
    matches!(
        HeaderKey::from_spelling(key_line.label),
        Some(HeaderKey::ApprovalRequired | HeaderKey::ApprovalRequiredItems)
    )
}
