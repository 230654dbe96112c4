//! Splits a deliverable into its statements: each sentence and each table row, cited or not.

use std::ops::Range;

use super::admits_unverified;
use crate::base::text::code_fence_marker;
use crate::document::handoff::lines::{self, MarkdownLine, MarkdownLineKind};
use crate::evidence::citations::{
    CitedStatement, Footnotes, ParsedCitation, PathExists, RowKind, find_citations,
    split_statements,
};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::reading::{LinePosition, ParsedTable, ParsedText, extract_terms};
use crate::source::DocumentKind;

/// The weight that a sentence's words have as context for the next sentence of the paragraph.
const PREVIOUS_SENTENCE_WEIGHT: f32 = 0.35;
/// Of a longer sentence or row, only the start is read, and the rest is reported as not checked.
const MAX_STATEMENT_BYTES: usize = 8 << 10;
/// A sentence is found again in its paragraph by this many of its first bytes.
const OPENING_BYTES: usize = 12;

/// A sentence or a table row of a deliverable.
pub struct DeliverableSentence<'a> {
    /// The text without its citations.
    pub text: String,
    pub citations: Vec<ParsedCitation>,
    pub position: LinePosition,
    /// This is set for a row of a table, other than its header.
    pub row: Option<TableRow<'a>>,
    pub kind: SentenceKind,
    /// Whether the text admits that it has no source.
    pub admits_unverified: bool,
    pub is_truncated: bool,
}

pub struct TableRow<'a> {
    pub table: &'a ParsedTable,
    /// The bytes of each cell in the row's text.
    pub cells: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SentenceKind {
    Body,
    /// A heading, or a table's header.
    Title,
    Code,
}

/// Returns the statements of `text`, in order. A note or a source list has none.
pub fn split_sentences<'a>(
    text: &'a ParsedText,
    footnotes: &Footnotes,
    exists: &mut PathExists,
) -> Vec<DeliverableSentence<'a>> {
    let is_prose = is_prose_file(&text.source.path);
    let program_blocks = find_program_blocks(text.source.text());
    let (_, all_lines) = lines::split_frontmatter_and_lines(text.source.text());
    let mut lines = all_lines
        .iter()
        .filter(|line| {
            !matches!(
                line.kind,
                MarkdownLineKind::Blank | MarkdownLineKind::TableRule
            )
        })
        .peekable();

    let mut collector = SentenceCollector {
        text,
        footnotes,
        sentences: Vec::new(),
    };
    while let Some(line) = lines.next() {
        let is_program = program_blocks
            .iter()
            .any(|block| block.contains(&line.number));
        if is_program || footnotes.is_referenced(line.number) {
            continue;
        }
        if footnotes.is_note_line(line.number) {
            collector.add_unreferenced_note(line, exists);
        } else if is_prose && let Some(table) = text.table_at(line.number) {
            collector.add_table_row(table, line.number, exists);
        } else {
            let kind = if is_prose {
                sentence_kind(line)
            } else {
                SentenceKind::Code
            };
            let mut paragraph = Paragraph::new(line);
            while kind == SentenceKind::Body
                && let Some(next) = lines.next_if(|next| text.is_continuation_line(next.number))
            {
                paragraph.push_line(next);
            }
            collector.add_paragraph(&paragraph, kind, exists);
        }
    }
    collector.sentences
}

/// Whether a file holds prose or tables, as against code or settings.
pub fn is_prose_file(name: &str) -> bool {
    if DocumentKind::of_name(name).is_some() {
        return true;
    }
    let file_name = name.rsplit('/').next().unwrap_or(name);
    file_name
        .rsplit_once('.')
        .is_none_or(|(_, extension)| CITATION_WORDS.documents.contains(extension))
}

fn sentence_kind(line: &MarkdownLine) -> SentenceKind {
    match line.kind {
        MarkdownLineKind::Code => SentenceKind::Code,
        MarkdownLineKind::Heading(_) => SentenceKind::Title,
        _ if is_bold_title(line) => SentenceKind::Title,
        _ => SentenceKind::Body,
    }
}

/// Whether the line is one bold phrase, which writers use as a heading.
fn is_bold_title(line: &MarkdownLine) -> bool {
    line.is_bold() && line.text.matches("**").count() == 2 && !line.text.contains(". ")
}

/// Returns the line numbers of each code block that names a programming language. The numbers in
/// such a block are not claims.
fn find_program_blocks(text: &str) -> Vec<Range<usize>> {
    let mut fences = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let line = line.trim();
        let language = line[code_fence_marker(line)?.len()..].trim();
        Some((number, language))
    });
    let mut blocks = Vec::new();
    while let Some((opening_line, language)) = fences.next()
        && let Some((closing_line, _)) = fences.next()
    {
        if !language.is_empty() && !CITATION_WORDS.documents.contains(language) {
            blocks.push(opening_line..closing_line);
        }
    }
    blocks
}

