//! Reads a Markdown page: which field each line belongs to.

use super::lines::{self, MarkdownLine, MarkdownLineKind};
use super::{CitationKey, Handoff, HandoffField, HandoffRow, HandoffRowStyle, LABELS};
use crate::base::vocabulary::fold_spelling;

#[derive(Default)]
struct HandoffPageParser<'a> {
    handoff: Handoff,
    /// The field being read, and the line with its label.
    open: Option<(HandoffField, MarkdownLine<'a>)>,
    previous: Option<MarkdownLine<'a>>,
    /// Whether the first column of the present table only numbers its rows.
    numbered: bool,
    /// Its columns for the file and for the line, if it keeps them apart.
    cited_in: Option<(usize, usize)>,
}

pub fn parse_handoff_page(text: &str) -> Handoff {
    let (header, lines) = lines::split_frontmatter_and_lines(text);
    let mut reader = HandoffPageParser::default();
    reader.handoff.header_verdict = header.iter().find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (LABELS.labels.meaning(key) == Some(HandoffField::Verdict)).then(|| value.trim().to_owned())
    });
    for (index, line) in lines.iter().enumerate() {
        if line.kind == MarkdownLineKind::Table
            && lines
                .get(index + 1)
                .is_some_and(|next| next.kind == MarkdownLineKind::TableRule)
        {
            reader.table_heading(*line, &lines[index + 2..]);
        } else {
            reader.line(*line);
        }
        reader.previous = Some(*line);
    }
    reader.handoff
}

impl<'a> HandoffPageParser<'a> {
    fn table_heading(&mut self, line: MarkdownLine<'a>, below: &[MarkdownLine]) {
        let cells = lines::table_cells(line.text);
        self.numbered = cells
            .first()
            .is_some_and(|cell| LABELS.index_columns.contains(&fold_spelling(cell)));
        let column = |key| {
            cells
                .iter()
                .rposition(|cell| LABELS.packet_item.meaning(cell) == Some(key))
        };
        self.cited_in = column(CitationKey::Source).zip(column(CitationKey::Line));
        let rows = below
            .iter()
            .take_while(|row| row.kind == MarkdownLineKind::Table);
        let new_fields = rows
            .filter_map(MarkdownLine::field_label)
            .filter(|(field, _)| !self.handoff.labelled_fields.contains(field));
        let owned = self.open.is_some_and(|(field, _)| {
            matches!(field, HandoffField::Summary | HandoffField::Evidence)
        });
        if !owned && new_fields.count() > 1 {
            self.open = None;
        }
        // A table of fields may have no heading of its own, and start with its first field.
        let opens = line
            .field_label()
            .is_some_and(|(field, _)| field == HandoffField::Purpose);
        if opens && self.open.is_none() {
            self.line(line);
        }
    }

    fn line(&mut self, line: MarkdownLine<'a>) {
        if matches!(
            line.kind,
            MarkdownLineKind::Blank | MarkdownLineKind::TableRule
        ) {
            return;
        }
        if let Some((field, text)) = line
            .field_label()
            .filter(|(field, _)| self.may_open(*field, &line))
        {
            self.open = Some((field, line));
            self.handoff.labelled_fields.insert(field);
            return self.push(line, text, 0);
        }
        if self
            .open
            .is_some_and(|(field, label)| self.closes(field, &label, &line))
        {
            self.open = None;
        }
        let claims_nothing = self.open.is_none_or(|(field, _)| {
            !matches!(field, HandoffField::Summary | HandoffField::Evidence)
        });
        if claims_nothing && line.is_header_field() {
            return;
        }
        if line.kind == MarkdownLineKind::Table {
            let cells = self.cells(&line);
            let numbering = self.numbered
                && cells
                    .first()
                    .is_some_and(|cell| cell.parse::<u16>().is_ok());
            self.push(
                line,
                &cells[usize::from(numbering)..].join(" | "),
                line.indent + 1,
            );
        } else if !self.continues(&line) {
            self.push(
                line,
                line.text,
                line.indent + usize::from(line.kind != MarkdownLineKind::Plain) + 1,
            );
        } else if let Some(row) = self.handoff.rows.last_mut() {
            row.text.extend([" ", line.text]);
        }
    }

