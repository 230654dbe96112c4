//! Lessons that Sophie proposes, because the same thing has gone wrong in several tasks. Nothing is
//! stored: a proposal lasts until a like lesson is kept, or until its reworks are old.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::attempts::{attempt_agent, attempt_route};
use super::audience::is_attempt_confidential;
use super::journal::commands::JournalWriteOutcome;
use super::lessons::{list_lessons, save_lesson_from_attempt};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, say};
use crate::base::terms::are_alike;
use crate::document::decision::without_comment_quotes;
use crate::document::ticket::ReworkFaultKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};

const MAX_AGE: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Only this many of the latest reasons are compared with each other.
const MAX_REASONS: usize = 200;
const MIN_TASKS: usize = 2;
const MIN_SHARED_WORDS: f64 = 0.6;
/// A shorter reason, such as "try again", teaches nothing.
const MIN_REASON_BYTES: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProposedLesson {
    pub id: String,
    pub text: String,
    /// The route, or else the agent, whose prompts would carry it.
    pub to: String,
    /// How many tasks had this reason.
    pub tasks: usize,
    /// The latest attempt that had it.
    pub request_id: RequestId,
}

/// Returns the proposals, that of the latest rework first. A confidential task gives none.
pub fn proposed_lessons(ctx: &Context) -> Result<Vec<ProposedLesson>> {
    require_person()?;
    let queue = ctx.queue();
    let since = Timestamp::now().checked_sub(MAX_AGE).unwrap_or_default();
    let items = queue.updated_since(since);
    let recent = items.iter().map(|item| &item.attempt);
    let mut reasons: Vec<(&Attempt, String)> = recent
        .filter_map(|attempt| Some((attempt, reason_of(attempt)?)))
        .collect();
    reasons.sort_by_key(|(attempt, _)| std::cmp::Reverse(attempt.updated_at()));
    reasons.truncate(MAX_REASONS);
    reasons.retain(|(attempt, _)| !is_attempt_confidential(ctx, attempt));

    let mut proposals: Vec<ProposedLesson> = Vec::new();
    let mut tasks: HashMap<usize, BTreeSet<&str>> = HashMap::new();
    for (attempt, text) in reasons {
        let agent = || attempt_agent(ctx, attempt).map(|agent| agent.to_string());
        let to = attempt_route(ctx, attempt)
            .or_else(agent)
            .unwrap_or_default();
        let like = proposals
            .iter()
            .position(|other| other.to == to && are_alike(&other.text, &text, MIN_SHARED_WORDS));
        let index = like.unwrap_or(proposals.len());
        if like.is_none() {
            let id = Digest::from_content(format!("{to} {text}"))
                .short()
                .to_owned();
            proposals.push(ProposedLesson {
                id,
                text,
                to,
                tasks: 0,
                request_id: attempt.id.clone(),
            });
        }
        let seen_in = tasks.entry(index).or_default();
        seen_in.insert(attempt.hub_task().map_or(&*attempt.goal, |task| &**task));
        proposals[index].tasks = seen_in.len();
    }

    let lessons = list_lessons(ctx)?.found;
    proposals.retain(|proposal| {
        proposal.tasks >= MIN_TASKS
            && !lessons
                .iter()
                .any(|kept| are_alike(&kept.entry.text, &proposal.text, MIN_SHARED_WORDS))
    });
    Ok(proposals)
}

pub fn accept_proposed_lesson(ctx: &Context, id: &str) -> Result<JournalWriteOutcome> {
    let proposals = proposed_lessons(ctx)?;
    let Some(proposal) = proposals.iter().find(|proposal| proposal.id == id.trim()) else {
        return Err(Error::refused(say!("error.no_proposal", id = id)));
    };
    let item = ctx.queue().resolve(&proposal.request_id)?;
    save_lesson_from_attempt(ctx, &item.attempt, Some(&proposal.text))
}

/// Returns why a person sent the attempt back, or else advice against the fault that it mends.
fn reason_of(attempt: &Attempt) -> Option<String> {
    if let Some(decision) = attempt.rework_decision() {
        return Some(without_comment_quotes(&decision.note))
            .filter(|note| note.trim().len() >= MIN_REASON_BYTES);
    }
    let advice = match attempt.assignment()?.faults.last()?.kind {
        ReworkFaultKind::Format => say!("learned.format"),
        ReworkFaultKind::Evidence => say!("learned.evidence"),
        ReworkFaultKind::Mismatch => say!("learned.mismatch"),
        ReworkFaultKind::Check
        | ReworkFaultKind::OwnCheck
        | ReworkFaultKind::Question
        | ReworkFaultKind::Review => {
            return None;
        }
    };
    Some(advice.text(Lang::detect(attempt.title())))
}
