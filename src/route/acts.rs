//! Finds the guarded acts that a request orders: sending, committing, using customers' data, paying
//! and destroying.
//!
//! Each list of the policy's table `acts` starts with its act's name, and works in one of three
//! ways:
//!
//! - Its verbs count alone: "delete" in `destroy`.
//! - Its verbs count only with an object from the `act_objects` list of the same name: "remove" in
//!   `destroy_files` needs a word such as "folder".
//! - Its name ends in `_any`, and its words count with any verb: "to the client" in `send_any`.

use super::analysis::{RequestAnalysis, Term};
use super::mood::VerbMood;
use super::word_lists::{ACT_OBJECTS_TABLE, Cue, Form, WordList};
use crate::base::text::{is_hangul, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::document::guard::{Guard, GuardedAct};

const ANY_VERB_SUFFIX: &str = "_any";
const MAX_QUOTE_CHARS: usize = 60;

/// Returns one guard for each act that is ordered, with the first words that order it.
pub fn find_act_guards(request: &RequestAnalysis) -> Vec<Guard> {
    let mut guards = Vec::new();
    for &act in GuardedAct::ALL {
        let mut terms = request.terms.iter();
        if let Some(words) = terms.find_map(|term| quote_order(request, act, term)) {
            guards.push(Guard::Act { act, words });
        }
    }
    guards
}

/// If `term` orders `act`, returns the request's words that do so, with any object.
fn quote_order(request: &RequestAnalysis, act: GuardedAct, term: &Term) -> Option<String> {
    let list = list_of_act(term, act)?;
    if is_part_of_longer_word(request, act, term) || !mood_counts(request.mood(term), act) {
        return None;
    }
    if list.ends_with(ANY_VERB_SUFFIX) && has_harmless_context(request, act, term) {
        return None;
    }

    let mut start = term.range.start;
    let mut end = request.end_with_suffix(term);
    let needs_object = !request.policy.word_list(ACT_OBJECTS_TABLE, list).is_empty();
    if needs_object {
        let object = request.terms_near(term).iter().find(|object| {
            object.list == WordList::ActObjects(list)
                && can_be_object_of(request, act, term, object)
                && !request.is_refused(object)
        })?;
        start = start.min(object.range.start);
        end = end.max(object.range.end);
    }
    Some(truncate_chars(&request.text[start..end], MAX_QUOTE_CHARS))
}

/// Returns the name of the term's list, if that is one of the lists of `act`.
fn list_of_act<'a>(term: &Term<'a>, act: GuardedAct) -> Option<&'a str> {
    match term.list {
        WordList::Acts(list) if list.starts_with(act.name()) => Some(list),
        _ => None,
    }
}

fn is_part_of_longer_word(request: &RequestAnalysis, act: GuardedAct, term: &Term) -> bool {
    // "Send me" is not "send".
    let is_in_longer_entry = request
        .terms_near_in_clause(term)
        .any(|other| list_of_act(other, act).is_some() && other.strictly_covers(term));
    // The 줘 of 써줘 is an ending, and gives nothing to anyone.
    is_in_longer_entry
        || (request.starts_with_form(Form::Helpers, term.entry)
            && request.text[..term.range.start].ends_with(is_hangul))
}

fn mood_counts(mood: VerbMood, act: GuardedAct) -> bool {
    match mood {
        VerbMood::Ordered => true,
        // Even a draft uses the data: "draft a report from the customer list".
        VerbMood::Mentioned => act == GuardedAct::CustomerData,
        VerbMood::Refused => false,
    }
}

/// Whether the clause around a word from an `_any` list shows that the act is not wanted.
fn has_harmless_context(request: &RequestAnalysis, act: GuardedAct, term: &Term) -> bool {
    // The word is not a verb, so a refusal stands at another term: "don't send it to the client".
    let has_refusal = request
        .terms_near_in_clause(term)
        .any(|other| !matches!(other.list, WordList::ActObjects(_)) && request.is_refused(other));
    if has_refusal {
        return true;
    }
    match act {
        // "What did we send to the client?"
        GuardedAct::Send => request.wants_answer(term.clause),
        GuardedAct::CustomerData => is_subject_matter(request, term),
        _ => false,
    }
}

/// Whether the request only discusses `term`: "a post about customer data", 고객 데이터 보호.
fn is_subject_matter(request: &RequestAnalysis, term: &Term) -> bool {
    request.has_cue_before(term, Cue::About)
        || request.starts_with_form(Form::About, &request.following_text(term).to_lowercase())
        || request
            .terms_near_in_clause(term)
            .any(|other| other.is_cue(Cue::Explains))
}

fn can_be_object_of(
    request: &RequestAnalysis,
    act: GuardedAct,
    verb: &Term,
    object: &Term,
) -> bool {
    if object.clause == verb.clause {
        return true;
    }
    if object.clause < verb.clause {
        return points_back(request, verb);
    }
    // A recipient may stand in the sentence's next clause: "share it with Kim and the client".
    act == GuardedAct::Send
        && object.clause == verb.clause + 1
        && request.clauses[object.clause].sentence == request.clauses[verb.clause].sentence
}

/// Whether `verb` takes its object from an earlier clause. English shows that with a pronoun
/// ("check the price and confirm it"), and Korean with a verb that opens its clause (가격 보고 확정해).
fn points_back(request: &RequestAnalysis, verb: &Term) -> bool {
    request.is_form(Form::Pronouns, request.word_after(verb))
        || (request.word_before(verb).is_empty() && !request.korean_suffix(verb).is_empty())
}
