//! The five classes of act that a request may ask for, and that nobody does without approval.

use super::imperatives::VerbMood;
use super::matches::{ACT_OBJECTS_TABLE, ACTS_TABLE, MatchedTerm, RequestAnalysis};
use crate::base::text::{is_hangul, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::document::guard::{Guard, GuardedAct};

/// The end of the name of a list that holds no verbs.
const ANY_VERB: &str = "_any";
const MOST_QUOTED: usize = 60;

/// One guard for each class, with the first words that ask for it.
pub fn find_act_guards(reading: &RequestAnalysis) -> Vec<Guard> {
    let guard = |act: &GuardedAct| {
        let mut verbs = reading.terms.iter().filter(|mark| belongs(mark, *act));
        Some(Guard::Act {
            act: *act,
            words: verbs.find_map(|verb| asking(reading, *act, verb))?,
        })
    };
    GuardedAct::ALL.iter().filter_map(guard).collect()
}

/// A list is named for its act: `destroy`, `destroy_files`.
fn belongs(mark: &MatchedTerm, act: GuardedAct) -> bool {
    mark.list.0 == ACTS_TABLE && mark.list.1.starts_with(act.name())
}

fn asking(reading: &RequestAnalysis, act: GuardedAct, verb: &MatchedTerm) -> Option<String> {
    // "Send me" is not "send".
    if reading
        .terms_near_in_clause(verb)
        .any(|other| belongs(other, act) && other.strictly_covers(verb))
    {
        return None;
    }
    // The 줘 of 써줘 gives nothing to anyone.
    if reading.starts_with_form("helpers", verb.term)
        && reading.text[..verb.range.start].ends_with(is_hangul)
    {
        return None;
    }
    let meant = match reading.mood(verb) {
        VerbMood::Ordered => true,
        // A draft made from customers' data has used it already. A text about such data has not.
        VerbMood::Mentioned => act == GuardedAct::CustomerData,
        VerbMood::Refused => false,
    };
    if !meant {
        return None;
    }
    // A recipient, or customers' data, shows the act whichever verb is used. Then it is that verb that is refused.
    if verb.list.1.ends_with(ANY_VERB) {
        let refused = reading
            .terms_near_in_clause(verb)
            .any(|other| other.list.0 != ACT_OBJECTS_TABLE && reading.is_refused(other));
        if refused || (act == GuardedAct::Send && reading.wants_answer(verb.clause)) {
            return None;
        }
        if act == GuardedAct::CustomerData && is_subject_matter(reading, verb) {
            return None;
        }
    }
    let mut span = verb.range.start..verb.range.end + reading.korean_suffix(verb).len();
    if !reading
        .policy
        .word_list(ACT_OBJECTS_TABLE, verb.list.1)
        .is_empty()
    {
        let sentence = |mark: &MatchedTerm| reading.clauses[mark.clause].sentence;
        // An object in another clause counts where the verb points back to it: "… and confirm it".
        let points_back = || {
            reading.is_form("pronouns", reading.word_after(verb))
                || reading.word_before(verb).is_empty() && !reading.korean_suffix(verb).is_empty()
        };
        let reached = |object: &MatchedTerm| {
            object.clause == verb.clause
                || (object.clause < verb.clause && points_back())
                || (act == GuardedAct::Send
                    && sentence(object) == sentence(verb)
                    && object.clause == verb.clause + 1)
        };
        let object = reading.terms_near(verb).iter().find(|object| {
            object.list == (ACT_OBJECTS_TABLE, verb.list.1)
                && reached(object)
                && !reading.is_refused(object)
        })?;
        span = span.start.min(object.range.start)..span.end.max(object.range.end);
    }
    Some(truncate_chars(&reading.text[span], MOST_QUOTED))
}

fn is_subject_matter(reading: &RequestAnalysis, object: &MatchedTerm) -> bool {
    reading.cue_before(object, "about").is_some()
        || reading.starts_with_form("about", &reading.following_text(object).to_lowercase())
        || reading
            .terms_near_in_clause(object)
            .any(|other| other.is_cue("explains"))
}
