//! Follows each citation to its lines, or gives the finding that says why it leads nowhere.
#![expect(
    clippy::result_large_err,
    reason = "the error is a finding, which the report stores unboxed"
)]

use std::collections::HashMap;
use std::rc::Rc;

use super::part_citation::{is_input_pattern, matches_input_pattern};
use super::part_lines::{PartLines, find_part_lines};
use super::part_locator::CitedPart;
use super::{CitationTarget, ParsedCitation};
use crate::evidence::report::{Citation, ClaimFinding, LineSpan};
use crate::evidence::sources::{
    CitedPassage, Source, SourceOpenError, SourceProvider, UrlOpenError,
};

/// A citation of lines covers at most this much text.
const MAX_CITATION_BYTES: usize = 1 << 20;
/// All the citations of a check may cost this much together. A new passage costs its size.
const MAX_TOTAL_BYTES: usize = 64 << 20;
/// A check looks up at most this many different paths.
const MAX_PATHS: usize = 4096;
/// The report keeps about this much of a passage for each claim that cites it.
const KEPT_BYTES_PER_CLAIM: usize = 4096;
/// Searching a passage again for another claim is about this many times cheaper than reading it.
const REUSE_DISCOUNT: usize = 64;

/// Opens the cited files of one check. It caches files and passages, and limits how much is read.
pub struct CitationResolver<'a, S> {
    provider: &'a mut S,
    /// The paths that the page lists as its inputs.
    input_paths: Vec<String>,
    originals: &'a [Rc<Source>],
    /// The result of opening each path, by the path as it was cited.
    opened: HashMap<String, Result<Rc<Source>, SourceOpenError>>,
    /// The passages so far, by their source's path and their lines.
    passages: HashMap<(String, Vec<LineSpan>), Rc<CitedPassage>>,
    spent_bytes: usize,
}

/// A citation as the report records it, with its lines if it leads to any.
#[derive(Clone)]
pub struct ResolvedCitation {
    pub citation: Citation,
    pub passage: Option<Rc<CitedPassage>>,
}

/// The lines that a citation leads to, and anything that a reader should know about them.
type Followed = (Rc<CitedPassage>, Option<ClaimFinding>);

impl<'a, S: SourceProvider> CitationResolver<'a, S> {
    pub fn new(provider: &'a mut S, input_paths: Vec<String>, originals: &'a [Rc<Source>]) -> Self {
        Self {
            provider,
            input_paths,
            originals,
            opened: HashMap::new(),
            passages: HashMap::new(),
            spent_bytes: 0,
        }
    }

    /// Follows `parsed`. Also returns a finding if it leads to no lines, or to lines that a reader
    /// should know more about.
    pub fn resolve(&mut self, parsed: &ParsedCitation) -> (ResolvedCitation, Option<ClaimFinding>) {
        let mut citation = Citation::new(parsed.written.clone());
        let followed = match &parsed.target {
            CitationTarget::Url => self.follow_url(&mut citation),
            CitationTarget::Unresolved => Err(ClaimFinding::Unresolved {
                citation: parsed.written.clone(),
            }),
            CitationTarget::File { path, spans } => self.follow_lines(path, spans, &mut citation),
            CitationTarget::Parts { path, parts } => self.follow_parts(path, parts, &mut citation),
        };
        let (passage, finding) = match followed {
            Ok((passage, remark)) => (Some(passage), remark),
            Err(finding) => (None, Some(finding)),
        };
        (ResolvedCitation { citation, passage }, finding)
    }

    /// Whether `path` names a file, readable or not. A folder does not count, so that one called
    /// `api` does not make a citation of `api:8080`.
    pub fn path_exists(&mut self, path: &str) -> bool {
        !matches!(
            self.open(path),
            None | Some(Err(SourceOpenError::Missing | SourceOpenError::NotAFile))
        )
    }

    /// Returns `None` for a new path once the check has looked up too many.
    fn open(&mut self, path: &str) -> Option<Result<Rc<Source>, SourceOpenError>> {
        if !self.opened.contains_key(path) && self.opened.len() < MAX_PATHS {
            let result = if is_input_pattern(path) {
                self.open_only_input(path)
            } else {
                self.provider.open(path, &self.input_paths)
            };
            self.opened.insert(path.to_owned(), result);
        }
        self.opened.get(path).cloned()
    }

    fn open_only_input(&mut self, pattern: &str) -> Result<Rc<Source>, SourceOpenError> {
        let mut paths: Vec<&String> = self.originals.iter().map(|source| &source.path).collect();
        if paths.is_empty() {
            paths.extend(&self.input_paths);
        }
        paths.retain(|path| matches_input_pattern(pattern, path));
        match paths[..] {
            [path] => self.provider.open(path, &self.input_paths),
            [] => Err(SourceOpenError::Missing),
            _ => Err(SourceOpenError::Ambiguous),
        }
    }

    fn follow_url(&mut self, citation: &mut Citation) -> Result<Followed, ClaimFinding> {
        let url = citation.written.clone();
        let source = match self.provider.open_url(&url) {
            Ok(source) => source,
            Err(UrlOpenError::NotFetched(why)) => return Err(ClaimFinding::Url { url, why }),
            Err(UrlOpenError::Unreadable(why)) => {
                return Err(ClaimFinding::UnreadSource { path: url, why });
            }
        };
        citation.set_source(&source);
        citation.spans = vec![source.all_lines()];
        Ok((self.read_passage(source, citation, MAX_TOTAL_BYTES)?, None))
    }

