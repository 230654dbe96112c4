//! Which capability a request means, and whether it could mean a guarded one.

use super::clarity::is_clearly_unguarded;
use super::matches::{CONFIGURED_TERMS, MatchedTerm, NOUNS_TABLE, RequestAnalysis, VERBS_TABLE};
use crate::config::capability::Capability;
use crate::document::guard::Guard;

/// The words of a capability's name, without its owner: `app.deployProduction` is deploy and production.
pub fn capability_name_words(id: &str) -> Vec<&str> {
    let name = id.split_once(['.', ':']).map_or(id, |(_, name)| name);
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()) {
        let hump = |at: &usize| {
            part[*at..].starts_with(char::is_uppercase) && part[..*at].ends_with(char::is_lowercase)
        };
        let mut start = 0;
        for at in part
            .char_indices()
            .map(|(at, _)| at)
            .filter(hump)
            .chain([part.len()])
        {
            words.push(&part[start..at]);
            start = at;
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether an entry of `require_user_confirm_for` names `id`. One without an owner names it for every owner.
pub fn pattern_matches_capability(pattern: &str, id: &str) -> bool {
    let (pattern, id) = (pattern.to_lowercase(), id.to_lowercase());
    let fits = |id: &str| match pattern.split_once('*') {
        Some((start, end)) => id
            .strip_prefix(start)
            .is_some_and(|rest| rest.contains(end.trim_matches('*'))),
        None => id == pattern,
    };
    fits(&id) || id.split_once('.').is_some_and(|(_, name)| fits(name))
}

/// Whoever takes the request.
pub struct CapabilityOwner<'a> {
    pub id: &'a str,
    pub capabilities: &'a [Capability],
    /// Its hints and names, which say whose request it is and not what is wanted.
    pub hints: Vec<&'a str>,
    pub is_project: bool,
}

impl CapabilityOwner<'_> {
    /// A verb inside one of its names or hints, as in "trade journal", orders nothing.
    pub fn name_contains_verb(&self, reading: &RequestAnalysis, verb: &MatchedTerm) -> bool {
        reading.terms_near_in_clause(verb).any(|hint| {
            hint.list == CONFIGURED_TERMS
                && hint.strictly_covers(verb)
                && self.hints.contains(&hint.term)
        })
    }
}

/// What a request says of one capability.
pub struct CapabilityMatch<'r> {
    id: &'r str,
    pub is_guarded: bool,
    /// It only reads, like `status` or `query_positions`.
    pub is_read_only: bool,
    /// Where it is ordered.
    pub order_terms: Vec<&'r MatchedTerm<'r>>,
    /// Where the other words of its name stand.
    pub detail_terms: Vec<&'r MatchedTerm<'r>>,
}

pub fn detect_capability(
    reading: &RequestAnalysis,
    owner: &CapabilityOwner,
    guarded: &[String],
) -> (Option<String>, Vec<Guard>) {
    let is_guarded = |id: &str| {
        guarded.iter().any(|entry| {
            pattern_matches_capability(entry, id)
                || pattern_matches_capability(entry, &format!("{}.{id}", owner.id))
        })
    };
    // A guarded capability is guarded even where its project forgets to list it.
    let unlisted = guarded.iter().filter(|entry| {
        let prefix = entry.split_once('.').map(|(prefix, _)| prefix);
        let listed = owner.capabilities.iter().any(|own| {
            pattern_matches_capability(entry, &own.id) || entry.ends_with(&format!(".{}", own.id))
        });
        !listed
            && prefix.map_or(owner.is_project, |prefix| {
                prefix.eq_ignore_ascii_case(owner.id)
            })
    });
    let listed = owner
        .capabilities
        .iter()
        .map(|capability| (&capability.id, &capability.hints[..]));
    let all = listed.chain(unlisted.map(|id| (id, &[][..])));
    let fits: Vec<CapabilityMatch> = all
        .map(|(id, hints)| fit(reading, owner, id, hints, is_guarded(id)))
        .collect();

    // 스테이징에 배포 is `deploy_staging`, and in 백테스트 실행 the verb only sets the backtest going.
    let yields = |fit: &CapabilityMatch, order: &MatchedTerm| {
        fit.detail_terms.is_empty()
            && fits
                .iter()
                .filter(|other| !other.is_guarded && !other.is_read_only)
                .any(|other| {
                    other
                        .order_terms
                        .iter()
                        .filter(|theirs| theirs.clause == order.clause)
                        .any(|theirs| {
                            let detailed = other
                                .detail_terms
                                .iter()
                                .any(|mark| mark.clause == order.clause);
                            theirs.strictly_covers(order)
                                || if theirs.range == order.range {
                                    detailed
                                } else {
                                    reading.is_also_cue(order, "do")
                                }
                        })
                })
    };
    let meant: Vec<&CapabilityMatch> = fits
        .iter()
        .filter(|fit| {
            fit.order_terms
                .iter()
                .any(|order| !fit.is_guarded || !yields(fit, order))
        })
        .collect();
    let rank = |fit: &&&CapabilityMatch| {
        (
            fit.is_guarded,
            !fit.is_read_only,
            fit.detail_terms.len(),
            fit.order_terms.len(),
        )
    };
    let best = meant.iter().rev().max_by_key(rank);
    let outdone = |fit: &CapabilityMatch| {
        let same = |other: &CapabilityMatch| {
            fit.order_terms.iter().all(|mine| {
                other
                    .order_terms
                    .iter()
                    .any(|theirs| theirs.range == mine.range)
            })
        };
        fit.detail_terms.is_empty()
            && meant
                .iter()
                .any(|other| other.is_guarded && !other.detail_terms.is_empty() && same(other))
    };
    let confirmed = meant.iter().filter(|fit| fit.is_guarded && !outdone(fit));
    let mut guards: Vec<_> = confirmed
        .map(|fit| Guard::Capability {
            capability: fit.id.to_owned(),
        })
        .collect();
    if guards.is_empty()
        && fits.iter().any(|fit| fit.is_guarded)
        && !is_clearly_unguarded(reading, owner, &fits)
    {
        guards.push(Guard::Unclear {
            project: owner.id.to_owned(),
        });
    }
    (best.map(|fit| fit.id.to_owned()), guards)
}

