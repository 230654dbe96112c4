//! Chooses the name that each file has in a folder of copies, such as the one that an action gets.
//!
//! A file's *short name* is its own name, or its path within a listed folder or a worker's
//! `artifacts/`. So `out/post.md` becomes `post.md`, and `site/css/a.css` in the listed folder
//! `site` becomes `css/a.css`. Where short names clash, whole paths tell the files apart. All the
//! files of a folder change to whole paths together, so that its layout stays.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct FileToCopy<'a> {
    pub path: &'a Path,
    /// The folder that the response lists and that the file lies in.
    pub listed_folder: Option<&'a Path>,
}

/// Returns one name for each source, in the same order. No name is among `reserved`.
pub fn choose_copy_names(sources: &[FileToCopy], reserved: &[&Path]) -> Vec<PathBuf> {
    let mut groups = group_sources(sources);
    // Listed folders choose last.
    groups.sort_by_key(|group| group.is_listed_folder);
    let claims = NameClaims::new(sources, &groups);

    let mut names = vec![PathBuf::new(); sources.len()];
    let mut used = UsedNames::default();
    for name in reserved {
        used.insert(name);
    }

    let mut clashing_groups = Vec::new();
    for group in &groups {
        let can_use_short_names = group
            .short_names()
            .all(|name| used.is_free(name) && !claims.belongs_to_another(group, name));
        if !can_use_short_names {
            clashing_groups.push(group);
            continue;
        }
        for file in &group.files {
            names[file.index] = group.short_name(file).to_owned();
            used.insert(&names[file.index]);
        }
    }

    for group in clashing_groups {
        let prefix = free_prefix(group, &used);
        for file in &group.files {
            names[file.index] = prefix.join(file.path);
            used.insert(&names[file.index]);
        }
    }
    names
}

/// Files that keep their places beside each other: one file alone, or those of one folder.
struct CopyGroup<'a> {
    /// The part of their paths that their short names leave out.
    base: &'a Path,
    is_listed_folder: bool,
    files: Vec<GroupedFile<'a>>,
}

struct GroupedFile<'a> {
    /// The file's index among the sources.
    index: usize,
    path: &'a Path,
}

impl<'a> CopyGroup<'a> {
    fn short_name(&self, file: &GroupedFile<'a>) -> &'a Path {
        file.path.strip_prefix(self.base).unwrap_or(file.path)
    }

    fn short_names(&self) -> impl Iterator<Item = &'a Path> {
        self.files.iter().map(|file| self.short_name(file))
    }
}

/// Makes a group of each entry directly in an `artifacts/`, of each listed folder outside one, and
/// of each other file.
fn group_sources<'a>(sources: &[FileToCopy<'a>]) -> Vec<CopyGroup<'a>> {
    let mut groups = Vec::new();
    let mut group_index_by_top = HashMap::new();
    for (
        index,
        &FileToCopy {
            path,
            listed_folder,
        },
    ) in sources.iter().enumerate()
    {
        let folder = listed_folder.or(path.parent()).unwrap_or(path);
        let artifacts_dir = folder
            .ancestors()
            .filter(|dir| dir.ends_with("artifacts"))
            .last();
        let top = match artifacts_dir {
            Some(artifacts_dir) => path
                .ancestors()
                .find(|entry| entry.parent() == Some(artifacts_dir)),
            None => listed_folder,
        };

        let group_index = *group_index_by_top
            .entry(top.unwrap_or(path))
            .or_insert(groups.len());
        if group_index == groups.len() {
            groups.push(CopyGroup {
                base: artifacts_dir.unwrap_or(folder),
                is_listed_folder: artifacts_dir.is_none() && listed_folder.is_some(),
                files: Vec::new(),
            });
        }
        groups[group_index].files.push(GroupedFile { index, path });
    }
    groups
}

/// Returns a folder under which all the group's whole paths are free: none if that will do, or else
/// `2`, `3` and so on.
fn free_prefix(group: &CopyGroup, used: &UsedNames) -> PathBuf {
    let mut prefix = PathBuf::new();
    let mut number: u64 = 1;
    while !group
        .files
        .iter()
        .all(|file| used.is_free(&prefix.join(file.path)))
    {
        number += 1;
        prefix = number.to_string().into();
    }
    prefix
}

/// Which groups would like each name.
struct NameClaims<'a> {
    /// For each short name, the bases of the groups that have a file of that name.
    bases_by_short_name: HashMap<&'a Path, HashSet<&'a Path>>,
    whole_paths: HashSet<&'a Path>,
}

impl<'a> NameClaims<'a> {
    fn new(sources: &[FileToCopy<'a>], groups: &[CopyGroup<'a>]) -> Self {
        let mut bases_by_short_name: HashMap<&Path, HashSet<&Path>> = HashMap::new();
        for group in groups {
            for name in group.short_names() {
                bases_by_short_name
                    .entry(name)
                    .or_default()
                    .insert(group.base);
            }
        }
        Self {
            bases_by_short_name,
            whole_paths: sources.iter().map(|source| source.path).collect(),
        }
    }

    /// Whether another file has a better claim to `name` than the one in `group`.
    fn belongs_to_another(&self, group: &CopyGroup, name: &Path) -> bool {
        let Some(bases) = self.bases_by_short_name.get(name) else {
            return false;
        };
        // `index.md` is the name of `web/index.md` sooner than that of `web/en/index.md`.
        let has_rival_above = group
            .base
            .ancestors()
            .skip(1)
            .any(|above| bases.contains(above));
        let is_whole_path_of_another =
            self.whole_paths.contains(name) && group.base != Path::new("");
        let yields_to_any_rival = group.is_listed_folder && bases.len() > 1;
        has_rival_above || is_whole_path_of_another || yields_to_any_rival
    }
}

/// The names that have been given out, and the folders that they imply.
#[derive(Default)]
struct UsedNames {
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl UsedNames {
    /// A file can neither take a folder's name nor lie below another file.
    fn is_free(&self, name: &Path) -> bool {
        !self.folders.contains(name) && name.ancestors().all(|part| !self.files.contains(part))
    }

    fn insert(&mut self, name: &Path) {
        self.folders
            .extend(name.ancestors().skip(1).map(Path::to_owned));
        self.files.insert(name.to_owned());
    }
}
