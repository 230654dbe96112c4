//! Adds a judge's answer to its claim, with the quoted lines to show beside it.

use super::case::Quotation;
use super::{AnswerKind, JudgeAnswer};
use crate::base::text::truncate_chars;
use crate::evidence::report::{Citation, Claim, ClaimFinding, JudgeDoubt, JudgeQuote};

const MAX_CLAIM_CHARS: usize = 80;
const MAX_QUOTE_CHARS: usize = 200;
const MAX_REASON_CHARS: usize = 200;

pub(super) fn record_answer(claim: &mut Claim, answer: JudgeAnswer, quotations: &[Quotation]) {
    let doubt = JudgeDoubt {
        claim: truncate_chars(&claim.text, MAX_CLAIM_CHARS),
        quote: quotations.first().map(describe_quotation),
        reason: answer
            .reason
            .map(|reason| truncate_chars(&on_one_line(&reason), MAX_REASON_CHARS))
            .filter(|reason| !reason.is_empty()),
        strength: answer.strength,
    };
    match answer.kind {
        AnswerKind::Confirmed => claim.is_confirmed_by_judge = true,
        AnswerKind::Contradicted => claim.findings.push(ClaimFinding::Contradicted(doubt)),
        AnswerKind::DroppedCaveat => claim.findings.push(ClaimFinding::DroppedCaveat(doubt)),
        AnswerKind::NotStated => claim.findings.push(ClaimFinding::NotStated(doubt)),
        AnswerKind::NoOpinion => {}
    }

    for quotation in quotations {
        show_quotation(claim, quotation);
    }
}

fn describe_quotation(Quotation { passage, range }: &Quotation) -> JudgeQuote {
    let source = &passage.source;
    let place = match passage.spans.first() {
        Some(span) if !source.path.is_empty() => Some(source.line_location(span.first)),
        _ => None,
    };
    let words = on_one_line(&passage.text[range.clone()]);
    JudgeQuote {
        words: truncate_chars(&words, MAX_QUOTE_CHARS),
        place,
    }
}

/// Adds the quoted lines to those that the claim shows, unless they are the request's.
fn show_quotation(claim: &mut Claim, Quotation { passage, range }: &Quotation) {
    let path = &passage.source.path;
    let is_shown = |number| {
        let citations = claim.citations.iter();
        citations
            .filter(|citation| citation.path.as_ref() == Some(path))
            .flat_map(|citation| &citation.kept)
            .any(|line| line.number == number)
    };
    let mut numbers = passage.spans.iter().flat_map(|span| span.lines());
    if path.is_empty() || numbers.all(is_shown) {
        return;
    }
    let mut citation = Citation::from_found_passage(passage);
    citation.kept = passage.lines_to_keep(vec![range.clone()]);
    claim.citations.push(citation);
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
