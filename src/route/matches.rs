//! A request as the router sees it: the words that it knows, in their clauses. The text is searched once.

use std::ops::Range;

use crate::base::terms::TermMatcher;
use crate::base::text::is_hangul;
use crate::config::policy::Policy;

/// A list of the policy: its table and its name.
pub type WordListId<'a> = (&'a str, &'a str);

/// Hints and names, which come from the registry and the roster.
pub const CONFIGURED_TERMS: WordListId = ("", "");
pub const CUES_TABLE: &str = "cues";
pub const VERBS_TABLE: &str = "verbs";
pub const NOUNS_TABLE: &str = "nouns";
pub const WORK_TABLE: &str = "work";
pub const WORK_SIGNS_TABLE: &str = "work_signs";
pub const ACTS_TABLE: &str = "acts";
pub const ACT_OBJECTS_TABLE: &str = "act_objects";
const FORMS: &str = "forms";

pub struct MatchedTerm<'a> {
    pub list: WordListId<'a>,
    pub term: &'a str,
    pub range: Range<usize>,
    pub clause: usize,
}

pub struct RequestClause {
    pub range: Range<usize>,
    /// Its places in `Reading::marks`.
    term_indices: Range<usize>,
    pub sentence: usize,
    /// It ends in a question mark.
    pub has_question_mark: bool,
}

pub struct RequestAnalysis<'a> {
    pub policy: &'a Policy,
    pub text: &'a str,
    /// In order of place.
    pub terms: Vec<MatchedTerm<'a>>,
    pub clauses: Vec<RequestClause>,
}

impl MatchedTerm<'_> {
    pub fn is_cue(&self, cue: &str) -> bool {
        self.list == (CUES_TABLE, cue)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.range.start <= other.range.start && other.range.end <= self.range.end
    }

    /// Whether `other` is only a part of this one.
    pub fn strictly_covers(&self, other: &Self) -> bool {
        self.covers(other) && self.range != other.range
    }
}

impl<'a> RequestAnalysis<'a> {
    /// `text` is composed.
    pub fn new(policy: &'a Policy, text: &'a str, own: impl Iterator<Item = &'a str>) -> Self {
        let mut known: Vec<(WordListId, &str)> = own.map(|term| (CONFIGURED_TERMS, term)).collect();
        for table in [
            CUES_TABLE,
            VERBS_TABLE,
            NOUNS_TABLE,
            WORK_TABLE,
            WORK_SIGNS_TABLE,
            ACTS_TABLE,
            ACT_OBJECTS_TABLE,
        ] {
            for name in policy.list_names(table) {
                known.extend(
                    policy
                        .word_list(table, name)
                        .into_iter()
                        .map(|term| ((table, name), term)),
                );
            }
        }
        let hits = TermMatcher::new(known.iter().map(|(_, term)| *term)).find(text);
        let marks = hits.into_iter().map(|hit| MatchedTerm {
            list: known[hit.index].0,
            term: hit.term,
            range: hit.range,
            clause: 0,
        });
        let mut reading = Self {
            policy,
            text,
            terms: marks.collect(),
            clauses: Vec::new(),
        };
        reading.drop_idioms();
        reading.split_clauses();
        reading
    }

    /// The words of an idiom do not mean what they do alone: "stop loss" stops nothing.
    fn drop_idioms(&mut self) {
        let idioms = self
            .terms
            .iter()
            .filter(|mark| mark.is_cue("idioms"))
            .map(|mark| mark.range.clone());
        let idioms: Vec<_> = idioms.collect();
        self.terms.retain(|mark| {
            let last =
                idioms[..idioms.partition_point(|idiom| idiom.start <= mark.range.start)].last();
            mark.list == CONFIGURED_TERMS
                || !last.is_some_and(|idiom| mark.range.end <= idiom.end && mark.range != *idiom)
        });
    }

    fn split_clauses(&mut self) {
        let text = self.text;
        // Where one clause ends and where the next starts.
        let mut cuts: Vec<Range<usize>> = Vec::new();
        for (at, c) in text
            .char_indices()
            .filter(|(_, c)| ".!?;,:&+→—\n？。".contains(*c))
        {
            let end = at + c.len_utf8();
            if !(matches!(c, '.' | ':')
                && text[end..].starts_with(|next: char| next.is_ascii_alphanumeric()))
            {
                cuts.push(at..end);
            }
        }
        let joints = self
            .terms
            .iter()
            .filter(|mark| mark.is_cue("joints") && self.is_clause_joint(mark));
        cuts.extend(
            joints.map(|mark| mark.range.start..mark.range.end + self.korean_suffix(mark).len()),
        );
        let endings = self.policy.word_list(FORMS, "clause_ends");
        let ends = self
            .word_ranges(0..text.len())
            .filter(|word| endings.iter().any(|end| text[word.clone()].ends_with(end)));
        cuts.extend(ends.map(|word| word.end..word.end));
        cuts.push(text.len()..text.len());
        cuts.sort_by_key(|cut| (cut.start, std::cmp::Reverse(cut.end)));
        let (mut start, mut sentence) = (0, 0);
        self.terms.retain(|mark| !mark.is_cue("joints"));
        for cut in cuts {
            let sign = &text[cut.clone()];
            if start < cut.start && text[start..cut.start].contains(char::is_alphanumeric) {
                let place = |at: usize| self.terms.partition_point(|mark| mark.range.start < at);
                let marks =
                    self.clauses.last().map_or(0, |last| last.term_indices.end)..place(cut.start);
                self.terms[marks.clone()]
                    .iter_mut()
                    .for_each(|mark| mark.clause = self.clauses.len());
                self.clauses.push(RequestClause {
                    range: start..cut.start,
                    term_indices: marks,
                    sentence,
                    has_question_mark: matches!(sign, "?" | "？"),
                });
            }
            sentence += usize::from(matches!(sign, "." | "!" | "?" | "\n" | "？" | "。"));
            start = start.max(cut.end);
        }
        self.terms
            .truncate(self.clauses.last().map_or(0, |last| last.term_indices.end));
    }

