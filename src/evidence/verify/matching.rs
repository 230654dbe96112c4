//! Whether a value of a source is the value that a claim states, whatever the two say it is the value of.

use crate::base::text::to_nfc;
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::{Cue, Exactness, Fact, FactKind, Measure, ParsedLine, Quantity};
use crate::evidence::values::key::{MatchDoubt, MatchKey, MatchRule};
use crate::evidence::values::{PartialDate, ScannedValue, ValueCertainty};

/// The scales that notes leave out, as in "budget 300" for 300 thousand.
const UNWRITTEN_SCALES: [f64; 5] = [1e3, 1e4, 1e6, 1e8, 1e9];

/// How a source holds a value. The better way comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    Exact,
    /// The date is there, and its year or month elsewhere.
    DateApart,
    /// The number is there, with no unit.
    NoUnit,
    Rounded,
    /// The digits are there, with no scale.
    NoScale,
    /// The claim repeats a cell without the scale of its table.
    ScaleLeftOut,
    /// The claim gives the digits of a cell a unit in which they mean another amount.
    OtherScale,
    /// The source has the figure in brackets, which makes it negative.
    OtherSign,
}

/// A value of a claim, with the ways in which a source can hold it.
pub struct ValueMatcher<'a> {
    claimed: &'a Fact,
    scope: &'a EvidenceScope,
    ways: Vec<MatchRule>,
    /// Whether the claim speaks of a fall or a loss, so that it may leave a minus out.
    falls: bool,
}

impl MatchKind {
    /// Whether the value might match by chance, so that the words must agree as well.
    pub fn is_loose(self) -> bool {
        matches!(self, Self::Rounded | Self::NoScale)
    }
}

fn speaks_of_a_fall(line: &ParsedLine) -> bool {
    let text = to_nfc(&line.text).to_ascii_lowercase();
    line.cues.has(Cue::Fall) || VALUE_WORDS.falls.iter().any(|word| text.contains(word))
}

impl<'a> ValueMatcher<'a> {
    pub fn new(claimed: &'a Fact, claim: &ParsedLine, scope: &'a EvidenceScope) -> Self {
        let meant = claimed
            .values
            .iter()
            .filter(|value| value.certainty != ValueCertainty::Hint || !claimed.needs_source());
        let mut ways: Vec<MatchRule> = meant.flat_map(ScannedValue::match_rules).collect();
        // "Fell 8%" is held by -8%, and "grew 8%" is not.
        let falls = claimed.kind == FactKind::Amount
            && speaks_of_a_fall(claim)
            && !claimed.literal.starts_with('+');
        ways.retain(|way| falls || way.doubt != Some(MatchDoubt::OppositeSign { negative: false }));
        ways.retain(|way| {
            claimed.quantity.is_none()
                || claimed.values.len() > 1
                || !is_fraction_as_date(claimed, way)
        });
        ways.sort_by_key(|way| way.doubt.is_some());
        Self {
            claimed,
            scope,
            ways,
            falls,
        }
    }

    /// The keys that hold this value by themselves.
    pub fn sufficient_keys(&self) -> Vec<MatchKey> {
        let sure = |way: &&MatchRule| {
            way.second_key.is_none()
                && matches!(
                    way.doubt,
                    None | Some(MatchDoubt::OppositeSign { negative: false })
                )
        };
        self.ways
            .iter()
            .filter(sure)
            .map(|way| way.key.clone())
            .collect()
    }

    /// How `fact`, which stands on `line`, holds the value.
    pub fn match_fact(&self, fact: &Fact, line: &ParsedLine) -> Option<MatchKind> {
        let by_key = self.by_key(fact, line);
        let Some((own, other)) = self.claimed.quantity.zip(fact.quantity) else {
            return by_key.or_else(|| self.by_relative_year(fact, line));
        };
        let number = other.in_unit_of(&own);
        let states_scale = |fact: &Fact, quantity: Quantity| {
            fact.is_scaled_by_heading || quantity.scale > 1.0 || quantity.measure.is_money()
        };
        let both_scaled = states_scale(self.claimed, own) && states_scale(fact, other);
        let by_heading = self.claimed.is_scaled_by_heading || fact.is_scaled_by_heading;
        if by_key.is_some()
            && both_scaled
            && by_heading
            && !own.is_exactly(number)
            && !own.is_exactly(-number)
        {
            let repeats = own.scale == 1.0
                && fact
                    .literal
                    .contains(|c: char| !c.is_ascii_digit() && !",.() -".contains(c));
            // A total may have the digits of some cell by chance.
            if !repeats && self.claimed.is_described_as_computed() {
                return None;
            }
            return Some(if repeats {
                MatchKind::ScaleLeftOut
            } else {
                MatchKind::OtherScale
            });
        }
        by_key.or_else(|| self.by_size(fact, line, own, other))
    }

