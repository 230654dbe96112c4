//! A request as the router sees it: the listed words that it holds, and its clauses.
//!
//! The text is searched once. The methods here let a rule look at what stands around a term.

use std::ops::Range;

use super::word_lists::{Cue, FORMS_TABLE, Form, WordList, searched_words};
use crate::base::terms::TermMatcher;
use crate::base::text::is_hangul;
use crate::config::policy::Policy;

/// How far around a term the rules look. The bound keeps a pasted page from taking quadratic time.
const NEARBY_BYTES: usize = 400;
const MAX_SUFFIX_CHARS: usize = 12;
const MAX_FOLLOWING_CHARS: usize = 20;

pub struct RequestAnalysis<'a> {
    pub policy: &'a Policy,
    pub text: &'a str,
    /// The terms in order of their start. Terms may overlap, and a word that is in several lists
    /// gives one term for each.
    pub terms: Vec<Term<'a>>,
    pub clauses: Vec<Clause>,
}

/// One occurrence of a listed word in the request.
pub struct Term<'a> {
    pub list: WordList<'a>,
    /// The word as the list spells it: "publish" where the request says "Published".
    pub entry: &'a str,
    /// The term's bytes in the request, without any Korean particle or ending.
    pub range: Range<usize>,
    /// An index into [`RequestAnalysis::clauses`].
    pub clause: usize,
}

pub struct Clause {
    /// The clause's bytes in the request.
    pub range: Range<usize>,
    /// The clause's part of [`RequestAnalysis::terms`].
    pub term_indices: Range<usize>,
    /// Clauses of the same sentence have the same number.
    pub sentence: usize,
    pub has_question_mark: bool,
}

impl Term<'_> {
    pub fn is_cue(&self, cue: Cue) -> bool {
        self.list == WordList::Cue(cue)
    }

    pub fn is_configured(&self) -> bool {
        self.list == WordList::Configured
    }

    pub fn is_work_verb(&self) -> bool {
        matches!(self.list, WordList::Work(_))
    }

    pub fn is_capability_verb(&self) -> bool {
        matches!(self.list, WordList::Verbs(_))
    }

    /// Whether `other` lies within this term or on exactly the same bytes.
    pub fn covers(&self, other: &Term) -> bool {
        self.range.start <= other.range.start && other.range.end <= self.range.end
    }

    /// Whether `other` is only a part of this term, as "send" is of "send me".
    pub fn strictly_covers(&self, other: &Term) -> bool {
        self.covers(other) && self.range != other.range
    }
}

impl<'a> RequestAnalysis<'a> {
    /// Searches `text`, which must be in NFC, for the policy's words and for `configured_words`,
    /// which come from the registry and the roster.
    pub fn new(policy: &'a Policy, text: &'a str, configured_words: &[&'a str]) -> Self {
        let mut terms = find_terms(policy, text, configured_words);
        drop_parts_of_idioms(&mut terms);

        let mut request = Self {
            policy,
            text,
            terms,
            clauses: Vec::new(),
        };
        request.split_into_clauses();
        request
    }

    pub fn terms_in_clause(&self, clause: usize) -> &[Term<'a>] {
        &self.terms[self.clauses[clause].term_indices.clone()]
    }

    /// The number of terms that start before the byte `offset`.
    pub fn count_terms_before(&self, offset: usize) -> usize {
        self.terms.partition_point(|term| term.range.start < offset)
    }

    /// The terms near `term` in any clause, including `term` itself.
    pub fn terms_near(&self, term: &Term) -> &[Term<'a>] {
        let first = self.count_terms_before(term.range.start.saturating_sub(NEARBY_BYTES));
        let end = self.count_terms_before(term.range.end + NEARBY_BYTES);
        &self.terms[first..end]
    }

    /// The terms near `term` in its own clause, including `term` itself.
    pub fn terms_near_in_clause(&self, term: &Term) -> impl Iterator<Item = &Term<'a>> + Clone {
        let clause = term.clause;
        self.terms_near(term)
            .iter()
            .filter(move |other| other.clause == clause)
    }

    /// Whether the words of `term` are also this cue, or a part of it.
    pub fn is_also_cue(&self, term: &Term, cue: Cue) -> bool {
        self.terms_near_in_clause(term)
            .any(|other| other.is_cue(cue) && other.covers(term))
    }

    /// Whether this cue stands directly before `term`.
    pub fn has_cue_before(&self, term: &Term, cue: Cue) -> bool {
        self.terms_near_in_clause(term)
            .any(|other| other.is_cue(cue) && self.are_adjacent(other, term))
    }

    /// Whether this cue stands directly after `term`.
    pub fn has_cue_after(&self, term: &Term, cue: Cue) -> bool {
        self.terms_near_in_clause(term)
            .any(|other| other.is_cue(cue) && self.are_adjacent(term, other))
    }

