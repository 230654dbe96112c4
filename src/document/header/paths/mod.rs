//! Reads the file names that a header lists under a key such as `artifacts` or `inputs`.
//!
//! Sophie writes a JSON list, in which each string is one exact name. Agents also write commas,
//! comments and remarks, as in `out/a.md (the draft)`. Any of those can be part of a name too, so
//! reading has two steps. [`DocumentHeader::path_entries`] keeps each entry as it is written, and
//! [`PathEntry::resolve_names`] later asks the disk which names the entry means.
//!
//! - `list.rs` finds the names in an entry of the frontmatter.
//! - `prose.rs` finds the names in a sentence.
//! - `marks.rs` recognises the quotes, remarks and copy suffixes that both of them meet.

mod list;
mod marks;
mod prose;

use std::collections::HashSet;
use std::hash::Hash;
use std::iter;

use super::values::means_nothing;
use super::{DocumentHeader, HeaderField, HeaderKey, HeaderSection, line};
use crate::base::path_mentions::mentioned_paths;

/// One entry of a list of paths, as it is written. It may hold any number of names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathEntry {
    syntax: EntrySyntax,
    text: String,
    /// The entry with its label, as in `brief: out/a.md`, which could be a file's name as well.
    text_with_label: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum EntrySyntax {
    /// A string of a JSON list in the frontmatter: `artifacts: ["out/a.md"]`.
    Json,
    /// A string of a JSON list elsewhere, which may name no file: `Artifacts: ["a summary"]`.
    JsonInProse,
    /// One item of a list in the frontmatter: `- out/a.md (the draft)`.
    Item,
    /// A line of the frontmatter that may have several paths: `artifacts: out/a.md, out/b.md`.
    List,
    /// A sentence that may mention paths: `Artifacts: I wrote out/a.md and out/b.md`.
    Prose,
}

/// One name that an entry gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedName {
    pub name: String,
    /// The text as it was written, if a remark was dropped from it to get the name.
    pub original_entry: Option<String>,
}

/// What a name leads to on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiskEntryKind {
    File,
    Folder,
    Missing,
}

/// A function that looks a name up on disk.
pub type DiskProbe<'a> = &'a dyn Fn(&str) -> DiskEntryKind;

impl DocumentHeader<'_> {
    /// Returns the distinct entries of the list of paths under `key`.
    pub fn path_entries(&self, key: HeaderKey) -> Vec<PathEntry> {
        let mut entries = Vec::new();
        for field in self.winning_fields(key) {
            add_field_entries(field, &mut entries);
        }
        entries
            .retain(|entry| entry.syntax != EntrySyntax::Prose || entry.text.contains(['.', '/']));
        remove_duplicates(&mut entries);
        entries
    }

    /// Returns the paths under `key`, as far as they can be told without the disk.
    pub fn paths(&self, key: HeaderKey) -> Vec<String> {
        self.paths_on_disk(key, &|_| DiskEntryKind::Missing)
    }

    /// Returns the distinct paths under `key`, and asks `on_disk` where an entry is ambiguous.
    pub fn paths_on_disk(&self, key: HeaderKey, on_disk: DiskProbe) -> Vec<String> {
        // In a list that the hub wrote, even `none` is the name of a file.
        let is_from_hub = self.raw_frontmatter_value(HeaderKey::Ticket).is_some();

        let mut paths = Vec::new();
        for entry in self.path_entries(key) {
            if let Some(name) = entry.exact_name()
                && (is_from_hub || !(means_nothing(name) || name.contains("://")))
            {
                paths.push(entry.text);
            } else {
                let names = entry.resolve_names(on_disk);
                paths.extend(names.into_iter().map(|listed| listed.name));
            }
        }
        remove_duplicates(&mut paths);
        paths
    }
}

impl PathEntry {
    fn new(syntax: EntrySyntax, text: String) -> Self {
        Self {
            syntax,
            text,
            text_with_label: None,
        }
    }