fn fit<'r>(
    reading: &'r RequestAnalysis,
    owner: &CapabilityOwner,
    id: &'r str,
    hints: &[String],
    guarded: bool,
) -> CapabilityMatch<'r> {
    let listed = |table: &str, name: &str, word: &str| {
        let same = |term: &&str| {
            [Some(word), word.strip_suffix('s')]
                .into_iter()
                .flatten()
                .any(|w| w.eq_ignore_ascii_case(term))
        };
        reading.policy.word_list(table, name).iter().any(same)
    };
    let spoken = |word: &str| -> Vec<&'r MatchedTerm<'r>> {
        let says = |mark: &&MatchedTerm| match mark.list {
            CONFIGURED_TERMS => mark.term.eq_ignore_ascii_case(word),
            (table @ (VERBS_TABLE | NOUNS_TABLE), name) => listed(table, name, word),
            _ => false,
        };
        reading.terms.iter().filter(says).collect()
    };
    let mut words = capability_name_words(id);
    // In `run_tests` it is the tests that are asked for.
    if words.len() > 1 && listed("cues", "do", words[0]) {
        words.remove(0);
    }
    let reads = words
        .first()
        .is_some_and(|word| listed("forms", "reading_capabilities", word))
        || words
            .last()
            .is_some_and(|word| listed("forms", "read_things", word));
    let verbs = reading.policy.list_names(VERBS_TABLE);
    let head = words
        .iter()
        .position(|word| verbs.iter().any(|name| listed(VERBS_TABLE, name, word)))
        .filter(|_| !reads);
    let head = head.or((!reads).then_some(0));
    let others = words
        .iter()
        .enumerate()
        .filter(|(at, _)| Some(*at) != head)
        .flat_map(|(_, word)| spoken(word));
    let mut details: Vec<_> = others.filter(|mark| !reading.is_refused(mark)).collect();
    details.dedup_by_key(|mark| mark.range.start);
    let own = reading.terms.iter().filter(|mark| {
        mark.list == CONFIGURED_TERMS
            && (mark.term == id || hints.iter().any(|hint| hint == mark.term))
    });
    let orders = if reads {
        own.chain(details.iter().copied()).collect()
    } else {
        let names_owner = |mark: &MatchedTerm| {
            reading.terms_near_in_clause(mark).any(|hint| {
                hint.list == CONFIGURED_TERMS
                    && hint.covers(mark)
                    && owner.hints.contains(&hint.term)
            })
        };
        details.retain(|mark| !names_owner(mark));
        let verb = head
            .and_then(|at| words.get(at))
            .map(|word| spoken(word))
            .unwrap_or_default();
        own.chain(verb)
            .filter(|mark| reading.is_ordered(mark) && !owner.name_contains_verb(reading, mark))
            .collect()
    };
    CapabilityMatch {
        id,
        is_guarded: guarded,
        is_read_only: reads,
        order_terms: orders,
        detail_terms: details,
    }
}
