//! Tells whether a clause only wants an answer, as "show the logs" and 포지션 어때 do.

use std::ops::Range;

use super::analysis::{RequestAnalysis, Term};
use super::word_lists::{Cue, Form, WordList};
use crate::base::text::is_hangul;

impl RequestAnalysis<'_> {
    /// Whether a clause asks a question, or its main verb only reads.
    pub fn wants_answer(&self, clause: usize) -> bool {
        let last_word = match self.words_in_clause(clause).last() {
            Some(word) => word,
            None => self.clauses[clause].range.clone(),
        };
        let is_korean = self.text[last_word.clone()].ends_with(is_hangul);
        let is_action_request = self.is_action_request(clause);

        let has_asking_term = self
            .terms_in_clause(clause)
            .iter()
            .any(|term| match term.list {
                // "Show the logs", 로그 보여줘.
                WordList::Cue(Cue::Reads | Cue::Explains) => self.is_main_verb(term, &last_word),
                // "What is running".
                WordList::Cue(Cue::QuestionOpeners) => self.starts_clause(term),
                // 포지션 어때.
                WordList::Cue(Cue::Asks) => {
                    !is_action_request && self.is_main_verb(term, &last_word)
                }
                // A Korean clause that ends in a topic asks about it: 봇 상태, but not 정지 상태로.
                WordList::Cue(Cue::Topics) => {
                    is_korean
                        && term.range.end > last_word.start
                        && !self.has_suffix(term, Form::Directions)
                }
                _ => false,
            });
        if has_asking_term {
            return true;
        }

        // Korean needs no question word: 봇 돌아가?, 빌드 깨졌어.
        is_korean
            && !is_action_request
            && (self.clauses[clause].has_question_mark || self.is_report(&self.text[last_word]))
    }

    /// Whether any clause wants an answer, by its words or by its question mark.
    pub fn has_question(&self) -> bool {
        (0..self.clauses.len())
            .any(|clause| self.wants_answer(clause) || self.is_question_by_its_mark(clause))
    }

    /// Whether any verb orders something besides an explanation: "Can you write a blog post?".
    pub fn orders_work(&self) -> bool {
        self.terms.iter().any(|term| {
            (term.is_work_verb() || term.is_capability_verb())
                && !self.is_also_cue(term, Cue::Explains)
                && self.is_ordered(term)
        })
    }

    /// Whether a clause ends in a question mark and is not a polite order such as 꺼 줄래?.
    pub fn is_question_by_its_mark(&self, clause: usize) -> bool {
        self.clauses[clause].has_question_mark && !self.is_action_request(clause)
    }

    /// Whether `term` opens an English question, as "is" does in "is it live".
    pub fn starts_question(&self, term: &Term) -> bool {
        term.is_cue(Cue::QuestionOpeners) && self.starts_clause(term)
    }

    /// Whether a clause has an ending that asks somebody to act, such as 해 줄래.
    fn is_action_request(&self, clause: usize) -> bool {
        let text = self.text[self.clauses[clause].range.clone()].replace(' ', "");
        let endings = self.forms(Form::Requests);
        endings.iter().any(|ending| text.contains(ending))
    }

    /// Whether `verb` is the main verb of the clause that ends in `last_word`.
    fn is_main_verb(&self, verb: &Term, last_word: &Range<usize>) -> bool {
        // An English verb comes first ("show it"), or last with a Korean ending (로그 check해줘).
        if !verb.entry.ends_with(is_hangul) {
            return self.starts_clause(verb)
                || (verb.range.start == last_word.start
                    && self.text[last_word.clone()].ends_with(is_hangul));
        }

        // After another verb, 봐 means "try" and not "look": 꺼 봐.
        if self.is_form(Form::Auxiliaries, verb.entry)
            && self.ends_with_form(Form::Infinitives, self.word_before(verb))
        {
            return false;
        }

        // Only helpers may follow a Korean main verb: 확인 좀 해 줘.
        let rest = self.text.get(self.end_with_suffix(verb)..last_word.end);
        rest.unwrap_or_default()
            .split_whitespace()
            .all(|word| self.starts_with_form(Form::Helpers, word))
    }

    /// Whether a Korean verb tells or asks what has happened or what there is: 깨졌어, 살아있나. No
    /// order ends that way.
    fn is_report(&self, word: &str) -> bool {
        word.rsplit_once(ends_in_double_s)
            .is_some_and(|(_, ending)| self.is_form(Form::ReportEnds, ending))
    }
}

/// Whether a syllable's final consonant is ㅆ, which the past tense and 있다 share.
fn ends_in_double_s(syllable: char) -> bool {
    // Unicode orders the syllables from 가 on, and cycles through the final consonants fastest.
    const FINAL_CONSONANTS: u32 = 28;
    const DOUBLE_S: u32 = 20;
    is_hangul(syllable) && (u32::from(syllable) - u32::from('가')) % FINAL_CONSONANTS == DOUBLE_S
}
