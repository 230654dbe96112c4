//! Decides which of its target's capabilities a request means, and raises a guard if the request
//! could mean a guarded one.

use super::analysis::{RequestAnalysis, Term};
use super::assignees::Assignee;
use super::capability_match::CapabilityMatch;
use super::clarity::is_clearly_unguarded;
use super::guard_patterns::{guards_capability, pattern_matches};
use super::word_lists::Cue;
use crate::document::guard::Guard;

pub struct DetectedCapability {
    /// The capability that the request most likely means.
    pub capability: Option<String>,
    /// A `Capability` guard for each guarded capability that is ordered, or one `Unclear` guard.
    pub guards: Vec<Guard>,
}

/// `guard_patterns` are the roster's entries of `require_user_confirm_for`.
pub fn detect_capability(
    request: &RequestAnalysis,
    owner: &Assignee,
    guard_patterns: &[String],
) -> DetectedCapability {
    let matches = match_capabilities(request, owner, guard_patterns);
    let ordered: Vec<&CapabilityMatch> = matches
        .iter()
        .filter(|capability| is_ordered(request, capability, &matches))
        .collect();

    let mut guards = Vec::new();
    for capability in &ordered {
        if capability.is_guarded && !has_more_specific_rival(capability, &ordered) {
            guards.push(Guard::Capability {
                capability: capability.id.to_owned(),
            });
        }
    }
    let has_guarded = matches.iter().any(|capability| capability.is_guarded);
    if guards.is_empty() && has_guarded && !is_clearly_unguarded(request, owner, &matches) {
        guards.push(Guard::Unclear {
            project: owner.name.to_string(),
        });
    }

    // `max_by_key` returns the last of equals, so `rev` makes the first listed win.
    let likeliest = ordered.iter().rev().max_by_key(|capability| {
        (
            capability.is_guarded,
            !capability.is_read_only,
            capability.details.len(),
            capability.orders.len(),
        )
    });
    DetectedCapability {
        capability: likeliest.map(|capability| capability.id.to_owned()),
        guards,
    }
}

/// Matches the request against each of the owner's capabilities.
fn match_capabilities<'a>(
    request: &'a RequestAnalysis<'a>,
    owner: &'a Assignee,
    guard_patterns: &'a [String],
) -> Vec<CapabilityMatch<'a>> {
    let mut matches = Vec::new();
    let mut add = |id: &'a str, hints: &[String]| {
        let is_guarded = guard_patterns
            .iter()
            .any(|pattern| guards_capability(pattern, &owner.name, id));
        matches.push(CapabilityMatch::new(request, owner, id, hints, is_guarded));
    };

    for capability in owner.capabilities {
        add(&capability.id, &capability.hints);
    }
    // A guarded capability is guarded even where its project forgets to list it.
    for pattern in guard_patterns {
        if applies_to(pattern, owner) && !names_listed_capability(pattern, owner) {
            add(pattern, &[]);
        }
    }
    matches
}

/// `app.deploy` applies to `app`, and a bare `deploy` applies to every project.
fn applies_to(pattern: &str, owner: &Assignee) -> bool {
    match pattern.split_once('.') {
        Some((prefix, _)) => prefix.eq_ignore_ascii_case(&owner.name),
        None => owner.is_project,
    }
}

fn names_listed_capability(pattern: &str, owner: &Assignee) -> bool {
    owner.capabilities.iter().any(|capability| {
        pattern_matches(pattern, &capability.id)
            || pattern.ends_with(&format!(".{}", capability.id))
    })
}

/// Whether the request orders `capability`. A guarded capability of which only the verb occurs
/// loses that verb to an unguarded one that explains it better.
fn is_ordered(
    request: &RequestAnalysis,
    capability: &CapabilityMatch,
    all: &[CapabilityMatch],
) -> bool {
    if !capability.is_guarded || !capability.details.is_empty() {
        return !capability.orders.is_empty();
    }
    capability.orders.iter().any(|order| {
        !all.iter()
            .any(|rival| rival.is_unguarded_action() && explains_order(request, rival, order))
    })
}

/// Whether `order`, which could order a guarded capability, belongs to `rival` instead.
fn explains_order(request: &RequestAnalysis, rival: &CapabilityMatch, order: &Term) -> bool {
    let mut rival_orders = rival
        .orders
        .iter()
        .filter(|term| term.clause == order.clause);
    rival_orders.any(|rival_order| {
        if rival_order.range == order.range {
            // The two share the verb, and a detail decides: 스테이징에 배포 is `deploy_staging`.
            rival.has_detail_in(order.clause)
        } else {
            // The verb is part of a longer hint, or only sets the rival going: 백테스트 실행.
            rival_order.strictly_covers(order) || request.is_also_cue(order, Cue::Do)
        }
    })
}

/// Whether another guarded capability has the same orders and a detail too. "Deploy to production"
/// then raises a guard for `deploy_production`, and none for `deploy_canary`.
fn has_more_specific_rival(capability: &CapabilityMatch, ordered: &[&CapabilityMatch]) -> bool {
    capability.details.is_empty()
        && ordered.iter().any(|rival| {
            rival.is_guarded && !rival.details.is_empty() && has_all_orders_of(rival, capability)
        })
}

fn has_all_orders_of(rival: &CapabilityMatch, capability: &CapabilityMatch) -> bool {
    let mut orders = capability.orders.iter();
    orders.all(|order| rival.orders.iter().any(|term| term.range == order.range))
}
