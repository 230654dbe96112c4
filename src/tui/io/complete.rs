//! Lists the files and folders whose paths begin with what the operator has typed.

use std::fs;
use std::path::Path;

use crate::base::text::{has_hidden_chars, to_nfc};

/// Returns the matching paths in order, a folder's with a slash at its end. Letter case does not
/// matter, and a hidden file matches only once its dot is typed.
pub fn matching_paths(root: &Path, typed: &str) -> Vec<String> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let start = start.to_lowercase();
    let Ok(entries) = fs::read_dir(root.join(folder)) else {
        return Vec::new();
    };

    let mut paths = Vec::new();
    for entry in entries.flatten() {
        let name = to_nfc(&entry.file_name().to_string_lossy()).into_owned();
        let is_hidden = name.starts_with('.') && start.is_empty();
        if name.to_lowercase().starts_with(&start) && !is_hidden && !has_hidden_chars(&name) {
            let ending = if entry.path().is_dir() { "/" } else { "" };
            paths.push(format!("{folder}{name}{ending}"));
        }
    }
    paths.sort();
    paths
}
