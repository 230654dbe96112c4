//! The word lists by which requests are routed and risks are found.
//!
//! The lists are grouped in tables, such as `verbs`, and are shipped in `assets/policy/`. A
//! workspace's `policy.toml` adds entries to them, or removes one by giving it with a leading `-`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use crate::base::assets::parse_embedded_toml;
use crate::base::error::ParseError;
use crate::base::phrase::say;
use crate::base::text::{closest_match, line_number_at};

/// The word lists of one table, by name.
type Table = BTreeMap<String, Vec<String>>;
type Tables = BTreeMap<String, Table>;

static SHIPPED_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/policy");

/// The shipped tables are parsed on first use, because most commands never look at a list.
static SHIPPED_TABLES: LazyLock<Tables> = LazyLock::new(|| {
    SHIPPED_FILES
        .files()
        .filter_map(|file| file.contents_utf8())
        .flat_map(parse_embedded_toml::<Tables>)
        .collect()
});

/// The shipped word lists together with a workspace's changes to them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    changes: Tables,
}

impl Policy {
    /// Parses `policy.toml`. Each table must be a shipped one, but a list in it may be new, such as
    /// a verb of the operator's own.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let raw_tables: Tables = toml::from_str(text).map_err(|error| ParseError {
            line: error.span().map(|span| line_number_at(text, span.start)),
            cause: say!("problem.bad_policy", cause = error.message()),
        })?;

        let mut changes = Tables::new();
        for (table_name, lists) in raw_tables {
            let table = changes.entry(normalize_name(&table_name)).or_default();
            for (list_name, entries) in lists {
                let list = table.entry(normalize_name(&list_name)).or_default();
                list.extend(entries);
            }
        }

        for name in changes.keys() {
            if !SHIPPED_TABLES.contains_key(name) {
                let known = SHIPPED_TABLES.keys().map(String::as_str);
                let suggestion = closest_match(name, known).unwrap_or("verbs");
                return Err(say!("problem.unknown_list", name = name, meant = suggestion).into());
            }
        }
        Ok(Self { changes })
    }

    /// Returns the entries of one list, with the workspace's additions and removals applied.
    pub fn word_list(&self, table: &str, name: &str) -> Vec<&str> {
        let mut words = Vec::new();
        let mut removed = Vec::new();
        for list in self.versions_of(table).filter_map(|table| table.get(name)) {
            for entry in list {
                match entry.strip_prefix('-') {
                    Some(word) => removed.push(word),
                    None => words.push(entry.as_str()),
                }
            }
        }
        words.retain(|word| !removed.contains(word));
        words
    }

    /// Returns the names of the lists in a table, including the workspace's own.
    pub fn list_names(&self, table: &str) -> BTreeSet<&str> {
        self.versions_of(table)
            .flat_map(Table::keys)
            .map(String::as_str)
            .collect()
    }

    /// Returns the shipped table of this name, and then the workspace's changes to it.
    fn versions_of(&self, table: &str) -> impl Iterator<Item = &Table> {
        [&*SHIPPED_TABLES, &self.changes]
            .into_iter()
            .filter_map(move |tables| tables.get(table))
    }
}

/// Turns `Send-Mail` or `send mail` into `send_mail`.
fn normalize_name(name: &str) -> String {
    name.to_lowercase().replace(['-', ' '], "_")
}
