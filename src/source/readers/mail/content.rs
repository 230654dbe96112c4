//! Sorts the parts of a mail into the body that a person reads and the attachments.

use mail_parser::decoders::charsets::map::charset_decoder;

use super::part::Part;
use crate::source::readers::block::Block;
use crate::source::readers::html::{self, charset};
use crate::source::unreadable::Unreadable;

const PGP_MESSAGE_START: &str = "-----BEGIN PGP MESSAGE-----";
/// This line starts a signature. Its last space does not mean that the line goes on.
const SIGNATURE_LINE: &str = "-- ";

#[derive(Default)]
pub struct Content<'a> {
    pub body: Vec<Block>,
    pub attachments: Vec<Part<'a>>,
}

impl<'a> Content<'a> {
    pub fn of(part: Part<'a>) -> Result<Self, Unreadable> {
        let mut content = Self::default();
        content.add(part)?;
        Ok(content)
    }

    fn add(&mut self, part: Part<'a>) -> Result<(), Unreadable> {
        let header = &part.header;
        let is_file = header.is_attachment() || header.file_name().is_some();
        match part.media_type.as_str() {
            "multipart/encrypted" | "application/pkcs7-mime" | "application/x-pkcs7-mime"
                if self.body.is_empty() =>
            {
                if header.has_parameter("smime-type", "signed-data") {
                    return Err(Unreadable::other_format("S/MIME signed data"));
                }
                return Err(Unreadable::Password);
            }
            "application/pkcs7-signature"
            | "application/x-pkcs7-signature"
            | "application/pgp-signature"
            | "application/applefile" => {}
            "multipart/alternative" => self.add_best(part.children()?)?,
            "multipart/related" => self.add_related(part.children()?)?,
            _ if part.is_multipart() => {
                for child in part.children()? {
                    self.add(child)?;
                }
            }
            "text/html" if !is_file => {
                let blocks = html::body_blocks(&part.bytes()?, part.charset())?;
                self.body.extend(blocks);
            }
            "text/plain" | "message/delivery-status" | "text/rfc822-headers" if !is_file => {
                self.body.extend(plain_blocks(&part)?);
            }
            _ if is_picture(&part) && header.has_content_id() && !header.is_attachment() => {}
            _ => self.attachments.push(part),
        }
        Ok(())
    }

    /// Adds the richest alternative that has any text, and the files that any of them holds.
    fn add_best(&mut self, mut alternatives: Vec<Part<'a>>) -> Result<(), Unreadable> {
        // A sender puts the best alternative last, and the sort keeps that order among equals.
        alternatives.reverse();
        alternatives.sort_by_key(|part| {
            let is_rich = part.media_type == "text/html" || part.is_multipart();
            (!is_rich, part.media_type != "text/plain")
        });
        let mut body = Vec::new();
        let mut first_error = None;
        for part in alternatives {
            let is_file = part.header.file_name().is_some();
            if !body.is_empty() && !is_file {
                continue;
            }
            match Self::of(part) {
                Ok(content) => {
                    body.extend(content.body);
                    self.attachments.extend(content.attachments);
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        if let Some(error) = first_error
            && body.is_empty()
        {
            return Err(error);
        }
        self.body.extend(body);
        Ok(())
    }

    /// Adds a page without the pictures, fonts and style sheets that it is drawn with.
    fn add_related(&mut self, parts: Vec<Part<'a>>) -> Result<(), Unreadable> {
        for part in parts {
            let is_resource = is_picture(&part)
                || part.media_type == "text/css"
                || part.media_type.starts_with("font/");
            let is_sent_as_file = part.header.is_attachment() && !part.header.has_content_id();
            if !is_resource || is_sent_as_file {
                self.add(part)?;
            }
        }
        Ok(())
    }
}

fn is_picture(part: &Part) -> bool {
    part.media_type.starts_with("image/")
}

fn plain_blocks(part: &Part) -> Result<Vec<Block>, Unreadable> {
    let bytes = part.bytes()?;
    let mut text = if part.header.has_parameter("charset", "utf-7")
        && let Some(decode_utf7) = charset_decoder(b"utf-7")
    {
        decode_utf7(&bytes)
    } else {
        charset::decode(&bytes, part.charset())?
    };
    if text.trim_start().starts_with(PGP_MESSAGE_START) {
        return Err(Unreadable::Password);
    }
    if part.header.has_parameter("format", "flowed") {
        text = join_flowed_lines(&text, part.header.has_parameter("delsp", "yes"));
    }
    let lines: Vec<&str> = text.lines().collect();
    let paragraphs = lines.split(|line| line.trim().is_empty());
    let paragraphs = paragraphs.filter(|lines| !lines.is_empty());
    let blocks = paragraphs.map(|lines| Block::Paragraph(lines.join("\n")));
    Ok(blocks.collect())
}

/// Joins each line that ends with a space to the next, if both are quoted to the same depth.
fn join_flowed_lines(text: &str, deletes_space: bool) -> String {
    let mut joined = String::with_capacity(text.len());
    // The quote marks of the previous line, if that goes on.
    let mut open_quote = None;
    for line in text.lines() {
        let (quote, words) = line.split_at(line.len() - line.trim_start_matches('>').len());
        let words = words.strip_prefix(' ').unwrap_or(words);
        if open_quote != Some(quote) || words == SIGNATURE_LINE {
            joined.push('\n');
            joined.push_str(quote);
            joined.push(' ');
        } else if words.is_empty() {
            joined.push('\n');
        } else if deletes_space {
            joined.pop();
        }
        joined.push_str(words);
        open_quote = None;
        if words.ends_with(' ') && words != SIGNATURE_LINE {
            open_quote = Some(quote);
        }
    }
    joined
}
