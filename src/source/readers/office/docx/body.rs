//! Turns the paragraphs and tables of a body, a cell, a text box, a header or a note into blocks.

use super::notes::Notes;
use super::numbering::{Marker, Numbering};
use super::runs::ParagraphContent;
use super::styles::{Format, Styles, paragraph_style_id};
use crate::source::readers::block::Block;
use crate::source::readers::office::xml::{self, Node};
use crate::source::readers::package::{NodeExt, Package, embedded_gap};
use crate::source::readers::relationships::Relationships;
use crate::source::readers::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

const BODY_TEXT_LEVEL: usize = 9;

pub struct BodyReader<'a> {
    pub package: Package<'a>,
    /// The links of the file that is being read.
    pub links: Relationships,
    pub styles: Styles,
    pub numbering: Numbering,
    pub notes: Notes,
    pub out: &'a mut RenditionWriter,
}

impl BodyReader<'_> {
    /// Like [`Self::read_blocks`], with each note after the block that refers to it.
    pub fn read_body(&mut self, body: Node) -> Result<Vec<Block>, Unreadable> {
        let mut blocks = Vec::new();
        let nodes = content(body);
        for group in nodes.chunk_by(|node, next| runs_into(*node, *next)) {
            self.read_group(group, &mut blocks)?;
            blocks.extend(self.notes.take_due());
        }
        if blocks.is_empty() && body.child("altChunk").is_some() {
            return Err(Unreadable::other_format("Word altChunk"));
        }
        Ok(blocks)
    }

    pub fn read_blocks(&mut self, parent: Node) -> Result<Vec<Block>, Unreadable> {
        let mut blocks = Vec::new();
        for group in content(parent).chunk_by(|node, next| runs_into(*node, *next)) {
            self.read_group(group, &mut blocks)?;
        }
        Ok(blocks)
    }

    /// Reads one element, or several paragraphs that are shown as one.
    fn read_group(&mut self, group: &[Node], blocks: &mut Vec<Block>) -> Result<(), Unreadable> {
        let Some(&last) = group.last() else {
            return Ok(());
        };
        match last.name() {
            "p" => {
                let mut content = ParagraphContent::default();
                for &paragraph in group {
                    self.read_runs(
                        paragraph,
                        self.styles.paragraph_format(paragraph),
                        &mut content,
                    )?;
                }
                let (text, anchored) = content.finish();
                blocks.extend(self.paragraph_block(last, text));
                blocks.extend(anchored);
            }
            "tbl" => blocks.push(self.read_table(last)?),
            "altChunk" => {
                // This is a file in another format, which Word converts when it opens the document.
                let path = self.links.require_path(last, "id")?;
                self.out.note_gap(embedded_gap(path));
            }
            _ => {}
        }
        Ok(())
    }

    fn paragraph_block(&mut self, paragraph: Node, text: String) -> Option<Block> {
        let format = self.styles.paragraph_format(paragraph);
        let is_empty = text.trim().is_empty();
        if is_empty && !self.shows_when_empty(paragraph, format) {
            return None;
        }
        let item = self.numbering.count(format, paragraph_style_id(paragraph));
        let outline_level = format.outline_level.unwrap_or(BODY_TEXT_LEVEL);
        let block = match item {
            // The first column of a table often holds nothing but automatic numbers.
            Some((_, Marker::Number(number))) if is_empty => Block::Paragraph(number),
            _ if is_empty => return None,
            _ if outline_level < BODY_TEXT_LEVEL => {
                let text = match item {
                    Some((_, Marker::Number(number))) => format!("{number} {text}"),
                    _ => text,
                };
                Block::Heading {
                    level: outline_level + 1,
                    text,
                }
            }
            Some((depth, marker)) => {
                let marker = match marker {
                    Marker::Bullet => "-".to_owned(),
                    Marker::Number(number) => number,
                };
                Block::ListItem {
                    depth,
                    marker,
                    text,
                }
            }
            None => Block::Paragraph(text),
        };
        Some(block)
    }

    /// Whether a paragraph without text takes up a line, and so a number of its list.
    fn shows_when_empty(&self, paragraph: Node, format: Format) -> bool {
        let properties = paragraph.child("pPr").unwrap_or(paragraph);
        let is_hidden = self.styles.run_format(properties, format).is_hidden == Some(true);
        !is_hidden && !has_deleted_mark(paragraph) && properties.child("sectPr").is_none()
    }
}

/// Returns the paragraphs, tables, rows or cells of `parent`, out of whatever wraps them.
pub fn content(parent: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    for child in xml::elements(parent) {
        match child.name() {
            "sdt" | "sdtContent" | "customXml" | "ins" | "moveTo" => found.extend(content(child)),
            "p" | "tbl" | "tr" | "tc" | "altChunk" => found.push(child),
            _ => {}
        }
    }
    found
}

/// Whether two paragraphs are shown as one. A large first letter is stored as a paragraph too.
fn runs_into(node: Node, next: Node) -> bool {
    let frame = xml::find(node, &["pPr", "framePr"]);
    let is_drop_cap = matches!(
        frame.and_then(|frame| frame.attr("dropCap")),
        Some("drop" | "margin")
    );
    next.name() == "p" && (is_drop_cap || has_deleted_mark(node))
}

fn has_deleted_mark(paragraph: Node) -> bool {
    xml::find(paragraph, &["pPr", "rPr"])
        .is_some_and(|mark| mark.child("del").is_some() || mark.child("moveFrom").is_some())
}
