//! One checked claim, and the words for how it stands.

use std::ops::Range;

use serde::{Deserialize, Serialize, Serializer};

use super::Citation;
use super::finding::ClaimFinding;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Vocabulary, vocabulary};

vocabulary! {
    ClaimStatus in "claim" {
        /// Its lines hold the claim word for word.
        Literal = "literal",
        /// They hold every value, or what it is computed from, in other words.
        WordingOnly = "wording-only",
        /// Nothing is missing, but they have next to nothing in common with the claim, or say something else.
        Weak = "weak",
        Unsupported = "unsupported",
        NotChecked = "not-checked",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClaimMark {
    /// Nothing was found against it.
    Ok,
    /// A person should look.
    Doubt,
    /// The sources refute it, or a cited claim's value is not there.
    Wrong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MeaningCheck {
    Confirmed,
    Contradicted,
    NotChecked,
}

vocabulary! {
    /// What a person is told of a claim: its mark and its meaning in one word.
    ClaimRating in "standing" {
        Wrong = "wrong", Doubt = "doubt", Confirmed = "confirmed", ValuesMatch = "values_match", NotChecked = "not_checked",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Claim {
    /// Without its citations, and composed (NFC).
    pub text: String,
    /// The page or the deliverable that it stands in. Older records do not name the page.
    #[serde(default)]
    pub file: Option<String>,
    pub line: usize,
    pub status: ClaimStatus,
    pub findings: Vec<ClaimFinding>,
    /// In order, and never overlapping.
    pub values: Vec<ClaimValue>,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimValue {
    /// Bytes of the claim's text.
    pub range: Range<usize>,
    pub held: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// What the sources give in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right: Option<String>,
}

/// The record also has the keys that follow from the others, for the programs that read it.
impl Serialize for Claim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut record = serializer.serialize_struct("Claim", 10)?;
        record.serialize_field("text", &self.text)?;
        record.serialize_field("file", &self.file)?;
        record.serialize_field("line", &self.line)?;
        record.serialize_field("status", &self.status)?;
        record.serialize_field("mark", &self.mark())?;
        record.serialize_field("meaning", &self.meaning())?;
        record.serialize_field("formula", &self.formula())?;
        record.serialize_field("findings", &self.findings)?;
        record.serialize_field("values", &self.values)?;
        record.serialize_field("citations", &self.citations)?;
        record.end()
    }
}

impl Claim {
    pub fn mark(&self) -> ClaimMark {
        // A citation that leads nowhere casts no doubt on a claim whose values other lines hold.
        let is_borne_out = matches!(self.status, ClaimStatus::Literal | ClaimStatus::WordingOnly);
        let counts = |finding: &&ClaimFinding| {
            !is_borne_out
                || !matches!(
                    finding,
                    ClaimFinding::Unresolved { .. } | ClaimFinding::Url { .. }
                )
        };
        self.findings
            .iter()
            .filter(counts)
            .map(ClaimFinding::mark)
            .max()
            .unwrap_or(ClaimMark::Ok)
    }

    pub fn value_mark(&self, value: &ClaimValue) -> ClaimMark {
        if value.held {
            return ClaimMark::Ok;
        }
        let written = self.value_text(value);
        let own = self.findings.iter().find(|finding| {
            finding
                .claimed_value()
                .is_some_and(|other| other.trim_matches(['“', '”']) == written)
        });
        own.map_or(self.mark().max(ClaimMark::Doubt), ClaimFinding::mark)
    }

    /// A value as the claim has it, without emphasis.
    pub fn value_text(&self, value: &ClaimValue) -> String {
        self.text
            .get(value.range.clone())
            .unwrap_or_default()
            .replace(['*', '`'], "")
    }

    pub fn meaning(&self) -> MeaningCheck {
        if self
            .findings
            .iter()
            .any(|finding| finding.mark() == ClaimMark::Wrong && finding.correct_value().is_some())
        {
            MeaningCheck::Contradicted
        } else if self.status == ClaimStatus::Literal && self.mark() == ClaimMark::Ok {
            MeaningCheck::Confirmed
        } else {
            MeaningCheck::NotChecked
        }
    }

    /// The formula of its wrong result, or else of its first computed value.
    pub fn formula(&self) -> Option<&str> {
        let computed = self.values.iter().filter(|value| value.formula.is_some());
        computed.min_by_key(|value| value.held)?.formula.as_deref()
    }

    pub fn rating(&self) -> ClaimRating {
        match (self.mark(), self.status) {
            (ClaimMark::Wrong, _) => ClaimRating::Wrong,
            (ClaimMark::Doubt, _) => ClaimRating::Doubt,
            (ClaimMark::Ok, ClaimStatus::Literal) => ClaimRating::Confirmed,
            (ClaimMark::Ok, ClaimStatus::WordingOnly) if !self.values.is_empty() => {
                ClaimRating::ValuesMatch
            }
            (ClaimMark::Ok, _) => ClaimRating::NotChecked,
        }
    }

    /// Whether its lines bear it out as far as the gate can tell. A weak claim does not count.
    pub fn is_supported(&self) -> bool {
        self.mark() == ClaimMark::Ok
            && matches!(self.status, ClaimStatus::Literal | ClaimStatus::WordingOnly)
    }

    /// Whether it is only a citation that came with no claim.
    pub fn is_citation_only(&self) -> bool {
        self.text.is_empty() && self.mark() == ClaimMark::Ok
    }
}

/// How many claims stand how. Every place that counts claims words it this way.
pub struct ClaimTally(Vec<ClaimRating>);

impl ClaimTally {
    pub fn from_claims<'a>(claims: impl IntoIterator<Item = &'a Claim>) -> Self {
        Self(
            claims
                .into_iter()
                .filter(|claim| !claim.is_citation_only())
                .map(Claim::rating)
                .collect(),
        )
    }

    /// The standing that a sign for them all may have. It is `Confirmed` only if each one is.
    pub fn overall_rating(&self) -> Option<ClaimRating> {
        let order = [
            ClaimRating::Wrong,
            ClaimRating::Doubt,
            ClaimRating::ValuesMatch,
            ClaimRating::NotChecked,
            ClaimRating::Confirmed,
        ];
        order.into_iter().find(|standing| self.0.contains(standing))
    }

    /// None if there is no claim.
    pub fn phrase(&self) -> Option<Phrase> {
        let count = |standing: &ClaimRating| {
            let n = self.0.iter().filter(|own| *own == standing).count();
            match standing {
                _ if n == 0 => None,
                ClaimRating::Wrong => Some(say!("tally.wrong", n = n)),
                ClaimRating::Doubt => Some(say!("tally.doubt", n = n)),
                ClaimRating::Confirmed => Some(say!("tally.confirmed", n = n)),
                ClaimRating::ValuesMatch => Some(say!("tally.values_match", n = n)),
                ClaimRating::NotChecked => Some(say!("tally.not_checked", n = n)),
            }
        };
        let counts = ClaimRating::ALL
            .iter()
            .filter_map(count)
            .reduce(|all, next| say!("tally.and", all = all, next = next))?;
        Some(say!("tally.claims", n = self.0.len(), counts = counts))
    }
}
