//! Puts the outcome of one value into the words of the record.

use crate::base::text::truncate_chars;
use crate::evidence::reading::{Fact, TextCache, TextSpan};
use crate::evidence::report::{ClaimFinding, ClaimValue, SourceLocation};
use crate::evidence::verify::ValueOutcome;
use crate::evidence::verify::matching::MatchKind;

/// A finding quotes this many characters of a value.
pub const MAX_QUOTED_CHARS: usize = 120;

/// What there is to say of one value.
pub struct ValueRecord {
    pub value: ClaimValue,
    pub finding: Option<ClaimFinding>,
    /// The source's bytes that bear on it.
    pub spots: Vec<TextSpan>,
}

fn place(fact: &Fact, library: &TextCache) -> Option<SourceLocation> {
    let text = library
        .get(fact.span.text_id)
        .filter(|text| !text.source.path.is_empty())?;
    Some(SourceLocation {
        path: text.source.path.clone(),
        line: fact.span.line,
    })
}

/// The source's value as the claim would have to write it.
fn as_claimed(claimed: &Fact, source: &Fact) -> String {
    match claimed.quantity.zip(source.quantity) {
        Some((own, other)) if claimed.is_scaled_by_heading || source.is_scaled_by_heading => {
            let is_copied_digits = own.scale == 1.0 && !own.measure.is_money();
            own.format_like(
                &claimed.literal,
                if is_copied_digits {
                    other.unscaled_number()
                } else {
                    other.in_unit_of(&own)
                },
            )
        }
        _ => truncate_chars(&source.literal, MAX_QUOTED_CHARS),
    }
}

/// None for a value that needs no source. A `cited` claim is told of a unit or a year that its lines lack. A value
/// that no source has gives [`Finding::Unsourced`], which the caller may make stricter.
pub fn record_value_outcome(
    fact: &Fact,
    outcome: ValueOutcome,
    cited: bool,
    library: &TextCache,
) -> Option<ValueRecord> {
    let value = truncate_chars(&fact.literal, MAX_QUOTED_CHARS);
    let held = outcome.is_accepted();
    let mut record = ClaimValue {
        range: fact.span.range.clone(),
        held,
        formula: None,
        right: None,
    };
    let differs = |rival: &Fact, sure: bool| ClaimFinding::Differs {
        value: value.clone(),
        right: as_claimed(fact, rival),
        place: place(rival, library),
        sure,
    };
    let (finding, spots) = match outcome {
        ValueOutcome::Skipped => return None,
        ValueOutcome::Stated { fact: source, how } => {
            let finding = match how {
                MatchKind::NoUnit | MatchKind::NoScale if cited => {
                    Some(ClaimFinding::NoUnit { value })
                }
                MatchKind::DateApart if cited => Some(ClaimFinding::DateApart { value }),
                MatchKind::ScaleLeftOut => Some(ClaimFinding::NoScale { value }),
                MatchKind::OtherScale | MatchKind::OtherSign => {
                    record.held = false;
                    Some(differs(&source, false))
                }
                _ => None,
            };
            (finding, vec![source.span.clone()])
        }
        ValueOutcome::Computed(calculation) => {
            record.formula = Some(calculation.formula.clone());
            record.held = !calculation.is_reversed;
            let finding = ClaimFinding::Reversed {
                value,
                formula: calculation.formula,
            };
            (
                if calculation.is_reversed {
                    Some(finding)
                } else {
                    None
                },
                calculation.operand_spans,
            )
        }
        ValueOutcome::Misplaced { found, rival, sure } => {
            let finding = ClaimFinding::Misplaced {
                value,
                owner: found
                    .cell
                    .as_ref()
                    .map(|cell| cell.title.clone())
                    .filter(|title| !title.is_empty()),
                found: place(&found, library),
                right: as_claimed(fact, &rival),
                place: place(&rival, library),
                sure,
            };
            (Some(finding), vec![rival.span.clone(), found.span.clone()])
        }
        ValueOutcome::Unrelated(found) => (
            Some(ClaimFinding::Unrelated {
                value,
                found: place(&found, library),
            }),
            vec![found.span.clone()],
        ),
        ValueOutcome::Differs { rival, sure } => {
            (Some(differs(&rival, sure)), vec![rival.span.clone()])
        }
        ValueOutcome::Miscalculated { calculation, sure } => {
            let right = fact
                .quantity
                .map(|own| own.format_like(&fact.literal, calculation.result))
                .unwrap_or_default();
            record.formula = Some(calculation.formula.clone());
            (
                Some(ClaimFinding::Miscalculated {
                    value,
                    right,
                    formula: calculation.formula,
                    sure,
                }),
                calculation.operand_spans,
            )
        }
        ValueOutcome::NotRecomputed => (Some(ClaimFinding::NotRecomputed { value }), Vec::new()),
        ValueOutcome::Absent => (Some(ClaimFinding::Unsourced { value }), Vec::new()),
    };
    record.right = finding
        .as_ref()
        .and_then(ClaimFinding::correct_value)
        .map(str::to_owned);
    Some(ValueRecord {
        value: record,
        finding,
        spots,
    })
}
