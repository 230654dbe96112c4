//! Decides whether a request to a project with guarded capabilities clearly wants none of them.
//!
//! No word list holds every way to say "stop the bot". So each clause must be shown to be harmless,
//! and a clause that the rules do not understand raises the `unclear` guard.

use std::ops::Range;

use super::analysis::{RequestAnalysis, Term};
use super::assignees::Assignee;
use super::capability_match::CapabilityMatch;
use super::word_lists::{Cue, Form, WordList};
use crate::base::text::is_hangul;

enum ClauseSafety {
    /// The clause is a question, orders an unguarded capability, or refuses something.
    Harmless,
    /// The clause asks for nothing by itself: a greeting, or one of a list of nouns.
    Neutral,
    Unknown,
}

/// Whether at least one clause is harmless, and the rest are neutral.
pub fn is_clearly_unguarded(
    request: &RequestAnalysis,
    owner: &Assignee,
    capabilities: &[CapabilityMatch],
) -> bool {
    // Where even reading is guarded, a question is clear only if it names something unguarded.
    let is_reading_guarded = capabilities
        .iter()
        .any(|capability| capability.is_guarded && capability.is_read_only);
    let orders_unguarded = capabilities
        .iter()
        .any(|capability| !capability.is_guarded && !capability.orders.is_empty());
    if is_reading_guarded && !orders_unguarded {
        return false;
    }

    let mut has_harmless_clause = false;
    for clause in 0..request.clauses.len() {
        match ClauseCheck::new(request, capabilities, clause).safety(owner) {
            ClauseSafety::Harmless => has_harmless_clause = true,
            ClauseSafety::Neutral => {}
            ClauseSafety::Unknown => return false,
        }
    }
    has_harmless_clause
}

/// One clause, with what the rules need to know about it.
struct ClauseCheck<'a> {
    request: &'a RequestAnalysis<'a>,
    capabilities: &'a [CapabilityMatch<'a>],
    clause: usize,
    terms: &'a [Term<'a>],
    /// The clause's terms that order an unguarded capability which changes something.
    unguarded_orders: Vec<&'a Term<'a>>,
    /// The clause's last word if it is Korean, because that is where Korean puts the main verb.
    korean_verb: Option<Range<usize>>,
}

impl<'a> ClauseCheck<'a> {
    fn new(
        request: &'a RequestAnalysis<'a>,
        capabilities: &'a [CapabilityMatch<'a>],
        clause: usize,
    ) -> Self {
        let unguarded_orders = capabilities
            .iter()
            .filter(|capability| capability.is_unguarded_action())
            .flat_map(|capability| capability.orders.iter().copied())
            .filter(|order| order.clause == clause)
            .collect();
        let last_word = request.words_in_clause(clause).last();
        Self {
            request,
            capabilities,
            clause,
            terms: request.terms_in_clause(clause),
            unguarded_orders,
            korean_verb: last_word.filter(|word| request.text[word.clone()].ends_with(is_hangul)),
        }
    }

    fn safety(&self, owner: &Assignee) -> ClauseSafety {
        let request = self.request;
        // "Restart it" is unknown to a project that has no such capability.
        let orders_unknown_action = self
            .action_verbs()
            .any(|verb| !self.is_explained(owner, verb) && request.is_ordered(verb));
        if orders_unknown_action {
            return ClauseSafety::Unknown;
        }

        let is_allowed = self.is_refusal() || self.orders_only_unguarded();
        if is_allowed && self.has_known_main_verb() {
            return ClauseSafety::Harmless;
        }

        // Bare nouns can ask a question too: "positions?", "recent logs".
        let has_only_nouns = self.has_only_nouns();
        let is_lookup = has_only_nouns
            && (request.clauses[self.clause].has_question_mark
                || self.terms.iter().any(|term| term.is_cue(Cue::Topics)));
        if is_lookup || request.wants_answer(self.clause) {
            ClauseSafety::Harmless
        } else if has_only_nouns || self.sets_something_aside() {
            ClauseSafety::Neutral
        } else {
            ClauseSafety::Unknown
        }
    }

    /// The clause's verbs that could name a capability, except those that only read.
    fn action_verbs(&self) -> impl Iterator<Item = &'a Term<'a>> {
        self.terms
            .iter()
            .filter(|term| term.is_capability_verb() && !self.request.is_also_cue(term, Cue::Reads))
    }

    /// Whether `verb` is part of the owner's name, orders an unguarded capability, or only sets one
    /// going, as "start" does in "start the build".
    fn is_explained(&self, owner: &Assignee, verb: &Term) -> bool {
        owner.name_contains_verb(self.request, verb)
            || self.unguarded_orders.iter().any(|order| order.covers(verb))
            || (!self.unguarded_orders.is_empty() && self.request.is_also_cue(verb, Cue::Do))
    }

    /// Whether the clause refuses a verb and sets nothing going: "don't deploy", but not "proceed
    /// without deploying".
    fn is_refusal(&self) -> bool {
        let request = self.request;
        self.action_verbs().any(|verb| request.is_refused(verb))
            && !self
                .terms
                .iter()
                .any(|term| term.is_cue(Cue::Do) && request.is_ordered(term))
    }

    /// Whether the clause orders an unguarded capability and does not point to a guarded one.
    fn orders_only_unguarded(&self) -> bool {
        // "Build for production" names a detail of the guarded `deploy_production`.
        let has_guarded_detail = self
            .capabilities
            .iter()
            .any(|capability| capability.is_guarded && capability.has_detail_in(self.clause));
        // A detail of an unguarded capability that is ordered outweighs it: "deploy to staging".
        let has_unguarded_detail = self.capabilities.iter().any(|capability| {
            !capability.is_guarded
                && !capability.orders.is_empty()
                && capability.has_detail_in(self.clause)
        });
        !self.unguarded_orders.is_empty() && (!has_guarded_detail || has_unguarded_detail)
    }

    /// Whether a list holds the main verb. In 빌드 스토어에 던져줘 that is 던져줘, and not 빌드.
    fn has_known_main_verb(&self) -> bool {
        if let Some(verb) = &self.korean_verb {
            return self.terms.iter().any(|term| overlaps(term, verb));
        }
        self.terms
            .iter()
            .any(|term| can_open_order(term) && self.request.starts_clause(term))
    }

    /// Whether each word is a number, or a listed word that orders nothing: "the last 50 lines".
    fn has_only_nouns(&self) -> bool {
        self.request.words_in_clause(self.clause).all(|word| {
            self.request.text[word.clone()].starts_with(|c: char| c.is_ascii_digit())
                || self
                    .terms
                    .iter()
                    .any(|term| overlaps(term, &word) && is_noun_or_filler(term))
        })
    }

    /// Whether the clause only rules something out: 그거 말고.
    fn sets_something_aside(&self) -> bool {
        let Some(verb) = self.korean_verb.clone() else {
            return false;
        };
        self.request
            .is_form(Form::SetAsides, &self.request.text[verb])
    }
}

fn overlaps(term: &Term, word: &Range<usize>) -> bool {
    term.range.start < word.end && word.start < term.range.end
}

fn can_open_order(term: &Term) -> bool {
    matches!(
        term.list,
        WordList::Configured
            | WordList::Verbs(_)
            | WordList::Work(_)
            | WordList::Cue(Cue::Do | Cue::Refusals)
    )
}

fn is_noun_or_filler(term: &Term) -> bool {
    matches!(
        term.list,
        WordList::Configured
            | WordList::Nouns(_)
            | WordList::Cue(Cue::Topics | Cue::Fillers | Cue::Openers)
    )
}
