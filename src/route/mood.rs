//! Tells whether a verb is an order ("publish it"), is only mentioned ("how do I publish"), or is
//! refused ("don't publish it").
//!
//! A verb is an order unless the grammar shows otherwise, because a needless confirmation costs
//! less than a missed one. A clause's main verb comes last in Korean and first in English, so each
//! language has its own rules.

use super::analysis::{RequestAnalysis, Term};
use super::word_lists::{Cue, Form};
use crate::base::text::is_hangul;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerbMood {
    Ordered,
    /// The verb is the subject of a question, a draft or a report.
    Mentioned,
    Refused,
}

impl RequestAnalysis<'_> {
    pub fn mood(&self, verb: &Term) -> VerbMood {
        if self.is_refused(verb) {
            return VerbMood::Refused;
        }

        // An English verb before a Korean word follows Korean grammar: deploy 해줘.
        let is_korean =
            verb.entry.ends_with(is_hangul) || self.word_after(verb).starts_with(is_hangul);
        let is_mention = if is_korean {
            self.is_korean_mention(verb)
        } else {
            self.is_english_mention(verb)
        };
        if is_mention {
            VerbMood::Mentioned
        } else {
            VerbMood::Ordered
        }
    }

    pub fn is_ordered(&self, verb: &Term) -> bool {
        self.mood(verb) == VerbMood::Ordered
    }

    /// Whether the request negates `term`: "don't publish", 배포하지 마.
    pub fn is_refused(&self, term: &Term) -> bool {
        self.has_korean_refusal_after(term)
            || self.has_cue_before(term, Cue::Refusals)
            || self.shares_earlier_refusal(term)
    }

    /// A Korean refusal follows directly (배포하지 마) or after a particle (배포는 하지 마).
    fn has_korean_refusal_after(&self, term: &Term) -> bool {
        let following = self.following_text(term);
        if self.starts_with_form(Form::Refusals, &following) {
            return true;
        }
        self.forms(Form::LightParticles)
            .iter()
            .find_map(|particle| following.strip_prefix(particle))
            .is_some_and(|rest| self.starts_with_form(Form::Refusals, rest))
    }

    /// "Don't send or publish it" refuses "publish" too.
    fn shares_earlier_refusal(&self, term: &Term) -> bool {
        self.is_form(Form::Alternatives, self.word_before(term))
            && self
                .terms_near_in_clause(term)
                .any(|other| other.is_cue(Cue::Refusals) && other.range.end < term.range.start)
    }

    fn is_korean_mention(&self, verb: &Term) -> bool {
        let following = self.following_text(verb);
        // A wish is an order, even in the past tense: 배포했으면 좋겠어.
        if self.starts_with_form(Form::Urgings, &following) {
            return false;
        }
        // Otherwise the past tense only reports: 배포했어.
        if self.starts_with_form(Form::Pasts, &following) {
            return true;
        }
        if self.is_finite_korean_verb(verb, &following) {
            return false;
        }

        // The word is used as a noun, so the terms after it decide.
        let later: Vec<&Term> = self
            .terms_near_in_clause(verb)
            .filter(|other| other.range.start >= verb.range.end)
            .collect();
        let Some(next) = later.first() else {
            return false;
        };
        let mut terms_of_next_word = later
            .iter()
            .filter(|other| other.range.start == next.range.start);
        if terms_of_next_word.any(|other| self.orders_noun_before(other)) {
            return false;
        }

        // A later verb or topic makes the word its subject: 배포 공지 써줘, 배포 상태.
        let is_subject = later.iter().any(|other| {
            self.asks_for_harmless_work(other)
                || (other.is_cue(Cue::Topics) && !self.is_wanted_state(other))
        });
        is_subject || self.is_question_by_its_mark(verb.clause)
    }

    /// Whether a Korean word acts as a verb (배포해, 꺼), and not as a noun (배포) or as the
    /// description of one (배포하는 방법).
    fn is_finite_korean_verb(&self, verb: &Term, following: &str) -> bool {
        let suffix = self.korean_suffix(verb);
        if !suffix.is_empty() && self.starts_with_form(Form::Modifiers, following) {
            return false;
        }
        let last_word = verb.entry.rsplit(' ').next().unwrap_or_default();
        self.is_form(Form::NativeVerbs, last_word) || self.starts_with_form(Form::Finites, suffix)
    }

    /// Whether `term` makes an order of the noun before it, as 진행 does in 배포 진행해.
    fn orders_noun_before(&self, term: &Term) -> bool {
        self.is_wanted_state(term) || (term.is_cue(Cue::Do) && self.is_ordered(term))
    }

    /// Whether a topic is asked for and not asked about, as 상태 is in 정지 상태로 바꿔.
    fn is_wanted_state(&self, term: &Term) -> bool {
        term.is_cue(Cue::Topics) && self.has_suffix(term, Form::Directions)
    }

    fn is_english_mention(&self, verb: &Term) -> bool {
        // Before a topic, the word is a noun: "deploy status".
        if self.has_cue_after(verb, Cue::Topics) && self.is_form(Form::NounsToo, verb.entry) {
            return true;
        }

        // The first word of a clause is an order, unless it ends in an added s: "Refunds are up".
        let spelling = first_word_in_lowercase(&self.text[verb.range.clone()]);
        let is_inflected = spelling != first_word_in_lowercase(verb.entry);
        if self.starts_clause(verb) {
            return is_inflected && spelling.ends_with('s');
        }

        let word_before = self.word_before(verb);
        let follows_determiner = self.is_form(Form::Determiners, word_before);
        let mut earlier = self
            .terms_near_in_clause(verb)
            .filter(|other| other.range.end <= verb.range.start);
        let follows_harmless_verb = earlier
            .clone()
            .any(|other| self.asks_for_harmless_work(other));

        // A bare verb with an object and no subject is an order anywhere: "when ready publish it".
        let looks_imperative = !is_inflected
            && self.is_form(Form::Objects, self.word_after(verb))
            && !self.is_form(Form::Subjects, word_before);
        // The exception is a noun that an earlier verb asks for: "draft an email the team can use".
        let is_object = follows_determiner && follows_harmless_verb;
        if looks_imperative && !is_object {
            return false;
        }
        // An earlier harmless verb makes the word its subject: "explain how to publish".
        if follows_harmless_verb {
            return true;
        }
        // A noun or a past form can be ordered indirectly: "run the deploy", "I need it published".
        if earlier.any(|other| other.is_cue(Cue::Do) || other.is_cue(Cue::Wishes)) {
            return false;
        }
        // Otherwise a noun or a past form only reports: "the deploy failed", "we published it".
        follows_determiner || (is_inflected && !spelling.ends_with("ing"))
    }

    /// Whether `term` asks for something that changes nothing: an answer, a draft or a review.
    fn asks_for_harmless_work(&self, term: &Term) -> bool {
        let is_harmless_verb = term.is_work_verb()
            || term.is_cue(Cue::Reads)
            || term.is_cue(Cue::Explains)
            || term.is_cue(Cue::Asks);
        // After a determiner the word is a noun: "the draft".
        (is_harmless_verb && !self.is_form(Form::Determiners, self.word_before(term)))
            || self.starts_question(term)
    }

    /// Whether only openers such as "please" stand before `term` in its clause.
    pub fn starts_clause(&self, term: &Term) -> bool {
        self.word_ranges(self.range_before(term)).all(|word| {
            self.terms_near_in_clause(term)
                .any(|other| other.is_cue(Cue::Openers) && other.range.contains(&word.start))
        })
    }
}

fn first_word_in_lowercase(text: &str) -> String {
    let word = text.split([' ', '-']).next().unwrap_or_default();
    word.to_lowercase()
}
