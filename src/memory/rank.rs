//! Scores texts against keywords with BM25, and picks the lines of a text that match best.

use std::ops::Range;
use std::path::PathBuf;

use crate::base::terms::Keywords;
use crate::base::vocabulary::vocabulary;
use crate::risk::{Masking, Redactor};

/// BM25's `k1`: the lower it is, the less each repeat of a keyword adds.
const SATURATION: f64 = 1.2;
/// BM25's `b`: how much a long text is marked down for its length.
const LENGTH_WEIGHT: f64 = 0.75;

vocabulary! {
    /// The part of the memory that a text comes from.
    MemorySource in "source" {
        Skill = "skill",
        Lesson = "lesson",
        Fact = "fact",
        Journal = "journal",
        Knowledge = "knowledge",
        Wiki = "wiki",
        Artifact = "artifact",
    }
}

/// Consecutive lines of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryPassage {
    pub source: MemorySource,
    /// The file's path in the workspace.
    pub path: PathBuf,
    /// The number of the first line, counted from 1.
    pub line: usize,
    pub text: String,
}

impl MemoryPassage {
    /// Masks the text for an agent. Personal data stays in what the operator has written, and the
    /// lines keep their numbers.
    pub fn redact(&mut self, redactor: &Redactor) {
        let masking = match self.source {
            MemorySource::Artifact => Masking::PrivateData,
            _ => Masking::Secrets,
        };
        self.text = redactor.redact(&self.text, masking);
    }
}

/// How often a text has each keyword, and how long the text is.
#[derive(Debug, PartialEq)]
pub struct KeywordCounts {
    per_keyword: Vec<u32>,
    bytes: usize,
}

impl KeywordCounts {
    pub fn new(per_keyword: Vec<u32>, bytes: usize) -> Self {
        Self { per_keyword, bytes }
    }

    /// Counts the keywords in a text that is given in `parts`.
    pub fn count<'t>(keywords: &Keywords, parts: impl IntoIterator<Item = &'t str>) -> Self {
        let mut bytes = 0;
        let measured = parts.into_iter().inspect(|part| bytes += part.len());
        let per_keyword = keywords.count_occurrences(measured);
        Self { per_keyword, bytes }
    }

    pub fn distinct_keywords(&self) -> usize {
        self.per_keyword.iter().filter(|count| **count > 0).count()
    }
}

/// What BM25 needs to know about a whole set of texts to score one of them.
pub struct Bm25Weights {
    /// The inverse document frequency of each keyword. A rarer keyword is worth more.
    rarity: Vec<f64>,
    mean_bytes: f64,
}

impl Bm25Weights {
    pub fn from_counts(texts: &[KeywordCounts], keywords: &Keywords) -> Self {
        let total = texts.len() as f64;
        let mut rarity = Vec::with_capacity(keywords.len());
        for keyword in 0..keywords.len() {
            let with_keyword = texts.iter().filter(|text| text.per_keyword[keyword] > 0);
            let matching = with_keyword.count() as f64;
            rarity.push((1.0 + (total - matching + 0.5) / (matching + 0.5)).ln());
        }

        let bytes: usize = texts.iter().map(|text| text.bytes).sum();
        Self {
            rarity,
            mean_bytes: (bytes as f64 / total).max(1.0),
        }
    }

    pub fn score(&self, text: &KeywordCounts) -> f64 {
        let length = LENGTH_WEIGHT * text.bytes as f64 / self.mean_bytes;
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + length);
        let mut sum = 0.0;
        for (&count, rarity) in text.per_keyword.iter().zip(&self.rarity) {
            let count = f64::from(count);
            sum += rarity * count / (count + damping);
        }
        sum * (SATURATION + 1.0)
    }

    /// Returns the run of whole lines, about `max_bytes` long, that scores best.
    pub fn best_excerpt(
        &self,
        passage: &MemoryPassage,
        keywords: &Keywords,
        max_bytes: usize,
    ) -> MemoryPassage {
        let lines: Vec<&str> = passage.text.lines().collect();
        let best = self.best_line_range(&lines, keywords, max_bytes);
        MemoryPassage {
            source: passage.source,
            path: passage.path.clone(),
            line: passage.line + best.start,
            text: lines[best].join("\n").trim_end().to_owned(),
        }
    }

    /// Slides a window over the lines, and returns the first place where it scores best. The window
    /// always has at least one line, however long that is.
    fn best_line_range(
        &self,
        lines: &[&str],
        keywords: &Keywords,
        max_bytes: usize,
    ) -> Range<usize> {
        let line_counts: Vec<Vec<u32>> = lines
            .iter()
            .map(|line| keywords.count_occurrences([*line]))
            .collect();
        let first_text_line = lines.iter().take_while(|line| line.is_empty()).count();

        // All windows are of much the same length, so their length is left out of the score.
        let mut window = KeywordCounts {
            per_keyword: vec![0; keywords.len()],
            bytes: 0,
        };
        let mut window_bytes = 0;
        let mut end = 0;
        let mut best_score = f64::MIN;
        let mut best = 0..0;
        for start in 0..lines.len() {
            while end < lines.len() && (end == start || window_bytes + lines[end].len() < max_bytes)
            {
                for (sum, count) in window.per_keyword.iter_mut().zip(&line_counts[end]) {
                    *sum += count;
                }
                window_bytes += lines[end].len() + 1;
                end += 1;
            }

            // An excerpt reads best if it starts at the top, at a heading or at a keyword's line.
            let is_good_start = start == first_text_line
                || lines[start].starts_with('#')
                || line_counts[start].iter().any(|count| *count > 0);
            let score = self.score(&window);
            if is_good_start && score > best_score {
                best_score = score;
                best = start..end;
            }

            for (sum, count) in window.per_keyword.iter_mut().zip(&line_counts[start]) {
                *sum -= count;
            }
            window_bytes -= lines[start].len() + 1;
        }
        best
    }
}
