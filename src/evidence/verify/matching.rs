//! Tests whether a value of a source is the value that a claim states, whatever the two say it is
//! the value of.
//!
//! A [`ValueMatcher`] first compares match keys, which make "$1.2M" equal to "1.2 million dollars".
//! Where the keys differ it compares the numbers, and allows for rounding, for a scale that one
//! side leaves out, and for a missing minus.

use crate::base::text::to_nfc;
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::{Cue, Exactness, Fact, FactKind, Measure, ParsedLine, Quantity};
use crate::evidence::values::key::{MatchDoubt, MatchKey, MatchRule};
use crate::evidence::values::{PartialDate, ScannedValue, ValueCertainty};

/// The scales that notes leave out, as in "budget 300" for 300 thousand.
pub(super) const UNWRITTEN_SCALES: [f64; 5] = [1e3, 1e4, 1e6, 1e8, 1e9];

/// The doubt of a rule by which a source's "-8%" holds a claim's "8%".
const CLAIM_OMITS_MINUS: Option<MatchDoubt> = Some(MatchDoubt::OppositeSign { negative: false });
/// The doubt of a rule by which a source's "8%" holds a claim's "-8%".
const SOURCE_OMITS_MINUS: Option<MatchDoubt> = Some(MatchDoubt::OppositeSign { negative: true });

/// How a source holds a value. The better way comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    Exact,
    /// The source has the date, with its year or month elsewhere: "July 3" under the title "2026".
    DateApart,
    /// The source has the number with no unit: "500" for "$500".
    NoUnit,
    /// The claim rounds the source's number: "about 4,100" for 4,080.
    Rounded,
    /// The source has the digits with no scale: "300" for "300 thousand".
    NoScale,
    /// The claim repeats a cell as it stands, without its table's scale: "$1,200" for "$1,200" in
    /// millions.
    ScaleLeftOut,
    /// The claim gives the digits of a cell a unit in which they mean another amount: "$1,200" for
    /// "1,200" in millions.
    OtherScale,
    /// The source has the figure in brackets, which makes it negative: "(120)" for "120".
    OtherSign,
}

impl MatchKind {
    /// Whether the value might match by chance, so that the words must agree as well.
    pub(super) fn is_loose(self) -> bool {
        matches!(self, Self::Rounded | Self::NoScale)
    }
}

/// A value of a claim, with the ways in which a source can hold it.
pub struct ValueMatcher<'a> {
    claimed: &'a Fact,
    scope: &'a EvidenceScope,
    /// The rules without a doubt come first.
    rules: Vec<MatchRule>,
    /// Whether the claim speaks of a fall or a loss. "Fell 8%" is held by -8%, and "grew 8%" is
    /// not.
    may_omit_minus: bool,
}

impl<'a> ValueMatcher<'a> {
    pub fn new(claimed: &'a Fact, claim: &ParsedLine, scope: &'a EvidenceScope) -> Self {
        let may_omit_minus = claimed.kind == FactKind::Amount
            && speaks_of_fall(claim)
            && !claimed.literal.starts_with('+');

        // A reading that is only a hint counts if the value has no better one.
        let mut rules: Vec<MatchRule> = claimed
            .values
            .iter()
            .filter(|value| value.certainty != ValueCertainty::Hint || !claimed.needs_source())
            .flat_map(ScannedValue::match_rules)
            .collect();
        if !may_omit_minus {
            rules.retain(|rule| rule.doubt != CLAIM_OMITS_MINUS);
        }
        // "7 in 10" is read as a pair of numbers, but is not the tenth of July.
        if claimed.values.len() <= 1 && is_percent(claimed) {
            rules.retain(|rule| !matches!(rule.key, MatchKey::DateContaining(_)));
        }
        rules.sort_by_key(|rule| rule.doubt.is_some());

        Self {
            claimed,
            scope,
            rules,
            may_omit_minus,
        }
    }

    /// Returns the keys that each hold this value, with no second key and no doubt.
    pub fn sufficient_keys(&self) -> Vec<MatchKey> {
        self.rules
            .iter()
            .filter(|rule| rule.second_key.is_none())
            .filter(|rule| rule.doubt.is_none() || rule.doubt == CLAIM_OMITS_MINUS)
            .map(|rule| rule.key.clone())
            .collect()
    }

    /// Returns how `fact`, which stands on `line`, holds the value, or None if it does not.
    pub fn match_fact(&self, fact: &Fact, line: &ParsedLine) -> Option<MatchKind> {
        let key_match = self.match_by_key(fact, line);
        let (Some(claimed), Some(source)) = (self.claimed.quantity, fact.quantity) else {
            return key_match.or_else(|| self.match_by_relative_year(fact, line));
        };
        if key_match.is_none() {
            return self.match_by_number(fact, line, &claimed, &source);
        }

        // The digits match, but a table's heading may make them another amount.
        let number = source.in_unit_of(&claimed);
        let scales_differ = (self.claimed.is_scaled_by_heading || fact.is_scaled_by_heading)
            && has_known_scale(self.claimed, &claimed)
            && has_known_scale(fact, &source)
            && !claimed.is_exactly(number)
            && !claimed.is_exactly(-number);
        if !scales_differ {
            return key_match;
        }
        if claimed.scale == 1.0 && is_written_with_unit(fact) {
            Some(MatchKind::ScaleLeftOut)
        } else if self.claimed.is_described_as_computed() {
            // A total may have the digits of some cell by chance.
            None
        } else {
            Some(MatchKind::OtherScale)
        }
    }

