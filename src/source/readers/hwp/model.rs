//! What HWP 5 and HWPX documents have in common.
//!
//! A document is a list of paragraphs. Everything else, such as a table or a footnote, is an item
//! of the paragraph that anchors it, and holds paragraphs of its own.

use std::collections::HashMap;

use super::numbering::Numbering;
use crate::source::readers::styled_text::TextStyle;
use crate::source::unreadable::Unreadable;

/// How deep objects, and the elements that wrap them, may lie within each other.
const MAX_NESTING: usize = 64;

pub struct Document {
    pub styles: Styles,
    pub paragraphs: Vec<Paragraph>,
}

/// The definitions that the body refers to by id. Hangul calls the format of a paragraph or of a
/// character its shape, and the number or bullet before a paragraph its head.
#[derive(Default)]
pub struct Styles {
    pub characters: HashMap<u32, TextStyle>,
    /// Paragraph shapes that have neither number nor bullet are absent.
    pub heads: HashMap<u32, Head>,
    pub numberings: HashMap<u32, Numbering>,
    pub bullets: HashMap<u32, String>,
}

/// The number or bullet that Hangul draws before a paragraph.
#[derive(Clone, Copy)]
pub struct Head {
    pub kind: HeadKind,
    /// The top level is 0.
    pub level: usize,
}

#[derive(Clone, Copy)]
pub enum HeadKind {
    /// A heading, which takes its number from the section's numbering.
    Outline,
    Number(u32),
    Bullet(u32),
}

pub struct Paragraph {
    pub shape: u32,
    pub items: Vec<Item>,
}

pub enum Item {
    Text {
        text: String,
        shape: u32,
    },
    /// A table or a drawing. An inline one stands in its line as a letter does, and others float.
    Object {
        parts: Vec<Part>,
        is_inline: bool,
    },
    /// A footnote or an endnote.
    Note(Vec<Paragraph>),
    Header(Vec<Paragraph>),
    /// A footer, or a master page, which is drawn behind each page.
    Footer(Vec<Paragraph>),
    /// The start of a section, with the id of the numbering for its headings.
    Section {
        outline_numbering: u32,
    },
}

pub enum Part {
    Table(Vec<TableCell>),
    /// A text box or a caption.
    Paragraphs(Vec<Paragraph>),
    /// The words of a piece of text art.
    Text(String),
    Picture,
    /// The path of a chart's file in an HWPX package. The file is the same as Office's.
    Chart(String),
    /// An object of another program, such as a worksheet. HWP 5 stores its charts so too.
    OleObject,
}

/// Rows and columns are counted from 0.
pub struct TableCell {
    pub row: usize,
    pub column: usize,
    pub row_span: usize,
    pub column_span: usize,
    pub paragraphs: Vec<Paragraph>,
}

/// Collects the items of a paragraph, and leaves out the guide text of unfilled fields.
#[derive(Default)]
pub struct ParagraphBuilder {
    items: Vec<Item>,
    /// The index of the first item of each open field, with its guide text.
    fields: Vec<(usize, Option<String>)>,
    has_deletion: bool,
}

impl ParagraphBuilder {
    pub fn push(&mut self, item: Item) {
        self.items.push(item);
    }

    pub fn push_text(&mut self, text: &str, shape: u32) {
        if !text.is_empty() {
            let text = text.to_owned();
            self.push(Item::Text { text, shape });
        }
    }

    /// Pushes the text of an equation or a form's control, which must not touch its neighbours.
    pub fn push_apart(&mut self, text: &str, shape: u32) {
        let words: Vec<&str> = text.split_whitespace().collect();
        self.push_text(&format!(" {} ", words.join(" ")), shape);
    }

    /// Pushes text that has a smaller gloss above or below it.
    pub fn push_ruby(&mut self, text: &str, gloss: &str, shape: u32) {
        self.push_text(text, shape);
        if !gloss.trim().is_empty() {
            self.push_text(&format!("({gloss})"), shape);
        }
    }

    /// Pushes a check box or a radio button.
    pub fn push_choice(&mut self, is_chosen: bool, caption: &str, shape: u32) {
        let mark = if is_chosen { '☑' } else { '☐' };
        self.push_apart(&format!("{mark} {caption}"), shape);
    }

    pub fn start_field(&mut self, guide: Option<String>) {
        self.fields.push((self.items.len(), guide));
    }

    /// Compares the text, since programs that fill in a field often leave it marked as unfilled.
    pub fn end_field(&mut self) {
        let Some((start, Some(guide))) = self.fields.pop() else {
            return;
        };
        let mut rest = guide.as_str();
        for item in self.items.iter().skip(start) {
            let Item::Text { text, .. } = item else {
                return;
            };
            match rest.strip_prefix(text.as_str()) {
                Some(after) => rest = after,
                None => return,
            }
        }
        if rest.is_empty() {
            self.items.truncate(start);
        }
    }

    pub fn note_deletion(&mut self) {
        self.has_deletion = true;
    }

    /// Returns `None` for a paragraph that was deleted whole, which must not use up a number.
    pub fn finish(self, shape: u32) -> Option<Paragraph> {
        if self.has_deletion && self.items.is_empty() {
            return None;
        }
        let items = self.items;
        Some(Paragraph { shape, items })
    }
}

/// Returns a text from settings such as `Direction:wstring:2:이름 HelpState:wstring:0:`.
pub fn text_setting(settings: &str, name: &str) -> Option<String> {
    let (_, rest) = settings.split_once(&format!("{name}:wstring:"))?;
    let (length, rest) = rest.split_once(':')?;
    let units: Vec<u16> = rest.encode_utf16().take(length.parse().ok()?).collect();
    Some(String::from_utf16_lossy(&units))
}

/// Returns the depth of what lies within something at `depth`.
pub fn deeper(depth: usize) -> Result<usize, Unreadable> {
    if depth >= MAX_NESTING {
        return Err(Unreadable::damaged("objects are nested too deeply"));
    }
    Ok(depth + 1)
}
