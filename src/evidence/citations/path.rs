//! Recognises and decodes the paths in citations.

use percent_encoding::percent_decode_str;

use super::PathExists;
use crate::base::text::{is_hangul, to_nfc};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// Parses the path that starts at `start`. Returns it with the position after it and after any
/// backtick or quotation mark that closes it.
pub fn parse_path<'a>(
    start: TextCursor<'a>,
    exists: &mut PathExists,
) -> Option<(String, TextCursor<'a>)> {
    const CLOSERS: &str = "`\"'”’」";
    let (written, end) = match start.eat("`\"'“‘「") {
        Some(inside) => {
            let closer = inside.skip_while(|c| !CLOSERS.contains(c));
            (inside.text_until(closer), closer.eat(CLOSERS)?)
        }
        None => {
            let word = start.text_until(start.skip_while(is_path_char));
            // A full stop or a Korean particle may touch the end of the path.
            let name = word.trim_end_matches('.').trim_end_matches(is_hangul);
            (name, start.skip(name.len()))
        }
    };

    let path = decode_path(written);
    let may_exist = path.starts_with(char::is_alphabetic) && !path.contains(':');
    if looks_like_file_name(&path) || (may_exist && exists(&path)) {
        Some((path, end))
    } else {
        None
    }
}

/// Whether `path` has a known file extension and is no host or mail address. Such a path counts as
/// a file's name even if there is no such file.
pub fn looks_like_file_name(path: &str) -> bool {
    let first_part = path.split('/').next().unwrap_or(path);
    let is_host =
        extension(first_part).is_some_and(|ending| CITATION_WORDS.domains.contains(ending));
    !is_host
        && !path.contains('@')
        && extension(path).is_some_and(|ending| CITATION_WORDS.extensions.contains(ending))
}

/// Undoes URL and Markdown escapes, and turns backslashes into slashes.
pub fn decode_path(path: &str) -> String {
    percent_decode_str(path)
        .decode_utf8_lossy()
        .replace("\\_", "_")
        .replace('\\', "/")
}

pub fn is_path_char(c: char) -> bool {
    c.is_alphanumeric() || "/\\._-+@%~&".contains(c)
}

/// Returns what follows the last dot. A name such as `.env` has no extension.
pub fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    if stem.is_empty() {
        None
    } else {
        Some(extension)
    }
}

/// Returns a name's letters and digits in lower case, by which people would call two names the same.
pub fn comparable_name(name: &str) -> String {
    to_nfc(name)
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}
