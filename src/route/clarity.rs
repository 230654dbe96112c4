//! Whether a request to a project with guarded capabilities is known to want none of them.
//!
//! No word list holds every way to say "stop the bot", so the burden lies the other way: each clause
//! must be shown to be harmless, and one that cannot be placed could mean anything.

use std::ops::Range;

use super::intent::{CapabilityMatch, CapabilityOwner};
use super::matches::{
    CONFIGURED_TERMS, MatchedTerm, NOUNS_TABLE, RequestAnalysis, VERBS_TABLE, WORK_TABLE,
};
use crate::base::text::is_hangul;

#[derive(PartialEq)]
enum ClauseSafety {
    /// A question, an unguarded capability or a refusal.
    Harmless,
    /// It asks for nothing by itself: a greeting, or one of a list of nouns.
    Neutral,
    Unknown,
}

pub fn is_clearly_unguarded(
    reading: &RequestAnalysis,
    owner: &CapabilityOwner,
    fits: &[CapabilityMatch],
) -> bool {
    // Where even reading is guarded, a question is clear only if it names something that is not.
    if fits.iter().any(|fit| fit.is_guarded && fit.is_read_only)
        && fits
            .iter()
            .all(|fit| fit.is_guarded || fit.order_terms.is_empty())
    {
        return false;
    }
    let all: Vec<_> = (0..reading.clauses.len())
        .map(|clause| clarity(reading, owner, fits, clause))
        .collect();
    all.contains(&ClauseSafety::Harmless) && !all.contains(&ClauseSafety::Unknown)
}

fn clarity(
    reading: &RequestAnalysis,
    owner: &CapabilityOwner,
    fits: &[CapabilityMatch],
    clause: usize,
) -> ClauseSafety {
    let marks = reading.terms_in_clause(clause);
    let open = fits.iter().filter(|fit| !fit.is_guarded);
    let orders = open
        .clone()
        .filter(|fit| !fit.is_read_only)
        .flat_map(|fit| &fit.order_terms);
    let allowed: Vec<_> = orders.filter(|mark| mark.clause == clause).collect();
    let mut verbs = marks
        .iter()
        .filter(|mark| mark.list.0 == VERBS_TABLE && !reading.is_also_cue(mark, "reads"));
    let explained = |verb: &MatchedTerm| {
        owner.name_contains_verb(reading, verb)
            || allowed.iter().any(|order| order.covers(verb))
            || (!allowed.is_empty() && reading.is_also_cue(verb, "do"))
    };
    if verbs
        .clone()
        .any(|verb| !explained(verb) && reading.is_ordered(verb))
    {
        return ClauseSafety::Unknown;
    }

    let words: Vec<_> = reading
        .word_ranges(reading.clauses[clause].range.clone())
        .collect();
    let korean_verb = words
        .last()
        .filter(|word| reading.text[(*word).clone()].ends_with(is_hangul));
    // The verb that governs must be a known one: in 빌드 스토어에 던져줘 it is not the build.
    let leads = |mark: &MatchedTerm| match korean_verb {
        Some(last) => touches(mark, last),
        None => {
            let verb = matches!(mark.list.0, VERBS_TABLE | WORK_TABLE)
                || mark.list == CONFIGURED_TERMS
                || mark.is_cue("do")
                || mark.is_cue("refusals");
            verb && reading.starts_clause(mark)
        }
    };
    // "Build for production" names a part of a guarded capability, and nothing outweighs it.
    let detailed =
        |fit: &CapabilityMatch| fit.detail_terms.iter().any(|mark| mark.clause == clause);
    let risky = fits.iter().any(|fit| fit.is_guarded && detailed(fit))
        && !open
            .clone()
            .any(|fit| !fit.order_terms.is_empty() && detailed(fit));
    let refused = verbs.any(|verb| reading.is_refused(verb))
        && !marks
            .iter()
            .any(|mark| mark.is_cue("do") && reading.is_ordered(mark));
    let only_nouns = words.iter().all(|word| {
        reading.text[word.clone()].starts_with(|c: char| c.is_ascii_digit())
            || marks
                .iter()
                .any(|mark| touches(mark, word) && is_inert(mark))
    });
    let looked_up = only_nouns
        && (reading.clauses[clause].has_question_mark
            || marks.iter().any(|mark| mark.is_cue("topics")));
    let known = (refused || (!allowed.is_empty() && !risky)) && marks.iter().any(leads);
    if known || looked_up || reading.wants_answer(clause) {
        ClauseSafety::Harmless
    } else if only_nouns
        || korean_verb
            .is_some_and(|last| reading.is_form("set_asides", &reading.text[last.clone()]))
    {
        ClauseSafety::Neutral
    } else {
        ClauseSafety::Unknown
    }
}

fn touches(mark: &MatchedTerm, word: &Range<usize>) -> bool {
    mark.range.start < word.end && word.start < mark.range.end
}

fn is_inert(mark: &MatchedTerm) -> bool {
    mark.list == CONFIGURED_TERMS
        || mark.list.0 == NOUNS_TABLE
        || ["topics", "fillers", "openers"]
            .iter()
            .any(|cue| mark.is_cue(cue))
}
