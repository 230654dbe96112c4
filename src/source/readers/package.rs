//! The ZIP archive of XML files that Word, Excel, PowerPoint, OpenDocument and HWPX files are.

use std::io::{Cursor, Read};

use roxmltree::{Document, Node};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::source::unreadable::{Limit, Unreadable};

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How much more may be unpacked. An archive can understate its sizes.
    bytes_left: u64,
}

impl<'a> Package<'a> {
    /// Refuses an archive that says that it unpacks to more than the limit.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
        let bytes_left = Limit::UnpackedSize.amount();
        let mut total: u64 = 0;
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(Unreadable::damaged)?;
            if entry.encrypted() {
                return Err(Unreadable::Password);
            }
            total = total.saturating_add(entry.size());
        }
        if total > bytes_left {
            return Err(Unreadable::TooLarge(Limit::UnpackedSize));
        }
        Ok(Self {
            archive,
            bytes_left,
        })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.archive.index_for_name(name).is_some()
    }

    /// Returns the text of an XML file, or `None` if the archive has no such file.
    pub fn read_text(&mut self, name: &str) -> Result<Option<String>, Unreadable> {
        let entry = match self.archive.by_name(name) {
            Ok(entry) => entry,
            Err(ZipError::FileNotFound) => return Ok(None),
            Err(error) => return Err(Unreadable::damaged(error)),
        };
        let mut bytes = Vec::new();
        entry
            .take(self.bytes_left + 1)
            .read_to_end(&mut bytes)
            .map_err(Unreadable::damaged)?;
        self.bytes_left = self
            .bytes_left
            .checked_sub(bytes.len() as u64)
            .ok_or(Unreadable::TooLarge(Limit::UnpackedSize))?;
        // These formats allow only UTF-8 and, with a byte order mark, UTF-16.
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        Ok(Some(text.into_owned()))
    }

    /// Like [`Self::read_text`], for a file without which the document is damaged.
    pub fn require_text(&mut self, name: &str) -> Result<String, Unreadable> {
        self.read_text(name)?
            .ok_or_else(|| Unreadable::damaged(format!("{name} is missing")))
    }
}

pub fn parse_xml(text: &str) -> Result<Document<'_>, Unreadable> {
    Document::parse(text).map_err(Unreadable::damaged)
}

/// Finds elements and attributes by their local names, since each format has several namespaces
/// for the same thing.
pub trait NodeExt<'a>: Sized {
    fn name(self) -> &'a str;
    fn child(self, name: &str) -> Option<Self>;
    fn children_named(self, name: &str) -> impl Iterator<Item = Self>;
    fn attr(self, name: &str) -> Option<&'a str>;
}

impl<'a> NodeExt<'a> for Node<'a, 'a> {
    fn name(self) -> &'a str {
        self.tag_name().name()
    }

    fn child(self, name: &str) -> Option<Self> {
        self.children_named(name).next()
    }

    fn children_named(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |node| node.name() == name)
    }

    fn attr(self, name: &str) -> Option<&'a str> {
        let attribute = self.attributes().find(|found| found.name() == name)?;
        Some(attribute.value())
    }
}
