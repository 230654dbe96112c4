//! Finds what a word for a guarded act needs beside it in order to count: "remove" needs a word
//! such as "folder", and "move" an amount of money.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::act_exceptions::{is_subject_matter, starts_compound};
use super::acts::ActWord;
use super::analysis::{RequestAnalysis, Term};
use super::word_lists::{ACT_OBJECTS_TABLE, Cue, Form, WordList};
use crate::base::text::is_hangul;
use crate::config::policy::Policy;
use crate::document::guard::GuardedAct;

/// How far from its verb an amount or a person is looked for.
const MAX_DISTANCE_BYTES: usize = 200;

#[expect(clippy::expect_used, reason = "the pattern is constant")]
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"[$€£₩] ?[0-9][0-9,.]*k?|[0-9][0-9,.]* ?[십백천만억]* ?(원|달러|불)|[십백천만억]+ ?원";
    Regex::new(pattern).expect("the pattern is valid")
});

/// What the words of a list need in order to count. The end of the list's name tells which.
#[derive(Clone, Copy, PartialEq)]
pub enum ActListKind {
    /// Nothing: "delete".
    Alone,
    /// A word of the `act_objects` list of the same name: "remove the folder".
    WithObject,
    /// `_any`: they are not verbs, and count with any verb: "to the client".
    AnyVerb,
    /// `_first`: they are also common nouns, and count where a verb stands: "order more paper".
    InVerbPlace,
    /// `_amount`: an amount of money: "move $100".
    WithAmount,
    /// `_whom`: they stand where a verb does, directly before a person: "text Dave".
    BeforePerson,
    /// `_person`: a recipient: "share it with Dave", 민수한테 전달해.
    WithRecipient,
    /// `_agent`: an object that is an agent's own: "edit Nora's rules".
    WithAgentsObject,
}

impl ActListKind {
    pub fn of_list(policy: &Policy, list: &str) -> Self {
        match list.rsplit('_').next() {
            Some("any") => Self::AnyVerb,
            Some("agent") => Self::WithAgentsObject,
            _ if !policy.word_list(ACT_OBJECTS_TABLE, list).is_empty() => Self::WithObject,
            Some("first") => Self::InVerbPlace,
            Some("amount") => Self::WithAmount,
            Some("whom") => Self::BeforePerson,
            Some("person") => Self::WithRecipient,
            _ => Self::Alone,
        }
    }
}

/// Returns the bytes of what the word needs, or its own if it needs nothing else.
pub fn find_object(request: &RequestAnalysis, word: &ActWord) -> Option<Range<usize>> {
    let term = word.term;
    match word.kind {
        ActListKind::InVerbPlace | ActListKind::BeforePerson
            if !is_in_verb_place(request, term) =>
        {
            None
        }
        ActListKind::Alone | ActListKind::AnyVerb | ActListKind::InVerbPlace => {
            Some(term.range.clone())
        }
        ActListKind::WithObject | ActListKind::WithAgentsObject => {
            find_listed_object(request, word)
        }
        ActListKind::WithAmount => find_amount(request, term),
        ActListKind::BeforePerson => {
            let rest = term.range.end..surroundings(request, term).end;
            let next = request.word_ranges(rest).next()?;
            if !may_be_person(request, term, &next) {
                return None;
            }
            Some(next)
        }
        ActListKind::WithRecipient => find_recipient(request, term),
    }
}

fn is_in_verb_place(request: &RequestAnalysis, term: &Term) -> bool {
    request.starts_clause(term) || request.is_form(Form::Subjects, request.word_before(term))
}

/// Returns the bytes of the term's clause that are near it.
fn surroundings(request: &RequestAnalysis, term: &Term) -> Range<usize> {
    let clause = &request.clauses[term.clause].range;
    let start = term
        .range
        .start
        .saturating_sub(MAX_DISTANCE_BYTES)
        .max(clause.start);
    let end = (term.range.end + MAX_DISTANCE_BYTES).min(clause.end);
    let start = request.text.ceil_char_boundary(start).min(term.range.start);
    start..request.text.floor_char_boundary(end).max(term.range.end)
}

