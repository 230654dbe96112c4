//! Follows each citation to its lines, or gives the finding that says why it leads nowhere.

use std::collections::HashMap;
use std::rc::Rc;

use super::{CitationTarget, ParsedCitation};
use crate::evidence::report::{Citation, ClaimFinding, LineSpan};
use crate::evidence::sources::{CitedPassage, Source, SourceOpenError, SourceProvider};

/// One citation covers at most this much text.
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

impl<'a, S: SourceProvider> CitationResolver<'a, S> {
    pub fn new(provider: &'a mut S, input_paths: Vec<String>) -> Self {
        Self {
            provider,
            input_paths,
            opened: HashMap::new(),
            passages: HashMap::new(),
            spent_bytes: 0,
        }
    }

    /// Follows `parsed`. Also returns a finding if it leads to no lines, or to lines that the agent
    /// supplied itself.
    pub fn resolve(&mut self, parsed: &ParsedCitation) -> (ResolvedCitation, Option<ClaimFinding>) {
        let mut citation = Citation {
            written: parsed.written.clone(),
            path: None,
            spans: Vec::new(),
            kept: Vec::new(),
            sha256: None,
            supplied_from: None,
            found: false,
        };
        let mut passage = None;
        let finding = match &parsed.target {
            CitationTarget::Url => Some(ClaimFinding::Url {
                url: parsed.written.clone(),
            }),
            CitationTarget::Unresolved => Some(ClaimFinding::Unresolved {
                citation: parsed.written.clone(),
            }),
            CitationTarget::File { path, spans } => {
                citation.spans.clone_from(spans);
                match self.read_passage(path, &mut citation) {
                    Ok(lines) => {
                        citation.sha256 = Some(lines.sha256.clone());
                        passage = Some(lines);
                        let excerpt_url = citation.supplied_from.clone();
                        excerpt_url.map(|url| ClaimFinding::Supplied {
                            path: path.clone(),
                            url,
                        })
                    }
                    Err(finding) => Some(finding),
                }
            }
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
            let result = self.provider.open(path, &self.input_paths);
            self.opened.insert(path.to_owned(), result);
        }
        self.opened.get(path).cloned()
    }

    /// Reads the lines of `citation` from the file cited as `path`. It fills in the citation's
    /// `path` and `supplied_from` once the file is open, even if the lines then fail.
    #[expect(
        clippy::result_large_err,
        reason = "the finding goes straight into the claim"
    )]
    fn read_passage(
        &mut self,
        path: &str,
        citation: &mut Citation,
    ) -> Result<Rc<CitedPassage>, ClaimFinding> {
        let source = match self.open(path) {
            Some(Ok(source)) => source,
            Some(Err(error)) => {
                return Err(ClaimFinding::Unopened {
                    path: path.to_owned(),
                    why: error,
                });
            }
            None => return Err(ClaimFinding::TooMany),
        };
        citation.path = Some(source.path.clone());
        if source.is_own_output {
            let Some(url) = source.excerpt_url() else {
                return Err(ClaimFinding::OwnOutput {
                    path: path.to_owned(),
                });
            };
            citation.supplied_from = Some(url.to_owned());
        }
        if citation.spans.is_empty() {
            return Err(ClaimFinding::NoLine {
                path: path.to_owned(),
            });
        }

        let size =
            cited_size(&source, &citation.spans).map_err(|line| ClaimFinding::NoSuchLine {
                path: path.to_owned(),
                line,
                lines: source.line_count(),
            })?;
        let key = (source.path.clone(), citation.spans.clone());
        let cached = self.passages.get(&key).cloned();
        self.spend(size, cached.is_some())
            .map_err(|limit| ClaimFinding::TooWide {
                citation: citation.written.clone(),
                most_bytes: limit,
            })?;

        let passage = cached
            .or_else(|| CitedPassage::new(source, citation.spans.clone()).map(Rc::new))
            .ok_or_else(|| ClaimFinding::NoLine {
                path: path.to_owned(),
            })?;
        self.passages.insert(key, passage.clone());
        if passage.is_blank() {
            return Err(ClaimFinding::Blank {
                citation: citation.written.clone(),
            });
        }
        Ok(passage)
    }

    /// Charges a passage of `size` bytes to the check. The error is the limit that it would exceed.
    fn spend(&mut self, size: usize, is_cached: bool) -> Result<(), usize> {
        if size > MAX_CITATION_BYTES {
            return Err(MAX_CITATION_BYTES);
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

/// Returns how many bytes `spans` cover. The error is the number of a line that the source lacks.
fn cited_size(source: &Source, spans: &[LineSpan]) -> Result<usize, usize> {
    let mut size = 0;
    for span in spans {
        match source.text_of_lines(span.lines()) {
            Some(text) => size += text.len(),
            None if span.first == 0 => return Err(0),
            None => return Err(span.last),
        }
    }
    Ok(size)
}
