//! Stage 2: follows each citation to its lines, or says why it leads nowhere.

use std::collections::HashMap;
use std::rc::Rc;

use super::{CitationTarget, ParsedCitation};
use crate::evidence::report::{Citation, ClaimFinding, LineSpan};
use crate::evidence::sources::passage::CitedPassage;
use crate::evidence::sources::{Source, SourceOpenError, SourceProvider};

/// One citation covers at most this much text.
const WIDEST_CITATION: usize = 1 << 20;
/// All the different citations of a page cover at most this much.
const WIDEST_PAGE: usize = 64 << 20;
/// A page may have this many different paths looked up.
const MOST_PATHS: usize = 4096;
/// The record keeps about this much of a passage for each claim on it.
const KEPT_BYTES: usize = 4096;
/// Each further claim on a passage searches it again, at about this fraction of the cost of reading it.
const REREAD: usize = 64;

/// The sources of one page, and the passages read from them so far.
pub struct CitationResolver<'a, S> {
    sources: &'a mut S,
    inputs: Vec<String>,
    opened: HashMap<String, Result<Rc<Source>, SourceOpenError>>,
    passages: HashMap<(String, Vec<LineSpan>), Rc<CitedPassage>>,
    spent: usize,
}

impl<'a, S: SourceProvider> CitationResolver<'a, S> {
    pub fn new(sources: &'a mut S, inputs: Vec<String>) -> Self {
        Self {
            sources,
            inputs,
            opened: HashMap::new(),
            passages: HashMap::new(),
            spent: 0,
        }
    }

    /// None once the page has named too many paths.
    fn open(&mut self, path: &str) -> Option<Result<Rc<Source>, SourceOpenError>> {
        if !self.opened.contains_key(path) && self.opened.len() < MOST_PATHS {
            self.opened
                .insert(path.to_owned(), self.sources.open(path, &self.inputs));
        }
        self.opened.get(path).cloned()
    }

    /// A folder called `api` does not make a citation of `api:8080`.
    pub fn path_exists(&mut self, path: &str) -> bool {
        !matches!(
            self.open(path),
            None | Some(Err(SourceOpenError::Missing | SourceOpenError::NotAFile))
        )
    }

    /// The record of `cite`, its lines if it has any, and what there is to say about it.
    pub fn resolve(
        &mut self,
        cite: &ParsedCitation,
    ) -> (Citation, Option<Rc<CitedPassage>>, Option<ClaimFinding>) {
        let written = cite.written.clone();
        let mut citation = Citation {
            written,
            path: None,
            spans: Vec::new(),
            kept: Vec::new(),
            sha256: None,
            supplied_from: None,
            found: false,
        };
        let (path, spans) = match &cite.target {
            CitationTarget::File { path, spans } => (path, spans),
            CitationTarget::Url => {
                return (
                    citation,
                    None,
                    Some(ClaimFinding::Url {
                        url: cite.written.clone(),
                    }),
                );
            }
            CitationTarget::Unresolved => {
                return (
                    citation,
                    None,
                    Some(ClaimFinding::Unresolved {
                        citation: cite.written.clone(),
                    }),
                );
            }
        };
        citation.spans.clone_from(spans);
        match self.passage(path, &mut citation) {
            Ok(passage) => {
                citation.sha256 = Some(passage.sha256.clone());
                let supplied = citation
                    .supplied_from
                    .clone()
                    .map(|url| ClaimFinding::Supplied {
                        path: path.clone(),
                        url,
                    });
                (citation, Some(passage), supplied)
            }
            Err(finding) => (citation, None, Some(finding)),
        }
    }

    #[expect(
        clippy::result_large_err,
        reason = "the finding goes straight into the claim"
    )]
    fn passage(
        &mut self,
        written: &str,
        citation: &mut Citation,
    ) -> Result<Rc<CitedPassage>, ClaimFinding> {
        let path = || written.to_owned();
        let source = self
            .open(written)
            .ok_or(ClaimFinding::TooMany)?
            .map_err(|why| ClaimFinding::Unopened { path: path(), why })?;
        citation.path = Some(source.path.clone());
        if source.is_own_output {
            citation.supplied_from = Some(
                source
                    .excerpt_url()
                    .ok_or_else(|| ClaimFinding::OwnOutput { path: path() })?
                    .to_owned(),
            );
        }
        let absent = |span: &LineSpan| {
            let line = if span.first == 0 { 0 } else { span.last };
            ClaimFinding::NoSuchLine {
                path: path(),
                line,
                lines: source.line_count(),
            }
        };
        let sizes = citation.spans.iter().map(|span| {
            source
                .text_of_lines(span.lines())
                .map(str::len)
                .ok_or_else(|| absent(span))
        });
        let size = sizes.sum::<Result<usize, _>>()?;
        let key = (source.path.clone(), citation.spans.clone());
        let known = self.passages.get(&key).cloned();
        let cost = if known.is_some() {
            size / REREAD + size.min(KEPT_BYTES)
        } else {
            size
        };
        if size > WIDEST_CITATION || self.spent + cost > WIDEST_PAGE {
            let most_bytes = if size > WIDEST_CITATION {
                WIDEST_CITATION
            } else {
                WIDEST_PAGE
            };
            return Err(ClaimFinding::TooWide {
                citation: citation.written.clone(),
                most_bytes,
            });
        }
        self.spent += cost;
        let read = || {
            CitedPassage::new(source, citation.spans.clone())
                .filter(|_| !citation.spans.is_empty())
                .map(Rc::new)
        };
        let passage = known
            .or_else(read)
            .ok_or_else(|| ClaimFinding::NoLine { path: path() })?;
        self.passages.insert(key, passage.clone());
        if passage.is_blank() {
            Err(ClaimFinding::Blank {
                citation: citation.written.clone(),
            })
        } else {
            Ok(passage)
        }
    }
}
