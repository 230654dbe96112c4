//! The records that the streams of an HWP 5 file consist of.
//!
//! A record has a tag, a level and data. Its children are the records of deeper levels that follow
//! it.

use crate::source::unreadable::Unreadable;

/// A header with this size is followed by the true size.
const LONG_SIZE: u32 = 0xfff;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub tag: u32,
    pub data: &'a [u8],
    pub children: Records<'a>,
}

/// Iterates over records of one level.
#[derive(Clone, Copy)]
pub struct Records<'a>(&'a [u8]);

struct Header {
    tag: u32,
    level: u32,
}

impl<'a> Records<'a> {
    /// Refuses a stream that ends within a record, so that iterating cannot fail.
    pub fn parse(stream: &'a [u8]) -> Result<Self, Unreadable> {
        let mut rest = stream;
        while !rest.is_empty() {
            let record = split_record(rest);
            (_, _, rest) = record.ok_or_else(|| Unreadable::damaged("a record is cut short"))?;
        }
        Ok(Self(stream))
    }

    pub fn tagged(self, tag: u32) -> impl Iterator<Item = Record<'a>> {
        self.filter(move |record| record.tag == tag)
    }

    /// Returns the data of the first record with the tag, or nothing.
    pub fn data_of(self, tag: u32) -> &'a [u8] {
        self.tagged(tag).next().map_or(&[], |record| record.data)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let (header, data, after) = split_record(self.0)?;
        self.0 = after;
        while let Some((next, _, rest)) = split_record(self.0)
            && next.level > header.level
        {
            self.0 = rest;
        }
        Some(Record {
            tag: header.tag,
            data,
            children: Records(&after[..after.len() - self.0.len()]),
        })
    }
}

/// Returns the first record's header and data, and the bytes after it.
fn split_record(bytes: &[u8]) -> Option<(Header, &[u8], &[u8])> {
    let (word, mut rest) = bytes.split_first_chunk()?;
    let word = u32::from_le_bytes(*word);
    let mut size = bits(word, 20, 12);
    if size == LONG_SIZE {
        let (long_size, after) = rest.split_first_chunk()?;
        size = u32::from_le_bytes(*long_size);
        rest = after;
    }
    let (data, rest) = rest.split_at_checked(size as usize)?;
    let header = Header {
        tag: bits(word, 0, 10),
        level: bits(word, 10, 10),
    };
    Some((header, data, rest))
}

pub fn bits(word: u32, lowest: u32, count: u32) -> u32 {
    (word >> lowest) & ((1 << count) - 1)
}

/// Reads a record's fields in turn. Older versions write fewer fields, so a missing one is zero.
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub fn at(data: &'a [u8], offset: usize) -> Self {
        Self(data.get(offset..).unwrap_or_default())
    }

    pub fn skip(&mut self, count: usize) {
        self.take(count);
    }

    pub fn u8(&mut self) -> u8 {
        self.take(1).first().copied().unwrap_or_default()
    }

    pub fn u16(&mut self) -> u16 {
        self.take(2).try_into().map_or(0, u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> u32 {
        self.take(4).try_into().map_or(0, u32::from_le_bytes)
    }

    /// Reads one UTF-16 unit, of which zero stands for no character.
    pub fn character(&mut self) -> String {
        match self.u16() {
            0 => String::new(),
            unit => String::from_utf16_lossy(&[unit]),
        }
    }

    /// Reads a length and that many UTF-16 units.
    pub fn string(&mut self) -> String {
        let length = usize::from(self.u16());
        String::from_utf16_lossy(&utf16_units(self.take(length * 2)))
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }
}

pub fn utf16_units(bytes: &[u8]) -> Vec<u16> {
    let (pairs, _) = bytes.as_chunks();
    pairs.iter().copied().map(u16::from_le_bytes).collect()
}
