//! Text and files that a command is given. `-` stands for standard input.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::base::error::{IoResultExt, ParseError, Result};
use crate::base::read;

/// A script may well give a pipe here, so the file need not be a regular one.
pub fn parse_file_or_stdin<T>(
    file: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<T> {
    let text = if file == Path::new("-") {
        read::read_text_from(io::stdin(), 0)
    } else {
        read::read_text_from(File::open(file).at(file)?, 0)
    };
    Ok(text
        .and_then(|text| parse(&text))
        .map_err(|flaw| flaw.in_file(file))?)
}

pub fn read_file_or_stdin(file: &Path) -> Result<String> {
    parse_file_or_stdin(file, |text| Ok(text.to_owned()))
}

pub fn text_or_stdin(text: String) -> Result<String> {
    if text == "-" {
        read_file_or_stdin(text.as_ref())
    } else {
        Ok(text)
    }
}
