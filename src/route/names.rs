//! Finds the assignees that a request names outright.
//!
//! A project's name counts anywhere. An agent must be spoken to: "Nora, draft it" is for Nora, but
//! "review Nora's draft" is not.

use super::analysis::{RequestAnalysis, Term};
use super::assignees::Assignee;
use super::word_lists::{Cue, Form};
use crate::base::text::is_hangul;

pub struct NamedAssignee<'a> {
    pub assignee: &'a Assignee<'a>,
    /// The first place at which the request names the assignee.
    pub term: &'a Term<'a>,
}

pub fn find_named_assignees<'a>(
    request: &'a RequestAnalysis<'a>,
    assignees: &'a [Assignee<'a>],
) -> Vec<NamedAssignee<'a>> {
    let mut named = Vec::new();
    for assignee in assignees {
        let naming_term = find_meant_words(request, &assignee.names)
            .into_iter()
            .find(|name| {
                if assignee.is_project {
                    !also_points_to_another(request, name, assignee, assignees)
                } else {
                    is_addressed(request, name)
                }
            });
        if let Some(term) = naming_term {
            named.push(NamedAssignee { assignee, term });
        }
    }
    named
}

/// Finds where the request uses any of these names or hints. A use does not count if it is refused
/// ("not Nora") or accidental ("grace period").
pub fn find_meant_words<'a>(request: &'a RequestAnalysis<'a>, words: &[&str]) -> Vec<&'a Term<'a>> {
    request
        .terms
        .iter()
        .filter(|term| term.is_configured() && words.contains(&term.entry))
        .filter(|term| !is_accidental(request, term) && !request.is_refused(term))
        .collect()
}

fn is_accidental(request: &RequestAnalysis, term: &Term) -> bool {
    !term.entry.contains(' ')
        && request
            .terms_near_in_clause(term)
            .any(|other| other.is_cue(Cue::NotNames) && other.strictly_covers(term))
}

/// Whether a project's `name` is another assignee's hint, or part of another's longer hint or name,
/// as "app" is of "app review".
fn also_points_to_another(
    request: &RequestAnalysis,
    name: &Term,
    project: &Assignee,
    assignees: &[Assignee],
) -> bool {
    let mut others = assignees.iter().filter(|other| other.name != project.name);
    others.any(|other| {
        other.has_hint(name.entry)
            || request.terms_near_in_clause(name).any(|longer| {
                longer.is_configured()
                    && longer.strictly_covers(name)
                    && (other.has_hint(longer.entry) || other.has_name(longer.entry))
            })
    })
}

/// Whether the request speaks to the agent with this `name`.
fn is_addressed(request: &RequestAnalysis, name: &Term) -> bool {
    // A Korean particle decides: 노라한테 speaks to Nora, and 노라가 does not.
    if !request.korean_suffix(name).is_empty() {
        return request.has_suffix(name, Form::Addressed);
    }
    // A possessive only mentions the agent: "Nora's draft".
    if request.text[name.range.end..].starts_with(['\'', '’']) {
        return false;
    }
    // "Ask Nora to draft it", "@nora".
    if request.has_cue_before(name, Cue::Addresses) {
        return true;
    }
    if !request.starts_clause(name) {
        return false;
    }

    // A name that opens a clause must stand alone ("Nora, …") or lead into Korean (노라 초안 써줘).
    let next_word = request.word_after(name);
    if next_word.is_empty() || next_word.starts_with(is_hangul) {
        return true;
    }
    // Or an order must start after one space: "Nora please draft it".
    request.terms_near_in_clause(name).any(|next| {
        next.range.start == name.range.end + 1
            && (next.is_work_verb() || next.is_cue(Cue::Openers) || next.is_cue(Cue::Reads))
    })
}
