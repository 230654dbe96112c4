//! How often each word stands in each page of a large folder, kept in `.sophie/terms/`. A search then
//! reads only the pages that have changed since, and those that it shows.
//!
//! Whether a keyword occurs never depends on what lies beyond a space or an ASCII sign. So counting it
//! in the folder's distinct words gives the same figures as counting it in the pages.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::pages::{MemoryPage, list_pages_under};
use super::rank::KeywordCounts;
use crate::base::cache_file::{Section, SectionFile, SectionWriter, hash_of};
use crate::base::error::FileProblem;
use crate::base::lock::FileLock;
use crate::base::read::FileStamp;
use crate::base::terms::Keywords;
use crate::base::text::to_nfc;
use crate::base::{commit, process_tree};
use crate::workspace::Workspace;

const TERMS_DIR: &str = ".sophie/terms";
const TERMS_FORMAT: u32 = 1;
const PAIR_BYTES: usize = 8;
/// The cache is written once this much text has to be read without it.
const MIN_UNCACHED_BYTES: usize = 512 << 10;

/// A page and its keywords. The text of one from the cache is only [`MemoryPage::header_lines`].
pub struct CountedPage {
    pub page: MemoryPage,
    pub counts: KeywordCounts,
    pub is_whole: bool,
}

#[derive(Serialize, Deserialize)]
struct TermsHeader {
    version: u64,
    pages: Vec<CachedPage>,
    /// Each distinct word, on a line of its own.
    words: Section,
    /// For each word, where its line and its postings end. All numbers here are of four bytes.
    ends: Section,
    /// For each word, the number of each page that has it, and how often.
    postings: Section,
}

#[derive(Serialize, Deserialize)]
struct CachedPage {
    name: PathBuf,
    stamp: u64,
    path: PathBuf,
    bytes: usize,
    header_lines: String,
}

/// Returns the pages in and below a folder, in the order of their names.
pub fn count_pages_under(
    workspace: &Workspace,
    folder: &str,
    keywords: &Keywords,
    problems: &mut Vec<FileProblem>,
) -> Vec<CountedPage> {
    let names = list_pages_under(workspace, folder, problems);
    if names.is_empty() {
        return Vec::new();
    }
    let dir = workspace.abs(TERMS_DIR);
    let mut cached = read_cache(&dir.join(folder), keywords).unwrap_or_default();
    let mut pages = Vec::new();
    let mut uncached_bytes = 0;
    for name in &names {
        if let Some((stamp, counted)) = cached.remove(name)
            && stamp_of(workspace, name) == Some(stamp)
        {
            pages.push(counted);
            continue;
        }
        match MemoryPage::open(workspace, name) {
            Ok(Some(page)) => {
                uncached_bytes += page.text.len();
                let counts = page.count_keywords(keywords);
                pages.push(CountedPage {
                    page,
                    counts,
                    is_whole: true,
                });
            }
            Ok(None) => {}
            Err(problem) => problems.push(problem),
        }
    }

    if uncached_bytes >= MIN_UNCACHED_BYTES
        && !process_tree::is_inside_worker()
        && commit::ensure_scratch_dir(&dir).is_ok()
        && let Ok(Some(_lock)) = FileLock::try_acquire(&dir)
        && let Err(error) = write_cache(workspace, &names, &dir, folder)
    {
        tracing::debug!(%error, folder, "the term counts were not written");
    }
    pages
}

/// Returns each cached page and its stamp, by its name.
fn read_cache(path: &Path, keywords: &Keywords) -> Option<HashMap<PathBuf, (u64, CountedPage)>> {
    let (file, header): (_, TermsHeader) = SectionFile::open(path)?;
    if header.version != version() {
        return None;
    }
    let words = String::from_utf8(file.read(header.words)?).ok()?;
    let (ends, postings) = (file.read(header.ends)?, file.read(header.postings)?);
    let (ends, postings) = (ends.as_chunks().0, postings.as_chunks().0);

    let mut counts = vec![vec![0; keywords.len()]; header.pages.len()];
    for (keyword, offset) in keywords.occurrences_in(&words) {
        let word = ends.partition_point(|pair| decode_pair(pair).0 <= offset);
        let first = word
            .checked_sub(1)
            .map_or(0, |before| decode_pair(&ends[before]).1);
        for (page, count) in postings
            .get(first..decode_pair(ends.get(word)?).1)?
            .iter()
            .map(decode_pair)
        {
            counts.get_mut(page)?[keyword] += count as u32;
        }
    }
    let entry = |(cached, per_keyword): (CachedPage, Vec<u32>)| {
        let counted = CountedPage {
            page: MemoryPage {
                path: cached.path,
                text: cached.header_lines,
            },
            counts: KeywordCounts::new(per_keyword, cached.bytes),
            is_whole: false,
        };
        (cached.name, (cached.stamp, counted))
    };
    Some(header.pages.into_iter().zip(counts).map(entry).collect())
}

