//! What would become of a submission. Nothing is submitted, but the hub's model may be asked.

use super::{Submission, prepare_submission};
use crate::base::error::Result;
use crate::base::phrase::Phrase;
use crate::queue::context::Context;
use crate::route::{Routing, RoutingCandidate, RoutingTarget};
use crate::task::intake::{IntakeDraft, plan_with_answer};
use crate::task::model::reading::{Reading, preview_answer};

pub struct SubmissionPreview {
    pub draft: IntakeDraft,
    /// `None` if the hub has no model, or the model gave no reading.
    pub reading: Option<Reading>,
}

pub fn preview_submission(ctx: &Context, submission: &Submission) -> Result<SubmissionPreview> {
    let draft = prepare_submission(ctx, submission)?.draft;
    if !draft.intake.awaits_reading {
        return Ok(SubmissionPreview {
            draft,
            reading: None,
        });
    }
    let answer = preview_answer(ctx, &draft.contract)?;
    Ok(SubmissionPreview {
        draft: plan_with_answer(ctx, draft.contract, &answer)?,
        reading: answer.ok(),
    })
}

impl SubmissionPreview {
    /// Returns who would take it, in the form in which the rules say that.
    pub fn routing(&self, ctx: &Context) -> Routing {
        let IntakeDraft { contract, intake } = &self.draft;
        let is_settled = intake.question.is_none() && intake.choices.is_none();
        let target = if is_settled {
            contract.assigned_profile.clone()
        } else {
            None
        };
        let choices = intake.choices.iter().flatten();
        Routing {
            target: target.map(|name| RoutingTarget {
                name,
                route: contract.route.clone(),
                later_agents: contract.then.clone().unwrap_or_default(),
                capability: contract.capability.clone(),
            }),
            candidates: choices
                .map(|id| RoutingCandidate {
                    id: id.clone(),
                    score: 0.0,
                    matched: Vec::new(),
                })
                .collect(),
            guards: intake.guards.clone(),
            reason: Phrase::verbatim(intake.routing_reason(ctx.lang)),
        }
    }
}
