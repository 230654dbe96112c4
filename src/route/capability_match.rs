//! Finds what a request says about one capability.
//!
//! A capability's name is read as a verb and its details: `deploy_staging` has the verb "deploy"
//! and the detail "staging". The policy's synonyms count too, so "ship it" orders that verb.

use super::analysis::{RequestAnalysis, Term};
use super::assignees::Assignee;
use super::word_lists::{CUES_TABLE, Cue, FORMS_TABLE, Form, NOUNS_TABLE, VERBS_TABLE, WordList};
use crate::config::policy::Policy;

pub struct CapabilityMatch<'a> {
    pub id: &'a str,
    pub is_guarded: bool,
    /// Whether the capability only reads, like `status` or `query_positions`.
    pub is_read_only: bool,
    /// The terms that order the capability: its verb, its id or one of its hints. Any word of its
    /// name orders a read-only capability.
    pub orders: Vec<&'a Term<'a>>,
    /// The terms that stand for the other words of the capability's name.
    pub details: Vec<&'a Term<'a>>,
}

impl<'a> CapabilityMatch<'a> {
    pub fn new(
        request: &'a RequestAnalysis<'a>,
        owner: &Assignee,
        id: &'a str,
        hints: &[String],
        is_guarded: bool,
    ) -> Self {
        let name = CapabilityName::parse(request.policy, id);
        let mut details: Vec<&Term> = name
            .details
            .iter()
            .flat_map(|word| find_word_or_synonyms(request, word))
            .filter(|term| !request.is_refused(term))
            .collect();
        details.dedup_by_key(|term| term.range.start);

        let mut orders: Vec<&Term> = request
            .terms
            .iter()
            .filter(|term| term.is_configured())
            .filter(|term| term.entry == id || hints.iter().any(|hint| hint == term.entry))
            .collect();
        if name.is_read_only {
            orders.extend(&details);
        } else {
            if let Some(verb) = name.verb {
                orders.extend(find_word_or_synonyms(request, verb));
            }
            orders.retain(|term| {
                request.is_ordered(term) && !owner.name_contains_verb(request, term)
            });
            details.retain(|term| !identifies_owner(request, owner, term));
        }

        Self {
            id,
            is_guarded,
            is_read_only: name.is_read_only,
            orders,
            details,
        }
    }

    /// Whether the capability changes something and needs no approval, like `build`.
    pub fn is_unguarded_action(&self) -> bool {
        !self.is_guarded && !self.is_read_only
    }

    pub fn has_detail_in(&self, clause: usize) -> bool {
        self.details.iter().any(|term| term.clause == clause)
    }
}

struct CapabilityName<'a> {
    is_read_only: bool,
    /// The first word that the policy lists as a verb, or else the first word. A read-only
    /// capability has no verb.
    verb: Option<&'a str>,
    details: Vec<&'a str>,
}

impl<'a> CapabilityName<'a> {
    fn parse(policy: &Policy, id: &'a str) -> Self {
        let mut words = capability_name_words(id);
        // In `run_tests` it is the tests that are asked for.
        if words.len() > 1 && is_listed(policy, CUES_TABLE, Cue::Do.name(), words[0]) {
            words.remove(0);
        }

        let is_form = |form: Form, word: &str| is_listed(policy, FORMS_TABLE, form.name(), word);
        let is_read_only = words
            .first()
            .is_some_and(|word| is_form(Form::ReadingCapabilities, word))
            || words
                .last()
                .is_some_and(|word| is_form(Form::ReadThings, word));

        let verb = if is_read_only || words.is_empty() {
            None
        } else {
            let verb_index = words.iter().position(|word| is_listed_verb(policy, word));
            Some(words.remove(verb_index.unwrap_or(0)))
        };
        Self {
            is_read_only,
            verb,
            details: words,
        }
    }
}

/// Splits a capability's name into words, without its owner: `app.deployProduction` gives "deploy"
/// and "Production".
pub fn capability_name_words(id: &str) -> Vec<&str> {
    let name = id.split_once(['.', ':']).map_or(id, |(_owner, name)| name);
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()) {
        let mut start = 0;
        for (offset, letter) in part.char_indices() {
            if letter.is_uppercase() && part[..offset].ends_with(char::is_lowercase) {
                words.push(&part[start..offset]);
                start = offset;
            }
        }
        words.push(&part[start..]);
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Finds the terms that stand for one word of a capability's name: "prod" for `production`.
fn find_word_or_synonyms<'a>(request: &'a RequestAnalysis<'a>, word: &str) -> Vec<&'a Term<'a>> {
    let policy = request.policy;
    request
        .terms
        .iter()
        .filter(|term| match term.list {
            WordList::Configured => term.entry.eq_ignore_ascii_case(word),
            WordList::Verbs(list) => is_listed(policy, VERBS_TABLE, list, word),
            WordList::Nouns(list) => is_listed(policy, NOUNS_TABLE, list, word),
            _ => false,
        })
        .collect()
}

/// Whether `term` is the owner's name or hint, or part of one. If "bot" is a hint, it does not
/// single out `stop_bot`.
fn identifies_owner(request: &RequestAnalysis, owner: &Assignee, term: &Term) -> bool {
    request
        .terms_near_in_clause(term)
        .any(|other| other.covers(term) && owner.is_identified_by(other))
}

fn is_listed_verb(policy: &Policy, word: &str) -> bool {
    let lists = policy.list_names(VERBS_TABLE);
    lists
        .iter()
        .any(|list| is_listed(policy, VERBS_TABLE, list, word))
}

/// Whether a list holds `word` or its singular: "tests" is found as "test".
fn is_listed(policy: &Policy, table: &str, list: &str, word: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    policy
        .word_list(table, list)
        .iter()
        .any(|entry| entry.eq_ignore_ascii_case(word) || entry.eq_ignore_ascii_case(singular))
}
