//! Opens an HWP 5 file, and reads the definitions in its `DocInfo` stream.

use std::io::{Cursor, ErrorKind, Read};

use cfb::CompoundFile;
use flate2::read::DeflateDecoder;

use super::binary_body;
use super::model::{Document, Head, HeadKind, Styles};
use super::numbering::{Level, Numbering, numerals_with_code};
use super::records::{Fields, Records, bits};
use crate::source::readers::styled_text::{Position, TextStyle};
use crate::source::unreadable::{Limit, Unreadable};

const SIGNATURE: &[u8] = b"HWP Document File";
const FLAGS_OFFSET: usize = 36;

const COMPRESSED: u32 = 1;
const PASSWORD: u32 = 1 << 1;
const DISTRIBUTION: u32 = 1 << 2;
const DRM: u32 = 1 << 4;
const CERTIFICATE_ENCRYPTION: u32 = 1 << 8;
const CERTIFICATE_DRM: u32 = 1 << 10;
const TRACKS_CHANGES: u32 = 1 << 14;

const DOCUMENT_PROPERTIES: u32 = 16;
const CHARACTER_SHAPE: u32 = 21;
const NUMBERING: u32 = 23;
const BULLET: u32 = 24;
const PARAGRAPH_SHAPE: u32 = 25;

const CHARACTER_FLAGS_OFFSET: usize = 46;
/// Hangul does not draw a strike of this line type or a later one, and many files have them.
const FIRST_3D_LINE: u32 = 13;
const HEAD_ID_OFFSET: usize = 30;
/// The size of the layout settings with which a bullet and each level of a numbering start.
const HEAD_LAYOUT_SIZE: usize = 12;
const NUMBERING_LEVELS: usize = 7;

struct Streams<'a> {
    file: CompoundFile<Cursor<&'a [u8]>>,
    is_compressed: bool,
    /// How much more may be unpacked.
    bytes_left: u64,
}

impl Streams<'_> {
    fn read(&mut self, name: &str) -> Result<Vec<u8>, Unreadable> {
        let damaged = |error| Unreadable::damaged(format!("{name}: {error}"));
        let stream = self.file.open_stream(name).map_err(damaged)?;
        let source: Box<dyn Read> = if self.is_compressed {
            Box::new(DeflateDecoder::new(stream))
        } else {
            Box::new(stream)
        };
        let mut source = source.take(self.bytes_left);
        let mut bytes = Vec::new();
        let result = source.read_to_end(&mut bytes);
        self.bytes_left = source.limit();
        if self.bytes_left == 0 {
            return Err(Unreadable::TooLarge(Limit::UnpackedSize));
        }
        match result {
            Ok(_) => Ok(bytes),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                Err(Unreadable::TooLarge(Limit::Memory))
            }
            Err(error) => Err(damaged(error)),
        }
    }
}

pub fn parse(bytes: &[u8]) -> Result<Document, Unreadable> {
    let mut streams = Streams {
        file: CompoundFile::open(Cursor::new(bytes)).map_err(Unreadable::damaged)?,
        is_compressed: false,
        bytes_left: Limit::UnpackedSize.amount(),
    };
    let flags = read_flags(&streams.read("FileHeader")?)?;
    streams.is_compressed = flags & COMPRESSED != 0;

    let info = streams.read("DocInfo")?;
    let info = Records::parse(&info)?;
    let section_count = Fields::at(info.data_of(DOCUMENT_PROPERTIES), 0).u16();

    // While changes are tracked, `BodyText` may hold only a stand-in for older versions of Hangul.
    let is_tracked = flags & TRACKS_CHANGES != 0 && streams.file.is_stream("ViewText/Section0");
    let storage = if is_tracked { "ViewText" } else { "BodyText" };
    let mut paragraphs = Vec::new();
    for index in 0..=u16::MAX {
        let name = format!("{storage}/Section{index}");
        if index >= section_count.max(1) && !streams.file.is_stream(&name) {
            break;
        }
        let section = streams.read(&name)?;
        paragraphs.extend(binary_body::parse_section(Records::parse(&section)?)?);
    }
    let styles = read_styles(info);
    Ok(Document { styles, paragraphs })
}

/// Returns the header's flags, unless they say that the body is encrypted.
fn read_flags(header: &[u8]) -> Result<u32, Unreadable> {
    if !header.starts_with(SIGNATURE) {
        return Err(Unreadable::damaged("the HWP signature is missing"));
    }
    let flags = Fields::at(header, FLAGS_OFFSET).u32();
    if flags & PASSWORD != 0 {
        return Err(Unreadable::Password);
    }
    if flags & (DISTRIBUTION | DRM | CERTIFICATE_ENCRYPTION | CERTIFICATE_DRM) != 0 {
        return Err(Unreadable::Locked);
    }
    Ok(flags)
}

/// A definition's id is its place among those of its kind. Shapes count from 0 and others from 1.
fn read_styles(info: Records) -> Styles {
    let definitions = |tag| {
        let records = info.flat_map(|record| std::iter::once(record).chain(record.children));
        records.filter(move |record| record.tag == tag)
    };
    let mut styles = Styles::default();
    for (id, record) in (0..).zip(definitions(CHARACTER_SHAPE)) {
        styles.characters.insert(id, character_style(record.data));
    }
    for (id, record) in (0..).zip(definitions(PARAGRAPH_SHAPE)) {
        if let Some(head) = head(record.data) {
            styles.heads.insert(id, head);
        }
    }
    for (id, record) in (1..).zip(definitions(NUMBERING)) {
        styles.numberings.insert(id, numbering(record.data));
    }
    for (id, record) in (1..).zip(definitions(BULLET)) {
        let bullet = Fields::at(record.data, HEAD_LAYOUT_SIZE).character();
        styles.bullets.insert(id, bullet);
    }
    styles
}

fn character_style(data: &[u8]) -> TextStyle {
    let flags = Fields::at(data, CHARACTER_FLAGS_OFFSET).u32();
    let position = match bits(flags, 15, 2) {
        0 => Position::Baseline,
        2 => Position::Lowered,
        _ => Position::Raised,
    };
    let has_strike = bits(flags, 18, 3) != 0;
    let strike_line = bits(flags, 26, 4);
    TextStyle {
        position,
        is_struck: has_strike && strike_line < FIRST_3D_LINE,
    }
}

fn head(data: &[u8]) -> Option<Head> {
    let flags = Fields::at(data, 0).u32();
    let id = u32::from(Fields::at(data, HEAD_ID_OFFSET).u16());
    let kind = match bits(flags, 23, 2) {
        0 => return None,
        1 => HeadKind::Outline,
        2 => HeadKind::Number(id),
        _ => HeadKind::Bullet(id),
    };
    let level = bits(flags, 25, 3) as usize;
    Some(Head { kind, level })
}

fn numbering(data: &[u8]) -> Numbering {
    let mut fields = Fields::at(data, 0);
    let mut levels = Vec::new();
    for _ in 0..NUMBERING_LEVELS {
        let flags = fields.u32();
        fields.skip(HEAD_LAYOUT_SIZE - size_of_val(&flags));
        levels.push(Level {
            numerals: numerals_with_code(bits(flags, 5, 5)),
            pattern: fields.string(),
            start: 1,
        });
    }
    // Older versions store a start for the top level only.
    let mut default_start = u32::from(fields.u16());
    for level in &mut levels {
        level.start = match fields.u32() {
            0 => default_start.max(1),
            start => start,
        };
        default_start = 1;
    }
    Numbering { levels }
}
