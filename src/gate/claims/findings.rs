//! Puts the outcome of one value into the words of the record.

use crate::gate::matching::Match;
use crate::gate::reading::{Fact, Library, Spot};
use crate::gate::report::{ClaimValue, Finding, Place};
use crate::gate::verify::Outcome;
use crate::model::text::shorten;

/// A finding quotes this many characters of a value.
pub const SHOWN_CHARS: usize = 120;

/// What there is to say of one value.
pub struct Said {
    pub value: ClaimValue,
    pub finding: Option<Finding>,
    /// The source's bytes that bear on it.
    pub spots: Vec<Spot>,
}

fn place(fact: &Fact, library: &Library) -> Option<Place> {
    let text = library.get(fact.spot.text).filter(|text| !text.source.path.is_empty())?;
    Some(Place { path: text.source.path.clone(), line: fact.spot.line })
}

/// The source's value as the claim would have to write it.
fn as_claimed(claimed: &Fact, source: &Fact) -> String {
    match claimed.quantity.zip(source.quantity) {
        Some((own, other)) if claimed.scaled_by_heading || source.scaled_by_heading => {
            let is_copied_digits = own.scale == 1.0 && !own.measure.is_money();
            own.respell(&claimed.written, if is_copied_digits { other.digits() } else { other.in_unit_of(&own) })
        }
        _ => shorten(&source.written, SHOWN_CHARS),
    }
}

/// None for a value that needs no source. A `cited` claim is told of a unit or a year that its lines lack. A value
/// that no source has gives [`Finding::Unsourced`], which the caller may make stricter.
pub fn say(fact: &Fact, outcome: Outcome, cited: bool, library: &Library) -> Option<Said> {
    let value = shorten(&fact.written, SHOWN_CHARS);
    let held = outcome.is_settled();
    let mut record = ClaimValue { range: fact.spot.range.clone(), held, formula: None, right: None };
    let differs = |rival: &Fact, sure: bool| Finding::Differs {
        value: value.clone(),
        right: as_claimed(fact, rival),
        place: place(rival, library),
        sure,
    };
    let (finding, spots) = match outcome {
        Outcome::Skipped => return None,
        Outcome::Stated { fact: source, how } => {
            let finding = match how {
                Match::NoUnit | Match::NoScale if cited => Some(Finding::NoUnit { value }),
                Match::DateApart if cited => Some(Finding::DateApart { value }),
                Match::ScaleLeftOut => Some(Finding::NoScale { value }),
                Match::OtherScale | Match::OtherSign => {
                    record.held = false;
                    Some(differs(&source, false))
                }
                _ => None,
            };
            (finding, vec![source.spot.clone()])
        }
        Outcome::Computed(calculation) => {
            record.formula = Some(calculation.formula.clone());
            record.held = !calculation.reversed;
            let finding = Finding::Reversed { value, formula: calculation.formula };
            (if calculation.reversed { Some(finding) } else { None }, calculation.spots)
        }
        Outcome::Misplaced { found, rival, sure } => {
            let finding = Finding::Misplaced {
                value,
                owner: found.cell.as_ref().map(|cell| cell.title.clone()).filter(|title| !title.is_empty()),
                found: place(&found, library),
                right: as_claimed(fact, &rival),
                place: place(&rival, library),
                sure,
            };
            (Some(finding), vec![rival.spot.clone(), found.spot.clone()])
        }
        Outcome::Unrelated(found) => {
            (Some(Finding::Unrelated { value, found: place(&found, library) }), vec![found.spot.clone()])
        }
        Outcome::Differs { rival, sure } => (Some(differs(&rival, sure)), vec![rival.spot.clone()]),
        Outcome::Miscalculated { calculation, sure } => {
            let right = fact.quantity.map(|own| own.respell(&fact.written, calculation.number)).unwrap_or_default();
            record.formula = Some(calculation.formula.clone());
            (Some(Finding::Miscalculated { value, right, formula: calculation.formula, sure }), calculation.spots)
        }
        Outcome::NotRecomputed => (Some(Finding::NotRecomputed { value }), Vec::new()),
        Outcome::Absent => (Some(Finding::Unsourced { value }), Vec::new()),
    };
    record.right = finding.as_ref().and_then(Finding::right).map(str::to_owned);
    Some(Said { value: record, finding, spots })
}
