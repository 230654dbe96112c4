//! Reads a Markdown handoff page: decides which field each line belongs to.
//!
//! A label such as `- Summary:` opens a field. The lines after it become that field's rows, until
//! another label opens the next field, or a heading or a closing remark ends it.

use super::lines::{self, MarkdownLine, MarkdownLineKind as Kind};
use super::words::CitationKey;
use super::{HANDOFF_WORDS, Handoff, HandoffField, HandoffRow, HandoffRowStyle};
use crate::base::vocabulary::fold_spelling;

pub(super) fn parse_page(text: &str) -> Handoff {
    let (frontmatter, lines) = lines::split_frontmatter_and_lines(text);
    let mut parser = PageParser::default();
    parser.handoff.header_verdict = frontmatter_verdict(&frontmatter);

    for (index, &line) in lines.iter().enumerate() {
        match &lines[index + 1..] {
            [next, below @ ..] if line.kind == Kind::Table && next.kind == Kind::TableRule => {
                parser.read_table_heading(line, below);
            }
            _ => parser.read_line(line),
        }
        parser.previous_line = Some(line);
    }
    parser.handoff
}

fn frontmatter_verdict(frontmatter: &[&str]) -> Option<String> {
    let (_, verdict) = frontmatter
        .iter()
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| HANDOFF_WORDS.labels.lookup(key) == Some(HandoffField::Verdict))?;
    Some(verdict.trim().to_owned())
}

#[derive(Default)]
struct PageParser<'a> {
    handoff: Handoff,
    /// The field that the next row goes to.
    open: Option<OpenField<'a>>,
    previous_line: Option<MarkdownLine<'a>>,
    /// The columns of the last table that had a heading.
    columns: TableColumns,
}

#[derive(Clone, Copy)]
struct OpenField<'a> {
    field: HandoffField,
    label_line: MarkdownLine<'a>,
}

impl<'a> PageParser<'a> {
    fn read_line(&mut self, line: MarkdownLine<'a>) {
        if matches!(line.kind, Kind::Blank | Kind::TableRule) {
            return;
        }
        if let Some(label) = line.field_label()
            && self.may_open(label.field, &line)
        {
            self.open = Some(OpenField {
                field: label.field,
                label_line: line,
            });
            self.handoff.labelled_fields.insert(label.field);
            self.push_rows(line, label.value, 0);
            return;
        }

        if self.closes_open_field(&line) {
            self.open = None;
        }
        // Among claims, a line such as `Status: 3 open` is a claim too.
        if !self.is_reading_claims() && line.is_header_field() {
            return;
        }

        if line.kind == Kind::Table {
            let is_evidence = self.open_field() == Some(HandoffField::Evidence);
            let text = self.columns.row_text(line.text, is_evidence);
            self.push_rows(line, &text, line.indent + 1);
        } else if self.continues_last_row(&line)
            && let Some(row) = self.handoff.rows.last_mut()
        {
            row.text.push(' ');
            row.text.push_str(line.text);
        } else if line.kind == Kind::Plain {
            self.push_rows(line, line.text, line.indent + 1);
        } else {
            // A list is nested in the plain line above it, even at the same indentation.
            self.push_rows(line, line.text, line.indent + 2);
        }
    }

    /// Reads a table's first row. `below` are the lines after the rule under it.
    fn read_table_heading(&mut self, line: MarkdownLine<'a>, below: &[MarkdownLine]) {
        self.columns = TableColumns::from_heading(line.text);

        // A table that labels several new fields lays out the page, and is in no field itself.
        if !self.is_reading_claims() && self.count_new_fields(below) > 1 {
            self.open = None;
        }

        // Such a table may have no heading of its own, and start with the page's first field.
        if self.open.is_none()
            && let Some(label) = line.field_label()
            && label.field == HandoffField::Purpose
        {
            self.read_line(line);
        }
    }

    /// Counts the table rows at the start of `lines` that label a field for the first time.
    fn count_new_fields(&self, lines: &[MarkdownLine]) -> usize {
        lines
            .iter()
            .take_while(|line| line.kind == Kind::Table)
            .filter_map(MarkdownLine::field_label)
            .filter(|label| !self.handoff.labelled_fields.contains(&label.field))
            .count()
    }

    fn open_field(&self) -> Option<HandoffField> {
        self.open.map(|open| open.field)
    }

    /// Whether the open field is one whose rows the gate checks as claims.
    fn is_reading_claims(&self) -> bool {
        matches!(
            self.open_field(),
            Some(HandoffField::Summary | HandoffField::Evidence)
        )
    }

    /// Whether the label on `line` may open `field`. A summary may have a row called "Scope", so a
    /// label that is nested in the open field does not open another.
    fn may_open(&self, field: HandoffField, line: &MarkdownLine) -> bool {
        let Some(OpenField { label_line, .. }) = self.open else {
            return true;
        };
        let is_new = !self.handoff.labelled_fields.contains(&field);
        match (label_line.kind, line.kind) {
            (Kind::Heading(open_level), Kind::Heading(level)) => is_new || level <= open_level,
            (_, Kind::Heading(_)) | (Kind::Table, Kind::Table) => true,
            (_, Kind::Table) => false,
            (Kind::Table | Kind::Heading(_), _) => is_new,
            _ => line.indent <= label_line.indent + 1 && (is_new || line.kind == label_line.kind),
        }
    }

