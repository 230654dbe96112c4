//! Finds the guarded acts that a request orders, such as sending, paying and destroying.
//!
//! Each list of the policy's table `acts` starts with its act's name. What else its words need in
//! order to count is its [`ActListKind`]. `act_objects` looks for that, and `act_exceptions` tells
//! when a word is harmless all the same.

use super::act_exceptions::is_harmless_use;
use super::act_objects::{ActListKind, find_object};
use super::analysis::{RequestAnalysis, Term};
use super::literals::Literals;
use super::mood::VerbMood;
use super::word_lists::{Form, WordList};
use crate::base::text::{is_hangul, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::document::guard::{Guard, GuardedAct};

const MAX_QUOTE_CHARS: usize = 60;

/// Where a request is to be worked on. Some words are harmless only in code.
#[derive(Clone, Copy, PartialEq)]
pub enum Workplace {
    Project,
    Elsewhere,
}

/// A word of one of an act's lists.
pub struct ActWord<'a> {
    pub act: GuardedAct,
    pub list: &'a str,
    pub kind: ActListKind,
    pub term: &'a Term<'a>,
}

/// Returns one guard for each act that is ordered, with the first words that order it.
pub fn find_act_guards(request: &RequestAnalysis, workplace: Workplace) -> Vec<Guard> {
    let literals = Literals::find(request.text);
    let mut guards = Vec::new();
    for &act in GuardedAct::ALL {
        let first_order = request
            .terms
            .iter()
            .filter_map(|term| ActWord::new(request, act, term))
            .filter(|word| !literals.hides(request, word.term))
            .find_map(|word| quote_order(request, &word, workplace));
        if let Some(words) = first_order {
            guards.push(Guard::Act { act, words });
        }
    }
    guards
}

impl<'a> ActWord<'a> {
    fn new(request: &RequestAnalysis, act: GuardedAct, term: &'a Term<'a>) -> Option<Self> {
        let list = list_of_act(term, act)?;
        let kind = ActListKind::of_list(request.policy, list);
        Some(Self {
            act,
            list,
            kind,
            term,
        })
    }
}

/// If the word orders its act, returns the request's words that do so, with any object.
fn quote_order(request: &RequestAnalysis, word: &ActWord, workplace: Workplace) -> Option<String> {
    if is_part_of_longer_word(request, word) || !mood_counts(request.mood(word.term), word.act) {
        return None;
    }
    let object = find_object(request, word)?;
    if is_harmless_use(request, word, workplace) {
        return None;
    }
    let start = word.term.range.start.min(object.start);
    let end = request.end_with_suffix(word.term).max(object.end);
    Some(truncate_chars(&request.text[start..end], MAX_QUOTE_CHARS))
}

/// Returns the name of the term's list, if that is one of the lists of `act`.
fn list_of_act<'a>(term: &Term<'a>, act: GuardedAct) -> Option<&'a str> {
    match term.list {
        WordList::Acts(list) if list.starts_with(act.name()) => Some(list),
        _ => None,
    }
}

fn is_part_of_longer_word(request: &RequestAnalysis, word: &ActWord) -> bool {
    let term = word.term;
    // "Send me" is not "send".
    let is_in_longer_entry = request
        .terms_near_in_clause(term)
        .any(|other| list_of_act(other, word.act).is_some() && other.strictly_covers(term));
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