    /// A joint stands alone: 후 does, and the same syllable in 배포후기 does not.
    fn is_clause_joint(&self, mark: &MatchedTerm) -> bool {
        let tail = self.korean_suffix(mark);
        tail.is_empty() || self.is_form("joint_tails", tail)
    }

    pub fn terms_in_clause(&self, clause: usize) -> &[MatchedTerm<'a>] {
        &self.terms[self.clauses[clause].term_indices.clone()]
    }

    /// The marks about `mark`, across clauses. The bound keeps a pasted page from taking quadratic time.
    pub fn terms_near(&self, mark: &MatchedTerm) -> &[MatchedTerm<'a>] {
        const REACH: usize = 400;
        let place = |at: usize| self.terms.partition_point(|other| other.range.start < at);
        &self.terms[place(mark.range.start.saturating_sub(REACH))..place(mark.range.end + REACH)]
    }

    /// The marks near `mark` in its own clause.
    pub fn terms_near_in_clause(
        &self,
        mark: &MatchedTerm,
    ) -> impl Iterator<Item = &MatchedTerm<'a>> + Clone {
        let clause = mark.clause;
        self.terms_near(mark)
            .iter()
            .filter(move |other| other.clause == clause)
    }

    /// Whether the words of `mark` are also a cue of this kind.
    pub fn is_also_cue(&self, mark: &MatchedTerm, cue: &str) -> bool {
        self.terms_near_in_clause(mark)
            .any(|other| other.is_cue(cue) && other.covers(mark))
    }

    /// The cue of this kind that ends just before `mark`.
    pub fn cue_before(&self, mark: &MatchedTerm, cue: &str) -> Option<&MatchedTerm<'a>> {
        let touches = |other: &MatchedTerm| {
            self.text
                .get(other.range.end..mark.range.start)
                .is_some_and(|gap| gap.trim().is_empty())
        };
        self.terms_near_in_clause(mark)
            .find(|other| other.is_cue(cue) && touches(other))
    }

    /// The Korean particles and endings on a mark.
    pub fn korean_suffix(&self, mark: &MatchedTerm) -> &'a str {
        let rest = &self.text[mark.range.end..];
        &rest[..rest
            .chars()
            .take(12)
            .take_while(|c| is_hangul(*c))
            .map(char::len_utf8)
            .sum()]
    }

    pub fn word_ranges(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let text = self.text;
        let words = text[range].split(|c: char| !c.is_alphanumeric() && !matches!(c, '\'' | '’'));
        words.filter(|word| !word.is_empty()).map(move |word| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            start..start + word.len()
        })
    }

    pub fn word_before(&self, mark: &MatchedTerm) -> &'a str {
        let start = self.clauses[mark.clause].range.start.min(mark.range.start);
        self.text[start..mark.range.start]
            .split_whitespace()
            .next_back()
            .unwrap_or_default()
    }

    pub fn word_after(&self, mark: &MatchedTerm) -> &'a str {
        let end = self.clauses[mark.clause].range.end.max(mark.range.end);
        self.text[mark.range.end..end]
            .split_whitespace()
            .next()
            .unwrap_or_default()
    }

    /// What follows a mark, without spaces: Korean endings are spaced in every way.
    pub fn following_text(&self, mark: &MatchedTerm) -> String {
        self.text[mark.range.end..]
            .chars()
            .take(20)
            .filter(|c| *c != ' ')
            .collect()
    }

    pub fn forms(&self, name: &str) -> Vec<&'a str> {
        self.policy.word_list(FORMS, name)
    }

    pub fn is_form(&self, name: &str, word: &str) -> bool {
        self.forms(name)
            .iter()
            .any(|form| form.eq_ignore_ascii_case(word))
    }

    pub fn starts_with_form(&self, name: &str, text: &str) -> bool {
        self.forms(name).iter().any(|form| text.starts_with(form))
    }

    /// Where any of the registry's or the roster's `terms` stands.
    pub fn find_configured_terms<'r>(
        &'r self,
        terms: &'r [&str],
    ) -> impl Iterator<Item = &'r MatchedTerm<'a>> {
        self.terms
            .iter()
            .filter(|mark| mark.list == CONFIGURED_TERMS && terms.contains(&mark.term))
    }
}
