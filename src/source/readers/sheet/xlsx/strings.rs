//! Reads the text of cells, comments and shapes, which can be split into runs of different fonts.

use std::borrow::Cow;

use crate::source::readers::sheet::xml::{Element, XmlStream};
use crate::source::unreadable::Unreadable;

pub fn read_shared_strings(text: &str) -> Result<Vec<String>, Unreadable> {
    let (mut xml, root) = XmlStream::open(text)?;
    let mut strings = Vec::new();
    while let Some(element) = xml.next_element(&root)? {
        if element.name() == "si" {
            strings.push(read_rich_text(&mut xml, &element)?);
        }
    }
    Ok(strings)
}

pub fn read_rich_text(xml: &mut XmlStream, parent: &Element) -> Result<String, Unreadable> {
    let mut text = String::new();
    while let Some(element) = xml.next_element(parent)? {
        match element.name() {
            "t" => text.push_str(&unescape(&xml.text(&element)?)),
            "p" | "br" => text.push('\n'),
            // A phonetic guide is not shown.
            "rPh" => xml.skip(&element)?,
            _ => {}
        }
    }
    Ok(text)
}

/// Replaces the escapes, such as `_x000D_`, that stand for characters that XML cannot hold.
pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("_x") {
        plain.push_str(before);
        if let Some((c, after_escape)) = read_escape(after) {
            plain.push(c);
            rest = after_escape;
        } else {
            plain.push_str("_x");
            rest = after;
        }
    }
    (plain + rest).into()
}

fn read_escape(text: &str) -> Option<(char, &str)> {
    let (digits, rest) = text.split_at_checked(4)?;
    let c = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    Some((c, rest.strip_prefix('_')?))
}
