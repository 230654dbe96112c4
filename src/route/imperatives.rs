//! Whether a verb is an order, or is only spoken of. "Publish it" and "how do I publish" share a word.
//!
//! A verb is an order unless the grammar shows otherwise, because a needless confirmation costs less
//! than a missed one. Korean puts the verb that governs last, and English puts it first.

use super::matches::{MatchedTerm, RequestAnalysis, WORK_TABLE};
use crate::base::text::is_hangul;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerbMood {
    Ordered,
    /// The subject of a question, a draft or a report.
    Mentioned,
    Refused,
}

impl RequestAnalysis<'_> {
    pub fn is_ordered(&self, mark: &MatchedTerm) -> bool {
        self.mood(mark) == VerbMood::Ordered
    }

    pub fn mood(&self, mark: &MatchedTerm) -> VerbMood {
        if self.is_refused(mark) {
            return VerbMood::Refused;
        }
        let korean = mark.term.ends_with(is_hangul) || self.word_after(mark).starts_with(is_hangul);
        let mentioned = if korean {
            self.is_korean_mention(mark)
        } else {
            self.is_english_mention(mark)
        };
        if mentioned {
            VerbMood::Mentioned
        } else {
            VerbMood::Ordered
        }
    }

    pub fn is_refused(&self, mark: &MatchedTerm) -> bool {
        let sequel = self.following_text(mark);
        let bare = self
            .forms("light_particles")
            .iter()
            .find_map(|particle| sequel.strip_prefix(particle));
        let after = [Some(sequel.as_str()), bare]
            .into_iter()
            .flatten()
            .any(|rest| self.starts_with_form("refusals", rest));
        // "Don't send or publish it" refuses both.
        let shared = || {
            self.is_form("alternatives", self.word_before(mark))
                && self
                    .terms_near_in_clause(mark)
                    .any(|other| other.is_cue("refusals") && other.range.end < mark.range.start)
        };
        after || self.cue_before(mark, "refusals").is_some() || shared()
    }

    /// Whether `mark` asks for something that changes nothing: an answer, a draft, a review.
    fn governs(&self, mark: &MatchedTerm) -> bool {
        let harmless = mark.list.0 == WORK_TABLE
            || ["reads", "explains", "asks"]
                .iter()
                .any(|cue| mark.is_cue(cue));
        (harmless && !self.is_form("determiners", self.word_before(mark)))
            || self.starts_question(mark)
    }

    pub fn starts_question(&self, mark: &MatchedTerm) -> bool {
        mark.is_cue("question_openers") && self.starts_clause(mark)
    }

    /// Whether only fillers such as "please" stand before it in its clause.
    pub fn starts_clause(&self, mark: &MatchedTerm) -> bool {
        let start = self.clauses[mark.clause].range.start.min(mark.range.start);
        let filler = |word: std::ops::Range<usize>| {
            self.terms_near_in_clause(mark)
                .any(|other| other.is_cue("openers") && other.range.contains(&word.start))
        };
        self.word_ranges(start..mark.range.start).all(filler)
    }

    fn is_korean_mention(&self, mark: &MatchedTerm) -> bool {
        let (tail, sequel) = (self.korean_suffix(mark), self.following_text(mark));
        if self.starts_with_form("urgings", &sequel) {
            return false;
        }
        if self.starts_with_form("pasts", &sequel) {
            return true;
        }
        let verb = mark
            .term
            .rsplit(' ')
            .next()
            .is_some_and(|last| self.is_form("native_verbs", last));
        let modifies = !tail.is_empty() && self.starts_with_form("modifiers", &sequel);
        let finite = !modifies && (verb || self.starts_with_form("finites", tail));
        let later = self
            .terms_near_in_clause(mark)
            .filter(|other| other.range.start >= mark.range.end);
        // In 정지 상태로 바꿔 the state is not asked about, but asked for.
        let wanted = |other: &MatchedTerm| {
            other.is_cue("topics") && self.starts_with_form("directions", self.korean_suffix(other))
        };
        let next = later.clone().next().map(|first| first.range.start);
        let done = later.clone().any(|other| {
            Some(other.range.start) == next
                && (wanted(other) || (other.is_cue("do") && self.is_ordered(other)))
        });
        let governed = later
            .clone()
            .any(|other| self.governs(other) || (other.is_cue("topics") && !wanted(other)));
        let asked = self.clauses[mark.clause].has_question_mark
            && !self.is_action_request(mark.clause)
            && later.count() > 0;
        !finite && !done && (governed || asked)
    }

    fn is_english_mention(&self, mark: &MatchedTerm) -> bool {
        let (before, after) = (self.word_before(mark), self.word_after(mark));
        let earlier = self
            .terms_near_in_clause(mark)
            .filter(|other| other.range.end <= mark.range.start);
        let governed = earlier.clone().any(|other| self.governs(other));
        let first = |text: &str| {
            text.split([' ', '-'])
                .next()
                .unwrap_or_default()
                .to_lowercase()
        };
        let written = first(&self.text[mark.range.clone()]);
        let inflected = written != first(mark.term);
        let topic = self.terms_near_in_clause(mark).any(|other| {
            other.is_cue("topics")
                && self
                    .text
                    .get(mark.range.end..other.range.start)
                    .is_some_and(|gap| gap.trim().is_empty())
        });
        if topic && self.is_form("nouns_too", mark.term) {
            return true;
        }
        if self.starts_clause(mark) {
            return inflected && written.ends_with('s');
        }
        let noun = self.is_form("determiners", before);
        if !inflected
            && self.is_form("objects", after)
            && !self.is_form("subjects", before)
            && (!noun || !governed)
        {
            return false;
        }
        let urged = earlier
            .clone()
            .any(|other| other.is_cue("do") || other.is_cue("wishes"));
        governed || (!urged && (noun || (inflected && !written.ends_with("ing"))))
    }

    /// Whether a clause asks somebody to act, as "could you" and 해 줄래 do under their question mark.
    pub fn is_action_request(&self, clause: usize) -> bool {
        let text = self.text[self.clauses[clause].range.clone()].replace(' ', "");
        self.forms("requests")
            .iter()
            .any(|form| text.contains(form))
    }

    /// Whether a Korean verb tells or asks what has happened, or what there is: 깨졌어, 살아있나. No order ends so.
    fn is_report(&self, word: &str) -> bool {
        // The past tense and 있다 share the final consonant ㅆ, the twentieth of 28.
        let past = |c: char| is_hangul(c) && (u32::from(c) - u32::from('가')) % 28 == 20;
        word.rsplit_once(past)
            .is_some_and(|(_, end)| self.is_form("report_ends", end))
    }

    /// Whether a clause wants an answer: it asks, or its own verb only reads.
    pub fn wants_answer(&self, clause: usize) -> bool {
        let range = self.clauses[clause].range.clone();
        let last = self.word_ranges(range.clone()).last().unwrap_or(range);
        let korean = self.text[last.clone()].ends_with(is_hangul);
        let reads = |mark: &MatchedTerm| {
            if !mark.term.ends_with(is_hangul) {
                return self.starts_clause(mark) || mark.range.start == last.start && korean;
            }
            // After another verb, 봐 only means "try": 꺼 봐.
            let tries = self.is_form("auxiliaries", mark.term)
                && self
                    .forms("infinitives")
                    .iter()
                    .any(|end| self.word_before(mark).ends_with(end));
            let rest = self
                .text
                .get(mark.range.end + self.korean_suffix(mark).len()..last.end)
                .unwrap_or_default();
            !tries
                && rest
                    .split_whitespace()
                    .all(|word| self.starts_with_form("helpers", word))
        };
        let marks = self.terms_in_clause(clause);
        let request = self.is_action_request(clause);
        marks.iter().any(|mark| {
            ((mark.is_cue("reads") || mark.is_cue("explains")) && reads(mark))
                || self.starts_question(mark)
                || (mark.is_cue("asks") && !request && reads(mark))
                || (mark.is_cue("topics")
                    && korean
                    && mark.range.end > last.start
                    && !self.starts_with_form("directions", self.korean_suffix(mark)))
        }) || (korean
            && !request
            && (self.clauses[clause].has_question_mark || self.is_report(&self.text[last])))
    }
}
