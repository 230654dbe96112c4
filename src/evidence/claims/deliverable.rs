//! Splits a deliverable into its statements: each sentence and each table row, with or without citations.

use std::ops::Range;

use super::page::admits_unverified;
use super::statement::{self, CitedStatement};
use crate::base::text::code_fence_marker;
use crate::document::handoff::lines::{self, MarkdownLineKind};
use crate::evidence::citations::footnotes::Footnotes;
use crate::evidence::citations::{self, CitationTarget, ParsedCitation, PathExists};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::reading::{LinePosition, ParsedTable, ParsedText, extract_terms};

/// The weight of the words of the sentence before, in the same paragraph.
const IN_SENTENCE_BEFORE: f32 = 0.35;
/// Of a longer sentence or row, only the start is read, and the rest is reported as not checked.
const LONGEST_STATEMENT: usize = 8 << 10;

/// A sentence or a row of a deliverable.
pub struct DeliverableSentence<'a> {
    pub text: String,
    pub citations: Vec<ParsedCitation>,
    pub position: LinePosition,
    /// For a row, its table and the bytes of its cells in `text`.
    pub row: Option<(&'a ParsedTable, Vec<Range<usize>>)>,
    pub kind: SentenceKind,
    /// Whether it says that it is an assumption.
    pub is_assumption: bool,
    pub is_truncated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SentenceKind {
    Body,
    /// A heading, or a table's header.
    Title,
    Code,
}

/// Whether a file holds prose or tables, as against code or settings.
pub fn is_prose_file(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.rsplit_once('.')
        .is_none_or(|(_, ending)| CITATION_WORDS.documents.contains(ending))
}

/// The statements of `text`, in order. A note or a source list has none.
pub fn split_sentences<'a>(
    text: &'a ParsedText,
    footnotes: &Footnotes,
    exists: &mut PathExists,
) -> Vec<DeliverableSentence<'a>> {
    let source = &text.source;
    let (_, lines) = lines::split_frontmatter_and_lines(source.text());
    let in_program = program_lines(source.text());
    let mut reader = SentenceCollector {
        text,
        footnotes,
        sentences: Vec::new(),
    };
    let mut lines = lines
        .iter()
        .filter(|line| {
            !matches!(
                line.kind,
                MarkdownLineKind::Blank | MarkdownLineKind::TableRule
            )
        })
        .peekable();
    while let Some(line) = lines.next() {
        if footnotes.is_referenced(line.number)
            || in_program.iter().any(|block| block.contains(&line.number))
        {
            continue;
        }
        if footnotes.is_note_line(line.number) {
            reader.unused_note(line.text, line.number, exists);
            continue;
        }
        if let Some(table) = text
            .table_at(line.number)
            .filter(|_| is_prose_file(&source.path))
        {
            reader.row(table, line.number, exists);
            continue;
        }
        let setting = match line.kind {
            _ if !is_prose_file(&source.path) => SentenceKind::Code,
            MarkdownLineKind::Code => SentenceKind::Code,
            MarkdownLineKind::Heading(_) => SentenceKind::Title,
            _ if line.is_bold()
                && line.text.matches("**").count() == 2
                && !line.text.contains(". ") =>
            {
                SentenceKind::Title
            }
            _ => SentenceKind::Body,
        };
        // Each line of a paragraph, with where it starts in the joined text.
        let (mut paragraph, mut starts) = (line.text.to_owned(), vec![(0, line.number)]);
        while let Some(next) = lines
            .next_if(|next| setting == SentenceKind::Body && text.is_continuation_line(next.number))
        {
            starts.push((paragraph.len() + 1, next.number));
            paragraph.extend([" ", next.text]);
        }
        reader.paragraph(&paragraph, &starts, setting, exists);
    }
    reader.sentences
}

/// The lines of the code blocks that name a programming language. Their numbers are not claims.
fn program_lines(text: &str) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut open: Option<(usize, bool)> = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let Some(marks) = code_fence_marker(line) else {
            continue;
        };
        let language = line[marks.len()..].trim();
        match open.take() {
            Some((first, true)) => blocks.push(first..number),
            Some(_) => {}
            None => {
                open = Some((
                    number,
                    !language.is_empty() && !CITATION_WORDS.documents.contains(language),
                ))
            }
        }
    }
    blocks
}

