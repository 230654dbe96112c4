//! Turns a parsed document into blocks, in the order in which a person reads them.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::model::{Document, HeadKind, Item, Paragraph, Part, Styles, TableCell};
use super::numbering::Counter;
use super::symbols::standardize;
use super::table::{self, PlacedCell};
use crate::source::readers::block::{Block, Cell, footnote};
use crate::source::readers::office::read_chart;
use crate::source::readers::package::{Package, embedded_gap};
use crate::source::readers::styled_text::StyledText;
use crate::source::readers::writer::RenditionWriter;
use crate::source::rendition::Gap;
use crate::source::unreadable::Unreadable;

/// `package` holds the charts of an HWPX document.
pub fn write(
    document: &Document,
    package: Option<Package>,
    out: &mut RenditionWriter,
) -> Result<(), Unreadable> {
    let mut renderer = Renderer {
        styles: &document.styles,
        package,
        state: State::default(),
    };
    for paragraph in &document.paragraphs {
        let blocks = renderer.blocks(std::slice::from_ref(paragraph))?;
        out.blocks(&take(&mut renderer.state.headers));
        out.blocks(&blocks);
        out.blocks(&take(&mut renderer.state.notes));
    }
    out.blocks(&renderer.state.footers);
    if renderer.state.has_picture {
        out.note_picture();
    }
    for gap in renderer.state.gaps {
        out.note_gap(gap);
    }
    Ok(())
}

struct Renderer<'a> {
    styles: &'a Styles,
    package: Option<Package<'a>>,
    state: State,
}

#[derive(Default)]
struct State {
    counters: HashMap<u32, Counter>,
    outline_numbering: u32,
    note_count: usize,
    /// The headers, footers and notes that are yet to be written.
    headers: Vec<Block>,
    footers: Vec<Block>,
    notes: Vec<Block>,
    /// The text of each header and footer so far, since sections repeat them.
    margin_texts: HashSet<String>,
    has_picture: bool,
    ole_object_count: usize,
    gaps: Vec<Gap>,
}

/// What kind of block a paragraph's text becomes.
#[derive(Default)]
enum Role {
    #[default]
    Plain,
    Heading {
        level: usize,
        number: String,
    },
    ListItem {
        depth: usize,
        marker: String,
    },
}

