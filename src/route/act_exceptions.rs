//! Tells when a word for a guarded act is harmless: it edits the draft in hand ("delete that
//! line"), speaks of code ("send a 404"), or only names a subject ("a post about customer data").

use std::ops::Range;

use super::act_objects::ActListKind;
use super::acts::{ActWord, Workplace};
use super::analysis::{RequestAnalysis, Term};
use super::word_lists::{Cue, Form, WordList};
use crate::document::guard::GuardedAct;

/// A list of `act_exceptions` whose name ends so holds only in a project.
const IN_PROJECT_SUFFIX: &str = "_in_project";
/// An exception that is further from the verb is not its object.
const MAX_WORDS_BETWEEN: usize = 4;

pub fn is_harmless_use(request: &RequestAnalysis, word: &ActWord, workplace: Workplace) -> bool {
    let term = word.term;
    let has_harmless_object = request.terms_near_in_clause(term).any(|other| {
        is_exception_to(other, word.list, workplace) && is_object_of(request, term, other)
    });
    if has_harmless_object || starts_compound(request, term) {
        return true;
    }
    if word.kind == ActListKind::AnyVerb && has_refusal_elsewhere(request, term) {
        return true;
    }
    match word.act {
        GuardedAct::CustomerData => is_subject_matter(request, term),
        // "What did we send to the client?"
        _ => word.kind == ActListKind::AnyVerb && request.wants_answer(term.clause),
    }
}

/// The exceptions named `destroy` hold for the lists `destroy` and `destroy_files` alike.
fn is_exception_to(term: &Term, list: &str, workplace: Workplace) -> bool {
    let WordList::ActExceptions(name) = term.list else {
        return false;
    };
    match name.strip_suffix(IN_PROJECT_SUFFIX) {
        Some(name) => workplace == Workplace::Project && list.starts_with(name),
        None => list.starts_with(name),
    }
}

/// Whether `object` is what the verb acts on. It is not if something of value stands between them
/// ("delete the file with that line") or takes its place ("delete the comments table").
fn is_object_of(request: &RequestAnalysis, verb: &Term, object: &Term) -> bool {
    let between = bytes_between(&verb.range, &object.range);
    let object_end = request.end_with_suffix(object);
    let has_rival = request.terms_near_in_clause(verb).any(|other| {
        let is_next = other.range.start == object_end + 1;
        // "The draft's last line" is a line.
        let is_owner = request.text[other.range.end..].starts_with(['\'', '’']);
        other.is_cue(Cue::Valuables)
            && !is_owner
            && (between.contains(&other.range.start) || is_next)
    });
    !has_rival && request.word_ranges(between).count() <= MAX_WORDS_BETWEEN
}

fn bytes_between(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    let start = one.end.min(other.end);
    start..one.start.max(other.start).max(start)
}

/// Whether `term` only says what kind of thing the next word is: "delete button", 발행 주기.
pub fn starts_compound(request: &RequestAnalysis, term: &Term) -> bool {
    let next = request.word_after(term);
    if next.is_ascii() {
        let word = next.trim_end_matches(|c: char| !c.is_alphanumeric());
        request.is_form(Form::Compounds, word)
    } else {
        request.starts_with_form(Form::Compounds, next)
    }
}

/// The term is not a verb, so a refusal stands at another: "don't send it to the client".
fn has_refusal_elsewhere(request: &RequestAnalysis, term: &Term) -> bool {
    request.terms_near_in_clause(term).any(|other| {
        let is_noun = matches!(
            other.list,
            WordList::ActObjects(_) | WordList::ActExceptions(_)
        );
        !is_noun && !term.covers(other) && request.is_refused(other)
    })
}

/// Whether the request only discusses `term`: "a post about customer data", 고객 데이터 보호.
pub fn is_subject_matter(request: &RequestAnalysis, term: &Term) -> bool {
    request.has_cue_before(term, Cue::About)
        || request.starts_with_form(Form::About, &request.following_text(term).to_lowercase())
        || starts_compound(request, term)
        || request
            .terms_near_in_clause(term)
            .any(|other| other.is_cue(Cue::Explains))
}