struct SentenceCollector<'a, 'f> {
    text: &'a ParsedText,
    footnotes: &'f Footnotes,
    sentences: Vec<DeliverableSentence<'a>>,
}

impl<'a> SentenceCollector<'a, '_> {
    fn statements(&self, text: &str, exists: &mut PathExists) -> Vec<CitedStatement> {
        let mut statements = statement::split_statements(text, false, exists);
        for statement in &mut statements {
            self.footnotes.attach_citations(statement);
        }
        statements
    }

    fn paragraph(
        &mut self,
        paragraph: &str,
        starts: &[(usize, usize)],
        setting: SentenceKind,
        exists: &mut PathExists,
    ) {
        let mut position = self.text.line_position(starts[0].1);
        let above = position.context_terms.clone();
        let mut searched = 0;
        for CitedStatement {
            mut text,
            citations: mut cites,
            ..
        } in self.statements(paragraph, exists)
        {
            if text.is_empty() {
                // A citation on a line of its own belongs to the sentence above it.
                if let Some(last) = self.sentences.last_mut() {
                    last.citations.append(&mut cites);
                }
                continue;
            }
            let opening = &text[..text.floor_char_boundary(12)];
            searched += paragraph[searched..].find(opening).unwrap_or(0);
            position.line_number =
                starts[starts.partition_point(|(start, _)| *start <= searched) - 1].1;
            let is_cut = text.len() > LONGEST_STATEMENT;
            text.truncate(text.floor_char_boundary(LONGEST_STATEMENT));
            let next_context = above
                .iter()
                .chain(extract_terms(&text).scaled(IN_SENTENCE_BEFORE))
                .collect();
            let assumed = admits_unverified(&text);
            self.sentences.push(DeliverableSentence {
                text,
                citations: cites,
                position: position.clone(),
                row: None,
                kind: setting,
                is_assumption: assumed,
                is_truncated: is_cut,
            });
            position.context_terms = next_context;
        }
    }

    /// A note that no marker refers to claims nothing, but the lines that it cites must be there.
    fn unused_note(&mut self, note: &str, number: usize, exists: &mut PathExists) {
        let mut cites = citations::find_citations(note, exists);
        cites.retain(|cite| matches!(cite.target, CitationTarget::File { .. }));
        let (text, position, setting) = (
            String::new(),
            self.text.line_position(number),
            SentenceKind::Title,
        );
        self.sentences.push(DeliverableSentence {
            text,
            citations: cites,
            position,
            row: None,
            kind: setting,
            is_assumption: false,
            is_truncated: false,
        });
    }

    fn row(&mut self, table: &'a ParsedTable, number: usize, exists: &mut PathExists) {
        let line = self.text.source.line(number).unwrap_or_default();
        let (written, ranges) = self.text.row_text_and_cells(
            table,
            number,
            0..line.floor_char_boundary(LONGEST_STATEMENT),
        );
        let (mut text, mut cells, mut cites) = (String::new(), Vec::new(), Vec::new());
        for range in ranges {
            let cell = written[range].trim();
            let statements = self.statements(cell, exists);
            text.push_str(if cells.is_empty() { "" } else { " | " });
            let start = text.len();
            if statements
                .iter()
                .all(|statement| statement.citations.is_empty())
            {
                text.push_str(cell);
            } else {
                text.push_str(
                    &statements
                        .iter()
                        .map(|statement| &*statement.text)
                        .collect::<Vec<_>>()
                        .join(" "),
                );
            }
            cells.push(start..text.len());
            cites.extend(
                statements
                    .into_iter()
                    .flat_map(|statement| statement.citations),
            );
        }
        let is_header = table.row_index_at(number) < table.header.row_count;
        self.sentences.push(DeliverableSentence {
            is_assumption: admits_unverified(&text),
            text,
            citations: cites,
            position: self.text.line_position(number),
            row: if is_header {
                None
            } else {
                Some((table, cells))
            },
            kind: if is_header {
                SentenceKind::Title
            } else {
                SentenceKind::Body
            },
            is_truncated: line.len() > LONGEST_STATEMENT,
        });
    }
}