fn write_cache(
    workspace: &Workspace,
    names: &[PathBuf],
    dir: &Path,
    folder: &str,
) -> io::Result<()> {
    let mut pages = Vec::new();
    let mut postings_by_word: BTreeMap<String, Vec<u8>> = BTreeMap::new();
    for name in names {
        // The stamp is taken first, so that a change during the reading shows.
        let (Some(stamp), Ok(Some(page))) =
            (stamp_of(workspace, name), MemoryPage::open(workspace, name))
        else {
            continue;
        };
        let text = to_nfc(&format!("{}\n{}", page.searchable_name(), page.text)).to_lowercase();
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for word in text.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric()) {
            *counts.entry(word).or_default() += 1;
        }
        for (word, count) in counts {
            encode_pair(
                pages.len(),
                count,
                postings_by_word.entry(word.to_owned()).or_default(),
            )?;
        }
        pages.push(CachedPage {
            name: name.clone(),
            stamp,
            bytes: page.searchable_name().len() + page.text.len(),
            header_lines: page.header_lines(),
            path: page.path,
        });
    }

    let (mut words, mut ends, mut postings) = (String::new(), Vec::new(), Vec::new());
    for (word, own_postings) in postings_by_word {
        words += &word;
        words.push('\n');
        postings.extend(own_postings);
        encode_pair(words.len(), postings.len() / PAIR_BYTES, &mut ends)?;
    }
    let mut file = SectionWriter::create(dir)?;
    let header = TermsHeader {
        version: version(),
        pages,
        words: file.add(words.as_bytes())?,
        ends: file.add(&ends)?,
        postings: file.add(&postings)?,
    };
    file.finish(&header, folder)
}

fn encode_pair(first: usize, second: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
    for number in [first, second] {
        bytes.extend(
            u32::try_from(number)
                .map_err(io::Error::other)?
                .to_le_bytes(),
        );
    }
    Ok(())
}

fn decode_pair(pair: &[u8; PAIR_BYTES]) -> (usize, usize) {
    let both = u64::from_le_bytes(*pair);
    (both as u32 as usize, (both >> u32::BITS) as usize)
}

fn stamp_of(workspace: &Workspace, name: &Path) -> Option<u64> {
    let metadata = fs::metadata(workspace.abs(name)).ok()?;
    Some(FileStamp::from_metadata(&metadata).fingerprint().get())
}

fn version() -> u64 {
    hash_of((TERMS_FORMAT, env!("CARGO_PKG_VERSION")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    const TEXT: &str =
        "(Query|queries|quer|봇|봇이|로봇|한옥마을|마을에|API|를|Café|東京|c|3|[ \n_.+'’·-]){0,24}";

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn the_cache_counts_as_the_pages_do(texts in proptest::collection::vec(TEXT, 1..4), query in TEXT) {
            let dir = tempfile::tempdir().unwrap();
            let workspace = Workspace::open(dir.path()).unwrap();
            let names: Vec<PathBuf> = (0..texts.len()).map(|number| format!("query-{number}.md").into()).collect();
            for (name, text) in names.iter().zip(&texts) {
                fs::write(workspace.abs(name), text).unwrap();
            }
            write_cache(&workspace, &names, dir.path(), "terms").unwrap();

            let keywords = Keywords::from_all_words(&query);
            let cached = read_cache(&dir.path().join("terms"), &keywords).unwrap();
            for name in &names {
                let page = MemoryPage::open(&workspace, name).unwrap().unwrap();
                prop_assert_eq!(&cached[name].1.counts, &page.count_keywords(&keywords));
            }
        }
    }
}
