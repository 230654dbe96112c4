//! Reads the text and files that a command is given. `-` stands for standard input.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::base::error::{IoResultExt, ParseError, Result};
use crate::base::read::read_text_from;

const STDIN: &str = "-";

/// Reads and parses `file`, which need not be a regular file, since a script may give a pipe.
pub fn parse_file_or_stdin<T>(
    file: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<T> {
    let text = if file == Path::new(STDIN) {
        read_text_from(io::stdin(), 0)
    } else {
        read_text_from(File::open(file).at(file)?, 0)
    };
    text.and_then(|text| parse(&text))
        .map_err(|error| error.in_file(file).into())
}

pub fn read_file_or_stdin(file: &Path) -> Result<String> {
    parse_file_or_stdin(file, |text| Ok(text.to_owned()))
}

pub fn read_stdin() -> Result<String> {
    read_file_or_stdin(Path::new(STDIN))
}

/// Returns `text` itself, or what is on standard input if `text` is `-`.
pub fn text_or_stdin(text: String) -> Result<String> {
    if text == STDIN {
        read_stdin()
    } else {
        Ok(text)
    }
}