impl Renderer<'_> {
    fn blocks(&mut self, paragraphs: &[Paragraph]) -> Result<Vec<Block>, Unreadable> {
        let mut blocks = Vec::new();
        for paragraph in paragraphs {
            self.paragraph(paragraph, &mut blocks)?;
        }
        Ok(blocks)
    }

    fn paragraph(&mut self, paragraph: &Paragraph, out: &mut Vec<Block>) -> Result<(), Unreadable> {
        let mut role = self.role(paragraph);
        let mut line = StyledText::default();
        // Floating objects follow the text, since their anchors may be in the middle of a word.
        let mut floating = Vec::new();
        for item in &paragraph.items {
            match item {
                Item::Text { text, shape } => {
                    let style = self.styles.characters.get(shape).copied();
                    line.push(&standardize(text), style.unwrap_or_default());
                }
                Item::Object { parts, is_inline } => {
                    let blocks = self.object(parts)?;
                    if !is_inline {
                        floating.extend(blocks);
                    } else if blocks.is_empty() {
                        line.push_plain(" ");
                    } else {
                        out.extend(text_block(take(&mut line), &mut role));
                        out.extend(blocks);
                    }
                }
                Item::Note(paragraphs) => {
                    line.push_plain(&self.note(paragraphs)?);
                }
                Item::Header(paragraphs) => {
                    let blocks = self.margin(paragraphs)?;
                    self.state.headers.extend(blocks);
                }
                Item::Footer(paragraphs) => {
                    let blocks = self.margin(paragraphs)?;
                    self.state.footers.extend(blocks);
                }
                Item::Section { .. } => {}
            }
        }
        out.extend(text_block(line, &mut role));
        out.extend(floating);
        Ok(())
    }

    /// Also counts the paragraph, if it has a number.
    fn role(&mut self, paragraph: &Paragraph) -> Role {
        for item in &paragraph.items {
            if let Item::Section { outline_numbering } = item {
                self.state.outline_numbering = *outline_numbering;
            }
        }
        let Some(head) = self.styles.heads.get(&paragraph.shape) else {
            return Role::Plain;
        };
        let marker = match head.kind {
            HeadKind::Outline => {
                let number = self.next_number(self.state.outline_numbering, head.level);
                let level = head.level + 1;
                return Role::Heading { level, number };
            }
            HeadKind::Number(id) => self.next_number(id, head.level),
            HeadKind::Bullet(id) => {
                standardize(self.styles.bullets.get(&id).map_or("", String::as_str))
            }
        };
        let is_blank = marker.trim().is_empty();
        Role::ListItem {
            depth: head.level,
            marker: if is_blank { "-".to_owned() } else { marker },
        }
    }

    fn next_number(&mut self, id: u32, level: usize) -> String {
        let Some(numbering) = self.styles.numberings.get(&id) else {
            return String::new();
        };
        let counter = self.state.counters.entry(id).or_default();
        standardize(&counter.advance(numbering, level))
    }

    /// Keeps the note's text for later, and returns the mark that refers to it.
    fn note(&mut self, paragraphs: &[Paragraph]) -> Result<String, Unreadable> {
        self.state.note_count += 1;
        let mark = format!("[^{}]", self.state.note_count);
        let content = self.blocks(paragraphs)?;
        self.state.notes.extend(footnote(&mark, content));
        Ok(mark)
    }

    /// Returns nothing for a repeated header or footer, or for the dashes around a page number.
    fn margin(&mut self, paragraphs: &[Paragraph]) -> Result<Vec<Block>, Unreadable> {
        let content = Cell::new(self.blocks(paragraphs)?);
        let text = content.text();
        if text.contains(char::is_alphanumeric) && self.state.margin_texts.insert(text) {
            return Ok(content.blocks);
        }
        Ok(Vec::new())
    }

    fn object(&mut self, parts: &[Part]) -> Result<Vec<Block>, Unreadable> {
        let mut blocks = Vec::new();
        for part in parts {
            match part {
                Part::Table(cells) => blocks.extend(self.table(cells)?),
                Part::Paragraphs(paragraphs) => blocks.extend(self.blocks(paragraphs)?),
                Part::Text(text) => blocks.push(Block::Paragraph(standardize(text))),
                Part::Picture => self.state.has_picture = true,
                Part::Chart(path) => blocks.extend(self.chart(path)),
                Part::OleObject => {
                    // Such an object has no name, so it is known by its place among the others.
                    self.state.ole_object_count += 1;
                    let name = format!("OLE {}", self.state.ole_object_count);
                    self.note_unread(Gap::Embedded(name));
                }
            }
        }
        Ok(blocks)
    }

    /// A chart that cannot be read is only a gap, since the text around it is whole.
    fn chart(&mut self, path: &str) -> Vec<Block> {
        if let Some(package) = &mut self.package
            && let Ok(blocks) = read_chart(package, path)
            && !blocks.is_empty()
        {
            return blocks;
        }
        self.note_unread(embedded_gap(path));
        Vec::new()
    }

    /// Notes an object that a person sees as a picture, and whose figures are not read.
    fn note_unread(&mut self, gap: Gap) {
        self.state.has_picture = true;
        self.state.gaps.push(gap);
    }

    fn table(&mut self, cells: &[TableCell]) -> Result<Vec<Block>, Unreadable> {
        let mut placed = Vec::new();
        for cell in cells {
            placed.push(PlacedCell {
                row: cell.row,
                column: cell.column,
                cell: Cell {
                    blocks: self.blocks(&cell.paragraphs)?,
                    row_span: cell.row_span,
                    column_span: cell.column_span,
                },
            });
        }
        table::to_blocks(placed)
    }
}

/// Uses up `role`, since text that follows an inline object has no number of its own.
fn text_block(line: StyledText, role: &mut Role) -> Option<Block> {
    let text = line.finish();
    if text.trim().is_empty() {
        return None;
    }
    Some(match take(role) {
        Role::Plain => Block::Paragraph(text),
        Role::Heading { level, number } => Block::Heading {
            level,
            text: format!("{number} {text}"),
        },
        Role::ListItem { depth, marker } => Block::ListItem {
            depth,
            marker,
            text,
        },
    })
}
