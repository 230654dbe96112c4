//! Which capability a request means, and whether it could mean a guarded one.

use super::clarity::is_clear;
use super::reading::{Mark, NOUNS, OWN, Reading, VERBS};
use crate::model::capability::Capability;
use crate::model::guard::Guard;

/// The words of a capability's name, without its owner: `app.deployProduction` is deploy and production.
pub fn name_words(id: &str) -> Vec<&str> {
    let name = id.split_once(['.', ':']).map_or(id, |(_, name)| name);
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()) {
        let hump =
            |at: &usize| part[*at..].starts_with(char::is_uppercase) && part[..*at].ends_with(char::is_lowercase);
        let mut start = 0;
        for at in part.char_indices().map(|(at, _)| at).filter(hump).chain([part.len()]) {
            words.push(&part[start..at]);
            start = at;
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether an entry of `require_user_confirm_for` names `id`. One without an owner names it for every owner.
pub fn names(pattern: &str, id: &str) -> bool {
    let (pattern, id) = (pattern.to_lowercase(), id.to_lowercase());
    let fits = |id: &str| match pattern.split_once('*') {
        Some((start, end)) => id.strip_prefix(start).is_some_and(|rest| rest.contains(end.trim_matches('*'))),
        None => id == pattern,
    };
    fits(&id) || id.split_once('.').is_some_and(|(_, name)| fits(name))
}

/// Whoever takes the request.
pub struct Owner<'a> {
    pub id: &'a str,
    pub capabilities: &'a [Capability],
    /// Its hints and names, which say whose request it is and not what is wanted.
    pub hints: Vec<&'a str>,
    pub is_project: bool,
}

impl Owner<'_> {
    /// A verb inside one of its names or hints, as in "trade journal", orders nothing.
    pub fn name_holds(&self, reading: &Reading, verb: &Mark) -> bool {
        reading.beside(verb).any(|hint| hint.list == OWN && hint.exceeds(verb) && self.hints.contains(&hint.term))
    }
}

/// What a request says of one capability.
pub struct Fit<'r> {
    id: &'r str,
    pub guarded: bool,
    /// It only reads, like `status` or `query_positions`.
    pub reads: bool,
    /// Where it is ordered.
    pub orders: Vec<&'r Mark<'r>>,
    /// Where the other words of its name stand.
    pub details: Vec<&'r Mark<'r>>,
}

pub fn read(reading: &Reading, owner: &Owner, guarded: &[String]) -> (Option<String>, Vec<Guard>) {
    let is_guarded =
        |id: &str| guarded.iter().any(|entry| names(entry, id) || names(entry, &format!("{}.{id}", owner.id)));
    // A guarded capability is guarded even where its project forgets to list it.
    let unlisted = guarded.iter().filter(|entry| {
        let prefix = entry.split_once('.').map(|(prefix, _)| prefix);
        let listed =
            owner.capabilities.iter().any(|own| names(entry, &own.id) || entry.ends_with(&format!(".{}", own.id)));
        !listed && prefix.map_or(owner.is_project, |prefix| prefix.eq_ignore_ascii_case(owner.id))
    });
    let listed = owner.capabilities.iter().map(|capability| (&capability.id, &capability.hints[..]));
    let all = listed.chain(unlisted.map(|id| (id, &[][..])));
    let fits: Vec<Fit> = all.map(|(id, hints)| fit(reading, owner, id, hints, is_guarded(id))).collect();

    // 스테이징에 배포 is `deploy_staging`, and in 백테스트 실행 the verb only sets the backtest going.
    let yields = |fit: &Fit, order: &Mark| {
        fit.details.is_empty()
            && fits.iter().filter(|other| !other.guarded && !other.reads).any(|other| {
                other.orders.iter().filter(|theirs| theirs.clause == order.clause).any(|theirs| {
                    let detailed = other.details.iter().any(|mark| mark.clause == order.clause);
                    theirs.exceeds(order)
                        || if theirs.range == order.range { detailed } else { reading.also(order, "do") }
                })
            })
    };
    let meant: Vec<&Fit> =
        fits.iter().filter(|fit| fit.orders.iter().any(|order| !fit.guarded || !yields(fit, order))).collect();
    let rank = |fit: &&&Fit| (fit.guarded, !fit.reads, fit.details.len(), fit.orders.len());
    let best = meant.iter().rev().max_by_key(rank);
    let outdone = |fit: &Fit| {
        let same =
            |other: &Fit| fit.orders.iter().all(|mine| other.orders.iter().any(|theirs| theirs.range == mine.range));
        fit.details.is_empty() && meant.iter().any(|other| other.guarded && !other.details.is_empty() && same(other))
    };
    let confirmed = meant.iter().filter(|fit| fit.guarded && !outdone(fit));
    let mut guards: Vec<_> = confirmed.map(|fit| Guard::Capability { capability: fit.id.to_owned() }).collect();
    if guards.is_empty() && fits.iter().any(|fit| fit.guarded) && !is_clear(reading, owner, &fits) {
        guards.push(Guard::Unclear { project: owner.id.to_owned() });
    }
    (best.map(|fit| fit.id.to_owned()), guards)
}

fn fit<'r>(reading: &'r Reading, owner: &Owner, id: &'r str, hints: &[String], guarded: bool) -> Fit<'r> {
    let listed = |table: &str, name: &str, word: &str| {
        let same = |term: &&str| {
            [Some(word), word.strip_suffix('s')].into_iter().flatten().any(|w| w.eq_ignore_ascii_case(term))
        };
        reading.policy.list(table, name).iter().any(same)
    };
    let spoken = |word: &str| -> Vec<&'r Mark<'r>> {
        let says = |mark: &&Mark| match mark.list {
            OWN => mark.term.eq_ignore_ascii_case(word),
            (table @ (VERBS | NOUNS), name) => listed(table, name, word),
            _ => false,
        };
        reading.marks.iter().filter(says).collect()
    };
    let mut words = name_words(id);
    // In `run_tests` it is the tests that are asked for.
    if words.len() > 1 && listed("cues", "do", words[0]) {
        words.remove(0);
    }
    let reads = words.first().is_some_and(|word| listed("forms", "reading_capabilities", word))
        || words.last().is_some_and(|word| listed("forms", "read_things", word));
    let verbs = reading.policy.names(VERBS);
    let head = words.iter().position(|word| verbs.iter().any(|name| listed(VERBS, name, word))).filter(|_| !reads);
    let head = head.or((!reads).then_some(0));
    let others = words.iter().enumerate().filter(|(at, _)| Some(*at) != head).flat_map(|(_, word)| spoken(word));
    let mut details: Vec<_> = others.filter(|mark| !reading.is_refused(mark)).collect();
    details.dedup_by_key(|mark| mark.range.start);
    let own = reading
        .marks
        .iter()
        .filter(|mark| mark.list == OWN && (mark.term == id || hints.iter().any(|hint| hint == mark.term)));
    let orders = if reads {
        own.chain(details.iter().copied()).collect()
    } else {
        let names_owner = |mark: &Mark| {
            reading.beside(mark).any(|hint| hint.list == OWN && hint.covers(mark) && owner.hints.contains(&hint.term))
        };
        details.retain(|mark| !names_owner(mark));
        let verb = head.and_then(|at| words.get(at)).map(|word| spoken(word)).unwrap_or_default();
        own.chain(verb).filter(|mark| reading.is_ordered(mark) && !owner.name_holds(reading, mark)).collect()
    };
    Fit { id, guarded, reads, orders, details }
}
