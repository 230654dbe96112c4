//! A document and its place.
//!
//! A console holds these for every file of the queue. Paths would be a sixth of its memory, so each is kept as the
//! id in it and the text around that, both of which other files have too.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;

use super::id::intern_name;

/// A document, with where it is and when it was last written.
#[derive(Debug, PartialEq)]
pub struct StoredDocument<T> {
    pub location: CompactPath,
    pub modified_at: Timestamp,
    pub doc: T,
}

impl<T> StoredDocument<T> {
    /// One that has not been read from `path`.
    pub fn new(path: &Path, modified: Timestamp, doc: T) -> Arc<Self> {
        Arc::new(Self {
            location: CompactPath::new(path, ""),
            modified_at: modified,
            doc,
        })
    }

    /// Relative to the workspace.
    pub fn path(&self) -> PathBuf {
        self.location.path()
    }
}

#[derive(Clone, Debug)]
pub struct CompactPath {
    name: ArcStr,
    around: Arc<[Box<str>; 2]>,
}

impl CompactPath {
    /// `name` is the id that the path is expected to hold.
    pub fn new(path: &Path, name: &str) -> Self {
        thread_local! {
            static RECENT: RefCell<Vec<Arc<[Box<str>; 2]>>> = const { RefCell::new(Vec::new()) };
        }
        const MOST_KEPT: usize = 32;
        let path = path.to_string_lossy();
        let split = path
            .rsplit_once(name)
            .map(|(before, after)| (before, name, after));
        let (before, name, after) = split.unwrap_or(("", &path, ""));
        let around = RECENT.with_borrow_mut(|recent| {
            recent
                .iter()
                .find(|known| *known[0] == *before && *known[1] == *after)
                .cloned()
                .unwrap_or_else(|| {
                    let around = Arc::new([before.into(), after.into()]);
                    recent.insert(0, Arc::clone(&around));
                    recent.truncate(MOST_KEPT);
                    around
                })
        });
        Self {
            name: intern_name(name),
            around,
        }
    }

    pub fn path(&self) -> PathBuf {
        [&self.around[0], &*self.name, &self.around[1]]
            .concat()
            .into()
    }

    pub fn equals_path(&self, path: &Path) -> bool {
        let rest = path
            .as_os_str()
            .as_encoded_bytes()
            .strip_prefix(self.around[0].as_bytes());
        rest.and_then(|rest| rest.strip_prefix(self.name.as_bytes()))
            == Some(self.around[1].as_bytes())
    }
}

impl PartialEq for CompactPath {
    fn eq(&self, other: &Self) -> bool {
        if self.around == other.around {
            self.name == other.name
        } else {
            self.equals_path(&other.path())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn a_place_is_its_path_whatever_the_name(path in "[ab한/.]{0,8}", other in "[ab한/.]{0,8}", name in "[ab한]{0,2}") {
            let place = CompactPath::new(Path::new(&path), &name);
            prop_assert_eq!(place.path().into_os_string(), &*path);
            prop_assert_eq!(place.equals_path(Path::new(&other)), path == other);
            prop_assert_eq!(place == CompactPath::new(Path::new(&other), ""), path == other);
        }
    }
}