    fn match_by_key(&self, fact: &Fact, line: &ParsedLine) -> Option<MatchKind> {
        let rule = self.rules.iter().find(|rule| {
            let second_key = rule.second_key.as_ref();
            fact.match_keys.contains(&rule.key)
                && second_key.is_none_or(|key| self.has_second_key(key, fact, line))
                && (rule.doubt != SOURCE_OMITS_MINUS || speaks_of_fall(line))
        })?;
        match rule.doubt {
            Some(MatchDoubt::NoUnit) if self.is_share_for_other_unit(fact) => None,
            Some(MatchDoubt::NoUnit) => Some(MatchKind::NoUnit),
            Some(MatchDoubt::SplitDate) => Some(MatchKind::DateApart),
            Some(MatchDoubt::OppositeSign { .. }) | None => Some(MatchKind::Exact),
        }
    }

    /// Whether the sources have the part of the value that `fact` lacks, such as the "%" of a
    /// heading for a bare "18".
    fn has_second_key(&self, key: &MatchKey, fact: &Fact, line: &ParsedLine) -> bool {
        let mut line_facts = line.facts.iter();
        match key {
            // Where a line writes its own percent signs, a bare number is a share only in notes
            // such as "North 18%, South 12". A sign elsewhere in the sources says nothing of it.
            MatchKey::StandaloneUnit(_) if line.cells.is_empty() && has_share(line) => {
                fact.label_terms.total_weight() > 0.0 && !line.is_sentence()
            }
            MatchKey::StandaloneUnit(_) if !self.scope.is_cited => {
                line_facts.any(|other| other.match_keys.contains(key))
            }
            MatchKey::StandaloneScale(_) if fact.is_scaled_by_heading => false,
            _ => self.scope.has_key(key),
        }
    }

    /// Whether `fact` is a share where the claim has another unit. An "18" under the heading "%"
    /// holds "18", but not "$18".
    fn is_share_for_other_unit(&self, fact: &Fact) -> bool {
        let (Some(claimed), Some(source)) = (self.claimed.quantity, fact.quantity) else {
            return false;
        };
        source.measure.is_share()
            && claimed.measure != Measure::Unitless
            && !claimed.measure.is_share()
    }

    /// Matches "February 2026" with "next February" or "내년 2월" in a text of 2025.
    fn match_by_relative_year(&self, fact: &Fact, line: &ParsedLine) -> Option<MatchKind> {
        let claimed = self.claimed.as_period();
        let source = fact.as_period();
        let year = claimed.year?;
        let is_same_date = claimed.month.is_some()
            && claimed.month == source.month
            && (claimed.day.is_none() || claimed.day == source.day);
        if !is_same_date || source.year.is_some() {
            return None;
        }

        let is_next_year = line.cues.has(Cue::NextYear) && self.has_year(year.saturating_sub(1));
        if is_next_year || (line.cues.has(Cue::LastYear) && self.has_year(year + 1)) {
            Some(MatchKind::DateApart)
        } else {
            None
        }
    }

    fn has_year(&self, year: u32) -> bool {
        self.scope.has_key(&MatchKey::DateContaining(PartialDate {
            year: Some(year),
            ..PartialDate::default()
        }))
    }

    /// Matches two amounts whose keys differ, by a missing minus, by rounding, or by a scale that
    /// the source leaves out.
    fn match_by_number(
        &self,
        fact: &Fact,
        line: &ParsedLine,
        claimed: &Quantity,
        source: &Quantity,
    ) -> Option<MatchKind> {
        let mut readings = self.claimed.values.iter();
        if !fact.is_firm() || readings.any(|value| value.is_identifier()) {
            return None;
        }
        let mut number = self.in_claimed_unit(fact, claimed, source)?;
        if number < 0.0 && is_outflow(self.claimed, claimed, fact) {
            number = -number;
            if claimed.is_exactly(number) {
                return Some(MatchKind::Exact);
            }
        }
        if let Some(kind) = self.match_opposite_sign(fact, line, claimed, number) {
            return Some(kind);
        }

        if number < 0.0 && !claimed.has_sign && self.may_omit_minus {
            number = -number;
        }
        if is_fair_rounding(claimed, source, number) {
            return Some(MatchKind::Rounded);
        }

        let is_bare_figure =
            source.scale == 1.0 && (source.measure == Measure::Unitless || fact.cell.is_some());
        let omits_scale = is_bare_figure
            && UNWRITTEN_SCALES.contains(&claimed.scale)
            && claimed.is_exactly(number * claimed.scale)
            && !names_scale(line);
        if omits_scale {
            return Some(MatchKind::NoScale);
        }
        None
    }