    /// Whether `line`, which opens no field, ends the open one.
    fn closes_open_field(&self, line: &MarkdownLine) -> bool {
        let Some(OpenField { field, label_line }) = self.open else {
            return false;
        };
        match (label_line.kind, line.kind) {
            (Kind::Heading(open_level), Kind::Heading(level)) => level <= open_level,
            (_, Kind::Heading(_)) => true,
            (_, Kind::Plain | Kind::Item)
                if line.indent <= label_line.indent && line.is_section_title() =>
            {
                true
            }
            // A bold line groups the evidence below it.
            (Kind::Heading(_), Kind::Plain)
                if field == HandoffField::Evidence && line.is_bold() =>
            {
                false
            }
            // A closing remark belongs to no field. The summary is the exception, so that a number
            // cannot escape the gate in a paragraph of its own.
            (_, Kind::Plain) => {
                field != HandoffField::Summary && self.is_closing_remark(line, &label_line)
            }
            _ => false,
        }
    }

    /// Whether `line` starts a paragraph at the margin, after the open field has had a row.
    fn is_closing_remark(&self, line: &MarkdownLine, label_line: &MarkdownLine) -> bool {
        let follows_blank = self
            .previous_line
            .is_some_and(|previous| previous.kind == Kind::Blank);
        let last_row = self.handoff.rows.last();
        let field_has_row = last_row.is_some_and(|row| row.line >= label_line.number);
        follows_blank && field_has_row && line.indent == 0
    }

    /// Whether `line` is the rest of a sentence that was wrapped.
    fn continues_last_row(&self, line: &MarkdownLine) -> bool {
        let (Some(previous), Some(row)) = (self.previous_line, self.handoff.rows.last()) else {
            return false;
        };
        let hangs_under_item = previous.kind == Kind::Item && line.indent > previous.indent;
        line.kind == Kind::Plain
            && (hangs_under_item || line.text.starts_with(char::is_lowercase))
            && row.field == self.open_field()
            && is_unfinished_sentence(&previous)
    }

    /// Adds `text` to the open field, as one row for each part between its `<br>` tags.
    fn push_rows(&mut self, line: MarkdownLine, text: &str, depth: usize) {
        let style = match line.kind {
            Kind::Code => HandoffRowStyle::Code,
            Kind::Quoted => HandoffRowStyle::Quoted,
            // At depth 0 the text is the value in a heading such as `## Verdict: pass`.
            Kind::Heading(_) if depth > 0 => HandoffRowStyle::Heading,
            _ => HandoffRowStyle::Prose,
        };
        let field = self.open_field();

        let text = text.replace("<br/>", "<br>").replace("<br />", "<br>");
        for part in text.split("<br>").map(str::trim) {
            if part.is_empty() {
                continue;
            }
            self.handoff.rows.push(HandoffRow {
                line: line.number,
                field,
                text: part.strip_prefix("- ").unwrap_or(part).to_owned(),
                depth,
                style,
            });
        }
    }
}

/// Whether the next line may continue `line`. A bare label, a header field, a citation and
/// closing punctuation each finish a line.
fn is_unfinished_sentence(line: &MarkdownLine) -> bool {
    if !matches!(line.kind, Kind::Item | Kind::Plain) {
        return false;
    }
    let is_bare_label = line
        .field_label()
        .is_some_and(|label| label.value.is_empty());
    let is_finished = is_bare_label
        || line.is_header_field()
        || line.text.contains('←')
        || line.text.contains("<-")
        || line.text.ends_with(['.', ')', ']', '!', '?', ':']);
    !is_finished
}

/// The special columns of a table, such as those of `| No | Claim | File | Line |`.
#[derive(Default)]
struct TableColumns {
    /// Whether the first column only numbers the rows.
    has_row_numbers: bool,
    /// The index of the column with a cited file.
    file: Option<usize>,
    /// The index of the column with a cited line.
    line: Option<usize>,
}

impl TableColumns {
    fn from_heading(heading: &str) -> Self {
        let cells: Vec<&str> = table_cells(heading).collect();
        let has_row_numbers = cells
            .first()
            .is_some_and(|cell| HANDOFF_WORDS.index_columns.contains(&fold_spelling(cell)));
        Self {
            has_row_numbers,
            file: last_column_for(CitationKey::Source, &cells),
            line: last_column_for(CitationKey::Line, &cells),
        }
    }

    /// Returns a row's cells as one text, without the row's number. In the evidence,
    /// `| 1 | Sales rose | a.md | 3 |` becomes `Sales rose | a.md:3`.
    fn row_text(&self, row: &str, is_evidence: bool) -> String {
        let mut cells: Vec<String> = table_cells(row).map(str::to_owned).collect();

        // Outside the evidence, a column called "lines" is as likely to count lines as to cite one.
        if is_evidence
            && let (Some(file), Some(line)) = (self.file, self.line)
            && file.max(line) < cells.len()
            && cells[line].contains(|c: char| c.is_ascii_digit())
        {
            let path = cells[file].trim_matches('`');
            let line_number = cells[line].trim_matches('`');
            cells[file] = format!("{path}:{line_number}");
            cells.remove(line);
        }

        match cells.as_slice() {
            [first, rest @ ..] if self.has_row_numbers && first.parse::<u16>().is_ok() => {
                rest.join(" | ")
            }
            _ => cells.join(" | "),
        }
    }
}

fn last_column_for(key: CitationKey, headings: &[&str]) -> Option<usize> {
    headings
        .iter()
        .rposition(|heading| HANDOFF_WORDS.packet_item.lookup(heading) == Some(key))
}

fn table_cells(row: &str) -> impl Iterator<Item = &str> {
    let row = row.strip_prefix('|').unwrap_or(row);
    let row = row.strip_suffix('|').unwrap_or(row);
    row.split('|').map(str::trim)
}
