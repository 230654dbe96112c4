//! A parsed document together with the path that it is stored at.
//!
//! The console keeps a [`StoredDocument`] for every file of the queue. Plain paths would take a
//! sixth of its memory, so each is kept as a [`CompactPath`], whose parts other files share.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;

use super::id::intern_name;

/// How many recently used [`Affixes`] each thread keeps for sharing.
const MAX_RECENT_AFFIXES: usize = 32;

/// A document, with where it is and when it was last written.
#[derive(Debug, PartialEq)]
pub struct StoredDocument<T> {
    pub location: CompactPath,
    pub modified_at: Timestamp,
    pub document: T,
}

impl<T> StoredDocument<T> {
    /// Wraps a document that the caller already has. The file at `path` is not read.
    pub fn new(path: &Path, modified_at: Timestamp, doc: T) -> Arc<Self> {
        Arc::new(Self {
            location: CompactPath::new(path, ""),
            modified_at,
            document: doc,
        })
    }

    /// Returns the path relative to the workspace.
    pub fn path(&self) -> PathBuf {
        self.location.path()
    }
}

/// A path that is kept as the id in it and the text around that id.
///
/// In `inbox/brief.r1-request.md`, the id `brief.r1` is shared with the attempt's other files, and
/// `inbox/` and `-request.md` are shared with the other requests in that folder.
#[derive(Clone, Debug)]
pub struct CompactPath {
    id: ArcStr,
    affixes: Arc<Affixes>,
}

/// The text before and after the id in a path.
#[derive(Debug, PartialEq, Eq)]
struct Affixes {
    prefix: Box<str>,
    suffix: Box<str>,
}

impl CompactPath {
    /// Splits `path` at the last `id` in it. A path without that id is kept whole.
    pub fn new(path: &Path, id: &str) -> Self {
        let path = path.to_string_lossy();
        match path.rsplit_once(id) {
            Some((prefix, suffix)) => Self {
                id: intern_name(id),
                affixes: intern_affixes(prefix, suffix),
            },
            None => Self {
                id: intern_name(&path),
                affixes: intern_affixes("", ""),
            },
        }
    }

    pub fn path(&self) -> PathBuf {
        let Affixes { prefix, suffix } = &*self.affixes;
        PathBuf::from([prefix, &*self.id, suffix].concat())
    }

    /// Compares with `path` byte for byte, without allocating.
    pub fn equals_path(&self, path: &Path) -> bool {
        let Affixes { prefix, suffix } = &*self.affixes;
        let bytes = path.as_os_str().as_encoded_bytes();
        let Some(rest) = bytes.strip_prefix(prefix.as_bytes()) else {
            return false;
        };
        rest.strip_prefix(self.id.as_bytes()) == Some(suffix.as_bytes())
    }
}

impl PartialEq for CompactPath {
    fn eq(&self, other: &Self) -> bool {
        if self.affixes == other.affixes {
            self.id == other.id
        } else {
            // The same path may have been split at two different places.
            self.equals_path(&other.path())
        }
    }
}

/// Returns a shared copy of the affixes if this thread used them recently, or else a new one.
fn intern_affixes(prefix: &str, suffix: &str) -> Arc<Affixes> {
    thread_local! {
        static RECENT: RefCell<Vec<Arc<Affixes>>> = const { RefCell::new(Vec::new()) };
    }
    RECENT.with_borrow_mut(|recent| {
        for affixes in recent.iter() {
            if *affixes.prefix == *prefix && *affixes.suffix == *suffix {
                return Arc::clone(affixes);
            }
        }
        let affixes = Arc::new(Affixes {
            prefix: prefix.into(),
            suffix: suffix.into(),
        });
        recent.insert(0, Arc::clone(&affixes));
        recent.truncate(MAX_RECENT_AFFIXES);
        affixes
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_compact_path_equals_its_path_wherever_it_is_split(path in "[ab한/.]{0,8}", other in "[ab한/.]{0,8}", name in "[ab한]{0,2}") {
            let compact = CompactPath::new(Path::new(&path), &name);
            prop_assert_eq!(compact.path().into_os_string(), &*path);
            prop_assert_eq!(compact.equals_path(Path::new(&other)), path == other);
            prop_assert_eq!(compact == CompactPath::new(Path::new(&other), ""), path == other);
        }
    }
}