    /// Returns the names that the entry means. The longest name that exists is preferred, and a
    /// piece of the entry never stands for a folder that the entry does not name outright.
    pub fn resolve_names(&self, on_disk: DiskProbe) -> Vec<ListedName> {
        if let Some(whole) = &self.text_with_label
            && exists(whole, on_disk)
        {
            return vec![ListedName::verbatim(whole)];
        }

        let text = self.text.as_str();
        let mut names = match self.syntax {
            EntrySyntax::JsonInProse
                if mentioned_paths(text).is_empty() && !exists(text, on_disk) =>
            {
                Vec::new()
            }
            EntrySyntax::Json | EntrySyntax::JsonInProse => vec![ListedName::verbatim(text)],
            EntrySyntax::Item => list::names_in_item(text, on_disk),
            EntrySyntax::List => list::names_in_list(text, on_disk),
            EntrySyntax::Prose => prose::names_in_prose(text, on_disk),
        };
        names.retain(|listed| !means_nothing(&listed.name) && !marks::is_url(&listed.name));
        names
    }

    /// Returns the name if the entry is a string of a JSON list, which is the form Sophie writes.
    pub fn exact_name(&self) -> Option<&str> {
        match self.syntax {
            EntrySyntax::Json | EntrySyntax::JsonInProse => Some(&self.text),
            EntrySyntax::Item | EntrySyntax::List | EntrySyntax::Prose => None,
        }
    }

    /// Returns how many names the entry gives without the disk, and at least 1.
    pub fn name_count(&self) -> usize {
        self.resolve_names(&|_| DiskEntryKind::Missing).len().max(1)
    }
}

impl ListedName {
    fn verbatim(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            original_entry: None,
        }
    }
}

fn exists(name: &str, on_disk: DiskProbe) -> bool {
    on_disk(name) != DiskEntryKind::Missing
}

/// Adds the entries on the field's own line and on the lines of its list.
fn add_field_entries(field: &HeaderField, entries: &mut Vec<PathEntry>) {
    let values = iter::once(&field.key_line.value).chain(&field.items);
    let lists_objects = values
        .clone()
        .filter_map(|value| split_attribute(value))
        .any(|(key, _)| is_path_attribute(key));

    for (position, &text) in values.enumerate() {
        let is_key_line = position == 0;
        let syntax = if field.section != HeaderSection::Frontmatter {
            EntrySyntax::Prose
        } else if is_key_line || field.is_bracketed {
            EntrySyntax::List
        } else {
            EntrySyntax::Item
        };

        match split_attribute(text) {
            None => entries.extend(parse_entries(text, syntax)),
            Some((key, path)) if is_path_attribute(key) => {
                entries.extend(parse_entries(path, syntax));
            }
            // Beside `path: out/a.md`, an attribute such as `about: from notes.md` lists no file.
            Some(_) if lists_objects => {}
            // Any other key is a label, as in `brief: out/a.md`.
            Some((_, after_label)) => {
                for mut entry in parse_entries(after_label, EntrySyntax::Prose) {
                    entry.text_with_label = Some(text.to_owned());
                    entries.push(entry);
                }
            }
        }
    }
}

/// Returns an entry for each string of a JSON list. Any other value is one entry of `syntax`.
fn parse_entries(value: &str, syntax: EntrySyntax) -> Vec<PathEntry> {
    if let Some(names) = parse_json_list(value) {
        let syntax = match syntax {
            EntrySyntax::Prose => EntrySyntax::JsonInProse,
            _ => EntrySyntax::Json,
        };
        return names
            .into_iter()
            .map(|name| PathEntry::new(syntax, name))
            .collect();
    }
    if means_nothing(value) {
        return Vec::new();
    }

    // An item may itself be a list: `- [out/a.md, out/b.md]`.
    if syntax == EntrySyntax::Item && line::inside_brackets(value).is_some() {
        return vec![PathEntry::new(EntrySyntax::List, value.to_owned())];
    }
    vec![PathEntry::new(syntax, value.to_owned())]
}

/// Returns the strings of `["a.md", "b.md"]`, which a comment may follow.
fn parse_json_list(value: &str) -> Option<Vec<String>> {
    if !value.starts_with('[') {
        return None;
    }
    serde_json::from_str(value)
        .or_else(|_| serde_json::from_str(line::strip_comment(value)))
        .ok()
}

/// Returns the key and the value of an entry such as `path: out/a.md`.
fn split_attribute(entry: &str) -> Option<(&str, &str)> {
    entry
        .split_once(": ")
        .filter(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn is_path_attribute(key: &str) -> bool {
    matches!(key, "path" | "file")
}

/// Keeps the first of each set of equal items.
fn remove_duplicates<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut earlier = HashSet::new();
    items.retain(|item| earlier.insert(item.clone()));
}
