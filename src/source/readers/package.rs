//! The ZIP archive of XML files that Word, Excel, PowerPoint, OpenDocument and HWPX files are.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use roxmltree::{Document, Node};
use zip::ZipArchive;

use crate::source::rendition::Gap;
use crate::source::unreadable::{Limit, Unreadable};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The index of each file by its name in lower case, since names match in any case.
    indexes: HashMap<Vec<u8>, usize>,
    /// How much more may be unpacked. An archive can understate its sizes.
    bytes_left: u64,
}

impl<'a> Package<'a> {
    /// Refuses an archive that says that it unpacks to more than the limit.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(Unreadable::damaged)?;
        let bytes_left = Limit::UnpackedSize.amount();
        let mut indexes = HashMap::new();
        let mut total: u64 = 0;
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(Unreadable::damaged)?;
            if entry.encrypted() {
                return Err(Unreadable::Password);
            }
            indexes.insert(entry.name_raw().to_ascii_lowercase(), index);
            total = total.saturating_add(entry.size());
        }
        if total > bytes_left {
            return Err(Unreadable::TooLarge(Limit::UnpackedSize));
        }
        Ok(Self {
            archive,
            indexes,
            bytes_left,
        })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.index_of(name).is_some()
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.archive.index_for_name(name).or_else(|| {
            let lowercase = name.as_bytes().to_ascii_lowercase();
            self.indexes.get(&lowercase).copied()
        })
    }

    /// Returns the text of an XML file, or `None` if the archive has no such file.
    pub fn read_text(&mut self, name: &str) -> Result<Option<String>, Unreadable> {
        let Some(index) = self.index_of(name) else {
            return Ok(None);
        };
        let entry = self.archive.by_index(index).map_err(Unreadable::damaged)?;
        let mut bytes = Vec::new();
        entry
            .take(self.bytes_left + 1)
            .read_to_end(&mut bytes)
            .map_err(Unreadable::damaged)?;
        self.bytes_left = self
            .bytes_left
            .checked_sub(bytes.len() as u64)
            .ok_or(Unreadable::TooLarge(Limit::UnpackedSize))?;
        Ok(Some(decode(bytes)))
    }

    /// Like [`Self::read_text`], for a file without which the document is damaged.
    pub fn require_text(&mut self, name: &str) -> Result<String, Unreadable> {
        self.read_text(name)?
            .ok_or_else(|| Unreadable::damaged(format!("{name} is missing")))
    }
}

/// These formats allow only UTF-8 and, with a byte order mark, UTF-16. Valid UTF-8 is not copied,
/// since one sheet can be hundreds of megabytes.
fn decode(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(mut text) => {
            if text.starts_with(BYTE_ORDER_MARK) {
                text.remove(0);
            }
            text
        }
        Err(error) => encoding_rs::UTF_8.decode(error.as_bytes()).0.into_owned(),
    }
}

/// Returns the gap for a file of a package that the document shows, and that is not read.
pub fn embedded_gap(path: &str) -> Gap {
    let name = path.rsplit('/').next().unwrap_or(path);
    Gap::Embedded(name.to_owned())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::archive::zip_of;

    #[test]
    fn names_match_in_any_case_and_the_exact_one_first() {
        let bytes = zip_of(&[("xl/SharedStrings.xml", "1"), ("a", "2"), ("A", "3")]);
        let mut package = Package::open(&bytes).unwrap();
        assert_eq!(package.require_text("XL/sharedStrings.xml").unwrap(), "1");
        assert_eq!(package.require_text("a").unwrap(), "2");
        assert!(!package.contains("b"));
    }

    #[test]
    fn a_byte_order_mark_is_no_part_of_the_text() {
        assert_eq!(decode("\u{feff}가".into()), "가");
        assert_eq!(decode(b"\xff\xfea\0".into()), "a");
    }

    #[test]
    fn valid_text_is_not_copied() {
        let bytes = Vec::from("\u{feff}<a/>");
        let address = bytes.as_ptr();
        let text = decode(bytes);
        assert_eq!(text.as_ptr(), address);
    }
}
