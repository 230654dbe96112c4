//! Tells a document from plain text.

use std::path::Path;

use clap::ValueEnum;

pub const PDF_SIGNATURE: &[u8] = b"%PDF-";
pub const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
pub const COMPOUND_FILE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

/// What a file's name says that it is. The reader goes by the file's content where that differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DocumentKind {
    Pdf,
    Workbook,
    Slides,
    /// A word processor's file, which stores no pages.
    Writing,
    Html,
    Mail,
}

impl DocumentKind {
    /// The extensions include formats that have no reader, so that those are refused by name.
    pub fn of_name(name: impl AsRef<Path>) -> Option<Self> {
        let name = name.as_ref();
        // Word and Excel keep a small file called `~$name` beside one that is open.
        if name.file_name()?.as_encoded_bytes().starts_with(b"~$") {
            return None;
        }
        let extension = name.extension()?.to_str()?.to_ascii_lowercase();
        let kind = match extension.as_str() {
            "pdf" => Self::Pdf,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Workbook,
            "pptx" | "pptm" | "ppsx" | "ppt" | "odp" => Self::Slides,
            "docx" | "docm" | "doc" | "odt" | "rtf" | "hwp" | "hwpx" => Self::Writing,
            "html" | "htm" | "xhtml" => Self::Html,
            "eml" | "mht" | "mhtml" | "msg" => Self::Mail,
            _ => return None,
        };
        Some(kind)
    }

    /// A PDF is known without its extension too, since its first bytes would pass for text.
    pub fn of_file(name: &Path, bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(PDF_SIGNATURE) {
            return Some(Self::Pdf);
        }
        Self::of_name(name)
    }

    /// Whether the file is text in its own right, which a person may want to see or edit.
    pub fn is_markup(self) -> bool {
        matches!(self, Self::Html | Self::Mail)
    }

    /// The kind as the child process takes it on its command line.
    pub(super) fn argument(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