    /// Returns the source's number in the claim's unit, such as 32 for a bare "0.32" where the
    /// claim has a percentage. Returns None if the two measure different things.
    fn in_claimed_unit(&self, fact: &Fact, claimed: &Quantity, source: &Quantity) -> Option<f64> {
        let is_fraction_of_one = source.measure == Measure::Unitless
            && source.precision < 1.0
            && source.number.abs() <= 1.0;
        match claimed.measure {
            Measure::Percent if is_fraction_of_one => Some(source.number * 100.0),
            Measure::Count(Some(_)) if !self.claimed.is_same_kind_as(fact) => None,
            measure if measure.is_compatible_with(source.measure) => {
                Some(source.in_unit_of(claimed))
            }
            _ => None,
        }
    }

    /// Matches a claim with `number`, the source's, if the two differ only in their signs.
    fn match_opposite_sign(
        &self,
        fact: &Fact,
        line: &ParsedLine,
        claimed: &Quantity,
        number: f64,
    ) -> Option<MatchKind> {
        if !claimed.is_exactly(-number) {
            return None;
        }
        if number < 0.0 && !claimed.has_sign {
            if self.may_omit_minus {
                return Some(MatchKind::NoUnit);
            }
            if fact.literal.contains('(') {
                return Some(MatchKind::OtherSign);
            }
        }

        // A discount is written "-50" in a table of the work, and "50 off" in the notes.
        let is_deduction_in_table = claimed.number < 0.0
            && self.claimed.cell.is_some()
            && (self.claimed.sentence_cues.has(Cue::Fall) || line.cues.has(Cue::Fall));
        if is_deduction_in_table {
            return Some(MatchKind::NoUnit);
        }
        None
    }
}

/// Whether `claimed` is a fair way to round `number`, which is `source` in the claim's unit.
fn is_fair_rounding(claimed: &Quantity, source: &Quantity, number: f64) -> bool {
    /// A number is halfway between two figures if it misses that by less than this share of a step.
    const TIE_TOLERANCE: f64 = 1e-6;

    // Rounding drops digits, so the claim must be less precise than its source.
    let is_coarser = claimed.round_precision * claimed.unit_size
        > source.precision * source.unit_size
        || claimed.is_exactly(number);
    // 99.95% does not round to 99.9%.
    let distance_from_tie = (number.abs() - claimed.number.abs() - claimed.precision / 2.0).abs();
    let rounds_tie_down = distance_from_tie < claimed.precision * TIE_TOLERANCE;
    // "100%" means all, which 99.6% is not.
    let means_all = claimed.measure == Measure::Percent
        && claimed.number == 100.0
        && claimed.exactness == Exactness::Exact;
    claimed.is_rounding_of(number) && is_coarser && !rounds_tie_down && !means_all
}

/// Whether `claimed` is the size of an expense or a payment, which accounts write as a negative
/// `source`: "interest expense was $4.8 million" for "(4,820)".
fn is_outflow(claimed: &Fact, quantity: &Quantity, source: &Fact) -> bool {
    // The word may stand by the sentence's first amount: "costs rose from $4M to $5M".
    let names_outflow = claimed.near_cues.has(Cue::Outflow)
        || (claimed.sentence_cues.has(Cue::Outflow) && source.sentence_cues.has(Cue::Outflow));
    let is_change =
        claimed.near_cues.has_any(&[Cue::Rise, Cue::Shift]) && claimed.change_end.is_none();
    names_outflow
        && !is_change
        && source.cell.is_some()
        && !quantity.has_sign
        && !quantity.measure.is_share()
        && !claimed.near_cues.has(Cue::NotOutflow)
        && !source.sentence_cues.has_any(&[Cue::NotOutflow, Cue::Shift])
}

fn speaks_of_fall(line: &ParsedLine) -> bool {
    if line.cues.has(Cue::Fall) {
        return true;
    }
    let text = to_nfc(&line.text).to_ascii_lowercase();
    VALUE_WORDS.falls.iter().any(|word| text.contains(word))
}

fn is_percent(fact: &Fact) -> bool {
    fact.quantity
        .is_some_and(|quantity| quantity.measure == Measure::Percent)
}

fn has_share(line: &ParsedLine) -> bool {
    line.facts.iter().any(|fact| fact.is_share_or_multiple())
}

/// Whether a heading, a word such as "million" or a currency fixes how large the amount is.
fn has_known_scale(fact: &Fact, quantity: &Quantity) -> bool {
    fact.is_scaled_by_heading || quantity.scale > 1.0 || quantity.measure.is_money()
}

/// Whether the figure has more than digits and punctuation, as "$1,200" has.
fn is_written_with_unit(fact: &Fact) -> bool {
    fact.literal
        .contains(|c: char| !c.is_ascii_digit() && !",.() -".contains(c))
}

/// Whether the line names a scale of its own, such as "in millions".
fn names_scale(line: &ParsedLine) -> bool {
    line.facts
        .iter()
        .flat_map(|fact| &fact.match_keys)
        .any(|key| matches!(key, MatchKey::StandaloneScale(_)))
}
