//! Looks up a phrase's English and Korean sentences in the files of `assets/text/`.
//!
//! The key `cli.error` names the entry `error` in the table `[cli]`. An entry has one of two forms:
//!
//! ```toml
//! error = ["English", "Korean"]
//! gone.say = ["English", "Korean"]
//! gone.hint = ["English", "Korean"]
//! ```
//!
//! Most commands say only one or two things, so the files are never parsed whole. They are split
//! into tables, a table is split into lines when it is first needed, and only the wanted entry's
//! lines are parsed as TOML. Each value must therefore be on one line.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use include_dir::{Dir, include_dir};
use memchr::{memchr, memmem};
use serde::Deserialize;

use super::Lang;
use crate::base::assets::parse_embedded_toml;

const TABLE_START: &str = "\n[";

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/text");
static TABLES: LazyLock<HashMap<&[u8], LazyTable>> = LazyLock::new(split_into_tables);

/// Returns the entry for a key of the form `table.name`.
pub fn find_entry(key: &str) -> Option<&'static CatalogEntry> {
    let (table_name, name) = key.split_once('.')?;
    let table = TABLES.get(table_name.as_bytes())?;
    let entries = table
        .entries
        .get_or_init(|| split_into_entries(&table.sections));
    let entry = entries.get(name)?;
    let parsed = entry.parsed.get_or_init(|| parse_entry(name, &entry.lines));
    parsed.as_ref()
}

#[derive(Deserialize)]
#[serde(from = "RawCatalogEntry")]
pub struct CatalogEntry {
    pub message: BilingualText,
    pub hint: Option<BilingualText>,
}

/// A sentence in English and in Korean, in that order.
#[derive(Deserialize)]
pub struct BilingualText(String, String);

impl BilingualText {
    pub fn in_lang(&self, lang: Lang) -> &str {
        let Self(english, korean) = self;
        match lang {
            Lang::En => english,
            Lang::Ko => korean,
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum RawCatalogEntry {
    Plain(BilingualText),
    Hinted {
        say: BilingualText,
        hint: BilingualText,
    },
}

impl From<RawCatalogEntry> for CatalogEntry {
    fn from(raw: RawCatalogEntry) -> Self {
        match raw {
            RawCatalogEntry::Plain(message) => Self {
                message,
                hint: None,
            },
            RawCatalogEntry::Hinted { say, hint } => Self {
                message: say,
                hint: Some(hint),
            },
        }
    }
}

#[derive(Default)]
struct LazyTable {
    /// The table's text in each of the files that have it.
    sections: Vec<&'static [u8]>,
    entries: OnceLock<HashMap<&'static str, LazyEntry>>,
}

#[derive(Default)]
struct LazyEntry {
    lines: Vec<&'static str>,
    parsed: OnceLock<Option<CatalogEntry>>,
}

fn split_into_tables() -> HashMap<&'static [u8], LazyTable> {
    let mut tables = HashMap::<_, LazyTable>::new();
    for file in FILES.files() {
        let text = file.contents();
        let mut boundaries: Vec<usize> = memmem::find_iter(text, TABLE_START).collect();
        boundaries.push(text.len());

        for pair in boundaries.windows(2) {
            let table = &text[pair[0] + TABLE_START.len()..pair[1]];
            let name_length = memchr(b']', table).unwrap_or_default();
            let (name, section) = table.split_at(name_length);
            tables.entry(name).or_default().sections.push(section);
        }
    }
    tables
}

/// Groups a table's lines by the name that they start with.
fn split_into_entries(sections: &[&'static [u8]]) -> HashMap<&'static str, LazyEntry> {
    let mut entries = HashMap::<_, LazyEntry>::new();
    for section in sections {
        for line in str::from_utf8(section).unwrap_or_default().lines() {
            let name = line.split([' ', '.']).next().unwrap_or(line);
            entries.entry(name).or_default().lines.push(line);
        }
    }
    entries
}

fn parse_entry(name: &str, lines: &[&str]) -> Option<CatalogEntry> {
    let mut entries: HashMap<String, CatalogEntry> = parse_embedded_toml(&lines.join("\n"));
    entries.remove(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_is_found_as_a_whole_file_gives_it() {
        for text in FILES.files().filter_map(|file| file.contents_utf8()) {
            let tables: HashMap<String, HashMap<String, CatalogEntry>> = parse_embedded_toml(text);
            for (table, entries) in tables {
                for (name, expected) in entries {
                    let entry = find_entry(&format!("{table}.{name}")).unwrap();
                    assert_eq!(entry.message.0, expected.message.0);
                    assert_eq!(entry.hint.is_some(), expected.hint.is_some());
                }
            }
        }
    }
}
