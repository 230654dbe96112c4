//! Reads and changes the header of a request or response, as models and other programs write it.
//!
//! A header is a set of fields, and a field may be written in any of these styles:
//!
//! | Style                          | Example                                     |
//! |--------------------------------|---------------------------------------------|
//! | Frontmatter, valid YAML or not | `title: Re: prices` between two `---` lines |
//! | A bare line                    | `status: done`                              |
//! | A bullet                       | `- **Status**: done`                        |
//! | A table row                    | `\| status \| done \|`                      |
//! | A heading with the value below | `## Status`, then `done`                    |
//!
//! The text is read line by line and not as YAML, because most real headers are bare lines or
//! bullets, and many that look like YAML are not. Knowing each field's line also lets a rework
//! change one field and leave the rest as its author wrote it.
//!
//! [`DocumentHeader::parse`] finds the fields and notes the [`HeaderSection`] of each. The other
//! methods interpret a value only when it is asked for. Parsing runs many times for every file of
//! the queue, so it borrows from the text and passes over plain prose quickly.
//!
//! - `key.rs` lists the keys that Sophie knows.
//! - `line.rs` takes one line, or one value, apart.
//! - `scan.rs` walks the document to find the fields, and `field.rs` reads each of them.
//! - `values.rs` returns a key's value as text, a word, a flag or a list.
//! - `paths/` returns a key's value as file names.
//! - `body.rs` returns the title and the text around the fields.
//! - `write.rs` renders the document with some fields changed.

mod body;
mod field;
mod key;
pub mod line;
mod paths;
mod scan;
#[cfg(test)]
mod tests;
mod values;
mod write;

use std::ops::Range;

use field::HeaderField;

pub use key::{AUTHOR_MODEL, HeaderKey};
pub use paths::{DiskEntryKind, DiskProbe, PathEntry};

/// A document's lines and the header fields among them. Line indexes count from 0.
pub struct DocumentHeader<'a> {
    lines: Vec<&'a str>,
    /// The fields whose keys are known, in the order of their lines.
    fields: Vec<HeaderField<'a>>,
    /// The lines of the frontmatter, including its two `---` lines.
    frontmatter: Option<Range<usize>>,
    /// The lines of [`HeaderSection::Lead`]. The range is empty if the document has no lead.
    lead: Range<usize>,
    /// The first heading, unless it is a field or comes after prose.
    title_heading: Option<&'a str>,
    /// Whether the document has the "From task" heading of a handoff page.
    pub has_handoff_heading: bool,
}

/// The part of a document that a field is in. If a key is in several, the earliest part wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum HeaderSection {
    Frontmatter,
    /// The run of fields outside the frontmatter that serves as the header. It usually comes
    /// first, after at most a title and a greeting.
    Lead,
    Body,
}

impl<'a> DocumentHeader<'a> {
    pub fn parse(text: &'a str) -> Self {
        scan::scan_document(text, scan::Author::AsFrontmatterSays)
    }

    /// Parses a model's text that is not yet marked with `sophie_author: model`. Outside the
    /// frontmatter, only the keys that a model may set are read.
    pub fn parse_reply(text: &'a str) -> Self {
        scan::scan_document(text, scan::Author::Model)
    }

    pub fn has_frontmatter(&self) -> bool {
        self.frontmatter.is_some()
    }

    /// Returns the index of the first line after the frontmatter.
    fn body_start(&self) -> usize {
        self.frontmatter.as_ref().map_or(0, |lines| lines.end)
    }

    /// Returns the fields that have `key`, in any section.
    fn all_fields(&self, key: HeaderKey) -> impl Iterator<Item = &HeaderField<'a>> {
        self.fields.iter().filter(move |field| field.key == key)
    }

    /// Returns the fields that have `key`, from the earliest section that has any.
    fn winning_fields(&self, key: HeaderKey) -> impl Iterator<Item = &HeaderField<'a>> {
        let earliest = self.all_fields(key).map(|field| field.section).min();
        self.all_fields(key)
            .filter(move |field| Some(field.section) == earliest)
    }
}
