//! Translates the verifier's outcome for one value into the report's terms.

use super::MAX_QUOTED_CHARS;
use crate::base::text::truncate_chars;
use crate::evidence::reading::{Fact, TextCache, TextSpan};
use crate::evidence::report::{ClaimFinding, ClaimValue, SourceLocation};
use crate::evidence::verify::ValueOutcome;
use crate::evidence::verify::correction::format_correction;
use crate::evidence::verify::matching::MatchKind;

/// What the report says about one value.
pub struct ValueRecord {
    pub value: ClaimValue,
    pub finding: Option<ClaimFinding>,
    /// The places in the sources that bear on the value.
    pub source_spans: Vec<TextSpan>,
}

impl ValueRecord {
    /// Returns `None` for a value that needs no source. A value that no source has gets
    /// [`ClaimFinding::Unsourced`], which the caller may replace with a stricter finding.
    pub fn from_outcome(
        fact: &Fact,
        outcome: ValueOutcome,
        is_cited: bool,
        texts: &TextCache,
    ) -> Option<Self> {
        if matches!(outcome, ValueOutcome::Skipped) {
            return None;
        }
        let finding = finding_for(fact, &outcome, is_cited, texts);
        // Unlike the verifier, the report rejects a value with the wrong scale, sign or direction.
        let is_disputed = matches!(
            finding,
            Some(ClaimFinding::Differs { .. } | ClaimFinding::Reversed { .. })
        );
        let mut value = ClaimValue::new(
            fact.span.range.clone(),
            outcome.is_accepted() && !is_disputed,
        );
        value.right = finding
            .as_ref()
            .and_then(ClaimFinding::correct_value)
            .map(str::to_owned);

        let source_spans = match outcome {
            ValueOutcome::Computed(calculation)
            | ValueOutcome::Miscalculated { calculation, .. } => {
                value.formula = Some(calculation.formula);
                calculation.operand_spans
            }
            ValueOutcome::Stated { fact: source, .. }
            | ValueOutcome::Unrelated(source)
            | ValueOutcome::Differs { rival: source, .. }
            | ValueOutcome::Distorted { rival: source, .. } => vec![source.span.clone()],
            ValueOutcome::Misplaced { found, rival, .. } => {
                vec![rival.span.clone(), found.span.clone()]
            }
            ValueOutcome::Skipped | ValueOutcome::NotRecomputed | ValueOutcome::Absent => {
                Vec::new()
            }
        };
        Some(Self {
            value,
            finding,
            source_spans,
        })
    }
}

/// Only a claim that `is_cited` is warned about a unit or a year that its lines lack.
fn finding_for(
    fact: &Fact,
    outcome: &ValueOutcome,
    is_cited: bool,
    texts: &TextCache,
) -> Option<ClaimFinding> {
    let value = truncate_chars(&fact.literal, MAX_QUOTED_CHARS);
    let finding = match outcome {
        ValueOutcome::Stated { fact: source, how } => match how {
            MatchKind::NoUnit | MatchKind::NoScale if is_cited => ClaimFinding::NoUnit { value },
            MatchKind::DateApart if is_cited => ClaimFinding::DateApart { value },
            MatchKind::ScaleLeftOut => ClaimFinding::NoScale { value },
            MatchKind::OtherScale | MatchKind::OtherSign => ClaimFinding::Differs {
                value,
                right: format_like_claim(source, fact),
                place: location_of(source, texts),
                sure: false,
            },
            _ => return None,
        },
        ValueOutcome::Computed(calculation) if calculation.is_reversed => ClaimFinding::Reversed {
            value,
            formula: calculation.formula.clone(),
        },
        ValueOutcome::Computed(_) | ValueOutcome::Skipped => return None,
        ValueOutcome::Misplaced { found, rival, sure } => ClaimFinding::Misplaced {
            value,
            owner: cell_title(found),
            found: location_of(found, texts),
            right: format_like_claim(rival, fact),
            place: location_of(rival, texts),
            sure: *sure,
        },
        ValueOutcome::Unrelated(found) => ClaimFinding::Unrelated {
            value,
            found: location_of(found, texts),
        },
        ValueOutcome::Differs { rival, sure } | ValueOutcome::Distorted { rival, sure } => {
            ClaimFinding::Differs {
                value,
                right: format_like_claim(rival, fact),
                place: location_of(rival, texts),
                sure: *sure,
            }
        }
        ValueOutcome::Miscalculated { calculation, sure } => ClaimFinding::Miscalculated {
            value,
            right: match fact.quantity {
                Some(quantity) => format_correction(&quantity, &fact.literal, calculation.result),
                None => String::new(),
            },
            formula: calculation.formula.clone(),
            sure: *sure,
        },
        ValueOutcome::NotRecomputed => ClaimFinding::NotRecomputed { value },
        ValueOutcome::Absent => ClaimFinding::Unsourced { value },
    };
    // A finding that offers the claim's own value would give the writer nothing to change.
    if let Some(right) = finding.correct_value()
        && right == fact.literal
    {
        return Some(ClaimFinding::NotRecomputed {
            value: right.to_owned(),
        });
    }
    Some(finding)
}

/// Returns `None` for a fact of the request, which has no path.
fn location_of(fact: &Fact, texts: &TextCache) -> Option<SourceLocation> {
    let source = &texts.get(fact.span.text_id)?.source;
    if source.path.is_empty() {
        return None;
    }
    Some(source.location(fact.span.line, fact.span.range.start))
}

/// Returns the names of the row and column that `fact` is in, if it has any.
fn cell_title(fact: &Fact) -> Option<String> {
    let title = &fact.cell.as_ref()?.title;
    if title.is_empty() {
        None
    } else {
        Some(title.clone())
    }
}

/// Returns the source's value as the claim would have to write it. The two differ where a table's
/// heading gives one of them its scale.
fn format_like_claim(source: &Fact, claimed: &Fact) -> String {
    if (claimed.is_scaled_by_heading || source.is_scaled_by_heading)
        && let Some(claimed_quantity) = claimed.quantity
        && let Some(source_quantity) = source.quantity
    {
        let copies_bare_digits =
            claimed_quantity.scale == 1.0 && !claimed_quantity.measure.is_money();
        let number = if copies_bare_digits {
            source_quantity.unscaled_number()
        } else {
            source_quantity.in_unit_of(&claimed_quantity)
        };
        return format_correction(&claimed_quantity, &claimed.literal, number);
    }
    truncate_chars(&source.literal, MAX_QUOTED_CHARS)
}
