//! Footnotes and endnotes. They are labelled in the order in which the text refers to them.

use std::collections::HashMap;

use super::body::BodyReader;
use crate::source::readers::block::{Block, footnote};
use crate::source::readers::numerals::Numerals;
use crate::source::readers::office::xml;
use crate::source::readers::package::NodeExt;
use crate::source::readers::relationships::Relationships;
use crate::source::unreadable::Unreadable;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NoteKind {
    Footnote,
    Endnote,
}

#[derive(Default)]
pub struct Notes {
    unused: HashMap<(NoteKind, i64), Vec<Block>>,
    labels: HashMap<(NoteKind, i64), String>,
    counts: HashMap<NoteKind, u32>,
    /// The notes that the current block refers to.
    due: Vec<Block>,
}

impl NoteKind {
    pub fn link_name(self) -> &'static str {
        match self {
            Self::Footnote => "footnotes",
            Self::Endnote => "endnotes",
        }
    }

    /// These are Word's defaults, and they keep the two kinds of label apart.
    fn numerals(self) -> Numerals {
        match self {
            Self::Footnote => Numerals::Decimal,
            Self::Endnote => Numerals::LowerRoman,
        }
    }
}

impl Notes {
    /// Returns the label of a note, such as `[^1]`, and makes the note due on its first use.
    pub fn refer_to(&mut self, kind: NoteKind, id: i64) -> Option<&str> {
        if let Some(blocks) = self.unused.remove(&(kind, id)) {
            let count = self.counts.entry(kind).or_default();
            *count += 1;
            let label = format!("[^{}]", kind.numerals().write(*count));
            self.due.extend(footnote(&label, blocks));
            self.labels.insert((kind, id), label);
        }
        self.labels.get(&(kind, id)).map(String::as_str)
    }

    pub fn take_due(&mut self) -> Vec<Block> {
        std::mem::take(&mut self.due)
    }
}

impl BodyReader<'_> {
    pub fn load_notes(&mut self, kind: NoteKind, path: &str) -> Result<(), Unreadable> {
        let Some(text) = self.package.read_text(path)? else {
            return Ok(());
        };
        self.links = Relationships::read(&mut self.package, path)?;
        let document = xml::parse(&text)?;
        for note in xml::elements(document.root_element()) {
            if note.attr("type").is_none_or(|kind| kind == "normal")
                && let Some(id) = xml::number_attr(note, "id")
            {
                let blocks = self.read_blocks(note)?;
                self.notes.unused.insert((kind, id), blocks);
            }
        }
        Ok(())
    }
}
