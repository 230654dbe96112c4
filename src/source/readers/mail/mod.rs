//! Reads a mail with its attachments, or a web page that was saved as MHTML.
//!
//! [`part`] splits the bytes into MIME parts and [`header`] reads their fields. [`content`] sorts
//! the parts into the body and the attachments, which this file writes.

mod content;
mod header;
mod part;

#[cfg(test)]
mod tests;

use super::html;
use super::writer::RenditionWriter;
use crate::source::rendition::Gap;
use crate::source::unreadable::Unreadable;
use content::Content;
use part::Part;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The line that starts each mail in a mailbox file begins so.
const MBOX_PREFIX: &[u8] = b"From ";
const ATTACHMENT_LEVEL: usize = 2;

/// Writes an attachment, given its name and its bytes.
pub type ReadAttachment<'a> =
    dyn FnMut(&str, &[u8], &mut RenditionWriter) -> Result<(), Unreadable> + 'a;

pub fn read(
    bytes: &[u8],
    out: &mut RenditionWriter,
    read_attachment: &mut ReadAttachment,
) -> Result<(), Unreadable> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    for mail in split_mailbox(bytes.trim_ascii_start()) {
        let mail = Part::parse_mail(mail, 0)?;
        if mail.is_saved_page() {
            write_saved_page(&mail, out)?;
        } else {
            write_mail(&mail, out, read_attachment)?;
        }
    }
    Ok(())
}

/// Returns each mail of a mailbox without its `From ` line. Other bytes are a single mail.
fn split_mailbox(bytes: &[u8]) -> Vec<&[u8]> {
    if !bytes.starts_with(MBOX_PREFIX) {
        return vec![bytes];
    }
    let mut mails = Vec::new();
    let mut start = 0;
    let mut offset = 0;
    let mut follows_blank = true;
    for line in part::lines(bytes) {
        let end = offset + line.len();
        let is_separator = follows_blank && line.starts_with(MBOX_PREFIX) && has_time(line);
        if offset == 0 {
            start = end;
        } else if is_separator && header::starts_with_field(&bytes[end..]) {
            mails.push(&bytes[start..offset]);
            start = end;
        }
        follows_blank = line.trim_ascii().is_empty();
        offset = end;
    }
    mails.push(&bytes[start..]);
    mails
}

/// A mailbox's `From ` line has a time of day, which a sentence that starts so seldom has.
fn has_time(line: &[u8]) -> bool {
    line.windows(4)
        .any(|window| matches!(window, [b':', _, _, b':']))
}

/// Writes the page and its frames, which are the sheets of a workbook that Excel saved.
fn write_saved_page(archive: &Part, out: &mut RenditionWriter) -> Result<(), Unreadable> {
    for part in archive.children()? {
        if part.media_type == "text/html" {
            html::read(&part.bytes()?, part.charset(), out)?;
        } else if part.is_multipart() {
            out.blocks(&Content::of(part)?.body);
        }
    }
    Ok(())
}

fn write_mail(
    mail: &Part,
    out: &mut RenditionWriter,
    read_attachment: &mut ReadAttachment,
) -> Result<(), Unreadable> {
    let content = Content::of(mail.clone())?;
    let subject_level = if mail.depth == 0 {
        1
    } else {
        ATTACHMENT_LEVEL + 1
    };
    out.heading(subject_level, mail.header.subject().unwrap_or_default());
    out.paragraph(&mail.header.summary());
    out.blocks(&content.body);
    for attachment in &content.attachments {
        let name = attachment.name();
        out.heading(ATTACHMENT_LEVEL, &format!("Attachment: {name}"));
        let written = write_attachment(attachment, &name, out, read_attachment);
        if written.is_err() || attachment.is_cut_short {
            out.note_gap(Gap::Attachment(name));
        }
    }
    Ok(())
}

fn write_attachment(
    attachment: &Part,
    name: &str,
    out: &mut RenditionWriter,
    read_attachment: &mut ReadAttachment,
) -> Result<(), Unreadable> {
    let bytes = attachment.bytes()?;
    // Webmail attaches a forwarded mail as a plain file, which must not escape the depth limit.
    if attachment.is_mail() || name.to_ascii_lowercase().ends_with(".eml") {
        let mail = Part::parse_mail(&bytes, attachment.depth + 1)?;
        return write_mail(&mail, out, read_attachment);
    }
    // The reader of the attachment does not see the charset that the mail declares for it.
    if attachment.media_type.starts_with("text/")
        && let Some(encoding) = attachment.charset().and_then(html::charset::encoding_for)
        && encoding != encoding_rs::UTF_8
        && !encoding.is_single_byte()
        && let (text, _, false) = encoding.decode(&bytes)
    {
        return read_attachment(name, &[BYTE_ORDER_MARK, text.as_bytes()].concat(), out);
    }
    read_attachment(name, &bytes, out)
}
