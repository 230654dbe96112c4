//! A folder of fetched pages. Each is a file with the date in its name, and a record that is named
//! by the hash of its URL.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use memchr::memmem;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use super::address::parse_url;
use super::fetch::FetchedPage;
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::read::read_parsed;
use crate::source::DocumentKind;
use crate::source::kind::{COMPOUND_FILE_SIGNATURE, PDF_SIGNATURE, ZIP_SIGNATURE};

/// A file's name has at most this much of the URL.
const MAX_NAME_CHARS: usize = 40;
const URL_HASH_CHARS: usize = 6;
/// How a kind of file starts, a name within it, and its extension.
const FILE_MARKS: [(&[u8], &[u8], &str); 8] = [
    (PDF_SIGNATURE, b"", "pdf"),
    (ZIP_SIGNATURE, b"word/document", "docx"),
    (ZIP_SIGNATURE, b"ppt/presentation", "pptx"),
    (ZIP_SIGNATURE, b"xl/workbook", "xlsx"),
    (ZIP_SIGNATURE, b"Contents/content.hpf", "hwpx"),
    (ZIP_SIGNATURE, b"opendocument.spreadsheet", "ods"),
    (COMPOUND_FILE_SIGNATURE, b"HWP Document File", "hwp"),
    (COMPOUND_FILE_SIGNATURE, b"", "xls"),
];

/// The record of one fetch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub url: String,
    pub final_url: String,
    pub fetched_at: Timestamp,
    /// The name of the page's file, which lies beside the record.
    pub file: String,
    pub sha256: Digest,
}

#[derive(Clone)]
pub struct SnapshotFolder {
    pub dir: PathBuf,
}

impl SnapshotFolder {
    /// Returns the record of `url` and the path of its page, if the URL has been fetched.
    pub fn find(&self, url: &str) -> Option<(Snapshot, PathBuf)> {
        let record = self.record_path(&parse_url(url).ok()?);
        let snapshot = read_record(&record)?;
        let page = self.dir.join(Path::new(&snapshot.file).file_name()?);
        Some((snapshot, page))
    }

    /// Returns the record of the page at `path`, if that is one of this folder's.
    pub fn snapshot_at(&self, path: &Path) -> Option<Snapshot> {
        if path.parent()? != self.dir {
            return None;
        }
        let entries = fs::read_dir(&self.dir).ok()?.flatten();
        entries
            .map(|entry| entry.path())
            .filter(|record| record.extension().is_some_and(|ending| ending == "json"))
            .filter_map(|record| read_record(&record))
            .find(|snapshot| path.ends_with(&snapshot.file))
    }

    /// Saves the page unless its URL has a snapshot already, and returns the snapshot's path.
    pub fn save(&self, page: &FetchedPage) -> Result<PathBuf> {
        if let Some((_, path)) = self.find(page.url.as_str()) {
            return Ok(path);
        }
        let snapshot = Snapshot {
            url: page.url.to_string(),
            final_url: page.final_url.to_string(),
            fetched_at: Timestamp::now(),
            file: page.file_name(),
            sha256: Digest::from_content(&page.bytes),
        };
        // The record comes last, so that it never names a page that is not there.
        let path = self.dir.join(&snapshot.file);
        commit::ensure_dir(&self.dir)?;
        commit::replace_file(&path, &page.bytes)?;
        let record = JsonObject::default().render_with_fields(&snapshot);
        commit::replace_file(&self.record_path(&page.url), record)?;
        Ok(path)
    }

    fn record_path(&self, url: &Url) -> PathBuf {
        let hash = Digest::from_content(url.as_str());
        self.dir.join(format!("{}.json", hash.short()))
    }
}

fn read_record(path: &Path) -> Option<Snapshot> {
    read_parsed(path, |text| Ok(serde_json::from_str(text)?)).ok()?
}

impl FetchedPage {
    /// Returns a name such as `example-com-pricing-2026-07-03-a1b2c3.html`.
    pub fn file_name(&self) -> String {
        let host = self.url.host_str().unwrap_or_default();
        let place = format!(
            "{}{}",
            host.trim_start_matches("www."),
            percent_decode_str(self.url.path()).decode_utf8_lossy()
        );
        let words: Vec<&str> = place
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let stem: String = words.join("-").chars().take(MAX_NAME_CHARS).collect();

        let today = TimeZone::system().to_datetime(Timestamp::now()).date();
        let hash = Digest::from_content(self.url.as_str());
        let hash = &hash.short()[..URL_HASH_CHARS];
        let stem = stem.trim_end_matches('-');
        format!("{stem}-{today}-{hash}.{}", self.extension())
    }

    /// Servers give many downloads a general media type, and a URL such as `/download?id=7`. So a
    /// file's own marks come first.
    fn extension(&self) -> String {
        for (signature, mark, extension) in FILE_MARKS {
            if self.bytes.starts_with(signature) && memmem::find(&self.bytes, mark).is_some() {
                return extension.to_owned();
            }
        }
        match self.media_type.as_str() {
            "text/html" | "application/xhtml+xml" => "html".to_owned(),
            "text/csv" => "csv".to_owned(),
            "application/vnd.ms-excel" => "xls".to_owned(),
            _ => self.extension_in_url().unwrap_or_else(|| "txt".to_owned()),
        }
    }

    fn extension_in_url(&self) -> Option<String> {
        let path = Path::new(self.final_url.path());
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        let is_known = DocumentKind::of_name(path).is_some()
            || matches!(extension.as_str(), "csv" | "tsv" | "md");
        if is_known { Some(extension) } else { None }
    }
}
