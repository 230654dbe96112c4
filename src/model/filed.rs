//! A document and its place.
//!
//! A console holds these for every file of the queue. Paths would be a sixth of its memory, so each is kept as the
//! id in it and the text around that, both of which other files have too.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;

use super::id::shared;

/// A document, with where it is and when it was last written.
#[derive(Debug, PartialEq)]
pub struct Filed<T> {
    pub place: Place,
    pub modified: Timestamp,
    pub doc: T,
}

impl<T> Filed<T> {
    /// One that has not been read from `path`.
    pub fn new(path: &Path, modified: Timestamp, doc: T) -> Arc<Self> {
        Arc::new(Self { place: Place::new(path, ""), modified, doc })
    }

    /// Relative to the workspace.
    pub fn path(&self) -> PathBuf {
        self.place.path()
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    name: ArcStr,
    around: Arc<[Box<str>; 2]>,
}

impl Place {
    /// `name` is the id that the path is expected to hold.
    pub fn new(path: &Path, name: &str) -> Self {
        thread_local! {
            static RECENT: RefCell<Vec<Arc<[Box<str>; 2]>>> = const { RefCell::new(Vec::new()) };
        }
        const MOST_KEPT: usize = 32;
        let path = path.to_string_lossy();
        let split = path.rsplit_once(name).map(|(before, after)| (before, name, after));
        let (before, name, after) = split.unwrap_or(("", &path, ""));
        let around = RECENT.with_borrow_mut(|recent| {
            recent.iter().find(|known| *known[0] == *before && *known[1] == *after).cloned().unwrap_or_else(|| {
                let around = Arc::new([before.into(), after.into()]);
                recent.insert(0, Arc::clone(&around));
                recent.truncate(MOST_KEPT);
                around
            })
        });
        Self { name: shared(name), around }
    }

    pub fn path(&self) -> PathBuf {
        [&self.around[0], &*self.name, &self.around[1]].concat().into()
    }

    pub fn is(&self, path: &Path) -> bool {
        let rest = path.as_os_str().as_encoded_bytes().strip_prefix(self.around[0].as_bytes());
        rest.and_then(|rest| rest.strip_prefix(self.name.as_bytes())) == Some(self.around[1].as_bytes())
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        if self.around == other.around { self.name == other.name } else { self.is(&other.path()) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_place_is_its_path_whatever_the_name(path in "[ab한/.]{0,8}", other in "[ab한/.]{0,8}", name in "[ab한]{0,2}") {
            let place = Place::new(Path::new(&path), &name);
            prop_assert_eq!(place.path().into_os_string(), &*path);
            prop_assert_eq!(place.is(Path::new(&other)), path == other);
            prop_assert_eq!(place == Place::new(Path::new(&other), ""), path == other);
        }
    }
}