    /// Whether `second` follows `first` with at most white space between them.
    fn are_adjacent(&self, first: &Term, second: &Term) -> bool {
        let gap = self.text.get(first.range.end..second.range.start);
        gap.is_some_and(|gap| gap.trim().is_empty())
    }

    /// The Korean particles and endings attached to `term`: the 한테 of 노라한테.
    pub fn korean_suffix(&self, term: &Term) -> &'a str {
        let rest = &self.text[term.range.end..];
        let suffix_bytes: usize = rest
            .chars()
            .take(MAX_SUFFIX_CHARS)
            .take_while(|c| is_hangul(*c))
            .map(char::len_utf8)
            .sum();
        &rest[..suffix_bytes]
    }

    /// The byte offset at which `term` ends, with its Korean suffix.
    pub fn end_with_suffix(&self, term: &Term) -> usize {
        term.range.end + self.korean_suffix(term).len()
    }

    /// The byte ranges of all the words within `range`, whether or not a list has them.
    pub fn word_ranges(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let text = self.text;
        let words = text[range].split(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '’'));
        words.filter(|word| !word.is_empty()).map(move |word| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            start..start + word.len()
        })
    }

    pub fn words_in_clause(&self, clause: usize) -> impl Iterator<Item = Range<usize>> + use<'a> {
        self.word_ranges(self.clauses[clause].range.clone())
    }

    /// The bytes from the start of the term's clause up to the term.
    pub fn range_before(&self, term: &Term) -> Range<usize> {
        let clause_start = self.clauses[term.clause].range.start;
        clause_start.min(term.range.start)..term.range.start
    }

    /// The word before `term` in its clause, or "" if there is none.
    pub fn word_before(&self, term: &Term) -> &'a str {
        let before = &self.text[self.range_before(term)];
        before.split_whitespace().next_back().unwrap_or_default()
    }

    /// The word after `term` in its clause, or "" if there is none.
    pub fn word_after(&self, term: &Term) -> &'a str {
        let end = self.clauses[term.clause].range.end.max(term.range.end);
        let after = &self.text[term.range.end..end];
        after.split_whitespace().next().unwrap_or_default()
    }

    /// The first characters after `term`, without spaces, because people space Korean endings in
    /// every way: 배포하지 마 and 배포 하지마 both give 하지마.
    pub fn following_text(&self, term: &Term) -> String {
        self.text[term.range.end..]
            .chars()
            .take(MAX_FOLLOWING_CHARS)
            .filter(|c| *c != ' ')
            .collect()
    }

    pub fn forms(&self, form: Form) -> Vec<&'a str> {
        self.policy.word_list(FORMS_TABLE, form.name())
    }

    pub fn is_form(&self, form: Form, word: &str) -> bool {
        let entries = self.forms(form);
        entries.iter().any(|entry| entry.eq_ignore_ascii_case(word))
    }

    pub fn starts_with_form(&self, form: Form, text: &str) -> bool {
        self.forms(form).iter().any(|entry| text.starts_with(entry))
    }

    pub fn ends_with_form(&self, form: Form, text: &str) -> bool {
        self.forms(form).iter().any(|entry| text.ends_with(entry))
    }

    /// Whether the Korean suffix of `term` starts with this form.
    pub fn has_suffix(&self, term: &Term, form: Form) -> bool {
        self.starts_with_form(form, self.korean_suffix(term))
    }
}

/// Finds the terms of `text`. Their `clause` is set later, when the text is split.
fn find_terms<'a>(policy: &'a Policy, text: &str, configured_words: &[&'a str]) -> Vec<Term<'a>> {
    let mut words: Vec<_> = configured_words
        .iter()
        .map(|word| (WordList::Configured, *word))
        .collect();
    words.extend(searched_words(policy));

    let matcher = TermMatcher::new(words.iter().map(|(_, word)| *word));
    let mut terms = Vec::new();
    for found in matcher.find(text) {
        let (list, _) = words[found.index];
        terms.push(Term {
            list,
            entry: found.term,
            range: found.range,
            clause: 0,
        });
    }
    terms
}

/// Drops the policy's terms that are only part of an idiom: "stop loss" stops nothing.
fn drop_parts_of_idioms(terms: &mut Vec<Term>) {
    let idioms: Vec<Range<usize>> = terms
        .iter()
        .filter(|term| term.is_cue(Cue::Idioms))
        .map(|term| term.range.clone())
        .collect();
    terms.retain(|term| term.is_configured() || !is_part_of_idiom(term, &idioms));
}

fn is_part_of_idiom(term: &Term, idioms: &[Range<usize>]) -> bool {
    let started = idioms.partition_point(|idiom| idiom.start <= term.range.start);
    let nearest = idioms[..started].last();
    nearest.is_some_and(|idiom| term.range.end <= idiom.end && term.range != *idiom)
}
