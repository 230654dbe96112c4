//! Finds the names in a path entry that is a sentence, such as `I wrote out/a.md and out/b.md`.

use super::{DiskEntryKind, DiskProbe, ListedName, marks};
use crate::base::path_mentions::mentioned_paths;
use crate::document::header::line;

/// Returns the paths that a sentence mentions. A folder that it mentions in passing is left out.
pub(super) fn names_in_prose(written: &str, on_disk: DiskProbe) -> Vec<ListedName> {
    let text = line::unquote(written);
    // Backticks show where a path with a space ends, so the search is in the text that has them.
    let mentioned = mentioned_paths(written);
    let is_only_a_path = mentioned.len() == 1 && mentioned[0] == text;
    if is_only_a_path || on_disk(&text) == DiskEntryKind::File {
        return vec![ListedName::verbatim(text)];
    }

    if let [path] = mentioned.as_slice() {
        // Quotes around a path and more words, as in `"out/a.md final"`, make one name of them.
        let after_path = text.strip_prefix(path.as_str()).unwrap_or_default();
        if after_path.starts_with(' ') && is_wholly_quoted(written) {
            return vec![ListedName::verbatim(text)];
        }
        if let Some(listed) = leading_file(&text, on_disk) {
            return vec![listed];
        }
    }

    let mut names = Vec::new();
    for path in mentioned {
        if let Some(copy) = find_copy_name(&text, &path) {
            names.push(ListedName::verbatim(copy));
        } else if marks::names_folder_outright(&text, &path)
            || on_disk(&path) != DiskEntryKind::Folder
        {
            names.push(ListedName::verbatim(path));
        }
    }
    names
}

fn is_wholly_quoted(text: &str) -> bool {
    marks::parse_quoted_prefix(text).is_some_and(|quoted| quoted.length == text.len())
}

/// Returns the existing file that a sentence such as `out/a.md: the brief` starts with.
fn leading_file(text: &str, on_disk: DiskProbe) -> Option<ListedName> {
    let name = marks::file_before_remark(text, on_disk)?;
    let mut listed = marks::drop_remark(text, name);

    // A sentence about a file is usual in prose. Only a remark in brackets could have been meant
    // as part of the name, so only that kind is reported.
    if !text[name.len()..].starts_with(" (") {
        listed.original_entry = None;
    }
    Some(listed)
}

/// Returns the piece of `text` between commas that names a copy of `path`, such as `a.md (1)`.
fn find_copy_name<'a>(text: &'a str, path: &str) -> Option<&'a str> {
    text.split(',')
        .map(str::trim)
        .find(|piece| piece.strip_prefix(path).is_some_and(marks::is_copy_suffix))
}
