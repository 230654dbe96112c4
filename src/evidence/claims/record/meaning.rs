//! Adds the findings that doubt what a claim means: a negation, an opposite or another name.

use super::{ClaimInProgress, MAX_QUOTED_CHARS};
use crate::base::text::truncate_chars;
use crate::evidence::reading::{ParsedLine, TextCache};
use crate::evidence::report::{ClaimFinding, SourceLocation};
use crate::evidence::verify::{PreparedClaim, name_binding, polarity};

pub(super) fn check_meaning(claim: &mut ClaimInProgress, texts: &TextCache) {
    if claim.statement.is_aside_or_code() || claim.statement.has_failed() {
        return;
    }
    let PreparedClaim { line, scope, .. } = claim.prepared;

    if let Some((old, new)) = polarity::find_backwards_change(line) {
        claim.add_finding(ClaimFinding::Backwards {
            from: old.literal.clone(),
            to: new.literal.clone(),
        });
    }

    if let Some(opposite) = polarity::find_opposite_clause(line, &scope.lines)
        && let Some(place) = location_of(opposite.line, texts)
    {
        let clause = &opposite.line.text[opposite.clause.range.clone()];
        let words = truncate_chars(
            clause.trim_matches(|c: char| !c.is_alphanumeric()),
            MAX_QUOTED_CHARS,
        );
        claim.add_finding(ClaimFinding::Opposite { words, place });
        claim.show_line(opposite.line);
    } else if let Some(mixup) = name_binding::find_name_mixup(line, &scope.lines)
        && let Some(place) = location_of(mixup.line, texts)
    {
        claim.add_finding(ClaimFinding::OtherName {
            name: mixup.claimed_name.to_owned(),
            other: mixup.source_name.to_owned(),
            place,
        });
        claim.show_line(mixup.line);
    }
}

fn location_of(line: &ParsedLine, texts: &TextCache) -> Option<SourceLocation> {
    Some(texts.get(line.text_id)?.source.line_location(line.number))
}
