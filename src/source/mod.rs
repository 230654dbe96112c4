//! Turns any file that people work from into numbered lines of text.
//!
//! [`SourceReader::read_file`] returns a [`SourceText`]. Plain text is only decoded. A document,
//! such as a PDF or a workbook, gives a *rendition*: Markdown whose lines know their page, slide or
//! row. Agents, the gate, the risk rules, search and the console all read files through this
//! folder, so a line's number means the same to each of them.
//!
//! | File | Job |
//! |---|---|
//! | `kind.rs` | Tells a document from plain text |
//! | `readers/` | A reader for each format |
//! | `child.rs` | Runs a reader in a child process, within limits |
//! | `cache.rs` | Keeps each reader's answer under the hash of the file |
//! | `rendition.rs`, `labels.rs` | A rendition's types, and its places as people write them |
//! | `unreadable.rs`, `messages.rs` | Why a file gives no text, and what to do about that |
//! | `text_copy.rs` | The text that an agent is given beside a document |
//! | `web/` | Fetches a URL, and keeps it as a dated snapshot |

mod cache;
pub mod child;
mod kind;
mod labels;
mod messages;
mod readers;
mod rendition;
mod text_copy;
mod unreadable;
pub mod web;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::base::digest::Digest;
use crate::base::read::open_regular_file;
use crate::base::text::decode_text;
use cache::RenditionCache;

pub use kind::DocumentKind;
pub use labels::column_number;
pub use rendition::{Gap, Layout, Part, Place, Section, column_letters};
pub use text_copy::{
    TEXT_COPIES_DIR, document_of_text_copy, text_copy_name, text_with_place_marks,
};
pub use unreadable::{Limit, Unreadable};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceText {
    pub text: String,
    /// This is `None` if the file is plain text.
    pub document: Option<DocumentInfo>,
}

/// What is known of the document that a text is the rendition of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocumentInfo {
    pub sha256: Digest,
    pub layout: Layout,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Default)]
pub struct SourceReader {
    /// Without a cache, a document is read afresh each time.
    cache: Option<RenditionCache>,
}

impl SourceReader {
    pub fn with_cache(dir: PathBuf) -> Self {
        Self {
            cache: Some(RenditionCache::new(dir)),
        }
    }

    pub fn read_file(&self, path: &Path) -> Result<SourceText, Unreadable> {
        self.read_bytes(path, &read_within_limit(path)?)
    }

    /// Reads the `bytes` of a file called `name`.
    pub fn read_bytes(&self, name: &Path, bytes: &[u8]) -> Result<SourceText, Unreadable> {
        let Some(kind) = DocumentKind::of_file(name, bytes) else {
            return SourceText::from_plain_bytes(bytes);
        };
        let sha256 = Digest::from_content(bytes);
        let read = || child::read_in_child(kind, bytes);
        let answer = match &self.cache {
            Some(cache) => cache.get_or_read(&sha256, kind, read)?,
            None => read()?,
        };
        let rendition = child::parse_answer(answer)?;
        Ok(SourceText {
            text: rendition.text,
            document: Some(DocumentInfo {
                sha256,
                layout: rendition.layout,
                gaps: rendition.gaps,
            }),
        })
    }
}

impl SourceText {
    /// Takes `bytes` as plain text, even if they are the markup of a web page.
    pub fn from_plain_bytes(bytes: &[u8]) -> Result<Self, Unreadable> {
        Ok(Self {
            text: decode_text(bytes).map_err(|_| Unreadable::NotText)?,
            document: None,
        })
    }

    pub fn gaps(&self) -> &[Gap] {
        match &self.document {
            Some(document) => &document.gaps,
            None => &[],
        }
    }

    pub fn place_of(&self, line: usize) -> Option<Place> {
        self.document.as_ref()?.layout.place_of(line)
    }
}

fn read_within_limit(path: &Path) -> Result<Vec<u8>, Unreadable> {
    let max_bytes = Limit::FileSize.amount();
    let (file, metadata) = open_regular_file(path)?;
    if metadata.len() > max_bytes {
        return Err(Unreadable::TooLarge(Limit::FileSize));
    }
    // The file may have grown since its size was read.
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(Unreadable::TooLarge(Limit::FileSize));
    }
    Ok(bytes)
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Io {
            cause: error.to_string(),
        }
    }
}