    fn by_key(&self, fact: &Fact, line: &ParsedLine) -> Option<MatchKind> {
        let also = |key: &MatchKey| match key {
            // A percent sign elsewhere in the sources says nothing of this number.
            MatchKey::StandaloneUnit(_)
                if line.cells.is_empty()
                    && line.facts.iter().any(|other| other.is_share_or_multiple()) =>
            {
                fact.label_terms.total_weight() > 0.0 && !line.is_sentence()
            }
            MatchKey::StandaloneUnit(_) if !self.scope.is_cited => line
                .facts
                .iter()
                .any(|other| other.match_keys.contains(key)),
            MatchKey::StandaloneScale(_) if fact.is_scaled_by_heading => false,
            _ => self.scope.has_key(key),
        };
        let holds = |way: &&MatchRule| {
            fact.match_keys.contains(&way.key)
                && way.second_key.as_ref().is_none_or(also)
                && (way.doubt != Some(MatchDoubt::OppositeSign { negative: true })
                    || speaks_of_a_fall(line))
        };
        let way = self.ways.iter().find(holds)?;
        // A number that a heading makes a share is held as written, but is no amount of money.
        let units_differ = self
            .claimed
            .quantity
            .zip(fact.quantity)
            .is_some_and(|(own, other)| {
                own.measure != Measure::Unitless
                    && other.measure.is_share()
                    && !own.measure.is_share()
            });
        match way.doubt {
            Some(MatchDoubt::NoUnit) if units_differ => None,
            Some(MatchDoubt::NoUnit) => Some(MatchKind::NoUnit),
            Some(MatchDoubt::SplitDate) => Some(MatchKind::DateApart),
            Some(MatchDoubt::OppositeSign { .. }) | None => Some(MatchKind::Exact),
        }
    }

    /// "February 2026" is held by "next February" or 내년 2월 in a text of 2025.
    fn by_relative_year(&self, fact: &Fact, line: &ParsedLine) -> Option<MatchKind> {
        let (own, other) = (self.claimed.as_period(), fact.as_period());
        let same_date = own.month.is_some()
            && own.month == other.month
            && own.day.is_none_or(|_| own.day == other.day);
        let year = own.year.filter(|_| same_date && other.year.is_none())?;
        let is_dated = |year: u32| {
            self.scope.has_key(&MatchKey::DateContaining(PartialDate {
                year: Some(year),
                ..PartialDate::default()
            }))
        };
        let is_next = line.cues.has(Cue::NextYear) && is_dated(year.saturating_sub(1));
        if is_next || line.cues.has(Cue::LastYear) && is_dated(year + 1) {
            Some(MatchKind::DateApart)
        } else {
            None
        }
    }

    /// Rounding, a scale that one side leaves out, and a figure in accounting brackets.
    fn by_size(
        &self,
        fact: &Fact,
        line: &ParsedLine,
        own: Quantity,
        other: Quantity,
    ) -> Option<MatchKind> {
        if !fact.is_firm()
            || self
                .claimed
                .values
                .iter()
                .any(|value| value.is_identifier())
        {
            return None;
        }
        let is_ratio = other.measure == Measure::Unitless
            && other.precision < 1.0
            && other.number.abs() <= 1.0;
        let number = match own.measure {
            Measure::Percent if is_ratio => other.number * 100.0,
            Measure::Count(Some(_)) if !self.claimed.is_same_kind_as(fact) => return None,
            _ if own.measure.is_compatible_with(other.measure) => other.in_unit_of(&own),
            _ => return None,
        };
        if number < 0.0 && !own.has_sign && own.is_exactly(-number) {
            if self.falls {
                return Some(MatchKind::NoUnit);
            }
            if fact.literal.contains('(') {
                return Some(MatchKind::OtherSign);
            }
        }
        // A deduction is written with a minus in a table, and without one in the notes.
        if own.number < 0.0
            && own.is_exactly(-number)
            && self.claimed.cell.is_some()
            && (self.claimed.sentence_cues.has(Cue::Fall) || line.cues.has(Cue::Fall))
        {
            return Some(MatchKind::NoUnit);
        }
        let falls = number < 0.0 && !own.has_sign && self.falls;
        let number = if falls { -number } else { number };
        // 99.95% is not 99.9%, and 99.6% is not all.
        let is_tie_down =
            (number.abs() - own.number.abs() - own.precision / 2.0).abs() < own.precision * 1e-6;
        let is_all = own.measure == Measure::Percent
            && own.number == 100.0
            && own.exactness == Exactness::Exact;
        let is_coarser = own.round_precision * own.unit_size > other.precision * other.unit_size
            || own.is_exactly(number);
        if own.is_rounding_of(number) && is_coarser && !is_tie_down && !is_all {
            return Some(MatchKind::Rounded);
        }
        let is_unscaled =
            other.scale == 1.0 && (other.measure == Measure::Unitless || fact.cell.is_some());
        let names_scale = || {
            line.facts
                .iter()
                .flat_map(|other| &other.match_keys)
                .any(|key| matches!(key, MatchKey::StandaloneScale(_)))
        };
        if is_unscaled
            && !names_scale()
            && UNWRITTEN_SCALES.contains(&own.scale)
            && own.is_exactly(number * own.scale)
        {
            return Some(MatchKind::NoScale);
        }
        None
    }
}

/// "7 in 10" is read as a pair of numbers, and is not the tenth of July.
fn is_fraction_as_date(claimed: &Fact, way: &MatchRule) -> bool {
    matches!(way.key, MatchKey::DateContaining(_))
        && claimed
            .quantity
            .is_some_and(|quantity| quantity.measure == Measure::Percent)
}
