//! The header fields of a mail or of one of its parts.

use mail_parser::{
    Addr, Address, ContentType, DateTime, HeaderName, Message, MessageParser, MimeHeaders,
};

use super::part::lines;
use crate::source::readers::html::charset;

/// Japanese mail switches its character set with this byte.
const ESCAPE: u8 = 0x1b;
/// A header has at least one of these fields if it is a mail's.
const MAIL_FIELDS: [HeaderName; 6] = [
    HeaderName::From,
    HeaderName::To,
    HeaderName::Subject,
    HeaderName::MessageId,
    HeaderName::MimeVersion,
    HeaderName::ContentType,
];

/// The parsed fields. It has none if the part has no header.
pub struct Header(Option<Message<'static>>);

impl Header {
    /// Fields should be ASCII, but many senders write them in UTF-8 or in the body's charset.
    pub fn parse(bytes: &[u8], mail_charset: Option<&str>) -> Self {
        let text = match str::from_utf8(bytes) {
            Ok(text) if !bytes.contains(&ESCAPE) => text.to_owned(),
            _ => charset::decode(bytes, mail_charset)
                .unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned()),
        };
        let text = format!("{}\n\n", mend_encoded_words(text.trim_end()));
        let fields = MessageParser::new().parse_headers(&text);
        Self(fields.map(Message::into_owned))
    }

    pub fn is_of_mail(&self) -> bool {
        let Some(fields) = &self.0 else {
            return false;
        };
        MAIL_FIELDS
            .into_iter()
            .any(|name| fields.header(name).is_some())
    }

    /// Whether the sender or a recipient has an address. A browser signs as `<Saved by Blink>`.
    pub fn has_correspondent(&self) -> bool {
        let Some(fields) = &self.0 else {
            return false;
        };
        let lists = fields.from().into_iter().chain(fields.to());
        let mut addresses = lists.flat_map(Address::iter).filter_map(Addr::address);
        addresses.any(|address| address.contains('@'))
    }

    pub fn subject(&self) -> Option<&str> {
        self.0.as_ref()?.subject()
    }

    /// Returns the lines that a mail program shows above the body.
    pub fn summary(&self) -> String {
        let Some(fields) = &self.0 else {
            return String::new();
        };
        let mut lines = Vec::new();
        for name in [HeaderName::From, HeaderName::To, HeaderName::Cc] {
            let values = fields.header_values(name.clone());
            let lists = values.filter_map(|value| value.as_address());
            let people: Vec<String> = lists.flat_map(Address::iter).map(format_person).collect();
            if !people.is_empty() {
                lines.push(format!("{}: {}", name.as_str(), people.join(", ")));
            }
        }
        match (fields.date(), fields.header_raw(HeaderName::Date)) {
            (Some(date), Some(raw)) if date.is_valid() && has_offset(raw) => {
                lines.push(format!("Date: {}", format_date(date)));
            }
            (_, Some(raw)) if !raw.trim().is_empty() => lines.push(format!("Date: {raw}")),
            _ => {}
        }
        let lines: Vec<String> = lines.iter().map(|line| line.replace('\n', " ")).collect();
        lines.join("\n")
    }

    pub fn media_type(&self) -> Option<String> {
        let content_type = self.content_type()?;
        let media_type = format!("{}/{}", content_type.ctype(), content_type.subtype()?);
        Some(media_type.to_ascii_lowercase())
    }

    /// Returns a parameter of the content type.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.content_type()?.attribute(name)
    }

    pub fn has_parameter(&self, name: &str, value: &str) -> bool {
        let found = self.parameter(name);
        found.is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    /// Returns the name in lower case, which is empty if the body is not encoded.
    pub fn transfer_encoding(&self) -> String {
        let name = self.0.as_ref().and_then(Message::content_transfer_encoding);
        let name = name.unwrap_or_default().trim_matches(['"', ';', ' ']);
        name.to_ascii_lowercase()
    }

    pub fn file_name(&self) -> Option<&str> {
        self.0.as_ref()?.attachment_name()
    }

    pub fn is_attachment(&self) -> bool {
        let disposition = self.0.as_ref().and_then(Message::content_disposition);
        disposition.is_some_and(ContentType::is_attachment)
    }

    /// Whether the part has an id, by which an HTML body can show it.
    pub fn has_content_id(&self) -> bool {
        self.0.as_ref().and_then(Message::content_id).is_some()
    }

    fn content_type(&self) -> Option<&ContentType<'_>> {
        self.0.as_ref()?.content_type()
    }
}

/// Whether the first line has the form `Name: value`.
pub fn starts_with_field(bytes: &[u8]) -> bool {
    let line = lines(bytes).next().unwrap_or_default();
    let Some(colon) = memchr::memchr(b':', line) else {
        return false;
    };
    let name = line[..colon].trim_ascii_end();
    !name.is_empty() && name.iter().all(u8::is_ascii_graphic)
}

fn format_person(person: &Addr) -> String {
    match (person.name(), person.address()) {
        (Some(name), Some(address)) if name != address => format!("{name} <{address}>"),
        (name, address) => address.or(name).unwrap_or_default().to_owned(),
    }
}

/// Whether a date gives its zone as `+0900`. The parser takes a name such as `KST` for UTC.
fn has_offset(date: &str) -> bool {
    let mut words = date.split_whitespace();
    words.any(|word| word == "GMT" || (word.len() == 5 && word.starts_with(['+', '-'])))
}

fn format_date(date: &DateTime) -> String {
    let sign = if date.tz_before_gmt { '-' } else { '+' };
    format!(
        "{:04}-{:02}-{:02} {:02}:{:02} {sign}{:02}:{:02}",
        date.year, date.month, date.day, date.hour, date.minute, date.tz_hour, date.tz_minute
    )
}

/// A word of the form `=?charset?encoding?payload?=`.
struct EncodedWord<'a> {
    charset: &'a str,
    encoding: &'a str,
    payload: &'a str,
}

impl<'a> EncodedWord<'a> {
    /// Returns the word with which `text` starts, and the rest.
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let mut fields = text.strip_prefix("=?")?.splitn(4, '?');
        let word = Self {
            charset: fields.next()?,
            encoding: fields.next()?,
            payload: fields.next()?,
        };
        Some((word, fields.next()?.strip_prefix('=')?))
    }

    /// Whether the payload of `next` can be appended to this one's and decoded with it.
    fn is_continued_by(&self, next: &Self) -> bool {
        let is_whole =
            self.encoding.eq_ignore_ascii_case("q") || self.payload.len().is_multiple_of(4);
        // Each word in ISO-2022-JP ends with an escape, and two in a row are an error.
        let has_escapes = self.charset.contains("2022");
        is_whole && !has_escapes && (self.charset, self.encoding) == (next.charset, next.encoding)
    }
}

/// Joins adjacent encoded words, since senders cut them in the middle of a letter, and gives their
/// charsets the names that mail-parser knows.
fn mend_encoded_words(mut text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    while let Some(start) = text.find("=?") {
        mended.push_str(&text[..start]);
        let Some((mut word, mut rest)) = EncodedWord::parse(&text[start..]) else {
            mended.push('=');
            text = &text[start + 1..];
            continue;
        };
        let charset =
            charset::encoding_for(word.charset).map_or(word.charset, |known| known.name());
        mended.push_str(&format!("=?{charset}?{}?{}", word.encoding, word.payload));
        while let Some((next, after)) = EncodedWord::parse(rest.trim_start())
            && word.is_continued_by(&next)
        {
            mended.push_str(next.payload);
            (word, rest) = (next, after);
        }
        mended.push_str("?=");
        text = rest;
    }
    mended + text
}
