//! Says what could not be read, and what to do about it.

use std::fmt::Display;

use super::rendition::Gap;
use super::unreadable::{Limit, Unreadable};
use crate::base::phrase::{Phrase, say};

/// A message lists this many pages.
const MAX_LISTED_PAGES: usize = 12;

impl Unreadable {
    /// The cause. Its hint says what to do.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Scanned => say!("unreadable.scanned"),
            Self::Password => say!("unreadable.password"),
            Self::Locked => say!("unreadable.locked"),
            Self::Garbled => say!("unreadable.garbled"),
            Self::Empty => say!("unreadable.empty_document"),
            Self::TooLarge(limit) => say!("unreadable.too_large", limit = limit_phrase(*limit)),
            Self::Damaged { detail } => say!("unreadable.damaged", detail = detail),
            Self::OtherFormat { name } => say!("unreadable.other_format", name = name),
            Self::NotText => say!("problem.not_text"),
            Self::Io { cause } => say!("problem.unreadable", cause = cause),
        }
    }

    pub fn phrase_for(&self, path: impl Display) -> Phrase {
        say!(
            "error.bad_file",
            place = path.to_string(),
            cause = self.phrase()
        )
    }

    /// Whether a model with tools may still get at the content, as by looking at a scan.
    pub fn may_open_with_tools(&self) -> bool {
        !matches!(self, Self::Password | Self::Locked)
    }
}

fn limit_phrase(limit: Limit) -> Phrase {
    let mebibytes = limit.amount() >> 20;
    match limit {
        Limit::FileSize => say!("unreadable.file_size", most = mebibytes),
        Limit::UnpackedSize => say!("unreadable.unpacked_size", most = mebibytes),
        Limit::TextSize => say!("unreadable.text_size", most = mebibytes),
        Limit::Memory => say!("unreadable.memory", most = mebibytes),
        Limit::Time => say!("unreadable.time", most = limit.amount()),
    }
}

impl Gap {
    pub fn phrase_for(&self, path: impl Display) -> Phrase {
        let path = path.to_string();
        match self {
            Self::ScannedPages(pages) => say!(
                "gap.scanned_pages",
                path = path,
                n = pages.len(),
                pages = list_pages(pages)
            ),
            Self::GarbledPages(pages) => say!(
                "gap.garbled_pages",
                path = path,
                n = pages.len(),
                pages = list_pages(pages)
            ),
            Self::FormulasWithoutValues(count) => say!("gap.formulas", path = path, n = count),
            Self::Attachment(name) => say!("gap.attachment", path = path, name = name),
            Self::Embedded(name) => say!("gap.embedded", path = path, name = name),
            Self::Hidden {
                sheets,
                rows,
                columns,
            } => {
                let counts = [
                    (sheets, say!("gap.sheets", n = sheets)),
                    (rows, say!("gap.rows", n = rows)),
                    (columns, say!("gap.columns", n = columns)),
                ];
                let hidden = counts
                    .into_iter()
                    .filter(|(count, _)| **count > 0)
                    .map(|(_, phrase)| phrase);
                say!("gap.hidden", path = path, what = Phrase::list(hidden))
            }
        }
    }
}

fn list_pages(pages: &[u32]) -> String {
    let listed = pages.iter().take(MAX_LISTED_PAGES);
    let mut numbers: Vec<String> = listed.map(u32::to_string).collect();
    if pages.len() > MAX_LISTED_PAGES {
        numbers.push("…".to_owned());
    }
    numbers.join(", ")
}