fn find_listed_object(request: &RequestAnalysis, word: &ActWord) -> Option<Range<usize>> {
    // People write and ask about passwords and approvals far more often than they touch them.
    let is_often_discussed = matches!(word.act, GuardedAct::Secret | GuardedAct::Controls);
    let object = request.terms_near(word.term).iter().find(|object| {
        object.list == WordList::ActObjects(word.list)
            && object.range != word.term.range
            && can_be_object_of(request, word, object)
            && !request.is_refused(object)
            && (word.kind != ActListKind::WithAgentsObject || is_an_agents(request, object))
            && !(is_often_discussed && is_subject_matter(request, object))
            && !(word.act == GuardedAct::Pay && starts_compound(request, object))
    })?;
    Some(object.range.clone())
}

/// English marks the owner ("Nora's", "your"). In Korean a name before it is enough, unless the
/// agent is only spoken to (노라한테).
fn is_an_agents(request: &RequestAnalysis, object: &Term) -> bool {
    let is_korean = object.entry.ends_with(is_hangul);
    let mut earlier = request
        .terms_near_in_clause(object)
        .filter(|other| other.range.end <= object.range.start);
    earlier.any(|owner| {
        let is_owning = request.text[owner.range.end..].starts_with(['\'', '’'])
            || (is_korean && !request.has_suffix(owner, Form::Addressed));
        owner.is_cue(Cue::Yours) || (owner.is_cue(Cue::Agents) && is_owning)
    })
}

fn can_be_object_of(request: &RequestAnalysis, word: &ActWord, object: &Term) -> bool {
    let verb = word.term;
    if object.clause == verb.clause {
        return true;
    }
    if object.clause < verb.clause {
        return points_back(request, verb);
    }
    // A recipient may stand in the sentence's next clause: "share it with Kim and the client".
    word.act == GuardedAct::Send
        && object.clause == verb.clause + 1
        && request.clauses[object.clause].sentence == request.clauses[verb.clause].sentence
}

/// Whether `verb` takes its object from an earlier clause. English shows that with a pronoun
/// ("check the price and confirm it"), and Korean with a verb that opens its clause (가격 보고 확정해).
fn points_back(request: &RequestAnalysis, verb: &Term) -> bool {
    request.is_form(Form::Pronouns, request.word_after(verb))
        || (request.word_before(verb).is_empty() && !request.korean_suffix(verb).is_empty())
}

fn find_amount(request: &RequestAnalysis, verb: &Term) -> Option<Range<usize>> {
    let mut terms = request.terms_near_in_clause(verb);
    if let Some(money) = terms.find(|other| other.is_cue(Cue::Money)) {
        return Some(money.range.clone());
    }
    let range = surroundings(request, verb);
    let found = AMOUNT.find(&request.text[range.clone()])?;
    Some(range.start + found.start()..range.start + found.end())
}

/// Finds a name after "to" or "with", or a Korean word with a particle such as 한테.
fn find_recipient(request: &RequestAnalysis, verb: &Term) -> Option<Range<usize>> {
    let mut previous = "";
    for range in request.word_ranges(surroundings(request, verb)) {
        let word = &request.text[range.clone()];
        let is_recipient = if word.ends_with(is_hangul) {
            request.ends_with_form(Form::RecipientEnds, word)
        } else {
            request.is_form(Form::RecipientMarks, previous) && word.starts_with(char::is_uppercase)
        };
        if is_recipient && may_be_person(request, verb, &range) {
            return Some(range);
        }
        previous = word;
    }
    None
}

/// Whether a word near `verb` may name somebody other than the requester and the team's agents.
fn may_be_person(request: &RequestAnalysis, verb: &Term, range: &Range<usize>) -> bool {
    let word = &request.text[range.clone()];
    let is_on_the_team = request
        .terms_near(verb)
        .iter()
        .any(|other| other.is_configured() && other.range.start == range.start);
    let is_ordinary_word = [Form::NotPeople, Form::Determiners, Form::Compounds]
        .into_iter()
        .any(|form| request.is_form(form, word));
    word.starts_with(char::is_alphabetic) && !is_on_the_team && !is_ordinary_word
}