    /// The cells of a row, with a file and its line joined into one citation.
    fn cells(&self, row: &MarkdownLine) -> Vec<String> {
        let mut cells: Vec<String> = lines::table_cells(row.text)
            .into_iter()
            .map(str::to_owned)
            .collect();
        // Outside the evidence, a column called "lines" is as likely to count them.
        let cites = self
            .open
            .is_some_and(|(field, _)| field == HandoffField::Evidence);
        if let Some((file, line)) = self
            .cited_in
            .filter(|(file, line)| cites && *file.max(line) < cells.len())
            && cells[line].contains(|c: char| c.is_ascii_digit())
        {
            cells[file] = format!(
                "{}:{}",
                cells[file].trim_matches('`'),
                cells[line].trim_matches('`')
            );
            cells.remove(line);
        }
        cells
    }

    /// A summary may have a row called "scope": what is nested in a field does not open another.
    fn may_open(&self, field: HandoffField, line: &MarkdownLine) -> bool {
        let Some((_, label)) = self.open else {
            return true;
        };
        let new = !self.handoff.labelled_fields.contains(&field);
        match (label.kind, line.kind) {
            (MarkdownLineKind::Heading(outer), MarkdownLineKind::Heading(inner)) => {
                new || inner <= outer
            }
            (_, MarkdownLineKind::Heading(_)) => true,
            (MarkdownLineKind::Table, _) => line.kind == MarkdownLineKind::Table || new,
            (_, MarkdownLineKind::Table) => false,
            (MarkdownLineKind::Heading(_), _) => new,
            _ => line.indent <= label.indent + 1 && (new || line.kind == label.kind),
        }
    }

    fn closes(&self, field: HandoffField, label: &MarkdownLine, line: &MarkdownLine) -> bool {
        let after_gap = self
            .previous
            .is_some_and(|previous| previous.kind == MarkdownLineKind::Blank);
        let filled = self
            .handoff
            .rows
            .last()
            .is_some_and(|row| row.line >= label.number);
        match (label.kind, line.kind) {
            (MarkdownLineKind::Heading(outer), MarkdownLineKind::Heading(inner)) => inner <= outer,
            (_, MarkdownLineKind::Heading(_)) => true,
            (_, MarkdownLineKind::Plain | MarkdownLineKind::Item)
                if line.indent <= label.indent && line.is_section_title() =>
            {
                true
            }
            // A bold line groups the evidence below it.
            (MarkdownLineKind::Heading(_), MarkdownLineKind::Plain)
                if field == HandoffField::Evidence && line.is_bold() =>
            {
                false
            }
            // A closing remark belongs to no field, but a number must not escape the summary that way.
            (_, MarkdownLineKind::Plain) => {
                after_gap && filled && line.indent == 0 && field != HandoffField::Summary
            }
            _ => false,
        }
    }

    /// Whether `line` is the rest of a sentence that was wrapped.
    fn continues(&self, line: &MarkdownLine) -> bool {
        let (Some(previous), Some(row)) = (self.previous, self.handoff.rows.last()) else {
            return false;
        };
        let hangs = previous.kind == MarkdownLineKind::Item && line.indent > previous.indent;
        if line.kind != MarkdownLineKind::Plain
            || !(hangs || line.text.starts_with(char::is_lowercase))
        {
            return false;
        }
        matches!(
            previous.kind,
            MarkdownLineKind::Item | MarkdownLineKind::Plain
        ) && row.field == self.open.map(|(field, _)| field)
            && !previous
                .field_label()
                .is_some_and(|(_, text)| text.is_empty())
            && !previous.is_header_field()
            && !previous.text.contains(['←'])
            && !previous.text.contains("<-")
            && !previous.text.ends_with(['.', ')', ']', '!', '?', ':'])
    }

    fn push(&mut self, line: MarkdownLine, text: &str, depth: usize) {
        let setting = match line.kind {
            MarkdownLineKind::Code => HandoffRowStyle::Code,
            MarkdownLineKind::Quoted => HandoffRowStyle::Quoted,
            MarkdownLineKind::Heading(_) if depth > 0 => HandoffRowStyle::Heading,
            _ => HandoffRowStyle::Prose,
        };
        let field = self.open.map(|(field, _)| field);
        let text = text.replace("<br/>", "<br>").replace("<br />", "<br>");
        for part in text
            .split("<br>")
            .map(str::trim)
            .filter(|part| !part.is_empty())
        {
            let text = part.strip_prefix("- ").unwrap_or(part).to_owned();
            self.handoff.rows.push(HandoffRow {
                line: line.number,
                field,
                text,
                depth,
                style: setting,
            });
        }
    }
}
