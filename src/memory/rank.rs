//! Which texts bear most on some keywords, and which of their lines. The score is BM25.

use std::path::PathBuf;

use crate::base::terms::Keywords;
use crate::base::vocabulary::vocabulary;

const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;

vocabulary! {
    /// Where in the team's memory a text is from.
    MemorySource in "source" {
        Skill = "skill", Lesson = "lesson", Fact = "fact", Journal = "journal", Knowledge = "knowledge",
        Wiki = "wiki", Artifact = "artifact",
    }
}

/// Lines of a file, one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct MemoryPassage {
    pub source: MemorySource,
    /// Relative to the workspace.
    pub path: PathBuf,
    /// Of its first line, from 1.
    pub line: usize,
    pub text: String,
}

/// How often a text has each keyword.
pub struct KeywordCounts {
    pub counts: Vec<u32>,
    bytes: usize,
}

impl KeywordCounts {
    pub fn count<'t>(keywords: &Keywords, parts: impl Iterator<Item = &'t str>) -> Self {
        let mut bytes = 0;
        Self {
            counts: keywords.count_occurrences(parts.inspect(|part| bytes += part.len())),
            bytes,
        }
    }

    pub fn distinct_keywords(&self) -> usize {
        self.counts.iter().filter(|count| **count > 0).count()
    }
}

/// What a keyword is worth among these texts: the rarer, the more.
pub struct Bm25Weights {
    rarity: Vec<f64>,
    mean_bytes: f64,
}

impl Bm25Weights {
    pub fn from_counts(tallies: &[KeywordCounts], keywords: &Keywords) -> Self {
        let all = tallies.len() as f64;
        let rarity = (0..keywords.len()).map(|word| {
            let holding = tallies
                .iter()
                .filter(|tally| tally.counts[word] > 0)
                .count() as f64;
            (1.0 + (all - holding + 0.5) / (holding + 0.5)).ln()
        });
        let bytes: usize = tallies.iter().map(|tally| tally.bytes).sum();
        Self {
            rarity: rarity.collect(),
            mean_bytes: (bytes as f64 / all).max(1.0),
        }
    }

    pub fn score(&self, tally: &KeywordCounts) -> f64 {
        let damping = SATURATION
            * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * tally.bytes as f64 / self.mean_bytes);
        let worth = |(count, rarity): (&u32, &f64)| {
            rarity * f64::from(*count) / (f64::from(*count) + damping)
        };
        tally
            .counts
            .iter()
            .zip(&self.rarity)
            .map(worth)
            .sum::<f64>()
            * (SATURATION + 1.0)
    }

    /// The run of whole lines, of about `most` bytes, that has the most of the keywords.
    pub fn best_excerpt(
        &self,
        passage: &MemoryPassage,
        keywords: &Keywords,
        most: usize,
    ) -> MemoryPassage {
        let lines: Vec<&str> = passage.text.lines().collect();
        let found: Vec<Vec<u32>> = lines
            .iter()
            .map(|line| keywords.count_occurrences([*line]))
            .collect();
        let (mut counts, mut bytes, mut end) = (vec![0; keywords.len()], 0, 0);
        let top = lines.iter().take_while(|line| line.is_empty()).count();
        let mut best = (f64::MIN, 0..0);
        for start in 0..lines.len() {
            while end < lines.len() && (end == start || bytes + lines[end].len() < most) {
                counts
                    .iter_mut()
                    .zip(&found[end])
                    .for_each(|(sum, count)| *sum += count);
                (bytes, end) = (bytes + lines[end].len() + 1, end + 1);
            }
            let score = self.score(&KeywordCounts {
                counts: counts.clone(),
                bytes: 0,
            });
            // A passage that opens with its heading, or with a line that was asked for, reads best.
            let opens = start == top
                || lines[start].starts_with('#')
                || found[start].iter().any(|count| *count > 0);
            if opens && score > best.0 {
                best = (score, start..end);
            }
            counts
                .iter_mut()
                .zip(&found[start])
                .for_each(|(sum, count)| *sum -= count);
            bytes -= lines[start].len() + 1;
        }
        let (line, text) = (
            passage.line + best.1.start,
            lines[best.1].join("\n").trim_end().to_owned(),
        );
        MemoryPassage {
            source: passage.source,
            path: passage.path.clone(),
            line,
            text,
        }
    }
}
