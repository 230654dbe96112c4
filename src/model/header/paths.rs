//! The paths that a header lists.
//!
//! Sophie writes a JSON list, and each string in it is one exact name. Agents also write remarks around a path, as
//! in `out/a.md (the draft)`. That can be a file's name too, so an entry keeps both readings and the disk decides.

use std::collections::HashSet;

use super::{Header, Key, Place, is_nothing, line};
use crate::model::mention;

/// How an entry is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    /// A string in a JSON list.
    Json,
    /// Any other entry in frontmatter.
    Yaml,
    /// A sentence that may have paths in it.
    Prose,
}

/// What a name leads to on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDisk {
    File,
    Folder,
    Nothing,
}

/// One entry of a list of paths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathEntry {
    form: Form,
    /// The whole entry, without its quotes.
    written: String,
    /// The paths in it, if the rest is a remark.
    mentioned: Vec<String>,
}

impl PathEntry {
    fn new(form: Form, written: String, is_in_frontmatter: bool) -> Self {
        let mut mentioned = mention::paths(&written);
        if is_in_frontmatter {
            let has_remark = match mentioned.as_slice() {
                [only] => written.contains(char::is_whitespace) && !written.ends_with(only.as_str()),
                _ => false,
            };
            if written.contains("://") {
                mentioned.clear();
            } else if !has_remark {
                mentioned = vec![written.clone()];
            }
        }
        mentioned.retain(|path| !is_nothing(path));
        Self { form, written, mentioned }
    }

    /// The name, if the entry is in the form that Sophie writes.
    pub fn exact(&self) -> Option<&str> {
        if self.form == Form::Json { Some(&self.written) } else { None }
    }

    /// How many files or folders it can name at most.
    pub fn count(&self) -> usize {
        self.mentioned.len().max(1)
    }

    /// The names that an agent means by it. A file that has the whole entry for its name comes first, and a part of
    /// the entry never stands for a folder that the entry does not name outright.
    pub fn names(&self, on_disk: impl Fn(&str) -> OnDisk) -> Vec<&str> {
        if self.mentioned.iter().eq([&self.written]) {
            return vec![&self.written];
        }
        if self.may_be_one_name() {
            let whole = on_disk(&self.written);
            if whole == OnDisk::File || (whole == OnDisk::Folder && self.form != Form::Prose) {
                return vec![&self.written];
            }
        }
        let mut names = Vec::new();
        for name in &self.mentioned {
            if self.names_outright(name) || on_disk(name) != OnDisk::Folder {
                names.push(name.as_str());
            } else if self.form != Form::Prose {
                // The entry names a file that is not there, and the attempt is held for that.
                names.push(&self.written);
            }
        }
        names
    }

    fn may_be_one_name(&self) -> bool {
        !is_nothing(&self.written) && (self.form != Form::Prose || self.written.contains(['.', '/']))
    }

    /// Whether `folder` is an item of its own, as in `out/`, `out/ (the drafts)` or `[drafts](out/)`.
    fn names_outright(&self, folder: &str) -> bool {
        let marks = ['`', '*', '"', '\'', '[', ']', ' '];
        self.written.split(',').map(|item| item.trim_matches(marks)).any(|item| match item.strip_prefix(folder) {
            Some(remark) => remark.is_empty() || (folder.ends_with('/') && !has_extension(remark)),
            None => item.ends_with(&format!("]({folder})")),
        })
    }
}

fn has_extension(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, end)| !end.is_empty() && end.chars().all(|c| c.is_ascii_alphanumeric()))
}

fn entries(value: &str, is_in_frontmatter: bool) -> Vec<PathEntry> {
    let (form, written) = match line::json_list(value) {
        Some(names) => (Form::Json, names),
        None if is_in_frontmatter => (Form::Yaml, line::entries(value)),
        None => (Form::Prose, vec![line::scalar(value, false)]),
    };
    let mut entries: Vec<_> = written.into_iter().map(|text| PathEntry::new(form, text, is_in_frontmatter)).collect();
    if let [entry] = entries.as_mut_slice()
        && form == Form::Prose
    {
        // Backticks tell where a path with a space in it ends, so the paths are found before they are taken off.
        entry.mentioned = mention::paths(value);
    }
    entries
}

impl Header<'_> {
    /// The entries of the list of paths under `key`.
    pub fn path_entries(&self, key: Key) -> Vec<PathEntry> {
        let mut all = Vec::new();
        for field in self.best(key) {
            let values = [field.pair.value].into_iter().chain(field.items.iter().copied());
            let is_in_frontmatter = field.place == Place::Front;
            // Where the entries are objects, what they say beside their path is no path.
            let is_path = |key: &str| matches!(key, "path" | "file");
            let keyed = values.clone().filter_map(line::attribute).any(|(key, _)| is_path(key));
            all.extend(values.flat_map(|value| match line::attribute(value) {
                Some((key, value)) if is_path(key) => entries(value, is_in_frontmatter),
                Some(_) if keyed => Vec::new(),
                Some((_, value)) => entries(value, false),
                None => entries(value, is_in_frontmatter),
            }));
        }
        let mut seen = HashSet::new();
        all.retain(|entry| entry.form == Form::Json || entry.may_be_one_name() || !entry.mentioned.is_empty());
        all.retain(|entry| seen.insert(entry.clone()));
        all
    }

    /// The paths under `key`, as far as they can be told without the disk.
    pub fn paths(&self, key: Key) -> Vec<String> {
        let is_sophies = self.verbatim(Key::Ticket).is_some();
        let mut paths = Vec::new();
        for entry in self.path_entries(key) {
            match entry.exact() {
                Some(name) if is_sophies || !(is_nothing(name) || name.contains("://")) => paths.push(entry.written),
                _ => paths.extend(entry.mentioned),
            }
        }
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }
}
