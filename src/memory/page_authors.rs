//! Remembers which attempt wrote a file in `artifacts/` or `knowledge/`. Every task reads those
//! folders, so such a file must be withheld whenever its attempt's work is.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::pages::{ARTIFACTS_DIR, KNOWLEDGE_DIR};
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::Bundle;
use crate::workspace::Workspace;

/// It has one file for each page, named after a hash of the page's path.
const AUTHORS_DIR: &str = "workspace/authors";
/// A file's time comes from a coarser clock than a request's.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_millis(50);

/// Records the attempt as the author of those of its artifacts. One that it only names stays its
/// owner's.
pub fn record_page_authors(
    workspace: &Workspace,
    attempt: &Attempt,
    bundle: &Bundle,
) -> Result<()> {
    for path in bundle
        .artifacts()
        .filter_map(|file| file.listed.real_path())
    {
        let is_shared = path.starts_with(ARTIFACTS_DIR) || path.starts_with(KNOWLEDGE_DIR);
        if is_shared && was_changed_since(&workspace.abs(path), attempt.created_at()) {
            commit::ensure_dir(&workspace.abs(AUTHORS_DIR))?;
            commit::replace_file(
                &workspace.abs(record_path(path)),
                format!("{}\n", attempt.id),
            )?;
        }
    }
    Ok(())
}

pub(super) fn page_author(workspace: &Workspace, path: &Path) -> Option<RequestId> {
    let id = fs::read_to_string(workspace.abs(record_path(path))).ok()?;
    RequestId::new(id.trim()).ok()
}

fn was_changed_since(path: &Path, time: Timestamp) -> bool {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    let modified = modified
        .ok()
        .and_then(|modified| Timestamp::try_from(modified).ok());
    modified.is_none_or(|modified| time.duration_since(modified) <= CLOCK_TOLERANCE)
}

fn record_path(page: &Path) -> PathBuf {
    let hash = Digest::from_content(page.as_os_str().as_encoded_bytes());
    Path::new(AUTHORS_DIR).join(hash.to_string())
}
