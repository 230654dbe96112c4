//! The name that each file has in a folder of copies, such as the one that an action is given.
//!
//! A file has its own name, and a file of a listed folder or of a worker's `artifacts/` has its path within that
//! folder. Where names clash, whole paths tell the files apart. A folder's files change over together, so its layout
//! stays.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// A file to be copied.
pub struct FileToCopy<'a> {
    pub path: &'a Path,
    /// The listed folder that it lies in.
    pub folder: Option<&'a Path>,
}

/// Files that keep their places beside each other.
struct CopyGroup<'a> {
    /// What their short names leave out.
    base: &'a Path,
    is_listed_folder: bool,
    /// The number of each among the sources, and its path.
    files: Vec<(usize, &'a Path)>,
}

impl<'a> CopyGroup<'a> {
    fn short(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(self.base).unwrap_or(path)
    }

    fn short_names(&self) -> impl Iterator<Item = &'a Path> {
        self.files.iter().map(|(_, path)| self.short(path))
    }
}

/// The names that are in use.
#[derive(Default)]
struct UsedCopyNames {
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
}

impl UsedCopyNames {
    fn is_free(&self, name: &Path) -> bool {
        !self.folders.contains(name) && name.ancestors().all(|part| !self.files.contains(part))
    }

    fn take(&mut self, name: &Path) {
        self.folders
            .extend(name.ancestors().skip(1).map(Path::to_owned));
        self.files.insert(name.to_owned());
    }
}

fn groups<'a>(sources: &[FileToCopy<'a>]) -> Vec<CopyGroup<'a>> {
    let (mut groups, mut numbers) = (Vec::<CopyGroup>::new(), HashMap::new());
    for (number, FileToCopy { path, folder }) in sources.iter().enumerate() {
        let within = folder.or(path.parent()).unwrap_or(path);
        let artifacts = within
            .ancestors()
            .filter(|above| above.ends_with("artifacts"))
            .last();
        let top = match artifacts {
            Some(artifacts) => path
                .ancestors()
                .find(|above| above.parent() == Some(artifacts)),
            None => *folder,
        };
        let at = *numbers.entry(top.unwrap_or(path)).or_insert(groups.len());
        if at == groups.len() {
            let is_listed_folder = artifacts.is_none() && folder.is_some();
            groups.push(CopyGroup {
                base: artifacts.unwrap_or(within),
                is_listed_folder,
                files: Vec::new(),
            });
        }
        groups[at].files.push((number, path));
    }
    groups
}

/// One name for each source. None is among `reserved`.
pub fn choose_copy_names(sources: &[FileToCopy], reserved: &[&Path]) -> Vec<PathBuf> {
    let mut groups = groups(sources);
    groups.sort_by_key(|group| group.is_listed_folder);
    let mut bases: HashMap<&Path, HashSet<&Path>> = HashMap::new();
    for group in &groups {
        for name in group.short_names() {
            bases.entry(name).or_default().insert(group.base);
        }
    }
    let whole_paths: HashSet<&Path> = sources.iter().map(|source| source.path).collect();
    let belongs_to_another = |group: &CopyGroup, name: &Path| {
        let Some(rivals) = bases.get(name) else {
            return false;
        };
        // `index.md` is the name of `web/index.md` sooner than that of `web/en/index.md`.
        let has_rival_above = group
            .base
            .ancestors()
            .skip(1)
            .any(|above| rivals.contains(above));
        let is_anothers_path = whole_paths.contains(name) && group.base != Path::new("");
        has_rival_above || is_anothers_path || (group.is_listed_folder && rivals.len() > 1)
    };

    let (mut taken, mut names, mut clashing) = (
        UsedCopyNames::default(),
        vec![PathBuf::new(); sources.len()],
        Vec::new(),
    );
    for name in reserved {
        taken.take(name);
    }
    for group in &groups {
        if group
            .short_names()
            .all(|name| taken.is_free(name) && !belongs_to_another(group, name))
        {
            for (number, path) in &group.files {
                names[*number] = group.short(path).to_owned();
                taken.take(&names[*number]);
            }
        } else {
            clashing.push(group);
        }
    }
    for group in clashing {
        let (mut prefix, mut count) = (PathBuf::new(), 1_u64);
        while !group
            .files
            .iter()
            .all(|(_, path)| taken.is_free(&prefix.join(path)))
        {
            count += 1;
            prefix = count.to_string().into();
        }
        for (number, path) in &group.files {
            names[*number] = prefix.join(path);
            taken.take(&names[*number]);
        }
    }
    names
}
