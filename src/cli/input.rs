//! Text and files that a command is given. `-` stands for standard input.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::model::error::{At, Flaw, Result};
use crate::store::read;

/// A script may well give a pipe here, so the file need not be a regular one.
pub fn parse_file<T>(file: &Path, parse: impl FnOnce(&str) -> Result<T, Flaw>) -> Result<T> {
    let text =
        if file == Path::new("-") { read::stream(io::stdin(), 0) } else { read::stream(File::open(file).at(file)?, 0) };
    Ok(text.and_then(|text| parse(&text)).map_err(|flaw| flaw.in_file(file))?)
}

pub fn read_file(file: &Path) -> Result<String> {
    parse_file(file, |text| Ok(text.to_owned()))
}

pub fn given(text: String) -> Result<String> {
    if text == "-" { read_file(text.as_ref()) } else { Ok(text) }
}
