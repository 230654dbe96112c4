//! Lessons that Sophie proposes, because the same thing has gone wrong in several tasks. Nothing is
//! stored: a proposal lasts until a like lesson is kept, or until its reworks are old.

use std::collections::HashSet;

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
use crate::queue::attempt::{Attempt, TaskOrGoal};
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

/// A reason, and the tasks that had one like it.
struct Candidate<'a> {
    text: String,
    to: String,
    latest: &'a Attempt,
    tasks: HashSet<TaskOrGoal<'a>>,
}

impl Candidate<'_> {
    fn into_proposal(self) -> ProposedLesson {
        let digest = Digest::from_content(format!("{} {}", self.to, self.text));
        ProposedLesson {
            id: digest.short().to_owned(),
            text: self.text,
            to: self.to,
            tasks: self.tasks.len(),
            request_id: self.latest.id.clone(),
        }
    }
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

    let mut candidates: Vec<Candidate> = Vec::new();
    for (attempt, text) in reasons {
        let agent = || attempt_agent(ctx, attempt).map(|agent| agent.to_string());
        let to = attempt_route(ctx, attempt)
            .or_else(agent)
            .unwrap_or_default();
        let task = attempt.task_or_goal();
        let like = candidates
            .iter_mut()
            .find(|other| other.to == to && are_alike(&other.text, &text, MIN_SHARED_WORDS));
        match like {
            Some(candidate) => {
                candidate.tasks.insert(task);
            }
            None => candidates.push(Candidate {
                text,
                to,
                latest: attempt,
                tasks: HashSet::from([task]),
            }),
        }
    }

    let lessons = list_lessons(ctx)?.found;
    candidates.retain(|candidate| {
        candidate.tasks.len() >= MIN_TASKS
            && !lessons
                .iter()
                .any(|kept| are_alike(&kept.entry.text, &candidate.text, MIN_SHARED_WORDS))
    });
    Ok(candidates
        .into_iter()
        .map(Candidate::into_proposal)
        .collect())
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
