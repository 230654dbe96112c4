//! The word lists by which requests are routed and risks are found. They are shipped in
//! `assets/policy/`, and a workspace's `policy.toml` adds to them or takes from them.

use std::collections::{BTreeMap, BTreeSet};

use include_dir::{Dir, include_dir};

use crate::base::assets::parse_embedded_toml;
use crate::base::error::ParseError;
use crate::base::phrase::say;
use crate::base::text::{closest_match, line_number_at};

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/policy");

type PolicyTables = BTreeMap<String, BTreeMap<String, Vec<String>>>;

/// Only the workspace's changes are held: most commands never look at a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy(PolicyTables);

fn shipped() -> &'static PolicyTables {
    static TABLES: std::sync::LazyLock<PolicyTables> = std::sync::LazyLock::new(|| {
        SHIPPED
            .files()
            .filter_map(|file| file.contents_utf8())
            .flat_map(parse_embedded_toml::<PolicyTables>)
            .collect()
    });
    &TABLES
}

impl Policy {
    /// A table must be one of the shipped ones. A list may be new: a verb of one's own, for one.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let typed: PolicyTables = toml::from_str(text).map_err(|error| ParseError {
            line: error.span().map(|span| line_number_at(text, span.start)),
            cause: say!("problem.bad_policy", cause = error.message()),
        })?;
        let (mut own, plain) = (PolicyTables::new(), |name: String| {
            name.to_lowercase().replace(['-', ' '], "_")
        });
        for (table, lists) in typed {
            let table = own.entry(plain(table)).or_default();
            lists
                .into_iter()
                .for_each(|(name, entries)| table.entry(plain(name)).or_default().extend(entries));
        }
        match own.keys().find(|table| !shipped().contains_key(*table)) {
            Some(table) => {
                let meant =
                    closest_match(table, shipped().keys().map(String::as_str)).unwrap_or("verbs");
                Err(say!("problem.unknown_list", name = table, meant = meant).into())
            }
            None => Ok(Self(own)),
        }
    }

    /// The entries of one list. One of the workspace's that starts with `-` takes that entry out.
    pub fn word_list(&self, table: &str, name: &str) -> Vec<&str> {
        let all = || {
            [shipped(), &self.0]
                .into_iter()
                .filter_map(|tables| tables.get(table)?.get(name))
                .flatten()
        };
        let removed: Vec<&str> = all().filter_map(|entry| entry.strip_prefix('-')).collect();
        all()
            .map(String::as_str)
            .filter(|entry| !entry.starts_with('-') && !removed.contains(entry))
            .collect()
    }

    /// The names of the lists in a table, the workspace's own among them.
    pub fn list_names(&self, table: &str) -> BTreeSet<&str> {
        let lists = [shipped(), &self.0]
            .into_iter()
            .filter_map(|tables| tables.get(table));
        lists.flat_map(BTreeMap::keys).map(String::as_str).collect()
    }
}
