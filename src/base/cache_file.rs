//! A cache's file: sections of bytes, then a JSON header that says where they are, then the place of
//! that header. Each has a checksum, so the file is never synced.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fault_injection::failpoint;
use super::read::{open_no_follow, open_writable_no_follow};

pub const STREAM_BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Section {
    start: u64,
    length: u64,
    checksum: u32,
}

pub struct SectionFile {
    file: File,
    length: u64,
    is_damaged: AtomicBool,
}

/// Reads a section in pieces, and compares its checksum at the end.
pub struct SectionStream<'a> {
    file: &'a SectionFile,
    section: Section,
    bytes_read: u64,
    hasher: crc32fast::Hasher,
}

pub struct SectionWriter {
    file: BufWriter<File>,
    temp_path: PathBuf,
    length: u64,
}

impl Section {
    pub const BYTES: usize = 20;

    pub fn of(start: u64, bytes: &[u8]) -> Self {
        Self {
            start,
            length: bytes.len() as u64,
            checksum: crc32fast::hash(bytes),
        }
    }

    /// Returns the place in the file of a part whose start is counted from that of `whole`.
    pub fn within(self, whole: Self) -> Self {
        let start = self.start.saturating_add(whole.start);
        Self { start, ..self }
    }

    pub fn encode(self, bytes: &mut Vec<u8>) {
        bytes.extend(self.start.to_le_bytes());
        bytes.extend(self.length.to_le_bytes());
        bytes.extend(self.checksum.to_le_bytes());
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (start, rest) = bytes.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        Some(Self {
            start: u64::from_le_bytes(*start),
            length: u64::from_le_bytes(*length),
            checksum: u32::from_le_bytes(*rest.first_chunk()?),
        })
    }
}

impl SectionFile {
    pub fn open<H: DeserializeOwned>(path: &Path) -> Option<(Self, H)> {
        let file = open_no_follow(path).ok()?;
        let length = file.metadata().ok()?.len();
        let mut place = [0; Section::BYTES];
        file.read_exact_at(&mut place, length.checked_sub(Section::BYTES as u64)?)
            .ok()?;
        let file = Self {
            file,
            length,
            is_damaged: AtomicBool::new(false),
        };
        let header = serde_json::from_slice(&file.read(Section::decode(&place)?)?).ok()?;
        Some((file, header))
    }

    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    pub fn read(&self, section: Section) -> Option<Vec<u8>> {
        if section.length <= self.length {
            let mut bytes = vec![0; section.length as usize];
            if self.file.read_exact_at(&mut bytes, section.start).is_ok()
                && crc32fast::hash(&bytes) == section.checksum
            {
                return Some(bytes);
            }
        }
        self.note_damage();
        None
    }

    pub fn stream(&self, section: Section) -> SectionStream<'_> {
        SectionStream {
            file: self,
            section,
            bytes_read: 0,
            hasher: crc32fast::Hasher::new(),
        }
    }

    fn note_damage(&self) {
        tracing::warn!("a cache is damaged");
        self.is_damaged.store(true, Ordering::Relaxed);
    }
}

impl Read for SectionStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer
            .len()
            .min((self.section.length - self.bytes_read) as usize);
        let offset = self.section.start.saturating_add(self.bytes_read);
        let count = self
            .file
            .file
            .read_at(&mut buffer[..wanted], offset)
            .unwrap_or(0);
        self.hasher.update(&buffer[..count]);
        self.bytes_read += count as u64;
        if count == 0 && self.hasher.clone().finalize() != self.section.checksum {
            self.file.note_damage();
        }
        Ok(count)
    }
}

impl SectionWriter {
    /// The caller holds the folder's lock, so one temporary name serves, and a killed writer leaves
    /// no more than one file behind.
    pub fn create(dir: &Path) -> io::Result<Self> {
        let temp_path = dir.join("unfinished");
        let file = open_writable_no_follow(&temp_path)?;
        file.set_len(0)?;
        Ok(Self {
            file: BufWriter::new(file),
            temp_path,
            length: 0,
        })
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Section> {
        let section = Section::of(self.length, bytes);
        self.file.write_all(bytes)?;
        self.length += section.length;
        Ok(section)
    }

    pub fn finish(mut self, header: &impl Serialize, name: &str) -> io::Result<()> {
        failpoint()?;
        let mut place = Vec::new();
        self.add(&serde_json::to_vec(header)?)?.encode(&mut place);
        self.file.write_all(&place)?;
        self.file.flush()?;
        failpoint()?;
        fs::rename(&self.temp_path, self.temp_path.with_file_name(name))
    }
}

/// Another compiler may hash otherwise. So each cache has such a hash of its version, and is then made anew.
pub fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
