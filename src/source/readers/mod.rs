//! A reader for each format. Readers run only in the [child process](super::child).
//!
//! [`read_document`] picks the reader by the file's content, because names mislead: a bank's `.xls`
//! is often a web page, and an encrypted `.docx` is no ZIP archive. A reader hands what it finds
//! to a [`RenditionWriter`], most of them as [`block`]s. `package` opens the zipped formats.

mod block;
mod html;
mod hwp;
mod mail;
mod numerals;
mod office;
mod package;
mod pdf;
mod relationships;
mod sheet;
mod styled_text;
mod symbol_fonts;
mod writer;

use std::io::Cursor;
use std::path::Path;

use cfb::CompoundFile;
use memchr::memmem;

use super::kind::{COMPOUND_FILE_SIGNATURE, DocumentKind, PDF_SIGNATURE, ZIP_SIGNATURE};
use super::rendition::Rendition;
use super::unreadable::Unreadable;
use crate::base::text::decode_text;
use package::Package;
use writer::RenditionWriter;

const HWP_3_SIGNATURE: &[u8] = b"HWP Document File V";
const RTF_SIGNATURE: &[u8] = b"{\\rtf";
/// A PDF may have this many stray bytes before its signature.
const MAX_PDF_PREFIX_BYTES: usize = 1024;
/// An attachment is read within at most this many mails.
const MAX_ATTACHMENT_DEPTH: usize = 4;

pub fn read_document(kind: DocumentKind, bytes: &[u8]) -> Result<Rendition, Unreadable> {
    let mut out = RenditionWriter::default();
    read_into(kind, bytes, &mut out, 0)?;
    out.finish()
}

fn read_into(
    kind: DocumentKind,
    bytes: &[u8],
    out: &mut RenditionWriter,
    depth: usize,
) -> Result<(), Unreadable> {
    let head = &bytes[..bytes.len().min(MAX_PDF_PREFIX_BYTES)];
    if bytes.is_empty() {
        Err(Unreadable::Empty)
    } else if bytes.starts_with(ZIP_SIGNATURE) {
        read_package(bytes, out)
    } else if bytes.starts_with(COMPOUND_FILE_SIGNATURE) {
        read_compound_file(bytes, out)
    } else if bytes.starts_with(HWP_3_SIGNATURE) {
        Err(hwp::refuse_version_3(bytes))
    } else if bytes.starts_with(RTF_SIGNATURE) {
        Err(Unreadable::other_format("RTF"))
    } else if kind == DocumentKind::Html {
        html::read(bytes, None, out)
    } else if kind == DocumentKind::Mail {
        mail::read(bytes, out, &mut |name, bytes, out| {
            read_attachment(name, bytes, out, depth + 1)
        })
    } else if memmem::find(head, PDF_SIGNATURE).is_some() {
        pdf::read(bytes, out)
    } else {
        read_misnamed_text(kind, bytes, out)
    }
}

fn read_package(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let mut package = Package::open(bytes)?;
    // OpenDocument and HWPX name their type in one file, and Microsoft's formats in another.
    let types = match package.read_text("mimetype")? {
        Some(media_type) => media_type,
        None => package
            .read_text("[Content_Types].xml")?
            .unwrap_or_default(),
    };
    let has_type = |name: &str| types.contains(name);

    if has_type("hwp") || package.contains("Contents/content.hpf") {
        hwp::read_hwpx(bytes, out)
    } else if has_type("opendocument.spreadsheet") {
        sheet::read_ods(bytes, out)
    } else if has_type("opendocument") {
        Err(Unreadable::other_format("OpenDocument (ODT, ODP)"))
    } else if package.contains("xl/workbook.bin") {
        Err(Unreadable::other_format("XLSB"))
    } else if has_type("\"/word/") || package.contains("word/document.xml") {
        office::read_docx(bytes, out)
    } else if has_type("\"/ppt/") || package.contains("ppt/presentation.xml") {
        office::read_pptx(bytes, out)
    } else if has_type("\"/xl/") || package.contains("xl/workbook.xml") {
        sheet::read_xlsx(bytes, out)
    } else {
        Err(Unreadable::other_format("ZIP"))
    }
}

fn read_compound_file(bytes: &[u8], out: &mut RenditionWriter) -> Result<(), Unreadable> {
    let file = CompoundFile::open(Cursor::new(bytes))
        .map_err(|_| Unreadable::damaged("the file is cut short or malformed"))?;
    if file.exists("/FileHeader") {
        hwp::read_hwp(bytes, out)
    } else if file.exists("/\u{6}DataSpaces/TransformInfo/DRMEncryptedTransform") {
        Err(Unreadable::Locked)
    } else if file.exists("/EncryptedPackage") {
        Err(Unreadable::Password)
    } else if file.exists("/WordDocument") {
        Err(Unreadable::other_format("Word 97-2003 (DOC)"))
    } else if file.exists("/PowerPoint Document") {
        Err(Unreadable::other_format("PowerPoint 97-2003 (PPT)"))
    } else if file.exists("/__properties_version1.0") {
        Err(Unreadable::other_format("Outlook (MSG)"))
    } else {
        sheet::read_xls(bytes, out)
    }
}

/// Web applications export a page or plain rows under the name of a workbook or a Word file, and
/// Office opens those. Any other text under such a name is an error page or a broken download.
fn read_misnamed_text(
    kind: DocumentKind,
    bytes: &[u8],
    out: &mut RenditionWriter,
) -> Result<(), Unreadable> {
    let wrong_content = || Unreadable::damaged("its content is not what its name says");
    let text = decode_text(bytes).map_err(|_| wrong_content())?;
    let lowercase = text.to_ascii_lowercase();
    let is_markup = text.trim_start().starts_with('<');
    match kind {
        DocumentKind::Workbook if lowercase.contains("<workbook") => {
            Err(Unreadable::other_format("XML Spreadsheet 2003"))
        }
        DocumentKind::Workbook | DocumentKind::Writing
            if is_markup && (lowercase.contains("<table") || lowercase.contains("<html")) =>
        {
            html::read(bytes, None, out)
        }
        DocumentKind::Workbook if !is_markup && text.contains(['\t', ',']) => {
            out.plain_text(&text);
            Ok(())
        }
        _ => Err(wrong_content()),
    }
}

/// An attachment's pages and rows are not the mail's, so only its text is taken.
fn read_attachment(
    name: &str,
    bytes: &[u8],
    out: &mut RenditionWriter,
    depth: usize,
) -> Result<(), Unreadable> {
    if depth > MAX_ATTACHMENT_DEPTH {
        return Err(Unreadable::damaged("mails are nested too deeply"));
    }
    let Some(kind) = DocumentKind::of_file(Path::new(name), bytes) else {
        out.plain_text(&decode_text(bytes).map_err(|_| Unreadable::NotText)?);
        return Ok(());
    };
    let mut attachment = RenditionWriter::default();
    read_into(kind, bytes, &mut attachment, depth)?;
    let rendition = attachment.finish()?;
    out.plain_text(rendition.text.trim_start());
    for gap in rendition.gaps {
        out.note_gap(gap);
    }
    Ok(())
}
