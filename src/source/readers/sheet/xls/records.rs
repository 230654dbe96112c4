//! Splits the stream of an XLS workbook into records, and reads the fields of one.

use crate::source::unreadable::Unreadable;

const CONTINUE: u16 = 0x3C;
const HEADER_BYTES: usize = 4;

// These are the flags of a string.
const HAS_WIDE_CHARS: u8 = 0x01;
const HAS_PHONETICS: u8 = 0x04;
const HAS_RUNS: u8 = 0x08;

/// A record, together with the CONTINUE records that carry what did not fit in it.
pub struct Record<'a> {
    pub kind: u16,
    /// What is unread of the current piece.
    data: &'a [u8],
    /// The stream after the current piece.
    following: &'a [u8],
}

/// Takes the next record off the front of `stream`.
pub fn next_record<'a>(stream: &mut &'a [u8]) -> Result<Record<'a>, Unreadable> {
    let (header, rest) = stream
        .split_first_chunk::<HEADER_BYTES>()
        .ok_or_else(cut_short)?;
    let length = u16::from_le_bytes([header[2], header[3]]);
    let (data, following) = rest.split_at_checked(length.into()).ok_or_else(cut_short)?;
    *stream = following;
    Ok(Record {
        kind: u16::from_le_bytes([header[0], header[1]]),
        data,
        following,
    })
}

fn cut_short() -> Unreadable {
    Unreadable::damaged("a record is cut short")
}

impl<'a> Record<'a> {
    /// What is unread, without the continuations.
    pub fn rest(&self) -> &'a [u8] {
        self.data
    }

    pub fn has_more(&self) -> bool {
        !self.data.is_empty() || self.following.starts_with(&CONTINUE.to_le_bytes())
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Unreadable> {
        if self.data.is_empty() {
            self.continue_record()?;
        }
        let (bytes, rest) = self.data.split_first_chunk().ok_or_else(cut_short)?;
        self.data = rest;
        Ok(*bytes)
    }

    pub fn u8(&mut self) -> Result<u8, Unreadable> {
        self.bytes().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Unreadable> {
        self.bytes().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Unreadable> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn skip(&mut self, mut count: usize) -> Result<(), Unreadable> {
        while count > self.data.len() {
            count -= self.data.len();
            self.continue_record()?;
        }
        self.data = &self.data[count..];
        Ok(())
    }

    /// Reads a string that starts with its length in two bytes.
    pub fn string(&mut self) -> Result<String, Unreadable> {
        let length = self.u16()?;
        self.string_of(length.into())
    }

    /// Reads the flags and the characters of a string, and passes over its fonts.
    pub fn string_of(&mut self, length: usize) -> Result<String, Unreadable> {
        if length == 0 && !self.has_more() {
            return Ok(String::new());
        }
        let mut flags = self.u8()?;
        let mut trailing_bytes: usize = 0;
        if flags & HAS_RUNS != 0 {
            trailing_bytes = usize::from(self.u16()?) * 4;
        }
        if flags & HAS_PHONETICS != 0 {
            trailing_bytes = trailing_bytes.saturating_add(self.u32()? as usize);
        }
        let mut units = Vec::new();
        while units.len() < length {
            if self.data.is_empty() {
                // Each piece says anew how wide its characters are.
                flags = self.u8()?;
            } else if flags & HAS_WIDE_CHARS != 0 {
                units.push(self.u16()?);
            } else {
                units.push(self.u8()?.into());
            }
        }
        self.skip(trailing_bytes)?;
        Ok(String::from_utf16_lossy(&units))
    }

    /// Moves on to the next piece.
    pub fn continue_record(&mut self) -> Result<(), Unreadable> {
        let next = next_record(&mut self.following)?;
        if next.kind != CONTINUE {
            return Err(cut_short());
        }
        self.data = next.data;
        Ok(())
    }
}
