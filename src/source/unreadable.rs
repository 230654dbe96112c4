//! Why a file gives no text.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    /// The document has only pictures.
    Scanned,
    /// The document opens only with a password.
    Password,
    /// An HWP document that was saved for distribution, or a file under rights management.
    Locked,
    /// The document's fonts do not say which letters they draw.
    Garbled,
    /// The document has neither text nor pictures.
    Empty,
    TooLarge(Limit),
    /// The file is cut short or malformed. `detail` is the reader's own account, in English.
    Damaged { detail: String },
    /// A document in a format that has no reader, such as "Word 97-2003".
    OtherFormat { name: String },
    /// The file is neither text nor a document.
    NotText,
    /// The file could not be opened, or the reader could not be started.
    Io { cause: String },
}

/// The limit that a document is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    FileSize,
    UnpackedSize,
    TextSize,
    Memory,
    Time,
}

impl Limit {
    /// The limit in bytes, or for time in seconds of the processor.
    pub const fn amount(self) -> u64 {
        match self {
            Self::FileSize | Self::TextSize => 128 << 20,
            Self::UnpackedSize => 1 << 30,
            Self::Memory => 2 << 30,
            Self::Time => 60,
        }
    }
}

impl Unreadable {
    pub fn damaged(detail: impl Display) -> Self {
        Self::Damaged {
            detail: detail.to_string(),
        }
    }

    pub fn other_format(name: &str) -> Self {
        Self::OtherFormat {
            name: name.to_owned(),
        }
    }
}
