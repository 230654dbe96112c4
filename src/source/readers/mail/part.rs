//! A MIME part: its header, its bytes and the parts inside it.
//!
//! mail-parser can split a whole mail too, but it replaces the bytes of text that has no declared
//! charset, takes a boundary for any other that starts with it, and nests mails without a limit.

use std::borrow::Cow;
use std::rc::Rc;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode_char;

use super::header::{self, Header};
use crate::source::readers::html::charset;
use crate::source::unreadable::Unreadable;

/// Each multipart and each forwarded mail adds a level.
const MAX_DEPTH: usize = 24;
const MAIL_TYPE: &str = "message/rfc822";
const PLAIN_TYPE: &str = "text/plain";

#[derive(Clone)]
pub struct Part<'a> {
    pub header: Rc<Header>,
    /// In lower case, such as `text/html`.
    pub media_type: String,
    pub depth: usize,
    /// Whether the file ends before the boundary that should close this part.
    pub is_cut_short: bool,
    body: &'a [u8],
    /// The first charset that the mail declares, which its raw header fields are likely to be in.
    mail_charset: Option<&'a str>,
}

impl<'a> Part<'a> {
    pub fn parse_mail(bytes: &'a [u8], depth: usize) -> Result<Self, Unreadable> {
        let mut bytes = bytes.strip_prefix(super::BYTE_ORDER_MARK).unwrap_or(bytes);
        bytes = bytes.trim_ascii_start();
        if bytes.starts_with(super::MBOX_PREFIX) || bytes.starts_with(b">From ") {
            bytes = &bytes[lines(bytes).next().map_or(0, <[u8]>::len)..];
        }
        let mail = Self::parse(bytes, depth, charset::first_label(bytes), PLAIN_TYPE)?;
        if !mail.header.is_of_mail() {
            return Err(Unreadable::damaged("the file has no mail header"));
        }
        Ok(mail)
    }

    fn parse(
        bytes: &'a [u8],
        depth: usize,
        mail_charset: Option<&'a str>,
        default_type: &str,
    ) -> Result<Self, Unreadable> {
        if depth > MAX_DEPTH {
            return Err(Unreadable::damaged("the parts are nested too deeply"));
        }
        let mut header_length = 0;
        if header::starts_with_field(bytes) {
            let fields = lines(bytes).take_while(|line| !matches!(line, [b'\n'] | [b'\r', b'\n']));
            header_length = fields.map(<[u8]>::len).sum();
        }
        let (fields, rest) = bytes.split_at(header_length);
        let body = rest.strip_prefix(b"\r\n").or(rest.strip_prefix(b"\n"));
        let header = Header::parse(fields, mail_charset);
        Ok(Self {
            media_type: header.media_type().unwrap_or(default_type.to_owned()),
            header: Rc::new(header),
            depth,
            is_cut_short: false,
            body: body.unwrap_or(rest),
            mail_charset,
        })
    }

    pub fn is_multipart(&self) -> bool {
        self.media_type.starts_with("multipart/")
    }

    pub fn is_mail(&self) -> bool {
        matches!(self.media_type.as_str(), MAIL_TYPE | "message/global")
    }

    /// Whether this is MHTML, which has the form of a mail from nobody to nobody.
    pub fn is_saved_page(&self) -> bool {
        self.media_type == "multipart/related" && !self.header.has_correspondent()
    }

    pub fn charset(&self) -> Option<&str> {
        self.header.parameter("charset")
    }

    /// Returns the file's name, or the media type if it has none.
    pub fn name(&self) -> String {
        let name = self.header.file_name().unwrap_or(&self.media_type);
        name.to_owned()
    }

    /// Returns the parts of a multipart.
    pub fn children(&self) -> Result<Vec<Self>, Unreadable> {
        let boundary = self.header.parameter("boundary").unwrap_or_default();
        let (pieces, is_closed) = split_at_boundary(self.body, boundary.trim_end().as_bytes());
        if pieces.is_empty() {
            return Err(Unreadable::damaged("the mail's parts are missing"));
        }
        let default_type = match self.media_type.as_str() {
            "multipart/digest" => MAIL_TYPE,
            _ => PLAIN_TYPE,
        };
        let mut children = Vec::new();
        for piece in pieces {
            let child = Self::parse(piece, self.depth + 1, self.mail_charset, default_type)?;
            children.push(child);
        }
        if let Some(last) = children.last_mut() {
            last.is_cut_short = !is_closed;
        }
        Ok(children)
    }

    /// Returns the body without its transfer encoding.
    pub fn bytes(&self) -> Result<Cow<'a, [u8]>, Unreadable> {
        match self.header.transfer_encoding().as_str() {
            "base64" => match base64_decode(self.body) {
                Some(bytes) => Ok(bytes.into()),
                None => Err(Unreadable::damaged("a part is not valid base64")),
            },
            "quoted-printable" => Ok(decode_quoted_printable(self.body).into()),
            _ => Ok(self.body.into()),
        }
    }
}

/// Returns the lines with their line ends.
pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        rest.split_off(..length)
    })
}

/// Returns the pieces between the boundary's lines, and whether the closing line was found.
fn split_at_boundary<'a>(body: &'a [u8], boundary: &[u8]) -> (Vec<&'a [u8]>, bool) {
    let mut pieces = Vec::new();
    let mut start = None;
    let mut offset = 0;
    for line in lines(body) {
        let ending = line
            .strip_prefix(b"--")
            .and_then(|line| line.strip_prefix(boundary));
        if let Some(ending @ (b"" | b"--")) = ending.map(<[u8]>::trim_ascii_end) {
            if let Some(start) = start {
                // The line end before a boundary belongs to the boundary.
                let piece: &[u8] = &body[start..offset];
                let piece = piece.strip_suffix(b"\n").unwrap_or(piece);
                pieces.push(piece.strip_suffix(b"\r").unwrap_or(piece));
            }
            if ending == b"--" {
                return (pieces, true);
            }
            start = Some(offset + line.len());
        }
        offset += line.len();
    }
    pieces.extend(start.map(|start| &body[start..]));
    (pieces, false)
}

/// Keeps a stray `=` as mail programs do. mail-parser's decoder gives up on the whole text at one.
fn decode_quoted_printable(body: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(body.len());
    for line in lines(body) {
        let mut rest = line.trim_ascii_end().strip_suffix(b"=").unwrap_or(line);
        while let Some(&byte) = rest.split_off_first() {
            if byte == b'='
                && let [high, low, after @ ..] = rest
                && let Some(escaped) = quoted_printable_decode_char(*high, *low)
            {
                decoded.push(escaped);
                rest = after;
            } else {
                decoded.push(byte);
            }
        }
    }
    decoded
}