    fn follow_lines(
        &mut self,
        path: &str,
        spans: &[LineSpan],
        citation: &mut Citation,
    ) -> Result<Followed, ClaimFinding> {
        citation.spans = spans.to_vec();
        let source = self.open_cited(path, citation)?;
        if spans.is_empty() {
            return Err(ClaimFinding::NoLine { path: path.into() });
        }
        if let Some(line) = first_missing_line(&source, spans) {
            return Err(ClaimFinding::NoSuchLine {
                path: path.into(),
                line,
                lines: source.line_count(),
            });
        }
        let passage = self.read_passage(source, citation, MAX_CITATION_BYTES)?;
        Ok((passage, excerpt_remark(path, citation)))
    }

    /// A writer who cites a page or a sheet cannot know how much text it has, so only the limit on
    /// the whole check applies.
    fn follow_parts(
        &mut self,
        path: &str,
        parts: &[CitedPart],
        citation: &mut Citation,
    ) -> Result<Followed, ClaimFinding> {
        let source = self.open_cited(path, citation)?;
        let path = if is_input_pattern(path) {
            citation.written = format!("{} {}", source.file_name(), citation.written);
            source.file_name()
        } else {
            path
        };
        let PartLines {
            spans,
            cell,
            remark,
        } = find_part_lines(&source, path, &citation.written, parts)?;
        citation.spans = spans;
        citation.cell = cell;

        match self.read_passage(source.clone(), citation, MAX_TOTAL_BYTES) {
            Ok(passage) => Ok((passage, remark.or_else(|| excerpt_remark(path, citation)))),
            Err(finding) => Err(remark.filter(ClaimFinding::is_unread).unwrap_or(finding)),
        }
    }

    /// Opens the file cited as `path`, and fills in what `citation` records of it.
    fn open_cited(
        &mut self,
        path: &str,
        citation: &mut Citation,
    ) -> Result<Rc<Source>, ClaimFinding> {
        let opened = self.open(path).ok_or(ClaimFinding::TooMany)?;
        let path = path.to_owned();
        let source = match opened {
            Ok(source) => source,
            Err(SourceOpenError::Document(why)) => {
                return Err(ClaimFinding::UnreadSource { path, why });
            }
            Err(SourceOpenError::Ambiguous) => {
                let citation = citation.written.clone();
                return Err(ClaimFinding::Unresolved { citation });
            }
            Err(why) => return Err(ClaimFinding::Unopened { path, why }),
        };
        citation.set_source(&source);
        if source.is_own_output && citation.supplied_from.is_none() {
            return Err(ClaimFinding::OwnOutput { path });
        }
        Ok(source)
    }

    /// Reads the lines of `citation`, all of which `source` must have, and records their digest.
    fn read_passage(
        &mut self,
        source: Rc<Source>,
        citation: &mut Citation,
        max_bytes: usize,
    ) -> Result<Rc<CitedPassage>, ClaimFinding> {
        let texts = citation
            .spans
            .iter()
            .filter_map(|span| source.text_of_lines(span.lines()));
        let size = texts.map(str::len).sum();
        let key = (source.path.clone(), citation.spans.clone());
        let cached = self.passages.get(&key).cloned();
        self.spend(size, max_bytes, cached.is_some())
            .map_err(|limit| ClaimFinding::TooWide {
                citation: citation.written.clone(),
                most_bytes: limit,
            })?;

        let passage = cached
            .or_else(|| CitedPassage::new(source, citation.spans.clone()).map(Rc::new))
            .filter(|passage| !passage.is_blank())
            .ok_or_else(|| ClaimFinding::Blank {
                citation: citation.written.clone(),
            })?;
        self.passages.insert(key, passage.clone());
        citation.sha256 = Some(passage.sha256.clone());
        Ok(passage)
    }

    /// Charges a passage of `size` bytes to the check. The error is the limit that it would exceed.
    fn spend(&mut self, size: usize, max_bytes: usize, is_cached: bool) -> Result<(), usize> {
        if size > max_bytes {
            return Err(max_bytes);
        }
        let cost = if is_cached {
            size / REUSE_DISCOUNT + size.min(KEPT_BYTES_PER_CLAIM)
        } else {
            size
        };
        if self.spent_bytes + cost > MAX_TOTAL_BYTES {
            return Err(MAX_TOTAL_BYTES);
        }
        self.spent_bytes += cost;
        Ok(())
    }
}

fn first_missing_line(source: &Source, spans: &[LineSpan]) -> Option<usize> {
    let span = spans
        .iter()
        .find(|span| source.text_of_lines(span.lines()).is_none())?;
    Some(if span.first == 0 { 0 } else { span.last })
}

/// Says that the cited file is an excerpt that the agent supplied itself, if it is.
fn excerpt_remark(path: &str, citation: &Citation) -> Option<ClaimFinding> {
    Some(ClaimFinding::Supplied {
        path: path.into(),
        url: citation.supplied_from.clone()?,
    })
}
