//! Splits a deliverable into its statements: each sentence and each table row, with or without citations.

use std::ops::Range;

use super::cite::{self, Cite, Exists, Target};
use super::draft::admits;
use super::footnotes::Footnotes;
use super::lexicon::CITING;
use super::reading::{Position, Table, Text, terms_of};
use super::statement::{self, Statement};
use crate::model::handoff::lines::{self, Shape};
use crate::model::text::fence;

/// The weight of the words of the sentence before, in the same paragraph.
const IN_SENTENCE_BEFORE: f32 = 0.35;
/// Of a longer sentence or row, only the start is read, and the rest is reported as not checked.
const LONGEST_STATEMENT: usize = 8 << 10;

/// A sentence or a row of a deliverable.
pub struct Sentence<'a> {
    pub text: String,
    pub cites: Vec<Cite>,
    pub position: Position,
    /// For a row, its table and the bytes of its cells in `text`.
    pub row: Option<(&'a Table, Vec<Range<usize>>)>,
    pub setting: Setting,
    /// Whether it says that it is an assumption.
    pub assumed: bool,
    pub is_cut: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Body,
    /// A heading, or a table's header.
    Title,
    Code,
}

/// Whether a file holds prose or tables, as against code or settings.
pub fn is_prose(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.rsplit_once('.').is_none_or(|(_, ending)| CITING.documents.has(ending))
}

/// The statements of `text`, in order. A note or a source list has none.
pub fn sentences<'a>(text: &'a Text, footnotes: &Footnotes, exists: &mut Exists) -> Vec<Sentence<'a>> {
    let source = &text.source;
    let (_, lines) = lines::split(source.text());
    let in_program = program_lines(source.text());
    let mut reader = Reader { text, footnotes, sentences: Vec::new() };
    let mut lines = lines.iter().filter(|line| !matches!(line.shape, Shape::Blank | Shape::TableRule)).peekable();
    while let Some(line) = lines.next() {
        if footnotes.is_referenced(line.number) || in_program.iter().any(|block| block.contains(&line.number)) {
            continue;
        }
        if footnotes.defines(line.number) {
            reader.unused_note(line.text, line.number, exists);
            continue;
        }
        if let Some(table) = text.table_at(line.number).filter(|_| is_prose(&source.path)) {
            reader.row(table, line.number, exists);
            continue;
        }
        let setting = match line.shape {
            _ if !is_prose(&source.path) => Setting::Code,
            Shape::Code => Setting::Code,
            Shape::Heading(_) => Setting::Title,
            _ if line.is_bold() && line.text.matches("**").count() == 2 && !line.text.contains(". ") => Setting::Title,
            _ => Setting::Body,
        };
        // Each line of a paragraph, with where it starts in the joined text.
        let (mut paragraph, mut starts) = (line.text.to_owned(), vec![(0, line.number)]);
        while let Some(next) = lines.next_if(|next| setting == Setting::Body && text.is_wrapped(next.number)) {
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
        let Some(marks) = fence(line) else { continue };
        let language = line[marks.len()..].trim();
        match open.take() {
            Some((first, true)) => blocks.push(first..number),
            Some(_) => {}
            None => open = Some((number, !language.is_empty() && !CITING.documents.has(language))),
        }
    }
    blocks
}

struct Reader<'a, 'f> {
    text: &'a Text,
    footnotes: &'f Footnotes,
    sentences: Vec<Sentence<'a>>,
}

impl<'a> Reader<'a, '_> {
    fn statements(&self, text: &str, exists: &mut Exists) -> Vec<Statement> {
        let mut statements = statement::split(text, false, exists);
        for statement in &mut statements {
            self.footnotes.attach(statement);
        }
        statements
    }

    fn paragraph(&mut self, paragraph: &str, starts: &[(usize, usize)], setting: Setting, exists: &mut Exists) {
        let mut position = self.text.position(starts[0].1);
        let above = position.context.clone();
        let mut searched = 0;
        for Statement { mut text, mut cites, .. } in self.statements(paragraph, exists) {
            if text.is_empty() {
                // A citation on a line of its own belongs to the sentence above it.
                if let Some(last) = self.sentences.last_mut() {
                    last.cites.append(&mut cites);
                }
                continue;
            }
            let opening = &text[..text.floor_char_boundary(12)];
            searched += paragraph[searched..].find(opening).unwrap_or(0);
            position.number = starts[starts.partition_point(|(start, _)| *start <= searched) - 1].1;
            let is_cut = text.len() > LONGEST_STATEMENT;
            text.truncate(text.floor_char_boundary(LONGEST_STATEMENT));
            let next_context = above.iter().chain(terms_of(&text).scaled(IN_SENTENCE_BEFORE)).collect();
            let assumed = admits(&text);
            self.sentences.push(Sentence {
                text,
                cites,
                position: position.clone(),
                row: None,
                setting,
                assumed,
                is_cut,
            });
            position.context = next_context;
        }
    }

    /// A note that no marker refers to claims nothing, but the lines that it cites must be there.
    fn unused_note(&mut self, note: &str, number: usize, exists: &mut Exists) {
        let mut cites = cite::find(note, exists);
        cites.retain(|cite| matches!(cite.target, Target::File { .. }));
        let (text, position, setting) = (String::new(), self.text.position(number), Setting::Title);
        self.sentences.push(Sentence { text, cites, position, row: None, setting, assumed: false, is_cut: false });
    }

    fn row(&mut self, table: &'a Table, number: usize, exists: &mut Exists) {
        let line = self.text.source.line(number).unwrap_or_default();
        let (written, ranges) = self.text.cells(table, number, 0..line.floor_char_boundary(LONGEST_STATEMENT));
        let (mut text, mut cells, mut cites) = (String::new(), Vec::new(), Vec::new());
        for range in ranges {
            let cell = written[range].trim();
            let statements = self.statements(cell, exists);
            text.push_str(if cells.is_empty() { "" } else { " | " });
            let start = text.len();
            if statements.iter().all(|statement| statement.cites.is_empty()) {
                text.push_str(cell);
            } else {
                text.push_str(&statements.iter().map(|statement| &*statement.text).collect::<Vec<_>>().join(" "));
            }
            cells.push(start..text.len());
            cites.extend(statements.into_iter().flat_map(|statement| statement.cites));
        }
        let is_header = table.row_at(number) < table.header.rows;
        self.sentences.push(Sentence {
            assumed: admits(&text),
            text,
            cites,
            position: self.text.position(number),
            row: if is_header { None } else { Some((table, cells)) },
            setting: if is_header { Setting::Title } else { Setting::Body },
            is_cut: line.len() > LONGEST_STATEMENT,
        });
    }
}