/// The lines of a wrapped paragraph, joined into one text.
struct Paragraph {
    text: String,
    /// For each line, its offset in `text` and its number in the file.
    line_starts: Vec<(usize, usize)>,
}

impl Paragraph {
    fn new(first: &MarkdownLine) -> Self {
        Self {
            text: first.text.to_owned(),
            line_starts: vec![(0, first.number)],
        }
    }

    fn push_line(&mut self, line: &MarkdownLine) {
        self.text.push(' ');
        self.line_starts.push((self.text.len(), line.number));
        self.text.push_str(line.text);
    }

    fn line_number_at(&self, offset: usize) -> usize {
        let lines_begun = self
            .line_starts
            .partition_point(|(start, _)| *start <= offset);
        let (_, number) = self.line_starts[lines_begun - 1];
        number
    }
}

struct SentenceCollector<'a, 'f> {
    text: &'a ParsedText,
    footnotes: &'f Footnotes,
    sentences: Vec<DeliverableSentence<'a>>,
}

impl<'a> SentenceCollector<'a, '_> {
    fn add_paragraph(
        &mut self,
        paragraph: &Paragraph,
        kind: SentenceKind,
        exists: &mut PathExists,
    ) {
        let mut position = self.text.line_position(paragraph.line_number_at(0));
        let paragraph_context = position.context_terms.clone();
        let mut sentence_start = 0;
        for CitedStatement {
            mut text,
            citations,
            ..
        } in self.split(&paragraph.text, exists)
        {
            if text.is_empty() {
                // A citation on a line of its own belongs to the sentence above it.
                if let Some(previous) = self.sentences.last_mut() {
                    previous.citations.extend(citations);
                }
                continue;
            }
            let opening = &text[..text.floor_char_boundary(OPENING_BYTES)];
            sentence_start += paragraph.text[sentence_start..].find(opening).unwrap_or(0);
            position.line_number = paragraph.line_number_at(sentence_start);

            let is_truncated = text.len() > MAX_STATEMENT_BYTES;
            text.truncate(text.floor_char_boundary(MAX_STATEMENT_BYTES));
            let next_context = paragraph_context
                .iter()
                .chain(extract_terms(&text).scaled(PREVIOUS_SENTENCE_WEIGHT))
                .collect();
            self.sentences.push(DeliverableSentence {
                admits_unverified: admits_unverified(&text),
                text,
                citations,
                position: position.clone(),
                row: None,
                kind,
                is_truncated,
            });
            position.context_terms = next_context;
        }
    }

    /// A note that no marker refers to claims nothing, but the lines that it cites must exist.
    fn add_unreferenced_note(&mut self, note: &MarkdownLine, exists: &mut PathExists) {
        let mut citations = find_citations(note.text, exists);
        citations.retain(ParsedCitation::is_file);
        self.sentences.push(DeliverableSentence {
            text: String::new(),
            citations,
            position: self.text.line_position(note.number),
            row: None,
            kind: SentenceKind::Title,
            admits_unverified: false,
            is_truncated: false,
        });
    }

    /// Adds the row on line `number` as one statement, with ` | ` between its cells.
    fn add_table_row(&mut self, table: &'a ParsedTable, number: usize, exists: &mut PathExists) {
        let line = self.text.source.line(number).unwrap_or_default();
        let read_range = 0..line.floor_char_boundary(MAX_STATEMENT_BYTES);
        let (written, written_cells) = self.text.row_text_and_cells(table, number, read_range);

        let mut text = String::new();
        let mut cells = Vec::new();
        let mut citations = Vec::new();
        for range in written_cells {
            if !cells.is_empty() {
                text.push_str(" | ");
            }
            let cell_start = text.len();
            let cell = written[range].trim();
            let statements = self.split(cell, exists);
            if statements
                .iter()
                .all(|statement| statement.citations.is_empty())
            {
                text.push_str(cell);
            } else {
                let sentences: Vec<&str> = statements
                    .iter()
                    .map(|statement| statement.text.as_str())
                    .collect();
                text.push_str(&sentences.join(" "));
            }
            cells.push(cell_start..text.len());
            citations.extend(
                statements
                    .into_iter()
                    .flat_map(|statement| statement.citations),
            );
        }

        let is_header = table.row_index_at(number) < table.header.row_count;
        let (kind, row) = if is_header {
            (SentenceKind::Title, None)
        } else {
            (SentenceKind::Body, Some(TableRow { table, cells }))
        };
        self.sentences.push(DeliverableSentence {
            admits_unverified: admits_unverified(&text),
            text,
            citations,
            position: self.text.line_position(number),
            row,
            kind,
            is_truncated: line.len() > MAX_STATEMENT_BYTES,
        });
    }

    /// Splits `text` into statements, each with its own citations and those of its footnotes.
    fn split(&self, text: &str, exists: &mut PathExists) -> Vec<CitedStatement> {
        let mut statements = split_statements(text, RowKind::Prose, exists);
        for statement in &mut statements {
            self.footnotes.attach_citations(statement);
        }
        statements
    }
}
