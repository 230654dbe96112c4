//! One checked claim, and the words for how it stands.

use std::ops::Range;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::Citation;
use super::finding::ClaimFinding;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::document::decision::Passage;

vocabulary! {
    /// How far a claim's lines bear it out.
    ClaimStatus in "claim" {
        /// The lines hold the claim word for word.
        Literal = "literal",
        /// The lines hold every value, or what it is computed from, in other words.
        WordingOnly = "wording-only",
        /// No value is missing, but the lines have next to nothing in common with the claim, or
        /// they say something else.
        Weak = "weak",
        /// The claim has a finding that fails the gate.
        Unsupported = "unsupported",
        /// The claim has a value in doubt, or no line to be compared with.
        NotChecked = "not-checked",
    }
}

/// How much attention a claim needs, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClaimMark {
    /// Nothing was found against the claim.
    Ok,
    /// A person should look at the claim.
    Doubt,
    /// The sources refute the claim, or its cited lines lack one of its values.
    Wrong,
}

/// Whether a source confirms what a claim says, beyond holding its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MeaningCheck {
    Confirmed,
    Contradicted,
    NotStated,
    NotChecked,
}

vocabulary! {
    /// What a person is told of a claim: its mark and its meaning in one word.
    ClaimRating in "standing" {
        Wrong = "wrong",
        Doubt = "doubt",
        Confirmed = "confirmed",
        Judged = "judged",
        ValuesMatch = "values_match",
        NotChecked = "not_checked",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Claim {
    /// The text without its citations, in Unicode normal form C.
    pub text: String,
    /// The page or the deliverable that makes the claim. Older records do not name the page.
    #[serde(default)]
    pub file: Option<String>,
    pub line: usize,
    pub status: ClaimStatus,
    pub findings: Vec<ClaimFinding>,
    /// The values and quotations, in order and never overlapping.
    pub values: Vec<ClaimValue>,
    pub citations: Vec<Citation>,
    /// Whether a judge has quoted words that state the claim. That clears none of the findings.
    #[serde(default, rename = "confirmed_by_judge")]
    pub is_confirmed_by_judge: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimValue {
    /// The value's bytes in the claim's text.
    pub range: Range<usize>,
    /// Whether the sources state the value, or it was recomputed from them.
    pub held: bool,
    /// The formula that the value was compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// What the sources give in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right: Option<String>,
}

impl ClaimValue {
    pub fn new(range: Range<usize>, held: bool) -> Self {
        Self {
            range,
            held,
            formula: None,
            right: None,
        }
    }
}

/// The JSON also has `mark`, `meaning` and `formula`, so that other programs need not derive them.
impl Serialize for Claim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = serializer.serialize_struct("Claim", 11)?;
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
        if self.is_confirmed_by_judge {
            record.serialize_field("confirmed_by_judge", &true)?;
        }
        record.end()
    }
}

impl Claim {
    /// Returns the most serious mark among the findings.
    pub fn mark(&self) -> ClaimMark {
        let mut mark = ClaimMark::Ok;
        for finding in &self.findings {
            // A citation that leads nowhere casts no doubt on a claim that other lines bear out.
            let leads_nowhere =
                finding.is_unread() || matches!(finding, ClaimFinding::Unresolved { .. });
            if leads_nowhere && self.is_borne_out() {
                continue;
            }
            mark = mark.max(finding.mark());
        }
        mark
    }

    /// Names the claim in a decision's record.
    pub fn passage(&self) -> Passage {
        Passage::new(
            self.file.as_deref().unwrap_or_default(),
            self.line,
            &self.text,
        )
    }

    /// Says how each computed value was worked out, and then what was found against the claim.
    pub fn notes(&self) -> Vec<(Phrase, ClaimMark)> {
        let mut notes = Vec::new();
        for value in self.values.iter().filter(|value| value.held) {
            if let Some(formula) = &value.formula {
                let value = self.value_text(value);
                let note = say!("check.formula", value = value, formula = formula);
                notes.push((note, ClaimMark::Ok));
            }
        }
        for finding in &self.findings {
            notes.push((finding.phrase(), finding.mark()));
        }
        notes
    }

    /// Returns the mark of one value. A value that is not held and has no finding of its own gets
    /// the claim's mark, and at least a doubt.
    pub fn value_mark(&self, value: &ClaimValue) -> ClaimMark {
        if value.held {
            return ClaimMark::Ok;
        }
        let written = self.value_text(value);
        for finding in &self.findings {
            if let Some(claimed) = finding.claimed_value()
                && claimed.trim_matches(['“', '”']) == written
            {
                return finding.mark();
            }
        }
        self.mark().max(ClaimMark::Doubt)
    }

    /// Returns a value as the claim has it, without emphasis.
    pub fn value_text(&self, value: &ClaimValue) -> String {
        self.text
            .get(value.range.clone())
            .unwrap_or_default()
            .replace(['*', '`'], "")
    }

    pub fn meaning(&self) -> MeaningCheck {
        let is_refuted = self.findings.iter().any(ClaimFinding::refutes);
        let is_confirmed = self.status == ClaimStatus::Literal || self.is_confirmed_by_judge;
        match self.judge_doubt() {
            _ if is_refuted => MeaningCheck::Contradicted,
            Some(ClaimFinding::Contradicted(_)) => MeaningCheck::Contradicted,
            Some(_) => MeaningCheck::NotStated,
            None if is_confirmed && self.mark() == ClaimMark::Ok => MeaningCheck::Confirmed,
            None => MeaningCheck::NotChecked,
        }
    }

    /// Returns what the judge has found against the claim.
    pub fn judge_doubt(&self) -> Option<&ClaimFinding> {
        let mut findings = self.findings.iter();
        findings.find(|finding| finding.judge_rank().is_some())
    }

    /// Returns the formula of the first wrong result, or else of the first computed value.
    pub fn formula(&self) -> Option<&str> {
        let mut computed = self.values.iter().filter(|value| value.formula.is_some());
        let first_wrong = computed.clone().find(|value| !value.held);
        first_wrong.or_else(|| computed.next())?.formula.as_deref()
    }

    pub fn rating(&self) -> ClaimRating {
        match (self.mark(), self.status) {
            (ClaimMark::Wrong, _) => ClaimRating::Wrong,
            (ClaimMark::Doubt, _) => ClaimRating::Doubt,
            (ClaimMark::Ok, ClaimStatus::Literal) => ClaimRating::Confirmed,
            (ClaimMark::Ok, _) if self.is_confirmed_by_judge => ClaimRating::Judged,
            (ClaimMark::Ok, ClaimStatus::WordingOnly) if !self.values.is_empty() => {
                ClaimRating::ValuesMatch
            }
            (ClaimMark::Ok, _) => ClaimRating::NotChecked,
        }
    }

    /// Whether the lines bear the claim out and nothing was found against it.
    pub fn is_supported(&self) -> bool {
        self.mark() == ClaimMark::Ok && self.is_borne_out()
    }

    fn is_borne_out(&self) -> bool {
        matches!(self.status, ClaimStatus::Literal | ClaimStatus::WordingOnly)
    }

    /// Whether this is only a valid citation that came with no claim.
    pub fn is_citation_only(&self) -> bool {
        self.text.is_empty() && self.mark() == ClaimMark::Ok
    }
}

/// The ratings of some claims. Every place that counts claims uses this, so all word it alike.
#[derive(Clone, Debug, Default, PartialEq)]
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

    /// Returns one rating for all the claims, which is `Confirmed` only if each one is.
    pub fn overall_rating(&self) -> Option<ClaimRating> {
        let by_priority = [
            ClaimRating::Wrong,
            ClaimRating::Doubt,
            ClaimRating::ValuesMatch,
            ClaimRating::NotChecked,
            ClaimRating::Judged,
            ClaimRating::Confirmed,
        ];
        by_priority
            .into_iter()
            .find(|rating| self.0.contains(rating))
    }

    /// Returns a phrase such as "3 claims: 1 wrong · 2 confirmed", or `None` if there is no claim.
    pub fn phrase(&self) -> Option<Phrase> {
        let counts = ClaimRating::ALL
            .iter()
            .filter_map(|rating| self.count_phrase(*rating))
            .reduce(|all, next| say!("tally.and", all = all, next = next))?;
        Some(say!("tally.claims", n = self.0.len(), counts = counts))
    }

    /// Like [`Self::phrase`], in so few words that it fits a narrow line.
    pub fn short_phrase(&self) -> Option<Phrase> {
        let n = self.0.len();
        Some(match self.overall_rating()? {
            ClaimRating::Wrong | ClaimRating::Doubt => {
                let marked = [ClaimRating::Wrong, ClaimRating::Doubt];
                let counts = marked
                    .iter()
                    .filter_map(|rating| self.count_phrase(*rating));
                say!("tally.claims", n = n, counts = Phrase::list(counts))
            }
            ClaimRating::ValuesMatch => say!("tally.only_values"),
            ClaimRating::NotChecked => {
                let counts = say!("tally.not_checked", n = self.count(ClaimRating::NotChecked));
                say!("tally.claims", n = n, counts = counts)
            }
            ClaimRating::Judged | ClaimRating::Confirmed => say!("tally.all_confirmed", n = n),
        })
    }

    pub fn count(&self, rating: ClaimRating) -> usize {
        self.0.iter().filter(|other| **other == rating).count()
    }

    fn count_phrase(&self, rating: ClaimRating) -> Option<Phrase> {
        let count = self.count(rating);
        if count == 0 {
            return None;
        }
        Some(match rating {
            ClaimRating::Wrong => say!("tally.wrong", n = count),
            ClaimRating::Doubt => say!("tally.doubt", n = count),
            ClaimRating::Confirmed => say!("tally.confirmed", n = count),
            ClaimRating::Judged => say!("tally.judged", n = count),
            ClaimRating::ValuesMatch => say!("tally.values_match", n = count),
            ClaimRating::NotChecked => say!("tally.not_checked", n = count),
        })
    }
}
