//! Reads a Markdown page: which field each line belongs to.

use super::lines::{self, Line, Shape};
use super::{Field, Handoff, ItemKey, LABELS, Row, Setting};
use crate::model::words::fold;

#[derive(Default)]
struct Reader<'a> {
    handoff: Handoff,
    /// The field being read, and the line with its label.
    open: Option<(Field, Line<'a>)>,
    previous: Option<Line<'a>>,
    /// Whether the first column of the present table only numbers its rows.
    numbered: bool,
    /// Its columns for the file and for the line, if it keeps them apart.
    cited_in: Option<(usize, usize)>,
}

pub fn read(text: &str) -> Handoff {
    let (header, lines) = lines::split(text);
    let mut reader = Reader::default();
    reader.handoff.header_verdict = header.iter().find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (LABELS.labels.meaning(key) == Some(Field::Verdict)).then(|| value.trim().to_owned())
    });
    for (index, line) in lines.iter().enumerate() {
        if line.shape == Shape::Table && lines.get(index + 1).is_some_and(|next| next.shape == Shape::TableRule) {
            reader.table_heading(*line, &lines[index + 2..]);
        } else {
            reader.line(*line);
        }
        reader.previous = Some(*line);
    }
    reader.handoff
}

impl<'a> Reader<'a> {
    fn table_heading(&mut self, line: Line<'a>, below: &[Line]) {
        let cells = lines::cells(line.text);
        self.numbered = cells.first().is_some_and(|cell| LABELS.index_columns.contains(&fold(cell)));
        let column = |key| cells.iter().rposition(|cell| LABELS.packet_item.meaning(cell) == Some(key));
        self.cited_in = column(ItemKey::Source).zip(column(ItemKey::Line));
        let rows = below.iter().take_while(|row| row.shape == Shape::Table);
        let new_fields = rows.filter_map(Line::label).filter(|(field, _)| !self.handoff.labelled.contains(field));
        let owned = self.open.is_some_and(|(field, _)| matches!(field, Field::Summary | Field::Evidence));
        if !owned && new_fields.count() > 1 {
            self.open = None;
        }
        // A table of fields may have no heading of its own, and start with its first field.
        let opens = line.label().is_some_and(|(field, _)| field == Field::Purpose);
        if opens && self.open.is_none() {
            self.line(line);
        }
    }

    fn line(&mut self, line: Line<'a>) {
        if matches!(line.shape, Shape::Blank | Shape::TableRule) {
            return;
        }
        if let Some((field, text)) = line.label().filter(|(field, _)| self.may_open(*field, &line)) {
            self.open = Some((field, line));
            self.handoff.labelled.insert(field);
            return self.push(line, text, 0);
        }
        if self.open.is_some_and(|(field, label)| self.closes(field, &label, &line)) {
            self.open = None;
        }
        let claims_nothing = self.open.is_none_or(|(field, _)| !matches!(field, Field::Summary | Field::Evidence));
        if claims_nothing && line.is_header() {
            return;
        }
        if line.shape == Shape::Table {
            let cells = self.cells(&line);
            let numbering = self.numbered && cells.first().is_some_and(|cell| cell.parse::<u16>().is_ok());
            self.push(line, &cells[usize::from(numbering)..].join(" | "), line.indent + 1);
        } else if !self.continues(&line) {
            self.push(line, line.text, line.indent + usize::from(line.shape != Shape::Plain) + 1);
        } else if let Some(row) = self.handoff.rows.last_mut() {
            row.text.extend([" ", line.text]);
        }
    }

    /// The cells of a row, with a file and its line joined into one citation.
    fn cells(&self, row: &Line) -> Vec<String> {
        let mut cells: Vec<String> = lines::cells(row.text).into_iter().map(str::to_owned).collect();
        // Outside the evidence, a column called "lines" is as likely to count them.
        let cites = self.open.is_some_and(|(field, _)| field == Field::Evidence);
        if let Some((file, line)) = self.cited_in.filter(|(file, line)| cites && *file.max(line) < cells.len())
            && cells[line].contains(|c: char| c.is_ascii_digit())
        {
            cells[file] = format!("{}:{}", cells[file].trim_matches('`'), cells[line].trim_matches('`'));
            cells.remove(line);
        }
        cells
    }

    /// A summary may have a row called "scope": what is nested in a field does not open another.
    fn may_open(&self, field: Field, line: &Line) -> bool {
        let Some((_, label)) = self.open else { return true };
        let new = !self.handoff.labelled.contains(&field);
        match (label.shape, line.shape) {
            (Shape::Heading(outer), Shape::Heading(inner)) => new || inner <= outer,
            (_, Shape::Heading(_)) => true,
            (Shape::Table, _) => line.shape == Shape::Table || new,
            (_, Shape::Table) => false,
            (Shape::Heading(_), _) => new,
            _ => line.indent <= label.indent + 1 && (new || line.shape == label.shape),
        }
    }

    fn closes(&self, field: Field, label: &Line, line: &Line) -> bool {
        let after_gap = self.previous.is_some_and(|previous| previous.shape == Shape::Blank);
        let filled = self.handoff.rows.last().is_some_and(|row| row.line >= label.number);
        match (label.shape, line.shape) {
            (Shape::Heading(outer), Shape::Heading(inner)) => inner <= outer,
            (_, Shape::Heading(_)) => true,
            (_, Shape::Plain | Shape::Item) if line.indent <= label.indent && line.is_section() => true,
            // A bold line groups the evidence below it.
            (Shape::Heading(_), Shape::Plain) if field == Field::Evidence && line.is_bold() => false,
            // A closing remark belongs to no field, but a number must not escape the summary that way.
            (_, Shape::Plain) => after_gap && filled && line.indent == 0 && field != Field::Summary,
            _ => false,
        }
    }

    /// Whether `line` is the rest of a sentence that was wrapped.
    fn continues(&self, line: &Line) -> bool {
        let (Some(previous), Some(row)) = (self.previous, self.handoff.rows.last()) else { return false };
        let hangs = previous.shape == Shape::Item && line.indent > previous.indent;
        if line.shape != Shape::Plain || !(hangs || line.text.starts_with(char::is_lowercase)) {
            return false;
        }
        matches!(previous.shape, Shape::Item | Shape::Plain)
            && row.field == self.open.map(|(field, _)| field)
            && !previous.label().is_some_and(|(_, text)| text.is_empty())
            && !previous.is_header()
            && !previous.text.contains(['←'])
            && !previous.text.contains("<-")
            && !previous.text.ends_with(['.', ')', ']', '!', '?', ':'])
    }

    fn push(&mut self, line: Line, text: &str, depth: usize) {
        let setting = match line.shape {
            Shape::Code => Setting::Code,
            Shape::Quoted => Setting::Quoted,
            Shape::Heading(_) if depth > 0 => Setting::Heading,
            _ => Setting::Prose,
        };
        let field = self.open.map(|(field, _)| field);
        let text = text.replace("<br/>", "<br>").replace("<br />", "<br>");
        for part in text.split("<br>").map(str::trim).filter(|part| !part.is_empty()) {
            let text = part.strip_prefix("- ").unwrap_or(part).to_owned();
            self.handoff.rows.push(Row { line: line.number, field, text, depth, setting });
        }
    }
}
