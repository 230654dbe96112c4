//! Reads the documents of Hancom's word processor, Hangul.
//!
//! HWP 5 and HWPX store the same document, one as binary records and one as XML. `binary` and
//! `xml` each parse their format into the types of `model`, and `render` turns those into blocks.
//! Neither format says where its pages start.

mod binary;
mod binary_body;
mod model;
mod numbering;
mod records;
mod render;
mod symbols;
mod table;
#[cfg(test)]
mod tests;
mod xml;
mod xml_body;

use super::package::Package;
use super::writer::RenditionWriter;
use crate::source::unreadable::Unreadable;

/// Where the header of an HWP 3 file has two bytes that are zero unless there is a password.
const VERSION_3_PASSWORD_OFFSET: usize = 126;

/// Reads an HWP 5 file, which is a compound file.
pub fn read_hwp(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    render::write(&binary::parse(bytes)?, None, out)
}

pub fn read_hwpx(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    let document = xml::parse(&mut package)?;
    render::write(&document, Some(package), out)
}

/// Says why a file that starts with "HWP Document File V3" is not read.
pub fn refuse_version_3(bytes: &[u8]) -> Unreadable {
    match records::Fields::at(bytes, VERSION_3_PASSWORD_OFFSET).u16() {
        0 => Unreadable::other_format("HWP 3"),
        _ => Unreadable::Password,
    }
}
