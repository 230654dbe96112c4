//! The paths that a header lists.
//!
//! Sophie writes a JSON list, and each string in it is one exact name. Agents also write commas, comments and remarks,
//! as in `out/a.md (the draft)`. Any of those can be part of a name too, so an entry is kept as it is written and the
//! disk decides how it is read.

use std::collections::HashSet;

use super::path_text::{self, DiskEntryKind, DiskProbe, ListedName};
use super::{DocumentHeader, HeaderKey, HeaderSection, is_nothing, line};
use crate::base::path_mentions;

/// How an entry is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum PathEntrySyntax {
    /// A string in a JSON list in frontmatter.
    Json,
    /// A string in a JSON list elsewhere, which may be a sentence that names no file.
    JsonInProse,
    /// One item of a list in frontmatter.
    Item,
    /// A line of frontmatter that may list several paths, with commas between them.
    List,
    /// A sentence that may have paths in it.
    Prose,
}

/// One entry of a list of paths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathEntry {
    form: PathEntrySyntax,
    written: String,
    /// The entry with its label, as in `brief: out/a.md`. That could be a file's name as well.
    labelled: Option<String>,
}

impl PathEntry {
    /// The name, if the entry is in the form that Sophie writes.
    pub fn exact_name(&self) -> Option<&str> {
        if matches!(
            self.form,
            PathEntrySyntax::Json | PathEntrySyntax::JsonInProse
        ) {
            Some(&self.written)
        } else {
            None
        }
    }

    /// How many files or folders it names, as far as that can be told without the disk.
    pub fn name_count(&self) -> usize {
        self.resolve_names(&|_| DiskEntryKind::Missing).len().max(1)
    }

    /// The names that an agent means by it. The longest name that exists comes first, and a part of the entry never
    /// stands for a folder that the entry does not name outright.
    pub fn resolve_names(&self, on_disk: DiskProbe) -> Vec<ListedName> {
        if let Some(whole) = self
            .labelled
            .as_deref()
            .filter(|whole| on_disk(whole) != DiskEntryKind::Missing)
        {
            return vec![ListedName::verbatim(whole)];
        }
        let text = self.written.as_str();
        let mut names = match self.form {
            PathEntrySyntax::JsonInProse
                if path_mentions::mentioned_paths(text).is_empty()
                    && on_disk(text) == DiskEntryKind::Missing =>
            {
                Vec::new()
            }
            PathEntrySyntax::Json | PathEntrySyntax::JsonInProse => {
                vec![ListedName::verbatim(text)]
            }
            PathEntrySyntax::Item => path_text::names_in_item(text, on_disk),
            PathEntrySyntax::List => path_text::names_in_list(text, on_disk),
            PathEntrySyntax::Prose => path_text::names_in_prose(text, on_disk),
        };
        names.retain(|listed| !is_nothing(&listed.name) && !path_text::is_url(&listed.name));
        names
    }
}

/// `form` is that of a value that is no JSON list.
fn entries(value: &str, form: PathEntrySyntax) -> Vec<PathEntry> {
    let (form, written) = match line::parse_json_list(value) {
        Some(names) if form == PathEntrySyntax::Prose => (PathEntrySyntax::JsonInProse, names),
        Some(names) => (PathEntrySyntax::Json, names),
        None if is_nothing(value) => return Vec::new(),
        None if form == PathEntrySyntax::Item && line::inside_brackets(value).is_some() => {
            (PathEntrySyntax::List, vec![value.to_owned()])
        }
        None => (form, vec![value.to_owned()]),
    };
    written
        .into_iter()
        .map(|written| PathEntry {
            form,
            written,
            labelled: None,
        })
        .collect()
}

impl DocumentHeader<'_> {
    /// The entries of the list of paths under `key`.
    pub fn path_entries(&self, key: HeaderKey) -> Vec<PathEntry> {
        let mut all = Vec::new();
        for field in self.best(key) {
            let (own_line, below) = match field.place {
                HeaderSection::Frontmatter if field.is_bracketed => {
                    (PathEntrySyntax::List, PathEntrySyntax::List)
                }
                HeaderSection::Frontmatter => (PathEntrySyntax::List, PathEntrySyntax::Item),
                HeaderSection::Lead | HeaderSection::Body => {
                    (PathEntrySyntax::Prose, PathEntrySyntax::Prose)
                }
            };
            let values = [(field.pair.value, own_line)]
                .into_iter()
                .chain(field.items.iter().map(|item| (*item, below)));
            // Where the entries are objects, what they say beside their path is no path.
            let is_path = |key: &str| matches!(key, "path" | "file");
            let keyed = values
                .clone()
                .filter_map(|(value, _)| line::split_attribute(value))
                .any(|(key, _)| is_path(key));
            for (whole, form) in values {
                match line::split_attribute(whole) {
                    Some((key, value)) if is_path(key) => all.extend(entries(value, form)),
                    Some(_) if keyed => {}
                    Some((_, value)) => {
                        let labelled = |entry| PathEntry {
                            labelled: Some(whole.to_owned()),
                            ..entry
                        };
                        all.extend(
                            entries(value, PathEntrySyntax::Prose)
                                .into_iter()
                                .map(labelled),
                        );
                    }
                    None => all.extend(entries(whole, form)),
                }
            }
        }
        let mut seen = HashSet::new();
        all.retain(|entry| {
            entry.form != PathEntrySyntax::Prose || entry.written.contains(['.', '/'])
        });
        all.retain(|entry| seen.insert(entry.clone()));
        all
    }

    /// The paths under `key`, as far as they can be told without the disk.
    pub fn paths(&self, key: HeaderKey) -> Vec<String> {
        self.paths_on_disk(key, &|_| DiskEntryKind::Missing)
    }

    /// The paths under `key`.
    pub fn paths_on_disk(&self, key: HeaderKey, on_disk: DiskProbe) -> Vec<String> {
        let is_sophies = self.raw_frontmatter_value(HeaderKey::Ticket).is_some();
        let mut paths = Vec::new();
        for entry in self.path_entries(key) {
            match entry.exact_name() {
                Some(name) if is_sophies || !(is_nothing(name) || name.contains("://")) => {
                    paths.push(entry.written)
                }
                _ => paths.extend(
                    entry
                        .resolve_names(on_disk)
                        .into_iter()
                        .map(|listed| listed.name),
                ),
            }
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }
}
