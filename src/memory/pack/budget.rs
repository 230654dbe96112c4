//! Decides how much of each candidate fits into a pack's budget.
//!
//! Some room is reserved for related passages. The skills, the lessons and the facts share the rest
//! fairly, and the related passages then get all that is left.

use super::PackCandidates;
use super::render::{Excerpt, PackRenderer, max_line_bytes};
use crate::memory::rank::MemoryPassage;

/// Up to one part in this many is reserved for related passages, however long the skills are.
const RELATED_SHARE_DIVISOR: usize = 4;

pub struct FittedCandidates {
    /// What goes into the pack, in order.
    pub excerpts: Vec<Excerpt>,
    /// The number of passages of which nothing fits.
    pub left_out: usize,
}

pub fn fit_candidates(
    renderer: &PackRenderer,
    candidates: PackCandidates,
    room: usize,
) -> FittedCandidates {
    let skills = to_excerpts(candidates.skills);
    let lessons = to_excerpts(candidates.lessons);
    let facts = to_excerpts(candidates.facts);
    let related = to_excerpts(candidates.related);
    let offered = skills.len() + lessons.len() + facts.len() + related.len();

    let reserved = total_bytes(renderer, &related).min(room / RELATED_SHARE_DIVISOR);
    let mut shares = [&skills, &lessons, &facts].map(|excerpts| total_bytes(renderer, excerpts));
    limit_to_fair_shares(&mut shares, room - reserved);
    let [skills_room, lessons_room, facts_room] = shares;

    let mut excerpts = fit_evenly(renderer, skills, skills_room);
    excerpts.extend(fit_in_order(renderer, lessons, lessons_room));
    excerpts.extend(fit_evenly(renderer, facts, facts_room));
    let related_room = room - total_bytes(renderer, &excerpts);
    excerpts.extend(fit_in_order(renderer, related, related_room));

    FittedCandidates {
        left_out: offered - excerpts.len(),
        excerpts,
    }
}

fn to_excerpts(passages: impl IntoIterator<Item = MemoryPassage>) -> Vec<Excerpt> {
    passages.into_iter().filter_map(Excerpt::new).collect()
}

fn total_bytes(renderer: &PackRenderer, excerpts: &[Excerpt]) -> usize {
    excerpts.iter().map(|one| renderer.max_bytes(one)).sum()
}

/// Lowers each size to an equal part of `room`. What a small size leaves unused goes to the larger
/// ones, so with room for 90, the sizes `[10, 100, 100]` become `[10, 40, 40]`.
fn limit_to_fair_shares(sizes: &mut [usize], mut room: usize) {
    let mut smallest_first: Vec<&mut usize> = sizes.iter_mut().collect();
    smallest_first.sort();
    let mut remaining = smallest_first.len();
    for size in smallest_first {
        *size = (*size).min(room / remaining);
        room -= *size;
        remaining -= 1;
    }
}

/// Gives each excerpt a fair share of `room`, and cuts it to that.
fn fit_evenly(renderer: &PackRenderer, excerpts: Vec<Excerpt>, room: usize) -> Vec<Excerpt> {
    let mut shares: Vec<usize> = excerpts.iter().map(|one| renderer.max_bytes(one)).collect();
    limit_to_fair_shares(&mut shares, room);
    excerpts
        .into_iter()
        .zip(shares)
        .filter_map(|(excerpt, share)| cut_to_fit(renderer, excerpt, share))
        .collect()
}

/// Returns the excerpts that fit whole, followed by the start of the first that did not.
fn fit_in_order(renderer: &PackRenderer, excerpts: Vec<Excerpt>, mut room: usize) -> Vec<Excerpt> {
    let mut fitting = Vec::new();
    let mut first_too_long = None;
    for excerpt in excerpts {
        let bytes = renderer.max_bytes(&excerpt);
        if bytes <= room {
            room -= bytes;
            fitting.push(excerpt);
        } else if first_too_long.is_none() {
            first_too_long = Some(excerpt);
        }
    }

    if let Some(excerpt) = first_too_long
        && let Some(start) = cut_to_fit(renderer, excerpt, room)
    {
        fitting.push(start);
    }
    fitting
}

/// Drops lines from the end until the excerpt fits. Returns `None` if no text is left.
fn cut_to_fit(renderer: &PackRenderer, mut excerpt: Excerpt, room: usize) -> Option<Excerpt> {
    let mut bytes = renderer.max_bytes(&excerpt);
    if bytes > room {
        // The note on what was cut needs room too. This count is above any that it can show.
        let max_lines_cut = excerpt.lines.len() + 1;
        bytes += renderer.truncation_note(&excerpt, max_lines_cut).len();
    }
    while bytes > room {
        let last_line = excerpt.lines.pop()?;
        bytes -= max_line_bytes(&last_line);
        excerpt.lines_cut += 1;
    }

    if excerpt.lines.iter().all(String::is_empty) {
        return None;
    }
    Some(excerpt)
}
